"""The ids of batches and jobs. A job's is its batch's, a hyphen and its number, counted from 1."""

import base64
import hashlib
import os
import re

from farm.errors import NotFoundError
from farm.model.problems import shown

_ID = re.compile(r"([a-z2-7]{12})(?:-(0|[1-9][0-9]{0,8}))?")


def batch_id(seed: str | None = None) -> str:
    """Random, or always the same for one seed."""
    data = os.urandom(8) if seed is None else hashlib.sha256(seed.encode()).digest()
    return base64.b32encode(data).decode().lower()[:12]


def split_id(id: str) -> tuple[str, int | None]:
    """The batch and, of a job's id, the number. Ids become keys, so nothing else passes."""
    if not (parts := _ID.fullmatch(id)):
        raise unknown(id)
    return parts[1], int(parts[2]) if parts[2] else None


def unknown(id: str) -> NotFoundError:
    return NotFoundError(f"No batch or job has the id {shown(id)}. `farm status` lists recent batches.")
