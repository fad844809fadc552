"""The manual against the code: its links, its examples, and the commands and settings that it names."""

import re
import shlex

import click
import jsonschema
import pytest
import yaml

from farm.cli.main import cli
from farm.formats.inputs import read_inputs
from farm.hooks.config import load_hooks
from farm.model.plan import plan
from farm.settings import Settings
from scripts.generate_reference import DOCS, schema

README = DOCS.parent / "README.md"
PAGES = {page: page.read_text(encoding="utf-8") for page in [README, *sorted(DOCS.glob("*.md"))]}
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def blocks(language):
    return [(page, it[2]) for page, text in PAGES.items() for it in BLOCK.finditer(text) if it[1] == language]


def examples(*keys):
    """The YAML blocks that have one of these keys at the top."""
    found = [(page, text) for page, text in blocks("yaml") if yaml.safe_load(text).keys() & set(keys)]
    assert found
    return [pytest.param(text, id=page.stem) for page, text in found]


def links(page):
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", PAGES[page]))
    for target in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", PAGES[page]), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def unknown_words(line):
    """The subcommand or the flags of a `farm` command line that do not exist."""
    command, words = cli, shlex.split(line, comments=True)
    while isinstance(command, click.Group) and words and re.fullmatch("[a-z]+", words[0]):
        name = words.pop(0)
        if not (command := command.get_command(click.Context(command, resilient_parsing=True), name)):
            return [name]
    if command.name == "do":  # The rest is a step.
        return []
    flags = {"--help", *(flag for it in command.params for flag in (*it.opts, *it.secondary_opts))}
    return [word for word in words if re.fullmatch("--?[a-z][a-z-]*", word) and word not in flags]


@pytest.fixture
def saved(tmp_path, monkeypatch):
    """Saves an example beside the files, and with the variables, that examples take for granted."""
    monkeypatch.setenv("FARM_HOME", str(tmp_path))
    (tmp_path / "shop.yaml").write_text("jobs: [/]")
    (tmp_path / "traces").mkdir()
    (trace,) = (text for page, text in blocks("json") if page.stem == "learn")
    (tmp_path / "traces/search.json").write_text(trace)

    def save(text):
        for name in re.findall(r"\$\{(\w+)\}", text):
            monkeypatch.setenv(name, "whsec_" + "A" * 44)
        (tmp_path / "example.yaml").write_text(text)
        return tmp_path / "example.yaml"

    return save


def test_every_relative_link_resolves():
    broken = [
        f"{page.name}: {target.name}#{anchor}"
        for page in PAGES
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert not broken


def test_the_readme_lists_every_page():
    assert not PAGES.keys() - {README} - {target for target, _ in links(README)}


@pytest.mark.parametrize("example", examples("url", "jobs", "sitemap"))
def test_jobs_and_suites_are_read_and_fit_the_schema(example, saved):
    assert plan(read_inputs([saved(example)])).jobs
    jsonschema.Draft202012Validator(schema()).validate(yaml.safe_load(example))


@pytest.mark.parametrize("example", examples("hooks"))
def test_hooks_are_read(example, saved):
    assert load_hooks(saved(example))


def test_every_command_and_flag_exists():
    lines = [
        line for _, text in blocks("sh") for line in re.findall(r"(?m)(?:^|[(;] ?)farm ([^\n;)]*)", text)
    ]
    lines += [line for text in PAGES.values() for line in re.findall(r"`farm ([^`\n]*)`", text)]
    assert lines
    assert not {line: words for line in lines if (words := unknown_words(line))}


def test_every_variable_is_a_setting():
    named = {name for text in PAGES.values() for name in re.findall(r"\bFARM_(?!PARAM_)([A-Z_]+)", text)}
    assert {name.lower() for name in named} == Settings.model_fields.keys()
