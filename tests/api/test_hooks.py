"""From a provider's delivery to a stored batch."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.api.conftest import refused
from tests.api.providers import NAMES, ready, signed
from tests.support.commands import Shell

URL = "https://pr-7.preview.test"


@pytest.fixture(scope="module")
def deliver(idle):
    http = idle.http()

    def deliver(provider, document, hook=None, **signing):
        headers, body = signed(provider, document, **signing)
        return http.post(f"/v1/hooks/{hook or provider}", headers=headers, content=body)

    return deliver


@pytest.mark.parametrize("provider", NAMES)
def test_a_ready_deploy_makes_one_batch_however_often_it_is_delivered(idle, deliver, provider):
    document = ready(provider, URL)
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(deliver, [provider] * 4, [document] * 4))
    assert {answer.status_code for answer in answers} == {202}
    assert sorted(answer.json()["outcome"] for answer in answers) == ["accepted", *["repeated"] * 3]
    [id] = {answer.json()["batch"] for answer in answers}
    batch = idle.farm.ops.status(id)
    assert (batch.suite, batch.baseline) == ("suite", "feature/cart")
    assert [(job.url, job.state) for job in batch.jobs] == [(f"{URL}/", "queued"), (f"{URL}/cart", "queued")]


def test_a_redelivery_is_known_after_redis_is_wiped(idle, deliver):
    document = ready("github", URL, "wiped")
    id = deliver("github", document).json()["batch"]
    idle.farm.wipe_redis()
    assert deliver("github", document).json()["batch"] == id
    assert idle.farm.ops.progress(id).counts == {"queued": 2}


def test_the_answer_comes_before_the_sitemap_is_read(idle, deliver, site):
    id = deliver("standard", ready("standard", site.url), hook="mapped").json()["batch"]
    assert idle.farm.ops.progress(id).state == "preparing" and site.requests == []


def test_only_the_newest_deploy_of_a_branch_keeps_waiting(idle, deliver):
    def deploy(branch, hour):
        document = ready("github", URL, branch, id=hour, at=f"2026-03-01T{hour}:00:00Z")
        return deliver("github", document).json()["batch"]

    other, first, newest, overtaken = deploy("b", 10), deploy("a", 11), deploy("a", 13), deploy("a", 12)
    assert deploy("a", 11) == first
    states = [idle.farm.ops.progress(id).state for id in (other, first, newest, overtaken)]
    assert states == ["running", "cancelled", "running", "cancelled"]


def test_deploys_with_no_time_are_ranked_as_they_first_arrived(idle, deliver):
    older, newer = ({"url": URL, "branch": "untimed", "id": id} for id in (1, 2))
    ids = [deliver("standard", document).json()["batch"] for document in (older, newer, older)]
    assert [idle.farm.ops.progress(id).state for id in ids] == ["cancelled", "running", "cancelled"]


@pytest.mark.parametrize("route", ["direct", "http"])
def test_what_was_ignored_or_refused_is_listed_with_its_reason(idle, deliver, tmp_path, route):
    # Older batches may come back at any time, after another test has wiped Redis.
    newest = deliver("vercel", ready("vercel", URL, f"before-{route}")).json()["batch"]
    assert deliver("netlify", ready("netlify", URL) | {"state": "building"}).status_code == 200
    refused(deliver("netlify", ready("netlify", "https://other.test")), 422, "invalid")
    refused(deliver("netlify", b"<xml>"), 422, "invalid")
    refused(deliver("netlify", ready("netlify", URL), secret="wrong" * 8), 401, "unverified")
    refused(deliver("netlify", ready("netlify", URL), hook="absent"), 404, "not_found")
    assert idle.farm.ops.batches().batches[0].batch == newest

    with Shell(tmp_path, idle.farm.env if route == "direct" else idle.producer_env("read")) as shell:
        lines = shell("hooks", "deliveries", "netlify", "--limit", "4").out.splitlines()
    expected = [
        ("refused", "does not match the hook's secret"),
        ("refused", "not valid JSON"),
        ("refused", "'other.test' is not among the hook's `hosts`"),
        ("ignored", "'building'"),
    ]
    for line, (outcome, reason) in zip(lines, expected, strict=True):
        assert line.startswith(outcome) and reason in line
