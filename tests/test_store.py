"""Storing a server: a change is whole, and nothing gets looser."""

import json
import os
import signal

import pytest
from support import CODEX, CURSOR

CLAUDE, CLAUDE_RULES = "~/.claude.json", "~/.claude/settings.json"
PROJECT_RULES, LOCAL_RULES = ".claude/settings.json", ".claude/settings.local.json"
OPENCODE, GEMINI, QWEN = "~/.config/opencode/opencode.json", "~/.gemini/settings.json", "~/.qwen/settings.json"
GEMINI_MARKS, COPILOT_MARKS = "~/.gemini/mcp-server-enablement.json", "~/.copilot/settings.json"
MANIFEST = ".getmcp.json"
# Claude Code's scopes: the file of the entry, and that of its rules.
CLAUDE_FILES = {"user": (CLAUDE, CLAUDE_RULES), "project": (".mcp.json", PROJECT_RULES), "local": (CLAUDE, LOCAL_RULES)}
URL = "https://mcp.example.com/mcp"
SECRET = "k3y0f7h3u53r0n1y"


def add(machine, name, app, *options, scope="user"):
    """Add a server whose argument is its scope, so that namesakes differ."""
    return machine.ok("add", name, "-a", app, "--scope", scope, *options, "--", "cat", scope)


def copies(machine, app):
    """Return (scope, name) -> what `list --installed` says."""
    listed = machine.ok("list", "--installed", "--json", "-a", app).json["servers"]
    return {(item["scope"], item["name"]): item for item in listed}


def switches(machine, app):
    return {key: item["enabled"] for key, item in copies(machine, app).items()}


def denied(machine, app, name, scope="user"):
    return set(copies(machine, app)[scope, name]["config"].get("denyTools", []))


def files(machine):
    """Return the bytes of every file, apart from getmcp's state."""
    state = str(machine.path("~/.local"))
    return {path: raw for path, raw in machine.snapshot().items() if raw is not False and not path.startswith(state)}


def deny(machine, file, *rules):
    return machine.write(file, {"permissions": {"deny": list(rules)}})


def rules(machine, *names):
    """Return Claude Code's deny rules in these files, or in all that apply here."""
    found = [name for name in names or (CLAUDE_RULES, PROJECT_RULES, LOCAL_RULES) if machine.path(name).exists()]
    return [rule for name in found for rule in machine.json(name).get("permissions", {}).get("deny", [])]


def remarks(result):
    """Return the notes and warnings of a run with --json, without its diff."""
    notes = [note for change in result.json.get("changes", []) for note in change["notes"]]
    return "\n".join(notes + [line for line in result.err.splitlines() if line.startswith(("warning", "note"))])


def enter_project(machine, name):
    machine.mkdir(f"~/{name}/.git")
    machine.cwd = machine.project = machine.path(f"~/{name}")


def fails_without_a_trace(machine, read_only, *words):
    machine.path(read_only).chmod(0o400)
    before = files(machine)
    result = machine.run(*words)
    assert result.code == 1, result.text
    assert "read-only" in result.text
    assert files(machine) == before


# A change is whole

CHANGES = {
    "add": ["add", "other", "--deny-tool", "wipe", "--", "cat"],
    "replace": ["add", "kb", "--force", "--deny-tool", "push", "--", "cat", "new"],
    "update": ["update", "kb", "-e", "MODE=1", "--deny-tool", "push"],
    "rename": ["update", "kb", "--name", "wiki"],
}


@pytest.mark.parametrize("scope", CLAUDE_FILES)
@pytest.mark.parametrize("read_only", ["entry", "rules"])
@pytest.mark.parametrize("change", CHANGES)
def test_an_entry_and_its_rules_change_together_or_not_at_all(machine, change, read_only, scope):
    add(machine, "kb", "claude-code", "--deny-tool", "wipe", scope=scope)
    verb, *rest = CHANGES[change]
    file = CLAUDE_FILES[scope][read_only == "rules"]
    fails_without_a_trace(machine, file, verb, "-a", "claude-code", "--scope", scope, "-y", *rest)


@pytest.mark.parametrize("scope", CLAUDE_FILES)
@pytest.mark.parametrize("words", [["remove", "kb"], ["disable", "kb"], ["update", "kb", "-e", "A=1", "--name", "x"]])
def test_an_entry_that_cannot_be_written_keeps_its_rules_and_is_not_parked(machine, words, scope):
    add(machine, "kb", "claude-code", "--deny-tool", "wipe", scope=scope)
    file = CLAUDE if words[0] == "disable" else CLAUDE_FILES[scope][0]  # which has the user's switches
    machine.ok("add", "other", "-a", "claude-code", "--", "cat")
    fails_without_a_trace(machine, file, *words, "-a", "claude-code", "-y")


