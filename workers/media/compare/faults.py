"""Whether a recording is broken, whatever its pixels say against the baseline's."""

import re
from urllib.parse import urlsplit

from farm.model.recording import PageMessage, Recording
from workers.media.compare.footage import Footage
from workers.media.stills import flat_shade

# What differs between deploys, builds and runs of one fault, in the order of removal.
INCIDENTAL = [
    (re.compile(pattern), stand_in)
    for pattern, stand_in in [
        (r"\b(?:https?|wss?)://[^\s/'\"()]*", ""),
        (r"(?<=[\w/])\?[\w.-]+=[^\s'\"()]*", ""),
        (r"(?<=[a-z])(?::\d+){1,2}\b", ""),
        (r"\b\d{4}-\d\d-\d\d[T ][\d:.]+Z?|\b\d\d?:\d\d:\d\d\b", "#"),
        (r"(?i)\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b", "#"),
        # Bundlers' hashes: eight characters of base64 before the suffix, hex, or a longer mixed run.
        (r"(?<=[.-])(?=[\w-]{0,7}[A-Z\d])[\w-]{8}(?=\.(?:m?js|css|wasm)\b)", "#"),
        (r"\b(?:[\da-f]{8,}|(?=[a-f]*\d)[\da-f]{5,7})\b", "#"),
        (r"\b(?=\w{0,40}\d)(?=\w{0,40}[A-Z])\w{16,}", "#"),
        # A minifier renames variables in every build.
        (r"(?<![\w$./-])[A-Za-z_$][\w$]?(?=\.[A-Za-z_$]| is not )", "_"),
    ]
]
LOOKS = ("wait", "checkpoint", "screenshot", "expect", "get", "is", "mark", "snapshot", "record")


def fault(recording: Recording, baseline: Recording | None) -> str | None:
    """An uncaught error or a login page is a fault only when it is new. Were it one with no baseline, a site
    that has always had it could never be approved."""
    if recording.error:
        return recording.error.message
    if baseline and recording.login_page and not baseline.login_page:
        return f"It now leads to a login page, {recording.final_url}."
    errors = new_errors(recording, baseline) if baseline else []
    thrown = f"A new uncaught error: {errors[0].message}" if errors else ""
    if recording.blank:
        return f"The page is blank. {thrown}".strip()
    return thrown or None


def new_errors(recording: Recording, baseline: Recording) -> list[PageMessage]:
    known = {essence(it.message, baseline.final_url) for it in baseline.page_errors}
    return [it for it in recording.page_errors if essence(it.message, recording.final_url) not in known]


def essence(message: str, page: str | None) -> str:
    """What is the same whenever that error is thrown."""
    if host := urlsplit(page or "").hostname:
        message = re.sub(rf"(?<![\w./-]){re.escape(host)}(?::\d+)?(?![\w-])", "", message)
    for pattern, stand_in in INCIDENTAL:
        message = pattern.sub(stand_in, message)
    return message


def is_blank(take: Footage) -> bool:
    """The empty foot of a long page is not a blank page."""
    if not take.recording.blank:
        return False
    moves = [it for it in take.recording.steps if it.label.partition(" ")[0] not in LOOKS]
    if not moves or not moves[-1].label.startswith(("tour", "scroll")):
        return True
    stops = [it for it in take.stills.values() if it.step == moves[-1].step]
    earlier = stops or [it for it in take.recording.media if it.kind == "poster"]
    return all(flat_shade(take.path(it).read_bytes()) is not None for it in earlier)
