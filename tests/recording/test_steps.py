"""Every step, on both clocks."""

import base64
import re

import pytest

from farm.model.job import Job
from farm.model.verdict import Difference, Region
from tests.support.clips import clip, last_frame, near, outputs, still, videos
from workers.pipeline import Terms

FORM = """<title>Form</title><h1>Order</h1>
<label>Name <input id=name value=old placeholder="Your name"></label><input id=mail type=email value="a@b">
<textarea id=note></textarea><div id=rich contenteditable>rich</div>
<select id=size multiple><option value=s>Small<option value=m>Medium<option value=l>Large</select>
<label><input id=gift type=checkbox> Gift</label><input id=file type=file hidden>
<button data-testid=pay title="Pay now" onclick="log.push('pay' + event.shiftKey)"
ondblclick="log.push('twice')">Pay</button>
<button id=off disabled>Off</button><img alt=Logo src="data:," width=9 height=9 onclick="log.push('logo')">
<p id=tip onmouseenter="log.push('hover')">tip <b>bold</b></p><p id=ghost hidden>ghost</p>
<div style="height:3000px"></div><button id=far onclick="log.push('far')">Far</button><script>
log = []</script>"""


def test_forms(record, site, clock):
    upload = {
        "action": "upload",
        "selector": "#file",
        "files": [{"name": "a.txt", "base64": base64.b64encode(b"abc").decode()}],
    }
    recording = record(
        site.add("/", FORM),
        *["fill #name Ada", "type #name ' Lovelace'", "get value #name", "type #mail .c", "get value #mail"],
        *["type #rich er", "get text #rich"],
        *["focus #note", "keyboard type héllo", "keyboard inserttext ' 漢'", "get value #note"],
        *["press Control+a", "press x", "get value #note"],
        *["select #size s Large", "eval '[...size.selectedOptions].map(it => it.value)'"],
        *["fill #size m", "get value #size"],
        *["check #gift", "check #gift", "is checked #gift", "uncheck #gift", "is checked #gift"],
        *[upload, "eval file.files[0].text()"],
        clock=clock,
    )
    assert outputs(recording) == [
        "Ada Lovelace",
        "a@b.c",
        "richer",
        "héllo 漢",
        "x",
        '["s","l"]',
        "m",
        "true",
        "false",
        "abc",
    ]
    assert recording.title == "Form"
    assert [step.at_seconds for step in recording.steps] == sorted(
        step.at_seconds for step in recording.steps
    )


@pytest.mark.parametrize("device", ["desktop", "iPhone 15"])
def test_finding_and_clicking(record, site, clock, device):
    recording = record(
        site.add("/", FORM),
        *[
            "find role button click --name Pay --exact",
            "find testid pay",
            "find title 'Pay now' click",
            "find alt Logo click",
        ],
        *[
            "keydown Shift",
            "click text=Pay",
            "keyup Shift",
            "dblclick 'xpath=//button[1]'",
            "hover #tip",
            "click #far",
        ],
        *[
            "find label Name fill Bo",
            "find placeholder 'Your name' type b",
            "get value #name",
            "find last button text",
        ],
        {"action": "get", "what": "text", "selector": {"anyOf": [["#none"], ["#tip", "b"]]}},
        "eval log.join()",
        clock=clock,
        device=device,
    )
    assert outputs(recording) == [
        "Bob",
        "Far",
        "bold",
        "payfalse,payfalse,payfalse,logo,paytrue,payfalse,payfalse,twice,hover,far",
    ]


def test_reading(record, site, clock):
    recording = record(
        site.add("/", FORM),
        *["get title", "get url", "get html #tip", "get attr #name placeholder", "get count button"],
        *[
            "is visible #ghost",
            "is visible #none",
            "is enabled #off",
            "eval 'return 6 * 7'",
            "eval '({a: [1]})'",
        ],
        "eval 'await new Promise(done => setTimeout(done, 300, `later`))'",
        *["expect text Order", "expect text #tip bold", "expect title Form", "expect url '**/'"],
        *["expect visible #tip", "expect hidden #ghost", "expect count button 3"],
        clock=clock,
    )
    assert outputs(recording) == [
        *[
            "Form",
            site.url + "/",
            "tip <b>bold</b>",
            "Your name",
            "3",
            "false",
            "false",
            "false",
            "42",
            '{"a":[1]}',
            "later",
        ]
    ]


