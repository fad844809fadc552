"""What the API takes, what it refuses, and what it says when the farm is in trouble."""

import json
import os
import socket
from concurrent.futures import ThreadPoolExecutor

import httpx
import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from farm import Client
from farm.api.rate import Rates
from farm.errors import InputError, UnavailableError
from farm.operations.protocol import QueueFullError
from farm.settings import Settings
from tests.api.conftest import hooks_file, refused
from tests.api.providers import ready, signed
from tests.support.server import Server
from tests.support.services import Farm, RedisServer, free_port, until

JOB = {"url": "https://shop.test/"}


def suite(jobs):
    return {"baseUrl": "https://shop.test", "jobs": [f"/{number}" for number in range(jobs)]}


@pytest.fixture(scope="module")
def http(idle):
    return idle.http("write")


def test_a_job_is_stored_shown_listed_and_cancelled(http):
    accepted = http.post("/v1/batches", json=JOB)
    assert accepted.status_code == 202
    batch = http.get(accepted.headers["Location"]).json()
    assert batch == http.get(accepted.json()["statusUrl"]).json()
    [job] = batch["jobs"]
    assert (job["url"], job["state"]) == (JOB["url"], "queued")
    assert http.get(f"/v1/jobs/{job['id']}").json() == job | {"batch": batch["batch"]}
    refused(http.get(f"/v1/jobs/{batch['batch']}"), 404, "not_found")
    assert "worker" in http.get(f"/v1/batches/{job['id']}/progress?wait=0.1").json()["waiting"]
    assert http.post(f"/v1/batches/{job['id']}/cancel").json() == {"jobs": 1}
    assert http.get(f"/v1/batches/{job['id']}/progress?wait=30").json()["state"] == "cancelled"


def test_pages_of_the_list_follow_on_each_other(http):
    ids = [http.post("/v1/batches", json=JOB).json()["batch"] for _ in range(4)]
    first = http.get("/v1/batches?limit=2").json()
    second = http.get("/v1/batches", params={"limit": 2, "before": first["next"]}).json()
    assert [each["batch"] for each in first["batches"] + second["batches"]] == ids[::-1]


def test_one_key_gives_one_batch_even_at_once_and_fits_one_body(idle, http):
    def post(body):
        return http.post("/v1/batches", json=body, headers={"Idempotency-Key": "build-7"})

    with ThreadPoolExecutor(6) as pool:
        [id] = {response.json()["batch"] for response in pool.map(post, [suite(3)] * 6)}
    assert idle.farm.ops.progress(id).counts == {"queued": 3}
    assert id in refused(post(suite(4)), 422, "key_reused")


