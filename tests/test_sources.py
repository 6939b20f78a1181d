"""add --from: snippets, files and other apps."""

import json

import pytest
from support import CLINE, CODEX, CURSOR, GEMINI, GOOSE, VSCODE, ZED, Terminal

ENTRY = '{"command": "npx", "args": ["x"], "env": {"K": "v"}}'
PROMPTED = {
    "inputs": [{"type": "promptString", "id": "api-token", "password": True}, {"type": "promptString", "id": "unused"}],
    "servers": {"s": {"command": "x", "args": ["${userHome}"], "env": {"T": "${input:api-token}"}}},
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
    machine.write(VSCODE, {"inputs": [{"id": "mine"}]})
    words = ["add", "--from", json.dumps(PROMPTED), "-a", "vscode,kiro"]
    assert "--set API_TOKEN=" in machine.run(*words).err
    machine.ok(*words, "--set", "api-token=abc")
    code = machine.json(VSCODE)
    assert code["inputs"] == [{"id": "mine"}, PROMPTED["inputs"][0]]
    assert code["servers"]["s"]["env"] == {"T": "${input:api-token}"}
    resolved = {"command": "x", "args": [str(machine.home)], "env": {"T": "abc"}}
    assert machine.servers("~/.kiro/settings/mcp.json") == {"s": resolved}
    assert set(machine.ok(*words, "--json").statuses.values()) == {"unchanged"}


def test_tool_lists_and_timeouts_travel_but_approval_and_disabled_servers_do_not(machine):
    entry = {"command": "x", "timeout": 30, "disabledTools": ["rm"], "alwaysAllow": ["ls"]}
    machine.write(
        "~/.config/Code/User/globalStorage/rooveterinaryinc.roo-cline/settings/mcp_settings.json",
        {"mcpServers": {"s": entry, "off": {"command": "y", "disabled": True}}},
    )
    said = machine.run("add", "--from", "roo-code", "-a", "gemini,cline").err
    machine.ok("add", "--from", "roo-code", "-a", "cline", "--unset", "denyTools")
    assert machine.servers(GEMINI) == {"s": {"command": "x", "excludeTools": ["rm"], "timeout": 30000}}
    assert machine.servers(CLINE)["s"]["autoApprove"] == []
    assert "alwaysAllow" in said
    assert "it is disabled in Roo Code" in said
    assert "Cline has no deny list" in said


def test_a_projects_server_is_not_synced_to_user_files_unless_named(machine):
    machine.write(CURSOR, {"mcpServers": {"mine": {"command": "x"}, "both": {"command": "mine"}}})
    machine.write(".cursor/mcp.json", {"mcpServers": {"team": {"command": "y"}, "both": {"command": "theirs"}}})
    assert "is only this project's" in machine.ok("sync", "--from", "cursor", "-a", "kiro").err
    assert machine.servers("~/.kiro/settings/mcp.json") == machine.servers()
    machine.ok("add", "team", "--from", "cursor", "-a", "kiro", "-y")
    assert ("kiro", "team") in machine.installed()
    machine.ok("init", "--from", "cursor")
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
    machine.write("~/.continue/config.yaml" if app == "continue" else GOOSE, text)
    machine.ok("add", "--from", app, "-a", "cursor")
    assert machine.servers() == {"s": {"url": "https://example.com", "headers": {"Authorization": "Bearer hush"}}}


@pytest.fixture
def messy(machine):
    machine.env["KEY"] = "value"
    machine.ok("add", "same", "-a", "cursor,zed", "--inline-secrets", "-e", "K=${KEY}", "--", "cat")
    machine.ok("add", "only", "-a", "codex", "--", "true")
    machine.ok("add", "odd", "-a", "cursor", "--", "cat", "one")
    machine.ok("add", "odd", "-a", "zed", "--", "cat", "two")
    return machine


def test_from_can_be_repeated(messy):
    messy.ok("add", "--from", "codex", "--from", json.dumps({"x": {"command": "cat"}}), "-a", "kiro")
    assert list(messy.servers("~/.kiro/settings/mcp.json")) == ["only", "x"]


def test_from_all_leaves_out_what_the_apps_disagree_about(messy):
    result = messy.run("sync", "--from", "all", "-y", "--prune", "--inline-secrets", "--json")
    (failed,) = [change for change in result.json["changes"] if change["status"] == "failed"]
    assert (result.code, failed["server"], failed["code"]) == (1, "odd", "conflict")
    assert "Cursor; Zed" in failed["notes"][0]
    names = {
        app: sorted(name for other, name in messy.installed() if other == app) for app in ("cursor", "zed", "codex")
    }
    assert names == {"cursor": ["odd", "only", "same"], "zed": ["odd", "only", "same"], "codex": ["only", "same"]}


def test_from_all_asks_on_a_terminal(messy):
    terminal = Terminal(messy, "sync", "--from", "all")
    terminal.answer("Zed: cat two", "")
    terminal.answer("Take odd", "zed\r")
    terminal.answer("Give every app", "\r")
    terminal.answer("Write its value into their files?", "y\r")
    assert terminal.finish() == 0
    assert [item["config"]["args"] for (_, name), item in messy.installed().items() if name == "odd"] == [["two"]] * 3


def test_prune_from_all_needs_every_app_to_be_readable(messy):
    messy.write(CODEX, "[broken")
    assert messy.run("sync", "--from", "all", "-y", "--prune").code == 1
    assert len(messy.json(ZED)["context_servers"]) == 2


def test_standard_input_has_a_limit(machine):
    assert "16 MiB" in machine.run("add", "--from", "-", "-a", "cursor", stdin=" " * ((16 << 20) + 1)).err
