import pytest

from farm.errors import InputError
from farm.model.job import Job
from farm.model.plan import PlannedJob, moved, plan, plan_urls, sitemap_headers
from farm.model.submission import Submission

SHOP = "https://shop.example"
PREVIEW = "https://pr-7.preview.example"


def submitted(suite=None, **keys):
    """As a worker gets it."""
    return Submission.model_validate_json(Submission(suite=suite, **keys).model_dump_json())


def urls(jobs):
    return {each.identity: each.job.url for each in jobs}


def test_a_lone_job_is_live_and_runs_again_only_if_it_just_looks():
    jobs = [SHOP, Job(url=SHOP, steps=["click #a"]), {"url": SHOP, "steps": ["click #a"], "repeatable": True}]
    planned = plan(submitted(jobs=jobs)).jobs
    assert [(each.job.clock, each.job.repeatable, len(each.job.steps)) for each in planned] == [
        ("live", True, 0),
        ("live", False, 1),
        ("live", True, 1),
    ]
    assert [(each.name, each.identity) for each in planned][:2] == [
        ("shop.example", "/"),
        ("shop.example", "/ (2)"),
    ]


def test_a_bare_word_is_a_lone_jobs_host():
    assert plan(submitted(jobs=["intranet/a"])).jobs[0].job.url == "https://intranet/a"


def test_a_suite_is_jobs_times_devices_stepped_repeatable_and_toured():
    suite = {
        "baseUrl": SHOP,
        "devices": ["desktop", "iPhone 15"],
        "perHost": 2,
        "login": {"url": "/login"},
        "jobs": [
            "/a?b=1",
            {"name": "buy", "url": "cart", "steps": ["click #buy"], "device": "Pixel 7"},
            {"url": "other.example/x", "viewportWidth": 800},
        ],
    }
    planned = plan(submitted(suite))
    assert urls(planned.jobs) == {
        "/a?b=1": f"{SHOP}/a?b=1",
        "/a?b=1 [iPhone 15]": f"{SHOP}/a?b=1",
        "buy [Pixel 7]": f"{SHOP}/cart",
        "other.example/x": "https://other.example/x",
    }
    assert [each.job.steps[0].action for each in planned.jobs] == ["tour", "tour", "click", "tour"]
    assert {(each.job.clock, each.job.repeatable, each.origin) for each in planned.jobs} == {
        ("stepped", True, SHOP)
    }
    assert (planned.login.job.url, planned.login.job.steps, planned.per_host) == (f"{SHOP}/login", [], 2)
    for each in planned.jobs:
        assert PlannedJob.model_validate_json(each.model_dump_json(exclude_defaults=True)) == each


def test_flags_win_over_a_job_and_a_job_over_defaults():
    suite = {
        "devices": ["Pixel 7", "desktop"],
        "defaults": {"fps": 10, "seed": 5, "hide": [".a"], "headers": {"x-a": "0", "X-T": "Bearer {{t}}"}},
        "jobs": [
            {
                **{"url": SHOP, "fps": 20, "tailWaitMs": 1, "viewportWidth": 900, "commands": ["back"]},
                **{"hide": [".b"], "headers": {"X-A": "1"}, "secrets": {"t": "{{odd}}"}},
            }
        ],
    }
    flags = {"tail_wait_ms": 2, "device": "iPhone 15", "commands": ["reload"], "headed": True}
    [planned] = plan(submitted(suite, overrides=flags)).jobs
    job = Job.model_validate_json(planned.job.model_dump_json())
    assert (job.fps, job.seed, job.tail_wait_ms, job.hide, job.clock) == (20, 5, 2, [".a", ".b"], "live")
    assert (job.device, job.viewport_width) == ("iPhone 15", None)
    assert job.headers == {"X-T": "Bearer {{odd}}", "X-A": "1"}
    assert [step.action for step in job.all_steps] == ["back", "reload"]


def test_another_base_leaves_nothing_on_production():
    job = {
        "url": "http://www.shop.example/cart",
        "steps": [f"open {SHOP}/a", "tab new /b", f"wait --url {SHOP}/**", f"expect url {SHOP}/c"],
        "cookies": [{"name": "a", "value": "1", "domain": ".shop.example"}],
        "storageState": {
            "cookies": [{"name": "a", "value": "1", "domain": "shop.example", "path": "/"}],
            "origins": [{"origin": SHOP, "localStorage": []}],
        },
        "block": [f"{SHOP}/ads/*"],
    }
    suite = {"baseUrl": SHOP, "jobs": [job], "login": {"url": f"{SHOP}/in"}, "sitemap": "/sitemap.xml"}
    planned = plan(submitted(suite, base_url=PREVIEW))
    assert "shop.example" not in repr(
        [planned.jobs[0].model_dump(), planned.login.model_dump(), planned.sitemaps]
    )
    assert urls(planned.jobs) == {"/cart": f"{PREVIEW}/cart"}
    assert moved(plan(submitted(suite)).jobs[0], PREVIEW) == planned.jobs[0]


