"""Callbacks, commit statuses and the trunk's baseline."""

import json

import pytest

from farm.egress.rule import Rule
from farm.hooks.callbacks import Letter, UndeliveredError, send
from tests.api.conftest import SMALL, hooks_file, refused
from tests.api.providers import COMMIT, SECRET, ready, signed, standard_headers
from tests.support.commands import Shell
from tests.support.server import Server
from tests.support.services import Farm, until
from tests.support.site import Site

STATUSES = f"/api/v3/repos/acme/shop/statuses/{COMMIT}"


def github(handler):
    """Creating a commit status, as GitHub documents it."""
    request = handler.server.site.hits(STATUSES)[-1]
    status = json.loads(request.body)
    if request.headers["Authorization"] != "Bearer ghp_token" or not request.headers["User-Agent"]:
        return handler.reply(status=401)
    valid = (
        status["state"] in ("error", "failure", "pending", "success") and len(status["description"]) <= 140
    )
    return handler.reply("{}", status=201 if valid else 422)


@pytest.fixture(scope="module")
def outside():
    with Site() as outside:
        outside.routes[STATUSES] = github
        outside.add("/ended", "ok")
        yield outside


@pytest.fixture(scope="module")
def server(tmp_path_factory, redis_server, outside):
    folder = tmp_path_factory.mktemp("deploys")
    hook = {
        "name": "deploys",
        "trunk": "master",
        "callback": {"url": f"{outside.url}/ended", "secret": SECRET},
        "githubStatus": {"repository": "acme/shop", "token": "ghp_token", "apiUrl": f"{outside.url}/api/v3"},
    }
    hooks = hooks_file(folder, {"name": "shop", "defaults": SMALL, "jobs": ["/"]}, hook)
    with Farm(folder, redis_server, hooks=hooks, public_url="https://farm.example") as farm:
        farm.start_worker(1)
        with Server(farm) as server:
            yield server


def verified(request):
    headers = request.headers
    expected = standard_headers(headers["webhook-id"], headers["webhook-timestamp"], request.body)
    assert headers["webhook-signature"] == expected["webhook-signature"]
    return json.loads(request.body)["data"]


def test_previews_keep_their_own_baselines_and_a_whole_trunk_becomes_main(server, outside, site):
    http = server.http("write")

    def statuses(id):
        found = (json.loads(request.body) for request in outside.hits(STATUSES))
        return [each["state"] for each in found if each["target_url"] == f"https://farm.example/batches/{id}"]

    def deploy(branch, colour, status=200):
        site.add("/", f"<body style='background:{colour}'><p>Hello", status=status)
        headers, body = signed("standard", ready("standard", site.url, branch))
        id = http.post("/v1/hooks/deploys", headers=headers, content=body).json()["batch"]
        [data] = until(lambda: [it for it in map(verified, outside.hits("/ended")) if it["batch"] == id])
        assert data["deploy"] == {"url": site.url, "branch": branch, "commit": COMMIT}
        return id, (data["baseline"], data["counts"], data["passed"], statuses(id)[-1])

    assert deploy("master", "red")[1] == ("main", {"new": 1}, True, "success")
    preview, outcome = deploy("blue", "blue")
    assert outcome == ("blue", {"changed": 1}, False, "failure")
    assert http.post(f"/v1/batches/{preview}/approve").json()["baseline"] == "blue"
    until(lambda: statuses(preview)[-1] == "success")
    # The same past the server, as `farm approve` does it beside `farm up`.
    server.farm.ops.undo_approval(preview)
    until(lambda: statuses(preview)[-1] == "failure")
    server.farm.ops.approve(preview)
    until(lambda: statuses(preview)[-1] == "success")
    assert deploy("blue", "blue")[1] == ("blue", {"same": 1}, True, "success")
    assert deploy("master", "green", status=500)[1] == ("main", {"broken": 1}, False, "failure")
    assert deploy("other", "red")[1] == ("other", {"same": 1}, True, "success")
    assert deploy("master", "green")[1] == ("main", {"changed": 1}, True, "success")
    assert deploy("other", "green")[1] == ("other", {"same": 1}, True, "success")

    assert len(outside.hits("/ended")) == 7
    assert "shop · blue" in http.get("/").text
    assert "pending" in {json.loads(request.body)["state"] for request in outside.hits(STATUSES)}
    assert "ghp_token" not in server.log.read_text() and "failed at try" not in server.log.read_text()


