"""The stepped clock is never stuck, and never quietly wrong."""

import json
import shutil
import threading
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from websockets.sync.server import serve

from farm.model.job import Job
from farm.settings import Settings
from tests.support.clips import clip, duration, last_frame, near, outputs, videos
from workers.browser import stepped
from workers.pipeline import Pipeline, Terms

GREEN = (0, 255, 0)
RED_PAGE = (
    "<body style='background:#f00'><script>const go = () => document.body.style.background = '#0f0';</script>"
)


@pytest.fixture
def step(record):
    return lambda *steps, **keys: record(*steps, **{"clock": "stepped", **keys})


def turned_green(recording):
    return near(last_frame(clip(recording))[100:], GREEN)


def test_the_date_and_the_seed(step, site, other_site):
    url = site.add(
        "/",
        (
            "<script>seen = [new Date().toISOString().slice(0, 19), Math.random(), "
            "crypto.randomUUID()]</script>x"
        ),
    )
    given = {"date": "2020-02-29T12:00:00Z"}
    first, again, reseeded = (
        json.loads(outputs(step(url, "eval seen", **keys))[0]) for keys in (given, given, given | {"seed": 2})
    )
    assert first[:2] == again[:2] == ["2020-02-29T12:00:00", first[1]]
    assert first[1] != reseeded[1]
    assert first[2] != again[2]
    terms = Terms(date=datetime(2021, 1, 1, tzinfo=UTC))
    assert step(url, terms=terms, **given).date.year == 2020
    elsewhere = other_site.add("/", "x", headers={"Cross-Origin-Opener-Policy": "same-origin"})
    later = step(
        url, "wait 60000", f"open {elsewhere}", "eval 'new Date().toISOString().slice(0, 19)'", terms=terms
    )
    assert outputs(later) == ["2021-01-01T00:01:00"]
    assert duration(clip(later)) == pytest.approx(60.2, abs=0.1)


def test_an_app_still_works_a_month_after_its_baseline(step, site):
    site.routes["/token"] = lambda handler: handler.reply(json.dumps({"exp": time.time() + 3600}))
    site.routes["/me"] = lambda handler: handler.reply(handler.headers["Cookie"] or "")
    app = """<script>(async () => {
      const { exp } = await (await fetch('/token')).json();
      if (exp * 1000 < Date.now()) return;
      setTimeout(() => document.body.style.background = '#00f', exp * 1000 - Date.now());
      document.cookie = 'a=1; expires=' + new Date(Date.now() + 864e5).toUTCString();
      document.cookie = 'old=1';
      document.cookie = 'old=; expires=' + new Date(Date.now() - 1000).toUTCString();
      await cookieStore.set({ name: 'b', value: '2', expires: Date.now() + 864e5 });
      window.seen = await (await fetch('/me')).text() === 'a=1; b=2' && go();
    })()</script>"""
    terms = Terms(date=datetime.now(UTC) - timedelta(days=31))
    assert turned_green(step(site.add("/", RED_PAGE + app), "wait --fn window.seen", terms=terms))


@pytest.mark.parametrize("late", ["headers", "body"])
def test_a_slow_answer_is_waited_for(step, site, late):
    def answer(handler):
        head = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n"
        handler.wfile.write(head if late == "body" else b"")
        time.sleep(5 if late == "headers" else 1.5)
        handler.wfile.write(b"{}" if late == "body" else head + b"{}")

    site.routes["/api"] = answer
    recording = step(
        site.add("/", RED_PAGE + "<script>fetch('/api').then(it => it.json()).then(go)</script>")
    )
    assert turned_green(recording)
    assert recording.warnings == []


@pytest.mark.parametrize(
    ("markup", "named"),
    [
        ("<script>fetch('/never')</script>", True),
        ("<script>const x = new XMLHttpRequest; x.open('GET', '/never'); x.send()</script>", True),
        ("<img src=/never>", True),
        ("<iframe src=/never height=9></iframe>", True),
        ("<script async src=/never></script>", True),
        ("<script>navigator.sendBeacon('/never')</script>", False),
        ("<script>new EventSource('/never')</script>", False),
        ("<script>new WebSocket(location.href.replace('http', 'ws') + 'never')</script>", True),
    ],
)
def test_a_request_that_never_answers_stalls_nothing(step, site, markup, named):
    site.add("/never", delay=None)
    site.add("/api", "{}", delay=0.3)
    later = "<script>setTimeout(() => fetch('/api').then(it => it.json()).then(go), 500)</script>"
    recording = step(site.add("/", RED_PAGE + later + markup), "wait 600", requestTimeoutMs=2000)
    assert turned_green(recording)
    assert ["/never" in warning for warning in recording.warnings] == [True] * named
    assert duration(clip(recording)) < 1