def test_a_snapshot_gives_refs_for_later_steps(record, site, clock):
    url = site.add("/", FORM)
    whole, interactive = outputs(record(url, "snapshot", "snapshot -i", clock=clock))
    assert 'heading "Order"' in whole
    assert "heading" not in interactive
    ref = re.search(r'button "Far" \[ref=(\w+)', interactive)[1]
    assert outputs(record(url, "snapshot -i", f"click @{ref}", "eval log.join()", clock=clock))[1] == "far"


def test_waiting(record, site, clock):
    page = """<p id=spinner>…</p><button id=go disabled onclick="this.textContent='went'">go</button>
    <div id=veil style="position:fixed;inset:0"></div><script>
    setTimeout(() => document.body.append('Thank you'), 200); setTimeout(() => spinner.remove(), 400);
    setTimeout(() => window.ready = {yes: 1}, 500); setTimeout(() => history.pushState(0, '', '/done'), 600);
    setTimeout(() => go.disabled = false, 700); setTimeout(() => veil.remove(), 900)</script>"""
    steps = [
        "wait --text 'Thank you'",
        "wait #spinner --state detached",
        "wait --fn ready.yes",
        "wait --url '**/done'",
    ]
    assert outputs(
        record(site.add("/", page), *steps, "wait --load load", "click #go", "get text #go", clock=clock)
    ) == ["went"]


def test_navigation(record, site, other_site, clock):
    isolated = {"Cross-Origin-Opener-Policy": "same-origin"}
    other_site.add("/c", '<title>C</title><body style="background:#00f">', headers=isolated, delay=0.3)
    site.add("/b", f"<title>B</title><form action={other_site.url}/c><input name=q></form>", delay=0.3)
    recording = record(
        site.add("/", "<title>A</title><a href=/b>next</a>"),
        *[
            "click a",
            "get title",
            "back",
            "get title",
            "forward",
            "get title",
            "reload",
            "fill input x",
            "press Enter",
            "get url",
        ],
        *[f"open {site.url}/#end", "get url", f"open {other_site.url}/c", "wait 200"],
        clock=clock,
    )
    assert outputs(recording) == ["B", "A", "B", other_site.url + "/c?q=x", site.url + "/#end"]
    assert near(last_frame(clip(recording)), (0, 0, 255))


def test_each_tab_has_its_own_clip(record, site, clock):
    second = site.add("/2", '<title>Two</title><body style="background:#0f0">')
    recording = record(
        site.add("/", '<title>One</title><body style="background:#f00">'),
        *[
            f"tab new {second}",
            "get title",
            "tab",
            "wait 200",
            "tab t1",
            "get title",
            "tab t2",
            "tab close",
            "get title",
            "tab new",
        ],
        clock=clock,
    )
    assert outputs(recording) == ["Two", f"  t1 {site.url}/\n* t2 {second}", "One", "One"]
    assert [(it.tab, tuple(last_frame(it.path)[5, 5] > 128)) for it in videos(recording)] == [
        (1, (1, 0, 0)),
        (2, (0, 1, 0)),
    ]


def test_steps_go_on_in_a_popup_and_back_when_it_closes(record, site):
    site.add("/consent", "<title>Consent</title><button onclick='window.close()'>Allow</button>")
    url = site.add("/", "<title>App</title><a href=/consent target=_blank rel=opener>Sign in</a>")
    recording = record(url, "click a", "tab t2", "get title", "click button", "expect title App")
    assert outputs(recording) == ["Consent"]
    assert len(videos(recording)) == 2


