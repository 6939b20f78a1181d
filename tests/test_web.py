"""`getmcp web`: the static site, the registry API, and a team's own servers."""

import base64
import contextlib
import hashlib
import html
import http.client
import json
import re
import shlex
import sys
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from html.parser import HTMLParser
from urllib.parse import parse_qs, quote, unquote, urlsplit

import pytest
from support import CURSOR, GEMINI, ROOT, SCRIPT, Machine, serving

import getmcp

CATALOG = json.loads((ROOT / "registry.json").read_bytes())["servers"]
OFFICIAL = "io.modelcontextprotocol.registry/official"
DEMO = "/v0.1/servers/com.example%2Fdemo/versions"
BASE = "https://example.com/mcp"
TEAM = {"mcpServers": {"wiki": {"url": "https://wiki.example.com/mcp"}}}


def record(name="com.example/demo", version="1.0.0", fields=(), **status):
    remotes = [{"type": "streamable-http", "url": "https://mcp.example.com/mcp"}]
    server = {"name": name, "description": "A demo.", "version": version, "remotes": remotes, **dict(fields)}
    return {"server": server, "_meta": {OFFICIAL: {"status": "active", "updatedAt": "2026-01-01T00:00:00Z", **status}}}


RECORDS = [
    record(publishedAt="2026-01-01T00:00:00Z"),
    record(version="2.0.0+b1", publishedAt="2026-02-01T00:00:00Z", updatedAt="2026-02-01T00:00:00.123456789Z"),
    record("com.example/gone", status="deleted"),
    record("com.example/numbered", 2, {"description": 5}),
]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(path.read_bytes().decode())
        self.links = [attrs[key] for _, attrs in self.tags for key in ("href", "src") if key in attrs]

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.texts.append(data)


class Client:
    def __init__(self, url):
        self.url = url

    def ask(self, path, method="GET", **headers):
        with contextlib.closing(http.client.HTTPConnection(self.url[7:], timeout=30)) as connection:
            connection.request(method, path, headers=headers)
            reply = connection.getresponse()
            reply.body = reply.read()
            return reply

    def get(self, path):
        reply = self.ask(path)
        assert reply.status == 200, reply.body
        assert reply.headers.get_content_type() == "application/json", reply.body
        return json.loads(reply.body)

    def names(self, query):
        return [item["server"]["name"] for item in self.get("/v0.1/servers?" + query)["servers"]]


@contextlib.contextmanager
def web(machine, *words):
    with machine.spawn("web", "--port", "0", *words) as process:
        try:
            line = process.stdout.readline().decode()
            assert line, process.stderr.read()
            yield Client(re.search(r"http://127\.0\.0\.1:\d+", line)[0])
        finally:
            process.kill()
        assert b"Traceback" not in process.stderr.read()


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    machine = Machine(tmp_path_factory.mktemp("site"))
    machine.ok("web", "--out", "site", "--base-url", BASE + "/")
    return machine.path("site")


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    machine = Machine(tmp_path_factory.mktemp("api"))
    with web(machine, "--namespace", "org.example", "--registry", machine.write("records.json", RECORDS)) as client:
        yield client


def build(machine, source=TEAM):
    return machine.run("web", "--out", "site", "--from", machine.write("team.json", source))


# -- The static site


def test_every_server_and_app_is_listed(machine, site):
    assert {f"servers/{entry['id']}.html" for entry in CATALOG} <= set(Page(site / "index.html").links)
    assert {app.name for app in getmcp.get_apps(machine.host())} <= set(Page(site / "apps.html").texts)


@pytest.mark.parametrize("name", ["index.html", "apps.html", "servers/github.html"])
def test_links_are_relative_and_nothing_is_loaded_from_outside(site, name):
    for tag, attrs in Page(site / name).tags:
        link = urlsplit(attrs.get("href") or attrs.get("src") or "")
        if link.scheme:
            assert tag == "a" or link.scheme == "data"
        elif link.path:
            assert not link.path.startswith("/") and ((site / name).parent / link.path).is_file()


@pytest.mark.parametrize("id", ["github", "filesystem"])
def test_snippets_are_those_of_show(machine, site, id):
    texts = Page(site / f"servers/{id}.html").texts
    assert f"getmcp add {id}" in texts
    for app in getmcp.get_apps(machine.host()):
        shown = machine.run("show", id, "--app", app.id)
        assert shown.code or shown.out in texts, app.id


