"""Variables, secrets, names and commands: what reaches an app's entry, and what is refused."""

import pytest
from support import CODEX, GOOSE, SECRET, URL

import getmcp


def written(machine, app, *words, platform="linux"):
    """The entry that an add makes, and its notes."""
    change = machine.ok("add", "s", "-a", app, "--json", *words, platform=platform).json["changes"][0]
    (entries,) = (
        value for value in getmcp.read_config_file(change["path"]).values() if isinstance(value, (dict, list))
    )
    return entries[-1] if isinstance(entries, list) else entries["s"], " ".join(change["notes"])


def refusal(machine, app, *words, name="s", platform="linux"):
    before = machine.snapshot()
    result = machine.run("add", name, "-a", app, *words, platform=platform)
    assert result.code == 1
    assert machine.snapshot() == before
    assert SECRET not in result.text
    return result.err


BEARER, KEYED = ("--url", URL, "-H", "Authorization: Bearer ${T}"), ("--url", URL, "-H", "X-Key: ${T}")


@pytest.mark.parametrize(
    "app, words, expected",
    [
        ("codex", ("-e", "T=${T}", "--", "x"), {"env_vars": ["T"]}),
        ("codex", BEARER, {"bearer_token_env_var": "T"}),
        ("codex", KEYED, {"env_http_headers": {"X-Key": "T"}}),
        ("codex", (*BEARER, "--transport", "sse"), {"env": {"MCP_AUTHORIZATION": "Bearer "}, "env_vars": ["T"]}),
        ("goose", ("-e", "T=${T}", "--", "x"), {"env_keys": ["T"], "args": []}),
        ("goose", BEARER, {"headers": {"Authorization": "Bearer ${T}"}, "env_keys": ["T"]}),
        ("kimi-code", BEARER, {"bearerTokenEnvVar": "T"}),
        ("mistral-vibe", KEYED, {"api_key_env": "T", "api_key_header": "X-Key", "api_key_format": "{token}"}),
        ("claude-code", ("--", "x", "${T:-d}"), {"args": ["${T:-d}"]}),
        ("cursor", ("--scope", "project", "-e", "T=${T:-}", "--", "x"), {"env": {"T": "${env:T}"}}),
        ("codex", ("--scope", "project", "-e", "T=${T:-}", "--", "x"), {"env_vars": ["T"], "env": None}),
        ("codex", ("--url", URL, "-H", "Authorization: Bearer ${T:-}"), {"bearer_token_env_var": "T"}),
        ("vscode", ("--scope", "project", "--", "x", "${workspaceFolder}"), {"args": ["${workspaceFolder}"]}),
        ("gemini-cli", ("-e", "P=pa$word", "--", "x"), {"env": {"P": "pa\\$word"}}),
        ("zed", ("--", "x", "$${T}"), {"args": ["${T}"]}),
        ("cursor", ("-e", "K=a=b", "--", "x", "--yes", 'q"\\'), {"env": {"K": "a=b"}, "args": ["--yes", 'q"\\']}),
        ("cursor", ("--url", URL, "-H", "X: a: b"), {"headers": {"X": "a: b"}}),
        (
            "gemini-cli",
            ("--allow-tool", "a,b", "--deny-tool", "c", "--", "x"),
            {"includeTools": ["a", "b"], "excludeTools": ["c"]},
        ),
        (
            "codex",
            ("--allow-tool", "a", "--deny-tool", "c", "--", "x"),
            {"enabled_tools": ["a"], "disabled_tools": ["c"]},
        ),
        ("goose", ("--allow-tool", "a,b", "--deny-tool", "b", "--", "x"), {"available_tools": ["a"]}),
        (
            "codex",
            ("--extra", "codex.required=true", "--extra", 'codex.env_vars=["A"]', "--", "x"),
            {"required": True, "env_vars": ["A"]},
        ),
        (
            "claude-desktop",
            ("--url", "http://box.example/mcp"),
            {
                "args": [
                    "-y",
                    "--prefer-offline",
                    "mcp-remote@0.18.3",
                    "http://box.example/mcp",
                    "--allow-http",
                    "--protocol",
                    "auto",
                ]
            },
        ),
    ],
)
def test_each_apps_own_way_and_a_second_add_changes_nothing(machine, app, words, expected):
    entry, notes = written(machine, app, *words)
    assert {key: entry.get(key) for key in expected} == expected
    assert "dropped" not in notes
    assert machine.ok("add", "s", "-a", app, "--json", *words).statuses == {app: "unchanged"}


