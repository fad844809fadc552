"""From a delivery to a batch. Every step can be repeated, so a redelivery finishes what a crash left."""

import contextlib
import hashlib
import re
from datetime import UTC, datetime
from typing import Any

from farm.backends.deliveries import MEMORY_SECONDS, DeliveryLog
from farm.errors import FarmError, NotFoundError, UnavailableError
from farm.hooks.config import Hook
from farm.hooks.follow_ups import FollowUps
from farm.hooks.providers import PROVIDERS, Deploy, IgnoredError, Message
from farm.model.links import review_path
from farm.model.problems import reported
from farm.model.server import Delivery
from farm.operations.briefs import Brief, Deployed
from farm.operations.direct import Direct
from farm.operations.protocol import KeyReusedError


class Intake:
    def __init__(self, operations: Direct, follow_ups: FollowUps) -> None:
        self._operations, self._follow_ups = operations, follow_ups
        self.log = DeliveryLog(operations.state.records.connection)

    def take(self, hook: Hook, message: Message, server_url: str) -> Delivery:
        """Act on a verified delivery. Raises a FarmError when it is refused."""
        try:
            with reported():
                deploy = PROVIDERS[hook.keys.provider].read(message)
            return self._note(hook, **self._run(hook, deploy, server_url))
        except IgnoredError as reason:
            return self._note(hook, outcome="ignored", reason=str(reason))
        except FarmError as error:
            self.refused(hook, str(error), verified=True)
            raise

    def refused(self, hook: Hook, reason: str, *, verified: bool) -> None:
        with contextlib.suppress(UnavailableError):
            self._note(hook, verified=verified, outcome="refused", reason=reason)

    def _run(self, hook: Hook, deploy: Deploy, server_url: str) -> dict[str, Any]:
        keys = hook.keys
        with reported():
            submission = hook.submission_for(deploy)
        key = f"hook {keys.name} {hashlib.sha256(deploy.key.encode()).hexdigest()}"
        try:
            batch = self._operations.submit(submission, key, remote=True)
        except KeyReusedError as earlier:  # The suite has changed since the first delivery.
            return {"outcome": "repeated", "batch": earlier.batch}
        rank = _rank(batch, deploy.at, self._operations.progress(batch).created_at)
        deployed = Deployed(
            url=submission.base_url or "",
            branch=deploy.branch[:200] or None,
            # It becomes a part of a URL.
            commit=deploy.commit if re.fullmatch(r"[0-9a-fA-F]{4,64}", deploy.commit) else None,
        )
        if keys.trunk or keys.callback or keys.github_status:
            brief = Brief(
                review_url=server_url + review_path(batch), hook=keys.name, deploy=deployed, rank=rank
            )
            self._follow_ups.promise(batch, brief)
        if deploy.branch and submission.baseline:
            self._supersede(keys.name, submission.baseline, rank)
        first = self._operations.state.records.first_in(f"delivery:{batch}", MEMORY_SECONDS)
        return {"outcome": "accepted" if first else "repeated", "batch": batch, **deployed.model_dump()}

    def _supersede(self, hook: str, baseline: str, rank: str) -> None:
        for older in self.log.superseded(hook, baseline, rank):
            with contextlib.suppress(NotFoundError):
                self._operations.cancel(older.rpartition(" ")[2], running=False)
            self.log.forget(hook, baseline, older)

    def _note(self, hook: Hook, *, verified: bool = True, **facts: Any) -> Delivery:
        delivery = Delivery(at=datetime.now(UTC), hook=hook.keys.name, **facts)
        self.log.add(delivery, verified=verified)
        return delivery


def _rank(batch: str, deployed: datetime | None, received: datetime | None) -> str:
    """Text that sorts a branch's deploys: by the provider's time, which is never ahead of ours, then ours."""
    ours = received.timestamp() if received else 0
    theirs = max(0, min(deployed.timestamp(), ours)) if deployed else ours
    return f"{theirs:018.6f} {ours:018.6f} {batch}"
