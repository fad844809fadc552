import json

import pytest

from tests.api.providers import NAMES, SECRET
from tests.support.server import Server
from tests.support.services import Farm

SMALL = {"viewportWidth": 320, "viewportHeight": 240, "tailWaitMs": 100}


def hooks_file(folder, suite, *hooks):
    (folder / "suite.json").write_text(json.dumps(suite))
    shared = {"provider": "standard", "secret": SECRET, "suite": "suite.json", "hosts": ["127.0.0.1"]}
    (folder / "hooks.json").write_text(json.dumps({"hooks": [shared | hook for hook in hooks]}))
    return folder / "hooks.json"


def refused(response, status, code):
    """The detail of a problem document."""
    assert response.headers["Content-Type"] == "application/problem+json", response.text
    problem = response.json()
    assert (response.status_code, problem["status"], problem["code"]) == (status, status, code), problem
    return problem["detail"]


@pytest.fixture(scope="session")
def idle(tmp_path_factory, redis_server):
    """A server with a hook for each provider and no worker, so that jobs wait and nothing is opened."""
    folder = tmp_path_factory.mktemp("idle")
    hooks = [{"name": name, "provider": name, "hosts": ["*.preview.test"]} for name in NAMES]
    hooks.append({"name": "mapped", "suite": "mapped.json"})
    (folder / "mapped.json").write_text(json.dumps({"sitemap": "/sitemap.xml"}))
    file = hooks_file(folder, {"jobs": ["/", "/cart"]}, *hooks)
    with Farm(folder, redis_server, hooks=file, allow_hosts="") as farm, Server(farm) as server:
        yield server
