"""`farm run` and `farm submit`."""

from typing import TYPE_CHECKING, Any

import click

from farm.cli import options
from farm.cli.terminal import plural, print_json, print_line, print_table, say

if TYPE_CHECKING:
    from farm.model.plan import Plan


@click.command()
@options.batch
@options.output("the job's outputDir, else recordings/BATCH")
@options.reports
@options.slots
@options.timeout
@options.job_flags
@options.as_json
def run(
    inputs: tuple[str, ...],
    batch_keys: dict[str, Any],
    job_keys: dict[str, Any],
    dry_run: bool,
    as_json: bool,
    **given: Any,
) -> int:
    """Record, fetch the clips and write a review page.

    INPUT is a URL, a job, a suite, a URL list, a sitemap, or - for standard input. With no farm
    configured, a private one runs for as long as this does. Ctrl-C or --timeout cancels the batch and
    still reports what finished. With --junit, a suite that has no baseline fails.
    """
    from farm.cli.display import Display, announce, cancel_on_signal, conclude
    from farm.client import Client

    with Client() as client:
        submission = client.read(*inputs, **batch_keys, **job_keys)
        if dry_run:
            return _list(client.plan(submission), as_json)
        with cancel_on_signal() as cancel, Display(cancel) as display:
            batch = client.run(submission, watcher=display, **given)
    code = conclude(batch, as_json)
    # Approving a cancelled batch drops no missing job.
    dropped = batch.missing and batch.state != "cancelled"
    if batch.baseline and (dropped or any(job.verdict in ("new", "changed") for job in batch.jobs)):
        say(f"To make this the baseline: farm approve {batch.batch}")
    announce(batch, as_json)
    return code


@click.command()
@options.batch
@click.option("--wait", is_flag=True, help="Wait until the batch has ended.")
@click.option("--idempotency-key", metavar="KEY", help="Submitting with this key again gives the same batch.")
@click.option("--callback", metavar="URL", help="The server posts here when the batch has ended.")
@options.job_flags
@options.as_json
def submit(
    inputs: tuple[str, ...],
    batch_keys: dict[str, Any],
    job_keys: dict[str, Any],
    dry_run: bool,
    wait: bool,
    idempotency_key: str | None,
    callback: str | None,
    as_json: bool,
) -> int:
    """Queue a batch on a running farm, and print its id.

    INPUT is a URL, a job, a suite, a URL list, a sitemap, or - for standard input.
    """
    from farm.client import Client

    with Client() as client:
        submission = client.read(*inputs, **batch_keys, **job_keys)
        if dry_run:
            return _list(client.plan(submission), as_json)
        id = client.submit(submission, idempotency_key=idempotency_key, callback=callback)
        if not as_json:
            print_line(id)
        if wait:
            from farm.cli.display import Display, conclude

            with Display() as display:
                batch = client.wait(id, watcher=display)
            return conclude(batch, as_json)
        if as_json:
            print_json(client.status(id))
    return 0


def _list(plan: "Plan", as_json: bool) -> int:
    jobs = [
        {
            "name": p.name,
            "url": p.job.url,
            "device": p.job.device,
            "clock": p.job.clock,
            "identity": p.identity,
        }
        for p in plan.jobs
    ]
    if as_json:
        print_json({"jobs": jobs, "warnings": plan.warnings})
    else:
        print_table([[job[key] or "" for key in ("name", "device", "clock", "url")] for job in jobs])
    for warning in plan.warnings:
        say(warning, "warning")
    say(f"Would record {plural(len(jobs), 'job')}" + (", after logging in." if plan.login else "."))
    return 0
