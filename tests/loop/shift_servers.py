"""A scripted model server on loopback, and the replies of each service."""

import contextlib
import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

# In place of a reply: the connection stays open, and nothing comes.
SILENCE = object()


@dataclass
class Reply:
    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Request:
    path: str
    headers: dict
    body: dict


@contextlib.contextmanager
def answering(*replies):
    """Yields the URL and the requests so far. The last reply repeats, and None hangs up."""
    requests, closing = [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["content-length"])))
            headers = {key.lower(): value for key, value in self.headers.items()}
            reply = replies[min(len(requests), len(replies) - 1)]
            requests.append(Request(self.path, headers, body))
            if reply is SILENCE:
                closing.wait()
            if reply is None or reply is SILENCE:
                return
            content = json.dumps(reply.body).encode()
            self.send_response(reply.status)
            for key, value in (reply.headers | {"content-length": len(content)}).items():
                self.send_header(key, str(value))
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", requests
        finally:
            closing.set()
            server.shutdown()


def openai(text, *, tokens=(100, 20), stop="stop"):
    choice = {"message": {"role": "assistant", "content": text}, "finish_reason": stop}
    usage = tokens and {"usage": {"prompt_tokens": tokens[0], "completion_tokens": tokens[1]}}
    return Reply({"choices": [choice]} | (usage or {}))


def ollama(text, *, stop="stop"):
    """With the text where /api/generate puts it, and where /api/chat does."""
    counts = {"prompt_eval_count": 100, "eval_count": 20}
    message = {"role": "assistant", "content": text}
    return Reply({"response": text, "message": message, "done": True, "done_reason": stop} | counts)


def anthropic(text, *, stop="end_turn"):
    blocks = [{"type": "thinking", "thinking": "Hmm."}, {"type": "text", "text": text}]
    usage = {
        "input_tokens": 70,
        "cache_creation_input_tokens": None,
        "cache_read_input_tokens": 30,
        "output_tokens": 20,
    }
    return Reply({"type": "message", "content": blocks, "stop_reason": stop, "usage": usage})


def error(status, message="It went wrong", **more):
    return Reply({"error": {"message": message, **more}}, status, {"retry-after": 0})


def backend(name, url, **more):
    """An agent's settings."""
    base_url = f"{url}/v1" if name == "openai_compatible" else url
    return {"backend": name, "model": "small", "base_url": base_url} | more
