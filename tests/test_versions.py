"""Packages' versions: outdated, pins and --latest."""

import pytest
from support import CURSOR, URL, ZED

import getmcp

NPM = """#!/bin/sh
echo "$PWD $*" >> "$HOME/asked"
case $2 in
  broken) echo "npm error 404 Not Found" >&2; exit 1 ;;
  old) echo '{"version": "1.0.0", "deprecated": "Use another."}' ;;
  *) echo '{"version": "2.0.0", "dist-tags": {"latest": "2.0.0"}}' ;;
esac
"""


@pytest.fixture
def tools(machine):
    machine.write("~/bin/npm", NPM).chmod(0o755)
    machine.write("~/bin/pip", '#!/bin/sh\necho "$3 (2.0.0)"\n').chmod(0o755)
    machine.env["PATH"] = str(machine.path("~/bin"))
    return machine


def install(machine, **lines):
    servers = {name: {"command": line.split()[0], "args": line.split()[1:]} for name, line in lines.items()}
    machine.write(CURSOR, {"mcpServers": servers})


def test_outdated_has_a_row_for_each_package_and_version(tools):
    install(
        tools,
        a="npx -y @acme/a@1.0.0",
        twin="npx @acme/a@1.0.0 --flag",
        b="npx -y @acme/a",
        c="uvx --from c==2.0.0 run-c",
        d="npx old@1.0.0",
        e="docker run -i acme/e:1",
        f="npx broken@1.0.0",
        own="npx ./local",
    )
    result = tools.run("outdated", "--json")
    assert result.code == 1
    keys = ("names", "package", "current", "latest", "status", "deprecated")
    assert [[row[key] for key in keys] for row in result.json["servers"]] == [
        [["a", "twin"], "@acme/a", "1.0.0", "2.0.0", "outdated", False],
        [["b"], "@acme/a", None, "2.0.0", "floating", False],
        [["c"], "c", "2.0.0", "2.0.0", "current", False],
        [["d"], "old", "1.0.0", "1.0.0", "current", True],
        [["e"], "acme/e", "1", None, "unchecked", False],
        [["f"], "broken", "1.0.0", None, "failed", False],
    ]
    assert "404" in result.err
    assert [line.split()[0] for line in tools.read("~/asked").splitlines()] == [str(tools.home)] * 3


def test_the_library_reports_versions_and_writes_nothing(tools):
    install(tools, a="npx a@1.0.0", twin="npx a@1.0.0 --flag", b="uvx b", old="npx old@1.0.0", f="npx broken@1.0.0")
    tools.ok("add", "a", "-a", "zed", "--", "npx", "a@1.0.0")
    before = tools.read(CURSOR), tools.read(ZED)
    rows = getmcp.outdated(host=tools.host())
    assert [(row.names[0], row.package, row.current, row.latest, row.status) for row in rows] == [
        ("a", "a", "1.0.0", "2.0.0", "outdated"),
        ("b", "b", None, "2.0.0", "floating"),
        ("old", "old", "1.0.0", "1.0.0", "current"),
        ("f", "broken", "1.0.0", None, "failed"),
    ]
    assert (rows[0].names, sorted(rows[0].apps)) == (["a", "twin"], ["cursor", "zed"])
    assert [row.names[0] for row in rows if row.floats] == ["b"]
    assert [row.names[0] for row in rows if row.deprecated] == ["old"]
    assert "404" in rows[3].note
    assert (tools.read(CURSOR), tools.read(ZED)) == before


@pytest.mark.parametrize(
    "options, expected",
    [
        ({}, ["a", "b", "c"]),
        ({"names": "b"}, ["b"]),
        ({"names": ["a", "c"]}, ["a", "c"]),
        ({"apps": ["zed"]}, ["b"]),
        ({"scope": "project"}, ["c"]),
    ],
)
def test_the_library_looks_up_only_what_it_is_asked_for(tools, options, expected):
    install(tools, a="npx a@1.0.0")
    tools.ok("add", "b", "-a", "zed", "--", "npx", "b@1.0.0")
    tools.ok("add", "c", "-a", "cursor", "--scope", "project", "--", "npx", "c@1.0.0")
    assert sorted(row.package for row in getmcp.outdated(**options, host=tools.host())) == expected
    assert len(tools.read("~/asked").splitlines()) == len(expected)


def test_a_package_from_a_repository_is_listed_as_unchecked(tools):
    install(tools, a="uvx --from git+https://example.com/a a")
    (row,) = tools.ok("outdated", "--json").json["servers"]
    assert (row["package"], row["status"]) == ("git+https://example.com/a", "unchecked")


