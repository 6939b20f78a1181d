"""The manuals' examples run, and their facts are the code's."""

import ast
import functools
import re
import shlex
import shutil
import subprocess
import sys

from support import CODEX, ROOT, SCRIPT, URL, ZED, Machine

import getmcp

README = (ROOT / "README.md").read_text(encoding="utf-8")


def blocks(language, text=README):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", text)


def section(heading):
    return README.split(f"\n## {heading}")[1].partition("\n## ")[0]


def command_lines(heading):
    return [shlex.split(line, comments=True)[1:] for line in blocks("bash", section(heading))[0].splitlines()]


def test_every_link_leads_somewhere():
    headings = re.findall(r"(?m)^#+ (.*)", README)
    anchors = {"#" + re.sub(r"[^a-z0-9 -]", "", heading.lower()).replace(" ", "-") for heading in headings}
    links = set(re.findall(r"\]\(([^)]+)\)", README))
    assert {link for link in links - anchors if not (ROOT / link).exists()} == set()


def test_the_screens_are_real(machine):
    def screen(*words):
        output, _ = machine.spawn(*words, stderr=subprocess.STDOUT, text=True).communicate()
        return f"$ getmcp {' '.join(words)}\n{output}"

    machine.mkdir("~/.cursor", "~/.codex", "~/.config/Claude")
    machine.write("~/bin/npx", "").chmod(0o755)
    machine.env["PATH"] = str(machine.path("~/bin"))
    add, doctor = blocks("console")
    assert screen("add", "deepwiki", "--yes") == add
    machine.ok("add", "time", "-a", "cursor")
    machine.write(CODEX, machine.read(CODEX) + f'[mcpServers.wiki]\nurl = "{URL}"\n')
    assert screen("doctor") == doctor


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
    assert list(machine.json(".mcp.json")["mcpServers"]) == ["github", "filesystem", "docs", "journal", "wiki"]
    assert machine.path("site/index.html").exists()
    assert blocks("text")[0].strip() in machine.read("team/servers/github.html")


def test_the_administrators_lines(machine):
    roll_out, check, inventory = command_lines("Roll out")
    servers = {"wiki": {"url": URL}, "old": {"command": "cat"}, "theirs": {"command": "true"}}
    machine.ok("add", "theirs", "-a", "cursor", "--", "true")
    machine.write("company.json", {"mcpServers": servers})
    assert machine.run(*check).code == 1
    machine.ok(*roll_out)
    machine.ok(*check)
    machine.write("company.json", {"mcpServers": {"wiki": servers["wiki"]}})
    assert machine.run(*check).code == 1
    machine.ok(*roll_out)
    machine.ok(*check)
    assert {entry["name"] for entry in machine.ok(*inventory).json["servers"]} == {"wiki", "theirs"}


def test_the_move_to_a_new_laptop(machine, tmp_path):
    whole, leave, arrive = command_lines("Sync your apps")
    machine.ok("add", "a", "-a", "cursor", "-e", "API_KEY=hush", "--", "cat", machine.path("~/notes"))
    machine.ok("add", "b", "-a", "zed", "--", "true")
    machine.ok(*whole, "--yes")
    assert len(machine.installed()) == 4
    machine.ok(*leave)
    laptop = Machine(tmp_path / "laptop")
    laptop.write(".getmcp.json", machine.read(".getmcp.json"))
    laptop.mkdir("~/.config/zed")
    laptop.ok(*arrive, "--yes", "--set", "API_KEY=new")
    assert laptop.json(ZED)["context_servers"] == {
        "a": {"command": "cat", "args": [f"{laptop.home}/notes"], "env": {"API_KEY": "new"}},
        "b": {"command": "true", "args": []},
    }


def test_the_library_example(capsys):
    exec(blocks("python")[0], {})
    assert capsys.readouterr().out.endswith('"Europe/Oslo"]\n\ncursor added []\nzed added []\n')


