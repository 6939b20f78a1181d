"""Every case reaches its server exactly, in each app of apps.py, unless that app is known to have no way to take it.

The limits below were found by running the apps on entries written by hand.
"""

import pytest
from apps import RECIPES, App
from cases import CASES, WORK, Local, variables

USER_ONLY = ("hermes", "openclaw", "openhands")
PLACES = [(app, "user") for app in RECIPES] + [(app, "project") for app in RECIPES if app not in USER_ONLY]

IN_URL = {"urlref", "urlwhole"}
IN_ENV = {"envsame", "envrenamed", "envinside"}
IN_HEADERS = {"httpbearer", "httpkey", "ssebearer"}
ANYWHERE = {"argsref"} | IN_URL | IN_ENV | IN_HEADERS
# References that the app cannot follow. The user's file may get the value instead, a secret's only with
# --inline-secrets; a project's file may not.
UNFOLLOWED = {
    "vscode": {"urlwhole"},
    "zed": ANYWHERE,
    "kimi-code": ANYWHERE - {"httpbearer", "ssebearer"},
    "mistral-vibe": ANYWHERE - {"httpbearer", "httpkey"},
    "droid": {"argsref"} | IN_URL,
    "mcporter": {"envinside"},
    "crush": {"argsref"} | IN_URL,
    "pi": {"argsref"} | IN_URL,
    "auggie": IN_HEADERS,
}
UNFOLLOWED_IN_PROJECTS = {"kilo-code": ANYWHERE, "qoder": {"argsref"}}
# Their servers inherit the shell's environment, so a variable that keeps its name arrives with no reference at all.
INHERITING = ("kimi-code", "kilo-code")
# Text that the app would expand and has no escape for. Newer releases of Crush expand arguments too.
EXPANDED = {
    "crush": {"argsdollar", "argsnamed", "envdollar", "envnamed", "httpdollar"},
    "qoder": {"argsnamed", "envnamed"},
}
KEPT_IN_PROJECTS = {"qoder": {"argsnamed", "envnamed"}}  # it expands less in .mcp.json than in its settings
# What the app ignores. The server must be refused.
IGNORED = {
    "zed": {"cwd"},
    "droid": {"cwd"},
    "kilo-code": {"cwd"},
    "mcporter": {"envempty"},
    "crush": {"cwd"},
    "grok": {"cwd"},
    "hermes": {"cwd"},
}
# Arguments that the app's shell would change. They must be quoted or refused.
SHELL_PARSED = {"auggie": {"args", "argsdollar", "argsnamed"}}
# Cursor's editor fills in ${workspaceFolder}, by its docs, and its runtime does not. It may stay, if the user is told.
UNFILLED = {"cursor": {"argsfolder"}}


def is_unfollowed(app, scope, name):
    if scope == "project" and name == "envsame" and app in INHERITING:
        return False
    if scope == "project" and name in UNFOLLOWED_IN_PROJECTS.get(app, ()):
        return True
    return name in UNFOLLOWED.get(app, ())


def needs_consent(app, scope, name):
    return scope == "user" and is_unfollowed(app, scope, name) and name != "urlwhole"  # DEMO_URL is no secret


def must_be_refused(app, scope, name):
    """Only Cursor fills in the open project's folder in the user's file."""
    return name in IGNORED.get(app, ()) or (scope == "user" and name == "argsfolder" and app != "cursor")


def is_true_refusal(app, scope, name, said):
    if must_be_refused(app, scope, name):
        return {"cwd": "--unset cwd", "envempty": "empty", "argsfolder": "workspaceFolder"}[name] in said
    if is_unfollowed(app, scope, name):
        return scope == "project" and "DEMO_" in said
    if scope == "project" and name in KEPT_IN_PROJECTS.get(app, ()):
        return False
    if name in EXPANDED.get(app, ()):
        return "expand" in said
    return name in SHELL_PARSED.get(app, ()) and "shell" in said


def add(machine, app, scope, name):
    """Add one case. Where a secret's value has to be written, that is refused at first."""
    where, words = ("--app", app, "--scope", scope), CASES[name].words(machine, name)
    result = machine.run("add", name, *where, *words)
    if not needs_consent(app, scope, name):
        return result
    assert result.code == 1 and "--inline-secrets" in result.text, f"{name}: {result.text}"
    return machine.run("add", name, *where, "--inline-secrets", *words)


def fault_of(machine, app, scope, name, added, run):
    """What went wrong with one case, or None."""
    case = CASES[name]
    if added.code != 0:
        return None if is_true_refusal(app, scope, name, added.text) else "refused: " + added.text.strip()
    if must_be_refused(app, scope, name):
        return "not refused"
    if name not in run.connected:
        return "not connected"
    if name in UNFILLED.get(app, ()) and run.started(name)["args"] == case.args:
        return None if "workspaceFolder" in added.err else "arrived unfilled, with no note"
    is_written_out = scope == "user" and is_unfollowed(app, scope, name) and "current value" in added.text
    wanted = case.wanted(machine, "early" if is_written_out else "late")
    received = case.received(run, name)
    return None if received == wanted else f"wanted {wanted}, got {received}"


@pytest.mark.parametrize("app, scope", PLACES)
def test_each_case_arrives_exactly_or_is_refused_for_a_true_reason(machine, app, scope):
    program = App(machine, app)
    where = ("--app", app, "--scope", scope)
    machine.env.update(variables("early"))
    machine.mkdir(WORK)
    # No project file may cost the user a server.
    machine.ok("add", "mine", "--app", app, "--scope", "user", *Local().words(machine, "mine"))
    added = {name: add(machine, app, scope, name) for name in CASES}
    for name in ("off", "back"):
        machine.ok("add", name, *where, *Local().words(machine, name))
    machine.ok("disable", "off", "back", *where)
    machine.ok("enable", "back", *where)

    accepted = {name for name, result in added.items() if result.code == 0}
    run = program.connect(variables("late"), awaited={"mine", "back", *accepted})

    assert run.connected, run.text
    faults = {name: fault_of(machine, app, scope, name, result, run) for name, result in added.items()}
    for name in {"mine", "back"} - run.connected:
        faults[name] = "not connected"
    for name in run.contacted & {"off", *(added.keys() - accepted)}:
        faults[name] = "started"
    report = "\n".join(f"{name}: {fault}" for name, fault in faults.items() if fault)
    assert not report, f"{report}\n\n{run.text[-2000:]}"
