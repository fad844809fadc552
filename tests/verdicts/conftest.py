import itertools
from dataclasses import replace
from pathlib import Path

import pytest

from farm.model.job import Job
from farm.settings import Settings
from tests.support.site import Site
from workers.judge import judge
from workers.pipeline import Pipeline, Terms

WIDTH, HEIGHT = 640, 400
STYLE = """<!doctype html><style>
body { margin: 0; font: 16px/24px sans-serif }
.at { position: absolute; white-space: nowrap }
</style>"""


class Court:
    """Judges a deploy against a baseline. Each is served from a host of its own, and the baseline's files are
    in a store."""

    def __init__(self, pipeline, folder):
        self.pipeline = pipeline
        self.folders = (folder / str(number) for number in itertools.count())
        self.fetched, self.takes = [], []

    def __call__(self, before, *after, steps=("tour",), repeatable=True, **keys):
        """`after`: what the first and the second take get. A page is HTML, or a function of the site."""
        baseline = before and self.baseline(before, steps=steps, **keys)
        return self.judge(baseline, *after, steps=steps, repeatable=repeatable, **keys)

    def baseline(self, page, **keys):
        recording = self.record(page, Terms(), **keys).recording
        assert not recording.error
        media = [it.model_copy(update={"key": it.path, "path": None}) for it in recording.media]
        return recording.model_copy(update={"media": media})

    def judge(self, baseline, *pages, repeatable=True, **keys):
        self.fetched, self.takes = [], []

        def record(terms):
            outcome = self.record(pages[min(len(self.takes), len(pages) - 1)], terms, **keys)
            self.takes.append(outcome.recording)
            return outcome

        def fetch(media):
            self.fetched.append(media.id)
            return Path(media.key)

        return judge(record, Terms(), baseline, fetch, repeatable)

    def record(self, page, terms, steps=("tour",), compared=False, **keys):
        """Unless `compared`, a job gets no checkpoint at its end, so that frames alone can be tested."""
        with Site() as site:
            page(site) if callable(page) else site.add("/", STYLE + page)
            usual = {"clock": "stepped", "viewportWidth": WIDTH, "viewportHeight": HEIGHT, "tailWaitMs": 100}
            job = Job.model_validate({"url": site.url, "steps": list(steps), **usual, **keys})
            outcome = self.pipeline.record(job, next(self.folders), replace(terms, compared=compared))
        assert outcome.recording.clock == job.clock, outcome.recording.clock_reason
        return outcome


@pytest.fixture(scope="module")
def pipeline():
    with Pipeline(Settings()) as pipeline:
        yield pipeline


@pytest.fixture
def court(pipeline, tmp_path):
    return Court(pipeline, tmp_path)