def test_install_links(machine):
    assert build(machine, {"mcpServers": {"demo": {"command": "npx", "args": ["a&b c", "??>>"]}}}).code == 0
    links = {urlsplit(link).scheme: urlsplit(link).query for link in Page(machine.path("site/servers/demo.html")).links}
    cursor, goose = parse_qs(links["cursor"]), parse_qs(links["goose"])
    assert json.loads(base64.b64decode(cursor["config"][0]))["args"] == goose["arg"] == ["a&b c", "??>>"]
    assert json.loads(unquote(links["vscode"])).items() >= {"name": "demo", "args": ["a&b c", "??>>"]}.items()


def test_a_registrys_text_stays_text(machine):
    text, link = "\"'></code></title><marquee onstart=x>{body}&amp;", "javascript:alert(1)"
    variable = {"name": "A", "description": text, "default": text, "choices": [text]}
    package = {"registryType": "npm", "identifier": "demo", "environmentVariables": [variable]}
    fields = {"title": text, "description": text, "websiteUrl": link, "repository": {"url": link}, "remotes": []}
    fields["packages"] = [{**package, "packageArguments": [{"value": text}]}, {"registryType": text}]
    fields["icons"] = [{"src": "https://example.com/icon.png"}]
    names = [text + "/x", "../../outside", "com.example/A", "com.example/a", "/con", "x/" + "y" * 300, "\u4e2d/\u6587"]
    records = [record(name, text, fields, status="deprecated", statusMessage=text) for name in names]
    own = {"id": "own", "name": text, "description": text, "categories": [text], "author": text, "setup": text}
    own.update(config={"command": text}, homepage='https://example.com/"><marquee>', via=text)
    files = machine.write("a.json", records), machine.write("b.json", {"servers": [own]})
    before = machine.snapshot().keys()
    machine.ok("web", "--out", "site", "--registry", files[0], "--registry", files[1])
    assert all(path.startswith(str(machine.path("site"))) for path in machine.snapshot().keys() - before)
    paths = [path for path in machine.path("site/servers").iterdir() if path.stem not in getmcp.get_server_ids()]
    assert len({path.name.lower() for path in paths}) == len(names) + 1
    for path in [*paths, machine.path("site/index.html")]:
        page = Page(path)
        assert re.fullmatch(r"[a-z0-9-]{1,200}\.html", path.name)
        assert path.stem != "con"
        assert text in page.texts
        assert not any(tag in ("marquee", "img") or "onstart" in attrs for tag, attrs in page.tags)
        assert link not in page.links


def test_a_rebuild_removes_only_its_own_stale_pages(machine):
    assert build(machine, {"mcpServers": {name: {"command": name} for name in ("old", "edited")}}).code == 0
    theirs = {"site/CNAME": "example.com", "site/servers/notes.html": "mine", "site/servers/empty.html": ""}
    theirs["site/servers/edited.html"] = "mine" + machine.read("site/servers/edited.html")
    theirs["site/servers/copy.html"] = machine.read("site/servers/old.html")
    for name, content in theirs.items():
        machine.write(name, content)
    assert build(machine).code == 0
    assert machine.path("site/servers/wiki.html").exists()
    assert not machine.path("site/servers/old.html").exists()
    assert {name: machine.read(name) for name in theirs} == theirs


@pytest.mark.parametrize(
    "name", ["site", "site/index.html", "site/style.css", "site/servers", "site/servers/wiki.html"]
)
def test_someone_elses_file_is_never_overwritten(machine, name):
    machine.write(name, "mine")
    result = build(machine)
    assert result.code == 1
    assert name in result.err
    assert machine.read(name) == "mine"


def test_a_link_is_not_written_through(machine):
    machine.mkdir("site")
    machine.path("site/index.html").symlink_to(machine.path("elsewhere"))
    assert build(machine).code == 1
    assert not machine.path("elsewhere").exists()


def test_a_registry_files_path_is_not_published(machine):
    entry = {**TEAM["mcpServers"]["wiki"], "headers": {"X-Team": "a"}}
    machine.write(
        "~/private/team.json", {"servers": [{"id": "wiki", "name": "Wiki", "description": "-", "config": entry}]}
    )
    machine.ok("web", "--out", "site", "--registry", machine.path("~/private/team.json"))
    assert str(machine.home) not in machine.read("site/servers/wiki.html") + machine.read("site/index.html")


