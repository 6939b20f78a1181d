"""What single apps do in their own way, and the state that they keep outside an entry."""

import json

import pytest
from support import CLAUDE, CLAUDE_SETTINGS, CODEX, CURSOR, DESKTOP, GEMINI, URL, VSCODE

import getmcp

CAT = {"command": "cat"}
VSCODE_USER = "~/.config/Code/User"


def data(machine, name):
    return getmcp.read_config_file(machine.path(name))


def messages(machine, *words, **options):
    return " ".join(item["message"] for item in machine.run("doctor", "--json", *words, **options).json["findings"])


VIBE = f'[[mcp_servers]]\nname = "s"\ntransport = "http"\nurl = "{URL}"\n%s\n[mcp_servers.auth]\n%s\n'


def test_vibes_headers_stay_in_its_auth_table(machine):
    machine.write("~/.vibe/config.toml", VIBE % ("", 'type = "static"\napi_key_env = "T"'))
    machine.ok("update", "s", "-y", "-H", "X: 1")
    (entry,) = data(machine, "~/.vibe/config.toml")["mcp_servers"]
    assert entry["auth"] == {"type": "static", "api_key_env": "T", "headers": {"X": "1"}}
    assert "headers" not in entry
    machine.write("~/.vibe/config.toml", VIBE % ("", 'type = "oauth"'))
    assert "not allowed" in machine.run("update", "s", "-y", "-H", "X: 1").err


def test_headers_beside_vibes_auth_table_are_found_and_moved(machine):
    machine.write("~/.vibe/config.toml", VIBE % ('headers = { X = "1" }', 'type = "static"'))
    assert "not allowed beside 'auth'" in messages(machine)
    machine.ok("update", "s", "-y", "-H", "Y: 2")
    assert data(machine, "~/.vibe/config.toml")["mcp_servers"][0]["auth"]["headers"] == {"X": "1", "Y": "2"}
    assert "All clear" in messages(machine)


def test_kilos_project_file_gets_no_reference(machine):
    where = ("-a", "kilo-code", "--scope", "project")
    assert "passes it on" in machine.ok("add", "s", *where, "-e", "API_KEY=hush", "--", "cat").err
    assert machine.run("add", "t", *where, "-e", "A=${B}", "--", "cat").code == 1
    assert machine.json("kilo.json") == {"mcp": {"s": {"type": "local", "command": ["cat"], "enabled": True}}}


@pytest.mark.parametrize(
    "app, file, root, entry, said",
    [
        (
            "kilo-code",
            "kilo.json",
            "mcp",
            {"type": "local", "command": ["cat"], "environment": {"A": "{env:HOME}"}},
            "forbids",
        ),
        (
            "kilo-code",
            "~/.config/kilo/kilo.json",
            "mcp",
            {"type": "local", "command": ["cat"], "cwd": "/"},
            "ignores 'cwd'",
        ),
        ("droid", "~/.factory/mcp.json", "mcpServers", {**CAT, "timeoutMs": 9000}, "ignores 'timeoutMs'"),
        (
            "vscode",
            f"{VSCODE_USER}/mcp.json",
            "servers",
            {"type": "http", "url": "${env:HOME}/mcp"},
            "starts with a variable",
        ),
        ("vscode", f"{VSCODE_USER}/mcp.json", "servers", {**CAT, "args": ["${workspaceFolder}"]}, "cannot resolve"),
        ("claude-code", CLAUDE, "mcpServers", {"type": "http", "url": URL + "?k=${NPM_TOKEN}"}, "blanks"),
        ("warp", "~/.warp/.mcp.json", "mcpServers", {**CAT, "env": {"A": "C:\\x"}}, "backslash"),
        ("mcporter", "~/.mcporter/mcporter.json", "mcpServers", {**CAT, "env": {"A": "x-${HOME}"}}, "as plain text"),
        ("crush", "~/.config/crush/crush.json", "mcp", {"type": "stdio", **CAT, "args": ["${HOME}"]}, "as plain text"),
        ("cursor", CURSOR, "mcpServers", {"url": URL, "auth": {"scopes": ["read"]}}, "every server in the file"),
        ("cursor", CURSOR, "mcpServers", {"command": "/opt/My App/demo"}, "splits a command"),
        ("amazon-q", "~/.aws/amazonq/mcp.json", "mcpServers", {**CAT, "env": {"A": "${env:HOME}"}}, "its CLI"),
    ],
)
def test_what_an_earlier_release_wrote_wrongly_is_reported_and_can_be_changed(machine, app, file, root, entry, said):
    machine.write(file, {root: {"s": entry}}).chmod(0o600)
    assert said in messages(machine, "-a", app)
    machine.ok("update", "s", "-a", app, "--timeout", "5000")
    machine.ok("remove", "s", "-a", app)
    assert machine.json(file) == {root: {}}


