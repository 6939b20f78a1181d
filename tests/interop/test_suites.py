"""The TOML and YAML readers against toml-test and yaml-test-suite, in the data folder (see tests/README.md)."""

import datetime
import json
import math

import pytest
from support import DATA, document, edit, load

import getmcp

TOML, YAML = DATA / "suites/toml", DATA / "suites/yaml"
ENTRY = {"command": "demo", "args": ["a b", "caf\u00e9"], "env": {"PORT": "1"}}


def cases(folder, pattern):
    found = sorted(folder.glob(pattern))
    assert found, f"no cases in {folder}"
    return pytest.mark.parametrize("path", found, ids=lambda path: str(path.relative_to(folder)))


def moment(text):
    text = text.upper().replace("Z", "+00:00").replace(" ", "T")
    head, dot, tail = text.partition(".")
    digits = len(tail) - len(tail.lstrip("0123456789"))
    return head + (dot + tail[:digits].ljust(6, "0")[:6] + tail[digits:] if dot else "")


UNTAG = {
    "string": str,
    "integer": int,
    "float": lambda text: "nan" if "nan" in text else float(text),
    "bool": lambda text: text == "true",
    "datetime": lambda text: datetime.datetime.fromisoformat(moment(text)),
    "datetime-local": lambda text: datetime.datetime.fromisoformat(moment(text)),
    "date-local": datetime.date.fromisoformat,
    "time-local": lambda text: datetime.time.fromisoformat(moment(text)),
}


def untagged(value):
    if isinstance(value, list):
        return [untagged(item) for item in value]
    if value.keys() == {"type", "value"} and isinstance(value["value"], str):
        return UNTAG[value["type"]](value["value"])
    return {key: untagged(item) for key, item in value.items()}


def comparable(value):
    if isinstance(value, dict):
        return {key: comparable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [comparable(item) for item in value]
    return "nan" if isinstance(value, float) and math.isnan(value) else value


def is_opaque(value):
    if isinstance(value, dict):
        return any(map(is_opaque, [*value, *value.values()]))
    return any(map(is_opaque, value)) if isinstance(value, list) else isinstance(value, getmcp._Opaque)


@cases(TOML, "**/valid/**/*.toml")
def test_valid_toml_is_read_and_takes_an_add_and_a_remove(path):
    raw, expected = path.read_bytes(), untagged(json.loads(path.with_suffix(".json").read_bytes()))
    assert comparable(load(raw, "toml") or {}) == expected
    added = edit(raw, "toml", ("mcp_servers",), {"probe": ENTRY})
    assert comparable(load(added, "toml")) == {**expected, "mcp_servers": {"probe": ENTRY}}
    restored = edit(added, "toml", ("mcp_servers",), {})
    assert restored == raw if expected else restored.strip() == raw.strip()


@cases(TOML, "**/invalid/**/*.toml")
def test_invalid_toml_is_refused_unless_it_is_toml_1_1_or_utf_16(path):
    legal_now = (TOML / "invalid-in-1.0-only.txt").read_text().split()
    is_newer = any(path.as_posix().endswith((name, name + ".toml")) for name in legal_now)
    if is_newer or path.name.startswith("utf16-"):
        quirks = document(path.read_bytes(), "toml").quirks()
        assert quirks.keys() == {"toml 1.1" if is_newer else "utf-16"}
    else:
        with pytest.raises(getmcp.GetmcpError):
            load(path.read_bytes(), "toml")


@cases(YAML, "*.json")
def test_valid_yaml_is_read_right_or_refused(path):
    try:
        value = load(path.with_suffix(".yaml").read_bytes(), "yaml")
    except getmcp.GetmcpError as error:
        assert "line " in error.message
        return
    assert is_opaque(value) or value == json.loads(path.read_bytes())


@cases(YAML, "error/*.yaml")
def test_invalid_yaml_is_refused(path):
    with pytest.raises(getmcp.GetmcpError):
        load(path.read_bytes(), "yaml")
