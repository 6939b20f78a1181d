"""Random sequences of the writing commands, with hand edits between them, and what must hold after each step."""

import json
import os
import random
import shlex
from pathlib import Path
from typing import NamedTuple

import pytest
from support import CURSOR, DESKTOP

SEEDS, STEPS = 20, 12
# A sequence keeps to a few apps, so that its commands meet. Claude Code and Copilot share a project's .mcp.json.
GROUPS = [
    ["claude-code", "copilot-cli"],
    ["opencode", "codex"],
    ["gemini-cli", "continue"],
    ["claude-code", "cursor"],
    ["qwen-code", "opencode"],
]
# OpenCode's rule gh_x_run fits both gh and gh_x.
NAMES = ["gh", "gh_x", "db"]
TOOLS = ["drop", "push", "x_run"]
MANIFEST = ".getmcp.json"
HISTORY = "~/.local/state/getmcp/history"
RULE_FILES = {
    "claude-code": ["~/.claude/settings.json", ".claude/settings.json", ".claude/settings.local.json"],
    "opencode": ["~/.config/opencode/opencode.json", "opencode.json"],
}
OFF_LISTS = {
    "claude-code": [(".claude/settings.local.json", "disabledMcpjsonServers")],
    "copilot-cli": [("~/.copilot/settings.json", "disabledMcpServers")],
    "gemini-cli": [("~/.gemini/settings.json", "mcp", "excluded"), (".gemini/settings.json", "mcp", "excluded")],
    "qwen-code": [("~/.qwen/settings.json", "mcp", "excluded"), (".qwen/settings.json", "mcp", "excluded")],
}
IGNORED_FILES = {"claude-code": "~/.claude/mcp.json", "gemini-cli": "~/.gemini/mcp.json"}
WITHOUT_DENY_LIST = {"cursor", "continue"}
DONE = {"added", "updated", "removed"}


class Key(NamedTuple):
    app: str
    scope: str
    name: str


class Copy(NamedTuple):
    path: str
    is_on: bool
    launch: dict
    denied: frozenset


class Command(NamedTuple):
    verb: str
    words: list
    apps: list
    name: str = ""
    new_name: str = ""
    tool: str = ""  # that it denies
    env: dict = {}
    source: str = ""  # the app that a sync reads


class Step(NamedTuple):
    """A step that changed something, with the files as they were before it."""

    files: dict
    is_by_hand: bool


