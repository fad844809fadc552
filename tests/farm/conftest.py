import pytest

from tests.support.services import Farm


@pytest.fixture
def make_farm(tmp_path, redis_server):
    """Makes a farm with no worker yet. Keywords are settings."""
    farms = []

    def make(server=redis_server, s3=None, **settings):
        farms.append(Farm(tmp_path, server, s3, **settings))
        return farms[-1]

    yield make
    for farm in reversed(farms):
        farm.__exit__()


@pytest.fixture
def farm(make_farm):
    return make_farm()


@pytest.fixture(scope="module")
def working(tmp_path_factory, redis_server):
    """A farm with a worker, shared by a module."""
    with Farm(tmp_path_factory.mktemp("farm"), redis_server, warm_clock="none") as farm:
        farm.start_worker(2)
        yield farm
