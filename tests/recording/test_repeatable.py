import pytest

from tests.recording import scenes
from tests.support.clips import clip, frames


@pytest.mark.parametrize("scene", scenes.SCENES)
def test_a_job_gives_the_same_frames_whatever_the_server_takes(pipeline, tmp_path, scene):
    with scenes.serve(scene) as site:
        job = scenes.job(scene, site)
        first = pipeline.record(job, tmp_path).recording
        site.delay = scenes.random_delay
        again = pipeline.record(job, tmp_path).recording
    assert (first.error, first.clock, first.page_errors) == (None, "stepped", [])
    assert len({picture.tobytes() for _, picture in frames(clip(first))}) > 2
    assert again.fingerprint == first.fingerprint
