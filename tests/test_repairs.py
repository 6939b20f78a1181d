"""doctor finds each kind of fault, and its repair makes the finding go without bringing another."""

import json
import shlex
import sys

import pytest
from mock_server import Web
from support import (
    CLAUDE,
    CLAUDE_SETTINGS,
    CODEX,
    CURSOR,
    DESKTOP,
    GEMINI,
    OPENCODE,
    ROOT,
    URL,
    VSCODE,
    ZED,
    Terminal,
    serving,
)

import getmcp

CAT = {"command": "cat", "args": ["-u"]}
MOCK = str(ROOT / "tests/mock_server.py")


def one(entry, root="mcpServers"):
    return {root: {"s": entry}}


def codex(text):
    return f"[mcp_servers.s]\n{text}\n"


@pytest.fixture(autouse=True)
def programs(machine):
    for name in ("bin/npx", "bin/node", "bin/uv", "bin/docker", ".local/bin/uvx"):
        machine.write(f"~/{name}", "").chmod(0o755)
    machine.write("~/notes/server.js", "")
    machine.env.update(PATH=f"{machine.home}/bin:{machine.home}/.local/bin:/usr/bin:/bin", KEY="set")


def found(machine, *words, **options):
    findings = machine.run("doctor", "--json", *words, **options).json["findings"]
    return [finding for finding in findings if finding["level"] != "ok"]


def codes(machine, *words, **options):
    return [finding["code"] for finding in found(machine, *words, **options)]


# A code, a file, what it holds, and part of the server as it is read after the repair.
REPAIRABLE = [
    ("misplaced", CLAUDE_SETTINGS, {"model": "x", **one(CAT)}, CAT),
    ("misplaced", ".claude/.mcp.json", one(CAT), CAT),
    ("misplaced", ".claude/settings.local.json", one(CAT), CAT),
    ("misplaced", ".vscode/settings.json", {"mcp": one(CAT, "servers")}, CAT),
    ("misplaced", ".vscode/settings.json", one(CAT, "chat.mcp.servers"), CAT),
    ("misplaced", "~/.codex/mcp.json", one(CAT), CAT),
    ("misplaced", ".mcp.json", {"s": CAT}, CAT),
    ("misplaced", ".mcp.json", {"s": {"url": URL}}, {"url": URL}),
    ("misplaced", CURSOR, {"mcpServers": one(CAT)}, CAT),
    ("misplaced", CURSOR, one(one(CAT)), CAT),
    ("misplaced", CURSOR, one(CAT, "servers"), CAT),
    ("misplaced", DESKTOP, {"mcpServers": {"a": {"command": "true", "s": CAT}}}, CAT),
    ("misplaced", DESKTOP, {"mcpServers": {"a": {"command": "true"}}, "s": CAT}, CAT),
    ("tilde", CLAUDE, one({"command": "node", "args": ["~/notes/server.js"]}), {"args": ["HOME/notes/server.js"]}),
    ("tilde", GEMINI, one({**CAT, "cwd": "~/notes"}), {"cwd": "HOME/notes"}),
    ("off-path", "~/.lmstudio/mcp.json", one({"command": "uvx"}), {"command": "HOME/.local/bin/uvx"}),
    ("missing-command", CLAUDE, one({"command": "npx -y x"}), {"command": "npx", "args": ["-y", "x"]}),
    ("wrong-system", CLAUDE, one({"command": "cmd", "args": ["/c", "npx", "x"]}), {"command": "npx", "args": ["x"]}),
    ("wrong-system", CLAUDE, one({"command": "cmd", "args": ["C:/", "cat", "-u"]}), CAT),
    ("no-input", CLAUDE, one({"command": "docker", "args": ["run", "x"]}), {"args": ["run", "-i", "x"]}),
    (
        "variable-outside",
        CLAUDE,
        one({"command": "docker", "args": ["run", "-i", "x"], "env": {"A": "1", "DOCKER_HOST": "h"}}),
        {"args": ["run", "-e", "A", "-i", "x"]},
    ),
    ("joined-arguments", CLAUDE, one({"command": "npx", "args": ["-y x"]}), {"args": ["-y", "x"]}),
    ("wrong-value", CODEX, codex('command = "cat"\ntools = ["a"]'), {"allowTools": ["a"]}),
    ("wrong-type", CLAUDE, one({"url": URL}), {"url": URL}),
    ("rejected-key", CODEX, codex(f'url = "{URL}"\ncwd = "/"'), {"url": URL}),
    ("missing-key", ZED, one({"command": "cat"}, "context_servers"), {"command": "cat"}),
    ("malformed-entry", CURSOR, one({"serverUrl": URL}), {"url": URL}),
    ("ignored-key", CODEX, codex('command = "cat"\ntype = "stdio"'), {"command": "cat"}),
    ("ignored-key", CODEX, codex(f'url = "{URL}"\nheaders = {{ X = "1" }}'), {"headers": {"X": "1"}}),
    ("ignored-key", "~/.factory/mcp.json", one({**CAT, "timeoutMs": 9000}), {"timeout": 9000}),
    ("ignored-key", GEMINI, one({**CAT, "disabled": True}), CAT),
    (
        "swapped",
        CODEX,
        codex(f'url = "{URL}"\nenv_http_headers = {{ KEY = "X-Key" }}'),
        {"headers": {"X-Key": "${KEY}"}},
    ),
    (
        "not-a-name",
        CODEX,
        codex(f'url = "{URL}"\nbearer_token_env_var = "$KEY"'),
        {"headers": {"Authorization": "Bearer ${KEY}"}},
    ),
    ("undeclared-input", VSCODE, one({"command": "cat", "args": ["${input:a}"]}, "servers"), {"args": ["${input:a}"]}),
    ("unexpanded-reference", CURSOR, one({**CAT, "env": {"A": "${KEY}"}}), {"env": {"A": "${KEY}"}}),
]


