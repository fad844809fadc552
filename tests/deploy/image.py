"""deploy/Dockerfile as data, and a stand-in for its image that any user can run."""

import json
import os
import shutil
import stat
import subprocess
import sys
import sysconfig
from pathlib import Path

from tests.support.services import program

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"
PROGRAMS = ("redis-server", "redis-cli", "weed", "prometheus", "tini", "wget")


def instructions(name):
    lines = (DEPLOY / "Dockerfile").read_text().replace("\\\n", " ").splitlines()
    return [line.removeprefix(name).strip() for line in lines if line.startswith(name + " ")]


def entrypoint():
    return json.loads(instructions("ENTRYPOINT")[-1])


def environment():
    return dict(pair.split("=") for pair in instructions("ENV")[-1].split())


def user():
    return int(instructions("USER")[-1].partition(":")[0])


def stage(folder):
    """Put this checkout's `farm` and the other images' programs in `folder`. Returns their environment."""
    bulk = ("site-packages", "test", "config-*", "*.opt-?.pyc", "share", "include")
    python = _shared(Path(sys.base_prefix), folder / "python", *bulk)
    env = {"PATH": f"{folder}/bin:/usr/bin:/bin", "LD_LIBRARY_PATH": str(python / "lib")}
    executable = python / "bin" / f"python3.{sys.version_info.minor}"
    subprocess.run([executable, "-m", "venv", "--without-pip", folder], env=env, check=True)
    (site,) = folder.glob("lib/*/site-packages")
    libraries = _shared(Path(sysconfig.get_path("purelib")), folder / "libraries")
    (site / "libraries.pth").write_text(str(libraries))
    for package in ("farm", "workers"):
        shutil.copytree(ROOT / package, site / package)
    script = folder / "bin" / "farm"
    script.write_text(f"#!{folder}/bin/python\nfrom farm.cli.main import main\nmain()\n")
    script.chmod(0o755)
    for name in PROGRAMS:
        (folder / "bin" / name).symlink_to(_shared(Path(program(name)).resolve(), folder / name))
    return env


def _shared(path, spare, *left_out):
    """A checkout or a Python in root's home is closed to the user that root becomes, who gets a copy."""
    if os.geteuid() != 0 or all(parent.stat().st_mode & stat.S_IXOTH for parent in path.parents):
        return path
    if path.is_dir():
        return shutil.copytree(path, spare, symlinks=True, ignore=shutil.ignore_patterns(*left_out))
    return shutil.copy(path, spare)
