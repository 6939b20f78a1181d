"""The rarer refusals: each names its cause and changes nothing."""

import json
import shlex

import pytest
from support import CURSOR, Terminal, edit, load

import getmcp

TWO = shlex.quote(json.dumps({"mcpServers": {"a": {"command": "x"}, "b": {"command": "y"}}}))

ACME, DESCRIBED = "~/.config/getmcp/apps/acme.json", {"id": "acme", "paths": {"user": "~/acme.json"}}


def canonical(**server):
    return "add -y --from " + shlex.quote(json.dumps({"version": 1, "mcpServers": {"s": server}}))


@pytest.mark.parametrize(
    "files, line, said",
    [
        ({}, "add ' s' -a cursor -- x", "cannot name a server"),
        ({}, "add http://[x -a cursor", "not a valid URL"),
        ({}, "add s -a claude-desktop --url https://example.com -H 'A.B: 1'", "cannot send the header"),
        ({}, "add s -a cursor --extra 'cursor.x={' -- x", "JSON value"),
        ({}, "add s -a codex --extra codex.env_vars=1 -- x", "must be a list"),
        ({}, "add s -a codex --extra 'codex.x=[null]' -- x", "TOML has no null"),
        ({}, "add git -a cursor --set GIT_REPOSITORY=/a --set GIT_REPOSITORY=/b", "one value"),
        ({}, f"add c -a cursor --from {TWO}", "It has: a, b"),
        ({}, f"add --name n -a cursor --from {TWO}", "exactly one"),
        ({}, canonical(command="x", allowTools=[]) + " -a goose", "every tool"),
        ({}, "show github -a cursor,zed", "one --app"),
        ({}, "show figma -a claude-desktop", "refuses"),
        ({}, "sync", "getmcp init"),
        ({}, "list -- x", "no command"),
        ({}, "web --namespace a/b", "--namespace"),
        ({}, "update s -y --url https://example.com -- x", "only one"),
        ({CURSOR: '{"mcpServers": {"s": {"url": "https://example.com"}}}'}, "update s -y -e K=v", "-H"),
        ({CURSOR: b"\xff\xfe{"}, "add s -a cursor -- x", "damaged UTF-16"),
        ({".getmcp.json": '{"mcpServers": {}}'}, "sync -y", "no AI app"),
        ({".getmcp.json": '{"version": "1", "mcpServers": {}}'}, "sync -y", "version must be 1"),
        ({"~/.codex/config.toml": "[mcp_servers.s]\ncommand = 'x'\nat = 2001-01-01"}, "remove s -y", "cannot carry"),
        ({}, "add s -a zed --url https://example.com -H 'X: ${LINES}'", "cannot be written"),
        ({}, "add s -a claude-desktop --scope local --config f.json -- x", "no local file"),
        ({ACME: {**DESCRIBED, "transports": ["http"]}}, "add s -a acme -- x", "cannot run a local command"),
        ({ACME: {**DESCRIBED, "paths": {"user": None}}}, "add s -a acme -- x", "paths is empty"),
        ({}, """add -a cursor --from '{"mcpServers": {"a": {"command": "x"}, "s": 1}}'""", "s: must be an object"),
        ({".getmcp.json": {"mcpServers": {"s": []}}}, "sync -a cursor", "mcpServers.s: must be an object"),
        ({CURSOR: {"mcpServers": {"s": {"args": []}}}}, "list --installed", "s: the entry has no 'command'"),
        ({"~/.continue/config.yaml": "mcpServers:\n- {name: s}\n- {name: s}\n"}, "remove s -y", "two entries"),
    ],
)
def test_commands(machine, files, line, said):
    machine.env["LINES"] = "a\nb"
    for name, content in files.items():
        machine.write(name, content)
    before, result = machine.snapshot(), machine.run(*shlex.split(line))
    assert result.code in (1, 2)
    assert said in result.err
    assert machine.snapshot() == before


@pytest.mark.parametrize(
    "format, text, said",
    [
        ("toml", "a = 1\na.b = 2", "defined twice"),
        ("toml", "a = 24:00:00", "out of range"),
        ("toml", "a" + ".a" * 201 + " = 1", "200 levels"),
        ("yaml", "%YAML 1.2\na: 1", "'---'"),
        ("yaml", "a: &x &y 1", "too many anchors"),
        ("yaml", "a: |\n    \n  b\n", "indented deeper"),
        ("yaml", "[a\n : b]", "one line"),
    ],
)
def test_readers(format, text, said):
    with pytest.raises(getmcp.GetmcpError, match=said):
        load(text, format)


