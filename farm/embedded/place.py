"""Where an embedded farm keeps its lock, log and sockets."""

import os
import re
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

# A socket's whole path has about 100 bytes, and it has to stand in a URL unescaped.
FIT_FOR_SOCKETS = re.compile(r"[A-Za-z0-9_./-]{1,85}")


@dataclass(frozen=True)
class Place:
    folder: Path

    @property
    def lock(self) -> Path:
        """Locked for as long as a keeper lives."""
        return self.folder / "lock"

    @property
    def log(self) -> Path:
        return self.folder / "log"

    @property
    def control_socket(self) -> Path:
        return self._sockets() / "keeper.sock"

    @property
    def redis_socket(self) -> Path:
        return self._sockets() / "redis.sock"

    @property
    def redis_url(self) -> str:
        return f"unix://{self.redis_socket}"

    @property
    def _link(self) -> Path:
        return self.folder / "sockets"

    def _sockets(self) -> Path:
        try:
            elsewhere = self._link.readlink()
            # Once the temporary folder is gone, anybody may create one of that name.
            return elsewhere if elsewhere.lstat().st_uid == os.geteuid() else self.folder
        except FileNotFoundError:
            return self.folder

    def prepare_sockets(self) -> None:
        """Only while holding the lock."""
        self.remove_sockets()
        if not FIT_FOR_SOCKETS.fullmatch(str(self.folder)):
            # Not TMPDIR, which can be just as long.
            self._link.symlink_to(tempfile.mkdtemp(prefix="farm-", dir="/tmp"))

    def remove_sockets(self) -> None:
        """Only while holding the lock."""
        self.control_socket.unlink(missing_ok=True)
        self.redis_socket.unlink(missing_ok=True)
        if (sockets := self._sockets()) != self.folder:
            shutil.rmtree(sockets, ignore_errors=True)
        self._link.unlink(missing_ok=True)

    def last_words(self) -> str:
        """The end of the log."""
        with self.log.open("rb") as log:
            log.seek(max(0, self.log.stat().st_size - 1000))
            return "\n".join(log.read().decode(errors="replace").splitlines()[-5:])