@pytest.mark.parametrize(
    ("body", "named"),
    [
        (b"", "not valid JSON"),
        (b"\xff\xfe", "UTF-8"),
        (b"[" * 100_000, "nested"),
        (b'{"url": "\\ud800"}', "surrogate"),
        (JOB | {"viewportWidht": 800}, "viewportWidth"),
        ({"url": "file:///notes.html"}, "only http and https"),
        (JOB | {"storageState": "state.json"}, "storageState"),
        (JOB | {"steps": ["upload input notes.txt"]}, "steps[0]"),
        ({"sitemap": {"file": "sitemap.xml"}}, "sitemap.file"),
        ({"jobs": []}, "nothing to record"),
        (JOB | {"callback": {"url": "https://ci.test"}}, "callback.secret"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_refused_by_name(http, body, named):
    content = body if isinstance(body, bytes) else json.dumps(body)
    assert named in refused(http.post("/v1/batches", content=content), 422, "invalid")


def test_a_variable_in_a_request_stays_text(http):
    id = http.post("/v1/batches", json={"url": "https://shop.test/?key=${FARM_REDIS_URL}"}).json()["batch"]
    assert http.get(f"/v1/batches/{id}").json()["jobs"][0]["url"].endswith("?key=${FARM_REDIS_URL}")


def test_a_large_body_is_refused_unread_or_as_it_streams(idle, http):
    with socket.create_connection(("127.0.0.1", httpx.URL(idle.url).port)) as caller:
        head = f"Host: farm\r\nAuthorization: {http.headers['Authorization']}\r\nContent-Length: {10**10}"
        caller.sendall(f"POST /v1/batches HTTP/1.1\r\n{head}\r\n\r\n".encode())
        assert caller.recv(100).startswith(b"HTTP/1.1 413")
    response = http.post("/v1/hooks/github", content=(b" " * 100_000 for _ in range(20)))
    assert "1,048,576" in refused(response, 413, "too_large")


def test_the_description_is_whole_and_fits_the_answers(http):
    description = http.get("/openapi.json").json()
    id = http.post("/v1/batches", json=suite(2)).json()["batch"]
    answer = description["paths"]["/v1/batches/{id}"]["get"]["responses"]["200"]["content"]
    request = description["paths"]["/v1/batches"]["post"]["requestBody"]["content"]
    for part, document in (
        (answer, http.get(f"/v1/batches/{id}").json()),
        (request, JOB),
        (request, suite(2)),
    ):
        validator = jsonschema.Draft202012Validator(part["application/json"]["schema"] | description)
        assert [error.message for error in validator.iter_errors(document)] == []
    for reference in json.dumps(description).split('"#/components/schemas/')[1:]:
        assert reference.partition('"')[0] in description["components"]["schemas"]


@pytest.mark.parametrize("kind", ["folder", "s3"])
def test_a_file_is_served_whole_and_in_ranges_from_either_store(request, tmp_path, redis_server, kind):
    s3 = request.getfixturevalue("s3_server") if kind == "s3" else None
    clip = os.urandom(700_000)
    with Farm(tmp_path, redis_server, s3) as farm, Server(farm) as server:
        http, store = server.http("read"), farm.ops.state.store
        for key in ("media/b/1/clip.mp4", "media/b/1/page.html", "keys/b"):
            store.put(key, clip, "text/html")
        whole = http.get("/v1/files/media/b/1/clip.mp4")
        assert (whole.content, whole.headers["Content-Type"]) == (clip, "video/mp4")
        assert http.head(whole.url).headers["Content-Length"] == "700000"
        parts = {"0-0": (0, 1), "5-300000": (5, 300_001), "699990-": (699_990, 700_000)}
        parts |= {"-10": (699_990, 700_000), "0-999999": (0, 700_000), "-999999": (0, 700_000)}
        for asked, (start, end) in parts.items():
            part = http.get(whole.url, headers={"Range": f"bytes={asked}"})
            assert (part.status_code, part.content) == (206, clip[start:end])
            assert part.headers["Content-Range"] == f"bytes {start}-{end - 1}/700000"
        assert http.get(whole.url, headers={"Range": "bytes=0-1,5-6"}).content == clip
        refused(http.get(whole.url, headers={"Range": "bytes=700000-"}), 416, "bad_range")

        headers = http.get("/v1/files/media/b/1/page.html").headers
        assert (headers["Content-Type"], headers["X-Content-Type-Options"]) == (
            "application/octet-stream",
            "nosniff",
        )
        assert headers["Content-Security-Policy"].startswith("default-src 'none'")
        for key in (
            "keys/b",
            "media/%2e%2e/keys/b",
            "media/b/1",
            "media/b/1/clip.mp4/x",
            "media/b/1/absent.mp4",
        ):
            refused(http.get(f"/v1/files/{key}"), 404, "not_found")


def test_limits_metrics_and_an_outage_of_redis(tmp_path):
    limits = {"max_batch_jobs": 5, "max_queued_jobs": 8, "rate_limit": 4}
    hooks, port = hooks_file(tmp_path, {"jobs": ["/"]}, {"name": "deploys"}), free_port()
    with (
        RedisServer() as redis,
        Farm(tmp_path, redis, hooks=hooks, **limits) as farm,
        Server(farm, "--metrics-port", str(port)) as server,
        Client(Settings(api_url=server.url, token=server.token("write"))) as client,
    ):
        http = server.http("write")
        assert "FARM_MAX_BATCH_JOBS" in refused(http.post("/v1/batches", json=suite(6)), 422, "invalid")
        kept = client.submit(suite(5))
        assert "FARM_MAX_QUEUED_JOBS" in refused(http.post("/v1/batches", json=suite(4)), 429, "queue_full")
        with pytest.raises(QueueFullError):
            client.submit(suite(4))
        for text in (http.get("/metrics").text, httpx.get(f"http://127.0.0.1:{port}/metrics").text):
            gauges = dict(line.split() for line in text.splitlines() if not line.startswith("#"))
            assert (gauges["farm_queue_depth"], gauges["farm_live_workers"]) == ("5.0", "0.0")
            assert float(gauges["farm_oldest_job_age_seconds"]) > 0

        eager = server.http(token=client.settings.token)
        with ThreadPoolExecutor(8) as pool:
            limited = next(each for each in pool.map(eager.get, ["/v1/deliveries"] * 100) if each.is_error)
        assert "FARM_RATE_LIMIT" in refused(limited, 429, "rate_limited") and limited.headers["Retry-After"]
        # Files have an allowance of their own, ten times as large.
        assert {eager.get("/v1/files/media/b/1/absent.mp4").status_code for _ in range(100)} == {404}
        assert http.get("/v1/batches").is_success and client.status(kept).state == "running"

        redis.stop()
        headers, body = signed("standard", ready("standard", "http://127.0.0.1:1"))
        stranger = server.http()
        assert "Redis at" in refused(http.post("/v1/batches", json=JOB), 503, "unavailable")
        for response in (
            stranger.get("/healthz"),
            stranger.post("/v1/hooks/deploys", headers=headers, content=body),
        ):
            assert str(redis.port) not in refused(response, 503, "unavailable")
        assert stranger.get("/livez").is_success and "farm_redis_up 0.0" in http.get("/metrics").text

        redis.start()  # Empty: the server's sweep brings back what was accepted, and nothing else.
        until(lambda: redis.client.zcard(farm.key("unfinished")) == 5)
        assert [each["batch"] for each in http.get("/v1/batches").json()["batches"]] == [kept]


@settings(derandomize=True)
@given(st.lists(st.floats(0, 0.3), max_size=300))
def test_no_pattern_of_requests_beats_the_rate(gaps):
    rates, now, admitted = Rates(2), 0, 0
    for gap in gaps:
        now += gap
        admitted += rates.admit("eager", now)
    assert min(len(gaps), 10) <= admitted <= 10 + 2 * now + 1e-6
    assert rates.admit("another", now) and rates.admit("eager", now + 1)


def test_the_client_names_what_is_wrong_with_its_settings(idle, site):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        cases = [
            (idle.url, None, UnavailableError, "needs a token"),
            (idle.url, "hunter2", UnavailableError, "FARM_TOKEN: The token is unknown"),
            (idle.url, idle.token("read"), UnavailableError, "needs a `write` token"),
            ("farm.example", "hunter2", InputError, "FARM_API_URL"),
            (site.url, "hunter2", UnavailableError, "not as a farm does"),
            (f"http://127.0.0.1:{closed.getsockname()[1]}", "hunter2", UnavailableError, "does not answer"),
        ]
        for url, token, kind, words in cases:
            with (
                Client(Settings(api_url=url, token=token)) as client,
                pytest.raises(kind, match=words) as raised,
            ):
                client.submit(JOB)
            assert "hunter2" not in str(raised.value)