@pytest.mark.parametrize(
    "line, option, expected",
    [
        ("npx -y a@1.0.0 a@1.0.0", "--latest", "-y a@2.0.0 a@1.0.0"),
        ("npx -y @acme/a@latest", "--pin", "-y @acme/a@2.0.0"),
        ("npx --package=a@1.0.0 run-a", "--pin=1.5.0", "--package=a@1.5.0 run-a"),
        ("npx a@1.0.0", "--pin", "a@1.0.0"),
        ("uvx a[all]", "--pin", "a[all]@2.0.0"),
        ("uvx --python 3.12 --from a>=1 run-a", "--pin=1.5", "--python 3.12 --from a==1.5 run-a"),
        ("uvx a==1.0", "--latest", "a==2.0.0"),
        ("docker run -i -e A host:5000/a", "--pin=3", "run -i -e A host:5000/a:3"),
    ],
)
def test_only_the_one_argument_changes(tools, line, option, expected):
    install(tools, s=line)
    tools.ok("update", "s", option, "-y")
    assert " ".join(tools.servers()["s"]["args"]) == expected


def test_latest_never_goes_back(tools):
    install(tools, a="npx @acme/a@3.0.0-beta.1")
    tools.ok("update", "a", "--latest", "-y")
    assert tools.servers()["a"]["args"] == ["@acme/a@3.0.0-beta.1"]


def test_a_failed_look_up_changes_nothing(tools):
    install(tools, s="npx broken@1.0.0")
    assert "404" in tools.run("update", "s", "--latest", "-y").err
    assert tools.servers()["s"]["args"] == ["broken@1.0.0"]


def test_a_pinned_catalog_server_keeps_its_inputs(tools):
    package = "@modelcontextprotocol/server-filesystem"
    tools.ok("add", "filesystem@1.0.0", "--set", "FOLDER=/a", "-a", "cursor")
    tools.ok("update", "filesystem", "--latest", "-y")
    tools.ok("update", "filesystem", "--set", "FOLDER=/b", "-y")
    assert tools.servers()["filesystem"]["args"] == ["-y", f"{package}@2.0.0", "/b"]
    assert "--via npm" in tools.run("add", "context7@1.0.0", "-a", "cursor").err


def rows_of(machine):
    return {name: row for row in machine.run("outdated", "--json").json["servers"] for name in row["names"]}


def test_npm_may_answer_with_a_list(tools):
    tools.write("~/bin/npm", """#!/bin/sh\necho '[{"version": "2.0.0", "deprecated": "Use another."}]'\n""")
    install(tools, a="npx a@1.0.0")
    row = rows_of(tools)["a"]
    assert (row["latest"], row["status"], row["deprecated"]) == ("2.0.0", "outdated", True)


def test_pre_releases_come_before_their_release(tools):
    """The newest is 2.0.0. The order is that of PEP 440 and of Semantic Versioning."""
    older = ["uvx a@2.0.0rc1", "uvx a@2.0b3", "uvx a@2.0.0.dev9", "uvx a@1.10", "npx a@2.0.0-beta.1"]
    others = ["uvx a@2.0", "uvx a@2.0.0.post1", "uvx a@2.1a1", "uvx a@10.0", "npx a@2.0.0+build.1"]
    install(tools, **{f"s{number}": line for number, line in enumerate(older + others)})
    rows = rows_of(tools)
    assert [rows[f"s{number}"]["status"] for number in range(10)] == ["outdated"] * 5 + ["current"] * 5


def test_every_launcher_is_looked_up(tools):
    lines = ["pnpm dlx a@1.0.0", "npm exec a@1.0.0", "pipx run a==1.0", "uv tool run a@1.0", "uv run --with a==1.0 a"]
    install(tools, **{f"s{number}": line for number, line in enumerate(lines)})
    assert [row["status"] for row in rows_of(tools).values()] == ["outdated"] * len(lines)


@pytest.mark.parametrize("words", [["npx", "--unheard-of", "x", "a"], ["cmd", "/c", "npx -y a"], ["bun", "x", "a"]])
def test_no_package_is_left_out_unsaid(tools, words):
    tools.write(CURSOR, {"mcpServers": {"s": {"command": words[0], "args": words[1:]}}})
    assert list(rows_of(tools)) == ["s"]


INDEX = "http://127.0.0.1:9/own"


