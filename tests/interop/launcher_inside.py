"""Starts a config file's servers as Claude Desktop or Warp does on Windows. wine.py runs this with Windows Python.

    launcher_inside.py APP FILE

test_bridge.py runs it on Linux, where Claude Desktop's way is to start the command as it is.
Neither app is run. Their command lines are rebuilt from Warp's source and from reports about Claude Desktop.
"""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import threading

PATIENCE = 60  # seconds for one server
HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
MESSAGES = [
    {"id": 1, "method": "initialize", "params": HELLO},
    {"method": "notifications/initialized"},
    {"id": 2, "method": "tools/list"},
]


def words_of(app, command, args, path):
    """Both apps then quote as subprocess does: only a word with a space in it, and with no thought of cmd.exe."""
    if app == "warp":
        return ["cmd.exe", "/c", command, *args]
    program = shutil.which(command, path=path) or command
    if program.lower().endswith((".cmd", ".bat")):
        return ["cmd.exe", "/C", program, *args]
    return [program, *args]


def await_reply(process):
    for line in process.stdout:
        print(line, flush=True)
        if line.startswith(b"{"):  # Wine's cmd.exe first echoes the comment at the top of npx.cmd
            return


def talk(process):
    with contextlib.suppress(OSError):  # a command line that was cut short ends early
        for message in MESSAGES:
            process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
            if "id" in message:
                await_reply(process)


def start(app, entry):
    env = {**os.environ, **entry.get("env", {})}
    words = words_of(app, entry["command"], entry.get("args", []), env["PATH"])
    print(subprocess.list2cmdline(words), flush=True)
    pipe = subprocess.PIPE
    process = subprocess.Popen(words, env=env, bufsize=0, stdin=pipe, stdout=pipe, stderr=pipe)
    # Node.js cannot write to a file that Wine inherited from Linux.
    threading.Thread(target=shutil.copyfileobj, args=(process.stderr, sys.stderr.buffer.raw), daemon=True).start()
    talking = threading.Thread(target=talk, args=(process,), daemon=True)
    talking.start()
    talking.join(PATIENCE)
    process.stdin.close()


def main(app, file):
    with open(file, encoding="utf-8") as opened:
        servers = json.load(opened)["mcpServers"]
    for entry in servers.values():
        start(app, entry)
    os._exit(0)  # the sandbox ends the servers


if __name__ == "__main__":
    main(*sys.argv[1:])