# -- The API


def test_the_server_has_the_same_pages(api, site):
    for path, kind in {
        "apps.html": "text/html",
        "style.css": "text/css",
        "site.js": "text/javascript",
    }.items():
        reply = api.ask("/" + path)
        assert reply.headers.get_content_type() == kind
        assert (site / path).read_bytes().startswith(reply.body)
    assert b"com.example/demo" in api.ask("/?q=demo").body


@pytest.mark.parametrize("search", ["", "GIT"])
def test_paging_as_vs_code_does_it(api, search):
    """It does not encode the cursor, and sends the search with the first page only."""
    pages = [api.get(f"/v0.1/servers?limit=2&version=latest&search={search}")]
    while cursor := pages[-1]["metadata"].get("nextCursor"):
        assert quote(cursor, safe="") == cursor
        pages.append(api.get(f"/v0.1/servers?limit=2&version=latest&cursor={cursor}"))
    names = ["com.example/demo", "com.example/numbered", *(f"org.example/{entry['id']}" for entry in CATALOG)]
    records = [item for page in pages for item in page["servers"]]
    assert [item["server"]["name"] for item in records] == sorted(name for name in names if search.lower() in name)
    assert all(page["metadata"]["count"] == len(page["servers"]) for page in pages)
    for item in records:
        assert isinstance(item["_meta"], dict)
        assert all(item["server"][key] and isinstance(item["server"][key], str) for key in ("description", "version"))


@pytest.mark.parametrize(
    "query, names",
    [
        ("", "demo demo numbered"),
        ("version=1.0.0", "demo"),
        ("include_deleted=true", "demo demo gone numbered"),
        ("updated_since=2025-01-01T00:00:00Z", "demo demo gone numbered"),
        ("updated_since=2026-01-01T01:00:00%2B01:00", "demo"),
    ],
)
def test_filters(api, query, names):
    assert api.names("search=com.example&" + query) == [f"com.example/{name}" for name in names.split()]


def test_a_page_has_30_records_by_default(api):
    assert len(api.names("")) == 30
    assert api.names("search=nothing-like-it") == []


def test_versions(api):
    assert [item["server"]["version"] for item in api.get(DEMO)["servers"]] == ["2.0.0+b1", "1.0.0"]
    for version, number in {"latest": 1, "2.0.0%2Bb1": 1, "1.0.0": 0}.items():
        found = api.get(f"{DEMO}/{version}")
        assert (found["server"], found["_meta"][OFFICIAL]["isLatest"]) == (RECORDS[number]["server"], bool(number))
    gone = api.get("/v0.1/servers/com.example%2Fgone/versions/1.0.0?include_deleted=true")
    assert gone["_meta"][OFFICIAL]["status"] == "deleted"


BAD = {
    400: ["?cursor=%00", "?updated_since=today", "?updated_since=2026-01-01", "?updated_since=2026-01-01T00:00:00Z%23x"]
    + ["?updated_since=2026-13-01T00:00:00Z", "?updated_since=2026-01-01T00:00:00Z&include_deleted=false"],
    404: ["/com.example%2Fnone/versions", "/com.example%2Fdemo/versions/3", "/com.example%2Fgone/versions/latest"]
    + ["/com.example%2Fdemo", "/%ff/versions"],
    422: ["?limit=0", "?limit=101", "?limit=-1", "?limit=x"],
}


@pytest.mark.parametrize("status, rest", [(status, rest) for status in BAD for rest in BAD[status]])
def test_a_bad_request_gets_both_error_shapes(api, status, rest):
    reply = api.ask("/v0.1/servers" + rest)
    problem = json.loads(reply.body)
    assert reply.status == problem["status"] == status
    assert problem["title"]
    assert problem["detail"]
    assert problem["error"]


@pytest.mark.parametrize(
    "path", ["/records.json", "/../project/records.json", "/servers/../records.json", "/v0/servers"]
)
def test_nothing_else_is_served(api, path):
    assert api.ask(path).status == 404


