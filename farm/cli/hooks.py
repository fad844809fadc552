"""`farm hooks`."""

import click

from farm.cli import options
from farm.cli.terminal import print_json, print_table, say


@click.group()
def hooks() -> None:
    """Look into deploy webhooks."""


@hooks.command()
@click.argument("hook", required=False)
@click.option("--limit", type=click.IntRange(1, 1000), default=20, metavar="N", help="How many to list.")
@options.as_json
def deliveries(hook: str | None, limit: int, as_json: bool) -> None:
    """List recent deliveries, and why any was ignored or refused."""
    from farm.client import Client

    with Client() as client:
        found = client.deliveries(hook, limit)
    if as_json:
        print_json(found)
    elif not found.deliveries:
        say("Nothing has been delivered.")
    else:
        print_table(
            [
                [
                    it.outcome,
                    f"{it.at.astimezone():%F %T}",
                    it.hook,
                    it.reason or "  ".join(filter(None, (it.batch, it.branch, it.url))),
                ]
                for it in found.deliveries
            ]
        )
