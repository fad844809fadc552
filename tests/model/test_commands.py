import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from farm.errors import InputError
from farm.model.commands import describe, parse_command, to_command
from farm.model.forms import FORMS
from farm.model.steps import actions, read_step

ROLE = {"by": "role", "value": "button", "name": "Pay now"}
LINES = {
    "open example.com": ("open", {"url": "https://example.com/"}),
    "agent-browser goto localhost:3000/a": ("open", {"url": "http://localhost:3000/a"}),
    "back": ("back", {}),
    "tab": ("tab", {"do": "list"}),
    "tab new /help": ("tab", {"do": "new", "url": "/help"}),
    "tab t2": ("tab", {"do": "switch", "tab": 2}),
    "tab close t1": ("tab", {"do": "close", "tab": 1}),
    "frame main": ("frame", {}),
    "frame #pay": ("frame", {"selector": "#pay"}),
    "dialog accept my input": ("dialog", {"accept": True, "text": "my input"}),
    "dialog dismiss": ("dialog", {"accept": False}),
    "click #buy --timeout 50": ("click", {"selector": "#buy", "timeoutMs": 50}),
    "dblclick //p[@id=1]": ("dblclick", {"selector": "xpath=//p[@id=1]"}),
    "uncheck @e3": ("uncheck", {"selector": "@e3"}),
    "scrollintoview footer": ("scrollIntoView", {"selector": "footer"}),
    "fill #a two $words --x # here": ("fill", {"selector": "#a", "text": "two $words --x # here"}),
    "fill #a ''": ("fill", {"selector": "#a", "text": ""}),
    "type #a --delay 9 -- --delay": ("type", {"selector": "#a", "text": "--delay", "delayMs": 9}),
    "select #m a 'b c'": ("select", {"selector": "#m", "values": ["a", "b c"]}),
    "drag #a #b --human": ("drag", {"selector": "#a", "to": "#b"}),
    "press ctrl+shift+s": ("press", {"key": "Control+Shift+s"}),
    "press Control++": ("press", {"key": "Control++"}),
    "keydown Shift": ("keyDown", {"key": "Shift"}),
    "keyboard inserttext a b": ("insertText", {"text": "a b"}),
    "mouse move 1 2.5": ("mouseMove", {"x": 1, "y": 2.5}),
    "mouse down right": ("mouseDown", {"button": "right"}),
    "mouse wheel -50 3": ("mouseWheel", {"dy": -50, "dx": 3}),
    "scroll": ("scroll", {"pixels": 300}),
    "scroll 600": ("scroll", {}),
    "scroll up 5 -s nav --ms 70": ("scroll", {"direction": "up", "pixels": 5, "selector": "nav", "ms": 70}),
    "wait 700": ("wait", {}),
    "wait #s --state hidden": ("wait", {"selector": "#s", "state": "hidden"}),
    "wait --text 'Welcome back'": ("wait", {"text": "Welcome back"}),
    "wait --url **/done": ("wait", {"url": "**/done"}),
    "wait --load networkidle": ("wait", {"load": "networkidle"}),
    "wait --fn=ready": ("wait", {"fn": "ready"}),
    "find role button click --name 'Pay now'": ("click", {"selector": ROLE}),
    "find role button --name 'Pay now'": ("click", {"selector": ROLE}),
    "find role button text --name 'Pay now'": ("get", {"what": "text", "selector": ROLE}),
    "find role button wait --name 'Pay now'": ("wait", {"selector": ROLE}),
    "find label Email fill a b --exact": (
        "fill",
        {"selector": {"by": "label", "value": "Email", "exact": True}, "text": "a b"},
    ),
    "find last li hover": ("hover", {"selector": {"by": "css", "value": "li", "nth": -1}}),
    "find nth 2 li check": ("check", {"selector": {"by": "css", "value": "li", "nth": 2}}),
    "snapshot -i -c": ("snapshot", {"interactive": True}),
    "screenshot --full ./shots/v1.2.png": ("screenshot", {"name": "v1.2", "full": True}),
    "screenshot v1.2.png": ("screenshot", {"name": "v1.2"}),
    "screenshot .hero": ("screenshot", {"selector": ".hero"}),
    "screenshot main top": ("screenshot", {"selector": "main", "name": "top"}),
    "eval -b ZG9jdW1lbnQudGl0bGU=": ("eval", {"script": "document.title"}),
    "get attr a href": ("get", {"what": "attr", "selector": "a", "attribute": "href"}),
    "get url": ("get", {"what": "url"}),
    "is checked #c": ("is", {"what": "checked", "selector": "#c"}),
    "set viewport 1920 1080 2": ("setViewport", {"width": 1920, "height": 1080, "scale": 2}),
    "set device iphone 12": ("setDevice", {"device": "iPhone 12"}),
    "set media reduced-motion": ("setMedia", {"reducedMotion": True}),
    "set media dark": ("setMedia", {"colorScheme": "dark"}),
    "set geo 37.7 -122.4": ("setGeo", {"latitude": 37.7, "longitude": -122.4}),
    "set offline off": ("setOffline", {"offline": False}),
    """set headers '{"X-A": "b"}'""": ("setHeaders", {"headers": {"X-A": "b"}}),
    "set credentials ada -pw": ("setCredentials", {"username": "ada", "password": "-pw"}),
    "cookies": ("cookies", {}),
    "cookies set a b --httpOnly --same-site lax": (
        "cookies",
        {"do": "set", "cookie": {"name": "a", "value": "b", "httpOnly": True, "sameSite": "Lax"}},
    ),
    "storage session token": ("storage", {"area": "session", "key": "token"}),
    "storage local set k v": ("storage", {"do": "set", "key": "k", "value": "v"}),
    "network route **/a --abort": ("route", {"url": "**/a", "abort": True}),
    "network route **/a --body {}": ("route", {"url": "**/a", "body": "{}"}),
    "record start demo.mp4 --size 640x360": ("record", {"do": "start", "size": "640x360"}),
    "record stop": ("record", {"do": "stop"}),
    "expect text 'Thank you'": ("expect", {"what": "text", "value": "Thank you"}),
    "expect text h1 Hello": ("expect", {"what": "text", "selector": "h1", "value": "Hello"}),
    "expect count li 0": ("expect", {"what": "count", "selector": "li", "count": 0}),
    "checkpoint after login": ("checkpoint", {"name": "after login"}),
    "mark Paying": ("mark", {"label": "Paying"}),
    "tour --max-stops 3": ("tour", {"maxStops": 3}),
}


