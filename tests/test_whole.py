"""An app gets the whole server or none of it, and no command breaks what works by the way."""

import base64
import json

import pytest
from support import CLAUDE, CLAUDE_SETTINGS, CLINE, CODEX, CURSOR, DESKTOP, GEMINI, OPENCODE, URL, VSCODE

import getmcp

APPS = [app.id for app in getmcp.get_apps(getmcp.Host("linux", "/nowhere", "/nowhere/project", {})) if app.paths]
CAT = {"command": "cat"}
VITAL = {
    "allowTools": {**CAT, "allowTools": ["query"]},
    "denyTools": {**CAT, "denyTools": ["drop"]},
    "a pattern": {**CAT, "denyTools": ["drop_*"]},
    "a remote allow list": {"url": URL, "allowTools": ["query"]},
    "a remote deny list": {"url": URL, "denyTools": ["drop"]},
    "cwd": {**CAT, "cwd": "/opt"},
    "envFile": {**CAT, "envFile": "/opt/kb.env"},
    "env": {**CAT, "env": {"NODE_OPTIONS": "--no-warnings", "EMPTY": ""}},
    "headersCommand": {"url": URL, "headersCommand": "print-headers"},
    "oauth": {"url": URL, "oauth": {"clientId": "client-one"}},
}


def codes(result):
    return {change["app"]: (change["status"], change.get("code")) for change in result.json["changes"]}


@pytest.mark.parametrize("config", VITAL.values(), ids=VITAL)
def test_every_app_gets_every_vital_field_or_nothing(machine, config):
    changes = getmcp.install("kb", config, APPS, host=machine.host())
    installed = {item.app: item.config for item in getmcp.list_installed(APPS, host=machine.host())}
    assert installed
    for change in changes:
        if change.status == "failed":
            assert change.code == "unsupported"
            assert change.app not in installed or change.app.startswith("vscod")  # which reads Copilot CLI's file
        else:
            assert {key: installed[change.app].get(key) for key in config} == config, change.app


def test_an_app_is_skipped_only_if_it_was_not_named_and_lacks_the_server(machine):
    machine.mkdir("~/.codex", "~/.cursor")
    words = ("add", "kb", "--json", "-y", "--deny-tool", "drop")
    assert codes(machine.ok(*words, "--", "cat")) == {"cursor": ("skipped", "unsupported"), "codex": ("added", None)}
    assert codes(machine.run(*words, "-a", "cursor", "--", "cat")) == {"cursor": ("failed", "unsupported")}
    machine.ok(*words, "-a", "cursor", "--unset", "denyTools", "--", "cat")
    assert codes(machine.run(*words, "--force", "--", "cat"))["cursor"] == ("failed", "unsupported")
    assert machine.servers() == {"kb": CAT}


def test_a_manifests_extras_give_one_app_other_fields(machine):
    server = {**CAT, "denyTools": ["drop"], "env": {"A": "1", "B": "2"}}
    machine.write(".getmcp.json", {"apps": ["cursor", "codex"], "mcpServers": {"kb": server}})
    result = machine.run("sync", "-y", "--json")
    assert codes(result)["cursor"] == ("failed", "unsupported")
    assert '{"cursor": {"denyTools": null}}' in result.json["changes"][0]["notes"][1]
    extras = {"cursor": {"denyTools": None, "env": {"A": None, "C": "${C}"}}, "codex": {"timeout": 5000}}
    machine.write(".getmcp.json", {"apps": ["cursor", "codex"], "mcpServers": {"kb": {**server, "extras": extras}}})
    assert machine.run("sync", "-a", "cursor", "--json").json["error"]["code"] == "needs-consent"
    machine.ok("sync", "-y")
    assert machine.servers(".cursor/mcp.json") == {"kb": {**CAT, "env": {"B": "2", "C": "${env:C}"}}}
    assert "tool_timeout_sec = 5\n" in machine.read(".codex/config.toml")
    machine.ok("sync", "--check")


@pytest.mark.parametrize("reader", ["~/.config/Code/User", "~/.codebuddy"])
def test_a_restricted_server_stays_out_of_a_file_that_another_app_reads_unrestricted(machine, reader):
    machine.mkdir(reader)
    words = ("add", "kb", "-a", "claude-code", "--deny-tool", "drop", "--scope")
    assert "would offer all its tools" in machine.run(*words, "project", "--", "cat").err
    assert list(machine.project.iterdir()) == []
    machine.ok(*words, "local", "--", "cat")