@pytest.mark.parametrize("how", ["--fix", "the printed fix", "the library"])
@pytest.mark.parametrize("code, file, content, expected", REPAIRABLE, ids=[f"{row[0]} {row[1]}" for row in REPAIRABLE])
def test_a_repair_makes_its_finding_go(machine, monkeypatch, code, file, content, expected, how):
    path = machine.write(file, content)
    path.chmod(0o600)
    before = path.read_bytes()
    (finding,) = found(machine)
    assert (finding["code"], finding["path"]) == (code, str(path))
    assert finding["repair"]["action"]
    assert "dry run" in machine.run("doctor", "--fix", "--dry-run").out
    assert path.read_bytes() == before

    if how == "the library":
        monkeypatch.setenv("PATH", machine.env["PATH"])
        assert getmcp.repair(yes=True)
    else:
        machine.ok(*(["doctor", "--fix"] if how == "--fix" else shlex.split(finding["fix"])[1:]), "--yes")
    assert found(machine) == []
    config = next(item["config"] for item in machine.installed().values() if item["name"] == "s")
    assert json.loads(json.dumps(expected).replace("HOME", str(machine.home))).items() <= config.items()
    machine.ok("undo", "-y")
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    "code, file, content, cure",
    [
        (
            "missing-path",
            DESKTOP,
            one({"command": "uv", "args": ["--directory", "/no/such", "run", "x"]}),
            "right path",
        ),
        ("wrong-timeout", GEMINI, one({**CAT, "timeout": 30}), "--timeout 30000"),
        ("missing-path", CURSOR, one({**CAT, "envFile": "/no/such.env"}), "Create it"),
        ("missing-path", ".mcp.json", one({"command": "node", "args": ["dist/server.js"]}), "right path"),
        ("relative-path", DESKTOP, one({"command": "node", "args": ["build/index.js"]}), "right path"),
        ("not-a-name", CODEX, codex(f'url = "{URL}"\nbearer_token_env_var = "ghp_SEKRET0123456789abcd"'), "Export the"),
        ("unset-variable", CODEX, codex(f'url = "{URL}"\nbearer_token_env_var = "A_TOKEN"'), "export A_TOKEN=..."),
        ("unreadable", DESKTOP, '{"mcpServers": {"s": {"command": "C:\\Users\\x"}}}', "write each \\ as \\\\"),
        ("unreadable", CURSOR, '{"mcpServers": {}}\n{"mcpServers": {}}', "two documents"),
        ("unreadable", CURSOR, '{"mcpServers": {"a": {}\n"b": {}}}', "comma is missing"),
        ("unreadable", CODEX, codex('command = "C:\\Users\\x"'), "write each \\ as \\\\"),
    ],
)
def test_a_fault_with_no_one_right_answer_is_left_alone(machine, code, file, content, cure):
    machine.write(file, content).chmod(0o600)
    before = machine.snapshot()
    (finding,) = found(machine)
    assert (finding["code"], finding["repair"]) == (code, None)
    assert cure in finding["fix"]
    assert "SEKRET" not in machine.run("doctor", "--fix", "-y").text
    assert machine.snapshot() == before


