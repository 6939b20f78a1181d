"""show, rename, tools, deny rules, pins, outdated and completion."""

import json
import subprocess
import sys

import pytest
from support import CODEX, CURSOR, INSTALLED, ROOT, Terminal

import getmcp

MOCK = ("--", sys.executable, ROOT / "tests/mock_server.py", "plain")
SETTINGS = "~/.claude/settings.json"
OPENCODE = "~/.config/opencode/opencode.json"


def test_show_an_installed_server(machine):
    machine.ok("add", "s", "-a", "cursor,zed", "-e", "API_KEY=hush-hush", "-e", "PORT=1", "--", "cat")
    machine.ok("update", "s", "-a", "zed", "-e", "PORT=2", "-e", "API_KEY=other-hush")
    machine.ok("disable", "s", "-a", "zed")
    shown = machine.ok("show", "s").out
    assert "hush" not in shown
    assert '"2" in zed' in shown
    assert "zed     off" in shown
    assert machine.ok("show", "s", "--json").json["differs"] == ["env.API_KEY", "env.PORT"]


def test_show_a_catalog_id_says_where_it_is_installed(machine):
    machine.ok("add", "deepwiki", "--name", "wiki", "-a", "cursor")
    assert [item["name"] for item in machine.ok("show", "deepwiki", "--json").json["installed"]] == ["wiki"]
    assert machine.run("show", "deepwiki", "--installed").code == 1


@pytest.mark.parametrize(
    "file, text",
    [
        (CURSOR, '{"mcpServers": {\n  // about\n  "old": {"command": "cat"}, // why\n  "z": {"command": "true"}\n}}'),
        (CODEX, '# about\n[mcp_servers.old]\ncommand = "cat" # why\n\n[mcp_servers.old.env]\nA = "1"\n\n[z]\nb = 1\n'),
        (CODEX, '[mcp_servers]\nold = { command = "cat" } # why\nz = { command = "true" }\n'),
        (
            "~/.config/goose/config.yaml",
            "extensions:\n  old: # why\n    name: old\n    type: stdio\n    cmd: cat\n    args: []\n  z: {}\n",
        ),
        ("~/.continue/config.yaml", "mcpServers:\n- name: old # why\n  command: cat\n- name: z\n  command: 'true'\n"),
        ("~/.qwen/settings.json", '{"mcp": {"excluded": ["old"]}, "mcpServers": {"old": {"command": "cat"}}}'),
    ],
)
def test_a_rename_changes_only_the_name(machine, file, text):
    machine.write(file, text)
    machine.ok("update", "old", "--name", "new", "-y")
    assert machine.read(file) == text.replace("old", "new")
    machine.ok("undo", "-y")
    assert machine.read(file) == text


def test_a_rename_takes_the_switch_the_origin_the_rules_and_the_manifest_along(machine):
    machine.write(".getmcp.json", {"mcpServers": {}})
    words = ("filesystem", "--set", "FOLDER=/a", "--deny-tool", "rm", "--scope", "project")
    machine.ok("add", *words, "-a", "claude-code,cursor")
    machine.ok("disable", "filesystem", "-a", "cursor")
    machine.ok("update", "filesystem", "--name", "files", "-y")
    assert {key: item["enabled"] for key, item in machine.installed().items()} == {
        ("claude-code", "files"): True,
        ("cursor", "files"): False,
    }
    assert machine.json(".claude/settings.json") == {"permissions": {"deny": ["mcp__files__rm"]}}
    assert list(machine.servers(".getmcp.json")) == ["files"]
    assert "files | " in machine.read("~/.local/state/getmcp/origins.json")
    machine.ok("enable", "files", "-y")
    assert list(machine.servers(".cursor/mcp.json")) == ["files"]


@pytest.mark.parametrize("name", ["taken", "a b"])
def test_a_name_that_one_app_cannot_take_renames_none(machine, name):
    machine.ok("add", "s", "-a", "cursor,codex", "--", "cat")
    machine.ok("add", "taken", "-a", "codex", "--", "true")
    assert "Codex: " in machine.run("update", "s", "--name", name, "-y").err
    assert list(machine.servers()) == ["s"]


# -- Tools


