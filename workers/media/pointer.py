"""The pointer and its click marks. They are painted while encoding, so no page or still holds them."""

from dataclasses import dataclass
from functools import lru_cache

import av
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from workers.media.picture import copy, planes

MARK_SECONDS = 0.4
MARK_STAGES = 3
ARROW = [(0, 0), (0, 18), (4.5, 14), (7.5, 21), (10.5, 19.7), (7.5, 13), (13, 13)]
REACH = 26  # CSS pixels from the tip to the sprite's edge
SMOOTHING = 4


@dataclass(frozen=True)
class Pointer:
    x: float
    y: float
    """Fractions of the viewport."""
    pixel: float
    """One CSS pixel, as a fraction of the viewport's width."""
    pressed: bool = False


def paint(
    picture: av.VideoFrame, placement: tuple[int, int, int, int], pointer: Pointer, mark: int
) -> av.VideoFrame:
    """`mark` is the click mark's stage, from 1; 0 for none."""
    left, top, width, height = placement
    reach = max(2, round(REACH * pointer.pixel * width / 2) * 2)
    x = round((left + pointer.x * width) / 2) * 2 - reach
    y = round((top + pointer.y * height) / 2) * 2 - reach
    colours, alpha = _sprite(reach, mark)
    painted = copy(picture)
    for index, plane in enumerate(planes(painted)):
        step = 2 if index else 1
        area = plane[
            max(y, 0) // step : max(y + 2 * reach, 0) // step,
            max(x, 0) // step : max(x + 2 * reach, 0) // step,
        ]
        window = np.s_[max(-y, 0) :: step, max(-x, 0) :: step]
        cover = alpha[window][: area.shape[0], : area.shape[1]]
        area[:] = area * (1 - cover) + colours[..., index][window][: area.shape[0], : area.shape[1]] * cover
    return painted


@lru_cache(maxsize=32)
def _sprite(reach: int, mark: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    centre = reach * SMOOTHING
    unit = centre / REACH
    image = Image.new("RGBA", (2 * centre, 2 * centre))
    draw = ImageDraw.Draw(image)
    if mark:
        fade = 1 - (mark - 1) / (MARK_STAGES + 1)
        fill, outline = (255, 64, 64, round(110 * fade)), (255, 32, 32, round(255 * fade))
        draw.circle((centre, centre), (9 + 5 * mark) * unit, fill, outline, round(2.5 * unit))
    arrow = [(centre + x * unit, centre + y * unit) for x, y in ARROW]
    draw.line([*arrow, *arrow[:2]], "white", round(3 * unit), "curve")
    draw.polygon(arrow, "black")
    image = image.reduce(SMOOTHING)
    full_range = np.asarray(image.convert("RGB").convert("YCbCr"), np.float64)
    return 16 + full_range * np.array([219, 224, 224]) / 255, np.asarray(image.getchannel("A")) / 255
