"""The names in __all__, and the file as a thing to vendor."""

import collections
import json
import shutil
import sys

import pytest
from embed_registry import embedded
from support import CURSOR, INSTALLED, ROOT, SCRIPT

import getmcp
from getmcp import GetmcpError, RegistryEntry, Server

DEMO = {"command": "demo", "args": ["a"]}


@pytest.mark.parametrize(
    "data, field",
    [
        ({}, "command or a url"),
        ({"command": "x", "url": "https://h"}, "not both"),
        ({"command": ""}, "command"),
        ({"command": "x", "args": [1]}, "args"),
        ({"command": "x", "env": {"A": 1}}, "env"),
        ({"command": "x", "timeout": True}, "timeout"),
        ({"command": "x", "transport": "sse"}, "needs a url"),
        ({"command": "x", "args": ["\ud800"]}, "args"),
        ({"url": "file:///x"}, "url"),
        ({"url": "https://h", "headers": {"A": "1\r\nB: 2"}}, "headers"),
        ({"url": "https://h", "cwd": "/"}, "cwd"),
    ],
)
def test_an_error_names_the_field(data, field):
    with pytest.raises(GetmcpError, match=field):
        Server.from_dict(data)


def test_unknown_fields_survive():
    data = {"version": 1, "mcpServers": {"s": {**DEMO, "transport": "stdio", "icon": [1]}}, "team": "x"}
    assert getmcp.Manifest.from_dict(data).to_dict() == data


@pytest.mark.parametrize(
    "path, transport", [("/sse", "sse"), ("/v1/sse/x?a", "sse"), ("/ssey", "http"), ("/mcp?x=/sse", "http")]
)
def test_only_a_whole_path_segment_means_sse(path, transport):
    assert Server(url="https://sse" + path).transport == transport


def test_an_entry_with_required_variables_and_a_platform_override():
    data = {
        "id": "x",
        "name": "X",
        "description": "d",
        "config": {**DEMO, "env": {"KEY": ""}},
        "requiredEnvVars": ["KEY"],
    }
    entry = RegistryEntry.from_dict({**data, "windows": {"command": "demo.exe"}})
    assert entry.resolve({"KEY": "v"}, platform="windows") == Server("demo.exe", ["a"], {"KEY": "v"})
    with pytest.raises(GetmcpError, match="needs KEY"):
        entry.resolve()
    with pytest.raises(GetmcpError, match="no input named 'KYE'"):
        entry.resolve({"KYE": "v"})
    with pytest.raises(GetmcpError, match="config is required"):
        RegistryEntry.from_dict({**data, "config": None})


def test_the_registry_functions():
    assert getmcp.get_server_count() == len(getmcp.get_server_ids()) == len(getmcp.get_all_servers()) == 68
    assert getmcp.get_server("nope") is None and getmcp.search_servers("GitHub")[0].id == "github"
    assert "payments" in getmcp.get_categories() and [e.id for e in getmcp.get_servers_by_category("payments")] == [
        "stripe"
    ]
    getmcp.get_server_or_raise("git").categories.clear()
    assert "git" in getmcp.get_server("git").categories
    with pytest.raises(GetmcpError, match="nope"):
        getmcp.get_server_or_raise("nope")


def test_the_embedded_catalog_is_registry_json():
    registry = json.loads((ROOT / "registry.json").read_bytes())
    source = SCRIPT.read_text(encoding="ascii")
    assert embedded(source, registry) == source, "run tests/embed_registry.py"
    for entry in getmcp.get_all_servers():
        for via, way in {"": entry.to_dict(), **entry.alternatives}.items():
            server = entry.resolve({item["name"]: item.get("placeholder", "x") for item in way.get("inputs", ())}, via)
            assert "${" not in json.dumps(server.to_dict()) and way["auth"] and entry.categories


def test_generating():
    config = getmcp.generate_all("codex", {"a": DEMO, "b": Server(url="https://h")})
    assert (
        getmcp.serialize("codex", config)
        == '[mcp_servers.a]\ncommand = "demo"\nargs = ["a"]\n\n[mcp_servers.b]\nurl = "https://h"\n'
    )
    assert getmcp.generate("jetbrains", "a", DEMO) == {"mcpServers": {"a": DEMO}}


@pytest.mark.parametrize(
    "app, name, text",
    [("zed", "f.json", "// mine\n{}"), ("codex", "f.toml", "# mine\na = 1\n"), ("continue", "f.yaml", "# mine\n")],
)
def test_config_file_operations_keep_comments(machine, capsys, app, name, text):
    path = machine.write(name, text)
    for server in "ab":
        getmcp.write_config_file(path, getmcp.merge_server_into_config(path, getmcp.generate(app, server, DEMO)))
    getmcp.write_config_file(path, getmcp.remove_server_from_config(path, "a"))
    assert getmcp.list_servers_in_config(path) == ["b"] and getmcp.remove_server_from_config(path, "a") is None
    assert "mine" in machine.read(name) and capsys.readouterr() == ("", "")


