"""One Chromium process: its start, its link to Playwright, its memory and its end."""

import asyncio
import contextlib
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import psutil
from playwright.async_api import Browser, Playwright
from websockets.asyncio.server import ServerConnection, unix_serve
from websockets.exceptions import ConnectionClosed

from farm.errors import UnavailableError
from workers.browser.cdp import BrowserLostError, Pipe
from workers.browser.flags import Mode, flags

START_SECONDS = 60
# The browser gets none of the worker's keys.
PASSED_VARIABLES = (
    *("PATH", "HOME", "LANG", "LC_", "LD_LIBRARY_PATH", "FONTCONFIG_", "XDG_"),
    *("DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"),
)
# Chromium talks on descriptors 3 and 4, and exits when they close. So it ends, and its folder goes,
# even when the slot is killed outright.
WRAPPER = 'folder=$1; shift; "$@" 3<&0 4<&0 </dev/null; rm -rf "$folder"'
# A unix socket's path may have about 100 bytes, and both we and Chromium put one in the folder.
LONGEST_TEMP_PATH = 35


@dataclass
class Chromium:
    process: subprocess.Popen[bytes]
    folder: Path
    pipe: Pipe
    browser: Browser
    jobs: int = 0

    @classmethod
    async def launch(cls, playwright: Playwright, executable: str, mode: Mode, sandbox: bool) -> "Chromium":
        temp = tempfile.gettempdir()
        folder = Path(
            tempfile.mkdtemp(prefix="farm-", dir=temp if len(temp) <= LONGEST_TEMP_PATH else "/tmp")
        )
        environment = {
            name: value for name, value in os.environ.items() if name.upper().startswith(PASSED_VARIABLES)
        }
        ours, theirs = socket.socketpair()
        with theirs, tempfile.TemporaryFile() as log:
            process = subprocess.Popen(
                [
                    "/bin/sh",
                    "-c",
                    WRAPPER,
                    "farm-browser",
                    folder,
                    executable,
                    *flags(mode, folder / "profile", sandbox),
                ],
                stdin=theirs.fileno(),
                stdout=log,
                stderr=log,
                env=environment | {"TMPDIR": str(folder)},
                start_new_session=True,
            )
            theirs.close()
            _, pipe = await asyncio.get_running_loop().create_unix_connection(Pipe, sock=ours)
            try:
                async with asyncio.timeout(START_SECONDS):
                    await pipe.send("Browser.getVersion")
                    return cls(process, folder, pipe, await _connect(playwright, pipe, folder))
            except BaseException as error:
                _end(process, folder)
                if not isinstance(error, BrowserLostError | TimeoutError):
                    raise
                log.seek(0)
                said = " ".join(log.read().decode(errors="replace").split())[:400] or "it said nothing"
                raise UnavailableError(f"The browser {executable} did not start: {said}") from error

    @property
    def alive(self) -> bool:
        return not self.pipe.closed.is_set() and self.browser.is_connected()

    def memory(self) -> int:
        """Bytes that its processes hold for themselves."""
        total = 0
        with contextlib.suppress(psutil.Error):
            for process in psutil.Process(self.process.pid).children(recursive=True):
                with contextlib.suppress(psutil.Error):
                    info = process.memory_info()
                    total += info.rss - getattr(info, "shared", 0)
        return total

    async def close(self) -> None:
        # A clean exit reaps Chromium's own children, which a kill would leave to an init that may not exist.
        self.pipe.send("Browser.close")
        with contextlib.suppress(subprocess.TimeoutExpired):
            await asyncio.to_thread(self.process.wait, 3)
        _end(self.process, self.folder)


def _end(process: subprocess.Popen[bytes], folder: Path) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    shutil.rmtree(folder, ignore_errors=True)


async def _connect(playwright: Playwright, pipe: Pipe, folder: Path) -> Browser:
    """Playwright attaches by WebSocket only. It gets one, on a socket in a private folder."""

    async def relay(link: ServerConnection) -> None:
        outbox: asyncio.Queue[bytes] = asyncio.Queue()
        pipe.to_playwright = outbox.put_nowait

        async def inward() -> None:
            with contextlib.suppress(ConnectionClosed):
                while True:
                    pipe.write(await link.recv(decode=False))

        async def outward() -> None:
            with contextlib.suppress(ConnectionClosed):
                while True:
                    await link.send(await outbox.get(), text=True)

        tasks = [asyncio.ensure_future(it) for it in (inward(), outward(), pipe.closed.wait())]
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        for task in tasks:
            task.cancel()
        server.close()
        pipe.close()  # With Playwright's driver gone, the browser is of no more use.

    address = str(folder / "relay")
    server = await unix_serve(relay, address, compression=None, max_size=None, ping_interval=None)
    return await playwright.chromium.connect_over_cdp(
        f"ws+unix://{address}:/", artifacts_dir=folder, is_local=True
    )
