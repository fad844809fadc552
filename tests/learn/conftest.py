import os
import shlex
import subprocess
import tempfile
from html import escape
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest

from farm.settings import Settings
from tests.support.commands import Shell
from workers.browser.executable import find_chromium

PACKAGE = Path(__file__).parents[2] / ".tools/npm/node_modules/agent-browser"
SEARCH = """<title>Birds</title><form action=/found>
<input type=search name=q aria-label=Species><button type=button>Go</button><button>Go</button></form>"""
LOGIN = """<title>Sign in</title><form method=post action=/home>
<label>Email <input name=email></label><label>Password <input name=password type=password></label>
<button>Sign in</button></form>"""


@pytest.fixture
def birds(site):
    def found(handler):
        species = escape(parse_qs(urlsplit(handler.path).query)["q"][0])
        handler.reply(f'<title>{species}</title><a href="/bird">About {species}</a>')

    site.add("/", SEARCH)
    site.routes["/found"] = found
    site.add("/bird", "<h1>A bird</h1>")
    site.add("/login", LOGIN)
    site.add("/home", "<h1>Welcome</h1>", headers={"Set-Cookie": "sid=c00kie-of-the-server"})
    return site


@pytest.fixture(scope="module")
def agent_browser():
    """Runs a command line in a session called `hand`, whose sockets are in a folder of its own."""
    with tempfile.TemporaryDirectory(prefix="ab-", dir="/tmp") as folder:
        env = os.environ | {
            "AGENT_BROWSER_SOCKET_DIR": folder,
            "AGENT_BROWSER_EXECUTABLE_PATH": find_chromium(Settings()),
            "AGENT_BROWSER_ARGS": "--no-sandbox",
            "HOME": folder,
        }
        machine = {"x86_64": "x64", "aarch64": "arm64"}.get(os.uname().machine, os.uname().machine)
        program = PACKAGE / f"bin/agent-browser-{os.uname().sysname.lower()}-{machine}"

        def run(line, check=True):
            words = [program, "--session", "hand", *shlex.split(line)]
            done = subprocess.run(words, env=env, capture_output=True, text=True, timeout=90)
            assert not check or done.returncode == 0, done.stderr
            return done.stdout

        run.folder = folder
        yield run
        run("close", check=False)


@pytest.fixture
def shell(tmp_path, agent_browser):
    with Shell(tmp_path, {"AGENT_BROWSER_SOCKET_DIR": agent_browser.folder}) as shell:
        yield shell
        for socket in tmp_path.glob("home/learn/*/lock"):
            if (socket.parent / "keeper.sock").exists() or (socket.parent / "sockets").exists():
                shell("learn", "cancel", socket.parent.name, code=None)
