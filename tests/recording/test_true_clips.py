"""Faults that users of browser recorders report. Each test decodes the clip and looks."""

import base64
import io
import itertools
import json
from pathlib import Path

import av
import numpy as np
import psutil
import pytest
from PIL import Image

from farm.model.job import Job
from farm.settings import Settings
from tests.support.clips import clip, duration, frame_at, frames, last_frame, near, outputs, still, videos
from workers.browser import flags, pool
from workers.browser.live import own_frame
from workers.pipeline import Pipeline

RED, GREEN, BLUE, YELLOW, DARK = (220, 30, 30), (30, 180, 60), (30, 60, 220), (240, 200, 20), (16, 20, 28)
PHONE = '<meta name="viewport" content="width=device-width">'
CORNERS = PHONE + "".join(
    f'<div style="position:fixed;{place};width:20px;height:20px;background:rgb{colour}"></div>'
    for place, colour in [
        ("top:0;left:0", RED),
        ("top:0;right:0", GREEN),
        ("bottom:0;left:0", BLUE),
        ("bottom:0;right:0", YELLOW),
    ]
)


def flat(colour, more=""):
    return f'<body style="margin:0;background:rgb{colour}">{more}'


def bar_length(row):
    return int((row.astype(int).sum(axis=1) < 380).sum())


def png(colour, side=50):
    file = io.BytesIO()
    Image.new("RGB", (side, side), colour).save(file, "PNG")
    return file.getvalue()


def test_a_slow_dark_page_opens_dark(record, site, clock):
    recording = record(site.add("/", flat(DARK), delay=2), clock=clock)
    assert all(near(picture, DARK) for _, picture in frames(clip(recording)))


def test_a_still_page_is_as_long_as_it_was_held(record, site, clock):
    recording = record(site.add("/", flat(BLUE)), "wait 10000", clock=clock, tailWaitMs=0)
    (step,) = recording.steps
    assert duration(clip(recording)) == pytest.approx(step.at_seconds + step.duration_seconds, abs=0.25)
    assert duration(clip(recording)) == pytest.approx(videos(recording)[0].duration_seconds, abs=0.002)
    assert step.duration_seconds >= 9.99
    times = [time for time, _ in frames(clip(recording))]
    assert len(times) < 20
    assert max(np.diff(times)) <= 1.001


@pytest.mark.parametrize("fps", [1, 12, 30, 60])
def test_timestamps_agree_with_a_stopwatch_on_the_page(record, site, clock, fps):
    stopwatch = """<div id=bar style="height:40px;width:0;background:#000"></div><script>
    const tick = (now) => { bar.style.width = now / 10 + 'px'; requestAnimationFrame(tick) };
    requestAnimationFrame(tick)
    </script>"""
    url = site.add("/", flat(YELLOW, stopwatch))
    recording = record(
        url, f"wait {4000 if fps == 1 else 1500}", clock=clock, fps=fps, viewportHeight=240, tailWaitMs=0
    )
    readings = [(time, bar_length(picture[20]) / 100) for time, picture in frames(clip(recording))][1:-1]
    drift = [shown - time for time, shown in readings]
    if clock == "stepped":
        assert np.ptp(drift) <= 0.021
        assert np.allclose(np.diff([time for time, _ in readings]), 1 / fps)
    else:
        half = len(drift) // 2
        assert abs(np.median(drift[:half]) - np.median(drift[half:])) < 0.2


@pytest.mark.parametrize(
    ("keys", "size"),
    [
        ({"viewportWidth": 1920, "viewportHeight": 1080}, (1920, 1080)),
        ({"viewportWidth": 640, "viewportHeight": 360, "scale": 2}, (1280, 720)),
        ({"viewportWidth": 375, "viewportHeight": 667, "scale": 3}, (1126, 2002)),
        ({"viewportWidth": 375, "viewportHeight": 667}, (376, 668)),
        ({"viewportWidth": 1001, "viewportHeight": 801}, (1002, 802)),
        ({"device": "iPhone 15"}, (1180, 1978)),
        ({"viewportWidth": 401, "viewportHeight": 701, "scale": 2.625}, (1052, 1840)),
        ({"size": "640x360"}, (640, 360)),
    ],
)
def test_the_clip_holds_the_whole_viewport_and_nothing_else(record, site, clock, keys, size):
    picture = last_frame(clip(record(site.add("/", flat(DARK, CORNERS)), clock=clock, **keys)))
    assert picture.shape[1::-1] == size
    corners = [picture[0, 0], picture[0, -1], picture[-1, 0], picture[-1, -1]]
    assert all(
        near(pixel, colour, 12) for pixel, colour in zip(corners, [RED, GREEN, BLUE, YELLOW], strict=True)
    )


