"""What `farm doctor` tries. Each check uses the real thing, and a fault's message names its remedy."""

import contextlib
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Literal

from farm.embedded.programs import find_redis
from farm.errors import FarmError
from farm.operations import direct
from farm.route import connect, is_embedded
from farm.settings import Settings
from workers.browser.executable import find_chromium
from workers.media.codecs import describe_encoder
from workers.pipeline import Pipeline

# What to look for: a character that shows the gap, and the Debian package that fills it.
SCRIPTS = {
    "Latin": ("0041", "fonts-liberation"),
    "Chinese and Japanese": ("6f22", "fonts-noto-cjk"),
    "Korean": ("d55c", "fonts-noto-cjk"),
    "Thai": ("0e01", "fonts-noto-core"),
    "Devanagari": ("0915", "fonts-noto-core"),
    "emoji": ("1f680", "fonts-noto-color-emoji"),
}


@dataclass(frozen=True)
class Finding:
    name: str
    state: Literal["ok", "warning", "error"]
    message: str


Check = Callable[[Settings], Iterator[Finding]]


def browser(settings: Settings) -> Iterator[Finding]:
    with Pipeline(settings) as pipeline:
        pipeline.warm("live")
        yield Finding("browser", "ok", find_chromium(settings))
        problem = pipeline.sandbox_problem()
    yield Finding("sandbox", "warning" if problem else "ok", problem or "Chromium's sandbox is on")


def encoder(settings: Settings) -> Iterator[Finding]:
    yield Finding("encoder", "ok", describe_encoder())


def fonts(settings: Settings) -> Iterator[Finding]:
    if sys.platform == "darwin":
        yield Finding("fonts", "ok", "the system's")
    elif not shutil.which("fc-list"):
        yield Finding("fonts", "warning", "Cannot list them. On Debian: apt-get install fontconfig")
    elif gaps := {script: package for script, (code, package) in SCRIPTS.items() if not _drawable(code)}:
        remedy = f"On Debian: apt-get install {' '.join(dict.fromkeys(gaps.values()))}"
        yield Finding("fonts", "warning", f"None for {', '.join(gaps)}, which will show as boxes. {remedy}")
    else:
        yield Finding("fonts", "ok", ", ".join(SCRIPTS))


def _drawable(code: str) -> bool:
    return bool(subprocess.run(["fc-list", f":charset={code}"], capture_output=True).stdout)


def redis(settings: Settings) -> Iterator[Finding]:
    if is_embedded(settings):
        yield Finding("redis", "ok", f"{find_redis()}, for the embedded farm")
        return
    with contextlib.closing(direct.connect(settings)) as farm:
        warnings = farm.check_redis()
    yield Finding("redis", "warning" if warnings else "ok", " ".join(warnings) or "FARM_REDIS_URL answers")


def store(settings: Settings) -> Iterator[Finding]:
    with contextlib.closing(direct.connect(settings)) as farm:
        farm.check_store()
    yield Finding("store", "ok", settings.store_location)


def api(settings: Settings) -> Iterator[Finding]:
    with contextlib.closing(connect(settings)) as farm:
        farm.batches(limit=1)
    yield Finding("api", "ok", "FARM_API_URL answers, and takes FARM_TOKEN")


def examine(settings: Settings) -> list[Finding]:
    def attempt(check: Check) -> list[Finding]:
        try:
            return list(check(settings))
        except (FarmError, OSError) as error:
            return [Finding(check.__name__, "error", str(error))]

    checks = [browser, encoder, fonts, *([api] if settings.api_url else [redis, store])]
    # Together, because each service that is down takes seconds to show it.
    with ThreadPoolExecutor(len(checks)) as pool:
        return [finding for findings in pool.map(attempt, checks) for finding in findings]
