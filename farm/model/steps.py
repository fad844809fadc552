"""Every step that a job can take. Structured steps and command lines both become these."""

import re
from functools import cache
from typing import Annotated, Any, ClassVar, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    Field,
    PlainValidator,
    SerializeAsAny,
    SerializerFunctionWrapHandler,
    field_validator,
    model_serializer,
    model_validator,
)

from farm.model.base import Input
from farm.model.browser import Cookie, File, Headers, Line, Size
from farm.model.devices import DeviceName
from farm.model.keys import KeyName
from farm.model.problems import FieldError, unknown
from farm.model.syntax import command_keys
from farm.model.targets import Target
from farm.model.urls import is_absolute, normalize

Milliseconds = Annotated[int, Field(ge=0, le=600_000)]
Button = Literal["left", "right", "middle"]
Filled = Annotated[str, Field(min_length=1)]
# A relative one stays so until its job resolves it.
Address = Annotated[Line, AfterValidator(lambda url: normalize(url) if is_absolute(url) or not url else url)]


class BaseStep(Input):
    acts: ClassVar[bool] = False
    """Whether it may change something on the site, so that running it twice is not safe."""
    uses_mouse: ClassVar[bool] = False

    timeout_ms: Milliseconds | None = None
    """How long to wait for the element or the condition. Default: the job's `stepTimeoutMs`."""

    def needs(self) -> tuple[str, ...]:
        """The keys that this step's other keys make necessary."""
        return ()

    @model_validator(mode="after")
    def _complete(self) -> Self:
        for key in self.needs():
            if getattr(self, key) is None:
                raise FieldError([key], "is required")
        return self

    @model_serializer(mode="wrap")
    def _with_action(self, keys: SerializerFunctionWrapHandler) -> dict[str, Any]:
        # Dumped without its defaults, a step must still say what it is.
        return {"action": vars(self)["action"], **keys(self)}


class Acting(BaseStep):
    acts = True


class Open(BaseStep):
    """Go to a URL in the current tab."""

    action: Literal["open"] = "open"
    url: Address
    """A relative one is resolved against the job's URL."""


class History(BaseStep):
    """Go back, go forward or reload."""

    action: Literal["back", "forward", "reload"]


class Tab(BaseStep):
    """List, open, switch to or close tabs. They are called t1, t2, … in the order in which they opened."""

    action: Literal["tab"] = "tab"
    do: Literal["list", "new", "switch", "close"] = "list"
    tab: int | None = Field(default=None, ge=1)
    url: Address | None = None

    @field_validator("tab", mode="before")
    @classmethod
    def _by_id(cls, tab: Any) -> Any:
        if isinstance(tab, str) and not re.fullmatch(r"t?\d+", tab):
            raise ValueError("must be a tab's id, such as t2")
        return tab.removeprefix("t") if isinstance(tab, str) else tab

    def needs(self) -> tuple[str, ...]:
        return ("tab",) if self.do == "switch" else ()


class Frame(BaseStep):
    """Aim later steps at an iframe or, with no selector, at the page again."""

    action: Literal["frame"] = "frame"
    selector: Target | None = None


class Dialog(Acting):
    """Answer the open `confirm` or `prompt`."""

    action: Literal["dialog"] = "dialog"
    accept: bool
    text: str | None = None


class Click(Acting):
    """Click an element."""

    uses_mouse = True
    action: Literal["click", "dblclick"] = "click"
    selector: Target
    button: Button = "left"


class Check(Acting):
    """Tick or clear a checkbox or a radio button."""

    uses_mouse = True
    action: Literal["check", "uncheck"] = "check"
    selector: Target


class Hover(BaseStep):
    """Move the pointer onto an element."""

    uses_mouse = True
    action: Literal["hover"] = "hover"
    selector: Target


class Focus(BaseStep):
    """Give an element the keyboard focus."""

    action: Literal["focus"] = "focus"
    selector: Target


class ScrollIntoView(BaseStep):
    """Scroll until an element is on screen."""

    action: Literal["scrollIntoView"] = "scrollIntoView"
    selector: Target


class Fill(Acting):
    """Replace a field's text."""

    action: Literal["fill"] = "fill"
    selector: Target
    text: str


class Type(Acting):
    """Append to a field's text, key by key."""

    action: Literal["type"] = "type"
    selector: Target
    text: str
    delay_ms: Milliseconds = 0
    """The pause after each key."""


class KeyboardType(Acting):
    """Type into the focused element: key by key, or with `insertText` at once and with no key events."""

    action: Literal["keyboardType", "insertText"] = "keyboardType"
    text: str
    delay_ms: Milliseconds = 0
    """The pause after each key."""


class Key(Acting):
    """Press, hold or release a key, such as `Enter` or `Control+a`."""

    action: Literal["press", "keyDown", "keyUp"] = "press"
    key: KeyName


