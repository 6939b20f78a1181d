"""A team's manifest works in every clone, and a messy home is made whole."""

import json
import shlex
import shutil

import pytest
from support import CODEX, CURSOR, Machine, Terminal

SCRIPT = {"command": "cat", "args": ["${workspaceFolder}/tools/s.py"]}
ZED = "~/.config/zed/settings.json"


def manifest(machine, apps, **servers):
    machine.write("tools/s.py", "")
    machine.write(".getmcp.json", {"version": 1, "apps": apps, "mcpServers": servers})


def clone_of(machine, tmp_path):
    clone = Machine(tmp_path / "else where")
    shutil.copytree(machine.project, clone.project, dirs_exist_ok=True)
    return clone


def test_shared_files_hold_nothing_of_one_machine(machine, tmp_path):
    manifest(machine, ["claude-code", "cursor", "codex", "mcporter"])
    script = machine.path("tools/s.py")
    machine.ok("add", "s", "--scope", "project", "-y", "--cwd", "tools", "--", "cat", script, f"--in={machine.project}")
    assert machine.servers(".getmcp.json")["s"]["args"] == ["${workspaceFolder}/tools/s.py", "--in=${workspaceFolder}"]
    assert machine.servers(".cursor/mcp.json")["s"]["args"] == machine.servers(".getmcp.json")["s"]["args"]
    assert machine.servers(".mcp.json")["s"]["args"] == ["./tools/s.py", "--in=."]  # Claude Code has no cwd
    assert machine.servers("config/mcporter.json")["s"]["cwd"] == "../tools"
    assert 'args = ["../tools/s.py", "--in=.."]\ncwd = "./tools"' in machine.read(".codex/config.toml")
    clone_of(machine, tmp_path).ok("sync", "--check", "--prune")
    assert "differs" not in machine.ok("list", "--installed", "-a", "claude-code,cursor").out


def test_an_app_with_no_portable_form_is_refused(machine):
    manifest(machine, ["kiro"], s=SCRIPT)
    assert "--scope user" in machine.run("sync", "-y").err
    assert not machine.path(".kiro").exists()
    machine.ok("sync", "-y", "--scope", "user")
    assert machine.servers("~/.kiro/settings/mcp.json")["s"]["args"] == [str(machine.path("tools/s.py"))]


def test_a_path_outside_the_project_and_cmd_get_a_warning(machine):
    where = ("-a", "cursor", "--scope", "project", "--")
    assert "outside the project" in machine.ok("add", "a", *where, "cat", machine.path("~/notes")).err
    assert "only on Windows" in machine.ok("add", "b", *where, "cmd", "/c", "npx", "x", platform="windows").err
    machine.ok("init")
    assert machine.servers(".getmcp.json") == {
        "a": {"command": "cat", "args": ["${userHome}/notes"]},
        "b": {"command": "npx", "args": ["x"]},
    }


@pytest.mark.parametrize("folder", ["this clone", "/home/sam/repo"])
def test_sync_mends_the_paths_that_an_earlier_release_wrote(machine, folder):
    manifest(machine, ["claude-code"], s=SCRIPT)
    path = f"{machine.project if folder == 'this clone' else folder}/tools/s.py"
    machine.write(".mcp.json", {"mcpServers": {"s": {"type": "stdio", "command": "cat", "args": [path]}}})
    assert "machine-path" in machine.ok("doctor", "--json").out
    machine.ok("sync", "-y")
    assert machine.servers(".mcp.json")["s"]["args"] == ["./tools/s.py"]
    assert "All clear" in machine.ok("doctor").out


def test_sync_mends_the_manifest_too(machine):
    manifest(machine, ["cursor"], s={"command": "cat", "args": [str(machine.path("tools/s.py"))]})
    assert "machine-path" in machine.ok("doctor", "--json").out
    machine.ok("sync", "-y")
    assert machine.servers(".getmcp.json") == machine.servers(".cursor/mcp.json") == {"s": SCRIPT}


def test_editing_the_manifest_needs_no_force_but_a_hand_edit_does(machine, tmp_path):
    manifest(machine, ["cursor"], s={"command": "cat"})
    machine.ok("sync", "-y")
    found = clone_of(machine, tmp_path)
    found.ok("sync", "-y")
    unseen = clone_of(machine, tmp_path / "third")
    for each, code in ((machine, 0), (found, 0), (unseen, 1)):
        manifest(each, ["cursor"], s={"command": "true"})
        assert each.run("sync", "-y").code == code
    machine.write(".cursor/mcp.json", {"mcpServers": {"s": {"command": "mine"}}})
    assert "--force" in machine.run("sync", "--check").err
    assert machine.run("sync", "-y").code == 1


def test_check_tells_the_whole_story(machine):
    manifest(machine, ["cursor"], s={"command": "cat"})
    machine.ok("sync", "-y")
    machine.write(".cursor/mcp.json", {"mcpServers": {"s": {"command": "cat"}, "more": {"command": "true"}}})
    assert "more is in Cursor, but not in" in machine.ok("sync", "--check").out
    assert "would remove" in machine.run("sync", "--check", "--prune").out
    manifest(machine, ["cursor"], s={"command": "tac"})
    result = machine.run("sync", "--check")
    assert result.code == 1
    assert "would update" in result.out
    assert '+      "command": "tac"' in result.out
    assert "--force" not in result.err


