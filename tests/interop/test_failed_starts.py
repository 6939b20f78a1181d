"""doctor's known errors, each provoked from the real program; and its reading of the real Claude Code's log.

Every registry, proxy and socket here is a stand-in on loopback or in the scratch home.
"""

import contextlib
import http.server
import io
import json
import os
import re
import shlex
import socket
import ssl
import subprocess
import tarfile
import tempfile
import threading
import zipfile

import mock_server
import pytest
from clients import PYTHON, Client
from support import GEMINI, SECRET, TOOLS, serving

LAUNCHERS = TOOLS / "launchers"
MOCK = [PYTHON, "-IS", mock_server.__file__, "plain"]
SERVER = f"require('child_process').spawnSync({json.dumps(MOCK[0])}, {json.dumps(MOCK[1:])}, {{stdio: 'inherit'}})"
# A user with no privileges, and a network with nothing in it.
POWERLESS = ["unshare", "--user", "--net"]
BAD_HOST = "x" * 64 + ".invalid"  # too long for any resolver to be asked


@pytest.fixture(autouse=True)
def closed(machine):
    """An address at which nothing listens. It is each launcher's registry until a test sets another."""
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{bound.getsockname()[1]}"
        use_registry(machine, url)
        machine.env.update(npm_config_update_notifier="false", npm_config_audit="false", npm_config_fund="false")
        machine.env.update(UV_PYTHON_DOWNLOADS="never", UV_PYTHON=PYTHON, UV_NO_CONFIG="1")
        put_first(machine, LAUNCHERS / "docker", TOOLS / "servers/uv", TOOLS / "node")
        yield url


def use_registry(machine, url):
    machine.env.update(npm_config_registry=url, UV_DEFAULT_INDEX=url + "/simple")


def put_first(machine, *folders):
    assert all(folder.exists() for folder in folders), "run tests/interop/install"
    machine.env["PATH"] = ":".join([*(f"{folder}/bin" for folder in folders), machine.env["PATH"]])


def launcher(machine, name):
    """The words that start the package `notes`."""
    if name == "uv":
        return ["uvx", "notes"]
    put_first(machine, LAUNCHERS / name)
    return ["npx", "-y", "notes"]


def connect(machine):
    return machine.run("doctor", "--connect", "--json", "--timeout", 120_000).json["findings"][0]


def install(machine, words, **keys):
    entry = {"command": str(words[0]), "args": list(map(str, words[1:])), **keys}
    machine.write(GEMINI, {"mcpServers": {"notes": entry}})


def fails(machine, cause, *words, **keys):
    install(machine, words, **keys)
    finding = connect(machine)
    assert (finding["code"], finding["cause"]) == ("no-connection", cause), finding["message"]
    return finding


def pasted(finding):
    return shlex.split(finding["fix"].rpartition("getmcp ")[2])


