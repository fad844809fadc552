"""`farm token`."""

import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from farm.cli import options
from farm.cli.terminal import print_json, print_line, print_table, say
from farm.errors import InputError

if TYPE_CHECKING:
    from farm.backends.tokens import Tokens
    from farm.model.server import Scope


@click.group()
def token() -> None:
    """Create, list and revoke the server's tokens.

    These need the farm's store, so run them where the server's settings are set.
    """


@token.command()
@click.option(
    "--scope",
    type=click.Choice(["read", "write", "control"]),
    required=True,
    help="read: look and fetch. write: also submit, cancel and approve. control: also browser sessions.",
)
@click.option("--name", default="", metavar="TEXT", help="Who or what it is for.")
@options.as_json
def create(scope: "Scope", name: str, as_json: bool) -> None:
    """Print a new token. Only its digest is kept."""
    if len(name) > 100 or not name.isprintable():
        raise click.BadParameter("must be one line of at most 100 characters.", param_hint="--name")
    with _tokens() as (tokens, store):
        secret, made = tokens.create(scope, name)
    say(f"Created {scope} token {made.id} for the farm whose store is {store}. It is shown only this once.")
    if as_json:
        print_json(made.model_dump(mode="json") | {"token": secret})
    else:
        print_line(secret)


@token.command("list")
@options.as_json
def list_tokens(as_json: bool) -> None:
    """List the tokens, without their secrets."""
    with _tokens() as (tokens, store):
        found = tokens.all()
    if as_json:
        print_json({"tokens": [each.model_dump(mode="json") for each in found]})
    elif found:
        print_table([[it.id, it.scope, f"{it.created_at.astimezone():%F %R}", it.name] for it in found])
    else:
        say(f"There are no tokens in {store}.")


@token.command()
@click.argument("id")
def revoke(id: str) -> None:
    """End a token, with its sign-ins and signed links.

    ID is from `farm token list`, or is the token itself.
    """
    with _tokens() as (tokens, _):
        say(f"Revoked {tokens.revoke(id).id}.")


@contextlib.contextmanager
def _tokens() -> Iterator[tuple["Tokens", str]]:
    from farm.backends.tokens import Tokens
    from farm.embedded.hold import attach
    from farm.operations.direct import connect
    from farm.settings import load_settings

    settings = load_settings()
    if settings.api_url and not settings.store:
        # Unless it is this machine's `farm up`, that server would never see the token.
        if not (hold := attach(settings)):
            raise InputError(
                "Tokens are kept in the farm's store, and FARM_API_URL does not lead there. Run this where "
                "the server's settings are set, or unset FARM_API_URL for this machine's own farm."
            )
        hold.close()
    with contextlib.closing(connect(settings)) as operations:
        yield Tokens(operations.state.store), settings.store_location
