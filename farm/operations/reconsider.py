"""Telling the servers that a batch's callback or commit status may be out of date."""

from farm.backends.agenda import OWED, Agenda
from farm.backends.state import State
from farm.operations.briefs import read_brief, write_brief


def reconsider(state: State, batch: str, *, retried: bool = False) -> None:
    """Its approvals have changed, or it was retried. With no Redis, the next server finds that out."""
    if not (brief := read_brief(state.archive, batch)):
        return
    if retried:
        write_brief(state.archive, batch, brief.model_copy(update={"retries": brief.retries + 1}))
    state.store.put(OWED + batch, b"")
    if state.redis:
        Agenda(state.redis.connection, state.store).look_at(batch)
