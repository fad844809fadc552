import pytest
from playwright.sync_api import expect, sync_playwright

from farm.review import write_report
from farm.settings import Settings
from workers.browser.executable import find_chromium

expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium(Settings()))


@pytest.fixture
def page(browser):
    """A tab that fails its test on an uncaught error or a breach of the page's policy."""
    with browser.new_context(viewport={"width": 1280, "height": 900}) as context:
        page = context.new_page()
        faults = []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        yield page
    assert faults == []


@pytest.fixture
def show(page, tmp_path):
    """Write a batch's report and open it from disk."""

    def show(batch, anchor=""):
        page.goto(write_report(batch, tmp_path).as_uri() + anchor)

    return show
