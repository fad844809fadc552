"""The producer commands and `Client` against a shared farm, by every route in `producer_env`."""

import hashlib
from pathlib import Path
from xml.etree import ElementTree

import httpx
import pytest

from farm import Job
from farm.errors import FarmError, InputError, NotFoundError
from tests.support import clips
from tests.support.commands import clip_paths
from tests.support.services import until

QUICK = ("--viewport", "320x240", "--tail-wait-ms", "100")
SMALL = {"viewportWidth": 320, "viewportHeight": 240, "tailWaitMs": 100}
RED, BLUE = (200, 30, 30), (30, 30, 200)


def coloured(site, path, colour):
    return site.add(path, f"<title>{path}</title><body style='background:rgb{colour}'><p>Hello")


def shows(path, colour):
    return clips.near(clips.last_frame(path)[150:200, 150:200], colour)


def test_submit_wait_and_fetch_bring_back_a_clip(producer, site):
    id = producer("submit", coloured(site, "/red", RED), *QUICK).out.strip()
    waited = producer("wait", id, "--json").json
    assert (waited["batch"], waited["state"]) == (id, "finished")
    [job] = waited["jobs"]
    assert (job["state"], job["title"], job["attempts"]) == ("succeeded", "/red", 1)

    path = Path(producer("fetch", job["id"], "-o", "out").out.strip())
    assert path.parent == producer.folder / "out" and shows(path, RED)
    assert httpx.get(producer("fetch", id, "--links").out.strip()).content == path.read_bytes()
    assert id in producer("status").out


def test_a_suite_is_gated_approved_found_changed_and_unapproved(producer, site, request):
    coloured(site, "/a", RED), coloured(site, "/b", RED)
    suite = {"name": request.node.name, "baseUrl": site.url, "defaults": SMALL, "jobs": ["/a", "/b"]}
    producer.write("suite.json", suite)

    ungated = producer("run", "suite.json", "-o", "out", "--junit", "ci/junit.xml", "--json", code=1)
    assert "farm approve" in ungated.err
    assert len(producer("approve", ungated.json["batch"], "--json").json["approved"]) == 2

    coloured(site, "/b", BLUE)
    files = ("--junit", "ci/junit.xml", "--summary", "summary.md")
    batch = producer("run", "suite.json", "-o", "out", *files, "--json", code=1).json
    same, changed = batch["jobs"]
    assert (same["verdict"], changed["verdict"]) == ("same", "changed")
    assert shows(clip_paths(changed)[0], BLUE)
    assert shows(clip_paths({"media": changed["comparison"]["baselineMedia"]})[0], RED)
    earlier = {path for job in ungated.json["jobs"] for path in clip_paths(job)}
    assert earlier.isdisjoint([*clip_paths(same), *clip_paths(changed)]) and all(map(Path.exists, earlier))
    assert batch["batch"] in (producer.folder / "out/index.html").read_text()
    assert len(ElementTree.parse(producer.folder / "ci/junit.xml").findall(".//failure")) == 1
    assert "changed" in (producer.folder / "summary.md").read_text()

    assert producer("approve", same["id"], changed["id"], "--json").json["approved"] == ["/a", "/b"]
    assert producer("approve", batch["batch"], "--undo", "--json").json["approved"] == ["/a", "/b"]


def test_an_interrupted_run_cancels_and_reports_what_finished(producer, site):
    coloured(site, "/done", RED), coloured(site, "/slow", BLUE)
    slow = {
        "url": "/slow",
        "clock": "live",
        "steps": ["eval \"fetch('/begun').then(() => 1)\"", "wait 100000"],
    }
    producer.write("suite.json", {"baseUrl": site.url, "defaults": SMALL, "jobs": ["/done", slow, "/never"]})
    running = producer.start("run", "suite.json", "-o", "out", "--json")
    until(lambda: site.hits("/begun"))
    until(lambda: list(producer.folder.glob("out/done/*.mp4")))  # Fetched while the batch runs.
    running.interrupt()

    batch = running.end(code=1).json
    assert batch["state"] == "cancelled"
    assert [job["state"] for job in batch["jobs"]] == ["succeeded", "cancelled", "cancelled"]
    assert shows(clip_paths(batch["jobs"][1])[0], BLUE)
    assert "/done" in (producer.folder / "out/index.html").read_text()


def test_a_failed_job_exits_1_and_can_be_retried(producer, site):
    failed = producer("submit", site.url + "/later", *QUICK, "--wait", "--json", code=1)
    assert failed.json["jobs"][0]["error"]["code"] == "http_error" and "404" in failed.err
    coloured(site, "/later", RED)
    producer("retry", failed.json["batch"])
    assert "succeeded" in producer("wait", failed.json["batch"]).err


def test_a_wait_can_time_out_and_a_job_can_be_cancelled(client, producer, site):
    id = client.submit(Job(url=coloured(site, "/", RED), steps=["wait 100000"], **SMALL))
    with pytest.raises(FarmError, match="Stopped waiting") as raised:
        client.wait(id, timeout=0.1)
    assert raised.value.exit_code == 1
    assert "1 job" in producer("cancel", id).err
    assert client.wait(id).state == "cancelled"


def test_the_client_runs_a_job_into_its_own_folder_and_name(client, site):
    job = {"url": coloured(site, "/", BLUE), "outputDir": "mine", "outputName": "proof", **SMALL}
    batch = client.run(job)
    assert batch.passed and batch.report == Path("mine/index.html").resolve()
    [clip] = clips.videos(batch.jobs[0])
    assert Path(clip.path) == Path("mine/proof.mp4").resolve() and shows(clip.path, BLUE)
    for media in batch.jobs[0].media:
        assert hashlib.sha256(Path(media.path).read_bytes()).hexdigest() == media.sha256
    assert client.fetch(batch.batch, "mine").jobs[0].media == batch.jobs[0].media


def test_one_idempotency_key_gives_one_batch(client, site):
    url = coloured(site, "/", RED)
    ids = {client.submit(url, idempotency_key=url, tail_wait_ms=0) for _ in range(2)}
    assert len(ids) == 1 and client.wait(*ids).passed


def test_bad_input_queues_nothing(client, site):
    before = client.batches().batches
    with pytest.raises(InputError, match="fps"):
        client.submit(site.url, fps=600)
    with pytest.raises(InputError, match="Cannot write"):
        client.run(site.url, output="/dev/null/out")
    assert client.batches().batches == before


@pytest.mark.parametrize("method", ["status", "wait", "fetch", "links", "cancel", "retry", "approve"])
def test_an_unknown_id_is_not_found(client, method):
    with pytest.raises(NotFoundError):
        getattr(client, method)("../no-such-batch")
    assert list(Path().iterdir()) == []
