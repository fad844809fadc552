"""Commands and takes, on a shared farm."""

import re
import shutil
import stat
import threading
from pathlib import Path

import pytest

from farm.errors import FarmError, InputError
from farm.learn.farm_session import FarmSession
from farm.learn.lesson import Lesson
from farm.learn.writing import write_trace
from farm.model.submission import Submission
from tests.support.clips import frame_at, last_frame, near
from tests.support.services import until

RED, GREEN, BLUE = (255, 0, 0), (0, 255, 0), (0, 0, 255)


def do(session, line):
    reply = session.do(line)
    assert reply.ok, reply.error
    return reply.output


def ref(session, name):
    return "@" + re.search(rf'"{name}".*ref=(\w+)', do(session, "snapshot -i"))[1]


def test_a_take_shows_what_happened_and_leaves_the_page_as_it_was(session, pages, tmp_path):
    folder = tmp_path / "clips"
    folder.mkdir()
    (folder / "old.mp4").write_text("mine")
    session.open(pages.url, output_name="old")
    for line in ("fill #note half", "storage session set a b", "cookies set c d", "scroll down 40"):
        do(session, line)
    state = "eval [note.value, sessionStorage.a, document.cookie.length, scrollY].join()"

    assert session.record_start(folder, "640x360").rolling.number == 1
    assert do(session, state) == "half,b,3,40"
    for line in ("wait 200", f"tab new {pages.url}/green", "tab close", "eval scrollTo(0,0)"):
        do(session, line)
    do(session, f"click {ref(session, 'Blue')}")
    (take,) = session.record_stop().takes

    first, second = (Path(clip.path) for clip in take.clips)
    assert sorted(folder.glob("*.mp4")) == sorted([first, second, folder / "old.mp4"])
    assert (folder / "old.mp4").read_text() == "mine" and last_frame(first).shape == (360, 640, 3)
    assert near(frame_at(first, 0)[200:], RED) and near(last_frame(first)[200:], BLUE)
    assert near(last_frame(second)[200:], GREEN)
    assert take.ended_by == "stop" and take.steps[1].label == "wait 200"
    assert do(session, state) == "half,b,3,0" and len(pages.hits("/")) == 1
    assert session.record_stop().takes == []


def test_starting_again_and_closing_each_deliver_the_running_take(session, pages, tmp_path):
    session.open(pages.url)
    do(session, f"record start --size 320x240 {tmp_path / 'one'}")
    reply = session.record_start()
    assert (reply.rolling.number, reply.takes[0].ended_by) == (2, "restart")
    assert Path(reply.takes[0].clips[0].path).parent == tmp_path / "one"
    do(session, "click text=Blue")
    endless = {"action": "eval", "script": "fetch('/began'); new Promise(() => {})", "timeoutMs": 100_000}
    waiter = threading.Thread(target=session.do, args=[endless])
    waiter.start()
    until(lambda: pages.hits("/began"))

    (take,) = session.close().takes
    waiter.join()
    clip = Path(take.clips[0].path)
    assert take.ended_by == "close" and take.clips[0].at_seconds == 0 and near(last_frame(clip)[200:], BLUE)
    assert (
        clip.parents[1] == tmp_path / "home/recordings" and stat.S_IMODE(clip.parent.stat().st_mode) == 0o700
    )
    assert session.do("get url").error == "Session default was closed."


def test_clips_stay_fetchable_when_their_folder_cannot_be_written(session, pages, tmp_path):
    session.open(pages.url)
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="Cannot write to"):
        session.record_start(tmp_path / "file")
    session.record_start(tmp_path / "gone")
    shutil.rmtree(tmp_path / "gone")
    (tmp_path / "gone").touch()

    reply = session.record_stop()
    assert not reply.ok and "Cannot write to" in reply.error and "record fetch" in reply.error
    session.close()
    with pytest.raises(InputError, match="never fetched"):
        session.open()
    with pytest.raises(FarmError, match="Cannot write to"):
        session.fetch()
    assert near(last_frame(session.fetch(tmp_path / "other").clips[0].path)[200:], RED)


def test_a_failed_command_or_page_leaves_the_session_usable(session, pages, tmp_path):
    assert "HTTP 404" in session.open(f"{pages.url}/absent", secrets={"pw": "hunter2"}).error
    with pytest.raises(InputError, match="open already"):
        session.open()
    with pytest.raises(InputError, match="not supported"):
        session.do("pdf out.pdf")
    do(session, "open /")
    assert "no element matches" in session.do("click #absent --timeout 100").error
    assert "had not finished" in session.do("eval while(true){} --timeout 1").error
    do(session, "fill #note {{pw}}")
    assert do(session, "get value #note") == "[secret]"
    assert do(session, "click #ask") == "A dialog is open: Sure?"
    do(session, "dialog accept")
    assert do(session, "eval said") == "true"
    (tmp_path / "a.txt").write_text("four")
    do(session, f"upload #file {tmp_path / 'a.txt'}")
    assert do(session, "eval file.files[0].size") == "4"
    (still,) = session.do("screenshot ../../up.png").media
    assert Path(still.path).is_relative_to(tmp_path / "home/recordings") and near(
        last_frame(still.path)[200:], RED
    )


def test_an_idle_session_ends_and_the_next_command_brings_its_clips(farm, session, pages, tmp_path):
    session.open(pages.url, idle_seconds=5)
    session.record_start(tmp_path / "clips")
    until(lambda: not farm.ops.sessions.all())
    reply = session.do("get url")
    assert reply.error == "Session default ended after 5 s with no command."
    assert reply.takes[0].ended_by == "idle" and near(last_frame(reply.takes[0].clips[0].path)[200:], RED)


def test_a_batch_is_told_that_it_waits_for_a_session(farm, session, pages):
    session.open()
    batch = farm.ops.submit(Submission(jobs=[{"url": pages.url, "tailWaitMs": 0}]))
    assert "session" in until(lambda: farm.ops.progress(batch).waiting)
    session.close()
    assert farm.wait(batch).passed


def test_learning_hears_commands_that_redis_holds_only_sealed(farm, session, pages, monkeypatch):
    monkeypatch.setattr("os.environ", farm.env)
    session.open(pages.url)
    word, blue = ref(session, "Word"), ref(session, "Blue")
    source = FarmSession("default", lesson := Lesson(), threading.Lock())
    for line in (f"fill {word} hunter2", "fill #note plain-note", "get value #note", f"click {blue}"):
        do(session, line)

    held = repr(
        [farm.redis.client.xrange(key) for key in farm.redis.client.keys(farm.key("session:*:heard"))]
    )
    assert held.count("sealed") == 5 and not re.search("hunter2|plain-note|fill", held)
    do(session, f"click {ref(session, 'Inside')}")
    source.catch_up(last=True)
    trace = write_trace(lesson, "t")
    assert [step.command for step in trace.steps] == [
        "find role textbox fill {{input_1}} --name Word --exact",
        "fill #note {{input_2}}",
        "get value #note",
        "find role button click --name Blue --exact",
        "snapshot -i",
        "find nth 0 iframe frame",
        "find role button click --name Inside --exact",
        "frame main",
    ]
    assert [each.masked for each in trace.parameters] == [True, False] and not trace.lossy
    session.close()
    source.listen()
    assert "session ended" in lesson.gaps[0]
