"""What pages said and what went wrong in them."""

from collections.abc import Callable
from typing import Literal

from farm.model.recording import PageMessage
from workers.browser.cdp import Message

Kind = Literal["console errors", "page errors", "failed requests"]

# Of each kind. A page that fails on every frame must not make a result of gigabytes.
MOST_ENTRIES = 200
# Longer than any message is shown, so that a secret is scrubbed whole before the message is cut.
LONGEST_KEPT = 20_000


class Journal:
    def __init__(self) -> None:
        self.now: Callable[[], float] = lambda: 0.0
        self.step: int | None = None
        self.warnings: list[str] = []
        self.entries: dict[Kind, list[PageMessage]] = {
            "console errors": [],
            "page errors": [],
            "failed requests": [],
        }

    def warn(self, message: str) -> None:
        if message not in self.warnings and len(self.warnings) < MOST_ENTRIES:
            self.warnings.append(message)

    def note(self, kind: Kind, message: str, url: str | None) -> None:
        if len(self.entries[kind]) >= MOST_ENTRIES:
            self.warn(f"Only the first {MOST_ENTRIES} {kind} are listed.")
            return
        url = url[:LONGEST_KEPT] if url else None
        self.entries[kind].append(
            PageMessage(at_seconds=self.now(), message=message[:LONGEST_KEPT], url=url, step=self.step)
        )

    def hear(self, method: str, event: Message) -> None:
        if method == "Runtime.consoleAPICalled" and event["type"] in ("error", "assert"):
            frames = event.get("stackTrace", {}).get("callFrames") or [{}]
            self.note("console errors", " ".join(map(_text, event["args"])), frames[0].get("url"))
        elif method == "Runtime.exceptionThrown":
            details = event["exceptionDetails"]
            message = _text(details["exception"]) if "exception" in details else details["text"]
            self.note("page errors", message, details.get("url"))
        elif (
            method == "Log.entryAdded"
            and event["entry"]["level"] == "error"
            and event["entry"]["source"] != "network"
        ):
            self.note("console errors", event["entry"]["text"], event["entry"].get("url"))


def _text(value: Message) -> str:
    """The stack is left out: its hosts and line numbers differ between deploys of the same fault."""
    return str(value.get("value", value.get("description", value["type"]))).split("\n    at ")[0]
