"""Drives the real AI clients that `install` fetches, offline and with no login.

Each run has an emptied environment and namespaces of its own: only loopback is up, the real home is covered, and
whatever the client leaves running ends with it. Inside, this file runs again to serve HTTP and start the client.
"""

import json
import os
import pwd
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import NamedTuple

import echo_server

HERE = Path(__file__).resolve().parent
PYTHON = "/usr/bin/python3"
PORT = 18080  # each run has its own network, so this never clashes
ORIGIN = f"http://127.0.0.1:{PORT}"
MODEL, KEY = ORIGIN + "/v1", "placeholder"
TIMEOUT = 180
HOLD = 60  # seconds from its start for which a session is kept open for servers that are late
PROGRAMS = {
    "claude-code": "claude/node_modules/@anthropic-ai/claude-code-linux-x64/claude",
    "codex": "codex/node_modules/@openai/codex/bin/codex.js",
    "gemini-cli": "gemini/node_modules/@google/gemini-cli/bundle/gemini.js",
    "qwen-code": "qwen/node_modules/@qwen-code/qwen-code/cli-entry.js",
    "opencode": "opencode/node_modules/opencode-linux-x64/bin/opencode",
    "copilot-cli": "copilot/node_modules/@github/copilot-linux-x64/copilot",
    "cline": "cline/node_modules/@cline/cli-linux-x64/bin/cline",
    "continue": "continue/node_modules/@continuedev/cli/dist/cn.js",
    "goose": "goose/node_modules/@aaif/goose-binary-linux-x64/bin/goose",
    "fastmcp": "venv/bin/fastmcp",
}
VARIABLES = {
    "gemini-cli": {"GEMINI_CLI_NO_RELAUNCH": "true", "GEMINI_API_KEY": KEY, "GOOGLE_GEMINI_BASE_URL": ORIGIN},
    "qwen-code": {"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": MODEL, "OPENAI_MODEL": "mock"},
    "copilot-cli": {"COPILOT_OFFLINE": "true", "COPILOT_PROVIDER_BASE_URL": MODEL, "COPILOT_MODEL": "mock"},
    "goose": {
        "GOOSE_PROVIDER": "openai",
        "GOOSE_MODEL": "mock",
        "GOOSE_DISABLE_KEYRING": "1",
        "OPENAI_HOST": ORIGIN,
        "OPENAI_API_KEY": KEY,
    },
}
# What makes each client connect to its servers. The default is `mcp list`.
CONNECT = {
    "codex": ["app-server"],
    "copilot-cli": ["--allow-all-tools", "-p", "say hi"],
    "cline": ["--auto-approve", "false", "-P", "openai-compatible", "-m", "mock", "say hi"],
    "continue": ["--auto", "-p", "say hi"],
    "goose": ["run", "--no-session", "-t", "say hi"],
    "fastmcp": ["list", ".getmcp.json", "--json"],
}
# What makes it tell the model about their tools, where that takes more.
CHAT = {
    "gemini-cli": ["--yolo", "-m", "mock", "-p", "say hi"],  # unattended, it hides tools that need approval
    "qwen-code": ["--auth-type", "openai", "-p", "say hi"],
}
CODEX_REQUESTS = [
    {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "test", "version": "1"}}},
    {"method": "initialized"},
    {"id": 2, "method": "thread/start", "params": {"ephemeral": True}},
    {"id": 3, "method": "mcpServerStatus/list", "params": {"threadId": "THREAD"}},
]
ENTER = 'ip link set lo up && { [ -z "$0" ] || mount -t tmpfs none "$0"; } && exec "$@"'


