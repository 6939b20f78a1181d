"""The site hands out getmcp itself, and says in plain words what to do."""

import hashlib
import html
import json
import re
import shlex
import sys
import urllib.error
import urllib.request
from urllib.parse import unquote

import pytest
from support import SCRIPT, Machine, serving
from test_web import web

BASE = "https://example.com/mcp"
TEAM = {"mcpServers": {"github": {"command": "cat"}, "off": {"command": "true", "disabled": True}}}


def commands(page):
    return [
        html.unescape(code) for code in re.findall(r'class="command"><div class="code"><pre[^>]*><code>(.*?)<', page)
    ]


def text_of(path):
    return html.unescape(re.sub(r"<[^>]*>", "", path.read_text()))


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    machine = Machine(tmp_path_factory.mktemp("site"))
    machine.ok("web", "--out", "site", "--base-url", BASE + "/")
    return machine.path("site")


def test_the_script_is_there_byte_for_byte_with_its_digest(site):
    digest = hashlib.sha256(SCRIPT.read_bytes()).hexdigest()
    assert (site / "getmcp.py").read_bytes() == SCRIPT.read_bytes()
    assert (site / "getmcp.py.sha256").read_text() == f"{digest}  getmcp.py\n"
    assert digest in (site / "index.html").read_text()


@pytest.mark.parametrize("name, id", [("index.html", "github"), ("servers/time.html", "time")])
def test_a_page_gives_the_pipe_its_powershell_form_and_a_line_that_keeps_the_file(site, name, id):
    pipe, powershell, keep, plain = commands((site / name).read_text())[:4]
    assert pipe == f"curl -fsSL {BASE}/getmcp.py | python3 - add {id}"
    assert powershell == f"irm {BASE}/getmcp.py | python - add {id}"
    assert f"-o ~/.local/bin/getmcp {BASE}/getmcp.py" in keep
    assert plain == f"getmcp add {id}"


def test_a_teams_export_can_be_installed_from(machine):
    def answer(request):
        return 200, {}, machine.path("site" + request.path).read_bytes()

    with serving(answer) as url:
        for _ in range(2):  # the second run knows the first one's files
            said = machine.ok("web", "--out", "site", "--from", json.dumps(TEAM), "--base-url", url).err
        _, _, script, _, _, *words = shlex.split(commands(machine.read("site/servers/github.html"))[0])
        source = urllib.request.urlopen(script).read()
        with machine.spawn(*words, "-a", "cursor", program=[sys.executable], stdin=-1) as process:
            process.communicate(source)
    assert machine.servers() == {"github": {"command": "cat"}}
    assert "off is disabled" in said
    assert "About" not in machine.read("site/servers/github.html")


def test_someone_elses_script_is_not_overwritten(machine):
    machine.write("site/getmcp.py", "mine")
    assert "getmcp.py was not written by getmcp" in machine.run("web", "--out", "site", "--from", json.dumps(TEAM)).err


def test_from_a_pipe_there_is_no_source_to_hand_out(machine):
    words = ("web", "--out", "site", "--from", json.dumps(TEAM))
    with SCRIPT.open() as script:
        _, said = machine.spawn(*words, program=[sys.executable, "-"], stdin=script, text=True).communicate()
    assert "runs from a pipe" in said
    assert "ran from a pipe" in machine.read("site/index.html")
    assert not machine.path("site/getmcp.py").exists()


def test_a_served_site_uses_the_visitors_address_and_has_a_page_for_a_wrong_one(machine):
    with web(machine, "--from", json.dumps(TEAM), "--allow-host", "mcp.example") as client:
        headers = {"Host": "mcp.example", "X-Forwarded-Proto": "https"}
        page = urllib.request.urlopen(
            urllib.request.Request(client.url + "/servers/github.html", headers=headers)
        ).read()
        assert urllib.request.urlopen(client.url + "/getmcp.py").read() == SCRIPT.read_bytes()
        with pytest.raises(urllib.error.HTTPError) as missing:
            urllib.request.urlopen(client.url + "/servers/nope.html")
        assert b"There is no such page" in missing.value.read()
    assert commands(page.decode())[0] == (
        "curl -fsSL https://mcp.example/getmcp.py | python3 - add local.getmcp/github --registry https://mcp.example"
    )


@pytest.mark.parametrize(
    "id, said",
    [
        ("supabase", "to the URL's query"),
        ("sonarqube", "add the variable SONARQUBE_"),
        ("github", "Replace <GITHUB_PERSONAL_ACCESS_TOKEN> with your value. A personal access token, from GitHub's"),
        ("github", "Merge this into it"),
        ("linear", "To sign in from Codex, run: codex mcp login linear"),
        ("time", "schema: v1\nmcpServers:"),
    ],
)
def test_plain_words(site, id, said):
    assert said in text_of(site / f"servers/{id}.html")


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


@pytest.mark.parametrize(
    "query, first",
    [
        ("postgres server", "postgres"),
        ("Postgres MCP server", "postgres"),
        ("nextjs", "next-devtools"),
        ("Hugging Face", "hugging-face"),
        ("deprecated browser", "puppeteer"),
    ],
)
def test_search(machine, query, first):
    assert machine.ok("list", "--search", query, "--json").json["servers"][0]["id"] == first


def test_no_hits_names_the_filter(machine):
    assert "Without --category, 1 would" in machine.ok("list", "stripe", "--category", "database").err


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
    assert "not HTTPS" in machine.ok("web", "--out", "a", "--base-url", "http://example.com/mcp").err
    assert "not HTTPS" not in machine.ok("web", "--out", "b", "--base-url", "http://127.0.0.1:8000").err