@pytest.mark.parametrize(
    "before, key, rules",
    [
        ({}, "tools", {"db_*": False, "db_query": True}),
        ({"permission": {"*": "allow"}}, "permission", {"*": "allow", "db_*": "deny", "db_query": "allow"}),
    ],
)
def test_opencode_gets_an_allow_list_as_rules_that_hold(machine, before, key, rules):
    machine.write(OPENCODE, before)
    machine.ok("add", "db", "-a", "opencode", "--allow-tool", "query", "--", "cat")
    assert list(machine.json(OPENCODE)[key].items()) == list(rules.items())
    machine.ok("add", "db", "--from", "opencode", "-a", "codex")
    assert 'enabled_tools = ["query"]' in machine.read(CODEX)
    machine.ok("update", "db", "-y", "--allow-tool", "list")
    assert [rule for rule in machine.json(OPENCODE)[key] if rule != "*"] == ["db_*", "db_list"]
    machine.ok("update", "db", "-y", "--unset", "allowTools")
    assert machine.json(OPENCODE).get(key) == before.get(key)


@pytest.mark.parametrize("rules", [{"ask": ["mcp__kb__drop"]}, {"deny": ["mcp__kb__drop_*"]}, {"deny": ["mcp__k*"]}])
def test_a_rule_that_cannot_travel_keeps_its_server_at_home(machine, rules):
    machine.write(CLAUDE, {"mcpServers": {"kb": CAT}})
    machine.write(CLAUDE_SETTINGS, {"permissions": rules})
    words = ("add", "kb", "--from", "claude-code", "-a", "codex", "--json")
    assert codes(machine.run(*words)) == {"codex": ("failed", "unsupported")}
    machine.ok(*words, "--unset", "denyTools")


def test_a_working_directory_in_which_the_app_starts_anyway_needs_no_key(machine):
    machine.ok("add", "kb", "-a", "claude-code", "--scope", "project", "--cwd", ".", "--", "cat")
    assert "cwd" not in machine.servers(".mcp.json")["kb"]


def test_a_login_in_a_url_becomes_a_header(machine):
    machine.ok("add", "kb", "-a", "gemini-cli,claude-desktop", "--url", "https://ann:p%40ss@example.com/mcp")
    header = "Basic " + base64.b64encode(b"ann:p@ss").decode()
    assert machine.servers(GEMINI)["kb"] == {"type": "http", "url": URL, "headers": {"Authorization": header}}
    assert list(machine.servers(DESKTOP)["kb"]["env"].values()) == [header]


def test_only_an_app_that_would_miss_a_command_gets_its_full_path(machine):
    path = machine.write("~/.local/bin/kb-mcp", "")
    path.chmod(0o755)
    machine.env["PATH"] += f":{path.parent}"
    assert "warning: kb" not in machine.ok("add", "kb", "-a", "lmstudio,cursor", "--", "kb-mcp").err
    assert machine.servers("~/.lmstudio/mcp.json")["kb"]["command"] == str(path)
    assert machine.servers()["kb"] == {"command": "kb-mcp"}
    assert "differs" not in machine.ok("list", "--installed").out


@pytest.mark.parametrize(
    "new, is_same",
    [("npx -y kb-mcp@2.0.0 -v", True), ("cmd /c npx kb-mcp", True), ("npx -y other-mcp", False), ("uvx kb-mcp", False)],
)
def test_approvals_and_credentials_stay_only_with_the_same_program(machine, new, is_same):
    old = {"command": "npx", "args": ["kb-mcp"]}
    machine.write(CLINE, {"mcpServers": {"kb": {**old, "autoApprove": ["drop"], "timeout": 90, "disabled": True}}})
    machine.write(VSCODE, {"servers": {"kb": {**old, "envFile": "/opt/kb.env"}}})
    machine.write(CLAUDE, {"mcpServers": {"kb": old}})
    machine.write(CLAUDE_SETTINGS, {"permissions": {"allow": ["mcp__kb__query"], "deny": ["mcp__kb__drop"]}})
    machine.ok("add", "kb", "-a", "cline,vscode,claude-code", "--force", "--", *new.split())
    cline = machine.servers(CLINE)["kb"]
    assert (cline["timeout"], cline["disabled"], bool(cline["autoApprove"])) == (90, True, is_same)
    assert ("envFile" in machine.read(VSCODE)) == ("mcp__kb__query" in machine.read(CLAUDE_SETTINGS)) == is_same
    assert machine.json(CLAUDE_SETTINGS)["permissions"]["deny"] == ["mcp__kb__drop"]


