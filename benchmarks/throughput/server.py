"""A folder served from memory on loopback, in a process of its own so that its CPU can be left out."""

import contextlib
import mimetypes
import os
import socket
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import uvicorn

HEADERS = [
    (b"cache-control", b"max-age=3600"),
    # Real sites name analytics and font hosts. No browser may ask for them.
    (b"content-security-policy", b"default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:"),
]


@dataclass(frozen=True)
class Server:
    url: str
    pid: int


@contextlib.contextmanager
def serve(root: Path) -> Iterator[Server]:
    """With the query `?motion`, a page also gets the animation of motion.html."""
    with socket.create_server(("127.0.0.1", 0), backlog=1024) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        command = [sys.executable, __file__, str(root), str(listener.fileno())]
        with subprocess.Popen(command, pass_fds=[listener.fileno()]) as process:
            try:
                yield Server(f"http://127.0.0.1:{listener.getsockname()[1]}", process.pid)
            finally:
                process.kill()


def main(root: Path, descriptor: int) -> None:
    @cache
    def answer(path: str, motion: bool) -> tuple[int, list[tuple[bytes, bytes]], bytes]:
        # Symbolic links are followed: Debian's manuals link to shared scripts.
        file = root / os.path.normpath(path).lstrip("/")
        if not file.is_file():
            return 404, [(b"content-length", b"0")], b""
        body = file.read_bytes()
        if motion:
            body = body.replace(b"</body>", Path(__file__).with_name("motion.html").read_bytes() + b"</body>")
        kind = mimetypes.guess_type(file)[0] or "application/octet-stream"
        return 200, [(b"content-type", kind.encode()), (b"content-length", b"%d" % len(body)), *HEADERS], body

    async def app(scope: Any, receive: Any, send: Any) -> None:
        status, headers, body = answer(scope["path"], scope["query_string"] == b"motion")
        await send({"type": "http.response.start", "status": status, "headers": headers})
        await send({"type": "http.response.body", "body": body})

    config = uvicorn.Config(app, lifespan="off", log_level="error", access_log=False)
    uvicorn.Server(config).run([socket.socket(fileno=descriptor)])


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