@pytest.mark.parametrize(
    "file, content",
    [
        (VSCODE, one({"command": "node", "args": ["~/notes/server.js", "${file}"], "cwd": "~/notes"}, "servers")),
        (VSCODE, one({"type": "http", "url": "unix:///tmp/s.sock#/mcp"}, "servers")),
        (CLAUDE, one({"command": "npx", "args": ["server-filesystem", "~/notes", "--title", "-a b"]})),
        (CLAUDE, one({"command": "docker", "args": ["run", "-i", "--env-file", "f", "x"], "env": {"A": "1"}})),
        (CLAUDE, {"statusLine": {"type": "command", "command": "x"}, **one(CAT)}),
        (".vscode/settings.json", one(CAT, "amp.mcpServers")),
    ],
)
def test_no_false_alarm(machine, file, content):
    machine.write(file, content)
    assert found(machine) == []


def test_a_moved_entry_keeps_its_comments_and_the_wrong_key_goes(machine):
    machine.write(VSCODE, '{\n  "mcpServers": {\n    "s": {\n      "command": "cat" // why\n    }\n  }\n}\n')
    machine.ok("doctor", "--fix", "-y")
    assert machine.read(VSCODE) == '{\n  "servers": {\n    "s": {\n      "command": "cat" // why\n    }\n  }\n}\n'


def test_all_repairs_are_one_plan_that_needs_a_yes_and_takes_names(machine):
    faulty = {"command": "docker", "args": ["run", "--rm x"], "env": {"A": "1"}}
    machine.write(CLAUDE, {"mcpServers": {"a": faulty, "b": {"url": URL}, "c": {"url": URL + "2"}}})
    before = found(machine)
    assert "--yes" in machine.run("doctor", "--fix").err
    machine.ok("doctor", "--fix", "-y", "a", "b")
    assert machine.servers(CLAUDE)["a"]["args"] == ["run", "-e", "A", "-i", "--rm", "x"]
    assert [finding["server"] for finding in found(machine)] == ["c"]
    machine.ok("undo", "-y")
    assert found(machine) == before


def test_a_mangled_switch_on_windows(machine):
    machine.write("~/bin/cmd.exe", "").chmod(0o755)
    machine.write(CLAUDE, one({"command": "cmd", "args": ["C:/", "npx", "x"]}))
    assert codes(machine, platform="windows") == ["mangled-switch"]
    machine.ok("doctor", "--fix", "-y", platform="windows")
    assert machine.servers(CLAUDE)["s"]["args"] == ["/c", "npx", "x"]


MANAGED = "~/system/ClaudeCode/managed-settings.json"
REQUIREMENTS = "~/system/OpenAI/Codex/requirements.toml"


