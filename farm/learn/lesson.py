"""What has been seen of a task so far. It holds typed values, and so it stays in memory."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlsplit

from farm.learn.refs import REF, Element, Refs, iframe
from farm.learn.typed import Typed, sounds_secret
from farm.model import steps
from farm.model.job import MAX_STEPS
from farm.model.spellings import SHORTEST_ANYWHERE, SHORTEST_CARRIED
from farm.model.steps import AnyStep
from farm.model.targets import Find

LONGEST_OUTPUT = 200_000
MOST_GAPS = 100
UNKNOWN_FIELD = "the focused element"
TEXT_ROLES = ("textbox", "searchbox", "combobox", "spinbutton")
TOKEN_KEYS = ("key", "code", "sig", "signature", "auth", "jwt")
CHARACTER_KEY = re.compile(r"(?:Shift\+)?(.)")


@dataclass
class Seen:
    step: AnyStep
    failed: bool = False
    output: str | None = None
    inputs: dict[str, Typed] = field(default_factory=dict)
    """By the step's key, or by header, that each value stands in."""


@dataclass
class Field:
    """Where keys go."""

    words: str
    takes_text: bool
    secret: bool
    ref: str | None = None


class UnreplayableError(Exception):
    """The message completes a sentence about the command."""


class Lesson:
    def __init__(self) -> None:
        self.url: str | None = None
        """Set by the marker. Until then commands are only listened to for refs and values to hide."""
        self.ignored = 0
        self.ended = False
        self.seen: list[Seen] = []
        self.typed: list[Typed] = []
        self.gaps: list[str] = []
        self._refs = Refs()
        self._focus = Field(UNKNOWN_FIELD, takes_text=False, secret=True)
        self._contents: dict[str, str] = {}
        self._through_refs: dict[str, list[Typed]] = {}
        self._earlier_tabs: set[int] = set()
        self._tabs: list[int] = []

    def gap(self, what: str) -> None:
        if self.url is not None and len(self.gaps) < MOST_GAPS:
            self.gaps.append(f"{f'After step {len(self.seen)}' if self.seen else 'At the start'}: {what}.")

    def end(self, why: str) -> None:
        self.ended = True
        self.gap(why)

    def hide(self, value: str, carried: bool = False) -> None:
        if len(value) >= (SHORTEST_CARRIED if carried else 1) and all(it.value != value for it in self.typed):
            # A word such as "dashboard" in storage says nothing about the same word in a locator.
            where = "" if carried and not re.search(r"\d", value) else "a value that came from elsewhere"
            self.typed.append(Typed(value, field=where))

    def see_tabs(self, active: int, tabs: Sequence[int]) -> None:
        """A replay starts with one tab, so the later ones are numbered anew."""
        if self.url is None:
            self._tabs, self._earlier_tabs = [active], set(tabs)
        else:
            self._tabs += [tab for tab in tabs if tab not in self._earlier_tabs and tab not in self._tabs]

    def see_snapshot(self, text: str, names: Mapping[str, str] | None = None, partial: bool = False) -> None:
        self._refs.read(text, names, partial)
        for ref, values in self._through_refs.items():
            if (element := self._refs.get(ref)) and element.shows_bullets:
                for typed in values:
                    typed.masked = True

    def add(self, step: AnyStep, ok: bool, output: str | None = None, password: bool | None = None) -> None:
        """`password` is whether the focus ended in a password field, where the browser can tell."""
        if self.url is None and ok and isinstance(step, steps.Get) and step.what == "url":
            self.url = output or ""
            self._note_tokens(self.url)
            return
        self._follow_focus(step, password)
        seen = Seen(step, not ok, output and output[:LONGEST_OUTPUT])
        if isinstance(step, steps.Get) and step.what == "value" and self._field(step.selector).secret:
            self.hide(output or "")
        if ok and self._typed_by_key(seen):
            return
        self._note_inputs(seen)
        if self.url is None:
            self.ignored += 1
        elif len(self.seen) < MAX_STEPS:
            try:
                self.seen += self._lasting(seen)
            except UnreplayableError as error:
                if ok:
                    self.gap(f"`{step.action}` {error}")
        elif not self.gaps or "at most" not in self.gaps[-1]:
            self.gap(f"a trace has at most {MAX_STEPS} steps, and the rest is missing")

    def _element(self, target: object) -> tuple[str | None, Element | None]:
        match = REF.fullmatch(target) if isinstance(target, str) else None
        return (match[1], self._refs.get(match[1])) if match else (None, None)

    def _field(self, target: object) -> Field:
        ref, element = self._element(target)
        if element:
            words = f'{element.role} "{element.name}"' if element.name else f"a {element.role} with no name"
            # With no name, nothing says that it is not a password.
            secret = element.shows_bullets or sounds_secret(element.name)
            secret |= element.role == "textbox" and not element.name
            return Field(words, element.role in TEXT_ROLES, secret, ref)
        if isinstance(target, Find):
            words = f'{target.value} "{target.name}"' if target.name else f'{target.by} "{target.value}"'
            takes_text = target.by in ("label", "placeholder") or target.value in TEXT_ROLES
            return Field(words, takes_text, sounds_secret(words))
        return Field(str(target), False, ref is not None or sounds_secret(str(target)))

    def _follow_focus(self, step: AnyStep, password: bool | None) -> None:
        if isinstance(step, steps.Fill | steps.Type | steps.Focus | steps.Click):
            self._focus = self._field(step.selector)
            self._focus.takes_text |= isinstance(step, steps.Fill | steps.Type)
        elif isinstance(step, steps.Key) and step.key.endswith("Tab"):
            self._focus = Field(UNKNOWN_FIELD, self._focus.takes_text, secret=True)
        elif isinstance(step, steps.Open | steps.History | steps.Tab | steps.MouseButton):
            self._focus = Field(UNKNOWN_FIELD, takes_text=False, secret=True)
        if password is not None:
            self._focus.secret = password or sounds_secret(self._focus.words)
            self._focus.takes_text |= password

    def _typed_by_key(self, seen: Seen) -> bool:
        """Characters that are pressed one by one in a field are a typed value too. True: it joined one."""
        step, focus = seen.step, self._focus
        if not (isinstance(step, steps.Key) and step.action == "press"):
            return False
        if not (key := CHARACTER_KEY.fullmatch(step.key)) or not (
            focus.takes_text or sounds_secret(focus.words)
        ):
            return False
        character = key[1].upper() if key[0] != key[1] else key[1]
        last = self.seen[-1] if self.seen else None
        if last and "keys" in last.inputs:
            typed = last.inputs["keys"]
            self.typed[self.typed.index(typed)] = last.inputs["keys"] = Typed(
                typed.value + character, typed.name, typed.field, typed.masked, step=typed.step
            )
            return True
        seen.step = steps.KeyboardType(text="")
        seen.inputs["keys"] = self._new_input(character, focus.words, focus.secret)
        return False

    def _note_inputs(self, seen: Seen) -> None:
        def note(key: str, value: str | None, where: str, masked: bool) -> None:
            if value and value.strip():
                seen.inputs[key] = self._input(value, where, masked)

        match step := seen.step:
            case steps.Fill() | steps.Type() | steps.KeyboardType():
                note("text", step.text, self._focus.words, self._focus.secret)
                # A value that is typed in parts comes back whole.
                before = "" if isinstance(step, steps.Fill) else self._contents.get(self._focus.words, "")
                self._contents[self._focus.words] = before + step.text
                if before and min(len(before), len(step.text)) < SHORTEST_ANYWHERE:
                    self.hide(before + step.text)
                if self._focus.ref:
                    self._through_refs.setdefault(self._focus.ref, []).extend(seen.inputs.values())
            case steps.Dialog():
                note("text", step.text, "a prompt", False)
            case steps.SetCredentials():
                note("username", step.username, "basic auth's user", False)
                note("password", step.password, "basic auth's password", True)
            case steps.SetHeaders():
                for name, value in step.headers.items():
                    note(name, value, f"header {name}", True)
                    self.hide(value.rpartition(" ")[2], carried=True)
            case steps.Cookies() if step.cookie:
                length = len(step.cookie.value)
                note("cookie", step.cookie.value, f"cookie {step.cookie.name} ({length} characters)", True)
            case steps.Storage() if step.value:
                note(
                    "value",
                    step.value,
                    f"{step.area} storage {step.key} ({len(step.value)} characters)",
                    True,
                )
            case steps.Open() | steps.Tab() if step.url:
                self._note_tokens(step.url)

    def _note_tokens(self, url: str) -> None:
        parts = urlsplit(url)
        for key, value in [*parse_qsl(parts.query), *parse_qsl(parts.fragment)]:
            if len(value) >= SHORTEST_CARRIED and (sounds_secret(key) or key.lower() in TOKEN_KEYS):
                self._input(value, f"`{key}` in a URL", True)

    def _input(self, value: str, where: str, masked: bool) -> Typed:
        """A value that is typed again is the same input, as a password and its confirmation are."""
        for typed in self.typed:
            if typed.name and typed.value == value and (typed.field == where or not typed.is_short):
                typed.masked |= masked
                return typed
        return self._new_input(value, where, masked)

    def _new_input(self, value: str, where: str, masked: bool) -> Typed:
        name = None if self.url is None else f"input_{1 + sum(bool(it.name) for it in self.typed)}"
        self.typed.append(Typed(value, name, where, masked, step=len(self.seen)))
        return self.typed[-1]

    def _lasting(self, seen: Seen) -> list[Seen]:
        """The steps that say the same in another browser."""
        step = seen.step
        frames: tuple[int, ...] = ()
        changes: dict[str, object] = {}
        if isinstance(step, steps.Upload):
            raise UnreplayableError("needs files, which a trace does not hold")
        if isinstance(step, steps.Tab) and step.tab and self._tabs:
            if step.tab not in self._tabs:
                raise UnreplayableError(f"names t{step.tab}, which was open before learning began")
            changes["tab"] = self._tabs.index(step.tab) + 1
        for key in ("selector", "to"):
            ref, element = self._element(getattr(step, key, None))
            if ref and seen.failed and not (element and element.locator):
                continue
            if ref and not element:
                raise UnreplayableError(f"uses @{ref}, which is in no snapshot taken while listening")
            if element and not element.locator:
                raise UnreplayableError(f"uses @{ref}, which has neither a name nor a text")
            if element:
                changes[key], frames = element.locator, element.frames
        seen.step = step.model_copy(update=changes)
        if not frames or seen.failed:
            return [seen]
        return [*(Seen(steps.Frame(selector=iframe(nth))) for nth in frames), seen, Seen(steps.Frame())]
