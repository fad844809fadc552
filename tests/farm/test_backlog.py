"""A long queue costs Redis no more for each job than a short one. Work is counted, not timed."""

from datetime import UTC, datetime, timedelta

import pytest

from farm.backends import connection, records
from farm.backends.archive import index_name
from farm.errors import UnavailableError
from farm.model.ids import batch_id
from tests.farm.hands import finish, lone, suite, take
from tests.support.services import RedisServer


def queue_copies(farm, times):
    """A lone job's batch for each time of creation. Gives their ids, newest first."""
    state, names = farm.ops.state, []
    stored = state.archive.batch(first := farm.ops.submit(lone()))
    names.append(index_name(first, stored.manifest.created_at))
    for created_at in times:
        stored.manifest.batch, stored.manifest.created_at = batch_id(), created_at
        state.records.create(stored)
        names.append(index_name(stored.manifest.batch, created_at))
    return [name.partition("-")[2] for name in sorted(names)]


def spaced(count, microseconds):
    return [
        datetime(2020, 1, 1, tzinfo=UTC) + timedelta(microseconds=at * microseconds) for at in range(count)
    ]


def test_no_operation_grows_with_the_queue(make_farm):
    with RedisServer() as server:
        farm = make_farm(server)
        batch, costs = farm.ops.submit(suite(100)), []
        for size in (300, 2000):
            farm.ops.submit(suite([f"http://host{number}.test/" for number in range(size)]))
            queue_copies(farm, spaced(size, 5000))
            server.client.delete(farm.key("sweep"))
            server.client.config_resetstat()
            farm.ops.submit(lone())
            finish(farm, take(farm))
            farm.ops.status(f"{batch}-100")
            farm.ops.batches()
            farm.ops.state.records.sweep()
            stats = server.client.info("stats")
            costs.append((stats["total_commands_processed"], stats["total_net_output_bytes"]))
    assert all(large < 1.2 * small for small, large in zip(*costs, strict=True))


@pytest.mark.parametrize("microseconds", [0, 300, 5000])
def test_pages_of_unfinished_batches_miss_none(farm, monkeypatch, microseconds):
    monkeypatch.setattr(records, "OPEN_PAGE", 4)
    expected, pages = queue_copies(farm, spaced(20, microseconds)), [farm.ops.batches(3)]
    while pages[-1].next:
        pages.append(farm.ops.batches(3, pages[-1].next))
    assert [each.batch for page in pages for each in page.batches] == expected


def test_a_batch_that_keeps_redis_busy_is_not_reported_as_refused(make_farm, monkeypatch):
    with RedisServer() as server:
        farm = make_farm(server)
        stored = farm.ops.state.archive.batch(farm.ops.submit(lone()))
        farm.wipe_redis()
        monkeypatch.setattr(connection, "REPLY_SECONDS", 0.1)
        hasty = make_farm(server, namespace=farm.settings.namespace)
        server.client.client_pause(500)
        hasty.ops.state.records.create(stored)
        assert farm.ops.load().queued == 1


def test_a_batch_whose_acceptance_was_not_heard_outlives_a_wipe_once_it_is_sent_again(farm, monkeypatch):
    create = farm.ops.state.records.create

    def too_slow(stored):
        create(stored)
        raise UnavailableError("Timeout reading from socket")

    with monkeypatch.context() as patch, pytest.raises(UnavailableError):
        patch.setattr(farm.ops.state.records, "create", too_slow)
        farm.ops.submit(lone(), "key")
    batch = farm.ops.submit(lone(), "key")
    farm.wipe_redis()
    farm.ops.sweep()
    assert take(farm).job == f"{batch}-1"
