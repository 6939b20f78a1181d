"""Each app's files and entry shape. A new app needs one line in CASES."""

import json
import os
from typing import NamedTuple

import pytest

import getmcp

URL, EVENTS = "https://example.com/mcp", "https://example.com/sse"
STD = '"command": "demo", "args": ["a b"], "env": {"PORT": "1"}'
REM = '"url": "URL", "headers": {"X-Team": "a b"}'
SERVER_URL = REM.replace("url", "serverUrl")
BRIDGE = '"command": "npx", "args": [WORDS], "env": {"MCP_X_TEAM": "a b"}'
GOOSE = '"name": "s", "type": "stdio", %s, "enabled": true, "description": ""'
CLINE, ROO = ', "disabled": false, "autoApprove": []', ', "disabled": false, "alwaysAllow": []'
OPENCODE = (
    '"type": "local", "command": ["demo", "a b"], "environment": {"PORT": "1"}, "enabled": true',
    *[f'"type": "remote", {REM}, "enabled": true'] * 2,
)
PLAIN = (STD, REM, REM)
TAGGED = (f'"type": "stdio", {STD}', f'"type": "http", {REM}', f'"type": "sse", {REM}')
BY_TRANSPORT = tuple(text.replace('"type"', '"transport"') for text in TAGGED)
JAN_REMOTE = ', "command": "", "args": [], "active": true'
CONTINUE = '"name": "s", "type": "%s", "url": "URL", "requestOptions": {"headers": {"X-Team": "a b"}}'
ROO_FILE = "APP/Code/User/globalStorage/rooveterinaryinc.roo-cline/settings/mcp_settings.json"


class Case(NamedTuple):
    user: str  # under the home; APP is the system's folder for app data
    project: str
    root: str
    entries: tuple  # stdio, HTTP, SSE
    timeout: dict = {}  # what 30000 ms becomes
    reference: str = ""  # how a variable in env is written, if not as its value
    off: dict = {}


