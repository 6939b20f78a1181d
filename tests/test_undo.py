"""History, undo, dry runs, and what they show."""

import pytest
from support import CODEX, CURSOR, GOOSE, HISTORY, ZED, eventually

import getmcp

FILES = {
    ZED: '// mine\r\n{\r\n\t"context_servers": {\r\n\t\t"old": { /* why */ "command": "x", "args": [] },\r\n\t},\r\n}',
    GOOSE: "extensions:\n  old:  # why\n    {type: stdio, cmd: x, args: [], enabled: true}\nmodel: m\n",
    CODEX: "[mcp_servers.old]\ncommand = 'x' # why\n\n[other]\n\n[mcp_servers.old.env]\nA = '1'\n",
    CURSOR: '{"mcpServers": {"old": {"command": "x"}, "last": {"command": "y"}}}',
}
COMMANDS = [
    ("add", "deepwiki", "-a", "zed,goose,codex,cursor,kiro,continue"),
    ("update", "old", "-y", "-e", "K=v"),
    ("disable", "old", "-y"),
    ("enable", "old", "-y"),
    ("remove", "old", "-y"),
    ("init", "--from", "cursor"),
    ("sync", "-y"),
    ("remove", "last", "-y"),
]


@pytest.fixture
def files(machine):
    machine.env["XDG_STATE_HOME"] = str(machine.home.parent / "state")
    for name, text in FILES.items():
        machine.write(name, text)


def test_each_undo_gives_back_the_exact_bytes_and_takes_away_what_was_created(machine, files):
    states = []
    for words in COMMANDS:
        states.append(machine.snapshot())
        machine.ok(*words)
    assert [row["command"].split()[0] for row in machine.ok("undo", "--list", "--json").json["history"]] == [
        w[0] for w in COMMANDS[::-1]
    ]
    for state in reversed(states):
        machine.ok("undo", "-y")
        assert machine.snapshot() == state
    assert "nothing to undo" in machine.ok("undo", "-y").out


def test_a_dry_run_of_any_command_shows_a_diff_and_writes_nothing(machine, files):
    def everything():
        return {path: path.is_file() and path.read_bytes() for path in machine.home.parent.rglob("*")}

    for words in [*COMMANDS, ("undo", "-y")]:
        before = everything()
        assert "\n@@ -" in machine.ok(*words, "--dry-run").out
        assert everything() == before
        machine.ok(*words)


def test_a_diff_has_true_line_numbers(machine, files):
    path = machine.write(CODEX, "".join(f"k{n} = {n}\n" for n in range(1, 41)))
    diff = machine.ok("add", "s", "-a", "codex", "-n", "--", "x").out
    assert diff.startswith(
        f"--- {path}\n+++ {path}\n@@ -38,3 +38,6 @@\n k38 = 38\n k39 = 39\n k40 = 40\n+\n"
        '+[mcp_servers.s]\n+command = "x"\n'
    )


def test_after_other_edits_only_our_entry_is_reversed(machine, files):
    machine.ok("add", "s", "-a", "cursor,kiro,continue", "--", "x")
    machine.write(CURSOR, {"mcpServers": {**machine.json(CURSOR)["mcpServers"], "later": {"command": "z"}}})
    machine.write("~/.kiro/settings/mcp.json", {**machine.json("~/.kiro/settings/mcp.json"), "theme": 1})
    machine.write("~/.continue/config.yaml", machine.read("~/.continue/config.yaml") + "models: []\n")
    assert set(machine.ok("undo", "-y", "--json").statuses.values()) == {"removed"}
    assert list(machine.json(CURSOR)["mcpServers"]) == ["old", "last", "later"]
    assert machine.json("~/.kiro/settings/mcp.json") == {"mcpServers": {}, "theme": 1}
    assert list(getmcp.read_config_file(machine.path("~/.continue/config.yaml"))) == [
        "name",
        "version",
        "schema",
        "mcpServers",
        "models",
    ]


def test_if_our_entry_changed_nothing_is_undone_without_force(machine, files):
    machine.ok("add", "s", "-a", "cursor,codex", "--", "demo")
    machine.write(CURSOR, machine.read(CURSOR).replace("demo", "edited"))
    before, result = machine.snapshot(), machine.run("undo", "-y")
    assert result.code == 1
    assert "'s' has changed since `add s`" in result.err
    assert machine.snapshot() == before
    machine.ok("undo", "-y", "--force")
    assert (machine.read(CURSOR), machine.read(CODEX)) == (FILES[CURSOR], FILES[CODEX])