@pytest.mark.parametrize(
    ("app", "read_only"),
    [
        ("gemini-cli", GEMINI),
        ("gemini-cli", GEMINI_MARKS),
        ("copilot-cli", "~/.copilot/mcp-config.json"),
        ("copilot-cli", COPILOT_MARKS),
    ],
)
def test_an_entry_and_its_off_mark_are_renamed_together_or_not_at_all(machine, app, read_only):
    add(machine, "kb", app)
    marks = {"gemini-cli": (GEMINI_MARKS, {"kb": {"enabled": False}})}
    machine.write(*marks.get(app, (COPILOT_MARKS, {"disabledMcpServers": ["kb"]})))
    fails_without_a_trace(machine, read_only, "update", "kb", "--name", "wiki", "-a", app, "-y")


def test_a_failed_change_leaves_nothing_in_a_file_that_another_change_writes(machine):
    deny(machine, CLAUDE_RULES).chmod(0o400)
    source = {"mcpServers": {"kb": {"command": "cat", "denyTools": ["wipe"]}, "plain": {"command": "cat"}}}
    machine.write(MANIFEST, {"version": 1, **source})
    result = machine.run("sync", "-a", "claude-code", "--scope", "user", "-y", "--json")
    assert {c["server"]: c["status"] for c in result.json["changes"]} == {"kb": "failed", "plain": "added"}
    assert list(machine.servers(CLAUDE)) == ["plain"]


def test_a_change_that_fails_in_one_app_is_still_made_in_another(machine):
    deny(machine, CLAUDE_RULES).chmod(0o400)
    result = machine.run("add", "kb", "-a", "claude-code,codex", "--deny-tool", "wipe", "--json", "--", "cat")
    assert result.statuses == {"claude-code": "failed", "codex": "added"}
    assert not copies(machine, "claude-code")
    assert denied(machine, "codex", "kb") == {"wipe"}


@pytest.mark.parametrize(
    ("app", "first", "second"),
    [
        ("claude-code", CLAUDE_RULES, "~/.claude/mcp.json"),
        ("claude-code", PROJECT_RULES, ".claude/mcp.json"),
        ("gemini-cli", GEMINI, "~/.gemini/mcp.json"),
        ("qwen-code", ".qwen/settings.json", ".qwen/mcp.json"),
    ],
)
def test_a_repair_keeps_both_of_two_servers_with_one_name(machine, app, first, second):
    machine.write(first, {"mcpServers": {"kb": {"command": "cat", "args": ["first-definition"]}}})
    machine.write(second, {"mcpServers": {"kb": {"command": "cat", "args": ["second-definition"]}}})
    machine.run("doctor", "--fix", "-a", app, "-y")
    everything = b"".join(files(machine).values())
    assert (everything.count(b"first-definition"), everything.count(b"second-definition")) == (1, 1)


# An interruption


def reachable(machine, app):
    """Return (argument, tool) for each tool that the app would offer. An argument tells which server it is."""
    denials = rules(machine)
    return {
        (item["config"]["args"][0], tool)
        for (_, name), item in copies(machine, app).items()
        for tool in ("read", "wipe", "push")
        if item["enabled"] and f"mcp__{name}__{tool}" not in denials and tool not in item["config"].get("denyTools", [])
    }


def assert_never_looser(machine, monkeypatch, app, *words):
    """Run a command, and judge the files as an interruption after each of its writes would leave them."""
    before = reachable(machine, app)
    moments = []

    def watched(call):
        def write(*args, **options):
            call(*args, **options)
            moments.append(files(machine))

        return write

    with monkeypatch.context() as patch:
        for name in ("replace", "rename", "unlink", "remove"):
            patch.setattr(os, name, watched(getattr(os, name)))
        machine.ok(words[0], "-y", *words[1:])
    allowed = before | reachable(machine, app)
    assert moments
    for number, moment in enumerate(moments, 1):
        for path in files(machine):
            os.unlink(path)
        for path, raw in moment.items():
            machine.write(path, raw)
        assert reachable(machine, app) <= allowed, f"after write {number} of {len(moments)}"


