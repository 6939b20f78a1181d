"""The directory in headless Chromium, and the API against the official schemas."""

import json
import mimetypes
import re
import shlex
import shutil
import sys
import time
import urllib.request
from urllib.parse import parse_qs, quote, urlsplit

import pytest
import tomllib
import yaml
from jsonschema import Draft7Validator, Draft202012Validator
from playwright.sync_api import expect, sync_playwright
from support import DATA, DESKTOP, ROOT, TOOLS, Machine, Terminal, serving

CHROMIUM = shutil.which("chromium")  # now, while PATH is still the user's
QUIET = [
    *("--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-proxy-server"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
CATALOG = json.loads((ROOT / "registry.json").read_bytes())["servers"]
POWERSHELL = TOOLS / "launchers/powershell/bin/pwsh"
PHONE = {"width": 320, "height": 568}
PAGES = ["index.html", "apps.html", "servers/github.html"]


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


@pytest.fixture
def hosted(site):
    """The site's address under a sub-path."""

    def answer(request):
        path = site / urlsplit(request.path).path.removeprefix("/team/mcp/")
        if not (site in path.parents and path.is_file()):
            return 404, {}, b""
        return 200, {"Content-Type": mimetypes.guess_type(path)[0]}, path.read_bytes()

    with serving(answer) as url:
        yield url + "/team/mcp/"


@pytest.fixture(params=["file", "sub-path"])
def base(request, site, hosted):
    return site.as_uri() + "/" if request.param == "file" else hosted


@pytest.fixture
def visit(browser):
    """Opens a page of the site. Afterwards, nothing outside the site was asked for and no script failed."""
    contexts, problems = [], []

    def visit(base, name="index.html", **options):
        contexts.append(browser.new_context(permissions=["clipboard-read", "clipboard-write"], **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(15000)
        page.on("request", lambda request: request.url.startswith(base) or problems.append(request.url))
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        page.goto(base + name)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert not problems


def shown(page):
    return page.locator(".cards li:visible").evaluate_all("cards => cards.map(card => card.dataset.id)")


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
    page.locator(".cards a").first.click()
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
    by_hand = page.locator("h3:target ~ details").last
    by_hand.get_by_text("Set it up by hand").click()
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
    expect(page.locator(".cards a").nth(first)).to_be_focused()
    page.keyboard.press("Enter")
    page.wait_for_url("**/servers/*")
    page.go_back()
    expect(page.locator(".cards li:visible")).to_have_count(total)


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


@pytest.mark.parametrize("width", [320, 700, 1280])
def test_commands_wrap_and_copy_does_not_cover_them(visit, hosted, width):
    page = visit(hosted, "servers/filesystem.html", viewport={"width": width, "height": 740})
    page.get_by_label("FOLDER").fill("/" + "long" * 60)
    page.get_by_text("On Windows, or to keep").click()
    blocks = page.locator(".code:visible").all()
    assert len(blocks) == 6
    for block in blocks:
        text, button = block.locator("pre").bounding_box(), block.get_by_role("button").bounding_box()
        assert button["y"] >= text["y"] + text["height"] - 1 or button["x"] >= text["x"] + text["width"] - 1
        assert block.locator("pre").evaluate("pre => pre.scrollWidth <= pre.clientWidth")
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_readable_without_javascript(machine, visit, base):
    page = visit(base, java_script_enabled=False)
    expect(page.locator(".cards li:visible")).to_have_count(len(CATALOG))
    page.locator("[data-id=github] a").click()
    page.locator("[data-app=zed] summary").click()
    snippet = page.locator("[data-app=zed] pre")
    assert snippet.is_visible() and snippet.text_content() == machine.ok("show", "github", "--app", "zed").out
    expect(page.locator("button:visible, select:visible, input:visible")).to_have_count(0)


@pytest.mark.parametrize("name", PAGES)
def test_a_phone_needs_no_sideways_scrolling(visit, hosted, name):
    page = visit(hosted, name, viewport=PHONE, color_scheme="dark")
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_on_a_phone_search_comes_first(visit, hosted):
    page = visit(hosted, viewport=PHONE)
    expect(page.get_by_role("searchbox")).to_be_in_viewport(ratio=1)
    parts = (page.get_by_role("searchbox"), page.get_by_text("our choice"), page.locator(".cards"))
    tops = [part.bounding_box()["y"] for part in parts]
    assert tops == sorted(tops)


def test_the_page_finds_what_list_finds(machine, visit, hosted):
    page = visit(hosted)
    for query in (
        "@playwright/mcp",
        "mcp-server-git",
        "databases",
        "my files",
        "access to a folder",
        "searches",
        "git",
    ):
        page.get_by_role("searchbox").fill(query)
        listed = machine.ok("list", "--search", query, "--json").json["servers"]
        assert shown(page) == [entry["id"] for entry in listed] != [], query


def test_an_apps_name_leads_to_that_app(visit, hosted):
    page = visit(hosted)
    page.get_by_role("searchbox").fill("cursor")
    page.get_by_role("link", name="Cursor", exact=True).click()
    expect(page.locator("tr:target")).to_contain_text("~/.cursor/mcp.json")
    page.goto(hosted + "servers/time.html")
    expect(page.get_by_role("combobox")).to_have_value("cursor")


def test_the_404_page_leads_home_from_any_depth(machine, browser):
    def answer(request):
        path = machine.path("site") / request.path.removeprefix("/team/mcp/")
        status, path = (200, path) if path.is_file() else (404, machine.path("site/404.html"))
        return status, {"Content-Type": mimetypes.guess_type(path)[0]}, path.read_bytes()

    team = machine.write("team.json", {"mcpServers": {"own": {"command": "demo"}}})
    with serving(answer) as url, browser.new_context() as context:
        machine.ok("web", "--out", "site", "--from", team, "--base-url", url + "/team/mcp")
        page = context.new_page()
        assert page.goto(url + "/team/mcp/no/such/page").status == 404
        expect(page.locator("header")).to_have_css("display", "flex")
        page.get_by_role("link", name="See all servers").click()
        expect(page.locator(".cards li")).to_have_attribute("data-id", "own")


# -- The fields


def snippet_of(page):
    return page.locator("[data-app]:visible pre:visible").text_content()


def command_of(page):
    return page.locator(".command code").first.text_content()


def parsed(snippet):
    if snippet.startswith("{"):
        return json.loads(snippet)
    return tomllib.loads(snippet) if snippet.startswith("[") else yaml.safe_load(snippet)


def texts_in(data):
    if isinstance(data, (dict, list)):
        return [text for item in (data.values() if isinstance(data, dict) else data) for text in texts_in(item)]
    return [data]


def test_by_keyboard_alone_claude_desktop_gets_a_folder(machine, visit, hosted):
    def tab_to(target):
        for _ in range(20):
            page.keyboard.press("Tab")
            if target.evaluate("element => element === document.activeElement"):
                return
        pytest.fail(f"Tab never reaches {target}")

    page = visit(hosted)
    page.keyboard.type("/access to a folder")
    tab_to(page.locator(".cards a").first)
    page.keyboard.press("Enter")
    page.wait_for_url("**/filesystem.html")
    tab_to(page.get_by_label("FOLDER"))
    page.keyboard.type(str(machine.project))
    copy = page.locator("[data-app=claude-desktop]").get_by_role("button")
    tab_to(copy)
    page.keyboard.press("Enter")
    expect(copy).to_have_text("Copied")
    machine.write(DESKTOP, page.evaluate("navigator.clipboard.readText()"))
    again = machine.ok("add", "filesystem", "-a", "claude-desktop", "--set", f"FOLDER={machine.project}", "--json")
    assert again.statuses == {"claude-desktop": "unchanged"}


@pytest.mark.parametrize(
    "typed, meant",
    [
        (r"C:\Users\Ann", r"C:\Users\Ann"),
        (r'"C:\Users\Ann" ', r"C:\Users\Ann"),
        ('/Zo\u00eb\'s "a" #b: $& <i>', '/Zo\u00eb\'s "a" #b: $& <i>'),
    ],
)
def test_a_field_is_escaped_for_every_snippet_and_the_command(visit, hosted, typed, meant):
    page = visit(hosted, "servers/filesystem.html")
    page.get_by_role("radio", name="Mac" if meant.startswith("/") else "Windows").check()
    blank = command_of(page), snippet_of(page)
    page.get_by_label("FOLDER").fill(typed)
    assert shlex.split(command_of(page))[-3:] == ["filesystem", "--set", f"FOLDER={meant}"]
    snippets = page.locator("[data-app] .code:not([hidden]) pre").all_text_contents()
    assert len(snippets) > 40
    for snippet in snippets:
        assert meant in texts_in(parsed(snippet)), snippet
    page.get_by_label("FOLDER").fill("")
    assert (command_of(page), snippet_of(page)) == blank


OLD = {
    "claude-desktop": '{\n  "theme": "dark",\n  "mcpServers": {\n    "old": {"command": "cat"}\n  }\n}\n',
    "codex": 'model = "any"\n\n[mcp_servers.old]\ncommand = "cat"',
    "hermes": "mcp_servers:\n  old:\n    command: cat\nmodel: any\n",
    "continue": "name: Mine\nversion: 1.0.0\nschema: v1\nmcpServers:\n  - name: old\n    command: cat\n",
}
EMPTY = {"claude-desktop": '{"mcpServers": {}}', "hermes": "mcp_servers: {}\nmodel: any\n"}
OTHER = {"claude-desktop": '{"theme": "dark"}', "codex": 'model = "any"', "hermes": "model: any"}


def pasted_into(page, text):
    """Follow the page's words with what Copy gives."""
    panel = page.locator("[data-app]:visible")
    panel.get_by_role("button").click()
    expect(panel.get_by_role("button")).to_have_text("Copied")
    copied, where = page.evaluate("navigator.clipboard.readText()"), panel.locator(".where").text_content()
    if "very end" in where:
        return text + copied
    if line := re.match(r"Replace the line that starts with (\S+)", where):
        return re.sub(f"(?m)^{line[1]}.*", lambda found: copied, text)
    anchor = re.match(r"Click (?:right after (?:the file's first )?|at the end of the line )(.*?) and paste", where)[1]
    assert anchor in text
    return text.replace(anchor, anchor + copied, 1)


@pytest.mark.parametrize(
    "state, app, text",
    [
        (state, app, text)
        for state, texts in {"has a server": OLD, "empty list": EMPTY, "other settings": OTHER}.items()
        for app, text in texts.items()
    ],
)
@pytest.mark.parametrize("system, folders", [("Windows", [r"C:\Ann Lee\Docs", r"D:\b"]), ("Mac", ["/Users/ann/a b"])])
def test_copy_gives_the_text_for_the_readers_file(machine, visit, hosted, state, app, text, system, folders):
    page = visit(hosted, "servers/filesystem.html")
    page.get_by_label("FOLDER").fill("\n".join(folders))
    page.get_by_role("combobox").select_option(app)
    page.get_by_role("radio", name=system).check()
    page.get_by_role("radio", name=state).check()
    load = {"claude-desktop": json.loads, "codex": tomllib.loads}.get(app, yaml.safe_load)
    old, new = load(text), load(pasted_into(page, text))
    root = "mcp_servers" if app in ("codex", "hermes") else "mcpServers"
    entry = new[root].pop(0 if app == "continue" else "filesystem")
    assert new == {root: {}, **old}
    wrapper = ["cmd", "/c"] if (system, app) == ("Windows", "claude-desktop") else []
    line = [*wrapper, "npx", "-y", "@modelcontextprotocol/server-filesystem", *folders]
    assert [entry["command"], *entry["args"]] == line


@pytest.mark.parametrize("via", ["remote", "token"])
@pytest.mark.parametrize("typed", ["http://n8n.lan:5678", "http://localhost:5678", "n8n.example.com"])
def test_the_snippet_is_what_the_pages_command_writes(machine, visit, hosted, typed, via):
    way, answers = visit(hosted, "servers/n8n.html").locator(".way").nth(int(via == "token")), []
    way.get_by_label("N8N_MCP_URL").fill(typed)
    if via == "token":
        way.get_by_label("N8N_MCP_TOKEN").fill("hush-0123456789")
        expect(way.get_by_label("N8N_MCP_TOKEN")).to_have_attribute("type", "password")
        way.get_by_text("Set it up by hand").click()
        answers = ["--set", "N8N_MCP_TOKEN=hush-0123456789"]  # the command would ask for it
    machine.ok(*shlex.split(command_of(way).partition(" - ")[2]), "-a", "claude-desktop", *answers)
    snippet = way.locator("[data-snippet] pre:visible").text_content()
    assert json.loads(snippet) == machine.json(DESKTOP)
    assert ("--allow-http" in snippet) == typed.startswith("http://n8n.lan")


@pytest.mark.parametrize("typed, said", [("Documents", "full path"), (r"C:\R&D", "cmd")])
def test_what_cannot_work_has_a_reason_in_place_of_a_snippet(visit, hosted, typed, said):
    page = visit(hosted, "servers/filesystem.html")
    page.get_by_role("radio", name="Windows").check()
    page.get_by_label("FOLDER").fill(typed)
    assert said in " ".join(page.locator(".notice:visible").all_text_contents())
    expect(page.locator("[data-app]:visible pre:visible")).to_have_count(0)


@pytest.mark.parametrize("typed", [{}, {"SONARQUBE_ORG": "acme"}, {"SONARQUBE_URL": "https://sonar.example.com"}])
def test_an_optional_input_is_in_the_snippet_only_when_filled(machine, visit, hosted, typed):
    page = visit(hosted, "servers/sonarqube.html")
    typed = {"SONARQUBE_TOKEN": "hush-0123456789", **typed}
    for name, value in typed.items():
        page.locator(f"[data-input={name}]").first.fill(value)
    options = [f"--set={name}={value}" for name, value in typed.items()]
    machine.ok("add", "sonarqube", "-a", "claude-desktop", *options)
    assert json.loads(snippet_of(page)) == machine.json(DESKTOP)


def test_what_is_typed_stays_on_the_page_and_a_secret_in_the_snippet(visit, hosted):
    page, requests = visit(hosted, "servers/sonarqube.html"), []
    page.on("request", lambda request: requests.append(request.url))
    page.get_by_role("combobox").select_option("cursor")
    for field in page.locator("[data-input]").all():
        field.fill("typed-secret" if "TOKEN" in field.get_attribute("data-input") else "typed-plain")
        field.press("Enter")
    assert "typed-secret" in snippet_of(page)
    assert "typed-plain" in command_of(page)
    assert "typed-secret" not in " ".join(page.locator(".command").all_text_contents())
    kept = "JSON.stringify([localStorage, sessionStorage, document.cookie, history.state, location.href])"
    assert "typed" not in page.evaluate(kept)
    assert "typed" not in page.evaluate("[...document.links].join()")
    expect(page.locator("[data-app] a.button:visible")).to_have_count(0)
    assert requests == []
    page.get_by_role("link", name="Apps", exact=True).click()
    page.go_back()
    assert {field.input_value() for field in page.locator("[data-input]").all()} == {""}
    assert "typed-" not in page.content()


@pytest.mark.parametrize("shell, start", [(POWERSHELL, "irm "), ("/bin/sh", "curl ")], ids=["powershell", "sh"])
def test_the_pages_line_installs_with_a_filled_field(machine, visit, hosted, shell, start):
    folder = "~/Ann's \u2018My\u2019 $HOME `a`; b"
    machine.mkdir(folder, "~/.config/Claude", "~/bin")
    for name in ("python", "python3"):
        machine.path(f"~/bin/{name}").symlink_to(sys.executable)
    machine.env.update(PATH=f"{machine.path('~/bin')}:/usr/bin:/bin", LANG="C.UTF-8", TERM="dumb")
    machine.env.update(POWERSHELL_TELEMETRY_OPTOUT="1", POWERSHELL_UPDATECHECK="Off")
    page = visit(hosted, "servers/filesystem.html")
    page.get_by_label("FOLDER").fill(str(machine.path(folder)))
    line = next(line for line in page.locator(".command code").all_text_contents() if line.startswith(start))

    terminal = Terminal(machine, "-c", line, program=[str(shell)])
    terminal.answer("[x] Claude Desktop", "\n")

    assert terminal.finish() == 0, terminal.text
    assert machine.servers(DESKTOP)["filesystem"]["args"][-1] == str(machine.path(folder))


# -- Real records and the official schemas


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
    page.locator(".cards a").click()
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
