"""What the commands say without a browser: help, dry runs, bad input and missing services."""

import runpy
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.commands import Shell
from tests.support.services import Farm

ROOT = Path(__file__).parents[2]
HEAVY = {"playwright", "av", "celery", "redis", "botocore", "pydantic", "rich", "numpy", "httpx"}


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "farm", "--help"]
    ended = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in ended.stderr.splitlines()}
    assert "click" in imported and "record" in ended.stdout
    assert not imported & HEAVY


def test_the_reference_matches_the_help():
    reference = runpy.run_path(str(ROOT / "scripts/cli_reference.py"))
    assert reference["PAGE"].read_text() == reference["page"](), "run `make docs`"


def test_a_dry_run_lists_the_moved_jobs_and_starts_nothing(shell, site):
    site.add("/sitemap.xml", "<urlset><url><loc>https://shop.test/found</loc></url></urlset>")
    suite = {"baseUrl": "https://shop.test", "sitemap": {"url": "/sitemap.xml"}, "jobs": ["/listed"]}
    listed = shell("run", shell.write("s.json", suite), "--base-url", site.url, "--dry-run", "--json").json
    assert [job["url"] for job in listed["jobs"]] == [f"{site.url}/listed", f"{site.url}/found"]
    assert [request.path for request in site.requests] == ["/sitemap.xml"]
    assert [path.name for path in shell.folder.iterdir()] == ["s.json"]


def test_a_list_can_come_from_standard_input(shell, site):
    ended = shell("submit", "-", "--dry-run", stdin=f"{site.url}/a\n{site.url}/b\n")
    assert [line.split()[0] for line in ended.out.splitlines()] == ["/a", "/b"]


@pytest.mark.parametrize(
    ("words", "named"),
    [
        (["record", "{url}", "--viewport", "wide"], "1280x720"),
        (["record", "{url}", "--fps", "0"], "fps"),
        (["record", "{url}", "--do", "teleport"], "teleport"),
        (["record", "{url}", "--secret", "hunter2"], "NAME=VALUE"),
        (["record", "two.json"], "farm run"),
        (["run", "typo.json"], "viewportWidth"),
        (["run", "{url}", "-o", "two.json"], "it is a file"),
        (["status", "no-such-batch"], "no-such-batch"),
        (["recrod"], "record"),
    ],
)
def test_bad_input_exits_2_and_names_the_cause(shell, site, words, named):
    shell.write("two.json", {"baseUrl": site.url, "jobs": ["/a", "/b"]})
    shell.write("typo.json", {"url": site.url, "viewportWidht": 800})
    ended = shell(*(word.format(url=site.url) for word in words), code=2)
    assert named in ended.err and "hunter2" not in ended.err and ended.out == ""
    assert site.requests == []


def test_an_unreachable_redis_exits_3(shell, site):
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        env = {"FARM_REDIS_URL": f"redis://127.0.0.1:{refusing.getsockname()[1]}", "FARM_STORE": "store"}
        assert "Redis" in shell("submit", site.url, code=3, env=env).err


def test_waiting_says_when_no_worker_is_alive(tmp_path, redis_server, site):
    with Farm(tmp_path, redis_server) as farm, Shell(tmp_path, farm.env) as shell:
        waiting = shell.start("submit", site.url, "--wait")
        assert "worker" in waiting.process.stderr.readline()
        waiting.interrupt()
        id = waiting.end(code=130).out.strip()
        assert "worker" in shell("wait", id, "--timeout", "0", code=3).err
