"""URLs: one spelling for each, their origins, and patterns."""

import ipaddress
import re
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import unquote, unquote_plus, urljoin

from farm.model.problems import shown

BLANK = "about:blank"
MAX_URL_LENGTH = 8192
NO_BASE = "a path needs a base: give a whole URL, `baseUrl` in a suite, or --base-url"
NO_SECRET_HOST = "{{name}} can stand in a URL's path or query, but not for its host"
DEFAULT_PORTS = {"http": 80, "https": 443, "ws": 80, "wss": 443}

# A browser ends the host at a backslash too. Reading it otherwise would send credentials astray.
PARTS = re.compile(r"([a-zA-Z][a-zA-Z0-9+.-]*)://(?:([^/?#\\]*)@)?([^/?#\\]*)(.*)", re.DOTALL)
# `host:8080` and `user:password@host` have no scheme.
SCHEME = re.compile(
    r"(mailto|javascript|data|[a-z][a-z0-9+.-]*(?!:\d+(?:[/?#]|$)|:[^/?#]*@)):", re.IGNORECASE | re.ASCII
)
HOST_AND_PORT = re.compile(r"(\[[0-9a-fA-F:.]+\]|[^:\[\]]+)(?::([0-9]{0,5}))?")
LOOPBACK = re.compile(
    r"(?:[^/?#]*@)?" r"(?:(?:[\w.-]+\.)?localhost|127(?:\.\d+){3}|0\.0\.0\.0|\[::1\])(?:[:/?#]|$)", re.I
)
STARTS_WITH_HOST = re.compile(
    r"(?:[^/?#\s@:]*:[^/?#\s]*@)?"
    r"(?:localhost|\d+(?:\.\d+){3}|\[[0-9a-f:.]+\]|[\w-]+(?=:\d)"
    r"|(?:[\w-]+\.)+(?!(?:s?html?|xhtml|php|aspx?|jsp|xml|json|ya?ml|txt|[ct]sv|pdf|gz|svg|png|xlsx?)\b)"
    r"(?:xn--[\w-]+|[^\W\d_]{2,}))"
    r"(?::\d+)?(?:[/?#]|$)",
    re.I,
)
CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def is_absolute(text: str) -> bool:
    """Whether it has a scheme or starts with something that reads as a host."""
    text = text[:MAX_URL_LENGTH]
    return bool(SCHEME.match(text) or STARTS_WITH_HOST.match(text) or text.startswith("//"))


def split_credentials(text: str) -> tuple[str, dict[str, str] | None]:
    """A URL in its one spelling, and the user name and password that were in it. Raises ValueError."""
    text = text.strip()
    if text == BLANK:
        return text, None
    if len(text) > MAX_URL_LENGTH:
        raise ValueError(f"a URL may have at most {MAX_URL_LENGTH:,} characters")
    if CONTROL.search(text):
        raise ValueError("the URL has a line break or another control character in it")
    scheme = SCHEME.match(text)
    if scheme and scheme[1].lower() not in ("http", "https"):
        hint = "; serve a folder with `python -m http.server`" if scheme[1].lower() == "file" else ""
        raise ValueError(f"only http and https URLs can be opened, not {shown(scheme[1] + ':')}{hint}")
    if not scheme:
        text = text.removeprefix("//")
        if text.startswith(("/", ".", "?", "#")):
            raise ValueError(NO_BASE)
        text = f"{'http' if LOOPBACK.match(text) else 'https'}://{text}"
    parts = PARTS.fullmatch(text)
    if not parts:
        raise ValueError("not a URL; write it like https://example.com/page")
    rest = parts[4].replace(" ", "%20")
    url = _origin(parts[1], parts[3]) + "/" + (rest[1:] if rest.startswith(("/", "\\")) else rest)
    if not parts[2]:
        return url, None
    username, _, password = parts[2].partition(":")
    return url, {"username": unquote(username), "password": unquote(password)}


