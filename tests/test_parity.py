"""The library and the command line are one set of operations."""

import dataclasses
import re
import shlex
import shutil
from pathlib import Path

import pytest
from support import CLAUDE, CODEX, CURSOR, SECRET, URL

import getmcp
from getmcp import GetmcpError, Server

DSN = f"sqlserver://db;user=sa;x={SECRET}"  # only its catalog entry says that this is secret
MANIFEST = {"version": 1, "apps": ["cursor", "codex"], "mcpServers": {"team": {"command": "cat", "args": ["t"]}}}
entry = getmcp.get_server_or_raise

# A command line, the call that means the same, and the statuses that both give.
OPERATIONS = [
    (
        "add new -a cursor,codex --timeout 1500 -- cat -u",
        lambda **more: getmcp.install("new", Server("cat", ["-u"], timeout=1500), ["cursor", "codex"], **more),
        ["added", "added"],
    ),
    (
        "add old -a cursor -- true",
        lambda **more: getmcp.install("old", Server("true"), "cursor", **more),
        ["failed"],
    ),
    (
        "add old -a cursor --force -- true",
        lambda **more: getmcp.install("old", Server("true"), "cursor", force=True, **more),
        ["updated"],
    ),
    (
        f"add dbhub --set 'DSN={DSN}' -a cursor,zed --scope project",
        lambda **more: getmcp.install(
            "dbhub", entry("dbhub"), ["cursor", "zed"], scope="project", values={"DSN": DSN}, manifest=True, **more
        ),
        ["added", "failed", "added"],
    ),
    (
        f"add dbhub --set 'DSN={DSN}' -a cursor --scope project",
        lambda **more: getmcp.install(
            "dbhub", entry("dbhub").resolve({"DSN": DSN}), ["cursor"], scope="project", manifest=True, **more
        ),
        ["added", "added"],
    ),
    (
        "add figma -a claude-desktop,cursor",
        lambda **more: getmcp.install("figma", entry("figma").resolve(), ["claude-desktop", "cursor"], **more),
        ["failed", "added"],
    ),
    (
        "add context7 --via npm -a codex",
        lambda **more: getmcp.install("context7", entry("context7"), ["codex"], via="npm", **more),
        ["added"],
    ),
    (
        "remove old -a cursor,codex",
        lambda **more: getmcp.uninstall("old", ["cursor", "codex"], **more),
        ["removed", "removed"],
    ),
    (
        "update old -y -e MODE=fast --unset API_KEY --cwd / -- cat -v",
        lambda **more: getmcp.update(
            "old", env={"MODE": "fast"}, unset=["API_KEY"], cwd="/", command=["cat", "-v"], **more
        ),
        ["updated", "updated"],
    ),
    (
        f"update old -a codex --url {URL} -H 'X-Team: a'",
        lambda **more: getmcp.update("old", ["codex"], url=URL, headers={"X-Team": "a"}, **more),
        ["updated"],
    ),
    ("disable old -y", lambda **more: getmcp.disable("old", **more), ["updated", "updated"]),
    ("enable off -y", lambda **more: getmcp.enable("off", **more), ["updated", "updated"]),
    ("sync -y", lambda **more: getmcp.sync(**more), ["added", "added"]),
    ("sync --from cursor -a zed", lambda **more: getmcp.sync(["zed"], source="cursor", **more), ["added", "skipped"]),
    ("sync team -a codex", lambda **more: getmcp.sync(["codex"], names=["team"], **more), ["added"]),
    (
        "update old off -a codex -e MODE=fast",
        lambda **more: getmcp.update(["old", "off"], ["codex"], env={"MODE": "fast"}, **more),
        ["updated", "updated"],
    ),
    ("add new -a cursor -- gone", lambda **more: getmcp.install("new", Server("gone"), "cursor", **more), ["added"]),
    ("undo -y", lambda **more: getmcp.undo(**more), ["updated", "updated"]),
]