@pytest.mark.parametrize("line", LINES)
def test_a_command_line_is_its_structured_step_and_can_be_written_again(line):
    action, keys = LINES[line]
    step = parse_command(line)
    assert step == read_step({"action": action, **keys})
    assert parse_command(to_command(step)) == step


def test_every_action_has_a_command_line():
    assert {form.keys["action"] for form in FORMS} == set(actions())


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("clik #a", "unknown command 'clik'; did you mean 'click'?"),
        ("pdf out.pdf", "'pdf' is not supported"),
        ("get box #a", "unknown command 'get box'"),
        ("network har start", "unknown command 'network har'"),
        ("mouse", "needs one of down, move, up, wheel"),
        ("click", "write `click SELECTOR"),
        ("click div p", "too many words"),
        ("click #a --new-tab", "no option '--new-tab'"),
        ("wait --text Thank you", "quotes around"),
        ("expect text Thank you", "quotes around"),
        ("wait 2s", "ms: must be a whole number"),
        ("wait 5 --state hidden", "goes with a selector"),
        ("wait --timeout", "--timeout needs a value"),
        ("press Entr", "did you mean 'Enter'?"),
        ("tab docs", "such as t2"),
        ("open file:///etc/hosts", "only http and https"),
        ("open javascript:alert(1)", "only http and https"),
        ("find text Pay reload", "takes no element"),
        ("find lable Email", "did you mean 'label'?"),
        ("set viewport 10 10", "width: must be greater than or equal to 320"),
        ("network route **", "either `abort` or `body`"),
        ("upload #f cv.pdf", "submitter's disk"),
        ("fill #a it's hunter2", "quote is not closed"),
        ("set credentials ada hunter2 hunter2", "too many words"),
        ("set headers {hunter2", "must be names and values"),
        ("open https://ada:hunter2@example.com", "give them as `basicAuth`"),
        ("", "empty"),
    ],
)
def test_a_bad_line_is_refused_with_its_remedy_and_no_value(line, message):
    with pytest.raises(InputError) as caught:
        parse_command(line)
    assert message in str(caught.value)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    ("step", "description"),
    [
        ("fill #pw hunter2", "fill #pw …"),
        ("find label Password type hunter2", "find label Password type …"),
        ("keyboard type hunter2", "keyboard type …"),
        ("dialog accept hunter2", "dialog accept …"),
        ("eval login('hunter2')", "eval …"),
        ("""set headers '{"A": "hunter2"}'""", "set headers …"),
        ("set credentials ada hunter2", "set credentials … …"),
        ("cookies set id hunter2", "cookies set id …"),
        ("storage local set id hunter2", "storage local set id …"),
        ("network route /a --body hunter2", "network route /a --body …"),
        ("wait --text 'Thank you'", 'wait --text "Thank you"'),
        ({"action": "upload", "selector": "#f", "files": [{"name": "a", "base64": "QQ=="}]}, "upload #f a"),
        ({"action": "click", "selector": {"anyOf": [["#a"], ["#b"]]}}, "click #a"),
        ({"action": "click", "selector": "a\x1b\n" + "b" * 200}, 'click "a  ' + "b" * 109 + "…"),
    ],
)
def test_a_description_is_one_short_line_with_nothing_private(step, description):
    assert describe(read_step(step)) == description


