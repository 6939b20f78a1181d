"""`outdated` and `update --latest` with the real npm, uv and pip, which the user has pointed at a mirror."""

import io
import zipfile
from urllib.parse import unquote

import pytest
from support import CURSOR, TOOLS, serving

NPM = {
    "@acme/demo": {"1.0.0": {}, "2.0.0": {}, "3.0.0-beta.1": {}},
    "retired": {"2.0.0": {"deprecated": "Use @acme/demo"}},
}
WHEELS = {f"acme_demo-{version}-py3-none-any.whl": version for version in ("1.0.0", "1.9.0", "1.10.0", "2.0.0rc1")}


def wheel(version):
    data, folder = io.BytesIO(), f"acme_demo-{version}.dist-info"
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr(f"{folder}/METADATA", f"Metadata-Version: 2.1\nName: acme-demo\nVersion: {version}\n")
        archive.writestr(f"{folder}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
    return data.getvalue()


def index(request):
    path = unquote(request.path).strip("/")
    if path in NPM:
        versions = {version: {"name": path, "version": version, **more} for version, more in NPM[path].items()}
        document = {"name": path, "dist-tags": {"latest": "2.0.0"}, "versions": versions}
        return 200, {"Content-Type": "application/json"}, document
    if path == "simple/acme-demo":
        links = "".join(f'<a href="/{name}">{name}</a>' for name in WHEELS)
        return 200, {"Content-Type": "text/html"}, f"<!doctype html>{links}".encode()
    if path in WHEELS:
        return 200, {}, wheel(WHEELS[path])
    return 404, {}, {"error": "Not found"}


@pytest.fixture
def mirror(machine):
    with serving(index) as url:
        machine.write("~/.npmrc", f"registry={url}/\nupdate-notifier=false\n")
        machine.write("~/.config/uv/uv.toml", f'[[index]]\nurl = "{url}/simple"\ndefault = true\n')
        pip = machine.write("~/pip.conf", f"[global]\nindex-url = {url}/simple\nextra-index-url =\n")
        # These outrank whatever index the system's own files name.
        machine.env.update(PIP_CONFIG_FILE=str(pip), PIP_DISABLE_PIP_VERSION_CHECK="1")
        machine.env.update(UV_CONFIG_FILE=str(machine.path("~/.config/uv/uv.toml")))
        yield


def only_on_path(machine, *programs):
    machine.mkdir("~/bin")
    for program in programs:
        assert (TOOLS / program).exists(), f"{program} is missing: run tests/interop/install"
        machine.path("~/bin").joinpath(program.rpartition("/")[2]).symlink_to(TOOLS.resolve() / program)
    machine.env["PATH"] = str(machine.path("~/bin"))


def outdated(machine, command, **packages):
    """The exit code, and for each server: its version, the newest, its status, and whether it is deprecated."""
    machine.write(CURSOR, {"mcpServers": {name: {"command": command, "args": [arg]} for name, arg in packages.items()}})
    result = machine.run("outdated", "--json")
    keys = ("current", "latest", "status", "deprecated")
    return result.code, {row["name"]: tuple(row[key] for key in keys) for row in result.json["servers"]}


def test_npm(machine, mirror):
    only_on_path(machine, "node/bin/npm", "node/bin/node")
    code, rows = outdated(machine, "npx", old="@acme/demo@1.0.0", retired="retired@2.0.0", gone="gone@1.0.0")
    assert rows == {
        "old": ("1.0.0", "2.0.0", "outdated", False),
        "retired": ("2.0.0", "2.0.0", "current", True),
        "gone": ("1.0.0", None, "failed", False),
    }
    assert code == 1
    machine.ok("update", "old", "--latest", "--yes")
    assert machine.servers()["old"]["args"] == ["@acme/demo@2.0.0"]


@pytest.mark.parametrize("tool", ["uv", "pip"])
def test_python(machine, mirror, tool):
    only_on_path(machine, f"servers/uv/bin/{tool}", "servers/uv/bin/python3")
    code, rows = outdated(machine, "uvx", old="acme-demo==1.9.0", loose="Acme_Demo", gone="gone==1.0.0")
    assert rows == {
        "old": ("1.9.0", "1.10.0", "outdated", False),
        "loose": (None, "1.10.0", "floating", False),
        "gone": ("1.0.0", None, "failed", False),
    }
    assert code == 1
    machine.ok("update", "old", "--latest", "--yes")
    assert machine.servers()["old"]["args"] == ["acme-demo==1.10.0"]
