"""Fetching a plan's sitemaps."""

import time
from collections.abc import Callable
from contextlib import closing
from functools import partial

import httpx

from farm.egress import web
from farm.egress.rule import Rule
from farm.errors import FarmError
from farm.formats.sitemap import MAX_BYTES, read_sitemap
from farm.model.browser import StorageState
from farm.model.plan import Plan, plan_urls, sitemap_headers
from farm.model.submission import Submission

REQUEST_SECONDS = 30
TOTAL_SECONDS = 300
MAX_REDIRECTS = 10


def add_sitemaps(
    submission: Submission, planned: Plan, rule: Rule | None, login: StorageState | None = None
) -> None:
    """Add their pages to the plan's jobs. Raises FarmError."""
    if not planned.sitemaps:
        return
    deadline = time.monotonic() + TOTAL_SECONDS
    verify = not submission.overrides.get("ignoreHttpsErrors", _defaults(submission).get("ignoreHttpsErrors"))
    with web.client(rule, timeout=REQUEST_SECONDS, verify=verify) as client:
        fetch = partial(_fetch, client, partial(sitemap_headers, submission, login=login), deadline)
        for sitemap in planned.sitemaps:
            urls = read_sitemap(sitemap.url or "", fetch)
            planned.jobs += plan_urls(submission, sitemap, urls)


def _defaults(submission: Submission) -> dict[str, object]:
    return submission.suite.defaults if submission.suite else {}


def _fetch(
    client: httpx.Client, headers: Callable[[str], dict[str, str]], deadline: float, url: str
) -> bytes:
    problem = f"The sitemap {url.partition('?')[0]} could not be read"
    try:
        # Redirects are followed by hand, since each hop gets only the headers that its origin may have.
        for _ in range(MAX_REDIRECTS):
            request = client.build_request("GET", url)
            # Cookies that an earlier hop set go along with the suite's.
            earlier = request.headers.get("Cookie")
            own = httpx.Headers(headers(url), "utf-8")
            if earlier and "Cookie" in own:
                own["Cookie"] += f"; {earlier}"
            request.headers = httpx.Headers({**request.headers, **own}, "utf-8")
            with closing(client.send(request, stream=True)) as response:
                if response.next_request:
                    url = str(response.next_request.url)
                    continue
                if not response.is_success:
                    raise FarmError(f"{problem}: it answered HTTP {response.status_code}.")
                body = bytearray()
                for chunk in response.iter_bytes():
                    body += chunk
                    if len(body) > MAX_BYTES or time.monotonic() > deadline:
                        raise FarmError(f"{problem}: it is over {MAX_BYTES >> 20} MB or {TOTAL_SECONDS} s.")
                return bytes(body)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        # A protocol error may quote a header.
        cause = error if isinstance(error, httpx.NetworkError) else type(error).__name__
        raise FarmError(f"{problem}: {cause}.") from None
    raise FarmError(f"{problem}: it redirects more than {MAX_REDIRECTS} times.")