MS, SECONDS, DISABLED, ENABLED = {"timeout": 30000}, {"timeout": 30}, {"disabled": True}, {"enabled": False}
# fmt: off
CASES = {
    "claude-desktop": Case("APP/Claude/claude_desktop_config.json", "", "mcpServers", (STD, BRIDGE, BRIDGE)),
    "claude-code": Case(".claude.json", ".mcp.json", "mcpServers", TAGGED, MS, "${V}"),
    "vscode": Case("APP/Code/User/mcp.json", ".vscode/mcp.json", "servers", TAGGED, {}, "${env:V}"),
    "vscode-insiders": Case("APP/Code - Insiders/User/mcp.json", ".vscode/mcp.json", "servers", TAGGED, {}, "${env:V}"),
    "vscodium": Case("APP/VSCodium/User/mcp.json", ".vscode/mcp.json", "servers", TAGGED, {}, "${env:V}"),
    "cursor": Case(".cursor/mcp.json", ".cursor/mcp.json", "mcpServers", PLAIN, {}, "${env:V}"),
    "cline": Case(".cline/data/settings/cline_mcp_settings.json", "", "mcpServers",
                  (STD + CLINE, f'"type": "streamableHttp", {REM}{CLINE}', TAGGED[2] + CLINE), SECONDS, "", DISABLED),
    "roo-code": Case(ROO_FILE, ".roo/mcp.json", "mcpServers",
                     (STD + ROO, f'"type": "streamable-http", {REM}{ROO}', TAGGED[2] + ROO), SECONDS, "${env:V}",
                     DISABLED),
    "goose": Case(".config/goose/config.yaml", "", "extensions",
                  (GOOSE % STD.replace("command", "cmd").replace("env", "envs"),
                   GOOSE.replace("stdio", "streamable_http") % REM.replace("url", "uri"),
                   GOOSE % BRIDGE.replace("command", "cmd").replace("env", "envs")), SECONDS, "", ENABLED),
    "windsurf": Case(".codeium/windsurf/mcp_config.json", "", "mcpServers", (STD, SERVER_URL, SERVER_URL), {},
                     "${env:V}", DISABLED),
    "opencode": Case(".config/opencode/opencode.json", "opencode.json", "mcp", OPENCODE, MS, "{env:V}", ENABLED),
    "zed": Case(".config/zed/settings.json", ".zed/settings.json", "context_servers", (STD, REM, BRIDGE), SECONDS, "",
                ENABLED),
    "pycharm": Case(".ai/mcp/mcp.json", ".ai/mcp/mcp.json", "mcpServers", PLAIN),
    "codex": Case(".codex/config.toml", ".codex/config.toml", "mcp_servers",
                  (STD, REM.replace("headers", "http_headers"), BRIDGE), {"tool_timeout_sec": 30}, "", ENABLED),
    "continue": Case(".continue/config.yaml", ".continue/mcpServers/getmcp.yaml", "mcpServers",
                     (f'"name": "s", {STD}', CONTINUE % "streamable-http", CONTINUE % "sse"),
                     {"connectionTimeout": 30000}, "${{ secrets.V }}"),
    "gemini-cli": Case(".gemini/settings.json", ".gemini/settings.json", "mcpServers", (STD, *TAGGED[1:]), MS, "${V}"),
    "kiro": Case(".kiro/settings/mcp.json", ".kiro/settings/mcp.json", "mcpServers", PLAIN, MS, "${V}", DISABLED),
    "lmstudio": Case(".lmstudio/mcp.json", "", "mcpServers", PLAIN),
    "amazon-q": Case(".aws/amazonq/mcp.json", ".amazonq/mcp.json", "mcpServers", (STD, TAGGED[1], BRIDGE), MS,
                     "", DISABLED),
    "junie": Case(".junie/mcp/mcp.json", ".junie/mcp/mcp.json", "mcpServers", (STD, REM, BRIDGE), MS),
    "copilot-cli": Case(".copilot/mcp-config.json", ".mcp.json", "mcpServers",
                        tuple(text.replace("stdio", "local") + ', "tools": ["*"]' for text in TAGGED), MS, "${V}"),
    "qwen-code": Case(".qwen/settings.json", ".qwen/settings.json", "mcpServers",
                      (STD, REM.replace("url", "httpUrl"), REM), MS, "${V}"),
    "devin": Case(".config/devin/mcp_config.json", ".devin/mcp_config.json", "mcpServers",
                  (STD, f'"transport": "http", {REM}', f'"transport": "sse", {REM}'), {}, "${env:V}", DISABLED),
    "antigravity": Case(".gemini/config/mcp_config.json", ".agents/mcp_config.json", "mcpServers",
                        (STD, SERVER_URL, SERVER_URL), {}, "", DISABLED),
    "trae": Case("APP/Trae/User/mcp.json", ".trae/mcp.json", "mcpServers", PLAIN,
                 {"env": {"PORT": "1", "RUN_MCP_TIMEOUT_MS": "30000"}}),
    "amp": Case(".config/amp/settings.json", ".amp/settings.json", "amp.mcpServers", PLAIN, {}, "${V}"),
    "kilo-code": Case(".config/kilo/kilo.json", "kilo.json", "mcp", OPENCODE, MS, "{env:V}", ENABLED),
    "crush": Case(".config/crush/crush.json", ".crush.json", "mcp", TAGGED, SECONDS, "${V}", DISABLED),
    "droid": Case(".factory/mcp.json", ".factory/mcp.json", "mcpServers", TAGGED, MS, "${V}", DISABLED),
    "warp": Case(".warp/.mcp.json", ".warp/.mcp.json", "mcpServers", PLAIN),
    "visual-studio": Case("", ".vscode/mcp.json", "servers", TAGGED),
    "mistral-vibe": Case(".vibe/config.toml", ".vibe/config.toml", "mcp_servers",
                         ('"name": "s", "transport": "stdio", ' + STD.replace('"demo"', '["demo"]'),
                          f'"name": "s", "transport": "streamable-http", {REM}',
                          '"name": "s", "transport": "stdio", ' + BRIDGE.replace('"npx"', '["npx"]')),
                         {"tool_timeout_sec": 30}, "", DISABLED),
    "kimi-code": Case(".kimi-code/mcp.json", ".kimi-code/mcp.json", "mcpServers",
                      (STD, REM, f'"transport": "sse", {REM}'), {"toolTimeoutMs": 30000}, "", ENABLED),
    "grok": Case(".grok/config.toml", ".grok/config.toml", "mcp_servers", (STD, REM, BRIDGE),
                 {"tool_timeout_sec": 30}, "${V}", ENABLED),
    "mcporter": Case(".mcporter/mcporter.json", "config/mcporter.json", "mcpServers", PLAIN, {}, "${V}"),
    "hermes": Case(".hermes/config.yaml", "", "mcp_servers", (STD, REM, BY_TRANSPORT[2]), SECONDS, "${V}", ENABLED),
    "openclaw": Case(".openclaw/openclaw.json", "", "mcp/servers",
                     (STD, f'"transport": "streamable-http", {REM}', BY_TRANSPORT[2]), {"requestTimeoutMs": 30000},
                     "${V}", ENABLED),
    "pi": Case(".pi/agent/mcp.json", ".pi/mcp.json", "mcpServers", (STD, REM, BRIDGE), SECONDS, "${V}", ENABLED),
    "qoder": Case(".qoder/settings.json", ".mcp.json", "mcpServers", (STD, *TAGGED[1:]), MS, "${V}", DISABLED),
    "codebuddy": Case(".codebuddy/.mcp.json", ".mcp.json", "mcpServers", TAGGED, {}, "${V}"),
    "openhands": Case(".openhands/mcp.json", "", "mcpServers", (STD, *BY_TRANSPORT[1:]), {}, "${V}", ENABLED),
    "zoo-code": Case(ROO_FILE.replace("rooveterinaryinc.roo-cline", "zoocodeorganization.zoo-code"), ".roo/mcp.json",
                     "mcpServers", (STD + ROO, f'"type": "streamable-http", {REM}{ROO}', TAGGED[2] + ROO), SECONDS,
                     "${env:V}", DISABLED),
    "copilot-jetbrains": Case(".config/github-copilot/intellij/mcp.json", "", "servers", TAGGED, MS),
    "copilot-xcode": Case(".config/github-copilot/xcode/mcp.json", "", "servers", TAGGED, MS),
    "jan": Case("APP/Jan/data/mcp_config.json", "", "mcpServers",
                (STD + ', "active": true', *(text + JAN_REMOTE for text in TAGGED[1:])), {}, "", {"active": False}),
    "rovo-dev": Case(".rovodev/mcp.json", "", "mcpServers", BY_TRANSPORT),
    "auggie": Case(".augment/settings.json", ".augment/settings.json", "mcpServers", (STD, *TAGGED[1:]), {}, "${V}",
                   DISABLED),
}
CASES["xcode-claude-code"] = CASES["claude-code"]._replace(user="", project="")
CASES["xcode-codex"] = CASES["codex"]._replace(user="", project="")
XCODE = "Library/Developer/Xcode/CodingAssistant"
ON_MACOS = {"xcode-claude-code": f"{XCODE}/ClaudeAgentConfig/.claude.json", "xcode-codex": f"{XCODE}/codex/config.toml"}
ONLY_ON = {"visual-studio": "windows", "xcode-claude-code": "macos", "xcode-codex": "macos"}
ON_LINUX = {"jan": ".local/share/Jan/data/mcp_config.json"}
ON_WINDOWS = {
    "hermes": "AppData/Local/hermes/config.yaml", "copilot-jetbrains": "AppData/Local/github-copilot/intellij/mcp.json",
    "goose": "APP/Block/goose/config/config.yaml", "zed": "APP/Zed/settings.json", "devin": "APP/devin/mcp_config.json",
    "visual-studio": ".mcp.json",
}
# fmt: on
APP_DATA = {"macos": "Library/Application Support", "windows": "AppData/Roaming", "linux": ".config"}
WORDS = {
    "stdio": ["-e", "PORT=1", "--", "demo", "a b"],
    "http": ["--url", URL, "-H", "X-Team: a b"],
    "sse": ["--url", EVENTS, "-H", "X-Team: a b"],
}
every_app = pytest.mark.parametrize("app", CASES)


