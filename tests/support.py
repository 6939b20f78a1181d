"""What the tests share: a scratch machine, a pseudo-terminal, and a loopback server."""

import contextlib
import http.server
import io
import json
import os
import re
import select
import signal
import struct
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import getmcp

ROOT = Path(__file__).resolve().parent.parent
SCRIPT = ROOT / "getmcp.py"
# Only tests/interop uses these two: third-party test data, and the programs that tests/interop/install fetches.
DATA = Path(os.environ.get("GETMCP_TEST_DATA") or ROOT.parent / "shared/data")
TOOLS = Path(os.environ.get("GETMCP_CLIENTS") or Path(tempfile.gettempdir(), "getmcp-clients"))
# As the installed command runs it, which spares each process the compiling. It takes any system for Linux.
INSTALLED = [
    sys.executable,
    "-c",
    f"import sys; sys.path[0] = {str(ROOT)!r}; import getmcp; current = getmcp.Host.current; "
    "getmcp.Host.current = lambda: current()._replace(platform='linux'); sys.exit(getmcp.main())",
]

URL = "https://example.com/mcp"
SECRET = "SEKRET0123456789"
OFFER = "Start it now"

# Where the apps' files and getmcp's history are on Linux.
CLAUDE = "~/.claude.json"
CLAUDE_SETTINGS = "~/.claude/settings.json"
CLINE = "~/.cline/data/settings/cline_mcp_settings.json"
CODEX = "~/.codex/config.toml"
CURSOR = "~/.cursor/mcp.json"
DESKTOP = "~/.config/Claude/claude_desktop_config.json"
GEMINI = "~/.gemini/settings.json"
GOOSE = "~/.config/goose/config.yaml"
OPENCODE = "~/.config/opencode/opencode.json"
VSCODE = "~/.config/Code/User/mcp.json"
ZED = "~/.config/zed/settings.json"
HISTORY = "~/.local/state/getmcp/history"


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def text(self):
        return self.out + self.err

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def statuses(self):
        return {change["app"]: change["status"] for change in self.json["changes"]}


class Machine:
    """An empty home with a project folder in it, and an environment that holds nothing else."""

    def __init__(self, folder):
        self.home = Path(folder).resolve() / "home"
        self.project = self.cwd = self.home / "project"
        self.project.mkdir(parents=True)
        self.env = {"HOME": str(self.home), "PATH": "/usr/bin:/bin"}

    def host(self, platform="linux"):
        return getmcp.Host(platform, str(self.home), str(self.cwd), self.env)

    def path(self, name):
        """ "~/x" is in the home; anything else is in the project."""
        return self.home / name[2:] if str(name).startswith("~/") else self.project / name

    def write(self, name, content):
        path = self.path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        content = content if isinstance(content, (str, bytes)) else json.dumps(content, indent=2) + "\n"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def read(self, name):
        return self.path(name).read_bytes().decode()

    def json(self, name):
        return json.loads(self.read(name))

    def servers(self, name=CURSOR):
        return self.json(name)["mcpServers"]

    def mkdir(self, *names):
        for name in names:
            self.path(name).mkdir(parents=True, exist_ok=True)

    def snapshot(self):
        """Every file and folder, with its content."""
        return {str(path): path.is_file() and path.read_bytes() for path in self.home.rglob("*")}

    def run(self, *words, stdin="", platform="linux"):
        """Run a command line in this process, with no terminal."""
        out, err = io.StringIO(), io.StringIO()
        with contextlib.ExitStack() as stack:
            stack.enter_context(mock.patch.dict(os.environ, self.env, clear=True))
            stack.enter_context(mock.patch.object(getmcp.Host, "current", lambda: self.host(platform)))
            stack.enter_context(mock.patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode()))))
            stack.enter_context(contextlib.redirect_stdout(out))
            stack.enter_context(contextlib.redirect_stderr(err))
            return Result(getmcp.main([str(word) for word in words]), out.getvalue(), err.getvalue())

    def ok(self, *words, **options):
        result = self.run(*words, **options)
        assert result.code == 0, result.text
        return result

    def spawn(self, *words, program=INSTALLED, **options):
        """Start a process of its own, with no terminal."""
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        return subprocess.Popen(
            [*program, *map(str, words)], cwd=self.cwd, env=self.env, start_new_session=True, **pipes
        )

    def installed(self, *words):
        """(app, name) -> what `list --installed` says."""
        return {
            (item["app"], item["name"]): item
            for item in self.run("list", "--installed", "--json", *words).json["servers"]
        }


def reset_sigint():
    """For `preexec_fn`. A shell's background job ignores SIGINT, and its children would inherit that."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


class Terminal:
    """A program on a pseudo-terminal of its own."""

    def __init__(self, machine, *words, program=INSTALLED, size=(0, 0)):
        import fcntl
        import termios

        def prepare():
            fcntl.ioctl(0, termios.TIOCSCTTY, 0)
            reset_sigint()

        self.master, slave = os.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", *size, 0, 0))  # rows and columns
        streams = {"stdin": slave, "stdout": slave, "stderr": slave}
        self.process = machine.spawn(*words, program=program, preexec_fn=prepare, **streams)
        os.close(slave)
        self.raw, self.seen = b"", 0

    @property
    def text(self):
        return re.sub(r"\x1b\[[0-9;]*[A-Za-z]|\r", "", self.raw.decode(errors="replace"))

    def read(self):
        assert select.select([self.master], [], [], 30)[0], f"nothing more after:\n{self.text}"
        with contextlib.suppress(OSError):
            chunk = os.read(self.master, 65536)
            self.raw += chunk
            return bool(chunk)
        return False

    def answer(self, prompt, keys):
        """Wait for text that has not been seen yet, then type."""
        while prompt not in self.text[self.seen :]:
            assert self.read(), f"ended without {prompt!r}:\n{self.text}"
        self.seen = self.text.index(prompt, self.seen) + len(prompt)
        os.write(self.master, keys.encode())

    def finish(self):
        """Wait for the end, declining the offer to start a server."""
        while self.read():
            if OFFER in self.text[self.seen :]:
                self.answer(OFFER, "n\r")
        os.close(self.master)
        return self.process.wait(30)


@contextlib.contextmanager
def serving(answer):
    """A loopback server's URL. `answer(request)` gives (status, headers, body), or None if it replied by itself."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.body = self.rfile.read(int(self.headers.get("Content-Length") or 0))
            with contextlib.suppress(ConnectionError):
                if reply := answer(self):
                    status, headers, body = reply
                    body = body if isinstance(body, bytes) else json.dumps(body).encode()
                    self.send_response(status)
                    for name, value in {"Content-Length": len(body), **headers}.items():
                        self.send_header(name, str(value))
                    self.end_headers()
                    self.wfile.write(body)

        do_POST = do_DELETE = do_CONNECT = do_GET

        def log_message(self, *args):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()


def eventually(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def document(raw, format):
    return getmcp._document_from(raw if isinstance(raw, bytes) else raw.encode(), format)


def load(raw, format):
    return document(raw, format).get()


def edit(raw, format, path, value):
    """Text or bytes with `value` at `path`."""
    result = document(raw, format).edited({path: value})[0].encoded()
    return result if isinstance(raw, bytes) else result.decode()
