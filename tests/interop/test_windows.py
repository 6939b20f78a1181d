"""Windows Python under Wine, with the script piped in. Wine is evidence, not Windows itself."""

import contextlib
import json
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import SCRIPT, TOOLS, Result, eventually

PYTHON = TOOLS / "windows/python.exe"
ORIGINAL = '{\r\n  "theme": "café 日本",\r\n  "mcpServers": {}\r\n}\r\n'.encode()
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


def on_z(path):
    return "Z:" + str(path).replace("/", "\\")


class Windows:
    def __init__(self, folder):
        self.drive = folder / "prefix/drive_c"
        self.env = {"HOME": str(folder), "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8", "WINEDEBUG": "-all"}
        self.env.update(WINEPREFIX=str(self.drive.parent), WINEDLLOVERRIDES="mscoree,mshtml,winemenubuilder.exe=")
        self.drive.parent.mkdir()

    def service(self, *words):
        # Not on pipes: Wine's background programs would keep them open.
        quiet = dict.fromkeys(PIPES, subprocess.DEVNULL)
        subprocess.run(words, env=self.env, cwd=self.drive.parent, timeout=300, check=True, **quiet)

    def python(self, *words):
        return subprocess.Popen(["wine", PYTHON, "-B", *words], env=self.env, cwd=self.drive, **PIPES)

    def evaluate(self, expression):
        out, err = self.python("-c", f"import json, os, sys; print(json.dumps({expression}))").communicate(timeout=120)
        assert out, err
        return json.loads(out)

    def run(self, *words):
        process = self.python("-", *words)
        out, err = process.communicate(SCRIPT.read_bytes(), timeout=180)
        result = Result(process.returncode, out.decode("cp1252"), err.decode("cp1252"))
        assert "Traceback" not in result.text, result.text
        return result

    def ok(self, *words):
        result = self.run(*words)
        assert result.code == 0, result.text
        return result

    def local(self, path):
        return self.drive / path.removeprefix("C:\\").replace("\\", "/")

    @contextlib.contextmanager
    def holding(self, path):
        """Another program that has a file open. It lets go when its input ends."""
        code = "import sys; file = open(sys.argv[1]); print('open', flush=True); sys.stdin.read()"
        with self.python("-c", code, path) as process:
            assert process.stdout.readline().strip() == b"open"
            yield process


@pytest.fixture(scope="module")
def booted(tmp_path_factory):
    assert PYTHON.exists(), f"{PYTHON} is missing: run tests/interop/install"
    windows = Windows(tmp_path_factory.mktemp("wine"))
    windows.service("wineserver", "--persistent=120")
    try:
        windows.service("wine", "wineboot", "--init")
        assert windows.evaluate("[sys.platform, sys.stdout.encoding]") == ["win32", "cp1252"]
        windows.appdata, windows.profile = windows.evaluate("[os.environ['APPDATA'], os.environ['USERPROFILE']]")
        windows.claude = windows.appdata + r"\Claude\claude_desktop_config.json"
        yield windows
    finally:
        windows.service("wineserver", "--kill")  # only this prefix's
        shutil.rmtree(windows.drive, ignore_errors=True)


@pytest.fixture
def windows(booted):
    """A user who has Claude Desktop and nothing else."""
    shutil.rmtree(booted.local(booted.profile))
    booted.local(booted.claude).parent.mkdir(parents=True)
    booted.local(booted.claude).write_bytes(ORIGINAL)
    return booted


def servers(windows):
    return json.loads(windows.local(windows.claude).read_bytes())["mcpServers"]


def neighbours(windows):
    return [path.name for path in windows.local(windows.claude).parent.glob("*getmcp*")]


def test_add_list_remove_and_undo(windows):
    file, args = windows.local(windows.claude), ["C:\\My Files\\", 'say "hi"']
    added = windows.ok("add", "demo", "--yes", "--json", "-e", "MODE=a b", "--", "uvx", *args)
    assert [(change["status"], change["path"]) for change in added.json["changes"]] == [("added", windows.claude)]
    assert servers(windows) == {"demo": {"command": "uvx", "args": args, "env": {"MODE": "a b"}}}
    written = file.read_bytes()
    assert written.count(b"\n") == written.count(b"\r\n") == written.count(b"\r")
    (listed,) = windows.ok("list", "--installed", "--json").json["servers"]
    assert (listed["name"], listed["path"], listed["config"]["args"]) == ("demo", windows.claude, args)
    windows.ok("remove", "demo", "--yes")
    assert servers(windows) == {}
    windows.ok("undo", "--yes")
    assert file.read_bytes() == written
    windows.ok("undo", "--yes")
    assert file.read_bytes() == ORIGINAL
    assert neighbours(windows) == []


