import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from farm.formats.documents import parse_yaml

BOMB = "x-0: &a0 [x, x]\n" + "".join(f"x-{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


def test_yaml_is_read_as_it_was_typed(jobs_of):
    text = """\ufeff# a job
x-field: &field {action: fill, selector: "#a"}
url: example.com   #the site
name: 2027
locale: no
headed: off
hide:
steps:
  - {<<: *field, text: 007}
  - {<<: *field, text: 1.10}
  - {<<: *field, text: 12:30}
  - {<<: *field, text: yes, selector: "#b"}
  - click "#buy"        # then pay
  - 'click #pay'
storageState: {cookies: [{name: a, value: 1, domain: x, secure: true, expires: -1}]}
---
"""
    [job] = jobs_of("job.yaml", text.replace("\n", "\r\n"))
    assert (job.name, job.locale, job.headed, job.hide) == ("2027", "no", False, [])
    assert [step.text for step in job.steps[:4]] == ["007", "1.10", "12:30", "yes"]
    assert [step.selector for step in job.steps[2:]] == ["#a", "#b", "#buy", "#pay"]
    assert job.storage_state.cookies == [
        {"name": "a", "value": "1", "domain": "x", "secure": True, "expires": -1}
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("steps:\n  - click #buy", "line 3: YAML reads ` #` as the start of a comment"),
        ("steps:\n  - screenshot #hero", "line 3: YAML reads ` #`"),
        ("steps:\n  - action: scroll\n    selector: #panel", "line 4: YAML reads ` #`"),
        ("hide:\n  - #ad", "line 3: YAML reads ` #`"),
        ("secrets:\n  pw: é #hunter2", "line 3: YAML reads ` #`"),
        (
            "steps:\n  - action: fill\n    text: {{password}}",
            "line 4: put quotes around a value that starts with {",
        ),
        ('steps:\n  - fill "#a" "hunter2: x"', "has ': ' in it"),
        ("secrets: {pw: a,hunter2}", "quotes around a value with a comma"),
        ("secrets: {pw:hunter2}", "a space after each :"),
        ("secrets: {pw: *hunter2}", "starts with *"),
        ("secrets: {pw: &hunter2 }", "starts with &"),
        ("secrets: {pw: !hunter2 }", "starts with !"),
        ('secrets: {pw: "hunter2}', "not valid YAML"),
        ("name: !!python/object/apply:os.getcwd []", "tags are not supported"),
        ("steps:\n\t- back", "line 3: not valid YAML"),
        ("fps: 1\nfps: 2", "line 3: the key 'fps' is given twice"),
        ("---\nurl: b.example", "a second document"),
        ("name: \x07", "control characters"),
        pytest.param(BOMB, "aliases repeat too much", id="aliases"),
        pytest.param("name: " + "[" * 50 + "]" * 50, "32 levels", id="depth"),
    ],
)
def test_a_slip_in_yaml_is_named_by_line(refusal_of, text, message):
    assert message in refusal_of("job.yaml", f"url: example.com\n{text}\n")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"url": "a.example",\n"secrets": {"a": "hunter2",}}', "line 2: not valid JSON"),
        ('{"url": "a.example", "url": "b.example"}', "given twice"),
        ('{"url": "a.example", "scale": NaN}', "scale: must be a finite number"),
        ('{"url": "a.example", "name": "\\ud800"}', "surrogate"),
        pytest.param("[" * 100_000, "32 levels", id="depth"),
        ('{"url": "a.example"}'.encode("utf-16"), "save the file as UTF-8"),
        ("{}", "it has no job"),
    ],
)
def test_bad_json_is_refused(refusal_of, content, message):
    assert message in refusal_of("job.json", content)


texts = st.text(max_size=6)
trees = st.recursive(
    texts, lambda x: st.lists(x, max_size=3) | st.dictionaries(texts, x, max_size=3), max_leaves=8
)


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(trees, max_size=3))
def test_what_a_yaml_writer_wrote_is_read_back(data):
    assert parse_yaml(yaml.safe_dump(data)) == data
    assert parse_yaml(yaml.safe_dump(json.loads(json.dumps(data)), default_flow_style=True)) == data
