"""The wheel holds everything, and works away from the checkout."""

import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

from tests.support import clips
from tests.support.commands import Shell, clip_paths

ROOT = Path(__file__).parents[2]


def test_an_installed_wheel_runs_a_batch(tmp_path, site):
    [wheel] = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    venv.create(tmp_path / "venv", symlinks=True)
    python = tmp_path / "venv/bin/python"
    pip = [sys.executable, "-m", "pip", "--python", python]
    subprocess.run([*pip, "install", "-q", "--no-index", "--no-deps", "--no-compile", wheel], check=True)
    # The dependencies are borrowed. A folder named in a .pth file brings no .pth files, so not the checkout.
    [packages] = tmp_path.glob("venv/lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    # Folders of these names in the user's directory must not be taken for ours.
    for name in ("farm", "workers"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "__init__.py").write_text("raise SystemExit('the wrong package')")

    path = os.pathsep.join([*os.get_exec_path(), str(Path(sys.executable).parent)])
    with Shell(tmp_path, {"PATH": path, "PYTHONPATH": ""}, program=python.with_name("farm")) as shell:
        url = site.add("/", "<body style='background:#00f'>Hello")
        batch = shell("run", url, "--device", "iPhone 15", "--scale", "1", "-o", "out", "--json").json
    assert clips.near(clips.last_frame(clip_paths(batch["jobs"][0])[0])[200:, :], (0, 0, 255))
    assert (tmp_path / "out/index.html").exists()
