"""A real Kubernetes API server on loopback. It has no nodes, so it admits pods and runs none."""

import json
import secrets
import ssl
import subprocess
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx
import yaml

from tests.deploy.certificates import certificate
from tests.support.services import free_port, program, until

STRICT = {"fieldValidation": "Strict"}


@dataclass
class Cluster:
    api: httpx.Client
    kubeconfig: Path

    def create(self, it, **params):
        group = "api" if it["apiVersion"] == "v1" else "apis"
        namespace = f"namespaces/{it['metadata']['namespace']}/" if "namespace" in it["metadata"] else ""
        plural = it["kind"].lower().replace("policy", "policie").replace("ingress", "ingresse") + "s"
        return self.api.post(
            f"/{group}/{it['apiVersion']}/{namespace}{plural}", json=it, params=STRICT | params
        )

    def restricted_namespace(self, name):
        labels = {f"pod-security.kubernetes.io/{mode}": "restricted" for mode in ("enforce", "warn")}
        namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels}}
        self.create(namespace).raise_for_status()


@contextmanager
def running_cluster(folder):
    pem, key = certificate(folder)
    token, port = secrets.token_hex(), free_port()
    url, etcd, peer = f"https://127.0.0.1:{port}", *(f"http://127.0.0.1:{free_port()}" for _ in "ab")
    (folder / "tokens").write_text(f"{token},admin,1,system:masters\n")
    commands = [
        f"""etcd --data-dir={folder}/etcd --unsafe-no-fsync --listen-client-urls={etcd}
        --advertise-client-urls={etcd} --listen-peer-urls={peer} --initial-advertise-peer-urls={peer}
        --initial-cluster=default={peer}""",
        f"""kube-apiserver --etcd-servers={etcd} --bind-address=127.0.0.1 --advertise-address=127.0.0.1
        --secure-port={port} --endpoint-reconciler-type=none --tls-cert-file={pem}
        --tls-private-key-file={key} --token-auth-file={folder}/tokens --service-account-key-file={pem}
        --authorization-mode=RBAC --service-account-signing-key-file={key} --service-account-issuer={url}
        --service-cluster-ip-range=10.96.0.0/24 --disable-admission-plugins=ServiceAccount""",
    ]
    kubeconfig = {
        "clusters": [{"name": "it", "cluster": {"server": url, "certificate-authority": str(pem)}}],
        "users": [{"name": "it", "user": {"token": token}}],
        "contexts": [{"name": "it", "context": {"cluster": "it", "user": "it"}}],
        "current-context": "it",
    }
    (folder / "kubeconfig").write_text(json.dumps(kubeconfig))
    with ExitStack() as stack:
        log = stack.enter_context((folder / "log").open("w"))
        processes = []
        for name, *words in map(str.split, commands):
            process = stack.enter_context(subprocess.Popen([program(name), *words], stdout=log, stderr=log))
            stack.callback(process.kill)
            processes.append(process)
        trust = ssl.create_default_context(cafile=pem)
        headers = {"Authorization": f"Bearer {token}"}
        api = httpx.Client(base_url=url, verify=trust, headers=headers, trust_env=False, timeout=60)

        def answers(path):
            assert all(process.poll() is None for process in processes), (folder / "log").read_text()
            try:
                return api.get(path).is_success
            except httpx.TransportError:
                return False

        cluster = Cluster(stack.enter_context(api), folder / "kubeconfig")
        until(lambda: answers("/readyz"))
        kinds = yaml.safe_load(Path(__file__).with_name("crds.yaml").read_text())
        for kind in kinds:
            cluster.create(_definition(**kind)).raise_for_status()
        paths = [f"/apis/{it['group']}/{it['version']}/{it['kind'].lower()}s" for it in kinds]
        until(lambda: all(map(answers, paths)))
        yield cluster


def _definition(group, version, kind, spec):
    plural, schema = kind.lower() + "s", {"openAPIV3Schema": _schema({"spec": spec})}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": version, "served": True, "storage": True, "schema": schema}],
        },
    }


def _schema(shape):
    if isinstance(shape, dict):
        return {"type": "object", "properties": {name: _schema(part) for name, part in shape.items()}}
    return {"type": "array", "items": _schema(shape[0])} if isinstance(shape, list) else {"type": shape}