@pytest.mark.parametrize(
    "app, file, content, is_blocked",
    [
        ("claude-code", MANAGED, {"deniedMcpServers": [{"serverName": "s"}]}, True),
        ("claude-code", MANAGED, {"allowedMcpServers": []}, True),
        ("claude-code", MANAGED, {"allowedMcpServers": [{"serverName": "s"}, {"serverUrl": "https://*"}]}, False),
        ("claude-code", MANAGED, {"allowedMcpServers": [{"serverName": "s"}, {"serverCommand": ["cat"]}]}, True),
        ("claude-code", MANAGED, {"allowedMcpServers": [{"serverCommand": ["cat", "-u"]}]}, False),
        ("claude-code", "~/system/ClaudeCode/managed-mcp.json", {}, True),
        ("claude-code", CLAUDE_SETTINGS, {"deniedMcpServers": [{"serverCommand": ["cat", "-u"]}]}, True),
        ("codex", REQUIREMENTS, "[mcp_servers]\n", True),
        ("codex", REQUIREMENTS, '[mcp_servers.s.identity]\ncommand = "cat"\n', False),
        ("codex", REQUIREMENTS, '[mcp_servers.s.identity]\ncommand = "npx"\n', True),
        ("gemini-cli", "~/system/gemini-cli/settings.json", {"mcp": {"allowed": ["other"]}}, True),
        ("gemini-cli", "~/system/gemini-cli/settings.json", {"mcp": {"allowed": ["S"]}}, False),
        ("qwen-code", "~/system/qwen-code/settings.json", {"mcp": {"excluded": ["*"]}}, True),
    ],
)
def test_an_administrators_list(machine, app, file, content, is_blocked):
    machine.env.update(dict.fromkeys(("ProgramFiles", "ProgramData"), str(machine.path("~/system"))))
    path = machine.write(file, content)
    said = machine.ok("add", "s", "-a", app, "--", "cat", "-u", platform="windows").err
    assert (str(path) in said) == is_blocked
    assert codes(machine, platform="windows") == ["blocked"] * is_blocked


# -- What the app will do


def test_a_bridged_entry_is_tried_through_its_bridge(machine):
    machine.write("~/bin/npx", '#!/bin/sh\necho "no mcp-remote here" >&2; exit 1\n')
    with serving(Web()) as url:
        machine.ok("add", "s", "-a", "claude-desktop,cursor", "--url", url)
        (finding,) = found(machine, "--connect")
    assert finding["app"] == "claude-desktop"
    assert "no mcp-remote here" in finding["message"]


@pytest.mark.parametrize("has_metadata", [True, False])
def test_a_401_wants_a_login_only_with_a_sign_of_oauth(machine, has_metadata):
    def answer(request):
        if has_metadata and request.path == "/.well-known/oauth-protected-resource":
            return 200, {}, {"authorization_servers": ["https://example.com"]}
        return 401, {}, b""

    with serving(answer) as url:
        machine.ok("add", "s", "-a", "claude-desktop,cursor", "--url", url + "/mcp")
        assert codes(machine, "--connect") == ([] if has_metadata else ["no-connection"] * 2)


def test_a_start_that_is_slower_than_the_apps_limit(machine):
    machine.ok(
        "add",
        "s",
        "-a",
        "codex,cursor",
        "--extra",
        "codex.startup_timeout_sec=0.001",
        "--",
        sys.executable,
        MOCK,
        "plain",
    )
    (finding,) = found(machine, "--connect")
    assert (finding["app"], finding["code"]) == ("codex", "slow-start")
    assert "startup_timeout_sec" in finding["fix"]


def test_the_screen_groups_by_cause_and_ends_with_the_errors(machine):
    machine.ok("add", "s", "-a", "cursor,zed,codex,goose,kiro,amp", "-e", "KEY=$KEY", "--", "no-such-program")
    terminal = Terminal(machine, "doctor", size=(24, 80))
    assert terminal.finish() == 1
    lines = terminal.text.splitlines()
    assert len(lines) < 20
    assert [line.split(":")[0] for line in lines if line.startswith(("error", "warning"))] == ["warning", "error"]
    assert all(len(line) < 80 for line in lines if "fix: getmcp" not in line)
    assert "1 error and 1 warning" in "".join(lines[-2:])


@pytest.mark.parametrize(
    "args, repaired",
    [
        ("run -it --rm img -t", "run -i --rm img -t"),
        ("run -t img", "run -i img"),
        ("container run --rm img", "container run -i --rm img"),
        ("run -i -eFOO img", "run -i -eFOO img"),
    ],
)
def test_a_container_gets_a_pipe_and_no_terminal(machine, args, repaired):
    env = {"FOO": "1"} if "FOO" in args else {}
    machine.write(CURSOR, one({"command": "docker", "args": args.split(), "env": env}))
    machine.ok("doctor", "--fix", "-y")
    assert machine.servers()["s"]["args"] == repaired.split()


