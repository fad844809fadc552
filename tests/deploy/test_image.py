"""What can be known of the Dockerfile with no engine to build it."""

import platform
import re
import subprocess
import sys
import tomllib

import pytest
import yaml

from tests.deploy.chart import CHART
from tests.deploy.image import DEPLOY, ROOT, instructions
from workers.cli.checks import SCRIPTS


def packages():
    lists = re.findall(r"--no-install-recommends ([^&\n]*)", "\n".join(instructions("RUN")))
    return set(" ".join(lists).split())


def test_debian_has_every_package():
    system = platform.freedesktop_os_release() if sys.platform == "linux" else {}
    if f"debian:{system.get('VERSION_CODENAME')}-" not in instructions("FROM")[0]:
        pytest.skip("this is not the image's Debian")
    listing = subprocess.run(["apt-cache", "show", *packages()], capture_output=True, text=True).stdout
    assert set(re.findall(r"^Package: (.*)", listing, re.M)) == packages()


def test_it_has_every_font_that_doctor_asks_for():
    assert {package for _, package in SCRIPTS.values()} <= packages()


def test_the_build_context_is_what_it_copies_and_so_holds_no_secret():
    copied = {name for line in instructions("COPY") if "--from" not in line for name in line.split()[:-1]}
    everything, *rules = (DEPLOY / "Dockerfile.dockerignore").read_text().split()
    assert everything == "*"
    assert {rule[1:] for rule in rules if rule.startswith("!")} == copied
    assert all((ROOT / name).exists() for name in copied)


def test_compose_and_the_chart_name_this_version():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"] == version
    assert f"image: browser-recording-farm:{version}\n" in (DEPLOY / "compose.yaml").read_text()
