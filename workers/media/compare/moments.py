"""The moments at which takes differ, one at a time, each with what changed and what is noise."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from itertools import combinations, pairwise

import numpy as np

from farm.model.recording import Media
from workers.media.compare.cells import Box, Mask, Pixels, Scores, exact_difference, lossy_difference, spread
from workers.media.compare.footage import Footage, Track
from workers.media.compare.shape import alike, within_jitter

# A take is the odd one out when it alone differs across this much of the picture, for this long, and the
# other take agrees with the baseline on this much of what the two takes dispute.
ODD_AREA, ODD_SECONDS, ODD_SHARE = 0.25, 0.5, 0.8
# A faint difference is placed where the score is at least this part of the highest.
FAINT_SHARE = 0.7


@dataclass
class Moment:
    """A still, or frames during which no take moves, or both. Times are the first take's."""

    start: float
    end: float
    size: tuple[int, int]
    changed: Mask
    """Where the takes agree with each other and not with the baseline."""
    noise: Mask
    """Where the takes disagree."""
    unrest: Scores
    """How much they disagree."""
    distances: list[int]
    """For each take, the number of cells that differ from the baseline."""
    clip: str | None = None
    still: Media | None = None
    pictures: Sequence[Pixels] = ()
    """Of a still: the baseline's, and that of the take nearest to it."""
    digests: Sequence[str] = ()
    faint: bool = False
    """The digests prove a difference that compression has all but erased, so its place is a guess."""


def moments(takes: Sequence[Footage]) -> Iterator[Moment]:
    """Stills come first. Frames that a still shows are not decoded: the still is exact."""
    stepped = all(take.recording.clock == "stepped" for take in takes)
    with ExitStack() as stack:
        tracks = {
            id: [stack.enter_context(closing(take.track(id))) for take in takes]
            for id in alike([take.clips for take in takes])
            if stepped or not takes[1].has_checkpoints
        }
        clips = [_Clip(takes[1].clips[id], its) for id, its in tracks.items()]
        for id in alike([take.stills for take in takes]):
            stills = [take.stills[id] for take in takes]
            if len({still.sha256 for still in stills}) > 1 and (moment := _of_stills(takes, stills)):
                for clip in clips:
                    clip.cover(moment, stills)
                yield moment
        for clip in clips:
            yield from clip.moving() if stepped else clip.ending()


def _of_stills(takes: Sequence[Footage], stills: Sequence[Media]) -> Moment | None:
    pictures = [take.pixels(still.id) for take, still in zip(takes, stills, strict=True)]
    scores = [exact_difference(*pair) for pair in combinations(pictures, 2)]
    if not any(score.any() for score in scores):
        return None
    at, (height, width) = stills[1].at_seconds or 0, pictures[0].shape
    moment = _weigh(scores, at, at, (width, height), lasting=True)
    moment.still, moment.pictures = stills[1], (pictures[0], pictures[1 + int(np.argmin(moment.distances))])
    return moment


def _weigh(
    scores: Sequence[Scores], start: float, end: float, size: tuple[int, int], lasting: bool
) -> Moment:
    """`scores`: the baseline against the first take, then against the second, then the takes."""
    masks = [score >= 1 for score in scores]
    distances = [int(mask.sum()) for mask in masks[:2]]
    if len(masks) == 1:
        return Moment(start, end, size, masks[0], np.zeros_like(masks[0]), scores[0], distances)
    first, second, noise = masks
    changed = first & second & ~noise
    # One take gone wrong, as when a style sheet did not load, must not excuse what the other shows.
    odd = noise & ~(second if distances[0] > distances[1] else first)
    if lasting and odd.any() and odd.sum() >= ODD_SHARE * noise.sum():
        box = Box.around(odd)
        if box.area >= ODD_AREA * odd.size and (first & second)[box.index].any():
            changed[box.index] = (first & second)[box.index]
            noise[box.index] = False
    return Moment(start, end, size, changed, noise, scores[2], distances)


