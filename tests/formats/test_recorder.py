import json

import pytest

from farm.model.commands import describe
from farm.model.targets import Find
from farm.model.template import bind

START = [
    {"type": "setViewport", "width": 1001, "height": 199, "deviceScaleFactor": 1, "isMobile": False},
    {"type": "navigate", "url": "chrome://new-tab-page/"},
    {"type": "navigate", "url": "https://a.example/in", "assertedEvents": [{"type": "navigation"}]},
]


def flow(*steps):
    return json.dumps({"title": "Sign in", "steps": [*START, *steps]})


def test_a_recording_becomes_a_job(jobs_of):
    panel = {"type": "scroll", "selectors": ["nav"]}
    [job] = jobs_of(
        "flow.json",
        flow(
            {"type": "change", "selectors": [["#user"]], "value": "{{ada}}"},
            {"type": "keyUp", "key": "a"},
            {"type": "change", "selectors": [["aria/Password"], ["#p"]], "value": "hunter2"},
            {"type": "keyDown", "key": "Enter", "assertedEvents": [{"type": "navigation"}]},
            {"type": "keyUp", "key": "Enter"},
            *({"type": kind, "key": "Shift"} for kind in ("keyDown", "keyDown", "keyUp", "keyUp")),
            {"type": "click", "selectors": ["#menu"], "button": "secondary", "offsetX": 1, "frame": [0]},
            panel | {"y": 300},
            panel | {"y": 100},
            {"type": "waitForElement", "selectors": [".busy"], "visible": False},
            {"type": "doubleClick", "selectors": ["p"], "target": "https://a.example/popup"},
            {"type": "navigate", "url": "https://a.example/out", "target": "main"},
        ),
        base_url="b.example",
    )
    assert (job.name, job.url) == ("Sign in", "https://b.example/in")
    assert (job.viewport_width, job.viewport_height) == (1001, 240)
    assert [describe(step) for step in job.steps] == [
        *("fill #user …", "fill #p …", "press Enter", "wait --load load", "keydown Shift", "keyup Shift"),
        *("frame main", 'find nth 0 "iframe, frame" frame', "click #menu --button right", "frame main"),
        *("scroll down 300 --selector nav", "scroll up 200 --selector nav", "wait .busy --state hidden"),
        *("tab t2", "dblclick p", "tab t1", "open https://b.example/out"),
    ]
    assert [bind(step, job.secrets).text for step in job.steps[:2]] == ["{{ada}}", "hunter2"]
    assert "hunter2" not in job.model_dump_json(exclude={"secrets"})


def test_every_kind_of_selector_is_kept_with_the_vague_ones_last(jobs_of):
    selectors = [
        ["text/Pay"],
        ['aria/Pay[role="button"]'],
        ["aria/Pay", 'aria/[role="generic"]'],
        ["my-cart", "#pay"],
        ['xpath///*[@id="pay"]'],
        "pierce/#pay",
    ]
    [job] = jobs_of("flow.json", flow({"type": "click", "selectors": selectors}))
    assert job.steps[0].selector.any_of == [
        [Find(by="role", value="button", name="Pay", exact=True)],
        ["my-cart", "#pay"],
        ['xpath=//*[@id="pay"]'],
        ["#pay"],
        [Find(by="text", value="Pay")],
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (flow({"type": "customStep", "name": "x"}), "steps[3]: a 'customStep' step cannot be replayed"),
        (flow({"type": "keyDown", "key": "Entr"}), "did you mean 'Enter'?"),
        (flow({"type": "click"}), "steps[3].selectors: has no selector"),
        (json.dumps({"title": "x", "steps": START[:1]}), "no `navigate` step"),
    ],
)
def test_what_cannot_be_replayed_is_refused(refusal_of, content, message):
    assert message in refusal_of("flow.json", content)
