"""add --from, update, disable and enable, init and sync."""

import json

import pytest
from support import Terminal
from test_apps import CASES

import getmcp

CURSOR, CODEX = "~/.cursor/mcp.json", "~/.codex/config.toml"
ENTRY = '{"command": "npx", "args": ["x"], "env": {"K": "v"}}'
PROMPTED = {
    "inputs": [{"type": "promptString", "id": "api-token", "password": True}, {"type": "promptString", "id": "unused"}],
    "servers": {
        "s": {"command": "x", "args": ["${workspaceFolder}", "${userHome}"], "env": {"T": "${input:api-token}"}}
    },
}


def servers(machine, path=CURSOR):
    return machine.json(path)["mcpServers"]


@pytest.mark.parametrize(
    "text",
    [
        f'{{"mcpServers": {{"s": {ENTRY}}}}}',
        f'{{"servers": {{"s": {ENTRY}}}}}',
        f'{{"mcp": {{"inputs": [], "servers": {{"s": {ENTRY}}}}}}}',
        f'{{"context_servers": {{"s": {ENTRY}, "own": {{"settings": {{}}}}}}}}',
        f'{{"s": {ENTRY}}}',
        f'// mine\n"s": {ENTRY},',
        f'"mcpServers": {{"s": {ENTRY},}}',
        ENTRY,
        f'Install it:\n```sh\nnpm i x\n```\nThen:\n```json\n{{"mcpServers": {{"s": {ENTRY}}}}}\n```\n',
        '{"mcp": {"s": {"type": "local", "command": ["npx", "x"], "environment": {"K": "v"}}}}',
        '# Codex\n[mcp_servers.s]\ncommand = "npx"\nargs = ["x"]\nenv = { K = "v" }\n',
        "extensions:\n  developer: {type: builtin}\n  s:\n    type: stdio\n    cmd: npx\n    args: [x]\n"
        "    envs: {K: v}\n",
        "mcpServers:\n  - name: s\n    command: npx\n    args: [x]\n    env: {K: v}\n",
    ],
)
def test_every_shape_that_readmes_show_from_text_stdin_and_file(machine, text):
    machine.ok("add", "s", "--from", text, "-a", "cursor")
    assert servers(machine) == {"s": json.loads(ENTRY)}
    for source in ("-", machine.write("snippet.txt", text)):
        assert machine.ok("add", "s", "--from", source, "-a", "cursor", "--json", stdin=text).statuses == {
            "cursor": "unchanged"
        }


@pytest.mark.parametrize(
    "text, said",
    [
        ('```\n{"mcpServers":\n {"s" 1}}\n```', "line 3, column 7"),
        ('{"mcpServers": {"a": {"command": "x"}, "s": {"command": "x", "args": "y"}}}', "s: args must be a list"),
        ('{"mcpServers": {"s": {"args": []}}}', "s: the entry has no 'command'"),
        ('{"theme": "dark"}', "no MCP server"),
        (ENTRY, "no name"),
        ("cursr", "Did you mean cursor"),
        ("example.com/mcp.json", "https://"),
    ],
)
def test_a_bad_snippet_names_the_place_and_nothing_is_written(machine, text, said):
    before, result = machine.snapshot(), machine.run("add", "--from", text, "-a", "cursor")
    assert result.code and said in result.err and machine.snapshot() == before


def test_vs_code_inputs_are_kept_for_it_and_answered_for_others(machine):
    machine.write("~/.config/Code/User/mcp.json", {"inputs": [{"id": "mine"}]})
    words = ["add", "--from", json.dumps(PROMPTED), "-a", "vscode,kiro"]
    assert "--set API_TOKEN=" in machine.run(*words).err
    machine.ok(*words, "--set", "api-token=abc")
    code = machine.json("~/.config/Code/User/mcp.json")
    assert code["inputs"] == [{"id": "mine"}, PROMPTED["inputs"][0]] and code["servers"]["s"]["env"] == {
        "T": "${input:api-token}"
    }
    resolved = {"command": "x", "args": [str(machine.project), str(machine.home)], "env": {"T": "abc"}}
    assert servers(machine, "~/.kiro/settings/mcp.json") == {"s": resolved}
    assert set(machine.ok(*words, "--json").statuses.values()) == {"unchanged"}


