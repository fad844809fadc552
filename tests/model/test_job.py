import pytest

from farm.errors import InputError
from farm.model.devices import Screen, screen
from farm.model.job import Job
from farm.model.problems import reported
from farm.model.urls import origin, url_matches


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        ("example.com", "https://example.com/"),
        (" HTTPS://Example.COM:443/A b?q=1#x ", "https://example.com/A%20b?q=1#x"),
        ("localhost:3000", "http://localhost:3000/"),
        ("app.localhost/a", "http://app.localhost/a"),
        ("127.0.0.1:8000/@ada", "http://127.0.0.1:8000/@ada"),
        ("[::1]:80?a", "http://[::1]/?a"),
        ("localhost.example.com", "https://localhost.example.com/"),
        ("example.com/a@localhost", "https://example.com/a@localhost"),
        ("bücher.example", "https://xn--bcher-kva.example/"),
        ("https://good.example\\@evil.example/", "https://good.example/@evil.example/"),
    ],
)
def test_a_url_has_one_spelling(typed, url):
    job = Job(url=typed)
    assert (job.url, job.basic_auth) == (url, None)


def test_credentials_leave_the_url():
    job = Job(url="https://ada:p%40ss@example.com/a")
    assert job.url == "https://example.com/a"
    assert (job.basic_auth.username, job.basic_auth.password) == ("ada", "p@ss")
    assert "p@ss" not in repr(job)


def test_an_oppi_call_is_a_job():
    job = Job.model_validate(
        {
            "url": "example.com",
            "steps": [
                {"action": "wait", "text": "", "selector": "#a", "ms": 5},
                {"action": "click", "selector": "#a", "text": "", "ms": 0, "key": None},
                {"action": "fill", "selector": "#a", "text": ""},
                {"action": "scroll"},
                {"action": "screenshot"},
            ],
            "commands": ["open ../b"],
            **{"tailWaitMs": 0, "timeoutMs": 5000, "viewportWidth": 320, "viewportHeight": 240},
            **{"outputDir": "out", "outputName": "demo", "keepWebM": True, "headed": False},
            **{"renderInOppi": True, "useSystemChrome": True},
        }
    )
    wait, _, fill, scroll, _, opened = job.all_steps
    assert (wait.text, fill.text, scroll.pixels, opened.url) == (None, "", 600, "https://example.com/b")