class Select(Acting):
    """Choose options of a `<select>` by value or label."""

    action: Literal["select"] = "select"
    selector: Target
    values: list[str] = Field(min_length=1)


class Drag(Acting):
    """Drag one element onto another."""

    uses_mouse = True
    action: Literal["drag"] = "drag"
    selector: Target
    to: Target


class Upload(Acting):
    """Give files to a file input."""

    action: Literal["upload"] = "upload"
    selector: Target
    files: list[File] = Field(min_length=1)


class MouseMove(BaseStep):
    """Move the pointer to a point of the viewport."""

    uses_mouse = True
    action: Literal["mouseMove"] = "mouseMove"
    x: float
    y: float


class MouseButton(Acting):
    """Press or release a mouse button."""

    uses_mouse = True
    action: Literal["mouseDown", "mouseUp"]
    button: Button = "left"


class MouseWheel(BaseStep):
    """Turn the wheel."""

    uses_mouse = True
    action: Literal["mouseWheel"] = "mouseWheel"
    dy: float = 0
    dx: float = 0


class Scroll(BaseStep):
    """Scroll an element or, by default, whatever scrolls: the window or an app's main panel."""

    action: Literal["scroll"] = "scroll"
    direction: Literal["up", "down", "left", "right"] = "down"
    pixels: int = Field(default=600, ge=0, le=1_000_000)
    ms: Milliseconds = 0
    """Glide for this long."""
    selector: Target | None = None


class Wait(BaseStep):
    """Wait for the first given of `text`, `selector`, `url`, `load`, `fn` and `ms`."""

    action: Literal["wait"] = "wait"
    text: str | None = None
    selector: Target | None = None
    url: str | None = None
    """A glob (`**/done`), or a part of the URL."""
    load: Literal["load", "domcontentloaded", "networkidle"] | None = None
    fn: str | None = None
    """A JavaScript expression that must become truthy."""
    ms: Milliseconds = 700
    state: Literal["visible", "hidden", "attached", "detached"] = "visible"
    """What `selector` or `text` must become."""

    @model_validator(mode="after")
    def _state_of_something(self) -> Self:
        if self.state != "visible" and self.selector is None and self.text is None:
            raise FieldError(["state"], "goes with a selector or a text")
        return self


class Snapshot(BaseStep):
    """Print the accessibility tree, with refs for later steps."""

    action: Literal["snapshot"] = "snapshot"
    interactive: bool = False
    """Only the elements that take input."""


class Screenshot(BaseStep):
    """Keep a PNG of the viewport, an element or the whole page."""

    action: Literal["screenshot"] = "screenshot"
    selector: Target | None = None
    name: Line | None = Field(default=None, max_length=200)
    """Of a path, only the file's stem counts."""
    full: bool = False
    """The whole page."""

    @field_validator("name")
    @classmethod
    def _stem(cls, name: str) -> str | None:
        name = re.split(r"[/\\]", name)[-1]
        return re.sub(r"(?:\s*\.(?:png|jpe?g|webp))+$", "", name, flags=re.I).strip() or None


class Checkpoint(BaseStep):
    """Keep a named lossless still, which is compared with the baseline's."""

    action: Literal["checkpoint"] = "checkpoint"
    name: str

    @field_validator("name")
    @classmethod
    def _fit_for_a_file(cls, name: str) -> str:
        if not re.fullmatch(r"\w[\w .-]{0,79}", name):
            raise ValueError("must be 1 to 80 letters, digits, spaces, dots and dashes")
        return name


class Mark(BaseStep):
    """Start a chapter of the clip."""

    action: Literal["mark"] = "mark"
    label: Line = Field(min_length=1, max_length=200)


class Tour(BaseStep):
    """Settle, then page down to the bottom of whatever scrolls, with a checkpoint at each stop."""

    action: Literal["tour"] = "tour"
    max_stops: int = Field(default=30, ge=1, le=200)


class Eval(Acting):
    """Run JavaScript in the page and print its value."""

    action: Literal["eval"] = "eval"
    script: Filled


class Get(BaseStep):
    """Print something of the page or of an element."""

    action: Literal["get"] = "get"
    what: Literal["text", "html", "value", "attr", "count", "title", "url"]
    selector: Target | None = None
    attribute: str | None = None

    def needs(self) -> tuple[str, ...]:
        return {"title": (), "url": (), "attr": ("selector", "attribute")}.get(self.what, ("selector",))


class Is(BaseStep):
    """Print `true` or `false`."""

    action: Literal["is"] = "is"
    what: Literal["visible", "enabled", "checked"]
    selector: Target


class Expect(BaseStep):
    """Fail the job unless something becomes true in time."""

    action: Literal["expect"] = "expect"
    what: Literal["text", "url", "title", "visible", "hidden", "count"]
    selector: Target | None = None
    value: Filled | None = None
    """A part of the text or the title; for `url`, a glob or a part."""
    count: int | None = Field(default=None, ge=0)

    def needs(self) -> tuple[str, ...]:
        if self.what in ("text", "url", "title"):
            return ("value",)
        return ("selector", "count") if self.what == "count" else ("selector",)