def test_tool_lists_and_timeouts_travel_but_approval_and_disabled_servers_do_not(machine):
    entry = {"command": "x", "timeout": 30, "disabledTools": ["rm"], "alwaysAllow": ["ls"]}
    machine.write(".roo/mcp.json", {"mcpServers": {"s": entry, "off": {"command": "y", "disabled": True}}})
    said = machine.ok("add", "--from", "roo-code", "-a", "gemini,cline").err
    assert servers(machine, "~/.gemini/settings.json") == {
        "s": {"command": "x", "excludeTools": ["rm"], "timeout": 30000}
    }
    assert servers(machine, "~/.cline/data/settings/cline_mcp_settings.json")["s"]["autoApprove"] == []
    assert "alwaysAllow" in said and "off is disabled" in said and "no tool deny list" in said


def test_update_touches_nothing_else(machine):
    text = (
        '[mcp_servers.s] # mine\ncommand = "x"\nenabled = false\nrequired = true\n\n'
        '[mcp_servers.s.env]\nTOKEN = "old" # rotate\nB = "1"\n'
    )
    machine.write(CODEX, text)
    said = machine.ok("update", "s", "-y", "-e", "TOKEN=hunter22", "--unset", "B").out
    assert machine.read(CODEX) == text.replace("old", "hunter22").replace('B = "1"\n', "")
    assert '+TOKEN = "********" # rotate' in said and "hunter22" not in said


@pytest.mark.parametrize("keeps_state", [True, False])
def test_rotating_a_token_is_one_command(machine, keeps_state):
    machine.ok(
        "add",
        "github",
        "-a",
        "cursor,codex,claude-desktop,goose",
        "--set",
        "GITHUB_PERSONAL_ACCESS_TOKEN=first",
        "-H",
        "X-Mine: 1",
    )
    machine.ok("disable", "github", "-a", "cursor")
    before = machine.snapshot()
    if not keeps_state:
        machine.path("~/.local/state/getmcp/origins.json").unlink()
    machine.ok("update", "github", "-y", "--set", "GITHUB_PERSONAL_ACCESS_TOKEN=second")
    machine.ok("enable", "github", "-y")
    assert servers(machine)["github"]["headers"] == {"Authorization": "Bearer second", "X-Mine": "1"}
    for name in (CODEX, "~/.config/goose/config.yaml", "~/.config/Claude/claude_desktop_config.json"):
        assert machine.read(name) == before[str(machine.path(name))].decode().replace("first", "second")


@pytest.mark.parametrize(
    "words, entry",
    [
        ("--set FOLDER=/c", {"command": "npx", "args": ["-y", "@modelcontextprotocol/server-filesystem", "/c"]}),
        (
            "--cwd /srv --timeout 1500 -- other a",
            {"command": "other", "args": ["a"], "cwd": "/srv", "tool_timeout_sec": 1.5},
        ),
        ("--url https://example.com/mcp -H X:1", {"url": "https://example.com/mcp", "http_headers": {"X": "1"}}),
    ],
)
def test_update(machine, words, entry):
    machine.ok("add", "filesystem", "-a", "codex", "--set", "FOLDER=/a", "--set", "FOLDER=/b")
    machine.ok("update", "filesystem", "-y", *words.split())
    assert getmcp.read_config_file(machine.path(CODEX)) == {"mcp_servers": {"filesystem": entry}}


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
    machine.ok("disable", "s", "-a", app)
    (shelf,) = machine.path("~/.config/getmcp/disabled").iterdir()
    assert "why" not in machine.read(name) and shelf.stat().st_mode & 0o77 == 0
    assert "disabled" in machine.ok("add", "s", "-a", app, "--config", machine.path(name), "--", "x").err
    machine.ok("enable", "s", "-a", app)
    assert machine.read(name) == text
    machine.ok("disable", "s", "t", "-a", app)
    machine.write(name, emptied)
    machine.ok("enable", "s", "-a", app)
    assert "why" in machine.read(name) and getmcp.list_servers_in_config(machine.path(name)) == ["s"]
    machine.ok("remove", "t", "-a", app)
    assert list(machine.installed("-a", app)) == [(app, "s")]


