"""What a comparison found, gathered into a bounded list of differences."""

from collections import Counter
from collections.abc import Sequence

from farm.model.verdict import Difference
from workers.media.compare.cells import Box, Mask, spots, spread
from workers.media.compare.elements import Elements
from workers.media.compare.footage import Footage
from workers.media.compare.moments import Moment, moments
from workers.media.compare.shape import describe, shape_differences
from workers.media.compare.signature import Signature

MOST_DIFFERENCES, MOST_REGIONS, MOST_MASKS = 40, 4, 8
# Cells between two spots that are outlined as one.
NEAR = 10
# Noise across more of the picture than this is the page's own, and no mask would mend it.
LARGEST_MASK = 0.6


class Findings:
    """With one take, it notes in `elements` what to ask a second. With two, it uses the answers."""

    def __init__(self, takes: Sequence[Footage], elements: Elements) -> None:
        self.distances = [0] * (len(takes) - 1)
        """How far each take is from the baseline, in cells."""
        self._changes, self._noise = _Episodes(takes[1]), _Episodes(takes[1])
        self._selectors: Counter[str] = Counter()
        signature = Signature()
        for moment in moments(takes):
            self.distances = [sum(pair) for pair in zip(self.distances, moment.distances, strict=True)]
            if len(takes) == 2:
                elements.ask_about(moment)
            elif moment.noise.any():
                selectors = elements.excuse(moment)
                self._selectors.update(selectors if moment.noise.mean() <= LARGEST_MASK else [])
                self._noise.add(moment, moment.noise)
            if moment.changed.any():
                self._changes.add(moment, moment.changed)
                signature.add(moment)
        for difference, is_noise in shape_differences(takes):
            (self._noise if is_noise else self._changes).keep(difference)
            if not is_noise:
                signature.add_shape(difference.summary)
        self.group = signature.name()

    @property
    def changes(self) -> list[Difference]:
        return self._changes.earliest

    @property
    def noise(self) -> list[Difference]:
        return self._noise.earliest

    @property
    def masks(self) -> list[str]:
        return [selector for selector, _ in self._selectors.most_common(MOST_MASKS)]


class _Episodes:
    """Frames that go on differing in one place, as in an animation, are one difference."""

    def __init__(self, take: Footage) -> None:
        self.earliest: list[Difference] = []
        self._take = take
        self._going: tuple[str | None, float, Mask] | None = None

    def add(self, moment: Moment, mask: Mask) -> None:
        still, boxes = moment.still, spots(mask, NEAR, NEAR)
        if not still:
            going = self._going if self._going and self._going[:2] == (moment.clip, moment.start) else None
            if going:
                boxes = [] if moment.faint else [box for box in boxes if not going[2][box.index].any()]
            near = going[2] if going and moment.faint else spread(mask, NEAR, NEAR)
            self._going = (moment.clip, moment.end, near)
        placed = not still or still.kind == "checkpoint"
        if len(boxes) > (MOST_REGIONS if placed and not moment.faint else 1):
            boxes = [Box.holding(boxes)]
        for box in boxes:
            subject = describe(still or self._take.clips[moment.clip or ""])
            self.keep(
                Difference(
                    summary=f"{subject[0].upper()}{subject[1:]} differs {_where(box, moment)}",
                    at_seconds=moment.start,
                    step=self._take.step_at(moment.start) or (still.step if still else None),
                    region=box.region(moment.size) if placed else None,
                    checkpoint=still.name if still and placed else None,
                    clip=moment.clip,
                )
            )

    def keep(self, difference: Difference) -> None:
        self.earliest = sorted([*self.earliest, difference], key=lambda it: it.at_seconds)[:MOST_DIFFERENCES]


def _where(box: Box, moment: Moment) -> str:
    if moment.faint:
        return "faintly"
    region = box.region(moment.size)
    if region.width * region.height > 0.5:
        return "across the picture"
    row = ("top", "", "bottom")[int((region.y + region.height / 2) * 3)]
    column = ("left", "", "right")[int((region.x + region.width / 2) * 3)]
    return f"at the {f'{row} {column}'.strip() or 'centre'}"
