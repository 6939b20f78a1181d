"""Never lose a byte: odd files, other writers, faults at every step."""

import errno
import json
import os
import resource
import signal
import stat
import sys
import threading
import time
from unittest import mock

import pytest
from support import CLINE, CURSOR, GOOSE, INSTALLED, Terminal, eventually

import getmcp

OLD = '{\n  "mcpServers": {\n    "old": {"command": "x"}\n  }\n}\n'
ADD = ("add", "new", "-a", "cursor", "--", "cat")


def names(machine, path=CURSOR):
    return list(machine.json(path)["mcpServers"])


@pytest.mark.parametrize(
    "content, cause",
    [
        ('{"mcpServers": {"a": ', "line 1, column 22"),
        ('{"mcpServers": []}', "'mcpServers' holds a list"),
        ('{"mcpServers": "x"}', "'mcpServers' holds text"),
        ("[]", "top level"),
        ('{"mcpServers": {}, "mcpServers": {}}', "twice"),
        ('{"mcpServers": {"new": {"command": "a"}, "new": {"command": "b"}}}', "twice"),
    ],
)
def test_a_bad_file_is_named_and_left_alone_while_other_apps_go_on(machine, content, cause):
    path = machine.write(CURSOR, content)
    before, result = path.read_bytes(), machine.run("add", "new", "-a", "cursor,zed", "--force", "--", "demo")
    assert result.code == 1
    assert str(path) in result.err
    assert cause in result.err
    assert path.read_bytes() == before
    assert list(machine.installed("-a", "zed")) == [("zed", "new")]


def test_an_edit_through_a_yaml_anchor_prints_the_snippet_to_paste(machine):
    machine.write(GOOSE, "base: &base {}\nextensions: *base\n")
    result = machine.run("add", "new", "-a", "goose", "-e", "TOKEN=hunter22", "--", "demo")
    assert result.code == 1
    assert "anchor" in result.err
    assert "cmd: demo" in result.err
    assert "hunter22" not in result.err


def test_a_bom_stays_and_is_reported_where_it_breaks_the_app(machine):
    machine.write(CLINE, "\ufeff{}")
    assert "without a BOM" in machine.ok("add", "new", "-a", "cline", "--", "demo").err
    assert machine.read(CLINE).startswith("\ufeff{")


def test_the_same_entry_again_changes_no_byte_and_no_time(machine):
    machine.ok(*ADD)
    before, times = machine.snapshot(), machine.path(CURSOR).stat().st_mtime_ns
    assert "unchanged" in machine.ok(*ADD).out
    assert (machine.snapshot(), machine.path(CURSOR).stat().st_mtime_ns) == (before, times)


def test_links_mode_and_owner_stay(machine):
    target = machine.write("~/dotfiles/mcp.json", OLD)
    target.chmod(0o640)
    owner = (1234, 1234) if os.geteuid() == 0 else target.stat()[4:6]
    os.chown(target, *owner)
    machine.mkdir("~/.cursor")
    machine.path(CURSOR).symlink_to(target)
    machine.ok(*ADD)
    assert machine.path(CURSOR).is_symlink()
    assert names(machine, "~/dotfiles/mcp.json") == ["old", "new"]
    assert (stat.S_IMODE(target.stat().st_mode), target.stat()[4:6]) == (0o640, owner)


@pytest.mark.skipif(sys.platform != "linux", reason="Python has extended attributes on Linux alone")
def test_extended_attributes_stay(machine):
    path = machine.write(CURSOR, OLD)
    try:
        os.setxattr(path, "user.note", b"mine")
    except OSError:
        pytest.skip("this file system has none")
    machine.ok(*ADD)
    assert os.getxattr(path, "user.note") == b"mine"


