import json
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import sync_playwright

from farm.errors import InputError
from farm.model.commands import parse_command
from farm.model.steps import read_step
from farm.model.targets import Find
from farm.model.template import bind, bind_url
from farm.settings import Settings
from workers.browser.executable import find_chromium

VALUES = ["owl", "1st", "a b&c=d#e", """'"`\\""", "${alert(1)} >> *", "{{v}}", "</p>\n\u2028é🦉", "--help"]


def bound(value, **keys):
    return bind(read_step(keys), {"v": value})


@pytest.mark.parametrize("value", VALUES)
def test_a_value_stays_a_value_in_text_urls_and_json(value):
    assert bound(value, action="fill", selector="#a", text="<{{ v }}>").text == f"<{value}>"
    assert parse_qs(urlsplit(bind_url("https://a.example/?q={{v}}", {"v": value})).query) == {"q": [value]}
    assert json.loads(bound(value, action="route", url="*", body='["{{v}}"]').body) == [value]
    assert bound(value, action="click", selector="text={{v}}").selector == Find(by="text", value=value)


def test_chromium_reads_back_the_value_from_scripts_css_and_xpath():
    scripts = ["'{{v}}'", '"{{v}}"', "`{{v}}`", "{{v}}", "`${ {{v}} }`", "/* it's */ {{v}}", "('\\'', {{v}})"]
    selectors = ["#{{v}}", '[id="{{v}}"]', "[id={{v}}]", "//p[@id='{{v}}']", "xpath=//p[@id={{v}}]"]
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=find_chromium(Settings())).new_page()
        page.evaluate(
            "ids => ids.forEach(id => document.body.appendChild(document.createElement('p')).id = id)", VALUES
        )
        find = """s => s.startsWith('xpath=')
            ? document.evaluate(s.slice(6), document).iterateNext().id : document.querySelector(s).id"""
        for value in VALUES:
            sources = [bound(value, action="eval", script=script).script for script in scripts]
            assert page.evaluate("all => all.map(s => eval(s))", sources) == [value] * len(scripts)
            sources = [bound(value, action="click", selector=each).selector for each in selectors]
            assert page.evaluate(f"all => all.map({find})", sources) == [value] * len(selectors)


def test_a_backslash_keeps_the_braces_and_an_unknown_name_is_an_error():
    assert bind(parse_command("fill #a '\\{{v}}'"), {}).text == "{{v}}"
    with pytest.raises(InputError, match="'v'"):
        bind(parse_command("fill #a {{v}}"), {})


def test_no_secret_reaches_a_chapter_or_a_file_name():
    assert bound("hunter2", action="mark", label="{{v}}").label == "{{v}}"
    assert bound("hunter2", action="screenshot", name="{{v}}").name == "{{v}}"