def argument_for(app):
    """One with a space, unless the app's shell would split it."""
    return "a-b" if app == "auggie" else "a b"


def words_for(app, transport):
    return [argument_for(app) if word == "a b" else word for word in WORDS[transport]]


def entry_for(app, transport):
    return "{" + CASES[app].entries[list(WORDS).index(transport)].replace('["a b"]', f'["{argument_for(app)}"]') + "}"


def add(machine, app, *words):
    """Add the server s, and return the file and the entry."""
    platform = ONLY_ON.get(app, "linux")
    change = machine.ok("add", "s", "-a", app, "--json", *words, platform=platform).json["changes"][0]
    return change["path"], entry_in(change["path"], app)


def entry_in(path, app):
    found = getmcp.read_config_file(path)
    for key in CASES[app].root.split("/"):
        found = found[key]
    return found[0] if isinstance(found, list) else found["s"]


def paths(machine, app, platform="linux"):
    found = next(row for row in getmcp.get_apps(machine.host(platform)) if row.id == app).paths
    return {
        scope: os.path.relpath(path, machine.project if scope == "project" else machine.home)
        for scope, path in found.items()
    }


def test_every_app_has_a_case_and_none_is_detected_in_an_empty_home(machine):
    for platform in APP_DATA:
        apps = machine.ok("apps", "--json", platform=platform).json["apps"]
        assert [(app["id"], app["detected"]) for app in apps] == [(id, False) for id in CASES]


