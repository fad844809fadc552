"""A browser session from Python. The `farm session` commands are thin shells over this."""

import contextlib
import shlex
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, Self

from pydantic.alias_generators import to_camel

from farm.delivery.folder import prepare
from farm.errors import FarmError, InputError, NotFoundError, UnavailableError
from farm.model import steps
from farm.model.problems import reported
from farm.model.recording import Media
from farm.model.session import Command, Hearing, Opening, Reply, SessionState, Take
from farm.model.syntax import command_keys
from farm.model.trace import plain_name
from farm.operations.protocol import SessionOperations
from farm.route import Line, Route, is_embedded
from farm.sessions.notes import Note, Notes
from farm.settings import Settings

StrPath = str | Path
FETCHED_KINDS = ("video", "sheet")
VALUED = ("--size", "--timeout")


def embedded_settings(settings: Settings) -> Settings:
    """The embedded farm, whatever farm the settings name."""
    if is_embedded(settings):
        return settings
    return settings.model_copy(
        update={"redis_url": None, "api_url": None, "store": str(settings.home / "store")}
    )


class Session:
    """A name on a farm. Making one opens nothing; as a context manager it closes a session that it opened.

    A command that fails is a Reply with `ok` false, not an exception. The files that a Reply names have been
    fetched, and have their `path`; where that failed, its `error` says so and `fetch` tries again.
    """

    def __init__(self, name: str, settings: Settings, route: Callable[[bool], Route]) -> None:
        self.name = plain_name(name, "session")
        self._home, self._route = settings.home, route
        self._notes = Notes(settings.home, name)
        self._opened = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        # When `open` was refused, the name is somebody else's.
        if self._opened:
            self.close()

    def open(
        self,
        url: str | None = None,
        *,
        local: bool = False,
        idle_seconds: float | None = None,
        limit_seconds: float | None = None,
        on_wait: Callable[[str], None] = lambda why: None,
        **job_keys: Any,
    ) -> Reply:
        """Start a browser, with job keys such as `device=`. The reply has an earlier session's last takes.

        It is on the embedded farm, which is started for it, when `local` or when no other is configured.
        """
        from farm.formats.local import Disk

        with reported():
            keys = Disk(Path()).job({"url": url} | {to_camel(key): value for key, value in job_keys.items()})
            opening = Opening(
                name=self.name, job=keys, idle_seconds=idle_seconds, limit_seconds=limit_seconds
            )
        opening.planned()
        earlier = self._left_behind()
        with self._route(local).open(slots=0) as line:
            state = line.operations.sessions.open(opening)
            try:
                self._notes.write(Note(session=state.id, opened=True, local=local))
                state = self._await_slot(line, state.id, on_wait)
            except BaseException:
                with contextlib.suppress(FarmError):
                    line.operations.sessions.close(state.id)
                raise
        if state.state == "ended":
            raise UnavailableError(state.ending)
        self._opened = True
        return Reply(session=state.id, ok=not state.error, error=state.error, takes=earlier)

    def do(self, command: str | Mapping[str, Any] | steps.AnyStep) -> Reply:
        """Run a command line or a structured step. An upload's files are read here."""
        with reported():
            step = _read(command)
        if isinstance(step, steps.Record) and step.do == "start":
            return self._start(step, _folder_in(command))
        with self._farm() as farm:
            return self._delivered(farm, farm.send(self._address, Command(command=step)))

    def record_start(
        self, folder: StrPath | None = None, size: str | Mapping[str, int] | None = None
    ) -> Reply:
        """Start a take, ending the running one. Its clips will go to `folder`, else to a private one."""
        with reported():
            return self._start(steps.Record(do="start", size=size), folder)

    def record_stop(self) -> Reply:
        """With no take running, the reply's `takes` is empty."""
        return self.do(steps.Record(do="stop"))

    def status(self) -> SessionState:
        """Clips that have been fetched have a `path`. Takes that were in no reply are fetched now."""
        with self._farm() as farm:
            state = farm.state(self._address)
            note = self._notes.of(state.id)
            for take in state.takes[state.told :]:
                if take.number not in note.fetched and (problem := self._bring_take(farm, note, take)):
                    take.warnings.append(problem)
        for take in state.takes:
            _recall(note, take)
        return state

    def fetch(self, folder: StrPath | None = None, take: int | None = None) -> Take:
        """Fetch a take again, by default the last. It works after the session has ended too."""
        with self._farm() as farm:
            state = farm.state(self._address)
            if not (found := [each for each in state.takes if take in (None, each.number)]):
                raise NotFoundError(
                    f"Session {self.name} has no {f'take {take}' if take else 'take'} that has ended."
                )
            note = self._notes.of(state.id)
            if folder is not None:
                note.folders[found[-1].number] = prepare(Path(folder))
            if problem := self._bring_take(farm, note, found[-1]):
                raise FarmError(problem)
        return found[-1]

    def close(self) -> Reply:
        """End it, and with it a running take, whose clips are kept."""
        with self._farm() as farm:
            return self._delivered(farm, farm.close(self._address))

    def heard(self, after: int, wait: float = 0) -> Hearing:
        """The commands after that number, for `farm learn`."""
        with self._farm() as farm:
            return farm.heard(self._address, after, wait)

    @property
    def _address(self) -> str:
        note = self._notes.read()
        return note.session if note.opened else self.name

    @contextlib.contextmanager
    def _farm(self) -> Iterator[SessionOperations]:
        with self._route(self._notes.read().local).open() as line:
            try:
                yield line.operations.sessions
            except NotFoundError as error:
                raise NotFoundError(str(error).replace(self._address, self.name)) from None

    def _await_slot(self, line: Line, id: str, on_wait: Callable[[str], None]) -> SessionState:
        if line.hold:
            line.hold.wish(linger=0, sessions=len(line.operations.sessions.all()))
        while (state := line.operations.sessions.state(id, wait=1)).state == "queued":
            if line.hold:
                line.hold.check()
            # The embedded farm's worker is starting; `check` tells when that fails.
            if state.waiting and not (line.hold and state.waiting.startswith("No worker")):
                on_wait(state.waiting)
        return state

    def _left_behind(self) -> list[Take]:
        """The takes of the last session of this name that the caller has not got yet."""
        before = self._notes.read()
        if not before.session:
            return []
        try:
            state = self.status()
        except (NotFoundError, UnavailableError):
            return []
        if state.state != "ended":
            raise InputError(
                f"A session called {self.name} is open already. Close it, or give this one another --name."
            )
        takes = [take for take in state.takes if take.number not in before.fetched]
        if state.id == before.session and any(not clip.path for take in takes for clip in take.clips):
            raise InputError(
                f"The last session called {self.name} has clips that were never fetched. Get them with "
                f"`farm session record fetch DIR --name {self.name}`, or give this one another --name."
            )
        return takes if state.id == before.session else []

    def _start(self, step: steps.Record, folder: StrPath | None) -> Reply:
        target = None if folder is None else prepare(Path(folder))
        with self._farm() as farm:
            reply = farm.send(self._address, Command(command=step))
            if target and reply.rolling:
                note = self._notes.of(reply.session)
                note.folders[reply.rolling.number] = target
                self._notes.write(note)
            return self._delivered(farm, reply)

    def _delivered(self, farm: SessionOperations, reply: Reply) -> Reply:
        if not reply.takes and not reply.media:
            return reply
        note, problems = self._notes.of(reply.session), []
        if not reply.ended:
            reply.takes = [take for take in reply.takes if take.number not in note.fetched]
        for take in reply.takes:
            _recall(note, take)
            if take.number not in note.fetched:
                problems.append(self._bring_take(farm, note, take))
        if reply.media:
            problems.append(
                self._bring(farm, note, reply.rolling.number if reply.rolling else 0, reply.media)
            )
        if error := "\n".join(filter(None, [reply.error, *problems])):
            reply.ok, reply.error = False, error
        return reply

    def _bring_take(self, farm: SessionOperations, note: Note, take: Take) -> str | None:
        wanted = [media for media in take.media if media.kind in FETCHED_KINDS]
        if problem := self._bring(farm, note, take.number, wanted):
            return (
                f"Take {take.number} was not fetched. {problem} Its clips are kept on the farm: "
                f"farm session record fetch DIR --take {take.number} --name {self.name}"
            )
        note.fetched[take.number] = {media.id: media.path or "" for media in wanted}
        self._notes.write(note)
        return None

    def _bring(self, farm: SessionOperations, note: Note, number: int, media: list[Media]) -> str | None:
        """Returns what went wrong."""
        from farm.sessions.bringing import bring, private_folder

        try:
            if number not in note.folders:
                note.folders[number] = private_folder(self._home, self.name)
                self._notes.write(note)
            bring(
                lambda it, offset: farm.read(it.key or "", offset), note.session, media, note.folders[number]
            )
        except OSError as error:
            return f"Cannot write to {note.folders.get(number, self._home)}: {error.strerror}."
        except FarmError as error:
            return str(error)
        return None


def _recall(note: Note, take: Take) -> None:
    for media in take.media:
        media.path = note.fetched.get(take.number, {}).get(media.id)


def _read(command: str | Mapping[str, Any] | steps.AnyStep) -> steps.AnyStep:
    if isinstance(command, steps.AnyStep):
        return command
    keys = command_keys(command) if isinstance(command, str) else dict(command)
    if keys.get("action") == "upload":
        from farm.formats.local import Disk

        keys = Disk(Path()).with_files(keys)
    return steps.read_step(keys)


def _folder_in(command: object) -> str | None:
    """The DIR of `record start DIR`, which is no part of the step."""
    words = shlex.split(command) if isinstance(command, str) else []
    words = words[[word.lower() for word in words].index("start") + 1 :] if words else []
    pairs = zip(["", *words], words, strict=False)
    return next((word for flag, word in pairs if not word.startswith("-") and flag not in VALUED), None)
