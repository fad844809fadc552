"""Learning from the real agent-browser, and replaying on the embedded farm."""

import json
import re
import stat
from pathlib import Path
from urllib.parse import parse_qs

from tests.support.clips import duration
from tests.support.commands import clip_paths
from tests.support.services import until


def ref(snapshot, line, nth=0):
    return "@" + re.findall(rf"{line}.*ref=(e\d+)", snapshot)[nth]


def arrive(agent_browser, text):
    """agent-browser's wait fails when the navigation lands in the middle of it."""
    until(lambda: agent_browser(f"wait --text '{text}'", check=False))


def commands(trace):
    return [step["command"] for step in trace["steps"] if not step.get("failed")]


def test_a_search_is_learned_and_replayed_for_each_row(shell, agent_browser, birds):
    agent_browser(f"open {birds.url}")
    shell("learn", "start", "search", "--session", "hand")
    agent_browser("get title")
    agent_browser("get url")
    page = agent_browser("snapshot -i")
    agent_browser(f"fill {ref(page, 'searchbox')} 'Snowy owl'")
    agent_browser("click #absent", check=False)
    agent_browser(f"click {ref(page, 'button', 1)}")
    arrive(agent_browser, "About Snowy owl")
    agent_browser(f"click {ref(agent_browser('snapshot -i'), 'link')}")

    status = shell("learn", "status").out
    assert 'input_1  searchbox "Species"' in status and "click #absent  (failed)" in status
    assert "owl" not in status
    path = Path(
        shell("learn", "stop", "search", "--task", "Find a bird", "--param", "input_1=species").out.strip()
    )

    trace = json.loads(path.read_text())
    assert path == shell.folder / "home/traces/search.json" and stat.S_IMODE(path.stat().st_mode) == 0o600
    assert (trace["formatVersion"], trace["lossy"], trace["url"]) == (1, False, birds.url + "/")
    assert trace["parameters"][0]["example"] == "Snowy owl"
    assert commands(trace) == [
        "snapshot -i",
        "find role searchbox fill {{species}} --name Species --exact",
        "find role button click --name Go --exact --nth 1",
        'wait --text "About {{species}}"',
        "snapshot -i",
        'find role link click --name "About {{species}}" --exact',
    ]
    assert "Nothing is being learned" in shell("learn", "status", "search", code=2).err
    assert "species" in shell("replay", "search", code=2).err

    odd = """--name "x' {{species}} & <b>"""
    (shell.folder / "rows.csv").write_text(
        '\ufeffSpecies;note\nBarn owl;\n"' + odd.replace('"', '""') + '";\n'
    )
    birds.requests.clear()
    jobs = shell("replay", "search", "--each", "rows.csv", "--slots", 1, "--json").json["jobs"]
    asked = [parse_qs(request.path.partition("?")[2])["q"][0] for request in birds.hits("/found")]
    assert sorted(asked) == [odd, "Barn owl"]
    assert jobs[0]["name"] == "search Barn owl" and len(birds.hits("/bird")) == 2
    assert all(duration(clip_paths(job)[0]) > 0.5 for job in jobs)