def test_a_list_moves_its_commonest_site_and_warns_of_the_rest():
    suite = {"jobs": ["https://shop.example.org/x", f"{SHOP}/a", f"{SHOP}/b"]}
    planned = plan(submitted(suite, base_url="localhost:3000"))
    assert urls(planned.jobs) == {
        "shop.example.org/x": "https://shop.example.org/x",
        "/a": "http://localhost:3000/a",
        "/b": "http://localhost:3000/b",
    }
    assert urls(plan(submitted(suite)).jobs).keys() == urls(planned.jobs).keys()
    assert "https://shop.example.org" in planned.warnings[0]


@pytest.mark.parametrize("target", [f"{PREVIEW}/pr/7", f"{SHOP}/docs/pr-7", PREVIEW, SHOP])
def test_bases_may_be_folders(target):
    jobs = [{"url": "/a", "steps": ["open /c"]}, f"{SHOP}/docs/b"]
    submission = submitted({"baseUrl": f"{SHOP}/docs/", "jobs": jobs, "sitemap": "/s.xml"}, base_url=target)
    planned = plan(submission)
    assert urls(planned.jobs) == {"/a": f"{target}/a", "/b": f"{target}/b"}
    assert planned.jobs[0].job.steps[0].url == f"{target}/c"
    for named in (f"{SHOP}/docs", target):
        assert urls(plan_urls(submission, planned.sitemaps[0], [f"{named}/d"])) == {"/d": f"{target}/d"}


def test_a_previews_sitemap_that_names_production_is_moved_and_filtered():
    sitemap = {"url": f"{PREVIEW}/sitemap.xml", "include": ["/a*", "/blog/**"], "exclude": ["/blog/old/**"]}
    submission = submitted({"sitemap": sitemap, "jobs": [f"{PREVIEW}/about"]})
    paths = ["/a", "/a", "/about", "/b", "/blog", "/blog/new", "/blog/old", "/blog/old/1?x"]
    jobs = plan_urls(submission, plan(submission).sitemaps[0], [SHOP + path for path in paths])
    assert urls(jobs) == {path: PREVIEW + path for path in ("/a", "/blog", "/blog/new")}


def test_a_sitemap_entry_gets_neither_secrets_nor_trust():
    defaults = {"secrets": {"pw": "hunter2"}, "headers": {"X-Bypass": "k"}}
    submission = submitted(
        {"baseUrl": "https://ada:pw@shop.example", "defaults": defaults, "sitemap": "/s.xml"}
    )
    entries = [f"{SHOP}/", "https://u:p@other.example/?x={{pw}}"]
    _, other = plan_urls(submission, plan(submission).sitemaps[0], entries)
    assert (other.job.url, other.origin) == ("https://other.example/?x=%7B%7Bpw}}", SHOP)
    assert sitemap_headers(submission, f"{SHOP}/s.xml") == {
        "Authorization": "Basic YWRhOnB3",
        "X-Bypass": "k",
    }
    assert sitemap_headers(submission, "http://shop.example/s.xml") == {}


def test_a_job_on_another_site_sends_only_its_own_credentials():
    jobs = ["https://ada:pw@other.example", {"url": "third.example", "headers": {"X-Own": "1"}}]
    suite = {"baseUrl": SHOP, "defaults": {"headers": {"X-Bypass": "k"}}, "jobs": jobs}
    other, third = plan(submitted(suite)).jobs
    assert (other.origin, other.job.headers, other.job.basic_auth.password) == (
        "https://other.example",
        {},
        "pw",
    )
    assert (third.origin, third.job.headers) == ("https://third.example", {"X-Own": "1"})
    assert moved(third, PREVIEW).origin == "https://third.example"


@pytest.mark.parametrize(
    ("suite", "message"),
    [
        ({"jobs": []}, "nothing to record"),
        ({"jobs": ["/a"]}, "jobs[0].url: a path needs a base"),
        ({"jobs": [":" * 200_000]}, "jobs[0].url: a path needs a base"),
        ({"jobs": ["pricing"]}, "jobs[0].url: a path needs a base"),
        ({"baseUrl": SHOP, "jobs": ["/a", f"{SHOP}/a"]}, "jobs[1]: jobs[0] is also '/a'"),
        (
            {"baseUrl": SHOP, "jobs": ["/a", {"url": "/b", "steps": ["x"]}]},
            "jobs[1].steps[0]: unknown command",
        ),
        ({"defaults": {"fps": 0}, "jobs": [SHOP]}, "defaults.fps: must be"),
        ({"defaults": {"steps": ["fill a {{b}}"]}, "sitemap": f"{SHOP}/s.xml"}, "defaults.steps[0]: unknown"),
        ({"login": {"steps": []}, "jobs": [SHOP]}, "login.url: is required"),
        ({"defaults": {"basicAuth": "a:b"}, "jobs": [SHOP, PREVIEW]}, "several sites"),
        ({"sitemap": {"entries": [SHOP], "include": ["/x"]}}, "leave none of its 1 URLs"),
        ({"devices": ["desktop", "Pixel 7"], "jobs": [SHOP] * 50_001}, "100,000 jobs"),
        ({"defaults": {"steps": ["back"] * 1000}, "jobs": [SHOP] * 501}, "500,000 steps"),
    ],
)
def test_a_bad_suite_is_refused_by_field(suite, message):
    with pytest.raises(InputError) as caught:
        plan(Submission(suite=suite))
    assert message in str(caught.value)
