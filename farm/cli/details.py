"""A recording as the result of an agent's tool call: a short `text`, and `details` to show."""

import re
from typing import Any

from farm.cli.terminal import one_line, plural
from farm.model.recording import Recording


def tool_result(recording: Recording, url: str) -> dict[str, Any]:
    clips = [media for media in recording.media if media.kind == "video"]
    seconds = max((clip.duration_seconds or 0 for clip in clips), default=0)
    text = f"Recorded {plural(len(clips), 'clip')} of {url} ({seconds:.1f} s)."
    if error := recording.error:
        text += f" {one_line(error.message)}"
    steps = [
        f"{step.step}. {_code(step.label)} at {step.at_seconds:.1f} s"
        + ("" if step.ok else ", failed")
        + (f": {_code(step.output)}" if step.output else "")
        for step in recording.steps
    ]
    messages = [*recording.page_errors, *recording.console_errors, *recording.failed_requests]
    sections = {
        "Result": [_code(text)],
        "Clips": [f"- {_code(clip.path or clip.file_name)} ({clip.width}x{clip.height})" for clip in clips],
        "Steps": steps,
        "Errors on the page": [f"- {m.at_seconds:.1f} s: {_code(m.message)}" for m in messages],
        "Warnings": [f"- {_code(warning)}" for warning in recording.warnings],
    }
    expanded = "\n\n".join(
        f"**{title}**\n\n" + "\n".join(lines) for title, lines in sections.items() if lines
    )
    media = [clip.model_dump(mode="json", exclude_none=True) for clip in clips]
    return {
        "text": text,
        "details": {"expandedText": expanded, "presentationFormat": "markdown", "media": media},
    }


def _code(text: str) -> str:
    """Words from a page, as a code span that they cannot break out of."""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {one_line(text)} {fence}"
