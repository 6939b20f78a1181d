"""add, remove, list and show from the command line, with and without a terminal."""

import re
import shlex
import sys

import pytest
from support import CURSOR, SCRIPT, Terminal, serving

import getmcp

TOKEN = "ghp_notarealtoken"
GITHUB = {"url": "https://api.githubcopilot.com/mcp/", "headers": {"Authorization": f"Bearer {TOKEN}"}}
FETCH = "import sys, urllib.request as r; sys.stdout.buffer.write(r.urlopen(sys.argv[1]).read())"


@pytest.fixture
def pipe():
    """The words of a shell that downloads the script from loopback and pipes it into Python."""
    with serving(lambda request: (200, {}, SCRIPT.read_bytes())) as url:
        python = shlex.quote(sys.executable)
        yield ["sh", "-c", f'{python} -I -c {shlex.quote(FETCH)} {url} | {python} - "$@"', "sh"]


def test_piped_under_a_terminal(machine, pipe):
    machine.mkdir("~/.cursor", "~/.config/Claude", "~/.codex")
    terminal = Terminal(machine, "add", "github", program=pipe)
    terminal.answer("hidden:", TOKEN + "\r")
    terminal.answer("Claude Desktop can overwrite", "")
    terminal.answer("[x] Codex           ~/.codex/config.toml", "\x1b[A \r")
    assert terminal.finish() == 0
    assert TOKEN not in terminal.text
    assert "Restart Claude Desktop, Cursor to" in terminal.text
    assert machine.servers() == {"github": GITHUB}
    assert sorted(machine.installed()) == [("claude-desktop", "github"), ("cursor", "github")]


def test_piped_with_no_terminal_and_a_stray_module_in_the_folder(machine, pipe):
    for name in ("json", "re", "atexit", "typing", "__future__"):
        machine.write(f"{name}.py", "open('ran', 'w')")
    machine.mkdir("~/.cursor")
    machine.env["GITHUB_PERSONAL_ACCESS_TOKEN"] = TOKEN
    assert b"--yes" in machine.spawn("add", "github", program=pipe).communicate()[1]
    assert not machine.path(CURSOR).exists()
    assert b"Using GITHUB_PERSONAL_ACCESS_TOKEN" in machine.spawn("add", "github", "-y", program=pipe).communicate()[1]
    assert machine.servers() == {"github": GITHUB}
    assert not machine.path("ran").exists()
    assert b"the script itself" in machine.spawn("add", "--from", "-", "-y", program=pipe).communicate()[1]


