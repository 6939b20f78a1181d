#!/usr/bin/env python3
"""getmcp: install an MCP server into every AI app, changing nothing but its entry.

    python3 getmcp.py add github        or, piped:  ... | python3 - add github
    python3 getmcp.py --help

One file, standard library only, Python 3.9 or newer. Import it to use the names in __all__.

Sections, each under a "# == " banner and using only those above it (and the catalog under Data):

    Host         the error type; the machine, as a value
    Schemas      Server, RegistryEntry; references, inputs and secrets
    Splices      what the three editors share: turn a change of data into the least change of text
    JSON, TOML, YAML    one reader and its spelling rules each
    Documents    encodings and limits; every edit is parsed again before it is accepted
    Apps         the table of apps, and where their files are
    Entries      a Server to an app's entry and back, driven by that table
    Files        locks and atomic writes
    Changes      plan, apply, history, undo
    Network      HTTP requests
    Registry     the catalog, server.json, the registry client, server cards
    Sync         pasted configs, the manifest
    Doctor       static checks
    Handshake    the MCP client behind doctor --connect
    Web          the directory's pages and the registry API
    Library      the public functions
    Terminal     output, prompts, diffs
    Commands     one function per command; the parser; main
    Data         the built-in catalog

For an audit, these are the only places that touch the world:

    write or delete files    the Files section
    start a process          _StdioChannel (doctor --connect); never through a shell
    open a connection        _open_url (registries, --from URL, doctor --connect)
    listen on a port         _web_server (web)
"""

import sys

if __name__ == "__main__":
    if not (sys.flags.isolated or getattr(sys.flags, "safe_path", False)):
        del sys.path[0]  # the current or download folder, where a stray json.py would be run
    import atexit
    import os

    # Many cut-off downloads still compile. Only the last line acts, and it cancels this.
    @atexit.register
    def _report_truncation():  # type: ignore[no-untyped-def]
        os.write(2, b"getmcp: this copy of the script is incomplete, so nothing was done. Download it again.\n")
        os._exit(1)


if (_python := sys.version_info[:2]) < (3, 9):  # getmcp needs Python 3.9 or newer
    _refusal = "getmcp needs Python 3.9 or newer; this is Python {}.{}.".format(*_python)
    if __name__ != "__main__":
        raise ImportError(_refusal)
    atexit.unregister(_report_truncation)
    sys.exit(_refusal)

# Other modules are imported where they are used: start-up is most of a run's time.
import contextlib
import functools
import itertools
import json
import os
import re
import stat
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Callable, ClassVar, NamedTuple, Optional, TypeVar, Union

__version__ = "1.0.0"

# fmt: off
__all__ = [
    "GetmcpError", "Host", "Server", "Manifest", "RegistryEntry", "Input", "App", "Change",
    "get_server", "get_server_or_raise", "get_server_ids", "get_all_servers", "search_servers",
    "get_servers_by_category", "get_categories", "get_server_count",
    "generate", "generate_all", "serialize", "get_apps", "detect_apps", "install", "uninstall",
    "read_config_file", "write_config_file", "merge_server_into_config", "remove_server_from_config",
    "list_servers_in_config", "main",
]
# fmt: on


# == Host ==============================================================================================================

_Object = dict[str, Any]
_KeyPath = tuple[str, ...]
_regex: Callable[[str], "re.Pattern[str]"] = functools.cache(re.compile)  # compiled on first use


class GetmcpError(Exception):
    """Anything getmcp refuses or cannot do. `message` is the cause, `hint` the next step."""

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.message, self.hint = message, hint


class _UsageError(GetmcpError):
    """A command line that makes no sense."""


@contextlib.contextmanager
def _about(subject: str) -> Iterator[None]:
    """Prefix errors with the file or field that they concern, and make the system's errors ours."""
    try:
        yield
    except GetmcpError as error:
        raise type(error)(f"{subject}: {error.message}", error.hint) from None
    except OSError as error:
        raise GetmcpError(f"{subject}: {error.strerror or error}", "Put that right and run this again.") from error


def _suggestion(word: str, known: Iterable[str], otherwise: str) -> str:
    import difflib

    known = list(known)
    near = difflib.get_close_matches(word.lower(), known) + [name for name in known if word.lower() in name.lower()]
    return f"Did you mean {' or '.join(list(dict.fromkeys(near))[:3])}? {otherwise}" if near else otherwise


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


class Host(NamedTuple):
    """The machine to configure. It is passed around so that every system can be tested on any."""

    platform: str  # "macos", "windows" or "linux"
    home: str
    cwd: str
    environ: Mapping[str, str]

    @classmethod
    def current(cls) -> "Host":
        platform = {"darwin": "macos", "win32": "windows"}.get(sys.platform, "linux")
        return cls(platform, os.path.expanduser("~"), os.getcwd(), os.environ)


def _absolute(host: Host, path: str) -> str:
    if path == "~" or path.startswith(("~/", "~" + os.sep)):
        path = host.home + path[1:]
    return os.path.normpath(os.path.join(host.cwd, path))


def _standard_folder(host: Host, name: str) -> str:
    """One of the folders that path templates name in braces."""
    choices = {
        "xdg": {"": ("XDG_CONFIG_HOME", ".config")},
        "app": {"macos": ("", "Library/Application Support"), "windows": ("APPDATA", "AppData/Roaming")},
        "local": {"": ("LOCALAPPDATA", "AppData/Local")},
    }[name]
    variable, usual = choices.get(host.platform) or choices.get("") or ("XDG_CONFIG_HOME", ".config")
    moved = host.environ.get(variable, "")
    return moved if os.path.isabs(moved) else os.path.join(host.home, usual)


def _own_path(host: Host, kind: str, *parts: str) -> str:
    """A path in getmcp's "config" folder (the user's data) or "state" folder (safe to delete)."""
    base = host.environ.get(f"XDG_{kind.upper()}_HOME", "")
    if not os.path.isabs(base):
        if host.platform == "windows":
            base = _standard_folder(host, "app" if kind == "config" else "local")
        elif kind == "config":
            base = _standard_folder(host, "xdg")
        else:
            base = _standard_folder(host, "app") if host.platform == "macos" else host.home + "/.local/state"
    return os.path.normpath(os.path.join(base, "getmcp", *parts))


def _nearest(host: Host, name: str) -> Optional[str]:
    """The closest folder upward that holds `name`. The search ends at a repository's root and below home."""
    folder = host.cwd
    while not os.path.exists(os.path.join(folder, name)):
        parent = os.path.dirname(folder)
        if parent in (folder, host.home) or folder == host.home or os.path.exists(os.path.join(folder, ".git")):
            return None
        folder = parent
    return folder


def _which(host: Host, command: str, search_path: Optional[str] = None) -> Optional[str]:
    """Like shutil.which, for `host`, and never looking in the current folder."""
    folders = (host.environ.get("PATH", "") if search_path is None else search_path).split(os.pathsep)
    places = [os.path.join(folder, command) for folder in folders if os.path.isabs(folder)]
    if "/" in command or os.sep in command:
        places = [os.path.join(host.cwd, command)]
    endings = [".exe", ".cmd", ".bat", ".com", ""] if host.platform == "windows" else [""]
    paths = (place + ending for place in places for ending in endings)
    return next((os.path.normpath(path) for path in paths if os.path.isfile(path) and os.access(path, os.X_OK)), None)


# == Schemas ===========================================================================================================

_VARIABLE = r"[A-Za-z_][A-Za-z0-9_]*"
# ${NAME}, ${NAME:-default} or ${input:id}. A doubled dollar makes it plain text.
_REFERENCE = r"\$(?P<escaped>\$?)\{(?P<name>input:[^{}]+|" + _VARIABLE + r")(?::-(?P<default>[^{}]*))?\}"
_FOLDER_VARIABLES = ("workspaceFolder", "workspaceFolderBasename", "userHome", "pathSeparator")
_HEADER_NAME = r"[A-Za-z0-9!#$%&'*+.^_`|~-]+"
_TRANSPORTS = ("stdio", "http", "sse")
_MANIFEST = ".getmcp.json"
_Self = TypeVar("_Self", bound="_Record")


def _is_text(value: Any) -> bool:
    """Whether a file and a process can both take this value: no NUL, no lone surrogate."""
    if not isinstance(value, str) or "\0" in value:
        return False
    return value.isascii() or not any("\ud800" <= char <= "\udfff" for char in value)


def _matches(pattern: str) -> Callable[[Any], bool]:
    return lambda value: _is_text(value) and bool(_regex(pattern).fullmatch(value))


def _list_of(check: Callable[[Any], bool]) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, list) and all(map(check, value))


def _map_of(key: Callable[[Any], bool], check: Callable[[Any], bool]) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, dict) and all(map(key, value)) and all(map(check, value.values()))


def _is_object(value: Any) -> bool:
    return isinstance(value, dict)


# What a field may hold: its test, and how an error describes it.
_KINDS: dict[str, tuple[Callable[[Any], bool], str]] = {
    "text": (_is_text, "text"),
    "word": (lambda value: _is_text(value) and bool(value.strip()), "text that is not empty"),
    "words": (_list_of(_is_text), "a list of strings"),
    "flag": (lambda value: isinstance(value, bool), "true or false"),
    "number": (lambda value: type(value) in (int, float) and 0 < value < 1e15, "a positive number"),
    "object": (_is_object, "an object"),
    "objects": (_list_of(_is_object), "a list of objects"),
    "named objects": (_map_of(_is_text, _is_object), "an object of objects"),
    "env": (_map_of(_matches(r"[^=\s]+"), _is_text), "an object of variable names and string values"),
    "headers": (_map_of(_matches(_HEADER_NAME), _matches(r"[^\r\n]*")), "an object of header names and one-line text"),
    "id": (_matches(r"[a-z0-9][a-z0-9-]*"), "lower-case letters, digits and hyphens"),
    "variable": (_matches(_VARIABLE), "letters, digits and underscores"),
    "variables": (_list_of(_matches(_VARIABLE)), "a list of variable names"),
    "link": (_matches(r"https?://[^\s/]\S*"), "an http or https URL"),
    "url": (_matches(r"(?:https?://[^\s/]|\$\{)\S*"), "an http or https URL"),
}


def _validate(data: Mapping[str, Any], kinds: Mapping[str, str], required: Sequence[str] = ()) -> None:
    """Check fields against kinds: a name from _KINDS, or choices such as "a|b"."""
    for key, kind in kinds.items():
        if data.get(key) is None:
            if key in required:
                raise GetmcpError(f"{key} is required")
        elif "|" in kind:
            if data[key] not in kind.split("|"):
                raise GetmcpError(f"{key} must be one of {kind.replace('|', ', ')}")
        elif not _KINDS[kind][0](data[key]):
            raise GetmcpError(f"{key} must be {_KINDS[kind][1]}")


def _check_version(data: Any) -> None:
    """Every format that getmcp stores is at version 1."""
    version = data.get("version", 1) if isinstance(data, dict) else 1
    if type(version) is not int or version < 1:
        raise GetmcpError("version must be 1")
    if version > 1:
        raise GetmcpError(f"version {version} is newer than this getmcp reads", "Use a newer getmcp.")


@functools.cache
def _attribute(key: str) -> str:
    return "".join("_" + char.lower() if char.isupper() else char for char in key)


class _Record:
    """A dataclass with a JSON form. `_FIELDS` gives each JSON key's kind; other keys survive in `unknown`."""

    _FIELDS: ClassVar[dict[str, str]]
    _REQUIRED: ClassVar[tuple[str, ...]] = ()
    unknown: _Object

    @classmethod
    def from_dict(cls: type[_Self], data: Mapping[str, Any]) -> _Self:
        """Validate the JSON form. An error names the field."""
        if not isinstance(data, Mapping):
            raise GetmcpError("must be an object")
        _validate(data, cls._FIELDS, cls._REQUIRED)
        known = {key: cls._nested(key, data[key]) for key in cls._FIELDS if data.get(key) is not None}
        unknown = {key: value for key, value in data.items() if key not in cls._FIELDS}
        return cls(**{_attribute(key): value for key, value in known.items()}, **{"unknown": unknown})

    @classmethod
    def _nested(cls, key: str, value: Any) -> Any:
        return value

    def to_dict(self) -> _Object:
        """The JSON form, without empty fields."""
        values = {key: getattr(self, _attribute(key)) for key in self._FIELDS}
        return {**{key: _plain(value) for key, value in values.items() if value}, **self.unknown}


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return value.to_dict() if isinstance(value, _Record) else value


