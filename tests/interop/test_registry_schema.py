"""tests/registry.schema.json and getmcp's own validator accept the same registry files."""

import copy
import json

import pytest
from jsonschema import Draft202012Validator
from support import ROOT

SCHEMA = json.loads((ROOT / "tests/registry.schema.json").read_bytes())
ABSENT = object()
VALUES = [
    *(ABSENT, None, True, 0, 1, 2, -1, 1.5, 1e15),
    *("", " ", "a", "A b", "a\n", "a\0", "9a", "stdio", "sse", "node", "oauth", "path"),
    *("https://example.com", "https://example.com\n", "https:///", "ftp://example.com", "${BASE}/mcp"),
    *([], ["a"], ["a b"], [1], [None], [{}], [{"name": "a"}]),
    *({}, {"a": "b"}, {"a=": "b"}, {"a\n": "b"}, {"a": "b\n"}, {"a": None}, {"a": {}}, {"command": "a"}),
]
WAY = {"config": {"url": "https://example.com/mcp"}, "inputs": [{"name": "A"}], "windows": {}}
ENTRY = {"id": "demo", "name": "Demo", "description": "A demo.", **WAY, "config": {"command": "demo"}}
FILE = json.loads(json.dumps({"version": 1, "servers": [{**ENTRY, "alternatives": {"remote": WAY}}]}))
FIRST, OTHER = ("servers", 0), ("servers", 0, "alternatives", "remote")
# An older file may use these keys for something else, so getmcp ignores a value that the schema refuses.
LATER = {
    "stars": {"count": 1, "date": "2026-01-01"},
    "keywords": ["a"],
    "successor": "a",
    "placeholder": "a",
    "lasting": "~/a.json",
    "envFile": ".env",
    "headersCommand": "a",
    "oauth": {"clientId": "a", "scopes": ["b"], "callbackPort": 8123},
    "bridgeEnv": {"A": "b"},
}


def fields(where, *kinds):
    """Each key that the schema knows, and one that it does not."""
    return [(*where, key) for kind in kinds for key in SCHEMA["$defs"][kind]["properties"]] + [(*where, "unknown")]


CATALOG_KEYS = {key for entry in json.loads((ROOT / "registry.json").read_bytes())["servers"] for key in entry}
PATHS = [
    *(("version",), ("servers",), ("unknown",), FIRST, OTHER),
    *fields(FIRST, "entry", "way"),
    *fields(OTHER, "way"),
    *fields((*FIRST, "inputs", 0), "input"),
    *(
        path
        for where in ((*FIRST, "config"), (*OTHER, "config"), (*FIRST, "windows"))
        for path in fields(where, "configFields")
    ),
]


def mutated(path, value):
    parent = data = copy.deepcopy(FILE)
    for key in path[:-1]:
        parent = parent[key]
    parent[path[-1]] = value
    if value is ABSENT:
        del parent[path[-1]]
    return data


def verdicts(machine, data):
    result = machine.run("list", "--search", "nothing", "--registry", machine.write("registry.json", data))
    return Draft202012Validator(SCHEMA).is_valid(data), result.code == 0


def test_the_catalog_is_valid(machine):
    Draft202012Validator.check_schema(SCHEMA)
    assert verdicts(machine, json.loads((ROOT / "registry.json").read_bytes())) == (True, True)
    assert verdicts(machine, FILE) == (True, True)
    assert CATALOG_KEYS <= {path[-1] for path in fields((), "entry", "way")}


@pytest.mark.parametrize("path", PATHS, ids=lambda path: ".".join(map(str, path)))
def test_the_same_verdict_on_every_mutation(machine, path):
    found = [(value, *verdicts(machine, mutated(path, value))) for value in VALUES]
    is_lenient = path[-1] in LATER and "windows" not in path
    assert [(value, schema, ours) for value, schema, ours in found if ours != (schema or is_lenient)] == []


@pytest.mark.parametrize("key", LATER)
def test_the_schema_checks_the_keys_that_getmcp_is_lenient_about(machine, key):
    path = next(path for path in PATHS if path[-1] == key and (key == "envFile" or path[:3] != (*FIRST, "config")))
    assert verdicts(machine, mutated(path, LATER[key])) == (True, True)
    assert verdicts(machine, mutated(path, 1)) == (False, True)


def test_only_getmcp_sees_a_repeated_id(machine):
    assert verdicts(machine, {"servers": [ENTRY, {**ENTRY, "name": "Again"}]}) == (True, False)