@pytest.fixture
def used(machine):
    machine.write(".getmcp.json", MANIFEST)
    machine.ok("add", "old", "-a", "cursor,codex", "-e", f"API_KEY={SECRET}", "--", "cat")
    machine.ok("add", "off", "-a", "cursor,codex", "--", "cat", "off")
    machine.ok("disable", "off", "-y")
    return machine


def files(machine):
    return {path: content for path, content in machine.snapshot().items() if "/history" not in path}


def as_json(change):
    fields = dataclasses.asdict(change)
    return {key: value for key, value in fields.items() if value or key not in ("code", "diff", "warnings", "inputs")}


@pytest.mark.parametrize("line, call, statuses", OPERATIONS, ids=[row[0] for row in OPERATIONS])
def test_both_ways_give_the_same_bytes_and_notes(used, tmp_path, monkeypatch, line, call, statuses):
    command, *words = shlex.split(line)
    start = used.snapshot()
    previewed = used.run(command, "--json", "--dry-run", *words).json
    assert previewed == {"changes": [as_json(change) for change in call(dry_run=True)], "dryRun": True}
    assert SECRET not in str(previewed)
    assert used.snapshot() == start

    shutil.copytree(used.home, tmp_path / "start")
    printed = used.run(command, "--json", *words).json["changes"]
    by_command = files(used)
    shutil.rmtree(used.home)
    shutil.copytree(tmp_path / "start", used.home)
    monkeypatch.chdir(used.project)
    returned = call()

    assert [change.status for change in returned] == statuses
    assert [as_json(dataclasses.replace(change, diff="")) for change in returned] == printed
    assert files(used) == by_command
    assert not any(SECRET in path.read_text() for path in used.project.rglob("*.json"))


def test_reading_gives_the_same_records(used):
    listed = getmcp.list_installed()
    assert [(item.name, item.enabled) for item in listed] == [("old", True), ("off", False)] * 2
    assert list(map(vars, listed)) == used.ok("list", "--installed", "--json").json["servers"]
    findings = getmcp.diagnose()
    assert {finding.code for finding in findings} == {"drift"}
    assert list(map(vars, findings)) == used.ok("doctor", "--json").json["findings"]


def test_an_error_names_the_same_inputs(machine):
    with pytest.raises(GetmcpError) as raised:
        getmcp.install("github", entry("github"), ["cursor"])
    assert raised.value.inputs == machine.run("add", "github", "-a", "cursor", "--json").json["error"]["inputs"]
    assert [(item["name"], item["secret"]) for item in raised.value.inputs] == [("GITHUB_PERSONAL_ACCESS_TOKEN", True)]


def test_the_library_withdraws(machine):
    machine.write(".getmcp.json", MANIFEST)
    getmcp.sync()
    machine.write(".getmcp.json", {**MANIFEST, "mcpServers": {}})
    assert [(change.server, change.status) for change in getmcp.sync()] == [("team", "removed")] * 2


def test_a_change_has_its_masked_diff(used):
    (change,) = getmcp.update("old", "codex", env={"API_KEY": "another-secret-value"})
    assert '-API_KEY = "********"\n+API_KEY = "********"\n' in change.diff
    assert "another-secret-value" in used.read(CODEX)


def test_a_risk_needs_the_keyword(machine):
    server = {"url": URL, "headers": {"X": "${HOME_TOKEN}"}}
    machine.write(".getmcp.json", {"version": 1, "mcpServers": {"s": server}})
    (refused,) = getmcp.sync(["cursor"])
    assert (refused.status, refused.code) == ("failed", "needs-consent")
    assert "HOME_TOKEN" in refused.notes[0]
    assert not machine.path(".cursor").exists()
    assert [change.status for change in getmcp.sync(["cursor"], yes=True)] == ["added"]


def test_the_manifest_is_touched_only_when_asked(machine):
    machine.write(".getmcp.json", MANIFEST)
    getmcp.install("team", Server("true"), ["cursor"], scope="project")
    getmcp.uninstall("team", ["cursor"], scope="project")
    assert machine.json(".getmcp.json") == MANIFEST
    getmcp.uninstall("team", scope="project", manifest=True)
    assert machine.servers(".getmcp.json") == {}


