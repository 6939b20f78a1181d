"""tests/fetch_stars.py, on scratch files, with loopback servers for both APIs."""

import json
import re
import shutil
import sys
import threading
from datetime import datetime, timezone
from types import SimpleNamespace

import fetch_stars
import pytest
from support import ROOT, SCRIPT, Result, serving

CATALOG = (ROOT / "registry.json").read_bytes().decode()
OLD = {"count": 3, "date": "2020-01-02"}
HUB, LAB = "https://github.com/acme/demo", "https://gitlab.com/acme/demo"


@pytest.fixture
def apis(monkeypatch):
    """GitHub gives 7 stars and GitLab 5, unless `replies` has the path. `seen` has each (path, authorization)."""

    def answering(key, count):
        def answer(request):
            seen.append((request.path, request.headers["Authorization"]))
            reply = replies.get(request.path, (200, {}, {key: count}))
            return reply() if callable(reply) else reply

        return serving(answer)

    monkeypatch.setenv("no_proxy", "*")  # macOS has proxy settings outside the environment
    seen, replies = [], {}
    with answering("stargazers_count", 7) as github, answering("star_count", 5) as gitlab:
        words = ["--registry", "registry.json", "--github-api", github + "/", "--gitlab-api", gitlab + "/v4"]
        yield SimpleNamespace(github=github, gitlab=gitlab, words=words, seen=seen, replies=replies)


@pytest.fixture
def fetch(machine, apis, capsys):
    def run(registry):
        machine.write("registry.json", {"servers": registry} if isinstance(registry, list) else registry)
        try:
            code = fetch_stars.main(apis.words)
        except SystemExit as stop:
            code = stop.code
        return Result(code, *capsys.readouterr())

    return run


def stars(machine):
    return [entry.get("stars") for entry in machine.json("registry.json")["servers"]]


def today():
    return datetime.now(timezone.utc).date().isoformat()


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_catalog_gains_one_line_for_each_repository_link(machine, apis, fetch, newline):
    before, began = CATALOG.replace("\n", newline), today()
    result = fetch(before)
    assert (result.code, result.err) == (0, "")
    line = rf'      "stars": {{"count": \d, "date": "({began}|{today()})"}},{newline}'
    assert re.sub(line, "", machine.read("registry.json")) == before
    expected = {"github.com": 7, "gitlab.com": 5}
    for entry in machine.json("registry.json")["servers"]:
        host = entry.get("repository", "//").split("/")[2]
        assert entry.get("stars", {}).get("count") == expected.get(host)
    assert len(apis.seen) == len(set(apis.seen)) > 30


def test_no_counts_are_committed():
    assert [entry["id"] for entry in json.loads(CATALOG)["servers"] if "stars" in entry] == []


@pytest.mark.parametrize(
    "link, path",
    [
        *((HUB + end, "/repos/acme/demo") for end in ("", "/", ".git", "/tree/main/src", "#readme", "?tab=readme")),
        ("http://www.GitHub.com/Acme/Demo", "/repos/acme/demo"),
        *((LAB + end, "/v4/projects/acme%2Fdemo") for end in ("", ".git", "/-/tree/main")),
        (LAB + "/nested", "/v4/projects/acme%2Fdemo%2Fnested"),
        *((link, None) for link in (None, "https://example.com/a/b", "https://github.com.example.com/a/b")),
    ],
)
def test_a_link_is_looked_up_once(machine, apis, fetch, link, path):
    assert fetch([{"repository": link}] * 2).code == 0
    assert apis.seen == ([(path, None)] if path else [])
    assert [bool(found) for found in stars(machine)] == [bool(path)] * 2


@pytest.mark.parametrize(
    "before, after",
    [
        ('{"repository":LINK}', '{"repository":LINK,"stars": NEW}'),
        ('{\n\t"repository": LINK\n}', '{\n\t"repository": LINK,\n\t"stars": NEW\n}'),
        ('{"stars" : null, "repository": LINK}', '{"stars" : NEW, "repository": LINK}'),
        ('{"repository": LINK, "stars": {\n"count": 1\n} }', '{"repository": LINK, "stars": NEW }'),
        (
            '{"name": "é \\"}]", "config": {"stars": 1}, "repository": LINK}',
            '{"name": "é \\"}]", "config": {"stars": 1}, "repository": LINK, "stars": NEW}',
        ),
    ],
)
def test_only_the_field_changes(before, after):
    def file(entry):
        entry = entry.replace("LINK", json.dumps(HUB)).replace("NEW", json.dumps(OLD))
        return f' {{"other": {{"servers": []}}, "servers": [{entry}, {{}},{entry}]}}'

    assert fetch_stars.with_counts(file(before), {("github.com", "acme/demo"): 3}, OLD["date"]) == file(after)


