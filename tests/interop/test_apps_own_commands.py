"""What the apps' own `add` and `disable` wrote is read, updated and switched on again, and the apps still load it."""

import pytest
from apps import App, driver
from clients import ORIGIN, echo_command

WEB = f"{ORIGIN}/mcp/web"
STREAM = f"{ORIGIN}/sse/stream"
MODE = "MODE=a b"
HEADER = "X-Team: a b"
PAIR = "X-Team=a b"
DISABLE = {
    "grok": ["mcp", "disable", "web"],
    "qoder": ["mcp", "disable", "web"],
    "openhands": ["mcp", "disable", "web"],
    "openclaw": ["mcp", "configure", "web", "--disable"],
}
# Hermes takes no header. It asks whether the server needs a token, and whether to use all its tools.
TYPED = {("hermes", "tool"): "y\n", ("hermes", "web"): "n\ny\n"}
PLACES = [
    *((app, "user") for app in ("hermes", "kilo-code", "mistral-vibe", "droid", "openclaw", "openhands")),
    *((app, scope) for app in ("grok", "mcporter", "pi", "qoder") for scope in ("user", "project")),
]


def own_additions(app, scope, command):
    """Name -> the words after `add NAME`, in the app's own syntax."""
    program, *args = command
    flagged = ["--command", program, *(f"--arg={word}" for word in args)]
    if app == "droid":
        return {
            "tool": ["--env", MODE, "--", *command],
            "web": [WEB, "--type", "http", "--header", HEADER, "--no-oauth"],
            "stream": [STREAM, "--type", "sse", "--header", HEADER],
        }
    if app == "grok":
        return {"tool": ["-s", scope, "-e", MODE, "--", *command], "web": [WEB, "-s", scope, "-H", HEADER]}
    if app == "hermes":
        return {"tool": ["--command", program, "--env", MODE, "--args", *args], "web": ["--url", WEB]}
    if app in ("kilo-code", "pi"):
        local = ["--local"] if scope == "project" else []
        return {"tool": [*local, "--env", MODE, "--", *command], "web": [*local, "--url", WEB, "--header", PAIR]}
    if app == "mcporter":
        scoped = ["--scope", "home" if scope == "user" else "project"]
        return {
            "tool": [*scoped, "--env", MODE, "--command", program, "--", *args],
            "web": [WEB, *scoped, "--header", PAIR],
            "stream": [STREAM, *scoped, "--transport", "sse", "--header", PAIR],
        }
    if app == "mistral-vibe":
        return {"tool": ["--transport", "stdio", "--env", MODE, *flagged], "web": ["--url", WEB, "--header", PAIR]}
    if app == "openclaw":
        return {
            "tool": ["--no-probe", "--env", MODE, *flagged],
            "web": ["--no-probe", "--url", WEB, "--transport", "streamable-http", "--header", PAIR],
            "stream": ["--no-probe", "--url", STREAM, "--header", PAIR],
        }
    if app == "openhands":
        return {
            "tool": ["--transport", "stdio", "--env", MODE, program, "--", *args],
            "web": ["--transport", "http", "--header", HEADER, WEB],
        }
    # Qoder has two files in a project. With no scope it writes the private one.
    scoped = ["-s", "user"] if scope == "user" else []
    return {"tool": [*scoped, "-e", MODE, "--", *command], "web": [WEB, "-s", scope, "-t", "http", "-H", HEADER]}


def succeeds(program, *words, **options):
    run = program.run(*words, **options)
    assert run.code == 0, run.text


def listed(machine, app):
    return {name: item for (_, name), item in machine.installed("--app", app).items()}


