"""The chart, installed on a real API server under the restricted Pod Security level."""

import pytest

from tests.deploy.chart import CHART, Release, helm
from tests.deploy.cluster import running_cluster


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with running_cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        cluster.restricted_namespace("team")
        yield cluster


def pod(release, name):
    spec = release.pod(name)
    if name in [it["metadata"]["name"] for it in release.all("StatefulSet")]:
        spec["volumes"].append({"name": "data", "persistentVolumeClaim": {"claimName": "data"}})
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "namespace": "team"}, "spec": spec}


PLACED = {
    "nodeSelector": {"pool": "browsers"},
    "tolerations": [{"key": "browsers", "operator": "Exists"}],
    "podLabels": {"team": "web"},
    "podAnnotations": {"example.com/owner": "web"},
}
SETUPS = {
    "trial": lambda: Release("trial", keda={"enabled": True}),
    "production": lambda: Release("production", "sandbox"),
    "the longest names and the remaining values": lambda: Release(
        name="a.b" + "c" * 50,
        image={"repository": "example/browser-recording-farm", "tag": "1", "pullSecrets": ["pull"]},
        redis={
            "address": "redis.example:6380",
            "username": "farm",
            "existingSecret": "redis",
            "tls": {"enabled": True, "existingSecret": "tls", "clientCertificate": True},
        },
        store={"url": "s3://a/b", "endpoint": "http://10.0.0.9:9000", "existingSecret": "s3"},
        allowHosts=["10.1.0.0/16", "fd00::/8", "[fd00::1]:80", "*.corp.example", "web.shop.svc"],
        serviceAccount={"name": "mine"},
        server=PLACED,
        worker=PLACED,
        cronJobs=PLACED,
        keda={"enabled": True},
        serviceMonitor={"enabled": True, "labels": {"release": "prometheus"}},
        ingress={"enabled": True, "host": "farm.example", "className": "web", "annotations": {"a": "b"}},
        files={"a.yaml": "jobs: []"},
        schedules={"a" * 20: {"schedule": "@daily", "suite": "a.yaml", "args": ["--fps", "10"]}},
    ),
}


@pytest.mark.parametrize("setup", SETUPS)
def test_every_object_and_pod_is_admitted_without_a_warning(cluster, setup):
    release = SETUPS[setup]()
    workloads = release.all("Deployment", "StatefulSet", "CronJob")
    for it in [*release.objects, *(pod(release, it["metadata"]["name"]) for it in workloads)]:
        answer = cluster.create(it, dryRun="All")
        assert answer.status_code == 201, answer.json()["message"]
        assert "warning" not in answer.headers


def test_the_cluster_does_refuse_an_unconfined_pod_and_an_unknown_field(cluster):
    release = Release("production", worker={"seccompProfile": {"type": "Unconfined"}})
    assert "restricted" in cluster.create(pod(release, "farm-worker"), dryRun="All").json()["message"]
    (scaler,) = release.all("ScaledObject")
    scaler["spec"]["triggers"][0]["metadata"]["listname"] = "x"
    assert "unknown field" in cluster.create(scaler, dryRun="All").json()["message"]


def test_an_upgrade_keeps_the_generated_passwords_and_leaves_the_replicas_to_keda(cluster, monkeypatch):
    monkeypatch.setenv("KUBECONFIG", str(cluster.kubeconfig))
    monkeypatch.setenv("KUBECACHEDIR", str(cluster.kubeconfig.parent))
    cluster.restricted_namespace("upgraded")
    workers = "/apis/apps/v1/namespaces/upgraded/deployments/farm-worker"

    def install(**values):
        words = ("upgrade", "--install", "farm", CHART, "--namespace=upgraded")
        done = helm(*words, examples=["trial"], values={"keda": {"enabled": True}, **values})
        assert done.returncode == 0, done.stderr
        assert "farm token create" in done.stdout
        secrets = "/api/v1/namespaces/upgraded/secrets"
        return [cluster.api.get(f"{secrets}/farm-{name}").json()["data"] for name in ("redis", "store")]

    first = install()
    merge = {"Content-Type": "application/merge-patch+json"}
    cluster.api.patch(f"{workers}/scale", json={"spec": {"replicas": 7}}, headers=merge).raise_for_status()
    assert install(maxJobSeconds=60) == first
    assert cluster.api.get(workers).json()["spec"]["replicas"] == 7
