"""Noise is excused, and excuses nothing else. Each test serves three pages: the baseline and two takes."""

import base64
import io

import numpy as np
import pytest
from PIL import Image

from tests.verdicts.pages import at, block, flicker, lies_at, only_difference, prose

TEXT = prose(1, 6)
# The takes agree on all but the last digit, and the baseline on little.
TIMES = ["2026-11-28 09:15:42", "2027-01-02 17:34:05", "2027-01-02 17:34:08"]
both_ways = pytest.mark.parametrize("steps", [["tour"], ["wait 600"]], ids=["checkpoint", "frames"])


def clock(time, beside=""):
    return at(100, 200, f'<span id="clock">{time}</span> <b>{beside}</b>')


def picture(*seeds):
    """A random image of one band for each seed."""
    bands = [np.random.default_rng(seed).integers(0, 256, (4, 16, 3), np.uint8) for seed in seeds]
    file = io.BytesIO()
    Image.fromarray(np.vstack(bands)).save(file, "PNG")
    source = f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
    return f'<img class="advert" width=203 height=150 style="display:block" src="{source}">'


def assert_flaky(judged, masks):
    assert judged.verdict == "flaky", judged.comparison
    assert judged.comparison.noise
    assert (judged.comparison.differences, judged.comparison.suggested_masks) == ([], masks)


@both_ways
def test_a_clock_is_flaky_even_in_the_digits_that_the_takes_share(court, steps):
    assert_flaky(court(*(TEXT + clock(time) for time in TIMES), steps=steps), ["#clock"])


def test_a_running_counter_is_flaky_in_every_frame(court):
    def page(start):
        tick = "(function tick() { clock.textContent = count += 7; requestAnimationFrame(tick) })()"
        return f"{clock('')}<script>let count = {start}; {tick}</script>"

    assert_flaky(court(*map(page, (123456, 987000, 987003)), steps=["wait 1800"]), ["#clock"])


def test_the_suggested_mask_ends_the_noise(court):
    assert court(TEXT + clock(TIMES[0]), TEXT + clock(TIMES[1]), mask=["#clock"]).verdict == "same"


@both_ways
def test_a_word_next_to_a_clock_is_a_change(court, steps):
    pages = (TEXT + clock(*it) for it in zip(TIMES, ("open", "closed", "closed"), strict=True))
    judged = court(*pages, steps=steps)
    assert lies_at(only_difference(judged), 250, 200, 70, 24)
    assert judged.comparison.suggested_masks == ["#clock"]


def test_a_word_in_the_same_paragraph_as_a_clock_is_a_change(court):
    words = zip(TIMES, ("open", "shut", "shut"), strict=True)
    judged = court(*(at(100, 200, f"{time}<br>We are now {word}") for time, word in words))
    assert lies_at(only_difference(judged), 180, 224, 50, 24)


@both_ways
def test_a_random_image_is_flaky_even_where_the_takes_agree(court, steps):
    pages = (TEXT + at(301, 163, picture(*seeds)) for seeds in ((1, 2), (3, 4), (3, 5)))
    assert_flaky(court(*pages, steps=steps), ["img.advert"])


def test_dots_scattered_on_a_canvas_are_flaky_and_a_word_beside_it_is_a_change(court):
    def page(seed, word):
        dots = np.random.default_rng(seed).integers(0, 290, (30, 2)).tolist()
        script = f"<script>for (const [x, y] of {dots}) plot.getContext('2d').fillRect(x, y, 4, 4)</script>"
        return f"<canvas id=plot width=300 height=300></canvas>{at(320, 100, word)}{script}"

    assert_flaky(court(*map(page, range(3), ["Sales"] * 3)), ["#plot"])
    judged = court(*map(page, range(3), ("Sales", "Costs", "Costs")))
    assert lies_at(only_difference(judged), 320, 100, 50, 24)


