"""Rendering the chart, and turning its pods into local containers."""

import base64
import json
import re
import subprocess

import yaml

from tests.deploy.image import DEPLOY, ROOT
from tests.support.services import program

CHART = ROOT / "helm" / "farm"
IMAGE = {"image": {"repository": "registry.example/browser-recording-farm"}}


def helm(*words, examples=(), values=None):
    files = [f"--values={CHART}/examples/{name}.yaml" for name in examples]
    return subprocess.run(
        [program("helm"), *map(str, words), *files, "--values=-"],
        input=json.dumps(IMAGE | (values or {})),
        capture_output=True,
        text=True,
    )


class Release:
    """What `helm template` gives, and the Secrets that the operator would have made."""

    def __init__(self, *examples, name="farm", secrets=None, **values):
        done = helm("template", name, CHART, "--namespace=team", examples=examples, values=values)
        assert done.returncode == 0, done.stderr
        self.objects = list(filter(None, yaml.safe_load_all(done.stdout)))
        self.secrets = (secrets or {}) | {
            it["metadata"]["name"]: {key: base64.b64decode(data).decode() for key, data in it["data"].items()}
            for it in self.all("Secret")
        }

    def all(self, *kinds):
        return [it for it in self.objects if it["kind"] in kinds]

    def get(self, kind, name):
        (found,) = (it for it in self.all(kind) if it["metadata"]["name"] == name)
        return found

    def pod(self, name):
        (spec,) = (
            it["spec"]
            for it in self.all("Deployment", "StatefulSet", "CronJob")
            if it["metadata"]["name"] == name
        )
        return (spec["jobTemplate"]["spec"] if "jobTemplate" in spec else spec)["template"]["spec"]

    def env(self, name):
        (container,) = self.pod(name)["containers"]
        env = {}
        for source in container.get("envFrom", []):
            env |= self.secrets[source["secretRef"]["name"]]
        for variable in container["env"]:
            match variable:
                case {"valueFrom": {"secretKeyRef": reference}}:
                    env[variable["name"]] = self.secrets[reference["name"]][reference["key"]]
                case {"valueFrom": {"fieldRef": _}}:
                    env[variable["name"]] = f"{name}-1"
                case _:
                    env[variable["name"]] = variable["value"]
        return env

    def container(self, host, name):
        pod, env = self.pod(name), self.env(name)
        (spec,) = pod["containers"]
        ports = {port["name"]: port["containerPort"] for port in spec.get("ports", [])}
        probes = [spec[kind] for kind in ("startupProbe", "readinessProbe", "livenessProbe") if kind in spec]
        volumes = {volume["name"]: self._files(volume) for volume in pod["volumes"]}
        profile = spec["securityContext"].get("seccompProfile", {})
        host.names.add(f"{name}.team.svc")
        return host.add(
            name,
            image_name=spec["image"],
            command=spec.get("command"),
            args=[re.sub(r"\$\((\w+)\)", lambda it: env[it[1]], arg) for arg in spec["args"]],
            env=env,
            user=pod["securityContext"]["runAsUser"],
            mounts={it["mountPath"]: volumes.get(it["name"], {}) for it in spec["volumeMounts"]},
            probes=[
                f"http://127.0.0.1:{ports[get['port']]}{get['path']}"
                if (get := probe.get("httpGet"))
                else probe["exec"]["command"]
                for probe in probes
            ],
            seccomp=DEPLOY / "seccomp.json" if profile.get("type") == "Localhost" else None,
        )

    def _files(self, volume):
        if "configMap" in volume:
            return self.get("ConfigMap", volume["configMap"]["name"])["data"]
        return self.secrets[volume["secret"]["secretName"]] if "secret" in volume else {}
