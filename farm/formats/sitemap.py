"""Sitemaps: XML or text, perhaps gzipped, perhaps an index of others."""

import gzip
import io
import re
import zlib
from codecs import BOM_UTF8
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urljoin

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser, ParseError

from farm.errors import FarmError
from farm.formats.files import MAX_FILE_BYTES, read_file, read_stream
from farm.formats.url_list import read_url_list
from farm.model.problems import reported, shown
from farm.model.suite import MAX_JOBS
from farm.model.urls import normalize, origin

MAX_BYTES = MAX_FILE_BYTES
MAX_FILES = 1000
MAX_DEPTH = 32
GZIP = b"\x1f\x8b"

# Whether it is an index, and what it lists.
Listing = tuple[bool, list[str]]


def read_sitemap(url: str, fetch: Callable[[str], bytes]) -> list[str]:
    """Every page's URL, less repeats. `fetch` raises a FarmError when it fails; this raises one too."""

    def listing(address: str) -> Listing:
        with reported(address.partition("?")[0]):
            index, locations = parse_sitemap(fetch(address))
            locations = [each if "://" in each else urljoin(address, each) for each in locations]
            return index, [normalize(each) for each in locations] if index else locations

    def nearest(address: str) -> Listing:
        if origin(address) != origin(url):
            # A preview's index often names production's files, and its own copies are the ones meant.
            try:
                return listing(origin(url) + address.removeprefix(origin(address)))
            except FarmError:
                pass
        return listing(address)

    with reported():
        return _pages(url, listing(url), nearest)


def read_sitemap_file(path: Path) -> list[str]:
    """Raises ValueError."""
    return sitemap_pages(read_file(path), path.parent)


def sitemap_pages(data: bytes, folder: Path) -> list[str]:
    """The pages of a sitemap on this disk. An index's files must be in its folder. Raises ValueError."""

    def beside(address: str) -> Listing:
        name = address.partition("?")[0].rpartition("/")[2]
        try:
            return parse_sitemap(read_file(folder / name))
        except ValueError as error:
            raise ValueError(
                f"the index lists {shown(name)}: {error}; put it beside the index, or give the index's URL"
            ) from None

    return _pages("", parse_sitemap(data), beside)


def _pages(address: str, first: Listing, read: Callable[[str], Listing]) -> list[str]:
    pages: dict[str, None] = {}
    seen = {address}
    waiting: list[str] = []
    index, locations = first
    while True:
        if index:
            waiting += [each for each in dict.fromkeys(locations) if each not in seen]
            seen.update(locations)
        else:
            pages.update(dict.fromkeys(locations))
        if len(seen) > MAX_FILES + 1 or len(pages) > MAX_JOBS:
            raise ValueError(
                f"a sitemap may have {MAX_JOBS:,} URLs in {MAX_FILES:,} files; give one of its files instead"
            )
        if not waiting:
            return list(pages)
        index, locations = read(waiting.pop(0))


def parse_sitemap(data: bytes) -> Listing:
    """Raises ValueError."""
    if data.startswith(GZIP):
        try:
            data = read_stream(gzip.GzipFile(fileobj=io.BytesIO(data)), MAX_BYTES)
        except (OSError, EOFError, zlib.error):
            raise ValueError("the gzip file is damaged or cut short") from None
    if not is_markup(data):
        return False, read_url_list(data)
    if re.search(rb"<(?:!doctype html|html|head|meta|body|form|script)[\s>]", data[:1000], re.I):
        raise ValueError("not a sitemap but a web page, perhaps an error or a login page")
    # Templates often put a blank line before the declaration, which XML forbids.
    found = _Locations()
    parser = DefusedXMLParser(target=found)
    try:
        parser.feed(data.removeprefix(BOM_UTF8).lstrip())
        parser.close()
    except ParseError as error:
        raise ValueError(f"not valid XML: {error}; an & in a URL must be written &amp;") from None
    except (DefusedXmlException, LookupError):
        raise ValueError("a sitemap must be plain UTF-8 XML that declares no entities") from None
    return found.index, found.locations


def is_markup(data: bytes) -> bool:
    return data[:1000].lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"<")


class _Locations:
    """Collects each entry's own `<loc>`, not an image's or a video's, and builds no tree."""

    def __init__(self) -> None:
        self._path: list[str] = []
        self._text: list[str] = []
        self.index = False
        self.locations: list[str] = []

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        name = tag.rpartition("}")[2]
        if not self._path:
            if name not in ("urlset", "sitemapindex"):
                raise ValueError(f"a sitemap starts with <urlset> or <sitemapindex>, not {shown(name)}")
            self.index = name == "sitemapindex"
        self._path.append(name)
        if len(self._path) > MAX_DEPTH:
            raise ValueError(f"it is nested more than {MAX_DEPTH} levels deep")

    def data(self, text: str) -> None:
        if self._path[2:] == ["loc"]:
            self._text.append(text)

    def end(self, tag: str) -> None:
        if self._path[2:] == ["loc"]:
            if location := "".join(self._text).strip():
                self.locations.append(location)
            self._text.clear()
        self._path.pop()

    def close(self) -> None:
        """The parser calls this at the end."""
