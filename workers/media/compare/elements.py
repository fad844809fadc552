"""Which elements lie where a take differs, and how far noise in one of them reaches.

Two takes show only part of the noise: a clock's seconds differ between them, but its hours differ only from
the baseline's. So the second take is asked for the element at each differing place.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, product

import numpy as np
from numpy.typing import NDArray

from farm.model.verdict import Difference
from workers.media.compare.cells import Box, Mask, spots, spread
from workers.media.compare.moments import Moment

# Each is a call into the page. Beyond these, noise reaches by distance alone.
MOST_PROBES, MOST_A_MOMENT, MOST_LETTERS = 300, 100, 32
# Noise no taller than this part of the picture is taken for a line of text.
LINE = 1 / 12
# How far along its line noise reaches, in its own heights: past the few digits that happen to agree.
REACH = 3
# An element with this much of the noise that the noisiest has is noisy too.
OWN_SHARE = 0.8
# An element with this many separate spots of noise is noisy between them too, as a chart or a canvas is.
SCATTERED = 5
# A spot of no more cells than this is asked about once.
SPECK = 6
UNKNOWN = -1


@dataclass
class Probe:
    question: Difference
    box: Box
    end: float
    whole: bool
    """It asks for the element that holds a spot, and not for the one at a point of it."""
    selector: str | None = None


class Elements:
    def __init__(self) -> None:
        self._probes: list[Probe] = []
        self._latest: dict[tuple[Box, bool], Probe] = {}

    @property
    def questions(self) -> list[Difference]:
        return [probe.question for probe in self._probes]

    def ask_about(self, moment: Moment) -> None:
        if _is_screenshot(moment):
            return
        found = sorted(spots(moment.changed), key=lambda spot: spot.area)[:MOST_A_MOMENT]
        places = [(spot, spot.area > SPECK) for spot in found]
        places += [(it, False) for spot in found if spot.area > SPECK for it in _tiles(spot, moment.changed)]
        for box, whole in places[:MOST_A_MOMENT]:
            earlier = self._latest.get((box, whole))
            if earlier and abs(earlier.end - moment.start) < 0.002:
                earlier.end = moment.end
            elif len(self._probes) < MOST_PROBES:
                question = Difference(
                    summary="",
                    at_seconds=moment.start,
                    region=box.region(moment.size),
                    checkpoint=moment.still and moment.still.name,
                )
                self._probes.append(Probe(question, box, moment.end, whole))
                self._latest[box, whole] = self._probes[-1]

    def learn(self, selectors: Sequence[str | None]) -> None:
        for probe, selector in zip(self._probes, selectors, strict=False):
            probe.selector = selector

    def excuse(self, moment: Moment) -> list[str]:
        """Move what noise explains from `changed` to `noise`, and name the noisy elements."""
        probes = [] if _is_screenshot(moment) else [it for it in self._probes if _during(it, moment)]
        names = list({it.selector: None for it in probes})
        labels = np.full(moment.noise.shape, UNKNOWN)
        for probe in probes:
            if not probe.whole:
                labels[probe.box.index] = names.index(probe.selector)
        largest = sorted(spots(moment.noise), key=lambda spot: -spot.area)[:MOST_A_MOMENT]
        owners = [(spot, _own_labels(moment, spot, labels)) for spot in largest]
        for label in range(len(names)):
            if len(scattered := [spot for spot, own in owners if label in own]) >= SCATTERED:
                _absorb(moment, Box.holding(scattered), [label], labels)
        selectors = []
        for spot, own in owners:
            _absorb(moment, spot, own, labels)
        for spot, own in owners:
            # The element that holds a whole spot is the better mask, unless it holds a change too.
            holders = [
                it.selector
                for it in probes
                if it.whole and it.box.meets(spot) and not moment.changed[it.box.index].any()
            ]
            selectors += holders if any(holders) and len(own) != 1 else [names[label] for label in own]
        return [selector for selector in selectors if selector]


def _during(probe: Probe, moment: Moment) -> bool:
    start = probe.question.at_seconds
    return start == moment.start or (start < moment.end and moment.start < probe.end)


def _is_screenshot(moment: Moment) -> bool:
    """It is not a picture of the viewport, so a place in it is no place to ask about."""
    return moment.still is not None and moment.still.kind != "checkpoint"


def _tiles(spot: Box, mask: Mask) -> Iterator[Box]:
    """Text is cut about letter by letter. A picture is cut coarsely, but thinly along its edges, where a
    neighbour that touches it would lie."""
    columns = _cuts(spot.left, spot.right)
    if _is_text(spot, len(mask)):
        count = min(MOST_LETTERS, -(-spot.width // max(1, spot.height // 3)))
        columns = np.linspace(spot.left, spot.right, count + 1).astype(int).tolist()
    for (top, bottom), (left, right) in product(pairwise(_cuts(spot.top, spot.bottom)), pairwise(columns)):
        if (part := mask[top:bottom, left:right]).any():
            box = Box.around(part)
            yield Box(top + box.top, left + box.left, top + box.bottom, left + box.right)


def _cuts(start: int, end: int) -> list[int]:
    return [start, end] if end - start < 5 else [start, start + 2, end - 2, end]


def _is_text(spot: Box, rows: int) -> bool:
    return spot.height <= max(4, LINE * rows)


def _absorb(moment: Moment, spot: Box, own: list[int], labels: NDArray[np.int_]) -> None:
    if not moment.changed.any():
        return
    text = _is_text(spot, len(labels))
    reach = (0, REACH * max(spot.height, 2)) if text else (spot.height, spot.width)
    # A letter's tail or accent may lie in the next row of cells.
    area = spot.grown(1, 0) if text else spot
    # A cell on an element's edge is known by its middle, which may be a neighbour's.
    explained = spread(np.isin(labels, own), 0, 1)
    unasked = np.s_[:] if text else spot.index
    explained[unasked] |= labels[unasked] == UNKNOWN
    while True:
        window = area.grown(*reach).index
        found = np.zeros_like(explained)
        found[window] = moment.changed[window] & explained[window]
        if not found.any():
            return
        moment.changed &= ~found
        moment.noise |= found
        wider = Box.holding([area, Box.around(found)])
        area = Box(area.top, wider.left, area.bottom, wider.right) if text else wider


def _own_labels(moment: Moment, spot: Box, labels: NDArray[np.int_]) -> list[int]:
    """Of the elements that hold much of the noise. Where the first take equalled the baseline nothing was
    asked, so the nearest answer on the line stands in."""
    for across in range(REACH * spot.height + 1 if _is_text(spot, len(labels)) else 1):
        near = spot.grown(0, across).index
        if (known := labels[near] != UNKNOWN).any():
            weights = np.bincount(labels[near][known], moment.unrest[near][known] + 0.001)
            return [int(label) for label in np.flatnonzero(weights >= OWN_SHARE * weights.max())]
    return []