def test_a_hard_link_stays_joined_through_a_change_and_its_undo(machine):
    other = machine.path("other")
    os.link(machine.write(CURSOR, OLD), other)
    before = other.read_bytes()
    machine.ok(*ADD)
    assert other.samefile(machine.path(CURSOR))
    assert other.read_bytes() != before
    machine.ok("undo", "-y")
    assert other.samefile(machine.path(CURSOR))
    assert other.read_bytes() == before


def test_a_mounted_file_is_written_in_place_but_only_with_history(machine, monkeypatch):
    path = machine.write(CURSOR, OLD)
    before, swap = path.read_bytes(), os.replace

    def busy(source, target):
        if target == str(path):
            raise OSError(errno.EBUSY, "Device or resource busy")
        swap(source, target)

    monkeypatch.setattr(os, "replace", busy)
    blocker = machine.write("~/.local/state", "not a folder")
    assert machine.run("add", "--json", *ADD[1:]).json["changes"][0]["code"] == "no-history"
    assert path.read_bytes() == before
    blocker.unlink()
    machine.ok(*ADD)
    assert len(path.read_bytes()) > len(before)
    assert os.listdir(path.parent) == ["mcp.json"]


def test_a_file_that_was_just_emptied_is_waited_for(machine, monkeypatch):
    machine.write(CURSOR, "")
    naps = []

    def save_late(seconds):
        naps.append(seconds)
        if sum(naps) > 1:
            machine.write(CURSOR, {"mcpServers": {"late": {"command": "cat"}}})

    monkeypatch.setattr(time, "sleep", save_late)
    machine.ok(*ADD)
    assert "late" in machine.servers()


def test_new_files_are_private_unless_they_are_a_projects(machine):
    machine.ok(*ADD)
    machine.ok("add", "new", "-a", "cursor", "--scope", "project", "--", "demo")
    assert [stat.S_IMODE(machine.path(name).stat().st_mode) for name in (CURSOR, ".cursor/mcp.json")] == [0o600, 0o644]
    assert [path.name for path in machine.project.rglob("*")] == [".cursor", "mcp.json"]
    assert all(path.stat().st_mode & 0o77 == 0 for path in machine.path("~/.local/state/getmcp").rglob("*"))


def test_a_read_only_file_is_refused(machine):
    machine.write(CURSOR, OLD).chmod(0o444)
    result = machine.run(*ADD)
    assert result.code == 1
    assert "read-only" in result.err
    assert machine.read(CURSOR) == OLD
    assert "nothing to undo" in machine.ok("undo", "--list").out


def test_unwritable_state_costs_only_the_undo(machine):
    machine.write("~/.local/state", "a file, not a folder")
    assert "cannot be undone" in machine.ok("add", "deepwiki", "-a", "cursor").err
    assert names(machine) == ["deepwiki"]


def test_32_writers_all_survive(machine):
    machine.write(CURSOR, OLD)
    writers = [machine.spawn("add", f"s{number}", "-a", "cursor", "--", "cat", number) for number in range(32)]
    assert [(writer.communicate()[1], writer.returncode) for writer in writers] == [(b"", 0)] * 32
    assert sorted(names(machine)) == sorted(["old", *(f"s{number}" for number in range(32))])
    assert os.listdir(machine.path("~/.cursor")) == ["mcp.json"]


def rewritten_meanwhile(machine, monkeypatch, servers):
    """Let the app save the file once, after getmcp has read it and before it swaps."""
    fsync = os.fsync

    def save(handle):
        if list(machine.path("~/.cursor").glob(".*getmcp*")):
            machine.write(CURSOR, {"mcpServers": servers, "saved": True})
            monkeypatch.setattr(os, "fsync", fsync)

    machine.write(CURSOR, OLD)
    monkeypatch.setattr(os, "fsync", save)


