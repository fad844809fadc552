"""`farm serve` and `farm up`."""

import click

from farm.cli import options
from farm.cli.terminal import print_line, say
from farm.errors import InputError, UnavailableError

host = click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    metavar="ADDRESS",
    help="0.0.0.0 lets other machines in.",
)
port = click.option(
    "--port",
    type=click.IntRange(0, 65_535),
    default=8000,
    show_default=True,
    metavar="N",
    help="0 takes any free one.",
)


@click.command()
@host
@port
@click.option(
    "--metrics-port",
    type=click.IntRange(1, 65_535),
    metavar="N",
    help="Also serve /metrics here, with no token.",
)
def serve(host: str, port: int, metrics_port: int | None) -> None:
    """Serve a shared farm's API, pages and hooks.

    It needs FARM_REDIS_URL and FARM_STORE, and prints its address. Callers need a token from
    `farm token create`.
    """
    from farm.settings import load_settings

    settings = load_settings()
    if not settings.redis_url:
        raise UnavailableError(
            "A server needs FARM_REDIS_URL and FARM_STORE. On one machine, `farm up` starts everything."
        )
    from farm.api.server import Server, listen, local_url
    from farm.api.services import Services
    from farm.logs import configure

    configure(settings)
    server = Server(Services(settings))
    with listen(host, port) as listener:
        if metrics_port:
            server.export_metrics(metrics_port)
        print_line(local_url(listener))
        server.run(listener)


@click.command()
@host
@port
@options.slots
def up(host: str, port: int, slots: int | None) -> None:
    """Run a whole farm on this machine: server, Redis and workers.

    It prints a link that opens signed in. Other commands on this machine use this farm until Ctrl-C.
    """
    from farm.api.server import Server, listen, local_url
    from farm.api.services import Services
    from farm.capacity import default_slots
    from farm.embedded import hold as embedded
    from farm.logs import configure
    from farm.settings import load_settings

    settings = load_settings().model_copy(update={"api_url": None})
    if settings.redis_url:
        raise InputError(
            "FARM_REDIS_URL names a shared farm, and `farm up` starts one of its own. "
            "Unset it, or run `farm serve` and `farm worker`."
        )
    configure(settings.model_copy(update={"log_format": "text"}))
    with listen(host, port) as listener, embedded.start(settings, slots=0) as hold:
        server = Server(Services(hold.settings))
        hold.wish(slots or default_slots())
        url = (settings.public_url or local_url(listener)).rstrip("/")
        say(f"The farm is up at {url}, until Ctrl-C. This link opens it signed in:")
        print_line(url + server.invitation("farm up"))
        server.run(listener, hold.check)
