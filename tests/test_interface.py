"""The interface that the README shows: its names, options, exit statuses and JSON keys."""

import dataclasses
import inspect
import json
import re

import pytest
from support import ROOT, Terminal

import getmcp

README = (ROOT / "README.md").read_text().partition("\n## Changelog")[0]


@pytest.mark.parametrize("name", getmcp.__all__)
def test_every_public_name_is_in_the_readme(name):
    assert re.search(rf"(?:`|getmcp\.){name}\b", README)


def test_every_option_in_the_readme_is_in_some_help(machine):
    commands = re.findall(r"(?m)^  (\w+)  ", machine.ok("--help").out)
    helps = "".join(machine.ok(command, "--help").out for command in commands)
    options = set(re.findall(r"`(--[a-z-]+)", README)) - {"--help", "--version"}
    assert len(options) > 30
    assert [option for option in options if not re.search(rf"{option}\b", helps)] == []


@pytest.mark.parametrize("name", "install uninstall update enable disable sync repair undo".split())
def test_a_function_that_writes_takes_dry_run(name):
    assert inspect.signature(getattr(getmcp, name)).parameters["dry_run"].default is False


def test_a_change_has_the_fields_that_the_readme_names():
    fields = {field.name for field in dataclasses.fields(getmcp.Change)}
    assert fields >= {"app", "status", "notes", "warnings", "code", "inputs", "diff"}
    assert getmcp.Change("s", "zed", "user", "", code="io") != getmcp.Change("s", "zed", "user", "", code="busy")


# In a shape, a type stands for any value of it, and a list for one or more items of that shape.
CHANGE = {"server": str, "app": str, "scope": str, "path": str, "status": str, "notes": list}
ERROR = {"error": {"message": str, "hint": str, "code": str}}
FINDING = {"level": str, "app": object, "path": object, "server": object, "message": str, "fix": object}
LOCAL = {"transport": "stdio", "command": str, "args": [str]}
REMOTE = {"transport": "http", "url": str, "headers": dict}
INSTALLED = {"name": str, "app": str, "scope": str, "path": str, "enabled": bool, "config": dict}
ENTRY = {"id": str, "name": str, "description": str, "categories": [str], "config": dict}
PREVIEW = {"id": str, "support": str, "snippet": str, "notes": list}
APP = {"id": str, "name": str, "detected": bool, "paths": dict}
INPUT = {"name": str, "description": str, "required": bool}
NEEDED = {"name": str, "description": str, "secret": bool}
WARNING = {"code": str, "message": str, "fix": str}
GITHUB = {
    **ENTRY,
    "config": REMOTE,
    "author": str,
    "repository": str,
    "via": str,
    "auth": str,
    "requiredEnvVars": [str],
    "inputs": [{**INPUT, "secret": bool}],
    "alternatives": dict,
}
FILESYSTEM = {
    **ENTRY,
    "config": LOCAL,
    "package": str,
    "runtime": str,
    "version": str,
    "inputs": [{**INPUT, "repeated": bool, "format": str}],
}


def changes(status):
    return {"changes": [{**CHANGE, "status": status}]}