@pytest.mark.parametrize(
    "app, file, value, written",
    [
        ("grok", "~/.grok/config.toml", "a$$b $HOME", "a$$$$$$$$b $$$$HOME"),
        ("pi", "~/.pi/agent/mcp.json", "!rm $HOME", "$!rm $$HOME"),
        ("mcporter", "~/.mcporter/mcporter.json", "${HOME}/db", "${HOME}/db"),
    ],
)
def test_an_apps_own_escape(machine, app, file, value, written):
    machine.ok("add", "s", "-a", app, "-e", f"A={value}", "--", "cat")
    (servers,) = data(machine, file).values()
    assert servers["s"]["env"] == {"A": written}
    assert machine.installed()[app, "s"]["config"]["env"] == {"A": value}
    assert "All clear" in messages(machine)


def test_vs_code_gets_values_where_its_references_fail_and_its_tilde_travels(machine):
    machine.env["BASE"] = "https://example.com"
    machine.ok("add", "a", "-a", "vscode", "--url", "${BASE}/mcp")
    machine.ok("add", "b", "-a", "vscode", "--", "cat", "-u", "~/x")
    assert machine.run("add", "c", "-a", "vscode", "--", "cat", "${workspaceFolder}").code == 1
    servers = machine.json(f"{VSCODE_USER}/mcp.json")["servers"]
    assert (servers["a"]["url"], servers["b"]["args"]) == (URL, ["-u", "~/x"])
    machine.ok("add", "b", "--from", "vscode", "-a", "claude-code")
    assert machine.servers(CLAUDE)["b"]["args"][1] == f"{machine.home}/x"


@pytest.mark.parametrize("app", ["claude-desktop", "warp"])
def test_on_windows_an_argument_that_cmd_would_cut_is_refused(machine, app):
    words = ("add", "s", "-a", app, "--", "npx", "-y", "demo", "https://example.com/?a=1&read_only=true")
    assert "cmd.exe" in machine.run(*words, platform="windows").err
    machine.ok(*words)


def test_on_windows_claude_desktop_gets_cmd_for_an_argument_with_a_space(machine):
    machine.ok("add", "s", "-a", "claude-desktop", "--", "npx", "demo", "a b", platform="windows")
    machine.ok("add", "t", "-a", "claude-desktop", "--", "node", "a&b", platform="windows")
    assert machine.servers("~/AppData/Roaming/Claude/claude_desktop_config.json") == {
        "s": {"command": "cmd", "args": ["/c", "npx", "demo", "a b"]},
        "t": {"command": "node", "args": ["a&b"]},
    }


def test_the_bridge_carries_a_deny_list_and_a_proxy(machine):
    options = ("--deny-tool", "rm", "-e", "HTTPS_PROXY=http://proxy:1", "-e", "NODE_EXTRA_CA_CERTS=/ca.pem")
    assert (
        "Codex connects by itself" in machine.ok("add", "s", "-a", "claude-desktop,codex", "--url", URL, *options).err
    )
    assert machine.servers(DESKTOP)["s"] == {
        "command": "npx",
        "args": [
            "-y",
            "--prefer-offline",
            "mcp-remote@0.18.3",
            URL,
            "--protocol",
            "auto",
            "--enable-proxy",
            "--ignore-tool",
            "rm",
        ],
        "env": {"HTTPS_PROXY": "http://proxy:1", "NODE_EXTRA_CA_CERTS": "/ca.pem"},
    }
    config = machine.installed()["claude-desktop", "s"]["config"]
    assert (config["url"], config["denyTools"]) == (URL, ["rm"])


