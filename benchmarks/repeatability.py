"""Does a stepped job give the same frames every time? `python -m benchmarks.repeatability [SCENE…]`

Each scene runs 20 times: every fourth on a cold browser, every other with server delays of up to 300 ms,
and the second ten with each core kept busy.
"""

import argparse
import multiprocessing
import os
import tempfile
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from farm.settings import Settings
from tests.recording import scenes
from workers.pipeline import Pipeline


def spin() -> None:
    while True:
        pass


def fingerprints(scene: str, repeats: int) -> Counter[str]:
    seen: Counter[str] = Counter()
    with (
        scenes.serve(scene) as site,
        tempfile.TemporaryDirectory() as folder,
        ExitStack() as load,
        ExitStack() as slot,
    ):
        for number in range(repeats):
            if number % 4 == 0:
                slot.close()
                pipeline = slot.enter_context(Pipeline(Settings()))
            if number == repeats // 2:
                for _ in range(os.cpu_count() or 1):
                    spinner = multiprocessing.get_context("spawn").Process(target=spin, daemon=True)
                    spinner.start()
                    load.callback(spinner.terminate)
            site.delay = scenes.random_delay if (number + number // 4) % 2 else lambda: 0
            recording = pipeline.record(scenes.job(scene, site), Path(folder)).recording
            seen[
                recording.fingerprint if recording.fingerprint and not recording.error else f"failed {number}"
            ] += 1
    return seen


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", nargs="*", default=list(scenes.SCENES))
    parser.add_argument("--repeats", type=int, default=20)
    arguments = parser.parse_args()
    odd = 0
    for scene in arguments.scenes:
        alike = max(fingerprints(scene, arguments.repeats).values())
        odd += arguments.repeats - alike
        print(f"{scene:10} {alike} of {arguments.repeats} identical", flush=True)
    return 1 if odd else 0


if __name__ == "__main__":
    raise SystemExit(main())
