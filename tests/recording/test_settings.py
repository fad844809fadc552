"""Browser settings hold while recording, and credentials go only where they belong."""

import os
import subprocess

import pytest

from farm.model.job import Job
from tests.support.clips import clip, last_frame, near, outputs, still
from tests.support.site import Site
from workers.pipeline import Terms

GREEN_PAGE = '<body style="background:#0f0">'


def test_settings_reach_the_page_and_the_server(record, site, clock):
    page = """<style>@media (prefers-color-scheme: dark) { body { background: #00f } }</style><body><script>
    if (localStorage.mode !== 'member') document.body.style.background = 'red'</script>"""
    state = {
        "cookies": [],
        "origins": [{"origin": site.url, "localStorage": [{"name": "mode", "value": "member"}]}],
    }
    recording = record(
        site.add("/", page),
        "eval [navigator.language,Intl.DateTimeFormat().resolvedOptions().timeZone,"
        "navigator.userAgent].join()",
        clock=clock,
        colorScheme="dark",
        locale="de-DE",
        timezone="Asia/Tokyo",
        userAgent="Tester/1",
        storageState=state,
        cookies=[{"name": "sid", "value": "abc"}],
        headers={"X-Preview": "yes"},
    )
    assert near(last_frame(clip(recording)), (0, 0, 255))
    assert outputs(recording) == ["de-DE,Asia/Tokyo,Tester/1"]
    headers = site.hits("/")[-1].headers
    assert [headers[name] for name in ("User-Agent", "Cookie", "X-Preview")] == ["Tester/1", "sid=abc", "yes"]
    assert headers["Accept-Language"].startswith("de-DE")


def test_each_job_starts_fresh(record, site, clock):
    url = site.add(
        "/",
        (
            "<script>document.title = (localStorage.n = +(localStorage.n ?? 0) + 1) + "
            "document.cookie; document.cookie = 'a=1'</script>"
        ),
    )
    assert [record(url, clock=clock).title for _ in range(2)] == ["1", "1"]


def test_a_self_signed_certificate_needs_consent(record, tmp_path, clock):
    pem = tmp_path / "site.pem"
    command = [
        "openssl",
        "req",
        "-x509",
        "-newkey",
        "rsa:2048",
        "-nodes",
        "-subj",
        "/CN=localhost",
        "-keyout",
        pem,
        "-out",
        pem,
    ]
    subprocess.run(command, check=True, capture_output=True)
    with Site(certificate=pem) as site:
        url = site.add("/", GREEN_PAGE)
        assert "ERR_CERT" in record(url, clock=clock, fails="navigation_failed").error.message
        assert near(last_frame(clip(record(url, clock=clock, ignoreHttpsErrors=True))), (0, 255, 0))


def test_throttling_slows_requests(record, site):
    site.add("/api", "x")
    timed = "eval 'const start = Date.now(); await fetch(`/api`); return Date.now() - start'"
    assert int(outputs(record(site.add("/", GREEN_PAGE), timed, throttle={"latencyMs": 400}))[0]) >= 390


def test_credentials_go_only_to_the_target(record, site, other_site, clock):
    other_site.add("/end", GREEN_PAGE)
    site.add("/away", status=302, headers={"Location": other_site.url + "/end"})
    url = site.add(
        "/", f"<img src=/own><img src={other_site.url}/pixel><img src=/away><a href=/away>away</a>"
    )
    keys = {"clock": clock, "headers": {"X-Bypass": "bypass-token"}, "basicAuth": "ada:hunter22"}

    def carried(server):
        return {
            ("X-Bypass" in it.headers, "Authorization" in it.headers)
            for it in server.requests
            if "favicon" not in it.path
        }

    assert near(last_frame(clip(record(url, "click a", **keys)))[100:], (0, 255, 0))
    assert (carried(site), carried(other_site)) == ({(True, True)}, {(False, False)})
    other_site.requests.clear()
    record(other_site.url + "/end", terms=Terms(origin=site.url), **keys)
    assert carried(other_site) == {(False, False)}
    other_site.requests.clear()
    record(url, authOrigins=[other_site.url], **keys)
    assert carried(other_site) == {(True, True)}


