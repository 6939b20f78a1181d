"""The ways to get getmcp, each from outside the checkout."""

import os
import shutil
import subprocess
import sys

import pytest
from support import ROOT, SCRIPT, TOOLS, serving

REAL_ENVIRONMENT = dict(os.environ)  # pip needs its settings; getmcp never gets them


def tool(*words, **options):
    subprocess.run(words, check=True, env=REAL_ENVIRONMENT, **options)


def adds_a_server(machine, *program):
    output = machine.spawn("add", "deepwiki", "--app", "cursor", program=program).communicate()
    assert list(machine.json("~/.cursor/mcp.json")["mcpServers"]) == ["deepwiki"], output


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_installed(machine, tmp_path, way):
    source, pip = tmp_path / "source", tmp_path / "venv/bin/pip"
    source.mkdir()
    for name in ("getmcp.py", "pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    tool(sys.executable, "-m", "venv", tmp_path / "venv")
    if way == "wheel":
        tool(pip, "wheel", "-q", "--wheel-dir", tmp_path, source)
    else:
        for words in ("init -q", "add .", "-c user.name=test -c user.email=test@example.com commit -qm test"):
            tool("git", *words.split(), cwd=source)
    tool(pip, "install", "-q", next(tmp_path.glob("*.whl"), f"git+file://{source}"))
    shutil.rmtree(source)
    adds_a_server(machine, tmp_path / "venv/bin/getmcp")


def test_through_curl(machine):
    with serving(lambda request: (200, {}, SCRIPT.read_bytes())) as url:
        adds_a_server(machine, "sh", "-c", f'curl -fsSL {url} | "$0" - "$@"', sys.executable)


def test_copied(machine):
    adds_a_server(machine, sys.executable, machine.write("~/Downloads/getmcp.py", SCRIPT.read_bytes()))


def test_python_3_8_gets_one_line(machine):
    process = machine.spawn("list", program=[TOOLS / "python3.8/bin/python", "-"], stdin=subprocess.PIPE)
    assert process.communicate(SCRIPT.read_bytes()) == (b"", b"getmcp needs Python 3.9 or newer; this is Python 3.8.\n")
    assert process.returncode == 1
