"""doctor's static checks over config files from public repositories. Nothing in them is started or contacted."""

import re

import pytest
from support import DATA

FILES = sorted(DATA.glob("configs/*/*"))
# True on any machine but the author's.
ABSENT = (
    r"the command .* (is not on PATH|is not an executable file|does not exist)|(directory|script) .* does not exist"
    r"|cmd, which only Windows has"
)
# Every other error, each read against its file.
ERRORS = {
    "codex/17": ["UIDOTSH_TOKEN"],
    "codex/24": ["GITHUB_TOKEN"],
    "codex/26": ["line 168"],
    "cursor/01": ["'servers'"],
    "goose/01": ["twice"],
    "goose/08": ["line 7"],
    "opencode/01": ["must be a list"],
    "opencode/02": ["line 9"],
    "roo-code/02": ["streamable-http"],
}


def name_of(path):
    return f"{path.parent.name}/{path.stem}"


def copy_of(machine, path):
    """VS Code's are all project files, in which more variables work than in the user's."""
    name = ".vscode/mcp.json" if path.parent.name == "vscode" else "~/" + path.name
    return machine.write(name, path.read_bytes())


def test_the_files_are_there():
    assert ERRORS.keys() <= set(map(name_of, FILES))


@pytest.mark.parametrize("path", FILES, ids=name_of)
def test_only_true_errors(machine, path):
    copy = copy_of(machine, path)
    words = ["doctor", "--app", path.parent.name, "--config", copy]
    findings = machine.run(*words, "--json").json["findings"]
    errors = [finding["message"] for finding in findings if finding["level"] == "error"]
    assert machine.run(*words).code == bool(errors)
    assert copy.read_bytes() == path.read_bytes()
    errors, expected = [error for error in errors if not re.search(ABSENT, error)], ERRORS.get(name_of(path), [])
    assert len(errors) == len(expected) and all(phrase in error for phrase, error in zip(expected, errors)), errors
    assert all(finding["fix"] for finding in findings if finding["level"] != "ok")


@pytest.mark.parametrize("path", FILES, ids=name_of)
def test_no_real_value_is_taken_for_a_placeholder(machine, path):
    """The only placeholders in these files are the word that their secrets were replaced with."""
    copy = copy_of(machine, path)
    findings = machine.run("doctor", "--app", path.parent.name, "--config", copy, "--json").json["findings"]
    messages = [finding["message"] for finding in findings if finding["code"] == "placeholder"]
    assert all(message.endswith(", PLACEHOLDER") for message in messages), messages
    assert len(messages) <= path.read_bytes().count(b"PLACEHOLDER")
    if name_of(path) == "cursor/05":  # so that the test notices if doctor stops looking
        assert len(messages) == 9
