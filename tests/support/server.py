"""A real `farm serve` in front of a test's farm."""

import subprocess
import sys

import httpx

from farm.backends.tokens import Tokens


class Server:
    def __init__(self, farm, *options, **env):
        self.farm, self.log = farm, farm.folder / "server.log"
        self._options, self._env = options, {**farm.env, **env}
        self.tokens = Tokens(farm.ops.state.store)
        self._clients = []

    def start(self):
        command = [sys.executable, "-m", "farm", "serve", "--port", "0", *self._options]
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                command, env=self._env, stdout=subprocess.PIPE, stderr=log, text=True
            )
        with self.process.stdout as out:
            self.url = out.readline().strip()
        assert self.url, self.log.read_text()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def token(self, scope):
        return self.tokens.create(scope)[0]

    def http(self, scope=None, token=None):
        """A client with a new token of that scope, or with that token, or with none."""
        token = self.token(scope) if scope else token
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._clients.append(httpx.Client(base_url=self.url, headers=headers, timeout=90))
        return self._clients[-1]

    def producer_env(self, scope="write"):
        return {"FARM_API_URL": self.url, "FARM_TOKEN": self.token(scope)}

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        for client in self._clients:
            client.close()
        self.kill()
        log = self.log.read_text()
        assert '"exception"' not in log and "Traceback" not in log, log