def test_an_app_that_cannot_say_sse_does_not_overrule_one_that_can(machine):
    machine.ok("add", "s", "-a", "cursor,claude-code", "--url", "https://example.com/events", "--transport", "sse")
    assert machine.ok("sync", "--from", "cursor", "-a", "claude-code", "--force", "--json").statuses == {
        "claude-code": "unchanged"
    }


def test_the_bridge_runs_a_headers_command(machine):
    said = machine.ok("add", "s", "-a", "claude-desktop", "--url", URL, "--headers-command", "mint --json").err
    assert "dropped" not in said
    assert machine.servers(DESKTOP)["s"]["args"][3:6] == [URL, "--header-command", "mint --json"]
    assert machine.installed()["claude-desktop", "s"]["config"]["headersCommand"] == "mint --json"


@pytest.mark.parametrize(
    "app, keys",
    [
        ("cursor", {"auth": {"CLIENT_ID": "demo", "scopes": ["read", "write"]}}),
        ("kilo-code", {"oauth": {"clientId": "demo", "scope": "read write", "callbackPort": 8123}}),
        ("grok", {"oauth_client_id": "demo", "oauth_scopes": ["read", "write"]}),
        ("lmstudio", {"auth": {"CLIENT_ID": "demo"}}),
    ],
)
def test_an_apps_own_oauth_keys(machine, app, keys):
    options = ("--client-id", "demo", "--oauth-scope", "read", "--oauth-scope", "write", "--callback-port", "8123")
    (change,) = machine.ok("add", "s", "-a", app, "--json", "--url", URL, *options).json["changes"]
    (servers,) = data(machine, change["path"]).values()
    assert keys.items() <= servers["s"].items()
    assert machine.installed()[app, "s"]["config"]["oauth"]["clientId"] == "demo"


@pytest.mark.parametrize("app, file", [("cursor", CURSOR), ("jan", "~/.local/share/Jan/data/mcp_config.json")])
def test_a_working_folder_is_kept(machine, app, file):
    machine.ok("add", "s", "-a", app, "--cwd", machine.project, "--", "cat")
    assert machine.servers(file)["s"]["cwd"] == str(machine.project)


def test_auggie_is_given_no_argument_that_its_shell_would_split(machine):
    assert "shell" in machine.run("add", "s", "-a", "auggie", "--", "cat", "a b").err
    assert not machine.installed()


# -- Cursor


def test_cursor_gets_scopes_only_beside_a_client_id(machine):
    said = machine.ok("add", "s", "-a", "cursor", "--url", URL, "--oauth-scope", "read").err
    assert machine.servers() == {"s": {"url": URL}}
    assert "scope" in said


@pytest.mark.parametrize(
    "entry",
    [{"url": URL, "auth": {"scopes": ["read"]}}, {"type": "streamable-http", "url": URL}, {**CAT, "env": {"A": 1}}],
)
def test_one_bad_entry_costs_cursor_its_file(machine, entry):
    machine.write(CURSOR, {"mcpServers": {"sound": CAT, "bad": entry}})
    (finding,) = machine.run("doctor", "--json").json["findings"]
    assert (finding["level"], finding["server"]) == ("error", "bad")
    assert "every server in the file" in finding["message"]


def test_cursor_takes_comments(machine):
    machine.write(CURSOR, '// Mine\n{"mcpServers": {"s": {"command": "cat"}}}\n')
    assert "All clear" in messages(machine)


def test_cursor_is_given_no_lone_command_that_it_would_split(machine):
    program = machine.write("~/My App/demo", "#!/bin/sh\n")
    program.chmod(0o755)
    machine.ok("add", "s", "-a", "cursor", "--", program)
    assert machine.servers()["s"] == {"command": "env", "args": [str(program)]}
    assert machine.ok("add", "s", "-a", "cursor", "--json", "--", program).statuses == {"cursor": "unchanged"}


