"""A model service on loopback that speaks one of the three APIs, and a project that asks it."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

APIS = ("anthropic", "openai", "ollama")
OLD, NEW = "Your parcel has left the depot.", "Your package has left the depot."
KEYS = {"ANTHROPIC_API_KEY": "test-key-anthropic-5d1c", "OPENAI_API_KEY": "test-key-openai-83af"}
NO_KEYS = dict.fromkeys(KEYS, "")
INPUT_TOKENS, OUTPUT_TOKENS = 110, 7

_STOPS = {
    "finished": {"anthropic": "end_turn", "openai": "stop", "ollama": "stop"},
    "cut off": {"anthropic": "max_tokens", "openai": "length", "ollama": "length"},
    "refused": {"anthropic": "refusal", "openai": "content_filter"},
}


@dataclass
class Response:
    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def texts(self):
        question = json.loads(self.body["messages"][-1]["content"])
        return question["old"], question["new"]


def ruling(verdict, reason="only the wording differs"):
    return json.dumps({"verdict": verdict, "reason": reason})


class Service:
    """Records each request, and answers it with `respond(request)`: SAME, until told otherwise."""

    def __init__(self, api):
        self.api = api
        self.requests = []
        self.script(self.says(ruling("SAME")))
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.service = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.spec = f"{api}:some-model@{self.url}{'/v1' if api == 'openai' else ''}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def script(self, *responses):
        """Give these in turn, and the last one from then on."""
        queue = list(responses)
        self.respond = lambda _: queue.pop(0) if len(queue) > 1 else queue[0]

    def says(self, text, stop="finished"):
        stop = _STOPS.get(stop, {}).get(self.api, stop)
        message = {"role": "assistant", "content": text}
        if self.api == "anthropic":
            content = [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": text}]
            usage = {
                "input_tokens": INPUT_TOKENS - 10,
                "cache_read_input_tokens": 10,
                "cache_creation_input_tokens": None,
                "output_tokens": OUTPUT_TOKENS,
            }
            return Response({"content": content, "stop_reason": stop, "usage": usage})
        if self.api == "openai":
            usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS}
            choice = {"message": message, "finish_reason": stop}
            return Response({"choices": [choice], "usage": usage})
        counts = {"prompt_eval_count": INPUT_TOKENS, "eval_count": OUTPUT_TOKENS}
        return Response({"message": message, "done": True, "done_reason": stop, **counts})

    def fails(self, status, message="try later", headers=None, **details):
        error = message if self.api == "ollama" else {"message": message, **details}
        return Response({"error": error}, status, headers or {})


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        service = self.server.service
        sent = self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.path, headers, json.loads(sent or "{}"))
        service.requests.append(request)
        response = service.respond(request)
        is_raw = isinstance(response.body, bytes)
        body = response.body if is_raw else json.dumps(response.body).encode()
        self.send_response(response.status)
        for name, value in ({"content-length": len(body)} | response.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    # A redirect that was followed may arrive as a GET.
    do_GET = do_POST

    def log_message(self, *_):
        pass


def configure(project, judge):
    project.write("pyproject.toml", f"[tool.nightward]\njudge = {json.dumps(judge)}\n")


def capture(project, **values):
    lines = (f"behavior({name!r}, {value!r}, semantic=True)" for name, value in values.items())
    project.captures(*lines)


def approved(project, judge, **values):
    """Pin `judge`, and approve `values`. Made-up keys replace any that the developer has."""
    project.env |= KEYS
    configure(project, judge)
    capture(project, **values)
    project.approve_all()


def reworded(project, judge, old=OLD, new=NEW):
    approved(project, judge, reply=old)
    capture(project, reply=new)


def ledger(project):
    return [json.loads(file.read_bytes()) for file in sorted(project.store.glob("judge/*.json"))]


def write_pairs(project, pairs):
    lines = (json.dumps({"old": old, "new": new, "expected": label}) for old, new, label in pairs)
    return project.write("pairs.jsonl", "".join(line + "\n" for line in lines).encode())


def evaluate(project, judge, file, env=None, expect=0):
    """The report of `judge eval`, and what it said on stderr."""
    arguments = ("judge", "eval", file, "--judge", judge, "--json")
    result = project.nightward(*arguments, env=KEYS | (env or {}), expect=expect)
    return json.loads(result.stdout), result.stderr
