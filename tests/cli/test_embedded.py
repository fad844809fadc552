"""The farm that `farm run` starts for itself."""

import contextlib
import stat
from pathlib import Path

import psutil
import pytest

from tests.support import clips
from tests.support.commands import clip_paths
from tests.support.services import until

QUICK = ("--viewport", "320x240", "--tail-wait-ms", "100")


def alive(processes):
    def lives(process):
        with contextlib.suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    return [process for process in processes if lives(process)]


def family(running):
    return psutil.Process(running.process.pid).children(recursive=True)


def held(shell, site, name):
    """Start a run whose job is in the browser, and goes on until `release`."""
    poll = f"setInterval(() => fetch('/{name}/go').then(r => window.go ||= r.ok), 100)"
    url = site.add(f"/{name}", f"<h1>{name}</h1><script>{poll}</script>")
    step = "wait --fn window.go --timeout 100000"
    return shell.start("run", url, *QUICK, "--do", step, "-o", name, "--json")


def release(site, name):
    site.add(f"/{name}/go", "go")


def test_a_run_leaves_results_and_no_process_even_in_a_long_home(shell, site):
    home = shell.folder / ("a long? name #" * 10) / "home"
    shell.env["FARM_HOME"] = str(home)
    running = held(shell, site, "only")
    until(lambda: site.hits("/only/go"))
    processes = family(running)
    [redis] = [process for process in processes if process.name().startswith(("redis", "valkey"))]
    assert redis.net_connections("inet") == []
    sockets = Path(next(c.laddr for c in redis.net_connections("unix") if c.laddr)).parent
    assert stat.S_IMODE(home.stat().st_mode) == stat.S_IMODE(sockets.stat().st_mode) == 0o700
    assert shell("status", "--json").json["batches"][0]["state"] == "running"

    release(site, "only")
    batch = running.end().json
    assert not alive(processes)
    assert not sockets.exists()
    assert clips.duration(clip_paths(batch["jobs"][0])[0]) > 0.1

    assert shell("status", batch["batch"], "--json").json["state"] == "finished"
    again = shell("fetch", batch["batch"], "--json").json
    assert clip_paths(again["jobs"][0])[0].parent == shell.folder / "recordings" / batch["batch"]
    assert shell("prune", "--json", env={"FARM_RETENTION_DAYS": "0"}).json["batches"] == 1


def test_two_runs_share_a_farm_that_outlives_the_first_and_finishes_what_was_submitted(shell, site):
    first, second = held(shell, site, "first"), held(shell, site, "second")
    until(lambda: site.hits("/first/go") or site.hits("/second/go"))
    until(lambda: len(shell("status", "--json").json["batches"]) == 2)
    processes = family(first) + family(second)
    assert sum(process.name().startswith(("redis", "valkey")) for process in processes) == 1
    id = shell("submit", site.add("/third", "<h1>third</h1>"), *QUICK).out.strip()

    release(site, "first"), release(site, "second")
    assert [run.end().json["jobs"][0]["state"] for run in (first, second)] == ["succeeded"] * 2
    until(lambda: not alive(processes))
    assert shell("status", id, "--json").json["jobs"][0]["state"] == "succeeded"


@pytest.mark.parametrize("victim", ["command", "keeper"])
def test_nothing_survives_a_sigkill(shell, site, victim):
    running = held(shell, site, "killed")
    until(lambda: site.hits("/killed/go"))
    processes = family(running)
    if victim == "command":
        running.process.kill()
    else:
        psutil.Process(running.process.pid).children()[0].kill()
        assert "embedded farm" in running.end(code=3).err
    until(lambda: not alive(processes))
    [batch] = shell("status", "--json").json["batches"]
    assert shell("cancel", batch["batch"], "--json").json["state"] == "cancelled"


def test_a_missing_browser_ends_the_run_with_the_remedy(shell, site):
    ended = shell("run", site.url, code=3, env={"FARM_CHROMIUM": "/no/such/browser"})
    assert "FARM_CHROMIUM" in ended.err


def test_submit_with_no_farm_points_to_run_and_up(shell, site):
    ended = shell("submit", site.url, code=3)
    assert "farm run" in ended.err and "farm up" in ended.err
