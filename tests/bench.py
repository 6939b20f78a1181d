#!/usr/bin/env python3
"""Time whole processes: python3 tests/bench.py [PAIRS [TEXT]]   (Linux; needs node and npm; installs two peers)

Each run gets a fresh scratch home. Two commands alternate, and the median of their ratios is reported.
With TEXT, only the rows whose label contains it are run. Two rows are repeated on Debian's own Python.
"""

import json
import os
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
PEERS = ["add-mcp@2.4.0", "install-mcp@1.10.2"]
SYSTEM_PYTHON = "/usr/bin/python3"  # Debian's, an optimised build such as users have
WIDTH = 64  # of a label
CPU_LIMIT = 60  # seconds, after which a command counts as hanging
CURSOR = ".cursor/mcp.json"
DEMO = ["--", "npx", "-y", "demo"]
# A child starts out with its parent's peak memory, so a small process of its own starts and measures each command.
MEASURE = f"""import os, resource, sys, time
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_CPU, ({CPU_LIMIT}, {CPU_LIMIT} + 1))
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print("\\n", os.waitstatus_to_exitcode(status), time.perf_counter() - start, usage.ru_maxrss / 1024)"""


class Job(NamedTuple):
    words: list
    files: dict = {}  # what the home holds
    stdin: str = ""
    env: dict = {}
    statuses: tuple = (0,)  # the exit statuses that mean it did its work


