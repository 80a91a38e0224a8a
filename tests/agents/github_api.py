"""A stand-in for GitHub's comments API, on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

REPO, PULL_REQUEST, TOKEN = "shop/checkout", 7, "stand-in-token"
BOT = {"login": "github-actions[bot]", "type": "Bot"}
_LIST = f"/repos/{REPO}/issues/{PULL_REQUEST}/comments"
_ONE = f"/repos/{REPO}/issues/comments/"
_FORBIDDEN = 403, {"message": "Resource not accessible by integration"}


class GitHub(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.comments = []
        self.requests = []
        self.user = BOT
        self.longest_body = 65_536
        # A status by method. With 0 the connection is closed with no answer.
        self.failures = {}

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def add(self, body, user):
        self.comments.append({"id": 1000 + len(self.comments), "body": body, "user": user})
        return self.comments[-1]

    def answer(self, method, path, query, body):
        if method in self.failures:
            return self.failures[method], {"message": "::warning::escaped"}
        if path == "/user":
            return _FORBIDDEN if self.user["type"] == "Bot" else (200, self.user)
        if (method, path) == ("GET", _LIST):
            size = min(int(query.get("per_page", 30)), 100)
            start = (int(query.get("page", 1)) - 1) * size
            return 200, self.comments[start : start + size]
        if len(body) > self.longest_body:
            return 422, {"message": "Validation Failed"}
        if (method, path) == ("POST", _LIST):
            return 201, self.add(body, self.user)
        for comment in self.comments:
            if (method, path) == ("PATCH", f"{_ONE}{comment['id']}"):
                comment["body"] = body
                return 200, comment
        return 404, {"message": "Not Found"}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        sent = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
        self.server.requests.append((self.command, self.path))
        status, content = 401, {"message": "Bad credentials"}
        if self.headers["Authorization"] == f"Bearer {TOKEN}":
            query = dict(parse_qsl(url.query))
            status, content = self.server.answer(
                self.command, url.path, query, sent.get("body", "")
            )
        if status:
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(content).encode())

    do_POST = do_PATCH = do_GET

    def log_message(self, *_):
        pass