@every_app
def test_paths(machine, app):
    for platform, folder in APP_DATA.items():
        user = {"windows": ON_WINDOWS, "linux": ON_LINUX, "macos": ON_MACOS}[platform].get(app, CASES[app].user)
        found = paths(machine, app, platform)
        assert (found.get("user", ""), found.get("project", "")) == (user.replace("APP", folder), CASES[app].project)


@every_app
@pytest.mark.parametrize("transport", WORDS)
def test_entry_shape_and_reading_it_back(machine, app, transport):
    url = EVENTS if transport == "sse" else URL
    words = f'"-y", "--prefer-offline", "mcp-remote@0.18.3", "{url}", "--header", "X-Team:${{MCP_X_TEAM}}"'
    words += ', "--transport", "sse-only"' if transport == "sse" else ', "--protocol", "auto"'
    if app == "grok":  # which expands twice, and must leave this variable to the bridge
        words = words.replace("$", "$$$$")
    expected = entry_for(app, transport).replace("WORDS", words).replace("URL", url)
    path, entry = add(machine, app, *words_for(app, transport))
    assert json.dumps(entry) == expected
    (listed,) = machine.installed("-a", app, "--config", path).values()
    canonical = (
        {"command": "demo", "args": [argument_for(app)], "env": {"PORT": "1"}}
        if transport == "stdio"
        else {"url": url, "headers": {"X-Team": "a b"}}
    )
    assert listed["config"] == {**canonical, "transport": transport}
    again = machine.ok("add", "s", "-a", app, "--config", path, "--json", *words_for(app, transport))
    assert again.statuses == {app: "unchanged"}


@every_app
def test_timeout_unit_and_off_switch(machine, app):
    path, entry = add(machine, app, "--timeout", "30000", *words_for(app, "stdio"))
    assert entry == {**json.loads(entry_for(app, "stdio")), **CASES[app].timeout}
    with open(path, "rb") as file:
        before = file.read()
    machine.ok("disable", "s", "-a", app, "--config", path)
    if CASES[app].off or app in ("gemini-cli", "qwen-code", "copilot-cli"):  # these three keep a list of names
        assert entry_in(path, app) == {**entry, **CASES[app].off}
    else:
        assert not getmcp.list_servers_in_config(path)
    assert machine.installed("-a", app, "--config", path)[app, "s"]["enabled"] is False
    machine.ok("enable", "s", "-a", app, "--config", path)
    with open(path, "rb") as file:
        assert file.read() == before


@every_app
def test_a_reference_is_written_in_the_apps_syntax_or_as_its_value(machine, app):
    machine.env["V"] = "value"
    entry = add(machine, app, "-e", "K=${V}", "--", "demo")[1]
    assert (entry.get("env") or entry.get("envs") or entry["environment"]) == {"K": CASES[app].reference or "value"}