@pytest.mark.parametrize("method", ["POST", "PUT", "PATCH", "DELETE"])
def test_it_is_read_only(api, method):
    assert api.ask(DEMO + "/1.0.0", method).status == 405


@pytest.mark.parametrize("method", ["GET", "HEAD", "OPTIONS"])
def test_cors_as_copilot_needs_it(api, method):
    for path in ("/v0.1/servers", DEMO + "/latest", DEMO + "/3"):
        reply = api.ask(path, method, Origin="https://example.com", Host="registry.example.com")
        allowed = [reply.headers[f"Access-Control-Allow-{name}"] for name in ("Origin", "Methods", "Headers")]
        assert allowed == ["*", "GET, OPTIONS", "Authorization, Content-Type"]
        assert reply.status < 300 or path.endswith("/3")


def test_50_parallel_clients_get_whole_answers(api):
    paths = ["/v0.1/servers?limit=100", "/servers/github.html"]
    with ThreadPoolExecutor(50) as pool:
        bodies = list(pool.map(lambda path: api.ask(path).body, paths * 25))
    assert bodies == [api.ask(path).body for path in paths] * 25


def test_a_port_in_use(machine, api):
    result = machine.run("web", "--port", urlsplit(api.url).port)
    assert result.code == 1
    assert "--port" in result.err


def sample(item):
    value = {"number": "7", "boolean": "true"}.get(item.get("format"), f"https://example.com/{item['name']}/")
    return item.get("choices", [value])[0]


@pytest.mark.parametrize("entry", CATALOG, ids=lambda entry: entry["id"])
def test_installing_from_the_api_equals_the_catalog(machine, api, entry):
    for via, way in {entry["via"]: entry, **entry.get("alternatives", {})}.items():
        words = ["--via", via, "--app", way.get("apps", ["vscode"])[0], "--yes", "--dry-run"]
        words += [f"--set={item['name']}={sample(item)}" for item in way.get("inputs", ())]
        ours = machine.ok("add", entry["id"], *words)
        served = machine.ok("add", f"org.example/{entry['id']}", "--registry", api.url, *words)
        assert served.out == ours.out
        assert entry["id"] in ours.out


# -- A team's own servers

PRIVATE = {
    "local": {
        "command": "demo",
        "args": ["--api-key", "hush-01-aaaa", "--token=hush-02-aaaa", "postgres://me:hush-03-aaaa@db/app"],
        "env": {"API_KEY": "hush-04-aaaa", "MODE": "fast", "OTHER_TOKEN": "${OTHER_TOKEN:-hush-05-aaaa}"},
        "description": "Log in with hush-04-aaaa",
    },
    "remote": {
        "url": "https://mcp.example.com/mcp?api_key=hush-06-aaaa",
        "headers": {"Authorization": "Bearer hush-07-aaaa", "Cookie": "id=hush-08-aaaa", "X-Zone": "${ZONE}"},
        "extras": {"cursor": {"auth": {"CLIENT_SECRET": "hush-09-aaaa"}}},
        "note": "hush-10-aaaa",
    },
    "wiki": {"command": "npx", "args": ["-y", "wiki@1.0.0"], "env": {"WIKI_TOKEN": "hush-11-aaaa"}, "timeout": 5000},
}


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    machine = Machine(tmp_path_factory.mktemp("team"))
    machine.env["ZONE"] = "hush-12-aaaa"
    manifest = machine.write(".getmcp.json", {"version": 1, "mcpServers": PRIVATE})
    allowed = ["--allow-host", "Team.example.com", "--allow-origin", "https://ide.example.com"]
    with web(machine, "--from", manifest, "--namespace", "org.example", *allowed) as client:
        yield client


def test_only_the_teams_servers_and_none_of_their_secrets(team):
    assert team.names("") == [f"org.example/{name}" for name in PRIVATE]
    for path in ("/", "/v0.1/servers", *(f"/servers/{name}.html" for name in PRIVATE)):
        reply = team.ask(path)
        assert reply.status == 200
        assert re.findall(rb"hush-\d+", reply.body) == []


def test_a_teams_secret_becomes_an_input(machine, team):
    words = ["add", "org.example/wiki", "--registry", team.url, "--app", "gemini-cli"]
    assert "--set WIKI_TOKEN=" in machine.run(*words).err
    machine.ok(*words, "--set", "WIKI_TOKEN=mine")
    assert machine.json(GEMINI)["mcpServers"]["wiki"] == {
        **PRIVATE["wiki"],
        "env": {"WIKI_TOKEN": "mine"},
    }