@pytest.mark.parametrize("scope", CLAUDE_FILES)
@pytest.mark.parametrize("is_undone", [False, True])
@pytest.mark.parametrize("change", [*CHANGES, "remove"])
def test_no_tool_is_allowed_between_two_writes(machine, monkeypatch, change, is_undone, scope):
    add(machine, "kb", "claude-code", "--deny-tool", "wipe", scope=scope)
    verb, *rest = CHANGES.get(change, ["remove", "kb"])
    if verb == "add":
        rest = [*rest, "added"]
    words = [verb, "-a", "claude-code", "--scope", scope, *rest]
    if is_undone:
        machine.ok(verb, "-y", *words[1:])
    assert_never_looser(machine, monkeypatch, "claude-code", *(["undo"] if is_undone else words))


@pytest.mark.parametrize("scope", ["user", "project"])
@pytest.mark.parametrize("app", ["gemini-cli", "copilot-cli", "qwen-code", "cursor"])
@pytest.mark.parametrize("words", [["update", "kb", "--name", "wiki"], ["remove", "kb"]], ids=["rename", "remove"])
def test_no_server_is_on_between_two_writes(machine, monkeypatch, words, app, scope):
    add(machine, "kb", app, scope=scope)
    machine.ok("disable", "kb", "-a", app, "--scope", scope)
    assert_never_looser(machine, monkeypatch, app, *words, "-a", app)


# Rules and marks go by name


@pytest.mark.parametrize("scope", CLAUDE_FILES)
@pytest.mark.parametrize("file", [CLAUDE_RULES, PROJECT_RULES, LOCAL_RULES])
def test_a_rename_carries_rules_in_every_file_that_applies(machine, file, scope):
    add(machine, "kb", "claude-code", scope=scope)
    deny(machine, file, "Bash(rm *)", "mcp__kb__wipe", "mcp__kb2__wipe")
    machine.ok("update", "kb", "--name", "wiki", "-y")
    assert set(rules(machine, file)) - {"mcp__kb__wipe"} == {"Bash(rm *)", "mcp__wiki__wipe", "mcp__kb2__wipe"}


@pytest.mark.parametrize("ending", ["", "__*", "__run(*)", "__get_*"])
def test_a_renamed_rule_keeps_its_spelling(machine, ending):
    add(machine, "kb", "claude-code")
    deny(machine, CLAUDE_RULES, f"mcp__kb{ending}")
    machine.ok("update", "kb", "--name", "wiki", "-y")
    assert f"mcp__wiki{ending}" in rules(machine)


@pytest.mark.parametrize("file", [OPENCODE, "opencode.json"])
@pytest.mark.parametrize(
    "template",
    [
        '{"tools": {"NAME_wipe": false}}',
        '{"permission": {"NAME_wipe": "deny"}}',
        '{"agent": {"plan": {"tools": {"NAME_*": false}}}}',
        '{"agent": {"review": {"permission": {"NAME_wipe": "deny"}}}}',
    ],
)
def test_a_rename_carries_opencodes_rules(machine, template, file):
    machine.write(file, json.loads(template.replace("NAME", "kb")))
    add(machine, "kb", "opencode")
    machine.ok("update", "kb", "--name", "wiki", "-y")
    found = machine.json(file)
    expected = json.loads(template.replace("NAME", "wiki"))
    while isinstance(expected, dict):
        [(key, expected)] = expected.items()
        found = found[key]
    assert found == expected


@pytest.mark.parametrize("file", [PROJECT_RULES, LOCAL_RULES])
def test_a_rename_names_the_file_whose_rule_it_cannot_carry(machine, file):
    add(machine, "kb", "claude-code")
    deny(machine, file, "mcp__kb__wipe").chmod(0o400)
    result = machine.run("update", "kb", "--name", "wiki", "-y", "--json")
    assert file in remarks(result) + str(result.json.get("error"))


@pytest.mark.parametrize(("file", "scope"), [(GEMINI, "user"), (".gemini/settings.json", "project")])
def test_a_rename_follows_or_names_the_list_of_allowed_servers(machine, file, scope):
    machine.write(file, {"mcp": {"allowed": ["kb"]}})
    add(machine, "kb", "gemini-cli", scope=scope)
    result = machine.ok("update", "kb", "--name", "wiki", "-y", "--json")
    assert "wiki" in machine.json(file)["mcp"]["allowed"] or "mcp.allowed" in remarks(result)


LEAVING = pytest.mark.parametrize("words", [["remove", "kb"], ["update", "kb", "--name", "wiki"]], ids=["gone", "new"])
TWO_SCOPES = pytest.mark.parametrize(("leaves", "stays"), [("user", "project"), ("project", "user")])


