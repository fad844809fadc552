import pytest

from farm.model.job import Job
from tests.verdicts.pages import prose
from workers.judge import judge
from workers.media.compare.faults import essence
from workers.terms import Terms

TEXT = prose(1, 3)


def throwing(message):
    return f"{TEXT}<script>throw new Error({message})</script>"


def behind_login(site):
    site.add("/", status=302, headers={"Location": "/login"})
    site.add("/login", "Password <input type=password>")


@pytest.mark.parametrize(
    ("page", "steps", "reason"),
    [
        (TEXT, [{"action": "click", "selector": "#gone", "timeoutMs": 100}], "no element matches"),
        (lambda site: site.add("/", "Oops", status=500), ["tour"], "HTTP 500"),
        ("<div id=app></div>", ["tour"], "blank"),
        ("<button onclick='this.remove()'>Go</button>", ["checkpoint before", "click button"], "blank"),
    ],
)
def test_broken_needs_no_baseline(court, page, steps, reason):
    judged = court(None, page, steps=steps)
    assert judged.verdict == "broken"
    assert reason in judged.comparison.reason


@pytest.mark.parametrize("steps", [["tour"], ["wait 1100", "scroll down 500", "wait 100"]])
def test_the_empty_foot_of_a_page_is_not_a_blank_page(court, steps):
    judged = court(None, f'<div style="height:900px">{TEXT}</div>', steps=steps, fps=10)
    assert (judged.verdict, judged.recording.blank) == ("new", False)


def test_a_new_error_is_broken_though_no_pixel_changed(court):
    baseline = court.baseline(TEXT)
    judged = court.judge(baseline, throwing("'no cart'"))
    assert (judged.verdict, judged.comparison.reason) == ("broken", "A new uncaught error: Error: no cart")
    assert judged.recording.media == baseline.media


def test_an_old_error_on_another_deploy_is_not_new(court):
    before, after = (throwing(f"`No ${{location.origin}}/app.{it}.js`") for it in ("3f9a1c77", "b20e44d1"))
    assert court(None, before).verdict == "new"
    assert court(before, after).verdict == "same"


def test_a_redirect_to_a_login_page_is_broken_when_it_is_new(court):
    judged = court(TEXT, behind_login)
    assert judged.verdict == "broken"
    assert "login page" in judged.comparison.reason
    assert court(behind_login, behind_login).verdict == "same"


def test_a_cancelled_job_has_no_verdict(pipeline, site, tmp_path):
    job = Job(url=site.add("/", TEXT), steps=["wait 20000"])
    terms = Terms(cancelled=lambda: bool(site.requests))
    judged = judge(lambda terms: pipeline.record(job, tmp_path, terms), terms, None, None, True)
    assert (judged.recording.error.code, judged.verdict) == ("cancelled", None)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "No https://shop.example/assets/index-DiwrgTda.js",
            "No http://pr-7.test:81/assets/index-B_k3-a9Z.js",
        ),
        (
            "Loading chunk 12 failed: /js/12.3f9a1c.chunk.js?v=1",
            "Loading chunk 12 failed: /js/12.b20e4d.chunk.js",
        ),
        (
            "No /_next/static/page-0a1b2c3d4e5f6a7b.js:1:220",
            "No /_next/static/page-ffe1d2c3b4a59687.js:1:975",
        ),
        ("shop.example is not a licensed host", "pr-7.test:81 is not a licensed host"),
        ("TypeError: t.map is not a function", "TypeError: Xe.map is not a function"),
        ("Late at 2026-11-28T09:15:42.120Z", "Late at 2027-01-02T17:34:05.003Z"),
        ("Lost 123e4567-e89b-42d3-a456-426614174000", "Lost 9f1c2d3e-aaaa-4bbb-8ccc-0123456789ab"),
    ],
)
def test_one_error_on_two_deploys(before, after):
    assert essence(before, "https://shop.example/") == essence(after, "http://pr-7.test:81/")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Minified React error #418", "Minified React error #423"),
        ("Request failed with status 404", "Request failed with status 500"),
        ("No /assets/cart-DiwrgTda.js", "No /assets/menu-DiwrgTda.js"),
        ("No /assets/page-checkout.js", "No /assets/page-settings.js"),
        ("TypeError: t.map is not a function", "TypeError: t.filter is not a function"),
        ("Cannot read properties of null (reading 'id')", "Cannot read properties of null (reading 'to')"),
    ],
)
def test_two_errors(before, after):
    assert essence(before, None) != essence(after, None)
