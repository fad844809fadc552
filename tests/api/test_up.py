"""`farm up`, and its pages in a real browser."""

import signal

import httpx
import psutil
import pytest

from tests.api.conftest import SMALL, hooks_file
from tests.api.providers import ready, signed
from tests.review.conftest import browser, expect, page  # noqa: F401
from tests.support.commands import Shell
from tests.support.services import until
from tests.support.site import Site

HOSTILE = "<img src=x onerror=alert(1)>"


class Up:
    def __init__(self, shell, site):
        self.shell, self.site = shell, site
        self.running = shell.start("up", "--port", "0", "--slots", "1")
        self.link = self.running.process.stdout.readline().strip()
        assert self.link, self.running.end(code=None).err
        self.url = self.link.partition("/sign-in")[0]
        self.token = shell("token", "create", "--scope", "write").out.strip()
        self.http = httpx.Client(
            base_url=self.url, headers={"Authorization": f"Bearer {self.token}"}, timeout=90
        )

    def submit(self, document):
        return self.http.post("/v1/batches", json=document).raise_for_status().json()["batch"]

    def wait(self, id):
        until(
            lambda: (
                self.http.get(f"/v1/batches/{id}/progress?wait=5").json()["state"] in ("finished", "failed")
            )
        )
        return self.http.get(f"/v1/batches/{id}").json()


@pytest.fixture(scope="module")
def up(tmp_path_factory):
    folder = tmp_path_factory.mktemp("up")
    hooks = hooks_file(folder, {"jobs": ["/"]}, {"name": "deploys"})
    with Site() as site:
        env = {
            "FARM_ALLOW_HOSTS": f"127.0.0.1:{site.port}",
            "FARM_HOOKS": str(hooks),
            "FARM_LOG_LEVEL": "debug",
        }
        with Shell(folder, env) as shell:
            up = Up(shell, site)
            yield up
            family = psutil.Process(up.running.process.pid).children(recursive=True)
            up.running.process.send_signal(signal.SIGTERM)
            log = up.running.end(code=0).err
    assert up.token not in log and up.link.partition("key=")[2] not in log and "exception=" not in log
    until(lambda: not any(each.is_running() and each.status() != psutil.STATUS_ZOMBIE for each in family))


def test_a_job_over_http_is_guarded_and_one_from_this_machine_is_not(up, site):
    url = site.add("/", "<p>Private")
    [job] = up.wait(up.submit({"url": url, **SMALL}))["jobs"]
    mapped = up.wait(up.submit({"sitemap": site.url + "/sitemap.xml"}))
    assert job["error"]["code"] == "egress_refused" and mapped["state"] == "failed"
    for message in (job["error"]["message"], mapped["error"]):
        assert f"127.0.0.1:{site.port} to FARM_ALLOW_HOSTS" in message
    assert site.requests == []
    up.shell("submit", up.shell.write("job.json", {"url": url, **SMALL}), "--wait")
    assert site.hits("/")


def test_tokens_are_not_made_in_a_store_that_the_server_never_reads(up, tmp_path):
    env = {"FARM_API_URL": up.url}
    assert "write" in up.shell("token", "list", env=env).out
    with Shell(tmp_path, env) as elsewhere:
        assert "FARM_API_URL" in elsewhere("token", "create", "--scope", "read", code=2).err


def test_a_second_one_says_that_the_port_is_taken(up):
    assert "--port" in up.shell("up", "--port", httpx.URL(up.url).port, code=3).err


def test_the_link_leads_through_live_progress_to_a_review_that_plays_and_approves(up, page):  # noqa: F811
    def serve(header):
        for path in ("/a", "/b", "/c"):
            colour = "#888" if path == "/c" and header == "blue" else "#fff"
            top = f"<div style='height:40px;background:{'red' if path == '/c' else header}'></div>"
            up.site.add(path, f"<body style='margin:0;background:{colour}'>{top}<p>{path}")

    suite = {"name": HOSTILE, "baseUrl": up.site.url, "defaults": SMALL, "jobs": ["/a", "/b", "/c"]}
    page.on("dialog", lambda dialog: pytest.fail("a name ran as script"))
    page.goto(up.link)
    assert page.url == up.url + "/"
    serve("red")
    first = up.submit(suite)
    expect(page.locator(f"#batch-{first}")).to_contain_text("3 new", timeout=90_000)
    expect(page.locator(f"#batch-{first} b")).to_have_text(f"{HOSTILE} · main")
    page.click(f"#batch-{first}")
    page.click("[data-approve=batch]")
    expect(page.locator("#answer")).to_contain_text("Approved 3 jobs into main")

    serve("blue")
    blocker = up.submit({"url": up.site.url + "/a", "steps": ["wait 100000"], **SMALL})
    until(lambda: up.http.get(f"/v1/batches/{blocker}/progress").json()["counts"].get("running"))
    second = up.submit(suite)
    page.goto(f"{up.url}/batches/{second}")
    expect(page.locator("main")).to_contain_text("0 of 3 done")
    up.http.post(f"/v1/batches/{blocker}/cancel")
    page.locator("[data-approve=group]").click(timeout=90_000)
    expect(page.locator("#answer")).to_contain_text("Approved 2 jobs")
    assert [job["approved"] for job in up.wait(second)["jobs"]] == [True, True, False]

    last = up.wait(second)["jobs"][2]
    page.goto(f"{up.url}/batches/{last['id']}")
    expect(page.locator("#list")).to_contain_text("Approved")
    page.click("[data-approve=job]")
    expect(page.locator("#answer")).to_contain_text("Approved 1 job")

    page.goto(next(media["url"] for media in last["media"] if media["kind"] == "video"))
    until(lambda: page.evaluate("document.querySelector('video').readyState >= 2"))
    seek = """async video => {
      video.pause();
      video.currentTime = video.duration / 2;
      await new Promise(done => video.onseeked = done);
      return [video.videoWidth, video.currentTime / video.duration];
    }"""
    assert page.locator("video").evaluate(seek) == [320, pytest.approx(0.5, abs=0.01)]


def test_a_reader_signs_in_where_they_were_going_and_another_site_cannot_sign_them_out(up, page, site):  # noqa: F811
    headers, body = signed("standard", ready("standard", "https://other.test"))
    httpx.post(f"{up.url}/v1/hooks/deploys", headers=headers, content=body)
    page.goto(f"{up.url}/deliveries")
    for token in ("farm_wrong", up.shell("token", "create", "--scope", "read").out):
        page.get_by_label("Token").fill(token.strip())
        page.get_by_role("button", name="Sign in").click()
    expect(page.locator("main")).to_contain_text("'other.test' is not among")
    assert page.url == f"{up.url}/deliveries" and page.evaluate("document.cookie") == ""

    page.goto(site.add("/", f"<form method=post action='{up.url}/sign-out'><button>Go</button></form>"))
    page.click("button")
    expect(page.locator("main")).to_contain_text("did not come from the farm's own pages")
    page.goto(up.url)
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("Token")).to_be_visible()