class SetViewport(BaseStep):
    """Resize the viewport. The clip keeps its size."""

    action: Literal["setViewport"] = "setViewport"
    width: int = Field(ge=320, le=3840)
    height: int = Field(ge=240, le=2160)
    scale: float | None = Field(default=None, ge=0.5, le=4)


class SetDevice(BaseStep):
    """Take a device's viewport, scale and user agent."""

    action: Literal["setDevice"] = "setDevice"
    device: DeviceName


class SetMedia(BaseStep):
    """Emulate a colour scheme or reduced motion."""

    action: Literal["setMedia"] = "setMedia"
    color_scheme: Literal["light", "dark"] | None = None
    reduced_motion: bool = False


class SetGeo(BaseStep):
    """Set the location, and let pages read it."""

    action: Literal["setGeo"] = "setGeo"
    latitude: float = Field(ge=-90, le=90)
    longitude: float = Field(ge=-180, le=180)


class SetOffline(BaseStep):
    """Cut or restore the network."""

    action: Literal["setOffline"] = "setOffline"
    offline: bool = True


class SetHeaders(BaseStep):
    """Replace the job's `headers`."""

    action: Literal["setHeaders"] = "setHeaders"
    headers: Headers


class SetCredentials(BaseStep):
    """Replace the job's `basicAuth`."""

    action: Literal["setCredentials"] = "setCredentials"
    username: str
    password: str


class Cookies(BaseStep):
    """List, set or clear cookies. A listing gives names and lengths, never values."""

    action: Literal["cookies"] = "cookies"
    do: Literal["get", "set", "clear"] = "get"
    cookie: Cookie | None = None

    def needs(self) -> tuple[str, ...]:
        return ("cookie",) if self.do == "set" else ()


class Storage(BaseStep):
    """Read, set or clear web storage. With no key, a listing gives names and lengths."""

    action: Literal["storage"] = "storage"
    area: Literal["local", "session"] = "local"
    do: Literal["get", "set", "clear"] = "get"
    key: str | None = None
    value: str | None = None

    def needs(self) -> tuple[str, ...]:
        return ("key", "value") if self.do == "set" else ()


class Route(BaseStep):
    """Abort the requests that match a URL pattern, or answer them with a JSON body."""

    action: Literal["route"] = "route"
    url: Filled
    abort: bool = False
    body: str | None = None

    @model_validator(mode="after")
    def _one_answer(self) -> Self:
        if self.abort == (self.body is not None):
            raise ValueError("a route takes either `abort` or `body`")
        return self


class Record(BaseStep):
    """Start or stop a take. A job that has `record start` records nothing before it."""

    action: Literal["record"] = "record"
    do: Literal["start", "stop"]
    size: Size | None = None


AnyStep = (
    Open | History | Tab | Frame | Dialog
    | Click | Check | Hover | Focus | ScrollIntoView | Fill | Type | KeyboardType | Key | Select
    | Drag | Upload | MouseMove | MouseButton | MouseWheel | Scroll | Wait
    | Snapshot | Screenshot | Checkpoint | Mark | Tour | Eval | Get | Is | Expect
    | SetViewport | SetDevice | SetMedia | SetGeo | SetOffline | SetHeaders | SetCredentials
    | Cookies | Storage | Route | Record
)  # fmt: skip

# Oppi's steps all have one shape, so a caller may leave blanks in keys that its action does not use.
OPPI_KEYS = ("selector", "text", "key", "ms", "direction", "pixels", "script")


@cache
def actions() -> dict[str, type[AnyStep]]:
    return {
        action: model
        for model in get_args(AnyStep)
        for action in get_args(model.model_fields["action"].annotation)
    }


def read_step(written: Any) -> AnyStep:
    """A step from a command line or from its keys. Raises ValueError."""
    if isinstance(written, AnyStep):
        return written
    keys = command_keys(written) if isinstance(written, str) else written
    if not isinstance(keys, dict) or not isinstance(keys.get("action"), str):
        raise ValueError(
            "a step is a command line, or keys with an `action`; "
            "in YAML, put quotes around a whole command line that has ': ' in it"
        )
    if not (model := actions().get(keys["action"])):
        raise ValueError(unknown("action", keys["action"], actions()))
    blanks = {
        key
        for key in keys.keys() & OPPI_KEYS
        if not keys[key]
        and (key not in model.model_fields or (keys[key] == "" and model in (Wait, Scroll, Screenshot)))
    }
    return model.model_validate({key: value for key, value in keys.items() if key not in blanks})


# Choosing the model here, not in a union, builds validators only for the actions in use.
Step = Annotated[AnyStep, PlainValidator(read_step, json_schema_input_type=str | AnyStep), SerializeAsAny()]