@pytest.mark.parametrize(
    "app, transport, text",
    [
        (
            "cursor",
            "stdio",
            '{\n  "mcpServers": {\n    "s": {\n      "command": "demo",\n      "args": ["a b"],\n'
            '      "env": {\n        "PORT": "1"\n      }\n    }\n  }\n}\n',
        ),
        ("codex", "stdio", '[mcp_servers.s]\ncommand = "demo"\nargs = ["a b"]\n\n[mcp_servers.s.env]\nPORT = "1"\n'),
        (
            "mistral-vibe",
            "http",
            f'[[mcp_servers]]\nname = "s"\ntransport = "streamable-http"\nurl = "{URL}"\n\n'
            '[mcp_servers.headers]\nX-Team = "a b"\n',
        ),
        (
            "goose",
            "stdio",
            "extensions:\n  s:\n    name: s\n    type: stdio\n    cmd: demo\n    args:\n      - a b\n"
            '    envs:\n      PORT: "1"\n    enabled: true\n    description: ""\n',
        ),
        (
            "continue",
            "sse",
            'name: MCP servers\nversion: "1.0.0"\nschema: v1\nmcpServers:\n  - name: s\n    type: sse\n'
            f'    url: "{EVENTS}"\n    requestOptions:\n      headers:\n        X-Team: a b\n',
        ),
    ],
)
def test_a_new_files_text(machine, app, transport, text):
    assert machine.read(add(machine, app, *WORDS[transport])[0]) == text


MSIX = "AppData/Local/Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude"
CLAUDE = "claude_desktop_config.json"


@pytest.mark.parametrize(
    "app, platform, variable, existing, expected",
    [
        ("claude-code", "linux", "CLAUDE_CONFIG_DIR", "", "moved/.claude.json"),
        ("codex", "linux", "CODEX_HOME", "", "moved/config.toml"),
        ("gemini-cli", "linux", "GEMINI_CLI_HOME", "", "moved/.gemini/settings.json"),
        ("qwen-code", "linux", "QWEN_HOME", "", "moved/settings.json"),
        ("copilot-cli", "linux", "COPILOT_HOME", "", "moved/mcp-config.json"),
        ("cline", "linux", "CLINE_DIR", "", "moved/data/settings/cline_mcp_settings.json"),
        ("cline", "linux", "CLINE_MCP_SETTINGS_PATH", "", "moved"),
        ("goose", "macos", "GOOSE_PATH_ROOT", "", "moved/config/config.yaml"),
        ("goose", "macos", "XDG_CONFIG_HOME", "", "moved/goose/config.yaml"),
        ("zed", "macos", "XDG_CONFIG_HOME", "", ".config/zed/settings.json"),
        ("zed", "windows", "APPDATA", "", "moved/Zed/settings.json"),
        ("zed", "linux", "", ".var/app/dev.zed.Zed/x", ".var/app/dev.zed.Zed/config/zed/settings.json"),
        ("vscode", "windows", "VSCODE_PORTABLE", "", "moved/user-data/User/mcp.json"),
        ("vscode", "linux", "", ".vscode-server/x", ".vscode-server/data/User/mcp.json"),
        (
            "vscode",
            "linux",
            "",
            ".var/app/com.visualstudio.code/x",
            ".var/app/com.visualstudio.code/config/Code/User/mcp.json",
        ),
        ("claude-desktop", "windows", "", f"{MSIX}/{CLAUDE} AppData/Roaming/Claude/{CLAUDE}", f"{MSIX}/{CLAUDE}"),
        (
            "claude-desktop",
            "windows",
            "",
            f"{MSIX}/x AppData/Roaming/Claude/{CLAUDE}",
            f"AppData/Roaming/Claude/{CLAUDE}",
        ),
        ("claude-desktop", "windows", "", f"{MSIX}/x", f"{MSIX}/{CLAUDE}"),
        ("claude-desktop", "linux", "", f".config/Claude-3p/{CLAUDE}", f".config/Claude-3p/{CLAUDE}"),
        ("claude-desktop", "windows", "", f"AppData/Local/Claude-3p/{CLAUDE}", f"AppData/Local/Claude-3p/{CLAUDE}"),
        ("opencode", "linux", "", ".config/opencode/opencode.jsonc", ".config/opencode/opencode.jsonc"),
        ("continue", "linux", "", ".continue/config.json", ".continue/mcpServers/getmcp.yaml"),
        ("lmstudio", "linux", "", ".cache/lm-studio/x", ".cache/lm-studio/mcp.json"),
        ("lmstudio", "linux", "", ".lmstudio-home-pointer .cache/lm-studio/x", "moved/mcp.json"),
        ("mcporter", "linux", "XDG_CONFIG_HOME", "", "moved/mcporter/mcporter.json"),
        ("mcporter", "linux", "XDG_CONFIG_HOME", ".mcporter/mcporter.json", ".mcporter/mcporter.json"),
    ],
)
def test_the_file_that_the_app_really_reads(machine, app, platform, variable, existing, expected):
    machine.env.update({variable: str(machine.home / "moved")} if variable else {})
    for name in existing.split():
        machine.write("~/" + name, str(machine.home / "moved"))
    assert paths(machine, app, platform)["user"] == expected