def test_a_cut_off_download_changes_nothing_and_fails(machine):
    source, before = SCRIPT.read_bytes(), machine.snapshot()
    whole_statements = [source.index(mark) for mark in (b"\n# == Host", b"\n# == Plans", b"\n# == Data")]
    for cut in (*whole_statements, len(source) // 2, source.rindex(b"if __name__"), len(source) - 3):
        process = machine.spawn("add", "deepwiki", "-a", "cursor", program=[sys.executable, "-"], stdin=-1)
        errors = process.communicate(source[:cut])[1]
        assert process.returncode == 1
        assert re.search(rb"incomplete|SyntaxError|IndentationError", errors)
    assert machine.snapshot() == before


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


def test_a_different_server_needs_a_yes_or_force(machine):
    machine.ok("add", "s", "-a", "cursor", "--", "old")
    refused = machine.run("add", "s", "-a", "cursor", "-y", "--", "new")
    assert refused.code == 1
    assert '-      "command": "old"\n+      "command": "new"' in refused.err
    assert "--force" in refused.err
    for key, code, command in (("\r", 0, "old"), ("y\r", 0, "new")):
        terminal = Terminal(machine, "add", "s", "-a", "cursor", "--", "new")
        terminal.answer("Replace it?", key)
        assert (terminal.finish(), machine.servers()["s"]["command"]) == (code, command)
    machine.ok("add", "s", "-a", "cursor", "--force", "--url", "https://example.com")
    assert machine.servers() == {"s": {"url": "https://example.com"}}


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


def test_colour_only_on_a_terminal_and_without_no_color(machine):
    for extra, coloured in (({}, True), ({"NO_COLOR": "1"}, False)):
        machine.env.update(extra)
        terminal = Terminal(machine, "apps")
        assert terminal.finish() == 0
        assert (b"\x1b[" in terminal.raw) == coloured
    machine.write(CURSOR, {"mcpServers": {"\x1b[2Jevil\x07": {"command": "x"}}})
    assert machine.ok("list", "--installed").out.split() == ["cursor", "evil", "yes"]


def test_remove_takes_exact_names_only(machine):
    machine.write(CURSOR, {"mcpServers": {name: {"command": name} for name in ("git", "github", "gitlab")}})
    machine.ok("remove", "git", "-y")
    assert "Did you mean" in machine.ok("remove", "git", "-y").err
    assert list(machine.servers()) == ["github", "gitlab"]


def test_the_same_server_under_another_name_gets_a_note(machine):
    machine.ok("add", "one", "-a", "cursor", "--", "x", "y")
    assert "already there as 'one'" in machine.ok("add", "two", "-a", "cursor", "--", "x", "y").err


@pytest.mark.parametrize(
    "words, expected",
    [
        ("https://mcp.linear.app/mcp", {"linear": {"url": "https://mcp.linear.app/mcp"}}),
        (
            "postgres --set POSTGRES_CONNECTION_STRING=pg://h/d",
            {"postgres": ["-y", "@modelcontextprotocol/server-postgres", "pg://h/d"]},
        ),
        ("git", {"git": ["mcp-server-git"]}),
        ("git --name g --set git-repository=/r", {"g": ["mcp-server-git", "--repository", "/r"]}),
        ("terraform", {"terraform": ["run", "-i", "--rm", "hashicorp/terraform-mcp-server:1.2.0"]}),
        (
            "supabase --set SUPABASE_READ_ONLY=true",
            {"supabase": {"url": "https://mcp.supabase.com/mcp?read_only=true"}},
        ),
        (f"github time -e GITHUB_PERSONAL_ACCESS_TOKEN={TOKEN}", {"github": GITHUB, "time": ["mcp-server-time"]}),
        (
            f"github --via npm -e GITHUB_PERSONAL_ACCESS_TOKEN={TOKEN}",
            {"github": ["-y", "@modelcontextprotocol/server-github"]},
        ),
    ],
)
def test_add(machine, words, expected):
    machine.ok("add", *words.split(), "-a", "cursor")
    assert {name: entry.get("args", entry) for name, entry in machine.servers().items()} == expected


def test_an_archived_package_names_its_successor(machine):
    assert "playwright" in machine.ok("add", "puppeteer", "-a", "cursor").err


def test_a_project_needs_no_secret_at_all(machine):
    said = machine.ok("add", "github", "-a", "codex", "--scope", "project").out
    assert 'bearer_token_env_var = "GITHUB_PERSONAL_ACCESS_TOKEN"' in machine.read(".codex/config.toml")
    assert "Export" in said
    assert "trust" in said


def test_an_oauth_server_names_the_login_step(machine):
    assert "codex mcp login linear" in machine.ok("add", "linear", "-a", "codex").out


@pytest.mark.parametrize(
    "words, code, said",
    [
        ("add githb -a cursor", 1, "Did you mean github"),
        ("add deepwiki -a curser", 2, "Did you mean cursor"),
        ("add github -a cursor", 1, "--set GITHUB_PERSONAL_ACCESS_TOKEN="),
        ("add github --via pip -a cursor", 1, "remote, docker, npm"),
        ("add deepwiki -y", 1, "no AI app was detected"),
        ("add figma -a claude-desktop", 1, "refuses"),
        ("add slack --via remote -a zed", 1, "only in claude-code, cursor"),
        ("add supabase --set SUPABASE_READ_ONLY=maybe -a cursor", 1, "true, false"),
        ("add git --set NOPE=1 -a cursor", 2, "GIT_REPOSITORY"),
        ("add git time --name x -a cursor", 2, "--name"),
        ("add git time -e NOPE=1 -a cursor", 2, "NOPE"),
        ("add -a cursor", 2, "name a server"),
        ("add s -a cursor --", 2, "COMMAND"),
        ("add s -a cursor --url ftp://x", 2, "http"),
        ("add s -a cursor --url https://x -- y", 2, "only one"),
        ("add s -a cursor -e hunter22 -- x", 2, "KEY=VALUE"),
        ("add s -a cursor --timeout 0 -- x", 2, "positive"),
        ("add s -a cursor --token=hunter22 -- x", 2, "unrecognized"),
        ("add s --config f.json -- x", 2, "--app"),
        ("update s -y", 2, "what to change"),
        ("disable s -y", 1, "no server named"),
        ("isntall", 2, "not a command"),
        ("", 2, "examples"),
    ],
)
def test_errors_name_the_next_step_and_change_nothing(machine, words, code, said):
    before, result = machine.snapshot(), machine.run(*words.split())
    assert (result.code, machine.snapshot()) == (code, before)
    assert said in result.err
    assert "hunter22" not in result.text


def test_json_is_one_document_even_for_an_error(machine):
    change = {
        "server": "s",
        "app": "cursor",
        "scope": "user",
        "path": str(machine.path(CURSOR)),
        "status": "added",
        "notes": [],
    }
    assert machine.ok("--json", "add", "s", "-a", "cursor", "--", "cat", "--json").json == {"changes": [change]}
    assert "githb" in machine.run("add", "githb", "--json").json["error"]["message"]


def test_list_and_show(machine):
    def ids(*words):
        return [entry["id"] for entry in machine.ok("list", "--json", *words).json["servers"]]

    assert len(ids()) == 61
    assert ids("--search", "git")[0] == "git"
    assert ids("--search", "UPSTASH") == ["context7"]
    assert ids("--category", "payments") == ["stripe"]
    assert "Categories:" in machine.ok("list", "--category", "x").err
    assert "--via docker" in machine.ok("show", "github").out
    assert (
        machine.ok("show", "fetch", "-a", "codex").out
        == '[mcp_servers.fetch]\ncommand = "uvx"\nargs = ["mcp-server-fetch"]\n'
    )


def test_help_has_examples_and_the_version_is_printed(machine):
    for command in "add remove list show apps update enable disable init sync doctor undo web".split():
        assert f"examples:\n  getmcp {command}" in machine.ok(command, "--help").out
        assert command in machine.ok("--help").out
    assert machine.ok("--version").out == f"getmcp {getmcp.__version__}\n"