def test_a_step_that_only_keys_can_say_has_no_command_line():
    assert to_command(read_step({"action": "click", "selector": {"anyOf": [["#a"], ["#b"]]}})) is None
    assert to_command(read_step({"action": "wait", "selector": "500"})) is None


awkward = st.sampled_from(["--", "--timeout", "--name", "--exact", "-i", "it's", '"', "\\", "text", "main"])
texts = awkward | st.text(min_size=1, max_size=8).filter(str.strip)
finds = st.fixed_dictionaries(
    {"by": st.just("role"), "value": texts},
    optional={"name": texts, "exact": st.booleans(), "nth": st.integers(-1, 3)},
)
selectors = texts | finds


def step_of(*names, **keys):
    keys = {"action": st.sampled_from(names), **keys}
    return st.fixed_dictionaries(keys, optional={"timeoutMs": st.integers(0, 9)})


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(
    step_of("click", "hover", "focus", "uncheck", "scrollIntoView", "scroll", selector=selectors)
    | step_of("fill", "type", selector=selectors, text=texts | st.just(""))
    | step_of("select", selector=selectors, values=st.lists(texts, min_size=1, max_size=3))
    | step_of("keyboardType", "insertText", "wait", text=texts)
    | step_of("eval", script=texts)
    | step_of("setCredentials", username=texts, password=texts)
    | step_of("mouseMove", x=st.floats(-1e4, 1e4), y=st.integers(-9, 9))
    | step_of("storage", do=st.just("set"), key=texts, value=texts)
)
def test_any_text_survives_the_trip_through_a_command_line(keys):
    step = read_step(keys)
    assert parse_command(to_command(step)) == step


vocabulary = sorted({word for line in LINES for word in line.split()})


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(
    st.sampled_from([*(form.words for form in FORMS), "find"]),
    st.lists(st.sampled_from(vocabulary), max_size=3),
)
def test_any_line_is_a_step_or_a_clear_error(command, words):
    try:
        step = parse_command(" ".join([command, *words]))
    except InputError as error:
        assert str(error)
    else:
        assert describe(step)
