"""MCP servers that record what they receive, one JSON line an event, and a stand-in model.

    echo_server.py LOG TAG [ARG...]    a stdio server. It records its whole environment, so scrub that first.

`http_server` serves the rest on loopback. The last segment of a path is the tag:

    /mcp/TAG    streamable HTTP only
    /sse/TAG    the older SSE transport only
    /modern/TAG the newest protocol revision only, answered by mock_server.py
    /v1...      a model that answers "ok", for clients that connect only in a session
"""

import contextlib
import json
import os
import queue
import re
import sys
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
TOOLS = ("read", "erase")


def record(log, event, tag, **details):
    with open(log, "ab", buffering=0) as file:
        file.write(json.dumps({"event": event, "tag": tag, **details}).encode() + b"\n")


def answer(log, tag, message):
    """The reply to a JSON-RPC message, or None if it needs none."""
    method = message.get("method")
    record(log, "rpc", tag, method=method)
    if "id" not in message or method is None:
        return None
    asked = (message.get("params") or {}).get("protocolVersion")
    schema = {"type": "object", "properties": {"text": {"type": "string"}}}
    results = {
        "initialize": {
            "protocolVersion": asked if asked in VERSIONS else VERSIONS[-1],
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "echo", "version": "1"},
        },
        # However a client renames a tool, this name shows which server it came from.
        "tools/list": {"tools": [{"name": f"{t}_of_{tag}", "description": t, "inputSchema": schema} for t in TOOLS]},
        "ping": {},
    }
    if method not in results:
        return {"jsonrpc": "2.0", "id": message["id"], "error": {"code": -32601, "message": "Method not found"}}
    return {"jsonrpc": "2.0", "id": message["id"], "result": results[method]}


def tools_in(text):
    return set(re.findall(rf"(?:{'|'.join(TOOLS)})_of_[a-z]+", text))


def serve_stdio(log, tag, *args):
    record(log, "start", tag, args=args, env=dict(os.environ), cwd=os.getcwd(), pid=os.getpid())
    for line in sys.stdin.buffer:
        if reply := line.strip() and answer(log, tag, json.loads(line)):
            print(json.dumps(reply), flush=True)


def http_server(log, port, hold=lambda: None):
    """The model calls `hold` before it answers."""
    sys.path.append(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    import mock_server

    streams = {}

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def handle(self):
            with contextlib.suppress(ConnectionError):
                super().handle()

        def log_message(self, *args):
            pass

        def begin(self):
            url = urlsplit(self.path)
            parts = url.path.strip("/").split("/")
            headers = {name.lower(): value for name, value in self.headers.items()}
            record(log, "http", parts[-1], verb=self.command, route=parts[0], query=url.query, headers=headers)
            return parts

        def send(self, status, body=None, kind="application/json"):
            data = (body if isinstance(body, str) else json.dumps(body)).encode() if body else b""
            self.send_response(status)
            if data:
                self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

        def do_GET(self):
            parts = self.begin()
            if parts[0] != "sse":
                self.send(405 if parts[0] in ("mcp", "modern") else 404)
                return
            session = uuid.uuid4().hex
            stream = streams[session] = queue.Queue()
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.send_header("Connection", "close")
            self.end_headers()
            self.wfile.write(f"event: endpoint\ndata: /messages/{session}/{parts[-1]}\n\n".encode())
            while True:
                self.wfile.write(f"event: message\ndata: {json.dumps(stream.get())}\n\n".encode())

        def do_POST(self):
            parts = self.begin()
            body = self.rfile.read(int(self.headers.get("Content-Length") or 0)).decode()
            if parts[0].startswith("v1"):
                self.model(parts[-1], body)
            elif parts[0] == "mcp":
                reply = answer(log, parts[-1], json.loads(body))
                self.send(200 if reply else 202, reply)
            elif parts[0] == "modern":
                self.body = body
                status, _, reply = mock_server.Web("modern")(self)
                self.send(status, reply)
            elif parts[0] == "messages" and parts[1] in streams:
                self.send(202)
                if reply := answer(log, parts[-1], json.loads(body)):
                    streams[parts[1]].put(reply)
            else:
                self.send(405 if parts[0] == "sse" else 404)

        def do_DELETE(self):
            self.begin()
            self.send(405)

        def model(self, api, body):
            record(log, "model", "model", tools=sorted(tools_in(body)))
            hold()
            if api != "completions":  # the request is all that the tests need
                self.send(400, {"error": {"message": "stand-in model"}})
                return
            streamed = json.loads(body).get("stream")
            said = {"delta" if streamed else "message": {"role": "assistant", "content": "ok"}}
            reply = {
                "id": "1",
                "created": 1,
                "model": "mock",
                "object": "chat.completion.chunk" if streamed else "chat.completion",
                "choices": [{"index": 0, "finish_reason": "stop", **said}],
                "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
            }
            if streamed:
                self.send(200, f"data: {json.dumps(reply)}\n\ndata: [DONE]\n\n", "text/event-stream")
            else:
                self.send(200, reply)

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

    return Server(("127.0.0.1", port), Handler)


if __name__ == "__main__":
    with contextlib.suppress(BrokenPipeError, KeyboardInterrupt):
        serve_stdio(*sys.argv[1:])