class Run(NamedTuple):
    code: int
    text: str
    events: list

    def of(self, event, tag):
        return [item for item in self.events if (item["event"], item["tag"]) == (event, tag)]

    @property
    def contacted(self):
        return {item["tag"] for item in self.events}

    @property
    def connected(self):
        """The servers whose answer to `initialize` the client accepted."""
        later = ("notifications/initialized", "tools/list", "ping")
        return {item["tag"] for item in self.events if item.get("method") in later}

    @property
    def offered(self):
        """The tools that the model was told about, or that the client printed."""
        return echo_server.tools_in(self.text).union(*(item["tools"] for item in self.of("model", "model")))

    def started(self, tag):
        assert self.of("start", tag), self.text
        return self.of("start", tag)[0]

    def request(self, tag):
        """The last request, since a client may probe without credentials first."""
        requests = [item for item in self.of("http", tag) if item["route"] in ("mcp", "sse")]
        assert requests, self.text
        return requests[-1]

    def posted(self, tag):
        """The last request that carried a message. Droid goes on probing without credentials after it connects."""
        requests = [item for item in self.of("http", tag) if item["verb"] == "POST"]
        assert requests, self.text
        return requests[-1]


def log_of(machine):
    return machine.home.parent / "events.jsonl"


def events_in(log):
    lines = log.read_text().split("\n")
    return [json.loads(line) for line in lines[:-1]]  # the last may be half written


def echo_command(machine, tag, *args):
    return [PYTHON, str(HERE / "echo_server.py"), str(log_of(machine)), tag, *args]


class Client:
    def __init__(self, machine, app):
        from support import TOOLS  # not at the top: the sandbox runs this file without the tests' path

        self.machine, self.app, self.tools = machine, app, TOOLS.resolve()
        program = self.tools / PROGRAMS[app]
        self.require(program)
        self.program = [self.tools / "node/bin/node", program] if program.suffix == ".js" else [program]
        if app == "continue":
            model = f"  - name: mock\n    provider: openai\n    model: mock\n    apiBase: {MODEL}\n    apiKey: {KEY}\n"
            machine.write("~/.continue/config.yaml", "name: mine\nversion: 1.0.0\nschema: v1\nmodels:\n" + model)
        elif app == "gemini-cli":
            machine.write("~/.gemini/settings.json", {"security": {"auth": {"selectedType": "gemini-api-key"}}})
        elif app == "cline":
            name = "openai-compatible"
            settings = {"provider": name, "apiKey": KEY, "model": "mock", "baseUrl": MODEL}
            provider = {"settings": settings, "updatedAt": "2026-01-01T00:00:00.000Z", "tokenSource": "manual"}
            providers = {"version": 1, "lastUsedProvider": name, "providers": {name: provider}}
            machine.write("~/.cline/data/settings/providers.json", providers)

    def require(self, program):
        """Check that the program is installed, and let npx find the bridge with no network."""
        bridge = self.tools / "mcp-remote"
        for needed in (program, bridge / "bin/mcp-remote", bridge / "cache/.done"):
            assert needed.exists(), f"{needed} is missing: run tests/interop/install"
        shutil.copytree(bridge / "cache", self.machine.path("~/.npm"), dirs_exist_ok=True)
        self.registry = (bridge / "cache/registry").read_text().strip()
        settings = f"prefix={bridge}\nregistry={self.registry}\noffline=true\nupdate-notifier=false\n"
        self.machine.write("~/.npmrc", settings)

    def run(self, *words, env=(), typed="", awaited=()):
        """`typed` is the client's input. The model does not answer before the `awaited` servers are connected."""
        machine, log = self.machine, log_of(self.machine)
        real = Path(pwd.getpwuid(os.getuid()).pw_dir).resolve()
        assert machine.home != real
        needed = (machine.home, HERE, self.tools, (self.tools / "venv/bin/python").resolve())
        cover = real.is_dir() and not any(real in path.parents for path in needed)
        log.write_text("")
        with tempfile.TemporaryDirectory(prefix="cl") as short:  # some clients put sockets there
            variables = {"PATH": f"{self.tools}/node/bin:/usr/bin:/bin", "HOME": str(machine.home), "TMPDIR": short}
            variables.update(LANG="C.UTF-8", TERM="dumb", NO_COLOR="1", **VARIABLES.get(self.app, {}), **dict(env))
            job = {"argv": [*map(str, self.program), *words], "env": variables, "log": str(log), "out": short + "/out"}
            job.update(typed=typed, awaited=list(awaited))
            namespaces = ["unshare", "-rnpf", "--mount-proc", "--kill-child", "sh", "-c", ENTER]
            sandbox = subprocess.run(
                [*namespaces, real if cover else "", PYTHON, "-B", HERE / "clients.py"],
                input=json.dumps(job),
                text=True,
                capture_output=True,
                cwd=machine.cwd,
                env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"},
                timeout=TIMEOUT + 30,
            )
            assert sandbox.returncode == 0, sandbox.stderr
            text = re.sub(r"\x1b\[[0-9;]*m", "", Path(job["out"]).read_text("utf-8", "replace"))
        code = json.loads(sandbox.stdout)
        assert code is not None, f"{self.app} never finished:\n{text}"
        return Run(code, text, events_in(log))

    def trust(self, env=()):
        """Record what answering "trust this folder" and "approve this server" would."""
        machine, folder = self.machine, str(self.machine.project)
        if self.app == "claude-code":
            state = machine.json("~/.claude.json") if machine.path("~/.claude.json").exists() else {}
            state.setdefault("projects", {}).setdefault(folder, {})["hasTrustDialogAccepted"] = True
            machine.write("~/.claude.json", state)
            machine.write("~/.claude/settings.json", {"enableAllProjectMcpServers": True})
        elif self.app == "codex":
            name, table = "~/.codex/config.toml", f'\n[projects.{json.dumps(folder)}]\ntrust_level = "trusted"\n'
            text = machine.read(name) if machine.path(name).exists() else ""
            machine.write(name, text if "[projects." in text else text + table)
        elif self.app == "gemini-cli":
            machine.write("~/.gemini/trustedFolders.json", {folder: "TRUST_FOLDER"})
        elif self.app == "copilot-cli":
            machine.write("~/.copilot/config.json", {"trustedFolders": [folder]})
        elif self.app == "qwen-code" and any(machine.path(name).exists() for name in (".qwen", ".mcp.json")):
            self.run("mcp", "approve", "--all", env=env)  # it approves an entry as expanded

    def connect(self, env=(), awaited=()):
        self.trust(env)
        return self.run(*CONNECT.get(self.app, ["mcp", "list"]), env=env, awaited=awaited)

    def connect_enabled(self, env=(), awaited=()):
        """Qwen Code's `mcp list` tries even the servers that are off, so it takes a session to tell."""
        return (self.chat if self.app == "qwen-code" else self.connect)(env, awaited)

    def chat(self, env=(), awaited=()):
        self.trust(env)
        return self.run(*CHAT.get(self.app) or CONNECT[self.app], env=env, awaited=awaited)


