"""The manuals' examples run, and their facts are the code's."""

import re
import shlex

from support import ROOT

import getmcp

README = (ROOT / "README.md").read_text(encoding="utf-8")


def blocks(language, text=README):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", text)


def test_the_first_command_needs_no_key_and_no_app(machine):
    machine.ok(*shlex.split(blocks("sh")[0].split("\n")[0], comments=True)[2:])
    assert list(machine.installed()) == [("cursor", "deepwiki")]


def test_the_commands_run_in_order(machine):
    machine.mkdir("~/.cursor", "~/.codex")
    machine.write("~/bin/npx", "").chmod(0o755)
    machine.env.update(GITHUB_PERSONAL_ACCESS_TOKEN="a-token", DOCS_TOKEN="another", PATH=str(machine.path("~/bin")))
    commands = re.findall(r"(?m)^getmcp (\w+) ?(.*)", "".join(blocks("sh")))
    for name, rest in commands:
        machine.ok(name, "--yes", *shlex.split(rest, comments=True))
    assert list(machine.json(".mcp.json")["mcpServers"]) == ["github", "filesystem", "docs"]
    assert machine.path("site/index.html").exists()


def test_the_library_example(capsys):
    exec(blocks("python")[0], {})
    assert capsys.readouterr().out.endswith('"Europe/Oslo"]\n\ncursor added []\nzed added []\n')


def test_the_descriptor_example(machine):
    machine.write("~/.config/getmcp/apps/acme.yaml", blocks("yaml", (ROOT / "tests/README.md").read_text())[0])
    assert machine.ok("add", "deepwiki", "-a", "acme").err == ""
    assert "type: web\n      address: " in machine.read("~/.acme/servers.yaml")


def test_the_table_of_apps_is_the_descriptors():
    rows = []
    for app in getmcp._APPS:
        bridged = ", ".join(kind.upper() for kind in ("http", "sse") if kind not in app.types) or "-"
        cells = (f"`{app.id}`", app.name, "yes" if app.project else "no", bridged, getmcp._EVIDENCE[app.evidence])
        rows.append(f"| {' | '.join(cells)} |")
    assert README.partition("| Evidence |\n")[2].partition("\n\n")[0].split("\n")[1:] == rows
    assert f"{len(rows)} apps and {getmcp.get_server_count()} servers" in README
