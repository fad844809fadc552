"""`farm doctor`."""

import click

from farm.cli import options
from farm.cli.terminal import print_json, print_table


@click.command()
@options.as_json
def doctor(as_json: bool) -> int:
    """Check what the farm needs on this machine.

    It tries the browser, its sandbox, the encoder, the fonts, Redis and the store, and names the remedy
    for each fault. It exits 3 when one of them would stop a recording.
    """
    from dataclasses import asdict

    from farm.errors import UnavailableError
    from farm.settings import load_settings
    from workers.cli.checks import examine

    findings = examine(load_settings())
    if as_json:
        print_json({"checks": [asdict(finding) for finding in findings]})
    else:
        print_table([[finding.state, finding.name, finding.message] for finding in findings])
    return UnavailableError.exit_code if any(finding.state == "error" for finding in findings) else 0
