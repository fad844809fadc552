"""A session on its slot: claim it, answer its commands until something ends it, and keep its clips."""

import contextlib
import logging
import math
import os
import re
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from farm.backends.sessions import Channel, Claim, SessionShelf
from farm.errors import FarmError, UnavailableError
from farm.model import steps
from farm.model.recording import Failure, Media
from farm.model.session import Command, Ending, Heard, Reply, SessionState, TakeEnding
from workers import limits, scratch
from workers.pipeline import Terms, display_problem
from workers.sessions.browser import Caps, HeldBrowser
from workers.slot import Slot

log = logging.getLogger(__name__)

TICK_SECONDS = 0.25
REF = re.compile(r"@(?:f\d+)?e\d+")
MOVES_FOCUS = (steps.Fill, steps.Type, steps.Focus, steps.Click, steps.Key, steps.KeyboardType)


def hold_session(slot: Slot, id: str, stopping: Callable[[], bool]) -> None:
    """Whatever goes wrong in here, the lease runs out, and the session's callers hear that it was lost."""
    shelf = SessionShelf(slot.state.store)
    try:
        if (key := shelf.key(id)) and (state := shelf.load(id)):
            with slot.busy() as folder, scratch.session_mark(slot.folder):
                Host(slot, Channel(slot.state.records.connection, id, key), state, stopping).run(folder)
    except UnavailableError as error:
        log.error("session lost", extra={"session": id, "error": str(error)})


