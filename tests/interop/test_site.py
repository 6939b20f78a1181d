"""The directory in headless Chromium, and the API against the official schemas."""

import json
import mimetypes
import re
import shutil
import time
import urllib.request
from urllib.parse import parse_qs, quote, urlsplit

import pytest
import yaml
from jsonschema import Draft7Validator, Draft202012Validator
from playwright.sync_api import expect, sync_playwright
from support import DATA, ROOT, Machine, serving

CHROMIUM = shutil.which("chromium")  # now, while PATH is still the user's
QUIET = [
    *("--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-proxy-server"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
CATALOG = json.loads((ROOT / "registry.json").read_bytes())["servers"]


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    assert CHROMIUM, "chromium is not on PATH"
    env = Machine(tmp_path_factory.mktemp("browser")).env
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET, env=env)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    machine = Machine(tmp_path_factory.mktemp("site"))
    machine.ok("web", "--out", "site")
    return machine.path("site")


@pytest.fixture(params=["file", "sub-path"])
def base(request, site):
    def answer(request):
        path = site / urlsplit(request.path).path.removeprefix("/team/mcp/")
        if not (site in path.parents and path.is_file()):
            return 404, {}, b""
        return 200, {"Content-Type": mimetypes.guess_type(path)[0]}, path.read_bytes()

    with serving(answer) as url:
        yield site.as_uri() + "/" if request.param == "file" else url + "/team/mcp/"


@pytest.fixture
def visit(browser):
    """Opens the home page. Afterwards, nothing outside the site was asked for and no script failed."""
    contexts, problems = [], []

    def visit(base, **options):
        contexts.append(browser.new_context(permissions=["clipboard-read", "clipboard-write"], **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(15000)
        page.on("request", lambda request: request.url.startswith(base) or problems.append(request.url))
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        page.goto(base + "index.html")
        return page

    yield visit
    for context in contexts:
        context.close()
    assert not problems


def shown(page):
    return page.locator("[data-id]:visible").evaluate_all("cards => cards.map(card => card.dataset.id)")


def test_search_and_filters_live_in_the_url(visit, base):
    page = visit(base)
    assert len(shown(page)) == len(CATALOG)
    page.keyboard.type("/GIT")
    assert shown(page)[0] == "git"
    assert "github" in shown(page)
    assert "memory" not in shown(page)
    page.get_by_role("searchbox").fill("")
    page.get_by_label("category").select_option("database")
    assert set(shown(page)) == {entry["id"] for entry in CATALOG if "database" in entry["categories"]}
    page.get_by_label("transport").select_option("stdio")
    page.get_by_label("runtime").select_option("python")
    page.get_by_role("searchbox").fill("sql")
    found, state = shown(page), {"q": ["sql"], "category": ["database"], "transport": ["stdio"], "runtime": ["python"]}
    assert found
    assert parse_qs(urlsplit(page.url).query) == state
    page.reload()
    assert shown(page) == found
    page.locator("[data-id] a").first.click()
    page.wait_for_url("**/servers/*")
    page.go_back()
    assert shown(page) == found
    page.get_by_role("searchbox").fill("<b>nothing like it")
    assert shown(page) == []
    expect(page.get_by_role("status")).to_contain_text("No server")


def test_pick_an_app_and_copy(machine, visit, base):
    def copied():
        page.locator("[data-app]:visible").get_by_role("button").click()
        expect(page.locator("[data-app]:visible").get_by_role("button")).to_have_text("Copied")
        return page.evaluate("navigator.clipboard.readText()")

    page = visit(base)
    page.locator("[data-id=github] a").click()
    for app in ("claude-desktop", "vscode", "goose", "zed", "codex"):
        page.get_by_role("combobox").select_option(app)
        assert copied() == machine.ok("show", "github", "--app", app).out
    page.get_by_role("link", name="Servers", exact=True).click()
    page.locator("[data-id=filesystem] a").click()
    expect(page.get_by_role("combobox")).to_have_value("codex")
    expect(page.locator("[data-app]:visible")).to_contain_text("~/.codex/config.toml")
    assert copied() == machine.ok("show", "filesystem", "--app", "codex").out


def test_the_picker_and_the_snippet_agree_after_back(visit, base):
    page = visit(base)
    page.locator("[data-id=github] a").click()
    page.get_by_role("combobox").select_option("codex")
    page.get_by_role("link", name="Servers", exact=True).click()
    page.locator("[data-id=filesystem] a").click()
    page.get_by_role("combobox").select_option("goose")
    page.go_back()
    page.go_back()
    assert page.url.endswith("/github.html")
    expect(page.get_by_role("combobox")).to_have_value("goose")
    expect(page.locator("[data-app]:visible")).to_have_attribute("data-app", "goose")
    assert "github" in yaml.safe_load(page.locator("[data-app]:visible pre").text_content())["extensions"]


def test_search_takes_what_people_type(visit, site):
    page = visit(site.as_uri() + "/")
    for query, first in [
        ("postgres server", "postgres"),
        ("Postgres MCP server", "postgres"),
        ("nextjs", "next-devtools"),
        ("Next.js", "next-devtools"),
    ]:
        page.get_by_role("searchbox").fill(query)
        assert shown(page)[:1] == [first], query
    page.get_by_role("searchbox").fill("web-scraping")
    assert set(shown(page)) >= {entry["id"] for entry in CATALOG if "web-scraping" in entry["categories"]} != set()


def test_no_hits_offers_a_way_out(visit, site):
    page = visit(site.as_uri() + "/")
    page.get_by_label("category").select_option("database")
    page.get_by_role("searchbox").fill("nextjs")
    assert shown(page) == []
    page.get_by_role("button", name="Show the 1 without the filters").click()
    assert shown(page) == ["next-devtools"]
    expect(page.get_by_role("searchbox")).to_be_focused()
    page.get_by_label("category").select_option("database")
    page.get_by_role("searchbox").fill("zzzzz")
    page.get_by_role("button", name="Show all").click()
    assert len(shown(page)) == len(CATALOG)
    expect(page.locator("button:visible", has_text="Show")).to_have_count(0)


def test_a_filter_leads_to_the_snippet_of_the_alternative_that_it_found(visit, site):
    page = visit(site.as_uri() + "/")
    page.get_by_label("runtime").select_option("docker")
    page.locator("[data-id=github] a").click()
    expect(page.locator("h3:target")).to_have_text("docker")
    expect(page.locator("h3:target")).to_be_in_viewport()
    page.get_by_role("combobox").select_option("cursor")
    by_hand = page.locator("h3:target ~ details").first
    by_hand.get_by_text("Configure it by hand").click()
    server = json.loads(by_hand.locator("pre:visible").text_content())["mcpServers"]["github"]
    config = next(entry for entry in CATALOG if entry["id"] == "github")["alternatives"]["docker"]["config"]
    assert (server["command"], server["args"]) == ("docker", config["args"])


def test_show_more_counts_keeps_the_focus_and_survives_back(machine, visit):
    entry = {"name": "Filler", "description": "One of many.", "config": {"command": "demo"}}
    registry = machine.write("many.json", {"servers": [{"id": f"filler-{n:03}", **entry} for n in range(130)]})
    machine.ok("web", "--out", "site", "--registry", registry)
    page, total = visit(machine.path("site").as_uri() + "/"), 130 + len(CATALOG)
    first = len(shown(page))
    assert first < total
    expect(page.get_by_role("status")).to_have_text(f"{total} of {total} servers; the first {first} are shown")
    page.get_by_role("button", name="Show more").press("Enter")
    assert len(set(shown(page))) == total
    expect(page.get_by_role("status")).to_have_text(f"{total} of {total} servers")
    expect(page.get_by_role("button", name="Show more")).to_be_hidden()
    expect(page.locator("[data-id] a").nth(first)).to_be_focused()
    page.keyboard.press("Enter")
    page.wait_for_url("**/servers/*")
    page.go_back()
    expect(page.locator("[data-id]:visible")).to_have_count(total)


def test_a_failed_copy_does_not_say_copied(visit, site):
    page = visit(site.as_uri() + "/")
    page.evaluate("""() => {
        navigator.clipboard.writeText = () => Promise.reject(new DOMException("", "NotAllowedError"));
        document.execCommand = () => false;
    }""")
    block = page.locator(".code").first
    block.get_by_role("button").click()
    expect(block.get_by_role("button")).to_contain_text("copy it yourself")
    assert page.evaluate("getSelection().toString()") == block.locator("code").text_content()


@pytest.mark.parametrize("name", ["index.html", "servers/github.html"])
def test_on_a_phone_copy_does_not_cover_the_command(visit, site, name):
    page = visit(site.as_uri() + "/", viewport={"width": 360, "height": 740})
    page.goto((site / name).as_uri())
    blocks = page.locator(".code:visible").all()
    assert blocks
    for block in blocks:
        text, button = block.locator("pre").bounding_box(), block.get_by_role("button").bounding_box()
        assert button["y"] >= text["y"] + text["height"] - 1


def test_readable_without_javascript(machine, visit, base):
    page = visit(base, java_script_enabled=False)
    expect(page.locator("[data-id]:visible")).to_have_count(len(CATALOG))
    page.locator("[data-id=github] a").click()
    page.locator("[data-app=zed] summary").click()
    snippet = page.locator("[data-app=zed] pre")
    assert snippet.is_visible() and snippet.text_content() == machine.ok("show", "github", "--app", "zed").out
    expect(page.locator("button:visible, select:visible")).to_have_count(0)


@pytest.mark.parametrize("name", ["index.html", "apps.html", "servers/github.html"])
def test_a_phone_needs_no_sideways_scrolling(visit, site, name):
    page = visit(site.as_uri() + "/", viewport={"width": 360, "height": 740})
    page.goto((site / name).as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_the_site_of_the_real_records(machine, visit):
    start = time.monotonic()
    machine.ok("web", "--out", "site", "--registry", DATA / "registry/api/records.jsonl")
    print(f"built in {time.monotonic() - start:.1f} s")
    assert len(list(machine.path("site/servers").iterdir())) == 1706 + len(CATALOG)
    page = visit(machine.path("site").as_uri() + "/")
    first = len(shown(page))
    page.get_by_role("button", name="Show more").click()
    assert len(shown(page)) > first
    timed = """box => {
        const start = performance.now();
        box.value = "a"; box.dispatchEvent(new Event("input", {bubbles: true})); document.body.offsetHeight;
        return performance.now() - start;
    }"""
    print(f"one key, with layout: {page.get_by_role('searchbox').evaluate(timed):.0f} ms")
    page.get_by_role("searchbox").fill("0nork/0nmcp")
    assert shown(page) == ["io.github.0nork/0nMCP"]
    page.locator("[data-id] a").click()
    expect(page.get_by_role("main")).to_contain_text("getmcp add io.github.0nork/0nMCP")


TEAM = {
    "Team Wiki": {"url": "https://wiki.example.com/mcp?token=abcd1234", "headers": {"X-Zone": "${ZONE}"}},
    "own": {"command": "./server", "description": "A long story. " * 20},
    "boxed": {"command": "docker", "args": ["run", "-i", "-e", "KEY", "acme/demo:1"], "env": {"KEY": "abcd1234"}},
    "fresh": {"command": "uvx", "args": ["demo@latest", "--port", "${PORT:-80}", ""]},
}


@pytest.mark.parametrize("source", ["catalog", "team"])
def test_replies_follow_the_official_schemas(machine, source):
    def get(path, shape):
        with urllib.request.urlopen(f"{url}/v0.1/servers{path}") as reply:
            data = json.load(reply)
        Draft202012Validator({**openapi, "$ref": f"#/components/schemas/{shape}"}).validate(data)
        return data

    openapi = yaml.safe_load((DATA / "registry/schema/openapi.yaml").read_bytes())
    schema = Draft7Validator(json.loads((DATA / "registry/schema/server.schema.2025-12-11.json").read_bytes()))
    words = ["--from", machine.write("team.json", {"mcpServers": TEAM})] if source == "team" else []
    with machine.spawn("web", "--port", "0", *words) as process:
        try:
            url = re.search(r"http://[\d.:]+", process.stdout.readline().decode())[0]
            records = get("?limit=100", "ServerList")["servers"]
            assert len(records) == len(TEAM if words else CATALOG)
            for record in records:
                schema.validate(record["server"])
                versions = f"/{quote(record['server']['name'], safe='')}/versions"
                assert (
                    get(versions, "ServerList")["servers"] == [get(versions + "/latest", "ServerResponse")] == [record]
                )
        finally:
            process.kill()
