"""What the chart renders, and what it refuses."""

import pytest

from farm.backends.address import parse_address
from farm.settings import Settings
from tests.deploy.chart import CHART, Release, helm
from workers.limits import grace_seconds

SECRETS = {"redis": {"password": "a", "sentinel-password": "b"}, "farm-variables": {"HOOK_SECRET": "c"}}
EXTERNAL = {"redis": {"address": "redis.example:6379"}, "store": {"url": "s3://bucket"}}


@pytest.fixture(scope="module")
def production():
    return Release("production", secrets=SECRETS)


@pytest.mark.parametrize("examples", [["trial"], ["production", "sandbox"]])
def test_lint(examples):
    done = helm("lint", "--strict", CHART, examples=examples)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({}, "Set one of redis.address"),
        ({"redis": EXTERNAL["redis"]}, "Set one of store.url"),
        (EXTERNAL | {"image": {}}, "Set image.repository"),
        (EXTERNAL | {"worker": {"slot": 2}}, "'slot' not allowed"),
        (EXTERNAL | {"store": {"url": "/var/lib/farm"}}, "/store/url"),
        (EXTERNAL | {"redis": {"address": "redis://host"}}, "/redis/address"),
        (EXTERNAL | {"redis": {"address": "a:1", "bundled": {"enabled": True}}}, "Set one of redis.address"),
        (EXTERNAL | {"redis": {"sentinel": {"addresses": ["a:1"]}}}, "redis.sentinel.master together"),
        (
            EXTERNAL | {"redis": {"address": "a:1", "tls": {"existingSecret": "ca"}}},
            "needs redis.tls.enabled",
        ),
        (EXTERNAL | {"settings": {"FARM_MAX_JOB_SECONDS": 9000}}, "the chart sets this itself"),
        (EXTERNAL | {"ingress": {"enabled": True}}, "needs ingress.host"),
        (EXTERNAL | {"schedules": {"a": {"schedule": "@daily", "suite": "b.yaml"}}}, "no b.yaml in `files`"),
    ],
)
def test_a_mistake_is_refused_by_name(values, message):
    done = helm("template", CHART, values=values)
    assert done.returncode != 0
    assert message in done.stderr


@pytest.mark.parametrize(("job", "patience"), [(5, 0), (600, 120), (1_000_000, 900)])
def test_the_grace_period_is_what_a_worker_needs(job, patience):
    release = Release("trial", maxJobSeconds=job, storePatienceSeconds=patience)
    env = release.env("farm-worker")
    assert (env["FARM_MAX_JOB_SECONDS"], env["FARM_STORE_PATIENCE_SECONDS"]) == (str(job), str(patience))
    needed = grace_seconds(Settings(max_job_seconds=job, store_patience_seconds=patience))
    assert release.pod("farm-worker")["terminationGracePeriodSeconds"] == needed


def test_every_variable_is_one_that_the_farm_reads(production):
    known = {f"FARM_{name.upper()}" for name in Settings.model_fields}
    assert {name for name in production.env("farm-server") if name.startswith("FARM_")} <= known


def test_no_two_installs_share_a_password():
    passwords = [it for _ in "ab" for secret in Release("trial").secrets.values() for it in secret.values()]
    assert len(set(passwords)) == 6


def test_with_workload_identity_there_are_no_keys_and_workers_never_see_the_hooks_secrets(production):
    assert not production.all("Secret")
    assert "AWS_ACCESS_KEY_ID" not in production.env("farm-worker")
    assert production.pod("farm-worker")["serviceAccountName"] == "farm"
    assert "eks.amazonaws.com/role-arn" in production.get("ServiceAccount", "farm")["metadata"]["annotations"]
    names = ("farm-server", "farm-run-nightly", "farm-worker", "farm-prune")
    assert ["HOOK_SECRET" in production.env(name) for name in names] == [True, True, False, False]


def test_keda_is_given_the_same_redis_as_the_workers(production):
    address = parse_address(production.env("farm-worker")["FARM_REDIS_URL"])
    scaler = production.get("ScaledObject", "farm-worker")["spec"]
    trigger = scaler["triggers"][0]
    given = trigger["metadata"]
    assert (trigger["type"], given["enableTLS"], scaler["minReplicaCount"]) == ("redis-sentinel", "true", 0)
    assert (given["addresses"], given["sentinelMaster"]) == (str(address), address.master)
    secrets = production.get("TriggerAuthentication", trigger["authenticationRef"]["name"])["spec"]
    assert [it["parameter"] for it in secrets["secretTargetRef"]] == ["password", "sentinelPassword", "ca"]


def test_scratch_space_grows_with_the_slots_and_is_reserved():
    pod = Release("trial", worker={"slots": 5, "scratchGiPerSlot": 2}).pod("farm-worker")
    assert {"name": "scratch", "emptyDir": {"sizeLimit": "10Gi"}} in pod["volumes"]
    assert pod["containers"][0]["resources"]["requests"]["ephemeral-storage"] == "10Gi"


def test_the_network_policy_opens_only_the_private_places_that_values_name():
    release = Release(
        redis={"address": "redis.data.svc.cluster.local:6379"},
        store={"url": "s3://bucket", "endpoint": "https://s3.example:9000"},
        allowHosts=["10.1.0.0/16", "10.0.0.1:443", "[fd00::1]", "staging.example", "other.example:443"],
    )
    _dns, _internet, _own_pods, *private = release.get("NetworkPolicy", "farm")["spec"]["egress"]
    assert private == [
        {"to": [{"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "data"}}}]},
        {"ports": [{"port": 9000}]},
        {"to": [{"ipBlock": {"cidr": "10.1.0.0/16"}}]},
        {"to": [{"ipBlock": {"cidr": "10.0.0.1/32"}}], "ports": [{"port": 443}]},
        {"to": [{"ipBlock": {"cidr": "fd00::1/128"}}]},
    ]