@pytest.mark.parametrize(
    "app, words, note",
    [
        ("cursor", ("--timeout", "5000", "--", "x"), "no timeout"),
        ("roo-code", ("--timeout", "9000000", "--", "x"), "became 3600 s"),
        ("goose", ("--timeout", "1500", "--", "x"), "became 2 s"),
        ("codex", ("--", "x", "${HOME}"), "its current value was written"),
        ("cursor", ("--", "x", "${T:-}"), "T needs to be set"),
        ("codex", ("-e", "T=${T:-}", "--", "x"), "T needs to be set"),
        ("codex", ("--url", URL, "-H", "Authorization: Bearer ${T:-}"), "T needs to be set"),
    ],
)
def test_what_an_app_cannot_express_is_said(machine, app, words, note):
    assert note in written(machine, app, *words)[1]


@pytest.mark.parametrize(
    "app, words, reason",
    [
        ("claude-desktop", ("-e", "K=${UNSET}", "--", "x"), "UNSET is not set"),
        ("crush", ("--", "x", "$(id)"), "would expand or run"),
        ("opencode", ("--", "x", "{file:/etc/hosts}"), "would expand or run"),
        ("qwen-code", ("--", "x", "a$PATH"), "would expand or run"),
        ("warp", ("--", "x", "$${T}"), "would expand or run"),
        ("kiro", ("--url", "http://box.example/mcp"), "only on localhost"),
        ("trae", ("--", "/my apps/x"), "no spaces"),
        ("codex", ("--extra", "codex.required=1", "--", "x"), "true or false"),
        ("codex", ("--extra", "codex.bearer_token_env_var=T", "--", "x"), "not allowed in a stdio entry"),
        ("goose", ("--extra", "goose.cmd=y", "--", "x"), "part of the server itself"),
        ("claude-code", ("--cwd", "/srv", "--", "x"), "no working directory"),
        ("goose", ("-e", "PYTHONPATH=.", "--", "x"), "does not pass the variable PYTHONPATH on"),
        ("claude-code", ("--url", URL, "-H", "X-User: \u0141ukasz"), "beyond Latin-1"),
        ("claude-desktop", ("--url", URL, "-H", "X-User: \u0141ukasz"), "beyond Latin-1"),
        ("gemini-cli", ("--url", "https://ann:${PASSWORD}@example.com/mcp"), "no login in a URL"),
        ("vscode", ("--url", URL + "?q=a%26b"), "decodes the escapes"),
        ("cursor", ("--absolute", "--", "no-such-program"), "cannot find"),
        ("cline", ("--scope", "project", "--", "x"), "no project file"),
        ("zed", ("--scope", "project", "-e", f"API_KEY={SECRET}", "--", "x"), "--inline-secrets"),
        ("codex", ("--scope", "project", "--", "x", "--token", SECRET), "--inline-secrets"),
        (
            "cursor",
            ("--scope", "project", "--extra", f'cursor.auth={{"CLIENT_SECRET": "{SECRET}"}}', "--", "x"),
            "secret",
        ),
    ],
)
def test_refusals(machine, app, words, reason):
    assert reason in refusal(machine, app, *words)


