"""The real clients, run on what getmcp wrote. What a server received is taken from its own record."""

import re
import shlex
from pathlib import Path

import pytest
from clients import ORIGIN, Client, echo_command

APPS = ["claude-code", "codex", "gemini-cli", "qwen-code", "opencode", "copilot-cli", "cline", "continue", "goose"]
WITH_PROJECTS = APPS[:6]
PLACES = [*((app, "user") for app in APPS), *((app, "project") for app in WITH_PROJECTS), ("claude-code", "local")]

ARGS = ["two words", "it's", 'say "hi"', "C:\\new\\", "café 日本 🙂", "a: b #c", "--flag=1", "007", "no", "5$", ""]
ENV = {"SPACED": " a b ", "QUOTED": '"it\'s" \\n', "WIDE": "café 日本 🙂", "NUMBER": "8080", "SWITCH": "true"}
HEADERS = {"X-Spaced": "a b: c", "X-Quoted": '"it\'s" \\n #1', "X-Number": "007"}
# The variables differ between getmcp's run and the client's, which shows who resolved a reference.
EARLY = {"DEMO_TOKEN": "early token", "DEMO_PLACE": "early"}
LATE = {"DEMO_TOKEN": "late token", "DEMO_PLACE": "late"}


def options(flag, pairs):
    return [word for key, value in pairs.items() for word in (flag, f"{key}{'=' if flag == '-e' else ': '}{value}")]


def add_stdio(machine, name, *words, args=()):
    return machine.ok("add", name, *words, "--", *echo_command(machine, name, *args))


def add_remote(machine, name, route, *words):
    return machine.ok("add", name, "--url", f"{ORIGIN}/{route}/{name}?a=1&b=x%20y", *words)


def refusal(machine, *words):
    """The code and the notes of a change that fails, and writes nothing."""
    before = machine.snapshot()
    result = machine.run(words[0], "--json", *words[1:])
    changes = result.json["changes"]
    assert (result.code, {change["status"] for change in changes}) == (1, {"failed"}), result.text
    assert machine.snapshot() == before
    return changes[0]["code"], " ".join(changes[0]["notes"])


def consent(app):
    """Cline follows no reference, so it needs leave to hold a secret's value."""
    return ["--inline-secrets"] if app == "cline" else []


def add_each_transport(machine, *where):
    machine.env.update(EARLY)
    add_stdio(machine, "tool", *where, *options("-e", {**ENV, "DEMO_TOKEN": "${DEMO_TOKEN}"}), args=ARGS)
    headers = {**HEADERS, "Authorization": "Bearer ${DEMO_TOKEN}", "X-Place": "${DEMO_PLACE}"}
    add_remote(machine, "web", "mcp", *where, *options("-H", headers))
    add_remote(machine, "stream", "sse", *where, *options("-H", headers))


def check_each_transport(run, values=LATE):
    assert run.connected >= {"tool", "web", "stream"}, run.text
    assert run.started("tool")["args"] == ARGS
    env = {**ENV, "DEMO_TOKEN": values["DEMO_TOKEN"]}
    assert {key: run.started("tool")["env"].get(key) for key in env} == env
    headers = {**HEADERS, "Authorization": "Bearer " + values["DEMO_TOKEN"], "X-Place": values["DEMO_PLACE"]}
    for name in ("web", "stream"):
        assert {key: run.request(name)["headers"].get(key.lower()) for key in headers} == headers, name
        assert run.request(name)["query"] == "a=1&b=x%20y"


@pytest.mark.parametrize("app, scope", PLACES)
def test_each_transport_connects_with_exact_values_and_a_disabled_server_does_not(machine, app, scope):
    client, where = Client(machine, app), ("--app", app, "--scope", scope)
    add_each_transport(machine, *where, *consent(app))
    add_stdio(machine, "off", *where)
    add_remote(machine, "faroff", "mcp", *where)
    add_stdio(machine, "back", *where)
    machine.ok("disable", "off", "faroff", "back", *where)
    machine.ok("enable", "back", *where)
    run = client.connect_enabled(LATE)
    check_each_transport(run, EARLY if app == "cline" else LATE)
    assert "back" in run.connected
    assert not run.contacted & {"off", "faroff"}
    assert "Invalid configuration" not in run.text


