"""Scheduling, leases and steering."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from farm.backends.archive import KEYS
from farm.errors import InputError, NotFoundError, UnavailableError
from farm.operations.direct import connect
from farm.operations.protocol import KeyReusedError, QueueFullError
from tests.farm.hands import everything_stored, finish, lone, lose_lease, run, suite, take
from tests.support.services import Farm, RedisServer, free_port, until


def test_a_lone_job_goes_before_a_large_batch(farm):
    farm.ops.submit(suite(500))
    first = take(farm)
    urgent = farm.ops.submit(lone())
    finish(farm, first)
    assert take(farm).job == f"{urgent}-1"


def test_a_later_batch_alternates_with_a_large_one(farm):
    farm.ops.submit(suite(500))
    later = farm.ops.submit(suite(5, base="http://other.test"))
    for _ in range(30):
        finish(farm, take(farm))
    assert farm.ops.progress(later).state == "finished"


def test_the_cap_holds_one_host_back_and_no_other(farm):
    capped = farm.ops.submit(suite(10, perHost=2))
    other = farm.ops.submit(suite(3, base="http://other.test"))
    claims = list(iter(lambda: take(farm), None))
    assert [farm.ops.progress(batch).counts["running"] for batch in (capped, other)] == [2, 3]
    finish(farm, claims[0])
    assert take(farm).job == f"{capped}-3"
    assert take(farm) is None


def test_only_the_holder_of_the_lease_commits(farm):
    batch = farm.ops.submit(lone())
    old = take(farm, "old")
    lose_lease(farm, old)
    new = take(farm, "new")
    assert farm.ops.state.records.renew(old) == "lost"
    assert not finish(farm, old, title="old")
    assert finish(farm, new, title="new")
    assert [(job.title, job.attempts) for job in farm.ops.status(batch).jobs] == [("new", 2)]


def test_a_job_that_has_acted_is_not_run_again_until_it_is_retried(farm):
    batch = farm.ops.submit(lone())
    claim = take(farm)
    farm.ops.state.records.renew(claim, acting=True)
    lose_lease(farm, claim)
    assert take(farm) is None
    farm.ops.sweep()
    assert "repeatable" in farm.ops.status(batch).jobs[0].error.message
    assert farm.ops.retry(batch) == 1
    assert take(farm).attempt == 2


def test_cancel_ends_queued_jobs_and_asks_running_ones(farm):
    batch = farm.ops.submit(suite(40))
    claim = take(farm)
    assert farm.ops.cancel(batch, running=False) == 39
    assert farm.ops.state.records.renew(claim) == "held"
    assert farm.ops.cancel(claim.job) == 1
    assert farm.ops.state.records.renew(claim) == "cancelled"
    farm.wipe_redis()
    farm.ops.sweep()
    assert take(farm) is None
    assert until(lambda: farm.ops.sweep() or farm.ops.progress(batch).ended)
    assert farm.ops.status(batch).state == "cancelled"


def test_retry_runs_only_what_failed_even_after_wipes(farm):
    before = run(farm, suite(3), failing={"/1"})
    farm.wipe_redis()
    assert farm.ops.retry(before.batch) == 1
    farm.wipe_redis()
    assert farm.ops.progress(before.batch).counts == {"succeeded": 2, "queued": 1}
    finish(farm, take(farm))
    after = farm.ops.status(before.batch)
    assert after.passed and after.jobs[0] == before.jobs[0]
    assert farm.ops.retry(before.batch) == 0


def test_the_key_goes_when_the_record_expires_and_the_results_stay(make_farm):
    farm = make_farm(record_seconds=1)
    ended, waiting = run(farm, suite(1), failing={"/0"}), farm.ops.submit(lone())
    until(lambda: farm.ops.sweep() or farm.ops.state.store.get(KEYS + ended.batch) is None)
    assert farm.ops.state.store.get(KEYS + waiting)
    assert farm.ops.status(ended.batch) == ended
    with pytest.raises(InputError, match="expired"):
        farm.ops.retry(ended.batch)


def test_an_idempotency_key_gives_one_batch(farm):
    with ThreadPoolExecutor(4) as threads:
        (batch,) = set(threads.map(lambda _: farm.ops.submit(suite(2), "key"), range(4)))
    farm.wipe_redis()
    assert farm.ops.submit(suite(2), "key") == batch
    assert farm.ops.load().queued == 2
    with pytest.raises(KeyReusedError):
        farm.ops.submit(suite(3), "key")


def test_limits_refuse_before_anything_is_queued(make_farm):
    farm = make_farm(max_batch_jobs=5, max_queued_jobs=6)
    farm.ops.submit(suite(5))
    with pytest.raises(InputError, match="FARM_MAX_BATCH_JOBS"):
        farm.ops.submit(suite(6))
    with pytest.raises(QueueFullError):
        farm.ops.submit(suite(2))
    assert farm.ops.load().queued == 5


def test_what_a_job_carries_is_nowhere_in_clear(farm):
    steps = [{"action": "fill", "selector": "#a", "text": "hush-typed"}]
    farm.ops.submit(lone(steps=steps, secrets={"a": "hush-secret"}, headers={"X-Key": "hush-header"}))
    farm.ops.submit(suite(1, login={"url": "/login", "steps": steps}))
    assert b"site.test" in everything_stored(farm)
    assert b"hush" not in everything_stored(farm)


def test_batches_are_paged_newest_first_with_or_without_redis(farm):
    ids = [*(run(farm, lone()).batch for _ in range(3)), farm.ops.submit(lone())][::-1]
    first = farm.ops.batches(3)
    second = farm.ops.batches(3, first.next)
    assert [each.batch for each in first.batches + second.batches] == ids and second.next is None
    assert "No worker" in first.batches[0].waiting
    with closing(connect(farm.settings.model_copy(update={"redis_url": None}))) as offline:
        assert [each.batch for each in offline.batches().batches] == ids[1:]
        assert offline.status(ids[1]).passed
        with pytest.raises(UnavailableError, match="farm up"):
            offline.submit(lone())


def test_a_farm_leaves_alone_the_batches_of_another_that_shares_its_store(make_farm):
    ours, theirs = make_farm(), make_farm()
    batch = theirs.ops.submit(lone())
    ours.ops.sweep()
    assert ours.ops.status(batch).state == "running"
    assert take(ours) is None


@pytest.mark.parametrize("id", ["", "../keys", "a" * 12, "a" * 12 + "-1", "BATCH-0", "BATCH-2"])
def test_unknown_ids(farm, id):
    id = id.replace("BATCH", farm.ops.submit(lone()))
    for operation in (farm.ops.status, farm.ops.progress, farm.ops.cancel, farm.ops.retry):
        with pytest.raises(NotFoundError):
            operation(id)


def test_a_full_redis_refuses_new_work_and_drains(make_farm):
    with RedisServer() as server:
        farm = make_farm(server)
        batch = farm.ops.submit(suite(20))
        server.client.config_set("maxmemory", 1)
        with pytest.raises(UnavailableError, match="full"):
            farm.ops.submit(lone())
        while claim := take(farm):
            finish(farm, claim)
        assert farm.ops.status(batch).passed
        server.client.config_set("maxmemory", 0)
        farm.ops.sweep()
        assert take(farm) is None


def test_an_unreachable_redis_is_named_without_its_password(make_farm):
    farm = make_farm(redis_url=f"redis://:hush@127.0.0.1:{free_port()}")
    with pytest.raises(UnavailableError, match="FARM_REDIS_URL") as error:
        farm.ops.submit(lone())
    assert "hush" not in str(error.value)
    assert not list(farm.ops.state.store.entries(""))


MOVES = ["submit", "take", "take", "take", "succeed", "fail", "lose", "cancel", "cancel job", "retry", "wipe"]


@settings(derandomize=True, max_examples=15, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.tuples(st.sampled_from(MOVES), st.integers(0, 99)), min_size=15, max_size=40))
def test_any_order_of_events_ends_every_job_and_leaves_nothing(tmp_path_factory, redis_server, moves):
    with Farm(tmp_path_factory.mktemp("moves"), redis_server) as farm:
        batches, claims = [farm.ops.submit(suite(3, perHost=2))], []
        for serial, (move, pick) in enumerate(moves):
            batch = batches[pick % len(batches)]
            if move == "submit":
                batches.append(farm.ops.submit(suite(1 + pick % 3, perHost=2)))
            elif move == "take":
                claims += filter(None, [take(farm, f"slot{serial}")])
            elif move in ("succeed", "fail") and claims:
                finish(farm, claims.pop(pick % len(claims)), fail=move == "fail")
            elif move == "lose" and claims:
                lose_lease(farm, claims[pick % len(claims)])
            elif move.startswith("cancel"):
                farm.ops.cancel(batch if move == "cancel" else f"{batch}-1")
            elif move == "retry":
                farm.ops.retry(batch)
            elif move == "wipe":
                farm.wipe_redis()
            states = [job.state for each in batches for job in farm.ops.status(each).jobs]
            load = farm.ops.load()
            assert (load.queued, load.running) == (states.count("queued"), states.count("running"))
            assert load.running <= 2
        for claim in claims:
            finish(farm, claim)
        while claim := take(farm):
            finish(farm, claim)
        farm.ops.sweep()
        assert all(farm.ops.progress(batch).ended for batch in batches)
        assert all(farm.ops.progress(batch).done == farm.ops.progress(batch).total for batch in batches)
        left = {key.split(":")[1] for key in redis_server.client.keys(farm.key("*"))}
        assert left <= {"batch", "ended", "lock", "sweep", "turn"}
        assert not list(farm.ops.state.archive.open_batches())


def test_a_job_reads_the_same_from_its_own_result_as_from_its_batch(farm):
    batch = run(farm, suite(2), failing={"/1"})
    farm.ops.approve(batch.batch)
    quick = [farm.ops.status(job.id) for job in batch.jobs]
    farm.wipe_redis()
    assert quick == [farm.ops.status(job.id) for job in batch.jobs]
    assert [(each.passed, each.jobs[0].approved) for each in quick] == [(True, True), (False, False)]


def test_a_cancelled_batch_counts_its_jobs_and_passes_once_retried(farm):
    batch = farm.ops.submit(suite(3))
    farm.ops.cancel(batch)
    assert farm.ops.progress(batch).counts == {"cancelled": 3}
    farm.ops.retry(batch)
    assert farm.ops.progress(batch).counts == {"queued": 3}
    for _ in range(3):
        finish(farm, take(farm))
    assert farm.ops.status(batch).passed


def test_cancelling_one_job_does_not_cancel_its_batch(farm):
    batch = farm.ops.submit(suite(2))
    farm.ops.cancel(f"{batch}-2")
    finish(farm, take(farm))
    assert farm.ops.status(batch).state == "finished"
