import io
import json

import pytest

from farm.errors import InputError
from farm.formats.files import MAX_FILE_BYTES
from farm.formats.inputs import from_document, read_inputs
from farm.formats.local import load_job
from farm.model.job import Job
from farm.model.plan import plan
from farm.model.template import bind, bind_url


def test_urls_and_jobs_stay_lone_and_lists_join_them_in_a_suite(saved):
    job = saved("job.yaml", "url: a.example/job")
    assert read_inputs(["a.example", job, Job(url="a.example/py"), {"url": "a.example/map"}]).lone
    joined = read_inputs([saved("b.txt", "a.example/1"), saved("a.txt", "a.example/1\na.example/2"), job])
    assert (joined.name, [each.identity for each in plan(joined).jobs]) == ("a+b", ["/1", "/2", "/job"])


def test_a_suite_is_named_after_its_file_unless_it_has_a_name(saved):
    assert read_inputs([saved("shop.yaml", "jobs: [a.example]")]).name == "shop"
    assert read_inputs([saved("shop.yaml", "name: x\njobs: [a.example]")]).name == "x"
    assert read_inputs([saved("shop.json", '["a.example"]')], name="y", per_host=2).name == "y"


def test_a_sitemaps_url_is_left_for_a_worker_to_read():
    [sitemap] = plan(read_inputs(["a.example/sitemap_index.xml.gz"], exclude=["/b"])).sitemaps
    assert (sitemap.url, sitemap.exclude) == ("https://a.example/sitemap_index.xml.gz", ["/b"])


