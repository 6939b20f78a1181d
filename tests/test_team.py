"""A team's life with one manifest: three homes on different apps, and a CI job that starts from an empty home."""

import itertools
import shlex
import shutil

from support import ZED, Machine

import getmcp

KEY = "k7Qz3mXw9TbV2nLr8cHd"
SHARED = (".getmcp.json", ".mcp.json", ".cursor/mcp.json", ".vscode/mcp.json")  # what the team commits


def pull(clone, origin):
    for name in SHARED:
        if origin.path(name).exists():
            clone.write(name, origin.read(name))


def follow(machine, result):
    """Run the one command that a result recommends."""
    (line,) = {line.partition(": getmcp sync ")[2] for line in result.err.splitlines()} - {""}
    return machine.run("sync", *shlex.split(line), "-y")


def codex_servers(machine):
    return getmcp.read_config_file(machine.path(".codex/config.toml"))["mcp_servers"]


def test_a_teams_life(tmp_path):
    lead, on_codex, on_zed = (Machine(tmp_path / name) for name in ("lead", "on codex", "on zed"))
    lead.mkdir(".git", "~/.cursor", "~/.config/Code/User")
    on_codex.mkdir(".git", "~/.codex")
    on_zed.mkdir(".git", "~/.config/zed")
    on_zed.env["OTTER_API_KEY"] = "own-" + KEY[::-1]
    jobs = itertools.count()

    def ci_passes():
        runner = Machine(tmp_path / f"ci-{next(jobs)}")
        pull(runner, lead)
        before = runner.snapshot()
        result = runner.run("sync", "--check", "--prune")
        assert runner.snapshot() == before
        assert "error" not in result.err
        shutil.rmtree(runner.home)
        return result.code == 0

    # The lead makes the manifest from the files that the project has.
    otter = {"command": "cat", "args": ["v1"], "env": {"OTTER_API_KEY": KEY}}
    lead.write(".cursor/mcp.json", {"mcpServers": {"otter": otter}})
    heron = {"command": "tac", "env": {"TEAM": "${input:team}"}}
    lead.write(".vscode/mcp.json", {"inputs": [{"id": "team", "type": "promptString"}], "servers": {"heron": heron}})
    lead.ok("init", "--app", "claude-code,cursor,vscode", "-y")
    assert not ci_passes()
    exported = lead.ok("sync", "-y").out.partition("Export these: ")[2].splitlines()[0]
    assert set(exported.split(", ")) == {"OTTER_API_KEY", "TEAM"}
    assert lead.servers(".cursor/mcp.json")["otter"]["env"] == {"OTTER_API_KEY": "${env:OTTER_API_KEY}"}
    assert lead.servers(".mcp.json")["heron"]["env"] == {"TEAM": "${TEAM}"}
    assert lead.json(".vscode/mcp.json")["servers"]["heron"] == heron
    lead.ok("add", "wiki", "--scope", "project", "--url", "https://wiki.test/mcp", "-y")
    lead.ok("sync", "-y")
    assert not any(KEY in lead.read(name) for name in SHARED)
    assert ci_passes()

    # Two teammates clone it. The manifest names neither one's app, and Zed cannot refer to a variable.
    pull(on_codex, lead)
    assert follow(on_codex, on_codex.ok("sync", "-y")).code == 0
    assert codex_servers(on_codex)["otter"]["env_vars"] == ["OTTER_API_KEY"]
    pull(on_zed, lead)
    on_zed.env["TEAM"] = "blue"
    refused = follow(on_zed, on_zed.ok("sync", "-y"))
    assert refused.code == 1
    for name in ("otter", "heron"):
        assert f"getmcp sync {name} --scope user --app zed" in refused.err
        on_zed.ok("sync", name, "--scope", "user", "--app", "zed", "-y", "--inline-secrets")
    assert list(on_zed.json(ZED)["context_servers"]) == ["otter", "heron"]
    assert list(on_zed.json(".zed/settings.json")["context_servers"]) == ["wiki"]
    for teammate in (on_codex, on_zed):
        assert "leaves out" not in teammate.ok("sync", "-y").err
        teammate.ok("sync", "--check", "--prune")
        assert [teammate.read(name) for name in SHARED] == [lead.read(name) for name in SHARED]
    assert ci_passes()

    # The lead edits the manifest. Nobody needs --force, or --app again.
    lead.write(".getmcp.json", lead.read(".getmcp.json").replace("v1", "v2"))
    assert not ci_passes()
    lead.ok("sync", "-y")
    assert ci_passes()
    for teammate in (on_codex, on_zed):
        pull(teammate, lead)
    assert on_codex.run("sync", "--check").code == 1
    on_codex.ok("sync", "-y")
    assert codex_servers(on_codex)["otter"]["args"] == ["v2"]
    assert "getmcp sync otter --scope user --app zed" in on_zed.ok("sync", "-y").err
    on_zed.ok("sync", "otter", "--scope", "user", "--app", "zed", "-y", "--inline-secrets")
    assert on_zed.json(ZED)["context_servers"]["otter"]["args"] == ["v2"]

    # Somebody edits an app's file by hand. It stays until --force.
    lead.write(".cursor/mcp.json", lead.read(".cursor/mcp.json").replace("v2", "by-hand"))
    assert not ci_passes()
    assert lead.run("sync", "-y").code == 1
    assert lead.servers(".cursor/mcp.json")["otter"]["args"] == ["by-hand"]
    lead.ok("sync", "-y", "--force")
    assert ci_passes()

    # The lead withdraws a server. A teammate's own stays.
    own = '\n[mcp_servers.mine]\ncommand = "true"\n'
    on_codex.write(".codex/config.toml", on_codex.read(".codex/config.toml") + own)
    lead.ok("remove", "wiki", "-y")
    assert "wiki" not in lead.read(".getmcp.json")
    assert ci_passes()
    for teammate in (on_codex, on_zed):
        pull(teammate, lead)
        assert teammate.run("sync", "--check").code == 1
        teammate.ok("sync", "-y")
        teammate.ok("sync", "--check", "--withdraw")
    assert set(codex_servers(on_codex)) == {"otter", "heron", "mine"}
    assert "wiki" not in on_zed.read(".zed/settings.json")