def test_a_client_secret_does_not_pass_to_another_host(machine):
    entry = {"httpUrl": URL, "oauth": {"clientId": "one", "clientSecret": "made-up"}, "excludeTools": ["drop"]}
    machine.write(GEMINI, {"mcpServers": {"kb": entry}})
    machine.ok("add", "kb", "-a", "gemini-cli", "--force", "--url", "https://example.org/mcp")
    assert machine.servers(GEMINI)["kb"] == {"type": "http", "url": "https://example.org/mcp", "excludeTools": ["drop"]}


def test_a_rename_waits_until_another_projects_rule_has_the_new_name(machine):
    machine.write(CLAUDE, {"mcpServers": {"db": CAT}, "projects": {str(machine.path("~/other")): {}}})
    rules = "~/other/.claude/settings.local.json"
    machine.write(rules, {"permissions": {"deny": ["mcp__db__drop"]}})
    assert "Add mcp__pg__drop" in machine.run("update", "db", "--name", "pg", "-y").err
    assert list(machine.servers(CLAUDE)) == ["db"]
    machine.write(rules, {"permissions": {"deny": ["mcp__db__drop", "mcp__pg__drop"]}})
    machine.ok("update", "db", "--name", "pg", "-y")


def test_undoing_a_rename_loses_no_later_mark(machine):
    machine.ok("add", "kb", "-a", "gemini-cli", "--", "cat")
    machine.ok("update", "kb", "--name", "notes", "-y")
    machine.write("~/.gemini/mcp-server-enablement.json", {"notes": {"enabled": False}})
    assert "getmcp update notes --name kb" in machine.run("undo", "-y").err
    assert list(machine.servers(GEMINI)) == ["notes"]


def test_a_new_file_hides_no_servers_and_a_hidden_one_is_reported(machine):
    machine.write(".github/mcp.json", {"mcpServers": {"kb": {"command": "tac"}}})
    words = ("add", "wiki", "-a", "claude-code", "--scope", "project", "--", "cat")
    cure = machine.run(*words).err.partition("first: getmcp ")[2].split()
    assert not machine.path(".mcp.json").exists()
    machine.ok(*cure)
    machine.ok(*words)
    assert list(machine.servers(".mcp.json")) == ["kb", "wiki"]
    machine.write(".mcp.json", {"mcpServers": {}})
    assert [(one["code"], one["server"]) for one in machine.run("doctor", "--json").json["findings"]] == [
        ("misplaced", "kb")
    ]


@pytest.mark.parametrize("given, written", [("new", "Bearer new"), ("${T}", "Bearer ${env:T}"), ("Basic x", "Basic x")])
def test_a_bare_token_keeps_its_scheme(machine, given, written):
    machine.write(CURSOR, {"mcpServers": {"kb": {"url": URL, "headers": {"Authorization": "Bearer old"}}}})
    machine.ok("update", "kb", "-y", "-H", f"authorization: {given}")
    assert machine.servers()["kb"]["headers"] == {"Authorization": written}


def test_memory_gets_a_lasting_file_and_is_not_pinned_without_one(machine):
    machine.ok("add", "memory", "-a", "codex")
    assert json.dumps(str(machine.home / ".mcp-memory.jsonl")) in machine.read(CODEX)
    machine.write(
        CURSOR, {"mcpServers": {"m": {"command": "npx", "args": ["-y", "@modelcontextprotocol/server-memory"]}}}
    )
    assert codes(machine.run("update", "m", "--pin", "1.2.3", "-y", "--json")) == {"cursor": ("failed", "unsupported")}
    machine.ok("update", "m", "-y", "--set", "MEMORY_FILE_PATH=~/graph.jsonl")
    machine.ok("update", "m", "--pin", "1.2.3", "-y")


def test_a_rename_lifts_no_denial_that_the_new_name_has(machine):
    entry = {"type": "local", "command": ["cat"]}
    path = machine.write(OPENCODE, {"mcp": {"old": entry}, "tools": {"old_drop": True, "new_drop": False}})
    machine.ok("update", "old", "--name", "new", "-y")
    assert machine.json(path)["tools"]["new_drop"] is False
