"""Batches on a real worker: verdicts, logins, sitemaps and cancelling."""

import io
import secrets

import av

from farm.model.submission import Submission
from tests.farm.hands import everything_stored, lone
from tests.support.services import until
from tests.support.site import Site

SMALL = {"viewportWidth": 320, "viewportHeight": 240, "tailWaitMs": 0}
LOGIN = {"url": "/login", "steps": ["fill #p {{password}}", "click button"]}
FORM = "<input id=p type=password><button onclick=\"document.cookie='w='+p.value+location.port\">In</button>"


def run(farm, site, name=None, submission=None, **suite):
    keys = {"name": name or secrets.token_hex(4), "baseUrl": site.url, **suite}
    keys["defaults"] = {**SMALL, "secrets": {"password": "hush-word"}, **suite.get("defaults", {})}
    return farm.wait(farm.ops.submit(Submission(suite=keys, **submission or {})))


def frames(farm, media):
    with av.open(io.BytesIO(b"".join(farm.ops.read(media)))) as container:
        return len(list(container.decode(video=0)))


def test_runs_are_judged_against_the_approved_one(working, site):
    site.add("/date", "<h1><script>document.write(new Date().toISOString())</script></h1>")
    site.add("/text", "<h1>Before</h1>")
    first = run(working, site, "judged", jobs=["/date", "/text"])
    assert [job.verdict for job in first.jobs] == ["new", "new"]
    working.ops.approve(first.batch)
    site.add("/text", "<h1>After</h1>")
    second = run(working, site, "judged", jobs=["/date", "/text"])
    same, changed = second.jobs
    assert (same.verdict, changed.verdict) == ("same", "changed") and not second.passed
    assert same.media == first.jobs[0].media
    assert changed.comparison.baseline_media == first.jobs[1].media
    assert frames(working, changed.media[0]) and not any(media.path for media in changed.media)


def test_a_baseline_from_another_browser_is_called_out_once(working, site):
    pages = [site.add(path, "<h1>Hello</h1>") for path in ("/a", "/b")]
    first = run(working, site, "aged", jobs=pages)
    for job in first.jobs:
        job.environment.browser = "1.0"
    working.ops.state.archive.put_status(first)
    working.ops.approve(first.batch)
    (warning,) = run(working, site, "aged", jobs=pages).warnings
    assert "browser 1.0" in warning


def test_one_login_and_a_sitemap_serve_the_whole_batch(working, site):
    site.add("/login", FORM)
    entries = "".join(f"<url><loc>{site.add(path, '<h1>In</h1>')}</loc></url>" for path in ("/a", "/b"))
    site.add("/map.xml", f"<urlset>{entries}</urlset>")
    site.add("/sitemap.xml", status=302, headers={"Location": "/map.xml"})
    headers = {"headers": {"X-Bypass": "hush-header"}}
    batch = run(working, site, login=LOGIN, sitemap={"url": "/sitemap.xml"}, defaults=headers)
    assert batch.passed and [job.name for job in batch.jobs] == ["/a", "/b"]
    assert len(site.hits("/login")) == 1
    assert all("hush-word" in site.hits(path)[0].headers["Cookie"] for path in ("/a", "/b", "/map.xml"))
    assert site.hits("/map.xml")[0].headers["X-Bypass"] == "hush-header"
    assert b"hush" not in everything_stored(working) and "hush" not in working.logs()


def test_a_failed_login_is_said_once_and_each_retry_logs_in_again(working, site):
    batch = run(working, site, login=LOGIN, jobs=["/a"])
    assert (batch.state, batch.jobs) == ("failed", []) and "login" in batch.error
    site.add("/login", FORM)
    working.ops.retry(batch.batch)
    assert working.wait(batch.batch).jobs[0].error.code == "http_error"
    site.add("/a", "<h1>In</h1>")
    working.ops.retry(batch.batch)
    assert working.wait(batch.batch).passed
    assert len(site.hits("/login")) == 3


def test_an_unreadable_sitemap_fails_the_batch(working, site):
    batch = run(working, site, sitemap={"url": "/sitemap.xml"})
    assert batch.state == "failed" and "HTTP 404" in batch.error


def test_against_logs_in_to_both_deploys_and_compares_them(working, site):
    with Site() as other:
        for each, text in ((site, "New words"), (other, "Old")):
            each.add("/login", FORM)
            each.add("/same", "<h1>Same</h1>")
            each.add("/differs", f"<h1>{text}</h1>")
        site.add("/added", "<h1>Added</h1>")
        pages = ["/same", "/differs", "/added"]
        batch = run(working, site, submission={"against": other.url}, login=LOGIN, jobs=pages)
    assert [job.verdict for job in batch.jobs] == ["same", "changed", "new"]
    assert other.hits("/same")[0].headers["Cookie"].endswith(str(other.port))
    assert frames(working, batch.jobs[0].media[0]) and frames(
        working, batch.jobs[1].comparison.baseline_media[0]
    )
    down = run(working, site, submission={"against": other.url}, jobs=["/same"])
    assert not down.passed and other.url in down.jobs[0].error.message


def test_a_cancelled_job_delivers_its_clip_so_far(working, site):
    url = site.add("/", "<h1>Hello</h1><script>setTimeout(() => fetch('/seen'), 1000)</script>")
    batch = working.ops.submit(lone(url, steps=["wait 25000"] * 4))
    until(lambda: site.hits("/seen"))
    assert working.ops.cancel(batch) == 1
    result = working.wait(batch)
    assert (result.state, result.jobs[0].state) == ("cancelled", "cancelled")
    assert frames(working, result.jobs[0].media[0])