def normalize(text: str) -> str:
    """An http or https URL in its one spelling. Raises ValueError."""
    url, credentials = split_credentials(text)
    if credentials:
        raise ValueError("this URL cannot hold a user name and password; give them as `basicAuth`")
    return url


def resolve(text: str, page: str) -> str:
    """Where a link leads from a page."""
    if text.startswith("{{"):
        raise ValueError(NO_SECRET_HOST)
    return normalize(text if is_absolute(text) else urljoin(page, text))


def under(base: str | None, text: str) -> str:
    """A relative URL put below a base, the base's folder included. Raises ValueError if there is none."""
    text = text.strip()
    if not text or is_absolute(text) or text.startswith("{{"):
        return text
    if not base:
        raise ValueError(NO_BASE)
    return f"{base}/{text.removeprefix('./').removeprefix('/')}"


def origin(url: str) -> str:
    """`scheme://host[:port]` as a browser spells it, or `null` for a URL that has none."""
    parts = PARTS.match(url)
    try:
        return _origin(parts[1], parts[3]) if parts else "null"
    except ValueError:
        return "null"


def hostname(url: str) -> str:
    return re.sub(r":\d+$", "", origin(url).partition("://")[2])


@lru_cache(maxsize=1024)
def _origin(scheme: str, authority: str) -> str:
    parts = HOST_AND_PORT.fullmatch(authority)
    if not parts or not 0 < int(parts[2] or 1) < 65536:
        raise ValueError("the URL has no valid host and port; write it like https://example.com:8443/page")
    scheme = scheme.lower()
    port = f":{int(parts[2])}" if parts[2] and int(parts[2]) != DEFAULT_PORTS.get(scheme) else ""
    return f"{scheme}://{_host(parts[1])}{port}"


def _host(host: str) -> str:
    if "{{" in host:
        raise ValueError(NO_SECRET_HOST)
    try:
        if host.startswith("["):
            return f"[{ipaddress.IPv6Address(host[1:-1]).compressed}]"
        if not host.isascii():
            import idna  # Its tables are slow to load and seldom needed.

            host = idna.encode(host, uts46=True).decode()
    except ValueError:
        host = ""
    if len(host) > 253 or not re.fullmatch(r"[\w-]+(?:\.[\w-]+)*\.?", host):
        raise ValueError("the URL has no valid host; write it like https://example.com/page")
    return host.lower()


def url_matches(pattern: str, url: str) -> bool:
    """Whether a URL matches a glob or, when the pattern has no `*`, contains it.

    Any run of `*` matches any text. A glob may leave out the scheme and, when it names none, the
    query and the fragment. One that starts with `/` is matched against the path.
    """
    if "*" not in pattern:
        return pattern in url or unquote_plus(pattern) in unquote_plus(url)
    parts = PARTS.match(url)
    whole = [url]
    if parts:
        whole = [parts[4]] if pattern.startswith("/") else [url, parts[3] + parts[4]]
    return glob_matches([pattern], whole)


def glob_matches(globs: Iterable[str], urls: Iterable[str]) -> bool:
    """Whether any glob covers all of any URL or path, with or without its query and fragment."""
    bare = ((url, url.partition("#")[0], url.partition("#")[0].partition("?")[0]) for url in urls)
    texts = {unquote_plus(text) for spellings in bare for text in set(spellings)}
    return any(_covers(pieces, text) for pieces in map(_pieces, globs) for text in texts)


@lru_cache(maxsize=1024)
def _pieces(glob: str) -> list[str]:
    return [unquote_plus(piece) for piece in glob.split("*")]


def _covers(pieces: list[str], text: str) -> bool:
    # Taking each piece at its first place is exact for `*`, and cannot backtrack as a regex would.
    if len(pieces) == 1:
        return text == pieces[0]
    first, *middle, last = pieces
    if not text.startswith(first):
        return False
    at = len(first)
    for piece in middle:
        if (found := text.find(piece, at)) < 0:
            return False
        at = found + len(piece)
    return text.endswith(last, at)
