"""The guard around a real browser and the HTTP client. `site` is allowed and `private` is not."""

import os
import socket
import threading

import pytest

from farm.egress import web
from farm.egress.resolve import RefusedError
from farm.egress.rule import Rule
from farm.model.job import Job
from farm.settings import Settings
from tests.support import clips
from tests.support.services import until
from tests.support.site import Site
from workers.browser.egress import Proxy
from workers.browser.executable import find_chromium
from workers.pipeline import Pipeline, Terms

GREEN = (20, 160, 60)


@pytest.fixture(scope="module")
def pipeline(request):
    full = getattr(request, "param", "shell") == "full"
    with Pipeline(Settings(chromium=find_chromium(Settings(), headed=full))) as pipeline:
        yield pipeline


@pytest.fixture
def private():
    with Site() as private:
        yield private
    assert private.requests == []


@pytest.fixture
def rule(site):
    return Rule.parse(f"127.0.0.1:{site.port}")


@pytest.fixture
def record(pipeline, rule, tmp_path):
    def record(url, rule=rule, **keys):
        job = Job(url=url, viewport_width=320, viewport_height=240, tail_wait_ms=50, **keys)
        with Proxy(rule) as proxy:
            return pipeline.record(job, tmp_path, Terms(guard=proxy)).recording

    return record


def redirect(site, target):
    return site.add("/away", status=302, headers={"Location": target})


@pytest.mark.parametrize("clock", ["live", "stepped"])
def test_an_allowed_site_is_recorded_and_its_bytes_arrive_whole(record, site, clock):
    site.add("/large", os.urandom(3_000_000), content_type="application/octet-stream")
    url = site.add("/", f"<body style='background:rgb{GREEN}'><p>Hello")
    echo = (
        "fetch('/large').then(r => r.blob()).then(body => fetch('/', {method: 'POST', body})).then(() => 1)"
    )
    recording = record(url, clock=clock, steps=[f'eval "{echo}"'])
    assert recording.error is None and not any("FARM_ALLOW_HOSTS" in each for each in recording.warnings)
    assert clips.near(clips.last_frame(clips.videos(recording)[0].path)[150:200, 150:200], GREEN)
    assert len(site.hits("/")[-1].body) == 3_000_000


@pytest.mark.parametrize("way", ["address", "name", "redirect"])
def test_a_private_page_is_refused_by_host_and_setting(record, site, private, way):
    host = "app.localhost" if way == "name" else "127.0.0.1"
    target = f"http://{host}:{private.port}/"
    error = record(redirect(site, target) if way == "redirect" else target).error
    assert error.code == "egress_refused"
    assert f"{host}:{private.port}" in error.message and "FARM_ALLOW_HOSTS" in error.message


def test_nothing_that_a_page_loads_reaches_a_private_host(record, site, private):
    away = redirect(site, private.url)
    script = {"content_type": "text/javascript"}
    site.add("/worker.js", f"fetch('{private.url}').catch(() => postMessage(1))", **script)
    site.add("/service.js", f"oninstall = e => e.waitUntil(fetch('{private.url}').catch(() => 0))", **script)
    page = f"""<img src="{private.url}/i"><iframe src="{private.url}/f"></iframe>
    <link rel=prefetch href="{private.url}/p"><script>
    navigator.sendBeacon("{private.url}/b");
    Promise.allSettled([
      fetch("{away}"),
      new Promise(done => new WebSocket("ws://127.0.0.1:{private.port}").onclose = done),
      new Promise(done => new EventSource("{private.url}/e").onerror = done),
      new Promise(done => new Worker("/worker.js").onmessage = done),
      navigator.serviceWorker.register("/service.js").then(() => navigator.serviceWorker.ready),
    ]).then(() => document.body.append("All tried"))</script>"""
    recording = record(site.add("/", page), steps=[{"action": "wait", "text": "All tried"}])
    assert recording.error is None
    assert sum(f"127.0.0.1:{private.port}" in warning for warning in recording.warnings) == 1


@pytest.mark.parametrize("pipeline", ["shell", "full"], indirect=True)
def test_webrtc_sends_no_datagram_past_the_proxy(record, site):
    with socket.socket(type=socket.SOCK_DGRAM) as stun:
        stun.bind(("127.0.0.1", 0))
        page = f"""<p>Calling</p><script>
        const iceServers = [{{urls: "stun:127.0.0.1:{stun.getsockname()[1]}"}}];
        const peer = new RTCPeerConnection({{iceServers}});
        peer.createDataChannel("");
        peer.setLocalDescription().then(() => setTimeout(() => document.body.append("Offered"), 500));
        </script>"""
        assert record(site.add("/", page), steps=[{"action": "wait", "text": "Offered"}]).error is None
        with pytest.raises(BlockingIOError):
            stun.recv(1, socket.MSG_DONTWAIT)


def test_a_page_cannot_lead_to_a_file(record, site, tmp_path):
    secret = tmp_path / "secret.html"
    secret.write_text("<title>On the worker</title>")
    recording = record(redirect(site, secret.as_uri()))
    assert recording.error.code == "navigation_failed" and recording.title != "On the worker"


def test_a_closed_port_is_not_called_a_refusal_of_the_guard(record):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        place = f"127.0.0.1:{unused.getsockname()[1]}"
        error = record(f"http://{place}/", rule=Rule.parse(place)).error
    assert error.code == "navigation_failed" and "ERR_CONNECTION_REFUSED" in error.message


def test_closing_the_proxy_ends_its_connections_and_threads(rule, site):
    before = set(threading.enumerate())
    with Proxy(rule) as proxy:
        caller = socket.create_connection(("127.0.0.1", int(proxy.url.rpartition(":")[2])))
        caller.sendall(b"\x05\x01\x00" + b"\x05\x01\x00\x03\x09127.0.0.1" + site.port.to_bytes(2))
        assert caller.recv(12, socket.MSG_WAITALL)[:4] == b"\x05\x00\x05\x00"
    with caller:
        assert caller.recv(1) == b""
    until(lambda: set(threading.enumerate()) <= before)


def test_the_http_client_keeps_the_hosts_name_and_checks_each_hop(rule, site, private):
    site.add("/", "Hello")
    with web.client(rule, follow_redirects=True) as client:
        assert client.get(f"http://localhost:{site.port}/").text == "Hello"
        assert site.requests[0].headers["Host"] == f"localhost:{site.port}"
        for url in (private.url, redirect(site, private.url)):
            with pytest.raises(RefusedError, match=f"{private.port} to FARM_ALLOW_HOSTS"):
                client.get(url)
