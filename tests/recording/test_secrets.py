"""No secret is in a result, or in any file but the pictures."""

from pathlib import Path
from urllib.parse import quote, quote_plus

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from farm.model.job import Job
from farm.settings import Settings
from tests.support.clips import outputs
from workers.browser.secrets import Secrets
from workers.pipeline import Pipeline

ECHO = """<form action=/done><input id=user name=u><input id=word type=password name=p
oninput="console.error('typed ' + this.value)"><button>Go</button></form><script>
console.error(document.cookie)</script>"""


def everything(recording):
    return recording.model_dump_json().encode() + b"".join(
        Path(media.path).read_bytes() for media in recording.media
    )


@pytest.mark.parametrize(
    "typing",
    [
        ["fill #word 'Tr0ub4dor &3/é'"],
        ["type #word 'Tr0ub4dor &3/é'"],
        ["focus #word", "keyboard type 'Tr0ub4dor &3/é'"],
        ["focus #word", "keyboard inserttext 'Tr0ub4dor &3/é'"],
        ["focus #word", *(f"press {key}" for key in "Tr0ub4dor")],
    ],
)
def test_what_goes_into_a_password_field(record, site, typing):
    site.add("/done", "<script>document.title = location.search</script>done")
    steps = [
        *typing,
        "get value #word",
        "snapshot",
        "eval [word.value]",
        "click button",
        "get url",
        "expect title nope",
    ]
    recording = record(site.add("/", ECHO), *steps, clock="stepped", stepTimeoutMs=200, fails="step_failed")
    assert b"r0ub" not in everything(recording)
    assert "".join(step.label[-1] for step in recording.steps[1:6]) != "Tr0ub"
    assert recording.final_url == site.url + "/done?u=&p=[secret]"
    assert "Tr0ub4dor" in site.hits("/done")[0].path


def test_secrets_cookies_and_headers(record, site):
    site.routes["/echo"] = lambda handler: handler.reply(str(handler.headers))
    recording = record(
        site.add("/", ECHO, headers={"Set-Cookie": "served=SERVER-SESSION-1"}),
        *[
            "fill #user {{token}}",
            "get value #user",
            "eval 'fetch(`/echo`).then(it => it.text())'",
            "eval localStorage.auth",
            "click 'text={{token}}'",
        ],
        secrets={"token": "JOB-SECRET-2"},
        cookies=[{"name": "sid", "value": "COOKIE-VALUE-3"}, {"name": "pin", "value": "7391"}],
        headers={"X-Bypass": "HEADER-VALUE-4"},
        basicAuth="ada:BASIC-WORD-5",
        storageState={
            "origins": [{"origin": site.url, "localStorage": [{"name": "auth", "value": "STORED-VALUE-6"}]}]
        },
        stepTimeoutMs=200,
        fails="step_failed",
    )
    found = everything(recording)
    for secret in (
        b"SERVER-SESSION",
        b"JOB-SECRET",
        b"COOKIE-VALUE",
        b"=7391",
        b"HEADER-VALUE",
        b"YWRhOkJB",
        b"STORED-VALUE",
    ):
        assert secret not in found
    assert outputs(recording)[0] == "[secret]"


def test_the_browser_gets_none_of_the_workers_keys(site, tmp_path, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "key")
    before = set(psutil.Process().children())
    with Pipeline(Settings()) as pipeline:
        pipeline.warm("live")
        (wrapper,) = [
            it for it in set(psutil.Process().children()) - before if "farm-browser" in it.cmdline()
        ]
        assert "AWS_SECRET_ACCESS_KEY" not in wrapper.environ()


def test_short_cookie_values_do_not_wreck_other_text():
    secrets = Secrets(
        Job(url="http://localhost/", cookies=[{"name": "lang", "value": "en"}], secrets={"pin": "42"})
    )
    assert secrets.scrub("http://localhost/en/open 1420 42") == "http://localhost/en/open 1420 [secret]"


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text(st.characters(codec="utf-8", exclude_characters="<>"), min_size=4).filter(str.strip))
def test_a_secret_is_scrubbed_however_a_url_spells_it(secret):
    secrets = Secrets(Job(url="http://localhost/"))
    secrets.add(secret)
    for spelling in (secret, quote(secret), quote(secret, safe=""), quote_plus(secret)):
        assert secrets.scrub(f"<{spelling}>") == "<[secret]>"
