"""URL lists: one URL a line, or CSV as a spreadsheet saves it."""

import csv
import io
import re
from collections.abc import Iterable, Iterator

from farm.formats.files import NOT_UTF8
from farm.model.suite import MAX_JOBS
from farm.model.urls import is_absolute, split_credentials

DELIMITERS = ("\t", ";", ",", "|")
# The earlier heading wins: in an export with `Page` and `URL`, the first is the page's title.
HEADINGS = (
    r"urls?",
    r".*[ _]urls?",
    r"(web ?)?address|loc|location|links?|href|uri",
    r"paths?|(top )?pages?",
)
MAX_ROWS_ABOVE_HEADER = 20
INVISIBLE = "\u200b\u200e\u200f\ufeff"


def read_url_list(data: bytes) -> list[str]:
    """The URLs and paths in order, less repeats. Raises ValueError."""
    # Other columns may be in any encoding, since only the URLs are read.
    text = data.decode("utf-8-sig", "replace")
    if "\0" in text:
        raise ValueError(NOT_UTF8)
    urls: dict[str, None] = {}
    for number, cell in _cells(text):
        try:
            urls[_url(cell)] = None
        except ValueError as error:
            raise ValueError(f"line {number}: {error}") from None
        if len(urls) > MAX_JOBS:
            raise ValueError(f"a list may have {MAX_JOBS:,} URLs; split it")
    if not urls:
        raise ValueError("it has no URLs; give one a line, or a CSV with a column headed URL")
    return list(urls)


def _cells(text: str) -> Iterator[tuple[int, str]]:
    """What stands where URLs should, with each line's number."""
    lines = [line.strip(INVISIBLE) for line in io.StringIO(text, newline=None)]
    for delimiter in sorted(DELIMITERS, key=lambda each: not any(each in line for line in lines[:50])):
        if header := _header(lines, delimiter):
            yield from _column(lines, delimiter, *header)
            return
    rows = [(number, line) for number, raw in enumerate(lines, 1) if (line := raw.strip()) and line[0] != "#"]
    for number, line in rows:
        line = re.split(r"\s#", line, maxsplit=1)[0].strip(" \t;,")
        if len(line) > 1 and line[0] == line[-1] and line[0] in "\"'" and line[0] not in line[1:-1]:
            line = line[1:-1].strip()
        elif re.search(r'[\s"]|^[^/]*[;,]|[;,](?<!=.)https?://', line) or _has_columns(line, rows):
            raise ValueError(
                f"line {number}: not one URL; start a comment with #, write a space as %20, "
                "and give a table a header row with a column called URL"
            )
        if line:
            yield number, line


def _has_columns(line: str, rows: list[tuple[int, str]]) -> bool:
    """A URL may have a comma in it, but when the path of every one does, it is a table."""
    return any(
        delimiter in line and all(delimiter in row.partition("?")[0].rstrip(";,") for _, row in rows[:50])
        for delimiter in (";,")
        if len(rows) > 1
    )


def _header(lines: list[str], delimiter: str) -> tuple[int, int] | None:
    """The header's line and the URLs' column."""
    found = []
    for number, line in enumerate(lines[:MAX_ROWS_ABOVE_HEADER], 1):
        cells = [cell.strip(" \t\n\xa0\"'") for cell in next(_rows([line[:10_000]], delimiter), (0, []))[1]]
        if any(cell.startswith(("http://", "https://", "/")) for cell in cells[:1]):
            break
        for rank, heading in enumerate(HEADINGS):
            for column, cell in enumerate(cells):
                if re.fullmatch(heading, cell, re.I) and not cell.startswith("#"):
                    found.append((rank, -number, column))
    # `URL` alone on its line is a header under any delimiter; under the wrong one, a row is not.
    found = [each for each in found if _holds_urls(lines, delimiter, -each[1], each[2])]
    return (-min(found)[1], min(found)[2]) if found else None


def _holds_urls(lines: list[str], delimiter: str, header: int, column: int) -> bool:
    others = set(DELIMITERS) - {delimiter}
    if delimiter not in lines[header - 1] and any(each in lines[header - 1] for each in others):
        return False
    first = next(_column(lines, delimiter, header, column), None)
    return first is None or "/" in first[1] or "." in first[1] or ":" in first[1]


def _column(lines: list[str], delimiter: str, header: int, column: int) -> Iterator[tuple[int, str]]:
    title = lines[header - 1]
    if delimiter not in title:
        # With one column, a comma is a part of the URL.
        delimiter = "\0"
    body = ("\n" if line.lstrip().startswith("# ") or line == title else line for line in lines[header:])
    for number, cells in _rows(body, delimiter):
        cell = cells[column].strip().strip(INVISIBLE) if column < len(cells) else ""
        if cell and not cell.startswith("#") and not re.match(r"#\D", cells[0]):
            yield header + number, cell


def _rows(lines: Iterable[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            yield reader.line_num, cells
    except csv.Error:
        raise ValueError("not valid CSV: a quote is not closed") from None


def _url(cell: str) -> str:
    if "\ufffd" in cell:
        raise ValueError(NOT_UTF8)
    if not is_absolute(cell):
        if "\n" in cell or not re.match(r"\.?/|[\w./-]+[./]\S*$", cell):
            raise ValueError("not a URL; write https://example.com/page or /page, or start a comment with #")
        return "/" + cell.removeprefix("./").removeprefix("/").replace(" ", "%20")
    url, credentials = split_credentials(cell)
    return cell if credentials else url
