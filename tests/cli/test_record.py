"""`farm record` and `farm doctor`, which need a browser and no farm."""

import socket
from pathlib import Path

from tests.support import clips
from tests.support.commands import clip_paths
from tests.support.services import until

GREEN = (20, 160, 60)
PAGE = f"<title>Hi</title><body style='background:rgb{GREEN}'><input id=p type=password>"


def test_a_job_file_and_flags_give_a_clip_and_the_details_block(shell, site):
    job = {"url": site.add("/", PAGE), "outputDir": "out", "outputName": "proof", "steps": ["get title"]}
    (shell.folder / "out").mkdir()
    (shell.folder / "out/proof.mp4").write_text("an earlier run")
    flags = ("--viewport", "400x300", "--size", "200x150", "--do", "fill #p hunter2-hunter2")
    ended = shell("record", shell.write("job.json", job), *flags, "--json")

    [result] = ended.json["jobs"]
    assert (result["state"], result["clock"], len(result["steps"])) == ("succeeded", "live", 2)
    details = ended.json["details"]
    [clip] = details["media"]
    assert [Path(clip["path"])] == clip_paths(result) and Path(clip["path"]).parent == shell.folder / "out"
    assert details["presentationFormat"] == "markdown" and clip["path"] in details["expandedText"]
    frame = clips.last_frame(clip["path"])
    assert frame.shape == (150, 200, 3) and clips.near(frame[100:, :], GREEN)
    assert (shell.folder / "out/proof.mp4").read_text() == "an earlier run"
    assert "hunter2" not in ended.out + ended.err


def test_a_failed_step_exits_1_with_the_clip_and_a_pages_words_stay_inert(shell, site):
    steps = ("--do", r"eval '`\x1b[2J[bold]gone`'", "--do", "wait #absent --timeout 100")
    ended = shell("record", site.add("/", PAGE), *steps, code=1)
    assert "Step 2" in ended.err and "[bold]gone" in ended.err and "\x1b" not in ended.err
    assert clips.near(clips.last_frame(ended.out.strip())[300:, :], GREEN)


def test_ctrl_c_still_delivers_the_clip(shell, site):
    steps = ("--do", "eval \"fetch('/begun').then(() => 1)\"", "--do", "wait 100000")
    running = shell.start("record", site.add("/", PAGE), *steps, "--json")
    until(lambda: site.hits("/begun"))
    running.interrupt()
    [job] = running.end(code=1).json["jobs"]
    assert (job["state"], job["error"]["code"]) == ("cancelled", "cancelled")
    assert clips.near(clips.last_frame(clip_paths(job)[0])[300:, :], GREEN)


def test_doctor_passes_on_a_working_machine(shell):
    checks = {check["name"]: check["state"] for check in shell("doctor", "--json").json["checks"]}
    assert list(checks) == ["browser", "sandbox", "encoder", "fonts", "redis", "store"]
    assert {checks[name] for name in ("browser", "encoder", "redis", "store")} == {"ok"}


def test_doctor_names_each_remedy(shell):
    (shell.folder / "file").touch()
    (shell.folder / "fonts.conf").write_text("<fontconfig/>")
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        env = {
            "FARM_CHROMIUM": "/no/such/browser",
            "FONTCONFIG_FILE": str(shell.folder / "fonts.conf"),
            "FARM_REDIS_URL": f"redis://:hunter2@127.0.0.1:{refusing.getsockname()[1]}",
            "FARM_STORE": "file/store",
        }
        ended = shell("doctor", "--json", code=3, env=env)
    said = {check["name"]: check["message"] for check in ended.json["checks"] if check["state"] != "ok"}
    assert "FARM_CHROMIUM" in said["browser"] and "fonts-noto-cjk" in said["fonts"]
    assert "FARM_REDIS_URL" in said["redis"] and "FARM_STORE" in said["store"]
    assert "hunter2" not in ended.out + ended.err
