#!/usr/bin/env python3
"""Time whole processes: python3 tests/bench.py [PAIRS]   (Linux; needs node and npm, and installs the two peers)

Each run gets a fresh scratch home. Two commands alternate, and the median of their ratios is reported.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PEERS = ["add-mcp@2.4.0", "install-mcp@1.10.2"]
DEMO = ["--", "npx", "-y", "demo"]
# A child starts out with its parent's peak memory, so a small process of its own starts and measures each command.
MEASURE = """import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(f"\\n{status} {time.perf_counter() - start} {usage.ru_maxrss / 1024}")"""


def run(words, files):
    """(seconds, peak MiB) of one command in a home that holds `files`."""
    with tempfile.TemporaryDirectory() as home:
        for name, text in files.items():
            path = Path(home, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
            os.utime(path, (time.time() - 60,) * 2)
        os.sync()
        env = {"HOME": home, "PATH": os.path.dirname(shutil.which("node")) + ":/usr/bin:/bin"}
        command = [sys.executable, "-IS", "-c", MEASURE, *map(str, words)]
        Path(home, "project").mkdir(exist_ok=True)
        done = subprocess.run(command, cwd=Path(home, "project"), env=env, input="", capture_output=True, text=True)
        status, seconds, peak = map(float, done.stdout.split("\n")[-2].split())
        assert status == 0, done.stdout + done.stderr
        return seconds, peak


def compare(label, ours, theirs, pairs):
    runs = [(run(*ours), run(*theirs)) for _ in range(pairs + 1)][1:]  # the first pair warms the caches
    cells = []
    for at, unit, scale in ((0, "ms", 1000), (1, "MiB", 1)):
        one, other = (statistics.median(pair[side][at] for pair in runs) * scale for side in (0, 1))
        ratio = statistics.median(pair[0][at] / pair[1][at] for pair in runs)
        cells.append(f"{ratio:5.2f} ({one:.0f} / {other:.0f} {unit})".ljust(26))
    print(f"{label:48}", *cells, flush=True)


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


def main(pairs="21"):
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([f"{folder}/bin/pip", "install", "-q", ROOT], check=True)
        subprocess.run([f"{folder}/bin/pip", "uninstall", "-qy", "setuptools"], check=True, capture_output=True)
        subprocess.run(["npm", "install", "--silent", "--ignore-scripts", "--prefix", folder, *PEERS], check=True)
        measure(Path(folder), int(pairs))


def measure(folder, pairs):
    getmcp, peers = folder / "bin/getmcp", folder / "node_modules/.bin"
    listed = subprocess.run([getmcp, "apps", "--json"], env={"HOME": str(folder)}, capture_output=True, check=True)
    apps = [app["id"] for app in json.loads(listed.stdout)["apps"] if "user" in app["paths"]]

    def add(app, files=None, program=(getmcp,)):
        return [*program, "add", "demo", "-a", app, *DEMO], files or {}

    add_mcp = [peers / "add-mcp", "npx -y demo", "-n", "demo", "-g", "-y", "-a", "cursor"], {}
    big = {".claude.json": claude_json(20)}
    install_mcp = [peers / "install-mcp", "npx -y demo", *"--name demo --client claude-code -y --oauth no".split()]
    script = (folder / "bin/python", ROOT / "getmcp.py")
    print(f"{'':48} {'time':26} memory")
    compare("one add, installed / add-mcp", add("cursor"), add_mcp, pairs)
    bare = [folder / "bin/python", "-c", "import argparse, dataclasses, json"], {}
    compare("importing argparse, dataclasses, json / add-mcp", bare, add_mcp, pairs)
    compare("one add, as a script / add-mcp", add("cursor", program=script), add_mcp, pairs)
    compare("20 MB .claude.json / install-mcp", add("claude-code", big), (install_mcp, big), pairs // 3)
    compare(f"one add to {len(apps)} apps / to one", add(",".join(apps)), add("cursor"), pairs)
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
        compare(label, add(app, {name: make(10)}), add(app, {name: make(1)}), pairs // 5)
    servers = {f"s{n}": {"command": "npx", "args": ["-y", f"s{n}"], "env": {"K": "v"}} for n in range(200)}
    manifest = {"project/.getmcp.json": json.dumps({"version": 1, "mcpServers": servers})}
    words = [getmcp, "sync", "--scope", "user", "-a", ",".join(apps)]
    seconds = statistics.median(run(words, manifest)[0] for _ in range(max(pairs // 5, 1)))
    print(f"{f'sync 200 servers to {len(apps)} apps':48} {seconds:5.2f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
