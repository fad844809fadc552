"""What ends a take or a session from the farm's side."""

import os
import signal
import subprocess
import threading

import pytest

from farm import Client
from farm.errors import InputError, UnavailableError
from tests.support.clips import duration, last_frame, near
from tests.support.services import Farm, program, until

RED = (255, 0, 0)


@pytest.fixture
def own_farm(tmp_path, redis_server):
    def start(env=None, **settings):
        farms.append(farm := Farm(tmp_path, redis_server, **settings))
        farm.start_worker(1, **env or {})
        return farm

    farms = []
    yield start
    for farm in farms:
        farm.__exit__()


def test_the_cap_on_length_ends_a_take_even_during_a_command(own_farm, session_on, pages):
    farm = own_farm(take_seconds=0.5)
    session = session_on(farm)
    session.open(pages.url, limit_seconds=5)
    assert session.record_start().rolling.max_seconds == 0.5
    reply = session.do("wait 60000")
    assert reply.error == "Session default reached its time limit of 5 s."
    (take,) = session.status().takes
    assert take.ended_by == "length" and duration(take.clips[0].path) > 0.4


def test_the_cap_on_size_ends_a_take_and_the_next_command_brings_it(own_farm, session_on, pages):
    farm = own_farm(take_megabytes=0.05, retention_days=0)
    session = session_on(farm)
    session.open(f"{pages.url}/noise", viewport_width=320, viewport_height=240)
    session.record_start()
    (take,) = until(lambda: session.do("get title").takes)
    assert take.ended_by == "size" and take.clips[0].size_bytes > 50_000 and duration(take.clips[0].path) > 0
    reply = session.do("get title")
    assert reply.ok and not reply.takes and not reply.rolling

    assert not farm.ops.prune().files
    session.close()
    assert not list(farm.folder.glob("store/sessions/*/key"))
    assert farm.ops.prune().files and not list(farm.ops.state.store.entries("sessions/"))


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGQUIT])
def test_a_workers_shutdown_keeps_the_take(own_farm, session_on, pages, number):
    farm = own_farm()
    session = session_on(farm)
    session.open(pages.url)
    session.record_start()
    farm.workers[0].process.send_signal(number)
    assert farm.workers[0].process.wait(60) == 0
    reply = session.do("get url")
    assert reply.error == "Session default ended when its worker shut down."
    assert near(last_frame(reply.takes[0].clips[0].path)[200:], RED)


def test_a_lost_worker_is_reported_and_the_session_is_not_run_again(own_farm, session_on, pages, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    farm = own_farm(lease_seconds=5)
    session = session_on(farm)
    with pytest.raises(UnavailableError, match="needs a display"):
        session.open(headed=True)
    session.open(pages.url)
    session.record_start()
    session.record_start()
    replies = []
    endless = {"action": "eval", "script": "fetch('/began'); new Promise(() => {})", "timeoutMs": 100_000}
    waiter = threading.Thread(target=lambda: replies.append(session.do(endless)))
    waiter.start()
    until(lambda: pages.hits("/began"))
    os.killpg(farm.workers[0].process.pid, signal.SIGKILL)
    farm.start_worker(1)
    waiter.join()

    assert replies[0].error == "Session default was lost with its worker, and so was its running take."
    assert near(last_frame(session.fetch().clips[0].path)[200:], RED)
    assert session.open().ok and len(pages.hits("/")) == 1


def test_two_callers_of_one_name_never_reach_each_others_session(farm, session, pages, tmp_path):
    session.open(pages.url, idle_seconds=5)
    session.record_start()
    with Client(farm.settings.model_copy(update={"home": tmp_path / "other"})) as client:
        with pytest.raises(InputError, match="open already"), client.session() as refused:
            refused.open(pages.url)
        until(lambda: not client.sessions())
        with client.session() as other:
            id = other.open(pages.url).session
            reply = session.do("fill #note mine")
            assert not reply.ok and reply.ended_by == "idle"
            assert near(last_frame(reply.takes[0].clips[0].path)[200:], RED)
            session.close()
            reply = client.session(id).do("get value #note")
            assert reply.ok and not reply.output
        assert not client.sessions()


def test_a_shared_farm_keeps_a_session_off_private_addresses(own_farm, session_on, pages):
    reply = session_on(own_farm(allow_hosts="")).open(pages.url)
    assert "FARM_ALLOW_HOSTS" in reply.error and not pages.requests


def test_a_headed_session_records(own_farm, session_on, pages):
    command = [program("Xvfb"), "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1400x900x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as display:
        try:
            session = session_on(own_farm({"DISPLAY": f":{display.stdout.readline().strip()}"}))
            session.open(pages.url, headed=True)
            session.record_start()
            session.do("click text=Blue")
            picture = last_frame(session.close().takes[0].clips[0].path)
        finally:
            display.terminate()
    assert picture.shape == (720, 1280, 3) and near(picture[200:, :1200], (0, 0, 255))
