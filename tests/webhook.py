"""A webhook on the loopback address."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer


class Hook(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.received.append(body["text"])
        self.send_response(self.server.status if list(body) == ["text"] else 400)  # as Google Chat
        self.end_headers()

    def log_message(self, *arguments):
        pass


@contextmanager
def webhook():
    with HTTPServer(("127.0.0.1", 0), Hook) as server:
        server.received, server.status = [], 200
        server.address = f"http://127.0.0.1:{server.server_port}/secret-part"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()