def registry(code=SERVER, **keys):
    """An answer for support.serving: an npm registry and a Python index that have notes 1.0.0 and nothing else."""
    manifest = {"name": "notes", "version": "1.0.0", "bin": {"notes": "main.js"}, **keys}
    files = {"package.json": json.dumps(manifest), "main.js": "#!/usr/bin/env node\nrequire('./code.js')"}
    tarball = io.BytesIO()
    with tarfile.open(fileobj=tarball, mode="w:gz") as archive:
        for name, text in {**files, "code.js": code}.items():
            member = tarfile.TarInfo("package/" + name)
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    wheel, wheel_name = io.BytesIO(), "notes-1.0.0-py3-none-any.whl"
    metadata = "Metadata-Version: 2.1\nName: notes\nVersion: 1.0.0\n"
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("notes-1.0.0.dist-info/METADATA", metadata)
        archive.writestr("notes-1.0.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        archive.writestr("notes-1.0.0.dist-info/RECORD", "")

    def answer(request):
        scheme = "https" if isinstance(request.connection, ssl.SSLSocket) else "http"
        version = {**manifest, "dist": {"tarball": f"{scheme}://{request.headers['Host']}/notes.tgz"}}
        replies = {
            "/notes": {"name": "notes", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": version}},
            "/notes.tgz": tarball.getvalue(),
            "/simple/notes/": f'<a href="/{wheel_name}" data-core-metadata="true">{wheel_name}</a>'.encode(),
            f"/{wheel_name}": wheel.getvalue(),
            f"/{wheel_name}.metadata": metadata.encode(),
        }
        kind = "text/html" if "simple" in request.path else "application/json"
        return (200, {"Content-Type": kind}, replies[request.path]) if request.path in replies else (404, {}, {})

    return answer


@contextlib.contextmanager
def registered(machine, answer):
    with serving(answer) as url:
        use_registry(machine, url)
        yield url


# -- Registries and networks


@pytest.mark.parametrize("name", ["npm10", "npm12", "uv"])
@pytest.mark.parametrize("status, cause", [(401, "registry-login"), (404, "no-package")])
def test_a_registry_that_refuses(machine, name, status, cause):
    with registered(machine, lambda request: (status, {}, {})):
        assert "is version" in fails(machine, cause, *launcher(machine, name))["message"]


@pytest.mark.parametrize("name", ["npm11", "uv"])
def test_no_such_version(machine, name):
    *words, package = launcher(machine, name)
    with registered(machine, registry()):
        fails(machine, "no-version", *words, package + "@9.0.0")


@pytest.mark.parametrize("name", ["npm12", "uv"])
def test_a_proxy_that_wants_a_login(machine, name, closed):
    use_registry(machine, closed.replace("http", "https"))
    with serving(lambda request: (407, {}, b"")) as proxy:
        fails(machine, "proxy", *launcher(machine, name), env={"HTTPS_PROXY": proxy})


@pytest.mark.parametrize("name", ["npm11", "uv"])
def test_nothing_listens(machine, name):
    fails(machine, "refused", *launcher(machine, name))


@pytest.mark.parametrize("name", ["npm10", "uv"])
def test_no_name_is_found(machine, name):
    use_registry(machine, f"http://{BAD_HOST}")
    fails(machine, "no-dns", *POWERLESS, *launcher(machine, name))


@pytest.fixture
def certificate(machine):
    """The file of a certificate that nobody trusts, under which the registry is served."""
    path, key = machine.path("~/company.pem"), machine.path("~/company.key")
    words = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=company -addext".split()
    words += ["subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE", "-out", path, "-keyout", key]
    subprocess.run([TOOLS / "node/bin/openssl", *words], check=True, capture_output=True)
    answer = registry()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            status, headers, body = answer(self)
            self.send_response(status)
            self.send_header("Content-Type", headers.get("Content-Type", "text/plain"))
            self.end_headers()
            self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path, key)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        use_registry(machine, f"https://127.0.0.1:{server.server_address[1]}")
        yield path
        server.shutdown()


@pytest.mark.parametrize("name", ["npm12", "uv", "python"])
def test_a_companys_certificate_and_its_cure(machine, certificate, name):
    fetch = f"import urllib.request as r; r.urlopen('{machine.env['npm_config_registry']}/notes')"
    words = [PYTHON, "-c", fetch] if name == "python" else launcher(machine, name)
    finding = fails(machine, "certificate", *words)
    machine.ok(*[word.replace("<FILE>", str(certificate)) for word in pasted(finding)])
    after = connect(machine)
    assert after["level"] == "ok" if name == "npm12" else after["cause"] != "certificate", after["message"]


def test_npm_12_refuses_an_address_until_told(machine):
    with registered(machine, registry()) as url:
        finding = fails(machine, "git-refused", *launcher(machine, "npm12")[:2], url + "/notes.tgz")
        machine.ok(*pasted(finding))
        assert connect(machine)["level"] == "ok"


# -- Caches and packages


@pytest.mark.parametrize("name, folder", [("npm11", "~/.npm"), ("uv", "~/.cache/uv")])
def test_a_cache_that_cannot_be_written(machine, name, folder):
    machine.mkdir(folder)
    machine.path(folder).chmod(0o555)
    with registered(machine, registry()):
        finding = fails(machine, "cache-owner", "unshare", "--user", *launcher(machine, name))
    assert shlex.split(finding["fix"])[-1] == str(machine.path(folder))


@pytest.mark.parametrize("npm, lost", [("npm10", "node_modules/notes/code.js"), ("npm12", "package.json")])
def test_a_broken_npx_cache_and_its_cure(machine, npm, lost):
    words = launcher(machine, npm)
    with registered(machine, registry()):
        install(machine, words)
        assert connect(machine)["level"] == "ok"
        [folder] = machine.path("~/.npm/_npx").iterdir()
        (folder / lost).unlink()
        command = fails(machine, "broken-cache", *words)["fix"].rpartition(": ")[2]
        assert shlex.split(command)[-1] == str(folder)
        subprocess.run(command, shell=True, check=True, env=machine.env)
        assert connect(machine)["level"] == "ok"


@pytest.mark.parametrize("name", ["npm11", "uv"])
def test_a_package_with_no_program(machine, name):
    with registered(machine, registry(bin={})):
        fails(machine, "no-program", *launcher(machine, name))


# -- Runtimes


def test_an_old_node_behind_npx_is_named_with_its_version(machine):
    with registered(machine, registry("process.exit(1)", engines={"node": ">=20"})):
        assert "16.20.2" in fails(machine, "old-node", *launcher(machine, "node16"))["message"]


@pytest.mark.parametrize(
    "code",
    [
        "new TransformStream()",
        "/a/v",
        "import 'node:sqlite'",
        "import {styleText} from 'node:util'",
        "import a from './a.json' with {type: 'json'}",
    ],
)
def test_new_code_on_an_old_node(machine, code):
    finding = fails(machine, "old-node", LAUNCHERS / "node16/bin/node", machine.write("~/main.mjs", code))
    assert re.findall(r"is version (\S+)", finding["message"]) == ["16.20.2"]


def test_a_missing_script_or_module(machine):
    fails(machine, "no-script", "node", machine.write("~/main.mjs", "import 'absent'"))
    fails(machine, "no-script", "node", machine.write("~/main.js", "require('./absent')"))
    fails(machine, "no-module", PYTHON, "-m", "absent")
    fails(machine, "no-module", PYTHON, "-c", "from json import absent")


def index(*wheels):
    """An answer for support.serving: a Python index. Each wheel is a name, a version, its files and its requirement."""
    files = {}
    for name, version, sources, requirement in wheels:
        info = f"{name}-{version}.dist-info"
        metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
        contents = {
            **sources,
            f"{info}/METADATA": metadata + (requirement and f"Requires-Dist: {requirement}\n"),
            f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
            f"{info}/entry_points.txt": f"[console_scripts]\n{name} = {name}:main\n",
            f"{info}/RECORD": "",
        }
        with zipfile.ZipFile(wheel := io.BytesIO(), "w") as archive:
            for path, text in contents.items():
                archive.writestr(path, text)
        path = f"/{name}-{version}-py3-none-any.whl"
        files[path] = wheel.getvalue()
        files[path + ".metadata"] = contents[f"{info}/METADATA"].encode()  # without it, uv sends HEAD for the wheel

    def answer(request):
        if request.path in files:
            return 200, {}, files[request.path]
        found = [path for path in files if path.endswith(".whl") and request.path.split("/")[2] in path]
        links = [f'<a href="{path}" data-core-metadata="true">{path[1:]}</a>' for path in found]
        return 200, {"Content-Type": "text/html"}, "".join(links).encode()

    return answer


@pytest.mark.parametrize("way", ["uvx", "python"])
@pytest.mark.parametrize("module, cause", [("mcp.server.fastmcp", "new-sdk"), ("extra", "no-module")])
def test_a_python_module_and_its_cure(machine, way, module, cause):
    code = f"import os, {module}\ndef main(): os.execv({PYTHON!r}, {MOCK!r})\nif __name__ == '__main__': main()"
    wheels = [
        ("notes", "1.0", {"notes.py": code}, "mcp"),
        ("mcp", "1.0", {"mcp/server/fastmcp.py": ""}, ""),
        ("mcp", "2.0", {"mcp/server/other.py": ""}, ""),
        ("extra", "1.0", {"extra.py": ""}, ""),
    ]
    with registered(machine, index(*wheels)) as url:
        if way == "uvx":
            finding = fails(machine, cause, "uvx", "notes")
            machine.ok(*[word.replace("<PACKAGE>", module) for word in pasted(finding)])
        else:
            python = machine.path("~/venv/bin/python")
            env = {**machine.env, "PIP_INDEX_URL": url + "/simple", "PIP_CONFIG_FILE": os.devnull}
            subprocess.run([PYTHON, "-m", "venv", python.parent.parent], check=True, env=env)
            subprocess.run([python, "-m", "pip", "install", "notes"], check=True, env=env)
            cure = fails(machine, cause, python, "-m", "notes")["fix"]
            subprocess.run(shlex.split(cure.replace("<PACKAGE>", module)), check=True, env=env)
        assert connect(machine)["level"] == "ok"


def test_a_version_that_does_not_exist_and_its_cure(machine):
    with registered(machine, registry()):
        machine.ok(*pasted(fails(machine, "no-version", *launcher(machine, "npm11")[:2], "notes@0.9.0")))
        assert connect(machine)["level"] == "ok"


def test_a_variable_that_gemini_withholds_and_its_cure(machine):
    exported = {"NOTES_KEY": SECRET}
    machine.env.update(exported)
    script = machine.write("~/start", f'[ -n "$NOTES_KEY" ] && exec {shlex.join(MOCK)}; echo no NOTES_KEY >&2; exit 1')
    client = Client(machine, "gemini-cli")
    machine.ok("add", "notes", "-a", "gemini-cli", "--", "sh", script)
    client.trust()
    assert "Disconnected" in client.run("mcp", "list", env=exported).text
    machine.ok(*pasted(connect(machine)))
    assert SECRET not in machine.read(GEMINI)
    assert "Connected" in client.run("mcp", "list", env=exported).text


def test_an_interpreter_that_is_not_on_the_path(machine):
    machine.mkdir("~/empty")
    fails(machine, "off-path", LAUNCHERS / "npm11/bin/npx", "-y", "notes", env={"PATH": str(machine.path("~/empty"))})


def test_uv_finds_no_python_or_no_program(machine):
    fails(machine, "no-python", "uvx", "--python", "3.99", "notes")
    fails(machine, "not-in-project", "uv", "--directory", machine.project, "run", "notes")


def test_a_port_that_is_taken(machine):
    with serving(lambda request: None) as url:
        port = url.rpartition(":")[2]
        fails(machine, "port-in-use", "node", "-e", f"require('net').createServer().listen({port}, '127.0.0.1')")
        fails(machine, "port-in-use", PYTHON, "-c", f"import socket; socket.socket().bind(('127.0.0.1', {port}))")


def test_docker(machine):
    with tempfile.TemporaryDirectory() as short, socket.socket(socket.AF_UNIX) as daemon:  # a socket's path is short
        machine.env["DOCKER_HOST"] = f"unix://{short}/socket"
        fails(machine, "docker-down", "docker", "run", "-i", "--rm", "notes")
        daemon.bind(f"{short}/socket")
        os.chmod(f"{short}/socket", 0)
        fails(machine, "docker-denied", *POWERLESS, "docker", "run", "-i", "--rm", "notes")


def test_docker_wants_a_terminal(machine):
    """doctor finds -t in a docker command without starting it, so a script hides it here."""
    with serving(lambda request: (200, {"Api-Version": "1.50"}, b"OK")) as url:
        machine.env["DOCKER_HOST"] = url.replace("http", "tcp")
        fails(machine, "wants-terminal", "sh", machine.write("~/start", "docker run -it --rm notes"))


# -- Claude Code's log


@pytest.mark.parametrize("scope", ["user", "local"])
def test_claude_codes_failed_start_is_reported_until_one_succeeds(machine, scope):
    def warnings():
        result = machine.ok("doctor", "--json")
        assert SECRET not in result.text
        return [finding for finding in result.json["findings"] if finding["level"] != "ok"]

    client = Client(machine, "claude-code")
    program = machine.write(
        "~/notes.py", "import os, sys; print(os.environ['API_KEY'], file=sys.stderr); import absent"
    )
    machine.ok(
        "add", "my_notes", "-a", "claude-code", "--scope", scope, "-e", f"API_KEY={SECRET}", "--", PYTHON, program
    )
    client.trust()
    assert not warnings()
    assert "Failed to connect" in client.run("mcp", "list").text
    # Claude Code writes its file after the failure, as it does in any session.
    assert client.run("mcp", "add", "--scope", "user", "other", "--", *MOCK).code == 0
    [finding] = warnings()
    assert (finding["server"], finding["code"], finding["cause"]) == ("my_notes", "failed-start", "no-module")
    assert "No module named 'absent'" in finding["message"]
    assert "mcp-logs-my-notes" in finding["message"]

    program.write_text(f"import os, sys; print('Error: a remark', file=sys.stderr); os.execv({PYTHON!r}, {MOCK!r})")
    assert "Failed to connect" not in client.run("mcp", "list").text
    assert not warnings()