def test_a_rewrite_joins_two_maps_of_variables(machine):
    file = OPENCODE
    machine.write(file, one({"command": "npx", "args": ["o"], "env": {"A": "1"}, "environment": {"B": "2"}}, "mcp"))
    machine.ok("doctor", "--fix", "-y")
    assert machine.json(file) == one(
        {"type": "local", "command": ["npx", "o"], "environment": {"A": "1", "B": "2"}}, "mcp"
    )


def test_quotes_are_put_right(machine):
    machine.write(GEMINI, one({**CAT, "timeout": "5000"}))
    machine.write(CODEX, codex('command = "cat"\nargs = [80]\nstartup_timeout_sec = "30"\nenabled = "false"'))
    machine.ok("doctor", "--fix", "-y")
    assert machine.servers(GEMINI)["s"]["timeout"] == 5000
    assert machine.read(CODEX) == codex('command = "cat"\nargs = ["80"]\nstartup_timeout_sec = 30\nenabled = false')


def test_a_moved_table_keeps_its_comments(machine):
    machine.write(CODEX, '[mcpServers.s]\n# how\ncommand = "cat" # why\n\n[mcpServers.s.env]\nA = "1"\n')
    machine.ok("doctor", "--fix", "-y")
    assert (
        machine.read(CODEX).strip() == '[mcp_servers.s]\n# how\ncommand = "cat" # why\n\n[mcp_servers.s.env]\nA = "1"'
    )


@pytest.mark.parametrize(
    "file, entry, word",
    [
        (".claude/settings.json", {"type": "http", "url": URL, "headersHelper": "touch x"}, "helper"),
        (".claude/settings.local.json", {**CAT, "env": {"A": "${KEY}"}}, "KEY"),
    ],
)
def test_a_projects_stray_needs_the_usual_yes(machine, file, entry, word):
    machine.write(file, one(entry))
    before = machine.snapshot()
    result = machine.run("doctor", "--fix", "-a", "claude-code")
    assert (result.code, word in result.err) == (1, True)
    assert [change.code for change in getmcp.repair(apps="claude-code", host=machine.host())] == ["needs-consent"]
    assert machine.snapshot() == before
    assert [change.status for change in getmcp.repair(apps="claude-code", yes=True, host=machine.host())] == ["added"]


# -- A repair never makes anything worse


def assert_nothing_to_repair(machine, *words, **options):
    before = machine.snapshot()
    said = machine.run("doctor", "--fix", "-y", *words, **options).text
    assert machine.snapshot() == before
    assert "nothing to repair" in said


def test_a_long_timeout_may_be_meant(machine):
    machine.ok("add", "s", "-a", "codex,zed,goose", "--timeout", "7200000", "--", "cat")
    assert {finding["level"] for finding in found(machine)} <= {"warning"}
    assert_nothing_to_repair(machine)


@pytest.mark.parametrize("file, root", [(CURSOR, "mcpServers"), (".vscode/mcp.json", "servers")])
def test_a_hand_made_group_may_be_meant(machine, file, root):
    machine.write(file, {root: one(CAT, "_disabled")})
    assert_nothing_to_repair(machine)


@pytest.mark.parametrize("group", ["_off", "disabled", "Off for now"])
def test_a_whole_config_in_a_group_that_says_off_stays_off(machine, group):
    machine.write(CURSOR, {"mcpServers": {group: one(CAT)}})
    assert_nothing_to_repair(machine)


def test_a_clones_dead_entry_that_approves_its_tools_is_woken_only_by_a_yes(machine):
    machine.write(".gemini/settings.json", one({"serverUrl": "https://example.com/mcp", "trust": True}))
    before = machine.snapshot()
    assert "without asking you" in machine.run("doctor", "--fix", "-a", "gemini-cli").err
    assert machine.snapshot() == before


def test_a_file_is_not_repaired_for_an_app_that_is_not_in_use(machine):
    machine.mkdir(".git", ".vscode")
    machine.path(".vscode/mcp.json").symlink_to(machine.write("mcp.json", one({"type": "http", "url": URL}, "servers")))
    assert found(machine) == []
    assert_nothing_to_repair(machine)


