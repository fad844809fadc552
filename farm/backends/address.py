"""FARM_REDIS_URL, read once for both of the libraries that connect to it."""

from dataclasses import dataclass, field, replace
from urllib.parse import parse_qsl, unquote, urlsplit

from farm.errors import InputError
from farm.settings import Settings

_SCHEMES = ("redis", "rediss", "unix", "sentinel", "sentinels")
_OPTIONS = ("db", "ssl_ca_certs", "ssl_certfile", "ssl_keyfile", "ssl_cert_reqs", "sentinel_password")


@dataclass(frozen=True)
class RedisAddress:
    hosts: list[tuple[str, int]]
    socket: str | None
    master: str | None
    """With Sentinel, `hosts` are the sentinels."""
    db: int
    username: str | None
    password: str | None = field(repr=False)
    sentinel_password: str | None = field(repr=False)
    tls: dict[str, str] | None

    def __str__(self) -> str:
        return self.socket or ",".join(f"{host}:{port}" for host, port in self.hosts)

    @property
    def tls_options(self) -> dict[str, object]:
        return {} if self.tls is None else {"ssl": True, **self.tls}

    @property
    def sentinel_options(self) -> dict[str, object]:
        # Never the master's password: a sentinel that has none refuses to be given one.
        return {"password": self.sentinel_password, **self.tls_options}


def redis_address(settings: Settings) -> RedisAddress:
    address = parse_address(settings.redis_url or "")
    if settings.embedded:
        return address
    return replace(
        address,
        password=settings.redis_password or address.password,
        sentinel_password=settings.redis_sentinel_password or address.sentinel_password,
    )


def parse_address(url: str) -> RedisAddress:
    try:
        return _parse(url)
    except ValueError:
        # The cause is left out, since it may quote the password.
        raise InputError(
            "FARM_REDIS_URL is not valid. Write redis://[:password@]host[:port][/db], rediss://… for TLS, "
            "unix:///path or sentinel://host:port,host:port/master. "
            f"Its query may set {', '.join(_OPTIONS)}."
        ) from None


def _parse(url: str) -> RedisAddress:
    parts = urlsplit(url)
    options = dict(parse_qsl(parts.query))
    sentinel, unix = parts.scheme.startswith("sentinel"), parts.scheme == "unix"
    path = unquote(parts.path)
    master, _, db = path[1:].partition("/") if sentinel else (None, "", "" if unix else path[1:])
    nodes = [] if unix else [urlsplit("//" + node) for node in parts.netloc.rpartition("@")[2].split(",")]
    if parts.scheme not in _SCHEMES or options.keys() - _OPTIONS or master == "" or (unix and not path):
        raise ValueError
    tls = {name: value for name, value in options.items() if name.startswith("ssl_")}
    return RedisAddress(
        hosts=[(node.hostname or "localhost", node.port or (26379 if sentinel else 6379)) for node in nodes],
        socket=path if unix else None,
        master=master,
        db=int(db or options.get("db", "0")),
        username=unquote(parts.username or "") or None,
        password=unquote(parts.password or "") or None,
        sentinel_password=options.get("sentinel_password"),
        tls={"ssl_cert_reqs": "required", **tls} if parts.scheme in ("rediss", "sentinels") else None,
    )
