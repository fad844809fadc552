"""What a submission would record, worked out on the submitter's machine."""

from functools import partial

import httpx

from farm.errors import InputError, UnavailableError
from farm.formats.sitemap import MAX_BYTES, read_sitemap
from farm.model.plan import Plan, plan, plan_urls, sitemap_headers
from farm.model.submission import Submission

TIMEOUT_SECONDS = 20


def preview(submission: Submission) -> Plan:
    """The plan, with the pages of its sitemaps among the jobs."""
    planned = plan(submission)
    for sitemap in planned.sitemaps:
        with httpx.Client(timeout=TIMEOUT_SECONDS) as web:
            urls = read_sitemap(sitemap.url or "", partial(_fetch, web, submission))
        planned.jobs += plan_urls(submission, sitemap, urls)
    planned.sitemaps = []
    return planned


def _fetch(web: httpx.Client, submission: Submission, url: str) -> bytes:
    where = url.partition("?")[0]
    try:
        # Hop by hop, because the suite's headers are for its own origin only.
        for _ in range(web.max_redirects):
            with web.stream("GET", url, headers=sitemap_headers(submission, url)) as response:
                if response.next_request:
                    url = str(response.next_request.url)
                    continue
                if not response.is_success:
                    raise InputError(f"The sitemap {where} answered HTTP {response.status_code}.")
                body = bytearray()
                for chunk in response.iter_bytes():
                    body += chunk
                    if len(body) > MAX_BYTES:
                        raise InputError(f"The sitemap {where} is larger than {MAX_BYTES >> 20} MB.")
                return bytes(body)
    except httpx.HTTPError as error:
        raise UnavailableError(f"The sitemap {where} cannot be read: {error}") from None
    raise InputError(f"The sitemap {where} redirects without end.")
