"""Steps that change the browser's settings and state."""

from collections.abc import Iterable
from dataclasses import replace

from farm.model import steps
from farm.model.browser import Credentials
from farm.model.devices import Screen, device
from farm.model.urls import origin
from workers.browser.context import add_cookies, network_conditions
from workers.browser.steps.registry import perform
from workers.browser.visit import Visit

STORAGE = """({ area, action, key, value }) => {
  const storage = window[`${area}Storage`];
  if (action === "set") storage.setItem(key, value);
  if (action === "clear") key === null ? storage.clear() : storage.removeItem(key);
  return Object.entries(storage).sort();
}"""


async def _resize(visit: Visit, screen: Screen) -> None:
    visit.window.screen = screen
    for tab in visit.window.open_tabs:
        await visit.clock.drawing(tab, tab.show(screen))


def _lengths(items: Iterable[tuple[str, str]]) -> str:
    return "\n".join(f"{name} ({len(value)} characters)" for name, value in items)


@perform.register
async def _viewport(step: steps.SetViewport, visit: Visit) -> None:
    screen = visit.window.screen
    await _resize(
        visit, replace(screen, width=step.width, height=step.height, scale=step.scale or screen.scale)
    )


@perform.register
async def _device(step: steps.SetDevice, visit: Visit) -> None:
    screen = device(step.device)
    await visit.window.set(
        "Emulation.setUserAgentOverride",
        {"userAgent": screen.user_agent or "", "acceptLanguage": visit.job.locale},
    )
    await _resize(visit, screen)


@perform.register
async def _media(step: steps.SetMedia, visit: Visit) -> None:
    for tab in visit.window.open_tabs:
        page = await visit.window.page_of(tab)
        await page.emulate_media(
            color_scheme=step.color_scheme,
            reduced_motion="reduce" if step.reduced_motion else "no-preference",
        )


@perform.register
async def _geo(step: steps.SetGeo, visit: Visit) -> None:
    await visit.window.context.grant_permissions(["geolocation"])
    await visit.window.context.set_geolocation({"latitude": step.latitude, "longitude": step.longitude})


@perform.register
async def _offline(step: steps.SetOffline, visit: Visit) -> None:
    await visit.window.set(
        "Network.emulateNetworkConditions", network_conditions(visit.job.throttle, step.offline)
    )


@perform.register
async def _headers(step: steps.SetHeaders, visit: Visit) -> None:
    visit.secrets.add_carried(step.headers.items())
    visit.window.rules.headers = step.headers
    await visit.window.update_rules()


@perform.register
async def _credentials(step: steps.SetCredentials, visit: Visit) -> None:
    visit.secrets.add_login(step.username, step.password)
    visit.window.rules.credentials = Credentials(username=step.username, password=step.password)
    await visit.window.update_rules()


@perform.register
async def _route(step: steps.Route, visit: Visit) -> None:
    visit.window.rules.routes.append(step)
    await visit.window.update_rules()


@perform.register
async def _cookies(step: steps.Cookies, visit: Visit) -> str | None:
    context = visit.window.context
    if step.cookie:
        here = origin(visit.tab.url)
        await add_cookies(context, [step.cookie], visit.window.target if here == "null" else here)
    elif step.do == "clear":
        await context.clear_cookies()
    else:
        return _lengths(sorted((cookie["name"], cookie["value"]) for cookie in await context.cookies()))
    return None


@perform.register
async def _storage(step: steps.Storage, visit: Visit) -> str | None:
    if step.do == "set":
        visit.secrets.add_carried([(step.key or "", step.value or "")])
    items = await visit.evaluate(
        STORAGE, {"area": step.area, "action": step.do, "key": step.key, "value": step.value}
    )
    if step.do != "get":
        return None
    return _lengths(items) if step.key is None else dict[str, str](items).get(step.key)