def test_frames(record, site, other_site, clock):
    inner = other_site.add(
        "/", "<div style='height:900px'></div><button onclick='this.textContent=`done`'>inner</button><input>"
    )
    url = site.add(
        "/",
        (
            "<button>outer</button><div style='height:900px'></div>"
            f"<iframe style='margin-left:200px' src={inner}></iframe>"
        ),
    )
    steps = [
        "frame iframe",
        "click button",
        "get text button",
        "fill input x",
        "eval location.hostname",
        "frame main",
        "get text button",
    ]
    assert outputs(record(url, *steps, clock=clock)) == ["done", "localhost", "outer"]


def test_dialogs(record, site, clock):
    url = site.add(
        "/",
        """<button id=c onclick="log.push(confirm('Sure?'))">c</button><script>log = []</script>
    <button id=p onclick="setTimeout(() => log.push(prompt('Who?')), 200)">p</button><button id=a
    onclick="alert('Hi')">a</button>""",
    )
    steps = [
        "click #c",
        "dialog accept",
        "click #c",
        "dialog dismiss",
        "click #p",
        "dialog accept Ada",
        "click #a",
        "click #c",
    ]
    recording = record(url, *steps, "eval log.join()", clock=clock)
    assert outputs(recording) == ["Sure?", "Sure?", "Who?", "true,false,Ada,false"]
    assert sum("Dismissed a dialog" in warning for warning in recording.warnings) == 2


def test_mouse_and_dragging(record, site, clock):
    page = """<body style="margin:0;height:3000px"><script>log = [];
    onmousedown = onmouseup = (e) => log.push(`${e.type} ${e.x},${e.y}`)</script>
    <p id=card draggable=true ondragstart="event.dataTransfer.setData('text', 'card')">card</p>
    <p id=bin style="margin-top:200px" ondragover="event.preventDefault()"
    ondrop="this.textContent = event.dataTransfer.getData('text')">bin</p>"""
    steps = [
        "mouse move 30 400",
        "mouse down",
        "mouse move 50 410",
        "mouse up",
        "eval log.join()",
        "drag #card #bin",
        "expect text #bin card",
    ]
    recording = record(
        site.add("/", page),
        *steps,
        "mouse wheel 240",
        "wait --fn 'scrollY == 240'",
        clock=clock,
        scale=2,
        viewportWidth=400,
    )
    assert outputs(recording) == ["mousedown 30,400,mouseup 50,410"]


PANEL = """<!doctype html><body style="margin:0;display:flex;height:100vh;overflow:hidden">
<nav style="width:200px;overflow:auto"><div style="height:5000px">menu</div></nav>
<main id=main style="flex:1;overflow:auto"><div style="height:1500px">top</div><div id=end
style="height:720px;background:#0f0"></div></main>"""


def test_scrolling_moves_whatever_scrolls(record, site, clock):
    steps = [
        "scroll down 500",
        "eval main.scrollTop",
        "scroll up 200 --ms 300",
        "wait --fn 'main.scrollTop == 300'",
        "scrollintoview #end",
    ]
    recording = record(site.add("/", PANEL), *steps, "eval main.scrollTop", "scroll down", clock=clock)
    assert outputs(recording) == ["500", "1500"]
    assert "Step 7 found nothing to scroll down." in recording.warnings


def test_a_tour_pages_down_a_panel_and_says_when_it_hits_its_cap(record, site):
    url = site.add("/", PANEL)
    recording = record(url, {"action": "tour"}, clock="stepped")
    assert [media.name for media in recording.media if media.kind == "checkpoint"] == [
        f"tour-{n}" for n in (1, 2, 3, 4)
    ]
    assert near(still(recording, "checkpoint-tour-4")[:, 200:], (0, 255, 0))
    assert recording.warnings == []
    assert "cap of 2 stops" in record(url, {"action": "tour", "maxStops": 2}, clock="stepped").warnings[0]


