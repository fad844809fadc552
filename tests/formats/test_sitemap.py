import gzip

import pytest

from farm.errors import FarmError, InputError
from farm.formats.sitemap import MAX_BYTES, read_sitemap

SHOP, PREVIEW = "https://shop.example", "https://preview.example"
PAGES = f"""
<?xml version="1.0" encoding="UTF-8"?>
<?xml-stylesheet type="text/xsl" href="/s.xsl"?>
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:image="urn:image">
  <url><loc> <![CDATA[{SHOP}/a?b&c]]> </loc>
    <image:image><image:loc>{SHOP}/i.png</image:loc></image:image></url>
  <url><loc>
    {SHOP}/ü?b&amp;c
  </loc></url>
</urlset>""".encode()
URLS = [f"{SHOP}/a?b&c", f"{SHOP}/ü?b&c"]


def index(*urls):
    entries = "".join(f"<sitemap><loc>{url}</loc></sitemap>" for url in urls)
    return f"<sitemapindex>{entries}</sitemapindex>".encode()


def fetcher(files):
    def fetch(url):
        if url not in files:
            raise FarmError(f"{url} answered 404")
        return files[url]

    return fetch


@pytest.mark.parametrize(
    "content", [PAGES, b"\xef\xbb\xbf" + PAGES, gzip.compress(PAGES)], ids=["plain", "bom", "gzip"]
)
def test_a_file_gives_its_pages_and_not_their_images(jobs_of, content):
    assert [job.url for job in jobs_of("sitemap.xml", content)] == URLS


def test_an_index_on_disk_is_read_from_its_folder_and_moved(saved, jobs_of):
    saved("public/pages.xml.gz", gzip.compress(PAGES))
    saved("public/sitemap.xml", index(f"{SHOP}/pages.xml.gz"))
    [job] = jobs_of("s.yaml", f"baseUrl: {PREVIEW}\nsitemap: {{file: public/sitemap.xml, exclude: [/a]}}")
    assert job.url == f"{PREVIEW}/ü?b&c"


def test_a_previews_index_is_followed_on_the_preview_first_and_loops_end():
    files = {
        f"{PREVIEW}/s.xml": index(f"{SHOP}/pages.xml", f"{SHOP}/s.xml", "https://cdn.example/more.txt"),
        f"{PREVIEW}/pages.xml": PAGES,
        "https://cdn.example/more.txt": f"{SHOP}/more\n{URLS[0]}\n".encode(),
    }
    assert read_sitemap(f"{PREVIEW}/s.xml", fetcher(files)) == [*URLS, f"{SHOP}/more"]


def test_a_missing_part_fails_the_whole():
    with pytest.raises(FarmError, match=r"gone\.xml answered 404"):
        read_sitemap(f"{SHOP}/s.xml", fetcher({f"{SHOP}/s.xml": index("/gone.xml")}))


def test_an_endless_index_is_cut_off():
    with pytest.raises(InputError, match="1,000 files"):
        read_sitemap(f"{SHOP}/s", lambda url: index(url + "x"))


def test_a_gzip_bomb_is_refused(refusal_of):
    assert "50 MB" in refusal_of("sitemap.xml.gz", gzip.compress(bytes(MAX_BYTES // 10)) * 1000)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"<!DOCTYPE html><html><body>Sign in", "a web page"),
        (b"<!doctype html><html><body>Sign in", "a web page"),
        (b'<!DOCTYPE x [<!ENTITY a "b">]><urlset>&a;</urlset>', "declares no entities"),
        (b"<urlset><url><loc>https://a.example/?a&b</loc></url></urlset>", "&amp;"),
        (b"<urlset><url><loc>file:///etc/hosts</loc></url></urlset>", "only http and https"),
        (b"<urlset>" + b"<a>" * 40, "32 levels"),
        (b"<urlset/>", "it has no URLs"),
        (gzip.compress(PAGES, mtime=0)[:-20], "cut short"),
        (index(f"{SHOP}/absent.xml"), "put it beside the index"),
    ],
    ids=range(9),
)
def test_a_bad_sitemap_is_refused(refusal_of, content, message):
    assert message in refusal_of("sitemap.xml", content)