@pytest.mark.parametrize("app", APPS)
def test_a_header_that_is_not_ascii_arrives_in_the_clients_own_encoding_as_the_warning_says(machine, app):
    client, sends_utf_8 = Client(machine, app), app in ("codex", "copilot-cli", "goose")
    assert "not ASCII" in add_remote(machine, "latin", "mcp", "--app", app, "-H", "X-Word: café").err
    if sends_utf_8:
        add_remote(machine, "wide", "mcp", "--app", app, "-H", "X-Word: 日本")
    else:
        code, said = refusal(machine, "add", "wide", "--app", app, "--url", f"{ORIGIN}/mcp/wide", "-H", "X-Word: 日本")
        assert code == "unsupported" and "Latin-1" in said
        # Written by hand, it shows that the refusal is true.
        added = add_remote(machine, "wide", "mcp", "--app", app, "-H", "X-Word: stand-in", "--json")
        file = Path(added.json["changes"][0]["path"])
        machine.write(file, machine.read(file).replace("stand-in", "日本"))
    run = client.connect({})
    sent = run.request("latin")["headers"]["x-word"].encode("latin-1")
    assert sent == "café".encode("utf-8" if sends_utf_8 else "latin-1")
    assert ("wide" in run.connected) == sends_utf_8


def test_three_clients_share_one_project_file(machine):
    where = ("--app", "claude-code,copilot-cli", "--scope", "project")
    machine.mkdir("~/.qwen")  # disable minds the readers that are detected
    add_each_transport(machine, *where)
    add_stdio(machine, "off", *where)
    machine.ok("disable", "off", "--scope", "project", "--yes")
    assert [path.name for path in machine.project.iterdir()] == [".mcp.json"]
    unexpanded = {name: "${" + name + "}" for name in LATE}  # Qwen Code follows no reference in this file
    for app in ("claude-code", "copilot-cli", "qwen-code"):
        run = Client(machine, app).connect(LATE)
        check_each_transport(run, unexpanded if app == "qwen-code" else LATE)
        assert "off" not in run.contacted, app


def test_qwen_follows_references_when_the_shared_file_has_the_same_servers(machine):
    where = ("--app", "claude-code,copilot-cli,qwen-code", "--scope", "project")
    add_each_transport(machine, *where)
    check_each_transport(Client(machine, "qwen-code").connect(LATE))


@pytest.mark.parametrize("app", WITH_PROJECTS)
def test_a_secret_stays_out_of_the_project_and_still_arrives(machine, app):
    where = ("--app", app, "--scope", "project")
    said = add_stdio(machine, "tool", *where, "-e", "DEMO_API_KEY=hunter2-one").text
    said += add_remote(machine, "web", "mcp", *where, "-H", "Authorization: Bearer hunter2-two").text
    said += add_remote(machine, "stream", "sse", *where, "-H", "X-Api-Key: hunter2-three").text
    assert not any(b"hunter2" in path.read_bytes() for path in machine.project.rglob("*") if path.is_file())
    names = list(dict.fromkeys(re.findall(r"\b[A-Z]+(?:_[A-Z]+)+\b", said)))  # what the user is told to export
    run = Client(machine, app).connect(dict(zip(names, ["one", "two", "three"])))
    assert run.started("tool")["env"].get("DEMO_API_KEY") == "one"
    assert run.request("web")["headers"].get("authorization") == "Bearer two"
    assert run.request("stream")["headers"].get("x-api-key") == "three"


@pytest.mark.parametrize("app", APPS)
def test_references_in_other_places_and_the_working_directory(machine, app):
    client = Client(machine, app)
    machine.env.update(EARLY)
    machine.mkdir("~/my café")
    env = {"RENAMED": "${DEMO_PLACE}", "INSIDE": "a-${DEMO_PLACE}-b"}
    words = ["--app", app, "--cwd", machine.path("~/my café"), "--timeout", "90500", *options("-e", env)]
    if app == "claude-code":  # it has no working directory
        code, said = refusal(machine, "add", "tool", *words, "--", *echo_command(machine, "tool"))
        assert code == "unsupported" and "--unset cwd" in said
        words += ["--unset", "cwd"]
    add_stdio(machine, "tool", *words, args=["--at=${DEMO_PLACE}"])
    machine.ok("add", "web", "--app", app, "--url", ORIGIN + "/mcp/web?at=${DEMO_PLACE}", "--timeout", "90500")
    run = client.connect(LATE)
    assert run.connected == {"tool", "web"}, run.text
    place = "early" if app in ("codex", "goose", "cline") else "late"
    started = run.started("tool")
    assert started["args"] == [f"--at={place}"]
    assert [started["env"].get(key) for key in env] == [place, f"a-{place}-b"]
    assert run.request("web")["query"] == ("at=late" if app == "goose" else f"at={place}")
    assert started["cwd"] == str(machine.project if app == "claude-code" else machine.path("~/my café"))


