"""The names of keyboard keys."""

import re
from typing import Annotated

from pydantic import AfterValidator

from farm.model.problems import unknown

MODIFIERS = ("Shift", "Control", "Alt", "Meta")
NAMED = (
    "Enter", "Tab", "Escape", "Backspace", "Delete", "Space", "Insert", "Home", "End", "PageUp", "PageDown",
    "ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight", "CapsLock", "NumLock", "ScrollLock", "PrintScreen",
    "Pause", "ContextMenu", "AltGraph", "ControlOrMeta", "Backquote", "Minus", "Equal", "Backslash", "Comma",
    "Period", "Slash", "Semicolon", "Quote", "BracketLeft", "BracketRight",
)  # fmt: skip
NUMPAD = (*"0123456789", "Enter", "Add", "Subtract", "Multiply", "Divide", "Decimal")
KEYS = {
    name.lower(): name
    for name in (
        *NAMED,
        *(modifier + side for modifier in MODIFIERS for side in ("", "Left", "Right")),
        *(f"F{number}" for number in range(1, 13)),
        *(f"Digit{digit}" for digit in range(10)),
        *(f"Key{letter}" for letter in "ABCDEFGHIJKLMNOPQRSTUVWXYZ"),
        *(f"Numpad{key}" for key in NUMPAD),
    )
} | {
    "ctrl": "Control", "cmd": "Meta", "command": "Meta", "option": "Alt", "esc": "Escape", "return": "Enter",
    "del": "Delete", "up": "ArrowUp", "down": "ArrowDown", "left": "ArrowLeft", "right": "ArrowRight",
}  # fmt: skip


def key_name(typed: str) -> str:
    """A key or a chord as the browser spells it: `ctrl+a` is `Control+a`. Raises ValueError."""
    if "{{" in typed:
        return typed
    keys = re.split(r"(?<=[^+])\+", typed)
    for key in keys:
        if len(key) != 1 and key.lower() not in KEYS:
            raise ValueError(unknown("key", key, set(KEYS.values())) + " (`keyboard type` types text)")
    return "+".join(KEYS.get(key.lower(), key) for key in keys)


KeyName = Annotated[str, AfterValidator(key_name)]
