"""Real Redis, S3 and worker processes for tests."""

import contextlib
import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import pytest
import redis

from farm.operations.direct import connect
from farm.settings import Settings


def until(condition, seconds=90, what=None):
    """Wait for a true value, and return it."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what() if what else condition}"
        time.sleep(0.03)
    return value


def free_port():
    """One below the range that outgoing connections take, with a free twin 10,000 above for SeaweedFS."""
    while True:
        port = 10_000 + secrets.randbelow(10_000)
        with contextlib.suppress(OSError), socket.socket() as first, socket.socket() as twin:
            first.bind(("127.0.0.1", port))
            twin.bind(("127.0.0.1", port + 10_000))
            return port


def program(*names):
    """A missing service skips its tests on a developer's machine, and fails them in CI."""
    path = os.pathsep.join([os.environ.get("PATH", ""), str(Path(sys.executable).parent)])
    for name in names:
        if found := shutil.which(name, path=path):
            return found
    return (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is missing; run `make test`")


class Service:
    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="service-"))
        self.port = free_port()
        self.process = None

    def start(self):
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(
                self.command(), env={**os.environ, **self.env}, stdout=log, stderr=log, cwd=self.folder
            )
        until(self.answers, what=(self.folder / "log").read_text)

    def stop(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        self.stop()
        shutil.rmtree(self.folder)


class RedisServer(Service):
    def __init__(self, *options):
        super().__init__()
        self.env = {}
        self.options = options
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.client = redis.Redis(port=self.port, host="127.0.0.1", decode_responses=True, retry=None)

    def command(self):
        server = program("redis-server", "valkey-server")
        return [server, "--bind", "127.0.0.1", "--port", str(self.port), "--save", "", *self.options]

    def answers(self):
        with contextlib.suppress(redis.RedisError):
            return self.client.ping()


class S3Server(Service):
    bucket = "farm"

    def __init__(self):
        super().__init__()
        self.url = f"http://127.0.0.1:{self.port}"
        self.env = {
            "AWS_ENDPOINT_URL": self.url,
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": secrets.token_hex(16),
            "AWS_DEFAULT_REGION": "us-east-1",
        }
        self.ports = [f"-{part}.port={free_port()}" for part in ("master", "volume", "filer")]

    def command(self):
        options = (
            "-ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -master.volumeSizeLimitMB=64 "
            "-volume.max=0 -volume.preStopSeconds=0 -s3 -s3.port.iceberg=0"
        )
        weed = program("weed")
        return [weed, "server", f"-dir={self.folder}", *options.split(), f"-s3.port={self.port}", *self.ports]

    def answers(self):
        from botocore.config import Config
        from botocore.exceptions import BotoCoreError, ClientError
        from botocore.session import Session

        with contextlib.suppress(OSError, BotoCoreError, ClientError):
            socket.create_connection(("127.0.0.1", self.port)).close()
            keys = {name.lower(): value for name, value in self.env.items() if "KEY" in name}
            config = Config(retries={"total_max_attempts": 1}, request_checksum_calculation="when_required")
            client = Session().create_client("s3", "us-east-1", endpoint_url=self.url, config=config, **keys)
            with contextlib.suppress(ClientError):
                client.create_bucket(Bucket=self.bucket)
            # A new SeaweedFS takes one write, and holds the next until it has added volumes.
            return [client.put_object(Bucket=self.bucket, Key="ready", Body=b"x") for _ in range(2)]


class Worker:
    def __init__(self, env, slots, log, wrapper=()):
        self.log = log
        with log.open("w") as file:
            self.process = subprocess.Popen(
                [*wrapper, sys.executable, "-m", "farm", "worker", "--slots", str(slots)],
                env=env,
                stdout=file,
                stderr=file,
                start_new_session=True,
            )

    def events(self, event=None):
        lines = [json.loads(line) for line in self.log.read_text().split("\n")[:-1] if line.startswith("{")]
        return [line for line in lines if event in (None, line["event"])]

    def family(self):
        with contextlib.suppress(psutil.Error):
            return psutil.Process(self.process.pid).children(recursive=True)
        return []

    def signal_all(self, number):
        """Slots and browsers too, which have process groups of their own."""
        for process in [self.process, *self.family()]:
            with contextlib.suppress(psutil.Error):
                process.send_signal(number)

    def stop(self):
        if self.process.poll() is None:
            self.signal_all(signal.SIGCONT)
            self.process.send_signal(signal.SIGQUIT)
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.process.wait(20)
            self.process.kill()
            self.process.wait()


class Farm:
    """A shared farm under a namespace of its own, whose guard lets loopback through."""

    def __init__(self, folder, redis_server, s3=None, **settings):
        self.folder, self.redis, self.workers = folder, redis_server, []
        name = f"t{secrets.token_hex(4)}"
        # Short, because Chromium keeps a unix socket in there.
        self.scratch = Path(tempfile.mkdtemp(prefix="s"))
        defaults = {
            "redis_url": redis_server.url,
            "namespace": name,
            "store": f"s3://{s3.bucket}/{name}" if s3 else str(folder / "store"),
            "home": folder / "home",
            "scratch": self.scratch,
            "allow_hosts": "127.0.0.1,localhost",
            "metrics_host": "127.0.0.1",
            "log_level": "debug",
        }
        self.settings = Settings(**{**defaults, **settings})
        self._patch = pytest.MonkeyPatch()
        for key, value in s3.env.items() if s3 else ():
            self._patch.setenv(key, value)
        self.env = {**os.environ, **self.settings.environment()}
        self.ops = connect(self.settings)

    def start_worker(self, slots=1, **env):
        self.workers.append(
            Worker({**self.env, **env}, slots, self.folder / f"worker-{len(self.workers)}.log")
        )
        return self.workers[-1]

    def wait(self, id, seconds=120):
        """The status of a batch or job, once it has ended."""
        until(
            lambda: self.ops.progress(id, wait=1).ended, seconds, lambda: (self.ops.status(id), self.logs())
        )
        return self.ops.status(id)

    def logs(self):
        return "".join(worker.log.read_text() for worker in self.workers)

    def key(self, name):
        return f"{self.settings.namespace}:{name}"

    def wipe_redis(self):
        """Of this farm only, and at one stroke."""
        script = "for _, key in ipairs(redis.call('KEYS', ARGV[1])) do redis.call('DEL', key) end"
        self.redis.client.eval(script, 0, self.key("*"))

    def __enter__(self):
        return self

    def __exit__(self, *error):
        for worker in self.workers:
            worker.stop()
        self.ops.close()
        self._patch.undo()
        shutil.rmtree(self.scratch, ignore_errors=True)