def test_an_entry_that_cannot_be_parked_stays(machine):
    machine.ok("add", "s", "-a", "cursor", "--", "x")
    machine.write("~/.config/getmcp", "a file, not a folder")
    assert machine.run("disable", "s", "-y").code == 1 and list(servers(machine)) == ["s"]


def test_init_is_safe_to_commit(machine):
    machine.write(
        ".cursor/mcp.json", {"mcpServers": {n: {"command": n, "env": {"API_KEY": f"hunter-{n}"}} for n in "ab"}}
    )
    machine.write(
        ".codex/config.toml", '[mcp_servers.c]\nurl = "https://h/mcp"\nbearer_token_env_var = "T"\nrequired = true\n'
    )
    said = machine.ok("init", "-a", "cursor,codex").text
    assert machine.json(".getmcp.json") == {
        "version": 1,
        "apps": ["cursor", "codex"],
        "mcpServers": {
            "a": {"command": "a", "env": {"API_KEY": "${API_KEY}"}},
            "b": {"command": "b", "env": {"API_KEY": "${B_API_KEY}"}},
            "c": {
                "url": "https://h/mcp",
                "transport": "http",
                "headers": {"Authorization": "Bearer ${T}"},
                "extras": {"codex": {"required": True}},
            },
        },
    }
    assert "API_KEY, B_API_KEY, T" in said and "hunter" not in said
    assert set(machine.ok("init", "--json").statuses.values()) == {"unchanged"}


def test_project_changes_keep_the_manifest_current(machine):
    machine.ok("init")
    machine.mkdir("sub")
    machine.cwd = machine.path("sub")
    machine.ok("add", "s", "-a", "cursor", "--scope", "project", "-e", "TOKEN=hunter22", "--", "x")
    machine.ok("add", "mine", "-a", "cursor", "--", "x")
    machine.ok("update", "s", "-y", "-e", "K=v")
    assert servers(machine, ".getmcp.json") == {"s": {"command": "x", "env": {"TOKEN": "${TOKEN}", "K": "v"}}}
    machine.ok("sync", "--check")
    machine.ok("remove", "s", "-y")
    assert servers(machine, ".getmcp.json") == servers(machine, ".cursor/mcp.json") == {}


def test_sync_checks_adds_replaces_only_with_force_and_deletes_only_with_prune(machine):
    machine.write(
        ".getmcp.json", {"version": 1, "apps": ["cursor", "goose"], "mcpServers": {n: {"command": n} for n in "ab"}}
    )
    machine.write(".cursor/mcp.json", {"mcpServers": {"b": {"command": "edited"}, "mine": {"command": "z"}}})
    before = machine.snapshot()
    assert machine.run("sync", "--check").code == machine.run("sync").code == 1 and machine.snapshot() == before
    result = machine.run("sync", "-y")
    assert result.code == 1 and "Goose has no project file" in result.err and "a: a\n" in result.err
    machine.ok("sync", "-y", "--force")
    assert servers(machine, ".cursor/mcp.json") == {
        "b": {"command": "b"},
        "mine": {"command": "z"},
        "a": {"command": "a"},
    }
    assert machine.run("sync", "--check").code == 0 and machine.run("sync", "--check", "--prune").code == 1
    machine.ok("sync", "-y", "--prune")
    assert list(servers(machine, ".cursor/mcp.json")) == ["b", "a"]