# A command line, its exit status, and the shape of what it prints with --json. The `used` fixture sets the scene.
RUNS = [
    ("add deepwiki -a cursor", 0, changes("added")),
    ("add deepwiki -a cursor --dry-run", 0, {"changes": [{**CHANGE, "status": "added", "diff": str}], "dryRun": True}),
    ("add demo -a cursor -e MODE=fast -- cat -u", 0, changes("unchanged")),
    ("add demo -a cursor -- other", 1, {"changes": [{**CHANGE, "status": "failed", "code": "conflict"}]}),
    ("add demo -a cursor --force -- other", 0, changes("updated")),
    ("remove demo -y", 0, changes("removed")),
    ("update demo -e MODE=slow -y", 0, changes("updated")),
    ("enable demo -y", 0, changes("unchanged")),
    ("disable demo -y", 0, {"changes": [CHANGE]}),
    ("init --from cursor -y", 0, changes("added")),
    ("sync --from cursor -a zed", 0, changes("added")),
    ("sync --from cursor -a zed --check", 1, changes("added")),
    ("sync demo --from cursor -a zed", 0, changes("added")),
    ("sync --from cursor -a zed --withdraw -y", 0, changes("added")),
    ("add new -a cursor -- no-such-command", 0, {"changes": [{**CHANGE, "warnings": [WARNING]}]}),
    ("add github -a cursor", 1, {**ERROR, "error": {"code": "needs-input", "inputs": [NEEDED]}}),
    ("doctor -a cursor --config ./broken.json", 1, {"findings": [{"code": str, "cause": str}]}),
    ("undo -y", 0, changes("removed")),
    ("undo --list", 0, {"history": [{"time": str, "command": str, "changes": [CHANGE]}]}),
    ("list", 0, {"servers": [ENTRY]}),
    ("list --installed", 0, {"servers": [{**INSTALLED, "config": {**LOCAL, "env": dict}}], "errors": list}),
    (
        "list --installed -a cursor --config broken.json",
        1,
        {"servers": list, "errors": [{"app": str, "path": str, "message": str}]},
    ),
    ("show github", 0, {"server": GITHUB, "apps": [PREVIEW]}),
    ("show filesystem -a zed", 0, {"server": FILESYSTEM, "apps": [{**PREVIEW, "support": "native"}]}),
    ("apps", 0, {"apps": [APP]}),
    ("apps -a cursor", 0, {"apps": [{**APP, "paths": {"user": str, "project": str}}]}),
    ("doctor", 0, {"findings": [{**FINDING, "level": "ok"}]}),
    ("doctor -a cursor --config placeholder.json", 0, {"findings": [{**FINDING, "level": "warning"}]}),
    ("doctor -a cursor --config broken.json", 1, {"findings": [{**FINDING, "level": "error"}]}),
    ("web --out site", 0, {"path": str, "servers": int}),
    ("show no-such-server", 1, ERROR),
    ("no-such-command", 2, ERROR),
    ("add --no-such-flag", 2, ERROR),
    ("add deepwiki --scope no-such-scope", 2, ERROR),
    ("remove", 2, ERROR),
]


@pytest.fixture
def used(machine):
    """Cursor has one server, added by getmcp, and the project has two faulty files."""
    machine.ok("add", "demo", "-a", "cursor", "-e", "MODE=fast", "--", "cat", "-u")
    machine.write("broken.json", "{")
    machine.write("placeholder.json", {"mcpServers": {"s": {"command": "cat", "args": ["/path/to/folder"]}}})
    return machine


def check_shape(value, shape, where="the document"):
    if isinstance(shape, dict):
        assert isinstance(value, dict), where
        for key in shape:
            assert key in value, where
            check_shape(value[key], shape[key], f"{where}, {key}")
    elif isinstance(shape, list):
        assert isinstance(value, list), where
        assert value, where
        for item in value:
            check_shape(item, shape[0], where)
    elif isinstance(shape, type):
        assert isinstance(value, shape), where
    else:
        assert value == shape, where


@pytest.mark.parametrize("line, status, shape", RUNS, ids=[row[0] for row in RUNS])
def test_a_command_keeps_its_status_and_its_json(used, line, status, shape):
    command, *words = line.split()
    result = used.run(command, "--json", *words)
    assert result.code == status, result.text
    check_shape(result.json, shape)


def test_sync_keeps_its_lists_of_what_the_source_lacks(used):
    words = ("sync", "--from", "source.json", "-a", "cursor", "--json")
    used.write("source.json", {"mcpServers": {"old": {"command": "true"}}})
    used.ok(*words)
    used.write("source.json", {"mcpServers": {}})
    used.ok("update", "old", "-e", "MINE=1", "-y")
    entry = {"server": str, "app": "cursor", "path": str}
    check_shape(used.ok(*words, "--check").json, {"dropped": [{**entry, "server": "old"}]})


def test_a_change_that_needs_input_keeps_its_json(machine):
    source = json.dumps({"servers": {"s": {"command": "cat", "env": {"T": "${input:token}"}}}})
    result = machine.run("add", "--from", source, "-a", "vscode,cursor", "--json")
    check_shape(result.json["changes"][-1], {**CHANGE, "code": "needs-input", "inputs": [NEEDED]})


def test_no_command_is_bad_usage(machine):
    assert machine.run().code == 2


def test_a_running_web_server_keeps_its_json(machine):
    with machine.spawn("web", "--port", "0", "--json", text=True) as process:
        try:
            text = ""
            for line in process.stdout:
                text += line
                if line[0] in "{}" and line.endswith("}\n"):
                    break
        finally:
            process.kill()
    check_shape(json.loads(text), {"url": str, "servers": int})


def test_an_interruption_keeps_its_status_and_its_json(machine):
    terminal = Terminal(machine, "add", "github", "-a", "cursor", "--json")
    terminal.answer("hidden:", "\x03")
    assert terminal.finish() == 130
    check_shape(json.loads(terminal.text[terminal.text.index("{") :]), ERROR)