def test_tools_are_listed_with_their_cost_and_filter(machine):
    machine.ok("add", "s", "-a", "codex", "--deny-tool", "tool1", "--deny-tool", "gone", *MOCK)
    tools = machine.ok("tools", "s", "--json").json["tools"]
    assert [(tool["name"], tool["filtered"], tool["readOnly"]) for tool in tools] == [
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
    machine.ok("add", "s", "-a", "claude-code,goose,opencode", "--deny-tool", "tool0", *MOCK)
    terminal = Terminal(machine, "tools", "s", "--choose")
    terminal.answer("[ ] tool0", " jj \r")
    assert terminal.finish() == 0
    assert machine.json(SETTINGS) == {"permissions": {"deny": ["mcp__s__tool2"]}}
    assert machine.json(OPENCODE)["tools"] == {"s_tool2": False}
    assert machine.installed()["goose", "s"]["config"]["allowTools"] == ["tool0", "tool1"]


def test_only_that_servers_rules_are_touched(machine):
    theirs = {"permissions": {"deny": ["Bash(rm:*)", "mcp__a_b__x__y"]}}
    machine.write(SETTINGS, theirs)
    machine.ok("add", "a.b__x", "-a", "claude-code,opencode", "--deny-tool", "y", "--", "true")
    before = machine.read(SETTINGS), machine.read(OPENCODE)
    machine.ok("add", "a.b", "-a", "claude-code,opencode", "--deny-tool", "rm.all", "--", "cat")
    assert machine.json(SETTINGS)["permissions"]["deny"][2:] == ["mcp__a_b__rm_all"]
    assert [item["config"]["denyTools"] for item in machine.installed().values()] == [["y"], ["rm_all"]] * 2
    machine.ok("remove", "a.b", "-y")
    assert (machine.read(SETTINGS), machine.read(OPENCODE)) == before
    machine.ok("undo", "-y")
    machine.ok("add", "a.b", "--from", "claude-code", "-a", "codex")
    assert 'disabled_tools = ["rm_all"]' in machine.read(CODEX)
    assert "not any that it gains" in machine.ok("add", "c", "-a", "claude-code", "--allow-tool", "x", "--", "tac").err


# -- Versions

NPM = """#!/bin/sh
echo "$PWD $*" >> "$HOME/asked"
case $2 in
  broken) echo "npm error 404 Not Found" >&2; exit 1 ;;
  old) echo '{"version": "1.0.0", "deprecated": "Use another."}' ;;
  *) echo '{"version": "2.0.0", "dist-tags": {"latest": "2.0.0"}}' ;;
esac
"""


@pytest.fixture
def tools(machine):
    machine.write("~/bin/npm", NPM).chmod(0o755)
    machine.write("~/bin/pip", '#!/bin/sh\necho "$3 (2.0.0)"\n').chmod(0o755)
    machine.env["PATH"] = str(machine.path("~/bin"))
    return machine


def install(machine, **lines):
    servers = {name: {"command": line.split()[0], "args": line.split()[1:]} for name, line in lines.items()}
    machine.write(CURSOR, {"mcpServers": servers})


def test_outdated_has_a_row_for_each_package_and_version(tools):
    install(
        tools,
        a="npx -y @acme/a@1.0.0",
        twin="npx @acme/a@1.0.0 --flag",
        b="npx -y @acme/a",
        c="uvx --from c==2.0.0 run-c",
        d="npx old@1.0.0",
        e="docker run -i acme/e:1",
        f="npx broken@1.0.0",
        own="npx ./local",
    )
    result = tools.run("outdated", "--json")
    assert result.code == 1
    keys = ("names", "package", "current", "latest", "status", "deprecated")
    assert [[row[key] for key in keys] for row in result.json["servers"]] == [
        [["a", "twin"], "@acme/a", "1.0.0", "2.0.0", "outdated", False],
        [["b"], "@acme/a", None, "2.0.0", "floating", False],
        [["c"], "c", "2.0.0", "2.0.0", "current", False],
        [["d"], "old", "1.0.0", "1.0.0", "current", True],
        [["e"], "acme/e", "1", None, "unchecked", False],
        [["f"], "broken", "1.0.0", None, "failed", False],
    ]
    assert "404" in result.err
    assert [line.split()[0] for line in tools.read("~/asked").splitlines()] == [str(tools.home)] * 3


@pytest.mark.parametrize(
    "line, option, expected",
    [
        ("npx -y a@1.0.0 a@1.0.0", "--latest", "-y a@2.0.0 a@1.0.0"),
        ("npx -y @acme/a@latest", "--pin", "-y @acme/a@2.0.0"),
        ("npx --package=a@1.0.0 run-a", "--pin=1.5.0", "--package=a@1.5.0 run-a"),
        ("npx a@1.0.0", "--pin", "a@1.0.0"),
        ("uvx a[all]", "--pin", "a[all]@2.0.0"),
        ("uvx --python 3.12 --from a>=1 run-a", "--pin=1.5", "--python 3.12 --from a==1.5 run-a"),
        ("uvx a==1.0", "--latest", "a==2.0.0"),
        ("docker run -i -e A host:5000/a", "--pin=3", "run -i -e A host:5000/a:3"),
    ],
)
def test_only_the_one_argument_changes(tools, line, option, expected):
    install(tools, s=line)
    tools.ok("update", "s", option, "-y")
    assert " ".join(tools.servers()["s"]["args"]) == expected


def test_a_failed_look_up_changes_nothing(tools):
    install(tools, s="npx broken@1.0.0")
    assert "404" in tools.run("update", "s", "--latest", "-y").err
    assert tools.servers()["s"]["args"] == ["broken@1.0.0"]


def test_a_pinned_catalog_server_keeps_its_inputs(tools):
    package = "@modelcontextprotocol/server-filesystem"
    tools.ok("add", "filesystem@1.0.0", "--set", "FOLDER=/a", "-a", "cursor")
    tools.ok("update", "filesystem", "--latest", "-y")
    tools.ok("update", "filesystem", "--set", "FOLDER=/b", "-y")
    assert tools.servers()["filesystem"]["args"] == ["-y", f"{package}@2.0.0", "/b"]
    assert "--via npm" in tools.run("add", "context7@1.0.0", "-a", "cursor").err


# -- Completion and screens


@pytest.mark.parametrize(
    "line, expected",
    [
        ("getmcp out", ["outdated"]),
        ("getmcp install deep", ["deepwiki"]),
        ("getmcp add x --app zed,cur", ["zed,cursor"]),
        ("getmcp doctor --f", ["--fix"]),
        ("getmcp remove m", ["mine", r"my\ \$\(touch\ ran\)"]),
    ],
)
def test_bash_completion(machine, line, expected):
    machine.write(CURSOR, {"mcpServers": {name: {"command": "cat"} for name in ("mine", "my $(touch ran)")}})
    machine.write("~/bin/getmcp", f"#!{INSTALLED[0]}\n{INSTALLED[2]}").chmod(0o755)
    script = machine.ok("completion", "bash").out
    script += f'COMP_WORDS=({line}); COMP_CWORD={line.count(" ")}; _getmcp; printf "%s\\n" "${{COMPREPLY[@]}}"'
    env = {**machine.env, "PATH": f"{machine.home}/bin:/usr/bin:/bin"}
    assert subprocess.check_output(["bash", "-c", script], env=env, text=True).splitlines() == expected
    assert not machine.path("ran").exists()


def test_remove_offers_a_list_and_the_picker_takes_several(machine):
    terminal = Terminal(machine, "install", "-a", "cursor")
    terminal.answer("Tab marks", "deepwiki\t\x15svelte\t\r")
    assert terminal.finish() == 0
    assert list(machine.servers()) == ["deepwiki", "svelte"]
    terminal = Terminal(machine, "uninstall")
    terminal.answer("[ ] deepwiki", " \r")
    terminal.answer("Remove 1 entry?", "\r")
    assert terminal.finish() == 0
    assert list(machine.servers()) == ["svelte"]


@pytest.mark.parametrize(
    "line", ["--help", "apps", "list --installed", "show server-0", "doctor", "disable server-0 -y"]
)
def test_a_screen_fits_80_by_24(machine, line):
    servers = {f"server-{number}": {"command": "cat", "args": [str(number)]} for number in range(12)}
    apps = "claude-desktop,claude-code,vscode,cursor,roo-code,zed,codex,gemini-cli"
    machine.ok("add", "--from", json.dumps(servers), "-a", apps)
    terminal = Terminal(machine, *line.split(), size=(24, 80))
    assert terminal.finish() == 0
    lines = terminal.text.splitlines()
    assert len(lines) <= 24, terminal.text
    assert max(map(len, lines)) < 80, terminal.text


def test_a_rename_takes_every_rule_along(machine):
    opencode = "~/.config/opencode/opencode.json"
    machine.write("~/.claude.json", {"projects": {"/other": {"disabledMcpServers": ["a"]}}})
    rules = {"deny": ["mcp__a", "mcp__ab"], "ask": ["mcp__a__write"], "allow": ["mcp__a__read"]}
    machine.write("~/.claude/settings.json", {"permissions": rules})
    machine.write(opencode, {"tools": {"a*": False}, "permission": {"a_drop": "deny", "bash": "ask"}})
    machine.ok("add", "a", "-a", "claude-code,opencode", "--", "cat")
    machine.ok("update", "a", "--name", "b", "-y")
    rules = {"deny": ["mcp__ab", "mcp__b"], "ask": ["mcp__b__write"], "allow": ["mcp__b__read"]}
    assert machine.json("~/.claude/settings.json") == {"permissions": rules}
    assert "b" in machine.json("~/.claude.json")["projects"]["/other"]["disabledMcpServers"]
    assert machine.json(opencode)["tools"] == {"a*": False, "b*": False}
    assert list(machine.json(opencode)["permission"].items()) == [("b_drop", "deny"), ("bash", "ask")]


def test_latest_never_goes_back(tools):
    install(tools, a="npx @acme/a@3.0.0-beta.1")
    tools.ok("update", "a", "--latest", "-y")
    assert tools.servers()["a"]["args"] == ["@acme/a@3.0.0-beta.1"]


def test_a_package_from_a_repository_is_listed_as_unchecked(tools):
    install(tools, a="uvx --from git+https://example.com/a a")
    (row,) = tools.ok("outdated", "--json").json["servers"]
    assert (row["package"], row["status"]) == ("git+https://example.com/a", "unchecked")
