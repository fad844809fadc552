"""Telling the servers that a batch's callback or commit status may be out of date."""

from farm.backends.agenda import Agenda, owe
from farm.backends.briefs import read_brief, write_brief
from farm.backends.state import State


def reconsider(state: State, batch: str, *, retried: bool = False) -> None:
    """Its approvals have changed, or it was retried. With no Redis, the next server finds that out."""
    if not (brief := read_brief(state.archive, batch)):
        return
    if retried:
        write_brief(state.archive, batch, brief.model_copy(update={"retries": brief.retries + 1}))
    owe(state.store, batch)
    if state.redis:
        Agenda(state.redis.connection, state.store).look_at(batch)
