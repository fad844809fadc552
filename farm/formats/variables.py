"""`${VAR}` in files on the submitter's own disk. A request never gets here."""

import re
from collections.abc import Mapping
from typing import Any

from farm.model.problems import within

VARIABLE = re.compile(r"\$(\$?)\{([A-Za-z_][A-Za-z0-9_]*)(?::-([^}]*))?\}")
SOUNDS_SECRET = re.compile(r"(?:PASS(?:WORD|WD)?|PWD?|SECRET|TOKEN|KEY|OTP)$", re.I)
# A variable in a URL's host, or at its start, decides where the job goes and cannot be hidden.
URL_PARTS = re.compile(r"((?:[a-zA-Z]+://)?)([^/?#]*@|)([^/?#]*)([^?#]*)(.*)", re.DOTALL)


class Variables:
    """Expands one job's variables. Those that are secrets become `{{env-NAME}}`, kept in `secrets`."""

    def __init__(self, environ: Mapping[str, str]) -> None:
        self._environ = environ
        self.secrets: dict[str, str] = {}

    def plain(self, value: Any) -> Any:
        return self._expanded(value, secret=False)

    def secret(self, value: Any) -> Any:
        return self._expanded(value, secret=True)

    def by_name(self, value: Any) -> Any:
        """A secret only if it is called like one."""
        return self._expanded(value, secret=None)

    def script(self, value: Any) -> Any:
        """JavaScript has its own `${name}`, so only names in capitals are ours."""
        return self._expanded(value, secret=True, capitals=True)

    def url(self, value: Any) -> Any:
        if not isinstance(value, str) or "${" not in value:
            return value
        # A default, as in ${BASE:-http://localhost/}, is no part of the URL's structure.
        masked = VARIABLE.sub(lambda match: "x" * len(match[0]), value)
        parts = URL_PARTS.fullmatch(masked)
        assert parts, "every part may be empty"
        ways = (self.plain, self.secret, self.plain, self.by_name, self.secret)
        return "".join(way(value[slice(*parts.span(group))]) for group, way in enumerate(ways, 1))

    def _expanded(self, value: Any, secret: bool | None, capitals: bool = False) -> Any:
        def replacement(match: re.Match[str]) -> str:
            escaped, name, default = match.groups()
            if capitals and not name.isupper():
                return match[0]
            if escaped:
                return match[0][1:]
            if not (text := self._environ.get(name)):
                if default is None:
                    raise ValueError(
                        f"the environment variable {name} is empty or not set; set it, "
                        f"or write $${{{name}}} to keep the text"
                    )
                return default
            if secret or (secret is None and SOUNDS_SECRET.search(name)):
                self.secrets[f"env-{name}"] = text
                return f"{{{{env-{name}}}}}"
            return text

        if isinstance(value, str):
            return VARIABLE.sub(replacement, value) if "${" in value else value
        if isinstance(value, list):
            return [self._expanded(each, secret) for each in value]
        if isinstance(value, dict):
            keys = {}
            for key, each in value.items():
                with within(key):
                    keys[key] = self._expanded(each, secret)
            return keys
        return value
