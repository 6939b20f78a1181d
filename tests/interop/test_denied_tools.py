"""A denied tool is not offered to the model, in the apps that keep such rules apart from the server's entry."""

import pytest
from apps import driver
from clients import KEY, MODEL, ORIGIN, echo_command

PROVIDER = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": MODEL, "apiKey": KEY}, "models": {"mock": {}}}
SETTINGS = {"provider": {"mock": PROVIDER}, "model": "mock/mock"}
FILES = {"opencode": "~/.config/opencode/opencode.json", "kilo-code": "~/.config/kilo/kilo.json"}


def offered(client):
    if client.app == "claude-code":
        run = client.run("-p", "say hi", env={"ANTHROPIC_BASE_URL": ORIGIN, "ANTHROPIC_API_KEY": KEY})
    else:
        run = client.run("run", "say hi")
    assert run.offered, run.text
    return run.offered


@pytest.mark.parametrize("scope", ["user", "project"])
@pytest.mark.parametrize("app", ["claude-code", *FILES])
def test_a_denied_tool_is_not_offered_and_its_rule_goes_with_the_server(machine, app, scope):
    def add(name, tag, *words):
        machine.ok("add", name, *where, *words, "--", *echo_command(machine, tag))

    client, where = driver(machine, app), ("--app", app, "--scope", scope)
    if app in FILES:
        machine.write(FILES[app], SETTINGS)
    client.trust()  # first, since it replaces the file that holds Claude Code's rules
    add("my-tool", "denying", "--deny-tool", "erase_of_denying")
    add("before", "renamed", "--deny-tool", "erase_of_renamed")
    machine.ok("update", "before", "--name", "after", *where)
    add("again", "again", "--deny-tool", "erase_of_again")
    machine.ok("remove", "again", *where)
    add("again", "again")
    assert offered(client) == {"read_of_denying", "read_of_renamed", "read_of_again", "erase_of_again"}


@pytest.mark.parametrize("scope", ["user", "project"])
@pytest.mark.parametrize("app", FILES)
def test_only_the_tools_of_an_allow_list_are_offered(machine, app, scope):
    client, where = driver(machine, app), ("--app", app, "--scope", scope)
    machine.write(FILES[app], SETTINGS)
    machine.ok("add", "my-tool", *where, "--allow-tool", "read_of_allowing", "--", *echo_command(machine, "allowing"))
    machine.ok("add", "open", *where, "--", *echo_command(machine, "open"))
    assert offered(client) == {"read_of_allowing", "read_of_open", "erase_of_open"}