@dataclass
class Server(_Record):
    """One MCP server in the canonical form: either a command or a URL. `${NAME}` refers to the environment."""

    command: Optional[str] = None
    args: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    cwd: Optional[str] = None
    url: Optional[str] = None
    transport: str = ""  # "stdio", "http" or "sse"; inferred when left out
    headers: dict[str, str] = field(default_factory=dict)
    timeout: Optional[float] = None  # milliseconds
    description: Optional[str] = None
    allow_tools: Optional[list[str]] = None  # None offers every tool, [] none
    deny_tools: list[str] = field(default_factory=list)
    extras: dict[str, _Object] = field(default_factory=dict)  # app id -> that app's own keys
    inputs: list[_Object] = field(default_factory=list)  # VS Code's prompts, for ${input:id}
    unknown: _Object = field(default_factory=dict)

    _FIELDS = {
        **{"command": "word", "args": "words", "env": "env", "cwd": "text", "url": "url"},
        **{"transport": "stdio|http|streamable-http|sse", "headers": "headers", "timeout": "number"},
        **{"description": "text", "allowTools": "words", "denyTools": "words", "extras": "named objects"},
        "inputs": "objects",
    }

    def __post_init__(self) -> None:
        inferred = _transport_of(self.url) if isinstance(self.url, str) else "stdio"
        self.transport = "http" if self.transport == "streamable-http" else self.transport or inferred
        _validate({key: getattr(self, _attribute(key)) for key in self._FIELDS}, self._FIELDS)
        if (self.command is None) == (self.url is None):
            raise GetmcpError("a server needs a command or a url, and not both")
        if (self.transport == "stdio") == bool(self.url):
            raise GetmcpError(f"transport {self.transport} needs a {'command' if self.url else 'url'}")
        for key in ("args", "env", "cwd") if self.url else ("headers",):
            if getattr(self, key):
                raise GetmcpError(f"{key} is only for a server with a {'command' if self.url else 'url'}")

    def to_dict(self) -> _Object:
        return {**super().to_dict(), **({"allowTools": []} if self.allow_tools == [] else {})}


def _transport_of(url: str) -> str:
    return "sse" if "sse" in url.partition("?")[0].partition("#")[0].split("/")[3:] else "http"


def _check_name(name: str) -> str:
    if not (_is_text(name) and name.isprintable() and name.strip() == name and 0 < len(name) <= 200):
        raise GetmcpError(f"{name[:40]!r} cannot name a server", "Letters, digits, - and _ work in every app.")
    return name


@dataclass
class Manifest(_Record):
    """A canonical config, as in .getmcp.json: servers by name, and optionally the apps that get them."""

    mcp_servers: dict[str, Server] = field(default_factory=dict)
    apps: list[str] = field(default_factory=list)
    unknown: _Object = field(default_factory=dict)

    _FIELDS = {"apps": "words", "mcpServers": "object"}
    _REQUIRED = ("mcpServers",)

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Manifest":
        _check_version(data)
        manifest = super().from_dict(data)
        manifest.unknown.pop("version", None)
        return manifest

    @classmethod
    def _nested(cls, key: str, value: Any) -> Any:
        if key != "mcpServers":
            return value
        servers = {}
        for name, config in value.items():
            with _about(f"mcpServers.{name}"):
                servers[_check_name(name)] = Server.from_dict(config)
        return servers

    def to_dict(self) -> _Object:
        return {"version": 1, **super().to_dict(), "mcpServers": _plain(self.mcp_servers)}


@dataclass
class Input(_Record):
    """A value that the user supplies when installing. It fills `${name}` in the entry's config."""

    name: str
    description: str = ""
    secret: bool = False
    required: bool = False
    default: Optional[str] = None
    repeated: bool = False
    format: Optional[str] = None  # "path", "number" or "boolean"
    choices: list[str] = field(default_factory=list)
    flag: Optional[str] = None  # the argument before the value, which comes and goes with it
    unknown: _Object = field(default_factory=dict)

    _FIELDS = {
        **{"name": "variable", "description": "text", "secret": "flag", "required": "flag", "default": "text"},
        **{"repeated": "flag", "format": "path|number|boolean", "choices": "words", "flag": "word"},
    }
    _REQUIRED = ("name",)

    def __post_init__(self) -> None:
        _validate({key: getattr(self, key) for key in self._FIELDS}, self._FIELDS, self._REQUIRED)


@dataclass
class RegistryEntry(_Record):
    """A server in a catalog: what it is, and how to run it."""

    id: str
    name: str
    description: str
    config: Optional[Server] = None  # None only with `unavailable`
    package: Optional[str] = None
    runtime: Optional[str] = None
    repository: Optional[str] = None
    homepage: Optional[str] = None
    author: Optional[str] = None
    categories: list[str] = field(default_factory=list)
    required_env_vars: list[str] = field(default_factory=list)
    windows: _Object = field(default_factory=dict)  # config fields that differ on this system
    linux: _Object = field(default_factory=dict)
    macos: _Object = field(default_factory=dict)
    inputs: list[Input] = field(default_factory=list)
    via: Optional[str] = None  # the name of this way to run it
    alternatives: dict[str, _Object] = field(default_factory=dict)  # other ways, by name
    auth: Optional[str] = None
    version: Optional[str] = None
    setup: Optional[str] = None  # what the user should know or do first
    deprecated: Optional[str] = None  # why, and what succeeds it
    unavailable: Optional[str] = None  # why getmcp cannot install it
    apps: list[str] = field(default_factory=list)  # the only apps that it works in
    native_only: bool = False  # the server refuses the mcp-remote bridge
    registry: Optional[str] = None  # where an entry from outside the built-in catalog came from
    registry_name: Optional[str] = None  # its namespace/name there
    unknown: _Object = field(default_factory=dict)

    # The fields that each alternative has for itself.
    _WAY = {
        **{"config": "object", "package": "text", "runtime": "node|python|docker|dotnet|binary", "version": "text"},
        **{"requiredEnvVars": "variables", "inputs": "objects", "auth": "none|token|oauth", "setup": "text"},
        **{"windows": "object", "linux": "object", "macos": "object", "deprecated": "text", "unavailable": "word"},
        **{"apps": "words", "nativeOnly": "flag"},
    }
    _FIELDS = {
        **{"id": "id", "name": "word", "description": "word", "author": "text", "repository": "link"},
        **{"homepage": "link", "categories": "words", "via": "word", **_WAY, "alternatives": "named objects"},
        **{"registry": "text", "registryName": "text"},
    }
    _REQUIRED = ("id", "name", "description")

    def __post_init__(self) -> None:
        _validate(_record_fields(self, but=("config", "inputs")), self._FIELDS, self._REQUIRED)
        if not self.config and not self.unavailable:
            raise GetmcpError("config is required")
        for platform in ("windows", "linux", "macos"):
            with _about(platform):
                _validate(getattr(self, platform), Server._FIELDS)
        for name in self.alternatives:
            with _about(f"alternatives.{name}"):
                self._overlaid(name)

    @classmethod
    def _nested(cls, key: str, value: Any) -> Any:
        with _about(key):
            if key == "inputs":
                return [Input.from_dict(item) for item in value]
            return Server.from_dict(value) if key == "config" else value

    def _overlaid(self, via: str) -> "RegistryEntry":
        shared = _record_fields(self, but=(*self._WAY, "alternatives"))
        own = {key: value for key, value in self.alternatives[via].items() if key in self._WAY}
        return self.from_dict({**shared, **own, "via": via})

    def resolve(self, values: Optional[Mapping[str, Any]] = None, via: str = "", platform: str = "") -> Server:
        """The server to install, given the inputs' values: a string each, or a list for a repeated input."""
        way, given = _way(self, via, platform or Host.current().platform), values or {}
        answers = {name: [value] if isinstance(value, str) else list(value) for name, value in given.items()}
        return _fill(way, {**{item.name: [item.default] for item in way.inputs if item.default}, **answers})


def _record_fields(record: _Record, but: Sequence[str]) -> _Object:
    return {key: getattr(record, _attribute(key)) for key in record._FIELDS if key not in but}


def _ways(entry: RegistryEntry) -> list[RegistryEntry]:
    """Each way to run an entry as an entry of its own, the default first. All their inputs are declared."""
    ways = [replace(entry, alternatives={}, via=entry.via or "default"), *map(entry._overlaid, entry.alternatives)]
    for way in ways:
        bare = [name for name in way.required_env_vars if all(item.name != name for item in way.inputs)]
        way.inputs = way.inputs + [Input(name, required=True, secret=_is_secret_name(name)) for name in bare]
        if bare and way.config and way.config.command:
            way.config = replace(way.config, env={**way.config.env, **{name: _refer(name) for name in bare}})
    return ways


def _way(entry: RegistryEntry, via: str, platform: str) -> RegistryEntry:
    """The chosen way to run an entry, as it is on this system."""
    ways = {way.via: way for way in _ways(entry)}
    way = ways.get(via or entry.via or "default")
    if way is None:
        raise GetmcpError(f"{entry.id} has no alternative {via!r}", f"--via takes {', '.join(map(str, ways))}.")
    if way.config is None:
        raise GetmcpError(f"{entry.registry_name or entry.id} cannot be installed: {way.unavailable}")
    return replace(way, config=Server.from_dict({**way.config.to_dict(), **getattr(way, platform)}))


# -- References and inputs

_Answers = dict[str, list[str]]


def _refer(name: str) -> str:
    return "${" + name + "}"


def _references(text: str) -> list["re.Match[str]"]:
    return [found for found in _regex(_REFERENCE).finditer(text) if not found["escaped"]] if "${" in text else []


def _escape(text: str) -> str:
    """The canonical spelling of text that is meant literally."""
    return _regex(_REFERENCE).sub(lambda found: "$" + found[0], text) if "${" in text else text


def _unescape(text: str) -> str:
    return _regex(_REFERENCE).sub(lambda found: found[0][len(found["escaped"]) :], text) if "${" in text else text


def _substitute(text: str, value_of: Callable[["re.Match[str]"], Optional[str]]) -> str:
    """Replace each reference for which `value_of` gives canonical text."""

    def swap(found: "re.Match[str]") -> str:
        value = None if found["escaped"] else value_of(found)
        return found[0] if value is None else value

    return _regex(_REFERENCE).sub(swap, text) if "${" in text else text


def _texts(server: Server) -> list[str]:
    """Every value that may hold a reference."""
    texts = [server.command, *server.args, *server.env.values(), server.cwd, server.url, *server.headers.values()]
    return [text for text in texts if text]


def _map_texts(server: Server, change: Callable[[str], str]) -> Server:
    single: _Object = {key: change(text) for key in ("command", "cwd", "url") if (text := getattr(server, key))}
    env, headers = ({key: change(text) for key, text in pairs.items()} for pairs in (server.env, server.headers))
    return replace(server, args=[change(word) for word in server.args], env=env, headers=headers, **single)


def _variables(server: Server) -> list[str]:
    """The names of the environment variables that a server reads."""
    names = dict.fromkeys(found["name"] for text in _texts(server) for found in _references(text))
    return [name for name in names if name not in _FOLDER_VARIABLES and not name.startswith("input:")]


def _variable_name(*parts: str) -> str:
    name = "_".join(_regex(r"[A-Za-z0-9]+").findall(" ".join(parts))) or "VALUE"
    return "_" + name if name[0].isdigit() else name