@LEAVING
@pytest.mark.parametrize("is_parked", [False, True])
@pytest.mark.parametrize(("leaves", "stays"), [("user", "project"), ("project", "local"), ("local", "user")])
def test_a_rule_stays_for_a_namesake_in_another_scope(machine, leaves, stays, is_parked, words):
    add(machine, "kb", "claude-code", "--deny-tool", "wipe", scope=leaves)
    add(machine, "kb", "claude-code", scope=stays)
    if is_parked:
        machine.ok("disable", "kb", "-a", "claude-code", "--scope", stays)
    machine.ok(*words, "-a", "claude-code", "--scope", leaves, "-y")
    assert "mcp__kb__wipe" in rules(machine)


@LEAVING
@TWO_SCOPES
def test_opencodes_rule_stays_for_a_namesake_in_another_scope(machine, leaves, stays, words):
    add(machine, "kb", "opencode", "--deny-tool", "wipe", scope=leaves)
    add(machine, "kb", "opencode", scope=stays)
    machine.ok(*words, "-a", "opencode", "--scope", leaves, "-y")
    assert machine.json(OPENCODE if leaves == "user" else "opencode.json").get("tools", {}).get("kb_wipe") is False


@pytest.mark.parametrize("words", [["remove", "kb_admin"], ["update", "kb_admin", "--name", "ops"]])
@pytest.mark.parametrize(
    ("app", "scope", "file"),
    [("opencode", "user", OPENCODE), ("opencode", "project", "opencode.json")],
)
def test_a_rule_that_fits_two_names_stays_for_the_other(machine, app, scope, file, words):
    add(machine, "kb", app, "--deny-tool", "admin_wipe", scope=scope)
    add(machine, "kb_admin", app, scope=scope)
    machine.ok(*words, "-a", app, "-y")
    assert machine.json(file).get("tools", {}).get("kb_admin_wipe") is False


def test_a_rule_stays_for_a_name_that_rules_spell_alike(machine):
    add(machine, "my.kb", "claude-code", "--deny-tool", "wipe")
    add(machine, "my_kb", "claude-code")
    machine.ok("remove", "my_kb", "-a", "claude-code")
    assert rules(machine) == ["mcp__my_kb__wipe"]


@pytest.mark.parametrize("scope", CLAUDE_FILES)
@pytest.mark.parametrize("rule", ["mcp__kb__run(*)", "mcp__kb__get_*", "mcp__kb__mail.send", "mcp__kb"])
@pytest.mark.parametrize("options", [["-e", "MODE=1"], ["--deny-tool", "wipe"]], ids=["variable", "denial"])
def test_an_update_keeps_the_spelling_of_other_rules(machine, options, rule, scope):
    add(machine, "kb", "claude-code", scope=scope)
    deny(machine, CLAUDE_FILES[scope][1], rule)
    machine.ok("update", "kb", *options, "-y")
    assert [found for found in rules(machine) if found != "mcp__kb__wipe"] == [rule]


@LEAVING
@TWO_SCOPES
@pytest.mark.parametrize("app", ["gemini-cli", "qwen-code", "copilot-cli"])
def test_a_server_stays_off_when_its_namesake_leaves(machine, app, leaves, stays, words):
    add(machine, "kb", app, scope=leaves)
    add(machine, "kb", app, scope=stays)
    machine.ok("disable", "kb", "-a", app)
    machine.ok(*words, "-a", app, "--scope", leaves, "-y")
    found = switches(machine, app)
    assert (stays, "kb") in found
    assert not any(found.values())


@LEAVING
@pytest.mark.parametrize("app", ["gemini-cli", "copilot-cli"])
def test_a_server_stays_off_when_another_projects_namesake_leaves(machine, app, words):
    enter_project(machine, "one")
    add(machine, "kb", app, scope="project")
    machine.ok("disable", "kb", "-a", app)
    enter_project(machine, "two")
    add(machine, "kb", app, scope="project")
    machine.ok(*words, "-a", app, "-y")
    enter_project(machine, "one")
    assert switches(machine, app) == {("project", "kb"): False}


@pytest.mark.parametrize("through", ["claude-code", "copilot-cli", "claude-code,copilot-cli"])
@pytest.mark.parametrize(
    ("app", "file", "key"),
    [("copilot-cli", COPILOT_MARKS, "disabledMcpServers"), ("claude-code", LOCAL_RULES, "disabledMcpjsonServers")],
)
def test_a_rename_in_a_shared_file_keeps_each_apps_off_mark(machine, app, file, key, through):
    add(machine, "kb", "claude-code,copilot-cli", scope="project")
    machine.write(file, {key: ["kb"]})
    machine.ok("update", "kb", "--name", "wiki", "-a", through, "-y")
    assert switches(machine, app) == {("project", "wiki"): False}


