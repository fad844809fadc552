"""What `changed` finds and where it places it, on pages with no noise."""

import pytest

from tests.verdicts.pages import at, block, flicker, lies_at, only_difference, prose

TEXT = prose(1, 6)


def test_with_no_baseline_a_job_is_new_and_recorded_once(court):
    assert court(None, TEXT).verdict == "new"
    assert len(court.takes) == 1


def test_an_unchanged_page_is_neither_encoded_nor_fetched(court):
    page = TEXT + "<script>document.write(new Date().toISOString(), Math.random())</script>"
    baseline = court.baseline(page, date="2020-02-03T04:05:06Z")
    judged = court.judge(baseline, page)
    assert judged.verdict == "same"
    assert judged.recording.media == baseline.media
    assert [take.media for take in court.takes] == [[]]
    assert court.fetched == []


EDITS = {
    "word": (at(300, 200, "Pay now"), at(300, 200, "Pay later")),
    "colour": (block(300, 200, "#3366cc"), block(300, 200, "#3366d4")),
    "shift": (block(300, 200, "#3366cc"), block(302, 200, "#3366cc")),
}


@pytest.mark.parametrize("edit", EDITS)
def test_a_small_edit_is_placed_by_a_checkpoint_with_no_clip_decoded(court, edit):
    judged = court(*(TEXT + part for part in EDITS[edit]))
    difference = only_difference(judged)
    assert lies_at(difference, 300, 200, 82, 48, slack=8)
    assert (difference.at_seconds, difference.checkpoint, difference.clip) == (0, "tour-1", "clip-1-1")
    assert "clip-1-1" not in court.fetched
    assert court.takes[1].media == []
    assert all(media.path for media in judged.recording.media)
    assert all(media.key for media in judged.comparison.baseline_media)


@pytest.mark.parametrize("edit", EDITS)
def test_a_small_edit_is_placed_by_frames_alone(court, edit):
    difference = only_difference(court(*(TEXT + part for part in EDITS[edit]), steps=["wait 100"]))
    assert lies_at(difference, 300, 200, 82, 48)
    assert (difference.checkpoint, difference.clip) == (None, "clip-1-1")


def test_a_change_that_compression_erases_is_still_a_change(court):
    judged = court(*(TEXT + block(300, 200, it) for it in ("#808080", "#818181")), steps=["wait 100"])
    assert "faintly" in only_difference(judged).summary


@pytest.mark.parametrize("frame", ["{}", '<div style="height:100vh;overflow:auto">{}</div>'])
def test_a_change_deep_in_the_page_or_in_a_panel(court, frame):
    pages = (frame.format(f"{prose(2, 44)}<div>{word}</div>{prose(3, 30)}") for word in ("Yes", "Nay"))
    difference = only_difference(court(*pages, fps=10))
    assert (difference.checkpoint, difference.step) == ("tour-4", 1)
    assert lies_at(difference, 0, 44 * 24 - 3 * 320, 30, 24)
    assert difference.at_seconds > 1


def test_a_two_frame_flicker(court):
    difference = only_difference(court(TEXT, TEXT + flicker(400, 240), steps=["wait 200", "wait 600"]))
    assert lies_at(difference, 400, 240, 80, 48)
    assert difference.at_seconds == pytest.approx(0.41, abs=0.1)
    assert (difference.step, difference.checkpoint) == (2, None)


def test_an_animation_of_another_duration_is_one_difference_at_the_step_that_starts_it(court):
    def page(ms):
        bar = at(
            0, 300, style=f"width:10px;height:24px;background:teal;transition:width {ms}ms linear", id="bar"
        )
        return f"""{TEXT}<button onclick="bar.style.width = '300px'">Go</button>{bar}"""

    judged = court(page(300), page(400), steps=["wait 200", "click button", "wait 500", "checkpoint end"])
    difference = only_difference(judged)
    assert lies_at(difference, 0, 300, 300, 24)
    click = judged.recording.steps[1]
    assert 0 < difference.at_seconds - click.at_seconds < click.duration_seconds + 0.2
    assert f"{difference.at_seconds:.2f} s, step {difference.step}" in judged.comparison.reason


def summaries(judged):
    assert judged.verdict == "changed"
    return [difference.summary for difference in judged.comparison.differences]


def test_a_page_that_grew_has_more_checkpoints_and_a_longer_clip(court):
    found = summaries(court(prose(4, 16), prose(4, 20), fps=10))
    assert "The baseline lacks checkpoint tour-2" in found
    assert any(summary.startswith("The length of the clip is") for summary in found)


def test_another_size_and_a_lost_checkpoint(court):
    baseline = court.baseline(TEXT, steps=["checkpoint one", "checkpoint two"])
    assert set(summaries(court.judge(baseline, TEXT, steps=["checkpoint one"], viewportWidth=501))) == {
        "The format of the clip is 502x400 at 30 fps, and was 640x400 at 30 fps",
        "The format of checkpoint one is 501x400, and was 640x400",
        "The recording lacks checkpoint two",
    }


def test_another_tab(court):
    def page(site):
        site.add("/", TEXT)
        site.add("/more", prose(5, 3))

    judged = court.judge(court.baseline(page, steps=["wait 100"]), page, steps=["tab new /more", "wait 100"])
    assert "The baseline lacks the clip of tab 2" in summaries(judged)


def test_a_full_page_screenshot_is_compared(court):
    pages = (prose(6, 40) + word for word in ("Yes", "Nay"))
    difference = only_difference(court(*pages, steps=[{"action": "screenshot", "full": True}]))
    assert difference.summary == "Screenshot 1 differs at the bottom left"


def test_a_job_that_is_not_repeatable_is_recorded_once(court):
    judged = court(TEXT, prose(7, 6), repeatable=False)
    assert (judged.verdict, len(court.takes)) == ("changed", 1)
    assert "not repeatable" in judged.comparison.reason


@pytest.mark.parametrize("was", ["live", "stepped"])
@pytest.mark.parametrize("steps", [["wait 100", "checkpoint end"], ["wait 100"]], ids=["checkpoint", "none"])
def test_live_takes_compare_by_checkpoints_or_else_by_the_last_picture(court, was, steps):
    before, after = (TEXT + part for part in EDITS["word"])
    baseline = court.baseline(before, steps=steps, clock=was)
    same = court.judge(baseline, before, steps=steps, clock="live")
    assert same.verdict == "same"
    assert ("Every checkpoint" if len(steps) == 2 else "The last picture") in same.comparison.reason
    assert lies_at(only_difference(court.judge(baseline, after, steps=steps, clock="live")), 300, 200, 80, 24)
