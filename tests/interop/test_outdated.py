"""`outdated` and `update --latest` with the real npm, uv and pip, which the user has pointed at a mirror."""

import io
import zipfile
from urllib.parse import unquote

import pytest
from launcher_help import NPM_VERSIONS
from support import CURSOR, TOOLS, serving

NPM = {
    "@acme/demo": {"1.0.0": {}, "2.0.0": {}, "3.0.0-beta.1": {}},
    "retired": {"2.0.0": {"deprecated": "Use @acme/demo"}},
}
# For each package, its versions and the Python that each needs. The real pip and uv run on an older one than 3.13.
PYPI = {
    "acme-demo": dict.fromkeys(("1.0.0", "1.9.0", "1.10.0", "2.0.0rc1"), "3"),
    "moved-on": {"1.0.0": "3", "2.0.0": "3.13"},
    "modern": {"1.0.0": "3.13"},
    "early": dict.fromkeys(("0.1a2", "0.1a10"), "3"),
}


def wheel_name(package, version):
    return f"{package.replace('-', '_')}-{version}-py3-none-any.whl"


WHEELS = {wheel_name(package, version): (package, version) for package in PYPI for version in PYPI[package]}


def wheel(package, version):
    data = io.BytesIO()
    folder = f"{package.replace('-', '_')}-{version}.dist-info"
    fields = f"Name: {package}\nVersion: {version}\nRequires-Python: >={PYPI[package][version]}\n"
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr(f"{folder}/METADATA", "Metadata-Version: 2.1\n" + fields)
        archive.writestr(f"{folder}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
    return data.getvalue()


def index(request):
    path = unquote(request.path).strip("/")
    if path in NPM:
        versions = {version: {"name": path, "version": version, **more} for version, more in NPM[path].items()}
        document = {"name": path, "dist-tags": {"latest": "2.0.0"}, "versions": versions}
        return 200, {"Content-Type": "application/json"}, document
    package = path.removeprefix("simple/")
    if package in PYPI:
        needs = {wheel_name(package, version): python for version, python in PYPI[package].items()}
        links = "".join(f'<a href="/{name}" data-requires-python="&gt;={needs[name]}">{name}</a>' for name in needs)
        return 200, {"Content-Type": "text/html"}, f"<!doctype html>{links}".encode()
    if path in WHEELS:
        return 200, {}, wheel(*WHEELS[path])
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
    servers = {name: {"command": command, "args": args.split()} for name, args in packages.items()}
    machine.write(CURSOR, {"mcpServers": servers})
    result = machine.run("outdated", "--json")
    keys = ("current", "latest", "status", "deprecated")
    return result.code, {row["names"][0]: tuple(row[key] for key in keys) for row in result.json["servers"]}


@pytest.mark.parametrize("version", NPM_VERSIONS)
def test_npm(machine, mirror, version):
    only_on_path(machine, f"launchers/npm{version}/bin/npm", "node/bin/node")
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


@pytest.mark.parametrize("tool", ["uv", "pip"])
def test_the_answer_is_for_the_servers_python(machine, mirror, tool):
    only_on_path(machine, f"servers/uv/bin/{tool}", "servers/uv/bin/python3")
    packages = {"free": "moved-on@1.0.0", "held": "--python 3.10 moved-on@1.0.0", "modern": "modern@1.0.0"}
    _, rows = outdated(machine, "uvx", **packages, new="--python 3.13 moved-on")
    assert rows == {
        "free": ("1.0.0", "2.0.0", "outdated", False),
        "held": ("1.0.0", "1.0.0", "current", False),
        "modern": ("1.0.0", "1.0.0", "current", False),
        "new": (None, "2.0.0", "floating", False),
    }
    machine.ok("update", "new", "--pin", "--yes")
    assert machine.servers()["new"]["args"] == ["--python", "3.13", "moved-on@2.0.0"]


@pytest.mark.parametrize("tool", ["uv", "pip"])
def test_a_package_with_only_pre_releases(machine, mirror, tool):
    only_on_path(machine, f"servers/uv/bin/{tool}", "servers/uv/bin/python3")
    _, rows = outdated(machine, "uvx", early="early@0.1a2")
    assert rows == {"early": ("0.1a2", "0.1a10", "outdated", False)}