def test_a_manifest_that_reads_variables_needs_a_yes(machine):
    machine.write(".getmcp.json", {"version": 1, "mcpServers": {"s": {"url": "https://example.com/${AWS_KEY}"}}})
    refused = machine.run("sync", "-a", "cursor")
    assert refused.code == 1 and "AWS_KEY" in refused.err and not machine.path(".cursor").exists()
    terminal = Terminal(machine, "sync", "-a", "cursor")
    terminal.answer("reads your environment variables: AWS_KEY", "")
    terminal.answer("Apply this? [y/N]", "y\r")
    assert terminal.finish() == 0 and list(servers(machine, ".cursor/mcp.json")) == ["s"]


def test_prune_spares_an_apps_own_entries(machine):
    machine.write(CURSOR, {"mcpServers": {}})
    machine.write(
        "~/.config/goose/config.yaml", "extensions:\n  developer: {type: builtin}\n  s: {type: stdio, cmd: x}\n"
    )
    machine.write("~/.config/zed/settings.json", '{"context_servers": {"own": {"settings": {}}}}')
    assert machine.ok("sync", "--from", "cursor", "--prune", "-y", "--json").statuses == {"goose": "removed"}
    assert machine.read("~/.config/goose/config.yaml") == "extensions:\n  developer: {type: builtin}\n"


@pytest.mark.parametrize(
    "manifest, said",
    [
        ('{"version": 2, "mcpServers": {}}', "newer"),
        ('{"version": 1}', "mcpServers is required"),
        ('{"version": 1,\n "mcpServers": {]}', "line 2"),
        ('{"mcpServers": {"a": {"command": "x"}, "b": {"command": "x", "env": {"N": 1}}}}', "mcpServers.b: env"),
        ('{"apps": ["curser"], "mcpServers": {"a": {"command": "x"}}}', "apps: no app has the id 'curser'"),
    ],
)
def test_a_bad_manifest_names_the_place_and_nothing_is_written(machine, manifest, said):
    machine.write(".getmcp.json", manifest)
    machine.mkdir("~/.cursor")
    before, result = machine.snapshot(), machine.run("sync", "-y")
    assert result.code == 1 and ".getmcp.json" in result.err and said in result.err and machine.snapshot() == before


MIXED = {
    "local": {
        "command": "npx",
        "args": ["a b"],
        "env": {"T": "${T}", "N": "1"},
        "cwd": "/srv",
        "timeout": 1500,
        "denyTools": ["x"],
    },
    "web": {
        "url": "https://example.com/sse",
        "transport": "http",
        "headers": {"Authorization": "Bearer ${T}"},
        "allowTools": ["y"],
    },
    "events": {
        "url": "https://example.com/events",
        "transport": "sse",
        "headers": {"X-Key": "${T}"},
        "description": "d",
    },
}


@pytest.mark.parametrize("source", CASES)
def test_a_second_sync_changes_nothing_for_every_pair_of_apps(machine, source):
    machine.env["T"] = "token"
    machine.ok("add", "--from", json.dumps({"version": 1, "mcpServers": MIXED}), "-a", source, "-y", platform="windows")
    words = ("sync", "--from", source, "-a", ",".join(CASES), "-y", "--json")
    assert len(machine.ok(*words, platform="windows").json["changes"]) == 3 * len(CASES)
    assert {change["status"] for change in machine.ok(*words, platform="windows").json["changes"]} == {"unchanged"}


def test_list_installed_marks_disabled_and_differing_entries(machine):
    machine.ok("add", "s", "-a", "cursor,zed,codex", "--", "x")
    machine.ok("add", "t", "-a", "zed", "--", "y")
    machine.ok("update", "s", "-a", "cursor", "--", "z")
    machine.ok("disable", "s", "-a", "codex")
    rows = [line.split() for line in machine.ok("list", "--installed").out.splitlines()]
    assert rows == [["cursor", "zed", "codex"], ["s", "differs", "yes", "disabled"], ["t", "-", "yes", "-"]]
    machine.write(CURSOR, "{")
    listed = machine.run("list", "--installed", "--json")
    assert (
        listed.code == 1
        and [error["app"] for error in listed.json["errors"]] == ["cursor"]
        and len(listed.json["servers"]) == 3
    )


