"""The ways in which a typed value comes back from a page."""

import base64
import html
import json
import re
from functools import cache

# A shorter secret is scrubbed only as a whole word: "ab" is in too many others.
SHORTEST_ANYWHERE = 4
# Cookies, headers and storage also hold things like "dark" and "en". A shorter value is not scrubbed
# wherever it stands.
SHORTEST_CARRIED = 8


def any_spelling(value: str) -> str:
    """A pattern for the value as it is, and as URLs, HTML, JSON, YAML and scripts escape it."""
    return "".join(map(_any_escape, value))


def in_base64(value: str) -> list[str]:
    """The characters that the value alone decides, at each of the three places where it can start."""
    data = value.encode(errors="replace")
    return [
        base64.b64encode(bytes(before) + data).decode()[-(-before * 4 // 3) : (before + len(data)) * 4 // 3]
        for before in range(3)
    ]


@cache
def _any_escape(character: str) -> str:
    # One character at a time, since each kind of encoder escapes a different set of them.
    if character.isascii() and character.isalnum():
        return character
    percent = "".join(f"%{byte:02X}" for byte in character.encode(errors="replace"))
    forms = {character, percent, percent.lower(), percent.replace("%", "%25"), f"\\{character}"}
    forms |= {html.escape(character), json.dumps(character)[1:-1]}
    forms |= {"'": {"''", "&#39;"}, " ": {"+", "%2B", "\xa0"}, "\n": {" ", "%0D%0A"}}.get(character, set())
    return f"(?:{'|'.join(map(re.escape, sorted(forms, key=lambda form: (-len(form), form))))})"
