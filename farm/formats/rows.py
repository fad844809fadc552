"""A table of parameters as a spreadsheet saves it: a header of their names, and a row for each job."""

import csv
import io
import re
from collections.abc import Collection

from farm.formats.files import NOT_UTF8, decoded
from farm.formats.url_list import DELIMITERS, MAX_ROWS_ABOVE_HEADER, PADDING

MAX_ROWS = 10_000
Rows = list[tuple[int, dict[str, str]]]


def read_rows(data: bytes, names: Collection[str]) -> Rows:
    """Each row's line, and its values for those of `names` that head a column. Raises ValueError."""
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise ValueError("a workbook cannot be read; save the sheet as CSV UTF-8")
    if "\0" in (text := decoded(data)):
        raise ValueError(NOT_UTF8)
    lines = list(io.StringIO(text, newline=None))
    above, delimiter, headings = _header(lines, {_plain(name): name for name in names})
    reader = csv.reader(lines[above:], delimiter=delimiter, skipinitialspace=True, strict=True)
    rows: Rows = []
    number = above + 1
    try:
        for cells in reader:
            cells = [cell.strip(PADDING) for cell in cells]
            if any(cells[len(headings) :]):
                raise ValueError(
                    f"line {number}: more cells than headings; put quotes around a cell with {delimiter!r}"
                )
            if any(cells):
                row = {name: cell for name, cell in zip(headings, cells, strict=False) if name and cell}
                rows.append((number, row))
            if len(rows) > MAX_ROWS:
                raise ValueError(f"it may have {MAX_ROWS:,} rows; split it")
            number = above + reader.line_num + 1
    except csv.Error:
        raise ValueError(f"line {number}: not valid CSV; check its quotes") from None
    if not rows:
        raise ValueError("it has no rows below its header")
    return rows


def _plain(heading: str) -> str:
    return re.sub(r"[ _-]", "", heading.strip(PADDING).lower())


def _header(lines: list[str], names: dict[str, str]) -> tuple[int, str, list[str | None]]:
    """The line that names the most parameters, its delimiter, and each column's parameter."""
    best: tuple[int, str, list[str | None]] = (0, "", [])
    for number, line in enumerate(lines[:MAX_ROWS_ABOVE_HEADER], 1):
        # With one column there is no delimiter, and a comma is a part of the value.
        for delimiter in [each for each in DELIMITERS if each in line] or ["\0"]:
            cells = next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True), [])
            headings = [names.get(_plain(cell)) for cell in cells]
            if len(set(headings) - {None}) > len(set(best[2]) - {None}):
                best = (number, delimiter, headings)
    found = [name for name in best[2] if name]
    if not found:
        raise ValueError(
            f"no column is headed by a parameter; the trace has {', '.join(names.values()) or 'none'}"
        )
    if len(set(found)) < len(found):
        raise ValueError(f"line {best[0]}: two columns have the same heading")
    return best
