import pytest

from farm.errors import InputError
from farm.formats.inputs import from_document, read_inputs
from farm.formats.traces import save_trace
from farm.learn.replay import replays
from farm.model.plan import plan
from farm.model.trace import Trace

TRACE = Trace(
    name="find",
    url="about:blank",
    parameters=[
        {"name": "species", "field": "#q", "example": "Snowy owl"},
        {"name": "input_2", "field": "#pin", "masked": True},
    ],
    steps=[
        {"command": "open https://birds.test/?q={{species}}"},
        {"command": "fill #pin {{input_2}}"},
        {"command": "fill #old {{input_3}}", "failed": True},
    ],
)


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("FARM_HOME", str(tmp_path))
    monkeypatch.setenv("FARM_PARAM_INPUT_2", "4711")
    save_trace(TRACE, tmp_path)
    return tmp_path


def each(home, data):
    (home / "rows.csv").write_bytes(data)
    return replays("find", home, {}, home / "rows.csv").jobs


@pytest.mark.parametrize(
    "data",
    [
        b'species\n"Owl, barn"\nTit\n',
        b"species\nOwl, barn\nTit",
        b"\xef\xbb\xbfMy birds;\r\n;\r\nSeen; Species \r\n3;Owl, barn \r\n;\r\n4;Tit\r\n",
        b"n\tSPECIES\r1\tOwl, barn\r2\tTit\r",
    ],
)
def test_a_table_as_people_save_it_gives_a_job_a_row(home, data):
    assert [(job.name, job.url, job.secrets) for job in each(home, data)] == [
        ("find Owl, barn", "https://birds.test/?q=Owl%2C%20barn", {"input_2": "4711"}),
        ("find Tit", "https://birds.test/?q=Tit", {"input_2": "4711"}),
    ]


def test_a_secret_column_stays_out_of_names(home):
    assert [job.name for job in each(home, b"species,input_2\nTit,1111\nTit,2222")] == [
        "find Tit line 2",
        "find Tit line 3",
    ]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"bird\nTit", "no column is headed by a parameter; the trace has input_2, species"),
        (b"species\n", "no rows"),
        (b"species,n\nTit,1\n,2", "line 3: the parameter species .* is missing"),
        (b"species,n\nOwl, barn,1", "line 2: more cells"),
        (b'species\n"Tit\nOwl', "line 2: not valid CSV"),
        (b"species\nM\xe9sange", "not UTF-8"),
        (b"species,Species\na,b", "same heading"),
    ],
)
def test_a_bad_table_is_refused_with_its_line(home, data, message):
    with pytest.raises(InputError, match=message):
        each(home, data)


def test_unknown_names_get_a_suggestion(home):
    with pytest.raises(InputError, match="did you mean 'find'"):
        replays("fnid", home, {}, None)
    with pytest.raises(InputError, match="did you mean 'species'"):
        replays("find", home, {"specie": "Tit"}, None)


def test_learning_a_name_again_keeps_the_earlier_trace(home):
    path, earlier = save_trace(TRACE.model_copy(update={"task": "new"}), home)
    assert '"new"' in path.read_text() and Trace.model_validate_json(earlier.read_text()) == TRACE


def test_a_suite_names_a_trace_by_name_or_by_path_and_a_request_cannot(home):
    (home / "suite.yaml").write_text(
        """jobs:
  - {trace: find, params: {species: Tit}}
  - {trace: traces/find.json, name: owl, params: {species: 7}, commands: [checkpoint end]}"""
    )
    tit, owl = (each.job for each in plan(read_inputs([home / "suite.yaml"])).jobs)
    assert (tit.name, tit.url, tit.secrets) == ("find", "https://birds.test/?q=Tit", {"input_2": "4711"})
    assert (owl.url, [step.action for step in owl.all_steps]) == (
        "https://birds.test/?q=7",
        ["fill", "checkpoint"],
    )
    with pytest.raises(InputError, match="trace"):
        from_document({"jobs": [{"trace": "find", "params": {"species": "Tit"}}]})