def test_if_the_app_saves_meanwhile_both_changes_survive(machine, monkeypatch):
    rewritten_meanwhile(machine, monkeypatch, {"old": {"command": "x", "env": {"THEIRS": "1"}}})
    machine.ok("update", "old", "-a", "cursor", "-e", "OURS=2")
    assert machine.json(CURSOR) == {
        "mcpServers": {"old": {"command": "x", "env": {"THEIRS": "1", "OURS": "2"}}},
        "saved": True,
    }
    machine.ok("undo", "-y")
    assert machine.json(CURSOR)["mcpServers"] == {"old": {"command": "x", "env": {"THEIRS": "1"}}}


def test_if_the_app_adds_the_same_name_meanwhile_its_entry_stays(machine, monkeypatch):
    rewritten_meanwhile(machine, monkeypatch, {"new": {"command": "theirs"}})
    assert machine.run(*ADD).code == 1
    assert machine.json(CURSOR)["mcpServers"] == {"new": {"command": "theirs"}}


def test_if_the_app_changes_the_same_value_meanwhile_its_value_stays(machine, monkeypatch):
    rewritten_meanwhile(machine, monkeypatch, {"old": {"command": "theirs"}})
    assert "at the same time" in machine.run("update", "old", "-a", "cursor", "--", "ours").err
    assert machine.servers() == {"old": {"command": "theirs"}}


def test_the_library_does_not_write_over_a_save_either(machine, monkeypatch):
    rewritten_meanwhile(machine, monkeypatch, {})
    with pytest.raises(getmcp.GetmcpError, match="at the same time"):
        getmcp.write_config_file(machine.path(CURSOR), {})
    assert machine.json(CURSOR)["saved"]


def test_what_a_killed_run_left_is_cleared_away(machine):
    machine.write("~/.cursor/.mcp.json.getmcp-1", "half")
    machine.ok(*ADD)
    assert os.listdir(machine.path("~/.cursor")) == ["mcp.json"]


def test_a_drive_without_locks_is_still_written(machine, monkeypatch):
    monkeypatch.setattr("fcntl.flock", mock.Mock(side_effect=OSError(errno.ENOLCK, "No locks available")))
    machine.ok(*ADD)
    assert names(machine) == ["new"]


def test_clines_lock_is_waited_for_and_a_stale_one_is_taken(machine):
    machine.write(CLINE, OLD)
    owner = machine.write(CLINE + ".lock/owner.1", "")
    writer = threading.Thread(
        target=getmcp.install, args=("a", {"command": "x"}, ["cline"]), kwargs={"host": machine.host()}
    )
    writer.start()
    eventually(lambda: list(owner.parent.parent.glob("*.lock.tmp.*")))
    assert machine.read(CLINE) == OLD
    os.utime(owner.parent, (time.time() - 11,) * 2)
    writer.join()
    assert names(machine, CLINE) == ["old", "a"]
    assert len(os.listdir(owner.parent.parent)) == 1


# Ends the process, as a kill would, before its Nth change to the file system; and checks the modes of temporary files.
KILLER = """
import os, sys
left = [int(sys.argv.pop(1))]
def step(event, args):
    creates = event == "open" and "x" in str(args[1])
    if creates or event in ("os.rename", "os.chmod", "os.mkdir", "os.remove", "fcntl.flock"):
        assert event != "os.rename" or os.stat(args[0]).st_mode & 0o77 == 0
        left[0] -= 1
        if not left[0]:
            os._exit(9)
sys.dont_write_bytecode = True
sys.addaudithook(step)
"""


def test_a_kill_at_any_step_never_loses_a_parked_entry(machine):
    for step in range(1, 99):
        machine.write(CURSOR, OLD).chmod(0o644)
        process = machine.spawn(
            step, "disable", "old", "-a", "cursor", program=[sys.executable, "-c", KILLER + INSTALLED[2]]
        )
        errors = process.communicate()[1]
        assert process.returncode in (0, 9), errors
        assert machine.read(CURSOR) in (OLD, '{\n  "mcpServers": {}\n}\n')
        machine.ok("enable", "old", "-a", "cursor")
        assert machine.read(CURSOR) == OLD
        if process.returncode == 0:
            break
    assert 8 < step < 98
    assert os.listdir(machine.path("~/.cursor")) == ["mcp.json"]


