"""Every field of a server, in every app: it arrives, or the app is refused."""

import json

import pytest
from support import URL

import getmcp

APPS = [app.id for app in getmcp.get_apps(getmcp.Host("linux", "/nowhere", "/nowhere/project", {})) if app.paths]
LOCAL = {"command": "cat"}
REMOTE = {"url": URL}
# Each field that may hold a reference, with one in it.
REFERRING = {
    "command": {"command": "/opt/${KB_WORD}/kb"},
    "args": {**LOCAL, "args": ["${KB_WORD}"]},
    "env": {**LOCAL, "env": {"SPACE": "${KB_WORD}"}},
    "cwd": {**LOCAL, "cwd": "/opt/${KB_WORD}"},
    "envFile": {**LOCAL, "envFile": "/opt/${KB_WORD}.env"},
    "url": {"url": URL + "/${KB_WORD}"},
    "headers": {**REMOTE, "headers": {"X-Space": "${KB_WORD}"}},
    "oauth": {**REMOTE, "oauth": {"clientId": "${KB_WORD}"}},
}


def test_the_samples_cover_the_fields_that_the_readme_lets_refer():
    assert {*REFERRING, "bridgeEnv"} == {key for key, spec in getmcp._SERVER_FIELDS.items() if spec.refers_as}


@pytest.mark.parametrize("field", REFERRING)
def test_a_reference_arrives_in_every_app_or_is_refused(machine, field):
    """An entry that is read back shows a reference as ${NAME} only if the app follows it, and else as $${NAME}."""
    machine.env["KB_WORD"] = "otter"
    changes = getmcp.install("kb", REFERRING[field], APPS, host=machine.host())
    installed = {
        item.app: json.dumps(item.config.get(field)) for item in getmcp.list_installed(APPS, host=machine.host())
    }
    for change in changes:
        if change.status == "failed":
            assert change.code == "unsupported"
            assert change.app not in installed
        else:
            assert "$${" not in installed[change.app], change.app
            assert "${KB_WORD}" in installed[change.app] or "otter" in installed[change.app], change.app
    assert installed


@pytest.mark.parametrize(
    "app, path, spelled",
    [
        ("opencode", "~/.config/opencode/opencode.json", '"clientId": "{env:KB_CLIENT}"'),
        ("gemini-cli", "~/.gemini/settings.json", '"clientId": "${KB_CLIENT}"'),
        ("codex", "~/.codex/config.toml", 'client_id = "client-one"'),
    ],
)
def test_a_client_id_gets_the_apps_spelling_or_its_value(machine, app, path, spelled):
    machine.env["KB_CLIENT"] = "client-one"
    machine.ok("add", "kb", "--url", URL, "--client-id", "${KB_CLIENT}", "-a", app)
    assert spelled in machine.read(path)


@pytest.mark.parametrize("port", ["8080", 8080.0])
def test_a_quoted_port_is_named_in_a_call_and_read_in_a_manifest(machine, port):
    config = {**REMOTE, "oauth": {"clientId": "one", "callbackPort": port}}
    with pytest.raises(getmcp.GetmcpError, match="callbackPort"):
        getmcp.install("kb", config, ["claude-code"], host=machine.host())
    machine.write(".getmcp.json", {"version": 1, "mcpServers": {"kb": config}})
    machine.ok("sync", "-a", "claude-code")
    assert machine.servers(".mcp.json")["kb"]["oauth"] == {"clientId": "one", "callbackPort": 8080}


def test_a_stored_manifest_may_use_a_later_key_for_something_else(machine):
    machine.write(".getmcp.json", {"version": 1, "mcpServers": {"kb": {**LOCAL, "oauth": True}}})
    machine.ok("sync", "-a", "cursor")
    assert machine.servers(".cursor/mcp.json") == {"kb": LOCAL}


@pytest.mark.parametrize("launcher", [["npx", "-y"], ["bunx"], ["pnpm", "dlx"]])
def test_any_launcher_of_npm_packages_can_run_the_bridge(machine, launcher):
    command, *args = launcher
    machine.write(
        "~/.cursor/mcp.json", {"mcpServers": {"kb": {"command": command, "args": [*args, "mcp-remote", URL]}}}
    )
    assert machine.installed()["cursor", "kb"]["config"] == {"url": URL, "transport": "http"}


@pytest.mark.parametrize("app, path", [("cursor", "~/.cursor/mcp.json"), ("claude-code", "~/.claude.json")])
@pytest.mark.parametrize(
    "header, env, new_header, new_env",
    [
        ("Authorization: Bearer old", {}, "Authorization:Bearer new", None),
        ("Authorization: Bearer ${TOKEN}", {"TOKEN": "old"}, "Authorization: Bearer ${TOKEN}", {"TOKEN": "new"}),
    ],
)
def test_a_users_own_bridge_takes_a_new_token(machine, app, path, header, env, new_header, new_env):
    args = ["-y", "mcp-remote", URL, "--header", header]
    machine.write(path, {"mcpServers": {"kb": {"command": "npx", "args": args, "env": env}}})
    machine.ok("update", "kb", "-a", app, "-H", "Authorization: Bearer new")
    entry = machine.servers(path)["kb"]
    assert (entry["args"][4], entry.get("env") or None) == (new_header, new_env)