def test_a_service_worker_carries_the_headers_too(record, site):
    worker = (
        "onactivate = (e) => e.waitUntil(clients.claim()); "
        "onfetch = (e) => e.respondWith(fetch(e.request.url))"
    )
    site.add("/worker.js", worker, content_type="text/javascript")
    site.add("/api", "x")
    url = site.add("/", "app<script>navigator.serviceWorker.register('/worker.js')</script>")
    record(
        url,
        "wait --fn navigator.serviceWorker.controller",
        "eval fetch(`/api`)",
        headers={"X-Bypass": "token"},
    )
    assert [it.headers["X-Bypass"] for it in site.hits("/worker.js")[:1] + site.hits("/api")] == [
        "token",
        "token",
    ]


def test_hide_mask_and_block(record, site, clock):
    site.add("/track.js", "document.body.style.background = 'red'")
    page = """<body bgcolor=#00ff00><div class=ad><table bgcolor=red width=200 height=100><td>ad</table></div>
    <div id=time><table width=200 height=100><td>12:00</table></div><script src=/track.js></script>"""
    url = site.add("/", page, headers={"Content-Security-Policy": "style-src 'none'"})
    recording = record(url, "checkpoint c", clock=clock, hide=[".ad"], mask=["#time"], block=["**/track.js"])
    picture = still(recording, "checkpoint-c")
    assert (picture[:100] == (0, 255, 0)).all()
    assert picture[115:200, 10:1200].std() == 0
    assert (site.hits("/track.js"), recording.failed_requests) == ([], [])
    assert (
        "is not a CSS selector"
        in record(url, clock=clock, hide=["p:nope("], fails="step_failed").error.message
    )


def test_webgl_is_drawn(record, site, clock):
    page = """<body style="margin:0"><canvas id=c width=1280 height=720></canvas><script>
    const gl = c.getContext('webgl'); gl.clearColor(0, 0, 1, 1); gl.clear(gl.COLOR_BUFFER_BIT)</script>"""
    assert near(last_frame(clip(record(site.add("/", page), clock=clock)))[:700], (0, 0, 255))


def test_a_login_leaves_its_state_and_no_files(pipeline, record, site):
    url = site.add("/", "<button onclick=\"localStorage.token = 't'; document.cookie = 'sid=s'\">in</button>")
    outcome = pipeline.login(Job(url=url, steps=["click button", "screenshot"]))
    assert (outcome.recording.error, outcome.recording.media) == (None, [])
    seen = record(
        url, "eval localStorage.length+document.cookie.length", storageState=outcome.state, clock="stepped"
    )
    assert outputs(seen) == ["6"]


@pytest.fixture
def display(monkeypatch):
    reader, writer = os.pipe()
    with subprocess.Popen(
        ["Xvfb", "-displayfd", str(writer), "-screen", "0", "1400x900x24"], pass_fds=[writer]
    ) as server:
        os.close(writer)
        with os.fdopen(reader) as number:
            monkeypatch.setenv("DISPLAY", ":" + number.readline().strip())
        yield
        server.terminate()


def test_headed_needs_a_display(pipeline, site, tmp_path, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    error = pipeline.record(Job(url=site.url, headed=True), tmp_path).recording.error
    assert (error.code, "needs a display" in error.message) == ("unsupported", True)


def test_a_headed_browser_records(record, site, display):
    page = GREEN_PAGE + (
        "<button style='position:fixed;right:0;bottom:0;width:40px;height:40px' "
        "onclick='document.body.style.background=`#00f`'></button>"
    )
    picture = last_frame(clip(record(site.add("/", page), "click button", "wait 500", headed=True)))
    assert picture.shape[:2] == (720, 1280)
    assert near(picture[:680], (0, 0, 255))
    assert not near(picture[690:695, 1245:1250], (0, 0, 255))