def test_cursor_expands_a_plain_reference(machine):
    assert "expand" in machine.run("add", "s", "-a", "cursor", "--", "cat", "$${HOME}").err
    assert not machine.installed()
    machine.write(CURSOR, {"mcpServers": {"s": {**CAT, "args": ["${HOME}"]}}})
    assert "passes ${HOME} on as plain text" not in messages(machine)


def test_a_folder_variable_for_cursor_comes_with_its_limit(machine):
    said = machine.ok("add", "s", "-a", "cursor", "--scope", "project", "--", "cat", "${workspaceFolder}/x").err
    assert machine.servers(".cursor/mcp.json")["s"]["args"] == ["${workspaceFolder}/x"]
    assert "only in its editor" in said


# -- The files that VS Code shares with other apps

SHARED = [("user", "~/.copilot/mcp-config.json", VSCODE), ("project", ".mcp.json", ".vscode/mcp.json")]


@pytest.mark.parametrize("scope, shared, own", SHARED)
def test_vs_code_reads_another_apps_file_and_never_writes_it(machine, scope, shared, own):
    where = ("-a", "vscode", "--scope", scope)
    machine.mkdir(VSCODE_USER)
    before = machine.write(shared, {"mcpServers": {"s": {"type": "http", "url": URL}}}).read_text()
    assert machine.installed(*where)["vscode", "s"]["config"]["url"] == URL
    assert machine.ok("add", "s", *where, "--json", "--url", URL).statuses == {"vscode": "added"}
    changes = machine.run("remove", "s", *where, "--json").json["changes"]
    assert [(change["status"], change.get("code")) for change in changes] == [
        ("removed", None),
        ("failed", "read-only"),
    ]
    assert machine.read(shared) == before


def test_sync_from_vs_code_finds_a_shared_entry(machine):
    machine.mkdir(VSCODE_USER)
    machine.write("~/.copilot/mcp-config.json", {"mcpServers": {"s": {"type": "http", "url": URL}}})
    machine.ok("sync", "--from", "vscode", "-a", "cursor", "-y")
    assert machine.servers() == {"s": {"url": URL}}


@pytest.mark.parametrize("other, scope, shared, own", [("copilot-cli", *SHARED[0]), ("claude-code", *SHARED[1])])
def test_one_add_for_vs_code_and_an_app_whose_file_it_reads_writes_both(machine, other, scope, shared, own):
    machine.ok("add", "s", "-a", f"vscode,{other}", "--scope", scope, "--", "cat")
    assert list(machine.servers(shared)) == list(machine.json(own)["servers"]) == ["s"]
    assert len(machine.run("list", "--installed", "--json", "-a", "vscode").json["servers"]) == 1
    machine.ok("remove", "s", "-a", f"vscode,{other}")


# -- Policies and reserved names


def is_blocked(machine, app, **options):
    findings = machine.run("doctor", "--json", "-a", app, **options).json["findings"]
    return any(finding["code"] == "blocked" for finding in findings)


@pytest.mark.parametrize(
    "key, pattern, expected",
    [
        ("allowedMcpServers", "https://example.com", False),
        ("allowedMcpServers", "https://example.com/", True),
        ("allowedMcpServers", "https://example.com/MCP", True),
        ("deniedMcpServers", "https://example.com", True),
        ("deniedMcpServers", "https://example.com/MCP", False),
    ],
)
def test_claude_codes_rule_for_an_address(machine, key, pattern, expected):
    machine.write(CLAUDE, {"mcpServers": {"web": {"type": "http", "url": URL}}})
    machine.write(CLAUDE_SETTINGS, {key: [{"serverUrl": pattern}]})
    assert is_blocked(machine, "claude-code") == expected


