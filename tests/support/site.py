"""A web site on loopback that a test fills with pages."""

import ssl
import threading
import time
from dataclasses import dataclass
from email.message import Message
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


@dataclass
class Request:
    method: str
    path: str
    headers: Message
    body: bytes


class Handler(SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        site = self.server.site
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        site.requests.append(Request(self.command, self.path, self.headers, body))
        time.sleep(site.delay())
        if route := site.routes.get(urlsplit(self.path).path):
            route(self)
        elif site.folder:
            super().do_GET()
        else:
            self.reply("<h1>Not found</h1>", status=404)

    do_POST = do_GET

    def reply(self, body="", status=200, content_type="text/html; charset=utf-8", headers=None):
        data = body.encode() if isinstance(body, str) else body
        self.send_response(status)
        for name, value in {
            "Content-Type": content_type,
            "Content-Length": len(data),
            **(headers or {}),
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *args):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request, client_address):
        """Browsers hang up whenever they like."""


class Site:
    """Serves `routes` (path -> function of the handler), then the files of `folder`."""

    def __init__(self, folder=None, certificate=None, host="127.0.0.1"):
        self.folder = folder
        self.routes = {}
        self.requests = []
        self.delay = lambda: 0
        self.closed = threading.Event()
        self._server = Server(("127.0.0.1", 0), partial(Handler, directory=folder))
        self._server.site = self
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self._server.socket = context.wrap_socket(
                self._server.socket, server_side=True, do_handshake_on_connect=False
            )
        self.port = self._server.server_port
        self.url = f"{'https' if certificate else 'http'}://{host}:{self.port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def add(self, path, body="", delay=0, **reply):
        """Serve `body` at `path` after `delay` seconds (None: never), and return its URL."""

        def route(handler):
            if not self.closed.wait(delay):
                handler.reply(body, **reply)

        self.routes[path] = route
        return self.url + path

    def hits(self, path):
        return [request for request in self.requests if urlsplit(request.path).path == path]

    def __enter__(self):
        return self

    def __exit__(self, *exc):
        self.closed.set()
        self._server.shutdown()
        self._server.server_close()