def talk_to_codex(process, out):
    """Send each request after the answer to the one before."""
    thread = ""
    for request in CODEX_REQUESTS:
        process.stdin.write(json.dumps(request).replace("THREAD", thread).encode() + b"\n")
        process.stdin.flush()
        for line in process.stdout if "id" in request else ():
            out.write(line)
            reply = json.loads(line)
            if reply.get("id") == request["id"] and "method" not in reply:
                thread = reply.get("result", {}).get("thread", {}).get("id", thread)
                break
    process.stdin.close()


def hold(job, deadline):
    """Grok and Hermes end a session that the model has answered, whether or not their servers have started."""
    while job["awaited"] and time.monotonic() < deadline:
        if Run(0, "", events_in(Path(job["log"]))).connected >= set(job["awaited"]):
            return
        time.sleep(0.1)


def inside_the_sandbox(job):
    deadline = time.monotonic() + HOLD
    server = echo_server.http_server(job["log"], PORT, lambda: hold(job, deadline))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    out = open(job["out"], "ab", buffering=0)
    pipe = subprocess.PIPE if job["argv"][-1] == "app-server" else None
    stdin = subprocess.PIPE if pipe or job["typed"] else subprocess.DEVNULL
    process = subprocess.Popen(job["argv"], env=job["env"], stdin=stdin, stdout=pipe or out, stderr=out)
    if job["typed"]:
        process.stdin.write(job["typed"].encode())
        process.stdin.close()
    if pipe:
        threading.Thread(target=talk_to_codex, args=(process, out), daemon=True).start()
    try:
        code = process.wait(TIMEOUT)
    except subprocess.TimeoutExpired:
        code = None
    print(json.dumps(code), flush=True)
    os._exit(0)


if __name__ == "__main__":
    inside_the_sandbox(json.load(sys.stdin))