@pytest.mark.parametrize("through", ["copilot-cli", "claude-code,copilot-cli"])
def test_a_rename_in_a_shared_file_carries_the_other_apps_rules(machine, through):
    add(machine, "kb", "claude-code", "--deny-tool", "wipe", scope="project")
    machine.ok("update", "kb", "--name", "wiki", "-a", through, "-y")
    assert "mcp__wiki__wipe" in rules(machine)


@pytest.mark.parametrize(
    ("app", "file", "marks"),
    [
        ("gemini-cli", GEMINI_MARKS, {"wiki": {"enabled": False}}),
        ("gemini-cli", GEMINI, {"mcp": {"excluded": ["Wiki"]}}),
        ("qwen-code", QWEN, {"mcp": {"excluded": ["wi*"]}}),
        ("copilot-cli", COPILOT_MARKS, {"disabledMcpServers": ["wiki"]}),
    ],
)
def test_a_rename_to_a_name_on_an_off_list_does_not_switch_the_server_off(machine, app, file, marks):
    machine.write(file, marks)
    add(machine, "kb", app)
    result = machine.run("update", "kb", "--name", "wiki", "-a", app, "-y")
    assert switches(machine, app) == {("user", "kb" if result.code else "wiki"): True}


@pytest.mark.parametrize("scope", ["user", "project"])
@pytest.mark.parametrize("app", ["continue", "cursor", "claude-code", "codex", "gemini-cli"])
def test_a_server_that_was_renamed_while_off_comes_back_under_its_new_name(machine, app, scope):
    add(machine, "before", app, scope=scope)
    machine.ok("disable", "before", "-a", app, "--scope", scope)
    machine.ok("update", "before", "--name", "after", "-a", app, "-y")
    assert switches(machine, app) == {(scope, "after"): False}
    machine.ok("enable", "after", "-a", app)
    assert switches(machine, app) == {(scope, "after"): True}


# Restrictions travel

SOURCES = {
    "claude-server": ("claude-code", CLAUDE, {CLAUDE_RULES: {"permissions": {"deny": ["mcp__kb"]}}}),
    "claude-star": ("claude-code", CLAUDE, {CLAUDE_RULES: {"permissions": {"deny": ["mcp__kb__*"]}}}),
    "claude-tool": ("claude-code", CLAUDE, {CLAUDE_RULES: {"permissions": {"deny": ["mcp__kb__wipe"]}}}),
    "opencode-star": ("opencode", OPENCODE, {OPENCODE: {"tools": {"kb_*": False}}}),
    "opencode-bare-star": ("opencode", OPENCODE, {OPENCODE: {"tools": {"kb*": False}}}),
    "opencode-tool": ("opencode", OPENCODE, {OPENCODE: {"tools": {"kb_wipe": False}}}),
    "permission-star": ("opencode", OPENCODE, {OPENCODE: {"permission": {"kb_*": "deny"}}}),
    "permission-tool": ("opencode", OPENCODE, {OPENCODE: {"permission": {"kb_wipe": "deny"}}}),
    "qwen-excluded": ("qwen-code", QWEN, {QWEN: {"mcp": {"excluded": ["kb"]}}}),
    "gemini-mark": ("gemini-cli", GEMINI, {GEMINI_MARKS: {"kb": {"enabled": False}}}),
}


@pytest.mark.parametrize("target", ["codex", "copilot-cli"])
@pytest.mark.parametrize("is_named_by_file", [False, True], ids=["app", "file"])
@pytest.mark.parametrize("source", SOURCES)
def test_a_restriction_outside_the_entry_travels_or_its_loss_is_said(machine, source, is_named_by_file, target):
    app, file, restrictions = SOURCES[source]
    for name, content in restrictions.items():
        machine.write(name, content)
    add(machine, "kb", app)
    result = machine.run(
        "sync", "--from", machine.path(file) if is_named_by_file else app, "-a", target, "-y", "--json"
    )
    copy = copies(machine, target).get(("user", "kb"))
    is_held_back = not copy or not copy["enabled"]
    is_carried = source.endswith("tool") and copy and "wipe" in copy["config"].get("denyTools", [])
    assert is_carried or (is_held_back and "kb" in result.text) or remarks(result), result.text