class Sequence:
    """One machine, the steps that led to its state, and the checks."""

    def __init__(self, machine, seed):
        self.machine = machine
        self.random = random.Random(seed)
        self.apps = GROUPS[seed % len(GROUPS)]
        self.log = []
        self.steps = []
        self.locked = None
        self.denied_by_manifest = set()  # (name, tool), now or earlier
        self.copies = {}

    # Looking

    def files(self):
        """Return the bytes of every file, apart from getmcp's state."""
        files = {}
        for folder, children, names in os.walk(self.machine.home):
            children[:] = [child for child in children if child != ".local"]
            for name in names:
                with open(f"{folder}/{name}", "rb") as file:
                    files[file.name] = file.read()
        return files

    def data(self, file):
        return self.machine.json(file) if self.machine.path(file).exists() else {}

    def history_length(self):
        return len(list(self.machine.path(HISTORY).glob("*.json")))

    def denied_by_rules(self, app, name):
        """Return the tools that rules deny. They go by name, whichever file has them."""
        settings = [self.data(file) for file in RULE_FILES.get(app, [])]
        if app == "claude-code":
            rules = {rule for data in settings for rule in data.get("permissions", {}).get("deny", [])}
            return {tool for tool in TOOLS if f"mcp__{name}__{tool}" in rules}
        rules = {rule for data in settings for rule, is_allowed in data.get("tools", {}).items() if not is_allowed}
        return {tool for tool in TOOLS if f"{name}_{tool}" in rules}

    def look(self):
        listing = self.machine.ok("list", "--installed", "--json", "-a", ",".join(self.apps)).json
        assert not listing["errors"], "list: a file cannot be read"
        self.copies = {}
        for item in listing["servers"]:
            key = Key(item["app"], item["scope"], item["name"])
            launch = item["config"]
            listed = launch.pop("denyTools", [])
            denied = self.denied_by_rules(key.app, key.name) if key.app in RULE_FILES else listed
            self.copies[key] = Copy(item["path"], item["enabled"], launch, frozenset(denied))
        for name, server in self.data(MANIFEST).get("mcpServers", {}).items():
            self.denied_by_manifest |= {(name, tool) for tool in server.get("denyTools", [])}

    # Choosing

    def some_name(self):
        return self.random.choice([key.name for key in self.copies] or NAMES)

    def some_apps(self):
        return self.random.choice([self.apps, self.apps, self.apps[:1], self.apps[1:]])

    def some_scope(self, apps):
        return self.random.choice(["user", "project", *["local"] * (apps == ["claude-code"])])

    def some_add(self):
        pick = self.random.choice
        name, apps, tool = pick(NAMES), self.some_apps(), pick(["", *TOOLS])
        tool = "" if WITHOUT_DENY_LIST & set(apps) and pick([0, 1, 1]) else tool  # which those apps are refused
        words = ["add", name, "--scope", self.some_scope(apps), *pick([[], ["--force"]])]
        words += ["--deny-tool", tool] if tool else []
        launch = pick([["cat", "a"], ["cat", "a"], ["cat", "b"], ["docker", "run", "img"]])  # the last needs a repair
        return Command("add", [*words, "--", *launch], apps, name, tool=tool)

    def some_command(self):
        pick = self.random.choice
        name, apps, tool = self.some_name(), self.some_apps(), pick(TOOLS)
        scope = pick([[], ["--scope", self.some_scope(apps)]])
        new_name = pick([other for other in [*NAMES, "kb", "fs"] if other != name])
        value = pick("123")
        source, target = self.random.sample(self.apps, 2)
        sync = ["sync", *pick([[], [], ["--force"], ["--prune"]])]
        weights = [
            (3, self.some_add()),
            (4, Command("rename", ["update", name, "--name", new_name, *scope], apps, name, new_name)),
            (1, Command("set", ["update", name, "-e", f"MODE={value}", *scope], apps, name, env={"MODE": value})),
            (2, Command("deny", ["update", name, "--deny-tool", tool, *scope], apps, name, tool=tool)),
            (1, Command("allow", ["update", name, "--unset", "denyTools", *scope], apps, name)),
            (3, Command("disable", ["disable", name, *scope], apps, name)),
            (2, Command("enable", ["enable", name, *scope], apps, name)),
            (2, Command("remove", ["remove", name, *scope], apps, name)),
            (2, Command("sync", [*sync, "--from", source], [target], source=source)),
            (2, Command("sync", sync, apps) if self.data(MANIFEST) else Command("init", ["init"], apps)),
            (1, Command("fix", ["doctor", "--fix"], apps)),
        ]
        return pick([command for weight, command in weights for _ in range(weight)])

    # Editing by hand

    def edit(self, file, keys, value):
        """Set a value in a JSON file, or extend its list. The whole file gets another layout."""
        data = parent = self.data(file)
        for key in keys[:-1]:
            parent = parent.setdefault(key, {})
        if isinstance(value, list):
            value = list(dict.fromkeys(parent.get(keys[-1], []) + value))
        parent[keys[-1]] = value
        self.log.append(f"# by hand, in {file}: {'.'.join(keys)} = {json.dumps(value)}")
        self.steps.append(Step(self.files(), is_by_hand=True))
        locked = self.unlock()
        self.machine.write(file, json.dumps(data, indent=self.random.choice([None, 2, 4, "\t"])) + "\n")
        self.lock(locked)
        self.look()

    def edit_something(self):
        pick = self.random.choice
        app, name, tool = pick(self.apps), self.some_name(), pick(TOOLS)
        server = {"command": "cat", "args": [pick("abc")]}
        edits = [(MANIFEST, ["mcpServers", name], server)] if self.data(MANIFEST) else []
        edits += [(file, keys, [name]) for file, *keys in OFF_LISTS.get(app, [])]
        if app == "claude-code":
            edits += [(file, ["permissions", "deny"], [f"mcp__{name}__{tool}"]) for file in RULE_FILES[app]]
        if app == "opencode":
            edits += [(file, ["tools", f"{name}_{tool}"], False) for file in RULE_FILES[app]]
        # An entry over a parked one would hide it, and `list` could not tell the two apart.
        is_parked = any((key.app, key.name) == (app, name) and not copy.is_on for key, copy in self.copies.items())
        if app == "cursor" and not is_parked:
            edits.append((pick(["~/.cursor/mcp.json", ".cursor/mcp.json"]), ["mcpServers", name], server))
        if app in IGNORED_FILES:
            edits.append((IGNORED_FILES[app], ["mcpServers", name], server))
        if edits:
            self.edit(*pick(edits))

    def lock(self, path):
        self.locked = path
        if path:
            path.chmod(path.stat().st_mode & ~0o200)

    def unlock(self):
        path, self.locked = self.locked, None
        if path:
            path.chmod(path.stat().st_mode | 0o200)
        return path

    def lock_something(self):
        self.unlock()
        # The names of getmcp's own files differ from one home to the next, and so would their order.
        own = str(self.machine.path("~/.config/getmcp"))
        paths = sorted(path for path in self.files() if not path.startswith(own))
        if paths:
            self.lock(Path(self.random.choice(paths)))
            self.log.append(f"# from here, only this file is read-only: {self.locked}")

    # Running

    def run(self, command, *options):
        verb, *rest = command.words
        return self.machine.run(verb, "-a", ",".join(command.apps), "--json", *options, *rest)

    def perform(self, command):
        before, files, history = self.copies, self.files(), self.history_length()
        verb, *rest = command.words
        self.log.append(shlex.join(["getmcp", verb, "-a", ",".join(command.apps), "-y", *rest]))
        result = self.run(command, "-y")
        changes = [change for change in result.json.get("changes", []) if change["app"] in self.apps]
        self.log += [f"#   {c['status']} {c['server']} in {c['app']} ({c['scope']}) {c['notes']}" for c in changes]
        if "error" in result.json:
            self.log.append(f"#   {result.json['error']}")
        self.look()
        outcome = Outcome(self, command, result, changes, before, self.copies)
        outcome.check_failed_changes()
        outcome.check_nothing_is_looser()
        outcome.check_restrictions_travel()
        outcome.check_reported_changes()
        outcome.check_bystanders()

        written = self.files()
        statuses = {change["status"] for change in result.json.get("changes", [])}
        if not statuses & DONE and command.verb != "init":
            assert not self.differing(files), "trace: files changed, and no change was reported"
        if self.history_length() > history:
            self.steps.append(Step(files, is_by_hand=False))
        else:
            assert not self.differing(files), "undo: the change is not in the history"
        if command.verb == "sync" and result.code == 0:
            check = self.run(command, "--check")
            assert check.code == 0, f"sync --check: it fails after a sync\n{check.text}"
        if "another server of this name" in result.err and command.verb in ("remove", "rename"):
            return  # the name now stands for the project's server alone
        history = self.history_length()
        self.run(command, "-y")
        assert not self.differing(written), "second run: it changed files"
        assert self.history_length() == history, "second run: it added to the history"

    def differing(self, files):
        """Return path -> (expected, found) for the files that are not as given."""
        now = self.files()
        return {path: (files.get(path), now.get(path)) for path in {*files, *now} if files.get(path) != now.get(path)}

    def take_back(self):
        """Reverse the last step: a command by undo, and a hand edit by hand."""
        step = self.steps.pop()
        if self.unlock():
            self.log.append("# from here, no file is read-only")
        if step.is_by_hand:
            self.log.append("# the last hand edit is taken back")
            for path, (raw, _) in self.differing(step.files).items():
                Path(path).unlink() if raw is None else Path(path).write_bytes(raw)
            return
        self.log.append("getmcp undo -y")
        result = self.machine.run("undo", "-y")
        assert result.code == 0, f"undo: it failed\n{result.text}"
        assert not self.differing(step.files), "undo: other bytes than before the command"

    def play(self):
        if self.random.random() < 0.4:
            self.log.append(f"# {MANIFEST} has the server db, which denies drop")
            server = {"command": "cat", "args": ["a"], "denyTools": ["drop"]}
            self.machine.write(MANIFEST, {"version": 1, "mcpServers": {"db": server}})
        for _ in range(3):
            self.perform(self.some_add())
        for _ in range(STEPS):
            chance = self.random.random()
            if chance < 0.3:
                self.edit_something()
            elif chance < 0.45:
                self.lock_something()
            elif chance < 0.5 and self.steps:
                self.take_back()
                self.look()
            self.perform(self.some_command())
        while self.steps:
            self.take_back()


