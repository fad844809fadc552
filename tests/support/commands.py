"""Running `farm` as a user does, in a process of its own."""

import json
import os
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

FARM = Path(sys.executable).with_name("farm")


@dataclass
class Ended:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class Running:
    def __init__(self, process):
        self.process = process

    def interrupt(self):
        """Ctrl-C, which a terminal sends to the whole process group."""
        os.killpg(self.process.pid, signal.SIGINT)

    def end(self, code=0, stdin=None):
        """Wait for it, and check its exit code unless that is None."""
        out, err = self.process.communicate(stdin, timeout=150)
        assert "Traceback" not in err and "Unexpected" not in err, err
        assert code in (None, self.process.returncode), f"exit {self.process.returncode}\n{out}\n{err}"
        return Ended(self.process.returncode, out, err)


class Shell:
    """A folder and an environment with no FARM_* or AWS_* variables but those given."""

    def __init__(self, folder, env=None, program=FARM):
        self.folder = folder
        self.program = program
        inherited = {
            name: value
            for name, value in os.environ.items()
            if name == "FARM_CHROMIUM" or not name.startswith(("FARM_", "AWS_"))
        }
        self.env = inherited | {"FARM_HOME": str(folder / "home")} | (env or {})
        self._started = []

    def start(self, *words, env=None):
        process = subprocess.Popen(
            [self.program, *map(str, words)],
            cwd=self.folder,
            env=self.env | (env or {}),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        self._started.append(process)
        return Running(process)

    def __call__(self, *words, code=0, stdin=None, env=None):
        return self.start(*words, env=env).end(code, stdin)

    def write(self, name, document):
        (self.folder / name).write_text(json.dumps(document))
        return name

    def __enter__(self):
        return self

    def __exit__(self, *exc):
        for process in self._started:
            if process.poll() is None:
                process.kill()
                process.communicate()


def clip_paths(job):
    """Of a job in a `--json` document."""
    return [Path(media["path"]) for media in job["media"] if media["mimeType"] == "video/mp4"]
