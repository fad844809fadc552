"""URL lists: one URL a line, or CSV as a spreadsheet saves it."""

import csv
import io
import re
from collections.abc import Iterator

from farm.formats.files import NOT_UTF8
from farm.model.suite import MAX_JOBS
from farm.model.urls import is_absolute, split_credentials

Cells = Iterator[tuple[int, str]]

DELIMITERS = "\t;,|"
# The earlier heading wins: in an export with `Page` and `URL`, the first is the page's title.
HEADINGS = (
    r"urls?",
    r"[\w ]*[ _-]urls?|pageurl",
    r"(web ?)?address|loc|location|links?|href|uri",
    r"paths?|(top )?pages?|(web)?sites?",
)
MAX_ROWS_ABOVE_HEADER = 20
PADDING = " \t\n\xa0\u200b\u200e\u200f\ufeff"
END = "\0"


def read_url_list(data: bytes, table: bool = False) -> list[str]:
    """The URLs and paths in order, less repeats. `table`: the file calls itself CSV. Raises ValueError."""
    # Other columns may be in any encoding, since only the URLs are read.
    text = data.decode("utf-8-sig", "replace")
    if END in text:
        raise ValueError(NOT_UTF8)
    lines = list(io.StringIO(text, newline=None))
    header = _header(lines)
    urls: dict[str, None] = {}
    for number, cell in _column(lines, *header) if header else _plain(lines, table):
        try:
            urls[_url(cell)] = None
        except ValueError as error:
            raise ValueError(f"line {number}: {error}") from None
        if len(urls) > MAX_JOBS:
            raise ValueError(f"a list may have {MAX_JOBS:,} URLs; split it")
    if not urls:
        raise ValueError("it has no URLs; give one a line, or a CSV with a column headed URL")
    return list(urls)


def _header(lines: list[str]) -> tuple[int, str, int] | None:
    """The header's line, its delimiter, and the column of the URLs."""
    found: list[tuple[int, int, str, int]] = []
    for number, line in enumerate(lines[:MAX_ROWS_ABOVE_HEADER], 1):
        # A title may name the site, so a URL beyond the first cell ends the search only below a heading.
        if re.match(r'[ "]*(https?:)?/', line) or (found and re.search(r'[\t;,|][ "]*(https?:)?/', line)):
            break
        if line.startswith("# "):
            continue
        # With one column there is no delimiter, and a comma is a part of the URL.
        for delimiter in [each for each in DELIMITERS if each in line] or [END]:
            for column, cell in enumerate(next(csv.reader([line[:10_000]], delimiter=delimiter), [])):
                for rank, heading in enumerate(HEADINGS):
                    if re.fullmatch(heading, cell.strip(PADDING + '":'), re.I) and "://" not in line:
                        found.append((rank, -number, delimiter, column))
    if not found:
        return None
    _, last, delimiter, column = min(found)
    return -last, delimiter, column


def _column(lines: list[str], header: int, delimiter: str, column: int) -> Cells:
    title = lines[header - 1]
    body = ["\n" if line.startswith("# ") or line == title else line for line in lines[header:]]
    # An open quote would swallow the rows below it, and then this last one too.
    reader = csv.reader([*body, "\n", END * 2], delimiter=delimiter, skipinitialspace=True)
    number = header + 1
    try:
        for cells in reader:
            if reader.line_num == len(body) + 2:
                if "".join(cells).strip(END):
                    raise csv.Error
                return
            if "".join(cells[title.count(delimiter) + 1 :]).strip(PADDING):
                raise ValueError(
                    f"line {number}: more cells than headings; put quotes around a cell with {delimiter!r}"
                )
            cell = _uncommented(cells[column]).strip(PADDING) if column < len(cells) else ""
            if cell and not re.match(r"#\D", cells[0]):
                yield number, cell
            number = header + reader.line_num + 1
    except csv.Error:
        raise ValueError(f"line {number}: not valid CSV: a quote is not closed") from None


def _plain(lines: list[str], table: bool) -> Cells:
    rows = [
        (number, row)
        for number, line in enumerate(lines, 1)
        if (row := _uncommented(line).strip(PADDING + ";,"))
    ]
    # A path may have a comma in it, but when every one does, these are columns.
    table = table or (len(rows) > 1 and all(_divided(row) for _, row in rows))
    for number, row in rows:
        if quoted := re.fullmatch(r""""([^"]*)"|'([^']*)'""", row):
            row = quoted[0][1:-1].strip(PADDING)
        elif re.search(r'[\s"]|^[^/]*[;,]|^[^=]*[;,]https?://', row) or (table and _divided(row)):
            raise ValueError(
                f"line {number}: not one URL; start a comment with #, write a space as %20, "
                "and give a table a header row with a column called URL"
            )
        if row:
            yield number, row


def _uncommented(text: str) -> str:
    return re.split(r"(?:^|\s)#", text, maxsplit=1)[0]


def _divided(row: str) -> bool:
    return bool(re.match(r"[^?]*[;,]", row))


def _url(cell: str) -> str:
    if "\ufffd" in cell:
        raise ValueError(NOT_UTF8)
    if not is_absolute(cell):
        if "\n" in cell or cell.upper() == "N/A" or not re.match(r"\.?/|[\w-]+[./]\S*$", cell):
            raise ValueError("not a URL; write https://example.com/page or /page, or start a comment with #")
        return "/" + cell.removeprefix("./").removeprefix("/").replace(" ", "%20")
    url, credentials = split_credentials(cell)
    return cell if credentials else url