def test_a_size_of_another_shape_gets_bars_and_no_stretching(record, site):
    picture = last_frame(clip(record(site.add("/", flat(GREEN)), size="640x640", clock="stepped")))
    assert near(picture[:138], (0, 0, 0))
    assert near(picture[142:498], GREEN)


def test_scaled_pages_are_drawn_sharp_not_enlarged(record, site, clock):
    stripes = '<body style="background:repeating-linear-gradient(90deg,#000 0 .5px,#fff .5px 1px)">'
    picture = last_frame(
        clip(record(site.add("/", stripes), clock=clock, scale=2, viewportWidth=320, viewportHeight=240))
    )
    assert np.abs(np.diff(picture[100, :, 0].astype(int))).mean() > 200


def test_small_text_stays_sharp_while_it_scrolls(record, site):
    words = " ".join(f"word{number * 7919 % 1000}" for number in range(8000))
    url = site.add("/", f'<body style="font:12px sans-serif">{words}')
    recording = record(url, "screenshot --full", "scroll down 600 --ms 1000", clock="stepped", tailWaitMs=0)
    page = still(recording, "screenshot-1")[..., 1].astype(float)
    shown = frame_at(clip(recording), 0.6)[..., 1]
    error = min(((page[top : top + 720 : 3] - shown[::3]) ** 2).mean() for top in range(280, 400))
    assert 10 * np.log10(255**2 / error) > 30


def test_chromium_plays_and_seeks_the_clip_in_its_true_colours(record, site, clock):
    swatches = [
        RED,
        GREEN,
        BLUE,
        YELLOW,
        (255, 0, 255),
        (0, 255, 255),
        (128, 128, 128),
        (0, 0, 0),
        (255, 255, 255),
    ]
    page = "".join(
        f'<div style="float:left;width:100px;height:100px;background:rgb{it}"></div>' for it in swatches
    )
    recording = record(
        site.add("/", flat(DARK, page)),
        "wait 1500",
        "eval \"document.body.style.background='red'\"",
        "wait 1500",
        clock=clock,
    )
    source = base64.b64encode(Path(clip(recording)).read_bytes()).decode()
    player = site.add(
        "/player", f'<body style="margin:0"><video id=v muted src="data:video/mp4;base64,{source}"></video>'
    )

    def seek(seconds):
        script = (
            "new Promise(done => "
            f"{{ v.requestVideoFrameCallback(() => done(v.duration)); v.currentTime = {seconds} }})"
        )
        return {"action": "eval", "script": script}

    ready = "wait --fn 'v.readyState > 1'"
    played = record(
        player,
        ready,
        "wait 200",
        seek(1.2),
        "wait 200",
        "checkpoint early",
        seek(videos(recording)[0].duration_seconds - 0.4),
        "wait 200",
        "checkpoint late",
    )
    early, late = still(played, "checkpoint-early"), still(played, "checkpoint-late")
    assert all(
        near(early[40:60, 100 * at + 40 : 100 * at + 60], colour, 6) for at, colour in enumerate(swatches)
    )
    assert near(early[300:], DARK, 6)
    assert near(late[300:], (255, 0, 0), 6)
    assert float(outputs(played)[0]) == pytest.approx(videos(recording)[0].duration_seconds, abs=0.04)


def test_the_file_is_tagged_h264_that_starts_fast(record, site):
    path = clip(record(site.add("/", flat(RED))))
    data = Path(path).read_bytes()
    assert data.index(b"moov") < data.index(b"mdat")
    with av.open(path) as file:
        codec = file.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt) == ("h264", "yuv420p")
        assert (codec.color_range, codec.color_primaries, codec.color_trc, codec.colorspace) == (1, 1, 13, 6)


def test_keep_webm_writes_the_same_clip_twice(record, site):
    recording = record(site.add("/", flat(RED)), "wait 2000", keepWebM=True, clock="stepped")
    webm = next(media.path for media in recording.media if media.mime_type == "video/webm")
    assert near(last_frame(webm), RED)
    assert duration(webm) == pytest.approx(duration(clip(recording)), abs=0.04)


def test_a_popup_that_closes_itself_has_a_clip(record, site):
    site.add(
        "/popup", flat(GREEN, "<script>setTimeout(() => { opener.done = true; close() }, 1500)</script>")
    )
    url = site.add("/", flat(BLUE, "<button onclick=\"window.open('/popup')\">open</button>"))
    main, popup = videos(record(url, "click button", "wait --fn window.done", "wait 500"))
    assert near(last_frame(main.path)[100:], BLUE)
    assert all(near(picture, GREEN) for _, picture in frames(popup.path))
    assert 0 < popup.at_seconds < popup.at_seconds + popup.duration_seconds < main.duration_seconds