class Outcome:
    """What one command printed, beside the copies before and after it."""

    def __init__(self, sequence, command, result, changes, before, after):
        self.sequence = sequence
        self.command = command
        self.result = result
        self.changes = [(Key(change["app"], change["scope"], change["server"]), change) for change in changes]
        self.done = [(key, change) for key, change in self.changes if change["status"] in DONE]
        self.before = before
        self.after = after

    def touches(self, path, name):
        """Tell whether a change to this name in this file was reported, for any app."""
        names = {name, self.command.name} if name == self.command.new_name else {name}
        return any(change["path"] == path and key.name in names for key, change in self.done)

    def successor(self, key):
        """Return the key that a copy has after the command."""
        is_renamed = self.command.new_name and key.name == self.command.name and key not in self.after
        return key._replace(name=self.command.new_name) if is_renamed else key

    def is_asked_about(self, key):
        """Tell whether the command names this copy, a namesake in its app, or one that shares their file."""
        paths = {copy.path for other, copy in self.before.items() if other.app in self.command.apps}
        namesakes = [copy for other, copy in self.before.items() if (other.app, other.name) == (key.app, key.name)]
        return key.name == self.command.name and any(copy.path in paths for copy in namesakes)

    def may_be_allowed(self, key, tool):
        command = self.command
        if command.verb == "allow":
            shares_the_rule = (key.app, key.name, tool, command.name) == ("opencode", "gh", "x_run", "gh_x")
            return self.is_asked_about(key) or shares_the_rule
        if command.verb == "sync" and not command.source:
            wanted = self.sequence.data(MANIFEST)["mcpServers"].get(key.name, {}).get("denyTools", [])
            return (key.name, tool) in self.sequence.denied_by_manifest and tool not in wanted
        if command.verb == "rename" and self.sequence.locked:
            said = [note for _, change in self.done for note in change["notes"]]
            said += [line for line in self.result.err.splitlines() if line.startswith("warning")]
            return any(self.sequence.locked.name in line for line in said)
        return False

    def check_failed_changes(self):
        for key, change in self.changes:
            if change["status"] != "failed":
                continue
            assert self.result.code != 0, f"status: {key} failed, and the exit status is 0"
            if self.touches(change["path"], key.name):
                continue
            old, new = self.before.get(key), self.after.get(key)
            # A change that succeeded elsewhere in the app may have written a rule or a mark for this name.
            if old and new and any(other.app == key.app for other, _ in self.done):
                old, new = old.launch, new.launch
            assert old == new, f"trace: the failed change altered {key}"

    def check_nothing_is_looser(self):
        for key, old in self.before.items():
            new = self.after.get(self.successor(key))
            if not new:
                continue
            if new.is_on and not old.is_on:
                assert self.command.verb == "enable" and self.is_asked_about(key), f"came on: {key}"
            allowed = [tool for tool in old.denied - new.denied if not self.may_be_allowed(key, tool)]
            assert not allowed, f"became allowed: a tool of {key}"

    def check_restrictions_travel(self):
        for key, change in self.done:
            sources = [c for k, c in self.before.items() if (k.app, k.name) == (self.command.source, key.name)]
            if change["status"] != "added" or not sources or key not in self.after:
                continue
            new = self.after[key]
            assert any(copy.is_on for copy in sources) or not new.is_on, f"travel: {key} is off in its source"
            lost = frozenset.intersection(*(copy.denied for copy in sources)) - new.denied
            is_ambiguous = (self.command.source, key.name, lost) == ("opencode", "gh", {"x_run"})
            assert not lost or is_ambiguous or change["notes"], f"travel: {key} lost a denial without a word"

    def check_reported_changes(self):
        command = self.command
        for key, change in self.changes:
            status = change["status"]
            if status not in {*DONE, "unchanged"} or command.verb == "fix":
                continue
            if status == "removed" or command.verb in ("remove", "rename"):
                assert status == "unchanged" or key not in self.after, f"list: {key} is still there"
                if command.verb != "rename":
                    continue
            if status == "unchanged" and command.verb in ("sync", "init"):
                continue
            new = self.after.get(self.successor(key))
            assert new, f"list: {key} is missing"
            if command.verb in ("enable", "disable"):
                assert new.is_on == (command.verb == "enable"), f"list: {key} was not switched"
            if command.verb == "rename":
                assert new.launch == self.before[key].launch, f"list: the rename altered {key}"
            if command.verb == "add":
                launch = [new.launch["command"], *new.launch["args"]]
                assert launch == command.words[command.words.index("--") + 1 :], f"list: {key} runs something else"
            assert command.env.items() <= new.launch.get("env", {}).items(), f"list: {key} lacks the variable"
            if command.tool and key.app not in WITHOUT_DENY_LIST:
                assert command.tool in new.denied or change["notes"], f"list: {key} allows {command.tool}"

    def check_bystanders(self):
        for key in self.before.keys() | self.after.keys():
            old, new = self.before.get(key), self.after.get(key)
            is_repaired = self.command.verb == "fix" and any(other.name == key.name for other, _ in self.done)
            if is_repaired:
                assert new, f"list: the repair deleted {key}"
            elif not self.touches((old or new).path, key.name):
                assert (old and old.launch) == (new and new.launch), f"list: {key} changed without a word"


