"""Both stores, sealing, Redis addresses and the size of a machine."""

import os

import httpx
import pytest

from farm.backends import sealing
from farm.backends.address import parse_address
from farm.backends.stored import StoredStatus
from farm.capacity import default_slots
from farm.errors import FarmError, InputError, NotFoundError, UnavailableError
from farm.model.recording import Media
from farm.operations.direct import connect
from farm.settings import Settings
from tests.farm.hands import lone
from tests.support.services import free_port


def media(key):
    return Media(kind="video", id="a", mime_type="video/mp4", file_name="a", size_bytes=0, sha256="", key=key)


@pytest.mark.parametrize("kind", ["folder", "s3"])
def test_both_stores_behave_alike(make_farm, request, tmp_path, kind):
    store = make_farm(s3=request.getfixturevalue("s3_server") if kind == "s3" else None).ops.state.store
    (file := tmp_path / "file").write_bytes(content := os.urandom(600_000))
    store.put("media/a/1", file)
    for name in "23":
        store.put(f"media/b/{name}", b"0123456789")
    assert store.get("media/a/1") == content
    parts = [(7, None), (2, 3), (10, None)]
    assert [b"".join(store.stream("media/b/2", *part)) for part in parts] == [b"789", b"234", b""]
    assert [entry[:2] for entry in store.entries("media/")][:2] == [("media/a/1", 600_000), ("media/b/2", 10)]
    assert [entry.key for entry in store.entries("media/b/", after="media/b/2")] == ["media/b/3"]
    store.delete(["media/a/1", "media/b/2", "media/never"])
    assert store.get("media/a/1") is None
    assert [entry.key for entry in store.entries("media/")] == ["media/b/3"]


def test_a_link_is_signed_for_the_public_endpoint(make_farm, s3_server):
    public = f"http://localhost:{s3_server.port}"
    ops = make_farm(s3=s3_server, store_public_url=public).ops
    ops.state.store.put("media/a/1/clip.mp4", b"clip", "video/mp4")
    link = ops.link(media("media/a/1/clip.mp4"))
    reply = httpx.get(link)
    assert link.startswith(public) and (reply.content, reply.headers["content-type"]) == (
        b"clip",
        "video/mp4",
    )
    assert httpx.get(link.partition("?")[0]).status_code == 403


@pytest.mark.parametrize("key", ["keys/BATCH", "media/../keys/BATCH", "media/a/../../keys/BATCH", None])
def test_only_recordings_are_served(farm, key):
    asked = media(key and key.replace("BATCH", farm.ops.submit(lone())))
    for serve in (farm.ops.read, farm.ops.link):
        with pytest.raises(NotFoundError):
            serve(asked)


def test_an_unreachable_store_refuses_a_batch(make_farm, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "test")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "test")
    farm = make_farm(store="s3://bucket/prefix")
    with pytest.raises(UnavailableError, match="FARM_STORE"):
        farm.ops.submit(lone())
    assert farm.ops.load().queued == 0


def test_redis_without_a_store_is_refused():
    with pytest.raises(InputError, match="FARM_STORE"):
        connect(Settings(redis_url="redis://127.0.0.1", store=None))


def test_a_sealed_object_opens_only_with_its_key_and_in_its_place():
    key = sealing.new_key()
    sealed = sealing.seal(key, "here", b"secret")
    assert sealing.unseal(key, "here", sealed) == b"secret"
    for wrong in ((sealing.new_key(), "here", sealed), (key, "there", sealed), (key, "here", sealed[:5])):
        with pytest.raises(FarmError, match="damaged"):
            sealing.unseal(*wrong)


def test_a_newer_format_is_named():
    with pytest.raises(FarmError, match="newer version"):
        StoredStatus.decode('{"formatVersion": 2}')


@pytest.mark.parametrize(
    "url", ["localhost", "http://:hush@host", "redis://host/x", "redis://h:p", "sentinel://h"]
)
def test_a_bad_redis_url_is_refused(url):
    with pytest.raises(InputError, match="FARM_REDIS_URL") as error:
        parse_address(url)
    assert "hush" not in str(error.value)


@pytest.mark.parametrize(
    ("group", "files", "slots"),
    [
        ("0::/a/b", {"a/b/cpu.max": "max 100000", "a/b/memory.max": "max"}, 24),
        ("0::/a/b", {"a/cpu.max": "400000 100000"}, 6),
        ("0::/", {"memory.max": 2 * 2**30}, 3),
        ("0::/", {"cpu.max": "10000 100000"}, 1),
        ("3:cpu:/pod", {"cpu/cpu.cfs_quota_us": 200_000, "cpu/cpu.cfs_period_us": 100_000}, 3),
        ("3:cpu:/pod", {"cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 100_000}, 24),
    ],
)
def test_slots_respect_control_groups(tmp_path, monkeypatch, group, files, slots):
    monkeypatch.setattr("farm.capacity.SLOTS_PER_CORE", 1.5)
    monkeypatch.setattr("farm.capacity.SLOT_BYTES", 600 * 2**20)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(16), raising=False)
    monkeypatch.setattr(os, "sysconf", lambda _: 2**18)
    named = {f"sys/fs/cgroup/{name}": value for name, value in files.items()}
    for name, value in {"proc/self/cgroup": group, **named}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{value}\n")
    assert default_slots(tmp_path) == slots
