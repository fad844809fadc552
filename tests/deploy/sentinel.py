"""A master, its replica and a sentinel, which speak only TLS and each want a password."""

import contextlib

import redis

from tests.support.services import RedisServer, until

PASSWORD, SENTINEL_PASSWORD = "p@ss/w+rd=%41#?", "s&nt+nel/="


class TlsRedis(RedisServer):
    def __init__(self, certificate, password, configuration, *options):
        super().__init__()
        pem, key = certificate
        (self.folder / "conf").write_text(
            f"""bind 127.0.0.1
            port 0
            tls-port {self.port}
            tls-cert-file {pem}
            tls-key-file {key}
            tls-ca-cert-file {pem}
            tls-replication yes
            requirepass "{password}"
            {configuration}\n"""
        )
        self.options = options
        tls = {"ssl": True, "ssl_ca_certs": pem, "ssl_certfile": pem, "ssl_keyfile": key}
        self.client = redis.Redis("127.0.0.1", self.port, password=password, retry=None, protocol=2, **tls)

    def command(self):
        return [super().command()[0], self.folder / "conf", *self.options]


@contextlib.contextmanager
def replicated(certificate):
    data = f'save ""\nmasterauth "{PASSWORD}"\nrepl-diskless-sync-delay 0\n'
    with (
        TlsRedis(certificate, PASSWORD, data) as master,
        TlsRedis(certificate, PASSWORD, f"{data}replicaof 127.0.0.1 {master.port}") as replica,
    ):
        # A sentinel asks for replicas at once, and then only every ten seconds.
        until(lambda: replica.client.info()["master_link_status"] == "up")
        watch = f"""sentinel monitor main 127.0.0.1 {master.port} 1
            sentinel auth-pass main "{PASSWORD}"
            sentinel down-after-milliseconds main 2000
            sentinel failover-timeout main 10000"""
        with TlsRedis(certificate, SENTINEL_PASSWORD, watch, "--sentinel") as sentinel:
            until(lambda: sentinel.client.sentinel_slaves("main"))
            yield master, replica, sentinel
