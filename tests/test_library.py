"""The names in __all__, and the file as a thing to vendor and to audit."""

import ast
import collections
import functools
import json
import re
import shutil
import sys

import pytest
from embed_registry import embedded
from support import INSTALLED, ROOT, SCRIPT

import getmcp
from getmcp import GetmcpError, RegistryEntry, Server

SOURCE = SCRIPT.read_text(encoding="ascii")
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
    assert getmcp.get_server_count() == len(getmcp.get_server_ids()) == len(getmcp.get_all_servers()) == 61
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
    assert embedded(SOURCE, registry) == SOURCE, "run tests/embed_registry.py"
    for entry in getmcp.get_all_servers():
        for via, way in {"": entry.to_dict(), **entry.alternatives}.items():
            server = entry.resolve({item["name"]: "x" for item in way.get("inputs", ())}, via)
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
    assert machine.json("~/.cursor/mcp.json") == {"mcpServers": {}}


def test_a_missing_scope_and_a_broken_file_are_changes_and_not_exceptions(machine):
    machine.write("~/.cursor/mcp.json", "{")
    assert [change.status for change in getmcp.install("s", DEMO, ["goose"], scope="project")] == ["skipped"]
    assert [change.status for change in getmcp.uninstall("s", ["cursor"])] == ["failed"]


def test_vendored_under_another_name_inside_a_package(machine):
    shutil.copy(SCRIPT, machine.write("tool/_vendor/installer.py", ""))
    code = "import sys; path = sys.path[:]; from tool._vendor import installer as m; assert path == sys.path; print(m.install('s', m.Server('x'), ['zed'])[0].status)"  # noqa: E501
    assert machine.spawn(program=[sys.executable, "-c", code]).communicate() == (b"added\n", b"")


@pytest.mark.parametrize(
    "words", [("add", "s", "-a", "cursor", "--", "cat"), ("add", "deepwiki", "-a", "zed"), ("list",)]
)
def test_start_up_imports_do_not_creep(machine, words):
    """Beyond what argparse, json, dataclasses and typing bring."""
    base = "import sys, argparse, json, dataclasses, typing, contextlib, locale, atexit; before = set(sys.modules)\n"
    report = "atexit.register(lambda: print(*set(sys.modules) - before, file=sys.stderr))\n"
    imported = machine.spawn(*words, program=[sys.executable, "-c", base + report + INSTALLED[2]]).communicate()[1]
    allowed = {"getmcp", "fcntl", "zlib", "errno", "collections.abc", "_colorize"}  # the last is argparse's, in 3.14
    assert {"getmcp"} <= set(imported.decode().split()) <= allowed


@functools.cache
def sections():
    """Section name -> its top-level statements."""
    banners = [(SOURCE.count("\n", 0, found.start()), found[1]) for found in re.finditer(r"(?m)^# == (\w+)", SOURCE)]
    grouped = {name: [] for name in ["Preamble", *(name for _, name in banners)]}
    for node in ast.parse(SOURCE, feature_version=(3, 8)).body:
        grouped[["Preamble", *(name for line, name in banners if line < node.lineno)][-1]].append(node)
    return grouped


def names(nodes):
    found = (inner for node in nodes for inner in ast.walk(node))
    return {
        ast.unparse(node)
        for node in found
        if isinstance(node, ast.Name)
        or isinstance(getattr(node, "value", None), ast.Name)
        and isinstance(node, ast.Attribute)
    }


def defined(nodes):
    targets = [
        target for node in nodes for target in getattr(node, "targets", [getattr(node, "target", None)]) if target
    ]
    plain = [target for target in targets if not isinstance(target, ast.Subscript)]
    return {node.name for node in nodes if hasattr(node, "name")} | names(plain)


def test_each_section_uses_only_those_above():
    grouped = sections()
    for number, (name, nodes) in enumerate(grouped.items()):
        later = [node for section in list(grouped.values())[number + 1 : -1] for node in section]
        below = {word for word in defined(later) if word[0] == "_" or word[0].isupper()}
        assert not names(nodes) & below, name


@functools.cache
def parts():
    """Part name -> the names of its sections."""
    pieces = re.split(r"(?m)^# #{20,}\n# ([A-Z ]+)\n", SOURCE)
    return {name: re.findall(r"(?m)^# == (\w+)", text) for name, text in zip(pieces[1::2], pieces[2::2])}


def names_in_part(part):
    return names(node for section in parts()[part] for node in sections()[section])


def defined_in(*section_names):
    found = defined([node for section in section_names for node in sections()[section]])
    return {name for name in found if name[0] == "_"}


def test_the_docstring_maps_the_eight_parts():
    assert list(parts()) == ["MODEL", "FORMATS", "APPS", "STORAGE", "SOURCES", "OPERATIONS", "WEB", "FRONT ENDS"]
    assert re.findall(r"(?m)^    ([A-Z][A-Z ]*[A-Z])  ", getmcp.__doc__) == list(parts())


def test_no_two_sections_share_a_name():
    assert len(sections()) == 1 + sum(map(len, parts().values()))


def test_the_model_does_not_touch_the_machine():
    looks = r"open$|os\.(?:l?stat|listdir|access|open)$|os\.path\.(?:l?exists|is(?:file|dir|link)|realpath)$"
    text = "\n".join(ast.unparse(node) for section in parts()["MODEL"] for node in sections()[section])
    assert not [name for name in re.findall(r"([\w.]+)\(", text) if re.match(looks, name)]


@pytest.mark.parametrize("part", ["SOURCES", "OPERATIONS"])
def test_only_storage_and_the_site_write_files(part):
    assert names_in_part(part) & defined_in("Files") <= {"_delete"}  # of the record that undo has used


def test_operations_know_nothing_of_argparse():
    assert not [name for name in names_in_part("OPERATIONS") if name.startswith(("argparse", "terminal"))]


@pytest.mark.parametrize("part", ["WEB", "FRONT ENDS"])
def test_the_last_parts_leave_the_rules_to_the_operations(part):
    rules = defined_in("Entries", "Manifests", "Answers", "Adjustments", "Risks", "Checks", "Transactions")
    rules -= {"_launch_lines"}  # which only describes a server
    assert not names_in_part(part) & rules


def test_only_all_is_public_and_nothing_is_dead():
    everything = defined([node for name, nodes in sections().items() if name != "Preamble" for node in nodes])
    assert {name for name in everything if name[0] != "_"} == set(getmcp.__all__)
    uses = collections.Counter(re.findall(r"\w+", SOURCE))
    assert [name for name in everything if uses[name] < 2] == []


@pytest.mark.parametrize(
    "pattern, allowed",
    [
        (r"os\.(replace|rename|unlink|remove|mkdir|makedirs|rmdir|chmod|chown|utime)$", {"Files"}),
        (r"subprocess", {"Handshake", "Indexes"}),
        (r"urllib\.request", {"Network"}),
        (r"http\.server", {"Web"}),
        (r"print$|sys\.std|sys\.exit", {"Preamble", "Terminal", "Questions", "Dispatch"}),
        (r"os\.(system|popen)|eval$|exec$", set()),
    ],
)
def test_the_world_is_touched_only_where_the_docstring_says(pattern, allowed):
    assert {
        name for name, nodes in sections().items() if any(re.match(pattern, used) for used in names(nodes))
    } == allowed


def test_no_branch_on_an_apps_id():
    assert not re.search(r"\.id (==|!=|in) \(?[\"']", SOURCE)
