"""`farm worker`."""

import click

from farm.cli import options


@click.command()
@options.slots
def worker(slots: int | None) -> int:
    """Run jobs from a shared farm's queue.

    It needs FARM_REDIS_URL and FARM_STORE. SIGTERM lets running jobs finish; SIGQUIT hands them back.
    """
    from farm.errors import UnavailableError
    from farm.settings import load_settings

    settings = load_settings()
    if not settings.redis_url:
        raise UnavailableError(
            "A worker needs FARM_REDIS_URL and FARM_STORE. On one machine, `farm run` starts its own workers."
        )
    from workers.worker import run

    return run(settings, slots)