def test_shorthands_are_spelled_out_and_a_job_survives_json():
    job = Job(
        url="example.com",
        steps=["click #a", "find text Go"],
        device="iphone-15",
        viewport_height=500,
        size="640x360",
        throttle="Slow 4G",
        locale="de_DE.UTF-8",
        timezone="Europe/Berlin",
        date="2027-01-02T12:00",
        headers={"X-Build": 7},
    )
    assert (job.size.width, job.throttle.download_kbps, job.locale) == (640, 1440, "de-DE")
    assert (job.date.isoformat(), job.headers) == ("2027-01-02T12:00:00+01:00", {"X-Build": "7"})
    assert screen(job) == Screen(393, 500, 3, True, True, screen(job).user_agent)
    assert "iPhone" in screen(job).user_agent
    for options in ({}, {"exclude_defaults": True}, {"exclude_unset": True}):
        assert Job.model_validate_json(job.model_dump_json(**options)).model_dump() == job.model_dump()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"url": None}, "url: is required"),
        ({"url": "ftp://ada:hunter2@example.com"}, "url: only http and https"),
        ({"url": "https://ada:hunter2@exa mple.com"}, "url: the URL has no valid host"),
        ({"url": "https://example.com:99999"}, "url: the URL has no valid host and port"),
        ({"url": "mailto:ada@example.com"}, "not 'mailto:'"),
        ({"url": "/pricing"}, "url: a path needs a base"),
        ({"url": "https://{{host}}/"}, "not for its host"),
        ({"url": "example.com?q={{nope}}"}, "url: unknown {{name}} 'nope'"),
        ({"viewportWidht": 500}, "unknown key 'viewportWidht'; did you mean 'viewportWidth'?"),
        ({"viewportWidth": 10}, "viewportWidth: must be greater than or equal to 320"),
        ({"viewportWidth": 3840, "scale": 4}, "scale: times the viewport"),
        ({"fps": 61}, "fps: must be less than or equal to 60"),
        ({"size": "big"}, "size: must be WIDTHxHEIGHT"),
        ({"device": "iPhon 15"}, "did you mean 'iPhone 15'?"),
        ({"timezone": "Europe/Pariss"}, "did you mean 'Europe/Paris'?"),
        ({"timezone": "../x"}, "unknown time zone"),
        ({"locale": "English please"}, "locale: must be a language tag"),
        ({"headed": True, "clock": "stepped"}, "headed: needs `clock: live`"),
        ({"headers": {"Bearer hunter2": "x"}}, "the name of header 1"),
        ({"headers": {"A": "hunter2\nB: c"}}, "headers.A: must be one line"),
        ({"basicAuth": "hunter2"}, "basicAuth.password: is required"),
        ({"cookies": [{"name": "a", "value": "hunter2; b=c"}]}, "cookies[0].value: cannot hold"),
        ({"secrets": {"a": ["hunter2"]}}, "secrets.a: must be text"),
        ({"storageState": "auth.json"}, "submitter's disk"),
        ({"storageState": {"token": "hunter2"}}, "not a Playwright storage state"),
        ({"storageState": {"origins": [{}]}}, "storageState.origins[0].origin: is required"),
        ({"hide": ["text=Ad"]}, "hide[0]: must be a CSS selector"),
        ({"steps": [{"action": "upload", "selector": "a", "files": [{"name": "../a"}]}]}, "with no folder"),
        ({"steps": ["back", {"action": "clik"}]}, "steps[1]: unknown action 'clik'; did you mean 'click'?"),
        ({"steps": [{"action": "click", "selecter": "a"}]}, "steps[0]: unknown key 'selecter'; did you"),
        ({"steps": [{"action": "click", "selector": {"by": "x", "value": "y"}}]}, "steps[0].selector.by:"),
        ({"steps": [{"action": "get", "what": "text"}]}, "steps[0].selector: is required"),
        ({"steps": [{"fill #a hunter2": "x"}]}, "steps[0]: a step is a command line"),
        ({"steps": ["fill #a {{pasword}}"], "secrets": {"password": "hunter2"}}, "did you mean 'password'?"),
        ({"steps": ["checkpoint a"], "commands": ["checkpoint A"]}, "commands[0]: an earlier checkpoint"),
        ({"steps": ["checkpoint ../a"]}, "steps[0].name: must be 1 to 80 letters"),
        ({"steps": ["back"] * 1001}, "steps: must have at most 1000 items"),
    ],
)
def test_a_problem_names_file_field_and_remedy_but_no_secret(keys, message):
    with pytest.raises(InputError) as caught, reported("job.yaml"):
        Job.model_validate({"url": "example.com", **keys})
    assert str(caught.value).startswith("job.yaml: ")
    assert message in str(caught.value)
    assert "hunter2" not in str(caught.value)


def test_origins_are_spelled_as_a_browser_does():
    urls = ["HTTP://u:p@A.example:80/x", "wss://a.example:444", "data:text/html,x", "http://[bad"]
    assert [origin(url) for url in urls] == ["http://a.example", "wss://a.example:444", "null", "null"]


@pytest.mark.parametrize(
    ("pattern", "matches"),
    [
        ("**/done", True),
        ("/shop/*", True),
        ("*.example/**", True),
        ("www.a.example/*", True),
        ("q=snowy%20owl", True),
        ("**/done?q=snowy*", True),
        ("**/shop", False),
        ("/done*", False),
        ("*o" * 200 + "!", False),
    ],
)
def test_url_patterns(pattern, matches):
    assert url_matches(pattern, "https://www.a.example/shop/done?q=snowy+owl#top") is matches