@pytest.mark.parametrize(
    "words, warning",
    [
        (("--url", URL, "-H", "Authorization: Bearer "), "Authorization has no token"),
        (("--url", URL, "-H", "Authorization: Bearer $TOKEN"), "Authorization has $NAME"),
        (("--url", URL, "-H", "X-Team: caf\u00e9"), "X-Team is not ASCII"),
        (("--", "npx -y x"), "it has its arguments in it"),
        (("--", "x", "--dry-run"), "--dry-run stands after --"),
        (BEARER, ""),
        (("-e", "SCHEME=Bearer", "--", "cat", "run", "image", "sh", "-c", "$HOME/x"), ""),
        (("-e", "P=pa$WORD", "--", "sh", "-c", "$HOME/x"), ""),
    ],
)
def test_a_likely_slip_is_written_with_a_warning(machine, words, warning):
    said = machine.ok("add", "s", "-a", "cursor", *words).err
    assert warning in said
    assert ("warning" in said) == bool(warning)


def test_opencode_gets_no_reference_that_would_break_its_file(machine):
    machine.env["V"] = 'a"b'
    assert "would break" in refusal(machine, "opencode", "-e", "K=${V}", "--", "x")


def test_names_that_an_app_rejects(machine):
    assert "only letters" in refusal(machine, "codex", "--", "x", name="a b")
    assert "reserves" in refusal(machine, "claude-code", "--", "x", name="workspace")
    machine.write(GOOSE, "extensions:\n  memory: {type: builtin, enabled: true}\n")
    assert "own entries" in refusal(machine, "goose", "--force", "--", "x", name="memory")
    machine.ok("add", "@s/a.b", "-a", "goose,codex", "--", "x")
    assert '[mcp_servers."@s/a.b"]' in machine.read(CODEX)
    assert "cannot tell" in refusal(machine, "goose", "--", "x", name="@s/a:b")
    assert sorted(machine.installed()) == [("codex", "@s/a.b"), ("goose", "@s/a.b")]


@pytest.mark.parametrize(
    "words, expected",
    [
        (
            ("-e", f"API_KEY={SECRET}", "-e", "MAX_TOKENS=9", "--", "x"),
            {"env": {"API_KEY": "${API_KEY}", "MAX_TOKENS": "9"}},
        ),
        (("-e", f"DB=pg://u:{SECRET}@h/d", "--", "x"), {"env": {"DB": "${DB}"}}),
        (("--", "x", "--token", SECRET, "--keyword", "k"), {"args": ["--token", "${S_TOKEN}", "--keyword", "k"]}),
        (("--", "x", f"--api-key={SECRET}"), {"args": ["--api-key=${S_API_KEY}"]}),
        (("--", "x", f"pg://u:{SECRET}@h/d"), {"args": ["pg://u:${S_SECRET}@h/d"]}),
        (("--url", f"{URL}?apiKey={SECRET}&v=1"), {"url": URL + "?apiKey=${S_APIKEY}&v=1"}),
        (("--url", URL, "-H", f"Authorization: Bearer {SECRET}"), {"headers": {"Authorization": "Bearer ${S_TOKEN}"}}),
    ],
)
def test_a_project_file_gets_a_reference_in_place_of_a_secret(machine, words, expected):
    entry = written(machine, "claude-code", "--scope", "project", *words)[0]
    assert {key: entry[key] for key in expected} == expected
    assert not any(SECRET.encode() in (content or b"") for content in machine.snapshot().values())


def test_two_projects_servers_never_share_a_variable_for_different_secrets(machine):
    for name in ("a", "b", "a", "b"):
        said = machine.ok(
            "add", name, "--config", ".mcp.json", "-a", "claude-code", "-e", f"API_KEY={name}{SECRET}", "--", "x"
        ).out
    assert [entry["env"]["API_KEY"] for entry in machine.json(".mcp.json")["mcpServers"].values()] == [
        "${API_KEY}",
        "${B_API_KEY}",
    ]
    assert "B_API_KEY" in said


