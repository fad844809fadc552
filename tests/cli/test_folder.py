"""Fetching into a folder, from a store that is a folder of its own."""

import hashlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from farm.delivery.fetching import Fetcher
from farm.delivery.folder import Folder, file_name, folder_name
from farm.errors import InputError, UnavailableError
from farm.model.recording import Media
from farm.model.result import BatchResult, JobResult

CLIP = bytes(range(256)) * 40


def batch_of(*names, batch="b1", file="clip.mp4"):
    clip = {"kind": "video", "id": "clip-1-1", "mime_type": "video/mp4", "size_bytes": len(CLIP)}
    jobs = [
        JobResult(
            id=f"{batch}-{index}",
            name=name,
            url="http://site.test/",
            state="succeeded",
            media=[Media(**clip, file_name=file, sha256=hashlib.sha256(CLIP).hexdigest())],
        )
        for index, name in enumerate(names)
    ]
    return BatchResult(batch=batch, state="finished", jobs=jobs)


class Source:
    def __init__(self, data=CLIP, breaks_at=None):
        self.data, self.breaks_at, self.offsets = data, breaks_at, []

    def __call__(self, media, offset):
        self.offsets.append(offset)
        yield self.data[offset : self.breaks_at]
        if self.breaks_at:
            raise UnavailableError("The store went away.")


def fetch(batch, root, source=None):
    folder = Folder(root, batch.batch)
    fetcher = Fetcher(source or Source(), folder)
    try:
        fetcher.add(batch)
        fetcher.wait(lambda *_: None)
    finally:
        problems = fetcher.settle(batch)
        folder.close()
    return [job.media[0].path for job in batch.jobs], problems


def visible(root):
    return sorted(str(p.relative_to(root)) for p in root.rglob("*") if p.is_file() and ".farm" not in p.parts)


def test_an_interrupted_download_resumes_where_it_stopped(tmp_path):
    with pytest.raises(UnavailableError):
        fetch(batch_of("a"), tmp_path, Source(breaks_at=4000))
    assert visible(tmp_path) == []
    source = Source()
    fetch(batch_of("a"), tmp_path, source)
    assert source.offsets == [4000]
    assert (tmp_path / "clip.mp4").read_bytes() == CLIP


def test_a_damaged_part_is_downloaded_afresh(tmp_path):
    with pytest.raises(UnavailableError):
        fetch(batch_of("a"), tmp_path, Source(bytes(len(CLIP)), breaks_at=4000))
    source = Source()
    fetch(batch_of("a"), tmp_path, source)
    assert source.offsets == [4000, 0]
    assert (tmp_path / "clip.mp4").read_bytes() == CLIP


@pytest.mark.parametrize("stored", [CLIP[:-1], CLIP + b"x", CLIP[::-1]], ids=["short", "long", "other"])
def test_a_damaged_stored_file_is_reported_and_not_kept(tmp_path, stored):
    paths, problems = fetch(batch_of("a"), tmp_path, Source(stored))
    assert paths == [None] and visible(tmp_path) == []
    assert "checksum" in problems[0]


def test_fetching_again_downloads_only_what_is_gone(tmp_path):
    first, _ = fetch(batch_of("a", "b", "c"), tmp_path)
    (tmp_path / "b/clip.mp4").unlink()
    source = Source()
    assert fetch(batch_of("a", "b", "c"), tmp_path, source)[0] == first
    assert source.offsets == [0]


def test_a_file_that_was_edited_is_left_alone(tmp_path):
    fetch(batch_of("a"), tmp_path)
    (tmp_path / "clip.mp4").write_bytes(b"trimmed by hand")
    assert fetch(batch_of("a"), tmp_path)[0] == [str(tmp_path / "clip-2.mp4")]
    assert (tmp_path / "clip.mp4").read_bytes() == b"trimmed by hand"


def test_another_batch_gets_files_of_its_own_even_when_the_bytes_are_equal(tmp_path):
    fetch(batch_of("/", "/docs/a"), tmp_path)
    fetch(batch_of("/", "/docs/a", batch="b2"), tmp_path)
    assert visible(tmp_path) == ["docs-a-2/clip.mp4", "docs-a/clip.mp4", "home-2/clip.mp4", "home/clip.mp4"]


@pytest.mark.parametrize(
    "name", ["../../up.mp4", "{root}/abs.mp4", "..", "", ".farm", "a\0b", "é" * 400, "link"]
)
def test_nothing_lands_outside_whatever_a_result_names(tmp_path, name):
    name, root = name.format(root=tmp_path), tmp_path / "a" / "b"
    root.mkdir(parents=True)
    (root / "link").symlink_to(tmp_path)
    for batch in (batch_of(name, batch=f"{name}1", file=name), batch_of(name, name, batch=name, file=name)):
        assert fetch(batch, root)[1] == []
    assert len(visible(tmp_path)) == 3
    assert all(path.startswith("a/b/") for path in visible(tmp_path))


@settings(derandomize=True, max_examples=300, database=None, deadline=None)
@given(st.text(max_size=300))
def test_any_name_becomes_one_visible_component(name):
    for made in (file_name(name), folder_name(name)):
        assert 0 < len(made.encode()) < 200
        assert made.isprintable() and made[0] not in ".-" and not set(made) & set("/\\:")


def test_an_earlier_report_is_renamed_and_ones_own_is_replaced(tmp_path):
    for owner, text in [("b1", "first"), ("b2", "second"), ("b2", "second again")]:
        folder = Folder(tmp_path, owner)
        folder.make_way("index.html", owner)
        (tmp_path / "index.html").write_text(text)
        folder.close()
    assert {name: (tmp_path / name).read_text() for name in visible(tmp_path)} == {
        "index.html": "second again",
        "index-2.html": "first",
    }


def test_a_folder_that_cannot_be_written_is_bad_input(tmp_path):
    (tmp_path / "file").touch()
    for path in (tmp_path / "file", tmp_path / "file" / "below"):
        with pytest.raises(InputError, match="Cannot write to"):
            Folder(path, "b1")