def test_a_popup_that_a_script_writes_has_a_clip(record, site):
    write = f"""eval 'void (window.open("").document.body.style.background = "rgb{GREEN}")'"""
    _, popup = videos(record(site.add("/", flat(BLUE)), write, "wait 1000"))
    assert near(last_frame(popup.path), GREEN)


def test_a_take_of_an_instant_has_a_clip(record, site, clock):
    recording = record(site.add("/", flat(RED)), "record start", "wait 50", "record stop", clock=clock)
    assert near(last_frame(clip(recording)), RED)
    assert duration(clip(recording)) > 0


def test_takes_leave_the_rest_off_camera(record, site, clock):
    def paint(colour):
        return f"eval \"document.body.style.background='rgb{colour}'\""

    steps = [
        paint(GREEN),
        "wait 300",
        "record start",
        "wait 500",
        "record stop",
        paint(RED),
        "wait 300",
        paint(BLUE),
        "wait 300",
    ]
    recording = record(
        site.add("/", flat(RED)), *steps, "record start --size 320x180", "wait 300", clock=clock
    )
    first, second = videos(recording)
    assert all(near(picture, GREEN) for _, picture in frames(first.path))
    assert all(near(picture, BLUE) and picture.shape[:2] == (180, 320) for _, picture in frames(second.path))
    assert (first.take, first.at_seconds, second.take) == (1, 0, 2)
    assert second.at_seconds > 1


def test_an_open_event_stream_is_not_waited_for(record, site, clock):
    def stream(handler):
        handler.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\ndata: green\n\n")
        site.closed.wait()

    site.routes["/events"] = stream
    script = (
        "<script>new EventSource('/events').onmessage = (event) => document.body.style.background "
        "= event.data</script>"
    )
    recording = record(site.add("/", flat(RED, script)), "wait --load networkidle", clock=clock)
    assert near(last_frame(clip(recording)), (0, 128, 0))
    assert not any("Went on" in warning for warning in recording.warnings)


def test_a_late_lazy_image_is_in_the_tour(record, site, clock):
    site.add("/late.png", png(GREEN), delay=1.5, content_type="image/png")
    page = (
        '<div style="height:9000px">top</div>'
        '<img src=/late.png loading=lazy style="display:block;width:100%;height:720px">'
    )
    recording = record(site.add("/", flat(BLUE, page)), "scroll down 9000", {"action": "tour"}, clock=clock)
    assert near(still(recording, "checkpoint-tour-1"), GREEN)
    assert near(last_frame(clip(recording)), GREEN)


def test_cjk_thai_and_emoji_have_glyphs(record, site):
    cells = "".join(
        f'<div style="float:left;width:100px;font-size:64px">{it}</div>'
        for it in "漢字かあ한글กข\U000f0000\U000f0001😀"
    )
    picture = last_frame(
        clip(record(site.add("/", f'<body style="margin:0">{cells}'), clock="stepped"))
    ).astype(int)
    glyphs = [picture[:110, 100 * at : 100 * at + 100] for at in range(11)]
    missing = glyphs[8]
    assert np.abs(glyphs[9] - missing).mean() < 1
    assert all(np.abs(a - b).mean() > 5 for a, b in itertools.combinations([*glyphs[:8], missing], 2))
    assert (glyphs[10][..., 0] - glyphs[10][..., 2] > 100).mean() > 0.1


def test_a_redirect_to_a_login_page_is_called_out(record, site, clock):
    site.add("/enter", flat(YELLOW, "<input type=password>"))
    recording = record(site.add("/app", status=302, headers={"Location": "/enter"}), clock=clock)
    assert recording.login_page
    assert recording.final_url == site.url + "/enter"
    assert "led to a login page" in recording.warnings[0]
    assert near(last_frame(clip(recording))[100:], YELLOW)
    assert not record(site.url + "/enter", clock=clock).login_page


def test_css_and_script_animation_keep_step(record, site, clock):
    bars = """<style>div { height: 40px; width: 0; background: #000 } .go { width: 1000px;
    transition: width 2s linear }</style>
    <div id=css></div><div id=js></div><script>
    function go() {
      css.className = 'go';
      let start;
      const tick = (now) => { js.style.width = Math.min(1000, (now - (start ??= now)) / 2) + 'px';
      requestAnimationFrame(tick) };
      requestAnimationFrame(tick);
    }</script>"""
    recording = record(
        site.add("/", flat(YELLOW, bars)), "eval go()", "wait 2200", clock=clock, viewportHeight=240
    )
    lengths = [(bar_length(picture[20]), bar_length(picture[60])) for _, picture in frames(clip(recording))]
    assert lengths[-1] == (1000, 1000)
    assert max(abs(css - js) for css, js in lengths) <= (2 if clock == "stepped" else 60)
    assert clock == "live" or len(set(lengths)) == 61


