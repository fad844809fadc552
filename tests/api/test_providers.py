"""Verifying and reading deliveries, and the file of hooks."""

import contextlib
import json
import time
from dataclasses import replace
from datetime import UTC, datetime
from urllib.parse import urlencode

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from farm.errors import InputError
from farm.hooks.config import load_hooks
from farm.hooks.providers import PROVIDERS, Deploy, IgnoredError, Message
from farm.hooks.signing import signed_headers, usable_secret
from farm.model.plan import plan
from tests.api.providers import COMMIT, NAMES, SECRET, ready, signed, standard_headers, web_token

URL = "https://pr-7.preview.example"
OTHER_SECRET = "whsec_" + "QUJD" * 11


def read(provider, document):
    return PROVIDERS[provider].read(Message(*signed(provider, document)))


@pytest.mark.parametrize("provider", NAMES)
def test_a_ready_deploy_is_verified_and_read(provider):
    message = Message(*signed(provider, ready(provider, URL, id=1)))
    assert PROVIDERS[provider].verify(message, SECRET)
    deploy = PROVIDERS[provider].read(message)
    assert URL.endswith(deploy.url) and (deploy.branch, deploy.commit) == ("feature/cart", COMMIT)
    assert deploy.at == datetime(2026, 3, 1, 10, tzinfo=UTC)
    assert read(provider, ready(provider, URL, id=1)).key == deploy.key
    assert read(provider, ready(provider, URL, id=2)).key != deploy.key


@pytest.mark.parametrize("provider", NAMES)
def test_a_wrong_secret_a_changed_body_or_a_bad_header_is_not_verified(provider):
    headers, body = signed(provider, ready(provider, URL))
    verify = PROVIDERS[provider].verify
    assert not verify(Message(headers, body), OTHER_SECRET)
    assert not verify(Message({}, body), SECRET)
    assert not verify(Message(dict.fromkeys(headers, "é.é.é"), body), SECRET)
    # GitLab's token does not cover the body.
    assert verify(Message(headers, body + b" "), SECRET) == (provider == "gitlab")


@pytest.mark.parametrize("provider", ["standard", "gitlab"])
@pytest.mark.parametrize(("age", "good"), [(0, True), (600, False), (-600, False)])
def test_a_standard_signature_is_good_for_five_minutes(provider, age, good):
    headers = standard_headers("msg_1", int(time.time()) - age, b"{}")
    assert PROVIDERS[provider].verify(Message(headers, b"{}"), SECRET) == good


@pytest.mark.parametrize(("issuer", "algorithm"), [("netlify", "none"), ("other", "HS256")])
def test_netlifys_token_must_be_signed_and_its_own(issuer, algorithm):
    claims = {"iss": issuer, "sha256": Message({}, b"{}").digest}
    message = Message({"x-webhook-signature": web_token(claims, SECRET, algorithm)}, b"{}")
    assert not PROVIDERS["netlify"].verify(message, SECRET)


def test_githubs_form_encoding_reads_like_its_json():
    document = ready("github", URL)
    assert read("github", urlencode({"payload": json.dumps(document)}).encode()) == read("github", document)


@pytest.mark.parametrize(
    ("provider", "document", "reason"),
    [
        ("github", {"zen": "A ping."}, "deployment_status"),
        ("github", {"deployment_status": {"state": "pending"}}, "pending"),
        ("github", ready("github", ""), "no URL"),
        ("gitlab", {"object_kind": "push"}, "push"),
        ("gitlab", ready("gitlab", URL) | {"environment_external_url": None}, "no URL"),
        ("vercel", {"type": "deployment.created"}, "deployment.created"),
        ("netlify", ready("netlify", URL) | {"state": "building"}, "building"),
    ],
)
def test_other_events_are_ignored_with_the_reason(provider, document, reason):
    with pytest.raises(IgnoredError, match=reason):
        read(provider, document)