def test_the_installer(machine):
    program = machine.write("tool/main.py", blocks("python", section("Ship an installer"))[0])
    shutil.copy(SCRIPT, program.parent)

    def run(*words):
        process = machine.spawn(*words, program=[sys.executable, program], text=True)
        text = "".join(process.communicate())
        return process.returncode, text

    code, text = run("install")
    assert code == 1
    assert text.startswith("No AI app was found")
    machine.mkdir("~/.cursor", "~/.codex")
    code, text = run("install", "--help")
    assert code == 0
    assert "--app ID" in text
    code, text = run("install", "--app", "nonesuch")
    assert code == 1
    assert "nonesuch" in text
    assert "Traceback" not in text
    assert machine.installed() == {}

    restart = "Restart your apps to load any change.\n"
    assert run("install", "--app", "cursor") == (0, "cursor: added\n" + restart)
    assert machine.servers() == {"myserver": {"command": sys.executable, "args": ["-m", "myserver"]}}
    assert list(machine.installed()) == [("cursor", "myserver")]
    assert run("install") == (0, "cursor: unchanged\ncodex: added\n" + restart)
    assert run("uninstall", "--app", "cursor") == (0, "cursor: removed\n" + restart)
    assert list(machine.installed()) == [("codex", "myserver")]
    assert run("uninstall", "--app", "cursor") == (0, "myserver is not installed.\n")


def texts_of(node):
    choices = [node.body, node.orelse] if isinstance(node, ast.IfExp) else [node]
    return [choice.value for choice in choices if isinstance(choice, ast.Constant)]


@functools.cache
def calls():
    return [node for node in ast.walk(ast.parse(SCRIPT.read_text())) if isinstance(node, ast.Call)]


def codes_given(positions):
    """Return the codes that getmcp.py passes to these functions, at each one's position or as `code=`."""
    codes = set()
    for call in calls():
        position = positions.get(getattr(call.func, "id", None))
        if position is not None:
            named = [keyword.value for keyword in call.keywords if keyword.arg == "code"]
            for node in call.args[position : position + 1] + named:
                codes.update(texts_of(node))
    return codes - {""}


def listed(label):
    return set(re.findall(r"`(.*?)`", README.split(f"**{label}:**")[1].partition("\n\n")[0]))


def test_the_error_codes_are_the_codes():
    classes = [value for value in vars(getmcp).values() if isinstance(value, type)]
    errors = [value for value in classes if issubclass(value, getmcp.GetmcpError)]
    given = codes_given({"_about": 1, **{error.__name__: 2 for error in errors}})
    # A refused write takes the code of the rule that it breaks, which no call spells out.
    assert listed("Error codes") == given | {error.code for error in errors} | {"rejected-name", "needs-input"}


def test_the_finding_codes_are_the_codes():
    given = codes_given({"_Problem": 0, "_error": 0, "_warning": 0, "_ok_finding": 1, "Finding": 6})
    assert listed("Finding codes") == given | {"rejected-name"}


def test_the_causes_are_the_codes():
    assert listed("Causes") == codes_given({"_Signature": 0})


def test_the_descriptor_example(machine):
    machine.write("~/.config/getmcp/apps/acme.yaml", blocks("yaml")[0])
    assert machine.ok("add", "deepwiki", "-a", "acme").err == ""
    assert "type: web\n      address: " in machine.read("~/.acme/servers.yaml")


def test_the_registry_file_example(machine):
    machine.write("acme.json", blocks("json")[0])
    add = ("add", "acme-notes", "--registry", "acme.json", "-a", "cursor")
    machine.ok(*add, "--set", "ACME_KEY=hush")
    machine.ok(*add, "--via", "remote", "--name", "remote")
    assert machine.servers() == {
        "acme-notes": {"command": "npx", "args": ["-y", "@acme/notes-mcp"], "env": {"ACME_KEY": "hush"}},
        "remote": {"url": "https://notes.example.com/mcp"},
    }
    markdown = machine.ok("show", "acme-notes", "--registry", "acme.json", "--markdown", "-a", "cursor,vscode").out
    assert re.findall(r"(?m)^#+ (.*)", markdown)[0] == "Install"
    assert "@acme/notes-mcp" in markdown


def test_the_table_of_apps_is_the_descriptors():
    rows = []
    for app in getmcp._APPS:
        bridged = ", ".join(kind.upper() for kind in ("http", "sse") if not app.speaks(kind)) or "-"
        cells = (f"`{app.id}`", app.name, "yes" if app.paths.project else "no", bridged, app.evidence_text)
        rows.append(f"| {' | '.join(cells)} |")
    assert README.partition("| Evidence |\n")[2].partition("\n\n")[0].split("\n")[1:] == rows
    assert f"{len(rows)} apps and {getmcp.get_server_count()} servers" in README
    assert f"{sum('real client' in row for row in rows)} of the apps were run" in README