def test_zero_is_a_count(machine, apis, fetch):
    apis.replies["/repos/acme/demo"] = 200, {}, {"stargazers_count": 0}
    assert fetch([{"repository": HUB, "stars": OLD}]).code == 0
    assert stars(machine)[0]["count"] == 0


FAILURES = {
    **{f"status {status}": (status, {}, {"stargazers_count": 1}) for status in (401, 403, 404, 429, 500)},
    **{f"count {count!r}": (200, {}, {"stargazers_count": count}) for count in (None, True, "1", 1.5, -1)},
    "no count": (200, {}, {}),
    "a list": (200, {}, []),
    "not JSON": (200, {}, b"<html>"),
    "cut short": (200, {"Content-Length": 99}, b'{"stargazers_count": 1}'),
    "no reply": None,
    "endless redirects": (301, {"Location": "/repos/acme/demo"}, b""),
}


@pytest.mark.parametrize("failure", FAILURES)
def test_a_failure_is_said_and_leaves_its_entries_alone(machine, apis, fetch, failure):
    apis.replies["/repos/acme/demo"] = FAILURES[failure]
    result = fetch([{"repository": HUB, "stars": OLD}, {"repository": HUB}, {"repository": LAB}])
    assert (result.code, result.out) == (1, "Counted the stars of 1 of 2 repositories.\n")
    assert result.err.startswith("github.com/acme/demo: ")
    old, none, new = stars(machine)
    assert (old, none, new["count"]) == (OLD, None, 5)


def test_a_silent_api_times_out(machine, apis, fetch, monkeypatch):
    done = threading.Event()
    monkeypatch.setattr(fetch_stars, "TIMEOUT", 0.1)
    apis.replies["/repos/acme/demo"] = lambda: done.wait(20) and None
    result = fetch([{"repository": HUB}])
    done.set()
    assert "timed out" in result.err and stars(machine) == [None]


def test_the_token_goes_to_the_github_api_alone(apis, fetch, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "a-token\n")
    apis.replies["/repos/acme/renamed"] = 301, {"Location": apis.github + "/repositories/1"}, b""
    apis.replies["/repos/acme/away"] = 301, {"Location": apis.gitlab + "/elsewhere"}, b""
    result = fetch([{"repository": f"https://github.com/acme/{name}"} for name in ("renamed", "away")])
    assert "1 of 2" in result.out and "a-token" not in result.text
    fetch([{"repository": LAB}])
    assert dict(apis.seen) == {
        **dict.fromkeys(["/repos/acme/renamed", "/repositories/1", "/repos/acme/away"], "Bearer a-token"),
        **dict.fromkeys(["/elsewhere", "/v4/projects/acme%2Fdemo"]),
    }


def test_a_malformed_token_is_not_printed(apis, fetch, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "hidden\nwords")
    result = fetch([{"repository": HUB}])
    assert result.code == 2 and "hidden" not in result.text and apis.seen == []


@pytest.mark.parametrize("text", ["", "[]", "{}", '{"servers": [1]}'])
def test_another_kind_of_file_is_left_alone(machine, fetch, text):
    result = fetch(text)
    assert result.code == 2 and "cannot read registry.json" in result.err
    assert machine.read("registry.json") == text


def test_the_site_builds_from_the_result(machine, apis):
    """The steps of the Pages workflow, on a copy."""
    machine.mkdir("tests")
    machine.env["no_proxy"] = "*"
    for name in (SCRIPT.name, "registry.json", "tests/fetch_stars.py", "tests/embed_registry.py"):
        shutil.copy(ROOT / name, machine.path(name))
    for step in (
        ["tests/fetch_stars.py", *apis.words[2:]],
        ["tests/embed_registry.py"],
        ["getmcp.py", "web", "--out", "site"],
    ):
        process = machine.spawn(*step, program=[sys.executable])
        assert (process.communicate()[1], process.returncode) == (b"", 0)
    assert '"stars":{"count":7,' in machine.read("getmcp.py")
    assert machine.path("site/index.html").exists()
