"""What `farm session do` costs beyond the browser's own work and the CLI's start.

    python benchmarks/session_overhead.py

It opens a session on about:blank, on an embedded farm of its own, and times `get url`, which the browser
answers from memory.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from farm import Client
from farm.settings import Settings

# A new process that has loaded what `do` loads. It prints how long the rest took.
AFTER_START = """
import time, farm.client, farm.sessions.session, farm.operations.direct, farm.cli.sessions
from farm.cli.main import cli
started = time.perf_counter()
cli(["session", "do", "get url"], standalone_mode=False)
print(time.perf_counter() - started)
"""


def timed(call: Callable[[], object]) -> float:
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


def report(label: str, seconds: list[float]) -> None:
    high = statistics.quantiles(seconds, n=20, method="inclusive")[-1]
    print(f"{label:44} median {statistics.median(seconds) * 1000:6.1f} ms   p95 {high * 1000:6.1f} ms")


def main() -> None:
    with tempfile.TemporaryDirectory() as home:
        env = {name: value for name, value in os.environ.items() if not name.startswith("FARM_")}

        def python(*words: str) -> str:
            done = subprocess.run(
                [sys.executable, *words], env=env | {"FARM_HOME": home}, capture_output=True, check=True
            )
            return done.stdout.decode()

        settings = Settings(home=Path(home), redis_url=None, api_url=None, store=None)
        with Client(settings) as client, client.session() as session:
            report("open, with the farm's start", [timed(session.open)] * 2)
            report("Session.do", [timed(lambda: session.do("get url")) for _ in range(200)])
            report(
                "do, after the CLI's imports",
                [float(python("-c", AFTER_START).split()[-1]) for _ in range(10)],
            )
            for words in (["session", "do", "get url"], ["session", "list"], ["--help"]):
                seconds = [timed(lambda words=words: python("-m", "farm", *words)) for _ in range(10)]
                report(f"farm {' '.join(words)}, the whole process", seconds)


if __name__ == "__main__":
    main()