def test_merging_keeps_the_servers_under_a_described_apps_deep_root(machine):
    machine.write("~/.config/getmcp/apps/acme.json", {"id": "acme", "paths": {"user": "~/a"}, "root": ["tools", "mcp"]})
    path = machine.write("f.json", {"tools": {"mcp": {"old": DEMO}, "on": True}})
    merged = getmcp.merge_server_into_config(path, getmcp.generate("acme", "new", DEMO))
    assert merged == {"tools": {"mcp": {"old": DEMO, "new": DEMO}, "on": True}}
    assert getmcp.list_servers_in_config(path) == ["old"]
    assert getmcp.remove_server_from_config(path, "old") == {"tools": {"mcp": {}, "on": True}}


def test_merging_follows_the_files_layout_and_joins_prompts_by_id(machine):
    local = {"type": "local", "command": ["demo", "a"]}
    nested = machine.write("nested.json", {"mcp": {"servers": {"old": local}}})
    merged = getmcp.merge_server_into_config(nested, getmcp.generate("opencode", "new", DEMO))
    assert list(merged["mcp"]) == ["servers"] and list(merged["mcp"]["servers"]) == ["old", "new"]
    prompted = getmcp.generate("vscode", "s", {"command": "${input:b}", "inputs": [{"id": "b", "default": "2"}]})
    merged = getmcp.merge_server_into_config(machine.write("f.json", {"inputs": [{"id": "a"}, {"id": "b"}]}), prompted)
    assert merged["inputs"] == [{"id": "a"}, {"id": "b", "default": "2"}]


def test_merging_needs_no_known_root_but_the_right_shape(machine):
    path = machine.write("f.json", {"tools": {"a": 1}, "mcpServers": []})
    assert getmcp.merge_server_into_config(path, {"tools": {"b": {"exe": "x"}}})["tools"] == {"a": 1, "b": {"exe": "x"}}
    assert getmcp.merge_server_into_config(path, {"tools": collections.OrderedDict(b=2)})["tools"] == {"a": 1, "b": 2}
    with pytest.raises(GetmcpError, match="'mcpServers' holds a list"):
        getmcp.merge_server_into_config(path, getmcp.generate_all("cursor", {}))


def test_a_missing_file_is_empty_and_a_broken_one_is_never_overwritten(machine):
    assert getmcp.read_config_file("missing.json") == {}
    with pytest.raises(GetmcpError, match="line 1"):
        getmcp.write_config_file(machine.write("f.json", "{"), {})
    assert machine.read("f.json") == "{"


def test_install_and_uninstall(machine):
    machine.mkdir("~/.cursor")
    assert [(change.app, change.status) for change in getmcp.install("s", DEMO)] == [("cursor", "added")]
    assert [change.status for change in getmcp.install("s", {"command": "other"}, ["cursor"])] == ["failed"]
    with pytest.raises(GetmcpError, match="must be a Server"):
        getmcp.install("s", "git")
    assert [change.status for change in getmcp.uninstall("s")] == ["removed"]
    assert machine.json(CURSOR) == {"mcpServers": {}}


def test_a_missing_scope_and_a_broken_file_are_changes_and_not_exceptions(machine):
    machine.write(CURSOR, "{")
    assert [change.status for change in getmcp.install("s", DEMO, ["goose"], scope="project")] == ["failed"]
    assert [change.status for change in getmcp.uninstall("s", ["cursor"])] == ["failed"]


def test_vendored_under_another_name_inside_a_package(machine):
    shutil.copy(SCRIPT, machine.write("tool/_vendor/installer.py", ""))
    code = "import sys; path = sys.path[:]; from tool._vendor import installer as m; assert path == sys.path; print(m.install('s', m.Server('x'), ['zed'])[0].status)"  # noqa: E501
    assert machine.spawn(program=[sys.executable, "-c", code]).communicate() == (b"added\n", b"")


@pytest.mark.parametrize("switch", ["enable", "disable"])
def test_the_library_leaves_the_garbage_collector_as_it_was(machine, switch):
    state = "print(gc.isenabled(), gc.get_threshold(), gc.get_freeze_count())"
    code = f"import gc; gc.{switch}(); {state}; import getmcp; getmcp.main(['--version']); {state}"
    shutil.copy(SCRIPT, machine.project)
    before, _, after = machine.spawn(program=[sys.executable, "-c", code]).communicate()[0].splitlines()
    assert before == after


@pytest.mark.parametrize(
    "words", [("add", "s", "-a", "cursor", "--", "cat"), ("add", "deepwiki", "-a", "zed"), ("list",)]
)
def test_start_up_imports_do_not_creep(machine, words):
    """Start-up is most of a run's time, so an add or a listing loads none of the slow modules."""
    base = "import sys, atexit; before = set(sys.modules)\n"
    report = "atexit.register(lambda: print(*set(sys.modules) - before, file=sys.stderr))\n"
    imported = machine.spawn(*words, program=[sys.executable, "-c", base + report + INSTALLED[2]]).communicate()[1]
    modules = set(imported.decode().split())
    assert "getmcp" in modules
    assert not modules & {"urllib.request", "http.client", "ssl", "subprocess", "difflib", "hashlib", "tempfile"}
