import pytest

from farm.client import Client
from farm.model.browser import StorageState
from farm.model.plan import plan, sitemap_headers
from farm.model.submission import Submission
from farm.operations.sitemaps import add_sitemaps
from tests.support.site import Site

SESSION = {"name": "sid", "value": "abc", "domain": "localhost", "path": "/"}


@pytest.fixture
def private():
    def sitemap(handler):
        if "sid=abc" in handler.headers.get("Cookie", ""):
            handler.reply(f"<urlset><url><loc>{site.url}/a</loc></url></urlset>")
        else:
            handler.reply("<meta charset=utf-8><form>Sign in</form>")

    with Site(host="localhost") as site:
        site.routes["/map.xml"] = sitemap
        site.add("/sitemap.xml", status=302, headers={"Location": "/map.xml"})
        yield site


@pytest.mark.parametrize(
    ("defaults", "login"),
    [
        ({}, StorageState(cookies=[SESSION, {**SESSION, "name": "who", "value": "Zoë"}])),
        ({"storageState": {"cookies": [SESSION]}}, None),
        ({"cookies": [{"name": "sid", "value": "abc"}]}, None),
    ],
)
def test_a_sitemap_is_read_with_the_cookies_that_its_pages_get(private, defaults, login):
    submission = Submission(suite={"baseUrl": private.url, "sitemap": "/sitemap.xml", "defaults": defaults})
    planned = plan(submission)
    add_sitemaps(submission, planned, None, login)
    assert [each.identity for each in planned.jobs] == ["/a"]


@pytest.mark.parametrize(
    ("cookie", "url", "sent"),
    [
        ({}, "https://shop.example/s.xml", True),
        ({}, "https://cdn.shop.example/s.xml", False),
        ({"domain": ".shop.example"}, "https://cdn.shop.example/s.xml", True),
        ({"domain": ".shop.example"}, "https://myshop.example/s.xml", False),
        ({"secure": True}, "http://shop.example/s.xml", False),
        ({"path": "/app"}, "https://shop.example/app/s.xml", True),
        ({"path": "/app"}, "https://shop.example/apple.xml", False),
    ],
)
def test_a_cookie_goes_only_where_a_browser_would_send_it(cookie, url, sent):
    submission = Submission(suite={"baseUrl": "https://shop.example", "sitemap": "/s.xml"})
    login = StorageState(cookies=[{**SESSION, "domain": "shop.example", **cookie}])
    assert sitemap_headers(submission, url, login) == ({"Cookie": "sid=abc"} if sent else {})


def test_a_dry_run_lists_what_it_can_without_logging_in(private):
    login = {"url": "/login", "steps": ["press Enter"]}
    suite = {"baseUrl": private.url, "login": login, "sitemap": "/sitemap.xml", "jobs": ["/b"]}
    with Client() as client:
        planned = client.plan(Submission(suite=suite))
    assert [each.identity for each in planned.jobs] == ["/b"]
    assert "only a run logs in" in planned.warnings[0]
    assert "a login page" in planned.warnings[0]