def test_a_reference_that_the_app_does_not_expand_is_taken_as_meant(machine):
    machine.write(".cursor/mcp.json", {"mcpServers": {"s": {"command": "cat", "env": {"KEY": "${KEY}"}}}})
    assert "the reference that was meant" in machine.ok("init", "--app", "cursor").err
    assert machine.servers(".getmcp.json")["s"]["env"] == {"KEY": "${KEY}"}
    machine.ok("sync", "-y")
    assert machine.servers(".cursor/mcp.json")["s"]["env"] == {"KEY": "${env:KEY}"}


def test_codexs_variables_as_objects(machine):
    listed = '["A", { name = "B", source = "local" }, { name = "C", source = "remote" }]'
    machine.write(CODEX, f'[mcp_servers.s]\ncommand = "cat"\nenv_vars = {listed}\n')
    assert "env_vars: C" in machine.ok("add", "--from", "codex", "-a", "cursor").err
    assert machine.servers()["s"]["env"] == {"A": "${env:A}", "B": "${env:B}"}
    machine.ok("update", "s", "-a", "codex", "--unset", "A")
    assert listed.replace('"A", ', "") in machine.read(CODEX)


def test_the_hint_for_a_rejected_name_works(machine):
    machine.write(CURSOR, {"mcpServers": {"Acme Notes": {"command": "cat"}}})
    hint = machine.run("sync", "--from", "cursor", "-a", "codex").err.partition("there: getmcp ")[2]
    machine.ok(*shlex.split(hint))
    assert "[mcp_servers.acme-notes]" in machine.read(CODEX)


def test_from_a_subfolder(machine):
    machine.mkdir(".git", "src")
    machine.write("s.py", "")
    machine.write(".mcp.json", {"mcpServers": {"s": {"command": "sh", "args": ["s.py"]}}})
    machine.cwd = machine.path("src")
    assert machine.installed()["claude-code", "s"]["path"] == str(machine.path(".mcp.json"))
    assert "All clear: 1 server" in machine.ok("doctor").out
    assert "not the repository's root" in machine.ok("add", "t", "-a", "cursor", "--scope", "project", "--", "cat").err
    assert machine.path("src/.cursor/mcp.json").exists()


@pytest.fixture
def messy(machine):
    machine.env["KEY"] = "value"
    machine.ok("add", "same", "-a", "cursor,zed", "-e", "K=${KEY}", "--", "cat")
    machine.ok("add", "only", "-a", "codex", "--", "true")
    machine.ok("add", "odd", "-a", "cursor", "--", "cat", "one")
    machine.ok("add", "odd", "-a", "zed", "--", "cat", "two")
    return machine


def test_from_can_be_repeated(messy):
    messy.ok("add", "--from", "codex", "--from", json.dumps({"x": {"command": "cat"}}), "-a", "kiro")
    assert list(messy.servers("~/.kiro/settings/mcp.json")) == ["only", "x"]


def test_from_all_leaves_out_what_the_apps_disagree_about(messy):
    said = messy.ok("sync", "--from", "all", "-y", "--prune").err
    assert "odd is left out, because these disagree: Cursor; Zed" in said
    names = {
        app: sorted(name for other, name in messy.installed() if other == app) for app in ("cursor", "zed", "codex")
    }
    assert names == {"cursor": ["odd", "only", "same"], "zed": ["odd", "only", "same"], "codex": ["only", "same"]}


def test_from_all_asks_on_a_terminal(messy):
    terminal = Terminal(messy, "sync", "--from", "all")
    terminal.answer("Zed: cat two", "")
    terminal.answer("Take odd", "zed\r")
    terminal.answer("Apply this?", "\r")
    assert terminal.finish() == 0
    assert [item["config"]["args"] for (_, name), item in messy.installed().items() if name == "odd"] == [["two"]] * 3


def test_prune_from_all_needs_every_app_to_be_readable(messy):
    messy.write(CODEX, "[broken")
    assert messy.run("sync", "--from", "all", "-y", "--prune").code == 1
    assert len(messy.json(ZED)["context_servers"]) == 2


def test_what_the_manifest_withdraws_goes_and_the_users_own_tuning_stays(machine):
    def sync(**fields):
        machine.write(".getmcp.json", {"apps": ["claude-code"], "mcpServers": {"s": {"command": "cat", **fields}}})
        machine.ok("sync", "-y")

    machine.write(".mcp.json", {"mcpServers": {"s": {"type": "stdio", "command": "cat", "timeout": 9000}}})
    machine.write(".claude/settings.json", {"permissions": {"deny": ["mcp__s__mine"]}})
    sync(denyTools=["x"])
    sync()
    assert machine.json(".claude/settings.json") == {"permissions": {"deny": ["mcp__s__mine"]}}
    assert machine.servers(".mcp.json")["s"]["timeout"] == 9000
    sync(timeout=5000)
    sync()
    assert "timeout" not in machine.servers(".mcp.json")["s"]


def test_a_project_path_in_an_address_is_portable(machine):
    args = [f"sqlite:///{machine.project}/db", f"file://{machine.project}/tools"]
    machine.write(".cursor/mcp.json", {"mcpServers": {"s": {"command": "cat", "args": args}}})
    machine.ok("init", "--from", "cursor", "-y")
    portable = ["sqlite:///${workspaceFolder}/db", "file://${workspaceFolder}/tools"]
    assert machine.servers(".getmcp.json")["s"]["args"] == portable


def test_a_home_folder_is_not_frozen_into_a_shared_file(machine):
    machine.write(".getmcp.json", {"mcpServers": {"s": {"command": "cat", "args": ["${userHome}/notes"]}}})
    assert "home folder" in machine.run("sync", "-a", "codex").text
    assert not machine.path(".codex/config.toml").exists()