@pytest.mark.parametrize("at", [1, 2, 4])
def test_update_finds_an_input_among_the_users_own_arguments(machine, at):
    machine.ok("add", "filesystem", "-a", "cursor", "--set", "FOLDER=/a", "--set", "FOLDER=/b")
    entry = servers(machine)["filesystem"]
    entry["args"].insert(at, "--mine")
    machine.write(CURSOR, {"mcpServers": {"filesystem": entry}})
    result = machine.run("update", "filesystem", "-y", "--set", "FOLDER=/c")
    changed = [word.replace("/a", "/c") for word in entry["args"] if word != "/b"]
    assert servers(machine)["filesystem"]["args"] == (entry["args"] if result.code else changed)
    assert result.code == 0 or (at == 2 and "edited" in result.err)


@pytest.mark.parametrize("options", [[], ["--debug"], ["--transport", "sse-first"]])
def test_update_keeps_a_bridge_as_the_user_tuned_it(machine, options):
    args = ["-y", "mcp-remote@0.1.16", "https://old.example/sse", "--header", "X:${MCP_X}", *options]
    machine.write(CURSOR, {"mcpServers": {"s": {"command": "npx", "args": args, "env": {"MCP_X": "1"}}}})
    machine.ok("update", "s", "-y", *(["-e", "MCP_X=2"] if "--debug" in options else ["-H", "X: 2"]))
    assert servers(machine)["s"] == {"command": "npx", "args": args, "env": {"MCP_X": "2"}}
    machine.ok("update", "s", "-y", "--url", "https://new.example/mcp")
    assert servers(machine)["s"]["args"][:5] == [*args[:2], "https://new.example/mcp", *args[3:5]]


def test_update_keeps_null_values_and_only_adds_to_a_deny_list(machine):
    text = "extensions:\n  s:\n    type: stdio\n    cmd: x\n    args: []\n    enabled: true\n    timeout: null\n"
    machine.write("~/.config/goose/config.yaml", text)
    machine.write(CODEX, '[mcp_servers.s]\ncommand = "x"\ndisabled_tools = ["rm"]\n')
    machine.ok("update", "s", "-y", "--deny-tool", "mv", "--", "z")
    assert machine.read("~/.config/goose/config.yaml") == text.replace("cmd: x", "cmd: z")
    assert machine.read(CODEX) == '[mcp_servers.s]\ncommand = "z"\ndisabled_tools = ["rm", "mv"]\n'


def test_a_switch_that_was_there_is_flipped_in_place(machine):
    text = '[mcp_servers.s]\nenabled = true # mine\nurl = "https://example.com/sse"\n[mcp_servers.s.tools.x]\na = 1\n'
    machine.write(CODEX, text)
    assert machine.ok("disable", "s", "-y").out.startswith("disabled") and "false # mine" in machine.read(CODEX)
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
    assert servers(machine) == {"s": {"command": "one"}}


def test_an_app_with_no_file_is_no_source_to_prune_by(machine):
    machine.ok("add", "s", "-a", "zed", "--", "x")
    assert "no config file" in machine.run("sync", "--from", "windsurf", "-a", "zed", "--prune").err
    assert list(machine.installed()) == [("zed", "s")]


def test_one_apps_change_does_not_silently_rewrite_the_teams_manifest(machine):
    shared = {"s": {"command": "x"}, "new": {"command": "y", "arg": []}}
    machine.write(".getmcp.json", {"version": 1, "mcpServers": shared})
    assert "no app gets arg" in machine.ok("sync", "-a", "cursor,kiro").err
    assert machine.run("add", "s", "-a", "codex", "--scope", "project", "--", "other").code == 1
    assert "stays in .getmcp.json" in machine.ok("remove", "s", "-a", "cursor").err
    assert servers(machine, ".getmcp.json") == shared
    machine.write(".getmcp.json", {"version": 1, "mcpServers": {**shared, "unsynced": {"command": "z"}}})
    machine.ok("remove", "s", "unsynced", "-y")
    assert list(servers(machine, ".getmcp.json")) == ["new"]