def test_a_login_leaves_no_typed_value_in_any_file(shell, agent_browser, birds):
    agent_browser(f"open {birds.url}/login")
    shell("learn", "start", "login", "--session", "hand")
    assert stat.S_IMODE((shell.folder / "home/learn/login").stat().st_mode) == 0o700
    assert "already" in shell("learn", "start", "login", "--session", "hand", code=2).err
    agent_browser("get url")
    page = agent_browser("snapshot -i")
    agent_browser("find label Email fill ada@lovelace.test")
    agent_browser(f"fill {ref(page, 'Password')} 'tr0ub4dor &3'")
    agent_browser(f"get value {ref(page, 'Password')}")
    agent_browser("eval 'new URLSearchParams(new FormData(document.forms[0])).toString()'")
    agent_browser("snapshot")
    agent_browser("find role button click --name 'Sign in'")
    arrive(agent_browser, "Welcome")
    agent_browser("cookies")
    agent_browser("eval document.cookie")

    refused = shell("learn", "stop", "login", "--task", "Sign in", "--param", "input_2=password", code=2)
    assert "cannot be kept" in refused.err
    trace = shell("learn", "stop", "login", "--task", "Sign in as ada@lovelace.test", "--json").json["trace"]
    assert [(it["name"], it["masked"]) for it in trace["parameters"]] == [
        ("input_1", False),
        ("input_2", True),
    ]
    assert trace["steps"][4]["output"] == "email={{input_1}}&password={{input_2}}"
    assert trace["steps"][-2]["output"] == "sid (20 characters)"

    job = {"trace": "login", "params": {"input_1": "${WHO}"}, "clock": "live"}
    env = {"WHO": "grace@hopper.test", "FARM_PARAM_INPUT_2": "an0ther-one"}
    ran = shell("run", shell.write("suite.json", {"jobs": [job]}), "--json", env=env)
    assert parse_qs(birds.hits("/home")[-1].body.decode()) == {
        "email": ["grace@hopper.test"],
        "password": ["an0ther-one"],
    }
    written = [path.read_bytes() for path in shell.folder.rglob("*") if path.is_file()]
    everything = b"".join([*written, ran.out.encode(), ran.err.encode()])
    for secret in (b"lovelace", b"tr0ub4dor", b"c00kie", b"hopper", b"an0ther"):
        assert secret not in everything


def test_each_kind_of_command_is_stored_as_its_line(shell, agent_browser, site):
    site.add("/inner", "<button>Inside</button>")
    url = site.add(
        "/",
        "<h1>Hi</h1><input id=n placeholder=Nick><select id=s><option>a</select><input type=checkbox id=c>"
        "<button id=b data-testid=x>Go</button><iframe id=f src=/inner></iframe>",
    )
    same = f"""dblclick #b; hover #b; focus #n; check #c; uncheck #c; scrollintoview #b; select #s a
        drag #b h1; press Control+a; keydown Shift; keyup Shift; mouse move 5 6; mouse down; mouse up
        mouse wheel 10 5; scroll up 20; wait 10; wait #b; wait #z --state hidden; wait --url **/
        wait --load load; wait --fn true; find text Hi click; find placeholder Nick hover; find testid x click
        find nth 0 button click; screenshot --full; get text h1; get html h1; get attr #b id; get count h1
        get title; get url; is visible #b; is enabled #b; is checked #c; set viewport 800 600
        set media dark reduced-motion; set geo 1 2; set offline off; cookies clear; storage local get
        storage session clear; network route **/x --abort; network route **/y --body {{}}; frame #f
        frame main; tab new {url}inner; tab list; tab t1; tab close t2; reload; open {url}inner; back"""
    lines = re.split(r"; |\n +", same)
    agent_browser(f"open {url}")
    shell("learn", "start", "all", "--session", "hand")
    for line in ["get url", *lines, "console"]:
        agent_browser(line)
    agent_browser(f"click {ref(agent_browser('snapshot'), 'Inside')}")
    trace = shell("learn", "stop", "all", "--task", "Everything", "--json").json["trace"]
    inside = [
        "snapshot",
        "find nth 0 iframe frame",
        "find role button click --name Inside --exact",
        "frame main",
    ]
    assert (commands(trace), trace["gaps"]) == (lines + inside, [])


def test_what_is_missing_is_said_before_a_replay(shell, agent_browser, birds):
    assert (
        "agent-browser --session other open" in shell("learn", "start", "x", "--session", "other", code=3).err
    )
    agent_browser(f"open {birds.url}")
    shell("learn", "start", "gaps", "--session", "hand")
    for line in ("get url", "get title", "network unroute", "close"):
        agent_browser(line)
    until(lambda: shell("learn", "status", "gaps", "--json").json["state"] == "ended")
    trace = shell("learn", "stop", "gaps", "--task", "Gaps", "--json").json["trace"]
    assert trace["lossy"] and trace["gaps"][0] == "After step 1: `unroute` cannot be replayed."
    # The stream may close before the result of `close` is sent, which is one more gap.
    assert "stream closed" in trace["gaps"][-1]
    # An output folder that is a file stops it just before it would run.
    assert "`unroute` cannot" in shell("replay", "gaps", "-o", "home/traces/gaps.json", code=2).err
    suite = shell.write("suite.json", {"jobs": [{"trace": "gaps"}]})
    assert "`unroute` cannot" in shell("run", suite, code=2).err