class Host:
    def __init__(
        self, slot: Slot, channel: Channel, state: SessionState, stopping: Callable[[], bool]
    ) -> None:
        self._slot, self._settings, self._shelf = slot, slot.settings, SessionShelf(slot.state.store)
        self._channel, self._state, self._stopping = channel, state, stopping
        self._ending: Ending | None = None
        self._over = threading.Event()
        self._commands = 0
        self._ends_at = math.inf
        self._snapshot: str | None = None

    def run(self, folder: Path) -> None:
        if not (claim := self._channel.claim(self._settings.lease_seconds)):
            return
        state, opening = self._state, claim.opening
        state.idle_seconds = opening.idle_seconds or self._settings.session_idle_seconds
        state.limit_seconds = min(self._settings.session_seconds, opening.limit_seconds or math.inf)
        keeper = threading.Thread(target=self._keep_lease)
        keeper.start()
        try:
            self._hold(claim, folder)
        except Exception as error:
            if not isinstance(error, FarmError):
                log.exception("session failed")
            state.error = str(error) if isinstance(error, FarmError) else "the worker's log says what failed"
            self._ending = "unstarted" if state.state == "queued" else "crash"
        finally:
            state.state, state.ended_by = "ended", self._ending or "shutdown"
            try:
                self._patiently(lambda: self._shelf.save(state))
                self._shelf.drop_key(state.id)
            finally:
                self._over.set()
                keeper.join()
                self._channel.release()
                log.info("session ended", extra={"session": state.id, "by": state.ended_by})

    def _hold(self, claim: Claim, folder: Path) -> None:
        planned, settings = claim.opening.planned(), self._settings
        if problem := display_problem(planned.job):
            raise FarmError(problem)
        caps = Caps(settings.take_seconds, int(settings.take_megabytes * 2**20))
        with contextlib.ExitStack() as stack:
            guard = stack.enter_context(self._slot.guard(claim.guarded))
            terms = Terms(origin=planned.origin, cancelled=lambda: self._ending is not None, guard=guard)
            browser = HeldBrowser(self._slot.pipeline, self._slot.limited(planned.job), folder, terms, caps)
            stack.callback(browser.close)
            self._state.error = browser.begin()
            if browser.crash:
                raise FarmError(browser.crash)
            self._state.state, self._ends_at = "open", time.monotonic() + (self._state.limit_seconds or 0)
            self._save(browser)
            try:
                self._serve(browser)
            finally:
                self._end_take(browser, self._ending or "crash")

    def _serve(self, browser: HeldBrowser) -> None:
        used_at = time.monotonic()
        while not self._ending:
            if browser.capped:
                self._end_take(browser, "length")
            # While Redis is away the lease decides, and a take goes on.
            try:
                heard = self._channel.next_command(TICK_SECONDS)
                if isinstance(heard, tuple):
                    self._answer(browser, *heard)
                    used_at = time.monotonic()
            except UnavailableError:
                heard = None
                time.sleep(TICK_SECONDS)
            if browser.crash:
                self._ending, self._state.error = "crash", browser.crash
            elif heard == "closing":
                self._ending = "close"
            elif time.monotonic() - used_at > (self._state.idle_seconds or 0):
                self._ending = self._ending or "idle"

    def _answer(self, browser: HeldBrowser, token: str, command: Command) -> None:
        step, state = command.command, self._state
        if isinstance(step, steps.Record):
            self._end_take(browser, "stop" if step.do == "stop" else "restart")
        self._commands += 1
        reply = Reply(session=state.id, number=self._commands)
        # Stopping is no step, so that it works behind a dialog or on a page that is stuck.
        if not (isinstance(step, steps.Record) and step.do == "stop"):
            done = browser.do(step)
            if browser.crash or (self._ending and done.error):
                return  # Its caller hears how the session ended, and of its last take.
            reply.output, reply.warnings, reply.media = done.output, done.warnings, done.stills
            reply.error = done.error or self._upload(done.stills)
            reply.ok = reply.error is None
        if browser.capped:
            self._end_take(browser, "length")
        reply.rolling, reply.takes = browser.rolling, state.takes[state.told :]
        if reply.takes or state.rolling != browser.rolling:
            state.told = len(state.takes)
            self._save(browser)
        watched = self._channel.is_watched()
        if isinstance(step, steps.Snapshot) and reply.ok:
            # Only the whole tree says which frame a ref is in.
            self._snapshot = (watched and step.interactive and browser.whole_snapshot()) or reply.output
        self._channel.answer(token, reply, self._heard(browser, step, reply) if watched else None)

    def _heard(self, browser: HeldBrowser, step: steps.AnyStep, reply: Reply) -> Heard:
        tab, tabs = browser.tabs()
        has_ref = any(REF.fullmatch(str(getattr(step, key, ""))) for key in ("selector", "to"))
        return Heard(
            number=reply.number,
            step=step,
            ok=reply.ok,
            output=reply.output,
            snapshot=self._snapshot if has_ref else None,
            password=browser.focus_is_password() if reply.ok and isinstance(step, MOVES_FOCUS) else None,
            tab=tab,
            tabs=tabs,
        )

    def _end_take(self, browser: HeldBrowser, why: TakeEnding) -> None:
        if take := browser.end_take(why):
            if problem := self._upload(take.media):
                take.error = Failure(code="upload_failed", message=problem)
            self._state.takes.append(take)
            self._save(browser)

    def _upload(self, files: list[Media]) -> str | None:
        """Those that could not be stored are taken off the list, and the reason is returned."""
        try:
            for media in files:
                self._patiently(partial(self._shelf.upload, self._state.id, media))
        except UnavailableError as error:
            files[:] = [media for media in files if media.key]
            return f"Its files could not be stored. {error}"
        return None

    def _save(self, browser: HeldBrowser) -> None:
        self._state.rolling = browser.rolling
        with contextlib.suppress(UnavailableError):  # Every later save has all of it too.
            self._patiently(lambda: self._shelf.save(self._state))

    def _patiently(self, write: Callable[[], None]) -> None:
        deadline = time.monotonic() + self._settings.store_patience_seconds
        while True:
            try:
                return write()
            except UnavailableError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(TICK_SECONDS)

    def _keep_lease(self) -> None:
        """From a thread of its own, so that a long command neither loses the lease nor puts an end off."""
        lease, renewed_at = self._settings.lease_seconds, time.monotonic()
        going_at = renewed_at
        while not self._over.wait(TICK_SECONDS):
            try:
                answer, renewed_at = self._channel.renew(lease), time.monotonic()
            except UnavailableError:
                answer = "lost" if time.monotonic() - renewed_at > lease else "held"
            ends: dict[Ending, bool] = {
                "close": answer == "closing",
                "lost": answer == "lost",
                "shutdown": self._stopping(),
                "limit": time.monotonic() > self._ends_at,
            }
            self._ending = self._ending or next((why for why, applies in ends.items() if applies), None)
            if not self._ending:
                going_at = time.monotonic()
            elif time.monotonic() - going_at > limits.session_ending_seconds(self._settings):
                log.error("slot is stuck, and ends itself", extra={"session": self._state.id})
                os._exit(1)
