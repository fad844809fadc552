"""`farm status`, `farm wait` and `farm fetch`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from farm.cli import options
from farm.cli.terminal import plural, print_json, print_line, print_table, say

if TYPE_CHECKING:
    from farm.client import Client


@click.command()
@click.argument("id", required=False)
@click.option(
    "--limit", type=click.IntRange(1, 200), default=20, metavar="N", help="How many batches to list."
)
@options.as_json
def status(id: str | None, limit: int, as_json: bool) -> None:
    """Show a batch or a job, or list recent batches."""
    from farm.cli.display import headline, job_rows, say_notices
    from farm.client import Client

    with Client() as client:
        if id is None:
            return _list_batches(client, limit, as_json)
        batch = client.status(id)
    if as_json:
        return print_json(batch)
    print_line(headline(batch))
    print_table(job_rows(batch.jobs, batch.missing))
    return say_notices(batch)


def _list_batches(client: "Client", limit: int, as_json: bool) -> None:
    from farm.cli.display import tally

    page = client.batches(limit)
    if as_json:
        print_json(page)
    elif not page.batches:
        say("There are no batches yet.")
    else:
        print_table(
            [
                [
                    b.state,
                    b.batch,
                    f"{b.created_at.astimezone():%F %R}" if b.created_at else "",
                    b.suite or "",
                    b.baseline or "",
                    tally(b),
                ]
                for b in page.batches
            ]
        )


@click.command()
@click.argument("id")
@options.timeout
@options.as_json
def wait(id: str, timeout: float | None, as_json: bool) -> int:
    """Wait until a batch or a job has ended.

    The exit code says how it went. Ctrl-C and --timeout end only the waiting.
    """
    from farm.cli.display import Display, conclude
    from farm.client import Client

    with Client() as client, Display() as display:
        batch = client.wait(id, timeout, watcher=display)
    return conclude(batch, as_json)


@click.command()
@click.argument("id")
@options.output("recordings/BATCH")
@click.option("--links", is_flag=True, help="Print a signed link to each clip, and download nothing.")
@options.reports
@options.as_json
def fetch(
    id: str, output: Path | None, links: bool, junit: Path | None, summary: Path | None, as_json: bool
) -> int:
    """Download a batch's or a job's files.

    Every file is checked against its digest, and a review page is written beside them. Running it
    again resumes. Files that are already in DIR are never overwritten.
    """
    from farm.cli.display import Display, announce, clips
    from farm.client import Client
    from farm.model.result import ENDED

    if links and (output or junit or summary):
        raise click.UsageError("--links writes no files, so it does not go with -o, --junit or --summary.")
    with Client() as client:
        if links:
            batch, code = client.links(id), 0
            for clip in [] if as_json else clips(batch.jobs):
                print_line(clip.url or "")
        else:
            with Display() as display:
                batch = delivered = client.fetch(id, output, junit=junit, summary=summary, watcher=display)
            announce(delivered, as_json)
            code = 1 if delivered.unfetched else 0
    if batch.state not in ENDED:
        left = sum(job.state not in ENDED for job in batch.jobs)
        say(f"The batch is still {batch.state}, with {plural(left, 'job')} to go: farm wait {id}", "warning")
    if as_json:
        print_json(batch)
    return code
