"""A container's own command and environment, as a local process of a user other than root.

Only places change: its ports become free ones on loopback, its mounts become folders, and the names of
services become those ports.
"""

import contextlib
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

import httpx
import psutil

from tests.deploy import image
from tests.support.services import free_port, until

PORTS = (6379, 8000, 8080, 8333, 8888, 9090, 9100, 9333)
# A probe may start several processes.
PROBE_SECONDS = 0.2


@dataclass
class Container:
    host: "Host"
    name: str
    """The name of the service in front of it."""
    command: list[str]
    env: dict[str, str]
    user: int
    mounts: dict[str, dict[str, str]]
    """The files to put in each."""
    probes: list[str | list[str]]
    """URLs and commands."""
    seccomp: Path | None = None
    process: subprocess.Popen | None = None
    folder: Path = field(init=False)

    def __post_init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="", dir=self.host.folder))
        self.folder.chmod(0o755)

    def local(self, text):
        """`text` with this container's places changed for the ones on this machine."""
        places = {
            rf"(?<![\w.-]){re.escape(name)}:(\d+)": lambda it, name=name: self.host.address(name, int(it[1]))
            for name in self.host.names
        }
        places[rf"(?<![\w.])({'|'.join(map(str, PORTS))})\b"] = lambda it: self.port(int(it[1]))
        places[r"\b0\.0\.0\.0\b"] = lambda it: "127.0.0.1"
        for mount in self.mounts:
            places[rf"(?<![\w/]){mount}\b"] = lambda it: f"{self.folder}{it[0]}"

        def change(found):
            return next(str(to(it)) for old, to in places.items() if (it := re.fullmatch(old, found[0])))

        return re.sub("|".join(places), change, text)

    def port(self, number):
        return self.host.port(self.name, number)

    def url(self, port):
        return f"http://127.0.0.1:{self.port(port)}"

    def start(self):
        for mount, files in self.mounts.items():
            folder = Path(self.local(mount))
            folder.mkdir(parents=True, exist_ok=True)
            for name, text in files.items():
                (folder / name).write_text(text)
            if not files and os.geteuid() == 0:
                os.chown(folder, self.user, self.user)
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(**self._call(self.command), stdout=log, stderr=log)
        self.host.started.append(self)
        return self

    def run(self, *command):
        """Like `kubectl exec`."""
        return subprocess.run(**self._call(command), capture_output=True, text=True, timeout=120)

    def healthy(self):
        assert self.process.poll() is None, self.log()
        return all(map(self._passes, self.probes))

    def wait(self):
        until(lambda: self.healthy() or time.sleep(PROBE_SECONDS), what=self.log)
        return self

    def exit_code(self):
        return self.process.wait(120)

    def log(self):
        return (self.folder / "log").read_text()

    def processes(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def _passes(self, probe):
        if isinstance(probe, list):
            return self.run(*probe).returncode == 0
        try:
            return httpx.get(self.local(probe), trust_env=False, timeout=2).status_code < 400
        except httpx.TransportError:
            return False

    def _call(self, command):
        confine = [sys.executable, "-I", Path(__file__).with_name("confine.py"), str(self.user)]
        return {
            "args": [*confine, self.seccomp or "", *map(self.local, command)],
            "env": {name: self.local(value) for name, value in self.env.items()} | self.host.env,
            "cwd": self.folder,
            "stdin": subprocess.DEVNULL,
            "start_new_session": True,
        }


class Host:
    def __init__(self, folder, env):
        self.folder, self.names, self.started, self._ports = folder, set(), [], {}
        # tini is not process 1 here.
        self.env = env | {"TINI_SUBREAPER": "1"}
        self.env |= {name: os.environ[name] for name in ["FARM_CHROMIUM"] if name in os.environ}

    def add(self, name, *, image_name, command, args, env, user, **rest):
        """`command` replaces the image's entry point, which is known only for the farm's own."""
        self.names.add(name)
        if "browser-recording-farm" in image_name:
            command, env, user = (
                command or image.entrypoint(),
                image.environment() | env,
                user or image.user(),
            )
        return Container(self, name, [*command, *args], env, user, **rest)

    def port(self, name, number):
        name = name.partition(".")[0]
        while (name, number) not in self._ports:
            if (port := free_port()) not in self._ports.values():
                self._ports[name, number] = port
        return self._ports[name, number]

    def address(self, name, number):
        return f"127.0.0.1:{self.port(name, number)}"

    def __enter__(self):
        return self

    def __exit__(self, *exc):
        for container in reversed(self.started):
            if container.process.poll() is None:
                for process in [*container.processes(), container.process]:
                    with contextlib.suppress(psutil.Error):
                        process.send_signal(signal.SIGKILL)
                container.process.wait()
            print(f"--- {container.name}\n{container.log()[-2000:]}")
        for port in self._ports.values():
            for number in (port, port + 10_000):
                for socket in Path("/tmp").glob(f"seaweedfs-*-{number}.sock"):
                    socket.unlink()