@pytest.mark.parametrize(
    "folder, detected",
    [
        (".gemini/antigravity", ["antigravity"]),
        (".copilot", []),
        (".aws", []),
        (".kiro", ["kiro"]),
        (".claude", ["claude-code"]),
    ],
)
def test_detection_traps(machine, folder, detected):
    machine.mkdir("~/" + folder)
    assert [app.id for app in getmcp.detect_apps(machine.host())] == detected


def test_clines_old_file_is_written_too_if_it_exists(machine):
    old = machine.write(
        "~/.config/Cursor/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json", "{}"
    )
    changes = machine.ok("add", "s", "-y", "--json", "--", "demo").json["changes"]
    assert [change["path"] for change in changes] == [str(machine.home / CASES["cline"].user), str(old)]


def test_claude_desktops_third_party_file_is_written_too_if_it_exists(machine):
    files = [f"~/Library/Application Support/{folder}/{CLAUDE}" for folder in ("Claude", "Claude-3p")]
    for file in files:
        machine.write(file, "{}")
    machine.ok("add", "s", "-a", "claude-desktop", "--", "demo", platform="macos")
    assert [machine.servers(file) for file in files] == [{"s": {"command": "demo"}}] * 2
    machine.ok("remove", "s", "-y", platform="macos")
    assert [machine.servers(file) for file in files] == [{}, {}]


@pytest.mark.parametrize(
    "app, file",
    [
        ("warp", "~/.agents/.mcp.json"),
        ("warp", ".agents/.mcp.json"),
        ("amazon-q", "~/.aws/amazonq/agents/default.json"),
        ("auggie", ".augment/settings.local.json"),
    ],
)
def test_a_second_file_is_edited_where_the_server_is_and_gets_no_new_one(machine, app, file):
    where = ("-a", app, "--scope", "user" if file.startswith("~") else "project")
    machine.write(file, {"mcpServers": {"s": {"command": "demo"}}})
    assert list(machine.installed(*where)) == [(app, "s")]
    assert machine.ok("add", "s", *where, "--json", "--", "demo").statuses == {app: "unchanged"}
    machine.ok("update", "s", *where, "-e", "A=1")
    machine.ok("add", "t", *where, "--", "other")
    assert machine.servers(file) == {"s": {"command": "demo", "env": {"A": "1"}}}
    machine.ok("remove", "s", *where)
    assert machine.servers(file) == {}


@pytest.mark.parametrize("app", ON_MACOS)
def test_an_agent_in_xcode_is_apart_from_the_same_one_outside(machine, app):
    machine.env.update(dict.fromkeys(("CODEX_HOME", "CLAUDE_CONFIG_DIR"), str(machine.home / "moved")))
    machine.mkdir("~/" + os.path.dirname(ON_MACOS[app]))
    changes = machine.ok("add", "s", "-y", "--json", "--", "demo", platform="macos").json["changes"]
    assert [(change["app"], change["path"]) for change in changes] == [(app, str(machine.home / ON_MACOS[app]))]


def test_opencodes_merged_files_are_edited_where_the_server_is(machine):
    machine.write("~/.config/opencode/opencode.jsonc", "{}")
    machine.write("~/.config/opencode/config.json", {"mcp": {"s": {"type": "local", "command": ["old"]}}})
    machine.ok("add", "s", "-a", "opencode", "--force", "--", "new")
    assert machine.json("~/.config/opencode/config.json") == {"mcp": {"s": {"type": "local", "command": ["new"]}}}
    assert machine.read("~/.config/opencode/opencode.jsonc") == "{}"


