"""Approving, undoing and pruning."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from farm.errors import InputError, NotFoundError
from tests.farm.hands import finish, lone, lose_lease, run, suite, take


def sources(farm, name="main"):
    """The batch whose recording stands for each page."""
    baselines = farm.ops.state.baselines
    in_force = baselines.in_force("site", name).items()
    return {page: baselines.recording(pointer).media[0].key.split("/")[1] for page, pointer in in_force}


def approved(farm, submission):
    batch = run(farm, submission).batch
    farm.ops.approve(batch)
    return batch


def test_approval_skips_and_lists_broken_jobs(farm):
    batch = run(farm, suite(2), failing={"/1"}).batch
    approval = farm.ops.approve(batch)
    assert approval.approved == ["/0"]
    assert [(each.name, each.reason) for each in approval.skipped] == [("/1", "No such button.")]
    assert [job.approved for job in farm.ops.status(batch).jobs] == [True, False]


def test_a_missing_page_fails_the_run_until_it_is_approved(farm):
    first = approved(farm, suite(2))
    second = run(farm, suite(1))
    assert second.missing == ["/1"] and not second.passed
    assert farm.ops.approve(second.batch).removed == ["/1"]
    assert farm.ops.status(second.batch).passed
    farm.ops.undo_approval(second.batch)
    assert sources(farm) == {"/0": first, "/1": first}
    assert farm.ops.status(second.batch) == second


def test_a_branch_falls_back_to_main_and_leaves_it_alone(farm):
    main = approved(farm, suite(3))
    branch = run(farm, suite(2, baseline="feature/x")).batch
    farm.ops.approve(f"{branch}-1")
    assert sources(farm, "feature/x") == {"/0": branch, "/1": main, "/2": main}
    farm.ops.approve(branch)
    assert sources(farm, "feature/x") == {"/0": branch, "/1": branch}
    assert set(sources(farm).values()) == {main} and len(sources(farm)) == 3


def test_undoing_an_older_approval_keeps_a_newer_one(farm):
    first, second, third = (approved(farm, suite(2)) for _ in range(3))
    farm.ops.undo_approval(second)
    assert sources(farm) == {"/0": third, "/1": third}
    farm.ops.undo_approval(f"{third}-2")
    assert sources(farm) == {"/0": third, "/1": first}
    with pytest.raises(InputError, match="no approval"):
        farm.ops.undo_approval(second)


def test_approvals_at_the_same_time_all_count(farm):
    batch = run(farm, suite(8))
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(farm.ops.approve, [job.id for job in batch.jobs]))
    assert len(sources(farm)) == 8


def test_a_gate_with_no_baseline_fails_and_says_how_to_make_one(farm):
    first = run(farm, suite(1, gate=True))
    assert first.state == "failed" and f"farm approve {first.batch}" in first.error
    farm.ops.approve(first.batch)
    assert run(farm, suite(1, gate=True)).passed


def test_a_running_batch_cannot_be_approved(farm):
    with pytest.raises(InputError, match="not ended"):
        farm.ops.approve(farm.ops.submit(suite(1)))


def test_prune_removes_the_upload_of_a_lost_attempt(farm):
    batch = farm.ops.submit(lone())
    lost = take(farm, "lost")
    lose_lease(farm, lost)
    finish(farm, lost)
    assert farm.ops.prune().files == 0
    finish(farm, take(farm))
    assert farm.ops.prune(dry_run=True).files == farm.ops.prune().files == 1
    assert b"".join(farm.ops.read(farm.ops.status(batch).jobs[0].media[0])) == b"clip"


def test_prune_keeps_what_a_baseline_its_undo_or_an_unfinished_batch_needs(make_farm):
    farm = make_farm(retention_days=0)
    replaced, current, unapproved = (
        approved(farm, suite(1)),
        approved(farm, suite(1)),
        run(farm, lone()).batch,
    )
    waiting = farm.ops.submit(lone())
    assert farm.ops.prune().batches == 3
    assert {entry.key.split("/")[1] for entry in farm.ops.state.store.entries("media/")} == {
        replaced,
        current,
    }
    assert sources(farm) == {"/0": current}
    assert [each.batch for each in farm.ops.batches().batches] == [waiting]
    with pytest.raises(NotFoundError):
        farm.ops.progress(unapproved)


@pytest.mark.parametrize("approves", ["before", "after"])
def test_an_approval_during_a_prune_keeps_its_files_or_is_refused(make_farm, monkeypatch, approves):
    farm = make_farm(retention_days=0)
    batch, baselines = run(farm, suite(1)).batch, farm.ops.state.baselines
    if approves == "before":
        meanwhile(monkeypatch, farm.ops.state.store, "delete", lambda: farm.ops.approve(batch))
        farm.ops.prune()
    else:
        meanwhile(monkeypatch, baselines, "update", farm.ops.prune)
        with pytest.raises(NotFoundError):
            farm.ops.approve(batch)
    kept = {entry.key.split("/")[1] for entry in farm.ops.state.store.entries("media/")}
    assert kept == set(sources(farm).values()) == ({batch} if approves == "before" else set())


@pytest.mark.parametrize("store", ["folder", "bucket"])
def test_farms_that_share_a_store_lose_none_of_each_others_approvals(make_farm, request, store):
    s3 = request.getfixturevalue("s3_server") if store == "bucket" else None
    first = make_farm(s3=s3)
    farms = [first, *(make_farm(s3=s3, store=first.settings.store) for _ in range(5))]
    batches = [run(farm, suite([f"/{n}/a", f"/{n}/b"])) for n, farm in enumerate(farms)]
    with ThreadPoolExecutor(len(farms)) as pool:
        list(pool.map(lambda farm, it: [farm.ops.approve(job.id) for job in it.jobs], farms, batches))
    assert sources(first) == {job.identity: batch.batch for batch in batches for job in batch.jobs}


def meanwhile(monkeypatch, owner, method, other):
    """Has something else happen just before the method is first called."""
    real = getattr(owner, method)

    def late(*arguments):
        monkeypatch.setattr(owner, method, real)
        other()
        return real(*arguments)

    monkeypatch.setattr(owner, method, late)
