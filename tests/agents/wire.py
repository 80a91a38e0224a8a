"""A session with `nightward mcp`, line by line. Whatever the server says is checked on the way."""

import contextlib
import functools
import itertools
import json
import queue
import subprocess
import threading

import jsonschema
from specs import assert_never_says_to_approve, validator

from harness import NIGHTWARD

HANDSHAKE, STATELESS = "2025-11-25", "2026-07-28"
GENERATIONS = [HANDSHAKE, STATELESS]
# A token is at least one byte, so this bounds the tokens for any tokenizer.
MOST_BYTES = 25_000
_CLIENT = {"name": "tests", "version": "1"}
_RESULTS = {
    "initialize": "InitializeResult",
    "ping": "EmptyResult",
    "server/discover": "DiscoverResult",
    "tools/list": "ListToolsResult",
    "tools/call": "CallToolResult",
}


class Session:
    def __init__(self, process, version, check_schemas):
        self.process, self.version, self.check_schemas = process, version, check_schemas
        self.heard = []
        self._methods = {}
        self._ids = itertools.count(1)
        self._lines = queue.Queue()
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self):
        for line in self.process.stdout:
            self._lines.put(line)
        self._lines.put(None)

    def write(self, line):
        self.process.stdin.write(line + b"\n")
        self.process.stdin.flush()

    def notify(self, method, **params):
        self.write(json.dumps({"jsonrpc": "2.0", "method": method, "params": params}).encode())

    def send(self, method, meta=None, **params):
        """Returns the request's id."""
        if self.version == STATELESS:
            meta = {
                "io.modelcontextprotocol/protocolVersion": STATELESS,
                "io.modelcontextprotocol/clientCapabilities": {},
                "io.modelcontextprotocol/clientInfo": _CLIENT,
            } | (meta or {})
        request = {"jsonrpc": "2.0", "id": next(self._ids), "method": method}
        self._methods[request["id"]] = method
        params |= {"_meta": meta} if meta else {}
        self.write(json.dumps(request | {"params": params}).encode())
        return request["id"]

    def receive(self):
        """The next message, or None once the server has closed its output."""
        line = self._lines.get(timeout=300)
        if line is None:
            return None
        message = json.loads(line)
        self._validate("JSONRPCMessage", message)
        if "result" in message:
            self._validate(_RESULTS[self._methods[message["id"]]], message["result"])
        elif "method" in message:
            self._validate("ServerNotification", message)
        self.heard.append(message)
        return message

    def _validate(self, definition, value):
        if self.check_schemas:
            revision = STATELESS if self.version == STATELESS else HANDSHAKE
            validator(f"mcp-{revision}.json", definition).validate(value)

    def response(self, request):
        while not (found := [it for it in self.heard if it.get("id") == request]):
            assert self.receive() is not None, "the server ended with no answer"
        return found[0]

    def request(self, method, meta=None, **params):
        return self.response(self.send(method, meta, **params))

    def initialize(self):
        hello = {"protocolVersion": self.version, "capabilities": {}, "clientInfo": _CLIENT}
        result = self.request("initialize", **hello)["result"]
        self.notify("notifications/initialized")
        return result

    @functools.cached_property
    def tools(self):
        return {tool["name"]: tool for tool in self.request("tools/list")["result"]["tools"]}

    def start_run(self, meta=None):
        return self.send("tools/call", meta, name="nightward_run", arguments={})

    def call(self, tool, **arguments):
        """The structured result of a call that must succeed."""
        result = self.request("tools/call", name=f"nightward_{tool}", arguments=arguments)["result"]
        text = _text_of(result)
        assert not result.get("isError"), text
        content = result["structuredContent"]
        assert json.loads(text) == content
        jsonschema.validate(content, self.tools[f"nightward_{tool}"]["outputSchema"])
        assert content["next"]
        assert_never_says_to_approve(content["next"])
        return content

    def refusal(self, tool, **arguments):
        """What the server says to a call that must fail."""
        response = self.request("tools/call", name=f"nightward_{tool}", arguments=arguments)
        if "error" in response:
            assert response["error"]["code"] == -32602
            assert len(response["error"]["message"].encode()) <= MOST_BYTES
            return response["error"]["message"]
        text = _text_of(response["result"])
        assert response["result"].get("isError"), text
        return text

    def close(self):
        """Close the server's input, and hear it out. Returns its exit code."""
        if not self.process.stdin.closed:
            self.process.stdin.close()
            while self.receive() is not None:
                pass
        return self.process.wait(timeout=120)


def _text_of(result):
    (block,) = result["content"]
    assert len(block["text"].encode()) <= MOST_BYTES
    assert_never_says_to_approve(block["text"])
    return block["text"]


@contextlib.contextmanager
def serving(
    project, version=HANDSHAKE, *, command=(NIGHTWARD, "mcp"), cwd=".", greet=True, schemas=False
):
    process = subprocess.Popen(
        command,
        cwd=project.root / cwd,
        env=project.env,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    )
    try:
        session = Session(process, version, schemas)
        if greet and version != STATELESS:
            session.initialize()
        yield session
        session.close()
    finally:
        process.kill()
        process.wait()
