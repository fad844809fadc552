"""compose.yaml as docker-compose reads it, and its services as local processes under a real Prometheus."""

import contextlib
import json
import re
import shutil
import stat
import subprocess
from pathlib import Path

import httpx
import psutil
import pytest
import yaml

from farm.settings import Settings
from tests.deploy.image import DEPLOY
from tests.support import clips
from tests.support.commands import Shell, clip_paths
from tests.support.services import program, until
from tests.support.site import Site
from workers.limits import grace_seconds

ENTRYPOINTS = {"s3": ["weed", "-logtostderr=true"], "prometheus": ["prometheus"]}
NOBODY = 65534


def copy(folder):
    return shutil.copytree(DEPLOY, folder / "deploy", ignore=shutil.ignore_patterns("*.env"))


def configure(project):
    command = [program("docker-compose"), "config", "--format", "json"]
    return subprocess.run(command, cwd=project, env={"HOME": project}, capture_output=True, text=True)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = copy(tmp_path_factory.mktemp("compose"))
    subprocess.run([project / "init.sh"], check=True)
    (project / "settings.env").write_text("FARM_ALLOW_HOSTS=127.0.0.1\n")
    (project / "hooks.env").write_text("HOOK_SECRET=secret\n")
    return project


@pytest.fixture(scope="module")
def services(project):
    done = configure(project)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)["services"]


def test_it_does_not_start_without_passwords(tmp_path):
    done = configure(copy(tmp_path))
    assert done.returncode != 0
    assert "run deploy/init.sh first" in done.stderr


def test_passwords_are_random_private_and_kept(project, tmp_path):
    file = copy(tmp_path) / ".env"
    file.write_text("WORKERS=3")
    subprocess.run([file.with_name("init.sh")], check=True)
    first = file.read_text()
    subprocess.run([file.with_name("init.sh")], check=True)
    assert file.read_text() == first
    assert first.startswith("WORKERS=3\n")
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert len(set(re.findall(r"=(\w{40})$", first + (project / ".env").read_text(), re.M))) == 8


def test_only_the_server_and_grafana_are_published_and_only_on_loopback(services):
    published = {(name, port["host_ip"]) for name, it in services.items() for port in it.get("ports", [])}
    assert published == {("server", "127.0.0.1"), ("grafana", "127.0.0.1")}


def test_workers_get_time_to_finish_and_none_of_the_hooks_secrets(services):
    minutes, seconds = re.fullmatch(r"(\d+)m(\d+)s", services["worker"]["stop_grace_period"]).groups()
    assert int(minutes) * 60 + int(seconds) == grace_seconds(Settings.model_construct())
    assert ["HOOK_SECRET" in services[name]["environment"] for name in ("server", "worker")] == [True, False]


def test_every_mounted_file_exists(services):
    binds = [it["source"] for each in services.values() for it in each["volumes"] if it["type"] == "bind"]
    assert binds and all(Path(source).exists() for source in binds)


def as_container(host, project, name, service):
    mounts = {mount.partition(":")[0]: {} for mount in service.get("tmpfs", [])}
    for volume in service["volumes"]:
        files = Path(volume["source"]).iterdir() if volume["type"] == "bind" else []
        mounts[volume["target"]] = {file.name: file.read_text() for file in files}
    kind, *check = service.get("healthcheck", {}).get("test", ["CMD", "true"])
    profiles = [it.removeprefix("seccomp=") for it in service["security_opt"] if "seccomp" in it]
    return host.add(
        name,
        image_name=service["image"],
        command=ENTRYPOINTS.get(name, []),
        args=service["command"],
        env=service.get("environment", {}),
        user=None if name in ("server", "worker") else NOBODY,
        mounts=mounts,
        probes=[check if kind == "CMD" else ["sh", "-c", check[0].replace("$$", "$")]],
        seccomp=project / profiles[0] if profiles else None,
    )