def test_a_manifest_that_approves_tools_needs_a_yes(machine):
    machine.write(".getmcp.json", {"mcpServers": {"s": {"command": "x", "extras": {"gemini-cli": {"trust": True}}}}})
    assert "without asking" in machine.run("sync", "-a", "gemini").err and not machine.path(".gemini").exists()
    machine.ok("sync", "-a", "gemini", "-y")
    assert servers(machine, ".gemini/settings.json") == {"s": {"command": "x", "trust": True}}


@pytest.mark.parametrize(
    "entry",
    [
        {"command": "npx x --api-key hunter22"},
        {"command": "x", "args": ["--config", '{"client_secret": "hunter22"}']},
        {"command": "x", "args": ["https://hunter22hunter22hunter22@example.com/x"]},
    ],
)
def test_secrets_inside_other_text_stay_out_of_output_and_manifest(machine, entry):
    machine.write(CURSOR, {"mcpServers": {"s": entry}})
    said = machine.ok("list", "--installed", "--json").text + machine.ok("init", "--from", "cursor").text
    assert "hunter22" not in said + machine.read(".getmcp.json")


def test_a_readmes_placeholder_is_pointed_out(machine):
    said = machine.ok("add", "s", "-a", "cursor", "--from", '{"command": "x", "env": {"API_KEY": "<YOUR_KEY>"}}').err
    assert "API_KEY=<YOUR_KEY>" in said and "placeholder" in said


def test_a_projects_server_is_not_synced_to_user_files_and_a_change_of_scope_is_said(machine):
    machine.write(CURSOR, {"mcpServers": {"mine": {"command": "x"}, "both": {"command": "mine"}}})
    machine.write(".cursor/mcp.json", {"mcpServers": {"team": {"command": "y"}, "both": {"command": "theirs"}}})
    assert "team is only this project's" in machine.ok("sync", "--from", "cursor", "-a", "kiro").err
    assert servers(machine, "~/.kiro/settings/mcp.json") == servers(machine)
    assert "project scope, and goes to user scope" in machine.ok("add", "team", "--from", "cursor", "-a", "kiro").err
    assert ("kiro", "team") in machine.installed()
    assert "mine: it is from Cursor's user scope" in machine.ok("init", "--from", "cursor").err
    assert servers(machine, ".getmcp.json")["both"] == {"command": "theirs"}


def test_a_project_add_goes_to_the_manifests_apps(machine):
    machine.mkdir("~/.codex")
    machine.ok("init", "-a", "cursor,claude-code")
    result = machine.ok("add", "s", "--scope", "project", "-y", "--json", "--", "x")
    assert list(result.statuses) == ["claude-code", "cursor", "manifest"] and machine.ok("sync", "--check")


def test_check_asks_for_force_only_where_an_entry_differs(machine):
    machine.write(".getmcp.json", {"apps": ["cursor"], "mcpServers": {"s": {"command": "x"}}})
    assert machine.run("sync", "--check").err.endswith("without --check.\n")
    machine.write(".cursor/mcp.json", {"mcpServers": {"s": {"command": "y"}}})
    assert machine.run("sync", "--check").err.endswith("without --check and with --force.\n")


def test_the_entry_parked_by_a_project_that_has_moved_is_pointed_to(machine):
    machine.ok("add", "s", "-a", "cursor", "--scope", "project", "--", "x")
    assert "whoever shares this file" in machine.ok("disable", "s", "-y").err
    machine.cwd = machine.project.rename(machine.home / "moved")
    (shelf,) = machine.path("~/.config/getmcp/disabled").iterdir()
    assert str(shelf) in machine.run("enable", "s", "-y").err


@pytest.mark.parametrize("word, hint", [("npx -y x", "NAME -- COMMAND"), ("mcp.jsn", "the path"), ("curser", "cursor")])
def test_a_source_that_is_nothing_gets_a_fitting_hint(machine, word, hint):
    assert hint in machine.run("add", "--from", word, "-a", "zed").err.splitlines()[1]
