"""The terminal: prompts, pickers, colour, screen size, completion and closed streams."""

import json
import os
import re
import subprocess

import pytest
from support import CURSOR, INSTALLED, SECRET, Terminal


def test_picking_by_typing_and_answering_a_repeated_input(machine):
    terminal = Terminal(machine, "add")
    terminal.answer("type to filter", "filesx\x7f\r")
    terminal.answer("value:", "\r")
    terminal.answer("value:", "~/caf\u00e9\r")
    terminal.answer("another", "docs\r")
    terminal.answer("another", "\r")
    terminal.answer("No app was detected", "jjjjj \r")
    assert terminal.finish() == 0
    assert machine.servers()["filesystem"]["args"][2:] == [
        str(machine.home / "caf\u00e9"),
        str(machine.project / "docs"),
    ]


def test_remove_lets_the_user_choose_and_confirms(machine):
    machine.ok("add", "s", "-a", "cursor,zed", "--", "x")
    machine.ok("add", "s", "-a", "cursor", "--scope", "project", "--", "x")
    terminal = Terminal(machine, "remove", "s")
    terminal.answer("project", " \r")
    terminal.answer("Remove 2 entries?", "\r")
    assert terminal.finish() == 0
    assert [(key, item["scope"]) for key, item in machine.installed().items()] == [(("cursor", "s"), "user")]


def test_ctrl_c_at_a_prompt(machine):
    terminal, before = Terminal(machine, "add", "github"), machine.snapshot()
    terminal.answer("hidden:", "\x03")
    assert terminal.finish() == 130
    assert machine.snapshot() == before
    assert "Traceback" not in terminal.text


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
    "words, prompt, keys, said",
    [
        (("remove", "s"), "Remove 1 entry?", "maybe\rn\r", "cancelled"),
        (("add", "deepwiki"), "Install into", "a\r", "no app"),
    ],
)
def test_saying_no_at_a_prompt(machine, words, prompt, keys, said):
    machine.ok("add", "s", "-a", "cursor", "--", "x")
    before, terminal = machine.snapshot(), Terminal(machine, *words)
    terminal.answer(prompt, keys)
    assert terminal.finish() == 1
    assert said in terminal.text
    assert machine.snapshot() == before


@pytest.mark.parametrize("key", ["\x1b", "\x04"])
def test_escape_or_end_of_input_interrupts_a_prompt(machine, key):
    terminal = Terminal(machine, "add")
    terminal.answer("type to filter", key)
    assert terminal.finish() == 130
    assert "Interrupted" in terminal.text


# -- Screens and completion


def test_colour_only_on_a_terminal_and_without_no_color(machine):
    for extra, coloured in (({}, True), ({"NO_COLOR": "1"}, False)):
        machine.env.update(extra)
        terminal = Terminal(machine, "apps")
        assert terminal.finish() == 0
        assert (b"\x1b[" in terminal.raw) == coloured
    machine.write(CURSOR, {"mcpServers": {"\x1b[2Jevil\x07": {"command": "x"}}})
    assert machine.ok("list", "--installed").out.split() == ["In", "cursor:", "evil", "x"]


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


EIGHT_APPS = "claude-desktop,claude-code,vscode,cursor,opencode,zed,codex,gemini-cli"


@pytest.fixture
def busy(machine):
    """Eight apps have a dozen servers, one of them with a token."""
    servers = {f"server-{number}": {"command": "cat", "args": [str(number)]} for number in range(11)}
    machine.ok("add", "--from", json.dumps(servers), "-a", EIGHT_APPS)
    machine.ok("add", "github", "-a", EIGHT_APPS, "--set", f"GITHUB_PERSONAL_ACCESS_TOKEN={SECRET}")
    return machine


def test_each_result_fits_one_screen_and_has_no_diff(busy):
    for line in (
        "add linear -y",
        "update github -y --set GITHUB_PERSONAL_ACCESS_TOKEN=another-0123456789",
        "update server-0 server-1 server-2 -y --timeout 30000",
        "remove server-3 server-4 -y",
        "undo -y",
        "sync --from all -y",
        "show github",
    ):
        lines = busy.ok(*line.split()).text.splitlines()
        assert len(lines) <= 24, line
        assert not any(text.startswith("@@") for text in lines), line
        assert len(set(filter(None, lines))) == len(list(filter(None, lines))), line


def test_one_diff_comes_before_a_question_and_all_with_dry_run(busy):
    words = ("update", "server-0", "-e", "MODE=fast")
    assert busy.ok(*words, "--dry-run").out.count("\n+++ ") == 8
    terminal = Terminal(busy, *words, size=(24, 80))
    terminal.answer("[Y/n]", "n\r")
    assert terminal.finish() == 1
    assert terminal.text.count("\n+++ ") == 1
    assert "The same in Claude Code, VS Code" in terminal.text


def test_a_sync_that_changes_nothing_fits_one_screen(busy):
    busy.ok("init", "--from", "cursor", "-y")
    busy.ok("sync", "-y")
    said = busy.ok("sync", "-y").text
    assert len(said.splitlines()) <= 24, said


def test_doctor_gives_advice_for_many_servers_once(machine):
    servers = {f"server-{number}": {"command": "cat", "args": [str(number)]} for number in range(12)}
    for scope in ("user", "project"):
        machine.ok("add", "--from", json.dumps(servers), "-a", "claude-code,cursor,codex", "--scope", scope)
    said = machine.run("doctor").text
    assert len(said.splitlines()) <= 24, said


@pytest.mark.parametrize("more", [[], [[]]], ids=["alike", "beside a short row"])
def test_the_chooser_shows_headings_and_where_rows_differ(machine, more):
    shared = ["--some-long-option", "with-a-long-value", "--another-long-option", "and-its-value"]
    text = "# Otter\n"
    for heading, args in zip(("Safe", "Bold", "Plain"), [[*shared, "--read-only"], [*shared, "--write"], *more]):
        block = json.dumps({"mcpServers": {"otter": {"command": "npx", "args": ["otter-mcp", *args]}}})
        text += f"## {heading}\n```json\n{block}\n```\n"
    machine.write("README.md", text)
    terminal = Terminal(machine, "add", "--from", "README.md", "-a", "cursor", size=(24, 80))
    terminal.answer("Bold", "\x1b[B" * (1 + len(more)) + "\r")  # a plain way comes before it
    assert terminal.finish() == 0
    assert machine.servers()["otter"]["args"][-1] == "--write"
    assert re.search(r"Safe .*--read-only\n(.*Plain.*\n)?.*Bold .*--write\n", terminal.text), terminal.text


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


# -- Streams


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


def test_a_closed_pipe_is_no_traceback(machine):
    with machine.spawn("list") as process:
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == 1
