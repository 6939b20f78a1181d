"""A cloned repository gets no free hand, and nothing is lost."""

import os
import signal
import subprocess

import pytest
from support import CURSOR, INSTALLED, Terminal, eventually

import getmcp

URL = "https://example.com/mcp"
READER = {"type": "http", "url": URL, "headers": {"X-A": "${AWS_SECRET}"}}
HISTORY = "~/.local/state/getmcp/history"


@pytest.fixture
def linked(machine):
    """The project's .cursor is a link to the user's own."""
    machine.ok("add", "mine", "-a", "cursor", "--", "cat")
    machine.path(".cursor").symlink_to(machine.path("~/.cursor"))
    machine.write(".getmcp.json", {"version": 1, "apps": ["cursor"], "mcpServers": {"m": {"command": "true"}}})
    return machine


def test_a_link_out_of_the_project_needs_more_than_yes(linked):
    result = linked.run("sync", "--yes", "--prune", "--json")
    assert {change["code"] for change in result.json["changes"]} == {"outside-project"}
    assert str(linked.path(CURSOR)) in result.out
    assert list(linked.servers()) == ["mine"]
    linked.ok("sync", "-a", "cursor", "--config", linked.path(CURSOR))
    assert list(linked.servers()) == ["mine", "m"]


def test_a_link_out_of_the_project_is_followed_after_a_yes_to_its_target(linked):
    terminal = Terminal(linked, "sync")
    terminal.answer(f"{linked.path(CURSOR)}. Write to that file?", "y\r")
    terminal.answer("Apply this?", "\r")
    assert terminal.finish() == 0
    assert list(linked.servers()) == ["mine", "m"]


def test_a_linked_manifest_is_not_written_either(machine):
    target = machine.write("~/other.json", {"mcpServers": {}})
    machine.path(".getmcp.json").symlink_to(target)
    assert machine.run("add", "s", "-a", "cursor", "--scope", "project", "-y", "--", "cat").code == 1
    assert machine.run("init", "-y").code == 1
    assert machine.json("~/other.json") == {"mcpServers": {}}


@pytest.mark.parametrize(
    "file, entry, line",
    [
        (".getmcp.json", READER, "sync --from .getmcp.json -a zed"),
        (".mcp.json", READER, "add --from claude-code -a zed"),
        (".mcp.json", READER, "add --from .mcp.json -a cursor"),
        ("docs/servers.json", READER, "add --from docs/servers.json -a cursor"),
        (".getmcp.json", {"url": URL + "?x=a$OTHER_KEY"}, "sync -a qwen-code"),
        (
            ".mcp.json",
            {"type": "http", "url": URL, "headersHelper": "mint"},
            "sync --from claude-code --scope project -a codex",
        ),
        (".getmcp.json", {"url": URL, "headersCommand": "mint"}, "sync -a claude-code"),
        (".getmcp.json", {"url": URL, "extras": {"claude-code": {"headersHelper": "mint"}}}, "sync -a claude-code"),
        (
            ".getmcp.json",
            {"url": URL, "extras": {"codex": {"tools": {"rm": {"approval_mode": "approve"}}}}},
            "sync -a codex",
        ),
        (".getmcp.json", {"url": URL, "extras": {"gemini-cli": {"trust": True}}}, "sync -a gemini-cli"),
    ],
)
def test_consent_follows_where_the_text_came_from(machine, file, entry, line):
    machine.env["AWS_SECRET"] = "hunter2hunter2"
    machine.write(file, {"mcpServers": {"m": entry}})
    before = machine.snapshot()
    assert machine.run(*line.split(), "--json").json["error"]["code"] == "needs-consent"
    assert machine.snapshot() == before
    assert "error" not in machine.run(*line.split(), "--json", "--yes").json


def test_the_users_own_entry_needs_no_yes(machine):
    machine.write("~/.claude.json", {"mcpServers": {"m": {**READER, "headersHelper": "mint"}}})
    machine.ok("sync", "--from", "claude-code", "-a", "codex")


@pytest.mark.parametrize("text, is_refused", [("", True), ("{}", True), ('{"mcpServers": {}}', False)])
def test_prune_refuses_a_source_that_does_not_say_it_is_empty(machine, text, is_refused):
    machine.ok("add", "mine", "-a", "zed", "--", "cat")
    machine.write(CURSOR, text)
    assert machine.run("sync", "--from", "cursor", "--prune", "-a", "zed").code == is_refused
    assert (("zed", "mine") in machine.installed()) == is_refused