def test_a_resolved_server_has_checked_and_absolute_paths(machine):
    folders = ["~/notes", Path("/srv"), "here"]
    expected = [f"{machine.home}/notes", "/srv", f"{machine.project}/here"]
    assert entry("filesystem").resolve({"FOLDER": folders}).args[-3:] == expected


@pytest.mark.parametrize(
    "call, code",
    [
        (lambda: getmcp.enable("nope"), "not-installed"),
        (lambda: getmcp.update("nope"), "usage"),
        (lambda: getmcp.update("nope", env={"A": 1}), "invalid"),
        (lambda: getmcp.install("s", entry("github"), ["cursor"]), "needs-input"),
        (lambda: getmcp.install("s", Server("x"), ["nope"]), "usage"),
        (lambda: getmcp.sync(), "not-found"),
        (lambda: getmcp.get_server_or_raise("nope"), "not-found"),
    ],
)
def test_an_error_has_its_code(call, code):
    with pytest.raises(GetmcpError) as raised:
        call()
    assert raised.value.code == code


@pytest.mark.parametrize("line", ["--help", "add --help", "add nope", "remove", "enable nope", "doctor", "init"])
def test_help_and_hints_use_the_programs_name(capsys, line):
    getmcp.main(line.split(), prog="acme mcp")
    said = "".join(capsys.readouterr())
    assert "acme mcp " in said
    assert not re.search(r"getmcp (add|remove|list|show|update|enable|disable|init|sync|doctor|tools|undo)\b", said)


def test_a_siblings_file_leaves_this_projects_manifest_alone(machine):
    machine.write(".getmcp.json", MANIFEST)
    machine.ok("add", "s", "-a", "cursor", "--config", "../project-two/.cursor/mcp.json", "--", "cat")
    assert machine.json(".getmcp.json") == MANIFEST


def test_one_apps_bad_extra_does_not_stop_another(machine):
    result = machine.run("add", "s", "--json", "-a", "cursor,codex", "--extra", 'codex.a={"b":null}', "--", "cat")
    assert result.statuses == {"cursor": "added", "codex": "failed"}


def test_notes_and_faults_of_a_source_go_by_the_servers_name(machine):
    approved = {"command": "cat", "autoApprove": ["t"]}
    machine.write(CURSOR, {"mcpServers": {"a:b": approved, "bad": {"command": "x", "args": "oops"}}})
    assert "autoApprove" in machine.ok("add", "a:b", "--from", "cursor", "-a", "zed").err
    assert "args must be a list" in machine.run("add", "bad", "--from", "cursor", "-a", "zed").err


def test_updating_a_parked_entry_shows_a_diff_and_keeps_its_comment(machine):
    machine.write(CURSOR, '{"mcpServers":{\n "s":{\n  "command":"cat" // why\n }\n}}')
    machine.ok("disable", "s", "-y")
    assert '"A": "1"' in machine.ok("update", "s", "-e", "A=1", "--dry-run").out
    machine.ok("update", "s", "-e", "A=1", "-y")
    machine.ok("enable", "s", "-y")
    assert "// why" in machine.read(CURSOR)
    assert machine.installed()["cursor", "s"]["config"]["env"] == {"A": "1"}


@pytest.mark.parametrize("umask, mode", [(0o077, 0o600), (0o022, 0o644)])
def test_a_new_project_file_follows_the_umask(machine, umask, mode):
    machine.spawn("add", "s", "-a", "cursor", "--scope", "project", "--", "cat", umask=umask).communicate()
    assert machine.path(".cursor/mcp.json").stat().st_mode & 0o777 == mode


def test_a_quoted_timeout_is_read(machine):
    machine.ok("add", "--from", '{"mcpServers": {"s": {"command": "cat", "timeout": "30000"}}}', "-a", "claude-code")
    assert machine.servers(CLAUDE)["s"]["timeout"] == 30000
