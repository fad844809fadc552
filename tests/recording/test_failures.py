"""Whatever ends a job, the clip up to that moment and the cause come back."""

import os
import resource
import signal
import socket

import psutil
import pytest

from farm.errors import UnavailableError
from farm.model.job import Job
from farm.settings import Settings
from tests.support.clips import clip, last_frame, near, videos
from workers.browser import supervisor
from workers.pipeline import Pipeline, Terms

GREEN = (0, 255, 0)
PAGE = '<body style="background:#0f0"><button disabled>Pay</button><p hidden>x</p><a href=/gone>gone</a>'


def shows_the_page(recording):
    return near(last_frame(clip(recording))[100:], GREEN)


def when_asked(site, act):
    """A step that has the test do something, and a long wait."""
    site.routes["/now"] = lambda handler: (handler.reply(), act())
    return ["wait 300", "eval 'void fetch(`/now`)'", "wait --fn false --timeout 60000"]


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        ("click #missing", "no element matches after 0.3 s"),
        ("click p", "the element is still hidden"),
        ("click button", "the element is disabled"),
        ("click 'p:nope('", "selector"),
        ("expect count a 2", "there were 1"),
        ("eval nope()", "nope is not defined"),
        ("fill a text", "not an <input>"),
        ("tab t4", "there is no tab t4"),
        ("back", "there is no page to go back to"),
    ],
)
def test_a_failed_step(record, site, clock, step, cause):
    recording = record(
        site.add("/", PAGE),
        "wait 100",
        step,
        "get title",
        clock=clock,
        stepTimeoutMs=300,
        fails="step_failed",
    )
    assert (recording.error.step, [it.ok for it in recording.steps]) == (2, [True, False])
    assert cause in recording.error.message
    assert shows_the_page(recording)


def test_an_error_page(record, site, clock):
    recording = record(site.add("/", PAGE, status=500), "get title", clock=clock, fails="http_error")
    assert (recording.http_status, recording.steps) == (500, [])
    assert shows_the_page(recording)
    site.add("/gone", PAGE, status=404)
    assert record(site.add("/", PAGE), "click a", clock=clock, fails="http_error").error.step == 1


def test_a_refused_form_is_no_failure(record, site):
    site.add("/enter", PAGE, status=422)
    recording = record(
        site.add("/", "<form method=post action=/enter><button>Go</button></form>"), "click button"
    )
    assert f"{site.url}/enter answered HTTP 422 to a form." in recording.warnings


def test_a_site_that_is_down(record, clock):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        recording = record(
            f"http://127.0.0.1:{unheard.getsockname()[1]}/", clock=clock, fails="navigation_failed"
        )
    assert "ERR_CONNECTION_REFUSED" in recording.error.message


def test_a_link_that_never_answers(record, site, clock, monkeypatch):
    monkeypatch.setattr(supervisor, "SHORTEST_NAVIGATION_LIMIT", 2)
    site.add("/gone", delay=None)
    recording = record(
        site.add("/", PAGE),
        "click a",
        "get title",
        clock=clock,
        requestTimeoutMs=1500,
        fails="navigation_failed",
    )
    assert "did not answer" in recording.error.message
    assert shows_the_page(recording)


def test_downloads_are_refused_and_harm_nothing(record, site, clock):
    download = site.add("/gone", "data", headers={"Content-Disposition": "attachment"})
    assert shows_the_page(record(site.add("/", PAGE), "click a", "expect visible a", clock=clock))
    assert "is a download" in record(download, clock=clock, fails="navigation_failed").error.message


def test_a_page_that_loops_for_ever_times_out_and_harms_no_later_job(record, site):
    url = site.add("/", PAGE)
    assert shows_the_page(record(url, "wait 300", "eval 'for (;;);'", timeoutMs=5000, fails="timeout"))
    assert shows_the_page(record(url))


def test_a_cancel(record, site, clock):
    asked = []
    steps = when_asked(site, lambda: asked.append(True))
    assert shows_the_page(
        record(
            site.add("/", PAGE),
            *steps,
            clock=clock,
            terms=Terms(cancelled=lambda: bool(asked)),
            fails="cancelled",
        )
    )