@pytest.mark.parametrize("app", APPS)
def test_a_literal_dollar_arrives(machine, app):
    client, values = Client(machine, app), {"PHRASE": "pa$word", "HASH": "$2b$10$$x", "FOLDER": "C:\\$Recycle.Bin"}
    add_stdio(machine, "tool", "--app", app, *options("-e", values), args=values.values())
    add_remote(machine, "web", "mcp", "--app", app, *options("-H", values))
    add_remote(machine, "stream", "sse", "--app", app, *options("-H", values))
    run = client.connect()
    assert run.started("tool")["args"] == list(values.values())
    assert {key: run.started("tool")["env"].get(key) for key in values} == values
    for name in ("web", "stream"):
        assert {key: run.request(name)["headers"].get(key.lower()) for key in values} == values, name


@pytest.mark.parametrize("app", ["codex", "gemini-cli", "qwen-code", "copilot-cli", "goose"])
def test_filtered_tools_are_not_offered(machine, app):
    client = Client(machine, app)
    add_stdio(machine, "open", "--app", app)
    add_stdio(machine, "allowing", "--app", app, "--allow-tool", "read_of_allowing")
    # Goose has only an allow list, so a tool is denied there by leaving it out of one.
    both = ["--allow-tool", "read_of_denying", "--allow-tool", "erase_of_denying"] if app == "goose" else []
    add_stdio(machine, "denying", "--app", app, "--deny-tool", "erase_of_denying", *both)
    run = client.chat()
    assert run.offered == {"read_of_open", "erase_of_open", "read_of_allowing", "read_of_denying"}, run.text


@pytest.mark.parametrize("app", APPS)
def test_a_client_still_loads_its_file_after_sync_update_and_undo(machine, app):
    client = Client(machine, app)
    add_each_transport(machine, "--app", "cursor")
    sync = ("sync", "--from", "cursor", "--app", app, "--yes")
    if consent(app):
        code, said = refusal(machine, *sync)
        assert code == "needs-consent" and "--inline-secrets" in said
    machine.ok(*sync, *consent(app))
    folder = [] if app == "claude-code" else ["--cwd", machine.home]
    add_stdio(machine, "moved", "--app", app, "-e", "MODE=old", *folder)
    machine.ok("update", "moved", "--app", app, "--url", f"{ORIGIN}/mcp/moved")
    machine.ok("remove", "tool", "web", "--app", app)
    machine.ok("undo", "--yes")
    run = client.connect(LATE)
    check_each_transport(run, EARLY if app == "cline" else LATE)
    assert "moved" in run.connected
    assert not run.of("start", "moved")


@pytest.mark.parametrize(
    "app, variable",
    [
        ("claude-code", "CLAUDE_CONFIG_DIR"),
        ("codex", "CODEX_HOME"),
        ("gemini-cli", "GEMINI_CLI_HOME"),
        ("qwen-code", "QWEN_HOME"),
        ("opencode", "XDG_CONFIG_HOME"),
        ("copilot-cli", "COPILOT_HOME"),
        ("cline", "CLINE_MCP_SETTINGS_PATH"),
        ("goose", "GOOSE_PATH_ROOT"),
    ],
)
def test_a_relocated_file_is_the_one_that_the_client_reads(machine, app, variable):
    client, moved = Client(machine, app), {variable: str(machine.path("~/else where"))}
    machine.env.update(moved)
    add_remote(machine, "web", "mcp", "--app", app)
    run = client.connect({**moved, "GEMINI_CLI_TRUST_WORKSPACE": "true"})
    assert run.connected == {"web"}, run.text


