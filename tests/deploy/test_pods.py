"""The chart's own containers as local processes, on Sentinel with TLS and an outside store."""

import json
import signal
import threading
from types import SimpleNamespace

import httpx
import pytest

from tests.deploy.certificates import certificate
from tests.deploy.chart import Release
from tests.deploy.sentinel import PASSWORD, SENTINEL_PASSWORD, replicated
from tests.support import clips
from tests.support.commands import Shell, clip_paths
from tests.support.services import until
from tests.support.site import Site

RED = "<body style='background: #f00'>Red"
HOOKS = (
    'hooks: [{name: ci, provider: gitlab, secret: "${HOOK_SECRET}", suite: shop.json, hosts: [a.example]}]'
)
SUITE = {"name": "shop", "baseUrl": "${SHOP}", "jobs": ["/red"]}
CHECK = """
from farm.operations.direct import connect
from farm.settings import Settings
farm = connect(Settings())
farm.check_store()
print(farm.check_redis())
"""


@pytest.fixture(scope="module", autouse=True)
def trial(host):
    """Started first and tested last, since a new SeaweedFS needs a while."""
    release = Release("trial", name="trial")
    return release, [release.container(host, f"trial-farm-{name}").start() for name in ("redis", "store")]


@pytest.fixture(scope="module")
def farm(host, s3_server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pods")
    pem, key = certificate(folder)
    with Site() as site, replicated((pem, key)) as (master, replica, sentinel):
        site.add("/red", RED)
        release = Release(
            "sandbox",
            secrets={
                "redis": {"password": PASSWORD, "sentinel": SENTINEL_PASSWORD},
                "tls": {"ca.crt": pem.read_text(), "tls.crt": pem.read_text(), "tls.key": key.read_text()},
                "s3": s3_server.env,
                "variables": {"HOOK_SECRET": "a long hook secret", "SHOP": site.url},
            },
            redis={
                "sentinel": {
                    "addresses": [f"127.0.0.1:{sentinel.port}"],
                    "master": "main",
                    "passwordKey": "sentinel",
                },
                "existingSecret": "redis",
                "tls": {"enabled": True, "existingSecret": "tls", "clientCertificate": True},
            },
            store={"url": f"s3://{s3_server.bucket}/pods", "endpoint": s3_server.url, "existingSecret": "s3"},
            worker={"slots": 1},
            keda={"enabled": True},
            prune={"enabled": True},
            allowHosts=["127.0.0.1"],
            files={"hooks.yaml": HOOKS, "shop.json": json.dumps(SUITE)},
            filesSecret="variables",
            schedules={"nightly": {"schedule": "@daily", "suite": "shop.json"}},
        )
        server, worker = (release.container(host, name).start() for name in ("farm-server", "farm-worker"))
        token = server.run("farm", "token", "create", "--scope", "write").stdout.strip()
        server.wait()
        worker.wait()
        with Shell(folder, {"FARM_API_URL": server.url(8000), "FARM_TOKEN": token}) as shell:
            yield SimpleNamespace(
                shell=shell,
                sentinel=sentinel,
                site=site,
                release=release,
                server=server,
                worker=worker,
                redis=[master, replica],
            )


def red_clip(job):
    (clip,) = clip_paths(job)
    return clips.near(clips.last_frame(clip)[100:], (255, 0, 0))


def keda_count(farm):
    triggers = farm.release.get("ScaledObject", "farm-worker")["spec"]["triggers"]
    return max(farm.redis[0].client.zcard(it["metadata"]["listName"]) for it in triggers)


def test_a_schedule_that_is_tried_twice_records_once_and_pruning_keeps_it(host, farm):
    tries = [farm.release.container(host, "farm-run-nightly").start() for _ in "ab"]
    assert [each.exit_code() for each in tries] == [0, 0]
    assert farm.release.container(host, "farm-prune").start().exit_code() == 0
    (batch,) = {each.log().split()[0] for each in tries}
    assert red_clip(farm.shell("fetch", batch, "--json").json["jobs"][0])


def test_the_server_has_the_hooks_and_shows_metrics_only_on_their_own_port(farm):
    with httpx.Client(trust_env=False) as http:
        hook = http.post(f"{farm.server.url(8000)}/v1/hooks/ci", headers={"X-Gitlab-Token": "no"}, json={})
        assert hook.status_code == 401
        assert http.get(f"{farm.server.url(8000)}/metrics").status_code == 401
        assert "farm_queue_depth" in http.get(f"{farm.server.url(9100)}/metrics").text


def test_the_same_pods_go_on_recording_after_the_master_dies(farm):
    master, replica = farm.redis
    master.stop()
    assert farm.server.healthy() and farm.worker.healthy()
    until(lambda: farm.sentinel.client.sentinel_master("main")["port"] == replica.port)
    farm.redis.remove(master)
    until(lambda: httpx.get(f"{farm.server.url(8000)}/healthz", trust_env=False).is_success)
    assert red_clip(farm.shell("run", f"{farm.site.url}/red", "--json").json["jobs"][0])
    assert farm.server.healthy() and farm.worker.healthy()


def test_keda_counts_running_and_queued_jobs_and_a_scale_down_loses_neither(farm):
    answer = threading.Event()
    farm.site.routes["/held"] = lambda request: answer.wait(120) and request.reply(RED)
    assert keda_count(farm) == 0
    running = farm.shell("submit", f"{farm.site.url}/held").out.strip()
    until(lambda: farm.site.hits("/held"))
    queued = farm.shell("submit", f"{farm.site.url}/red").out.strip()
    assert keda_count(farm) == 2

    farm.worker.process.send_signal(signal.SIGTERM)
    assert farm.worker.healthy()
    answer.set()
    assert farm.worker.exit_code() == 0
    (job,) = farm.shell("fetch", running, "--json").json["jobs"]
    assert job["attempts"] == 1 and red_clip(job)
    assert keda_count(farm) == 1

    farm.worker.start()
    assert farm.shell("wait", queued, "--json").json["jobs"][0]["state"] == "succeeded"
    assert keda_count(farm) == 0


def test_the_bundled_pair_takes_the_generated_passwords_and_no_others(host, trial):
    release, (redis, store) = trial
    redis.wait()
    store.wait()
    client = release.container(host, "trial-farm-server")
    checked = client.run("python", "-c", CHECK)
    assert checked.stdout == "[]\n", checked.stderr
    assert "NOAUTH" in client.run("redis-cli", "-p", str(redis.port(6379)), "ping").stdout
    assert httpx.get(f"{store.url(8333)}/farm", trust_env=False).status_code == 403