def test_history_is_bounded_in_count_and_size(machine, files, monkeypatch):
    for number in range(53):
        machine.ok("update", "old", "-a", "cursor", "-e", f"N={number}")
    assert len(machine.ok("undo", "--list").out.splitlines()) == 50
    monkeypatch.setattr(getmcp, "_HISTORY_BYTES", 10)
    machine.ok("remove", "old", "-a", "cursor")
    assert len(machine.ok("undo", "--list").out.splitlines()) == 1


@pytest.mark.parametrize(
    "content, cause",
    [("{", "damaged"), ('{"version": 3}', "newer"), ('{"command": "x", "changes": [], "files": [{}]}', "damaged")],
)
def test_a_record_that_cannot_be_used_says_so(machine, files, content, cause):
    machine.ok(*COMMANDS[0])
    next((machine.home.parent / "state/getmcp/history").iterdir()).write_text(content)
    result = machine.run("undo", "-y")
    assert result.code == 1
    assert cause in result.err


@pytest.mark.parametrize(
    "app, name, text",
    [
        ("cursor", CURSOR, '{"mcpServers": {"n": {"command": "x", "env": {"API_KEY": "hunter22"}}}}'),
        ("cursor", CURSOR, '{"mcpServers": {"n": {"command": "x", "args": ["--token",\n\n\n\n\n"hunter22"]}}}'),
        ("cursor", CURSOR, '{"mcpServers": {"n": {"command": "x", "args": ["-e", "DB_PASSWORD=hunter22"]}}}'),
        ("cursor", CURSOR, '{"mcpServers": {"n": {"url": "https://u:hunter22@h/mcp?token=hunter22x"}}}'),
        (
            "cursor",
            CURSOR,
            '{"mcpServers": {"n": {"url": "https://h", "headers": {"Authorization": "Basic hunter22"}}}}',
        ),
        ("cursor", CURSOR, '{"primaryApiKey": "a\\"hunter22",\n// "TOKEN": "hunter22x"\n"mcpServers": {}}'),
        ("codex", CODEX, "[mcp_servers.n]\ncommand = 'x'\nenv.SECRET = '''\n\n\n\nhunter22\n'''\n"),
        (
            "goose",
            GOOSE,
            "extensions:\n  n:\n    type: stdio\n    cmd: x\n    envs:\n      PRIVATE_KEY: |\n        hunter22\n",
        ),
    ],
)
def test_neighbours_secrets_are_masked(machine, files, app, name, text):
    machine.write(name, text)
    diff = machine.ok("add", "s", "-a", app, "-n", "-e", "TOKEN=hunter23", "--", "y").text
    assert "hunter" not in diff
    assert diff.count("********") > 1
    assert "hunter" not in machine.run("list", "--installed", "--json").text


def test_a_secret_that_only_its_input_marks_stays_masked(machine, files):
    machine.ok("add", "dbhub", "-a", "kiro", "--set", "DSN=sqlite:///hunter22.db")
    for words in (
        ("list", "--installed", "--json"),
        ("remove", "dbhub", "-n"),
        ("add", "s", "-a", "kiro", "-n", "--", "x"),
    ):
        assert "hunter22" not in machine.ok(*words).text


def test_masking_hides_the_secret_and_nothing_after_it(machine, files):
    diff = machine.ok("add", "s", "-a", "kiro", "-n", "--", "x", "--api-key=hunter22", "more").out
    assert '"args": ["--api-key=********", "more"]' in diff
    refusal = machine.run("add", "s", "-a", "zed", "--scope", "project", "-e", "TOKEN=hunter22", "--", "x").err
    assert "--inline-secrets to write" in refusal


def test_a_removed_entry_comes_back_with_its_comments_after_other_edits(machine, files):
    machine.ok("remove", "old", "-a", "zed")
    machine.write(ZED, '{"theme": 1}')
    machine.ok("undo", "-y")
    assert "/* why */" in machine.read(ZED)
    assert '"theme": 1' in machine.read(ZED)


def test_masking_a_long_line_of_pairs_ends(machine, files):
    """Searching each pair to the end of the line would take minutes."""
    assert "********" in machine.ok("add", "s", "-a", "kiro", "-n", "--", "x", "a=" * 50_000, "--token=hunter22").out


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


@pytest.mark.parametrize(
    "name, text", [("1.json", "{}"), ("9" * 20 + "-1.json", "[" * 5000), ("9" * 20 + "-1.json", "{}")]
)
def test_odd_history_files(machine, name, text):
    machine.ok("add", "a", "-a", "cursor", "--", "cat")
    machine.write(f"{HISTORY}/{name}", text)
    for words in (["--list"], ["-y"]):
        result = machine.run("undo", *words)
        assert result.code == 0 if name == "1.json" else "damaged" in result.err
