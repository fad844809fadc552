"""`farm approve`, `farm cancel`, `farm retry` and `farm prune`."""

import shlex

import click

from farm.cli import options
from farm.cli.terminal import plural, print_json, print_table, say


@click.command()
@click.argument("ids", nargs=-1, required=True, metavar="ID...")
@click.option("--baseline", metavar="NAME", help="Default: the one that the batch was compared with.")
@click.option("--undo", is_flag=True, help="Put back what the latest approval of ID replaced.")
@options.as_json
def approve(ids: tuple[str, ...], baseline: str | None, undo: bool, as_json: bool) -> None:
    """Make recordings the baseline.

    ID is a batch, or one or more jobs of one batch. Broken jobs are skipped and listed.
    """
    from farm.client import Client

    if undo and len(ids) > 1:
        raise click.UsageError("--undo takes one ID. For an approval of several jobs, give their batch's.")
    with Client() as client:
        done = (
            client.undo_approval(ids[0], baseline=baseline)
            if undo
            else client.approve(*ids, baseline=baseline)
        )
    print_table([["skipped", job.id, job.name, job.reason] for job in done.skipped], err=True)
    where = f"baseline {done.baseline}" + (f" of {done.suite}" if done.suite else "")
    if undo:
        say(f"Put back {plural(len(done.approved) + len(done.removed), 'job')} in {where}.")
    else:
        dropped = f", and dropped {len(done.removed)} missing" if done.removed else ""
        say(f"Approved {plural(len(done.approved), 'job')} as {where}{dropped}.")
        if done.approved or done.removed:
            words = [done.batch if len(ids) > 1 else ids[0], *(["--baseline", baseline] if baseline else [])]
            say(f"To take it back: farm approve {shlex.join(words)} --undo")
    if as_json:
        print_json(done)


@click.command()
@click.argument("id")
@options.as_json
def cancel(id: str, as_json: bool) -> None:
    """Cancel a batch or a job.

    Running jobs stop and still deliver their clips.
    """
    from farm.client import Client

    with Client() as client:
        count = client.cancel(id)
        say(f"Cancelled {plural(count, 'job')}." if count else "Nothing was left to cancel.")
        if as_json:
            print_json(client.status(id))


@click.command()
@click.argument("id")
@options.as_json
def retry(id: str, as_json: bool) -> None:
    """Queue failed and cancelled jobs again."""
    from farm.client import Client

    with Client() as client:
        count = client.retry(id)
        say(f"Queued {plural(count, 'job')} again: farm wait {id}" if count else "Nothing has failed.")
        if as_json:
            print_json(client.status(id))


@click.command()
@click.option("--dry-run", is_flag=True, help="Count, and delete nothing.")
@options.as_json
def prune(dry_run: bool, as_json: bool) -> None:
    """Delete old batches from the store.

    Old means that it ended more than FARM_RETENTION_DAYS ago. Files that a baseline uses are kept.
    """
    from farm.client import Client

    with Client() as client:
        pruned = client.prune(dry_run=dry_run)
    what = f"{plural(pruned.batches, 'batch')} and {plural(pruned.files, 'file')}"
    say(f"{'Would delete' if dry_run else 'Deleted'} {what} ({pruned.size_bytes / 1e6:.1f} MB).")
    if as_json:
        print_json(pruned)
