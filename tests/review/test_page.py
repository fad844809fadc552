"""The list, the job's pane and approval, in Chromium."""

import json

import pytest
from playwright.sync_api import expect

from farm.model.result import Approval
from farm.review import content_security_policy, render_page
from tests.review.batches import batch, every_outcome, job

MARKUP = '</script><!--<script><img src="x"> & "quoted" $style {{x}} \u2028'


def names(page):
    return expect(page.locator(".row .name"))


def title(page):
    return expect(page.locator("#job h2"))


def test_lists_worst_first_and_shows_every_kind_of_job(page, show):
    show(every_outcome())
    order = [
        "cart",
        "lost",
        "home",
        "pricing",
        "/careers",
        "news",
        "stopped",
        "waiting",
        "blog",
        "plain",
        "about",
    ]
    names(page).to_have_text([*order[:2], "One change in 2 jobs", *order[3:]])
    expect(page.locator("#notices")).to_contain_text("The baseline is from another browser.")
    seen = {}
    for _ in order:
        seen[page.inner_text("#job h2")] = page.inner_text("#job")
        page.keyboard.press("j")
    assert list(seen) == order
    assert "The worker went away." in seen["lost"]
    assert "farm approve id-home id-docs" in seen["home"]
    assert 'mask: ["#ticker"]' in seen["news"]
    assert "farm approve id-blog" in seen["blog"]
    assert not any("farm approve" in seen[name] for name in ("cart", "lost", "stopped", "waiting", "about"))


def test_filters_search_and_groups(page, show):
    show(every_outcome())
    page.get_by_role("button", name="Changed 3").click()
    names(page).to_have_text(["One change in 2 jobs", "pricing"])
    page.locator(".row").first.click()
    names(page).to_have_text(["One change in 2 jobs", "home", "docs", "pricing"])
    page.keyboard.press("/")
    page.keyboard.type("IPHONE doc")
    names(page).to_have_text(["docs"])
    title(page).to_have_text("docs")
    page.keyboard.type("k")
    expect(page.get_by_text("No job matches.")).to_be_visible()


def test_a_link_reaches_a_job_deep_in_a_long_list(page, show):
    show(batch(*(job(f"page {number}", "same") for number in range(3000))), "#job=id-page%202500")
    title(page).to_have_text("page 2500")
    expect(page.locator(".row[aria-selected=true]")).to_be_in_viewport()
    assert page.locator(".row").count() < 50
    page.keyboard.press("End")
    title(page).to_have_text("page 2999")
    page.reload()
    title(page).to_have_text("page 2999")


def test_a_failed_batch_with_no_jobs_says_why(page, show):
    show(batch(state="failed", error="The login failed."))
    expect(page.locator("#notices")).to_contain_text("The login failed.")
    for key in "jgna1 ":
        page.keyboard.press(key)
    expect(page.get_by_text("This batch has no jobs.")).to_be_visible()


def test_text_from_pages_stays_text(page, show):
    message = {"at_seconds": 0, "message": MARKUP, "url": MARKUP}
    comparison = {
        "reason": MARKUP,
        "suggested_masks": [MARKUP],
        "differences": [{"summary": MARKUP, "at_seconds": 0}],
    }
    fields = {
        "title": MARKUP,
        "final_url": "javascript:void 0",
        "console_errors": [message],
        "device": MARKUP,
    }
    show(batch(job(MARKUP, "changed", comparison=comparison, **fields), suite=MARKUP, warnings=[MARKUP]))
    for selector in ("h1", "#job h2", ".reason", ".notice span", ".row .name", ".event small"):
        assert page.text_content(selector) == MARKUP
    assert page.locator("img, a[href^=javascript]").count() == 0


def test_on_a_phone_the_list_and_the_job_take_turns(page, show):
    page.set_viewport_size({"width": 375, "height": 700})
    show(every_outcome())
    title(page).to_be_hidden()
    page.get_by_text("pricing", exact=True).click()
    title(page).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    page.get_by_role("button", name="All jobs").click()
    expect(page.locator("#list")).to_be_visible()


def test_the_theme_follows_the_system_until_it_is_switched(page, show):
    page.emulate_media(color_scheme="dark")
    show(every_outcome())
    expect(page.locator("body")).to_have_css("background-color", "rgb(19, 19, 23)")
    page.keyboard.press("t")
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")


def test_the_approve_command_is_copied(page, show):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    show(every_outcome())
    page.click("[data-approve=batch]")
    expect(page.locator("#answer")).to_have_text("Copied.")
    assert page.evaluate("navigator.clipboard.readText()") == "farm approve b1"


@pytest.fixture
def served(page, site):
    headers = {"Content-Security-Policy": content_security_policy(), "Set-Cookie": "session=yes"}
    url = site.add("/review", render_page(every_outcome(), approve_url="/approve"), headers=headers)
    page.goto(url + "#job=id-home")


@pytest.mark.usefixtures("served")
def test_buttons_approve_a_group_a_job_and_the_batch(page, site):
    def approve(scope, **answer):
        body = Approval(batch="b1", baseline="main", **answer).model_dump_json()
        site.add("/approve", body, content_type="application/json")
        page.click(f"[data-approve={scope}]")
        expect(page.locator(f"[data-approve={scope}]")).to_have_count(0)
        request = site.hits("/approve")[-1]
        assert (request.method, request.headers["Cookie"]) == ("POST", "session=yes")
        return json.loads(request.body)

    assert approve("group", approved=["home", "docs"]) == {"jobs": ["id-home", "id-docs"]}
    expect(page.locator(".badge")).to_have_text("Approved")
    page.get_by_text("pricing", exact=True).click()
    assert approve("job", approved=["pricing"]) == {"jobs": ["id-pricing"]}
    skipped = [{"id": "id-cart", "name": "cart", "reason": "It is broken."}]
    sent = approve("batch", approved=["news", "blog"], removed=["/careers"], skipped=skipped)
    assert sent == {"jobs": []}
    expect(page.locator("#answer")).to_contain_text("Approved 2 jobs into main.")
    expect(page.locator("#answer")).to_contain_text("cart: It is broken.")
    expect(page.locator(".row .word").first).to_have_text("Broken")


@pytest.mark.usefixtures("served")
def test_a_refused_approval_says_why_and_marks_nothing(page, site):
    for reply, words in [
        ({"body": '{"detail": "This token can only read."}', "status": 403}, "This token can only read."),
        ({"body": "<h1>Sign in</h1>"}, "Not approved: the server answered 200."),
        ({"status": 303, "headers": {"Location": "/review"}}, "No answer from the farm."),
    ]:
        site.add("/approve", **reply)
        page.click("[data-approve=job]")
        expect(page.locator("#answer")).to_contain_text(words)
        expect(page.locator(".badge")).to_have_text("Changed")
