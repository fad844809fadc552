"""A job's browser settings, as a fresh context."""

from typing import Any, cast

from playwright.async_api import Browser, BrowserContext

from farm.model.browser import Cookie, Throttle
from farm.model.devices import screen
from farm.model.job import Job
from workers.browser import scripts
from workers.browser.cdp import Message


async def new_context(browser: Browser, job: Job, target: str, proxy: str | None) -> BrowserContext:
    context = await browser.new_context(
        no_viewport=True,  # Tab.show sizes each tab.
        user_agent=job.user_agent or screen(job).user_agent,
        color_scheme=job.color_scheme,
        locale=job.locale,
        timezone_id=job.timezone,
        ignore_https_errors=job.ignore_https_errors,
        storage_state=cast(Any, job.storage_state.model_dump()) if job.storage_state else None,
        accept_downloads=False,
        proxy={"server": proxy, "bypass": "<-loopback>"} if proxy else None,
    )
    if job.cookies:
        await add_cookies(context, job.cookies, target)
    if job.hide or job.mask:
        await context.add_init_script(
            scripts.call("conceal", {"hide": job.hide, "mask": job.mask, "binding": scripts.REPORT})
        )
    return context


async def add_cookies(context: BrowserContext, cookies: list[Cookie], target: str) -> None:
    def placed(cookie: Cookie) -> Any:
        fields = cookie.model_dump(exclude_none=True)
        if cookie.domain:
            fields.pop("url", None)
            return {"path": "/", **fields}
        # Playwright takes a URL or a path, not both, and reads the path from the URL's folder.
        return {"url": target + fields.pop("path", "").rstrip("/") + "/", **fields}

    await context.add_cookies([placed(cookie) for cookie in cookies])


def network_conditions(throttle: Throttle | None, offline: bool) -> Message:
    throttle = throttle or Throttle()

    def bytes_a_second(kbps: int | None) -> int:
        return kbps * 125 if kbps else -1

    return {
        "offline": offline,
        "latency": throttle.latency_ms,
        "downloadThroughput": bytes_a_second(throttle.download_kbps),
        "uploadThroughput": bytes_a_second(throttle.upload_kbps),
    }