def test_opencode_2_nests_its_servers(machine):
    machine.write("opencode.json", {"mcp": {"timeout": {"startup": 1}, "servers": {}}})
    machine.ok("add", "s", "-a", "opencode", "--scope", "project", "--", "demo")
    machine.ok("disable", "s", "-a", "opencode")
    entry = {"type": "local", "command": ["demo"], "disabled": True}
    assert machine.json("opencode.json") == {"mcp": {"timeout": {"startup": 1}, "servers": {"s": entry}}}


def test_vs_codes_old_settings_are_read_but_never_written(machine):
    machine.write("~/.config/Code/User/settings.json", {"mcp": {"servers": {"s": {"command": "demo"}}}})
    before = machine.snapshot()
    assert list(machine.installed()) == [("vscode", "s")]
    assert machine.run("remove", "s", "-y", "--json").json["changes"][0]["code"] == "read-only"
    assert machine.snapshot() == before


def test_claude_codes_local_scope_belongs_to_the_repository(machine):
    machine.mkdir(".git", "sub")
    machine.cwd = machine.path("sub")
    machine.ok("add", "s", "-a", "claude-code", "--scope", "local", "--", "demo")
    entry = {"type": "stdio", "command": "demo"}
    assert machine.json("~/.claude.json") == {"projects": {str(machine.project): {"mcpServers": {"s": entry}}}}
    assert machine.installed()["claude-code", "s"]["scope"] == "local"


def test_apps_that_share_a_file_get_one_entry_that_suits_all(machine):
    words = [
        "add",
        "s",
        "-a",
        "copilot-cli,claude-code",
        "--scope",
        "project",
        "--json",
        "--deny-tool",
        "x",
        "--",
        "demo",
    ]
    assert machine.ok(*words).statuses == {"claude-code": "added", "copilot-cli": "added"}
    assert machine.json(".mcp.json") == {
        "mcpServers": {"s": {"type": "stdio", "command": "demo", "excludeTools": ["x"]}}
    }
    assert set(machine.ok(*words).statuses.values()) == {"unchanged"}


DESCRIPTOR = """
id: acme
paths: {user: ~/.acme/servers.yaml, windows: "{app}/Acme/servers.yaml"}
format: yaml
root: [tools, mcp]
transports: {stdio: process, http: web}
keys: {command: run, url: address}
timeout: {key: wait, unit: s}
switch: {key: active, off: false}
reference: "%{NAME}"
"""


def test_a_descriptor_makes_a_row_like_any_other(machine):
    machine.env["XDG_CONFIG_HOME"] = str(machine.path("~/.config"))
    machine.write("~/.config/getmcp/apps/acme.yaml", DESCRIPTOR)
    machine.mkdir("~/.acme")
    machine.ok("add", "s", "-y", "--timeout", "5000", "--", "demo", "${V}")
    machine.ok("disable", "s", "-y")
    entry = {"type": "process", "run": "demo", "args": ["%{V}"], "wait": 5, "active": False}
    assert getmcp.read_config_file(machine.path("~/.acme/servers.yaml")) == {"tools": {"mcp": {"s": entry}}}
    assert machine.installed()["acme", "s"]["config"]["args"] == ["${V}"]
    assert paths(machine, "acme", "windows") == {"user": "AppData/Roaming/Acme/servers.yaml"}


@pytest.mark.parametrize(
    "old, new, field",
    [
        ("format: yaml", "format: xml", "format"),
        ("id: acme", "id: cursor", "taken"),
        ("root:", "rot:", "rot"),
        ("unit: s", "unit: h", "timeout: unit"),
        ("stdio: process", "pipe: process", "transports: pipe"),
        ("%{NAME}", "%{}", "reference"),
        ("id: acme", "id: acme\nversion: 2", "newer"),
        ("id: acme", "id: [acme", "line"),
    ],
)
def test_a_bad_descriptor_names_its_field_and_breaks_nothing_else(machine, old, new, field):
    machine.write("~/.config/getmcp/apps/acme.yaml", DESCRIPTOR.replace(old, new))
    warning = machine.ok("add", "s", "-a", "cursor", "--", "demo").err
    assert "acme.yaml" in warning
    assert field in warning
