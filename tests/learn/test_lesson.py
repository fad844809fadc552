"""From agent-browser's events to a trace, and from that to a job."""

import base64
import itertools
import json
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from farm.errors import InputError
from farm.formats.traces import Replay
from farm.learn.agent_browser import Events, stream_file
from farm.learn.lesson import Lesson
from farm.learn.typed import sounds_secret, without_tokens
from farm.learn.writing import write_trace
from farm.model.commands import parse_command
from farm.model.job import Job
from farm.model.template import bind


class Hand:
    def __init__(self, url="https://site.test/"):
        self.lesson = Lesson()
        self.events = Events(self.lesson)
        self.ids = itertools.count()
        if url:
            self.do("url", {"url": url})

    def send(self, **event):
        self.events.hear(json.dumps(event))

    def do(self, action, data=(), **params):
        id = next(self.ids)
        self.send(type="command", id=id, action=action, params=params)
        self.send(
            type="result", id=id, action=action, success=False, data=None if data is None else dict(data)
        )

    def line(self, line, output=None):
        self.lesson.add(parse_command(line), True, output)

    def trace(self, **keep):
        return write_trace(self.lesson, "t", keep=keep)

    def commands(self, **keep):
        return [step.command for step in self.trace(**keep).steps]


def test_results_pair_by_id_and_what_does_not_is_a_gap():
    hand = Hand()
    for id in "abc":
        hand.send(type="command", id=id, action="click", params={"selector": f"#{id}"})
    hand.send(type="result", id="b", action="click", data={}, error="no such element")
    hand.send(type="result", id="a", action="click", data={})
    hand.send(type="result", id="z", action="fill", data={})
    hand.events.hear("{")
    hand.events.give_up(*hand.events.pending)
    trace = hand.trace()
    assert [(step.command, step.failed) for step in trace.steps] == [("click #b", True), ("click #a", False)]
    assert trace.lossy and trace.gaps == [
        "After step 2: a result of `fill` came without its command.",
        "After step 2: an event could not be read.",
        "After step 2: `click` got no result, so it is left out.",
    ]
    assert Replay(trace).job({})["steps"] == [{"action": "click", "selector": "#a"}]


def test_what_was_typed_before_the_marker_is_no_step_and_stays_hidden():
    hand = Hand(url=None)
    hand.line("fill #a open-sesame")
    hand.line("get url", "https://site.test/")
    hand.line("get text p", "You said OPEN-SESAME")
    trace = hand.trace()
    assert [(step.command, step.output) for step in trace.steps] == [("get text p", "You said [redacted]")]
    assert not trace.parameters

    hand.do("storage_get", {"data": {"page": "dashboard"}}, type="local")
    hand.line("open /dashboard?word=open-sesame")
    assert hand.commands()[-1] == "open /dashboard?word={{hidden_1}}"
    assert [(each.name, each.field) for each in hand.trace().parameters] == [("hidden_1", "#a")]


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.text(st.characters(codec="utf-8", exclude_categories=["Cc"]), max_size=12), st.booleans())
def test_a_value_never_reaches_the_trace_and_another_takes_its_place(tail, kept):
    value, other = f"zq9{tail}x", f"{tail} --exact {{{{input_2}}}} ${{HOME}}"
    hand = Hand()
    hand.do("fill", selector="#q", value=value)
    hand.do("fill", selector="#password", value="hunter2")
    hand.do("navigate", url=f"https://site.test/a/{quote(value, safe='')}?q={quote_plus(value)}")
    hand.do("evaluate", {"result": {"got": value}}, script=f"find({json.dumps(value)})")
    hand.do("getbytext", text=f"About {value}", subaction="click")
    assert "zq9" not in hand.trace().model_dump_json()

    trace = hand.trace(**{"input_1": "q"} if kept else {})
    job = Job.model_validate(Replay(trace).job({"q" if kept else "input_1": other, "input_2": "pw"}))
    fill, _, visit, script, click = (bind(step, job.secrets) for step in job.steps)
    assert (fill.text, click.selector.value, click.selector.exact) == (other, f"About {other}", False)
    assert visit.url == "https://site.test/a/{0}?q={0}".format(quote(other, safe=""))
    assert json.loads(script.script.removeprefix("find(").removesuffix(")")) == other
    assert (other in job.secrets.values()) != kept


def test_a_very_short_value_is_replaced_only_where_it_is_the_whole_value():
    hand = Hand()
    hand.line("fill #age 42")
    hand.line("get value #age", "42")
    hand.line("snapshot", '- textbox "Age" [ref=e42]: 42\n- text: 1942 and 42 more')
    hand.line("open /a/142?age=42&n=421")
    assert [step.output for step in hand.trace().steps[1:3]] == [
        "{{input_1}}",
        '- textbox "Age" [ref=e42]: {{input_1}}\n- text: 1942 and 42 more',
    ]
    assert hand.commands()[3] == "open /a/142?age={{input_1}}&n=421"


def test_a_long_output_is_not_cut_in_the_middle_of_a_value():
    hand = Hand()
    hand.line(f"fill #a {'zq' * 20}")
    for padding in range(3):
        hand.line("get text p", "." * padding + f"{'zq' * 20} " * 500)
    outputs = [step.output for step in hand.trace().steps[1:]]
    assert all("{{input_1}}" in output and output.endswith("…") and "zq" not in output for output in outputs)


