"""Keeps a job's secrets out of everything that it reports."""

import base64
import html
import json
import re
from collections.abc import Iterable
from urllib.parse import quote, quote_plus

from farm.model.job import Job

MASK = "[secret]"
# A shorter secret is scrubbed only as a whole word: "ab" is in too many others.
SHORTEST_ANYWHERE = 4
# Cookies, headers and storage also hold things like "dark" and "en". Values this short are scrubbed
# only where they follow their own name.
SHORTEST_CARRIED = 8
LONGEST_CARRIED = 8192
LONGEST_TYPED = 128


class Secrets:
    def __init__(self, job: Job) -> None:
        self._patterns: dict[str, int] = {}
        """Each with the length of what it stands for: the longest secret must match first."""
        self._regex: re.Pattern[str] | None = None
        for value in job.secrets.values():
            self.add(value)
        if job.basic_auth:
            self.add_login(job.basic_auth.username, job.basic_auth.password)
        self.add_carried(job.headers.items())
        self.add_carried((cookie.name, cookie.value) for cookie in job.cookies)
        if state := job.storage_state:
            items = [
                *state.cookies,
                *(item for origin in state.origins for item in origin.get("localStorage", [])),
            ]
            self.add_carried((item["name"], item["value"]) for item in items)

    def add(self, value: str) -> None:
        spellings = {value, value.strip(), html.escape(value), html.escape(value, quote=False)}
        spellings |= {
            json.dumps(value)[1:-1],
            json.dumps(value, ensure_ascii=False)[1:-1],
            " ".join(value.split()),
        }
        for text in filter(None, spellings):
            pattern = "".join(map(_in_any_url, text)) if text == value else re.escape(text)
            self._remember(pattern if len(text) >= SHORTEST_ANYWHERE else _whole_word(pattern), text)

    def add_typed(self, value: str) -> None:
        """A page sees a password grow, and may repeat each stage."""
        self.add(value)
        for length in range(SHORTEST_ANYWHERE, min(len(value), LONGEST_TYPED)):
            self._remember(_whole_word("".join(map(_in_any_url, value[:length]))), value[:length])

    def add_login(self, username: str, password: str) -> None:
        self.add(password)
        self.add(base64.b64encode(f"{username}:{password}".encode()).decode())

    def add_carried(self, items: Iterable[tuple[str, str]]) -> None:
        for name, value in items:
            if len(value) < SHORTEST_CARRIED:
                self._remember(rf"(?<={re.escape(name)}=){re.escape(value)}(?![^;\s\"])", value)
                continue
            if len(value) <= LONGEST_CARRIED:
                self.add(value)
            # The token within `Bearer …` or within stored JSON.
            for token in re.findall(r"[\w.~+/=-]{16,}", value)[:50]:
                if re.search(r"\d", token) and not token.startswith("//"):
                    self._remember(re.escape(token), token)

    def scrub(self, text: str) -> str:
        if not self._patterns:
            return text
        self._regex = self._regex or re.compile(
            "|".join(sorted(self._patterns, key=self._patterns.__getitem__, reverse=True))
        )
        return self._regex.sub(MASK, text)

    def _remember(self, pattern: str, text: str) -> None:
        if text and pattern not in self._patterns:
            self._patterns[pattern] = len(text)
            self._regex = None


def _whole_word(pattern: str) -> str:
    return rf"(?<![^\W_]){pattern}(?![^\W_])"


def _in_any_url(character: str) -> str:
    """Forms, encodeURIComponent and the address bar each escape a different set of characters."""
    if character.isascii() and character.isalnum():
        return character
    escaped = "".join(f"%{byte:02X}" for byte in character.encode(errors="replace"))
    forms = {
        character,
        escaped,
        escaped.lower(),
        quote(character, errors="replace"),
        quote_plus(character, errors="replace"),
    }
    return f"(?:{'|'.join(map(re.escape, sorted(forms, reverse=True)))})"
