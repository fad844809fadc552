"""What the demo and the tests need besides Python packages. `install.py` installs what is missing."""

import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TOOLS = ROOT / ".tools"
Probe = Callable[[], bool]


@dataclass(frozen=True)
class Tool:
    """A thing to have, how to tell that it is there, and the sources to try, in this order."""

    name: str
    present: Probe
    apt: str | None = None
    unpacked: str | None = None
    """A Debian package whose installation would start a server, so it is unpacked in .tools/deb/NAME."""
    conda: str | None = None
    """Installed in .tools/conda/NAME, which needs no root."""
    programs: tuple[str, ...] = ()
    """Of the unpacked or conda package; linked into the virtual environment's bin folder."""
    playwright: str | None = None
    elsewhere: str = ""
    """What to install on a system that none of the sources serves."""
    optional: bool = False


def program(*names: str) -> Probe:
    return lambda: any(shutil.which(name) for name in names)


def path(name: str) -> Probe:
    return lambda: Path(name).exists()


def font(pattern: str) -> Probe:
    def present() -> bool:
        if sys.platform == "darwin":
            return True
        return program("fc-list")() and bool(subprocess.run(["fc-list", pattern], capture_output=True).stdout)

    return present


def browser(headed: bool) -> Probe:
    """Asks the product, so that FARM_CHROMIUM and Playwright's own browser count."""
    code = (
        "from farm.settings import Settings; from workers.browser.executable import find_chromium;"
        f"find_chromium(Settings(), headed={headed})"
    )
    return lambda: subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0


def conda(package: str, *programs: str) -> Tool:
    name = package.partition("=")[0]
    return Tool(name, program(programs[0]), conda=package, programs=programs, elsewhere=name)


def apt(package: str, present: Probe, elsewhere: str = "", optional: bool = False) -> Tool:
    return Tool(package, present, apt=package, elsewhere=elsewhere or package, optional=optional)


# fmt: off
DEMO = [
    Tool("Chromium's headless shell", browser(headed=False), apt="chromium-headless-shell",
         playwright="chromium-headless-shell", elsewhere="Chromium, and name it in FARM_CHROMIUM"),
    Tool("Redis", program("redis-server", "valkey-server"), apt="redis-server", conda="redis-server",
         programs=("redis-server", "redis-cli"), elsewhere="redis or valkey"),
    apt("fontconfig", font(":"), "fontconfig and any font", optional=True),
    apt("fonts-liberation", font("Liberation Sans"), "the Liberation fonts", optional=True),
    apt("fonts-noto-core", font(":lang=th"), "the Noto fonts", optional=True),
    apt("fonts-noto-cjk", font("Noto Sans CJK JP"), "the Noto CJK fonts", optional=True),
    apt("fonts-noto-color-emoji", font(":color=true"), "the Noto Color Emoji font", optional=True),
]

TEST = [
    *DEMO,
    Tool("Chromium with a window", browser(headed=True), apt="chromium", playwright="chromium",
         elsewhere="Chromium"),
    apt("xvfb", program("Xvfb"), "Xvfb"),
    apt("openssl", program("openssl")),
    apt("git", program("git")),
    apt("python3.11-doc", path("/usr/share/doc/python3.11/html"), "Python 3.11's HTML manual", optional=True),
    Tool("npm", program("npm"), apt="npm", conda="nodejs", programs=("node", "npm"), elsewhere="Node.js"),
    conda("seaweedfs=4.18", "weed"),
    conda("kubernetes-helm=4.2", "helm"),
    conda("kubernetes-server=1.34", "kube-apiserver"),
    conda("etcd=3.4", "etcd"),
    conda("docker-compose=5", "docker-compose"),
    Tool("Prometheus", program("promtool"), unpacked="prometheus", programs=("prometheus", "promtool"),
         elsewhere="prometheus and promtool"),
    apt("tini", program("tini")),
    apt("wget", program("wget")),
]

BENCH = [
    *(tool for tool in TEST if tool in DEMO or tool.name in ("python3.11-doc", "npm", "seaweedfs")),
    apt("ffmpeg", program("ffmpeg")),
    apt("python-skimage-doc", path("/usr/share/doc/python-skimage-doc/html"), "scikit-image's HTML manual"),
]
# fmt: on

NPM = {
    "agent-browser": "0.41.2",
    "react": "18.3.1",
    "react-dom": "18.3.1",
    "reveal.js": "6.0.2",
    "swagger-ui-dist": "5.36.0",
    "vue": "3.5.49",
}
"""For the tests, in .tools/npm/node_modules."""
