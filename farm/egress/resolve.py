"""From a host to the addresses that may be dialled. A name is resolved once, so DNS cannot swap it later."""

import socket
from ipaddress import ip_address

from farm.egress.rule import Rule
from farm.errors import FarmError


class RefusedError(FarmError):
    def __init__(self, host: str, port: int) -> None:
        place = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
        super().__init__(
            f"The farm did not connect to {place}, since that is not a public address. "
            f"To allow it, add {place} to FARM_ALLOW_HOSTS on the farm's workers and server."
        )


def permitted_addresses(rule: Rule, host: str, port: int) -> list[str]:
    """Raises RefusedError when there is none, and OSError when the name is unknown."""
    # Browsers take every name under `localhost` for loopback, and not every resolver does.
    name = "localhost" if host.lower().removesuffix(".").endswith(".localhost") else host
    try:
        answers = socket.getaddrinfo(name, port, type=socket.SOCK_STREAM)
    except ValueError:
        raise socket.gaierror(socket.EAI_NONAME, "Not a host name") from None
    # IPv4 first: a machine without it fails at once, while broken IPv6 often fails only by a timeout.
    found = sorted(dict.fromkeys(ip_address(each[4][0]) for each in answers), key=lambda it: it.version)
    if permitted := [str(address) for address in found if rule.permits(host, port, address)]:
        return permitted
    raise RefusedError(host, port)
