"""JUnit and Markdown, read back by parsers."""

import re

import pytest
from defusedxml.ElementTree import fromstring
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from farm.review import junit, markdown, render_page
from tests.review.batches import batch, every_outcome, job

AWKWARD = [
    "`",
    "\n\n# ",
    "\r",
    "|",
    "\\",
    "<b>",
    "]]>",
    "&amp;",
    "@team",
    "[a](b)",
    "\x00",
    "\x1b",
    "\ud800",
    "\uffff",
]
texts = st.lists(st.sampled_from(AWKWARD) | st.text(max_size=3), max_size=6).map("".join)
quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)


def filled_with(text):
    changed = job(
        f"x{text}", "changed", comparison={"reason": text}, device=text, title=text, warnings=[text]
    )
    return batch(
        changed, suite=f"x{text}", baseline=f"x{text}", error=f"x{text}", warnings=[text], missing=[text]
    )


def test_junit_fails_what_fails_the_run():
    suite = fromstring(junit(every_outcome()))[0]
    outcomes = {case.get("name"): [child.tag for child in case] for case in suite.iter("testcase")}
    assert outcomes == {
        **{name: ["failure"] for name in ("cart", "home", "docs (iPhone 15)", "pricing", "/careers")},
        **{name: ["system-out"] for name in ("news", "blog", "plain")},
        **{name: ["skipped"] for name in ("stopped", "waiting")},
        "lost": ["error"],
        "about": [],
    }
    assert [suite.get(key) for key in ("tests", "failures", "errors", "skipped")] == ["12", "5", "1", "2"]
    assert suite.find("testcase/error").get("message") == "The worker went away."


@pytest.mark.parametrize("fields", [{"state": "running"}, {"state": "cancelled"}, {"error": "No baseline."}])
def test_a_batch_that_did_not_end_well_never_reads_as_a_pass(fields):
    stopped = batch(job("about", "same"), **fields)
    assert fromstring(junit(stopped)).get("errors") == "1"
    assert "**Error:**" in markdown(stopped)


def test_a_page_cannot_ask_the_ci_to_attach_a_file():
    assert "[[ATTACHMENT|" not in junit(
        batch(job("a", "flaky", comparison={"reason": "[[ATTACHMENT|notes.txt]]"}))
    )


@quick
@given(texts)
def test_junit_and_the_page_can_be_saved_whatever_the_text(text):
    assert len(fromstring(junit(filled_with(text)).encode()).findall("*/testcase")) == 3
    assert render_page(filled_with(text)).encode().count(b"</script>") == 3


def test_markdown_counts_and_groups():
    summary = markdown(every_outcome())
    assert summary.startswith("### `shop`: 1 broken, 1 failed, 3 changed, 1 missing, 1 flaky,")
    assert "- **Changed** `home`, `docs (iPhone 15)`" in summary
    assert "`farm approve b1`" in summary
    assert "about" not in summary
    assert markdown(batch(job("about", "same"))) == "### `shop`: 1 same\n\nBatch `b1`\n"


@quick
@given(texts)
def test_in_markdown_text_stays_inside_code_spans(text):
    def outside_code(text):
        html = MarkdownIt("gfm-like", {"linkify": False}).render(
            markdown(filled_with(text)).encode().decode()
        )
        return re.sub("<code>.*?</code>", "", html)

    assert outside_code(text) == outside_code("plain")


def test_markdown_fits_a_comment_whatever_the_batch():
    long = "😀" * 1000
    jobs = [
        job(f"{long}{n}", "changed", comparison={"reason": long, "group": str(n % 50)}) for n in range(500)
    ]
    summary = markdown(batch(*jobs, suite=long, baseline=long, error=long, warnings=[long] * 100))
    assert len(summary.encode()) < 65_536
    assert "And 300 more" in summary
