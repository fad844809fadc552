"""Differences that need no pictures: which clips and stills there are, how large and how long."""

from collections.abc import Iterator, Mapping, Sequence

from farm.model.recording import Media
from farm.model.verdict import Difference
from workers.media.compare.footage import Footage

Shelves = Sequence[Mapping[str, Media]]


def alike(shelves: Shelves) -> list[str]:
    """The ids that every take has, in one size and at one rate."""
    return [id for id in shelves[1] if len({_form(shelf.get(id)) for shelf in shelves}) == 1]


def within_jitter(jitter: int) -> int:
    """How many frames off the baseline may be, given how many the takes are off each other. Two takes show
    only part of the spread."""
    return 3 * jitter


def describe(media: Media) -> str:
    if media.kind == "video":
        parts = [f"take {media.take}"] * (media.take != 1) + [f"tab {media.tab}"] * (media.tab != 1)
        return f"the clip of {', '.join(parts)}" if parts else "the clip"
    return f"{media.kind} {media.name or media.id.removeprefix('screenshot-')}"


def shape_differences(takes: Sequence[Footage]) -> Iterator[tuple[Difference, bool]]:
    """Each comes with whether it is noise."""
    for shelves in ([take.clips for take in takes], [take.stills for take in takes]):
        for id, media in {id: media for shelf in shelves for id, media in shelf.items()}.items():
            before, *forms = (_form(shelf.get(id)) for shelf in shelves)
            if other := [form for form in forms if form != before]:
                name = describe(media)
                if not before:
                    summary = f"The baseline lacks {name}"
                elif not other[0]:
                    summary = f"The recording lacks {name}"
                else:
                    summary = f"The format of {name} is {other[0]}, and was {before}"
                yield _at(media, summary, media.at_seconds or 0, media.step), len(set(forms)) > 1
    if all(take.recording.clock == "stepped" for take in takes):
        yield from _lengths(takes)


def _lengths(takes: Sequence[Footage]) -> Iterator[tuple[Difference, bool]]:
    for id in alike([take.clips for take in takes]):
        media = takes[1].clips[id]
        fps = media.fps or 1
        before, *lengths = (round((take.clips[id].duration_seconds or 0) * fps) for take in takes)
        if other := [length for length in lengths if length != before]:
            off = min(abs(length - before) for length in lengths)
            summary = (
                f"The length of {describe(media)} is {other[0] / fps:.2f} s, and was {before / fps:.2f} s"
            )
            at = round((media.at_seconds or 0) + (min(before, other[0]) - 1) / fps, 3)
            noise = off <= within_jitter(max(lengths) - min(lengths))
            yield _at(media, summary, at, takes[1].step_at(at)), noise


def _form(media: Media | None) -> str | None:
    if not media:
        return None
    return f"{media.width}x{media.height}" + (f" at {media.fps} fps" if media.fps else "")


def _at(media: Media, summary: str, seconds: float, step: int | None) -> Difference:
    return Difference(
        summary=summary,
        at_seconds=seconds,
        step=step,
        checkpoint=media.name if media.kind == "checkpoint" else None,
        clip=media.id if media.kind == "video" else None,
    )
