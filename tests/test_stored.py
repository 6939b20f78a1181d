"""What version 1 of each format stored must open in every later release. The samples are never edited."""

import zlib

import pytest
from support import CURSOR, ROOT

import getmcp


@pytest.fixture(autouse=True)
def stored(machine):
    shelf = f"mcp.json-{zlib.crc32(ascii((str(machine.path(CURSOR)), ())).encode()):08x}.json"
    places = {
        "cursor.json": CURSOR,
        "descriptor.yaml": "~/.config/getmcp/apps/acme.yaml",
        "history.json": "~/.local/state/getmcp/history/01798196400000000000-1.json",
        "manifest.json": ".getmcp.json",
        "origins.json": "~/.local/state/getmcp/origins.json",
        "parked.json": f"~/.config/getmcp/disabled/{shelf}",
        "registry.json": "~/registry.json",
    }
    for sample, name in places.items():
        text = (ROOT / "tests/stored" / sample).read_text()
        machine.write(name, text.replace("HOME", str(machine.home)).replace("SHELF", shelf))


@pytest.mark.parametrize("words", [("undo",), ("enable", "notes")])
def test_history_and_parked_entries(machine, words):
    machine.ok(*words, "-y")
    assert machine.json(CURSOR)["mcpServers"]["notes"] == {"command": "notes-server"}


def test_origins_and_registry_files(machine):
    machine.ok("update", "acme", "-y", "--latest", "--set", "REGION=us")
    assert machine.json(CURSOR)["mcpServers"]["acme"]["args"] == ["-y", "acme", "us"]


def test_manifests(machine):
    machine.ok("sync", "-y")
    assert getmcp.read_config_file(".codex/config.toml")["mcp_servers"]["notes"] == {
        "command": "notes-server",
        "disabled_tools": ["delete"],
        "env_vars": ["TOKEN"],
        "tool_timeout_sec": 5,
        "required": True,
    }


def test_descriptors(machine):
    machine.ok("add", "s", "-a", "acme", "--", "x")
    entry = {"type": "process", "run": "x", "active": True}
    assert getmcp.read_config_file(machine.path("~/.acme/servers.yaml")) == {"tools": {"mcp": {"s": entry}}}


def test_a_newer_format_is_refused(machine):
    for path in machine.path("~/.config/getmcp/disabled").iterdir():
        path.write_text('{"version": 2}')
    assert "newer" in machine.run("enable", "notes", "-y").err
