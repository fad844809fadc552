"""What the viewer shows of real clips, opened from disk and judged by screenshots."""

import io
import shutil

import av
import pytest
from playwright.sync_api import expect

from farm.review import write_report
from tests.review.batches import GREY, batch, checkpoint, clip, job, number_in, picture
from tests.support.clips import near
from tests.support.site import Site

RED, BLUE, PINK = (220, 40, 40), (40, 40, 220), (255, 61, 139)
SQUARE = {"x": 0.4, "y": 0.4, "width": 0.2, "height": 0.2}
FPS = 24
# Runs of changing frames with long gaps between them.
STORED = [0, 1, 2, 20, 21, 22, 23, 47]


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """Written in one folder and opened in another, as an artifact is, with awkward file names."""
    folder = tmp_path_factory.mktemp("written")
    old, new = folder / "base line", folder / "new #1 100%é"
    baseline = [
        clip(old / "a?.mp4", {n: picture(n, RED if n >= 22 else None) for n in STORED}, FPS),
        checkpoint(old / "end.png", "end", picture(square=GREY)),
        checkpoint(old / "gone.png", "gone", picture()),
    ]
    media = [
        clip(new / "a.mp4", {n: picture(n, BLUE if n >= 22 else None) for n in [*STORED, 59]}, FPS),
        clip(new / "b.mp4", {n: picture(100 + n) for n in range(FPS)}, FPS, tab=2, at=3),
        checkpoint(new / "end.png", "end", picture(square=(200, 200, 202))),
    ]
    differences = [
        {"summary": "A square turned blue.", "at_seconds": 0.917, "clip": "clip-1-1", "region": SQUARE},
        {"summary": "A shade changed.", "at_seconds": 2.4, "checkpoint": "end", "region": SQUARE},
    ]
    changed = job(
        "home",
        "changed",
        media=media,
        comparison={"differences": differences, "baseline_media": baseline},
        steps=[
            {"step": 1, "label": "click #buy", "ok": True, "at_seconds": 2 / FPS, "duration_seconds": 0.5}
        ],
        console_errors=[{"at_seconds": 3.5, "message": "The popup complained."}],
    )
    lost = media[0].model_copy(update={"path": str(new / "deleted.mp4")})
    write_report(batch(changed, job("blog", "new", media=media[:1]), job("lost", media=[lost])), folder)
    return shutil.move(folder, tmp_path_factory.mktemp("moved") / "report") / "index.html"


@pytest.fixture(autouse=True)
def opened(page, report):
    page.goto(report.as_uri())


def look(page, selector, wanted):
    """Wait until an element's pixels satisfy `wanted`."""
    for _ in range(100):
        with av.open(io.BytesIO(page.screenshot(clip=page.locator(selector).bounding_box()))) as image:
            if wanted(next(image.decode(video=0)).to_ndarray(format="rgb24")):
                return
        page.wait_for_timeout(100)
    pytest.fail(f"{selector} never showed what was wanted")


def at(pixels, x, y):
    return pixels[int(y * pixels.shape[0]), int(x * pixels.shape[1])]


def expect_frames(page, **sides):
    for side, number in sides.items():
        look(page, f".{side} .screen", lambda pixels, number=number: number_in(pixels) == number)


def only_the_square_is_lit(pixels):
    return near(at(pixels, 0.5, 0.5), PINK, 50) and all(at(pixels, x, 0.8).max() < 70 for x in (0.1, 0.5))


def test_opens_at_the_first_difference_and_steps_by_frames(page):
    expect_frames(page, before=22, after=22)
    expect(page.locator(".region")).to_have_count(2)
    region, screen = (page.locator(f".after {name}").bounding_box() for name in (".region", ".screen"))
    assert region["x"] - screen["x"] == pytest.approx(0.4 * screen["width"], abs=8)
    assert region["height"] == pytest.approx(0.2 * screen["height"], abs=14)
    for key, frame, shown in [
        ("ArrowLeft", 21, 21),
        ("ArrowLeft", 20, 20),
        ("ArrowLeft", 19, 2),
        ("Shift+ArrowRight", 29, 23),
    ]:
        page.keyboard.press(key)
        expect(page.locator(".clock")).to_contain_text(f"frame {frame} / 59")
        expect_frames(page, before=shown, after=shown)
    page.get_by_role("slider", name="Frame").fill("0")
    expect_frames(page, before=0, after=0)
    expect(page.locator(".region")).to_have_count(0)


def test_clips_seek_on_a_server_that_ignores_ranges(page, report):
    with Site(report.parent) as site:
        page.goto(site.url)
        expect_frames(page, before=22, after=22)


def test_both_play_to_the_end_and_the_shorter_holds_its_last_frame(page):
    page.get_by_role("slider", name="Frame").fill("42")
    page.keyboard.press("Space")
    expect(page.locator(".clock")).to_contain_text("frame 59 / 59")
    expect(page.get_by_role("button", name="Play")).to_be_visible()
    expect_frames(page, before=47, after=59)


def test_the_swipe_shows_the_baseline_left_of_the_divider(page):
    page.get_by_role("button", name="Swipe").click()
    look(
        page,
        ".after .screen",
        lambda p: near(at(p, 0.44, 0.56), RED, 30) and near(at(p, 0.56, 0.56), BLUE, 30),
    )
    box = page.locator(".after .screen").bounding_box()
    page.mouse.click(box["x"] + 0.8 * box["width"], box["y"] + 0.9 * box["height"])
    look(page, ".after .screen", lambda pixels: near(at(pixels, 0.56, 0.56), RED, 30))


def test_the_difference_lights_only_what_changed(page):
    page.keyboard.press("3")
    look(page, ".after .screen", only_the_square_is_lit)
    page.keyboard.press("ArrowLeft")
    look(page, ".after .screen", lambda pixels: pixels[8:-8, 8:-8].max() < 70)
    page.keyboard.press("n")
    expect(page.locator(".tab[aria-pressed=true]")).to_have_text("end")
    look(page, ".after .screen", only_the_square_is_lit)


def test_zoom_fills_the_picture_with_the_change(page):
    page.keyboard.press("z")
    look(page, ".after .screen", lambda pixels: near(at(pixels, 0.2, 0.2), BLUE, 30))


def test_events_lead_to_their_moment_in_their_tab(page):
    page.locator(".mark[data-kind=step]").click()
    expect_frames(page, before=2, after=2)
    page.locator(".event", has_text="The popup complained.").click()
    expect(page.locator(".tab[aria-pressed=true]")).to_have_text("Tab 2")
    expect(page.locator(".mark[data-kind=console]")).to_be_visible()
    expect(page.locator(".before")).to_contain_text("Not in the baseline.")
    expect_frames(page, after=112)
    page.get_by_role("button", name="gone").click()
    expect(page.locator(".after")).to_contain_text("Not in this recording.")


def test_a_job_with_no_baseline_shows_one_clip_and_a_lost_file_is_named(page):
    page.keyboard.press("3")
    page.keyboard.press("j")
    expect(page.locator("video")).to_have_count(1)
    page.keyboard.press("ArrowRight")
    expect_frames(page, after=1)
    page.keyboard.press("j")
    expect(page.locator(".after")).to_contain_text("This file could not be shown.")
