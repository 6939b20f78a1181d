"""A server's tools: listing them, choosing among them, and each app's rules that deny them."""

import sys

from support import CLAUDE_SETTINGS, CODEX, OPENCODE, ROOT, Terminal

import getmcp

MOCK = ("--", sys.executable, ROOT / "tests/mock_server.py", "plain")


def test_tools_are_listed_with_their_cost_and_filter(machine):
    machine.ok("add", "s", "-a", "codex", "--deny-tool", "tool1", "--deny-tool", "gone", *MOCK)
    tools = machine.ok("tools", "s", "--json").json["tools"]
    assert [(tool["name"], bool(tool["filteredIn"]), tool["readOnly"]) for tool in tools] == [
        ("tool0", False, False),
        ("tool1", True, False),
        ("tool2", False, False),
    ]
    assert tools[0]["tokens"] == round(len('{"name":"tool0","inputSchema":{"type":"object"}}') / 4.5)
    assert "3 tools, about 33 tokens, or 22 after the filter" in machine.ok("tools", "s").out
    assert [tool.filtered_in for tool in getmcp.list_tools("s")] == [[], ["codex"], []]
    said = machine.ok("doctor", "--connect").out
    assert "about 33 tokens" in said
    assert "names gone, which the server does not have" in said


def test_a_projects_server_needs_a_yes_for_its_tools(machine):
    machine.ok("add", "s", "-a", "cursor", "--scope", "project", *MOCK)
    assert machine.run("tools", "s", "--json").json["error"]["code"] == "needs-consent"
    machine.ok("tools", "s", "--yes")


def test_choosing_tools_writes_each_apps_filter(machine):
    machine.ok("add", "s", "-a", "claude-code,opencode", "--deny-tool", "tool0", *MOCK)
    machine.ok("add", "s", "-a", "goose", *MOCK)
    terminal = Terminal(machine, "tools", "s", "--choose")
    terminal.answer("[ ] tool0", " jj \r")
    assert terminal.finish() == 0
    assert machine.json(CLAUDE_SETTINGS) == {"permissions": {"deny": ["mcp__s__tool2"]}}
    assert machine.json(OPENCODE)["tools"] == {"s_tool2": False}
    assert machine.installed()["goose", "s"]["config"]["allowTools"] == ["tool0", "tool1"]


def test_only_that_servers_rules_are_touched(machine):
    theirs = {"permissions": {"deny": ["Bash(rm:*)", "mcp__a_b__x__y"]}}
    machine.write(CLAUDE_SETTINGS, theirs)
    machine.ok("add", "a.b__x", "-a", "claude-code,opencode", "--deny-tool", "y", "--", "true")
    before = machine.read(CLAUDE_SETTINGS), machine.read(OPENCODE)
    machine.ok("add", "a.b", "-a", "claude-code,opencode", "--deny-tool", "rm.all", "--", "cat")
    assert machine.json(CLAUDE_SETTINGS)["permissions"]["deny"][2:] == ["mcp__a_b__rm_all"]
    assert [item["config"]["denyTools"] for item in machine.installed().values()] == [["y"], ["rm.all"]] * 2
    machine.ok("remove", "a.b", "-y")
    assert (machine.read(CLAUDE_SETTINGS), machine.read(OPENCODE)) == before
    machine.ok("undo", "-y")
    machine.ok("add", "a.b", "--from", "claude-code", "-a", "codex")
    assert 'disabled_tools = ["rm.all"]' in machine.read(CODEX)