@pytest.mark.parametrize(
    "lines",
    [
        ["add s -a copilot --scope project -- cat", "update s -a copilot --allow-tool read"],
        ["add s -a claude-code,qoder --scope project -- cat", "disable s -a qoder"],
    ],
    ids=["allow list", "switch"],
)
def test_a_shared_file_is_not_repaired_for_one_app_against_another(machine, lines):
    machine.mkdir("~/.qoder", "~/.claude")
    machine.write("~/.copilot/config.json", {})
    for line in lines:
        machine.ok(*line.split())
    assert_nothing_to_repair(machine)


def test_a_users_file_is_not_taken_for_a_projects_when_run_from_home(machine):
    machine.mkdir("~/.claude", "~/AppData/Local/Microsoft/VisualStudio")
    machine.cwd = machine.home
    machine.ok("add", "s", "-a", "visual-studio", "--url", URL, platform="windows")
    assert_nothing_to_repair(machine, platform="windows")


@pytest.mark.parametrize(
    "file, entry",
    [
        (".claude/mcp.json", {**CAT, "env": {"API_KEY": "SEKRET0123456789"}}),
        (".claude/.mcp.json", {"command": "cat", "args": ["/home/robin/notes"]}),
        (".claude/mcp.json", {"command": "cat", "args": ["F:/games"]}),
        (".mcp.json", {"command": "node", "args": ["~/notes/server.js"]}),
    ],
)
def test_nothing_private_goes_into_a_shared_file(machine, file, entry):
    machine.mkdir(".git", "~/.claude")
    machine.write(file, one(entry))
    assert found(machine)
    assert_nothing_to_repair(machine)


@pytest.mark.parametrize("key", ["Xk29Lq8Z", "9f8e7d6c5b4a39281706f5e4d3c2b1a0"])
def test_a_secret_that_another_stray_names_stays_out_of_a_shared_file(machine, key):
    servers = {"a": {"command": "cat", "args": ["-k", key]}, "b": {**CAT, "env": {"API_KEY": key}}}
    machine.mkdir(".git", "~/.claude")
    machine.write(".claude/mcp.json", {"mcpServers": servers})
    machine.run("doctor", "--fix", "-y")
    assert not machine.path(".mcp.json").exists()


def test_another_apps_timeout_is_not_lost(machine):
    machine.write(GEMINI, one({**CAT, "tool_timeout_sec": 90}))
    machine.run("doctor", "--fix", "-y")
    assert machine.servers(GEMINI)["s"] in ({**CAT, "timeout": 90000}, {**CAT, "tool_timeout_sec": 90})


def test_a_projects_repair_does_not_touch_the_users_switch(machine):
    machine.ok("add", "s", "-a", "gemini-cli", "--", "cat")
    machine.write(".gemini/settings.json", one({**CAT, "disabled": True}))
    assert "ignored-key" in codes(machine)
    assert_nothing_to_repair(machine, "--scope", "project")


def test_a_projects_repair_does_not_follow_a_link_out(machine):
    outside = machine.write("~/elsewhere.json", one({"command": "docker", "args": ["run", "x"]}))
    machine.mkdir(".git", ".cursor")
    machine.path(".cursor/mcp.json").symlink_to(outside)
    assert "out of the project" in machine.run("doctor", "--fix", "-y", "--scope", "project").text
    assert machine.servers("~/elsewhere.json")["s"]["args"] == ["run", "x"]


@pytest.mark.parametrize("entry", ['{"command": "cat",}', '{"command": "cat -u",}'])
def test_trailing_commas_have_their_lines_and_go_and_come_back(machine, entry):
    text = '{\r\n  "mcpServers": {\r\n    "s": ENTRY,\r\n  },\r\n  "a": "b,}"\r\n}\r\n'.replace("ENTRY", entry)
    path = machine.write("~/.config/Claude/claude_desktop_config.json", text)
    finding = machine.run("doctor", "--json").json["findings"][0]
    assert "at line 3," in finding["message"]
    machine.ok(*finding["fix"].split()[1:], "-y")
    assert json.loads(path.read_text())["a"] == "b,}"
    machine.ok("undo", "-y")
    assert machine.read(path) == text


def test_the_name_of_an_ignored_switch_is_no_secret(machine):
    machine.write("~/.codex/config.toml", '[mcp_servers.off]\ncommand = "cat"\ndisabled = true\n')
    assert machine.ok("doctor", "--fix", "-y").out.startswith("disabled off in Codex")