def _inputs_in(way: RegistryEntry, text: str) -> list[Input]:
    names = [found["name"] for found in _references(text)]
    return [item for item in way.inputs if item.name in names]


def _fill(way: RegistryEntry, answers: _Answers) -> Server:
    """A way's config with its inputs answered. Whatever depends on an optional input left blank is left out."""
    assert way.config
    for item in way.inputs:
        if item.required and not answers.get(item.name):
            raise GetmcpError(f"{way.id} needs {item.name}", f"Pass --set {item.name}=VALUE.")

    def spellings(text: str) -> list[str]:
        names = [item.name for item in _inputs_in(way, text)]
        choices = (dict(zip(names, values)) for values in itertools.product(*(answers.get(n, []) for n in names)))
        return [_substitute(text, lambda found: chosen.get(found["name"])) for chosen in choices]  # noqa: B023

    data, args = way.config.to_dict(), list[str]()
    for word in way.config.args:
        item = next((item for item in _inputs_in(way, word) if args and item.flag == args[-1]), None)
        flag = [args.pop()] if item else []
        for value in spellings(word):
            is_switch = item and item.format == "boolean" and word == _refer(item.name)
            args += flag * (value == "true") if is_switch else [*flag, value]
    for key in ("env", "headers"):
        data[key] = {name: ",".join(texts) for name, text in data.get(key, {}).items() if (texts := spellings(text))}
    for key in data.keys() & {"command", "cwd", "url"}:
        base, mark, query = data[key].partition("?") if key == "url" else (data[key], "", "")
        query = "&".join(text for parameter in query.split("&") for text in spellings(parameter))
        data[key] = next((text + (query and mark + query) for text in spellings(base)), None)
    # Docker's "-e NAME" passes on a variable, so it goes when the variable does.
    for name in way.config.env.keys() - data["env"].keys():
        if name in args and args[args.index(name) - 1] in ("-e", "--env"):
            del args[args.index(name) - 1 : args.index(name) + 1]
    return Server.from_dict({**data, "args": args})


def _recover(way: RegistryEntry, server: Server) -> _Answers:
    """The answers that `server` was installed with. getmcp stores none, so that it stores no secrets."""
    assert way.config
    template, answers = way.config, _Answers()

    def learn(pattern: str, text: Optional[str]) -> bool:
        names, pieces = list[str](), [re.escape(pattern)]
        if _inputs_in(way, pattern):
            pieces = _regex(r"\$\{(" + "|".join(item.name for item in way.inputs) + r")\}").split(pattern)
            names, pieces = pieces[1::2], [re.escape(piece) for piece in pieces[::2]]
        found = None if text is None else re.fullmatch("(.+?)".join(pieces), text, re.S)
        for name, value in zip(names, found.groups() if found else ()):
            answers[name] = list(dict.fromkeys([*answers.get(name, []), value]))
        return bool(found)

    for patterns, values in ((template.env, server.env), (template.headers, server.headers)):
        for key, pattern in patterns.items():
            learn(pattern, values.get(key))
    (base, _, query), (real_base, _, real_query) = ((item.url or "").partition("?") for item in (template, server))
    learn(base, real_base)
    for pattern, parameter in itertools.product(query.split("&"), real_query.split("&")):
        learn(pattern, parameter)
    words = list(server.args)
    for pattern, following in itertools.zip_longest(template.args, template.args[1:]):
        item = next(iter(_inputs_in(way, pattern)), None)
        if (
            item is None
            and words[:1] == [pattern]
            and not any(i.flag == pattern for i in _inputs_in(way, following or ""))
        ):
            del words[0]
        while item and words and (item.flag == words[0] if item.flag else words[0] not in template.args):
            is_switch = item.flag and item.format == "boolean" and pattern == _refer(item.name)
            width = 2 if item.flag and not is_switch else 1
            if not learn(pattern, "true" if is_switch else "".join(words[width - 1 : width])):
                break
            del words[:width]
            if not item.repeated:
                break
    return answers


# -- Secrets

_MASK = "********"
_SECRET_ENDINGS = ("key", "keys", "token", "secret", "secrets", "password", "passwd", "passphrase", "authorization")
_SECRET_WORDS = ("pat", "pass", "auth", "authentication", "cookie", "credential", "credentials", "bearer", "jwt")
# A last word that says "where the secret is", not the secret.
_POINTER_WORDS = "path file dir url uri id name var env format type mode method host port user limit".split()
# Each finds a secret inside a longer text. Where it also finds a name, that name must be a secret's.
_EMBEDDED_SECRETS = (
    r"://[^\s/:@\"']*:(?P<value>[^\s/\"']+)@",
    r"(?<![\w.-])(?P<name>[\w.-]+)=\\?[\"']?(?P<value>[^\s&;?\"'\\]+)",
    r"(?<![\w.-])(?P<name>--[\w-]+) +\\?[\"']?(?P<value>[^\s\"'\\-][^\s\"'\\]*)",
    r"^(?P<name>[\w-]+): *(?:[\w-]*(?:Bearer|Basic|[Tt]oken) +)?(?P<value>[^\s/].*)",
    r"\bBearer +(?P<value>[\w.~+/=-]{8,})",
    r"\b(?P<value>(?:gh[pousr]_|github_pat_|glpat-|xox[abp]-|sk-|sk_live_|AKIA|AIza)[\w-]{16,})",
)