@pytest.mark.parametrize("target", ["qwen-code", "opencode"])
@pytest.mark.parametrize("apps", [("codex", "claude-code"), ("claude-code", "codex"), ("gemini-cli", "copilot-cli")])
def test_the_deny_lists_of_several_sources_are_joined(machine, apps, target):
    add(machine, "kb", apps[0], "--deny-tool", "wipe")
    add(machine, "kb", apps[1], "--deny-tool", "push")
    machine.ok("sync", "--from", apps[0], "--from", apps[1], "-a", target, "-y")
    assert denied(machine, target, "kb") == {"wipe", "push"}


@pytest.mark.parametrize("scope", ["user", "project"])
@pytest.mark.parametrize("app", ["codex", "gemini-cli", "qwen-code", "claude-code", "opencode"])
@pytest.mark.parametrize("way", ["add", "update", "sync"])
def test_a_new_denial_extends_the_deny_list(machine, way, app, scope):
    add(machine, "kb", app, "--deny-tool", "wipe", scope=scope)
    if way == "add":
        add(machine, "kb", app, "--force", "--deny-tool", "push", scope=scope)
    elif way == "update":
        machine.ok("update", "kb", "-a", app, "--deny-tool", "push", "-y")
    else:
        add(machine, "kb", "droid", "--deny-tool", "push")
        machine.ok("sync", "--from", "droid", "-a", app, "--scope", scope, "--force", "-y")
    assert denied(machine, app, "kb", scope) == {"wipe", "push"}


@pytest.mark.parametrize("tool", ["mail.send", "repo/delete"])
@pytest.mark.parametrize("apps", [("codex", "claude-code"), ("claude-code", "codex"), ("opencode", "gemini-cli")])
def test_a_tools_real_name_wins_over_a_rules_spelling(machine, apps, tool):
    add(machine, "kb", ",".join(apps), "--deny-tool", tool)
    machine.ok("sync", "--from", apps[0], "--from", apps[1], "-a", "qwen-code", "-y")
    assert machine.servers(QWEN)["kb"]["excludeTools"] == [tool]


# Links


@pytest.mark.parametrize("options", [[], ["-y"]], ids=["no-yes", "yes"])
@pytest.mark.parametrize(
    ("app", "link", "target"),
    [
        ("claude-code", ".claude/mcp.json", CLAUDE),
        ("gemini-cli", ".gemini/mcp.json", GEMINI),
        ("qwen-code", ".qwen/mcp.json", QWEN),
    ],
)
def test_a_repair_does_not_follow_a_projects_link_to_the_users_file(machine, app, link, target, options):
    machine.mkdir(".git", os.path.dirname(link))
    add(machine, "kb", app, "-e", f"API_KEY={SECRET}")
    machine.path(link).symlink_to(machine.path(target))
    before = files(machine)
    machine.run("doctor", "--fix", "-a", app, *options)
    assert files(machine) == before


@pytest.mark.parametrize("link", [PROJECT_RULES, LOCAL_RULES])
def test_a_rename_does_not_write_rules_through_a_link_out_of_the_project(machine, link):
    machine.mkdir(".git", ".claude")
    add(machine, "kb", "claude-code")
    machine.path(link).symlink_to(deny(machine, "~/elsewhere.json", "mcp__kb__wipe"))
    result = machine.run("update", "kb", "--name", "wiki", "-y", "--json")
    assert rules(machine, "~/elsewhere.json") == ["mcp__kb__wipe"]
    assert link in remarks(result) + str(result.json.get("error"))


@pytest.mark.parametrize(
    ("app", "link", "target"), [("claude-code", ".mcp.json", CLAUDE), ("cursor", CURSOR[2:], CURSOR)]
)
def test_a_link_is_refused_although_its_target_was_opened_by_its_own_path(machine, app, link, target):
    machine.mkdir(".git", os.path.dirname(link))
    add(machine, "kb", app)
    machine.path(link).symlink_to(machine.path(target))
    before = files(machine)
    result = machine.run("add", "wiki", "-a", app, "--scope", "project", "-y", "--json", "--", "cat")
    assert [change.get("code") for change in result.json["changes"]] == ["outside-project"]
    assert files(machine) == before


# One key for a value

BY_VARIABLE = 'bearer_token_env_var = "OLD7K2Q9"'
BY_HEADER_VARIABLE = 'env_http_headers = { Authorization = "OLD7K2Q9" }'
LITERAL = 'http_headers = { Authorization = "Bearer OLD7K2Q9" }'


def codex_entry(machine, file, *lines):
    machine.write(file, "\n".join(["[mcp_servers.kb]", f'url = "{URL}"', *lines, ""])).chmod(0o600)


