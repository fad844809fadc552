"""Run schemathesis against a server of its own, and fail on any 5xx: `make fuzz`.

The farm has no worker, and the schema of a submission has no `callback`, so no generated URL is opened.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from tests.support.server import Server
from tests.support.services import Farm, RedisServer

CHECKS = "not_a_server_error,response_schema_conformance"


def main(schemathesis: str, *options: str) -> int:
    with tempfile.TemporaryDirectory() as name, RedisServer() as redis:
        folder = Path(name)
        (folder / "suite.json").write_text('{"jobs": ["/"]}')
        # GitLab's token does not cover the body, so generated bodies get past the check.
        hook = {"name": "h", "provider": "gitlab", "secret": "s", "suite": "suite.json", "hosts": ["*.test"]}
        (folder / "hooks.json").write_text(json.dumps({"hooks": [hook]}))
        settings = {"hooks": folder / "hooks.json", "rate_limit": 10_000, "allow_hosts": ""}
        with Farm(folder, redis, **settings) as farm, Server(farm) as server:
            batch = (
                server.http("write").post("/v1/batches", json={"url": "https://shop.test"}).json()["batch"]
            )
            command = [schemathesis, "run", f"{server.url}/openapi.json", "--checks", CHECKS, "--seed", "1"]
            command += ["-H", f"Authorization: Bearer {server.token('control')}", "-H", "X-Gitlab-Token: s"]

            def run(parameters: str, *choice: str) -> int:
                (folder / "schemathesis.toml").write_text(f"[parameters]\n{parameters}\n")
                return subprocess.call([*command, *choice, *options], cwd=folder)

            real = f'"path.id" = "{batch}-1"\n"path.name" = "h"\n"query.wait" = 0'
            return max(
                run("", "--exclude-path-regex", "^/v1/sessions$", "--exclude-operation-id", "submit"),
                # Generated ids get no further than a 404.
                run(real, "--include-path-regex", r"\{id\}|/hooks/"),
                # The coverage phase would try every boundary of every step, which takes very long.
                run("", "--include-path-regex", "^/v1/(batches|sessions)$", "--phases", "examples,fuzzing"),
            )


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