@functools.cache
def _is_secret_name(name: str) -> bool:
    words = [word.lower() for word in _regex(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+").findall(name)]
    words = [word for word in words if word != "header"]
    if not words or words[-1] in _POINTER_WORDS or words[0] in ("no", "env"):
        return False
    named = any(word.endswith(_SECRET_ENDINGS) for word in words)
    return named or words[-1] in _SECRET_WORDS or "pwd" in words[1:]


def _is_literal(value: str) -> bool:
    """Whether a value under a secret's name is the secret itself, not a switch or any app's reference to it."""
    pointer = r"\$\{(?![^}]*:-[^}])|\{(?:env|file):|^\$[A-Z_][A-Z0-9_]*$"
    return value.lower() not in ("", "true", "false", "none", "null") and not _regex(pointer).search(value)


def _find_secrets(value: Any, name: str = "") -> Iterator[tuple[str, str]]:
    """(the name it goes by, the secret) for each secret in an entry of any app's shape."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _find_secrets(item, key)
    elif isinstance(value, list):
        for before, item in zip(["", *value], value):
            is_value = isinstance(before, str) and before[:1] == "-" and "=" not in before and str(item)[:1] != "-"
            yield from _find_secrets(item, before if is_value else "")
    elif type(value) in (str, int) and name and _is_secret_name(name):
        secret = _regex(r"^[\w-]*(?:[Bb]earer|Basic|[Tt]oken) +").sub("", str(value))
        if _is_literal(secret):
            yield name, secret
    elif isinstance(value, str) and (len(value) > 19 or any(sign in value for sign in ":= ")):
        for found in (found for pattern in _EMBEDDED_SECRETS for found in _regex(pattern).finditer(value)):
            called = found.groupdict().get("name")
            if _is_literal(found["value"]) and (called is None or _is_secret_name(called)):
                yield called or name, found["value"]


def _swap_secrets(text: str, swaps: Mapping[str, str]) -> str:
    """Replace secrets in text. A short one counts only as a whole word, or it would be found everywhere."""
    present = sorted((secret for secret in swaps if secret and secret in text), key=len, reverse=True)
    patterns = (re.escape(s) if len(s) > 11 else rf"(?<![A-Za-z0-9]){re.escape(s)}(?![A-Za-z0-9])" for s in present)
    return re.sub("|".join(patterns), lambda found: swaps[found[0]], text) if present else text


def _mask(value: Any, known: Iterable[str] = ()) -> Any:
    """A copy of some text or data with its own secrets, and the `known` ones, hidden."""
    swaps = dict.fromkeys([*known, *(secret for _, secret in _find_secrets(value))], _MASK)

    def hide(item: Any) -> Any:
        if isinstance(item, dict):
            return {key: hide(inner) for key, inner in item.items()}
        if isinstance(item, list):
            return [hide(inner) for inner in item]
        return _swap_secrets(item, swaps) if isinstance(item, str) else swaps.get(str(item), item)

    return hide(value)


class _Vault:
    """Moves secrets out of servers and into variables. Two different secrets never share a name."""

    def __init__(self) -> None:
        self.values: dict[str, str] = {}
        self.flagged: dict[str, str] = {}  # secret -> input name, for those that no name or shape gives away
        self.users: dict[str, set[str]] = {}  # variable -> the servers that already refer to it

    def reserve(self, name: str, server: Server) -> None:
        for variable in _variables(server):
            self.users.setdefault(variable, set()).add(name)

    def _store(self, server: str, wish: str, secret: str) -> str:
        longer = _variable_name(server, wish).upper()
        names = [wish, longer, *(f"{longer}_{number}" for number in range(2, len(self.values) + len(self.users) + 3))]
        names.sort(key=lambda name: server not in self.users.get(name, ()))
        for name in names:
            if self.values.get(name, secret) == secret and server in self.users.get(name, {server}):
                break
        self.values[name] = secret
        return _refer(name)

    def hide(self, name: str, server: Server, keep: Iterable[str] = ()) -> Server:
        """The server with references in place of its secrets, but for the texts in `keep`."""
        keep, env = set(keep), dict(server.env)
        for key, text in env.items():
            # The whole value goes, so that apps that can only pass a variable on can still do so.
            if text not in keep and not _references(text) and _mask({key: text}, self.flagged) != {key: text}:
                env[key] = self._store(name, key if key.isidentifier() else _variable_name(key), _unescape(text))
        server = replace(server, env=env)
        found = [*((wish, secret) for secret, wish in self.flagged.items())]
        for called, secret in _find_secrets({"": server.args, "url": server.url, **server.headers, **env}):
            called = {"authorization": "token", "url": "password", "": "secret"}.get(called.lower(), called)
            found.append((_variable_name(name, called).upper(), secret))
        texts, swaps = [text for text in _texts(server) if text not in keep], dict[str, str]()
        for wish, secret in found:
            if any(secret in _swap_secrets(text, swaps) for text in texts):
                swaps[secret] = self._store(name, wish, _unescape(secret))
        return _map_texts(server, lambda text: text if text in keep else _swap_secrets(text, swaps))


# == Splices ===========================================================================================================
# An editor reads text into nodes that know their offsets, compares old data with new, and rewrites only what differs.
# Its text is the file's UTF-8 bytes seen as latin-1: offsets are byte offsets, and an emoji does not quadruple memory.

_MAX_DEPTH = 200
_TOO_DEEP = f"nested more than {_MAX_DEPTH} levels deep, which is getmcp's limit"


class _Splice(NamedTuple):
    start: int
    end: int
    text: str = ""


class _Opaque(NamedTuple):
    """A value that is carried along, but not understood."""

    mark: str


class _Verbatim(dict[str, Any]):
    """An entry together with its source text, so that it can go back into a file with its comments."""

    source = ""


class _Node:
    key: Any = None
    lead = 0  # where the member starts: at its key, or its dash
    comma: Optional[int] = None  # the comma after it, between brackets
    children: Sequence["_Node"] = ()

    def __init__(self, style: str, start: int, end: int = 0, value: Any = None) -> None:
        self.style, self.start, self.end, self.value = style, start, end, value


def _decode(text: str) -> str:
    return text if text.isascii() else text.encode("latin-1").decode("utf-8")


def _encode(text: str) -> str:
    return text if text.isascii() else text.encode("utf-8").decode("latin-1")


def _quote(text: str) -> str:
    """A string as JSON, TOML and YAML all read it."""
    quoted = json.dumps(text, ensure_ascii=False)
    if quoted.isprintable():
        return quoted
    risky = _regex("[\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]")
    return risky.sub(lambda found: f"\\u{ord(found[0]):04x}", quoted)


def _same(one: Any, other: Any) -> bool:
    """Equality that tells true from 1, and finds NaN equal to itself."""
    if one is other:
        return True
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_same(value, other[key]) for key, value in one.items())
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_same, one, other))
    return isinstance(one, bool) == isinstance(other, bool) and (one == other or (one != one and other != other))


def _align(old: list[Any], new: list[Any]) -> dict[int, int]:
    """Which old item becomes which new one. Other old items go, and other new ones are appended."""

    def label(item: Any) -> tuple[bool, str]:
        named = isinstance(item, dict) and "name" in item
        return named, repr(item["name"] if named else item)

    old_labels, new_labels = [label(item) for item in old], [label(item) for item in new]
    kept, known, pairs = set(new_labels), set(old_labels), dict[int, int]()
    for index, name in enumerate(old_labels):
        if len(pairs) < len(new) and (name in kept or not (name[0] or new_labels[len(pairs)] in known)):
            pairs[index] = len(pairs)
    return pairs


def _syntax_error(text: str, position: int, problem: str) -> GetmcpError:
    start = text.rfind("\n", 0, position) + 1
    line, column = (
        text.count("\n", 0, position) + 1,
        len(text[start:position].encode("latin-1").decode(errors="replace")),
    )
    return GetmcpError(
        f"line {line}, column {column + 1}: {problem}", "The file was left alone. Correct it and try again."
    )


class _Editor:
    """The comparison, and the editing of collections between brackets, which all three formats have."""

    comment = "#"
    assign = ": "
    unit = "  "  # one level of indentation
    spreads = False  # whether a new collection between brackets gets a line per member
    root: _Node

    def __init__(self, text: str) -> None:
        self.text, self.position, self.depth = text, 0, 0
        self.newline = "\r\n" if text[: text.find("\n") + 1].endswith("\r\n") else "\n"
        self.quirks: set[str] = set()  # what the text has that a strict reader rejects

    # -- Reading

    def error(self, problem: str, position: Optional[int] = None) -> GetmcpError:
        return _syntax_error(self.text, self.position if position is None else position, problem)

    def peek(self, pattern: str) -> Optional["re.Match[str]"]:
        return _regex(pattern).match(self.text, self.position)

    def take(self, pattern: str) -> Optional["re.Match[str]"]:
        found = _regex(pattern).match(self.text, self.position)
        if found:
            self.position = found.end()
        return found

    def expect(self, pattern: str, what: str) -> "re.Match[str]":
        found = self.take(pattern)
        if not found:
            raise self.error(f"expected {what}")
        return found

    def descend(self) -> None:
        self.depth += 1
        if self.depth > _MAX_DEPTH:
            raise GetmcpError(_TOO_DEEP)

    def unescape(self, escape: str, simple: Mapping[str, str]) -> str:
        """The character for what follows a backslash."""
        code = int(escape[1:], 16) if len(escape) > 1 else -1
        if escape not in simple and not (0 <= code < 0xD800 or 0xE000 <= code <= 0x10FFFF):
            raise self.error("a string has a backslash that starts no valid escape")
        return simple[escape] if escape in simple else chr(code)

    def line_start(self, position: int) -> int:
        return self.text.rfind("\n", 0, position) + 1

    def line_end(self, position: int) -> int:
        """Where the line's own text ends, before its line break."""
        end = self.text.find("\n", position)
        return len(self.text) if end < 0 else end - (end > position and self.text[end - 1] == "\r")

    def break_before(self, position: int) -> int:
        """Where the line before this one ends."""
        start = self.line_start(position)
        return max(start - (2 if self.text.endswith("\r\n", 0, start) else 1), 0)

    def span(self, pattern: str, position: int) -> str:
        found = _regex(pattern).match(self.text, position)
        return found[0] if found else ""

    def margin(self, position: int) -> str:
        return self.span(r"[ \t]*", self.line_start(position))

    def starts_line(self, position: int) -> bool:
        return self.line_start(position) + len(self.margin(position)) == position

    def trim(self, position: int, blanks: str = " \t\r\n") -> int:
        while position and self.text[position - 1] in blanks:
            position -= 1
        return position

    def members(self, node: _Node) -> Sequence[_Node]:
        return node.children

    def data(self, paths: Sequence[_KeyPath]) -> Any:
        """The document's value. Parts that lie on none of `paths` may be left opaque."""
        return self.root.value

    def child(self, node: _Node, key: Any) -> Optional[_Node]:
        found = [child for child in self.members(node) if child.key == key]
        if len(found) > 1:
            raise self.error(f"the key {key!r} appears twice, and the app would read only one", found[1].lead)
        return found[0] if found else None

    def source(self, node: _Node) -> str:
        """The text that a _Verbatim needs to write this entry again."""
        return ""

    # -- Writing

    def spell_key(self, key: Any) -> str:
        return _quote(key)

    def spell_scalar(self, value: Any) -> str:
        return _quote(value) if isinstance(value, str) else json.dumps(value, allow_nan=False)

    def spell(self, value: Any, margin: Optional[str] = None) -> str:
        """A value between brackets: spread over lines from `margin`, or on one line without it."""
        if not isinstance(value, (dict, list)):
            return self.spell_scalar(value)
        if not self.spreads or (isinstance(value, list) and not any(isinstance(item, dict) for item in value)):
            margin = None
        inner = None if margin is None else margin + self.unit
        pairs = value.items() if isinstance(value, dict) else [(None, item) for item in value]
        items = [self.spell_member(key, item, inner) for key, item in pairs]
        opening, closing = "{}" if isinstance(value, dict) else "[]"
        if inner is None or not items:
            pad = " " if items and opening == "{" else ""
            return opening + pad + ", ".join(items) + pad + closing
        return opening + ",".join(self.newline + inner + item for item in items) + f"{self.newline}{margin}{closing}"

    def spell_member(self, key: Any, value: Any, margin: Optional[str]) -> str:
        return ("" if key is None else self.spell_key(key) + self.assign) + self.spell(value, margin)

    def spell_document(self, value: _Object) -> str:
        raise NotImplementedError

    def splices(self, old: Any, new: _Object) -> list[_Splice]:
        if self.root.style != "blank":
            return list(self.patch(self.root, old, new))
        at = self.root.start
        lead = self.newline if at and self.text[at - 1] != "\n" else ""
        return [_Splice(at, at, lead + self.spell_document(new) + self.newline)]

    def patch(self, node: _Node, old: Any, new: Any) -> Iterator[_Splice]:
        if _same(old, new):
            return
        if isinstance(old, dict) and isinstance(new, dict):
            old, new = self.as_written(node, old), self.as_written(node, new)
            changed = {key: new[key] for key in old if key in new and not _same(old[key], new[key])}
            dropped = old.keys() - new.keys()
            added = [(key, value) for key, value in new.items() if key not in old]
        elif isinstance(old, list) and isinstance(new, list):
            pairs = _align(old, new)
            changed = {index: new[twin] for index, twin in pairs.items() if not _same(old[index], new[twin])}
            dropped = set(range(len(old))) - pairs.keys()
            added = [(None, item) for item in new[len(pairs) :]]
        else:
            yield from self.rewrite(node, new)
            return
        for key, value in changed.items():
            yield from self.patch(self.editable(node, key), old[key], value)
        if dropped or added:
            yield from self.regroup(node, [self.editable(node, key) for key in dropped], added)

    def as_written(self, node: _Node, value: _Object) -> dict[Any, Any]:
        """A map's value, keyed as its members are."""
        return value

    def editable(self, node: _Node, key: Any) -> _Node:
        child = self.child(node, key)
        assert child
        return child

    def rewrite(self, node: _Node, value: Any) -> Iterator[_Splice]:
        margin = self.margin(node.lead) if self.starts_line(node.lead) else None
        yield _Splice(node.start, node.end, self.spell(value, margin))

    def regroup(self, node: _Node, dropped: list[_Node], added: list[tuple[Any, Any]]) -> Iterator[_Splice]:
        """Take members out from between brackets, and put new ones at the end."""
        children, gone = self.members(node), set(dropped)
        if not children:
            yield from self.populate(node, added)
            return
        last, kept = children[-1], [child for child in children if child not in gone]
        cuts = [cut for child in dropped for cut in self.cut(child, is_tail=not kept or child.lead > kept[-1].lead)]
        if not kept and not added and self.only_layout_remains(node, cuts):
            cuts = [_Splice(node.start + 1, node.end - 1)]
        yield from cuts
        if added:
            yield from self.append(last, added, last_stays=last not in gone)
        elif kept and kept[-1].comma is not None and last.comma is None:
            yield _Splice(kept[-1].comma, kept[-1].comma + 1)

    def cut(self, child: _Node, is_tail: bool) -> Iterator[_Splice]:
        """Remove a member and its comma, but no comment around it."""
        start, end = child.lead, child.end
        if child.comma is not None and self.text[end : child.comma].strip(" \t"):
            yield _Splice(child.comma, child.comma + 1)
        elif child.comma is not None:
            end = child.comma + 1
        if self.span(r"[ \t]*[\r\n]", end):
            start = self.break_before(start) if self.starts_line(start) else self.trim(start, " \t")
        elif is_tail and self.span(r"[ \t]*[\]},]", end) and self.text[self.trim(start) - 1] in ",[{":
            before = self.text[self.line_start(self.trim(start)) : start]
            start = self.trim(start, " \t" if self.comment in before and self.ends_in_comment(start) else " \t\r\n")
        else:
            end += len(self.span(r"[ \t]*", end))
        yield _Splice(start, end)

    def ends_in_comment(self, position: int) -> bool:
        """Whether the last text before `position` is a comment to the end of its line."""
        end = self.trim(position)
        return self.comment in _regex(r'"(?:[^"\\]|\\.)*"').sub("", self.text[self.line_start(end) : end])

    def only_layout_remains(self, node: _Node, cuts: list[_Splice]) -> bool:
        edges = [node.start + 1, *(edge for cut in sorted(cuts) for edge in cut[:2]), node.end - 1]
        rest = "".join(self.text[start:end] for start, end in zip(edges[::2], edges[1::2]))
        return not rest.strip(" \t") or rest.lstrip("\r") == "\n" + self.margin(node.start)

    def append(self, last: _Node, added: list[tuple[Any, Any]], last_stays: bool) -> Iterator[_Splice]:
        margin = self.margin(last.lead) if self.starts_line(last.lead) else None
        gap = " " if margin is None else self.newline + margin
        text = ",".join(gap + self.spell_member(key, value, margin) for key, value in added)
        at = last.end if last.comma is None else last.comma + 1
        if last.comma is None and last_stays:
            yield _Splice(at, at, ",")
        if margin is not None:  # a comment on the neighbour's line stays with the neighbour
            at += len(self.span(r"(?:[ \t]*/\*(?:(?!\*/).)*\*/)*[ \t]*(?:(?://|#)[^\r\n]*)?(?=[\r\n])", at))
        yield _Splice(at, at, text + ("" if last.comma is None else ","))

    def populate(self, node: _Node, added: list[tuple[Any, Any]]) -> Iterator[_Splice]:
        inside = self.text[node.start + 1 : node.end - 1]
        if "\n" not in inside and not inside.strip(" \t"):
            value = [item for _, item in added] if added[0][0] is None else dict(added)
            yield _Splice(node.start, node.end, self.spell(value, self.margin(node.start)))
            return
        margin, at = self.margin(node.start) + self.unit, self.trim(node.end - 1)
        at = min(self.line_end(at), node.end - 1)
        yield _Splice(at, at, ",".join(self.newline + margin + self.spell_member(*pair, margin) for pair in added))

    def verify(self, intended: Any, paths: Sequence[_KeyPath]) -> bool:
        return _same(self.data(paths), intended)


# == JSON ==============================================================================================================


class _JsonEditor(_Editor):
    """JSON, with comments and trailing commas. Members are read on demand: ~/.claude.json grows to many megabytes."""

    comment = "//"
    spreads = True

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.strict = text  # the same offsets, with comments and trailing commas blanked
        # Objects are thrown away as they close, so skipping a value needs almost no memory.
        self.skip = json.JSONDecoder(object_pairs_hook=len, parse_constant=self.reject_constant).raw_decode
        try:
            self.root = self.read()
        except GetmcpError:
            self.strict = self.blank_extensions()
            self.root = self.read()
        if self.nesting() > _MAX_DEPTH:
            raise GetmcpError(_TOO_DEEP)
        if self.root.children and self.starts_line(self.root.children[0].lead):
            self.unit = self.margin(self.root.children[0].lead)[len(self.margin(self.root.start)) :] or self.unit

    def reject_constant(self, word: str) -> None:
        raise ValueError(f"{word} is not JSON")

    def next_token(self, position: int) -> int:
        found = _regex(r"[ \t\r\n]*").match(self.strict, position)
        assert found
        return found.end()

    def read(self) -> _Node:
        start = self.next_token(0)
        if start == len(self.strict):
            return _Node("blank", start)
        root = _Node("flow", start)
        if self.strict[start] in "{[":
            self.read_members(root)
        else:
            root = self.read_value(start)
        if self.next_token(root.end) < len(self.strict):
            raise self.error("unexpected text after the end of the document", self.next_token(root.end))
        return root

    def read_value(self, start: int) -> _Node:
        try:
            return _Node("flow", start, self.skip(self.strict, start)[1])
        except json.JSONDecodeError as error:
            problem = error.msg.lower().removesuffix(" at").removesuffix(" starting")
            raise self.error(problem, error.pos) from None
        except ValueError as error:
            raise self.error(str(error).partition(";")[0], start) from None

    def read_members(self, node: _Node) -> None:
        text, children = self.strict, list[_Node]()
        closing = "}" if text[node.start] == "{" else "]"
        at = self.next_token(node.start + 1)
        more = not text.startswith(closing, at)
        while more:
            lead, key = at, len(children)
            if closing == "}":
                if not text.startswith('"', at):
                    raise self.error("expected a key in double quotes", at)
                name = self.read_value(at)
                key, at = self.value(name), self.next_token(name.end)
                if not text.startswith(":", at):
                    raise self.error("expected ':'", at)
                at = self.next_token(at + 1)
            child = self.read_value(at)
            child.key, child.lead, at = key, lead, self.next_token(child.end)
            children.append(child)
            if more := text.startswith(",", at):
                child.comma, at = at, self.next_token(at + 1)
        if not text.startswith(closing, at):
            raise self.error(f"expected ',' or '{closing}'", at)
        if children and self.strict is not self.text:
            trailing = self.span(r"(?s)(?:[ \t\r\n]|//[^\r\n]*(?![^\r\n])|/\*(?:(?!\*/).)*\*/)*,", children[-1].end)
            children[-1].comma = children[-1].end + len(trailing) - 1 if trailing else None
        node.children, node.end = children, at + 1

    def blank_extensions(self) -> str:
        text, blanked, at, comma = self.text, bytearray(self.text, "latin-1"), 0, -1
        ordinary = r'(?:[^"/,]+|"[^"\\\n]*(?:\\.[^"\\\n]*)*"?|,(?![ \t\r\n]*[/\]}])){0,999}'
        while at < len(text):
            if comma >= 0 and text[(at := self.next_token(at)) : at + 1] != "/":
                if text.startswith(("]", "}"), at):
                    blanked[comma] = 32
                    self.quirks.add("commas")
                comma = -1
            start, at = at, at + len(self.span(ordinary, at))
            if text.startswith(("//", "/*"), at):
                size = len(self.span(r"(?s)//[^\r\n]*|/\*.*?\*/", at))
                if not size:
                    raise self.error("this comment never ends", at)
                blanked[at : at + size], at = b" " * size, at + size
                self.quirks.add("comments")
            elif text.startswith(",", at):
                previous = at - 1
                while previous > 0 and blanked[previous] in b" \t\r\n":
                    previous -= 1
                comma, at = -1 if blanked[previous] in b"[{," else at, at + 1
            elif at == start:
                at += 1
        return blanked.decode("latin-1")

    def nesting(self) -> int:
        """The deepest level, found by the C routines of bytes: a loop over 20 MB would take seconds."""
        if len(self.strict) < 99_999 and self.strict.count("[") + self.strict.count("{") <= _MAX_DEPTH:
            return 0
        others = bytes(set(range(256)) - set(b'"[]{}'))
        not_escapes = bytes(set(others) - set(b"\\/bfnrtu"))
        marks = self.strict.encode("latin-1").translate(None, not_escapes)
        marks = marks.replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, others).replace(b'""', b"")
        steps = b"".join(marks.split(b'"')[::2]).translate(bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff"))
        return max(itertools.accumulate(memoryview(steps).cast("b")), default=0)

    def members(self, node: _Node) -> Sequence[_Node]:
        if node.children == () and self.strict.startswith(("{", "["), node.start):
            self.read_members(node)
        return node.children

    def value(self, node: _Node) -> Any:
        if node.value is None and node.style != "blank":
            node.value = json.loads(_decode(self.strict[node.start : node.end]))
        return node.value

    def data(self, paths: Sequence[_KeyPath], node: Optional[_Node] = None) -> Any:
        node = node or self.root
        if () in paths or not self.strict.startswith("{", node.start):
            return self.value(node)
        data = {}
        for child in self.members(node):
            below = [path[1:] for path in paths if path[0] == child.key]
            data[child.key] = self.data(below, child) if below else _Opaque(str(child.end - child.start))
        return data

    def source(self, node: _Node) -> str:
        return _decode(self.text[node.start : node.end])

    def spell(self, value: Any, margin: Optional[str] = None) -> str:
        return value.source if isinstance(value, _Verbatim) and value.source else super().spell(value, margin)

    def spell_document(self, value: _Object) -> str:
        return self.spell(value, "")


# == TOML ==============================================================================================================

_TOML_ESCAPES = {"b": "\b", "t": "\t", "n": "\n", "f": "\f", "r": "\r", '"': '"', "\\": "\\", "e": "\x1b"}
_TOML_BLANKS = r"(?:[ \t\n]+|\r\n|#[^\r\n]*)*"
_TOML_TABLES = ("header", "implicit", "dotted")
_TOML_NUMBER = (
    r"0x[0-9A-Fa-f](?:_?[0-9A-Fa-f])*|0o[0-7](?:_?[0-7])*|0b[01](?:_?[01])*|(?P<special>[+-]?(?:inf|nan))"
    r"|[+-]?(?:0|[1-9](?:_?[0-9])*)(?P<fraction>(?:\.[0-9](?:_?[0-9])*)?(?:[eE][+-]?[0-9](?:_?[0-9])*)?)"
)
_TOML_MOMENT = (
    r"(?a)(?=\d{4}-\d\d-\d\d|\d\d:\d\d)(?P<date>\d{4}-\d\d-\d\d)?(?:(?(date)[Tt ])(?P<time>\d\d:\d\d)"
    r"(?:(?P<second>:\d\d)(?P<fraction>\.\d+)?)?(?(date)(?P<zone>[Zz]|[+-]\d\d:[0-5]\d)?))?"
)


class _TomlNode(_Node):
    """A table is every statement under its path, however it is spelled and wherever it stands."""

    path: _KeyPath = ()
    prefix: _KeyPath = ()  # the dotted keys that its statements start with
    section: "_TomlNode"  # the header under which its last statement stands
    statement = 0  # where its own last key starts

    def __init__(self, style: str, start: int, end: int = 0, value: Any = None) -> None:
        super().__init__(style, start, end, value)
        self.children: list[_TomlNode] = []
        self.by_key: dict[Any, _TomlNode] = {}

    def adopt(self, key: Any, child: "_TomlNode") -> "_TomlNode":
        child.key, child.path = key, self.path if isinstance(key, int) else (*self.path, key)
        self.by_key[key] = child
        self.children.append(child)
        if isinstance(key, int):
            self.value.append(child.value)
        else:
            self.value[key] = child.value
        return child


class _TomlEditor(_Editor):
    """TOML 1.0 and 1.1. Python has no reader before 3.11, and that one gives no offsets."""

    assign = " = "

    def __init__(self, text: str) -> None:
        super().__init__(text)
        if stray := _regex(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]|\r(?!\n)").search(text):
            raise self.error("a control character is not allowed here", stray.start())
        root = section = root.section = self.root = _TomlNode("header", 0, 0, {})
        while self.take(_TOML_BLANKS) and self.position < len(text):
            if text[self.position] == "[":
                section = self.read_header(root)
            else:
                self.read_pair(section)
            section.end = self.expect(r"[ \t]*(?:#[^\r\n]*)?(?![^\r\n])", "the end of the line").end()
        if not root.value:
            root.style, root.start = "blank", len(text)

    def read_key(self) -> list[str]:
        keys = list[str]()
        while not keys or self.take(r"\."):
            self.take(r"[ \t]*")
            quoted = self.peek(r"""(?!\"\"\"|''')["']""")
            keys.append(self.read_string() if quoted else self.expect(r"[A-Za-z0-9_-]+", "a key")[0])
            self.take(r"[ \t]*")
        if len(keys) + self.depth > _MAX_DEPTH:
            raise GetmcpError(_TOO_DEEP)
        return keys

    def redefined(self, key: str, position: int) -> GetmcpError:
        return self.error(f"{key!r} is defined twice", position)

    def read_header(self, table: _TomlNode) -> _TomlNode:
        start, is_array = self.position, self.expect(r"\[\[?", "[")[0] == "[["
        keys, passed = self.read_key(), [table]
        self.expect(r"\]\]" if is_array else r"\]", "']' to close the table's name")
        for remaining, key in zip(range(len(keys) - 1, -1, -1), keys):
            fresh = ("tables", []) if is_array and not remaining else ("implicit", dict[str, Any]())
            table = table.by_key.get(key) or table.adopt(key, _TomlNode(fresh[0], start, value=fresh[1]))
            if table.style not in ((*_TOML_TABLES, "tables") if remaining else fresh[:1]):
                raise self.redefined(key, start)
            passed.append(table)
            if table.style == "tables":
                if not remaining:
                    table.adopt(len(table.children), _TomlNode("implicit", start, value={}))
                table = table.children[-1]
                passed.append(table)
        table.style, table.start, table.lead, table.statement = "header", start, start, start
        for node in passed:
            node.section = table
        return table

    def read_pair(self, section: _TomlNode) -> tuple[list[str], _TomlNode]:
        lead, keys, passed = self.position, self.read_key(), [section]
        self.expect(r"=[ \t]*", "'=' after the key")
        for key in keys[:-1]:
            table = passed[-1].by_key.get(key) or passed[-1].adopt(key, _TomlNode("dotted", lead, value={}))
            if table.style not in ("dotted", "implicit"):
                raise self.redefined(key, lead)
            table.style, table.section, table.prefix = "dotted", section, tuple(keys[: len(passed)])
            passed.append(table)
        if keys[-1] in passed[-1].by_key:
            raise self.redefined(keys[-1], lead)
        node = passed[-1].adopt(keys[-1], self.read_value())
        node.lead = lead
        for table in passed:
            table.statement, table.end = lead, node.end
        return keys, node

    def read_value(self) -> _TomlNode:
        start = self.position
        if not self.text.startswith(("[", "{"), start):
            value = self.read_scalar()
            return _TomlNode("scalar", start, self.position, value)
        self.descend()
        is_table, members = self.expect(r"[\[{]", "a value")[0] == "{", list[_TomlNode]()
        node, closing = _TomlNode("flow", start, value={} if is_table else []), r"\}" if is_table else r"\]"
        blanks = self.expect(_TOML_BLANKS, "")[0]
        while not self.peek(closing):
            if is_table:
                keys, member = self.read_pair(node)
                member.key = tuple(keys) if keys[1:] else keys[0]
            else:
                member = node.adopt(len(members), self.read_value())
                member.lead = member.start
            members.append(member)
            blanks += self.expect(_TOML_BLANKS, "")[0][-99:].strip(" \t")[:1]
            if not self.take(","):
                break
            member.comma = self.position - 1
            blanks = blanks.strip(" \t")[:1] + self.expect(_TOML_BLANKS, "")[0]
        if is_table and (blanks.strip(" \t") or (members and members[-1].comma is not None)):
            self.quirks.add("toml 1.1")
        node.children, node.end = members, self.expect(closing, f"',' or '{closing[1]}'").end()
        self.depth -= 1
        return node

    def read_scalar(self) -> Any:
        if self.text.startswith(('"', "'"), self.position):
            return self.read_string()
        if found := self.take("true|false"):
            return found[0] == "true"
        try:
            if found := self.take(_TOML_MOMENT):
                return self.moment(found)
            found = self.expect(_TOML_NUMBER, "a value (text needs quotes)")
            return float(found[0]) if found["special"] or found["fraction"] else int(found[0], 0)
        except ValueError:
            raise self.error("this date, time or number is out of range") from None

    def moment(self, found: "re.Match[str]") -> Any:
        import datetime

        if not found["time"]:
            return datetime.date.fromisoformat(found["date"])
        if not found["second"]:
            self.quirks.add("toml 1.1")
        clock = found["time"] + (found["second"] or ":00") + (found["fraction"] or ".").ljust(7, "0")[:7]
        if found["time"] > "23:59":  # newer Pythons read 24:00
            raise ValueError(clock)
        if not found["date"]:
            return datetime.time.fromisoformat(clock)
        zone = (found["zone"] or "").upper().replace("Z", "+00:00")
        return datetime.datetime.fromisoformat(f"{found['date']}T{clock}{zone}")

    def read_string(self) -> str:
        if self.text.startswith("'", self.position):
            found = self.expect(r"(?s)'''(?:\r?\n)?(.*?'{0,2})'''|'(?!'')([^'\n]*)'", "a closing quote")
            return _decode(found[1] or found[2] or "").replace("\r\n", "\n")
        multiline = r'"""(?:\r?\n)?([^"\\]*(?:(?:\\[\s\S]|"(?!""))[^"\\]*)*"{0,2})"""'
        found = self.expect(multiline + r'|"(?!"")([^"\\\n]*(?:\\.[^"\\\n]*)*)"', "a closing quote")
        text = _decode(found[1] or found[2] or "").replace("\r\n", "\n")
        escapes = r"\\(?:[ \t]*\n[ \t\n]*|(x[0-9A-Fa-f]{2}|u[0-9A-Fa-f]{4}|U[0-9A-Fa-f]{8}|.))"
        return _regex(escapes).sub(self.read_escape, text) if "\\" in text else text

    def read_escape(self, found: "re.Match[str]") -> str:
        if found[1] and found[1][0] in "ex":
            self.quirks.add("toml 1.1")
        return self.unescape(found[1], _TOML_ESCAPES) if found[1] else ""

    def spell_key(self, key: Any) -> str:
        parts = key if isinstance(key, tuple) else (key,)
        return ".".join(part if _regex(r"[A-Za-z0-9_-]+").fullmatch(part) else _quote(part) for part in parts)

    def spell_scalar(self, value: Any) -> str:
        if value is None:
            raise GetmcpError("TOML has no null")
        return value.isoformat() if hasattr(value, "isoformat") else super().spell_scalar(value)

    def needs_header(self, value: Any) -> bool:
        return bool(value) and (isinstance(value, dict) or _list_of(_is_object)(value))

    def spell_tables(self, path: _KeyPath, value: Any, margins: tuple[str, str], header: str = "[%s]") -> list[str]:
        """The lines of a table and those below it. Each header has a blank line above."""
        if isinstance(value, list):
            return [line for item in value for line in self.spell_tables(path, item, margins, "[[%s]]")]
        tables = {key: item for key, item in value.items() if self.needs_header(item)}
        lines = [margins[1] + self.spell_member(key, item, None) for key, item in value.items() if key not in tables]
        if path and (lines or not tables or header != "[%s]"):
            lines = ["", margins[0] + header % self.spell_key(path), *lines]
        return lines + [line for key, item in tables.items() for line in self.spell_tables((*path, key), item, margins)]

    def spell_document(self, value: _Object) -> str:
        return self.newline.join(self.spell_tables((), value, ("", ""))).lstrip("\r\n")

    def splices(self, old: Any, new: _Object) -> list[_Splice]:
        # At one offset, keys go first: after a new header they would belong to it.
        return sorted(super().splices(old, new), key=lambda splice: splice.text.startswith(self.newline * 2))

    def as_written(self, node: _Node, value: _Object) -> dict[Any, Any]:
        dotted = {c.key[:size] for c in node.children if isinstance(c.key, tuple) for size in range(1, len(c.key))}

        def flatten(path: _KeyPath, item: Any) -> Iterator[tuple[Any, Any]]:
            if not path or (path in dotted and isinstance(item, dict)):
                for key, inner in item.items():
                    yield from flatten((*path, key), inner)
            else:
                yield path if path[1:] else path[0], item

        return dict(flatten((), value)) if dotted else value

    def regroup(self, node: _Node, dropped: list[_Node], added: list[tuple[Any, Any]]) -> Iterator[_Splice]:
        assert isinstance(node, _TomlNode)
        if node.style == "flow":
            yield from super().regroup(node, dropped, added)
            return
        for child in dropped:
            yield from self.cut_statements(child)
        is_array, after = node.style == "tables", self.after_section(node.section)
        margins = self.margin(node.section.start), self.margin(node.section.statement)
        tables = {key: item for key, item in added if self.needs_header(item) and node.style != "dotted"}
        pairs = {key: item for key, item in added if key not in tables}
        if is_array or node.style == "implicit":
            if added:
                value = [item for _, item in added] if is_array else dict(added)
                yield self.lines_at(after, self.spell_tables(node.path, value, margins))
            return
        lines = [self.margin(node.statement) + self.spell_member((*node.prefix, k), pairs[k], None) for k in pairs]
        if lines:
            yield self.lines_at(self.line_end(node.end), lines) if node.end else self.lines_at(0, [*lines, ""])
        for key, item in tables.items():
            yield self.lines_at(after, self.spell_tables((*node.path, key), item, margins))

    def lines_at(self, position: int, lines: list[str]) -> _Splice:
        return _Splice(position, position, "".join(self.newline + line for line in lines))

    def after_section(self, section: _Node) -> int:
        """The end of a table's last line, or of the comments attached below it."""
        return section.end + len(self.span(r"(?:\r?\n[ \t]*#[^\r\n]*)+(?=\r?\n[ \t]*(?:\r?\n|\Z)|\Z)", section.end))

    def cut_statements(self, node: _Node) -> Iterator[_Splice]:
        if node.style == "header":
            start = self.break_before(node.start)
            yield _Splice(self.break_before(start) if self.line_start(start) == start else start, node.end)
        if node.style in ("scalar", "flow"):
            yield _Splice(self.break_before(node.lead), self.line_end(node.end))
        else:
            for child in node.children:
                yield from self.cut_statements(child)

    def rewrite(self, node: _Node, value: Any) -> Iterator[_Splice]:
        if node.style not in ("scalar", "flow"):
            raise self.error(f"the table {node.key!r} cannot become a plain value", node.lead)
        return super().rewrite(node, value)

    def verify(self, intended: Any, paths: Sequence[_KeyPath]) -> bool:
        def pruned(value: Any) -> Any:  # a table that no statement mentions any more is gone, not empty
            if isinstance(value, dict):
                return {key: kept for key, item in value.items() if (kept := pruned(item)) not in ({}, [])}
            return [pruned(item) for item in value] if isinstance(value, list) else value

        if sys.version_info >= (3, 11) and "toml 1.1" not in self.quirks:
            import tomllib

            if not _same(tomllib.loads(_decode(self.text)), self.root.value):
                return False
        return _same(pruned(self.root.value), pruned(intended))


# == YAML ==============================================================================================================

_YAML_ESCAPES = dict(zip('0abt\tnvfre "/\\N_LP', '\0\a\b\t\t\n\v\f\r\x1b "/\\\x85\xa0\u2028\u2029'))
_YAML_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False, ".nan": float("nan")}
_YAML_MARKER = r"(?a)(?<![^\n])(?:---|\.\.\.)(?!\S)"
_YAML_DASH = r"(?a)-(?!\S)"
_YAML_NAME = r"[^ \t\r\n,\[\]{}]"
_YAML_PROPERTY = rf"&{_YAML_NAME}+|!<[^>\n]*>|!{_YAML_NAME}*"
# The first line of a plain scalar and a later one, outside and inside brackets.
_YAML_PLAIN = {
    in_flow: (rf"(?a)(?:[^\s\-?:,\[\]{{}}#&*!|>'\"%@`]|[-?:](?=[^\s{stop}])){rest}", rf"(?a)(?=[^\s#]){rest}")
    for in_flow, stop in ((False, ""), (True, r",\[\]{}"))
    for rest in [rf"(?:[^\s:{stop}]+|:(?=[^\s{stop}])|[ \t]+(?=[^\s#:{stop}]|:[^\s{stop}]))*"]
}


class _YamlNode(_Node):
    gap = 0  # just after the colon or dash that introduces it; 0 between brackets
    column = 0  # of a block collection's members
    outer = -1  # the column of the block collection that holds it
    is_shared = False  # it has an anchor or a tag, or is an alias
    weight = 1  # how many values it stands for, aliases included


class _YamlEditor(_Editor):
    """One YAML 1.2 document. Anchors, tags and odd keys are read, but only edits that avoid them are made."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        if stray := _regex(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]|\r(?!\n)").search(text):
            raise self.error("a control character or a lone carriage return is not allowed here", stray.start())
        self.anchors: dict[str, _YamlNode] = {}
        self.steps: dict[bool, int] = {}  # how far the file indents a list (True) and a map (False) under a key
        self.first = self.expanded = 0  # the first token on the current line; how many values aliases stand for
        self.open_end = -1  # where a block scalar ends that a new line break would lengthen
        self.skip()
        directives = []
        while found := self.take(r"(?<![^\n])%(?:YAML[ \t]+1\.\d+|(?!YAML\s)[^\r\n]*)"):
            directives.append(found[0][:6])
            self.skip()
        if not self.take(r"(?a)(?<![^\n])---(?!\S)") and directives or directives.count("%YAML ") > 1:
            raise self.error("expected '---' after one %YAML line")
        self.root = root = self.read_node(-1, may_nest=False)
        if root.start == root.end:
            root.style, root.start = "blank", self.position
        self.skip()
        if self.take(r"(?a)(?<![^\n])\.\.\.(?!\S)"):
            self.skip()
        if self.position < len(text):
            raise self.error("a second document starts here" if self.peek(_YAML_MARKER) else "unexpected text")

    def skip(self) -> bool:
        """Pass blanks and comments. Returns whether the next token is the first on its line."""
        found = self.expect(r"(?:[ \t\r\n]+|(?<![^ \t\n])#[^\r\n]*)*", "")
        if "\n" in found[0] or not found.start():
            self.first = self.position
        return self.position == self.first

    def at_end(self) -> bool:
        return self.position == len(self.text) or (self.text[self.position] in "-." and bool(self.peek(_YAML_MARKER)))

    def spaces(self, position: int) -> int:
        return len(self.span(" *", self.line_start(position)))

    def column(self) -> int:
        start = self.line_start(self.position)
        if self.text.find("\t", start, self.position) >= 0:
            raise self.error("YAML is indented with spaces, not tabs")
        return self.position - start

    def read_node(self, outer: int, may_nest: bool, under_key: bool = False) -> _YamlNode:
        """A value in block context. `may_nest` says whether a collection may start on the current line."""
        gap = end = self.position
        properties: list[str] = []
        while True:
            if self.skip() or self.position == len(self.text):
                may_nest, least = True, outer + (0 if under_key and self.peek(_YAML_DASH) else 1)
                if self.at_end() or self.spaces(self.position) < least:
                    node = _YamlNode("scalar", end, end)
                    break
            if may_nest and (self.peek(r"(?a)[-?](?!\S)") or self.key_follows()):
                node = self.read_block(is_list=bool(self.peek(_YAML_DASH)))
                if under_key:
                    self.steps.setdefault(isinstance(node.value, list), node.column - outer)
                break
            if not (found := self.take(rf"(?:{_YAML_PROPERTY})(?![^ \t\r\n])")):
                node = self.read_literal(outer) if self.peek("[|>]") else self.read_inline(outer, in_flow=False)
                break
            properties, may_nest, end = [*properties, found[0]], False, self.position
        node.gap, node.outer = gap, outer
        return self.decorate(node, properties)

    def decorate(self, node: _YamlNode, properties: list[str]) -> _YamlNode:
        if len({word[0] for word in properties}) < len(properties) or (properties and node.style == "alias"):
            raise self.error("too many anchors or tags on one value", node.start)
        for word in properties:
            node.is_shared = True
            if word[0] == "&":
                self.anchors[word[1:]] = node
            elif word in ("!!str", "!") and node.style == "scalar":
                plain = _decode(self.text[node.start : node.end])
                node.value = node.value if isinstance(node.value, str) else plain
            elif word not in ("!!map", "!!seq"):
                node.value = _Opaque(word + self.text[node.start : min(node.end, node.start + 99)])
        return node

    def key_follows(self) -> bool:
        start = self.position
        found = self.read_key()
        self.position = start
        return found is not None

    def read_key(self) -> Optional[_YamlNode]:
        """A one-line key and its colon."""
        properties = []
        while found := self.take(rf"({_YAML_PROPERTY})[ \t]+"):
            properties.append(found[1])
        start = self.position
        quoted = r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"|' + rf"'[^'\n]*(?:''[^'\n]*)*'|\*{_YAML_NAME}+"
        plain = self.take(_YAML_PLAIN[False][0])
        if not (plain or self.take(quoted)) or not self.take(r"(?a)[ \t]*:(?!\S)"):
            return None
        after, self.position = self.position, start
        key = _YamlNode("scalar", start, plain.end(), _decode(plain[0])) if plain else self.read_inline(-1, False)
        self.position = after
        return self.decorate(key, properties) if properties else key

    def name_of(self, key: _YamlNode) -> Any:
        return key.value if isinstance(key.value, str) else _Opaque(self.text[key.start : key.end])

    def read_block(self, is_list: bool) -> _YamlNode:
        self.descend()
        node, children = _YamlNode("block", self.position), list[_YamlNode]()
        node.column = column = self.column()
        while not children or (self.has_sibling(column) and (not is_list or self.peek(_YAML_DASH))):
            lead, name = self.position, len(children)
            if is_list:
                self.position += 1
                child = self.read_node(column, may_nest=True)
            elif self.take(r"(?a)\?(?!\S)"):
                asked = self.read_node(column, may_nest=True, under_key=True)
                name, child = self.name_of(asked), _YamlNode("scalar", asked.end, asked.end)
                if self.has_sibling(column) and self.take(r"(?a):(?!\S)"):
                    child = self.read_node(column, may_nest=True, under_key=True)
            elif key := self.read_key():
                name, child = self.name_of(key), self.read_node(column, may_nest=False, under_key=True)
            else:
                raise self.error("expected 'key: value'", lead)
            child.key, child.lead = name, lead
            children.append(child)
        node.end = children[-1].end
        return self.gather(node, children, is_list)

    def has_sibling(self, column: int) -> bool:
        is_first = self.skip()
        if self.at_end():
            return False
        if not is_first:
            raise self.error("unexpected text; a value that holds ': ' or starts with a symbol needs quotes")
        if self.column() > column:
            raise self.error("this line's indentation matches nothing above it")
        return self.column() == column

    def gather(self, node: _YamlNode, children: list[_YamlNode], is_list: bool) -> _YamlNode:
        node.children, node.weight = children, 1 + sum(child.weight for child in children)
        node.value = [child.value for child in children] if is_list else {c.key: c.value for c in children}
        if not is_list and "<<" in node.value:
            merged = node.value["<<"] if isinstance(node.value["<<"], list) else [node.value["<<"]]
            if all(map(_is_object, merged)):
                del node.value["<<"]
                node.value = {key: item for source in [*reversed(merged), node.value] for key, item in source.items()}
        self.depth -= 1
        return node

    def read_inline(self, outer: int, in_flow: bool) -> _YamlNode:
        start, mark = self.position, self.text[self.position : self.position + 1]
        if mark in ("[", "{"):
            return self.read_flow(outer)
        if mark == "*":
            anchor = self.anchors.get(self.expect(rf"\*({_YAML_NAME}+)", "an anchor's name")[1])
            self.expanded += anchor.weight if anchor else 0
            if anchor is None or self.expanded > 1_000_000:
                raise self.error("aliases stand for over a million values" if anchor else "no such anchor", start)
            node = _YamlNode("alias", start, self.position, anchor.value)
            node.is_shared, node.weight = True, anchor.weight
            return node
        value = self.read_quoted(outer) if mark in ("'", '"') else self.read_plain(outer, in_flow)
        return _YamlNode("scalar", start, self.position, value)

    def read_plain(self, outer: int, in_flow: bool) -> Any:
        first, later = _YAML_PLAIN[in_flow]
        pieces = [self.expect(first, "a value; one that starts with a symbol needs quotes")[0]]
        end = self.position
        while (gap := self.take(r"[ \t]*\r?\n[ \t\r\n]*")) and self.spaces(self.position) > outer:
            if self.at_end() or not (line := self.take(later)) or not line[0]:
                break
            end = self.position
            pieces += ["\n" * (gap[0].count("\n") - 1) or " ", line[0]]
        self.position = end
        return self.resolve(_decode("".join(pieces)))

    def resolve(self, word: str) -> Any:
        """What an unquoted scalar means in YAML 1.2, which Goose and Continue read."""
        if word.lower() in _YAML_WORDS and word in (word.lower(), word.upper(), word.title(), ".NaN"):
            return _YAML_WORDS[word.lower()]
        if word[0] not in "+-.0123456789" or len(word) > 999:
            return word
        if _regex(r"[-+]?[0-9]+|0o[0-7]+|0x[0-9a-fA-F]+").fullmatch(word):
            return int(word, 0 if word[:2] in ("0o", "0x") else 10)
        if _regex(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?").fullmatch(word):
            return float(word)
        return float(word.replace(".", "")) if _regex(r"[-+]?\.(?:inf|Inf|INF)").fullmatch(word) else word

    def read_quoted(self, outer: int) -> str:
        found = self.expect(r'(?s)"[^"\\]*(?:\\.[^"\\]*)*"|' + r"'[^']*(?:''[^']*)*'", "a closing quote")
        body = _decode(found[0][1:-1]).replace("\r\n", "\n")
        for line in found[0].split("\n")[1:]:
            if _regex(_YAML_MARKER).match(line) or (line.strip(" \t\r") and not line.startswith(" " * (outer + 1))):
                raise self.error("this quote is not closed, or its next lines need indenting", found.start())

        def unfold(piece: "re.Match[str]") -> str:
            text, breaks = piece[0], piece[0].count("\n")
            if breaks:
                return "\n" * (breaks - 1) or ("" if text[0] == "\\" else " ")
            return self.unescape(text[1:], _YAML_ESCAPES) if text[0] == "\\" else text.replace("''", "'")

        escapes = r"\\(?:\n[ \t\n]*|x[0-9A-Fa-f]{2}|u[0-9A-Fa-f]{4}|U[0-9A-Fa-f]{8}|.)" if found[0][0] == '"' else "''"
        return _regex(escapes + r"|[ \t\n]+").sub(unfold, body)

    def read_literal(self, outer: int) -> _YamlNode:
        """A block scalar: | keeps its line breaks, > folds them."""
        header = self.expect(
            r"[|>]([+-][1-9]?|[1-9][+-]?|)(?:[ \t]+(?:#[^\r\n]*)?)?(?![^\r\n])", "a new line after | or >"
        )
        digit, keeps, end = header[1].strip("+-"), "+" in header[1], self.position
        leading = self.span(r"(?:\r?\n *)*", end).replace("\r", "").split("\n")
        indent = outer + int(digit) if digit else max(len(leading[-1]), outer + 1)
        if not digit and max(map(len, leading)) > indent:
            if len(leading[-1]) > outer and self.span(r"[\r\n ]*[^\r\n ]", end):
                raise self.error("a blank line is indented deeper than the text below it")
            indent = max(map(len, leading))
        lines = list[str]()
        while found := self.peek(r"\r?\n(?!\Z)( *)([^\r\n]*)"):
            if found[2] and (len(found[1]) < indent or _regex(_YAML_MARKER).match(self.text, found.start(1))):
                if found[2][0] == "\t":
                    raise self.error("YAML is indented with spaces, not tabs", found.start(2))
                break
            self.position = found.end()
            lines.append(_decode(found[1][indent:] + found[2]))
            end = self.position if lines[-1] or keeps else end
        text = "\n".join(lines)
        body, tail = text.rstrip("\n"), text[len(text.rstrip("\n")) :] + "\n" * bool(lines)
        if header[0][0] == ">":
            body = _regex(r"(?m)^([^ \t\n].*)\n(\n*)(?=[^ \t\n])").sub(lambda m: m[1] + (m[2] or " "), body)
        self.position, self.open_end = end, self.open_end if "-" in header[1] else end
        value = body + (tail if keeps else "\n" if body and "-" not in header[1] else "")
        return _YamlNode("scalar", header.start(), end, value)

    def skip_in_flow(self, outer: int) -> None:
        # Readers let the closing bracket line up with its key, and people write it so.
        is_first = self.skip()
        if self.at_end() or (is_first and self.spaces(self.position) + bool(self.peek(r"[\]}]")) <= outer):
            raise self.error("a bracket above is not closed, or this line needs indenting")

    def read_flow(self, outer: int) -> _YamlNode:
        self.descend()
        node, children = _YamlNode("flow", self.position), list[_YamlNode]()
        is_list = self.expect(r"[\[{]", "a bracket")[0] == "["
        closing = r"\]" if is_list else r"\}"
        self.skip_in_flow(outer)
        while not self.peek(closing):
            lead, is_explicit = self.position, self.take(r"(?a)\?(?!\S)")
            key = child = self.read_flow_node(outer)
            if self.position == lead and not self.peek(":"):
                raise self.error("expected a value")
            if self.take(":"):
                if is_list and not is_explicit and "\n" in self.text[lead : self.position]:
                    raise self.error("a key and its colon belong on one line", lead)
                child = self.read_flow_node(outer)
            elif is_explicit or not is_list:
                child = _YamlNode("scalar", key.end, key.end)
            if is_list and child is not key:  # [key: value] is a list of one-pair maps
                weight, child = child.weight, _YamlNode("pair", lead, child.end, {self.name_of(key): child.value})
                child.is_shared, child.weight = True, weight
            child.key, child.lead = len(children) if is_list else self.name_of(key), lead
            children.append(child)
            if not self.take(","):
                break
            child.comma = self.position - 1
            self.skip_in_flow(outer)
        node.end = self.expect(closing, f"',' or '{closing[1]}'").end()
        return self.gather(node, children, is_list)

    def read_flow_node(self, outer: int) -> _YamlNode:
        properties, end = list[str](), self.position
        self.skip_in_flow(outer)
        while found := self.take(_YAML_PROPERTY):
            properties, end = [*properties, found[0]], self.position
            self.skip_in_flow(outer)
        is_empty = self.peek(r"[,\]}]|:[ \t\r\n,\]}]")
        node = _YamlNode("scalar", end, end) if is_empty else self.read_inline(outer, in_flow=True)
        self.skip_in_flow(outer)
        return self.decorate(node, properties)

    def spell_key(self, key: Any) -> str:
        return self.spell_scalar(key)

    def spell_scalar(self, value: Any) -> str:
        """Text goes unquoted only if every version of YAML reads it as text."""
        is_plain = isinstance(value, str) and _regex(r"(?a)[A-Za-z_/][\w./@-]*(?: [\w./-]+)*").fullmatch(value)
        if is_plain and value.lower() not in ("y", "n", "yes", "no", "on", "off", "true", "false", "null"):
            return str(value)
        text = super().spell_scalar(value)
        return text.replace("e", ".0e") if isinstance(value, float) and "." not in text else text

    def spell_block(self, members: Iterable[tuple[Any, Any]], column: int) -> list[str]:
        lines, pad = list[str](), " " * column
        for key, value in members:
            head = pad + ("-" if key is None else self.spell_key(key) + ":")
            if isinstance(value, _Verbatim) and value.source:
                lines += [line and pad + line for line in value.source.split("\n")]
            elif not (value and isinstance(value, (dict, list))):
                lines.append(f"{head} {self.spell(value)}")
            elif key is None:
                first, *rest = self.spell_below(value, column, step=2)
                lines += [head + first[column + 1 :], *rest]
            else:
                lines += [head, *self.spell_below(value, column)]
        return lines

    def spell_below(self, value: Any, outer: int, step: Optional[int] = None) -> list[str]:
        is_list = isinstance(value, list)
        step = self.steps.get(is_list, self.steps.get(False, 2)) if step is None else step
        return self.spell_block([(None, item) for item in value] if is_list else value.items(), outer + step)

    def spell_document(self, value: _Object) -> str:
        return self.newline.join(self.spell_block(value.items(), 0)) or "{}"

    def source(self, node: _Node) -> str:
        assert isinstance(node, _YamlNode)
        if not node.gap or not self.starts_line(node.lead):
            return ""
        lines = _decode(self.text[node.lead : self.entry_end(node)]).replace("\r\n", "\n").split("\n")
        return "\n".join(line.removeprefix(" " * node.outer) for line in lines)

    def entry_end(self, node: _YamlNode) -> int:
        """The end of a member's last line, or of the comments indented below it."""
        end = self.line_end(node.end)
        return end + len(self.span(rf"(?:\r?\n {{{node.outer + 1},}}#[^\r\n]*)*", end))

    def editable(self, node: _Node, key: Any) -> _Node:
        child = self.child(node, key)
        if not isinstance(child, _YamlNode) or child.is_shared:
            position = (child or node).lead
            raise self.error(f"{key!r} uses a YAML anchor, alias or tag, which getmcp does not edit", position)
        return child

    def rewrite(self, node: _Node, value: Any) -> Iterator[_Splice]:
        assert isinstance(node, _YamlNode)
        end = self.line_end(node.end)
        if node is self.root:
            lead = "" if self.starts_line(node.start) else self.newline
            yield _Splice(self.trim(node.start, " \t"), node.end, lead + self.spell_document(value))
        elif node.gap and value and isinstance(value, (dict, list)):
            yield _Splice(self.trim(node.start, " \t"), node.end)
            yield _Splice(end, end, self.newline.join(["", *self.spell_below(value, node.outer)]))
        elif node.style == "block" or node.start == node.end:
            yield _Splice(node.gap or node.start, node.end, " " + self.spell(value))
        else:
            yield _Splice(node.start, node.end, self.spell(value))

    def regroup(self, node: _Node, dropped: list[_Node], added: list[tuple[Any, Any]]) -> Iterator[_Splice]:
        assert isinstance(node, _YamlNode)
        if node.style == "flow":
            is_bare = not self.text[node.start + 1 : node.end - 1].strip(" ") and (node.gap or node is self.root)
            filled = [item for _, item in added] if isinstance(node.value, list) else dict(added)
            yield from self.rewrite(node, filled) if is_bare else super().regroup(node, dropped, added)
            return
        for child in dropped:
            assert isinstance(child, _YamlNode)
            start = self.break_before(child.lead) if self.starts_line(child.lead) else child.lead
            yield _Splice(start, self.entry_end(child))
        last = node.children[-1]
        assert isinstance(last, _YamlNode)
        if added:
            at = self.entry_end(last)
            if at == self.open_end == len(self.text) and isinstance(node.value, dict):
                at = self.break_before(last.lead)
            lines = self.spell_block(added, node.column)
            yield _Splice(at, at, self.newline.join(["", *lines, *[""] * (at == 0)]))
        elif len(dropped) == len(node.children) and node is not self.root:
            yield _Splice(node.gap, node.gap, " []" if isinstance(node.value, list) else " {}")


# == Documents =========================================================================================================

_EDITORS: dict[str, type[_Editor]] = {"json": _JsonEditor, "toml": _TomlEditor, "yaml": _YamlEditor}
_BYTE_ORDER_MARKS = {b"\xef\xbb\xbf": "utf-8", b"\xff\xfe": "utf-16-le", b"\xfe\xff": "utf-16-be", b"": "utf-8"}
_CONTEXT = 48  # characters kept on each side of a hunk, by which it is found again


class _Hunk(NamedTuple):
    """How to take one splice back: at `offset`, `found` becomes `restored`. Both include their context."""

    offset: int
    found: str
    restored: str


def _format_of(path: str) -> str:
    return {".toml": "toml", ".yaml": "yaml", ".yml": "yaml"}.get(os.path.splitext(path)[1].lower(), "json")


def _dig(data: Any, path: _KeyPath) -> Any:
    for key in path:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def _assign(data: Any, path: _KeyPath, value: Any) -> Any:
    """A copy of `data` with `value` at `path`. What does not change is shared."""
    data = data or {}
    return {**data, path[0]: _assign(data.get(path[0]), path[1:], value)} if path else value


def _shape_of(value: Any) -> str:
    shapes = {dict: "a map", list: "a list", str: "text", bool: "true or false", _Opaque: "a tagged YAML value"}
    return shapes.get(type(value), "a number")


class _Document:
    """A file's content. It is only ever changed by splices, and each result is parsed again before it is accepted."""

    def __init__(self, text: str, format: str, mark: bytes = b"") -> None:
        self.text, self.format, self.mark = text, format, mark
        try:
            self.editor = _EDITORS[format](text)
        except RecursionError:
            raise GetmcpError(_TOO_DEEP) from None

    @classmethod
    def from_bytes(cls, raw: bytes, format: str) -> "_Document":
        mark = next(mark for mark in _BYTE_ORDER_MARKS if raw.startswith(mark))
        body = raw[len(mark) :]
        if _BYTE_ORDER_MARKS[mark] != "utf-8":
            try:
                body = body.decode(_BYTE_ORDER_MARKS[mark]).encode()
            except UnicodeError:
                raise GetmcpError("this is damaged UTF-16", "Save the file as UTF-8.") from None
        if b"\0" in body[:4]:
            raise GetmcpError("this is binary, UTF-32, or UTF-16 with no byte order mark", "Save the file as UTF-8.")
        text, at = body.decode("latin-1"), len(body) if body.isascii() else 0
        while at < len(body):  # in pieces, because one emoji makes the decoded whole four times as large
            piece = body[at : at + (1 << 18)]
            try:
                piece.decode()
                at += len(piece)
            except UnicodeDecodeError as error:
                if error.start < (1 << 18) - 4:
                    problem = _syntax_error(text, at + error.start, "this character is not UTF-8")
                    raise GetmcpError(problem.message, "Save the file as UTF-8.") from None
                at += error.start
        del raw, body
        return cls(text, format, mark)

    def to_bytes(self) -> bytes:
        encoding = _BYTE_ORDER_MARKS[self.mark]
        return self.mark + (self.text.encode("latin-1") if encoding == "utf-8" else _decode(self.text).encode(encoding))

    def quirks(self) -> set[str]:
        return self.editor.quirks | {b"": set(), b"\xef\xbb\xbf": {"bom"}}.get(self.mark, {"utf-16"})

    def node(self, path: Sequence[Union[str, int]]) -> Optional[_Node]:
        node: Optional[_Node] = self.editor.root
        for key in path:
            node = node and self.editor.child(node, key)
        return node

    def get(self, path: _KeyPath = (), shape: type = object) -> Any:
        """The value at `path`, or None. It and everything on the way there must have the right shape."""
        self.node(path)  # refuses a key that appears twice
        value = self.editor.data([path])
        for depth in range(len(path) + 1):
            wanted = dict if depth < len(path) else shape
            if value is not None and not isinstance(value, wanted):
                where = repr(".".join(path[:depth])) if depth else "the top level"
                message = f"{where} holds {_shape_of(value)}, where {_shape_of(wanted())} belongs"
                raise GetmcpError(message, "The file was left alone. Correct it and try again.")
            value = _dig(value, path[depth : depth + 1])
        return value

    def edited(self, values: Mapping[_KeyPath, Any]) -> tuple["_Document", list[_Hunk]]:
        """The document with these values at these paths, and the way back."""
        paths = list(values)
        old = new = self.editor.data(paths)
        for path, value in values.items():
            new = _assign(new, path, value)
        splices = self.joined(self.editor.splices(old, new))
        try:
            result = self.spliced(splices)
            if result.editor.verify(new, paths) or (not new and result.editor.root.style == "blank"):
                return result, self.hunks(splices)
        except (GetmcpError, ValueError):
            pass
        raise GetmcpError("this layout cannot be edited without changing something else", "Make the change by hand.")

    def joined(self, splices: list[_Splice]) -> list[_Splice]:
        """Splices in order, encoded like the text, and merged wherever their contexts would meet."""
        merged: list[tuple[int, int, list[str]]] = []
        for start, end, text in sorted(splices, key=lambda splice: splice[:2]):
            if merged and start <= merged[-1][1] + 2 * _CONTEXT:
                first, last, pieces = merged.pop()
                pieces += [self.text[last:start], _encode(text)]
                merged.append((first, max(last, end), pieces))
            else:
                merged.append((start, end, [_encode(text)]))
        result = [_Splice(start, end, "".join(pieces)) for start, end, pieces in merged]
        if result and result[0].start == 0:  # lines come and go with the break before them; the first has none
            _, end, text = result[0]
            result[0] = _Splice(0, end + (0 if text else len(self.editor.span(r"[\r\n]*", end))), text.lstrip("\r\n"))
        return result

    def spliced(self, splices: Sequence[_Splice]) -> "_Document":
        pieces, at = list[str](), 0
        for start, end, text in splices:
            pieces += [self.text[at:start], text]
            at = end
        text = "".join([*pieces, self.text[at:]])
        del pieces
        return _Document(text, self.format, self.mark)

    def hunks(self, splices: list[_Splice]) -> list[_Hunk]:
        hunks, shift = [], 0
        for start, end, text in splices:
            before, after = self.text[max(start - _CONTEXT, 0) : start], self.text[end : end + _CONTEXT]
            hunks.append(
                _Hunk(start - len(before) + shift, before + text + after, before + self.text[start:end] + after)
            )
            shift += len(text) - (end - start)
        return hunks

    def reverted(self, hunks: Sequence[_Hunk]) -> Optional[tuple["_Document", list[_Hunk]]]:
        """The document with earlier splices taken back, if their text is still there. The caller checks its data."""
        splices = []
        for offset, found, restored in hunks:
            if not self.text.startswith(found, offset):
                offset = self.text.find(found)
                if offset < 0 or self.text.count(found) > 1:
                    return None
            splices.append(_Splice(offset, offset + len(found), restored))
        try:
            return self.spliced(splices), self.hunks(splices)
        except GetmcpError:
            return None


def _serialized(data: _Object, format: str) -> str:
    return _decode(_Document("", format).edited({(): data})[0].text)