class _Clip:
    def __init__(self, media: Media, tracks: Sequence[Track]) -> None:
        self._media, self._tracks = media, tracks
        self._covered: set[int] = set()

    def cover(self, moment: Moment, stills: Sequence[Media]) -> None:
        """If the still shows frames of this clip that differ, it speaks for them."""
        frame = round((moment.end - self._seconds(0)) * self._tracks[1].fps)
        together = len({(still.kind, still.tab, still.at_seconds) for still in stills}) == 1
        if not together or (stills[1].kind, stills[1].tab) != ("checkpoint", self._media.tab):
            return
        if 0 <= frame <= self._tracks[1].frames and len({it.digest(frame) for it in self._tracks}) > 1:
            start = max(track.held(frame)[0] for track in self._tracks)
            end = min(track.held(frame)[1] for track in self._tracks)
            self._covered.add(start)
            moment.clip, moment.start, moment.end = self._media.id, self._seconds(start), self._seconds(end)

    def moving(self) -> Iterator[Moment]:
        cuts = {frame for track in self._tracks for frame in track.starts}
        for start, end in pairwise([*sorted(cuts), max(track.frames for track in self._tracks)]):
            digests = [track.digest(start) for track in self._tracks]
            if len(set(digests)) > 1 and start not in self._covered:
                moment = self._decode([start] * len(digests), start, end, proof=True)
                if self._only_late(start, end, digests):
                    moment.changed, moment.noise = moment.noise, moment.changed
                yield moment

    def ending(self) -> Iterator[Moment]:
        """Real time is never the same twice, so of live clips only the last pictures can be compared."""
        lasts = [track.frames - 1 for track in self._tracks]
        if len({track.digest(track.frames) for track in self._tracks}) > 1:
            # Each clock has its own way to a JPEG, and so digests are no proof here.
            yield self._decode(lasts, lasts[1], lasts[1] + 1, proof=False)

    def _decode(self, frames: Sequence[int], start: int, end: int, proof: bool) -> Moment:
        digests = [track.digest(frame) for track, frame in zip(self._tracks, frames, strict=True)]
        pictures = [track.picture(frame) for track, frame in zip(self._tracks, frames, strict=True)]
        pairs = list(combinations(range(len(frames)), 2))
        scores = [lossy_difference(pictures[a], pictures[b]) * (digests[a] != digests[b]) for a, b in pairs]
        best = np.maximum.reduce(scores)
        # With two pictures among the takes there is one difference, which the digests have proved.
        faint = proof and len(set(digests)) == 2 and best.max() < 1
        if faint:
            likely = (best >= best.max() * FAINT_SHARE).astype(np.float32)
            scores = [likely * (digests[a] != digests[b]) for a, b in pairs]
        elif proof and len(set(digests)) == 3 and 0 < scores[2].max() < 1:
            # So is the noise proved, though two digits may look much alike.
            scores[2] = np.where(scores[2] >= scores[2].max() * FAINT_SHARE, np.float32(1), scores[2])
        lasting = not proof or end - start >= ODD_SECONDS * self._tracks[1].fps
        height, width = pictures[0][0].shape
        moment = _weigh(scores, self._seconds(start), self._seconds(end), (width, height), lasting)
        moment.clip, moment.digests, moment.faint = self._media.id, digests, bool(faint)
        if len(digests) == 3 and digests[1] == digests[2]:
            # Compression may put the same difference in other cells of each clip.
            moment.changed = np.maximum(scores[0], scores[1]) >= 1
        elif moment.noise.any():
            # It also smears noise into the cells around it, and leaves some of it under the threshold.
            moment.changed &= ~spread(moment.noise) & (scores[2] < np.minimum(scores[0], scores[1]) / 2)
        return moment

    def _only_late(self, start: int, end: int, digests: Sequence[str]) -> bool:
        """Both takes show one of the baseline's pictures at another time, and disagree about that time by
        nearly as much."""
        if len(digests) < 3 or digests[1] != digests[2]:
            return False
        before, first, second = self._tracks
        jitter = max(abs(a - b) for a, b in zip(first.held(start), second.held(start), strict=True))
        reach = within_jitter(jitter)
        return bool(jitter) and all(
            before.shows(digests[1], frame - reach, frame + reach) for frame in (start, end - 1)
        )

    def _seconds(self, frame: int) -> float:
        return round((self._media.at_seconds or 0) + frame / self._tracks[1].fps, 3)