@pytest.fixture(scope="module")
def stack(host, project, services):
    stack = {
        name: as_container(host, project, name, it) for name, it in services.items() if name != "grafana"
    }
    files = stack["prometheus"].mounts["/etc/prometheus"]
    files["prometheus.yaml"] = without_dockers_dns(files["prometheus.yaml"], host)
    stack["prometheus"].probes = ["http://127.0.0.1:9090/-/ready"]
    for tier in (["s3", "redis"], ["prometheus", "server", "worker"]):
        for container in [stack[name].start() for name in tier]:
            container.wait()
    return stack


def without_dockers_dns(text, host):
    config = yaml.safe_load(text)
    config["global"]["scrape_interval"] = "500ms"
    for job in config["scrape_configs"]:
        found = [(it["names"][0], it["port"]) for it in job.pop("dns_sd_configs", [])]
        found += [it["targets"][0].split(":") for it in job.get("static_configs", [])]
        job["static_configs"] = [{"targets": [host.address(name, int(port)) for name, port in found]}]
    return yaml.safe_dump(config)


def ask(stack, query):
    answer = httpx.post(
        f"{stack['prometheus'].url(9090)}/api/v1/query", data={"query": query}, trust_env=False
    )
    assert answer.is_success, answer.text
    return [it["value"][1] for it in answer.json()["data"]["result"] if it["value"][1] != "NaN"]


@pytest.fixture(scope="module")
def batch(stack, tmp_path_factory):
    """One page that records and one that fails, run as the manual says, while Prometheus watches."""
    token = stack["server"].run("farm", "token", "create", "--scope", "write").stdout.strip()
    until(lambda: ask(stack, "up") == ["1", "1"])
    env = {"FARM_API_URL": stack["server"].url(8000), "FARM_TOKEN": token}
    with Site() as site, Shell(tmp_path_factory.mktemp("user"), env) as farm:
        site.add("/red", "<body style='background: #f00'>Red")
        suite = {"name": "shop", "baseUrl": site.url, "jobs": ["/red", "/missing"]}
        return farm("run", farm.write("shop.json", suite), "--json", code=1).json


def test_the_stack_records_a_clip_and_stays_healthy(stack, batch):
    assert [job["state"] for job in batch["jobs"]] == ["succeeded", "failed"]
    (clip,) = clip_paths(batch["jobs"][0])
    assert clips.near(clips.last_frame(clip)[100:], (255, 0, 0))
    assert all(container.healthy() for container in stack.values())


def test_chromium_keeps_its_sandbox_under_the_seccomp_profile(stack, batch):
    worker = stack["worker"]
    assert worker.run("perl", "-e", "socket(S, 16, 3, 12) or exit 7").returncode == 7  # netfilter
    if stack["server"].run("unshare", "--user", "true").returncode:
        pytest.skip("this system gives users no namespaces")
    seen = []
    for process in worker.processes():
        with contextlib.suppress(psutil.NoSuchProcess):  # A renderer may be ending.
            seen.append((process.cmdline(), process.uids().real))
    browsers = [(words, user) for words, user in seen if "--remote-debugging-pipe" in words]
    assert browsers
    assert all("--no-sandbox" not in words and user != 0 for words, user in browsers)


def test_every_query_of_the_dashboard_has_data(stack, batch):
    text = (DEPLOY / "grafana" / "dashboard.json").read_text()
    text = re.sub(r"\$__(rate_interval|range)", "10m", text).replace("$namespace", ".*")
    queries = [target["expr"] for panel in json.loads(text)["panels"] for target in panel["targets"]]

    def empty():
        return [query for query in queries if not ask(stack, query)]

    until(lambda: not empty(), 30, empty)


def test_every_metric_that_an_alert_or_the_manual_names_is_scraped(stack, batch):
    text = (DEPLOY / "prometheus" / "alerts.yaml").read_text() + (
        DEPLOY / "../docs/monitoring.md"
    ).read_text()
    names = set(re.findall(r"\bfarm_\w+", text))

    def missing():
        return [name for name in names if not ask(stack, f"{name} or {name}_count")]

    until(lambda: not missing(), 30, missing)