def test_inline_secrets_is_for_an_app_with_no_other_way(machine):
    entry = written(machine, "zed", "--scope", "project", "--inline-secrets", "-e", f"API_KEY={SECRET}", "--", "x")[0]
    assert entry["env"] == {"API_KEY": SECRET}
    assert machine.path(".zed/settings.json").stat().st_mode & 0o77 == 0


def test_cmd_wraps_npx_only_where_it_is_needed(machine):
    assert written(machine, "kilo-code", "--", "npx", "x", platform="windows")[0]["command"] == [
        "cmd",
        "/c",
        "npx",
        "x",
    ]
    assert machine.installed()["kilo-code", "s"]["config"]["command"] == "npx"
    assert written(machine, "kilo-code", "--scope", "project", "--", "npx", platform="windows")[0]["command"] == ["npx"]
    assert written(machine, "cursor", "--", "npx", platform="windows")[0]["command"] == "npx"
    assert "cmd /c" in refusal(machine, "kilo-code", "--", "npx", "a&b", name="t", platform="windows")


def test_a_command_from_a_version_manager(machine):
    npx = machine.write("~/.nvm/versions/node/v22/bin/npx", "")
    npx.chmod(0o755)
    machine.env["PATH"] = f"{npx.parent}:/bin"
    assert "--absolute" not in written(machine, "codex", "--", "npx")[1]
    assert written(machine, "claude-desktop", "--url", URL)[0]["command"] == "npx"  # it asks a login shell
    entry = written(machine, "claude-desktop", "--absolute", "--force", "--url", URL)[0]
    assert (entry["command"], entry["env"]["PATH"].split(":")[0]) == (str(npx), str(npx.parent))
    assert machine.installed()["claude-desktop", "s"]["config"] == {"url": URL, "transport": "http"}


def test_wsl_is_explained(machine):
    machine.env["WSL_DISTRO_NAME"] = "Debian"
    assert "from Windows" in machine.ok("add", "s", "-a", "claude-desktop", "--", "x").err


@pytest.mark.parametrize(
    "app, root, before, after",
    [
        (
            "cline",
            "mcpServers",
            {"transport": {"type": "stdio", "command": "x"}, "oauth": {"a": 1}, "disabled": True},
            {"transport": {"type": "stdio", "command": "x", "env": {"K": "v"}}, "oauth": {"a": 1}, "disabled": True},
        ),
        (
            "zed",
            "context_servers",
            {"source": "custom", "command": {"path": "x", "args": [], "env": None}},
            {"source": "custom", "command": {"path": "x", "args": [], "env": {"K": "v"}}},
        ),
        (
            "vscode",
            "servers",
            {"command": "x", "args": [], "env": {"N": 1, "C": "${config:a}", "E": "${env:UNSET}"}, "gallery": True},
            {
                "command": "x",
                "args": [],
                "env": {"N": 1, "C": "${config:a}", "E": "${env:UNSET}", "K": "v"},
                "gallery": True,
            },
        ),
        (
            "claude-desktop",
            "mcpServers",
            {"command": "cmd", "args": ["/c", "npx", "${A}"]},
            {"command": "cmd", "args": ["/c", "npx", "${A}"], "env": {"K": "v"}},
        ),
        (
            "copilot-cli",
            "mcpServers",
            {"tools": ["*"], "command": "x", "args": ["$HOME"]},
            {"tools": ["*"], "command": "x", "args": ["$HOME"], "env": {"K": "v"}},
        ),
    ],
)
def test_forms_that_apps_wrote_themselves_stay_as_they_are(machine, app, root, before, after):
    machine.write("~/file.json", {root: {"s": before}})
    machine.ok("update", "s", "-a", app, "--config", machine.path("~/file.json"), "-e", "K=v")
    assert machine.json("~/file.json") == {root: {"s": after}}