@pytest.mark.parametrize("old", [BY_VARIABLE, BY_HEADER_VARIABLE, LITERAL], ids=["bearer", "variable", "literal"])
@pytest.mark.parametrize(
    ("file", "header"),
    [
        (CODEX, "Authorization: Bearer NEW4X8Z1"),
        (CODEX, "authorization: Bearer NEW4X8Z1"),
        (CODEX, "Authorization: ${NEW4X8Z1}"),
        (".codex/config.toml", "authorization: Bearer ${NEW4X8Z1}"),
        (".codex/config.toml", "Authorization: ${NEW4X8Z1}"),
    ],
)
def test_setting_a_token_removes_codexs_other_keys_for_it(machine, header, old, file):
    codex_entry(machine, file, old)
    machine.ok("update", "kb", "-a", "codex", "-H", header, "-y")
    assert "OLD7K2Q9" not in machine.read(file)
    assert machine.read(file).count("NEW4X8Z1") == 1


@pytest.mark.parametrize("file", [CODEX, ".codex/config.toml"])
def test_doctor_reports_an_entry_with_two_keys_for_its_token(machine, file):
    codex_entry(machine, file, BY_VARIABLE, LITERAL)
    machine.env["OLD7K2Q9"] = SECRET
    findings = machine.run("doctor", "-a", "codex", "--json").json["findings"]
    assert any("bearer_token_env_var" in finding["message"] for finding in findings), findings


@pytest.mark.parametrize(("from_catalog", "by_hand"), [("cursor", "gemini-cli"), ("gemini-cli", "cursor")])
def test_a_new_key_reaches_every_copy(machine, from_catalog, by_hand):
    machine.ok("add", "brave-search", "-a", from_catalog, "--set", "BRAVE_API_KEY=first0key0first0key")
    machine.ok("add", "brave-search", "-a", by_hand, "-e", "BRAVE_API_KEY=other0key0other0key", "--", "cat")
    machine.ok("update", "brave-search", "-e", f"BRAVE_API_KEY={SECRET}", "-a", "cursor,gemini-cli", "-y")
    assert [machine.servers(file)["brave-search"]["env"]["BRAVE_API_KEY"] for file in (CURSOR, GEMINI)] == [SECRET] * 2


def test_a_variable_that_is_unset_and_set_at_once_has_the_new_value(machine):
    add(machine, "kb", "cursor,gemini-cli", "-e", "MODE=1")
    machine.ok("update", "kb", "--unset", "MODE", "-e", "MODE=2", "-a", "cursor,gemini-cli", "-y")
    assert [machine.servers(file)["kb"].get("env") for file in (CURSOR, GEMINI)] == [{"MODE": "2"}] * 2


# One comparison


@pytest.mark.parametrize("launch", [["npx", "-y", "kb"], ["cmd", "/c", "npx", "-y", "kb"]], ids=["plain", "wrapped"])
@pytest.mark.parametrize(
    ("app", "file", "edit"),
    [
        ("gemini-cli", ".gemini/settings.json", {"cwd": "sub"}),
        ("qwen-code", ".qwen/settings.json", {"cwd": "sub"}),
        ("cursor", ".cursor/mcp.json", {"envFile": ".env"}),
    ],
)
def test_sync_keeps_a_field_that_was_added_by_hand(machine, app, file, edit, launch):
    machine.write(MANIFEST, {"version": 1, "mcpServers": {"kb": {"command": "npx", "args": ["-y", "kb"]}}})
    machine.write(file, {"mcpServers": {"kb": {"command": launch[0], "args": launch[1:], **edit}}})
    machine.run("sync", "-a", app, "-y")
    assert edit.items() <= machine.servers(file)["kb"].items()


@pytest.mark.parametrize("apps", [("gemini-cli", "codex", "qwen-code"), ("qwen-code", "gemini-cli", "codex")])
def test_sources_that_differ_in_their_folder_do_not_agree(machine, apps):
    first, second, target = apps
    machine.mkdir("~/a", "~/b")
    add(machine, "kb", first, "--cwd", machine.path("~/a"))
    add(machine, "kb", second, "--cwd", machine.path("~/b"))
    result = machine.run("sync", "--from", first, "--from", second, "-a", target, "-y")
    assert not copies(machine, target)
    assert "kb" in result.text


# Every writer takes every step


@pytest.mark.parametrize("app", ["cursor", "claude-code", "codex"])
def test_sync_passes_after_a_repair(machine, app):
    machine.write(MANIFEST, {"version": 1, "mcpServers": {"kb": {"command": "docker", "args": ["run", "image"]}}})
    machine.ok("sync", "-a", app, "-y")
    machine.run("doctor", "--fix", "-a", app, "-y")
    machine.ok("sync", "--check", "-a", app)
    assert copies(machine, app)["project", "kb"]["config"]["args"] == ["run", "-i", "image"]