@pytest.mark.parametrize(
    ("victim", "code"),
    [
        ("--type=renderer", "page_crashed"),
        ("--remote-debugging-pipe", "browser_lost"),
        ("run-driver", "browser_lost"),
    ],
)
def test_a_killed_process(site, tmp_path, clock, victim, code):
    before = set(psutil.Process().children(recursive=True))

    def kill():
        for process in set(psutil.Process().children(recursive=True)) - before:
            if victim in " ".join(process.cmdline()) and process.name() != "sh":
                os.kill(process.pid, signal.SIGKILL)

    url = site.add("/", PAGE)
    with Pipeline(Settings()) as pipeline:
        recording = pipeline.record(
            Job(url=url, steps=when_asked(site, kill), clock=clock), tmp_path
        ).recording
        assert recording.error.code == code
        assert shows_the_page(recording)
        assert pipeline.record(Job(url=url, clock=clock, tail_wait_ms=0), tmp_path).recording.error is None


def test_a_page_that_eats_memory(record, site, monkeypatch):
    monkeypatch.setattr(supervisor, "PAGE_MEMORY_LIMIT", 400 * 1024**2)
    greedy = "eval 'void (window.kept = [1, 2].map(() => new Uint8Array(3e8).fill(1)))'"
    recording = record(site.add("/", PAGE), greedy, "wait 30000", fails="page_crashed")
    assert "of memory" in recording.error.message
    assert shows_the_page(recording)


def test_popups_without_end_are_capped(record, site):
    url = site.add("/", PAGE + "<script>let n = 0; setInterval(() => n++ < 30 && open(''), 10)</script>")
    recording = record(url, "wait --fn 'n > 30' --timeout 60000", viewportWidth=320, viewportHeight=240)
    assert "Tabs after the first 20 were closed at once." in recording.warnings
    assert shows_the_page(recording)


def test_a_clip_that_cannot_be_written_is_a_failure(record, site):
    noise = """<canvas id=c width=1280 height=720></canvas><script>const g = c.getContext('2d');
    for (let i = 0; i < 9000; i++)
      g.fillText(Math.random(), Math.random() * 1280, Math.random() * 720)</script>"""
    url = site.add("/", noise)
    record(url, clock="stepped")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, limits[1]))
    try:
        recording = record(url, clock="stepped", fails="encode_failed")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert videos(recording) == []


def test_errors_of_the_page_are_reported_with_their_step(record, site, clock):
    page = "<img src=/missing.png><button onclick=\"console.error('bad', 1); null.x\">go</button>"
    recording = record(site.add("/", page), "wait 100", "click button", clock=clock)
    assert [(it.message, it.step) for it in recording.console_errors] == [("bad 1", 2)]
    assert [(it.message, it.step) for it in recording.page_errors] == [
        ("TypeError: Cannot read properties of null (reading 'x')", 2)
    ]
    assert [(it.message, it.url) for it in recording.failed_requests] == [
        ("HTTP 404", site.url + "/missing.png")
    ]
    assert not recording.blank


def test_a_flood_of_odd_errors_is_bounded(record, site):
    page = (
        "<script>document.title = 'a\\ud800'; for (let i = 0; i < 500; "
        "i++) console.error('\\udc00'.repeat(3000))</script>"
    )
    recording = record(site.add("/", page), "get title", clock="stepped")
    assert len(recording.console_errors) == 200
    assert len(recording.model_dump_json()) < 10**6
    assert recording.blank


def test_a_missing_browser_names_the_setting(tmp_path):
    with (
        Pipeline(Settings(chromium=str(tmp_path / "none"))) as pipeline,
        pytest.raises(UnavailableError, match="FARM_CHROMIUM"),
    ):
        pipeline.warm("live")
    with (
        Pipeline(Settings(chromium="false")) as pipeline,
        pytest.raises(UnavailableError, match="did not start"),
    ):
        pipeline.warm("live")