def test_an_apps_flagged_secrets_are_not_published(machine):
    package = {
        "registryType": "npm",
        "identifier": "demo",
        "environmentVariables": [{"name": "LOGIN", "isSecret": True}],
    }
    machine.write("server.json", record(fields={"remotes": [], "packages": [package]}))
    machine.ok("add", "--from", "server.json", "--app", "cursor", "--set", "LOGIN=hush-13-aaaa")
    for source in ("cursor", machine.path(CURSOR)):
        machine.ok("web", "--from", source, "--out", "site")
        assert "hush" not in machine.read("site/servers/demo.html"), source


@pytest.mark.parametrize(
    "host, status",
    [
        ("localhost:1", 200),
        ("[::1]:1", 200),
        ("team.example.com", 200),
        ("example.com", 403),
        ("localhost.example.com", 403),
        ("", 403),
    ],
)
def test_a_foreign_host_is_rejected(team, host, status):
    assert [team.ask(path, Host=host).status for path in ("/", "/v0.1/servers")] == [status] * 2


@pytest.mark.parametrize("method", ["GET", "OPTIONS"])
def test_only_a_named_origin_may_read(team, method):
    for origin, allowed in {"https://example.com": False, "null": False, "https://ide.example.com": True}.items():
        reply = team.ask("/v0.1/servers", method, Origin=origin)
        assert reply.headers["Access-Control-Allow-Origin"] == (origin if allowed else None)


# -- The site hands out getmcp itself


WITH_ONE_OFF = {"mcpServers": {"github": {"command": "cat"}, "off": {"command": "true", "disabled": True}}}


def commands(page):
    return [
        html.unescape(code) for code in re.findall(r'class="command"><div class="code"><pre[^>]*><code>(.*?)<', page)
    ]


def test_the_script_is_there_byte_for_byte_with_its_digest(site):
    digest = hashlib.sha256(SCRIPT.read_bytes()).hexdigest()
    assert (site / "getmcp.py").read_bytes() == SCRIPT.read_bytes()
    assert (site / "getmcp.py.sha256").read_text() == f"{digest}  getmcp.py\n"
    assert digest in (site / "index.html").read_text()


@pytest.mark.parametrize("name, id", [("index.html", "github"), ("servers/time.html", "time")])
def test_a_page_gives_the_pipe_its_powershell_form_and_a_line_that_keeps_the_file(site, name, id):
    pipe, powershell, keep, path, plain = commands((site / name).read_text())[:5]
    assert pipe == f"curl -fsSL {BASE}/getmcp.py | python3 - add {id}"
    assert powershell == f"irm {BASE}/getmcp.py | python - add {id}"
    assert f"-o ~/.local/bin/getmcp {BASE}/getmcp.py" in keep
    assert path == 'export PATH="$HOME/.local/bin:$PATH"'
    assert plain == f"getmcp add {id}"


def test_other_ways_need_no_getmcp_installed(site):
    lines = commands((site / "servers/github.html").read_text())
    assert f"curl -fsSL {BASE}/getmcp.py | python3 - add github --via docker" in lines
    assert f"irm {BASE}/getmcp.py | python - add github --via docker" in lines


def test_a_teams_export_can_be_installed_from(machine):
    def answer(request):
        return 200, {}, machine.path("site" + request.path).read_bytes()

    with serving(answer) as url:
        for _ in range(2):  # the second run knows the first one's files
            said = machine.ok("web", "--out", "site", "--from", json.dumps(WITH_ONE_OFF), "--base-url", url).err
        _, _, script, _, _, *words = shlex.split(commands(machine.read("site/servers/github.html"))[0])
        source = urllib.request.urlopen(script).read()
        with machine.spawn(*words, "-a", "cursor", program=[sys.executable], stdin=-1) as process:
            process.communicate(source)
    assert machine.servers() == {"github": {"command": "cat"}}
    assert "off is disabled" in said
    assert "About" not in machine.read("site/servers/github.html")


