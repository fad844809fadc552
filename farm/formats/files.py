"""Read the submitter's files, up to a stated size."""

from io import BufferedIOBase
from pathlib import Path
from typing import BinaryIO

MB = 2**20
MAX_FILE_BYTES = 50 * MB
NOT_UTF8 = "the text is not UTF-8; save the file as UTF-8 (in a spreadsheet, as CSV UTF-8)"


def read_stream(stream: BinaryIO | BufferedIOBase, limit: int = MAX_FILE_BYTES) -> bytes:
    """Raises ValueError."""
    data = stream.read(limit + 1)
    if len(data) > limit:
        raise ValueError(f"it is larger than the limit of {limit // MB} MB")
    return data


def read_file(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    """Raises ValueError."""
    try:
        with path.open("rb") as stream:
            return read_stream(stream, limit)
    except OSError as error:
        raise ValueError(f"the file cannot be read: {error.strerror}") from None


def decoded(data: bytes) -> str:
    """Raises ValueError."""
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError(NOT_UTF8) from None