@pytest.mark.parametrize(
    "app, file, content, expected",
    [
        ("claude-code", "ClaudeCode/managed-settings.d/a.json", {"deniedMcpServers": [{"serverName": "web"}]}, True),
        ("claude-code", "ClaudeCode/managed-settings.json", {"strictPluginOnlyCustomization": ["mcp"]}, True),
        ("claude-code", "ClaudeCode/managed-settings.json", {"strictPluginOnlyCustomization": ["hooks"]}, False),
        ("gemini-cli", "gemini-cli/settings.json", {"mcp": {"allowed": ["we*"]}}, True),
        ("gemini-cli", "gemini-cli/settings.json", {"mcp": {"excluded": ["we*"]}}, False),
        ("gemini-cli", "gemini-cli/settings.json", {"mcp": {"excluded": ["web"]}}, True),
    ],
)
def test_a_managed_files_verdict(machine, app, file, content, expected):
    machine.env.update(dict.fromkeys(("ProgramFiles", "ProgramData"), str(machine.path("~/system"))))
    machine.write(f"~/system/{file}", content)
    machine.ok("add", "web", "-a", app, "--url", URL, platform="windows")
    assert is_blocked(machine, app, platform="windows") == expected


@pytest.mark.parametrize("name", ["claude-in-chrome", "remote-devices", "Claude Preview", "Claude Browser"])
def test_claude_codes_reserved_names(machine, name):
    assert machine.run("add", name, "-a", "claude-code", "--", "cat").code != 0
    assert not machine.installed()
    machine.write(CLAUDE, {"mcpServers": {name: CAT}})
    assert "reserves" in messages(machine)
    machine.ok("remove", name, "-y")
    assert machine.servers(CLAUDE) == {}


# -- State outside the entry

OFF_LISTS = [
    ("gemini-cli", "~/.gemini/mcp-server-enablement.json", {"demo": {"enabled": False}}),
    ("qwen-code", "~/.qwen/settings.json", {"mcp": {"excluded": ["Demo"]}}),
    ("copilot-cli", "~/.copilot/settings.json", {"disabledMcpServers": ["Demo"]}),
    ("grok", "~/.grok/config.toml", {"disabled_mcp_servers": ["Demo"]}),
]


@pytest.mark.parametrize("app, file, marked", OFF_LISTS)
def test_the_apps_own_list_is_the_switch(machine, app, file, marked):
    def is_marked():
        return marked.items() <= data(machine, file).items()

    machine.ok("add", "Demo", "-a", app, "--", "cat")
    machine.ok("disable", "Demo", "-y")
    assert is_marked()
    assert not machine.installed()[app, "Demo"]["enabled"]
    for command in ("enable", "remove"):
        machine.ok(command, "Demo", "-y")
        assert not is_marked()
        machine.ok("undo", "-y")
        assert is_marked()
    machine.ok("undo", "-y")
    assert machine.installed()[app, "Demo"]["enabled"]
    assert not machine.path("~/.config/getmcp/disabled").exists()


def test_a_wildcard_is_read_but_not_cleared(machine):
    machine.write("~/.qwen/settings.json", {"mcp": {"excluded": ["de*"]}, "mcpServers": {"demo": CAT, "other": CAT}})
    assert [item["enabled"] for item in machine.installed().values()] == [False, True]
    assert "'de*'" in machine.run("enable", "demo", "-y").err


def test_claude_codes_lists_are_read_and_cleared(machine):
    lists = {"disabledMcpServers": ["mine", "other"]}
    machine.write(CLAUDE, {"mcpServers": {"mine": CAT}, "projects": {str(machine.project): lists}})
    machine.write(".mcp.json", {"mcpServers": {"team": CAT}})
    machine.write(".claude/settings.local.json", {"disabledMcpjsonServers": ["team", "mine"]})
    assert [item["enabled"] for item in machine.installed().values()] == [False, False]
    machine.ok("enable", "mine", "team", "-y")
    assert machine.json(CLAUDE)["projects"][str(machine.project)] == {"disabledMcpServers": ["other"]}
    assert machine.json(".claude/settings.local.json") == {"disabledMcpjsonServers": ["mine"]}


