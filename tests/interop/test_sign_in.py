"""The ways to give a server its credentials without writing them down. No sign-in is run."""

import json

import pytest
import tomllib
from apps import App
from clients import ORIGIN, Client, echo_command
from support import CODEX

CLIENT = ("--client-id", "demo-client", "--callback-port", "8123")
SCOPES = ("--oauth-scope", "read", "--oauth-scope", "write")
WEB = f"{ORIGIN}/mcp/web"
SCOPED = f"{ORIGIN}/mcp/scoped"


def test_an_env_file_reaches_the_server_in_vscode(machine):
    program = App(machine, "vscode")
    files = {"user": machine.write("~/my keys.env", "DEMO_KEY=of-user\n"), "project": ".env"}
    machine.write(".env", "DEMO_KEY=of-project\n")
    for scope, file in files.items():
        where = ("--app", "vscode", "--scope", scope)
        machine.ok("add", scope, *where, "--env-file", file, "--", *echo_command(machine, scope))
    run = program.connect(awaited=files)
    for scope in files:
        assert run.started(scope)["env"].get("DEMO_KEY") == f"of-{scope}"


@pytest.mark.parametrize("app", ["claude-code", "codex"])
def test_a_headers_command_supplies_the_headers(machine, app):
    file = machine.write("~/my headers.json", {"X-Key": "from the command"})
    words = ("--url", WEB, "-H", "X-Team: a b", "--headers-command", f"cat '{file}'")
    machine.ok("add", "web", "--app", app, *words)
    run = Client(machine, app).connect()
    assert run.connected == {"web"}, run.text
    headers = run.posted("web")["headers"]
    assert (headers.get("x-key"), headers.get("x-team")) == ("from the command", "a b")


def test_an_oauth_client_is_written_as_claude_code_writes_it_and_loads(machine):
    client = Client(machine, "claude-code")
    added = client.run("mcp", "add", "theirs", WEB, "--scope", "user", "--transport", "http", *CLIENT)
    assert added.code == 0, added.text
    machine.ok("add", "ours", "--app", "claude-code", "--url", WEB, *CLIENT)
    machine.ok("add", "scoped", "--app", "claude-code", "--url", SCOPED, *CLIENT, *SCOPES)
    entries = machine.servers("~/.claude.json")
    assert entries["ours"] == entries["theirs"]

    # It has no option for scopes, but `add-json` checks an entry and keeps only the keys that it knows.
    added = client.run("mcp", "add-json", "checked", json.dumps(entries["scoped"]), "--scope", "user")
    assert added.code == 0, added.text
    assert machine.servers("~/.claude.json")["checked"]["oauth"] == {
        "clientId": "demo-client",
        "callbackPort": 8123,
        "scopes": "read write",
    }
    machine.ok("remove", "theirs", "checked", "--app", "claude-code")
    run = client.connect()
    assert run.connected == {"web", "scoped"}, run.text


def test_an_oauth_client_is_written_as_codex_writes_it_and_loads(machine):
    client = Client(machine, "codex")
    added = client.run("mcp", "add", "theirs", "--url", WEB, "--oauth-client-id", "demo-client")
    assert added.code == 0, added.text
    machine.ok("add", "ours", "--app", "codex", "--url", WEB, "--client-id", "demo-client")
    machine.ok("add", "scoped", "--app", "codex", "--url", SCOPED, *CLIENT, *SCOPES)
    entries = tomllib.loads(machine.read(CODEX))["mcp_servers"]
    del entries["theirs"]["oauth"]["callback_url"]  # Codex makes up its last segment
    assert entries["ours"] == entries["theirs"]
    run = client.connect()
    assert run.connected == {"web", "scoped"}, run.text

    # It has no option for a port or scopes. It ignores a key that it does not know, but checks the type of these.
    written = machine.read(CODEX)
    for value in ("= 8123", '= ["read", "write"]'):
        machine.write(CODEX, written.replace(value, "= true"))
        run = client.run("mcp", "list")
        assert run.code != 0 and "invalid type: boolean" in run.text, run.text