def test_the_caption_of_a_random_image_is_a_change(court):
    parts = enumerate(("Sponsored", "Promoted", "Promoted"))
    judged = court(*(at(301, 163, f"{picture(seed)}<div>{word}</div>") for seed, word in parts))
    assert lies_at(only_difference(judged), 301, 313, 80, 24)


def test_compression_beside_noise_is_no_change_while_the_page_scrolls(court):
    rows = "".join(
        f'<div style="color:hsl({row * 70} 90% 40%);background:hsl({row * 47} 70% 70%)">{prose(row, 1)}</div>'
        for row in range(50)
    )
    pages = (rows + at(400, 20, picture(seed), "position:fixed") for seed in range(3))
    assert_flaky(court(*pages, steps=["scroll down 500 --ms 700"]), ["img.advert"])


@pytest.mark.parametrize("colour", ["#000", "#f4f4f4"])
def test_a_flicker_in_the_same_frames_as_noise(court, colour):
    extras = ("", flicker(400, 300, colour), flicker(400, 300, colour))
    pages = (TEXT + clock(time) + extra for time, extra in zip(TIMES, extras, strict=True))
    difference = only_difference(court(*pages, steps=["wait 700", "checkpoint end"]))
    assert lies_at(difference, 400, 300, 80, 48)
    assert difference.at_seconds == pytest.approx(0.41, abs=0.1)


@both_ways
def test_the_least_colour_change_in_the_same_checkpoint_as_noise(court, steps):
    colours = zip(TIMES, ("#3366cc", "#3366cd", "#3366cd"), strict=True)
    pages = (clock(time) + block(400, 300, colour) for time, colour in colours)
    judged = court(*pages, steps=steps, compared=True)
    assert lies_at(only_difference(judged), 400, 300, 80, 48)


def test_noise_does_not_excuse_its_place_at_another_time(court):
    def page(time, word):
        return f"{clock(time)}<script>setTimeout(() => clock.textContent = '{word}', 300)</script>"

    judged = court(*map(page, TIMES, ("Saved", "Failed", "Failed")), steps=["wait 600"])
    assert only_difference(judged).at_seconds == pytest.approx(0.3, abs=0.1)


def test_an_odd_first_take_is_flaky_and_is_not_the_one_kept(court):
    baseline = court.baseline(TEXT)
    judged = court.judge(baseline, TEXT + block(300, 200, "red"), TEXT)
    assert judged.verdict == "flaky"
    assert lies_at(judged.comparison.noise[0], 300, 200, 80, 48)
    assert (judged.recording.fingerprint, judged.recording.media) == (baseline.fingerprint, baseline.media)


@pytest.mark.parametrize("odd", [0, 1])
def test_a_take_that_is_wrong_all_over_does_not_hide_what_the_other_shows(court, odd):
    takes = [TEXT + at(300, 200, "Pay later")] * 2
    takes[odd] += "<style>body { background: #ccc }</style>"
    judged = court(TEXT + at(300, 200, "Pay now"), *takes)
    assert lies_at(only_difference(judged), 300, 200, 80, 24)
    assert judged.recording.fingerprint == court.takes[1 - odd].fingerprint


@pytest.mark.parametrize(("delays", "verdict"), [((200, 270, 340), "flaky"), ((100, 700, 740), "changed")])
def test_a_delay_is_a_change_only_beyond_what_the_takes_differ_by(court, delays, verdict):
    pages = (f"{TEXT}<script>setTimeout(() => document.body.append('Ready'), {ms})</script>" for ms in delays)
    assert court(*pages, steps=[{"action": "wait", "text": "Ready"}]).verdict == verdict


def test_a_second_take_that_fails_excuses_nothing(court):
    judged = court(TEXT, prose(2, 6), lambda site: site.add("/", "Busy", status=503))
    assert (judged.verdict, judged.recording.error) == ("changed", None)
    assert "noise was not ruled out" in judged.comparison.reason
