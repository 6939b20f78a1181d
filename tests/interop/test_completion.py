"""Tab, pressed in the real bash, zsh and fish. The shell then runs the line, and a stand-in records its words."""

import json
import shlex

import pytest
from support import CURSOR, INSTALLED, TOOLS, Terminal

SHELLS = {
    "bash": (["/bin/bash", "--norc", "-i"], 'eval "$(getmcp completion bash)"'),
    "zsh": ([TOOLS / "shells/bin/zsh", "-f", "-i"], 'eval "$(getmcp completion zsh)"'),
    "fish": ([TOOLS / "shells/bin/fish", "-i"], "getmcp completion fish | source"),
}
# Only `completion` reaches getmcp, under the name that the installed command has.
STAND_IN = """#!/bin/sh
[ "$1" != completion ] || exec {getmcp} "$@"
python3 -c 'import json, sys; print(json.dumps(sys.argv[1:]))' "$@" >>~/lines
"""
ODD = "odd $(touch evaluated) name"
LINES = {
    "outd\t": ["outdated"],
    "add sequential-th\t": ["add", "sequential-thinking"],
    "install sequential-th\t": ["install", "sequential-thinking"],
    "add --dry-r\t": ["add", "--dry-run"],
    "add --app gemini-c\t": ["add", "--app", "gemini-cli"],
    "add --scope pro\t": ["add", "--scope", "project"],
    "list --registry team-f\t": ["list", "--registry", "team-file.json"],
    "remove my-n\t": ["remove", "my-notes"],
    "remove sequential-th\t": ["remove", "sequential-th"],  # it is not installed
    "remove od\t": ["remove", ODD],
    "add -a codex,gemini-c\t": ["add", "-a", "codex,gemini-cli"],
    "add --app=gemini-c\t": ["add", "--app=gemini-cli"],
}


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes(machine, shell):
    def lines():
        return [json.loads(line) for line in machine.read("~/lines").split("\n")[:-1]]

    program, load = SHELLS[shell]
    named = [*INSTALLED[:2], "import sys; sys.argv[0] = 'getmcp'; " + INSTALLED[2]]
    machine.write("~/bin/getmcp", STAND_IN.format(getmcp=shlex.join(named))).chmod(0o755)
    machine.write(CURSOR, {"mcpServers": {name: {"command": "demo"} for name in ("my-notes", ODD)}})
    machine.write("team-file.json", "")
    machine.write("~/lines", "")
    machine.mkdir("~/.cache/fish/generated_completions")  # or fish starts to make them from the manual pages
    machine.env.update(PATH=f"{machine.home}/bin:/usr/bin:/bin", TERM="dumb", LANG="C.UTF-8")
    terminal = Terminal(machine, program=program, size=(24, 200))
    try:
        terminal.answer("", load + "; printf 'ready%s\\n' 0\n")
        for number, keys in enumerate(LINES):
            terminal.answer(f"ready{number}", f"getmcp {keys}; printf 'ready%s\\n' {number + 1}\n")
        terminal.answer(f"ready{len(LINES)}", "exit\n")
        terminal.finish()
    finally:
        terminal.process.kill()
    assert dict(zip(LINES, lines())) == LINES
    assert not machine.path("evaluated").exists()