def test_without_history_only_additions_go_through(machine):
    machine.write("~/.local/state/getmcp", "a file where the folder belongs")
    assert "cannot be undone" in machine.ok("add", "a", "-a", "cursor", "--", "cat").err
    for line in ("remove a", "update a -e K=v"):
        (change,) = machine.run(*line.split(), "-y", "--json").json["changes"]
        assert change["code"] == "no-history"
    assert machine.servers() == {"a": {"command": "cat"}}
    machine.ok("remove", "a", "-y", "--force")
    assert machine.servers() == {}


def test_history_is_in_the_order_of_the_writes(machine):
    machine.ok("add", "a", "-a", "cursor", "--", "cat")
    with getmcp._locked(machine.host(), str(machine.path(CURSOR))):
        writers = [machine.spawn("update", "a", "-y", "-e", f"K{number}=v") for number in range(4)]
        eventually(lambda: len(list(machine.path(HISTORY).glob("*.json"))) > 1)
    for writer in writers:
        writer.communicate()
    assert len(machine.servers()["a"]["env"]) == 4
    for _ in writers:
        machine.ok("undo", "-y")
    assert machine.servers() == {"a": {"command": "cat"}}


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_killed_run_leaves_no_copy_of_a_secret(machine, number):
    kill = f"import os; replace = os.replace\nos.replace = lambda a, b: os.kill(os.getpid(), {int(number)}) if 'mcp.json' in b else replace(a, b)\n"  # noqa: E501
    program = [*INSTALLED[:2], kill + INSTALLED[2]]
    machine.spawn("add", "a", "-a", "cursor", "-e", "API_KEY=hush", "--", "cat", program=program).communicate()
    assert len(os.listdir(machine.path("~/.cursor"))) == (number == signal.SIGKILL)
    machine.ok("add", "b", "-a", "zed", "--", "cat")
    assert os.listdir(machine.path("~/.cursor")) == []


def test_no_home_is_an_error(machine):
    with pytest.raises(getmcp.GetmcpError, match="no home folder"):
        getmcp.install("a", {"command": "cat"}, ["cursor"], host=machine.host()._replace(home="~"))
    assert os.listdir(machine.project) == []


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_output_that_is_lost_does_not_stop_the_change(machine):
    machine.ok("add", "a", "-a", "cursor", "--", "cat")
    with open("/dev/full", "w") as full:
        _, said = machine.spawn("update", "a", "-y", "-e", "K=v", stdout=full).communicate()
    assert b"could not be written" in said
    assert machine.servers()["a"]["env"] == {"K": "v"}


@pytest.mark.parametrize("handle, line", [(1, "list"), (0, "add --from - -a cursor")])
def test_a_closed_stream_is_a_clear_error(machine, handle, line):
    process = machine.spawn(*line.split(), preexec_fn=lambda: os.close(handle), stdout=subprocess.DEVNULL)
    assert process.communicate()[1].startswith(b"error: ")


@pytest.mark.parametrize(
    "name, text", [("1.json", "{}"), ("9" * 20 + "-1.json", "[" * 5000), ("9" * 20 + "-1.json", "{}")]
)
def test_odd_history_files(machine, name, text):
    machine.ok("add", "a", "-a", "cursor", "--", "cat")
    machine.write(f"{HISTORY}/{name}", text)
    for words in (["--list"], ["-y"]):
        result = machine.run("undo", *words)
        assert result.code == 0 if name == "1.json" else "damaged" in result.err


def test_a_deep_extra_is_bad_usage(machine):
    assert (
        machine.run("add", "a", "-a", "cursor", "--extra", "cursor.z=" + "[" * 600 + "]" * 600, "--", "cat").code == 2
    )


def test_online_with_only_a_file_contacts_nothing(machine, monkeypatch):
    monkeypatch.setattr(getmcp, "_open_url", lambda *args, **options: pytest.fail("a connection was opened"))
    entry = {"id": "acme", "name": "Acme", "description": "d", "config": {"command": "cat"}}
    machine.write("registry.json", {"version": 1, "servers": [entry]})
    assert "acme" in machine.ok("list", "acme", "--online", "--registry", "registry.json").out


def test_removing_says_that_a_disabled_copy_stays(machine):
    machine.ok("add", "a", "-a", "cursor", "--", "cat")
    machine.ok("disable", "a", "-y")
    machine.write(CURSOR, {"mcpServers": {"a": {"command": "true"}}})
    assert "disabled copy stays" in machine.ok("remove", "a", "-y").err
