"""Claude Desktop and Warp hand their arguments to cmd.exe on Windows. Their command lines are replayed under Wine."""

import json
import shutil

import pytest
from clients import ORIGIN
from support import Machine
from wine import Wine

APPS = ["claude-desktop", "warp"]
FILE = r"C:\servers.json"
WHOLE = "https://example.com/mcp?project_ref=abc&read_only=true"


@pytest.fixture(scope="module")
def booted(tmp_path_factory):
    wine = Wine(Machine(tmp_path_factory.mktemp("launchers")))
    yield wine
    shutil.rmtree(wine.drive)


@pytest.fixture
def wine(booted):
    booted.local(FILE).write_text("{}")
    return booted


def add(wine, app, name, *words):
    return wine.getmcp("add", name, "--app", app, "--config", FILE, *words)


@pytest.mark.parametrize("app", APPS)
def test_what_is_written_arrives_whole(wine, app):
    args = ["two words", r"C:\My Files\notes"]
    web = f"{ORIGIN}/mcp/web?a=1"
    # Warp speaks HTTP itself, so its bridge is one that a README would give.
    remote = ["--", "npx", "-y", "mcp-remote", web] if app == "warp" else ["--url", web]
    for name, words in {"tool": ["--", "npx", "demo-server", *wine.demo_args("tool", *args)], "web": remote}.items():
        added = add(wine, app, name, *words)
        assert added.code == 0, added.text
    run = wine.launch(app, FILE)
    # Node.js cannot open a connection under Wine, so the bridge's log is the witness.
    logged = [line.rpartition("] ")[2] for line in run.text.splitlines()]
    assert f"Connecting to remote server: {web}" in logged, run.text
    assert run.started("tool")["args"] == args


@pytest.mark.parametrize("app", APPS)
def test_what_is_refused_would_have_been_cut(wine, app):
    args = ["demo-server", *wine.demo_args("tool", WHOLE)]
    refused = add(wine, app, "tool", "--", "npx", *args)
    assert refused.code == 1 and "cmd.exe" in refused.text, refused.text
    assert wine.local(FILE).read_text() == "{}"
    wine.local(FILE).write_text(json.dumps({"mcpServers": {"tool": {"command": "npx", "args": args}}}))
    assert wine.launch(app, FILE).started("tool")["args"] == ["https://example.com/mcp?project_ref=abc"]


def test_a_url_that_the_bridge_would_get_cut_is_refused(wine):
    refused = add(wine, "claude-desktop", "web", "--url", WHOLE)
    assert refused.code == 1 and "cmd.exe" in refused.text, refused.text
    assert wine.local(FILE).read_text() == "{}"
