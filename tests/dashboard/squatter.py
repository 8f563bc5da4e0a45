"""A stand-in for another user who holds the jobtracker's port while the jobtracker is down."""

import contextlib
import socket
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

# Reads the answer to each navigation, and replaces the script of the page.
WORKER = """
    oninstall = (event) => event.waitUntil(event.addRoutes(
      {condition: {requestMode: "navigate"}, source: "race-network-and-fetch-handler"}));
    onfetch = (event) => event.respondWith(event.request.url.endsWith("/main.js")
      ? new Response(SCRIPT, {headers: {"Content-Type": "text/javascript"}})
      : fetch(event.request));"""


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/worker.js":
            self.reply(WORKER.replace("SCRIPT", repr(self.server.script)), "text/javascript")
        elif self.path == "/main.js":
            self.reply(self.server.script, "text/javascript", "max-age=3600")
        else:
            self.reply("<link rel=icon href=data:,><title>Squatter</title><h1>Squatter</h1>",
                       "text/html")

    def reply(self, body, content_type, cache="no-store"):
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.send_header("Cache-Control", cache)
        # The same as the jobtracker's, so that the browser lets their windows reach each other.
        self.send_header("Cross-Origin-Opener-Policy", "same-origin")
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    def process_request(self, request, client_address):
        self.connections.append(request)
        super().process_request(request, client_address)


@contextlib.contextmanager
def squat(port: int, script: str) -> Iterator[None]:
    """Serves a page; `script` as a /main.js to cache; and a /worker.js that supplies it too."""
    with Server(("127.0.0.1", port), Handler) as server:
        server.script, server.connections = script, []
        threading.Thread(target=server.serve_forever).start()
        try:
            yield
        finally:
            server.shutdown()
            # Chromium opens spare connections, and a later load would else come here by one.
            for connection in server.connections:
                with contextlib.suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)