@settings(derandomize=True, deadline=None)
@given(st.sampled_from(NAMES), st.data())
def test_any_value_in_any_field_is_read_ignored_or_refused(provider, data):
    odd = st.sampled_from([None, True, -1, 10**30, 1.5, "", "²", "0001-01-01T00:00+23:00", [], {}])

    def spoiled(value):
        if data.draw(st.integers(0, 5)) == 5:
            return data.draw(odd)
        return {key: spoiled(each) for key, each in value.items()} if isinstance(value, dict) else value

    with contextlib.suppress(IgnoredError, ValueError):
        deploy = read(provider, spoiled(ready(provider, URL)))
        assert deploy.url and deploy.key and (deploy.at is None or deploy.at.timestamp())


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.setenv("HOOK_SECRET", SECRET)
    (tmp_path / "shop.yaml").write_text("jobs: [/, /cart]")

    def load(copies=1, **keys):
        hook = {"name": "h", "provider": "github", "secret": "${HOOK_SECRET}", "suite": "shop.yaml"}
        hook |= {"hosts": ["*.preview.example", "staging.example:443"], **keys}
        (tmp_path / "hooks.yaml").write_text(json.dumps({"hooks": [hook] * copies}))
        return load_hooks(tmp_path / "hooks.yaml")["h"]

    return load


def test_a_hooks_suite_moves_to_the_deploy(load):
    hook = load()
    assert hook.keys.secret == SECRET
    submission = hook.submission_for(Deploy("1", "PR-7.preview.example/app/?from=ci", "fix"))
    assert [each.job.url for each in plan(submission).jobs] == [f"{URL}/app/", f"{URL}/app/cart"]
    assert (submission.name, submission.baseline) == ("shop", "fix")
    assert hook.base_url(Deploy("1", "https://staging.example")) == "https://staging.example"


@pytest.mark.parametrize(
    "url",
    [
        "https://other.example",
        "https://preview.example",
        "https://pr-7.preview.example.other.example",
        "https://pr-7.preview.example@other.example",
        "https://other.example\\.preview.example",
        "https://other.example/.preview.example",
        "https://other.example#.preview.example",
        "https://staging.example:8443",
        "http://staging.example",
        "file://pr-7.preview.example/x",
        "about:blank",
    ],
)
def test_a_url_off_the_hooks_hosts_is_refused(load, url):
    with pytest.raises(ValueError, match=r"url|hosts"):
        load().submission_for(Deploy("1", url))


def test_only_the_trunk_itself_gets_the_main_baseline(load):
    hook, own = load(trunk="master"), "deploy/pr-7.preview.example"
    trunk = Deploy("1", URL, "refs/heads/master")
    assert hook.baseline(trunk) == "main"
    assert hook.baseline(replace(trunk, proposal=True)) == own
    assert hook.baseline(replace(trunk, branch="main")) == own
    assert hook.baseline(replace(trunk, branch="")) == own


@pytest.mark.parametrize(
    ("keys", "named"),
    [
        ({"secret": "${NOT_SET}"}, "NOT_SET"),
        ({"secret": ""}, "secret"),
        ({"provider": "standard", "secret": "hunter2é"}, "base64"),
        ({"provider": "jenkins"}, "netlify"),
        ({"hosts": []}, "hosts"),
        ({"hosts": ["https://x.example"]}, "no scheme"),
        ({"suite": "absent.yaml"}, "absent.yaml"),
        ({"trunks": "main"}, "did you mean 'trunk'"),
        ({"copies": 2}, "another hook"),
        ({"callback": {"url": "ftp://hunter2.example", "secret": SECRET}}, "callback.url"),
    ],
)
def test_a_bad_file_of_hooks_is_refused_by_field(load, keys, named):
    with pytest.raises(InputError, match=r"hooks\.yaml") as raised:
        load(**keys)
    assert named in str(raised.value) and "hunter2" not in str(raised.value)


@pytest.mark.parametrize("secret", ["a b", "whsec_YQ==", "changeme", "!#$%&()*-_.,:;<>?@[]^{|}~ab"])
def test_a_secret_that_decodes_to_a_short_key_signs_nothing(secret):
    with pytest.raises(ValueError, match="16 bytes"):
        usable_secret(secret)
    assert not PROVIDERS["gitlab"].verify(Message(signed_headers(secret, "id", b"{}"), b"{}"), secret)
