"""The results, printed and as JSON."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from benchmarks.throughput.quality import Quality
from benchmarks.throughput.trial import Figures

PEERS = ("playwright", "agent-browser")
HEADINGS = (
    "at once,clips/min,CPU s,busy,frames,length s,still dB,moving dB,kB,PSS MB,x peer,CPU x peer,x strained"
)


@dataclass(frozen=True)
class Result:
    site: str
    workload: str
    contender: str
    best: Figures
    quality: Quality
    trials: list[Figures]


def ratios(result: Result, results: list[Result]) -> tuple[float, float] | None:
    """Its rate over the faster peer's, and the thriftier peer's CPU over its own."""
    peers = [peer.best for peer in _peers(result, results)]
    if not any(peer.clips_per_minute for peer in peers):
        return None
    return (
        result.best.clips_per_minute / max(peer.clips_per_minute for peer in peers),
        min(peer.cpu_seconds for peer in peers) / result.best.cpu_seconds,
    )


def strained_ratio(result: Result, results: list[Result]) -> float | None:
    """Its rate over the highest that a peer reached in any trial, however many frames that lost."""
    rates = [trial.clips_per_minute for peer in _peers(result, results) for trial in peer.trials]
    return result.best.clips_per_minute / max(rates) if any(rates) else None


def _peers(result: Result, results: list[Result]) -> list[Result]:
    rivals = () if result.contender in PEERS else PEERS
    return [
        it
        for it in results
        if it.contender in rivals and (it.site, it.workload) == (result.site, result.workload)
    ]


def means(results: list[Result]) -> dict[str, float]:
    """For each of the farm's contenders, the geometric mean of its ratios to the faster peer."""
    found: dict[str, list[float]] = {}
    for result in results:
        if pair := ratios(result, results):
            found.setdefault(result.contender, []).append(pair[0])
    return {name: geometric_mean(values) if all(values) else 0 for name, values in found.items()}


def show(results: list[Result]) -> None:
    table = Table("site", "workload", "contender", box=box.MARKDOWN)
    for heading in HEADINGS.split(","):
        table.add_column(heading, justify="right")
    for result in results:
        it, quality = result.best, result.quality
        rate, cpu = ratios(result, results) or (None, None)
        cells = [
            *[(it.concurrency, "d"), (it.clips_per_minute, ".1f"), (it.cpu_seconds, ".2f"), (it.busy, ".0%")],
            *[
                (it.frames, ".0%"),
                (it.length_seconds, ".1f"),
                (quality.still, ".1f"),
                (quality.moving, ".1f"),
            ],
            *[
                (it.size_bytes / 1e3 or None, ".0f"),
                (it.peak_bytes / 1e6, ".0f"),
                (rate, ".2f"),
                (cpu, ".2f"),
            ],
            (strained_ratio(result, results), ".2f"),
        ]
        texts = ("" if value is None else format(value, style) for value, style in cells)
        table.add_row(result.site, result.workload, result.contender + " *" * bool(it.problem), *texts)
    Console(width=200, markup=False).print(table)
    for result in results:
        if problem := result.best.problem:
            print(f"* {result.contender}, {result.site} {result.workload}: {problem}")
    for contender, mean in means(results).items():
        print(f"{contender}: {mean:.2f} times the faster peer, as a geometric mean")


def save(results: list[Result], conditions: dict[str, Any], file: Path) -> None:
    rows = []
    for result in results:
        rate, cpu = ratios(result, results) or (None, None)
        rows.append(
            asdict(result)
            | {"ratio": rate, "cpu_ratio": cpu, "strained_ratio": strained_ratio(result, results)}
        )
    document = {"formatVersion": 1, **conditions, "geometric_means": means(results), "results": rows}
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(document, indent=1) + "\n")


def saved_concurrencies(file: Path) -> dict[str, int]:
    rows = json.loads(file.read_text())["results"]
    return {f"{it['contender']}:{it['workload']}:{it['site']}": it["best"]["concurrency"] for it in rows}