def test_an_entry_that_was_parked_earlier_comes_back(machine):
    path = machine.write(GEMINI, {"mcpServers": {}})
    parked = {"version": 1, "servers": {"s": {"entry": CAT, "source": "", "hunks": []}}}
    machine.write("~/.config/getmcp/disabled/" + getmcp._parking_name(str(path), ()), parked)
    machine.ok("enable", "s", "-y")
    assert machine.servers(GEMINI) == {"s": CAT}


def test_every_vs_code_profile_is_covered(machine):
    profiles = [
        {"name": "Work", "location": "a1"},
        {"name": "Same", "location": "b2", "useDefaultFlags": {"mcp": True}},
    ]
    machine.write(f"{VSCODE_USER}/globalStorage/storage.json", {"userDataProfiles": profiles})
    for location in ("a1", "b2"):
        machine.write(f"{VSCODE_USER}/profiles/{location}/mcp.json", {"servers": {"s": CAT}})
    said = machine.ok("add", "t", "-a", "vscode", "--", "true").err
    assert ("'Work' was left out" in said, "Same" in said) == (True, False)
    machine.ok("update", "s", "-y", "-e", "A=1")
    assert machine.json(f"{VSCODE_USER}/profiles/a1/mcp.json")["servers"]["s"]["env"] == {"A": "1"}
    machine.ok("remove", "s", "-y")
    assert machine.json(f"{VSCODE_USER}/profiles/a1/mcp.json") == {"servers": {}}
    assert machine.json(f"{VSCODE_USER}/profiles/b2/mcp.json") == {"servers": {"s": CAT}}


# -- Files that the user can move


@pytest.mark.parametrize(
    "app, files, variables, expected",
    [
        ("hermes", {"~/.hermes/active_profile": "work\r\n"}, {}, ".hermes/profiles/work/config.yaml"),
        ("hermes", {"~/.hermes/active_profile": "default\n"}, {}, ".hermes/config.yaml"),
        ("openclaw", {}, {"OPENCLAW_PROFILE": "work"}, ".openclaw-work/openclaw.json"),
        ("codebuddy", {"~/.codebuddy.json": "{}"}, {}, ".codebuddy.json"),
        ("jan", {"~/.config/Jan/settings.json": {"data_folder": "~/ai"}}, {}, "ai/mcp_config.json"),
        ("rovo-dev", {"~/.rovodev/config.yml": "mcp:\n  mcpConfigPath: ~/r.json\n"}, {}, "r.json"),
        ("rovo-dev", {"~/.rovodev/mcp_config.json": "{}"}, {}, ".rovodev/mcp_config.json"),
    ],
)
def test_a_moved_file(machine, app, files, variables, expected):
    machine.env.update(variables)
    for name, content in files.items():
        machine.write(name, content)
    assert machine.ok("apps", "-a", app, "--json").json["apps"][0]["paths"]["user"] == str(machine.home / expected)


def test_json5_that_cannot_be_edited_is_refused_with_the_entry_to_paste(machine):
    machine.write("~/.openclaw/openclaw.json", "{mcp: {}}")
    result = machine.run("add", "s", "-a", "openclaw,cursor", "--json", "--", "cat")
    (refused,) = [change for change in result.json["changes"] if change["status"] == "failed"]
    assert json.loads(refused["notes"][1].partition("paste:")[2]) == {"mcp": {"servers": {"s": CAT}}}
    assert machine.read("~/.openclaw/openclaw.json") == "{mcp: {}}"
    assert machine.servers(CURSOR) == {"s": CAT}
    machine.ok("doctor")


# -- Codex's variables


def test_codexs_variables_as_objects(machine):
    listed = '["A", { name = "B", source = "local" }, { name = "C", source = "remote" }]'
    machine.write(CODEX, f'[mcp_servers.s]\ncommand = "cat"\nenv_vars = {listed}\n')
    assert "env_vars: C" in machine.ok("add", "--from", "codex", "-a", "cursor").err
    assert machine.servers()["s"]["env"] == {"A": "${env:A}", "B": "${env:B}"}
    machine.ok("update", "s", "-a", "codex", "--unset", "A")
    assert listed.replace('"A", ', "") in machine.read(CODEX)
