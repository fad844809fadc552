"""Every route against every scope, and the life of a token."""

import re
import time

import pytest
from fastapi.routing import iter_route_contexts

from farm.api.app import create_app
from farm.model.links import signed_query, token_digest
from tests.api.conftest import refused
from tests.support.commands import Shell

ANYBODY, SIGNATURE, OWN_PAGE, INVITATION = "anybody", "a hook's signature", "own page", "a key from `farm up`"
ROUTES = {
    "GET /openapi.json": ANYBODY,
    "GET /livez": ANYBODY,
    "GET /healthz": ANYBODY,
    "GET /sign-in": INVITATION,
    "POST /sign-in": OWN_PAGE,
    "POST /sign-out": OWN_PAGE,
    "POST /v1/hooks/{name}": SIGNATURE,
    "GET /": "read",
    "GET /batches/{id}": "read",
    "GET /deliveries": "read",
    "GET /metrics": "read",
    "GET /v1/batches": "read",
    "GET /v1/batches/{id}": "read",
    "GET /v1/batches/{id}/progress": "read",
    "GET /v1/batches/{id}/callbacks": "read",
    "GET /v1/jobs/{id}": "read",
    "GET /v1/files/{key:path}": "read",
    "GET /v1/deliveries": "read",
    "POST /v1/batches": "write",
    "POST /v1/batches/{id}/cancel": "write",
    "POST /v1/batches/{id}/retry": "write",
    "POST /v1/batches/{id}/approve": "write",
    "DELETE /v1/batches/{id}/approve": "write",
    "POST /v1/sessions": "control",
    "GET /v1/sessions": "control",
    "GET /v1/sessions/{name}": "control",
    "DELETE /v1/sessions/{name}": "control",
    "POST /v1/sessions/{name}/commands": "control",
    "GET /v1/sessions/{name}/commands": "control",
    "GET /v1/session-files": "control",
}
CALLERS = (None, "unknown", "read", "write", "control")
# What each of CALLERS gets. None: it is let in, whatever the route then makes of an empty request.
ANSWERS = {
    ANYBODY: (None, None, None, None, None),
    SIGNATURE: (401, 401, 401, 401, 401),
    INVITATION: (401, 401, 401, 401, 401),
    OWN_PAGE: (403, 403, 403, 403, 403),
    "read": (401, 401, None, None, None),
    "write": (401, 401, 403, None, None),
    "control": (401, 401, 403, 403, None),
}


def call(http, route, **request):
    method, path = route.replace("hooks/{name}", "hooks/github").split()
    response = http.request(method, re.sub(r"\{.*?\}", "absent", path), **request)
    assert response.status_code < 500, response.text
    return response.status_code if response.status_code in (401, 403) else None


def signed_in(server, token):
    browser = server.http()
    response = browser.post("/sign-in", data={"token": token}, headers={"Origin": server.url})
    assert response.status_code == 303
    return browser


@pytest.fixture(scope="module")
def callers(idle):
    return [idle.http(), idle.http(token="farm_" + "0" * 64), *map(idle.http, CALLERS[2:])]


@pytest.fixture(scope="module")
def browser(idle):
    return signed_in(idle, idle.token("control"))


def test_the_table_lists_every_route():
    routes = iter_route_contexts(create_app(None).routes)
    # A mount or a WebSocket has no methods, and must not go unseen either.
    found = {
        f"{method} {route.path}" for route in routes for method in set(route.methods or ["ANY"]) - {"HEAD"}
    }
    assert found == ROUTES.keys()


@pytest.mark.parametrize("route", ROUTES)
def test_a_route_lets_in_exactly_its_scopes(callers, route):
    assert tuple(call(http, route) for http in callers) == ANSWERS[ROUTES[route]]


@pytest.mark.parametrize("route", [route for route, needs in ROUTES.items() if needs in ("write", "control")])
def test_a_cookie_changes_things_only_from_the_farms_own_pages(idle, browser, route):
    other_port = "http://127.0.0.1:1"
    for headers in ({}, {"Origin": other_port}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}):
        assert call(browser, route, headers=headers) == 403
    for headers in ({"Origin": idle.url}, {"Sec-Fetch-Site": "same-origin"}):
        assert call(browser, route, headers=headers) == (403 if ROUTES[route] == "control" else None)


@pytest.mark.parametrize(
    "target", ["//other.example", "https://other.example", "/\\other.example", "/a\r\nb: c"]
)
def test_signing_in_never_leads_to_another_site(idle, target):
    form = {"token": idle.token("read"), "next": target}
    assert idle.http().post("/sign-in", data=form, headers={"Origin": idle.url}).headers["Location"] == "/"


def test_a_token_is_created_listed_and_revoked_and_is_kept_nowhere(idle, tmp_path):
    with Shell(tmp_path, idle.farm.env) as shell:
        token = shell("token", "create", "--scope", "read", "--name", "dashboards").out.strip()
        http, browser = idle.http(token=token), signed_in(idle, token)
        link = "/v1/files/media/a/1/b.mp4?" + signed_query(
            token_digest(token), "media/a/1/b.mp4", expires_in(60)
        )
        assert http.get("/v1/batches").is_success and browser.get("/").is_success
        refused(idle.http().get(link), 404, "not_found")
        refused(idle.http().get(f"/{token}?token={token}"), 404, "not_found")

        listed = shell("token", "list", "--json")
        [mine] = [each for each in listed.json["tokens"] if each["name"] == "dashboards"]
        assert mine.keys() == {"id", "name", "scope", "createdAt"}
        shell("token", "revoke", mine["id"])
    for response in (http.get("/v1/batches"), browser.get("/"), idle.http().get(link)):
        refused(response, 401, "unauthorized")
    cookie = browser.cookies["farm_sign_in"]
    for file in filter(lambda path: path.is_file(), idle.farm.folder.rglob("*")):
        for secret in (token, cookie):
            assert secret not in file.name and secret.encode() not in file.read_bytes()
    refused(idle.http(token=cookie).get("/v1/batches"), 401, "unauthorized")


def test_a_signed_link_is_for_one_file_and_a_while(idle):
    digest, key = token_digest(idle.token("read")), "media/a/1/b.mp4"
    for signed_key, seconds in (("media/a/1/c.mp4", 60), (key, -1), (key, 30 * 86_400)):
        response = idle.http().get(f"/v1/files/{key}?{signed_query(digest, signed_key, expires_in(seconds))}")
        refused(response, 401, "unauthorized")


def expires_in(seconds):
    return int(time.time()) + seconds
