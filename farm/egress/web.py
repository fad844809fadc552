"""An HTTP client that keeps to the address rule, on every hop of a redirect too."""

import contextlib
from typing import Any

import httpx

from farm.egress.resolve import permitted_addresses
from farm.egress.rule import Rule
from farm.model.urls import DEFAULT_PORTS


def client(rule: Rule | None, *, verify: bool = True, **options: Any) -> httpx.Client:
    """With a rule, its requests raise RefusedError as well as httpx's own errors."""
    return httpx.Client(transport=_Guarded(rule, verify) if rule else None, verify=verify, **options)


class _Guarded(httpx.HTTPTransport):
    def __init__(self, rule: Rule, verify: bool) -> None:
        # The pool knows connections by address, and would lend one host's TLS connection to another.
        super().__init__(verify, limits=httpx.Limits(max_keepalive_connections=0))
        self._rule = rule

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        url = request.url
        if url.scheme not in ("http", "https"):
            raise httpx.UnsupportedProtocol("Only http and https URLs can be opened.")
        host = url.raw_host.decode()
        try:
            *others, last = permitted_addresses(self._rule, host, url.port or DEFAULT_PORTS[url.scheme])
        except OSError as error:
            raise httpx.ConnectError(str(error)) from None
        for address in others:
            with contextlib.suppress(httpx.ConnectError, httpx.ConnectTimeout):
                return self._send(request, host, address)
        return self._send(request, host, last)

    def _send(self, request: httpx.Request, host: str, address: str) -> httpx.Response:
        pinned = httpx.Request(
            request.method,
            request.url.copy_with(host=address),
            headers=request.headers,
            stream=request.stream,
            extensions={**request.extensions, "sni_hostname": host},
        )
        return super().handle_request(pinned)
