"""Keeps a job's secrets out of everything that it reports."""

import base64
import re
from collections.abc import Iterable
from typing import NamedTuple

from farm.model.job import Job
from farm.model.spellings import SHORTEST_ANYWHERE, SHORTEST_CARRIED, any_spelling

MASK = "[secret]"
LONGEST_CARRIED = 8192
LONGEST_TYPED = 128
WORD_START, WORD_END = r"(?<![^\W_])", r"(?![^\W_])"


class Secret(NamedTuple):
    value: str
    before: str = ""
    after: str = ""
    """Patterns for what must stand around it."""


class Secrets:
    def __init__(self, job: Job) -> None:
        self._cores: dict[Secret, str] = {}
        """A part that every spelling has. Few texts hold it, so few patterns are ever compiled."""
        for value in job.secrets.values():
            self.add(value)
        if job.basic_auth:
            self.add_login(job.basic_auth.username, job.basic_auth.password)
        self.add_carried(job.headers.items())
        self.add_carried((cookie.name, cookie.value) for cookie in job.cookies)
        if state := job.storage_state:
            stored = (item for origin in state.origins for item in origin.get("localStorage", []))
            self.add_carried((item["name"], item["value"]) for item in [*state.cookies, *stored])

    def add(self, value: str) -> None:
        for text in {value, " ".join(value.split())}:
            self._keep(Secret(text) if len(text) >= SHORTEST_ANYWHERE else Secret(text, WORD_START, WORD_END))

    def add_typed(self, value: str) -> None:
        """A page sees a password grow, and may repeat each stage."""
        self.add(value)
        for length in range(SHORTEST_ANYWHERE, min(len(value), LONGEST_TYPED)):
            self._keep(Secret(value[:length], WORD_START, WORD_END))

    def add_login(self, username: str, password: str) -> None:
        self.add(password)
        self.add(base64.b64encode(f"{username}:{password}".encode()).decode())

    def add_carried(self, items: Iterable[tuple[str, str]]) -> None:
        for name, value in items:
            if len(value) < SHORTEST_CARRIED:
                self._keep(Secret(value, rf"(?<={re.escape(name)}=)", r'(?![^;\s"])'))
                continue
            if len(value) <= LONGEST_CARRIED:
                self.add(value)
            # The token within `Bearer …` or within stored JSON.
            for token in re.findall(r"[\w.~+/=-]{16,}", value)[:50]:
                if re.search(r"\d", token) and not token.startswith("//"):
                    self._keep(Secret(token[:LONGEST_CARRIED]))

    def scrub(self, text: str) -> str:
        likely = [secret for secret, core in self._cores.items() if core in text]
        likely.sort(key=lambda secret: -len(secret.value))
        pattern = "|".join(it.before + any_spelling(it.value) + it.after for it in likely)
        return re.sub(pattern, MASK, text) if likely else text

    def _keep(self, secret: Secret) -> None:
        if secret.value and secret not in self._cores:
            self._cores[secret] = max(re.findall(r"[a-zA-Z0-9]+", secret.value), key=len, default="")
