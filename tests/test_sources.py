"""add --from: snippets, files and other apps."""

import json

import pytest
from support import CURSOR

ENTRY = '{"command": "npx", "args": ["x"], "env": {"K": "v"}}'
PROMPTED = {
    "inputs": [{"type": "promptString", "id": "api-token", "password": True}, {"type": "promptString", "id": "unused"}],
    "servers": {
        "s": {"command": "x", "args": ["${workspaceFolder}", "${userHome}"], "env": {"T": "${input:api-token}"}}
    },
}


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
    assert machine.servers() == {"s": json.loads(ENTRY)}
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
    assert result.code
    assert said in result.err
    assert machine.snapshot() == before


def test_vs_code_inputs_are_kept_for_it_and_answered_for_others(machine):
    machine.write("~/.config/Code/User/mcp.json", {"inputs": [{"id": "mine"}]})
    words = ["add", "--from", json.dumps(PROMPTED), "-a", "vscode,kiro"]
    assert "--set API_TOKEN=" in machine.run(*words).err
    machine.ok(*words, "--set", "api-token=abc")
    code = machine.json("~/.config/Code/User/mcp.json")
    assert code["inputs"] == [{"id": "mine"}, PROMPTED["inputs"][0]]
    assert code["servers"]["s"]["env"] == {"T": "${input:api-token}"}
    resolved = {"command": "x", "args": [str(machine.project), str(machine.home)], "env": {"T": "abc"}}
    assert machine.servers("~/.kiro/settings/mcp.json") == {"s": resolved}
    assert set(machine.ok(*words, "--json").statuses.values()) == {"unchanged"}


def test_tool_lists_and_timeouts_travel_but_approval_and_disabled_servers_do_not(machine):
    entry = {"command": "x", "timeout": 30, "disabledTools": ["rm"], "alwaysAllow": ["ls"]}
    machine.write(".roo/mcp.json", {"mcpServers": {"s": entry, "off": {"command": "y", "disabled": True}}})
    said = machine.ok("add", "--from", "roo-code", "-a", "gemini,cline").err
    assert machine.servers("~/.gemini/settings.json") == {
        "s": {"command": "x", "excludeTools": ["rm"], "timeout": 30000}
    }
    assert machine.servers("~/.cline/data/settings/cline_mcp_settings.json")["s"]["autoApprove"] == []
    assert "alwaysAllow" in said
    assert "off is disabled" in said
    assert "no tool deny list" in said


def test_a_readmes_placeholder_is_pointed_out_before_consent(machine):
    machine.mkdir("~/.cursor")
    said = machine.run("add", "s", "--from", '{"command": "x", "env": {"API_KEY": "<YOUR_KEY>"}}').err
    assert "API_KEY=<YOUR_KEY>" in said and said.index("placeholder") < said.index("no terminal to ask on")


def test_a_projects_server_is_not_synced_to_user_files_and_a_change_of_scope_is_said(machine):
    machine.write(CURSOR, {"mcpServers": {"mine": {"command": "x"}, "both": {"command": "mine"}}})
    machine.write(".cursor/mcp.json", {"mcpServers": {"team": {"command": "y"}, "both": {"command": "theirs"}}})
    assert "team is only this project's" in machine.ok("sync", "--from", "cursor", "-a", "kiro").err
    assert machine.servers("~/.kiro/settings/mcp.json") == machine.servers()
    assert "project scope, and goes to user scope" in machine.ok("add", "team", "--from", "cursor", "-a", "kiro").err
    assert ("kiro", "team") in machine.installed()
    assert "mine: it is from Cursor's user scope" in machine.ok("init", "--from", "cursor").err
    assert machine.servers(".getmcp.json")["both"] == {"command": "theirs"}


@pytest.mark.parametrize(
    "word, hint", [("./server --stdio", "NAME -- COMMAND"), ("mcp.jsn", "the path"), ("curser", "cursor")]
)
def test_a_source_that_is_nothing_gets_a_fitting_hint(machine, word, hint):
    assert hint in machine.run("add", "--from", word, "-a", "zed").err.splitlines()[1]


@pytest.mark.parametrize(
    "app, text",
    [
        ("continue", "mcpServers:\n- {name: s, type: streamable-http, url: 'https://example.com', apiKey: hush}"),
        (
            "goose",
            "extensions:\n  s: {type: streamable_http, uri: 'https://example.com', envs: {T: hush},\n"
            "      headers: {Authorization: 'Bearer ${T}'}}",
        ),
    ],
)
def test_a_token_that_an_app_keeps_apart_travels_as_a_header(machine, app, text):
    machine.write("~/.continue/config.yaml" if app == "continue" else "~/.config/goose/config.yaml", text)
    machine.ok("add", "--from", app, "-a", "cursor")
    assert machine.servers() == {"s": {"url": "https://example.com", "headers": {"Authorization": "Bearer hush"}}}
