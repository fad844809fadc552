import os

import pytest

from farm import Client
from farm.settings import Settings
from tests.support.commands import Shell
from tests.support.server import Server
from tests.support.services import Farm


@pytest.fixture
def shell(tmp_path):
    """`farm` with nothing configured."""
    with Shell(tmp_path) as shell:
        yield shell


@pytest.fixture(scope="module")
def shared_farm(tmp_path_factory, redis_server, s3_server):
    with Farm(tmp_path_factory.mktemp("farm"), redis_server, s3=s3_server) as farm:
        farm.start_worker(1)
        yield farm


@pytest.fixture(scope="module", params=["direct", "http"])
def producer_env(request, shared_farm):
    """All that a producer is given. Each param is a route to the same farm, and runs every producer test."""
    if request.param == "direct":
        yield shared_farm.env | {"FARM_LOG_LEVEL": "info"}
    else:
        with Server(shared_farm) as server:
            yield server.producer_env()


@pytest.fixture
def producer(tmp_path, producer_env):
    with Shell(tmp_path, producer_env) as shell:
        yield shell


@pytest.fixture
def client(producer, monkeypatch):
    for name in os.environ.keys() - producer.env.keys():
        monkeypatch.delenv(name)
    for name, value in producer.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(producer.folder)
    with Client(Settings()) as client:
        yield client