# Two sources that overlap and change. Each party has its own variable and denial, so a field tells whose it is.

PARTIES = {"company": "drop", "team": "push", "user": "x_run"}
ROLLOUTS = [
    (["codex", "claude-code"], "user"),
    (["claude-code", "copilot-cli"], "project"),  # two apps on one file
    (["cursor", "claude-desktop"], "user"),  # whose files are links to one
    (["opencode", "gemini-cli"], "user"),
]


class Rollout(Sequence):
    def __init__(self, machine, seed):
        super().__init__(machine, seed)
        self.apps, self.scope = ROLLOUTS[seed % len(ROLLOUTS)]
        self.can_deny = "cursor" not in self.apps
        self.listed = {"company": {}, "team": {}}
        self.synced = {"company": {}, "team": {}}  # what each listed at its last sync
        self.users = set()  # the names of the servers that the user added or renamed
        if not self.can_deny:
            target = machine.write("~/dotfiles/mcp.json", {"mcpServers": {}})
            for link in map(machine.path, (CURSOR, DESKTOP)):
                link.parent.mkdir(parents=True)
                link.symlink_to(target)

    def getmcp(self, verb, *words):
        self.log.append(shlex.join(["getmcp", verb, *words]))
        result = self.machine.run(verb, "-a", ",".join(self.apps), "--scope", self.scope, "-y", *words)
        self.log += [f"#   {line}" for line in result.text.splitlines()]
        self.look()
        return result

    def change_source(self, source):
        name = self.random.choice(["kb", "db"])
        server = {"command": "docker", "args": ["run", self.random.choice(["img:1", "img:1", "img:2"])]}  # it lacks -i
        if self.random.random() < 0.6:
            server["env"] = {source.upper(): self.random.choice("12")}
        if self.can_deny and self.random.random() < 0.6:
            server["denyTools"] = [PARTIES[source]]
        self.listed[source] = {**self.listed[source], name: server}
        if self.random.random() < 0.3:
            del self.listed[source][name]
        self.log.append(f"# {source} lists {json.dumps(self.listed[source])}")

    def sync(self, source):
        file = self.machine.write(f"~/{source}.json", {"version": 1, "mcpServers": self.listed[source]})
        words = ["--from", str(file), *self.random.choice([[], [], ["--withdraw"]])]
        before = self.copies
        result = self.getmcp("sync", *words)
        for key, old in before.items():
            self.check_synced(source, key.name, old, self.copies.get(key))
        if result.code == 0:
            self.synced[source] = self.listed[source]
            assert self.getmcp("sync", *words, "--check").code == 0, "sync --check: it fails after a sync"
            for name in self.listed[source]:
                assert all(Key(app, self.scope, name) in self.copies for app in self.apps), f"missing: {name}"
        else:
            self.synced[source] = {}  # since it is not known which of its servers it has found

    def check_synced(self, source, name, old, new):
        others = [party for party in PARTIES if party != source]
        if not new:
            assert name not in self.users, f"withdrawn: {name}, which is the user's"
            assert "USER" not in old.launch.get("env", {}), f"withdrawn: {name}, with a field of the user's"
            assert name not in {*self.synced[others[0]], *self.listed[source]}, f"withdrawn: {name}, which is listed"
            return
        assert old.is_on or not new.is_on, f"came on: {name}"
        for party in others:
            values = [copy.launch.get("env", {}).get(party.upper()) for copy in (old, new)]
            assert values[0] == values[1], f"touched: the variable of {party} in {name}"
            assert PARTIES[party] not in old.denied - new.denied, f"became allowed: what {party} denied in {name}"

    def act_as_user(self):
        name = self.random.choice(["kb", "db"])
        names = {key.name for key in self.copies}
        if name not in names:
            self.getmcp("add", name, "--", "docker", "run", "img:1")
            self.users.add(name)
            return
        denial = ["--deny-tool", PARTIES["user"]] if self.can_deny else ["-e", "USER=2"]
        words = self.random.choice(
            [
                ["update", name, "-e", "USER=1"],
                ["update", name, *denial],
                ["update", name, "--name", f"mine{len(self.log)}"],
                ["disable", name],
                ["disable", name],
                ["doctor", "--fix"],
            ]
        )
        self.getmcp(*words)
        if "--name" in words:  # no source has seen the entry that takes its place
            self.synced = {source: set(listed) - {name} for source, listed in self.synced.items()}
        self.users = {key.name for key in self.copies if key.name in self.users or key.name not in names}

    def play(self):
        for _ in range(STEPS):
            source = self.random.choice(["company", "team"])
            if self.random.random() < 0.7:
                self.change_source(source)
            self.sync(source)
            if self.random.random() < 0.4:
                self.act_as_user()


@pytest.mark.parametrize("kind", [Sequence, Rollout])
@pytest.mark.parametrize("seed", range(SEEDS))
def test_any_sequence_of_commands_is_whole_and_never_looser(machine, monkeypatch, seed, kind):
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)  # hundreds of writes would wait for the disk
    sequence = kind(machine, seed)
    try:
        sequence.play()
    except Exception as error:
        steps = "\n".join(sequence.log).replace(str(machine.home), "~")
        raise AssertionError(f"seed {seed}: {error}\n\nThe steps so far:\n{steps}") from error