@pytest.mark.parametrize(("header", "footer"), [(0, 100), (200, 100), (0, 1000)])
def test_a_tour_reaches_the_end_of_both_a_panel_and_the_window(record, site, header, footer):
    page = (
        f'<!doctype html><body style="margin:0"><div style="height:{header}px">top</div>'
        '<div style="height:100vh;overflow:auto">'
        '<div style="height:1200px;border-bottom:20px solid #0f0">a</div></div>'
        f'<div style="height:{footer}px;border-bottom:20px solid #00f"></div>'
    )
    recording = record(site.add("/", page), {"action": "tour"}, clock="stepped")
    stops = [still(recording, media.id) for media in recording.media if media.kind == "checkpoint"]
    for colour in ((0, 255, 0), (0, 0, 255)):
        assert any((stop[:, 600] == colour).all(axis=1).any() for stop in stops)
    assert recording.warnings == []


def test_screenshots(record, site, clock):
    page = (
        '<body style="margin:0;background:#f00"><div style="height:2000px"></div>'
        '<p style="margin:0;width:100px;height:50px;background:#00f">'
    )
    recording = record(
        site.add("/", page),
        "screenshot",
        "screenshot p box",
        "screenshot --full",
        "wait 200",
        clock=clock,
        scale=2,
        viewportWidth=400,
    )
    viewport, box, whole = (still(recording, id) for id in outputs(recording))
    assert [it.shape[:2] for it in (viewport, box, whole)] == [(1440, 800), (100, 200), (4100, 800)]
    assert (box == (0, 0, 255)).all()
    assert near(last_frame(clip(recording)), (255, 0, 0))


def test_emulation(record, site, clock):
    site.add("/api", "real")
    fetched = "eval \"fetch('/api').then(it => it.text(), () => 'failed')\""
    recording = record(
        site.add("/", '<meta name=viewport content="width=device-width"><body style="background:#f00">'),
        *["set viewport 500 400", "eval [innerWidth,innerHeight]", "set device 'iPhone 15'"],
        "eval [innerWidth,devicePixelRatio,/iPhone/.test(navigator.userAgent)]",
        *[
            "set media dark reduced-motion",
            "eval \"matchMedia('(prefers-color-scheme:dark) and (prefers-reduced-motion)').matches\"",
        ],
        *[
            "set geo 48.5 2.25",
            (
                "eval 'new Promise(done => navigator.geolocation.getCurrentPosition(it => "
                "done(it.coords.latitude)))'"
            ),
        ],
        *[
            "set offline on",
            fetched,
            "set offline off",
            """set headers '{"X-Test": "1"}'""",
            "set credentials ada pw",
            fetched,
        ],
        *["network route '**/api' --body '{\"a\":1}'", fetched, "network route '**/api' --abort", fetched],
        *["cookies set theme dark", "cookies", "cookies clear", "eval document.cookie.length"],
        *[
            "storage local set k value",
            "storage local",
            "eval localStorage.k.length",
            "storage local clear",
            "eval localStorage.length",
        ],
        clock=clock,
    )
    assert outputs(recording) == [
        *["[500,400]", "[393,3,true]", "true", "48.5", "failed", "real", '{"a":1}', "failed"],
        *["theme (4 characters)", "0", "k (5 characters)", "5", "0"],
    ]
    (request,) = site.hits("/api")
    assert (request.headers["X-Test"], request.headers["Authorization"]) == ("1", "Basic YWRhOnB3")
    picture = last_frame(clip(recording))
    assert picture.shape[:2] == (720, 1280)
    assert near(picture[:, 500:780], (255, 0, 0))


def test_a_probe_names_the_element_in_a_region(pipeline, site, tmp_path):
    page = (
        '<body style="margin:0"><p style="margin:0;height:360px">a</p>'
        '<div class="ad wide" style="height:360px"><i>b</i></div>'
    )
    lower = Region(x=0, y=0.5, width=1, height=0.5)
    probes = [
        Difference(summary="", at_seconds=0.2, region=lower),
        Difference(summary="", at_seconds=0, region=lower, checkpoint="c"),
    ]
    job = Job(url=site.add("/", page), steps=["checkpoint c"], clock="stepped")
    assert pipeline.record(job, tmp_path, Terms(probes=probes)).selectors == ["div.ad.wide"] * 2