def test_many_jobs_leave_no_process_behind(site, tmp_path, monkeypatch):
    monkeypatch.setattr(pool, "JOBS_A_BROWSER", 4)
    monkeypatch.setattr(flags, "SHARED_MEMORY_NEEDED", 2**60)  # As with a container's small /dev/shm.
    site.add("/large.png", png(GREEN, 4000), content_type="image/png")
    job = Job(url=site.add("/", flat(RED, "<img src=/large.png>")), clock="stepped", tail_wait_ms=0)
    before, seen = set(psutil.Process().children(recursive=True)), set()
    with Pipeline(Settings()) as pipeline:
        for _ in range(9):
            assert near(last_frame(clip(pipeline.record(job, tmp_path).recording)), GREEN)
            seen |= set(psutil.Process().children(recursive=True)) - before
        assert pipeline.launches == 3
    _, alive = psutil.wait_procs(seen, timeout=20)
    assert [process for process in alive if process.status() != psutil.STATUS_ZOMBIE] == []


def test_the_pointer_and_its_clicks_are_in_the_clip_and_not_in_checkpoints(record, site, clock):
    url = site.add(
        "/", flat(GREEN, '<div style="position:fixed;inset:200px 0 0 300px;width:200px;height:200px"></div>')
    )
    steps = ["click div", "checkpoint after", "wait 800"]
    recording = record(url, *steps, clock=clock)
    around = np.s_[270:330, 370:430]
    assert any((picture[around][..., 0] > 200).mean() > 0.03 for _, picture in frames(clip(recording)))
    assert near(last_frame(clip(recording))[310, 403], (0, 0, 0), 40)
    assert (still(recording, "checkpoint-after") == GREEN).all()
    assert near(last_frame(clip(record(url, *steps, clock=clock, pointer=False)))[310, 403], GREEN)


def test_steps_are_chapters_and_stills_come_with_the_clip(record, site):
    steps = [
        "wait 500",
        "mark 'Pay; now=1'",
        "eval \"document.body.style.background='red'\"",
        "wait 1000",
        "fill input hello",
    ]
    recording = record(site.add("/", flat(BLUE, "<input>")), *steps, clock="stepped")
    with av.open(clip(recording)) as file:
        chapters = [(float(it["start"] * it["time_base"]), it["metadata"]["title"]) for it in file.chapters()]
    assert [title for _, title in chapters] == ["wait 500", "Pay; now=1", "wait 1000", "fill input …"]
    assert [time for time, _ in chapters] == pytest.approx([0, 0.5, 0.533, 1.533], abs=0.002)
    assert near(still(recording, "poster")[100:], (255, 0, 0))
    assert near(still(recording, "sheet")[50:150, 50:300], BLUE)
    digests = json.loads(
        Path(next(media.path for media in recording.media if media.kind == "digests")).read_text()
    )
    assert [frame for frame, _ in digests["changes"]] == [0, 16, 47]


def test_an_earlier_run_is_neither_overwritten_nor_reported(record, site):
    first = record(site.add("/", flat(RED)), outputName="../shop", clock="stepped")
    second = record(site.add("/", flat(BLUE)), outputName="../shop", clock="stepped")
    assert not {media.path for media in first.media} & {media.path for media in second.media}
    assert [Path(clip(it)).name for it in (first, second)] == ["shop.mp4", "shop-2.mp4"]
    assert near(last_frame(clip(first)), RED)


def test_a_live_result_says_when_frames_were_lost(record, site):
    jank = """<div id=box>0</div><script>let n = 0;
    const tick = () => { box.textContent = ++n; for (const end = Date.now() + 120; Date.now() < end; );
    requestAnimationFrame(tick) };
    onload = tick</script>"""
    recording = record(site.add("/", jank), "wait 3000")
    assert recording.frames_lost > 10
    assert "frames were lost" in recording.warnings[0]
    assert record(site.add("/still", flat(RED)), "wait 500").frames_lost < 10


def test_live_pictures_stamped_within_one_frame_all_show_and_none_more_than_a_frame_late():
    # The frame of each picture's timestamp, and the upcoming one as it arrived.
    arrivals = [(39, 39), (40, 40), (40, 41), (42, 42), (42, 43), (43, 44), (45, 45), (45, 45), (45, 60)]
    frames = [0]
    for stamped, upcoming in [*arrivals, (45, 61)]:
        frames.append(own_frame(stamped, frames[-1], upcoming))
    assert frames[1:] == [39, 40, 41, 42, 43, 44, 45, 45, 46, 46]
