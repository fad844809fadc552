"""The one step runner, for both clocks. A step's handler is a function registered on `perform`."""

from workers.browser.steps import emulation, keyboard, mouse, navigation, reading, scrolling, stills, waiting
from workers.browser.steps.registry import perform

__all__ = [
    "emulation",
    "keyboard",
    "mouse",
    "navigation",
    "perform",
    "reading",
    "scrolling",
    "stills",
    "waiting",
]
