"""The address rule: public addresses, and what FARM_ALLOW_HOSTS names. It does no I/O."""

import re
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_network
from typing import Self

from farm.errors import InputError
from farm.model.problems import shown
from farm.model.urls import HOST_AND_PORT, hostname

Address = IPv4Address | IPv6Address

# IPv6 prefixes whose last 32 bits are the IPv4 address that is really reached: mapped, and NAT64.
CARRY_IPV4 = (IPv6Network("::ffff:0:0/96"), IPv6Network("64:ff9b::/96"))
GLOBAL_UNICAST = IPv6Network("2000::/3")
# What `is_global` lets through, in some or all versions of Python.
NOT_PUBLIC = (
    IPv4Network("168.63.129.16/32"),  # Azure's host agent
    IPv4Network("192.0.0.0/24"),  # protocol assignments, among them Oracle Cloud's old metadata address
    IPv4Network("192.88.99.0/24"),  # 6to4 relays
    IPv4Network("224.0.0.0/4"),  # multicast
    IPv6Network("2001::/23"),  # protocol assignments, among them Teredo
    IPv6Network("2002::/16"),  # 6to4
    IPv6Network("3fff::/20"),  # documentation
)


def is_public(address: Address) -> bool:
    address = _reached(address)
    if address.version == 6 and address not in GLOBAL_UNICAST:
        return False
    return address.is_global and not any(address in network for network in NOT_PUBLIC)


def _reached(address: Address) -> Address:
    if any(address in prefix for prefix in CARRY_IPV4):
        return IPv4Address(address.packed[-4:])
    return address


def covers(pattern: str, host: str) -> bool:
    """Whether a lower-case host pattern names this host. `*` stands for any text within one label."""
    labels = map(re.escape, pattern.removesuffix(".").split("*"))
    return bool(re.fullmatch("[^.]*".join(labels), host.lower().removesuffix(".")))


@dataclass(frozen=True)
class Allowance:
    target: str | IPv4Network | IPv6Network
    port: int | None = None

    @classmethod
    def parse(cls, entry: str) -> Self:
        """Raises ValueError."""
        if "/" in entry or (entry.count(":") > 1 and not entry.startswith("[")):
            return cls(ip_network(entry, strict=False))
        parts = HOST_AND_PORT.fullmatch(entry)
        if not parts or not hostname(f"http://{entry.replace('*', 'x')}"):
            raise ValueError(entry)
        host, port = parts[1].lower(), int(parts[2]) if parts[2] else None
        if host.startswith("[") or re.fullmatch(r"[\d.*]+", host):
            return cls(ip_network(host.strip("[]")), port)
        return cls(host if "*" in host else hostname(f"http://{host}"), port)

    def names(self, host: str, port: int, address: Address) -> bool:
        if self.port not in (None, port):
            return False
        if isinstance(self.target, str):
            return covers(self.target, host)
        return _reached(address) in self.target


@dataclass(frozen=True)
class Rule:
    allowances: tuple[Allowance, ...] = ()

    @classmethod
    def parse(cls, allow_hosts: str) -> Self:
        allowances = []
        for entry in allow_hosts.replace(",", " ").split():
            try:
                allowances.append(Allowance.parse(entry))
            except ValueError:
                raise InputError(
                    f"FARM_ALLOW_HOSTS: {shown(entry.rpartition('@')[2])} is not a host, a host:port or a "
                    "CIDR. Write it like staging.internal,127.0.0.1:3000,10.0.0.0/8"
                ) from None
        return cls(tuple(allowances))

    def permits(self, host: str, port: int, address: Address) -> bool:
        """`address` is one that `host` resolved to, and is the one to dial."""
        return is_public(address) or any(each.names(host, port, address) for each in self.allowances)