@pytest.mark.parametrize("file", ["~/.config/Code/User/mcp.json", ".vscode/mcp.json"])
def test_a_prompt_goes_with_the_last_server_that_uses_it(machine, file):
    prompts = [{"type": "promptString", "id": name} for name in ("own", "shared", "unused")]
    servers = {
        "kb": {"command": "cat", "env": {"A": "${input:own}", "B": "${input:shared}"}},
        "wiki": {"command": "cat", "args": ["${input:shared}"]},
    }
    machine.write(file, {"inputs": prompts, "servers": servers})
    machine.ok("remove", "kb", "-a", "vscode")
    assert machine.json(file)["inputs"] == prompts[1:]


@pytest.mark.parametrize("options", [["--name", "wiki"], ["-e", "MODE=1"]])
def test_a_retired_file_is_not_written(machine, options):
    machine.write("~/.config/Code/User/settings.json", {"mcp": {"servers": {"kb": {"command": "cat"}}}})
    before = files(machine)
    assert machine.run("update", "kb", *options, "-a", "vscode", "-y").code == 1
    assert files(machine) == before


# Patterns from a file

LONG_NAME = "a" * 60
HOSTILE = {
    "stars": ("qwen-code", ".qwen/settings.json", {"mcp": {"excluded": ["*a" * 25 + "b"]}}),
    "stars-and-marks": ("qwen-code", QWEN, {"mcp": {"excluded": ["*?" * 25 + "b"]}}),
    "allowed": ("qwen-code", ".qwen/settings.json", {"mcp": {"allowed": ["*a" * 25 + "b", "a*"]}}),
    "opencode-tools": ("opencode", OPENCODE, {"tools": {"*a" * 25 + "b": False}}),
    "opencode-permission": ("opencode", "opencode.json", {"permission": {"*a" * 25 + "b": "deny"}}),
    "claude-rule": ("claude-code", PROJECT_RULES, {"permissions": {"deny": ["mcp__" + "*a" * 25 + "b"]}}),
}


@pytest.fixture
def no_spinning():
    """End a test whose command spins, which would otherwise run for years."""
    previous = signal.signal(signal.SIGVTALRM, lambda *_: pytest.fail("the command never finished"))
    signal.setitimer(signal.ITIMER_VIRTUAL, 3)
    yield
    signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    signal.signal(signal.SIGVTALRM, previous)


@pytest.mark.parametrize("pattern", HOSTILE)
def test_a_hostile_wildcard_does_not_hang_a_command(machine, no_spinning, pattern):
    app, file, content = HOSTILE[pattern]
    add(machine, LONG_NAME, app, scope="project")
    machine.write(file, {**(machine.json(file) if machine.path(file).exists() else {}), **content})
    assert switches(machine, app) == {("project", LONG_NAME): True}
    assert machine.run("doctor", "-a", app, "--json").json["findings"]
    machine.ok("update", LONG_NAME, "--name", LONG_NAME + "a", "-a", app, "-y")


REQUIREMENTS = "~/system/OpenAI/Codex/requirements.toml"
IDENTITY = '[mcp_servers.kb.identity]\nurl = { match = "regex", expression = "%s" }\n'
HOSTILE_POLICIES = {
    "address": ("claude-code", PROJECT_RULES, {"deniedMcpServers": [{"serverUrl": "*a" * 25 + "b"}]}),
    "nested-regex": ("codex", REQUIREMENTS, IDENTITY % ".*/(a+)+b"),
    "branching-regex": ("codex", REQUIREMENTS, IDENTITY % ".*/(a|aa)*b"),
    "flat-regex": ("codex", REQUIREMENTS, IDENTITY % (".*a" * 25 + "b")),
}


@pytest.mark.parametrize("pattern", HOSTILE_POLICIES)
def test_a_hostile_pattern_in_a_policy_does_not_hang_a_command(machine, no_spinning, pattern):
    app, file, content = HOSTILE_POLICIES[pattern]
    # On Windows, variables say where an administrator's files are.
    machine.env.update(dict.fromkeys(("ProgramFiles", "ProgramData"), str(machine.path("~/system"))))
    machine.write(file, content)
    result = machine.ok("add", "kb", "-a", app, "--url", f"{URL}/{LONG_NAME}", "--json", platform="windows")
    assert result.statuses == {app: "added"}
    assert machine.run("doctor", "-a", app, "--json", platform="windows").json["findings"]
