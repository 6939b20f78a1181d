"""Real server.json records, as parser input only: nothing that they name is run or contacted."""

import json
import re

import pytest
from support import DATA

FOLDER = DATA / "registry"
SAMPLES = [
    path
    for name in ("examples", "from-repos", "published", "seed", "server-card")
    for path in sorted((FOLDER / name).glob("*.json"))
    if path.name not in ("schema.json", "invalid-missing-name.json")
]
PLACEHOLDER = re.compile(r"\{[A-Za-z_][\w.:-]*\}")

# The records that give a blank as a fixed value or a default, with the names under which it is asked for.
BLANKS = {
    "io.github.mia-platform/console-mcp-server": ["MIA_PLATFORM_CLIENT_SECRET"],  # {mia-platform-client-secret}
    "io.github.modelcontextprotocol/filesystem": ["TARGET_DIR"],  # /Users/username/Desktop
    "io.github.saucelabs-sample-test-frameworks/sauce-api-mcp": ["SAUCE_USERNAME", "SAUCE_ACCESS_KEY"],  # <sauce-...>
}
BLANK = re.compile(r"\{mia-platform-client-secret\}|/Users/username|<sauce-")


def is_runnable(document):
    """Whether it has a remote, or a stdio package of a type that has a launcher."""
    packages = [p for p in document.get("packages") or () if p.get("transport", {}).get("type", "stdio") == "stdio"]
    has_package = any(package.get("registryType") in ("npm", "pypi", "oci", "nuget") for package in packages)
    return has_package or bool(document.get("remotes"))


def undeclared(node):
    """The names in braces that no variable beside them declares. These stay as they are."""
    if isinstance(node, list):
        return set().union(*map(undeclared, node))
    if not isinstance(node, dict):
        return set()
    names = PLACEHOLDER.findall(" ".join(str(node.get(key)) for key in ("value", "default", "url")))
    return {name for name in names if name[1:-1] not in (node.get("variables") or {})} | undeclared(list(node.values()))


def settings(way, everything):
    for item in way.get("inputs", ()):
        value = {"number": "7", "boolean": "true"}.get(item.get("format"), "sample")
        if way["config"].get("url", "").startswith("${" + item["name"] + "}"):
            value = "https://example.com"
        if everything or (item.get("required") and not item.get("default")):
            yield f"--set={item['name']}={(item.get('choices') or [value])[0]}"


def attempt(machine, record):
    """Install each alternative, with the required inputs and then with all. Gives the default's refusal, if any."""
    name, source = record.get("server", record)["name"], ["--registry", machine.write("record.json", record)]
    entry = machine.ok("list", "--json", "--search", name, *source).json["servers"][-1]
    refusals = []
    for via, way in {entry["via"]: entry, **entry.get("alternatives", {})}.items():
        for words in dict.fromkeys(tuple(settings(way, everything)) for everything in (False, True)):
            command = ["add", "--from", "record.json", "--via", via, "--app", "cursor", *words]
            result = machine.run(*command)
            if name in BLANKS and "Pass --set" in result.err:
                error = machine.run(*command, "--json").json["error"]
                assert (error["code"], [item["name"] for item in error["inputs"]]) == ("needs-input", BLANKS[name])
                result = machine.run(*command, *(f"--set={blank}=sample" for blank in BLANKS[name]))
            refusals.append(result.code and result.err.strip())
            if result.code:
                assert result.code == 1, (name, result.err)
                assert "cannot be installed: " in result.err, (name, result.err)
                continue
            ((local, written),) = machine.json("~/.cursor/mcp.json")["mcpServers"].items()
            machine.path("~/.cursor/mcp.json").unlink()
            machine.path("~/.local/state/getmcp/origins.json").unlink()
            assert local not in ("mcp", "server", "mcp-server"), name
            left = set(PLACEHOLDER.findall(json.dumps(written).replace("${userHome}", "")))
            assert left <= undeclared(record), (name, written)
            assert not BLANK.search(json.dumps(written)), (name, written)
            assert "" not in [*written.get("args", ()), *written.get("env", {}).values()], (name, written)
    return refusals[0]


def test_the_records_of_the_official_registry(machine):
    records = [json.loads(line) for line in (FOLDER / "api/records.jsonl").read_bytes().splitlines()]
    outcomes = [(is_runnable(record["server"]), attempt(machine, record)) for record in records]
    runnable = [refusal for can_run, refusal in outcomes if can_run]
    others = [refusal for can_run, refusal in outcomes if not can_run]
    print(f"{len(records)} records: {runnable.count(0)} of {len(runnable)} install; {len(others)} others are refused")
    assert len(records) == 1706
    assert runnable.count(0) >= 0.98 * len(runnable)
    assert all(refusal and re.search("mcpb|serves HTTP", refusal) for refusal in others)


def test_the_samples_are_there():
    assert len(SAMPLES) > 70


@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_sample(machine, path):
    data = json.loads(path.read_bytes())
    for document in data if isinstance(data, list) else [data]:
        if "/" not in document.get("name", ""):
            assert machine.run("add", "--from", machine.write("bad.json", document), "--app", "cursor").code == 1
        elif re.search(r'"(version_detail|registry_type|transport_type)"', json.dumps(document)):
            assert "snake_case" in attempt(machine, document)
        else:
            assert bool(attempt(machine, document)) != is_runnable(document)