@pytest.mark.parametrize(
    "text",
    [
        "# pages\nhttps://a.example/x\n",
        pytest.param("# pages\r\n" * 100 + "https://a.example/x\r\n", id="many comments"),
        "# a job\nurl: a.example/x\n",
        '{\n\t"jobs": ["a.example/x"]}',
        "<urlset><url><loc>https://a.example/x</loc></url></urlset>",
    ],
)
def test_standard_input_may_be_of_any_kind(text, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    assert [each.job.url for each in plan(read_inputs(["-"])).jobs] == ["https://a.example/x"]


@pytest.mark.parametrize(
    ("inputs", "options", "message"),
    [
        (["suit.yaml"], {}, "neither a file nor a URL; did you mean 'suite.yaml'?"),
        (["."], {}, "is a folder"),
        ([], {}, "nothing to record"),
        (["suite.yaml", "a.example"], {}, "run each by itself"),
        (["a.example", "bad.yaml"], {}, "bad.yaml: fps: must be"),
        (["suite.yaml"], {"overrides": {"fps": 99}}, "fps: must be"),
        (["suite.yaml"], {"base_url": "ftp://x"}, "baseUrl: only http and https"),
        (["suite.yaml"], {"against": "b.example", "baseline": "x"}, "leave out --baseline"),
        (["a.example"], {"include": ["/a"]}, "sitemap"),
        (["ftp://ada:hunter2@a.example"], {}, "only http and https"),
        (["big.txt"], {}, "big.txt: it is larger than the limit of 50 MB"),
        ([{"jobs": ["a.example"], "fps": 5}], {}, "fps: is a job's key; put it under `defaults`"),
        (
            [{"url": "a.example", "storageState": "no.json"}],
            {},
            "storageState: 'no.json': the file cannot be read",
        ),
    ],
)
def test_bad_inputs_are_refused(inputs, options, message, saved, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    saved("suite.yaml", "baseUrl: a.example\njobs: [/]")
    saved("bad.yaml", "url: a.example\nfps: 0")
    with (tmp_path / "big.txt").open("wb") as big:
        big.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(InputError) as caught:
        read_inputs(inputs, **options)
    assert message in str(caught.value)
    assert "hunter2" not in str(caught.value)


def test_variables_are_secrets_except_where_they_say_where_to_go(jobs_of, monkeypatch):
    password = "hunter2 '@/&{{x}}"
    for name, value in {"HOST": "a.example", "PW": password, "MS": "50"}.items():
        monkeypatch.setenv(name, value)
    text = """
url: https://ada:${PW}@${HOST}/${PAGE:-home}?t=${PW}
headers: {Authorization: "Bearer ${PW}"}
steps:
  - fill "#a" ${PW} $${PW}
  - wait ${MS}
  - open https://${HOST}/reset/${PW}
  - {action: eval, script: "`${local}` + '${PW}'"}
"""
    [job] = jobs_of("job.yaml", text)
    assert "hunter2" not in job.model_dump_json(include={"url", "steps"})
    assert list(job.secrets.values()) == [password]
    assert (job.basic_auth.password, job.headers) == (password, {"Authorization": f"Bearer {password}"})
    assert bind_url(job.url, job.secrets).startswith("https://a.example/home?t=hunter2%20%27%40")
    fill, wait, opened, script = (bind(step, job.secrets) for step in job.steps)
    assert (fill.text, wait.ms, wait.selector) == (password + " ${PW}", 50, None)
    assert opened.url.startswith("https://a.example/reset/hunter2")
    assert script.script.startswith("`${local}` + '\\u0068")


def test_a_variable_that_is_empty_is_an_error(refusal_of, monkeypatch):
    monkeypatch.setenv("PW", "")
    message = refusal_of("s.yaml", 'jobs: [{url: a.example, secrets: {pw: "${PW}"}}]')
    assert "jobs[0].secrets.pw: the environment variable PW is empty or not set" in message


def test_files_travel_with_the_job_and_are_found_beside_the_file_that_names_them(saved, jobs_of):
    cookie = {"name": "id", "value": "${NOT_A_VARIABLE}", "domain": "a.example", "partitionKey": "k"}
    saved("auth.json", json.dumps({"cookies": [cookie], "origins": []}))
    saved("flows/cv.txt", "hello")
    saved("flows/apply.yaml", 'url: /apply\nfps: 5\nsteps: [upload "#cv" cv.txt]')
    suite = (
        "baseUrl: a.example\ndefaults: {storageState: auth.json}\njobs: [{file: flows/apply.yaml, fps: 9}]"
    )
    [job] = jobs_of("suite.yaml", suite)
    assert (job.name, job.url, job.fps) == ("apply", "https://a.example/apply", 9)
    assert job.storage_state.cookies == [cookie]
    assert job.steps[0].files[0].model_dump() == {
        "name": "cv.txt",
        "mimeType": "text/plain",
        "base64": "aGVsbG8=",
    }


def test_flags_and_python_callers_can_name_files(saved, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    saved("a.bin", "x")
    line = "upload #f a.bin"
    [planned] = plan(read_inputs(["a.example"], overrides={"commands": [line]})).jobs
    assert planned.job.commands == load_job({"url": "a.example", "steps": [line]}).steps


def test_a_request_gets_neither_the_servers_variables_nor_its_files(saved, monkeypatch):
    monkeypatch.setenv("PW", "hunter2")
    submission = from_document({"url": "a.example", "steps": ["fill #a ${PW}"]})
    assert plan(submission).jobs[0].job.steps[0].text == "${PW}"
    assert from_document(json.loads(submission.model_dump_json())) == submission
    path = saved("auth.json", "{}")
    for document in (
        {"url": "a.example", "storageState": path},
        {"url": "a.example", "steps": [f"upload #f {path}"]},
        {"sitemap": {"file": path}},
        {"jobs": [{"file": path}]},
    ):
        with pytest.raises(InputError, match=r"submitter's disk|unknown key 'file'"):
            from_document(document)


@pytest.mark.parametrize("wrong", [5, True, "x", [5], [[]], {"x": {}}, [{"action": []}], {"url": []}])
def test_a_value_of_the_wrong_type_anywhere_is_read_or_refused_but_never_crashes(wrong):
    job_keys = [field.alias for field in Job.model_fields.values()]
    suite_keys = ["name", "baseUrl", "devices", "defaults", "login", "sitemap", "jobs", "suite"]
    documents = [wrong, *({"jobs": ["a.example"], key: wrong} for key in suite_keys)]
    for key in job_keys:
        job = {"url": "a.example", key: wrong}
        documents += [job, {"baseUrl": "a.example/f", "defaults": {key: wrong}, "jobs": [job, "/x"]}]
    refused = 0
    for document in documents:
        for read in (from_document, lambda data: read_inputs([data] if isinstance(data, dict) else [])):
            try:
                read(document)
            except InputError:
                refused += 1
    assert refused > len(documents) / 2