@pytest.mark.parametrize("call", ["open", "fsync", "replace", "chmod"])
@pytest.mark.parametrize("nth", [1, 2, 3])
def test_a_full_disk_at_any_step_leaves_a_whole_file(machine, monkeypatch, call, nth):
    real, calls = getattr(os, call), []

    def failing(*args, **options):
        calls.append(args)
        if len(calls) >= nth:
            raise OSError(errno.ENOSPC, "No space left on device")
        return real(*args, **options)

    machine.write(CURSOR, OLD)
    with monkeypatch.context() as patch:
        patch.setattr(os, call, failing)
        result = machine.run(*ADD)
    assert (
        names(machine) == ["old", "new"]
        if result.code == 0
        else machine.read(CURSOR) == OLD and "No space" in result.err
    )
    assert os.listdir(machine.path("~/.cursor")) == ["mcp.json"]


@pytest.mark.parametrize(
    "kind, cause", [("huge", "256 MiB"), ("deep", "200 levels"), ("pipe", "regular"), ("folder", "regular")]
)
def test_limits_hold_under_a_cap_on_memory_and_time(machine, kind, cause):
    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
        if sys.platform == "linux":
            resource.setrlimit(resource.RLIMIT_AS, (200 << 20, 200 << 20))

    path = machine.path("file.json")
    makers = {"deep": lambda path: path.write_text('{"a":' * 500_000), "pipe": os.mkfifo, "folder": os.mkdir}
    makers.get(kind, lambda path: os.truncate(machine.write(path, ""), (256 << 20) + 1))(path)
    process = machine.spawn("add", "new", "-a", "cursor", "--config", path, "--", "demo", preexec_fn=cap)
    assert cause in process.communicate(timeout=30)[1].decode()
    assert process.returncode == 1


def test_text_survives_a_locale_that_is_not_utf_8(machine):
    machine.write(CURSOR, '{"mcpServers": {"caf\u00e9 \U0001f600": {"command": "x"}}}')
    machine.env.update(LC_ALL="C", PYTHONCOERCECLOCALE="0", PYTHONUTF8="0")
    assert machine.spawn(*ADD).communicate()[1] == b""
    assert b"caf\\xe9" in machine.spawn("list", "--installed").communicate()[0]
    assert list(json.loads(machine.read(CURSOR))["mcpServers"]) == ["caf\u00e9 \U0001f600", "new"]


def test_a_file_that_an_app_is_just_saving_is_not_taken_for_empty(machine, monkeypatch):
    with machine.write(CURSOR, "").open("w") as saving:
        monkeypatch.setattr(time, "sleep", lambda seconds: print(OLD, file=saving, flush=True))
        machine.ok(*ADD)
    assert names(machine) == ["old", "new"]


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


def test_a_lock_that_is_never_given_up(machine, monkeypatch):
    machine.write(CURSOR, "{}")
    monkeypatch.setattr(getmcp, "_LOCK_WAIT", 0.05)
    with getmcp._locked(machine.host(), str(machine.path(CURSOR))):
        assert "held the lock" in machine.run("add", "s", "-a", "cursor", "--", "x").err
    assert machine.read(CURSOR) == "{}"


def test_a_program_that_keeps_rewriting_the_file(machine, monkeypatch):
    monkeypatch.setattr("os.fsync", lambda handle: machine.write(CURSOR, machine.read(CURSOR) + " "))
    machine.write(CURSOR, "{}")
    assert "keeps rewriting" in machine.run("add", "s", "-a", "cursor", "--", "x").err
    assert machine.read(CURSOR).strip() == "{}"


# -- Links out of the project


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
    linked.ok("sync", "-a", "cursor", "--config", linked.path(CURSOR), "--yes")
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