@pytest.mark.parametrize(
    "files, line, said",
    [
        ({}, "update s -y --unset PORT", "no PORT to unset"),
        ({}, "update s -y --url https://example.com", "do not carry over between a command and a URL: K"),
        ({".getmcp.json": '{"mcpServers": {}}'}, "sync -y", "nothing to sync"),
        ({".cursor/mcp.json": {"mcpServers": {"t": {}}}}, "add --from cursor -a zed", "t was left out"),
    ],
)
def test_what_is_passed_over_is_said(machine, files, line, said):
    machine.ok("add", "s", "-a", "cursor", "-e", "K=v", "--", "x")
    for name, content in files.items():
        machine.write(name, content)
    assert said in machine.ok(*shlex.split(line)).text


def test_a_project_add_in_the_home_folder_is_warned_of(machine):
    machine.cwd = machine.home
    assert "your home folder" in machine.ok("add", "s", "-a", "cursor", "--scope", "project", "--", "x").err


def test_standard_input_has_a_limit(machine):
    assert "16 MiB" in machine.run("add", "--from", "-", "-a", "cursor", stdin=" " * ((16 << 20) + 1)).err


def test_a_manifest_that_cannot_be_written_fails_init(machine):
    machine.write(".getmcp.json", "{}").chmod(0o444)
    result = machine.run("init")
    assert result.code == 1
    assert "read-only" in result.err


def test_a_toml_table_cannot_become_a_value():
    with pytest.raises(getmcp.GetmcpError, match="cannot become a plain value"):
        edit("[s]\na = 1\n", "toml", ("s",), 1)


def test_an_edit_that_tomllib_reads_otherwise_is_refused(monkeypatch):
    monkeypatch.setattr(pytest.importorskip("tomllib"), "loads", lambda text: {})
    with pytest.raises(getmcp.GetmcpError, match="without changing something else"):
        edit("", "toml", ("s",), {"a": 1})


def test_an_edit_that_would_change_a_neighbour_is_refused():
    with pytest.raises(getmcp.GetmcpError, match="without changing something else"):
        edit("s:\n  a:\n    k: &k 1\nt: *k\n", "yaml", ("s",), {})


@pytest.mark.parametrize(
    "words, prompt, keys, said",
    [
        (("remove", "s"), "Remove 1 entry?", "maybe\rn\r", "cancelled"),
        (("add", "deepwiki"), "Install into", "a\r", "no app"),
    ],
)
def test_saying_no_at_a_prompt(machine, words, prompt, keys, said):
    machine.ok("add", "s", "-a", "cursor", "--", "x")
    before, terminal = machine.snapshot(), Terminal(machine, *words)
    terminal.answer(prompt, keys)
    assert terminal.finish() == 1
    assert said in terminal.text
    assert machine.snapshot() == before


@pytest.mark.parametrize("key", ["\x1b", "\x04"])
def test_escape_or_end_of_input_interrupts_a_prompt(machine, key):
    terminal = Terminal(machine, "add")
    terminal.answer("type to filter", key)
    assert terminal.finish() == 130
    assert "Interrupted" in terminal.text


def test_a_lock_that_is_never_given_up(machine, monkeypatch):
    machine.write(CURSOR, "{}")
    monkeypatch.setattr(getmcp, "_LOCK_WAIT", 0.05)
    with getmcp._locked(machine.host(), str(machine.path(CURSOR))):
        assert "held the lock" in machine.run("add", "s", "-a", "cursor", "--", "x").err
    assert machine.read(CURSOR) == "{}"


def test_a_program_that_keeps_rewriting_the_file(machine, monkeypatch):
    monkeypatch.setattr("os.fsync", lambda handle: machine.write(CURSOR, machine.read(CURSOR) + " "))
    machine.write(CURSOR, "{}")
    assert "keeps rewriting" in machine.run("add", "s", "-a", "cursor", "--", "x").err
    assert machine.read(CURSOR).strip() == "{}"


def test_a_closed_pipe_is_no_traceback(machine):
    process = machine.spawn("list")
    process.stdout.close()
    assert process.stderr.read() == b""
    assert process.wait() == 1