@pytest.fixture
def logging_pip(tools):
    tools.write("~/bin/pip", '#!/bin/sh\necho "$* $PIP_INDEX_URL" >> "$HOME/asked"\necho "$3 (2.0.0)"\n')
    tools.write("~/bin/npm", """#!/bin/sh\necho "$npm_config_registry" >> "$HOME/asked"\necho '"2.0.0"'\n""")
    tools.write("~/asked", "")
    return tools


@pytest.mark.parametrize(
    "line, env, asked",
    [
        ("npx a@1.0.0", {"npm_config_registry": INDEX}, INDEX),
        ("npx a@1.0.0", {"NPM_CONFIG_REGISTRY": INDEX}, INDEX),
        (f"pnpm dlx --registry={INDEX} a@1.0.0", {}, INDEX),
        (f"uvx -i {INDEX} a@1.0", {}, INDEX),
        ("uvx a@1.0", {"UV_DEFAULT_INDEX": INDEX}, INDEX),
        ("pipx run a==1.0", {"PIP_INDEX_URL": INDEX}, INDEX),
        ("uvx --python 3.10 a@1.0", {}, "--python-version 3.10"),
        ("uvx a@1.0", {"UV_PYTHON": "3.10"}, "--python-version 3.10"),
        ("uvx a@1.0", {}, "--ignore-requires-python"),
    ],
)
def test_the_look_up_is_for_the_servers_index_and_python(logging_pip, line, env, asked):
    command, *args = line.split()
    logging_pip.write(CURSOR, {"mcpServers": {"s": {"command": command, "args": args, "env": env}}})
    logging_pip.ok("update", "s", "--latest", "-y")
    assert asked in logging_pip.read("~/asked")


@pytest.mark.parametrize(
    "file, line",
    [
        (CURSOR, f"uvx --extra-index-url {INDEX} a@1.0"),
        (CURSOR, f"npx --@acme:registry={INDEX} @acme/a@1.0.0"),
        (".cursor/mcp.json", f"npx --registry {INDEX} a@1.0.0"),
    ],
)
def test_an_index_that_is_unclear_or_a_projects_is_not_asked(logging_pip, file, line):
    command, *args = line.split()
    logging_pip.write(file, {"mcpServers": {"s": {"command": command, "args": args}}})
    assert rows_of(logging_pip)["s"]["status"] == "unchecked"
    assert logging_pip.run("update", "s", "--latest", "-y").code == 1
    assert (logging_pip.servers(file)["s"]["args"], logging_pip.read("~/asked")) == (args, "")


@pytest.mark.parametrize("option, version", [("--pin", "2.0.0"), ("--pin=0.1.1", "0.1.1")])
def test_a_pin_on_a_bridged_entry_pins_the_bridge(tools, option, version):
    install(tools, s=f"npx -y mcp-remote {URL}")
    tools.ok("update", "s", option, "-y")
    assert tools.servers()["s"]["args"] == ["-y", f"mcp-remote@{version}", URL]


# -- Several at once


@pytest.mark.parametrize("option, loose, fixed", [("--pin", "a@2.0.0", "b@1.0.0"), ("--latest", "a", "b@2.0.0")])
def test_all_changes_what_has_a_version_and_passes_over_the_rest(tools, option, loose, fixed):
    install(tools, a="npx a", b="npx b@1.0.0", image="docker run -i image", own="node server.js")
    before = tools.servers()
    tools.ok("update", "--all", option, "-y")
    changed = {"a": {"command": "npx", "args": [loose]}, "b": {"command": "npx", "args": [fixed]}}
    assert tools.servers() == {**before, **changed}
    tools.ok("undo", "-y")
    assert tools.servers() == before


@pytest.mark.parametrize("line", ["npx a@^1.0.0", "uvx a<2", "npx a@next", "npx a@${env:VERSION}"])
def test_a_pin_stays_within_what_the_entry_asks_for(tools, line):
    """The newest release, 2.0.0, is not what any of these starts."""
    install(tools, s=line)
    tools.run("update", "--all", "--pin", "-y")
    assert tools.servers()["s"]["args"] == line.split()[1:]


def test_a_servers_name_is_not_taken_for_a_version(tools):
    install(tools, first="npx a", second="npx b")
    tools.run("update", "--pin", "first", "second", "-y")
    assert "@first" not in tools.read(CURSOR)


def test_all_says_when_nothing_has_a_version(tools):
    install(tools, own="node server.js")
    assert tools.ok("update", "--all", "--pin", "-y").text.strip()