def run(job):
    """(seconds, peak MiB) of one job."""
    with tempfile.TemporaryDirectory() as home:
        for name, text in job.files.items():
            path = Path(home, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
            os.utime(path, (time.time() - 60,) * 2)
        os.sync()
        env = {"HOME": home, "PATH": os.path.dirname(shutil.which("node")) + ":/usr/bin:/bin", **job.env}
        command = [sys.executable, "-IS", "-c", MEASURE, *map(str, job.words)]
        project = Path(home, "project")
        project.mkdir(exist_ok=True)
        done = subprocess.run(command, cwd=project, env=env, input=job.stdin, capture_output=True, text=True)
        status, seconds, peak = map(float, done.stdout.split("\n")[-2].split())
        if status == -signal.SIGXCPU:
            raise TimeoutError(f"no answer after {CPU_LIMIT} s of CPU")
        assert status in job.statuses, done.stdout + done.stderr
        assert "Traceback" not in done.stderr, done.stderr  # a crash exits with 1 too
        return seconds, peak


def compare(label, ours, theirs, pairs):
    try:
        runs = [(run(ours), run(theirs)) for _ in range(max(pairs, 1) + 1)][1:]  # the first pair warms the caches
    except TimeoutError as error:
        print(f"{label:{WIDTH}} {error}", flush=True)
        return
    cells = []
    for at, unit, scale in ((0, "ms", 1000), (1, "MiB", 1)):
        one, other = (statistics.median(pair[side][at] for pair in runs) * scale for side in (0, 1))
        ratio = statistics.median(pair[0][at] / pair[1][at] for pair in runs)
        cells.append(f"{ratio:5.2f} ({one:.0f} / {other:.0f} {unit})".ljust(26))
    print(f"{label:{WIDTH}}", *cells, flush=True)


def claude_json(megabytes, comments=False):
    history = [
        {"display": f'Fix the "login" page \U0001f600 in src/app{n}.ts', "pastedContents": {}} for n in range(100)
    ]
    project = json.dumps({"allowedTools": [], "history": history}, indent=2, ensure_ascii=False)
    project = project.replace("},\n", "}, // a note\n") if comments else project
    projects = ",\n".join(f'"/src/p{n}": {project}' for n in range(megabytes * 10**6 // len(project.encode())))
    return f'{{\n  "projects": {{\n{projects}\n  }},\n  "mcpServers": {{}}\n}}\n'


def many(template, count):
    return "".join(template.replace("N", str(number)) for number in range(count))


def config(servers):
    return json.dumps({"mcpServers": servers}, indent=2)


def doctor_servers(getmcp, count):
    servers = {
        f"s{n}": {"command": "sh", "args": [f"p{n}"], "env": {"API_KEY": f"secretvalue{n:09}"}} for n in range(count)
    }
    return Job([getmcp, "doctor"], {CURSOR: config(servers)}, statuses=(0, 1))


def sync_servers(getmcp, count):
    servers = {f"s{n}": {"command": "sh", "args": [f"p{n}"]} for n in range(count)}
    return Job([getmcp, "sync", "--from", "cursor", "-a", "goose"], {CURSOR: config(servers)})


def update_arguments(getmcp, count):
    servers = {"s": {"command": "sh", "args": [f"a{n % 7}" for n in range(count)]}}
    return Job([getmcp, "update", "s", "-y", "--", "x", "a1", "a2"], {CURSOR: config(servers)})


def blank_lines(getmcp, count):
    text = "\n" * count + config({"s": {"command": "x"}})
    return Job([getmcp, "add", "--from", "c.json", "-a", "zed"], {"project/c.json": text})


def code_fences(getmcp, count):
    others = many("Step N:\n\n```sh\nnpm run stepN\n```\n\n", count)
    text = others + "```json\n" + config({"s": {"command": "x"}}) + "\n```\n"
    return Job([getmcp, "add", "--from", "README.md", "-a", "zed"], {"project/README.md": text})


def denied_servers(count):
    """Return Claude Code's files, with three deny rules for each server."""
    rules = [f"mcp__s{n}__t{tool}" for n in range(count) for tool in range(3)]
    return {
        ".claude.json": config({f"s{n}": {"command": "sh"} for n in range(count)}),
        ".claude/settings.json": json.dumps({"permissions": {"deny": rules}}, indent=2),
    }


def list_rules(getmcp, count):
    return Job([getmcp, "list", "--installed"], denied_servers(count))


def sync_rules(getmcp, count):
    return Job([getmcp, "sync", "--from", "claude-code", "-a", "opencode"], denied_servers(count))


def rename_projects(getmcp, count):
    projects = {f"/src/p{n}": {"disabledMcpServers": ["a"]} for n in range(count)}
    text = json.dumps({"mcpServers": {"a": {"command": "sh"}}, "projects": projects}, indent=2)
    return Job([getmcp, "update", "a", "--name", "b", "-y"], {".claude.json": text})


def hostile_wildcard(getmcp, count):
    """Return a job whose pattern almost fits a name, which takes a backtracking matcher exponential time."""
    settings = {"mcp": {"excluded": ["*a" * count + "b"]}, "mcpServers": {"a" * 3 * count: {"command": "sh"}}}
    return Job([getmcp, "list", "--installed"], {"project/.qwen/settings.json": json.dumps(settings)})


# What grows, the job for a given count, and the smaller count.
GROWTH = [
    ("servers in doctor", doctor_servers, 200),
    ("servers in sync", sync_servers, 400),
    ("arguments in update", update_arguments, 3000),
    ("blank lines in --from", blank_lines, 10000),
    ("code fences in --from", code_fences, 200),
    ("servers with deny rules in list", list_rules, 200),
    ("servers with deny rules in sync", sync_rules, 200),
    ("projects in a rename", rename_projects, 200),
    ("stars in a hostile wildcard", hostile_wildcard, 14),
]


def install(source, venv, python):
    """Install getmcp alone in a new environment. The pip is this Python's, since Debian's may have none."""
    subprocess.run([python, "-m", "venv", "--without-pip", venv], check=True)
    subprocess.run([sys.executable, "-m", "pip", "--python", venv / "bin/python", "install", "-q", source], check=True)


def main(pairs="21", only=""):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for suffix, python in (("", sys.executable), ("-debian", SYSTEM_PYTHON)):
            install(ROOT, folder / f"now{suffix}", python)
        npm_options = ["--silent", "--ignore-scripts", "--cache", folder / "npm"]
        subprocess.run(["npm", "install", *npm_options, "--prefix", folder / "peers", *PEERS], check=True)
        # This leaves add-mcp where npx keeps what it has downloaded.
        download = ["npm", "exec", *npm_options, "--yes", "--package", PEERS[0], "--call", "true"]
        subprocess.run(download, cwd=folder, check=True)
        measure(folder, int(pairs), only)


def measure(folder, pairs, only):
    getmcp, python = folder / "now/bin/getmcp", folder / "now/bin/python"
    peers = folder / "peers/node_modules/.bin"
    listed = subprocess.run([getmcp, "apps", "--json"], env={"HOME": str(folder)}, capture_output=True, check=True)
    apps = [app["id"] for app in json.loads(listed.stdout)["apps"] if "user" in app["paths"]]

    def add(app, files=None, program=(getmcp,), stdin=""):
        return Job([*program, "add", "demo", "-a", app, *DEMO], files or {}, stdin)

    def row(label, ours, theirs, pairs):
        if only in label:
            compare(label, ours, theirs, pairs)

    print(f"{'':{WIDTH}} {'time':26} memory")
    script = (ROOT / "getmcp.py").read_text(encoding="ascii")
    add_mcp_words = ["npx -y demo", "-n", "demo", "-g", "-y", "-a", "cursor"]
    add_mcp = Job([peers / "add-mcp", *add_mcp_words])
    row("one add, installed / add-mcp", add("cursor"), add_mcp, pairs)
    bare = Job([python, "-c", "import argparse, dataclasses, json"])
    row("importing argparse, dataclasses, json / add-mcp", bare, add_mcp, pairs)
    row("one add, as a script / add-mcp", add("cursor", program=[python, ROOT / "getmcp.py"]), add_mcp, pairs)
    piped = add("cursor", program=[python, "-"], stdin=script)
    registry = subprocess.check_output(["npm", "config", "get", "registry"], text=True).strip()  # part of a cache key
    npm_env = {"npm_config_cache": str(folder / "npm"), "npm_config_registry": registry}
    npm_env["npm_config_update_notifier"] = "false"  # or each fresh home would look for a newer npm
    npx = Job([shutil.which("npx"), "--offline", PEERS[0], *add_mcp_words], env=npm_env)
    row("one add, piped / npx --offline add-mcp", piped, npx, pairs)
    debian = folder / "now-debian/bin"
    row("one add, installed / add-mcp, on Debian's Python", add("cursor", program=[debian / "getmcp"]), add_mcp, pairs)
    row(
        "one add, piped / npx, on Debian's Python",
        add("cursor", program=[debian / "python", "-"], stdin=script),
        npx,
        pairs,
    )
    big = {".claude.json": claude_json(20)}
    install_mcp = [peers / "install-mcp", "npx -y demo", *"--name demo --client claude-code -y --oauth no".split()]
    row("20 MB .claude.json / install-mcp", add("claude-code", big), Job(install_mcp, big), pairs // 3)
    row(f"one add to {len(apps)} apps / to one", add(",".join(apps)), add("cursor"), pairs)
    toml = '[mcp_servers.sN]\ncommand = "npx"\nargs = ["-y", "sN"]\n\n[mcp_servers.sN.env]\nK = "v"\n\n'
    yaml = "  sN:\n    type: stdio\n    cmd: npx\n    args:\n    - -y\n    - sN\n    envs: {K: v}\n    enabled: true\n"
    scales = {
        "JSON, 20 / 2 MB": ("claude-code", ".claude.json", lambda size: claude_json(2 * size)),
        "JSONC, 20 / 2 MB": ("zed", ".config/zed/settings.json", lambda size: claude_json(2 * size, comments=True)),
        "TOML, 2,000 / 200 servers": ("codex", ".codex/config.toml", lambda size: many(toml, 200 * size)),
        "YAML, 2,000 / 200 servers": (
            "goose",
            ".config/goose/config.yaml",
            lambda size: "extensions:\n" + many(yaml, 200 * size),
        ),
    }
    for label, (app, name, make) in scales.items():
        row(label, add(app, {name: make(10)}), add(app, {name: make(1)}), pairs // 5)
    for what, job, count in GROWTH:
        row(f"growth: {what}, {10 * count:,} / {count:,}", job(getmcp, 10 * count), job(getmcp, count), pairs // 5)


if __name__ == "__main__":
    main(*sys.argv[1:])
