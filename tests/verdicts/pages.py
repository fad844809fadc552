"""Parts of pages, and checks on where a difference was placed."""

import random

from tests.verdicts.conftest import HEIGHT, WIDTH

WORDS = ["farm", "clip", "quietly", "browser", "of", "the", "judges", "every", "page", "and", "motion", "a"]


def prose(seed, lines):
    choose = random.Random(seed).choices
    return "".join(f"<div>{' '.join(choose(WORDS, k=8))}</div>" for _ in range(lines))


def at(x, y, content="", style="", id=None):
    name = f'id="{id}"' if id else ""
    return f'<div {name} class="at" style="left:{x}px;top:{y}px;{style}">{content}</div>'


def block(x, y, colour, id=None):
    return at(x, y, style=f"width:80px;height:48px;background:{colour}", id=id)


def flicker(x, y, colour="#000", ms=410):
    """Shows for two frames at 30 a second."""
    script = f"setTimeout(() => blink.hidden = false, {ms}); setTimeout(() => blink.hidden = true, {ms + 67})"
    return f"{block(x, y, colour, 'blink')}<script>blink.hidden = true; {script}</script>"


def lies_at(difference, x, y, width, height, slack=16):
    """Whether its region touches that rectangle of the viewport, and goes little beyond it."""
    it = difference.region
    left, top, right, bottom = (
        it.x * WIDTH,
        it.y * HEIGHT,
        (it.x + it.width) * WIDTH,
        (it.y + it.height) * HEIGHT,
    )
    touches = left < x + width and right > x and top < y + height and bottom > y
    return touches and min(left - x, top - y, x + width - right, y + height - bottom) >= -slack - 0.1


def only_difference(judged):
    assert judged.verdict == "changed", judged.comparison
    differences = judged.comparison.differences
    assert len(differences) == 1, "\n".join(map(repr, differences))
    return differences[0]