def test_each_app_gets_its_windows_path_and_undo_takes_new_files_away(windows):
    paths = {
        "vscode": windows.appdata + r"\Code\User\mcp.json",
        "zed": windows.appdata + r"\Zed\settings.json",
        "goose": windows.appdata + r"\Block\goose\config\config.yaml",
        "codex": windows.profile + r"\.codex\config.toml",
        "cursor": windows.profile + r"\.cursor\mcp.json",
        "cline": windows.profile + r"\.cline\data\settings\cline_mcp_settings.json",
    }
    added = windows.ok("add", "demo", "--app", ",".join(paths), "--json", "--", "npx", "demo-server")
    assert {change["app"]: change["path"] for change in added.json["changes"]} == paths
    assert all(b"demo-server" in windows.local(path).read_bytes() for path in paths.values())
    windows.ok("undo", "--yes")
    assert not any(windows.local(path).exists() for path in paths.values())


def test_text_that_the_code_page_lacks(windows):
    name = "café 日本"
    assert "café" in windows.ok("add", name, "--yes", "--dry-run", "--", "uvx", "🙂").out
    assert "café" in windows.ok("add", name, "--yes", "--", "uvx", "🙂").out
    assert servers(windows) == {name: {"command": "uvx", "args": ["🙂"]}}
    assert "café" in windows.ok("list", "--installed").out
    assert [item["name"] for item in windows.ok("list", "--installed", "--json").json["servers"]] == [name]
    assert "café" in windows.run("remove", "no café 日本", "--yes").text
    for words in (["list"], ["apps"], ["show", "github"], ["doctor"], ["undo", "--list"]):
        assert windows.run(*words).out


def test_concurrent_writers_lose_nothing(windows):
    names = [f"demo{number}" for number in range(30)]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda name: windows.ok("add", name, "--app", "claude-desktop", "--", "uvx", name), names))
    assert set(servers(windows)) == set(names)
    assert neighbours(windows) == []


def test_a_file_that_is_soon_released_is_written(windows):
    with ThreadPoolExecutor() as pool:
        with windows.holding(windows.claude):
            adding = pool.submit(windows.ok, "add", "demo", "--yes", "--", "uvx", "demo")
            eventually(lambda: neighbours(windows) or adding.done(), 120)  # its new file waits to be swapped in
            assert servers(windows) == {}
        adding.result()
    assert list(servers(windows)) == ["demo"]


def test_a_file_that_stays_open_is_a_clear_error_and_other_apps_go_on(windows):
    with windows.holding(windows.claude):
        result = windows.run("add", "demo", "--app", "claude-desktop,cursor", "--", "uvx", "demo")
    assert result.code == 1
    assert "claude_desktop_config.json" in result.text
    assert "another program has it open" in result.text
    assert windows.local(windows.claude).read_bytes() == ORIGINAL
    assert neighbours(windows) == []
    assert windows.local(windows.profile + r"\.cursor\mcp.json").exists()
    windows.ok("undo", "--yes")
    assert not windows.local(windows.profile + r"\.cursor\mcp.json").exists()


@pytest.mark.parametrize("launcher", ["python", "batch file"])
def test_doctor_connects_and_leaves_no_process_behind(windows, tmp_path, launcher):
    log, held, script = tmp_path / "log", tmp_path / "held", tmp_path / "server.py"
    # The server has a child, and neither ends with its input. Windows cannot delete `held` while either lives.
    script.write_text(
        "import subprocess, sys, time\n"
        f"sys.path.insert(0, {on_z(Path(__file__).resolve().parent)!r})\n"
        "import echo_server\n"
        f"held = open({on_z(held)!r}, 'w')\n"
        "subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(600)'], stdout=held)\n"
        "echo_server.serve_stdio(*sys.argv[1:])\n"
        "time.sleep(600)\n"
    )
    command = [on_z(PYTHON), "-B", on_z(script)]
    if launcher == "batch file":  # as npx is
        (tmp_path / "launch.cmd").write_text(f"@{subprocess.list2cmdline(command)} %*\r\n")
        command = [on_z(tmp_path / "launch.cmd")]
    windows.ok("add", "demo", "--yes", "-e", "MODE=café 日本", "--", *command, on_z(log), "demo", "two words")
    findings = windows.ok("doctor", "--connect", "--json").json["findings"]
    assert "ok" in [finding["level"] for finding in findings if finding["server"] == "demo"]
    start, *calls = map(json.loads, log.read_text().splitlines())
    assert (start["args"], start["env"]["MODE"]) == (["two words"], "café 日本")
    assert "tools/list" in [call["method"] for call in calls]
    windows.evaluate(f"os.remove({on_z(held)!r})")