def test_a_callback_outlives_the_server_and_redis_and_follows_a_retry(tmp_path, redis_server, site):
    with Farm(tmp_path, redis_server, lease_seconds=2) as farm, Server(farm) as server:
        http = server.http("write")
        url = site.add("/secret-path", status=302, headers={"Location": "/elsewhere"})
        job = {"url": site.url, "callback": {"url": url, "secret": SECRET}}
        id = http.post("/v1/batches", json=job, headers={"Idempotency-Key": "k"}).json()["batch"]

        def state():
            return next(iter(http.get(f"/v1/batches/{id}/callbacks").json()["callbacks"]), {})

        farm.ops.cancel(id)
        assert until(lambda: state().get("error")) == "127.0.0.1 answered 302."
        server.kill()
        farm.wipe_redis()
        site.add("/secret-path", "ok")
        server.start()
        http = server.http("write")
        until(lambda: state()["state"] == "delivered")
        assert len({(each.headers["webhook-id"], each.body) for each in site.requests}) == 1
        assert verified(site.requests[-1])["state"] == "cancelled" and not site.hits("/elsewhere")
        first = state()["id"]

        def owed():
            return list(farm.ops.state.store.entries("server/owed/"))

        until(lambda: not owed())
        sent = len(site.requests)
        assert http.post("/v1/batches", json=job, headers={"Idempotency-Key": "k"}).json()["batch"] == id
        until(lambda: not owed())
        assert len(site.requests) == sent
        other = job | {"callback": {"url": site.url, "secret": SECRET}}
        refused(http.post("/v1/batches", json=other, headers={"Idempotency-Key": "k"}), 422, "key_reused")

        assert http.post(f"/v1/batches/{id}/retry").json() == {"jobs": 1}
        farm.ops.cancel(id)
        until(lambda: state()["id"] != first and state()["state"] == "delivered")
        second = state()["id"]
        assert farm.ops.retry(id) == 1
        farm.ops.cancel(id)
        until(lambda: state()["id"] != second and state()["state"] == "delivered")
    for file in filter(lambda path: path.is_file(), tmp_path.rglob("*")):
        assert b"secret-path" not in file.read_bytes() and SECRET.encode() not in file.read_bytes()


def test_the_command_line_gives_a_callback(server, outside, site, tmp_path):
    command = ("submit", site.add("/cli", "<p>Hello"), "--callback", outside.add("/cli", "ok"))
    with Shell(tmp_path) as shell:
        shell.env |= {"FARM_CALLBACK_SECRET": SECRET}
        assert "FARM_API_URL" in shell(*command, code=2).err
        shell.env |= server.producer_env()
        id = shell(*command).out.strip()
        assert verified(until(lambda: outside.hits("/cli"))[0])["batch"] == id
        del shell.env["FARM_CALLBACK_SECRET"]
        assert "FARM_CALLBACK_SECRET" in shell(*command, code=2).err


def test_a_callback_to_a_private_address_is_refused(idle, site):
    job = {"url": "https://shop.test", "callback": {"url": site.url, "secret": SECRET}}
    detail = refused(idle.http("write").post("/v1/batches", json=job), 422, "invalid")
    assert f"127.0.0.1:{site.port} to FARM_ALLOW_HOSTS" in detail
    with pytest.raises(UndeliveredError, match="FARM_ALLOW_HOSTS"):
        send(Letter(site.url, {}, b"{}"), Rule())
    assert site.requests == []
