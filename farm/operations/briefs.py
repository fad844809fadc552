"""The note that a batch is to be followed up by a server. It lies with the batch, and is pruned with it."""

from farm.backends.archive import Archive, place
from farm.backends.stored import Stored
from farm.model.base import Report

FILE = "follow-up.json"


class Deployed(Report):
    url: str
    branch: str | None = None
    commit: str | None = None


class Brief(Stored):
    """What was known when the batch was accepted. A hook's secrets stay in the file of hooks."""

    review_url: str
    own_callback: bool = False
    """The request named one, which is sealed with the batch's key."""
    hook: str | None = None
    deploy: Deployed | None = None
    rank: str | None = None
    retries: int = 0


def read_brief(archive: Archive, batch: str) -> Brief | None:
    return archive.read(Brief, place(batch, FILE))


def write_brief(archive: Archive, batch: str, brief: Brief) -> None:
    archive.write(place(batch, FILE), brief)
