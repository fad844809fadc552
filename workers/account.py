"""A run's result as users get it: on the clips' timeline, with no secrets, and of bounded size."""

from urllib.parse import urlsplit

from farm.model.recording import Failure, PageMessage, Recording
from farm.model.urls import DEFAULT_PORTS
from workers.browser.visit import Visit
from workers.media.stills import flat_shade
from workers.terms import Guard

LONGEST_MESSAGE = 2_000
LONGEST_OUTPUT = 200_000
# Fewer than this are lost by any busy page, and nobody would see them.
NOTICEABLE_LOSS = 3


def account(draft: Recording, visit: Visit, failure: Failure | None, guard: Guard | None) -> Recording:
    refusals = guard.refusals() if guard else {}
    recorder, journal, fps = visit.recorder, visit.window.journal, visit.clock.fps

    def text(value: str, limit: int = LONGEST_MESSAGE) -> str:
        clean = visit.secrets.scrub(value).encode(errors="replace").decode()
        return clean if len(clean) <= limit else f"{clean[:limit]}… (cut at {limit} characters)"

    def maybe(value: str | None, limit: int = LONGEST_MESSAGE) -> str | None:
        return value and text(value, limit)

    def at(seconds: float | None) -> float | None:
        return None if seconds is None else round(max(0, seconds - (recorder.zero or 0) / fps), 3)

    def messages(entries: list[PageMessage]) -> list[PageMessage]:
        return [
            it.model_copy(
                update={"at_seconds": at(it.at_seconds), "message": text(it.message), "url": maybe(it.url)}
            )
            for it in entries
        ]

    warnings = [*journal.warnings, *refusals.values()]
    if visit.clock.frames_lost >= NOTICEABLE_LOSS:
        warnings.append(
            f"About {visit.clock.frames_lost} frames were lost, as the page or the machine was too busy to "
            f"draw {fps} a second. `clock: stepped` loses none."
        )
    failure = _cause(failure, draft, recorder.error, guard, refusals)
    picture = recorder.pictures.get(visit.tab.number) if visit.window.tabs else None
    return draft.model_copy(
        update={
            "final_url": maybe(draft.final_url),
            "title": maybe(draft.title),
            "error": failure and failure.model_copy(update={"message": text(failure.message)}),
            "warnings": [text(warning) for warning in warnings],
            "media": [
                it.model_copy(update={"at_seconds": at(it.at_seconds)})
                for it in sorted(recorder.shelf.media, key=lambda it: it.kind != "video")
            ],
            "steps": [
                it.model_copy(
                    update={
                        "label": text(it.label),
                        "output": maybe(it.output, LONGEST_OUTPUT),
                        "at_seconds": at(it.at_seconds),
                        "duration_seconds": round(it.duration_seconds, 3),
                    }
                )
                for it in draft.steps
            ],
            "console_errors": messages(journal.entries["console errors"]),
            "page_errors": messages(journal.entries["page errors"]),
            "failed_requests": messages(journal.entries["failed requests"]),
            "blank": picture is not None and flat_shade(picture) is not None,
            "frames_lost": visit.clock.frames_lost,
            "stage_seconds": {stage: round(seconds, 3) for stage, seconds in draft.stage_seconds.items()},
        }
    )


def _cause(
    failure: Failure | None,
    draft: Recording,
    unwritten: Exception | None,
    guard: Guard | None,
    refusals: dict[str, str],
) -> Failure | None:
    if unwritten:
        also = f" The job had failed too. {failure.message}" if failure else ""
        return Failure(code="encode_failed", message=f"A clip could not be written: {unwritten}.{also}")
    if guard and failure and failure.code == "navigation_failed" and draft.final_url:
        url = urlsplit(draft.final_url)
        address = f"{url.hostname}:{url.port or DEFAULT_PORTS.get(url.scheme)}"
        if cause := guard.failure(address):
            failure.message = failure.message.replace("ERR_SOCKS_CONNECTION_FAILED", cause)
        if refusal := refusals.get(address):
            return Failure(code="egress_refused", message=refusal, step=failure.step)
    return failure
