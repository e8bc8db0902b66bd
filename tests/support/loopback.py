"""An HTTP server on loopback that gives scripted answers and keeps what it was sent."""

import json
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Answer:
    body: object = ""
    status: int = 200
    headers: dict = field(default_factory=dict)
    hang: bool = False


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "null")
        request = {"method": self.command, "path": self.path, "headers": self.headers, "body": body}
        self.server.requests.append(request)
        answers = self.server.answers
        answer = answers.pop(0) if len(answers) > 1 else answers[0]
        if callable(answer):
            answer = answer(request)
        if answer.hang:
            self.server.closing.wait()
            return
        is_text = isinstance(answer.body, str)
        self.send_response(answer.status)
        kind = {"Content-Type": "text/html" if is_text else "application/json"}
        for name, value in (kind | answer.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write((answer.body if is_text else json.dumps(answer.body)).encode())

    do_GET = do_PATCH = do_POST

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    """Set `answers` on the server; the last one is repeated. A function is given the request."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.answers, server.requests, server.closing = [Answer()], [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
