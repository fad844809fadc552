import pytest

A, B = "https://a.example/", "https://a.example/über?x=1,2"


@pytest.mark.parametrize(
    "content",
    [
        f"{A}\n{B}",
        f"\ufeff# pages\r\n\r\n  {A} \r\n{B}  # second\r\na.example\r\n",
        f"{A}\r{B}\r",
        f'"{A}"\n"{B}"\n',
        f"{A};;\n;;\n{B};;\n",
        f"url\n{A}\n{B}\n",
        f'URL\n{A}\n"{B}"\n',
        f'Page,Url,Visits\n"Home, sweet\nhome",{A},1\n,,\nMore,"{B}",2\n',
        f'#,URL\n#1,{A}\n#2,"{B}"\n',
        f"Pages to check, by URL;;\n;;\nTitle; URL ;Share\nHome;{A};0,5\n# later;;\nMore;{B};0,5\nTotal;;1\n",
        f"sep=;\nAddress;Status\n{A};200\n{B};200\n",
        f"Title\tPage URL\nHome\t{A}\nMore\t{B}\n",
        "Title;URL\nCafé;".encode("cp1252") + f"{A}\nx;{B}\n".encode(),
    ],
)
def test_a_list_reads_the_same_however_it_was_saved(jobs_of, content):
    jobs = jobs_of("pages.csv", content)
    assert [(job.url, job.clock) for job in jobs] == [(A, "stepped"), (B, "stepped")]


def test_paths_go_below_the_base(jobs_of):
    jobs = jobs_of("pages.txt", "/a\nlibrary/os.html\nindex.html\n", base_url="localhost:8000")
    assert [job.url.removeprefix("http://localhost:8000") for job in jobs] == [
        "/a",
        "/library/os.html",
        "/index.html",
    ]


def test_a_row_that_looks_like_a_heading_is_not_lost(jobs_of):
    assert len(jobs_of("pages.txt", "a.example/1\na.example/short-urls\na.example/2")) == 3
    assert len(jobs_of("pages.csv", "Title,Path\nHome,/\nLinks,/links\n", base_url=A)) == 2


def test_a_list_has_no_variables(jobs_of, monkeypatch):
    monkeypatch.setenv("PW", "hunter2")
    assert [job.url for job in jobs_of("pages.txt", A + "?${PW}")] == [A + "?${PW}"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("# nothing\n", "it has no URLs"),
        (f"{A}\nftp://ada:hunter2@a.example\n", "line 2: only http and https"),
        (f"URL,Title\n{A},Home\nTBD,Later\n", "line 3: not a URL"),
        (f"{A},Home\n{A}b,More\n", "header row"),
        (f"{A},Home\n", "header row"),
        (f"Home,{A}\n", "header row"),
        (f"Title,URL\nMore,{B}\n", "line 2: more cells than headings"),
        (f"{A} {A}b\n", "line 1: not one URL"),
        (f'URL,Title\n{A},"Home\n{A}b,More\n', "a quote is not closed"),
        (A.encode("utf-16"), "save the file as UTF-8"),
        (B.encode("cp1252"), "line 1: the text is not UTF-8"),
        (b"PK\x03\x04", "save the sheet as CSV"),
    ],
)
def test_what_is_not_clearly_a_url_is_refused(refusal_of, content, message):
    assert message in refusal_of("pages.csv", content)
