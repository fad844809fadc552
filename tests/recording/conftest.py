import pytest

from farm.model.job import Job
from farm.settings import Settings
from tests.support.site import Site
from workers.pipeline import Pipeline, Terms


@pytest.fixture(scope="module")
def pipeline():
    with Pipeline(Settings()) as pipeline:
        yield pipeline


@pytest.fixture(params=["live", "stepped"])
def clock(request):
    return request.param


@pytest.fixture
def other_site():
    with Site(host="localhost") as site:
        yield site


@pytest.fixture
def record(pipeline, tmp_path):
    """Record a job. Unless it `fails` or `falls_back`, it must succeed on the clock that it asked for."""

    def record(url, *steps, fails=None, falls_back=False, terms=None, **keys):
        job = Job.model_validate({"url": url, "steps": list(steps), "tailWaitMs": 100, **keys})
        recording = pipeline.record(job, tmp_path, terms or Terms()).recording
        assert (recording.error and recording.error.code) == fails, recording.error
        assert recording.clock == ("live" if falls_back else job.clock or "live"), recording.clock_reason
        return recording

    return record