def test_someone_elses_script_is_not_overwritten(machine):
    machine.write("site/getmcp.py", "mine")
    assert (
        "getmcp.py was not written by getmcp"
        in machine.run("web", "--out", "site", "--from", json.dumps(WITH_ONE_OFF)).err
    )


def test_from_a_pipe_there_is_no_source_to_hand_out(machine):
    words = ("web", "--out", "site", "--from", json.dumps(WITH_ONE_OFF))
    with SCRIPT.open() as script:
        _, said = machine.spawn(*words, program=[sys.executable, "-"], stdin=script, text=True).communicate()
    assert "runs from a pipe" in said
    assert "ran from a pipe" in machine.read("site/index.html")
    assert not machine.path("site/getmcp.py").exists()


def test_a_served_site_uses_the_visitors_address_and_has_a_page_for_a_wrong_one(machine):
    with web(machine, "--from", json.dumps(WITH_ONE_OFF), "--allow-host", "mcp.example") as client:
        headers = {"Host": "mcp.example", "X-Forwarded-Proto": "https"}
        page = urllib.request.urlopen(
            urllib.request.Request(client.url + "/servers/github.html", headers=headers)
        ).read()
        assert urllib.request.urlopen(client.url + "/getmcp.py").read() == SCRIPT.read_bytes()
        with pytest.raises(urllib.error.HTTPError) as missing:
            urllib.request.urlopen(client.url + "/servers/nope.html")
        with missing.value as reply:
            assert b"There is no such page" in reply.read()
    assert commands(page.decode())[0] == (
        "curl -fsSL https://mcp.example/getmcp.py | python3 - add local.getmcp/github --registry https://mcp.example"
    )


# -- What the site tells its readers


def text_of(path):
    return html.unescape(re.sub(r"<[^>]*>", "", path.read_text()))


@pytest.mark.parametrize(
    "id, said",
    [
        ("filesystem", "Copy as path"),
        ("github", "still has <GITHUB_PERSONAL_ACCESS_TOKEN>"),
        ("github", "A personal access token, from GitHub's"),
        ("github", "Paste this into a terminal"),
        ("github", "paste this into PowerShell"),
        ("linear", "To sign in from Codex, run: codex mcp login linear"),
        ("time", "schema: v1\nmcpServers:"),
    ],
)
def test_plain_words(site, id, said):
    assert said in text_of(site / f"servers/{id}.html")


def between(site, id, start, end):
    """The text of a part of a server's page."""
    markup = (site / f"servers/{id}.html").read_text().partition(start)[2].partition(end)[0]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


def test_a_page_says_what_its_server_needs(site):
    needs = {"npx": "Node.js", "uvx": "uv", "uv": "uv", "docker": "Docker"}
    for entry in CATALOG:
        if command := entry["config"].get("command"):
            assert needs[command] in between(site, entry["id"], "What it needs</h2>", "<h2>"), entry["id"]


def test_the_steps_for_claude_desktop_are_in_order(site):
    steps = between(site, "filesystem", 'data-app="claude-desktop"', "</details>")
    parts = ["Install Node.js", "Edit Config", "claude_desktop_config.json", "quit it fully", "put the entry"]
    parts += ["still has <FOLDER>", "Save the file", "start it again", "Connectors"]
    assert [part for part in parts if part not in steps] == []
    assert sorted(parts, key=steps.index) == parts


@pytest.mark.parametrize(
    "id, said", [("time", "Every app."), ("filesystem", "Every app."), ("figma", "Every app but Claude Desktop.")]
)
def test_runs_in(site, id, said):
    assert between(site, id, "Runs in</h2>", "</aside>") == said


def test_the_app_picker_is_sorted(machine, site):
    names = re.findall(r"<option [^>]*>([^<]*)", (site / "servers/time.html").read_text())
    assert names == sorted((app.name for app in getmcp.get_apps(machine.host())), key=str.lower)


def test_the_apps_page_explains_each_kind_of_evidence(site):
    explanation, _, table = (site / "apps.html").read_text().lower().partition("<table>")
    kinds = set(re.findall(r">([a-z ]+?)(?: \([^<]*)?</td></tr>", table))
    assert len(kinds) == 4
    assert [kind for kind in kinds if kind not in " ".join(explanation.split())] == []


