"""What happens to a job's requests: blocked, answered in place, or given the target's credentials."""

import base64

from farm.model.browser import Credentials
from farm.model.job import Job
from farm.model.steps import Route
from farm.model.urls import origin, url_matches
from workers.browser.cdp import Message, Pipe


class Rules:
    """Chromium asks about each hop of a redirect anew, so a header never follows one to another origin."""

    def __init__(self, pipe: Pipe, job: Job, target: str) -> None:
        self.headers = job.headers
        self.credentials: Credentials | None = job.basic_auth
        self.routes = [Route(url=pattern, abort=True) for pattern in job.block]
        self._pipe = pipe
        self._trusted = {origin(url) for url in [target, *job.auth_origins]}

    def apply(self, session: str) -> None:
        """Requests that no rule is about are not paused at all."""
        if self.routes or self.headers or self.credentials:
            patterns = ["*"] if self.routes else [f"{it}/*" for it in self._trusted]
            self._pipe.send("Fetch.enable", {"patterns": [{"urlPattern": it} for it in patterns]}, session)

    def answer(self, session: str, event: Message) -> None:
        method, params = self._decide(event["request"])
        self._pipe.send(method, {"requestId": event["requestId"], **params}, session)

    def _decide(self, request: Message) -> tuple[str, Message]:
        route = next(
            (route for route in reversed(self.routes) if url_matches(route.url, request["url"])), None
        )
        if route and route.abort:
            return "Fetch.failRequest", {"errorReason": "BlockedByClient"}
        if route and route.body is not None:
            asker = request["headers"].get("Origin", "*")
            headers = {
                "Content-Type": "application/json",
                "Access-Control-Allow-Origin": asker,
                "Access-Control-Allow-Credentials": "true",
                "Access-Control-Allow-Headers": request["headers"].get("Access-Control-Request-Headers", "*"),
                "Access-Control-Allow-Methods": request["headers"].get("Access-Control-Request-Method", "*"),
            }
            return "Fetch.fulfillRequest", {
                "responseCode": 200,
                "responseHeaders": _pairs(headers),
                "body": _base64(route.body),
            }
        if origin(request["url"]) not in self._trusted:
            return "Fetch.continueRequest", {}
        # A page's own Authorization, such as its API token, wins over basic auth, as in any browser.
        headers = {"Authorization": basic(self.credentials)} if self.credentials else {}
        return "Fetch.continueRequest", {"headers": _pairs(headers, request["headers"], self.headers)}


def basic(credentials: Credentials) -> str:
    return "Basic " + _base64(f"{credentials.username}:{credentials.password}")


def _base64(text: str) -> str:
    return base64.b64encode(text.encode()).decode()


def _pairs(*layers: dict[str, str]) -> list[Message]:
    return list(
        {name.lower(): {"name": name, "value": value} for it in layers for name, value in it.items()}.values()
    )
