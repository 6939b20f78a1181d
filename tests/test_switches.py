"""disable and enable, by the app's own switch or by parking the entry."""

import pytest
from support import CODEX, CURSOR, Terminal

import getmcp


@pytest.mark.parametrize(
    "app, name, text, emptied",
    [
        (
            "vscode",
            ".vscode/mcp.json",
            '{"servers": {\n  "s": {\n    "command": "x" // why\n  },\n  "t": {"command": "y"}\n}}',
            "{}",
        ),
        (
            "continue",
            "~/.continue/config.yaml",
            "mcpServers:\n- name: s # why\n  command: x\n- name: t\n  command: y\n",
            "a: 1\n",
        ),
    ],
)
def test_a_parked_entry_comes_back_exactly_or_at_least_with_its_comments(machine, app, name, text, emptied):
    machine.write(name, text)
    scope = ("--scope", "user" if name.startswith("~") else "project")
    machine.ok("disable", "s", "-a", app, *scope)
    (shelf,) = machine.path("~/.config/getmcp/disabled").iterdir()
    assert "why" not in machine.read(name)
    assert shelf.stat().st_mode & 0o77 == 0
    assert "disabled" in machine.ok("add", "s", "-a", app, "--config", machine.path(name), "--", "x").err
    machine.ok("enable", "s", "-a", app)
    assert machine.read(name) == text
    machine.ok("disable", "s", "t", "-a", app, *scope)
    machine.write(name, emptied)
    machine.ok("enable", "s", "-a", app)
    assert "why" in machine.read(name)
    assert getmcp.list_servers_in_config(machine.path(name)) == ["s"]
    machine.ok("remove", "t", "-a", app)
    assert list(machine.installed("-a", app)) == [(app, "s")]


def test_an_entry_that_cannot_be_parked_stays(machine):
    machine.ok("add", "s", "-a", "cursor", "--", "x")
    machine.write("~/.config/getmcp", "a file, not a folder")
    assert machine.run("disable", "s", "-y").code == 1
    assert list(machine.servers()) == ["s"]


def test_a_switch_that_was_there_is_flipped_in_place(machine):
    text = '[mcp_servers.s]\nenabled = true # mine\nurl = "https://example.com/sse"\n[mcp_servers.s.tools.x]\na = 1\n'
    machine.write(CODEX, text)
    assert machine.ok("disable", "s", "-y").out.startswith("disabled")
    assert "false # mine" in machine.read(CODEX)
    machine.ok("enable", "s", "-y")
    machine.ok("sync", "--from", machine.path(CODEX), "-a", "codex", "--check")
    assert machine.read(CODEX) == text


def test_a_parked_entry_is_not_overwritten_by_another_of_its_name(machine):
    machine.ok("add", "s", "-a", "cursor", "--", "one")
    machine.ok("disable", "s", "-y")
    machine.write(CURSOR, {"mcpServers": {"s": {"command": "two"}}})
    assert "already disabled" in machine.run("disable", "s", "-y").err
    machine.ok("remove", "s", "-y")
    machine.ok("enable", "s", "-y")
    assert machine.servers() == {"s": {"command": "one"}}


def test_the_entry_parked_by_a_project_that_has_moved_is_pointed_to(machine):
    machine.ok("add", "s", "-a", "cursor", "--scope", "project", "--", "x")
    machine.ok("disable", "s", "-y", "--scope", "project")
    machine.cwd = machine.project.rename(machine.home / "moved")
    (shelf,) = machine.path("~/.config/getmcp/disabled").iterdir()
    assert str(shelf) in machine.run("enable", "s", "-y").err


def test_removing_says_that_a_disabled_copy_stays(machine):
    machine.ok("add", "a", "-a", "cursor", "--", "cat")
    machine.ok("disable", "a", "-y")
    machine.write(CURSOR, {"mcpServers": {"a": {"command": "true"}}})
    assert "disabled copy stays" in machine.ok("remove", "a", "-y").err


def test_enable_fails_if_it_leaves_a_moved_copy_behind(machine):
    machine.ok("add", "s", "-a", "cursor,codex", "--scope", "project", "--", "cat")
    machine.ok("disable", "s", "-y", "--scope", "project")
    machine.cwd = machine.project.rename(machine.home / "moved")
    assert machine.run("enable", "s", "-y", "--json").statuses == {"codex": "updated", "cursor": "failed"}


def test_a_teams_file_stays_for_a_reader_with_a_switch_and_fails_for_one_without(machine):
    machine.mkdir("~/.claude", "~/.copilot/session-state", "~/.config/Code/User")
    shared = machine.write(".mcp.json", {"mcpServers": {"s": {"type": "stdio", "command": "cat"}}})
    text = shared.read_text()
    result = machine.run("disable", "s", "-y", "--json")
    assert result.statuses == {"claude-code": "updated", "vscode": "failed", "copilot-cli": "updated"}
    assert shared.read_text() == text
    assert machine.json("~/.claude.json") == {"projects": {str(machine.project): {"disabledMcpServers": ["s"]}}}
    machine.ok("disable", "s", "-y", "--scope", "project")
    assert machine.servers(".mcp.json") == {}
    assert not any(item["enabled"] for item in machine.installed().values())
    machine.ok("enable", "s", "-y")
    assert shared.read_text() == text
    assert all(item["enabled"] for item in machine.installed().values())


def test_a_tick_lets_an_entry_leave_a_projects_file(machine):
    machine.write(".cursor/mcp.json", {"mcpServers": {"s": {"command": "cat"}}})
    terminal = Terminal(machine, "disable", "s", "-a", "cursor")
    terminal.answer("shared file", " \r")
    assert terminal.finish() == 0
    assert machine.servers(".cursor/mcp.json") == {}


@pytest.mark.parametrize("words", [("remove",), ("disable",), ("update", "-e", "A=1")])
def test_a_name_of_two_servers_means_the_users(machine, words):
    machine.write(".getmcp.json", {"apps": ["codex"], "mcpServers": {"s": {"command": "cat", "args": ["team"]}}})
    machine.ok("sync", "-y")
    machine.ok("add", "s", "-a", "cursor", "--", "cat", "mine")
    result = machine.ok(words[0], "s", *words[1:], "-y", "--json")
    assert list(result.statuses) == ["cursor"]
    assert "--scope project" in result.err
