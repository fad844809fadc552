"""`farm session` as a user runs it: on the embedded farm, and through the HTTP API."""

import json
import re
from pathlib import Path

from farm.embedded.hold import attach
from farm.settings import Settings
from tests.support.clips import last_frame, near
from tests.support.commands import Shell
from tests.support.server import Server
from tests.support.services import until


def farm_is_running(shell):
    if hold := attach(Settings(home=shell.folder / "home")):
        hold.close()
    return bool(hold)


def test_the_embedded_farm_runs_in_the_background_for_as_long_as_the_session(shell, pages):
    assert "farm session open" in shell("session", "do", "get url", code=2).err
    # Nothing answers at this farm's address, and with --local nothing asks.
    shell.env |= {"FARM_API_URL": f"{pages.url}/elsewhere", "FARM_TOKEN": "unused"}
    shell("session", "open", pages.url, "--local", "--name", "bug", "--viewport", "640x480")
    shell("learn", "start", "paint", "--farm-session", "bug")
    page = shell("session", "do", "snapshot", "-i", "--name", "bug").out
    del shell.env["FARM_API_URL"]
    assert "Nothing is being recorded" in shell("session", "record", "stop", "--name", "bug").err
    assert "up to 600 s or 500 MB" in shell("session", "record", "start", "clips", "--name", "bug").err
    shell("session", "do", "--name", "bug", "find", "role", "textbox", "fill", "a  b", "--name", "Note")
    shell("session", "do", "--name", "bug", "click @" + re.search(r'"Blue".*ref=(\w+)', page)[1])
    assert "recording take 1" in shell("session", "list").out
    stopped = shell("session", "record", "stop", "--name", "bug", "--json").json
    clip = Path(stopped["details"]["media"][0]["path"])
    assert clip.parent == shell.folder / "clips" and near(last_frame(clip)[200:], (0, 0, 255))

    trace = json.loads(Path(shell("learn", "stop", "paint", "--task", "Paint").out.strip()).read_text())
    assert "find role button click --name Blue --exact" in [step["command"] for step in trace["steps"]]
    # The session keeps its slot, and the replay gets another.
    replayed = shell("replay", "paint", "--param", "input_1=x", "--slots", 1).out.split()
    assert near(last_frame(replayed[-1])[200:], (0, 0, 255))
    assert shell("session", "do", "--name", "bug", "get value #note").out == "a  b\n"

    shell("session", "close", "--name", "bug")
    until(lambda: not farm_is_running(shell))
    assert str(clip) in shell("session", "record", "status", "--name", "bug").out
    again = shell("session", "record", "fetch", "again", "--name", "bug").out.strip()
    assert Path(again).read_bytes() == clip.read_bytes()
    assert not [request for request in pages.requests if "elsewhere" in request.path]


def test_over_http_a_session_needs_control_and_reads_no_file_of_the_farm(tmp_path, farm, pages):
    with Server(farm) as server, Shell(tmp_path, server.producer_env("control")) as shell:
        assert "`control`" in shell("session", "open", code=3, env=server.producer_env("write")).err
        shell("session", "open", pages.url, "--do", "record start clips")
        clip = shell("session", "record", "stop").out.strip()
        assert Path(clip).parent == tmp_path / "clips" and near(last_frame(clip)[200:], (255, 0, 0))

        http = server.http("control")
        commands = "/v1/sessions/default/commands"
        assert http.post(commands, json={"command": "get url"}).json()["output"] == pages.url + "/"
        assert http.post(commands, json={"command": f"upload #file {clip}"}).status_code == 422
        id = http.get("/v1/sessions/default").json()["id"]
        assert http.get("/v1/session-files", params={"key": f"sessions/{id}/key"}).status_code == 404
        assert http.delete("/v1/sessions/default").json()["endedBy"] == "close"
