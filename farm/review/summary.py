"""A batch as Markdown for a pull request."""

import re

from farm.model.result import BatchResult
from farm.review.findings import Finding, batch_problem, grouped_findings, tally

# Together these keep a summary under GitHub's 65,536 a comment, even at four bytes a character.
MAX_FINDINGS = 20
MAX_MEMBERS = 3
MAX_WARNINGS = 5
NAME_LENGTH = 100
SENTENCE_LENGTH = 240

# White space, controls, halves of surrogate pairs, and the marks that reorder text.
_NOT_PRINTED = re.compile(r"[\s\x00-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]+")


def markdown(batch: BatchResult) -> str:
    groups = grouped_findings(batch)
    counts = tally(groups)
    title = _code(batch.suite, NAME_LENGTH) if batch.suite else "Recordings"
    totals = ", ".join(f"{count:,} {status}" for status, count in counts.items())
    blocks = [f"### {title}: {totals or 'no jobs'}"]

    if problem := batch_problem(batch):
        blocks.append(f"> **Error:** {_code(problem, 2 * SENTENCE_LENGTH)}")
    blocks += [f"> **Warning:** {_code(text, SENTENCE_LENGTH)}" for text in batch.warnings[:MAX_WARNINGS]]
    if len(batch.warnings) > MAX_WARNINGS:
        blocks.append(f"> {len(batch.warnings) - MAX_WARNINGS:,} more warnings are in the report.")

    notable = [group for group in groups if group[0].status not in ("same", "recorded")]
    if notable:
        blocks.append("\n".join(map(_item, notable[:MAX_FINDINGS])))
    if left := sum(map(len, notable[MAX_FINDINGS:])):
        blocks.append(f"And {left:,} more, in the report.")

    footer = f"Batch {_code(batch.batch, NAME_LENGTH)}"
    if batch.baseline:
        footer += f", baseline {_code(batch.baseline, NAME_LENGTH)}"
    if counts.keys() & {"changed", "missing", "new"}:
        footer += f". To accept it: {_code(f'farm approve {batch.batch}', NAME_LENGTH)}"
    return "\n\n".join([*blocks, footer]) + "\n"


def _item(group: list[Finding]) -> str:
    first = group[0]
    names = ", ".join(_code(finding.label, NAME_LENGTH) for finding in group[:MAX_MEMBERS])
    if len(group) > MAX_MEMBERS:
        names += f" and {len(group) - MAX_MEMBERS:,} more"
    item = f"- **{first.status.capitalize()}** {names}"
    if first.status in ("broken", "failed", "changed", "flaky"):
        item += f"  \n  {_code(first.reason, SENTENCE_LENGTH)}"
    return item


def _code(text: str, limit: int) -> str:
    """A code span: the one place where no host makes links, mentions, references or emoji of text."""
    text = _NOT_PRINTED.sub(" ", text).replace("`", "'").strip()
    if len(text) > limit:
        text = text[: limit - 1] + "…"
    return f"`{text or ' '}`"