def own_add_commands(app, scope, command):
    """Name -> the words after `mcp add NAME`, in the client's own syntax."""
    web, stream, header = f"{ORIGIN}/mcp/web", f"{ORIGIN}/sse/stream", "X-Team: a b"
    scoped = ["--scope", scope] if app in ("claude-code", "gemini-cli", "qwen-code") else []
    if app == "codex":
        return {"tool": ["--env", "MODE=a b", "--", *command], "web": ["--url", web]}
    if app == "opencode":
        return {"tool": ["--env", "MODE=a b", "--", *command], "web": ["--url", web, "--header", "X-Team=a b"]}
    if app == "cline":
        scoped, tool = ["--yes"], ["--yes", "--", *command]
    elif app in ("gemini-cli", "qwen-code"):
        tool = [*command, *scoped, "--env", "MODE=a b"]
    else:
        tool = [*scoped, "--env", "MODE=a b", "--", *command]
    return {
        "tool": tool,
        "web": [web, *scoped, "--transport", "http", "--header", header],
        "stream": [stream, *scoped, "--transport", "sse", "--header", header],
    }


@pytest.mark.parametrize(
    "app, scope",
    [*((app, "user") for app in APPS[:7]), ("claude-code", "local")]
    + [(app, "project") for app in ("claude-code", "gemini-cli", "qwen-code")],
)
def test_lists_and_removes_what_the_client_added(machine, app, scope):
    client, command = Client(machine, app), echo_command(machine, "tool", "two words", "café")
    client.trust()
    added = own_add_commands(app, scope, command)
    for name, words in added.items():
        run = client.run("mcp", "add", name, *words)
        assert run.code == 0, run.text
    found = {name: item for (_, name), item in machine.installed("--app", app).items()}
    assert {name: (item["scope"], item["enabled"]) for name, item in found.items()} == dict.fromkeys(
        added, (scope, True)
    )
    tool = found.pop("tool")["config"]
    assert [tool["command"], *tool["args"]] == command
    assert tool.get("env", {}) == ({} if app == "cline" else {"MODE": "a b"})
    for name, item in found.items():
        route, transport = ("mcp", "http") if name == "web" else ("sse", "sse")
        assert (item["config"]["url"], item["config"]["transport"]) == (f"{ORIGIN}/{route}/{name}", transport)
        assert item["config"].get("headers", {}) == ({} if app == "codex" else {"X-Team": "a b"})

    machine.ok("remove", "tool", *found.keys() - {"web"}, "--app", app)
    machine.ok("update", "web", "-H", "X-Team: changed", "--app", app)
    run = client.connect()
    assert run.connected == {"web"}, run.text
    assert run.request("web")["headers"]["x-team"] == "changed"
    machine.ok("remove", "web", "--app", app)
    assert machine.installed("--app", app) == {}


def test_fastmcp_loads_the_manifest(machine):
    where = ("--app", "opencode", "--scope", "project")
    add_stdio(machine, "tool", *where, *options("-e", ENV), "--timeout", "90000", args=ARGS)
    add_remote(machine, "web", "mcp", *where, *options("-H", HEADERS))
    add_remote(machine, "stream", "sse", *where, *options("-H", HEADERS))
    machine.ok("init", "--yes")
    run = Client(machine, "fastmcp").connect()
    assert run.offered >= {"read_of_tool", "read_of_web", "read_of_stream"}, run.text
    assert run.started("tool")["args"] == ARGS
    assert ENV.items() <= run.started("tool")["env"].items()
    for name in ("web", "stream"):
        assert {key: run.request(name)["headers"].get(key.lower()) for key in HEADERS} == HEADERS


@pytest.mark.parametrize("app", ["claude-code", "codex", "gemini-cli", "qwen-code", "copilot-cli"])
def test_the_add_line_of_an_install_section_works_in_its_app(machine, app):
    configs = {
        "tool": {"command": "npx", "args": ["-y", "kb"], "env": {"MODE": "a b"}},
        "web": {"url": f"{ORIGIN}/mcp"},
    }
    entries = [{"id": id, "name": id, "description": "d", "config": config} for id, config in configs.items()]
    registry = machine.write("~/registry.json", {"version": 1, "servers": entries})
    client = Client(machine, app)
    for id, config in configs.items():
        section = machine.ok("show", id, "--markdown", "-a", app, "--registry", registry).out
        run = client.run(*shlex.split(section.rpartition("```sh\n")[2].splitlines()[0])[1:])
        assert run.code == 0, run.text
        assert config.items() <= machine.installed("--app", app)[app, id]["config"].items()
