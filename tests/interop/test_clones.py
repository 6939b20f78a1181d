"""A project that was synced on one machine works in a clone, at another path and under another home."""

import shutil

import pytest
from clients import HERE, PYTHON, Client
from support import Machine

APPS = ["claude-code", "codex", "gemini-cli", "opencode"]
# It records beside the home of the clone that it is in, and names its own file.
SCRIPT = """\
import pathlib, sys
sys.path.insert(0, {here!r})
import echo_server
own = pathlib.Path(__file__).resolve()
echo_server.serve_stdio(own.parents[3] / "events.jsonl", "own", str(own))
"""


@pytest.mark.parametrize("app", APPS)
def test_the_clone_passes_the_check_and_its_own_script_starts(machine, tmp_path, app):
    script = machine.write("tools/server.py", SCRIPT.format(here=str(HERE)))
    machine.write(".getmcp.json", {"version": 1, "apps": APPS, "mcpServers": {}})
    machine.ok("add", "own", "--scope", "project", "--yes", "--", PYTHON, "-B", script)
    machine.ok("sync", "--yes")

    clone = Machine(tmp_path / "else where")
    clone.project = clone.cwd = clone.home / "my clone"
    shutil.copytree(machine.project, clone.project)
    shutil.rmtree(script.parent)
    clone.ok("sync", "--check", "--prune")
    run = Client(clone, app).connect()
    assert run.connected == {"own"}, run.text
    assert run.started("own")["args"] == [str(clone.path("tools/server.py"))]