@pytest.mark.parametrize("name, about", [("index.html", "An MCP server gives"), ("servers/filesystem.html", "Read, ")])
def test_a_page_has_an_icon_and_a_description(site, name, about):
    tags = {
        attrs.get("rel") or attrs.get("name") or attrs.get("property"): attrs for _, attrs in Page(site / name).tags
    }
    assert tags["icon"]["href"].startswith("data:image/")
    assert tags["description"]["content"].startswith(about)
    assert tags["og:description"]["content"] == tags["description"]["content"]


def test_the_links_of_the_404_page_work_at_any_depth(site):
    links = [link for link in Page(site / "404.html").links if not link.startswith(("#", "data:"))]
    assert set(links) == {f"/mcp/{name}" for name in ("index.html", "apps.html", "style.css", "site.js")}


def test_a_deprecated_server_links_to_its_successor(site):
    assert '<a href="dbhub.html">getmcp add dbhub</a>' in (site / "servers/postgres.html").read_text()


def test_no_install_link_carries_a_placeholder(machine, site):
    links = set()
    for id in ("github", "filesystem", "sonarqube"):
        links.update(
            map(html.unescape, re.findall(r'class="button" href="([^"]+)"', (site / f"servers/{id}.html").read_text()))
        )
    asking = [link for link in links if link.startswith("vscode:") and "${input:" in unquote(link)]
    assert len(asking) >= 3
    for link in links:
        if not link.startswith("goose:"):  # which asks for its variables
            assert "placeholder" not in machine.ok("add", link, "-a", "vscode", "--dry-run").err


def test_the_order_by_stars_is_offered_only_with_counts(machine, site):
    assert "stars</option>" not in (site / "index.html").read_text()
    entry = {"id": "acme", "name": "A", "description": "d", "config": {"command": "cat"}}
    stars = {"count": 1234, "date": "2026-01-02"}
    machine.write("more.json", {"version": 1, "servers": [{**entry, "stars": stars}]})
    with web(machine, "--registry", "more.json") as client:
        page = urllib.request.urlopen(client.url).read().decode()
    assert "By repository stars" in page
    assert "1,234 stars" in page


def test_every_input_that_the_api_serves_has_a_description(machine):
    package = {"registryType": "npm", "identifier": "x", "environmentVariables": [{"name": "KEY"}]}
    machine.write("records.json", {"name": "com.example/x", "version": "1", "packages": [package]})
    with web(machine, "--registry", "records.json") as client:
        record = json.load(urllib.request.urlopen(client.url + "/v0.1/servers/com.example%2Fx/versions/latest"))
    assert record["server"]["packages"][0]["environmentVariables"] == [{"name": "KEY", "description": "KEY"}]


def test_a_public_address_without_https_gets_a_warning(machine):
    words = ("web", "--from", json.dumps(TEAM), "--base-url")
    assert "not HTTPS" in machine.ok(*words, "http://example.com/mcp", "--out", "a").err
    assert "not HTTPS" not in machine.ok(*words, "http://127.0.0.1:8000", "--out", "b").err


# -- Search. The page follows the same rules, as interop/test_site.py checks.


def found(machine, query):
    return [entry["id"] for entry in machine.run("list", "--search", query, "--json").json["servers"]]


@pytest.mark.parametrize(
    "query, first",
    [
        ("@playwright/mcp", "playwright"),
        ("mcp-server-git", "git"),
        ("@modelcontextprotocol/server-filesystem", "filesystem"),
        ("my files", "filesystem"),
        ("access to a folder", "filesystem"),
        ("Postgres MCP server", "postgres"),
    ],
)
def test_search_takes_packages_and_everyday_words(machine, query, first):
    assert found(machine, query)[:1] == [first]


@pytest.mark.parametrize("query, id", [("databases", "postgres"), ("repositories", "git"), ("searches", "exa")])
def test_search_takes_plurals(machine, query, id):
    assert id in found(machine, query)


def test_a_plural_is_not_cut_into_another_word(machine):
    assert "puppeteer" in found(machine, "fill")
    assert "puppeteer" not in found(machine, "files")


@pytest.mark.parametrize("query, app", [("Cursor", "cursor"), ("VS Code", "vscode"), ("claude", "claude-desktop")])
def test_an_apps_name_leads_to_that_app(machine, query, app):
    assert f"--app {app}" in machine.run("list", "--search", query).text