def test_a_word_of_the_sites_own_is_not_taken_for_what_was_typed():
    hand = Hand("https://admin.test/admin/login")
    for line in (
        "fill #user admin",
        "click #admin-go",
        "open /admin/home?as=admin",
        "wait --text 'Hi admin'",
    ):
        hand.line(line)
    assert hand.trace().url == "https://admin.test/admin/login"
    assert hand.commands()[1:] == [
        "click #admin-go",
        "open /admin/home?as={{input_1}}",
        'wait --text "Hi {{input_1}}"',
    ]


def test_a_kept_value_is_a_parameter_as_a_word_in_any_case_from_where_it_was_typed():
    hand = Hand()
    for line in ("click text=owl", "fill #q owl", "find text Owl --exact", "click text=knowledge"):
        hand.line(line)
    assert hand.commands(input_1="bird") == [
        "click text=owl",
        "fill #q {{bird}}",
        "find text {{bird}} click",
        "click text=knowledge",
    ]


@pytest.mark.parametrize(
    "lines",
    [
        ["fill #newPassword hunter2"],
        ["fill input[type=password] hunter2"],
        ["find label 'Mot de passe' fill hunter2"],
        ["click #pwd", "keyboard type hunter2"],
        ["click #user", "press Tab", "keyboard type hunter2"],
        ["focus #pin", *(f"press {key}" for key in "hunter2")],
        ["fill #note hunter2", "fill #password hunter2"],
        ["fill @e1 hunter2"],
        ["fill @e2 hunter2"],
        ["""set headers '{"Authorization": "Bearer hunter2"}'"""],
        ["cookies set sid hunter2"],
        ["storage local set jwt hunter2"],
        ["open /reset?token=hunter2hunter2"],
    ],
)
def test_what_may_be_a_password_cannot_be_kept(lines):
    hand = Hand()
    hand.lesson.see_snapshot('- textbox [ref=e1]\n- textbox "Word" [ref=e2]')
    for line in lines:
        hand.line(line)
    hand.lesson.see_snapshot('- textbox "Word" [ref=e2]: •••••••')
    trace = hand.trace()
    assert [(each.name, each.masked) for each in trace.parameters] == [("input_1", True)]
    assert "hunter2" not in trace.model_dump_json() and "{{input_1}}" in trace.steps[-1].command
    assert len(trace.steps) <= 3
    with pytest.raises(InputError, match="cannot be kept"):
        hand.trace(input_1="word")


@pytest.mark.parametrize(
    "field", ["#shipping", "Passenger name", "Compass", "Keywords", "Postal code", "#spinner"]
)
def test_ordinary_fields_are_not_masked(field):
    assert not sounds_secret(field)


def test_tokens_in_outputs_are_redacted():
    tokens = ["eyJhbGciOi.eyJzdWIiOi.c2lnbmF0dXJl", "ghp_" + "a" * 20, "0f" * 16]
    text = without_tokens(
        " ".join([*tokens, 'Bearer abcdefghij {"access_token": "plainword"} ?api_key=plainword'])
    )
    assert text == "[redacted] " * 3 + (
        'Bearer [redacted] {"access_token": "[redacted]"} ?api_key=[redacted]'
    )
    prose = "Order 12345 of 2027-01-02 at https://shop.test/docs/getting-started-with-python-3"
    assert without_tokens(prose) == prose


def test_refs_become_locators_and_an_unknown_one_is_a_gap():
    hand = Hand()
    hand.lesson.see_snapshot(
        """- generic [ref=e1]:
  - checkbox "All" [checked] [ref=e2]
  - checkbox [ref=e3]
  - 'link "It''s: here" [ref=e4] [cursor=pointer]':
  - generic [ref=e5] [cursor=pointer]: More"""
    )
    for line in ("check @e3", "click @e4", "click @e5", "click @e9"):
        hand.line(line)
    assert hand.commands() == [
        "find role checkbox check --nth 1",
        """find role link click --name "It's: here" --exact""",
        "find text More click --exact",
    ]
    assert "@e9" in hand.trace().gaps[0]


def test_tabs_are_numbered_from_the_one_that_learning_began_in():
    hand = Hand(url=None)
    hand.lesson.see_tabs(3, [1, 3])
    hand.line("get url", "https://site.test/")
    hand.lesson.see_tabs(5, [1, 3, 5])
    for tab in (3, 5, 1):
        hand.line(f"tab t{tab}")
    assert hand.commands() == ["tab t1", "tab t2"] and "t1, which was open before" in hand.trace().gaps[0]


def test_the_stream_is_looked_for_where_agent_browser_puts_it():
    assert str(stream_file("s", {"XDG_RUNTIME_DIR": "/run/1"})) == "/run/1/agent-browser/s.stream"
    environ = {"AGENT_BROWSER_SOCKET_DIR": "/a", "AGENT_BROWSER_NAMESPACE": "n", "XDG_RUNTIME_DIR": "/run/1"}
    assert str(stream_file("s", environ)) == "/a/namespaces/n/run/s.stream"


@pytest.mark.parametrize("before", ["", "u:", "me:", "eve:"])
def test_a_password_is_hidden_in_base64_too(before):
    hand = Hand()
    hand.line("fill #password 'tiny wörd'")
    encoded = base64.b64encode(f"{before}tiny wörd".encode()).decode()
    hand.line("get text #sent", f"Basic {encoded}")
    output = hand.trace().steps[-1].output
    assert "[redacted]" in output and encoded[len(before) + 3 :][:6] not in output
