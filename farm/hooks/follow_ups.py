"""What follows a batch: a trunk's run becomes the baseline, and callbacks and commit statuses go out.

`follow` compares what should have been sent with what has, so it is safe to call at any time and
any number of times: after a redelivery, a retry, an approval or a crash.
"""

import hashlib
import logging
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import Literal

from farm.backends.agenda import Agenda
from farm.backends.stored import MAIN
from farm.egress.rule import Rule
from farm.errors import NotFoundError
from farm.hooks import callbacks
from farm.hooks.callbacks import Callback, Letter, UndeliveredError
from farm.hooks.config import Hook, HookKeys
from farm.hooks.records import Records, Sending
from farm.model.result import ENDED, BatchResult
from farm.model.server import CallbackState
from farm.operations.briefs import Brief
from farm.operations.direct import Direct
from farm.operations.protocol import KeyReusedError

log = logging.getLogger(__name__)

Kind = Literal["callback", "githubStatus"]
BACK_OFF_SECONDS = (1, 4, 15, 60, 300, 900, 3600, 3 * 3600, 8 * 3600, 12 * 3600)


class BusyError(Exception):
    """Another server is at the same thing."""


class FollowUps:
    def __init__(self, operations: Direct, hooks: Mapping[str, Hook], rule: Rule) -> None:
        self._operations, self._hooks, self._rule = operations, hooks, rule
        self._records = Records(operations.state.archive)
        self.agenda = Agenda(operations.state.records.connection, operations.state.store)

    def promise(self, batch: str, brief: Brief, callback: Callback | None = None) -> None:
        """Once this returns, it is in the store. Raises KeyReusedError if it has another callback."""
        if not self._records.brief(batch):
            self._records.write_brief(batch, brief, callback)
        elif callback and self._records.callback(batch) not in (None, callback):
            raise KeyReusedError(batch)
        self.agenda.owe(batch)
        if (keys := self._keys(brief)) and keys.github_status:
            self.agenda.look_at(batch)
        else:
            self.agenda.look_when_ended(batch)

    def states(self, batch: str) -> list[CallbackState]:
        return [
            CallbackState.model_validate(each.model_dump()) for each in self._records.sendings(batch).values()
        ]

    def follow(self, id: str) -> None:
        """Raises BusyError and UnavailableError, after which it is to be called again."""
        with self._operations.state.records.lock(f"follow:{id}") as mine:
            if not mine:
                raise BusyError
            try:
                self._follow(id)
            except NotFoundError:  # It has been pruned.
                self.agenda.settle(id)

    def _follow(self, id: str) -> None:
        if not (brief := self._records.brief(id)):
            return self.agenda.settle(id)
        keys = self._keys(brief)
        batch = self._operations.status(id) if self._operations.progress(id).ended else None
        if batch and batch.state not in ENDED:  # It was retried just now.
            batch = None
        if batch and keys and keys.trunk and brief.rank and self._promote(batch, keys.name, brief.rank):
            batch = self._operations.status(id)

        sendings = self._records.sendings(id)
        news = [
            new for new in _wanted(brief, keys, batch) if new.id != getattr(sendings.get(new.kind), "id", "")
        ]
        if news:
            sendings |= {new.kind: new for new in news}
            self._records.write_sendings(id, sendings)
        for sending in sendings.values():
            if sending.next_try_at and sending.next_try_at <= datetime.now(UTC):
                self._try(id, brief, keys, sending)
                self._records.write_sendings(id, sendings)

        times = [each.next_try_at.timestamp() for each in sendings.values() if each.next_try_at]
        if batch and not times:
            return self.agenda.settle(id)
        self.agenda.owe(id)
        if times:
            self.agenda.look_at(id, min(times))
        if not batch:
            self.agenda.look_when_ended(id)
        return None

    def _keys(self, brief: Brief) -> HookKeys | None:
        hook = self._hooks.get(brief.hook or "")
        return hook.keys if hook else None

    def _promote(self, batch: BatchResult, hook: str, rank: str) -> bool:
        whole = all(job.state == "succeeded" and job.verdict != "broken" for job in batch.jobs)
        if batch.state != "finished" or batch.baseline != MAIN or not whole:
            return False
        with self._operations.state.records.lock(f"trunk:{hook}") as mine:
            if not mine:
                raise BusyError
            # An older deploy's run may end after a newer one's.
            if rank <= self._records.promoted(hook):
                return False
            self._operations.approve(batch.batch, MAIN)
            self._records.write_promoted(hook, rank)
        log.info("batch %s of hook %s is now the baseline %s", batch.batch, hook, MAIN)
        return True

    def _try(self, batch: str, brief: Brief, keys: HookKeys | None, sending: Sending) -> None:
        sending.tries += 1
        try:
            callbacks.send(self._letter(batch, brief, keys, sending), self._rule)
        except UndeliveredError as error:
            sending.error = str(error)
            log.warning("the %s of batch %s failed at try %d: %s", sending.kind, batch, sending.tries, error)
            if sending.tries > len(BACK_OFF_SECONDS):
                sending.state, sending.next_try_at = "abandoned", None
            else:
                sending.next_try_at = datetime.now(UTC) + timedelta(
                    seconds=BACK_OFF_SECONDS[sending.tries - 1]
                )
        else:
            sending.state, sending.error, sending.next_try_at = "delivered", None, None

    def _letter(self, batch: str, brief: Brief, keys: HookKeys | None, sending: Sending) -> Letter:
        body = sending.body.encode()
        if sending.kind == "githubStatus":
            if keys and keys.github_status and brief.deploy and brief.deploy.commit:
                return callbacks.status_letter(keys.github_status, brief.deploy.commit, body)
        elif callback := (keys.callback if keys else self._records.callback(batch)):
            return callbacks.callback_letter(callback, sending.id, body)
        raise UndeliveredError("Its hook, or the batch's secrets, are gone.")


def _wanted(brief: Brief, keys: HookKeys | None, batch: BatchResult | None) -> list[Sending]:
    """What is to be said of a batch that has ended, or of one (None) that has not."""
    wanted = []
    if keys and keys.github_status and brief.deploy and brief.deploy.commit:
        context = keys.github_status.context or f"farm/{keys.name}"
        body = callbacks.commit_status(batch, context, brief.review_url)
        wanted.append(_sending("githubStatus", body, about=body))
    if batch and (brief.own_callback or (keys and keys.callback)):
        body = callbacks.ending(batch, brief.review_url, brief.deploy.model_dump() if brief.deploy else None)
        # A retry makes it end anew, and an approval does not.
        wanted.append(_sending("callback", body, about=f"{batch.batch} {brief.retries}".encode()))
    return wanted


def _sending(kind: Kind, body: bytes, about: bytes) -> Sending:
    id = f"msg_{hashlib.sha256(about).hexdigest()[:32]}"
    return Sending(kind=kind, id=id, body=body.decode(), next_try_at=datetime.now(UTC))