@pytest.mark.parametrize("app, scope", PLACES)
def test_reads_updates_and_enables_what_the_app_wrote(machine, app, scope):
    program = App(machine, app)
    program.trust()
    command = echo_command(machine, "tool", "café")
    additions = own_additions(app, scope, command)
    group = "config" if app == "mcporter" else "mcp"
    for name, words in additions.items():
        succeeds(program, group, "add", name, *words, typed=TYPED.get((app, name), ""))
    if app in DISABLE:
        succeeds(program, *DISABLE[app])

    found = listed(machine, app)
    assert found.keys() == additions.keys()
    assert {name for name, item in found.items() if not item["enabled"]} == ({"web"} if app in DISABLE else set())
    tool = found.pop("tool")["config"]
    assert [tool["command"], *tool["args"]] == command
    assert tool["env"] == {"MODE": "a b"}
    for name, item in found.items():
        address = (WEB, "http") if name == "web" else (STREAM, "sse")
        assert (item["config"]["url"], item["config"]["transport"]) == address
        assert item["config"].get("headers", {}) == ({} if app == "hermes" else {"X-Team": "a b"})

    machine.ok("update", "tool", "--app", app, "-e", "MODE=changed")
    for name in found:
        machine.ok("update", name, "--app", app, "-H", "X-Team: changed")
    machine.ok("enable", "web", "--app", app)
    run = program.connect(awaited=additions)
    assert run.connected == additions.keys(), run.text
    assert run.started("tool")["args"] == ["café"]
    assert run.started("tool")["env"]["MODE"] == "changed"
    for name in found:
        assert run.posted(name)["headers"]["x-team"] == "changed"


def test_vibe_still_starts_after_its_auth_tables_are_updated(machine):
    program = App(machine, "mistral-vibe")
    succeeds(program, "mcp", "add", "web", "--url", WEB, "--api-key-env", "DEMO_TOKEN")
    succeeds(program, "mcp", "add", "login", "--url", f"{ORIGIN}/mcp/login", "--no-login")
    assert listed(machine, "mistral-vibe")["web"]["config"]["headers"] == {"Authorization": "Bearer ${DEMO_TOKEN}"}
    machine.ok("update", "web", "--app", "mistral-vibe", "-H", HEADER)
    machine.run("update", "login", "--app", "mistral-vibe", "-H", HEADER)  # an OAuth table has no headers: may refuse
    run = program.connect({"DEMO_TOKEN": "late"}, awaited={"web"})
    headers = run.posted("web")["headers"]
    assert (headers["authorization"], headers["x-team"]) == ("Bearer late", "a b")


def test_mcporter_and_getmcp_agree_on_the_file_under_xdg_config_home(machine):
    program = App(machine, "mcporter")
    moved = {"XDG_CONFIG_HOME": str(machine.path("~/else where"))}
    machine.env.update(moved)
    machine.ok("add", "web", "--app", "mcporter", "--url", WEB)
    succeeds(program, "config", "add", "stream", STREAM, "--scope", "home", env=moved)
    assert program.connect(moved).connected == {"web", "stream"}
    assert listed(machine, "mcporter").keys() == {"web", "stream"}


def switch_off(program, name):
    """As the app does. Gemini CLI's command finds no server, and Qwen Code and Claude Code have only a menu."""
    machine = program.machine
    if program.app == "gemini-cli":
        machine.write("~/.gemini/mcp-server-enablement.json", {name: {"enabled": False}})
    elif program.app == "qwen-code":
        settings = machine.json("~/.qwen/settings.json")
        machine.write("~/.qwen/settings.json", {**settings, "mcp": {"excluded": [name]}})
    elif program.app == "claude-code":
        projects = {str(machine.project): {"disabledMcpServers": [name]}}
        machine.write("~/.claude.json", {**machine.json("~/.claude.json"), "projects": projects})
    else:
        succeeds(program, "mcp", "disable", name)


@pytest.mark.parametrize("app", ["claude-code", "gemini-cli", "qwen-code", "copilot-cli", "grok"])
def test_an_off_list_outside_the_entry_is_read_and_written(machine, app):
    program = driver(machine, app)
    for name in ("kept", "theirs", "ours"):
        machine.ok("add", name, "--app", app, "--", *echo_command(machine, name))
    switch_off(program, "theirs")
    assert program.connect_enabled(awaited={"kept", "ours"}).connected == {"kept", "ours"}
    assert not listed(machine, app)["theirs"]["enabled"]

    machine.ok("enable", "theirs", "--app", app)
    machine.ok("disable", "ours", "--app", app)
    run = program.connect_enabled(awaited={"kept", "theirs"})
    assert run.connected == {"kept", "theirs"}, run.text
    assert "ours" not in run.contacted
