"""The servers that test_apps_receive.py has getmcp add: how each is given, and what it must receive."""

import os
from typing import NamedTuple

from clients import ORIGIN, echo_command

TOKEN = "${DEMO_TOKEN}"
FOLDER = "${workspaceFolder}"
WORK = "~/work dir"
PLAIN = ["two words", 'say "hi"', "it's", "a\\b", "é;&|*", ""]
DOLLARS = ["pa$word", "a$$b", "5$"]
NAMED = "$DEMO_TOKEN"  # meant literally, though such a variable is set
BEARER = {"Authorization": "Bearer " + TOKEN}


def variables(when):
    """They differ between getmcp's run and the app's, which shows who resolved a reference."""
    return {"DEMO_TOKEN": f"{when}-token", "DEMO_URL": f"{ORIGIN}/mcp/urlwhole?at={when}"}


def filled(value, machine, when):
    """`value` with its references resolved."""
    if isinstance(value, dict):
        return {key: filled(item, machine, when) for key, item in value.items()}
    if isinstance(value, list):
        return [filled(item, machine, when) for item in value]
    for name, text in variables(when).items():
        value = value.replace("${" + name + "}", text)
    return value.replace(FOLDER, str(machine.project))


class Local(NamedTuple):
    args: list = []
    env: dict = {}
    cwd: str = ""
    options: list = []

    def words(self, machine, name):
        words = list(self.options)
        for key, value in self.env.items():
            words += ["-e", f"{key}={value}"]
        if self.cwd:
            words += ["--cwd", machine.path(self.cwd)]
        return [*words, "--", *echo_command(machine, name, *self.args)]

    def wanted(self, machine, when):
        wanted = filled({"args": self.args, "env": self.env}, machine, when)
        if self.cwd:
            wanted["cwd"] = str(machine.path(self.cwd))
        return wanted

    def received(self, run, name):
        start = run.started(name)
        received = {"args": list(start["args"]), "env": {key: start["env"].get(key) for key in self.env}}
        for at, (given, arrived) in enumerate(zip(self.args, start["args"])):
            if given.startswith(FOLDER):  # a shared file may hold a relative path, which must lead to the same place
                received["args"][at] = os.path.normpath(os.path.join(start["cwd"], arrived))
        if self.cwd:
            received["cwd"] = start["cwd"]
        return received


class Remote(NamedTuple):
    headers: dict = {}
    query: str = ""
    route: str = "mcp"
    url: str = ""  # instead of the one made from the route and the query

    def words(self, machine, name):
        url = f"{ORIGIN}/{self.route}/{name}"
        if self.query:
            url += "?" + self.query
        words = ["--url", self.url or url]
        for key, value in self.headers.items():
            words += ["-H", f"{key}: {value}"]
        return words

    def wanted(self, machine, when):
        query = filled(self.url, machine, when).partition("?")[2] or self.query
        return filled({"query": query, "headers": self.headers}, machine, when)

    def received(self, run, name):
        request = run.posted(name)
        headers = {key: request["headers"].get(key.lower()) for key in self.headers}
        return {"query": request["query"], "headers": headers}


# No two cases set the same variable: mcporter passes one server's variables on to the next.
CASES = {
    "args": Local(PLAIN),
    "argsdollar": Local(DOLLARS),
    "argsnamed": Local([NAMED]),
    "argsref": Local(["--at=" + TOKEN]),
    "argsfolder": Local([FOLDER + "/src"]),
    "env": Local(env={"QUOTED": "x \"y\" 'z' a\\b", "NUMBER": "8080"}),
    "envempty": Local(env={"EMPTY": ""}),
    "envbang": Local(env={"BANG": "!true"}),  # Pi would run it
    "envdollar": Local(env=dict(zip(["FIRST", "SECOND", "THIRD"], DOLLARS))),
    "envnamed": Local(env={"NAMED": NAMED}),
    "envsame": Local(env={"DEMO_TOKEN": TOKEN}),
    "envrenamed": Local(env={"RENAMED": TOKEN}),
    "envinside": Local(env={"INSIDE": f"x-{TOKEN}-y"}),
    "cwd": Local(cwd=WORK),
    "timeout": Local(options=["--timeout", "45500"]),
    "http": Remote({"X-Note": 'a "b" c'}, "a=1&b=2"),
    "httpbearer": Remote(BEARER),
    "httpkey": Remote({"X-Key": TOKEN}),
    "httpdollar": Remote({"X-Note": 'pa$word "q"'}),
    "urlref": Remote(query="at=" + TOKEN),
    "urlwhole": Remote(url="${DEMO_URL}"),
    "sse": Remote({"X-Note": 'a "b" c'}, route="sse"),
    "ssebearer": Remote(BEARER, route="sse"),
}