def test_a_long_poll_stalls_nothing(step, site):
    site.add("/poll", delay=0.4)
    poll = (
        "<script>(async () => { for (let n = 0; ; n++) await fetch('/poll?' + n) })(); "
        "setTimeout(go, 50000)</script>"
    )
    recording = step(site.add("/", RED_PAGE + poll), "wait 51000", requestTimeoutMs=2000)
    assert turned_green(recording)
    assert recording.warnings == [f"Went on without {site.url}/poll: it is polled without a pause."]


def test_a_socket_gets_to_say_its_first_words(step, site):
    with serve(lambda link: [link.send(message) for message in link], "127.0.0.1", 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        script = (
            f"<script>const s = new WebSocket('ws://127.0.0.1:{server.socket.getsockname()[1]}'); "
            "s.onopen = () => s.send(1); s.onmessage = go</script>"
        )
        recording = step(
            site.add("/", RED_PAGE + script), "wait --fn 'document.body.style.background == `rgb(0, 255, 0)`'"
        )
    assert turned_green(recording)


@pytest.mark.parametrize(
    "script",
    [
        (
            "const { port1, port2 } = new MessageChannel; "
            "port1.onmessage = () => port2.postMessage(0); port2.postMessage(0); setTimeout(go, 99)"
        ),
        "new Worker(URL.createObjectURL(new Blob(['postMessage(1)']))).onmessage = go",
        "indexedDB.open('db').onsuccess = go",
        "requestIdleCallback(go)",
        "const x = new XMLHttpRequest; x.open('GET', '/', false); x.send(); go()",
    ],
)
def test_other_ways_of_waiting_work(step, site, script):
    assert turned_green(step(site.add("/", f"{RED_PAGE}<script>{script}</script>"), "wait 200"))


@pytest.mark.parametrize(
    ("markup", "reason"),
    [
        ("<video src=/clip.mp4 autoplay muted loop width=9></video>", "video"),
        ("<script>for (const end = Date.now() + 50; Date.now() < end; );</script>", "busy loop"),
        ("<script>for (const end = +new Date + 50; new Date < end; );</script>", "stopped drawing"),
        ("<script>open('about:blank')</script>", "popup"),
    ],
)
def test_a_page_that_cannot_be_stepped_is_recorded_live(step, site, tmp_path, monkeypatch, markup, reason):
    monkeypatch.setattr(stepped, "STUCK_SECONDS", 4)
    sample = step(site.add("/sample", RED_PAGE))
    site.add("/clip.mp4", Path(clip(sample)).read_bytes(), content_type="video/mp4")
    recording = step(site.add("/", f"{RED_PAGE}{markup}<script>go()</script>"), "wait 300", falls_back=True)
    assert reason in recording.clock_reason
    assert turned_green(recording)
    assert recording.fingerprint is None
    assert {str(path) for path in tmp_path.iterdir()} == {
        media.path for media in sample.media + recording.media
    }


def test_a_job_that_has_acted_is_not_run_again_unless_repeatable(step, site):
    site.add("/buy")
    url = site.add(
        "/",
        RED_PAGE
        + (
            '<button onclick="go(); '
            "fetch('/buy').then(() => setTimeout(() => window.open(''), 200))\">Buy</button>"
        ),
    )
    recording = step(url, "click button", "wait 1000", fails="needs_live_clock")
    assert "`clock: live`" in recording.error.message
    assert turned_green(recording)
    assert len(site.hits("/buy")) == 1
    assert videos(step(url, "click button", "wait 1000", repeatable=True, falls_back=True))


def test_a_browser_that_cannot_step_records_live(site, tmp_path):
    job = Job(url=site.add("/", RED_PAGE + "<script>go()</script>"), clock="stepped")
    with Pipeline(Settings(chromium=shutil.which("chromium"))) as pipeline:
        recording = pipeline.record(job, tmp_path).recording
    assert (recording.error, recording.clock) == (None, "live")
    assert "cannot step" in recording.clock_reason
    assert turned_green(recording)


def test_a_slot_serves_both_clocks_with_no_relaunch(pipeline, record, site):
    url = site.add("/", RED_PAGE)
    launches = [(record(url, clock=clock), pipeline.launches)[1] for clock in ["live", "stepped"] * 3]
    assert len(set(launches[1:])) == 1


def test_a_known_fingerprint_is_not_encoded(step, site, tmp_path):
    url = site.add("/", RED_PAGE)
    first = step(url, "checkpoint c")
    terms = Terms(unless_fingerprint=first.fingerprint)
    assert step(url, "checkpoint c", terms=terms).media == []
    assert len(list(tmp_path.iterdir())) == len(first.media)
    assert turned_green(step(url, "checkpoint c", "eval go()", terms=terms))
