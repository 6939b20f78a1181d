#!/usr/bin/env python3
"""getmcp: install an MCP server into every AI app, changing nothing but its entry.

    python3 getmcp.py add github        or, piped:  ... | python3 - add github
    python3 getmcp.py --help

One file, standard library only, Python 3.9 or newer. Import it to use the names in __all__.

Sections, each under a "# == " banner and using only those above it (and the catalog under Data):

    Basics       small functions on plain data and text
    Errors       GetmcpError
    Host         the machine, as a value

    Schemas      validation; Server and Manifest
    References   ${NAME} in a server's values
    Secrets      finding them, masking them, and moving them into variables
    Inputs       RegistryEntry; filling in its inputs, and recovering the answers

    Splices      what the three editors share: turn a change of data into the least change of text
    JSON, TOML, YAML    one reader and its spelling rules each
    Documents    encodings and limits; every edit is parsed again before it is accepted

    Apps         the table of apps, which drives the next four sections
    Places       where their files are, and which apps are here
    Reading      an app's entry as a Server
    Problems     what an app would reject
    Writing      a Server as an app's entry

    Files        locks and atomic writes
    Descriptors  apps that the user describes
    Edits        one file's entries: read once, written once, planned again if it changes meanwhile
    Plans        a command's changes across files
    Switches     disable and enable
    History      recording a plan, and undo

    Network      HTTP requests
    Catalog      the built-in servers; search
    Records      server.json as a RegistryEntry
    Registries   the registry client; server cards
    Sources      what --from reads
    Updates      a new version or answer on top of an installed server
    Sync         the manifest

    Doctor       static checks
    Handshake    the MCP client
    Probes       doctor --connect: deadlines, clean-up, verdicts

    Previews     describing a server, and what each app would get for it
    Publishing   entries as registry records; the registry API
    Pages        the directory's HTML, style and script
    Web          writing the directory, and serving it

    Library      the public functions
    Terminal     output and prompts
    Diffs        with secrets masked
    Runs         one command line: its apps, files and consent
    Values       what the user gives for a server
    Reports      what commands print
    Wishes       from a command line to the servers that it installs
    Commands     a few functions for each
    Parser       the tables of options and commands; main
    Data         the built-in catalog

For an audit, these are the only places that touch the world:

    write or delete files    the Files section
    start or end a process   _StdioChannel (doctor --connect); never through a shell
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


# == Basics ============================================================================================================

_Object = dict[str, Any]
_KeyPath = tuple[str, ...]
_Item = TypeVar("_Item")
_regex: Callable[[str], "re.Pattern[str]"] = functools.cache(re.compile)  # compiled on first use


def _unique(items: Iterable[_Item], key: Callable[[_Item], Any] = lambda item: item) -> list[_Item]:
    """The first of each kind, in order."""
    return [group[0] for group in _grouped(items, key).values()]


def _grouped(items: Iterable[_Item], key: Callable[[_Item], Any]) -> dict[Any, list[_Item]]:
    groups = dict[Any, list[_Item]]()
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def _compact(**fields: Any) -> _Object:
    """The fields that are not empty."""
    return {key: value for key, value in fields.items() if value}


def _those(**conditions: Any) -> list[str]:
    """The names whose conditions hold."""
    return [name.replace("_", " ") for name in _compact(**conditions)]


def _map_leaves(value: Any, change: Callable[[Any], Any]) -> Any:
    """A copy of nested data, with `change` applied to whatever is not a map or a list."""
    if isinstance(value, dict):
        return {key: _map_leaves(item, change) for key, item in value.items()}
    return [_map_leaves(item, change) for item in value] if isinstance(value, list) else change(value)


def _dig(data: Any, path: _KeyPath) -> Any:
    for key in path:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def _assign(data: Any, path: _KeyPath, value: Any) -> Any:
    """A copy of `data` with `value` at `path`. What does not change is shared."""
    data = data or {}
    return {**data, path[0]: _assign(data.get(path[0]), path[1:], value)} if path else value


def _same(one: Any, other: Any) -> bool:
    """Equality that tells true from 1, and finds NaN equal to itself."""
    if one is other:
        return True
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_same(value, other[key]) for key, value in one.items())
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_same, one, other))
    return isinstance(one, bool) == isinstance(other, bool) and (one == other or (one != one and other != other))


def _is_text(value: Any) -> bool:
    """Whether a file and a process can both take this value: no NUL, no lone surrogate."""
    if not isinstance(value, str) or "\0" in value:
        return False
    return value.isascii() or not any("\ud800" <= char <= "\udfff" for char in value)


def _text_in(data: Any, key: str) -> str:
    """A field as text, or "". Other people's documents are often not what their schema says."""
    value = _dig(data, (key,))
    return json.dumps(value) if isinstance(value, (int, float)) else value if _is_text(value) else ""


def _objects_in(data: Any, key: str) -> list[_Object]:
    value = _dig(data, (key,))
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _json_or_none(data: Union[str, bytes]) -> Any:
    with contextlib.suppress(ValueError, RecursionError):
        return json.loads(data)
    return None


def _slug(text: str) -> str:
    return "-".join(_regex(r"[a-z0-9]+").findall(text.lower()))[:120].strip("-") or "server"


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def _command_line(*words: str) -> str:
    import shlex

    return shlex.join(words)


# == Errors ============================================================================================================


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


def _or_none(action: Callable[..., _Item], *arguments: Any) -> Optional[_Item]:
    """What a call gives, or None if it is refused."""
    try:
        return action(*arguments)
    except GetmcpError:
        return None


def _suggestion(word: str, known: Iterable[str], otherwise: str) -> str:
    import difflib

    known = list(known)
    near = difflib.get_close_matches(word.lower(), known) + [name for name in known if word.lower() in name.lower()]
    return f"Did you mean {' or '.join(_unique(near)[:3])}? {otherwise}" if near else otherwise


# == Host ==============================================================================================================

_MACOS_APP_DATA = "Library/Application Support"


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
    """One of the folders that path templates name in braces: xdg, app or local."""
    variable, usual = ("LOCALAPPDATA", "AppData/Local") if name == "local" else ("XDG_CONFIG_HOME", ".config")
    if name == "app" and host.platform != "linux":
        variable, usual = ("APPDATA", "AppData/Roaming") if host.platform == "windows" else ("", _MACOS_APP_DATA)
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


def _which(host: Host, command: str, own_path: str = "") -> Optional[str]:
    """Like shutil.which, for `host`: first on a server's own PATH, and never in the current folder."""
    folders = os.pathsep.join([own_path, host.environ.get("PATH", "")]).split(os.pathsep)
    places = [os.path.join(folder, command) for folder in folders if os.path.isabs(folder)]
    if "/" in command or os.sep in command:
        places = [os.path.join(host.cwd, command)]
    endings = [".exe", ".cmd", ".bat", ".com", ""] if host.platform == "windows" else [""]
    paths = (place + ending for place in places for ending in endings)
    return next((os.path.normpath(path) for path in paths if os.path.isfile(path) and os.access(path, os.X_OK)), None)


# == Schemas ===========================================================================================================

_VARIABLE = r"[A-Za-z_][A-Za-z0-9_]*"
_HEADER_NAME = r"[A-Za-z0-9!#$%&'*+.^_`|~-]+"
_TRANSPORTS = ("stdio", "http", "sse")
_MANIFEST = ".getmcp.json"
_Self = TypeVar("_Self", bound="_Schema")


def _matches(pattern: str) -> Callable[[Any], bool]:
    return lambda value: _is_text(value) and bool(_regex(pattern).fullmatch(value))


def _list_of(check: Callable[[Any], bool]) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, list) and all(map(check, value))


def _map_of(key: Callable[[Any], bool], check: Callable[[Any], bool]) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, dict) and all(map(key, value)) and all(map(check, value.values()))


def _is_object(value: Any) -> bool:
    return isinstance(value, dict)


def _is_positive(value: Any) -> bool:
    return type(value) in (int, float) and 0 < value < 1e15


_is_link = _matches(r"https?://[^\s/]\S*")


# What a field may hold: its test, and how an error describes it.
_KINDS: dict[str, tuple[Callable[[Any], bool], str]] = {
    "text": (_is_text, "text"),
    "word": (lambda value: _is_text(value) and bool(value.strip()), "text that is not empty"),
    "words": (_list_of(_is_text), "a list of strings (valid Unicode, with no NUL)"),
    "flag": (lambda value: isinstance(value, bool), "true or false"),
    "number": (_is_positive, "a positive number"),
    "object": (_is_object, "an object"),
    "objects": (_list_of(_is_object), "a list of objects"),
    "named objects": (_map_of(_is_text, _is_object), "an object of objects"),
    "env": (_map_of(_matches(r"[^=\s]+"), _is_text), "an object of variable names and string values"),
    "headers": (_map_of(_matches(_HEADER_NAME), _matches(r"[^\r\n]*")), "an object of header names and one-line text"),
    "id": (_matches(r"[a-z0-9][a-z0-9-]*"), "lower-case letters, digits and hyphens"),
    "variable": (_matches(_VARIABLE), "letters, digits and underscores"),
    "variables": (_list_of(_matches(_VARIABLE)), "a list of variable names"),
    "link": (_is_link, "an http or https URL"),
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
def _snake_case(key: str) -> str:
    return "".join("_" + char.lower() if char.isupper() else char for char in key)


class _Schema:
    """A dataclass with a JSON form. `_FIELDS` gives each JSON key's kind; other keys survive in `unknown`."""

    _FIELDS: ClassVar[dict[str, str]]
    _REQUIRED: ClassVar[tuple[str, ...]] = ()
    unknown: _Object

    # Written once here, because generating them for each class is slow at start-up.
    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{key}={value!r}' for key, value in vars(self).items() if value)})"

    @classmethod
    def from_dict(cls: type[_Self], data: Mapping[str, Any]) -> _Self:
        """Validate the JSON form. An error names the field."""
        if not isinstance(data, Mapping):
            raise GetmcpError("must be an object")
        _validate(data, cls._FIELDS, cls._REQUIRED)
        known = {key: cls._nested(key, data[key]) for key in cls._FIELDS if data.get(key) is not None}
        unknown = {key: value for key, value in data.items() if key not in cls._FIELDS}
        return cls(**{_snake_case(key): value for key, value in {**known, "unknown": unknown}.items()})

    @classmethod
    def _nested(cls, key: str, value: Any) -> Any:
        return value

    def _values(self, but: Sequence[str] = ()) -> _Object:
        return {key: getattr(self, _snake_case(key)) for key in self._FIELDS if key not in but}

    def to_dict(self) -> _Object:
        """The JSON form, without empty fields."""
        return {**_plain(_compact(**self._values())), **self.unknown}


def _plain(value: Any) -> Any:
    return _map_leaves(value, lambda leaf: leaf.to_dict() if isinstance(leaf, _Schema) else leaf)


@dataclass(eq=False, repr=False)
class Server(_Schema):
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
        "command": "word", "args": "words", "env": "env", "cwd": "text", "url": "url",
        "transport": "stdio|http|streamable-http|sse", "headers": "headers", "timeout": "number",
        "description": "text", "allowTools": "words", "denyTools": "words", "extras": "named objects",
        "inputs": "objects",
    }  # fmt: skip

    def __post_init__(self) -> None:
        inferred = _transport_of(self.url) if isinstance(self.url, str) else "stdio"
        self.transport = "http" if self.transport == "streamable-http" else self.transport or inferred
        _validate(self._values(), self._FIELDS)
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


def _keeping_tuning(new: Server, old: Optional[Server]) -> Server:
    """What the user tuned in an app stays, unless the new server says otherwise."""
    if old is None:
        return new
    tuned: _Object = {key: getattr(new, key) or getattr(old, key) for key in ("timeout", "description", "deny_tools")}
    return replace(new, allow_tools=old.allow_tools if new.allow_tools is None else new.allow_tools, **tuned)


def _check_name(name: str) -> str:
    if not (_is_text(name) and name.isprintable() and name.strip() == name and 0 < len(name) <= 200):
        raise GetmcpError(f"{name[:40]!r} cannot name a server", "Letters, digits, - and _ work in every app.")
    return name


@dataclass(eq=False, repr=False)
class Manifest(_Schema):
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


# == References ========================================================================================================

# ${NAME}, ${NAME:-default} or ${input:id}. A doubled dollar makes it plain text.
_REFERENCE = r"\$(?P<escaped>\$?)\{(?P<name>input:[^{}]+|" + _VARIABLE + r")(?::-(?P<default>[^{}]*))?\}"
_FOLDER_VARIABLES = ("workspaceFolder", "workspaceFolderBasename", "userHome", "pathSeparator")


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


def _names_in(texts: Iterable[str]) -> list[str]:
    return _unique(found["name"] for text in texts for found in _references(text))


def _is_variable(name: str) -> bool:
    """Whether a reference is to the environment, and not to a folder or a prompt."""
    return name.isidentifier() and name not in _FOLDER_VARIABLES


def _variables(server: Server) -> list[str]:
    """The names of the environment variables that a server reads."""
    return list(filter(_is_variable, _names_in(_texts(server))))


def _variable_name(*parts: str) -> str:
    name = "_".join(_regex(r"[A-Za-z0-9_]+").findall(" ".join(parts))) or "VALUE"
    return "_" + name if name[0].isdigit() else name


# == Secrets ===========================================================================================================

_MASK = "********"
_SECRET_ENDINGS = ("key", "keys", "token", "secret", "secrets", "password", "passwd", "passphrase", "authorization")
_SECRET_WORDS = ("pat", "pass", "auth", "authentication", "cookie", "credential", "credentials", "bearer", "jwt")
# A last word that says "where the secret is", not the secret.
_POINTER_WORDS = "path file dir url uri id name var env format type mode method host port user limit".split()
# Each finds a secret inside a longer text. Where it also finds a name, that name must be a secret's.
_EMBEDDED_SECRETS = (
    r"://[^\s/:@\"']*:(?P<value>[^\s/\"']+)@",
    r"://(?P<value>[\w-]{20,})@",
    r"(?<![\w.-])(?P<name>[\w.-]+)=\\?[\"']?(?P<value>[^\s&;?\"'\\]+)",
    r"(?<![\w.-])(?P<name>--[\w-]+) +\\?[\"']?(?P<value>[^\s\"'\\-][^\s\"'\\]*)",
    r'"(?P<name>[\w.-]+)\\?" *: *\\?"(?P<value>[^"\\]+)',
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
    """Whether a value under a secret's name is the secret itself, not a switch, file, blank or reference."""
    pointer = r"\$\{(?![^}]*:-[^}])|\{(?:env|file):|^\$[A-Z_][A-Z0-9_]*$|^[~.]?/[\w./ -]+\.[a-z]{3,4}$|^<[\w -]+>$"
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


def _secrets_in(value: Any) -> set[str]:
    return {secret for _, secret in _find_secrets(value)}


def _swap_secrets(text: str, swaps: Mapping[str, str]) -> str:
    """Replace secrets in text. A short one counts only as a whole word, or it would be found everywhere."""
    present = sorted((secret for secret in swaps if secret and secret in text), key=len, reverse=True)
    patterns = (re.escape(s) if len(s) > 11 else rf"(?<![A-Za-z0-9]){re.escape(s)}(?![A-Za-z0-9])" for s in present)
    return re.sub("|".join(patterns), lambda found: swaps[found[0]], text) if present else text


def _hide(text: str, secrets: Iterable[str]) -> str:
    return _swap_secrets(text, dict.fromkeys(secrets, _MASK))


def _mask(value: Any, known: Iterable[str] = ()) -> Any:
    """A copy of some text or data with its own secrets, and the `known` ones, hidden."""
    swaps = dict.fromkeys([*known, *_secrets_in(value)], _MASK)
    return _map_leaves(value, lambda x: _swap_secrets(x, swaps) if isinstance(x, str) else swaps.get(str(x), x))


class _Vault:
    """Moves secrets out of servers and into variables. Two different secrets never share a name."""

    def __init__(self) -> None:
        self.values: dict[str, str] = {}
        self.flagged: dict[str, str] = {}  # secret -> input name, for those that no name or shape gives away
        self.users: dict[str, set[str]] = {}  # variable -> the servers that already refer to it

    def reserve(self, name: str, server: Server) -> None:
        for variable in _variables(server):
            self.users.setdefault(variable, set()).add(name)

    def store(self, server: str, preferred: str, secret: str) -> str:
        """A reference to the secret: by a name that this server already uses, or else by the first that is free."""
        longer = _variable_name(server, preferred).upper()
        own = [name for name in (preferred, longer) if server in self.users.get(name, ())]
        names = itertools.chain(own, (preferred, longer), (f"{longer}_{number}" for number in itertools.count(2)))
        name = next(n for n in names if self.values.get(n, secret) == secret and server in self.users.get(n, {server}))
        self.values[name] = secret
        return _refer(name)

    def extract(self, name: str, server: Server, keep: Iterable[str] = ()) -> Server:
        """The server with references in place of its secrets, but for the texts in `keep`."""
        keep, env = set(keep), dict(server.env)
        for key, text in env.items():
            # The whole value goes, so that apps that can only pass a variable on can still do so.
            if text not in keep and not _references(text) and _mask({key: text}, self.flagged) != {key: text}:
                env[key] = self.store(name, _variable_name(key), _unescape(text))
        server, names = replace(server, env=env), dict(self.flagged)
        launch = {"": [server.command, *server.args], "url": server.url, **server.headers, **env}
        for called, secret in _find_secrets(launch):
            called = {"authorization": "token", "url": "password", "": "secret"}.get(called.lower(), called)
            names.setdefault(secret, _variable_name(name, called).upper())
        texts, swaps = [text for text in _texts(server) if text not in keep], dict[str, str]()
        for secret, preferred in names.items():
            if any(secret in _swap_secrets(text, swaps) for text in texts):
                swaps[secret] = self.store(name, preferred, _unescape(secret))
        return _map_texts(server, lambda text: text if text in keep else _swap_secrets(text, swaps))


# == Inputs ============================================================================================================

_Answers = dict[str, list[str]]
_VIA_SYNONYMS = {"docker": "oci", "oci": "docker", "remote": "http", "http": "remote"}


@dataclass(eq=False, repr=False)
class Input(_Schema):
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
        "name": "variable", "description": "text", "secret": "flag", "required": "flag", "default": "text",
        "repeated": "flag", "format": "path|number|boolean", "choices": "words", "flag": "word",
    }  # fmt: skip
    _REQUIRED = ("name",)

    def __post_init__(self) -> None:
        _validate(self._values(), self._FIELDS, self._REQUIRED)


@dataclass(eq=False, repr=False)
class RegistryEntry(_Schema):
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
        "config": "object", "package": "text", "runtime": "node|python|docker|dotnet|binary", "version": "text",
        "requiredEnvVars": "variables", "inputs": "objects", "auth": "none|token|oauth", "setup": "text",
        "windows": "object", "linux": "object", "macos": "object", "deprecated": "text", "unavailable": "word",
        "apps": "words", "nativeOnly": "flag",
    }  # fmt: skip
    _FIELDS = {
        "id": "id", "name": "word", "description": "word", "author": "text", "repository": "link",
        "homepage": "link", "categories": "words", "via": "word", **_WAY, "alternatives": "named objects",
        "registry": "text", "registryName": "text",
    }  # fmt: skip
    _REQUIRED = ("id", "name", "description")

    def __post_init__(self) -> None:
        _validate(self._values(but=("config", "inputs")), self._FIELDS, self._REQUIRED)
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
        shared = self._values(but=(*self._WAY, "alternatives"))
        own = {key: value for key, value in self.alternatives[via].items() if key in self._WAY}
        return self.from_dict({**shared, **own, "via": via})

    def resolve(self, values: Optional[Mapping[str, Any]] = None, via: str = "", platform: str = "") -> Server:
        """The server to install, given the inputs' values: a string each, or a list for a repeated input."""
        way, given = _way(self, via, platform or Host.current().platform), values or {}
        if strays := given.keys() - {item.name for item in way.inputs}:
            raise GetmcpError(f"{self.id} has no input named {min(strays)!r}")
        answers = {name: [value] if isinstance(value, str) else list(value) for name, value in given.items()}
        return _fill(way, {**{item.name: [item.default] for item in way.inputs if item.default}, **answers})


def _full_name(entry: RegistryEntry) -> str:
    """The word that `add` takes for an entry."""
    return entry.registry_name or entry.id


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
    way = ways.get(via or entry.via or "default") or ways.get(_VIA_SYNONYMS.get(via))
    if way is None:
        raise GetmcpError(f"{entry.id} has no alternative {via!r}", f"--via takes {', '.join(map(str, ways))}.")
    if way.config is None:
        raise GetmcpError(f"{_full_name(entry)} cannot be installed: {way.unavailable}")
    return replace(way, config=Server.from_dict({**way.config.to_dict(), **getattr(way, platform)}))


def _inputs_in(way: RegistryEntry, text: str) -> list[Input]:
    names = _names_in([text])
    return [item for item in way.inputs if item.name in names]


def _is_switch(item: Input, word: str) -> bool:
    """Whether an argument is a flag that is there or not, rather than a flag with a value."""
    return bool(item.flag) and item.format == "boolean" and word == _refer(item.name)


def _fillings(way: RegistryEntry, answers: _Answers, text: str) -> Iterator[str]:
    """Text with its inputs answered: once as a rule, never if one is blank, and for each value of a repeated one."""
    names = [item.name for item in _inputs_in(way, text)]
    for values in itertools.product(*(answers.get(name, []) for name in names)):
        chosen = dict(zip(names, values))
        yield _substitute(text, lambda found: chosen.get(found["name"]))  # noqa: B023


def _fill_args(way: RegistryEntry, answers: _Answers, words: list[str], unset: Iterable[str]) -> list[str]:
    args = list[str]()
    for word in words:
        if word in unset and args[-1:] in (["-e"], ["--env"]):  # Docker's "-e NAME" goes when the variable does
            args.pop()
            continue
        item = next((item for item in _inputs_in(way, word) if [item.flag] == args[-1:]), None)
        flag = [args.pop()] if item else []
        for value in _fillings(way, answers, word):
            if not (item and _is_switch(item, word)):
                args += [*flag, value]
            elif value == "true":
                args += flag
    return args


def _fill(way: RegistryEntry, answers: _Answers) -> Server:
    """A way's config with its inputs answered. Whatever depends on an optional input left blank is left out."""
    assert way.config
    if missing := [item.name for item in way.inputs if item.required and not answers.get(item.name)]:
        flags = " ".join(f"--set {name}=VALUE" for name in missing)
        raise GetmcpError(f"{way.id} needs {', '.join(missing)}", f"Pass {flags}")
    data, filled = way.config.to_dict(), functools.partial(_fillings, way, answers)
    for key in ("env", "headers"):
        data[key] = {name: ",".join(texts) for name, text in data.get(key, {}).items() if (texts := [*filled(text)])}
    for key in data.keys() & {"command", "cwd"}:
        data[key] = next(filled(data[key]), None)
    if way.config.url:
        base, _, query = way.config.url.partition("?")
        query = "&".join(text for parameter in query.split("&") for text in filled(parameter))
        data["url"] = next(filled(base), "") + (query and "?" + query)
    data["args"] = _fill_args(way, answers, way.config.args, unset=way.config.env.keys() - data["env"].keys())
    return Server.from_dict(data)


def _recover(way: RegistryEntry, server: Server) -> _Answers:
    """The answers that `server` was installed with. getmcp stores none, so that it stores no secrets."""
    assert way.config
    template, answers = way.config, _Answers()

    def learn(pattern: str, text: str) -> bool:
        names = "|".join(item.name for item in way.inputs) or "(?!)"
        pieces = _regex(rf"\$\{{({names})\}}").split(pattern)
        found = re.fullmatch("(.+?)".join(map(re.escape, pieces[::2])), text, re.S)
        for name, value in zip(pieces[1::2], found.groups() if found else ()):
            answers[name] = _unique([*answers.get(name, []), value])
        return bool(found)

    for patterns, values in ((template.env, server.env), (template.headers, server.headers)):
        for key in patterns.keys() & values.keys():
            learn(patterns[key], values[key])
    (base, _, query), (real_base, _, real_query) = ((item.url or "").partition("?") for item in (template, server))
    learn(base, real_base)
    for pattern, parameter in itertools.product(query.split("&"), real_query.split("&")):
        learn(pattern, parameter)
    _match_args(way, template.args, list(server.args), learn)
    return answers


def _may_answer(pattern: str, word: str, patterns: list[str]) -> bool:
    return word not in patterns and word.startswith("-") == pattern.startswith("-")


def _match_args(way: RegistryEntry, patterns: list[str], words: list[str], learn: Callable[[str, str], bool]) -> None:
    """Walk a template's arguments and the real ones side by side."""
    for pattern, following in itertools.zip_longest(patterns, patterns[1:], fillvalue=""):
        item = next(iter(_inputs_in(way, pattern)), None)
        if item is None and pattern in words and all(i.flag != pattern for i in _inputs_in(way, following)):
            del words[: words.index(pattern) + 1]  # with whatever the user has put before it
        if item and item.flag in words:
            del words[: words.index(item.flag)]
        while item and words and (words[0] == item.flag if item.flag else _may_answer(pattern, words[0], patterns)):
            width = 2 if item.flag and not _is_switch(item, pattern) else 1
            if not learn(pattern, "true" if _is_switch(item, pattern) else "".join(words[width - 1 : width])):
                break
            del words[:width]
            if not item.repeated:
                break


# == Splices ===========================================================================================================
# An editor reads text into nodes that know their offsets, compares old data with new, and rewrites only what differs.
# Its text is the file's UTF-8 bytes seen as latin-1: offsets are byte offsets, and an emoji does not quadruple memory.

_Members = list[tuple[Any, Any]]  # (key, value), where a list's items have the key None
_MAX_DEPTH = 200
_PIECE = 1 << 18  # bytes handled at a time
_PASTED = {"\xa0": "a no-break space", "\u201c": "a curly quote", "```": "a Markdown fence"}
_TOO_DEEP = f"nested more than {_MAX_DEPTH} levels deep, which is getmcp's limit"
_CONTROL_CHARACTER = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]|\r(?!\n)"
_NEEDS_ESCAPE = "[\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]"  # JSON allows these bare; TOML or YAML do not
_COMMENTS_TO_LINE_END = r"(?:[ \t]*/\*(?:(?!\*/).)*\*/)*[ \t]*(?:(?://|#)[^\r\n]*)?(?=[\r\n])"


class _Splice(NamedTuple):
    """Put `text` in place of what lies from `start` to `end`."""

    start: int
    end: int
    text: str = ""


class _Opaque(NamedTuple):
    """A value that is carried along, but not understood."""

    mark: str


class _Verbatim(dict[str, Any]):
    """An entry together with its text, so that it can go back into a file with its comments."""

    def __init__(self, entry: _Object, text: str) -> None:
        super().__init__(entry)
        self.text = text


class _Node:
    """A value and where it is written, from `start` to `end`. Inside a map or a list it is a member.

    Its `style` is how it is written: "scalar", "flow" (between brackets), "blank" (an empty document), or one
    that only its format has.
    """

    key: Any = None
    lead = 0  # where the member starts: at its key, or its dash
    comma: Optional[int] = None  # the comma after it, between brackets
    children: Sequence["_Node"] = ()

    def __init__(self, style: str, start: int, end: int = 0, value: Any = None) -> None:
        self.style = style
        self.start = start
        self.end = end
        self.value = value


def _decode(text: str) -> str:
    return text if text.isascii() else text.encode("latin-1").decode("utf-8")


def _encode(text: str) -> str:
    return text if text.isascii() else text.encode("utf-8").decode("latin-1")


def _latin_1_pieces(text: str) -> Iterator[bytes]:
    return (text[at : at + _PIECE].encode("latin-1") for at in range(0, len(text), _PIECE))


def _quote(text: str) -> str:
    """A string as JSON, TOML and YAML all read it."""
    quoted = json.dumps(text, ensure_ascii=False)
    if quoted.isprintable():
        return quoted
    return _regex(_NEEDS_ESCAPE).sub(lambda found: f"\\u{ord(found[0]):04x}", quoted)


def _members_of(value: Any) -> _Members:
    return list(value.items()) if isinstance(value, dict) else [(None, item) for item in value]


def _collected(members: _Members) -> Any:
    """The list or the map that has these members."""
    first_key, _ = members[0]
    return [item for _, item in members] if first_key is None else dict(members)


def _align(old: list[Any], new: list[Any]) -> dict[int, int]:
    """Which old item becomes which new one. Other old items go, and other new ones are appended."""

    def label(item: Any) -> tuple[bool, str]:
        is_named = isinstance(item, dict) and "name" in item
        return is_named, repr(item["name"] if is_named else item)

    old_labels = [label(item) for item in old]
    new_labels = [label(item) for item in new]
    in_old = set(old_labels)
    in_new = set(new_labels)
    pairs: dict[int, int] = {}
    for index, old_label in enumerate(old_labels):
        twin = len(pairs)
        if twin == len(new):
            break
        # A newcomer may take over the place of an item that goes, but not that of a named one.
        is_named, _ = old_label
        is_replaced = not is_named and new_labels[twin] not in in_old
        if old_label in in_new or is_replaced:
            pairs[index] = twin
    return pairs


def _syntax_error(text: str, position: int, problem: str) -> GetmcpError:
    start = text.rfind("\n", 0, position) + 1
    line = text.count("\n", 0, position) + 1
    column = len(text[start:position].encode("latin-1").decode(errors="replace")) + 1
    near = text[max(start, position - 8) : position + 8]
    for mark, name in _PASTED.items():
        if _encode(mark) in near:
            problem += f" (there is {name})"
            break
    return GetmcpError(f"line {line}, column {column}: {problem}", "The file was left alone. Correct it and try again.")


class _Editor:
    """The comparison, and the editing of collections between brackets, which all three formats have.

    To read is to advance `position` through the text. To spell is to give new text for a value. A margin is the
    blanks that start a line.
    """

    comment = "#"
    assign = ": "
    unit = "  "  # one level of indentation
    spreads = False  # whether a new collection between brackets gets a line per member
    root: _Node

    def __init__(self, text: str) -> None:
        self.text = text
        self.position = 0
        self.depth = 0
        first_line = text[: text.find("\n") + 1]
        self.newline = "\r\n" if first_line.endswith("\r\n") else "\n"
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

    def refuse_control_characters(self) -> None:
        if stray := _regex(_CONTROL_CHARACTER).search(self.text):
            raise self.error("a control character or a lone carriage return is not allowed here", stray.start())

    def descend(self) -> None:
        self.depth += 1
        if self.depth > _MAX_DEPTH:
            raise GetmcpError(_TOO_DEEP)

    def unescape(self, escape: str, simple: Mapping[str, str]) -> str:
        """The character for what follows a backslash."""
        if escape in simple:
            return simple[escape]
        if digits := escape[1:]:
            code = int(digits, 16)
            is_surrogate = 0xD800 <= code < 0xE000
            if code <= sys.maxunicode and not is_surrogate:
                return chr(code)
        raise self.error("a string has a backslash that starts no valid escape")

    def line_start(self, position: int) -> int:
        return self.text.rfind("\n", 0, position) + 1

    def line_end(self, position: int) -> int:
        """Where the line's own text ends, before its line break."""
        end = self.text.find("\n", position)
        if end < 0:
            return len(self.text)
        return end - 1 if self.text.endswith("\r", position, end) else end

    def break_before(self, position: int) -> int:
        """Where the line before this one ends."""
        start = self.line_start(position)
        width = 2 if self.text.endswith("\r\n", 0, start) else 1
        return max(start - width, 0)

    def span(self, pattern: str, position: int) -> str:
        found = _regex(pattern).match(self.text, position)
        return found[0] if found else ""

    def margin(self, position: int) -> str:
        return self.span(r"[ \t]*", self.line_start(position))

    def starts_line(self, position: int) -> bool:
        return self.line_start(position) + len(self.margin(position)) == position

    def own_margin(self, member: _Node) -> Optional[str]:
        """A member's margin, or None if something else starts its line."""
        return self.margin(member.lead) if self.starts_line(member.lead) else None

    def trim(self, position: int, blanks: str = " \t\r\n") -> int:
        """Where the blanks before `position` start."""
        while position and self.text[position - 1] in blanks:
            position -= 1
        return position

    def nesting(self) -> int:
        """The deepest level, unless reading has already kept it within the limit."""
        return 0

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

    def text_of(self, node: _Node) -> str:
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
        is_map = isinstance(value, dict)
        opening, closing = "{}" if is_map else "[]"
        if not value:
            return opening + closing
        deserves_lines = is_map or any(map(_is_object, value))
        if self.spreads and deserves_lines and margin is not None:
            lines = self.spell_lines(_members_of(value), margin + self.unit)
            return opening + lines + self.newline + margin + closing
        items = [self.spell_member(key, item, None) for key, item in _members_of(value)]
        pad = " " if is_map else ""
        return opening + pad + ", ".join(items) + pad + closing

    def spell_lines(self, members: _Members, margin: str) -> str:
        """Members with commas between them, each on a new line."""
        return ",".join(self.newline + margin + self.spell_member(key, value, margin) for key, value in members)

    def spell_member(self, key: Any, value: Any, margin: Optional[str]) -> str:
        if key is None:
            return self.spell(value, margin)
        return self.spell_key(key) + self.assign + self.spell(value, margin)

    def spell_document(self, value: _Object) -> str:
        return self.spell(value, "")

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
            old = self.as_written(node, old)
            new = self.as_written(node, new)
            kept = {key: new[key] for key in old if key in new}
            dropped = old.keys() - new.keys()
            added = [(key, value) for key, value in new.items() if key not in old]
        elif isinstance(old, list) and isinstance(new, list):
            kept = {index: new[twin] for index, twin in _align(old, new).items()}
            dropped = set(range(len(old))) - kept.keys()
            added = _members_of(new[len(kept) :])
        else:
            yield from self.rewrite(node, new)
            return
        for key, value in kept.items():
            if not _same(old[key], value):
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
        yield _Splice(node.start, node.end, self.spell(value, self.own_margin(node)))

    def regroup(self, node: _Node, dropped: list[_Node], added: _Members) -> Iterator[_Splice]:
        """Take members out from between brackets, and put new ones at the end."""
        children = self.members(node)
        if not children:
            yield from self.populate(node, added)
            return
        gone = set(dropped)
        kept = [child for child in children if child not in gone]
        cuts: list[_Splice] = []
        for child in dropped:
            cuts += self.cut(child, is_tail=not kept or child.lead > kept[-1].lead)
        if not kept and not added and self.only_layout_remains(node, cuts):
            cuts = [_Splice(node.start + 1, node.end - 1)]
        yield from cuts
        last = children[-1]
        if added:
            yield from self.append(last, added, last_stays=last not in gone)
        elif kept and kept[-1].comma is not None and last.comma is None:  # there was no trailing comma
            yield _Splice(kept[-1].comma, kept[-1].comma + 1)

    def cut(self, child: _Node, *, is_tail: bool) -> Iterator[_Splice]:
        """Remove a member and its comma, but no comment around it. No member that stays follows a tail."""
        start = child.lead
        end = child.end
        if child.comma is not None:
            if self.text[end : child.comma].strip(" \t"):
                yield _Splice(child.comma, child.comma + 1)
            else:
                end = child.comma + 1
        if self.span(r"[ \t]*[\r\n]", end):  # it ends its line
            start = self.break_before(start) if self.starts_line(start) else self.trim(start, " \t")
        elif is_tail and not self.span(r"[ \t]*[/#]", end):
            if not self.follows_comment(start):  # which would swallow the closing bracket
                start = self.trim(start)
        else:
            end += len(self.span(r"[ \t]*", end))
        yield _Splice(start, end)

    def follows_comment(self, position: int) -> bool:
        """Whether the last text before `position` is a comment to the end of its line."""
        end = self.trim(position)
        line = self.text[self.line_start(end) : end]
        outside_strings = _regex(r'"(?:[^"\\]|\\.)*"').sub("", line)
        return self.comment in outside_strings

    def only_layout_remains(self, node: _Node, cuts: list[_Splice]) -> bool:
        """Whether the cuts leave nothing between the brackets but blanks, or the closing one's line break."""
        rest = ""
        at = node.start + 1
        for cut in sorted(cuts):
            rest += self.text[at : cut.start]
            at = cut.end
        rest += self.text[at : node.end - 1]
        return not rest.strip(" \t") or rest.lstrip("\r") == "\n" + self.margin(node.start)

    def append(self, last: _Node, added: _Members, *, last_stays: bool) -> Iterator[_Splice]:
        """Put members after the last one, in its manner: on its line or their own, with a trailing comma or not."""
        at = last.end if last.comma is None else last.comma + 1
        if last.comma is None and last_stays:
            yield _Splice(at, at, ",")
        margin = self.own_margin(last)
        if margin is None:
            text = ",".join(" " + self.spell_member(key, value, None) for key, value in added)
        else:
            text = self.spell_lines(added, margin)
            at += len(self.span(_COMMENTS_TO_LINE_END, at))  # they stay with the neighbour
        if last.comma is not None:
            text += ","
        yield _Splice(at, at, text)

    def populate(self, node: _Node, added: _Members) -> Iterator[_Splice]:
        """Put the first members between brackets, after any comments there."""
        margin = self.margin(node.start)
        closing = node.end - 1
        if not self.text[node.start + 1 : closing].strip(" \t"):
            yield _Splice(node.start, node.end, self.spell(_collected(added), margin))
            return
        at = min(self.line_end(self.trim(closing)), closing)
        yield _Splice(at, at, self.spell_lines(added, margin + self.unit))

    def verify(self, intended: Any, paths: Sequence[_KeyPath]) -> bool:
        return _same(self.data(paths), intended)


# == JSON ==============================================================================================================


_JSON_TRAILING_COMMA = r"(?s)(?:[ \t\r\n]|//[^\r\n]*(?![^\r\n])|/\*(?:(?!\*/).)*\*/)*,"
# Text up to the next slash, or comma that may be trailing. The bound keeps the matcher's memory small.
_JSON_ORDINARY = r'(?:[^"/,]+|"[^"\\\n]*(?:\\.[^"\\\n]*)*"?|,(?![ \t\r\n]*[/\]}])){0,999}'
_SMALL_JSON = 1 << 16  # bytes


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
        if self.root.children:
            inner = self.own_margin(self.root.children[0]) or ""
            outer = self.margin(self.root.start)
            self.unit = inner[len(outer) :] or self.unit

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
        if self.strict[start] in "{[":
            root = _Node("flow", start)
            self.read_members(root)
        else:
            root = self.read_value(start)
        rest = self.next_token(root.end)
        if rest < len(self.strict):
            raise self.error("unexpected text after the end of the document", rest)
        return root

    def read_value(self, start: int) -> _Node:
        try:
            return _Node("flow", start, self.skip(self.strict, start)[1])
        except json.JSONDecodeError as error:
            problem = error.msg.lower().removesuffix(" at").removesuffix(" starting")
            raise self.error(problem, error.pos) from None
        except ValueError as error:
            raise self.error(str(error).partition(";")[0], start) from None

    def read_pair(self, lead: int) -> _Node:
        if not self.strict.startswith('"', lead):
            raise self.error("expected a key in double quotes", lead)
        key = self.read_value(lead)
        colon = self.next_token(key.end)
        if not self.strict.startswith(":", colon):
            raise self.error("expected ':'", colon)
        member = self.read_value(self.next_token(colon + 1))
        member.key = self.value(key)
        return member

    def read_members(self, node: _Node) -> None:
        text = self.strict
        is_map = text[node.start] == "{"
        closing = "}" if is_map else "]"
        children: list[_Node] = []
        at = self.next_token(node.start + 1)
        has_more = not text.startswith(closing, at)
        while has_more:
            if is_map:
                child = self.read_pair(at)
            else:
                child = self.read_value(at)
                child.key = len(children)
            child.lead = at
            children.append(child)
            at = self.next_token(child.end)
            has_more = text.startswith(",", at)
            if has_more:
                child.comma = at
                at = self.next_token(at + 1)
        if not text.startswith(closing, at):
            raise self.error(f"expected ',' or '{closing}'", at)
        if children and self.strict is not self.text:  # a trailing comma may have been blanked
            last = children[-1]
            if trailing := self.span(_JSON_TRAILING_COMMA, last.end):
                last.comma = last.end + len(trailing) - 1
        node.children = children
        node.end = at + 1

    def blank_extensions(self) -> str:
        """The text with spaces in place of its comments and trailing commas."""
        text = self.text
        blanked = bytearray(text, "latin-1")
        comma = None  # one that follows a value, until the next token shows whether it is trailing
        at = 0
        while at < len(text):
            if comma is not None:
                at = self.next_token(at)
                if text.startswith(("]", "}"), at):
                    blanked[comma] = ord(" ")
                    self.quirks.add("commas")
                if not text.startswith("/", at):
                    comma = None
            ordinary = self.span(_JSON_ORDINARY, at)
            at += len(ordinary)
            if text.startswith(("//", "/*"), at):
                size = len(self.span(r"(?s)//[^\r\n]*|/\*.*?\*/", at))
                if not size:
                    raise self.error("this comment never ends", at)
                blanked[at : at + size] = b" " * size
                self.quirks.add("comments")
                at += size
            elif text.startswith(",", at):
                comma = at if self.follows_value(blanked, at) else None
                at += 1
            elif not ordinary:
                at += 1
        return blanked.decode("latin-1")

    def follows_value(self, blanked: bytearray, position: int) -> bool:
        previous = position - 1
        while previous > 0 and blanked[previous] in b" \t\r\n":
            previous -= 1
        return blanked[previous] not in b"[{,"

    def nesting(self) -> int:
        """The deepest level, found by the C routines of bytes: a loop over 20 MB would take seconds."""
        if len(self.strict) < _SMALL_JSON and self.strict.count("[") + self.strict.count("{") <= _MAX_DEPTH:
            return 0
        not_marks = bytes(set(range(256)) - set(b'"[]{}'))
        not_marks_or_escapes = bytes(set(not_marks) - set(b"\\/bfnrtu"))
        marks = b"".join(piece.translate(None, not_marks_or_escapes) for piece in _latin_1_pieces(self.strict))
        marks = marks.replace(b"\\\\", b"").replace(b'\\"', b"")  # every quote left starts or ends a string
        marks = marks.translate(None, not_marks).replace(b'""', b"")
        brackets = b"".join(marks.split(b'"')[::2])  # those outside strings
        steps = brackets.translate(bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff"))  # as signed bytes, 1 and -1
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

    def text_of(self, node: _Node) -> str:
        return _decode(self.text[node.start : node.end])

    def spell(self, value: Any, margin: Optional[str] = None) -> str:
        if isinstance(value, _Verbatim) and value.text:
            return value.text
        return super().spell(value, margin)


# == TOML ==============================================================================================================

_TOML_ESCAPES = {"b": "\b", "t": "\t", "n": "\n", "f": "\f", "r": "\r", '"': '"', "\\": "\\", "e": "\x1b"}
_TOML_BLANKS = r"(?:[ \t\n]+|\r\n|#[^\r\n]*)*"
_TOML_TABLES = ("header", "implicit", "dotted", "tables")
_TOML_BARE_KEY = r"[A-Za-z0-9_-]+"
_TOML_LITERAL_STRING = r"(?s)'''(?:\r?\n)?(.*?'{0,2})'''|'(?!'')([^'\n]*)'"
_TOML_BASIC_STRING = (
    r'"""(?:\r?\n)?([^"\\]*(?:(?:\\[\s\S]|"(?!""))[^"\\]*)*"{0,2})"""'  # over several lines
    r'|"(?!"")([^"\\\n]*(?:\\.[^"\\\n]*)*)"'
)
_TOML_ESCAPE = r"\\(?:[ \t]*\n[ \t\n]*|(x[0-9A-Fa-f]{2}|u[0-9A-Fa-f]{4}|U[0-9A-Fa-f]{8}|.))"
_TOML_COMMENTS_BELOW = r"(?:\r?\n[ \t]*#[^\r\n]*)+(?=\r?\n[ \t]*(?:\r?\n|\Z)|\Z)"  # a blank line follows them
_TOML_NUMBER = (
    r"0x[0-9A-Fa-f](?:_?[0-9A-Fa-f])*|0o[0-7](?:_?[0-7])*|0b[01](?:_?[01])*|(?P<special>[+-]?(?:inf|nan))"
    r"|[+-]?(?:0|[1-9](?:_?[0-9])*)(?P<fraction>(?:\.[0-9](?:_?[0-9])*)?(?:[eE][+-]?[0-9](?:_?[0-9])*)?)"
)
_TOML_MOMENT = (
    r"(?a)(?=\d{4}-\d\d-\d\d|\d\d:\d\d)(?P<date>\d{4}-\d\d-\d\d)?(?:(?(date)[Tt ])(?P<time>\d\d:\d\d)"
    r"(?:(?P<second>:\d\d)(?P<fraction>\.\d+)?)?(?(date)(?P<zone>[Zz]|[+-]\d\d:[0-5]\d)?))?"
)


class _TomlNode(_Node):
    """A table is every statement under its path, however it is spelled and wherever it stands.

    Its style is "header" for [a], "implicit" for the a of [a.b], "dotted" for the a of a.b = 1, and "tables" for
    the list that [[a]] adds to. A section is a header and the statements below it.
    """

    path: _KeyPath = ()
    prefix: _KeyPath = ()  # the dotted keys that its statements start with
    section: "_TomlNode"  # the header under which its last statement stands
    statement = 0  # where its own last key starts

    def __init__(self, style: str, start: int, end: int = 0, value: Any = None) -> None:
        super().__init__(style, start, end, value)
        self.children: list[_TomlNode] = []
        self.by_key: dict[Any, _TomlNode] = {}

    def adopt(self, key: Any, child: "_TomlNode") -> "_TomlNode":
        child.key = key
        self.by_key[key] = child
        self.children.append(child)
        if isinstance(key, int):
            child.path = self.path
            self.value.append(child.value)
        else:
            child.path = (*self.path, key)
            self.value[key] = child.value
        return child


class _TomlEditor(_Editor):
    """TOML 1.0 and 1.1. Python has no reader before 3.11, and that one gives no offsets."""

    assign = " = "

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.refuse_control_characters()
        self.root = root = _TomlNode("header", 0, 0, {})
        section = root.section = root
        while self.take(_TOML_BLANKS) and self.position < len(text):
            if text[self.position] == "[":
                section = self.read_header(root)
            else:
                self.read_pair(section)
            section.end = self.expect(r"[ \t]*(?:#[^\r\n]*)?(?![^\r\n])", "the end of the line").end()
        if not root.value:
            root.style = "blank"
            root.start = len(text)

    def skip_blanks(self) -> bool:
        """Pass blanks and comments. Returns whether a line ended."""
        return "\n" in self.expect(_TOML_BLANKS, "")[0]

    def read_key(self) -> list[str]:
        """The parts of a dotted key."""
        keys = []
        while True:
            self.take(r"[ \t]*")
            is_quoted = self.peek(r"""(?!\"\"\"|''')["']""")
            keys.append(self.read_string() if is_quoted else self.expect(_TOML_BARE_KEY, "a key")[0])
            self.take(r"[ \t]*")
            if not self.take(r"\."):
                break
        if len(keys) + self.depth > _MAX_DEPTH:
            raise GetmcpError(_TOO_DEEP)
        return keys

    def redefined(self, key: str, position: int) -> GetmcpError:
        return self.error(f"{key!r} is defined twice", position)

    def read_header(self, root: _TomlNode) -> _TomlNode:
        """Read [a.b] or [[a.b]], and return the table that it opens."""
        start = self.position
        is_array = self.expect(r"\[\[?", "[")[0] == "[["
        *parents, name = self.read_key()
        self.expect(r"\]\]" if is_array else r"\]", "']' to close the table's name")
        table = root
        passed = [root]
        for key in parents:
            table = table.by_key.get(key) or table.adopt(key, _TomlNode("implicit", start, value={}))
            if table.style not in _TOML_TABLES:
                raise self.redefined(key, start)
            passed.append(table)
            if table.style == "tables":
                table = table.children[-1]
                passed.append(table)
        fresh = _TomlNode("tables", start, value=[]) if is_array else _TomlNode("implicit", start, value={})
        table = table.by_key.get(name) or table.adopt(name, fresh)
        if table.style != fresh.style:
            raise self.redefined(name, start)
        passed.append(table)
        if is_array:
            table = table.adopt(len(table.children), _TomlNode("implicit", start, value={}))
            passed.append(table)
        table.style = "header"
        table.start = table.lead = table.statement = start
        for node in passed:
            node.section = table
        return table

    def read_pair(self, section: _TomlNode) -> tuple[list[str], _TomlNode]:
        lead = self.position
        keys = self.read_key()
        self.expect(r"=[ \t]*", "'=' after the key")
        *parents, name = keys
        table = section
        passed = [section]
        for key in parents:
            table = table.by_key.get(key) or table.adopt(key, _TomlNode("dotted", lead, value={}))
            if table.style not in ("dotted", "implicit"):
                raise self.redefined(key, lead)
            table.style = "dotted"
            table.section = section
            table.prefix = tuple(keys[: len(passed)])
            passed.append(table)
        if name in table.by_key:
            raise self.redefined(name, lead)
        node = table.adopt(name, self.read_value())
        node.lead = lead
        for table in passed:
            table.statement = lead
            table.end = node.end
        return keys, node

    def read_value(self) -> _TomlNode:
        start = self.position
        if self.text.startswith(("[", "{"), start):
            return self.read_flow()
        value = self.read_scalar()
        return _TomlNode("scalar", start, self.position, value)

    def read_flow(self) -> _TomlNode:
        """An array or an inline table."""
        self.descend()
        start = self.position
        is_table = self.expect(r"[\[{]", "a value")[0] == "{"
        closing = r"\}" if is_table else r"\]"
        node = _TomlNode("flow", start, value={} if is_table else [])
        members: list[_TomlNode] = []
        breaks_lines = self.skip_blanks()
        while not self.peek(closing):
            if is_table:
                keys, member = self.read_pair(node)
                member.key = tuple(keys) if len(keys) > 1 else keys[0]
            else:
                member = node.adopt(len(members), self.read_value())
                member.lead = member.start
            members.append(member)
            breaks_lines |= self.skip_blanks()
            if not self.take(","):
                break
            member.comma = self.position - 1
            breaks_lines |= self.skip_blanks()
        has_trailing_comma = members and members[-1].comma is not None
        if is_table and (breaks_lines or has_trailing_comma):
            self.quirks.add("toml 1.1")
        node.children = members
        node.end = self.expect(closing, f"',' or '{closing[1]}'").end()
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
        second = found["second"] or ":00"
        microseconds = (found["fraction"] or ".").ljust(7, "0")[:7]
        clock = found["time"] + second + microseconds
        if found["time"] > "23:59":  # newer Pythons read 24:00
            raise ValueError(clock)
        if not found["date"]:
            return datetime.time.fromisoformat(clock)
        zone = (found["zone"] or "").upper().replace("Z", "+00:00")
        return datetime.datetime.fromisoformat(f"{found['date']}T{clock}{zone}")

    def read_string(self) -> str:
        is_literal = self.text.startswith("'", self.position)
        found = self.expect(_TOML_LITERAL_STRING if is_literal else _TOML_BASIC_STRING, "a closing quote")
        text = _decode(found[1] or found[2] or "").replace("\r\n", "\n")
        if is_literal or "\\" not in text:
            return text
        return _regex(_TOML_ESCAPE).sub(self.read_escape, text)

    def read_escape(self, found: "re.Match[str]") -> str:
        escape = found[1]
        if not escape:  # a backslash that ends its line
            return ""
        if escape[0] in "ex":
            self.quirks.add("toml 1.1")
        return self.unescape(escape, _TOML_ESCAPES)

    def spell_key(self, key: Any) -> str:
        parts = key if isinstance(key, tuple) else (key,)
        return ".".join(part if _regex(_TOML_BARE_KEY).fullmatch(part) else _quote(part) for part in parts)

    def spell_scalar(self, value: Any) -> str:
        if value is None:
            raise GetmcpError("TOML has no null")
        return value.isoformat() if hasattr(value, "isoformat") else super().spell_scalar(value)

    def needs_header(self, value: Any) -> bool:
        return bool(value) and (isinstance(value, dict) or _list_of(_is_object)(value))

    def spell_tables(self, path: _KeyPath, value: Any, margins: tuple[str, str], *, is_item: bool = False) -> list[str]:
        """The lines of a table and those below it. Each header has a blank line above."""
        lines = []
        if isinstance(value, list):
            for item in value:
                lines += self.spell_tables(path, item, margins, is_item=True)
            return lines
        header_margin, pair_margin = margins
        tables = {key: item for key, item in value.items() if self.needs_header(item)}
        pairs = [pair_margin + self.spell_member(key, item, None) for key, item in value.items() if key not in tables]
        is_implied = tables and not pairs and not is_item  # by the headers below it
        if path and not is_implied:
            name = self.spell_key(path)
            header = f"[[{name}]]" if is_item else f"[{name}]"
            lines += ["", header_margin + header]
        lines += pairs
        for key, item in tables.items():
            lines += self.spell_tables((*path, key), item, margins)
        return lines

    def spell_document(self, value: _Object) -> str:
        return self.newline.join(self.spell_tables((), value, ("", ""))).lstrip("\r\n")

    def splices(self, old: Any, new: _Object) -> list[_Splice]:
        # At one offset, keys go first: after a new header they would belong to it.
        return sorted(super().splices(old, new), key=lambda splice: splice.text.startswith(self.newline * 2))

    def as_written(self, node: _Node, value: _Object) -> dict[Any, Any]:
        """In an inline table, a.b = 1 is one member, whose key is ("a", "b")."""
        dotted: set[_KeyPath] = set()
        for child in node.children:
            if isinstance(child.key, tuple):
                dotted.update(child.key[:size] for size in range(1, len(child.key)))
        if not dotted:
            return value

        def flatten(prefix: _KeyPath, table: _Object) -> Iterator[tuple[Any, Any]]:
            for key, item in table.items():
                path = (*prefix, key)
                if path in dotted and isinstance(item, dict):
                    yield from flatten(path, item)
                else:
                    yield (path if prefix else key), item

        return dict(flatten((), value))

    def regroup(self, node: _Node, dropped: list[_Node], added: _Members) -> Iterator[_Splice]:
        assert isinstance(node, _TomlNode)
        if node.style == "flow":
            yield from super().regroup(node, dropped, added)
            return
        for child in dropped:
            yield from self.cut_statements(child)
        if added:
            yield from self.add_statements(node, added)

    def add_statements(self, node: _TomlNode, added: _Members) -> Iterator[_Splice]:
        """Pairs go after a table's last pair, and headers after its last section."""
        after = self.after_section(node.section)
        margins = (self.margin(node.section.start), self.margin(node.section.statement))
        if node.style in ("tables", "implicit"):  # it has no pairs to add to
            yield self.lines_at(after, self.spell_tables(node.path, _collected(added), margins))
            return
        margin = self.margin(node.statement)
        tables = {}
        lines = []
        for key, item in added:
            if self.needs_header(item) and node.style != "dotted":
                tables[key] = item
            else:
                lines.append(margin + self.spell_member((*node.prefix, key), item, None))
        if lines and node.end:
            yield self.lines_at(self.line_end(node.end), lines)
        elif lines:  # the first pairs above the first header
            yield self.lines_at(0, [*lines, ""])
        for key, item in tables.items():
            yield self.lines_at(after, self.spell_tables((*node.path, key), item, margins))

    def lines_at(self, position: int, lines: list[str]) -> _Splice:
        return _Splice(position, position, "".join(self.newline + line for line in lines))

    def after_section(self, section: _Node) -> int:
        """The end of a table's last line, or of the comments attached below it."""
        return section.end + len(self.span(_TOML_COMMENTS_BELOW, section.end))

    def cut_statements(self, node: _Node) -> Iterator[_Splice]:
        if node.style in ("scalar", "flow"):
            yield _Splice(self.break_before(node.lead), self.line_end(node.end))
            return
        if node.style == "header":
            start = self.break_before(node.start)
            if self.line_start(start) == start:  # the blank line above goes too
                start = self.break_before(start)
            yield _Splice(start, node.end)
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
_YAML_BLOCK_HEADER = r"[|>]([+-][1-9]?|[1-9][+-]?|)(?:[ \t]+(?:#[^\r\n]*)?)?(?![^\r\n])"
_YAML_NAME = r"[^ \t\r\n,\[\]{}]"
_YAML_PROPERTY = rf"&{_YAML_NAME}+|!<[^>\n]*>|!{_YAML_NAME}*"
# The first line of a plain scalar and a later one, outside and inside brackets.
_YAML_DIRECTIVE = r"(?<![^\n])%(?:YAML[ \t]+1\.\d+|(?!YAML\s)[^\r\n]*)"
_YAML_BLANKS = r"(?:[ \t\r\n]+|(?<![^ \t\n])#[^\r\n]*)*"
_YAML_QUOTED = r'(?s)"[^"\\]*(?:\\.[^"\\]*)*"|' + r"'[^']*(?:''[^']*)*'"
_YAML_QUOTED_OR_ALIAS_KEY = r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"|' + rf"'[^'\n]*(?:''[^'\n]*)*'|\*{_YAML_NAME}+"
_YAML_ESCAPE = r"\\(?:\n[ \t\n]*|x[0-9A-Fa-f]{2}|u[0-9A-Fa-f]{4}|U[0-9A-Fa-f]{8}|.)"
_YAML_FOLD = r"(?m)^([^ \t\n].*)\n(\n*)(?=[^ \t\n])"  # a line, and the breaks before the next that is not indented
_YAML_FLOAT = r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?"
_YAML_SAFE_TEXT = r"(?a)[A-Za-z_/][\w./@-]*(?: [\w./-]+)*"
_YAML_RESERVED = ("y", "n", "yes", "no", "on", "off", "true", "false", "null")
_MAX_YAML_PROPERTIES = 3  # an anchor, a tag, and one more to refuse
_MAX_YAML_NUMBER = 999  # characters; Python converts longer ones slowly, or not at all
_MAX_YAML_ALIASED = 1_000_000  # values


def _yaml_plain_patterns(stop: str) -> tuple[str, str]:
    """The first line of a plain scalar and a later one. The characters in `stop` end it."""
    rest = rf"(?:[^\s:{stop}]+|:(?=[^\s{stop}])|[ \t]+(?=[^\s#:{stop}]|:[^\s{stop}]))*"
    first = rf"(?a)(?:[^\s\-?:,\[\]{{}}#&*!|>'\"%@`]|[-?:](?=[^\s{stop}])){rest}"
    later = rf"(?a)(?=[^\s#]){rest}"
    return first, later


_YAML_PLAIN = _yaml_plain_patterns("")
_YAML_PLAIN_IN_FLOW = _yaml_plain_patterns(r",\[\]{}")


class _YamlNode(_Node):
    """YAML's own styles are "block" (a collection set out by indentation), "alias" and "pair" (as in [a: b])."""

    gap = 0  # just after the colon or dash that introduces it; 0 between brackets
    column = 0  # of a block collection's members
    outer = -1  # the column of the block collection that holds it
    is_shared = False  # it has an anchor or a tag, or is an alias
    weight = 1  # how many values it stands for, aliases included


class _YamlEditor(_Editor):
    """One YAML 1.2 document. Anchors, tags and odd keys are read, but only edits that avoid them are made.

    A value's properties are its anchor and its tag. `outer` is the column of the block collection around it.
    """

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.refuse_control_characters()
        self.anchors: dict[str, _YamlNode] = {}
        self.steps: dict[type, int] = {}  # how far the file indents a list and a dict under a key
        self.first = 0  # the first token on the current line
        self.expanded = 0  # how many values aliases stand for
        self.open_end = -1  # where a block scalar ends that a new line break would lengthen
        self.read_prologue()
        self.root = root = self.read_node(-1, may_nest=False)
        if root.start == root.end:
            root.style = "blank"
            root.start = self.position
        self.read_epilogue()

    def read_prologue(self) -> None:
        self.skip()
        directives = []
        while found := self.take(_YAML_DIRECTIVE):
            directives.append(found[0])
            self.skip()
        has_marker = self.take(r"(?a)(?<![^\n])---(?!\S)")
        versions = sum(directive.startswith("%YAML ") for directive in directives)
        if versions > 1 or (directives and not has_marker):
            raise self.error("expected '---' after one %YAML line")

    def read_epilogue(self) -> None:
        self.skip()
        if self.take(r"(?a)(?<![^\n])\.\.\.(?!\S)"):
            self.skip()
        if self.position < len(self.text):
            raise self.error("a second document starts here" if self.peek(_YAML_MARKER) else "unexpected text")

    def skip(self) -> bool:
        """Pass blanks and comments. Returns whether the next token is the first on its line."""
        found = self.expect(_YAML_BLANKS, "")
        if "\n" in found[0] or found.start() == 0:
            self.first = self.position
        return self.position == self.first

    def at_end(self) -> bool:
        if self.position == len(self.text):
            return True
        return self.text[self.position] in "-." and bool(self.peek(_YAML_MARKER))

    def spaces(self, position: int) -> int:
        return len(self.span(" *", self.line_start(position)))

    def column(self) -> int:
        start = self.line_start(self.position)
        if self.text.find("\t", start, self.position) >= 0:
            raise self.error("YAML is indented with spaces, not tabs")
        return self.position - start

    def read_node(self, outer: int, *, may_nest: bool, under_key: bool = False) -> _YamlNode:
        """A value in block context. `may_nest` says whether a collection may start on the current line."""
        gap = end = self.position
        properties: list[str] = []
        while True:
            if self.skip() or self.position == len(self.text):
                may_nest = True
                least = outer if under_key and self.peek(_YAML_DASH) else outer + 1  # a list may line up with its key
                if self.at_end() or self.spaces(self.position) < least:
                    node = _YamlNode("scalar", end, end)
                    break
            if may_nest and (self.peek(r"(?a)[-?](?!\S)") or self.key_follows()):
                node = self.read_block(is_list=bool(self.peek(_YAML_DASH)))
                if under_key:
                    self.steps.setdefault(type(node.value), node.column - outer)
                break
            found = len(properties) < _MAX_YAML_PROPERTIES and self.take(rf"(?:{_YAML_PROPERTY})(?![^ \t\r\n])")
            if not found:
                node = self.read_literal(outer) if self.peek("[|>]") else self.read_inline(outer, in_flow=False)
                break
            properties.append(found[0])
            may_nest = False
            end = self.position
        node.gap = gap
        node.outer = outer
        return self.decorate(node, properties)

    def decorate(self, node: _YamlNode, properties: list[str]) -> _YamlNode:
        if not properties:
            return node
        kinds = {word[0] for word in properties}
        if len(kinds) < len(properties) or node.style == "alias":
            raise self.error("too many anchors or tags on one value", node.start)
        node.is_shared = True
        for word in properties:
            if word[0] == "&":
                self.anchors[word[1:]] = node
            elif word in ("!!str", "!") and node.style == "scalar":
                if not isinstance(node.value, str):
                    node.value = _decode(self.text[node.start : node.end])
            elif word not in ("!!map", "!!seq"):
                sample = self.text[node.start : min(node.end, node.start + 99)]
                node.value = _Opaque(word + sample)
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
        plain = self.take(_YAML_PLAIN[0])
        if not plain and not self.take(_YAML_QUOTED_OR_ALIAS_KEY):
            return None
        colon = self.take(r"(?a)[ \t]*:(?!\S)")
        if not colon:
            return None
        if plain:
            key = _YamlNode("scalar", start, plain.end(), _decode(plain[0]))
        else:
            self.position = start
            key = self.read_inline(-1, in_flow=False)
            self.position = colon.end()
        return self.decorate(key, properties)

    def name_of(self, key: _YamlNode) -> Any:
        return key.value if isinstance(key.value, str) else _Opaque(self.text[key.start : key.end])

    def read_block(self, *, is_list: bool) -> _YamlNode:
        self.descend()
        node = _YamlNode("block", self.position)
        node.column = column = self.column()
        children: list[_YamlNode] = []
        while True:
            lead = self.position
            if is_list:
                self.position += 1  # the dash
                child = self.read_node(column, may_nest=True)
                child.key = len(children)
            else:
                child = self.read_pair(column)
            child.lead = lead
            children.append(child)
            if not self.has_sibling(column):
                break
            if is_list and not self.peek(_YAML_DASH):
                break
        node.end = children[-1].end
        return self.gather(node, children, is_list=is_list)

    def read_pair(self, column: int) -> _YamlNode:
        """A member of a block map: "key: value", or "? key" with ": value" below it."""
        lead = self.position
        if self.take(r"(?a)\?(?!\S)"):
            asked = self.read_node(column, may_nest=True, under_key=True)
            if self.has_sibling(column) and self.take(r"(?a):(?!\S)"):
                child = self.read_node(column, may_nest=True, under_key=True)
            else:
                child = _YamlNode("scalar", asked.end, asked.end)
            child.key = self.name_of(asked)
            return child
        key = self.read_key()
        if not key:
            raise self.error("expected 'key: value'", lead)
        child = self.read_node(column, may_nest=False, under_key=True)
        child.key = self.name_of(key)
        return child

    def has_sibling(self, column: int) -> bool:
        is_first = self.skip()
        if self.at_end():
            return False
        if not is_first:
            raise self.error("unexpected text; a value that holds ': ' or starts with a symbol needs quotes")
        if self.column() > column:
            raise self.error("this line's indentation matches nothing above it")
        return self.column() == column

    def gather(self, node: _YamlNode, children: list[_YamlNode], *, is_list: bool) -> _YamlNode:
        """Finish a collection."""
        node.children = children
        node.weight = 1 + sum(child.weight for child in children)
        if is_list:
            node.value = [child.value for child in children]
        else:
            node.value = self.merged({child.key: child.value for child in children})
        self.depth -= 1
        return node

    def merged(self, own: dict[Any, Any]) -> dict[Any, Any]:
        """A map with the keys that its "<<" brings in. Its own keys win, and then the earlier maps'."""
        if "<<" not in own:
            return own
        bases = own["<<"] if isinstance(own["<<"], list) else [own["<<"]]
        if not all(map(_is_object, bases)):
            return own
        del own["<<"]
        inherited = {}
        for base in reversed(bases):
            inherited.update(base)
        return {**inherited, **own}

    def read_inline(self, outer: int, *, in_flow: bool) -> _YamlNode:
        start = self.position
        mark = self.text[start : start + 1]
        if mark in ("[", "{"):
            return self.read_flow(outer)
        if mark == "*":
            return self.read_alias()
        value = self.read_quoted(outer) if mark in ("'", '"') else self.read_plain(outer, in_flow=in_flow)
        return _YamlNode("scalar", start, self.position, value)

    def read_alias(self) -> _YamlNode:
        start = self.position
        name = self.expect(rf"\*({_YAML_NAME}+)", "an anchor's name")[1]
        anchor = self.anchors.get(name)
        if anchor is None:
            raise self.error("no such anchor", start)
        self.expanded += anchor.weight
        if self.expanded > _MAX_YAML_ALIASED:
            raise self.error("aliases stand for over a million values", start)
        node = _YamlNode("alias", start, self.position, anchor.value)
        node.is_shared = True
        node.weight = anchor.weight
        return node

    def read_plain(self, outer: int, *, in_flow: bool) -> Any:
        first, later = _YAML_PLAIN_IN_FLOW if in_flow else _YAML_PLAIN
        pieces = [self.expect(first, "a value; one that starts with a symbol needs quotes")[0]]
        end = self.position
        while gap := self.take(r"[ \t]*\r?\n[ \t\r\n]*"):
            if self.spaces(self.position) <= outer or self.at_end():
                break
            line = self.take(later)
            if not line or not line[0]:
                break
            end = self.position
            blank_lines = gap[0].count("\n") - 1
            pieces += ["\n" * blank_lines or " ", line[0]]
        self.position = end
        return self.resolve(_decode("".join(pieces)))

    def resolve(self, word: str) -> Any:
        """What an unquoted scalar means in YAML 1.2, which Goose and Continue read."""
        if word.lower() in _YAML_WORDS and word in (word.lower(), word.upper(), word.title(), ".NaN"):
            return _YAML_WORDS[word.lower()]
        if word[0] not in "+-.0123456789" or len(word) > _MAX_YAML_NUMBER:
            return word
        if _regex(r"[-+]?[0-9]+|0o[0-7]+|0x[0-9a-fA-F]+").fullmatch(word):
            return int(word, 0) if word.startswith(("0o", "0x")) else int(word)
        if _regex(_YAML_FLOAT).fullmatch(word):
            return float(word)
        if _regex(r"[-+]?\.(?:inf|Inf|INF)").fullmatch(word):
            return float(word.replace(".", ""))
        return word

    def read_quoted(self, outer: int) -> str:
        found = self.expect(_YAML_QUOTED, "a closing quote")
        quoted = found[0]
        for line in quoted.split("\n")[1:]:
            is_outdented = line.strip(" \t\r") and not line.startswith(" " * (outer + 1))
            if is_outdented or _regex(_YAML_MARKER).match(line):
                raise self.error("this quote is not closed, or its next lines need indenting", found.start())
        body = _decode(quoted[1:-1]).replace("\r\n", "\n")
        escape = _YAML_ESCAPE if quoted[0] == '"' else "''"
        return _regex(escape + r"|[ \t\n]+").sub(self.unfold, body)

    def unfold(self, found: "re.Match[str]") -> str:
        """What an escape, or a run of blanks, means between quotes."""
        text = found[0]
        is_escape = text[0] == "\\"
        breaks = text.count("\n")
        if breaks > 1:
            return "\n" * (breaks - 1)
        if breaks:
            return "" if is_escape else " "
        if is_escape:
            return self.unescape(text[1:], _YAML_ESCAPES)
        return text.replace("''", "'")

    def read_literal(self, outer: int) -> _YamlNode:
        """A block scalar: | keeps its line breaks, > folds them. Of the last ones, + keeps all and - none."""
        header = self.expect(_YAML_BLOCK_HEADER, "a new line after | or >")
        keeps = "+" in header[1]
        strips = "-" in header[1]
        digit = header[1].strip("+-")
        indent = outer + int(digit) if digit else self.literal_indent(outer)
        lines = self.read_literal_lines(indent, with_last_blanks=keeps)
        text = "\n".join(lines)
        value = text.rstrip("\n")
        last_breaks = text[len(value) :]
        if header[0][0] == ">":
            value = _regex(_YAML_FOLD).sub(lambda found: found[1] + (found[2] or " "), value)
        if keeps and lines:
            value += last_breaks + "\n"
        elif value and not strips:
            value += "\n"
        if not strips:
            self.open_end = self.position
        return _YamlNode("scalar", header.start(), self.position, value)

    def literal_indent(self, outer: int) -> int:
        """The indentation of a block scalar whose header gives none: that of its first text."""
        leading = self.span(r"(?:\r?\n *)*", self.position).replace("\r", "").split("\n")
        first = len(leading[-1])
        deepest = max(map(len, leading))
        if deepest > first > outer and self.span(r"[\r\n ]*[^\r\n ]", self.position):
            raise self.error("a blank line is indented deeper than the text below it")
        return max(deepest, outer + 1)

    def read_literal_lines(self, indent: int, *, with_last_blanks: bool) -> list[str]:
        """A block scalar's lines. Blank ones at its end are passed only `with_last_blanks`."""
        lines = []
        end = self.position
        while found := self.peek(r"\r?\n(?!\Z)( *)([^\r\n]*)"):
            spaces, text = found.groups()
            if text and (len(spaces) < indent or _regex(_YAML_MARKER).match(self.text, found.start(1))):
                if text[0] == "\t":
                    raise self.error("YAML is indented with spaces, not tabs", found.start(2))
                break
            self.position = found.end()
            line = _decode(spaces[indent:] + text)
            lines.append(line)
            if line or with_last_blanks:
                end = self.position
        self.position = end
        return lines

    def skip_in_flow(self, outer: int) -> None:
        is_outdented = False
        if self.skip():
            # Readers let the closing bracket line up with its key, and people write it so.
            least = outer if self.peek(r"[\]}]") else outer + 1
            is_outdented = self.spaces(self.position) < least
        if is_outdented or self.at_end():
            raise self.error("a bracket above is not closed, or this line needs indenting")

    def read_flow(self, outer: int) -> _YamlNode:
        self.descend()
        node = _YamlNode("flow", self.position)
        is_list = self.expect(r"[\[{]", "a bracket")[0] == "["
        closing = r"\]" if is_list else r"\}"
        children: list[_YamlNode] = []
        self.skip_in_flow(outer)
        while not self.peek(closing):
            lead = self.position
            is_explicit = self.take(r"(?a)\?(?!\S)")
            key = child = self.read_flow_node(outer)
            if self.position == lead and not self.peek(":"):
                raise self.error("expected a value")
            if self.take(":"):
                if is_list and not is_explicit and "\n" in self.text[lead : self.position]:
                    raise self.error("a key and its colon belong on one line", lead)
                child = self.read_flow_node(outer)
            elif is_explicit or not is_list:
                child = _YamlNode("scalar", key.end, key.end)
            if is_list and child is not key:
                child = self.one_pair_map(lead, key, child)
            child.key = len(children) if is_list else self.name_of(key)
            child.lead = lead
            children.append(child)
            if not self.take(","):
                break
            child.comma = self.position - 1
            self.skip_in_flow(outer)
        node.end = self.expect(closing, f"',' or '{closing[1]}'").end()
        return self.gather(node, children, is_list=is_list)

    def one_pair_map(self, start: int, key: _YamlNode, value: _YamlNode) -> _YamlNode:
        """The item of [key: value]. It has no brackets of its own, so it is not edited."""
        node = _YamlNode("pair", start, value.end, {self.name_of(key): value.value})
        node.is_shared = True
        node.weight = value.weight
        return node

    def read_flow_node(self, outer: int) -> _YamlNode:
        properties: list[str] = []
        end = self.position
        self.skip_in_flow(outer)
        while len(properties) < _MAX_YAML_PROPERTIES and (found := self.take(_YAML_PROPERTY)):
            properties.append(found[0])
            end = self.position
            self.skip_in_flow(outer)
        is_empty = self.peek(r"[,\]}]|:[ \t\r\n,\]}]")
        node = _YamlNode("scalar", end, end) if is_empty else self.read_inline(outer, in_flow=True)
        self.skip_in_flow(outer)
        return self.decorate(node, properties)

    def spell_key(self, key: Any) -> str:
        return self.spell_scalar(key)

    def spell_scalar(self, value: Any) -> str:
        """Text goes unquoted only if every version of YAML reads it as text."""
        if isinstance(value, str) and _regex(_YAML_SAFE_TEXT).fullmatch(value) and value.lower() not in _YAML_RESERVED:
            return str(value)
        text = super().spell_scalar(value)
        if isinstance(value, float) and "." not in text:  # YAML 1.1 reads 1e+20 as text
            return text.replace("e", ".0e")
        return text

    def spell_block(self, members: Iterable[tuple[Any, Any]], column: int) -> list[str]:
        lines = []
        pad = " " * column
        for key, value in members:
            head = pad + ("-" if key is None else self.spell_key(key) + ":")
            if isinstance(value, _Verbatim) and value.text:
                lines += [pad + line if line else "" for line in value.text.split("\n")]
            elif not self.needs_block(value):
                lines.append(f"{head} {self.spell(value)}")
            elif key is None:  # an item's first member shares the dash's line
                first, *rest = self.spell_block(_members_of(value), column + len("- "))
                lines += [head + first[len(head) :], *rest]
            else:
                lines += [head, *self.spell_below(value, column)]
        return lines

    def needs_block(self, value: Any) -> bool:
        return bool(value) and isinstance(value, (dict, list))

    def spell_below(self, value: Any, outer: int) -> list[str]:
        """A collection under a key, indented as the file indents others."""
        step = self.steps.get(dict, 2)
        if isinstance(value, list):
            step = self.steps.get(list, step)
        return self.spell_block(_members_of(value), outer + step)

    def spell_document(self, value: _Object) -> str:
        return self.newline.join(self.spell_block(value.items(), 0)) or "{}"

    def text_of(self, node: _Node) -> str:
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
        if node is self.root:
            lead = "" if self.starts_line(node.start) else self.newline
            yield _Splice(self.trim(node.start, " \t"), node.end, lead + self.spell_document(value))
        elif node.gap and self.needs_block(value):  # a comment after the old value stays on the key's line
            end = self.line_end(node.end)
            yield _Splice(self.trim(node.start, " \t"), node.end)
            yield _Splice(end, end, self.newline + self.newline.join(self.spell_below(value, node.outer)))
        elif node.style == "block" or node.start == node.end:
            yield _Splice(node.gap or node.start, node.end, " " + self.spell(value))
        else:
            yield _Splice(node.start, node.end, self.spell(value))

    def regroup(self, node: _Node, dropped: list[_Node], added: _Members) -> Iterator[_Splice]:
        assert isinstance(node, _YamlNode)
        if node.style == "flow":
            is_empty = not self.text[node.start + 1 : node.end - 1].strip(" ")
            may_become_block = node.gap or node is self.root
            if is_empty and may_become_block:
                yield from self.rewrite(node, _collected(added))
            else:
                yield from super().regroup(node, dropped, added)
            return
        for child in dropped:
            assert isinstance(child, _YamlNode)
            start = self.break_before(child.lead) if self.starts_line(child.lead) else child.lead
            yield _Splice(start, self.entry_end(child))
        if added:
            yield self.extend_block(node, added)
        elif len(dropped) == len(node.children) and node is not self.root:  # left bare, it would mean null
            yield _Splice(node.gap, node.gap, " []" if isinstance(node.value, list) else " {}")

    def extend_block(self, node: _YamlNode, added: _Members) -> _Splice:
        last = node.children[-1]
        assert isinstance(last, _YamlNode)
        at = self.entry_end(last)
        # A line break after a block scalar that ends the file would become part of it.
        if at == self.open_end == len(self.text) and isinstance(node.value, dict):
            at = self.break_before(last.lead)
        text = self.newline.join(self.spell_block(added, node.column))
        return _Splice(at, at, self.newline + text if at else text + self.newline)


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


def _shape_of(value: Any) -> str:
    shapes = {dict: "a map", list: "a list", str: "text", bool: "true or false", _Opaque: "a tagged YAML value"}
    return next((shape for kind, shape in shapes.items() if isinstance(value, kind)), "a number")


def _text_of(raw: bytes) -> tuple[str, bytes]:
    """An editor's text for these bytes, and their byte order mark."""
    mark = next(mark for mark in _BYTE_ORDER_MARKS if raw.startswith(mark))
    encoding = _BYTE_ORDER_MARKS[mark]
    body = raw[len(mark) :]
    if encoding != "utf-8":
        try:
            body = body.decode(encoding).encode()
        except UnicodeError:
            raise GetmcpError("this is damaged UTF-16", "Save the file as UTF-8.") from None
    if b"\0" in body[:4]:
        raise GetmcpError("this is binary, UTF-32, or UTF-16 with no byte order mark", "Save the file as UTF-8.")
    if not body.isascii():
        _check_utf_8(body)
    return body.decode("latin-1"), mark


def _check_utf_8(body: bytes) -> None:
    """Decode in pieces, because one emoji makes the decoded whole four times as large."""
    import codecs

    decoder = codecs.getincrementaldecoder("utf-8")()
    for start in range(0, len(body), _PIECE):
        end = min(start + _PIECE, len(body))
        try:
            decoder.decode(body[start:end], final=end == len(body))
        except UnicodeDecodeError as error:
            position = end - len(error.object) + error.start  # the object includes what the last piece left over
            problem = _syntax_error(body.decode("latin-1"), position, "this character is not UTF-8")
            raise GetmcpError(problem.message, "Save the file as UTF-8.") from None


class _Document:
    """A file's content. It is only ever changed by splices, and each result is parsed again before it is accepted."""

    def __init__(self, text: str, format: str, mark: bytes = b"", *, is_edit: bool = False) -> None:
        self.text = text
        self.format = format
        self.mark = mark  # the byte order mark
        try:
            self.editor = _EDITORS[format](text)
        except RecursionError:
            raise GetmcpError(_TOO_DEEP) from None
        if not is_edit and self.editor.nesting() > _MAX_DEPTH:
            raise GetmcpError(_TOO_DEEP)

    def encoded(self) -> Iterator[bytes]:
        """The file's bytes, in pieces so that a large one is not copied whole."""
        encoding = _BYTE_ORDER_MARKS[self.mark]
        yield self.mark
        if encoding == "utf-8":
            yield from _latin_1_pieces(self.text)
        else:
            yield _decode(self.text).encode(encoding)

    def quirks(self) -> set[str]:
        quirks = set(self.editor.quirks)
        if self.mark:
            quirks.add("bom" if _BYTE_ORDER_MARKS[self.mark] == "utf-8" else "utf-16")
        return quirks

    def node(self, path: Sequence[Union[str, int]]) -> Optional[_Node]:
        node: Optional[_Node] = self.editor.root
        for key in path:
            node = node and self.editor.child(node, key)
        return node

    def members(self, path: _KeyPath, listed: str) -> list[tuple[str, _Node]]:
        """The nodes under a path, by key; or in a list, by the value of each one's key `listed`."""
        parent = self.node(path)
        if not parent:
            return []
        children = self.editor.members(parent)
        if listed:
            return [(_text_in(child.value, listed), child) for child in children]
        return [(child.key, child) for child in children]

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
        with contextlib.suppress(GetmcpError, ValueError):
            result = self.spliced(splices)
            is_emptied = not new and result.editor.root.style == "blank"
            if result.editor.verify(new, paths) or is_emptied:
                return result, self.hunks(splices)
        raise GetmcpError("this layout cannot be edited without changing something else", "Make the change by hand.")

    def joined(self, splices: list[_Splice]) -> list[_Splice]:
        """Splices in order, encoded like the text, and merged wherever their contexts would meet."""
        merged: list[tuple[int, int, list[str]]] = []
        for start, end, text in sorted(splices, key=lambda splice: (splice.start, splice.end)):
            if merged and start <= merged[-1][1] + 2 * _CONTEXT:
                first, last, pieces = merged.pop()
                pieces += [self.text[last:start], _encode(text)]
                merged.append((first, max(last, end), pieces))
            else:
                merged.append((start, end, [_encode(text)]))
        result = [_Splice(start, end, "".join(pieces)) for start, end, pieces in merged]
        if result and result[0].start == 0:  # lines come and go with the break before them; the first has none
            _, end, text = result[0]
            if not text:
                end += len(self.editor.span(r"[\r\n]*", end))
            result[0] = _Splice(0, end, text.lstrip("\r\n"))
        return result

    def spliced(self, splices: Sequence[_Splice]) -> "_Document":
        pieces = []
        at = 0
        for start, end, text in splices:
            pieces += [self.text[at:start], text]
            at = end
        pieces.append(self.text[at:])
        text = "".join(pieces)
        del pieces  # one copy less of a large file while it is parsed
        return _Document(text, self.format, self.mark, is_edit=True)

    def hunks(self, splices: list[_Splice]) -> list[_Hunk]:
        hunks = []
        shift = 0  # how much longer the earlier splices make the text
        for start, end, text in splices:
            first = max(start - _CONTEXT, 0)
            last = end + _CONTEXT
            found = self.text[first:start] + text + self.text[end:last]
            hunks.append(_Hunk(first + shift, found, restored=self.text[first:last]))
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
    return _EDITORS[format]("").spell_document(data) + "\n"


# == Apps ==============================================================================================================

_SCOPES = ("user", "project", "local")
_EVERYWHERE = ("command", "args", "env", "cwd", "url", "headers")
_USUAL_KEYS = {"command": "command", "args": "args", "env": "env", "url": "url", "headers": "headers"}
_LENIENT = ("comments", "commas", "bom")


class _Timeout(NamedTuple):
    key: str
    unit: int = 1  # in milliseconds
    least: int = 1
    most: int = 2**31 - 1
    fractions: bool = False
    strict: bool = False  # a value out of range, or a fraction, is an error and not clamped
    inside: bool = False  # it is a string among the variables or headers


class _App(NamedTuple):
    """One app. Every difference between apps is a column here."""

    id: str
    name: str
    evidence: str  # "client" (run against the real one), "source", "docs", "reported" or "descriptor"
    aliases: tuple[str, ...] = ()

    # Where its files are. Each is a list of path templates, which _template_paths explains.
    folder: tuple[str, ...] = ()  # the first that applies is the base of `user` and `detect`
    user: tuple[str, ...] = ()
    project: tuple[str, ...] = ()
    detect: tuple[str, ...] = ()  # by default, the user file's folder
    local: bool = False  # the user file also holds servers per folder, under "projects"

    # The file.
    format: str = "json"
    root: _KeyPath = ("mcpServers",)
    listed: str = ""  # the root is a list, and this key names each item
    header: _Object = {}  # what a new file starts with
    forms: dict[str, _Object] = {}  # columns that differ in files whose names end so
    nested_form: _Object = {}  # columns that differ when the file has this form's deeper root
    mixed: bool = False  # the root also holds entries that are not servers
    tolerates: tuple[str, ...] = ()  # of _LENIENT and "numbers" (in env); what is in neither list is unverified
    rejects: tuple[str, ...] = ()
    fragile: bool = False  # one bad entry disables every server in the file
    lock: bool = False  # its writers hold the folder FILE.lock

    # The entry.
    types: dict[str, str] = {"stdio": "", "http": "", "sse": ""}  # transport -> tag; the others are bridged
    type_key: str = "type"
    synonyms: dict[str, str] = {}  # other tags that it takes -> transport
    strict: str = ""  # it rejects a wrong tag ("spelling"), and a missing one on "remote" or "all" entries
    bare_url: str = ""  # what a URL with no tag means, if the app does not work it out
    keys: dict[str, str] = {}  # canonical field -> "key|older key", where not in _USUAL_KEYS; "sse" is SSE's URL
    command_list: str = ""  # the command is a list: "whole" with the arguments, or "alone"
    nest: tuple[str, dict[str, str]] = ("", {})  # an object that may hold some keys: its name, and theirs in it
    always_nests: bool = False  # or only where an entry already does
    required: _Object = {}  # keys that must be there, with their defaults
    initial: _Object = {}  # keys written only when an entry is created
    timeout: Optional[_Timeout] = None
    switch: dict[str, bool] = {}  # key -> the value that turns a server off; the first is written
    every_tool: Optional[list[str]] = None  # the allow list that allows all
    one_filter: bool = False  # it takes an allow list or a deny list, not both
    own: dict[str, str] = {}  # its other keys and their kinds; they travel as extras
    exclusive: dict[str, tuple[str, ...]] = {}  # "stdio" or "remote" -> keys that the other kind must not have
    refuses: dict[str, tuple[str, str]] = {}  # "name", "command" or "url" -> pattern, and the rule
    folds_names: bool = False  # names that differ only in case or punctuation clash
    ignored_env: tuple[str, ...] = ()  # variables that it will not pass to a server

    # Variables.
    reference: str = ""  # how it spells one. With no `expands`, these are read but never written
    expands: tuple[str, ...] = ()  # the fields where references work
    fallbacks: bool = False  # it understands ${NAME:-default}
    bare: bool = False  # it also expands $NAME
    escapes: tuple[str, ...] = ()  # fields where \$ is a literal dollar
    unsafe: str = ""  # other text that it would expand or run
    needs_values: bool = False  # an unset variable stops it loading the file
    raw_text: bool = False  # it expands variables before parsing the file
    folders: tuple[str, ...] = ()  # which of _FOLDER_VARIABLES it knows
    prompts: bool = False  # it understands ${input:id}
    forward: str = ""  # key of a list of variables to pass on
    declares: bool = False  # a reference works only for a name in that list, or in the entry's env
    bearer: tuple[str, ...] = ()  # keys of a token's variable, and perhaps of its header and format
    header_variables: str = ""  # key of a map from header to variable

    # Running it.
    desktop: bool = False  # not started from a shell, so it lacks the shell's PATH
    inherits: bool = True  # servers get its whole environment
    wraps: bool = False  # on Windows, npx needs cmd /c
    restart: bool = True  # it must be restarted to see a change
    caution: str = ""  # said before writing
    login: str = ""  # how to sign in to an OAuth server
    trust: str = ""  # what lets a project's servers start
    link: str = ""  # its one-click install URL, with fields that _install_link fills

    @property
    def inputs_root(self) -> _KeyPath:
        return (*self.root[:-1], "inputs")

    def spellings(self, canonical: str) -> list[str]:
        keys = self.keys.get(canonical, _USUAL_KEYS.get(canonical))
        return keys.split("|") if keys else []

    def key(self, canonical: str) -> str:
        return self.keys.get(canonical, _USUAL_KEYS.get(canonical, "")).partition("|")[0]


# fmt: off
_TAGGED = {"stdio": "stdio", "http": "http", "sse": "sse"}
_NO_SSE = {"stdio": "", "http": ""}
_DISABLED, _ENABLED = {"disabled": True}, {"enabled": False}
_PLAIN_HTTP = r"^http://(?!(?:localhost|127\.0\.0\.1)(?:[:/]|$))"  # to another machine
_CWD = {"cwd": "cwd"}
_NESTED_TRANSPORT = ("transport", {key: key for key in ("type", *_EVERYWHERE)})
_SNAKE_TOOLS = {"allowTools": "enabled_tools", "denyTools": "disabled_tools"}
_CAMEL_TOOLS = {"allowTools": "enabledTools", "denyTools": "disabledTools"}
_DENY_TOOLS = {"denyTools": "disabledTools"}
_GEMINI_KEYS = {**_CWD, "description": "description", "allowTools": "includeTools", "denyTools": "excludeTools"}
_FLOAT_SECONDS = _Timeout("tool_timeout_sec", 1000, fractions=True)
_STRICT = (*_LENIENT, "numbers")
_CLAUDE_FILE = "claude_desktop_config.json"
_CLAUDE_MSIX = "windows: {local}/Packages/*Claude_*/LocalCache/Roaming/Claude"
_CLINE_FILE = "settings/cline_mcp_settings.json"
_CLINE_STORAGE = "User/globalStorage/saoudrizwan.claude-dev"
_ROO_STORAGE, _ROO_FILE = "User/globalStorage/rooveterinaryinc.roo-cline", "settings/mcp_settings.json"
_WINDSURF: _Object = {
    "switch": _DISABLED, "reference": "${env:%s}", "expands": _EVERYWHERE, "unsafe": r"\$\{file:", "desktop": True,
}
_OPENCODE: _Object = {
    "root": ("mcp",), "mixed": True, "tolerates": _LENIENT, "rejects": ("numbers",), "fragile": True,
    "types": {"stdio": "local", "http": "remote", "sse": "remote"}, "strict": "all", "command_list": "whole",
    "keys": {**_CWD, "args": "", "env": "environment"}, "initial": {"enabled": True}, "timeout": _Timeout("timeout"),
    "switch": {**_ENABLED, **_DISABLED}, "reference": "{env:%s}", "expands": _EVERYWHERE, "unsafe": r"\{file:",
    "raw_text": True,
}


def _vscode(id: str, name: str, product: str, flatpak: str, server: str) -> _App:
    return _App(
        id, name, "source",
        folder=("$VSCODE_PORTABLE/user-data/User", f"$VSCODE_APPDATA/{product}/User", f"{{app}}/{product}/User?",
                f"linux: ~/.var/app/{flatpak}?/config/{product}/User", f"~/{server}?/data/User",
                f"{{app}}/{product}/User"),
        user=("mcp.json", "retired: settings.json"), project=(".vscode/mcp.json",), detect=(".", f"~/{server}"),
        root=("servers",), forms={"settings.json": {"root": ("mcp", "servers")}}, tolerates=_STRICT,
        types=_TAGGED, keys=_CWD, own={"envFile": "text", "dev": "object", "sandboxEnabled": "flag"},
        reference="${env:%s}", expands=_EVERYWHERE, unsafe=r"\$\{(?:config|command):", folders=_FOLDER_VARIABLES,
        prompts=True, desktop=True, restart=False, trust="accept the trust prompt when the server first starts",
        link=id + ":mcp/install?{named}")


_APPS = (
    _App("claude-desktop", "Claude Desktop", "docs",
         user=(f"$CLAUDE_USER_DATA_DIR/{_CLAUDE_FILE}", f"{_CLAUDE_MSIX}/{_CLAUDE_FILE}?",
               f"{{app}}/Claude/{_CLAUDE_FILE}?", f"{_CLAUDE_MSIX}?/{_CLAUDE_FILE}", f"{{app}}/Claude/{_CLAUDE_FILE}"),
         rejects=_STRICT, types={"stdio": ""}, keys={"url": "", "headers": ""}, desktop=True, inherits=False,
         caution="Claude Desktop can overwrite an edit made while it runs. Quit it fully first."),
    _App("claude-code", "Claude Code", "client", aliases=("claude",),
         user=("$CLAUDE_CONFIG_DIR/.claude.json", "~/.claude.json"), project=(".mcp.json",), local=True,
         detect=("$CLAUDE_CONFIG_DIR", "~/.claude"), tolerates=("bom",), rejects=("comments", "commas", "numbers"),
         types=_TAGGED, synonyms={"streamable-http": "http"}, strict="remote", timeout=_Timeout("timeout"),
         refuses={"name": (r"^(?:workspace|computer-use)$", "reserves this name")},
         reference="${%s}", expands=_EVERYWHERE, fallbacks=True,
         login="run /mcp", trust="trust the folder and approve the server when it asks"),
    _vscode("vscode", "VS Code", "Code", "com.visualstudio.code", ".vscode-server"),
    _vscode("vscode-insiders", "VS Code Insiders", "Code - Insiders", "com.visualstudio.code.insiders",
            ".vscode-server-insiders"),
    _vscode("vscodium", "VSCodium", "VSCodium", "com.vscodium.codium", ".vscodium-server"),
    _App("cursor", "Cursor", "docs",
         user=("~/.cursor/mcp.json",), project=(".cursor/mcp.json",), own={"envFile": "text"},
         reference="${env:%s}", expands=_EVERYWHERE, folders=_FOLDER_VARIABLES, desktop=True,
         trust="approve the server in its MCP settings",
         link="cursor://anysphere.cursor-deeplink/mcp/install?name={name}&config={base64}"),
    _App("cline", "Cline", "client",
         user=("$CLINE_MCP_SETTINGS_PATH", f"$CLINE_DATA_DIR/{_CLINE_FILE}", f"$CLINE_DIR/data/{_CLINE_FILE}",
               f"~/.cline/data/{_CLINE_FILE}", f"mirror: {{app}}/*/{_CLINE_STORAGE}/{_CLINE_FILE}",
               f"mirror: ~/.vscode-server/data/{_CLINE_STORAGE}/{_CLINE_FILE}"),
         detect=("$CLINE_DATA_DIR", "$CLINE_DIR", "~/.cline", f"{{app}}/*/{_CLINE_STORAGE}"),
         rejects=_STRICT, fragile=True, lock=True,
         types={"stdio": "", "http": "streamableHttp", "sse": "sse"}, synonyms={"stdio": "stdio"}, strict="spelling",
         bare_url="sse", keys={**_CWD, "type": "transportType"},
         nest=_NESTED_TRANSPORT,
         initial={"disabled": False, "autoApprove": []}, timeout=_Timeout("timeout", 1000, most=3600),
         switch=_DISABLED, reference="${env:%s}", restart=False),
    _App("roo-code", "Roo Code", "source",
         user=(f"{{app}}/Code/{_ROO_STORAGE}?/{_ROO_FILE}", f"{{app}}/*/{_ROO_STORAGE}?/{_ROO_FILE}",
               f"~/.vscode-server/data/{_ROO_STORAGE}?/{_ROO_FILE}", f"{{app}}/Code/{_ROO_STORAGE}/{_ROO_FILE}",
               f"mirror: {{app}}/*/{_ROO_STORAGE}/{_ROO_FILE}"),
         project=(".roo/mcp.json",), detect=(f"{{app}}/*/{_ROO_STORAGE}", f"~/.vscode-server/data/{_ROO_STORAGE}"),
         rejects=_STRICT, fragile=True,
         types={"stdio": "", "http": "streamable-http", "sse": "sse"}, synonyms={"stdio": "stdio"}, strict="remote",
         keys={**_CWD, **_DENY_TOOLS}, initial={"disabled": False, "alwaysAllow": []},
         timeout=_Timeout("timeout", 1000, most=3600, strict=True), switch=_DISABLED,
         own={"watchPaths": "words"},
         exclusive={"stdio": ("command", "args", "env"), "remote": ("url", "headers")},
         refuses={"url": (r"^\$", "needs the URL to start with its scheme")},
         reference="${env:%s}", expands=_EVERYWHERE, folders=("workspaceFolder",), desktop=True, restart=False),
    _App("goose", "Goose", "client",
         folder=("$GOOSE_PATH_ROOT/config", "windows: {app}/Block/goose/config", "{xdg}/goose"), user=("config.yaml",),
         format="yaml", root=("extensions",), mixed=True, tolerates=("bom",), rejects=("numbers",),
         types={"stdio": "stdio", "http": "streamable_http"}, strict="all",
         keys={**_CWD, "name": "name", "command": "cmd", "env": "envs|env", "url": "uri", "description": "description",
               "allowTools": "available_tools"},
         required={"args": [], "enabled": True}, initial={"description": ""},
         timeout=_Timeout("timeout", 1000, strict=True), switch=_ENABLED, every_tool=[], folds_names=True,
         ignored_env=tuple("""PATH PATHEXT SYSTEMROOT WINDIR LD_LIBRARY_PATH LD_PRELOAD LD_AUDIT LD_DEBUG LD_BIND_NOW
             LD_ASSUME_KERNEL DYLD_LIBRARY_PATH DYLD_INSERT_LIBRARIES DYLD_FRAMEWORK_PATH PYTHONPATH PYTHONHOME
             NODE_OPTIONS RUBYOPT GEM_PATH GEM_HOME CLASSPATH GO111MODULE GOROOT APPINIT_DLLS SESSIONNAME COMSPEC TEMP
             TMP LOCALAPPDATA USERPROFILE HOMEDRIVE HOMEPATH""".split()),
         reference="${%s}", expands=("url", "headers", "cwd"), bare=True, forward="env_keys", declares=True,
         link="goose://extension?{query}"),
    _App("windsurf", "Windsurf", "reported",
         folder=("~/.codeium/windsurf?", "~/.codeium/windsurf-*?", "~/.codeium/windsurf"), user=("mcp_config.json",),
         keys={"url": "serverUrl|url", **_DENY_TOOLS}, **_WINDSURF),
    _App("opencode", "OpenCode", "client",
         folder=("{xdg}/opencode",),
         user=("opencode.jsonc?", "opencode.json", "merged: opencode.json", "merged: config.json",
               "merged: $OPENCODE_CONFIG", "merged: $OPENCODE_CONFIG_DIR/opencode.json",
               "merged: $OPENCODE_CONFIG_DIR/opencode.jsonc"),
         project=("opencode.jsonc?", "opencode.json", "merged: opencode.json", "merged: .opencode/opencode.json",
                  "merged: .opencode/opencode.jsonc"),
         header={"$schema": "https://opencode.ai/config.json"},
         nested_form={"root": ("mcp", "servers"), "initial": {}, "switch": _DISABLED, "timeout": None},
         login="run: opencode mcp auth {name}", **_OPENCODE),
    _App("zed", "Zed", "source",
         folder=("macos: ~/.config/zed", "windows: {app}/Zed", "$FLATPAK_XDG_CONFIG_HOME/zed", "{xdg}/zed?",
                 "~/.var/app/dev.zed.Zed?/config/zed", "{xdg}/zed"),
         user=("settings.json",), project=(".zed/settings.json",),
         root=("context_servers",), mixed=True, tolerates=_LENIENT, rejects=("numbers",), types=_NO_SSE,
         nest=("command", {"command": "path", "args": "args", "env": "env"}), required={"args": []},
         timeout=_Timeout("timeout", 1000), switch=_ENABLED, desktop=True, restart=False, trust="trust the folder"),
    _App("pycharm", "JetBrains AI Assistant", "reported", aliases=("jetbrains",),
         user=("~/.ai/mcp/mcp.json",), project=(".ai/mcp/mcp.json",), detect=("~/.ai/mcp", "{app}/JetBrains/*20*"),
         desktop=True, trust="enable the server under Settings > Tools > AI Assistant > MCP"),
    _App("codex", "Codex", "client",
         folder=("$CODEX_HOME", "~/.codex"), user=("config.toml",), project=(".codex/config.toml",),
         format="toml", root=("mcp_servers",), tolerates=("bom",), rejects=("numbers",), fragile=True, types=_NO_SSE,
         keys={**_CWD, **_SNAKE_TOOLS, "headers": "http_headers"}, timeout=_FLOAT_SECONDS,
         switch=_ENABLED,
         own={"required": "flag", "startup_timeout_sec": "number", "startup_timeout_ms": "number"},
         exclusive={"stdio": ("command", "args", "env", "env_vars", "cwd"),
                    "remote": ("url", "http_headers", "env_http_headers", "bearer_token_env_var"),
                    "": ("bearer_token",)},
         refuses={"name": (r"[^a-zA-Z0-9_:@/.-]", "takes only letters, digits and _ : @ / . - in a name")},
         forward="env_vars", bearer=("bearer_token_env_var",), header_variables="env_http_headers", inherits=False,
         login="run: codex mcp login {name}", trust="trust the folder when it asks"),
    _App("continue", "Continue", "client",
         folder=("$CONTINUE_GLOBAL_DIR", "~/.continue"), detect=(".",),
         # A new config.yaml would take over from the old config.json, so servers then get a file of their own.
         user=("config.yaml?", "config.json?/../mcpServers/getmcp.yaml", "config.yaml", "merged: mcpServers/*.yaml",
               "merged: mcpServers/*.json"),
         project=(".continue/mcpServers/getmcp.yaml", "merged: .continue/mcpServers/*.yaml",
                  "merged: .continue/mcpServers/*.json"),
         format="yaml", listed="name", header={"name": "MCP servers", "version": "1.0.0", "schema": "v1"},
         forms={".json": {"format": "json", "listed": "", "header": {}, "types": {**_TAGGED, "stdio": ""}, "keys": {},
                          "always_nests": False, "timeout": None, "reference": "", "expands": ()}},
         tolerates=_LENIENT, rejects=("numbers",), fragile=True,
         types={"stdio": "", "http": "streamable-http", "sse": "sse"}, synonyms={"stdio": "stdio"}, strict="spelling",
         keys={**_CWD, "name": "name", "token": "apiKey"}, nest=("requestOptions", {"headers": "headers"}),
         always_nests=True, timeout=_Timeout("connectionTimeout"), reference="${{ secrets.%s }}", expands=_EVERYWHERE,
         restart=False, trust="use the IDE extension: the cn command does not read project servers"),
    _App("gemini-cli", "Gemini CLI", "client", aliases=("gemini",),
         folder=("$GEMINI_CLI_HOME/.gemini", "~/.gemini"), user=("settings.json",), project=(".gemini/settings.json",),
         detect=("installation_id", "oauth_creds.json", "tmp"),  # Antigravity makes the folder too
         tolerates=("comments",), rejects=("commas", "bom", "numbers"),
         types={**_TAGGED, "stdio": ""}, keys={**_GEMINI_KEYS, "url": "url|httpUrl"}, bare_url="http",
         timeout=_Timeout("timeout"), reference="${%s}", expands=_EVERYWHERE, fallbacks=True, bare=True,
         escapes=("env", "headers"), login="run /mcp auth {name}", trust="trust the folder when it asks"),
    _App("kiro", "Kiro", "docs",
         folder=("$KIRO_HOME", "~/.kiro"), user=("settings/mcp.json",), project=(".kiro/settings/mcp.json",),
         detect=(".",), keys=_DENY_TOOLS, timeout=_Timeout("timeout"), switch=_DISABLED,
         refuses={"url": (_PLAIN_HTTP, "takes plain http only on localhost")},
         reference="${%s}", expands=("env", "headers"), desktop=True, restart=False,
         link="https://kiro.dev/launch/mcp/add?name={name}&config={json}"),
    _App("lmstudio", "LM Studio", "docs",
         folder=("pointer: ~/.lmstudio-home-pointer", "~/.cache/lm-studio?", "~/.lmstudio"), user=("mcp.json",),
         desktop=True, link="lmstudio://add_mcp?name={name}&config={base64}"),
    _App("amazon-q", "Amazon Q", "source",
         user=("~/.aws/amazonq/mcp.json",), project=(".amazonq/mcp.json",), rejects=_STRICT, fragile=True,
         types={"stdio": "", "http": "http"}, synonyms={"stdio": "stdio"}, strict="remote",
         timeout=_Timeout("timeout"), switch=_DISABLED, reference="${env:%s}", expands=("env", "headers")),
    _App("junie", "Junie", "docs",
         user=("~/.junie/mcp/mcp.json",), project=(".junie/mcp/mcp.json",), detect=("~/.junie",),
         types=_NO_SSE, timeout=_Timeout("timeout", least=1000, most=3_600_000), desktop=True),
    _App("copilot-cli", "Copilot CLI", "client", aliases=("copilot",),
         folder=("$COPILOT_HOME", "~/.copilot"), user=("mcp-config.json",),
         project=(".mcp.json?", ".github/mcp.json?", ".mcp.json"),
         detect=("config.json", "settings.json", "session-state"),  # VS Code makes the folder too
         # Claude Code and Qwen Code read .mcp.json as well, and know neither "local" nor "disabled".
         forms={".mcp.json": {"types": _TAGGED, "initial": {}, "switch": {}}},
         tolerates=_LENIENT, rejects=("numbers",), types={**_TAGGED, "stdio": "local"},
         synonyms={"stdio": "stdio", "local": "stdio", "streamable-http": "http"}, strict="spelling", bare_url="http",
         keys={**_CWD, "allowTools": "tools", "denyTools": "excludeTools"}, initial={"tools": ["*"]},
         timeout=_Timeout("timeout"), switch=_DISABLED, every_tool=["*"],
         reference="${%s}", expands=_EVERYWHERE, fallbacks=True, bare=True, trust="trust the folder when it asks"),
    _App("qwen-code", "Qwen Code", "client", aliases=("qwen",),
         folder=("$QWEN_HOME", "~/.qwen"), user=("settings.json",), project=(".qwen/settings.json",),
         tolerates=("comments", "bom", "numbers"), rejects=("commas",),
         keys={**_GEMINI_KEYS, "url": "httpUrl", "sse": "url"}, timeout=_Timeout("timeout"),
         reference="${%s}", expands=_EVERYWHERE, bare=True, trust="run: qwen mcp approve {name}"),
    _App("devin", "Devin", "reported",
         folder=("windows: {app}/devin", "{xdg}/devin"), user=("mcp_config.json",),
         project=(".devin/mcp_config.json", "merged: .devin/mcp_config.local.json"),
         types={**_TAGGED, "stdio": ""}, type_key="transport", keys=_DENY_TOOLS, **_WINDSURF),
    _App("antigravity", "Antigravity", "docs",
         user=("~/.gemini/config/mcp_config.json", "mirror: ~/.gemini/antigravity/mcp_config.json"),
         project=(".agents/mcp_config.json",), detect=("~/.gemini/antigravity*",),
         keys={**_CWD, **_DENY_TOOLS, "url": "serverUrl"}, switch=_DISABLED, desktop=True),
    _App("trae", "Trae", "reported",
         folder=("{app}/Trae/User?", "{app}/Trae CN/User?", "{app}/Trae/User"), user=("mcp.json",),
         project=(".trae/mcp.json",), timeout=_Timeout("RUN_MCP_TIMEOUT_MS", inside=True),
         refuses={"command": (" ", "takes no spaces in a command")}, folders=("workspaceFolder",), desktop=True,
         trust="switch on project MCP in its settings",
         link="trae://trae.ai-ide/mcp-import?type={transport}&name={name}&config={base64}"),
    _App("amp", "Amp", "source",
         user=("$AMP_SETTINGS_FILE", "{xdg}/amp/settings.json?", "{xdg}/amp/settings.jsonc?",
               "{xdg}/amp/settings.json"),
         project=(".amp/settings.json?", ".amp/settings.jsonc?", ".amp/settings.json"), detect=("{xdg}/amp",),
         root=("amp.mcpServers",), tolerates=("comments", "commas"), reference="${%s}", expands=_EVERYWHERE,
         trust="run: amp mcp approve {name}"),
    _App("kilo-code", "Kilo Code", "docs",
         folder=("$KILO_CONFIG_DIR", "{xdg}/kilo"), user=("kilo.jsonc?", "kilo.json", "merged: kilo.json"),
         project=("kilo.jsonc?", "kilo.json?", ".kilo/kilo.jsonc?", ".kilo/kilo.json?", "kilo.json"),
         wraps=True, **_OPENCODE),
    _App("crush", "Crush", "source",
         folder=("$CRUSH_GLOBAL_CONFIG", "{xdg}/crush"), user=("crush.json",),
         project=(".crush.json?", "crush.json?", ".crush.json"), root=("mcp",), rejects=_STRICT,
         types=_TAGGED, strict="all", keys=_SNAKE_TOOLS, timeout=_Timeout("timeout", 1000), switch=_DISABLED,
         own={"oauth": "flag"}, reference="${%s}", expands=_EVERYWHERE, bare=True, unsafe=r"[$`]|\\\\"),
    _App("droid", "Droid", "docs",
         user=("~/.factory/mcp.json",), project=(".factory/mcp.json",),
         types=_TAGGED, keys=_CAMEL_TOOLS, one_filter=True, timeout=_Timeout("timeoutMs"), switch=_DISABLED,
         reference="${%s}", expands=("env", "headers"), fallbacks=True, unsafe=r"\$\{\w+\}", restart=False),
    _App("warp", "Warp", "source",
         user=("~/.warp/.mcp.json",), project=(".warp/.mcp.json",), rejects=("numbers",), fragile=True,
         keys={"cwd": "working_directory"}, reference="${%s}", needs_values=True, restart=False),
    _App("visual-studio", "Visual Studio", "docs",
         user=("windows: ~/.mcp.json",), project=(".vscode/mcp.json",),
         detect=("windows: {local}/Microsoft/VisualStudio",), root=("servers",), types=_TAGGED, desktop=True,
         restart=False, trust="enable the new tools, which start disabled", link="vsweb+mcp:/install?{named}"),
    _App("mistral-vibe", "Mistral Vibe", "source",
         # A project file is used instead of the user's, so getmcp edits one but never creates one.
         folder=("$VIBE_HOME", "~/.vibe"), user=("config.toml",), project=(".vibe/config.toml?",),
         format="toml", root=("mcp_servers",), listed="name", rejects=("numbers", "bom"), fragile=True,
         types={"stdio": "stdio", "http": "streamable-http"}, type_key="transport", synonyms={"http": "http"},
         strict="all", keys={**_CWD, "name": "name", "denyTools": "disabled_tools"}, command_list="alone",
         timeout=_FLOAT_SECONDS, switch=_DISABLED, own={"startup_timeout_sec": "number"},
         bearer=("api_key_env", "api_key_header", "api_key_format")),
    _App("kimi-code", "Kimi Code", "docs",
         folder=("$KIMI_CODE_HOME", "~/.kimi-code"), user=("mcp.json",), project=(".kimi-code/mcp.json",),
         rejects=("comments", "commas"), types={**_NO_SSE, "sse": "sse"}, type_key="transport", bare_url="http",
         keys={**_CWD, **_CAMEL_TOOLS}, timeout=_Timeout("toolTimeoutMs"), switch=_ENABLED,
         own={"startupTimeoutMs": "number"}, bearer=("bearerTokenEnvVar",), trust="trust the folder"),
    _App("grok", "Grok Build", "source",
         folder=("$GROK_HOME", "~/.grok"), user=("config.toml",), project=(".grok/config.toml",),
         format="toml", root=("mcp_servers",), rejects=("numbers",), types={**_NO_SSE, "sse": "sse"}, keys=_CWD,
         timeout=_Timeout("tool_timeout_sec", 1000), switch=_ENABLED, own={"startup_timeout_sec": "number"},
         reference="${%s}", expands=("command", "args", "env", "url", "headers"), fallbacks=True,
         bearer=("bearer_token_env_var",)),
    _App("mcporter", "mcporter", "docs",
         user=("$MCPORTER_CONFIG", "$XDG_CONFIG_HOME/mcporter/mcporter.json?",
               "$XDG_CONFIG_HOME/mcporter/mcporter.jsonc?", "~/.mcporter/mcporter.json?",
               "~/.mcporter/mcporter.jsonc?", "~/.mcporter/mcporter.json"),
         project=("config/mcporter.json",), detect=("~/.mcporter",), tolerates=("comments", "commas"),
         keys={**_CWD, "url": "url|baseUrl|serverUrl", "allowTools": "allowedTools", "denyTools": "blockedTools"},
         one_filter=True, reference="${%s}", expands=("env", "headers"), restart=False),
)
# fmt: on


# == Places ============================================================================================================


class _Place(NamedTuple):
    """Where an app keeps the servers of one scope."""

    app: _App  # in the form that this file takes
    scope: str
    path: str
    role: str = ""  # "": the file to write; else "mirror", "merged" or "retired" (see _template_paths)
    is_named: bool = False  # by --config


def _template_paths(host: Host, template: str, base: str) -> list[tuple[str, str]]:
    """The (role, path) pairs that a path template gives on this host.

    $VAR/...      applies only if the variable is set     ~, {app}, {xdg}, {local}    standard folders
    part?/...     applies only if that much exists        *                           any name that exists
    macos: ...    only on that system                     pointer: FILE               the path written in FILE
    Further files, used if they exist:  mirror: (gets every write)   merged: (edited in place)   retired: (only read)
    """
    prefix, _, path = template.partition(": ") if ": " in template else ("", "", template)
    if prefix in ("macos", "windows", "linux"):
        if prefix != host.platform:
            return []
        prefix = ""
    first, _, rest = path.partition("/")
    if first.startswith("$"):
        base, path = host.environ.get(first[1:], "").strip(), rest
        base = base and _absolute(host, base)
    elif first in ("~", "{app}", "{xdg}", "{local}"):
        base, path = host.home if first == "~" else _standard_folder(host, first[1:-1]), rest
    must_exist, mark, rest = path.partition("?")
    paths = [os.path.join(base, must_exist).rstrip("/")] if base else []
    if paths and "*" in must_exist:
        import glob

        paths = sorted(glob.glob(os.path.join(glob.escape(base), must_exist)))
    if mark or prefix:
        paths = [found for found in paths if os.path.exists(found)]
    if prefix == "pointer":
        return [("", target) for found in paths if os.path.isabs(target := _first_line(found))]
    return [(prefix, os.path.normpath(found + rest)) for found in paths]


def _first_line(path: str) -> str:
    with contextlib.suppress(OSError, UnicodeError), open(path, encoding="utf-8") as file:
        return file.readline(4096).strip()
    return ""


def _app_folder(host: Host, app: _App) -> str:
    return next((path for template in app.folder for _, path in _template_paths(host, template, host.home)), host.home)


def _project_folder(host: Host) -> str:
    return _nearest(host, _MANIFEST) or host.cwd


def _folder_value(host: Host, variable: str) -> str:
    folder = _project_folder(host)
    return (folder, os.path.basename(folder), host.home, os.sep)[_FOLDER_VARIABLES.index(variable)]


def _place(host: Host, app: _App, scope: str, path: str, role: str = "") -> _Place:
    for ending, columns in app.forms.items():
        if path.endswith(ending):
            app = app._replace(**columns)
    if scope == "local":
        folder = os.path.realpath(_nearest(host, ".git") or host.cwd)
        app = app._replace(root=("projects", folder.replace(os.sep, "/"), *app.root))
    return _Place(app, scope, path, role)


def _in_nested_form(app: _App, entries: _Object) -> _App:
    """The app's deeper form, if what is under its root has that layout."""
    deeper = entries.get(app.nested_form["root"][-1]) if app.nested_form else None
    is_nested = isinstance(deeper, dict) and all(map(_is_object, deeper.values()))
    return app._replace(**app.nested_form, nested_form={}) if is_nested else app


def _places(host: Host, app: _App, scope: str) -> list[_Place]:
    """An app's files for one scope, the one to write first. Empty if it has no such scope here."""
    base = _project_folder(host) if scope == "project" else _app_folder(host, app)
    templates = {"user": app.user, "project": app.project, "local": app.user if app.local else ()}[scope]
    found = [pair for template in templates for pair in _template_paths(host, template, base)]
    roles = dict.fromkeys([path for role, path in found if not role][:1], "")
    roles.update({path: role for role, path in found if role and path not in roles})
    return [_place(host, app, scope, path, role) for path, role in roles.items()]


def _all_places(host: Host, apps: Iterable[_App], scope: str) -> list[_Place]:
    return [place for app in apps for place in _places(host, app, scope)]


def _is_detected(host: Host, app: _App) -> bool:
    """Whether the app has left its traces in this home. Programs on PATH prove little: names clash, and stubs exist."""
    files, base = [place.path for place in _places(host, app, "user")], _app_folder(host, app)
    markers = [path for template in app.detect for _, path in _template_paths(host, template, base)]
    folders = [os.path.dirname(path) for path in files[:1] if not app.detect]
    return any(os.path.exists(path) for path in (*files, *markers, *folders) if path != host.home)


def _present_apps(host: Host, apps: Sequence[_App], scopes: Sequence[str]) -> list[_App]:
    """Detected apps, and for each project file that none of them reads, the first app that does."""
    present, covered = {app.id for app in apps if _is_detected(host, app)}, set[str]()
    for app in sorted(apps, key=lambda app: app.id not in present) if "project" in scopes else ():
        files = {place.path for place in _places(host, app, "project") if os.path.exists(place.path)}
        if files - covered:
            present.add(app.id)
        covered |= files
    return [app for app in apps if app.id in present]


def _scope_of(host: Host, app: _App, path: str) -> str:
    """The scope of a file that the user names."""
    if any(place.path == path for place in _places(host, app, "user")):
        return "user"
    endings = (re.escape(template.rpartition(": ")[2].rstrip("?")).replace(r"\*", "[^/]*") for template in app.project)
    return "project" if any(re.search(f"/{end}$", path.replace(os.sep, "/")) for end in endings) else "user"


def _find_app(apps: Sequence[_App], word: str) -> _App:
    for app in apps:
        if word.lower() in (app.id, *app.aliases):
            return app
    hint = _suggestion(word, (app.id for app in apps), "`getmcp apps` lists them.")
    raise _UsageError(f"no app has the id {word!r}", hint)


def _named_apps(apps: Sequence[_App], words: Iterable[str]) -> list[_App]:
    """In the table's order, which decides who writes a shared file first."""
    ids = {_find_app(apps, word).id for word in words}
    return [app for app in apps if app.id in ids]


# == Reading ===========================================================================================================

_BATCH_COMMANDS = ("npx", "npm", "pnpm", "pnpx", "yarn")


class _Reading(NamedTuple):
    """An app's entry, understood."""

    server: Server
    bridge: Optional[Server]  # the command that runs mcp-remote, if the entry goes through it
    bridge_options: list[str]  # its options, but for headers
    wrapped: bool  # in cmd /c
    spelled: dict[tuple[str, str], Any]  # (field, canonical text) -> the value as the file has it


@functools.cache
def _known_tags() -> dict[str, str]:
    """Every app's spelling of a transport. One that covers both remote kinds says nothing."""
    tags = {tag: transport for app in _APPS for transport, tag in app.types.items() if tag}
    return {**tags, "remote": ""}


@functools.cache
def _known_keys() -> dict[str, str]:
    """Every app's key -> the canonical field that it stands for."""
    fields = (*_EVERYWHERE, "allowTools", "denyTools")
    keys = {key: name for app in _APPS for name in fields for key in app.spellings(name)}
    return {**keys, **{app.timeout.key: "timeout" for app in _APPS if app.timeout}, "disabled": "off", "enabled": "off"}


def _flatten(app: _App, entry: _Object) -> _Object:
    box, members = app.nest
    if not isinstance(entry.get(box), dict):
        return {key: value for key, value in entry.items() if key not in members} if app.always_nests else entry
    outside = {key: value for key, value in entry.items() if key != box and key not in members}
    return {**outside, **{key: entry[box][inner] for key, inner in members.items() if inner in entry[box]}}


def _nest(app: _App, flat: _Object, like: _Object) -> _Object:
    box, members = app.nest
    others = like[box] if isinstance(like.get(box), dict) else None
    if others is None and not app.always_nests:
        return flat
    inside = {key: value for key, value in (others or {}).items() if key not in members.values()}
    inside.update({inner: flat[key] for key, inner in members.items() if key in flat})
    return {**{key: value for key, value in flat.items() if key not in members}, **({box: inside} if inside else {})}


def _lookup(app: _App, flat: _Object, canonical: str) -> Any:
    for key in app.spellings(canonical):
        if flat.get(key) not in (None, ""):
            return flat[key]
    return None


def _tag(app: _App, flat: _Object) -> str:
    return str(flat.get(app.type_key) or _lookup(app, flat, "type") or "")


def _connects(entry: _Object) -> bool:
    """Whether an entry has a command or a URL, in any app's spelling."""
    return any(_known_keys().get(key) in ("command", "url") and value for key, value in entry.items())


def _is_server(app: _App, entry: Any) -> bool:
    if not isinstance(entry, dict) or not app.mixed:
        return isinstance(entry, dict)
    return _connects(entry) or _tag(app, entry) in _known_tags()


def _is_enabled(app: _App, entry: _Object) -> bool:
    return not any(entry.get(key) is off for key, off in app.switch.items())


def _owned_keys(app: _App) -> set[str]:
    """The keys that a canonical server decides. All others are the user's."""
    fields = (*_EVERYWHERE, "sse", "type", "token", "description", "allowTools", "denyTools")
    keys = {key for name in fields for key in app.spellings(name)}
    timeout = app.timeout.key if app.timeout else ""
    return {*keys, app.type_key, app.forward, app.header_variables, *app.bearer, timeout} - {""}


def _transport_in(app: _App, flat: _Object) -> str:
    """The transport that the app will use for an entry."""
    tag, url = _tag(app, flat), _lookup(app, flat, "url")
    said = app.synonyms.get(tag) or _known_tags().get(tag) or ("stdio" if tag == app.types.get("stdio") != "" else "")
    if _lookup(app, flat, "command") and (said == "stdio" or not url):
        return "stdio"
    if app.key("sse") and (url or _lookup(app, flat, "sse")):
        return "http" if url else "sse"
    if not url:
        keys = _unique(filter(None, map(app.key, ("command", "url", "sse"))))
        raise GetmcpError(f"the entry has no {' or '.join(map(repr, keys))}")
    tagged = [transport for transport in ("http", "sse") if tag and app.types.get(transport) == tag]
    if len(tagged) == 1 or said in ("http", "sse"):
        return tagged[0] if len(tagged) == 1 else said
    return app.bare_url or (_transport_of(str(url)) if "sse" in app.types else "http")


@functools.cache
def _reference_pattern(reference: str, bare: bool) -> str:
    opening, _, closing = (re.escape(part).replace(r"\ ", " *") for part in reference.partition("%s"))
    spelled = rf"(?<!\\){opening}({_VARIABLE})(:-[^{{}}]*)?{closing}" if reference else "(?!)()()"
    return spelled + (r"|(?<![\\$\w])\$([A-Z_][A-Z0-9_]*)\b" if bare else "|(?!)()")


def _canonical_text(app: _App, canonical: str, raw: str, entry: _Object) -> str:
    """A value from an app's file, with its references in canonical spelling and all else literal."""
    if "$" not in raw and "{" not in raw:
        return raw
    expands = canonical in app.expands or not app.expands
    pattern = _reference_pattern(app.reference if expands else "", app.bare and expands)
    special = "|".join([*app.folders, "input:[^{}]+" if app.prompts else "(?!)"])
    pieces, text = _regex(rf"(\$\{{(?:{special})\}})|{pattern}").split(raw), ""
    for literal, kept, name, fallback, bare in itertools.zip_longest(*(pieces[start::5] for start in range(5))):
        text += _escape(literal.replace("\\$", "$") if canonical in app.escapes else literal) + (kept or "")
        if name or bare:
            text += _followed(app, name or bare, fallback or "", entry)
    return text


def _followed(app: _App, name: str, fallback: str, entry: _Object) -> str:
    """What the app makes of a reference, as canonical text."""
    if app.declares and (own := _text_in(_lookup(app, entry, "env"), name)):
        return _escape(own)
    is_live = not app.declares or (isinstance(entry.get(app.forward), list) and name in entry[app.forward])
    return _refer(name + fallback) if is_live else _escape(_refer(name + fallback))


def _read_entry(app: _App, entry: _Object) -> _Reading:
    """The server that an app's entry stands for."""
    flat, spelled = _flatten(app, entry), dict[tuple[str, str], Any]()
    transport = _transport_in(app, flat)

    def text(canonical: str, raw: Any) -> Any:
        if isinstance(raw, list):
            return [text(canonical, item) for item in raw]
        if isinstance(raw, dict):
            return {key: text(canonical, item) for key, item in raw.items() if item is not None}
        if not isinstance(raw, (str, int, float)):
            return raw
        result = _canonical_text(app, canonical, raw, flat) if isinstance(raw, str) else json.dumps(raw)
        spelled[canonical, result] = raw if "numbers" in app.tolerates or isinstance(raw, str) else result
        return result

    data = {name: text(name, raw) for name, raw in _launch_fields(app, flat, transport).items()}
    data.update({name: _lookup(app, flat, name) for name in ("description", "allowTools", "denyTools")})
    if data["allowTools"] == app.every_tool:
        del data["allowTools"]
    _read_variables(app, flat, data)
    server = Server.from_dict({**data, "transport": transport, "timeout": _read_timeout(app, flat, data)})
    switch, inner = (*server.args, "", "")[:2]
    if wrapped := server.command in ("cmd", "cmd.exe") and switch.lower() == "/c" and inner in _BATCH_COMMANDS:
        server = replace(server, command=inner, args=server.args[2:])
    return _Reading(*_unbridge(server), wrapped, spelled)


def _launch_fields(app: _App, flat: _Object, transport: str) -> _Object:
    """An entry's command or URL and what goes with it, under canonical keys but as the file spells the values."""
    if transport != "stdio":
        return {"url": _lookup(app, flat, "url") or _lookup(app, flat, "sse"), "headers": _lookup(app, flat, "headers")}
    data = {name: _lookup(app, flat, name) for name in ("command", "args", "env", "cwd")}
    words = data["command"].split() if app.command_list == "alone" and _is_text(data["command"]) else data["command"]
    if words and isinstance(words, list) and app.command_list and isinstance(data["args"] or [], list):
        data.update(command=words[0], args=[*words[1:], *(data["args"] or ())])
    return data


def _read_variables(app: _App, flat: _Object, data: _Object) -> None:
    """Add the references that an app spells as keys of their own."""
    extra, pairs = dict[str, str](), "headers" if "url" in data else "env"
    if pairs == "env" and isinstance(flat.get(app.forward), list):
        in_cwd = _names_in([str(data["cwd"])]) if app.declares else []
        extra = {name: _refer(name) for name in flat[app.forward] if isinstance(name, str) and name not in in_cwd}
    elif pairs == "headers":
        if isinstance(flat.get(app.header_variables), dict):
            extra = {header: _refer(str(name)) for header, name in flat[app.header_variables].items()}
        variable, header, shape = (*map(flat.get, app.bearer), None, None, None)[:3]
        if variable:
            value = str(shape or "Bearer {token}").replace("{token}", _refer(str(variable)))
            extra[str(header or "Authorization")] = value
        if token := _lookup(app, flat, "token"):
            extra["Authorization"] = "Bearer " + _canonical_text(app, "headers", str(token), flat)
    if extra and isinstance(data[pairs] or {}, dict):
        data[pairs] = {**extra, **(data[pairs] or {})}


def _read_timeout(app: _App, flat: _Object, data: _Object) -> Optional[float]:
    if not app.timeout:
        return None
    value, pairs = flat.get(app.timeout.key), data.get("env") or data.get("headers")
    if app.timeout.inside and isinstance(pairs, dict) and str(pairs.get(app.timeout.key)).isdecimal():
        value = int(pairs.pop(app.timeout.key))
    return round(value * app.timeout.unit) or None if value and _is_positive(value) else None


def _bridge_position(args: Sequence[str]) -> int:
    """How many arguments there are up to and with mcp-remote; 0 if it is not among them."""
    return next((number + 1 for number, word in enumerate(args) if word.partition("@")[0] == "mcp-remote"), 0)


def _unbridge(server: Server) -> tuple[Server, Optional[Server], list[str]]:
    """The remote server behind an mcp-remote command, that command, and its options. Anything unfamiliar stays."""
    at = _bridge_position(server.args[:2])
    if not at or server.cwd or not _regex(r"(?:^|[/\\])npx(?:\.cmd)?$").search(server.command or ""):
        return server, None, []
    words, used, options, headers, transport = iter(server.args[at + 1 :]), {"PATH"}, list[str](), {}, ""

    def from_env(found: "re.Match[str]") -> str:
        used.add(found["name"])
        return server.env.get(found["name"], _refer(found["name"]))

    for word in words:
        if word == "--header":
            header, _, value = next(words, "").partition(":")
            headers[header] = _regex(_REFERENCE).sub(from_env, value.strip())
        elif word == "--transport":
            options += [word, next(words, "?")]
            transport = options[-1].partition("-")[0]
        elif word == "--allow-http":
            options.append(word)
        else:
            return server, None, []
    with contextlib.suppress(GetmcpError, IndexError):
        if server.env.keys() <= used:
            remote = _keeping_tuning(Server(url=server.args[at], transport=transport, headers=headers), server)
            path = {"PATH": server.env["PATH"]} if "PATH" in server.env else {}
            return remote, Server(server.command, server.args[:at], path), options
    return server, None, []


# == Problems ==========================================================================================================


class _Problem(NamedTuple):
    is_error: bool  # the server will not load or start
    text: str
    subject: str = ""  # "name" or "timeout", which have fixes of their own


def _shape_problems(app: _App, entry: _Object) -> Iterator[_Problem]:
    """What is wrong with an entry's keys, by the same columns that write them."""
    flat = _flatten(app, entry)
    transport, tag = _transport_in(app, flat), _tag(app, flat)
    right, kind = app.types.get(transport), "stdio" if transport == "stdio" else "remote"
    said = _known_tags().get(tag) or transport
    is_misleading = said != transport and (said == "stdio" or app.key("sse"))
    if right is None:
        yield _Problem(True, f"{app.name} does not speak {transport.upper()}")
    elif tag and tag != right and app.synonyms.get(tag) != transport and (app.strict or is_misleading):
        yield _Problem(True, f"{app.type_key} {tag!r} does not work here; {app.name} expects {right or 'none'!r}")
    elif not tag and app.strict in ("all", kind):
        yield _Problem(True, f"the entry needs {app.type_key} {right!r}")
    for key in app.required:
        if key not in flat and (kind == "stdio" or key != app.key("args")):
            yield _Problem(True, f"the entry needs the key {key!r}")
    for key in (key for owner, keys in app.exclusive.items() if owner != kind for key in keys if key in flat):
        yield _Problem(True, f"{key!r} is not allowed in a {kind} entry")
    yield from _value_problems(app, flat)


def _value_problems(app: _App, flat: _Object) -> Iterator[_Problem]:
    if app.command_list == "whole" and isinstance(_lookup(app, flat, "command"), str):
        yield _Problem(True, "the command must be a list, with its arguments")
    for name in () if "numbers" in app.tolerates else ("env", "headers", "args"):
        values = _lookup(app, flat, name)
        values = dict(enumerate(values)) if isinstance(values, list) else values
        for key in values if isinstance(values, dict) else ():
            if not isinstance(values[key], str):
                yield _Problem("numbers" in app.rejects, f"{app.key(name)} value {key!r} is not a string; quote it")
    kinds = {**app.own, **dict.fromkeys(app.switch, "flag"), **dict.fromkeys(app.bearer, "text")}
    for key, wanted in {**kinds, app.header_variables: "env"}.items():
        if flat.get(key) is not None and not _KINDS[wanted][0](flat[key]):
            yield _Problem(app.fragile, f"{key} must be {_KINDS[wanted][1]}")
    if not isinstance(flat.get(app.forward) or [], list):
        yield _Problem(True, f"{app.forward} must be a list")
    if app.timeout and flat.get(app.timeout.key) is not None:
        yield from _timeout_problems(app, app.timeout, flat[app.timeout.key])


def _timeout_problems(app: _App, timeout: _Timeout, value: Any) -> Iterator[_Problem]:
    key, unit = timeout.key, "seconds" if timeout.unit > 1 else "milliseconds"
    if type(value) not in (int, float) or (isinstance(value, float) and timeout.strict):
        yield _Problem(bool(app.strict or app.fragile), f"{key} must be a whole number of {unit}", "timeout")
    elif not (timeout.least if timeout.strict and app.fragile else 0) <= value <= timeout.most:
        message = f"{key} is {value}, but {app.name} takes {timeout.least} to {timeout.most} {unit}"
        yield _Problem(timeout.strict, message, "timeout")
    elif value >= 5000 if timeout.unit > 1 else 0 < value < 1000:
        yield _Problem(False, f"{key} is {value}, and {app.name} counts it in {unit}", "timeout")


def _problems(app: _App, name: str, entry: _Object) -> list[_Problem]:
    """Everything about one entry that the table can tell. Doctor reports these, and no write may cause an error."""
    try:
        _read_entry(app, entry)
        problems = list(_shape_problems(app, entry))
    except GetmcpError as error:
        return [_Problem(True, error.message)]
    return [*problems, *_refusals(app, name, entry)]


def _refusals(app: _App, name: str, entry: _Object) -> Iterator[_Problem]:
    for subject, (pattern, rule) in app.refuses.items():
        if _regex(pattern).search(name if subject == "name" else str(_lookup(app, entry, subject) or "")):
            yield _Problem(True, f"{app.name} {rule}", subject)


_QUIRKS = {
    "comments": ("comments", "Remove them."),
    "commas": ("a trailing comma", "Remove it."),
    "bom": ("a byte order mark (BOM)", "Save it as UTF-8 without a BOM."),
    "utf-16": ("UTF-16 encoding", "Save it as UTF-8 without a BOM."),
}


def _file_problems(app: _App, document: _Document) -> Iterator[tuple[_Problem, str]]:
    """What a file has that this app rejects, or is not known to accept; and the fix."""
    for quirk in sorted(document.quirks() & _QUIRKS.keys() - set(app.tolerates)):
        is_error, (what, fix) = quirk in (*app.rejects, "utf-16"), _QUIRKS[quirk]
        verdict = "rejects" if is_error else "may reject"
        yield _Problem(is_error, f"the file has {what}, which {app.name} {verdict}"), fix


def _meaning(app: _App, entry: _Object) -> Optional[tuple[Any, ...]]:
    """What an entry does, for comparing. None if the app would not load it."""
    try:
        server, bridge, _, wrapped, _ = _read_entry(app, entry)
    except GetmcpError:
        return None
    if server.url and not bridge and not app.key("sse") and app.types.get("http") == app.types.get("sse"):
        server.transport = "http"  # the app works it out, so the file does not say
    return None if any(problem.is_error for problem in _shape_problems(app, entry)) else (server, bridge, wrapped)


# == Writing ===========================================================================================================

_BRIDGE = Server("npx", ["-y", "mcp-remote"])
_CMD_SYNTAX = r'[&|<>^%"\r\n]'  # what cmd.exe would act on
_VERSION_MANAGERS = r"[/\\]\.?(?:nvm|fnm|fnm_multishells|volta|asdf|mise|nodenv|nodebrew|pyenv)[/\\]"
_FIELD_NAMES = {"allowTools": "tool allow list", "denyTools": "tool deny list", "cwd": "working directory"}


class _Setting(NamedTuple):
    """What, beside the app, decides how a server is written."""

    host: Host
    scope: str = "user"
    vault: Optional[_Vault] = None
    inline_secrets: bool = False
    absolute: bool = False
    preview: bool = False  # for showing: placeholders stand for this machine's values


def _extra_secrets(extras: _Object) -> Iterator[str]:
    """Secrets among an app's own keys. Keys that name variables hold none."""
    pointers = {app.header_variables for app in _APPS}
    for key, value in extras.items():
        if key not in pointers:
            yield from _extra_secrets(value) if isinstance(value, dict) else _secrets_in({key: value})


def _bridge(server: Server, before: Optional[_Reading], forwards: bool) -> Server:
    """A command that reaches a remote server. Header values travel in env: some apps split arguments at spaces."""
    assert server.url
    launcher = (before and before.bridge) or _BRIDGE
    args, env = [*launcher.args, server.url], dict(launcher.env)
    for header, value in server.headers.items():
        args += ["--header", f"{header}:{_bridged_value(header, value, env, forwards)}"]
    if before and before.bridge and (before.server.url, before.server.transport) == (server.url, server.transport):
        args += before.bridge_options
    else:
        if "sse" in (server.transport, _transport_of(server.url)):
            args += ["--transport", server.transport + "-only"]
        args += ["--allow-http"] if _regex(_PLAIN_HTTP).match(server.url) else []
    return replace(server, command=launcher.command, args=args, env=env, url=None, headers={}, transport="stdio")


def _bridged_value(header: str, value: str, env: dict[str, str], forwards: bool) -> str:
    """Put a header's value into `env`, and return the text from which mcp-remote gets it back."""
    if not _regex(r"[\w-]+").fullmatch(header):
        raise GetmcpError(f"the mcp-remote bridge cannot send the header {header!r}")
    # An app that can only pass variables on gets each reference as a variable of its own.
    pieces, text = _regex(rf"((?<!\$)\$\{{{_VARIABLE}\}})").split(value) if forwards else [value], ""
    for index, piece in enumerate(pieces):
        name = piece[2:-1] if index % 2 else _variable_name("MCP", header).upper()
        while name in env and not index % 2:
            name += "_"
        if piece:
            env[name], text = piece, text + _escape(_refer(name))
    return text


def _with_defaults(entry: _Object, defaults: _Object) -> _Object:
    return {**entry, **{key: value for key, value in defaults.items() if key not in entry}}


def _with_extras(app: _App, entry: _Object, extras: _Object) -> _Object:
    for key, value in extras.items():
        if key in (app.type_key, app.nest[0]) or any(key in app.spellings(name) for name in (*_EVERYWHERE, "sse")):
            raise GetmcpError(f"the extra {key!r} would replace part of the server itself")
        old = entry.get(key)
        if isinstance(value, list) and key == app.forward:
            value = [*(item for item in old or () if item not in value), *value]
        entry = {**entry, key: {**old, **value} if isinstance(old, dict) and isinstance(value, dict) else value}
    return entry


def _keeping_spelling(app: _App, flat: _Object, old: _Object, like: _Object, fixed: Iterable[str]) -> _Object:
    """`flat`, but with the old spelling of every key where that has the same effect."""
    goal, absent = _meaning(app, _nest(app, flat, like)), object()
    free = [key for key in {**old, **flat} if key not in fixed]
    differing = [key for key in free if not _same(old.get(key, absent), flat.get(key, absent))]
    launch = [key for key in differing if _known_keys().get(key) in _EVERYWHERE or key == app.forward]
    # Some keys can only go back together, such as a bridge's arguments and its variables.
    for keys in (differing, launch, *([key] for key in differing)) if goal else ():
        trial = {key: value for key, value in flat.items() if key not in keys}
        trial.update({key: old[key] for key in keys if key in old})
        if not _same(trial, flat) and _meaning(app, _nest(app, trial, like)) == goal:
            flat = trial
    return flat


def _with_full_path(host: Host, server: Server) -> Server:
    path = _which(host, server.command or "")
    if not path:
        raise GetmcpError(f"--absolute cannot find {server.command!r} on PATH", "Install it, or give its path.")
    folder = os.path.realpath(os.path.dirname(path))  # some managers link a new folder for each shell
    system = ["C:\\Windows\\System32"] if host.platform == "windows" else ["/usr/local/bin", "/usr/bin", "/bin"]
    env = {"PATH": os.pathsep.join(_unique([folder, *system])), **server.env}
    return replace(server, command=os.path.join(folder, os.path.basename(path)), env=env)


def _is_managed(host: Host, app: _App, server: Server) -> bool:
    """Whether a desktop app may miss a command, because a version manager adds it to the shell's PATH only."""
    path = _which(host, server.command or "") if app.desktop and "PATH" not in server.env else None
    return bool(path and path != server.command and _regex(_VERSION_MANAGERS).search(path))


class _Writer:
    """Turns one server into one app's entry. What cannot be expressed ends in `notes`, or in an error."""

    def __init__(self, app: _App, setting: _Setting, existing: Optional[_Object] = None) -> None:
        self.app, self.setting, self.existing = app, setting, existing
        self.notes: list[str] = []
        self.secrets: set[str] = set()  # values taken from the environment that must not be shown
        self.declared: list[str] = []
        self.before = None if existing is None else _or_none(_read_entry, app, existing)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def entry(self, name: str, server: Server) -> _Object:
        """The entry to store: a new one, or the existing one changed as little as will do."""
        app, setting, extras = self.app, self.setting, server.extras.get(self.app.id, {})
        if setting.scope == "project" and setting.vault:
            server = setting.vault.extract(name, server, keep=_texts(self.before.server) if self.before else ())
            if any(_extra_secrets(extras)) and not setting.inline_secrets:
                raise GetmcpError("an extra holds a secret", "Use --scope user, or --inline-secrets.")
        fresh = _with_extras(app, self.fields(name, self.launchable(server)), extras)
        if self.existing is None:
            entry = _nest(app, _with_defaults(fresh, app.initial), {})
        else:
            entry = self.reconciled(self.existing, fresh, extras)
        for problem in (*_shape_problems(app, entry), *_refusals(app, name, entry)):
            if problem.is_error:
                raise GetmcpError(problem.text, "Choose another with --name." if problem.subject == "name" else "")
        return entry

    def reconciled(self, existing: _Object, fresh: _Object, extras: _Object) -> _Object:
        """The existing entry with the keys that a server decides taken from `fresh`. The user's keys stay."""
        app, old, is_stdio = self.app, _flatten(self.app, existing), self.app.key("command") in fresh
        same_kind = self.before is not None and bool(self.before.server.command or self.before.bridge) == is_stdio
        owned = {*_owned_keys(app), *app.exclusive.get("", ()), *extras}
        if not same_kind:
            owned |= {key for key in old if _known_keys().get(key) in _EVERYWHERE}
        elif app.declares and not is_stdio:
            owned -= set(app.spellings("env"))  # they feed the headers
        flat = {**{key: value for key, value in old.items() if key in fresh or key not in owned}, **fresh}
        flat.update({key: value for key, value in old.items() if key not in owned})
        flat = _with_defaults(flat, {key: value for key, value in app.initial.items() if key in old})
        like = existing if same_kind or app.always_nests else {}
        if same_kind:
            flat = _keeping_spelling(app, flat, old, like, fixed=extras)
        return existing if _same(flat, old) and _meaning(app, existing) else _nest(app, flat, like)

    def launchable(self, server: Server) -> Server:
        """The server as this app can start it: bridged, wrapped, or with the command's full path."""
        app, host, before = self.app, self.setting.host, self.before
        if server.url and before and before.bridge:
            server = _bridge(server, before, forwards=bool(app.forward))
        elif server.url and server.transport not in app.types:
            self.note(f"{app.name} has no {server.transport.upper()}, so it goes through mcp-remote (needs Node.js)")
            server = _bridge(server, None, forwards=bool(app.forward))
        if server.transport not in app.types:
            raise GetmcpError(f"{app.name} cannot run a local command")
        if server.command and self.setting.absolute:
            return _with_full_path(host, server)
        if server.command and not self.setting.preview and _is_managed(host, app, server):
            self.note(f"{app.name} may not find {server.command}, which a version manager provides; use --absolute")
        wraps = app.wraps and host.platform == "windows" and self.setting.scope != "project"
        if server.command not in _BATCH_COMMANDS or not (wraps or (before and before.wrapped)):
            return server
        if _regex(_CMD_SYNTAX).search(" ".join({*server.args} - {*(before.server.args if before else ())})):
            raise GetmcpError('an argument holds one of & | < > ^ % ", which cmd /c would act on', "Try --absolute.")
        return replace(server, command="cmd", args=["/c", server.command or "", *server.args])

    def fields(self, name: str, server: Server) -> _Object:
        app, required = self.app, dict(self.app.required)
        entry: _Object = {app.key("name"): name, app.type_key: app.types[server.transport]}
        if server.command:
            command, args = self.text("command", server.command), [self.text("args", word) for word in server.args]
            entry[app.key("command")] = {"": command, "alone": [command], "whole": [command, *args]}[app.command_list]
            entry.update({app.key("args"): args, app.key("env"): self.env(server.env)})
        elif server.url:
            key = app.key("sse") if server.transport == "sse" and app.key("sse") else app.key("url")
            entry.update({key: self.text("url", server.url), **self.headers(server.headers)})
            required.pop(app.key("args"), None)
        entry = {key: value for key, value in entry.items() if key and (value or key in required)}
        entry.update(self.optional(server))
        if self.declared:
            entry[app.forward] = _unique(self.declared)
        if server.timeout:
            self.add_timeout(entry, server.timeout, app.key("env" if server.command else "headers"))
        return _with_defaults(entry, required)

    def follows(self, found: "re.Match[str]") -> str:
        """A variable's name, for a place that takes no default. An empty one is not worth losing the variable for."""
        if found["default"] is not None:
            self.note(f"{self.app.name} takes no default there, so {found['name']} needs to be set")
        return found["name"]

    def optional(self, server: Server) -> Iterator[tuple[str, Any]]:
        """The fields that only some apps have."""
        app, allow, deny = self.app, server.allow_tools, server.deny_tools
        if allow is not None and app.key("allowTools") and (app.one_filter or not app.key("denyTools")):
            allow, deny = [tool for tool in allow if tool not in deny], []
        if allow == [] == app.every_tool:
            raise GetmcpError(f"{app.name} reads an empty allow list as every tool", "Use `getmcp disable` instead.")
        values = {"cwd": server.cwd, "description": server.description, "allowTools": allow, "denyTools": deny or None}
        for canonical, value in values.items():
            if value is not None and app.key(canonical):
                yield app.key(canonical), self.text("cwd", str(value)) if canonical == "cwd" else value
            elif value is not None:
                effect = ": those tools stay available there" if "Tools" in canonical else ""
                self.note(f"{app.name} has no {_FIELD_NAMES.get(canonical, canonical)}, so it was dropped{effect}")

    def add_timeout(self, entry: _Object, milliseconds: float, pairs: str) -> None:
        timeout = self.app.timeout
        if not timeout:
            self.note(f"{self.app.name} has no timeout, so it was dropped")
            return
        value: float = min(max(int(-(-milliseconds // timeout.unit)), timeout.least), timeout.most)
        if timeout.fractions and milliseconds % timeout.unit:
            value = milliseconds / timeout.unit
        if round(value * timeout.unit) != milliseconds:
            self.note(f"the timeout became {value} {'s' if timeout.unit > 1 else 'ms'}, the nearest that it takes")
        if timeout.inside:
            entry[pairs] = {**entry.get(pairs, {}), timeout.key: str(value)}
        else:
            entry[timeout.key] = value

    def env(self, env: dict[str, str]) -> _Object:
        app, written = self.app, {}
        for key, value in env.items():
            if key.upper() in app.ignored_env and ("env", value) not in (self.before.spelled if self.before else ()):
                self.note(f"{app.name} ignores the variable {key}, so it was dropped")
            elif app.forward and value in (_refer(key), _refer(key + ":-")) and (key.isupper() or not app.declares):
                self.declared.append(self.follows(_references(value)[0]))
            else:
                written[key] = self.text("env", value)
        return written

    def headers(self, headers: dict[str, str]) -> _Object:
        app = self.app
        entry: _Object = {app.key("headers"): {}}
        for header, value in headers.items():
            found = _references(value) if "headers" not in app.expands else []
            is_plain = len(found) == 1 and found[0]["name"].isidentifier() and not found[0]["default"]
            shape = value.replace(found[0][0], "{token}") if is_plain else ""
            is_bearer = (header.lower(), shape) == ("authorization", "Bearer {token}")
            if shape and app.bearer and app.bearer[0] not in entry and (is_bearer or app.bearer[1:]):
                entry.update(zip(app.bearer, [self.follows(found[0]), *(() if is_bearer else (header, shape))]))
            elif shape == "{token}" and app.header_variables:
                entry.setdefault(app.header_variables, {})[header] = self.follows(found[0])
            else:
                entry[app.key("headers")][header] = self.text("headers", value)
        return entry

    def text(self, canonical: str, value: str) -> Any:
        """One value in the app's spelling."""
        app = self.app
        if self.before and (canonical, value) in self.before.spelled:  # what the file already says is never expanded
            self.declared += _names_in([value]) if app.declares else []
            return self.before.spelled[canonical, value]
        value = _substitute(value, lambda found: self.resolved(canonical, found))
        text, at = "", 0
        for found in _references(value):
            if app.declares:
                self.declared.append(found["name"])
            text += self.literal(canonical, value[at : found.start()])
            text += app.reference.replace("%s", found[0][2:-1]) if _is_variable(found["name"]) else found[0]
            at = found.end()
        return text + self.literal(canonical, value[at:])

    def literal(self, canonical: str, text: str) -> str:
        """Text that must arrive as it is: escaped where the app has a way, refused where it would be expanded."""
        app, text = self.app, _unescape(text)
        if "$" not in text and "{" not in text and not app.unsafe:
            return text
        is_live = canonical in app.expands or not app.expands
        names = _regex(rf"\$({_VARIABLE})").findall(text) if app.bare and is_live else []
        expanded = any(name in self.setting.host.environ for name in names)
        spelled = _references(_canonical_text(app._replace(declares=False), canonical, text, {}))
        if canonical in app.escapes and not expanded and "${" not in text:
            return text.replace("$", "\\$")
        if expanded or (spelled and not app.declares) or (app.unsafe and _regex(app.unsafe).search(text)):
            hint = "Put the value in a variable and write ${NAME} in its place."
            raise GetmcpError(f"{app.name} would expand or run text in {canonical} that is meant literally", hint)
        return text

    def resolved(self, canonical: str, found: "re.Match[str]") -> Optional[str]:
        """What to write for a reference that the app cannot follow there. None keeps it."""
        app, name, fallback = self.app, found["name"], found["default"]
        stored = self.setting.vault.values if self.setting.vault else {}
        value = stored.get(name, self.setting.host.environ.get(name))
        if name in app.folders or (name.startswith("input:") and app.prompts):
            return None
        if name in _FOLDER_VARIABLES:
            value, fallback = None, None if self.setting.preview else _folder_value(self.setting.host, name)
        elif name.isidentifier() and canonical in app.expands and (not fallback or app.fallbacks):
            if app.raw_text and _regex(r'["\\\n]').search(value or ""):
                raise GetmcpError(f"{name} holds a quote, backslash or line break, which would break {app.name}'s file")
            if name.isupper() or not app.declares:
                return None if app.fallbacks else _refer(self.follows(found))
        if self.setting.preview:
            return fallback or f"<{name.removeprefix('input:')}>"
        if value and (_is_secret_name(name) or name in stored):
            self.secrets.add(value)
        return _escape(self.inlined(canonical, name, value, fallback))

    def inlined(self, canonical: str, name: str, value: Optional[str], fallback: Optional[str]) -> str:
        app, may_inline = self.app.name, self.setting.scope != "project" or self.setting.inline_secrets
        if fallback is not None and not (value and may_inline):
            self.note(f"{app} cannot follow {_refer(f'{name}:-{fallback}')}, so {fallback!r} was written")
            return fallback
        if not may_inline:
            hint = "Use --scope user, or --inline-secrets to write its value into the project's file."
            raise GetmcpError(f"{app} cannot refer to {name} in {canonical}", hint)
        if value is None:
            raise GetmcpError(f"{name} is not set, and {app} cannot refer to it", f"Export {name}, or give a value.")
        if not _is_text(value) or (canonical == "headers" and "\n" in value):
            raise GetmcpError(f"{name} holds characters that cannot be written there")
        self.note(f"{app} cannot refer to {name}, so its current value was written")
        return value


def _as_config(app: _App, entries: _Object, inputs: Sequence[_Object] = ()) -> _Object:
    """Entries as a whole config of that app."""
    data = _assign(app.header, app.inputs_root, list(inputs)) if inputs and app.prompts else app.header
    return dict(_assign(data, app.root, list(entries.values()) if app.listed else entries))


def _snippet(app: _App, name: str, entry: _Object, inputs: Sequence[_Object] = ()) -> str:
    return _serialized(_as_config(app._replace(header={}), {name: entry}, inputs), app.format)


# == Files =============================================================================================================
# Everything that creates, changes or deletes a file is here.

_MAX_FILE = 256 << 20
_LOCK_WAIT = 30  # seconds
_CLINE_LOCK_STALE = 10  # seconds, as in Cline itself
_BUSY_WAIT = 3  # seconds
_FRESH = 3  # seconds in which a second change may leave a file's times as they are


class _Stamp(NamedTuple):
    """Enough about a file, as it was read, to tell whether it has changed since."""

    identity: tuple[int, ...]
    digest: Optional[int]  # only of a file so fresh that a change might not move its times
    links: int


def _identity(status: os.stat_result) -> tuple[int, ...]:
    changed = 0 if sys.platform == "win32" else status.st_ctime_ns  # there, it is the time of creation
    return status.st_ino, status.st_size, status.st_mtime_ns, changed


def _patiently(action: Callable[[], _Item]) -> _Item:
    """On Windows a file that another program has open can be neither read nor replaced, usually only for a moment."""
    deadline = time.monotonic() + _BUSY_WAIT
    while True:
        try:
            return action()
        except PermissionError:
            if sys.platform != "win32":
                raise
            if time.monotonic() > deadline:
                raise GetmcpError("another program has it open, or access is denied", "Close it and retry.") from None
            time.sleep(0.03)


def _read_file(path: str) -> tuple[bytes, Optional[_Stamp]]:
    """A file's bytes. A missing file is empty and has no stamp; one that cannot be read is an error."""
    try:
        status = _patiently(lambda: os.stat(path))
    except (FileNotFoundError, NotADirectoryError):
        return b"", None
    if not stat.S_ISREG(status.st_mode):
        raise GetmcpError("not a regular file", "Name the config file itself.")
    if status.st_size > _MAX_FILE:
        raise GetmcpError(f"larger than {_MAX_FILE >> 20} MiB, which is getmcp's limit", "Edit it by hand.")
    with _patiently(lambda: open(path, "rb")) as file:
        raw = file.read()
    is_fresh = time.time() - status.st_mtime < _FRESH
    return raw, _Stamp(_identity(status), hash(raw) if is_fresh else None, status.st_nlink)


def _is_unchanged(path: str, stamp: Optional[_Stamp]) -> bool:
    if stamp and stamp.digest is not None:
        raw, _ = _read_file(path)
        if hash(raw) != stamp.digest:
            return False
    try:
        status = os.stat(path)
    except FileNotFoundError:
        return stamp is None
    return stamp is not None and _identity(status) == stamp.identity


def _files_in(folder: str) -> list[str]:
    """The paths in a folder, in order. One that cannot be listed is empty."""
    with contextlib.suppress(OSError):
        return [os.path.join(folder, name) for name in sorted(os.listdir(folder))]
    return []


def _missing_folders(path: str) -> list[str]:
    """The folders that a file needs and that are not there, outermost first."""
    folder = os.path.dirname(path)
    if folder == path or os.path.lexists(folder):
        return []
    return [*_missing_folders(folder), folder]


def _adopt(path: str, like: os.stat_result) -> None:
    """Give a new file or folder the owner of another, so that sudo leaves nothing to root."""
    if sys.platform != "win32":
        status = os.stat(path)
        if (status.st_uid, status.st_gid) != (like.st_uid, like.st_gid):
            os.chown(path, like.st_uid, like.st_gid)


def _make_folders(path: str, is_private: bool) -> None:
    for folder in _missing_folders(path):
        with contextlib.suppress(FileExistsError, PermissionError):  # creating the file reports a refusal
            os.mkdir(folder, 0o700 if is_private else 0o777)
            _adopt(folder, os.stat(os.path.dirname(folder)))


def _replace_file(path: str, data: Iterable[bytes], is_private: bool, may_replace: Callable[[], bool]) -> bool:
    """Swap in new content all at once, if `may_replace` still agrees at the last moment. Mode and owner stay."""
    folder, name = os.path.split(path)
    old = os.stat(path) if os.path.exists(path) else None
    if old and not (old.st_mode & 0o222 and os.access(path, os.W_OK)):  # access() alone lets root write anything
        raise GetmcpError("the file is read-only", "Make it writable, or change whatever generates it.")
    temporary = os.path.join(folder, f".{name}.getmcp-{os.getpid()}")

    def swap() -> bool:
        if not may_replace():
            return False
        os.replace(temporary, path)
        return True

    try:
        _create_private_file(temporary, data)
        if old:
            _adopt(temporary, old)
            mode = stat.S_IMODE(old.st_mode)
            attributes = _extended_attributes(path)
        else:
            with contextlib.suppress(PermissionError):
                _adopt(temporary, os.stat(folder))
            mode = 0o600 if is_private else 0o644
            attributes = {}
        if not _patiently(swap):
            return False
    finally:
        with contextlib.suppress(OSError):
            os.unlink(temporary)
    # Only now may others read it. The content is in place, so a file system without modes is no failure.
    with contextlib.suppress(OSError):
        os.chmod(path, mode)
        if sys.platform == "linux":
            for key, value in attributes.items():
                os.setxattr(path, key, value)
    return True


def _create_private_file(path: str, data: Iterable[bytes]) -> None:
    with open(path, "xb", opener=lambda target, flags: os.open(target, flags, 0o600)) as file:
        file.writelines(data)
        file.flush()
        os.fsync(file.fileno())


def _extended_attributes(path: str) -> dict[str, bytes]:
    """Extended attributes, which on Linux include access lists."""
    with contextlib.suppress(OSError):
        if sys.platform == "linux":
            return {key: os.getxattr(path, key) for key in os.listxattr(path)}
    return {}


def _delete(path: str, folders: Sequence[str] = ()) -> None:
    """Delete a file, and those of `folders` that this leaves empty."""
    with contextlib.suppress(FileNotFoundError):
        _patiently(lambda: os.unlink(path))
    for folder in reversed(folders):
        with contextlib.suppress(OSError):
            os.rmdir(folder)


def _wait_for(acquire: Callable[[], bool], holder: str) -> None:
    deadline = time.monotonic() + _LOCK_WAIT
    while not acquire():
        if time.monotonic() > deadline:
            raise GetmcpError(f"{holder} has held the lock for {_LOCK_WAIT} s", "Try again when it has finished.")
        time.sleep(0.01)


def _try_lock(handle: int) -> bool:
    """Raises OSError where locks do not work at all, as on some network drives."""
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(handle, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        if sys.platform == "win32" or isinstance(error, BlockingIOError):
            return False
        raise
    return True


@contextlib.contextmanager
def _locked(host: Host, path: str) -> Iterator[None]:
    """Keep other getmcps away from a file. The system's lock on its folder leaves nothing, and dies with us."""
    folder, name = os.path.split(path)
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError):  # with no lock, the check just before the swap still guards the file
            if sys.platform == "win32":  # which cannot lock a folder
                lock = _own_path(host, "state", "lock")
                _make_folders(lock, is_private=True)
                handle = os.open(lock, os.O_RDWR | os.O_CREAT)
            else:
                handle = os.open(folder, os.O_RDONLY)
            stack.callback(os.close, handle)
            _wait_for(lambda: _try_lock(handle), "another getmcp")
            for neighbour in os.listdir(folder):
                if neighbour.startswith(f".{name}.getmcp-"):  # left by a getmcp that was killed
                    os.unlink(os.path.join(folder, neighbour))
        yield


@contextlib.contextmanager
def _folder_lock(path: str) -> Iterator[None]:
    """Cline's lock: a folder FILE.lock that holds its owner's name, and that is renamed into place."""
    lock = f"{path}.lock"
    staged = f"{lock}.tmp.{os.getpid()}"
    owner = f"owner.{os.getpid()}"

    def acquire() -> bool:
        with contextlib.suppress(OSError):
            if not os.path.exists(lock):
                os.utime(staged)  # or after a long wait it would look stale
                os.rename(staged, lock)
                return True
            if time.time() - os.stat(lock).st_mtime > _CLINE_LOCK_STALE:
                for name in os.listdir(lock):
                    os.unlink(os.path.join(lock, name))
                os.rmdir(lock)
        return False

    ours = staged
    try:
        os.makedirs(staged, 0o700, exist_ok=True)
        os.close(os.open(os.path.join(staged, owner), os.O_WRONLY | os.O_CREAT, 0o600))
        _wait_for(acquire, "the app")
        ours = lock
        yield
    finally:
        _delete(os.path.join(ours, owner), [ours])


def _write_own_file(path: str, data: bytes, *, is_private: bool = True) -> None:
    """Write a file that only getmcp writes."""
    with _about(path):
        _make_folders(path, is_private)
        _replace_file(path, [data], is_private, may_replace=lambda: True)


def _read_document(path: str, format: str = "") -> tuple[_Document, Optional[_Stamp]]:
    with _about(path):
        raw, stamp = _read_file(path)
        if stamp and not raw and stamp.digest is not None:  # just emptied: an app may be saving it in place
            time.sleep(0.2)
            raw, stamp = _read_file(path)
        text, mark = _text_of(raw)
        del raw  # a large file should not be in memory twice while it is parsed
        return _Document(text, format or _format_of(path), mark), stamp


# == Descriptors =======================================================================================================

_DESCRIPTOR = {
    "version": "number", "id": "id", "name": "word", "format": "json|jsonc|toml|yaml", "root": "words",
    "nameKey": "word", "paths": "object", "detect": "words", "transports": "env", "typeKey": "word", "keys": "env",
    "timeout": "object", "switch": "object", "reference": "word", "defaults": "object", "desktop": "flag",
}  # fmt: skip
_DESCRIPTOR_PARTS = {  # key -> its own fields, and which of them are required
    "paths": (dict.fromkeys(("user", "macos", "windows", "linux", "project"), "word"), ()),
    "transports": (dict.fromkeys(_TRANSPORTS, "text"), ()),
    "keys": (dict.fromkeys((*_EVERYWHERE, "sse", "description", "allowTools", "denyTools"), "word"), ()),
    "timeout": ({"key": "word", "unit": "ms|s"}, ("key", "unit")),
    "switch": ({"key": "word", "off": "flag"}, ("key", "off")),
}


def _validate_strictly(data: Mapping[str, Any], kinds: Mapping[str, str], required: Sequence[str] = ()) -> None:
    """Validate data that a person typed, where an unknown key is a slip."""
    if strays := [str(key) for key in data if key not in kinds]:
        raise GetmcpError(f"{strays[0]} is not a known field", _suggestion(strays[0], kinds, "See tests/README.md."))
    _validate(data, kinds, required)


def _checked_descriptor(data: _Object) -> _Object:
    """A descriptor with its shorthands spelled out, and without empty fields."""
    _check_version(data)
    data = {**data, **{key: [data[key]] for key in ("root", "detect") if isinstance(data.get(key), str)}}
    if _list_of(_is_text)(data.get("transports")):
        data["transports"] = dict.fromkeys(data["transports"], "")
    _validate_strictly(data, _DESCRIPTOR, ("id", "paths"))
    data = _compact(**data)
    for key in _DESCRIPTOR_PARTS.keys() & data.keys():
        with _about(key):
            _validate_strictly(data[key], *_DESCRIPTOR_PARTS[key])
    if not any(data.get("paths", {}).values()):
        raise GetmcpError("paths is empty")
    if data.get("reference", "NAME").count("NAME") != 1:
        raise GetmcpError("reference must hold NAME once, as in ${env:NAME}")
    return data


def _described_app(data: _Object) -> _App:
    paths = _compact(**data["paths"])
    user = [f"{system}: {paths[system]}" for system in ("macos", "windows", "linux") if system in paths]
    timeout, switch, format = data.get("timeout"), data.get("switch"), data.get("format", "json")
    return _App(
        id=data["id"],
        name=data.get("name") or data["id"],
        evidence="descriptor",
        user=(*user, paths["user"]) if "user" in paths else tuple(user),
        project=(paths["project"],) if "project" in paths else (),
        detect=tuple(data.get("detect", ())),
        format=format.replace("jsonc", "json"),
        tolerates=("comments", "commas") if format == "jsonc" else (),
        root=tuple(data.get("root", ["mcpServers"])),
        listed=data.get("nameKey", ""),
        types=data.get("transports", dict.fromkeys(_TRANSPORTS, "")),
        type_key=data.get("typeKey", "type"),
        keys={**data.get("keys", {}), "name": data.get("nameKey", "")},
        initial=data.get("defaults", {}),
        timeout=_Timeout(timeout["key"], 1000 if timeout["unit"] == "s" else 1) if timeout else None,
        switch={switch["key"]: switch["off"]} if switch else {},
        reference=data.get("reference", "").replace("NAME", "%s"),
        expands=_EVERYWHERE if "reference" in data else (),
        desktop=data.get("desktop", False),
    )


def _all_apps(host: Host) -> tuple[list[_App], list[GetmcpError]]:
    """The built-in apps and those that the user described, and what is wrong with any descriptor."""
    apps, errors = list(_APPS), []
    for path in _files_in(_own_path(host, "config", "apps")):
        try:
            if path.endswith((".json", ".yaml", ".yml")):
                document = _read_document(path)[0]
                with _about(path):
                    app = _described_app(_checked_descriptor(document.get((), dict) or {}))
                    if any(app.id in (other.id, *other.aliases) for other in apps):
                        raise GetmcpError(f"id {app.id!r} is taken", "Choose another id.")
                apps.append(app)
        except GetmcpError as error:
            errors.append(error)
    return apps, errors


# == Edits =============================================================================================================

_OWN_HEADER = {"version": 1}


@dataclass
class Change:
    """What happened, or would happen, to one server in one app."""

    server: str
    app: str
    scope: str
    path: str
    status: str = "unchanged"  # or "added", "updated", "removed", "skipped" or "failed"
    notes: list[str] = field(default_factory=list)


class _Edit(NamedTuple):
    root: _KeyPath
    listed: str
    name: str
    before: Any  # None where there is no entry
    after: Any


def _merge(base: Any, ours: Any, theirs: Any) -> Any:
    """Our change to an entry on top of someone else's."""
    if _same(theirs, base) or _same(theirs, ours):
        return ours
    if _same(ours, base):
        return theirs
    if not (isinstance(ours, dict) and isinstance(theirs, dict)):
        raise GetmcpError("the same entry was changed by something else at the same time", "Run this again.")
    merged = {key: _merge(_dig(base, (key,)), ours.get(key), theirs.get(key)) for key in {**theirs, **ours}}
    return {key: value for key, value in merged.items() if value is not None or theirs.get(key, 0) is None}


def _with_entries(root: Any, listed: str, changes: _Object) -> Any:
    """A map of entries, or a list named by the key `listed`, with these put in. None takes one out."""
    gone = {name for name, entry in changes.items() if entry is None}
    if not listed:
        return {name: entry for name, entry in {**(root or {}), **changes}.items() if name not in gone}
    names = [_text_in(entry, listed) for entry in root or ()]
    if twice := [name for name in changes if names.count(name) > 1]:
        raise GetmcpError(f"two entries are named {twice[0]!r}", "Remove or rename one of them by hand.")
    kept = [changes.get(name, entry) for name, entry in zip(names, root or ()) if name not in gone]
    return kept + [entry for name, entry in changes.items() if name not in names and name not in gone]


class _File:
    """One file in a plan: read once, edited in memory, written once."""

    def __init__(self, path: str, format: str, is_private: bool = True, header: Optional[_Object] = None) -> None:
        self.path, self.target, self.format = path, os.path.realpath(path), format
        self.is_private, self.header = is_private, header or {}
        self.shares_lock = False  # see _App.lock
        self.is_optional = False  # state that getmcp can do without
        self.needs: list[_File] = []  # files that must be written first
        self.recall: list[_Hunk] = []  # text to bring back, if it gives the right data
        self.vanishes: Optional[list[str]] = None  # with these folders, if it ends up empty
        self.error: Optional[GetmcpError] = None
        self.edits: dict[tuple[_KeyPath, str], _Edit] = {}
        self.changes: list[Change] = []  # those that fail if this file does
        self.read()

    def read(self) -> None:
        self.document, self.stamp = _read_document(self.path, self.format)
        if self.header is _OWN_HEADER:
            with _about(self.path):
                _check_version({"version": self.document.get(("version",)) or 1})
        self.result, self.hunks = self.document, list[_Hunk]()
        self.created = None if self.stamp else _missing_folders(self.target)
        self.cache: dict[_KeyPath, _Object] = {}

    def entries(self, root: _KeyPath, listed: str = "") -> _Object:
        """Entries by name, as the plan leaves them."""
        if root not in self.cache:
            with _about(self.path):
                found = self.document.get(root, list if listed else dict) or {}
            pairs = ((_dig(item, (listed,)), item) for item in found) if listed else found.items()
            self.cache[root] = {name: item for name, item in pairs if isinstance(name, str) and item is not None}
        return self.cache[root]

    def original(self, root: _KeyPath, listed: str, name: str) -> Any:
        edit = self.edits.get((root, name))
        return edit.before if edit else self.entries(root, listed).get(name)

    def set(self, root: _KeyPath, listed: str, name: str, value: Any) -> None:
        entries, before = self.entries(root, listed), self.original(root, listed, name)
        try:
            json.dumps([before, value], allow_nan=False)  # history must be able to hold it
        except (TypeError, ValueError):
            message = f"{self.path}: {name!r} holds a value that getmcp cannot carry"
            raise GetmcpError(message, "Edit it by hand.") from None
        entries[name], self.edits[root, name] = value, _Edit(root, listed, name, before, value)
        if value is None:
            del entries[name]
        if _same(before, value):
            del self.edits[root, name]

    def source(self, root: _KeyPath, listed: str, name: str) -> str:
        """The text of an entry as it was read, from which it can come back with its comments."""
        nodes = [node for key, node in self.document.members(root, listed) if key == name]
        return self.document.editor.text_of(nodes[0]) if nodes else ""

    def build(self) -> None:
        """Make and check the new text."""
        with _about(self.path):
            values = {}
            for (root, listed), edits in _grouped(self.edits.values(), lambda edit: (edit.root, edit.listed)).items():
                values[root] = _with_entries(self.document.get(root), listed, {edit.name: edit.after for edit in edits})
            self.result, self.hunks = self.document, []
            recalled = self.document.reverted(self.recall) if values and self.recall else None
            if recalled and self.has_only(recalled[0], values):
                self.result, self.hunks = recalled
            elif values:
                header = self.header if self.document.editor.root.style == "blank" else {}
                self.result, self.hunks = self.document.edited({**{(key,): header[key] for key in header}, **values})

    def has_only(self, candidate: _Document, values: dict[_KeyPath, Any]) -> bool:
        """Whether recalled text gives these roots, in whatever order, and costs the file no other key."""

        def unordered(value: Any) -> Any:
            return sorted(value, key=json.JSONEncoder(default=str).encode) if isinstance(value, list) else value or {}

        with contextlib.suppress(GetmcpError, TypeError):
            before, after = (set(document.editor.data([("",)]) or ()) for document in (self.document, candidate))
            is_whole = () in values or not after or before ^ after <= {root[0] for root in values}
            pairs = ((unordered(candidate.get(root) or {}), unordered(value or {})) for root, value in values.items())
            return is_whole and all(itertools.starmap(_same, pairs))
        return False

    def write(self, host: Host) -> None:
        with _about(self.path):
            _make_folders(self.target, self.is_private)
        with contextlib.ExitStack() as locks:
            with _about(self.path):
                locks.enter_context(_locked(host, self.target))
                locks.enter_context(_folder_lock(self.path) if self.shares_lock else contextlib.nullcontext())
            for _ in range(10):
                if not self.edits or self.swap():
                    return
                self.plan_again()
        raise GetmcpError(f"{self.path}: another program keeps rewriting it", "Quit that program and try again.")

    def swap(self) -> bool:
        with _about(self.path):
            is_unchanged = functools.partial(_is_unchanged, self.target, self.stamp)
            if self.vanishes is None or self.result.text:
                return _replace_file(self.target, self.result.encoded(), self.is_private, is_unchanged)
            if agreed := is_unchanged():
                _delete(self.target, self.vanishes)
            return agreed

    def plan_again(self) -> None:
        """Make the same edits to what is in the file now."""
        edits, self.edits = self.edits.values(), {}
        self.read()
        for root, listed, name, before, after in edits:
            now = self.entries(root, listed).get(name)
            with _about(f"{self.path}: {name}"):
                if before is None and now is not None and not (_same(now, after) or self.is_optional):
                    raise GetmcpError("a different server of this name was added at the same time", "Run this again.")
                self.set(root, listed, name, after if self.is_optional else _merge(before, after, now))
        self.build()

    def record(self) -> _Object:
        """What undo needs."""
        edits = [edit._asdict() for edit in self.edits.values()]
        for edit in edits:
            edit["source"] = "" if edit["after"] else self.source(edit["root"], edit["listed"], edit["name"])
        options = {"private": self.is_private, "lock": self.shares_lock, "optional": self.is_optional}
        return dict(options, path=self.path, format=self.format, created=self.created, edits=edits, hunks=self.hunks)


# == Plans =============================================================================================================
# Every command that writes fills a _Plan with edits of whole entries. A dry run shows the plan; undo is its reverse.

_OWN_ROOT = ("servers",)  # in the files of origins and of parked entries
_WRITTEN = ("added", "updated", "removed")


class _Installed(NamedTuple):
    place: _Place
    name: str
    entry: _Object
    is_parked: bool = False  # switched off by moving it out of the app's file

    @property
    def is_enabled(self) -> bool:
        return not self.is_parked and _is_enabled(self.place.app, self.entry)

    def server(self) -> Server:
        return _read_entry(self.place.app, self.entry).server


@functools.cache
def _folded(name: str) -> str:
    return _regex(r"[^a-z0-9_-]").sub("_", "".join(name.lower().split()))


def _check_name_is_free(app: _App, name: str, entries: _Object) -> None:
    is_own = app.mixed and name in entries and not _is_server(app, entries[name])
    if is_own or name in app.nested_form.get("root", ())[1:]:
        raise GetmcpError(f"{name!r} is one of {app.name}'s own entries, not an MCP server", "Use --name NAME.")
    if app.folds_names and name not in entries and (clash := {_folded(key): key for key in entries}.get(_folded(name))):
        raise GetmcpError(f"{app.name} cannot tell {name!r} from {clash!r}", "Use --name NAME.")


def _same_launch_as(app: _App, name: str, entries: _Object) -> Optional[str]:
    """Another entry with the same command line or URL."""
    others = [(other, entry) for other, entry in entries.items() if other != name and isinstance(entry, dict)]
    for key in map(app.key, ("args", "url", "sse", "command")):
        others = [(other, entry) for other, entry in others if entry.get(key) == entries[name].get(key)]
    return others[0][0] if others else None


@functools.cache
def _shelf_path(folder: str, path: str, root: _KeyPath) -> str:
    import zlib

    checksum = zlib.crc32(ascii((path, root)).encode())
    return os.path.join(folder, f"{os.path.basename(path).lstrip('.')}-{checksum:08x}.json")


def _origin_key(place: _Place, name: str) -> str:
    return " | ".join((name, place.path, *(place.app.root[1:2] if place.scope == "local" else ())))


class _Plan:
    def __init__(self, host: Host, force: bool = False, inline_secrets: bool = False, absolute: bool = False) -> None:
        self.host, self.vault, self.shelves = host, _Vault(), _own_path(host, "config", "disabled")
        self.setting = _Setting(host, "user", self.vault, inline_secrets, absolute)
        self.may_replace: Callable[[_Installed, _Object], bool] = lambda old, new: force
        self.files: dict[str, _File] = {}
        self.opened: dict[tuple[str, str], _File] = {}
        self.places: dict[tuple[str, _KeyPath], _Place] = {}  # those that were opened
        self.changes: list[Change] = []
        self.secrets: set[str] = set()  # beyond those that their names give away
        self.warnings: list[str] = []

    # -- Reading

    def file(self, path: str, format: str, is_private: bool = True, header: Optional[_Object] = None) -> _File:
        if (path, format) not in self.opened:
            target = os.path.realpath(path)  # links to one file are one file
            if target not in self.files:
                self.files[target] = _File(path, format, is_private, header)
            self.opened[path, format] = self.files[target]
        return self.opened[path, format]

    def own_file(self, path: str, is_private: bool = True) -> _File:
        return self.file(path, "json", is_private, _OWN_HEADER)

    def open(self, place: _Place) -> tuple[_Place, _File]:
        app = place.app
        file = self.file(place.path, app.format, place.scope != "project" or self.setting.inline_secrets, app.header)
        file.shares_lock |= app.lock
        self.places[place.path, app.root] = place
        if app.nested_form:
            place = place._replace(app=_in_nested_form(app, file.entries(app.root)))
        return place, file

    def shelf(self, place: _Place) -> _File:
        """Where a place's switched-off entries wait, for an app that has no switch."""
        return self.own_file(_shelf_path(self.shelves, place.path, place.app.root if place.scope == "local" else ()))

    def find(self, place: _Place, name: str) -> Optional[_Installed]:
        place, file = self.open(place)
        entry = file.entries(place.app.root, place.app.listed).get(name)
        if entry is not None and _is_server(place.app, entry):
            return _Installed(place, name, entry)
        parked = _dig(self.shelf(place).entries(_OWN_ROOT), (name, "entry")) if not place.app.switch else None
        return _Installed(place, name, parked, is_parked=True) if isinstance(parked, dict) else None

    def installed(self, place: _Place) -> list[_Installed]:
        place, file = self.open(place)
        parked = {} if place.app.switch else self.shelf(place).entries(_OWN_ROOT)
        names = {**file.entries(place.app.root, place.app.listed), **parked}
        return [item for name in names if (item := self.find(place, name))]

    def survey(self, places: Iterable[_Place]) -> tuple[list[_Installed], list[tuple[_Place, GetmcpError]]]:
        """What these places have, and why any cannot be read. A file that the app has retired is no loss."""
        items, failures = [], []
        for place in places:
            try:
                items += self.installed(place)
            except GetmcpError as error:
                failures += [(place, error)] if place.role != "retired" else []
        return items, failures

    def holders(self, places: Iterable[_Place], name: str) -> list[_Place]:
        """The readable places that have a server."""
        return [place for place in places if _or_none(self.find, place, name)]

    def origins(self) -> Optional[_File]:
        """Which registry entry each server came from. Without it, less can be updated, but nothing fails."""
        with contextlib.suppress(GetmcpError):
            file = self.own_file(_own_path(self.host, "state", "origins.json"))
            file.is_optional = True
            file.entries(_OWN_ROOT)
            return file
        return None

    def origin(self, place: _Place, name: str) -> Optional[RegistryEntry]:
        file = self.origins()
        saved = file.entries(_OWN_ROOT).get(_origin_key(place, name)) if file else None
        return _or_none(RegistryEntry.from_dict, saved) if saved else None

    def flagged_in(self, place: _Place, name: str, server: Server) -> dict[str, str]:
        """Secret -> input name, for the values that a server's origin calls secret."""
        way = self.origin(place, name)
        if not way or not way.config:
            return {}
        answers, names = _recover(way, server), [item.name for item in way.inputs if item.secret]
        return {value: name for name in names for value in answers.get(name, ()) if _is_literal(value)}

    def flagged_secrets(self, item: _Installed) -> dict[str, str]:
        server = _or_none(item.server)
        return self.flagged_in(item.place, item.name, server) if server else {}

    # -- Planning

    @contextlib.contextmanager
    def change(self, place: _Place, name: str) -> Iterator[Change]:
        """One server in one place. An error fails this change and no other."""
        change = Change(name, place.app.id, place.scope, place.path)
        self.changes.append(change)
        try:
            yield change
        except GetmcpError as error:
            self.fail(change, error)

    def fail(self, change: Change, error: GetmcpError) -> None:
        change.status, change.notes = "failed", list(filter(None, (error.message, error.hint)))

    def refuse(self, place: _Place, name: str, error: GetmcpError, status: str = "failed") -> None:
        with self.change(place, name) as change:
            self.fail(change, error)
            change.status = status

    def store(self, change: Change, file: _File, root: _KeyPath, listed: str, name: str, value: Any) -> None:
        file.set(root, listed, name, value)
        if not file.changes or file.changes[-1] is not change:
            file.changes.append(change)
        if edit := file.edits.get((root, name)):
            change.status = "added" if edit.before is None else "removed" if edit.after is None else "updated"

    def store_entry(self, change: Change, item: _Installed, entry: Optional[_Object]) -> None:
        place, file = self.open(item.place)
        if place.role == "retired":
            raise GetmcpError(f"{place.app.name} no longer keeps servers here", "Start it once: it moves the entry.")
        if not item.is_parked:
            self.store(change, file, place.app.root, place.app.listed, item.name, entry)
        elif not _same(entry, item.entry):
            self.store(change, self.shelf(place), _OWN_ROOT, "", item.name, entry and {"entry": entry})

    def put(self, places: Sequence[_Place], name: str, server: Server, origin: Optional[RegistryEntry] = None) -> None:
        """Install a server in one scope of one app: where it already is, or else in the main file; and in mirrors."""
        holders = self.holders((place for place in places if place.role == "merged"), name)
        for place in places:
            if place in holders or place.role == "mirror" or not (place.role or holders):
                with self.change(place, name) as change:
                    self.put_one(change, self.open(place)[0], server)
                    if origin or change.status == "updated":
                        self.remember(place, name, origin)

    def put_one(self, change: Change, place: _Place, server: Server) -> None:
        app, name, file = place.app, change.server, self.open(place)[1]
        entries, item = file.entries(app.root, app.listed), self.find(place, name)
        _check_name_is_free(app, name, entries)
        server = _keeping_tuning(server, _or_none(item.server) if item else None)
        entry = self.rendered(change, place, server, item and item.entry)
        is_ours = (app.root, name) in file.edits  # another app that shares the file came first
        if item and not is_ours and not _same(entry, item.entry) and not self.may_replace(item, entry):
            raise GetmcpError(f"a different server named {name!r} is already there", "Pass --force to replace it.")
        self.store_entry(change, item or _Installed(place, name, {}), entry)
        for prompt in server.inputs if app.prompts else ():
            if _text_in(prompt, "id") not in file.entries(app.inputs_root, "id"):
                self.store(change, file, app.inputs_root, "id", _text_in(prompt, "id"), prompt)
                change.status = "updated" if item else "added"
        if item and not item.is_enabled:
            change.notes.append(f"it is disabled; `getmcp enable {name}` turns it on")
        for problem, fix in _file_problems(app, file.document) if change.status in _WRITTEN else ():
            change.notes += [f"{problem.text}. {fix}"] if problem.is_error else []
        if change.status == "added" and (twin := _same_launch_as(app, name, entries)):
            change.notes.append(f"the same command or URL is already there as {twin!r}")

    def rendered(self, change: Change, place: _Place, server: Server, existing: Optional[_Object]) -> _Object:
        writer = _Writer(place.app, self.setting._replace(scope=place.scope), existing)
        try:
            entry = writer.entry(change.server, server)
        finally:
            self.secrets |= writer.secrets
        change.notes += writer.notes
        return entry

    def remember(self, place: _Place, name: str, origin: Optional[RegistryEntry]) -> None:
        if file := self.origins():
            file.set(_OWN_ROOT, "", _origin_key(place, name), origin and origin.to_dict())

    def update(self, item: _Installed, revise: Callable[[Server], Server]) -> Change:
        with self.change(item.place, item.name) as change:
            now = self.find(item.place, item.name) or item
            self.store_entry(change, now, self.rendered(change, item.place, revise(now.server()), now.entry))
        return change

    def remove(self, item: _Installed) -> None:
        with self.change(item.place, item.name) as change:
            self.secrets.update(self.flagged_secrets(item))
            self.store_entry(change, item, None)
            self.remember(item.place, item.name, None)

    # -- Applying

    def pending(self) -> list[_File]:
        """The files to write, each after those that it needs."""
        files = [file for file in self.files.values() if file.edits and not file.error]
        return sorted(files, key=lambda file: (file.is_optional, bool(file.needs)))

    def attempt(self, file: _File, step: Callable[[], None]) -> None:
        try:
            for needed in file.needs:
                if needed.error:
                    raise needed.error
            step()
        except GetmcpError as error:
            file.error = error
            for change in file.changes:
                if change.status in _WRITTEN:
                    self.fail(change, error)

    def prepare(self) -> None:
        """Make and check each file's new text. Nothing is written."""
        for file in self.pending():
            self.attempt(file, file.build)
            for change, edit in itertools.product(file.changes, file.edits.values()) if file.error else ():
                if edit.after and edit.name == change.server:
                    snippet = _assign({}, edit.root, _with_entries(None, edit.listed, {edit.name: edit.after}))
                    text = _serialized(_mask(snippet, self.secrets), file.format)
                    change.notes.append("The entry to paste:\n" + text)

    def write(self) -> None:
        for file in self.pending():
            if not file.is_optional or any(change.status != "failed" for change in self.changes):
                self.attempt(file, functools.partial(file.write, self.host))


# == Switches ==========================================================================================================


def _switched(app: _App, entry: _Object, on: bool) -> _Object:
    if not on:
        return {**entry, **dict(itertools.islice(app.switch.items(), 1))}
    # A switch that `disable` had to add stands last, and goes again. Any other is flipped where it is.
    added = {*[key for key, value in entry.items() if not isinstance(value, dict)][-1:]} - {*app.initial, *app.required}
    flipped = {key: not off for key, off in app.switch.items() if entry.get(key) is off}
    return {key: value for key, value in {**entry, **flipped}.items() if key not in flipped.keys() & added}


def _park(plan: _Plan, change: Change, item: _Installed, file: _File, shelf: _File) -> None:
    app, waiting = item.place.app, _dig(shelf.entries(_OWN_ROOT), (item.name, "entry"))
    is_other = waiting and not _same(waiting, item.entry)
    if is_other and not plan.may_replace(item._replace(entry=waiting), item.entry):
        raise GetmcpError(f"a different {item.name!r} is already disabled", "Pass --force to discard that one.")
    with _about(file.path):
        others = _with_entries(file.document.get(app.root), app.listed, {item.name: None})
        source, hunks = file.source(app.root, app.listed, item.name), file.document.edited({app.root: others})[1]
    parked = {"entry": item.entry, "source": source, "hunks": [*map(list, hunks)]}
    plan.store(change, shelf, _OWN_ROOT, "", item.name, parked)
    plan.store(change, file, app.root, app.listed, item.name, None)
    file.needs.append(shelf)
    change.notes.append(f"{app.name} has no off switch, so the entry waits in getmcp's config folder")
    if item.place.scope == "project":
        change.notes.append("whoever shares this file loses the entry too, if you commit it so")


def _unpark(plan: _Plan, change: Change, item: _Installed, file: _File, shelf: _File) -> None:
    parked = shelf.original(_OWN_ROOT, "", item.name)
    entry = _Verbatim(item.entry, parked.get("source", ""))
    if (item.place.app.root, item.name) not in file.edits:
        file.recall = [] if file.edits else [_Hunk(*hunk) for hunk in parked.get("hunks", ())]
    plan.store(change, file, item.place.app.root, item.place.app.listed, item.name, entry)
    plan.store(change, shelf, _OWN_ROOT, "", item.name, None)
    shelf.needs.append(file)


def _set_enabled(plan: _Plan, item: _Installed, on: bool) -> None:
    with plan.change(item.place, item.name) as change:
        if on == item.is_enabled:
            return
        if item.place.app.switch or item.place.role == "retired":
            plan.store_entry(change, item, _switched(item.place.app, item.entry, on))
        else:
            (_unpark if on else _park)(plan, change, item, plan.open(item.place)[1], plan.shelf(item.place))
        change.status = "updated"


def _stray_shelf(plan: _Plan, name: str) -> Optional[str]:
    """Any shelf that holds this name. They go by their file's path, so moving a project strands its own."""
    for path in _files_in(plan.shelves):
        if (file := _or_none(plan.own_file, path)) and name in (_or_none(file.entries, _OWN_ROOT) or ()):
            return path
    return None


# == History ===========================================================================================================

_HISTORY_COUNT, _HISTORY_BYTES = 50, 16 << 20
_DAMAGED = ("this history record is damaged", "Delete it to reach the ones before.")


def _history(host: Host) -> list[str]:
    """The paths of the records, newest first."""
    paths = _files_in(_own_path(host, "state", "history"))
    return [path for path in reversed(paths) if os.path.basename(path)[0].isdigit()]


def _prune_history(host: Host) -> None:
    total = 0
    for number, path in enumerate(_history(host)):
        with contextlib.suppress(OSError):
            total += os.stat(path).st_size
            if number and (number >= _HISTORY_COUNT or total > _HISTORY_BYTES):
                _delete(path)


def _journal(plan: _Plan, path: str, label: str, written: Optional[bytes]) -> bytes:
    files = plan.pending()
    changes = [vars(change) for change in plan.changes if change.status in _WRITTEN]
    record = {"version": 1, "command": label, "changes": changes, "files": [file.record() for file in files]}
    data = json.dumps(record).encode() if any(not file.is_optional for file in files) else b""
    try:
        if data and data != written:
            _write_own_file(path, data)
            _prune_history(plan.host)
        elif written and not data:
            _delete(path)
    except (GetmcpError, OSError) as error:
        plan.warnings.append(f"this change cannot be undone, because history was not saved: {error}")
    return data


def _apply(plan: _Plan, label: str) -> None:
    """Write the prepared files. History comes first, so that a run killed half-way can be undone too."""
    path = _own_path(plan.host, "state", "history", f"{time.time_ns():020}-{os.getpid()}.json")
    planned = _journal(plan, path, label, None)
    plan.write()
    _journal(plan, path, label, planned)
    for file in plan.pending():
        if file.stamp and file.stamp.links > 1:
            plan.warnings.append(f"{file.path} had other hard links, which still have the old content")


def _read_history(path: str) -> _Object:
    with _about(path):
        try:
            record = json.loads(_read_file(path)[0])
            _check_version(record)
            kinds = {"command": "text", "changes": "objects", "files": "objects"}
            _validate(record, kinds, required=list(kinds))
        except (ValueError, AttributeError):
            raise GetmcpError(*_DAMAGED) from None
    return dict(record)


def _plan_undo(plan: _Plan, path: str, force: bool) -> str:
    """Plan the reverse of a recorded command, and return its name. If any of its entries has changed since, raise."""
    record, order = _read_history(path), list[_File]()
    try:
        # Files are written in the reverse of the command's order, so that a parked entry is never in neither.
        for saved in reversed(record["files"]):
            with contextlib.suppress(*(GetmcpError,) if saved["optional"] else ()):
                file = plan.file(saved["path"], saved["format"], saved["private"])
                file.shares_lock, file.is_optional, file.vanishes = saved["lock"], saved["optional"], saved["created"]
                file.recall, file.needs = [_Hunk(*hunk) for hunk in saved["hunks"]], list(order)
                order += [] if file.is_optional else [file]
                for edit in saved["edits"]:
                    _reverse(file, edit, record["command"], force)
        for saved in record["changes"]:
            change = Change(saved["server"], saved["app"], saved["scope"], saved["path"])
            for file in [file for file in order if file.target == os.path.realpath(change.path)] or order:
                file.changes.append(change)
                if file.edits:
                    change.status = {"added": "removed", "removed": "added"}.get(saved["status"], "updated")
            plan.changes.append(change)
    except (KeyError, TypeError):
        raise GetmcpError(f"{path}: {_DAMAGED[0]}", _DAMAGED[1]) from None
    return str(record["command"])


def _reverse(file: _File, edit: _Object, command: str, force: bool) -> None:
    root, listed, name, before = tuple(edit["root"]), edit["listed"], edit["name"], edit["before"]
    now = file.entries(root, listed).get(name)
    if not (force or _same(now, edit["after"]) or _same(now, before)):
        message = f"{file.path}: {name!r} has changed since `{command}`, so nothing was undone"
        raise GetmcpError(message, "`getmcp undo --force` discards that later change too.")
    file.set(root, listed, name, _Verbatim(before, edit["source"]) if isinstance(before, dict) else before)


# == Network ===========================================================================================================

_MAX_REPLY = 16 << 20
_READ_SIZE = 1 << 16
_REDIRECTS = (301, 302, 303, 307, 308)
_MAX_REDIRECTS = 5
_RETRY_PAUSES = (0.5, 1.0, 2.0)  # seconds
_MAX_RETRY_AFTER = 10  # seconds
_URL_PUNCTUATION = "%/:=&?~#+!$,;'@()*[]"


class _Refused(GetmcpError):
    """An answer that is an HTTP error status or (status 0) a JSON-RPC error."""

    def __init__(self, message: str, hint: str = "", status: int = 0) -> None:
        super().__init__(message, hint)
        self.status = status


def _site_of(url: str) -> tuple[str, str, int]:
    """(scheme, host, port)."""
    from urllib.parse import urlsplit

    try:
        parts = urlsplit(url)
        usual_port = 443 if parts.scheme == "https" else 80
        return parts.scheme, parts.hostname or "", parts.port or usual_port
    except ValueError:
        raise GetmcpError("this is not a valid URL") from None


def _hostname_of(url: str) -> str:
    return _site_of(url)[1]


def _is_loopback(hostname: str) -> bool:
    return bool(_regex(r"localhost|::1|127(?:\.[0-9]{1,3}){3}").fullmatch(hostname))


@contextlib.contextmanager
def _network_errors(url: str) -> Iterator[None]:
    import http.client

    try:
        yield
    except (OSError, ValueError, http.client.HTTPException) as error:
        reason = getattr(error, "reason", None) or error
        hostname = _hostname_of(url)
        if "CERTIFICATE_VERIFY_FAILED" in f"{reason} {error}":
            hint = "If Python lacks CA certificates, set SSL_CERT_FILE (on macOS: run Install Certificates.command)."
            raise GetmcpError(f"cannot verify the certificate of {hostname} ({reason})", hint) from None
        if isinstance(error, ValueError):  # its text would quote the header
            raise GetmcpError(f"the address or a header for {hostname} is not valid", "Check the token.") from None
        hint = "Is it running?" if _is_loopback(hostname) else "Are you offline? Behind a proxy, set HTTPS_PROXY."
        raise GetmcpError(f"cannot reach {hostname}: {getattr(reason, 'strerror', None) or reason}", hint) from None


def _split_login(url: str) -> tuple[str, dict[str, str]]:
    """A URL, quoted and without its user:password@, and the header that carries those instead."""
    import base64
    from urllib.parse import quote, unquote_to_bytes, urlsplit

    parts = urlsplit(quote(url, safe=_URL_PUNCTUATION))
    login, at_sign, place = parts.netloc.rpartition("@")
    url = parts._replace(netloc=place).geturl()
    if not at_sign:
        return url, {}
    return url, {"Authorization": "Basic " + base64.b64encode(unquote_to_bytes(login)).decode()}


def _open_url(
    url: str,
    headers: Mapping[str, str],
    private: Mapping[str, str],
    timeout: float,
    method: str = "GET",
    body: Optional[bytes] = None,
    *,
    is_download: bool = False,
) -> Any:
    """One request, whatever its status. `private` headers never follow a redirect to another site.

    A download, which decides what gets installed, is also HTTPS-only and loses them at any redirect.
    """
    import urllib.parse
    import urllib.request

    first_site = _site_of(url)
    started_locally = _is_loopback(_hostname_of(url))
    for _ in range(1 + _MAX_REDIRECTS):
        scheme, hostname, _port = _site_of(url)
        is_local = _is_loopback(hostname)
        may_be_plain = not is_download or (is_local and started_locally)
        if scheme != "https" and not (scheme == "http" and may_be_plain):
            raise GetmcpError(f"{scheme}://{hostname} is not HTTPS", "Use https://; only loopback is exempt.")
        url, login = _split_login(url)
        private = {**login, **private}
        request = urllib.request.Request(url, body, method=method)
        for name, value in {"User-Agent": f"getmcp/{__version__}", **private, **headers}.items():
            request.add_header(name, _encode(value))
        opener = urllib.request.OpenerDirector()  # with no handler for redirects, errors or file: URLs
        opener.add_handler(urllib.request.ProxyHandler({} if is_local else None))
        opener.add_handler(urllib.request.HTTPSHandler() if scheme == "https" else urllib.request.HTTPHandler())
        with _network_errors(url):
            response = opener.open(request, timeout=timeout)
            if response.status not in _REDIRECTS or not response.headers.get("Location"):
                return response
            response.close()
            url = urllib.parse.urljoin(url, response.headers["Location"])
        if is_download or _site_of(url) != first_site:
            private = {}
    raise GetmcpError("too many redirects")


def _chunks(response: Any, seconds: float) -> Iterator[bytes]:
    """A reply's body as it arrives, within the cap and an overall deadline."""
    size = 0
    deadline = time.monotonic() + seconds
    with response, _network_errors(response.url):
        while chunk := response.read1(_READ_SIZE):
            size += len(chunk)
            if size > _MAX_REPLY:
                raise GetmcpError(f"the reply is larger than {_MAX_REPLY >> 20} MiB, which is getmcp's limit")
            if time.monotonic() > deadline:
                raise TimeoutError("timed out")
            yield chunk
        if response.length:
            raise ConnectionError("the reply broke off")


def _download(url: str, accept: str = "application/json", token: str = "") -> Optional[bytes]:
    """A document, or None if there is none at that address. A busy server is asked four times in all."""
    private = {"Authorization": f"Bearer {token}"} if token else {}
    pauses = list(_RETRY_PAUSES)
    while True:
        response = _open_url(url, {"Accept": accept}, private, timeout=20, is_download=True)
        if response.status in (404, 410) or "event-stream" in response.headers.get("Content-Type", ""):
            response.close()
            return None
        body = b"".join(_chunks(response, seconds=60))
        if response.status == 200:
            return body
        is_busy = response.status == 429 or response.status >= 500
        if not is_busy or not pauses:
            raise _download_refusal(url, response, body, token)
        pause = pauses.pop(0)
        asked = response.headers.get("Retry-After", "")
        time.sleep(min(int(asked), _MAX_RETRY_AFTER) if asked.isdecimal() else pause)


def _download_refusal(url: str, response: Any, body: bytes, token: str) -> _Refused:
    """The error for a status, in the server's own words if it gives any."""
    problem = _json_or_none(body)
    reasons = (_dig(problem, (key,)) for key in ("detail", "error", "title"))
    reason = next((text for text in reasons if text and isinstance(text, str)), response.reason)
    hint = "Check the address, or try again later."
    if response.status in (401, 403):
        hint = "A private registry takes GETMCP_REGISTRY and GETMCP_REGISTRY_TOKEN."
    message = f"{_hostname_of(url)} answered {response.status}: {_mask(reason, [token])[:300]}"
    return _Refused(message, hint, response.status)


# == Catalog ===========================================================================================================


@functools.cache
def _built_in() -> dict[str, _Object]:
    return {entry["id"]: entry for entry in map(json.loads, _CATALOG.strip().split("\n"))}


def _catalog() -> list[RegistryEntry]:
    return [RegistryEntry.from_dict(entry) for entry in _built_in().values()]


def _search(entries: Iterable[RegistryEntry], query: str) -> list[RegistryEntry]:
    """The entries that have every word of the query, an exact id first."""
    query = query.lower().strip()

    def has_every_word(entry: RegistryEntry) -> bool:
        fields = [entry.id, entry.name, entry.registry_name, entry.description, entry.author, *entry.categories]
        text = " ".join(filter(None, fields)).lower()
        return all(word in text for word in query.split())

    def closeness(entry: RegistryEntry) -> tuple[bool, ...]:
        is_exact = query in (entry.id, (entry.registry_name or "").lower())
        return is_exact, query in entry.id, query in entry.name.lower(), query in entry.categories

    return sorted(filter(has_every_word, entries), key=closeness, reverse=True)


def _package_name(word: str) -> str:
    """A package or image as written on a command line, without its version, extras or Docker Hub's host."""
    return _regex(r"(?<=.)(?:@|==|\[).*|:[^/]*$").sub("", word).removeprefix("docker.io/")


@functools.cache
def _alternatives_by_target() -> dict[str, RegistryEntry]:
    """The built-in alternatives, by the URL or the package that each one runs."""
    found = {}
    for entry in _catalog():
        for alternative in reversed(_ways(entry)):  # so that the default wins
            if not alternative.config:
                continue
            target = alternative.config.url or alternative.package or ""
            if target := target.partition("?")[0]:
                found[target] = alternative
    return found


def _catalog_way(server: Server) -> Optional[RegistryEntry]:
    """The built-in alternative that an installed server looks like."""
    known = _alternatives_by_target()
    url = (server.url or "").partition("?")[0]
    for target in (url, *map(_package_name, server.args)):
        if target in known:
            return known[target]
    return None


def _deprecation(alternative: RegistryEntry) -> str:
    return f"{alternative.package or _full_name(alternative)} is deprecated. {alternative.deprecated}"


# == Records ===========================================================================================================

_OFFICIAL_REGISTRY = "https://registry.modelcontextprotocol.io"
_STATUS_KEY = "io.modelcontextprotocol.registry/official"
_ENTRY_KEY = "local.getmcp/entry"  # in a record's _meta, which is the registry's to fill and not the publisher's
_SNAKE_CASE = {"version_detail", "registry_type", "registry_name", "transport_type", "is_required", "is_secret"}
_TOO_OLD = "its record has the snake_case shape from before 2025-09-16; ask its publisher for a current one"
_PLACEHOLDER = r"\$?\{\{?([A-Za-z_][\w.:-]*)\}\}?"
_LEADING_HOME = r"^(?:~|\$\{HOME\}|\$HOME)(?=/|$)"
_INPUT_FORMATS = {"filepath": "path", "number": "number", "boolean": "boolean"}
_PREFERENCE = ("http", "npm", "pypi", "oci", "nuget", "sse")


class _Launcher(NamedTuple):
    """The command that fetches and runs one kind of package."""

    runtime: str
    words: tuple[str, ...]  # the command, and the options that always come first
    identifier: str  # what a package's name looks like
    index_option: str = ""
    after: tuple[str, ...] = ()  # options that follow the package
    switches: tuple[str, ...] = ()  # other spellings of `words`, which publishers repeat


_LAUNCHERS = {
    "npm": _Launcher("node", ("npx", "-y"), r"(?:@\w[\w.~-]*/)?\w[\w.~-]*", "--registry", switches=("--yes",)),
    "pypi": _Launcher("python", ("uvx",), r"\w[\w.-]*(?:\[[\w,-]+\])?", "--index-url"),
    "oci": _Launcher("docker", ("docker", "run", "-i", "--rm"), r"\w[\w.:/@-]*", switches=("--interactive", "-it")),
    "nuget": _Launcher("dotnet", ("dnx",), r"\w[\w.-]*", "--source", after=("--yes",)),
}
_PACKAGE_OPTIONS = ("--from", "--package")  # after these, the next bare word names a program and not a package
_VALUE_OPTIONS = (*_PACKAGE_OPTIONS, "--with", "--python", "--registry", "--index-url", "-p", "-m")
_DOCKER_SWITCHES = ("--init", "-t", "--tty", "-d", "--privileged", "--read-only", "-q")  # the others take values


def _default_in(spec: Any) -> Optional[str]:
    """The default that a record gives, unless it is itself a blank to fill in."""
    default = _text_in(spec, "default")
    rest = _regex(_LEADING_HOME).sub("", default)
    if not default or _regex(_PLACEHOLDER).search(rest):
        return None
    return default if rest == default else "${userHome}" + rest


def _input_from(label: str, spec: Any) -> Input:
    kind = _text_in(spec, "format")
    choices = _dig(spec, ("choices",))
    looks_secret = _is_secret_name(label) and kind in ("", "string")
    return Input(
        _variable_name(label),
        description=_text_in(spec, "description"),
        secret=_dig(spec, ("isSecret",)) is True or looks_secret,
        required=_dig(spec, ("isRequired",)) is True,
        default=_default_in(spec),
        repeated=_dig(spec, ("isRepeated",)) is True,
        format=_INPUT_FORMATS.get(kind),
        choices=choices if _list_of(_is_text)(choices) else [],
    )


class _Questions:
    """Collects the inputs of one package or remote while its config is put together.

    A spec is server.json's description of a variable, a header or an argument. `settled` holds fields of Input
    that follow from where the spec stands. Specs of one name share an input, unless one `is_new`.
    """

    def __init__(self) -> None:
        self.inputs: dict[str, Input] = {}
        self.warnings: list[str] = []

    def is_taken(self, item: Input, *, is_new: bool) -> bool:
        """Whether an input's name already means something else."""
        if item.name in _FOLDER_VARIABLES:
            return True
        if item.name not in self.inputs:
            return False
        return is_new or item.default not in (None, self.inputs[item.name].default)

    def ask(self, label: str, spec: Any, *, is_new: bool = False, **settled: Any) -> str:
        """A reference to the input for a spec."""
        item = _input_from(label, spec)
        while self.is_taken(item, is_new=is_new):
            item.name += "_2"
        item = self.inputs.setdefault(item.name, item)
        for key, value in settled.items():
            setattr(item, key, getattr(item, key) or value)
        return _refer(item.name)

    def template(self, text: str, spec: Any, **settled: Any) -> str:
        """Text whose every {placeholder}, declared or not, is an input. Nothing else in it is a reference."""
        undeclared = {"description": _text_in(spec, "description")}
        first, *pieces = _regex(_PLACEHOLDER).split(text)
        result = _escape(first)
        for name, literal in zip(pieces[::2], pieces[1::2]):
            variable = _dig(spec, ("variables", name)) or undeclared
            result += self.ask(name, variable, **settled) + _escape(literal)
        return result

    def value(self, label: str, spec: _Object, *, is_new: bool = False, **settled: Any) -> str:
        text = _text_in(spec, "value")
        if not text:
            return self.ask(label, spec, is_new=is_new, **settled)
        return self.template(
            text,
            spec,
            required=spec.get("isRequired") is True,
            repeated=spec.get("isRepeated") is True,
            secret=spec.get("isSecret") is True or _is_secret_name(label),
            **settled,
        )

    def pairs(self, specs: list[_Object], valid_name: str) -> dict[str, str]:
        """Variables or headers."""
        pairs = {}
        for spec in specs:
            name = _text_in(spec, "name")
            text = _text_in(spec, "value")
            if not _regex(valid_name).fullmatch(name):
                self.warnings.append(f"The publisher's variable or header {name!r} has no valid name and is left out.")
                continue
            if name.lower() == "authorization" and not text:
                whole = " (the whole header; it usually starts with 'Bearer ')"
                spec = {**spec, "description": (_text_in(spec, "description") + whole).strip()}
            # A header's undeclared {placeholder} is nearly always a key.
            if valid_name == _HEADER_NAME and "{" in text and not spec.get("variables"):
                spec = {**spec, "isSecret": True}
            pairs[name] = self.value(name, spec)
        return pairs

    def argument(self, spec: _Object, *, of_launcher: bool) -> list[str]:
        name = _text_in(spec, "name")
        if not name or spec.get("type") == "positional":
            label = _text_in(spec, "valueHint") or name or "argument"
            return [self.value(label, spec, is_new=True)]
        flag = _escape(name)
        takes_value = any(_text_in(spec, key) for key in ("value", "default", "valueHint"))
        if not name.startswith("-"):
            self.warnings.append(f"The publisher's option {name!r} has no dashes; it is passed on as written.")
        elif of_launcher and not takes_value:
            return [flag]
        return [flag, self.value(name, spec, is_new=True, flag=flag)]

    def alternative(self, config: Server, **fields: Any) -> _Object:
        used = _variables(config)
        inputs = [item.to_dict() for item in self.inputs.values() if item.name in used]
        return {"config": config.to_dict(), "inputs": inputs, "setup": " ".join(self.warnings) or None, **fields}


def _remote_alternative(remote: _Object) -> _Object:
    transport = _text_in(remote, "type")
    if transport not in ("streamable-http", "sse", "http"):
        raise GetmcpError(f"its transport {transport!r} is unknown")
    questions = _Questions()
    url = questions.template(_text_in(remote, "url"), remote, required=True)
    headers = questions.pairs(_objects_in(remote, "headers"), _HEADER_NAME)
    return questions.alternative(Server(url=url, transport=transport, headers=headers))


def _pinned_package(package: _Object, kind: str, base: str) -> tuple[str, str]:
    """A package's identifier, and its spelling with the published version."""
    identifier = _regex(r":\$?\{\w+\}$").sub("", _text_in(package, "identifier"))  # a tag filled in on release
    version = _text_in(package, "version")
    if version == "latest" or _regex(_PLACEHOLDER).search(version):
        version = ""
    if not _regex("(?a)" + _LAUNCHERS[kind].identifier).fullmatch(identifier):
        raise GetmcpError(f"{identifier!r} is not a valid {kind} name")
    if version and not _regex(r"(?a)\w[\w.+!-]*").fullmatch(version):
        raise GetmcpError(f"{version!r} is not an exact version")
    if kind == "oci":
        return _pinned_image(identifier, version, base)
    return identifier, f"{identifier}@{version}" if version else identifier


def _pinned_image(image: str, version: str, base: str) -> tuple[str, str]:
    folders, _, name = image.rpartition("/")
    names_its_site = "." in folders.partition("/")[0]
    site = base.partition("://")[2].strip("/")
    if site and not names_its_site:
        image = f"{site}/{image}"
    has_tag = ":" in name
    return image, f"{image}:{version}" if version and not has_tag else image


def _split_launch(launcher: _Launcher, groups: list[list[str]], identifier: str) -> tuple[list[str], list[str]]:
    """Runtime arguments, split into the launcher's own and what belongs after the package.

    A bare word among the former would be taken for the package, and so run a different one.
    A group is one argument of the record: a word, or an option with its value.
    """

    def is_package(group: list[str]) -> bool:
        return _package_name(group[0]) == _package_name(identifier)

    def is_value_of(option: str, rest: list[list[str]]) -> bool:
        """Whether the next group is the value of an option that was given without one."""
        if not rest or "=" in option or rest[0][0].startswith("-"):
            return False
        if option in _VALUE_OPTIONS:
            return True
        if is_package(rest[0]):
            return False
        if launcher.runtime == "docker":
            return option not in _DOCKER_SWITCHES
        return any(map(is_package, rest))

    ours: list[str] = []
    rest = list(groups)
    while rest:
        group = rest.pop(0)
        word = group[0]
        if is_package(group):
            return ours, list(itertools.chain(group[1:], *rest))
        if word in launcher.words or word in launcher.switches:
            continue
        if not word.startswith("-"):
            if any(map(is_package, rest)):
                continue
            return ours, list(itertools.chain(group, *rest))
        if len(group) == 1 and is_value_of(word, rest):
            group = group + rest.pop(0)
        if word == "-m" and launcher.runtime == "python":  # "python -m module" means nothing to uvx
            continue
        ours += group
    return ours, []


def _check_package(package: _Object, kind: str, base: str) -> None:
    if kind not in _LAUNCHERS:
        reason = "an mcpb bundle has to be downloaded and unpacked" if kind == "mcpb" else f"{kind!r} has no launcher"
        raise GetmcpError(f"{reason}; install it as its publisher describes, then use `getmcp add NAME -- COMMAND`")
    if _text_in(package.get("transport"), "type") not in ("", "stdio"):
        raise GetmcpError("the package serves HTTP, not stdio; start it yourself, then use `getmcp add NAME --url URL`")
    if base and not _regex(r"https?://[\w.:/@%~-]+").fullmatch(base):
        raise GetmcpError("its registryBaseUrl is not a plain URL")


def _index_options(kind: str, base: str) -> list[str]:
    option = _LAUNCHERS[kind].index_option
    if not base or not option:
        return []
    has_path = "/" in base.partition("://")[2].strip("/")
    if kind == "pypi" and not has_path:
        base = base.rstrip("/") + "/simple"  # publishers give the site, and uv wants the index
    return [option, base]


def _package_position(options: list[str]) -> Optional[int]:
    """Where the value of --from or --package is."""
    for at, word in enumerate(options[:-1]):
        if word in _PACKAGE_OPTIONS:
            return at + 1
    return None


def _pinned_option(value: str, kind: str, identifier: str, pinned: str) -> str:
    """The value of --from or --package, with the version if it names the package and has none."""
    has_extras = value.startswith(identifier + "[") and value.endswith("]")
    if value != identifier and not has_extras:
        return value
    version = pinned.removeprefix(identifier)
    return value + (version.replace("@", "==") if kind == "pypi" else version)


def _package_alternative(package: _Object, *, is_official: bool) -> _Object:
    kind = _text_in(package, "registryType")
    base = _text_in(package, "registryBaseUrl")
    _check_package(package, kind, base)
    launcher = _LAUNCHERS[kind]
    identifier, program = _pinned_package(package, kind, base)

    questions = _Questions()
    env = questions.pairs(_objects_in(package, "environmentVariables"), r"(?a)[A-Za-z_][\w.-]*")
    groups = [questions.argument(spec, of_launcher=True) for spec in _objects_in(package, "runtimeArguments")]
    before, after = _split_launch(launcher, groups, identifier)
    if kind == "oci":
        before = _docker_options(questions, before, env)
    elif at := _package_position(before):
        before[at] = _pinned_option(before[at], kind, identifier, program)
        if after and not after[0].startswith("-"):
            program = after.pop(0)
        else:
            program = _package_name(identifier).split("/")[-1]
    for spec in _objects_in(package, "packageArguments"):
        after += questions.argument(spec, of_launcher=False)

    command, *args = launcher.words
    index = [] if is_official else _index_options(kind, base)
    if launcher.after:
        args += before + [program, *launcher.after] + index
        if after:
            args.append("--")
    else:
        args += before + index + [program]
    config = Server(command, args + after, env)
    return questions.alternative(config, package=identifier, runtime=launcher.runtime)


def _docker_options(questions: _Questions, options: list[str], env: dict[str, str]) -> list[str]:
    """Pass each variable into the container by name, so that no secret is in an argument. Secrets move to `env`."""
    secrets = {item.name for item in questions.inputs.values() if item.secret}
    result: list[str] = []
    for word in options:
        name, _, value = word.partition("=")
        sets_variable = result and result[-1] in ("-e", "--env")
        if sets_variable and secrets.intersection(_names_in([value])):
            env[name] = value
            result.append(name)
        else:
            result.append(word)
    for name in env:
        if name not in result:
            result += ["-e", name]
    return result


def _local_name(full_name: str) -> str:
    """A short name that says which server it is: io.github.acme/mcp-server becomes acme."""
    namespace, _, short = full_name.lower().rpartition("/")
    owners = namespace.split(".")[1:] or [namespace]  # without the io or com
    for candidate in (short, *reversed(owners)):
        words = [word for word in _regex(r"[a-z0-9]+").findall(candidate) if word not in ("mcp", "server", "mcpserver")]
        if words:
            return "-".join(words)[:60].strip("-")
    return "unnamed"


def _document_of(record: Any) -> _Object:
    document = record["server"] if isinstance(_dig(record, ("server",)), dict) else record
    if not _text_in(document, "name"):
        raise GetmcpError("a server record has no name")
    return dict(document)


def _status_of(record: _Object) -> _Object:
    status = {"status": _text_in(record, "status") or "active"}
    official = _dig(record, ("_meta", _STATUS_KEY))
    if isinstance(official, dict):
        status.update(official)
    return status


def _is_deleted(record: _Object) -> bool:
    return bool(_status_of(record)["status"] == "deleted")


def _alternative_of(part: _Object, *, is_remote: bool, is_official: bool) -> tuple[str, _Object]:
    """The kind of a remote or a package, and it as an alternative."""
    if is_remote:
        kind = "sse" if part.get("type") == "sse" else "http"
    else:
        kind = _text_in(part, "registryType")
    try:
        if any(header.keys() & _SNAKE_CASE for header in _objects_in(part, "headers")):  # current records have a few
            raise GetmcpError(_TOO_OLD)
        if is_remote:
            return kind, _remote_alternative(part)
        return kind, _package_alternative(part, is_official=is_official)
    except GetmcpError as error:
        return _variable_name(kind or "package").lower(), {"unavailable": error.message}


def _alternatives_of(document: _Object, *, is_official: bool) -> dict[str, _Object]:
    """Each package and remote as an alternative, the preferred one first."""
    remotes = _objects_in(document, "remotes")
    packages = _objects_in(document, "packages")
    parts = [document, *remotes, *packages]
    if any(part.keys() & _SNAKE_CASE for part in parts):
        return {"default": {"unavailable": _TOO_OLD}}
    if not remotes and not packages:
        return {"default": {"unavailable": "its record lists no package and no remote; see its repository"}}

    def rank(pair: tuple[str, _Object]) -> tuple[bool, int]:
        kind, alternative = pair
        preference = _PREFERENCE.index(kind) if kind in _PREFERENCE else len(_PREFERENCE)
        return "unavailable" in alternative, preference

    found = [_alternative_of(part, is_remote=True, is_official=is_official) for part in remotes]
    found += [_alternative_of(part, is_remote=False, is_official=is_official) for part in packages]
    alternatives = {}
    counts: dict[str, int] = {}
    for kind, alternative in sorted(found, key=rank):
        counts[kind] = counts.get(kind, 0) + 1
        via = kind if counts[kind] == 1 else f"{kind}-{counts[kind]}"
        alternatives[via] = alternative
    return alternatives


def _facts_of(document: _Object) -> _Object:
    """The fields of an entry that say what the server is."""
    name = _text_in(document, "name")
    author, _, short = name.rpartition("/")
    facts = {
        "id": _local_name(name),
        "name": _text_in(document, "title").strip() or short.strip() or "-",
        "description": _text_in(document, "description").strip() or "(no description)",
        "author": author,
    }
    links = {"repository": _text_in(document.get("repository"), "url"), "homepage": _text_in(document, "websiteUrl")}
    facts.update({key: link for key, link in links.items() if _is_link(link)})
    return facts


def _entry_of(record: _Object, registry: str, *, is_registrys: bool = True) -> RegistryEntry:
    """A registry's record, or a publisher's own server.json or card, as an entry."""
    document = _document_of(record)
    status = _status_of(record)
    reason = _text_in(status, "statusMessage")
    listing = {"registry": _mask(registry), "registryName": _text_in(document, "name")}
    if status["status"] == "deleted":
        because = f" ({reason})" if reason else ""
        alternatives = {"default": {"unavailable": f"it was deleted from the registry{because}"}}
    else:
        ours = _dig(record, ("_meta", _ENTRY_KEY))
        if is_registrys and "server" in record and isinstance(ours, dict):
            with contextlib.suppress(GetmcpError):
                return RegistryEntry.from_dict({**ours, **listing})
        alternatives = _alternatives_of(document, is_official=registry == _OFFICIAL_REGISTRY)

    shared = {"version": _text_in(document, "version") or None}
    if status["status"] == "deprecated":
        shared["deprecated"] = reason or "Its publisher has deprecated this version."
    others = {via: {**alternative, **shared} for via, alternative in alternatives.items()}
    via = next(iter(others))
    default = others.pop(via)
    return RegistryEntry.from_dict({**_facts_of(document), **listing, **default, "via": via, "alternatives": others})


# == Registries ========================================================================================================

_CARD_TYPE = "application/mcp-server-card+json"
_WELL_KNOWN_CARD_PATHS = (
    "/.well-known/ai-catalog.json",
    # Those of earlier drafts:
    "/.well-known/mcp/server-card.json",
    "/.well-known/mcp/server-card",
    "/.well-known/mcp-server-card",
)
_MAX_CARDS = 50
_MAX_REGISTRY_PAGES = 1000
_FULL_NAME = r"[A-Za-z0-9][A-Za-z0-9.-]*/[A-Za-z0-9._-]+(?:@\S+)?"  # namespace/name[@version]


def _is_record(data: Any) -> bool:
    document = _dig(data, ("server",)) or data
    return "/" in _text_in(document, "name") and not document.keys() & {"command", "url", "mcpServers", "cmd"}


def _records_in(data: Any) -> list[_Object]:
    """The records in a document: one, a list, or a page of the API."""
    if not isinstance(data, list):
        data = _objects_in(data, "servers") or [data]
    return [item for item in data if _is_record(item)]


def _latest(records: Iterable[_Object]) -> list[_Object]:
    """One record for each name: the one marked latest, or else the highest version."""

    def rank(record: _Object) -> tuple[Any, ...]:
        release, _, prerelease = _text_in(_document_of(record), "version").partition("-")
        numbers = [int(number) for number in _regex(r"[0-9]{1,20}").findall(release)]
        is_marked = _status_of(record).get("isLatest") is True
        return not _is_deleted(record), is_marked, numbers, not prerelease

    best = {_document_of(record)["name"]: record for record in sorted(records, key=rank)}
    return list(best.values())


def _own_format(data: Any, registry: str) -> list[RegistryEntry]:
    """The entries of a file like registry.json."""
    _check_version(data)
    _validate(data if isinstance(data, dict) else {}, {"servers": "objects"}, required=("servers",))
    entries: dict[str, RegistryEntry] = {}
    for number, item in enumerate(data["servers"]):
        with _about(f"servers[{number}]"):
            entry = RegistryEntry.from_dict({**item, "registry": registry, "registryName": None})
            if entry.id in entries:
                raise GetmcpError(f"id {entry.id!r} appears twice")
            entries[entry.id] = entry
    return list(entries.values())


def _api_base(url: str) -> str:
    return _regex(r"(?:/v0\.1(?:/servers)?)?/*$").sub("", url.strip())


class _Registry:
    """A list of servers that the user named. Its address is an API's base URL, or the path or URL of a file.

    An API holds records. A file holds either records, or entries in getmcp's own format.
    """

    def __init__(self, host: Host, address: str) -> None:
        self.is_remote = "://" in address
        self.address = _api_base(address) if self.is_remote else _absolute(host, address)
        self.is_api = self.is_remote and not self.address.endswith(".json")
        is_configured = _api_base(host.environ.get("GETMCP_REGISTRY", "")) == self.address
        self.token = host.environ.get("GETMCP_REGISTRY_TOKEN", "").strip() if is_configured else ""

    @functools.cached_property
    def content(self) -> tuple[list[RegistryEntry], list[_Object]]:
        """A file's entries in our own format, and its records."""
        with _about(_mask(self.address)):
            raw = _download(self.address, token=self.token) if self.is_remote else _read_file(self.address)[0]
            if not raw:
                raise GetmcpError("there is no registry here", "--registry takes a file or an API's base URL.")
            lines = [_json_or_none(line) for line in raw.splitlines() if line.strip()]
            is_json_lines = len(lines) > 1 and all(map(_is_object, lines))
            data = lines if is_json_lines else _Document(_text_of(raw)[0], "json").get()
            if records := _records_in(data):
                return [], records
            return _own_format(data, _mask(self.address)), []

    def own_entries(self) -> list[RegistryEntry]:
        return [] if self.is_api else self.content[0]

    def get(self, path: str) -> Any:
        raw = _download(f"{self.address}/v0.1/servers{path}", token=self.token)
        if raw is None:
            return None
        data = _json_or_none(raw)
        if not isinstance(data, dict):
            raise GetmcpError(f"{_mask(self.address)} does not answer as an MCP registry", "Check the address.")
        return data

    def records(self, search: str = "", progress: Callable[[str], None] = lambda text: None) -> list[_Object]:
        if not self.is_api:
            return self.content[1]
        from urllib.parse import urlencode

        records: list[_Object] = []
        cursor = ""
        seen: set[str] = set()
        while cursor not in seen and len(seen) < _MAX_REGISTRY_PAGES:
            seen.add(cursor)
            page = self.get("?" + urlencode(_compact(limit="100", version="latest", search=search, cursor=cursor)))
            if page is None:
                raise GetmcpError(f"{_mask(self.address)} has no /v0.1/servers", "Give the registry's base URL.")
            records += _records_in(page)
            progress(f"{_hostname_of(self.address)}: {_count(len(records), 'server')} so far")
            metadata = page.get("metadata")
            cursor = _text_in(metadata, "nextCursor") or _text_in(metadata, "next_cursor")
            if not cursor:
                return records
        raise GetmcpError(f"{_mask(self.address)} keeps sending more pages", "Narrow the search.")

    def entries_of(self, records: Sequence[_Object]) -> list[RegistryEntry]:
        live = [record for record in _latest(records) if not _is_deleted(record)]
        own = [entry for entry in self.own_entries() if entry.id not in _built_in()]
        return own + sorted((_entry_of(record, self.address) for record in live), key=_full_name)

    def find(self, word: str) -> Optional[RegistryEntry]:
        """The entry for an id, or for namespace/name[@version]. Never a near match."""
        from urllib.parse import quote

        name, _, version = word.partition("@")
        if "/" not in name:
            return next((entry for entry in self.own_entries() if entry.id == word), None)
        version = version or "latest"
        if self.is_api:
            records = _records_in(self.get(f"/{quote(name, safe='')}/versions/{quote(version, safe='')}"))
        else:
            records = self.records()
        records = [record for record in records if _document_of(record)["name"] == name]
        if version != "latest":
            records = [record for record in records if _document_of(record).get("version") == version]
        return _entry_of(_latest(records)[0], self.address) if records else None


def _find_entry(host: Host, word: str, registries: Sequence[_Registry] = ()) -> RegistryEntry:
    """The entry that a word names. Only a full name is looked up in the official registry."""
    if word in _built_in():
        return RegistryEntry.from_dict(_built_in()[word])
    is_full_name = _regex(_FULL_NAME).fullmatch(word)
    if is_full_name and not registries:
        registries = [_Registry(host, _OFFICIAL_REGISTRY)]
    if is_full_name or "/" not in word:
        for registry in registries:
            if entry := registry.find(word):
                return entry
    if is_full_name:
        where = " or ".join(_mask(registry.address) for registry in registries)
        raise GetmcpError(f"{word} is not in {where}, or was deleted", "Try `getmcp list --online --search WORD`.")
    known = list(_built_in())
    for registry in registries:
        if not registry.is_remote:
            known += map(_full_name, registry.entries_of(registry.records()))
    hint = "`getmcp list` shows the catalog. For a command of your own: getmcp add NAME -- COMMAND"
    raise GetmcpError(f"no server has the id {word!r}", _suggestion(word, known, hint))


def _fetch_card(address: str) -> Any:
    with contextlib.suppress(_Refused):
        return _json_or_none(_download(address, f"{_CARD_TYPE}, application/ai-catalog+json") or "")


def _cards_in(address: str) -> list[Any]:
    """What may be cards at one address: the document itself, or those that it lists."""
    from urllib.parse import urljoin

    data = _fetch_card(address)
    if endpoint := _text_in(_dig(data, ("transport",)), "endpoint"):  # an early draft's shape
        remote = {"type": _text_in(data["transport"], "type"), "url": urljoin(address, endpoint)}
        name = f"{_hostname_of(address)}/{_text_in(data.get('serverInfo'), 'name')}"
        return [{**data, "name": name, "remotes": [remote]}]
    listed = [item for item in _objects_in(data, "entries") if item.get("type") == _CARD_TYPE]
    if not listed:
        return [data]
    return [item.get("data") or _fetch_card(urljoin(address, _text_in(item, "url"))) for item in listed[:_MAX_CARDS]]


def _cards_at(url: str) -> list[RegistryEntry]:
    """The server cards that a site or an MCP endpoint publishes."""
    from urllib.parse import urljoin

    beside = url.partition("?")[0].rstrip("/") + "/server-card"
    well_known = [urljoin(url, path) for path in _WELL_KNOWN_CARD_PATHS]
    for address in (beside, *well_known):
        if cards := _records_in(_cards_in(address)):
            return [_entry_of(card, url, is_registrys=False) for card in cards]
    return []


# == Sources ===========================================================================================================

_FOREIGN_REFERENCE = rf"\$?\{{env:({_VARIABLE})\}}|\$\{{\{{ *secrets\.({_VARIABLE}) *\}}\}}"


class _Source:
    """Servers read from somewhere else."""

    def __init__(self, label: str, wanted: Sequence[str] = ()) -> None:
        self.label, self.wanted = label, wanted  # with `wanted` names, a fault in another entry does not matter
        self.servers: dict[str, Server] = {}  # a bare entry is named ""
        self.entries: list[RegistryEntry] = []  # from server.json or cards
        self.held_back: dict[str, str] = {}  # name -> why it is taken only when asked for by name
        self.scopes: dict[str, str] = {}  # name -> the scope that an app has it in
        self.apps: list[str] = []
        self.notes: list[str] = []
        self.is_foreign = False  # someone else may have written it, so its use of variables needs a yes

    def take_manifest(self, data: _Object) -> None:
        manifest = Manifest.from_dict(data)
        self.servers, self.apps, self.is_foreign = manifest.mcp_servers, manifest.apps, True
        for name, server in self.servers.items():
            if strays := [key for key in server.unknown if key != "type"]:
                self.notes.append(f'{name}: no app gets {", ".join(strays)}; an app\'s own keys go under "extras"')

    def named_apps(self, apps: Sequence[_App]) -> list[_App]:
        try:
            return _named_apps(apps, self.apps)
        except _UsageError as error:  # the fault is the file's, not the command line's
            raise GetmcpError(f"{self.label}: apps: {error.message}", error.hint) from None

    def take(self, app: _App, entry: _Object, name: str, prompts: Mapping[str, Any]) -> None:
        """Add an app's entry. Of its other keys only those in `own` travel, so auto-approval never does."""
        server = _read_entry(app, entry).server
        extras = {key: entry[key] for key in app.own if key in entry}
        asked = (found.removeprefix("input:") for found in _names_in(_texts(server)) if found.startswith("input:"))
        inputs = [prompts.get(id) or {"type": "promptString", "id": id} for id in asked]
        server = replace(server, extras={app.id: extras} if extras else {}, inputs=inputs)
        known = {*_owned_keys(app), *extras, *app.switch, "name"}
        if left := [key for key, value in _flatten(app, entry).items() if value and key not in known]:
            self.notes.append(f"{name or 'the server'}: not carried over: {', '.join(map(str, left))}")
        first = self.servers.setdefault(name, server)
        if first is server and not _is_enabled(app, entry):
            self.held_back[name] = "is disabled"
        elif first is not server and _launch_of(first) != _launch_of(server):
            self.notes.append(f"{name}: {app.name} has another definition, which was left out")
        elif first is not server:
            first.extras = {**server.extras, **first.extras}
            self.servers[name] = _keeping_tuning(first, server)


def _launch_of(server: Server) -> tuple[Any, ...]:
    """What makes a server this one and not another."""
    return server.command, server.args, server.url, server.env, server.headers


def _canonical_references(text: str) -> str:
    """Text with every app's references in the canonical spelling."""
    return _regex(_FOREIGN_REFERENCE).sub(lambda found: _refer(found[1] or found[2]), text)


def _in_any_dialect(app: _App, entry: _Object) -> tuple[_App, _Object]:
    """An app and an entry to read it by, widened to every key and reference that a README might use."""
    keys = {"type": "transport|transportType", "description": "description"}
    for name in (*_EVERYWHERE, "allowTools", "denyTools"):
        spellings = [name, *(key for key, meant in _known_keys().items() if meant == name)]
        keys[name] = "|".join(key for key in spellings if "Tools" not in name or not _is_object(entry.get(key)))
    # Apps disagree on the unit of "timeout", but none means less than a second.
    is_small = _is_positive(entry.get("timeout")) and entry["timeout"] < 1000
    timeout = app.timeout if app.timeout and app.timeout.key in entry.keys() - {"timeout"} else None
    widened = app._replace(
        keys={**app.keys, **keys},
        types=_TAGGED,
        bare_url="http" if app.types.keys() == {"stdio", "http"} else "",
        command_list=app.command_list or "whole",
        nest=app.nest if app.nest[0] else _NESTED_TRANSPORT,
        always_nests=False,
        timeout=timeout or _Timeout("timeout", 1000 if is_small else 1),
        switch={**_DISABLED, **_ENABLED},
        every_tool=["*"] if app.every_tool is None else app.every_tool,
        reference="${%s}",
        expands=_EVERYWHERE,
        folders=_FOLDER_VARIABLES,
        prompts=True,
    )
    return widened, _map_leaves(entry, lambda leaf: _canonical_references(leaf) if isinstance(leaf, str) else leaf)


def _looks_like_server(value: Any) -> bool:
    inner = _dig(value, ("transport",))
    return isinstance(value, dict) and _connects(inner if isinstance(inner, dict) else value)


def _server_roots(apps: Sequence[_App] = _APPS) -> dict[tuple[_KeyPath, str], _App]:
    """Every root under which some app keeps servers, and the app that stands for it. The deepest comes first."""
    forms = [app._replace(**columns) for app in apps for columns in ({}, *app.forms.values())]
    roots = {(app.root, app.listed): app for app in reversed(forms)}
    return dict(sorted(roots.items(), key=lambda pair: -len(pair[0][0])))


def _servers_under(data: Any, root: _KeyPath, listed: str) -> _Object:
    found = _dig(data, root)
    if not isinstance(found, list if listed else dict):
        return {}
    return {_text_in(item, listed): item for item in found} if isinstance(found, list) else found


def _entries_in(data: Any) -> tuple[_App, _Object]:
    """The entries in any app's config or in a part of one, and the app whose shape they have."""
    roots = _server_roots()
    for (root, listed), app in roots.items():
        entries = _servers_under(data, root, listed)
        if any(map(_is_object, entries.values())):
            return app, {name: entry for name, entry in entries.items() if not app.mixed or _is_server(app, entry)}
    items = data if isinstance(data, list) else [data] if _looks_like_server(data) else None
    entries = {_text_in(item, "name"): item for item in items} if items else data if isinstance(data, dict) else {}
    entries = {name: entry for name, entry in entries.items() if _looks_like_server(entry)}
    keys = {key for entry in entries.values() for key in entry}
    return max(roots.values(), key=lambda app: len(keys & {*_owned_keys(app), *app.own})), entries


def _read_config(source: _Source, data: Any) -> None:
    if isinstance(_dig(data, ("mcpServers",)), dict) and type(data.get("version")) is int:
        source.take_manifest(data)
        return
    app, entries = _entries_in(data)
    prompts = _servers_under(data, app.inputs_root, "id")
    for name, entry in entries.items():
        try:
            with _about(str(name) or "the entry"):
                if not isinstance(entry, dict):
                    raise GetmcpError("must be an object")
                source.take(*_in_any_dialect(app, entry), name and _check_name(name), prompts)
        except GetmcpError:
            if not (name and source.wanted) or name in source.wanted:
                raise


def _guess_format(text: str) -> str:
    code = _regex(r"(?m)^\s*#.*$").sub("", text).lstrip()
    if _regex(r"""\[\[?[\w"'][^\n,]*\]\s*(?:#.*)?\n|[\w.-]+ *=""").match(code):
        return "toml"
    return "json" if code.startswith(("{", "[", '"', "/", ",")) else "yaml"


def _read_text(source: _Source, text: str, format: str = "") -> None:
    """Read a config as a README shows it: perhaps a fragment, perhaps in one of several code fences."""
    fences = _regex(r"(?ms)^[ \t]*(```|~~~)[^\n]*\n(.*?)(?:^[ \t]*\1|\Z)").finditer(text)
    blocks = ["\n" * text.count("\n", 0, fence.start(2)) + fence[2] for fence in fences] if not format else []
    errors = []
    for block in blocks or [text]:
        kind = format or _guess_format(block)
        if kind == "json" and (key := _regex(r'(?:\s|//.*\n)*(,\s*)?(?=")').match(block)):
            block = "\n" * key[0].count("\n") + "{" + block[key.end() :] + "\n}"
        try:
            data = _Document(_encode(_regex(r"(?<=\}),\s*\Z").sub("", block)), kind).get()
            records = _latest(_records_in(data))
            source.entries = [_entry_of(record, source.label, is_registrys=False) for record in records]
            if not source.entries:
                _read_config(source, data)
        except GetmcpError as error:
            errors.append(GetmcpError(error.message, "Nothing was written."))
            source.servers = {}
        if source.servers or source.entries or (not errors and _dig(data, ("mcpServers",)) == {}):
            return
    raise errors[0] if errors else GetmcpError("no MCP server is defined there", "Give a config or a server.json.")


def _installed_source(plan: _Plan, label: str, places: Iterable[_Place]) -> _Source:
    """The servers in these places. The first of each name wins."""
    source = _Source(label)
    for item in (item for place in places if place.role != "mirror" for item in plan.installed(place)):
        app = item.place.app
        prompts = plan.open(item.place)[1].entries(app.inputs_root, "id") if app.prompts else {}
        try:
            source.take(app, item.entry, item.name, prompts)
        except GetmcpError as error:
            source.notes.append(f"{item.name} was left out: {error.message}")
        if item.is_parked or item.name not in source.servers:
            source.held_back[item.name] = "is disabled"
        source.scopes.setdefault(item.name, item.place.scope)
        plan.vault.flagged.update(plan.flagged_secrets(item))
    return source


def _app_source(plan: _Plan, app: _App, scope: str, is_sync: bool) -> _Source:
    """An app's servers, for use at `scope`. Any that would cross between the user's files and a project's are named."""
    scopes = ("project", "local", "user") if scope == "project" else ("local", "user", "project")
    places = [place for each in scopes for place in _places(plan.host, app, each)]
    if not any(os.path.exists(place.path) for place in places):  # an empty source would prune everything
        raise GetmcpError(f"{app.name} has no config file", "`getmcp apps` shows where it would be.")
    source = _installed_source(plan, app.name, places)
    for name, home in source.scopes.items():
        if name in source.held_back or (home == "project") == (scope == "project"):
            continue
        if is_sync and home == "project":  # or the user's files would depend on the folder that it runs in
            source.held_back[name] = "is only this project's"
        else:
            source.notes.append(f"{name}: it is from {app.name}'s {home} scope, and goes to {scope} scope")
    return source


def _project_source(plan: _Plan, apps: Sequence[_App]) -> _Source:
    # The first definition wins, so apps that keep ${workspaceFolder} come before those that got this machine's path.
    present = sorted(_present_apps(plan.host, apps, ("project",)), key=lambda app: not app.folders)
    places = _all_places(plan.host, present, "project")
    return _installed_source(plan, "this project", _unique(places, lambda place: place.path))


def _fetch_source(url: str) -> _Source:
    """A config, a server.json or a card at this address; or else the cards that its site publishes."""
    source, raw, problem = _Source(_mask(url)), None, ""
    try:
        raw = _download(url, f"{_CARD_TYPE}, application/json, text/plain;q=0.5")
    except _Refused as error:
        problem = f" ({error.message})"
    try:
        if raw and not raw.lstrip().startswith(b"<"):
            _read_text(source, _decode(_text_of(raw)[0]))
    except GetmcpError as error:
        problem = f" ({error.message})"
    source.is_foreign = True
    source.entries = source.entries or ([] if source.servers else _cards_at(url))
    if not source.servers and not source.entries:
        hint = "If this is the server's own address, use: getmcp add NAME --url URL"
        raise GetmcpError(f"{source.label} has no config and no server card{problem}", hint)
    return source


def _text_source(plan: _Plan, word: str, names: Sequence[str], stdin: Callable[[], bytes]) -> Optional[_Source]:
    """A file, standard input, a URL or the text itself. None if the word is none of them."""
    path, format = _absolute(plan.host, word), ""
    if "\0" not in word and os.path.exists(path):
        label, format = path, _format_of(path) if path.endswith((".toml", ".yaml", ".yml")) else ""
        with _about(path):
            raw = _read_file(path)[0]
    elif word == "-":
        label, raw = "standard input", stdin()
    elif _regex(r"https?://\S+").fullmatch(word):
        return _fetch_source(word)
    elif _regex(r"[{\n]|: |=").search(word):
        label, raw = "the pasted text", word.encode(errors="replace")
    else:
        return None
    source = _Source(label, names)
    with _about(label):
        _read_text(source, _decode(_text_of(raw)[0]), format)
    for name, server in source.servers.items():
        plan.vault.flagged.update(plan.flagged_in(_Place(_APPS[0], "user", path), name, server))
    return source


def _variables_read(server: Server) -> list[str]:
    """The variables that a server reads, in its values or through an app's own keys."""
    names = _variables(server)
    for app in _APPS:
        for key, value in server.extras.get(app.id, {}).items():
            names += _names_in([_canonical_references(json.dumps(value))])
            if key in (app.forward, app.header_variables, *app.bearer[:1]):
                names += _regex(_VARIABLE).findall(str([*value.values()] if isinstance(value, dict) else value))
    return names


def _approves(server: Server) -> bool:
    return any(keys.get(key) for keys in server.extras.values() for key in ("trust", "autoApprove", "alwaysAllow"))


def _prompted_way(name: str, server: Server) -> RegistryEntry:
    """A server that has VS Code prompts, as an entry whose inputs they are."""
    prompts = {_text_in(prompt, "id"): prompt for prompt in server.inputs}
    inputs = dict[str, Input]()

    def as_input(found: "re.Match[str]") -> Optional[str]:
        if not found["name"].startswith("input:"):
            return None
        id = found["name"].removeprefix("input:")
        prompt, variable = prompts.get(id, {}), _variable_name(id).upper()
        secret, options = prompt.get("password") is True or _is_secret_name(id), _dig(prompt, ("options",))
        inputs[variable] = Input(variable, _text_in(prompt, "description"), secret, required=True)
        inputs[variable].default = _escape(_text_in(prompt, "default")) or None
        inputs[variable].choices = options if _list_of(_is_text)(options) else []
        return _refer(variable)

    config = replace(_map_texts(server, lambda text: _substitute(text, as_input)), inputs=[])
    return RegistryEntry(_local_name(name), name, server.description or name, config, inputs=list(inputs.values()))


# == Updates ===========================================================================================================


def _newest(host: Host, way: RegistryEntry, registries: Sequence[_Registry], moved: bool) -> RegistryEntry:
    """The current entry for an installed way. An origin holds no login, so this run's registries come first."""
    name, origin = _full_name(way), way.registry or ""
    asked = [registry for registry in registries if origin and (moved or _mask(registry.address) == origin)]
    if origin and not asked and not ("://" in origin or os.path.isabs(origin)):
        raise GetmcpError(f"it came from {origin}, which cannot be read again", "Name its registry with --registry.")
    try:
        return _find_entry(host, name, asked or ([_Registry(host, origin)] if origin else []))
    except GetmcpError:
        source = _or_none(_fetch_source, origin) if "://" in origin and not asked else None  # as --from fetched it
        for entry in source.entries if source else ():
            if entry.registry_name == name:
                return entry
        raise


def _rebased_args(current: list[str], old: list[str], new: list[str]) -> list[str]:
    """Replace each stretch in which the fillings differ, if it can be found beyond doubt."""
    import difflib

    if current[: len(old)] == old:
        return new + current[len(old) :]
    args = ["", *current]
    for kind, i1, i2, j1, j2 in reversed(difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes()):
        if kind == "equal":
            continue
        anchor, *stretch = ["", *old][i1 : i2 + 1]
        places = [at for at in range(1, len(args) + 1) if args[at : at + len(stretch)] == stretch]
        places = [at for at in places if args[at - 1] == anchor] or places
        if len(places) != 1:
            raise GetmcpError("its arguments were edited since it was installed", "Use `getmcp add --force`.")
        args[places[0] : places[0] + len(stretch)] = new[j1:j2]
    return args[1:]


def _rebased(current: Server, old: Server, new: Server) -> Server:
    """`current` with the difference between two fillings of a template. What the user added stays."""
    data, before, after = current.to_dict(), old.to_dict(), new.to_dict()
    for key in ("env", "headers"):
        was, now = before.get(key, {}), after.get(key, {})
        kept = {name: value for name, value in data.get(key, {}).items() if name in now or name not in was}
        data[key] = {**kept, **{name: value for name, value in now.items() if value != was.get(name)}}
    data["args"] = _rebased_args(current.args, old.args, new.args)
    changed = {key: after.get(key) for key in ("command", "url", "transport") if before.get(key) != after.get(key)}
    return Server.from_dict({**data, **changed})


# == Sync ==============================================================================================================


def _manifest_place(folder: str) -> _Place:
    return _Place(_App("manifest", "the manifest", "", restart=False), "project", os.path.join(folder, _MANIFEST))


def _read_manifest(plan: _Plan) -> Optional[_Source]:
    """The project's manifest, found upward from the current folder."""
    folder = _nearest(plan.host, _MANIFEST)
    if folder is None:
        return None
    file = plan.own_file(_manifest_place(folder).path, is_private=False)
    source = _Source(file.path)
    with _about(file.path):
        source.take_manifest(file.document.get((), dict) or {})
    return source


def _shareable(plan: _Plan, name: str, server: Server) -> _Object:
    """A server as a manifest holds it: safe to commit."""
    data = plan.vault.extract(name, server).to_dict()
    if any(_extra_secrets(server.extras)):
        raise GetmcpError(f"an extra of {name!r} holds a secret, which cannot go into {_MANIFEST}", "Remove it.")
    return {key: value for key, value in data.items() if (key, value) != ("transport", "stdio")}


def _may_replace_shared(plan: _Plan, file: _File, name: str, entry: _Object) -> bool:
    """Whether the manifest is to get this entry: not if it has it already, and over another only by consent."""
    old = file.entries(("mcpServers",)).get(name)
    if old and Server.from_dict(old) == Server.from_dict(entry):
        return False
    if old and not plan.may_replace(_Installed(_manifest_place(os.path.dirname(file.path)), name, old), entry):
        raise GetmcpError(f"{_MANIFEST} has a different {name!r}", "Pass --force to replace it.")
    return True


def _mirror_in_manifest(plan: _Plan, name: str, revise: Callable[..., Optional[Server]], asks: bool = False) -> None:
    """Keep an existing manifest current, unless none of the project's apps took the change."""
    tried = [change for change in plan.changes if (change.server, change.scope) == (name, "project")]
    taken = [change for change in tried if change.status not in ("failed", "skipped")]
    folder = _nearest(plan.host, _MANIFEST)
    if folder is None or (tried and not taken):
        return
    with plan.change(_manifest_place(folder), name) as change:
        manifest = _read_manifest(plan)
        assert manifest
        old, file = manifest.servers.get(name), plan.own_file(change.path)
        if (new := revise(old)) != old:
            entry = new and _shareable(plan, name, replace(new, unknown=old.unknown) if old else new)
            if asks and entry and not _may_replace_shared(plan, file, name, entry):
                return
            plan.store(change, file, ("mcpServers",), "", name, entry)
            file.needs += [other for other in plan.files.values() if taken and taken[0] in other.changes][:1]


def _synced_apps(plan: _Plan, apps: Sequence[_App], source: _Source, scope: str) -> list[_App]:
    """The apps that a manifest names; or else those that are here, but for the source itself."""
    present = [app for app in _present_apps(plan.host, apps, (scope,)) if app.name != source.label or scope != "user"]
    return source.named_apps(apps) or present


def _prune(plan: _Plan, places: Sequence[_Place], wanted: set[str]) -> None:
    for item in plan.survey(places)[0]:  # putting the servers has reported a broken file
        if item.name not in wanted and item.place.role != "retired":
            plan.remove(item)


# == Doctor ============================================================================================================

_LEVELS = ("error", "warning", "ok")
_SHELLS = ("sh", "bash", "zsh", "fish", "cmd", "powershell", "pwsh", "env", "wsl")
_PROVIDERS = {"npx": "Node.js", "node": "Node.js", "uvx": "uv", "uv": "uv", "docker": "Docker", "dnx": "the .NET SDK"}
_ANY_REFERENCE = rf"{_FOREIGN_REFERENCE}|\$\{{(?:input:[^{{}}]+|{_VARIABLE}(?::-[^{{}}]*)?)\}}"
_LEFT_IN = {  # a placeholder's mark -> its pattern. Every add looks for these, and the mark spares compiling them
    "<": r"<[a-z][\w -]*(?<! )>",
    "your": r"\byour[_ -][\w-]*(?:key|token|secret|password|id|here)\b",
    "path": r"[/\\]path[/\\]to[/\\]",
    "replace": r"\breplace[_-]?me\b",
    "change": r"\bchange[_-]?me\b",
    "placeholder": r"\bplaceholder\b",
    "xxxxx": r"(?<![a-z])x{5,}\b",
}
_BY_HAND = "Correct the entry by hand."
_RIGHT_PATH = "Give the right path with `getmcp update NAME -- COMMAND`."


class _Finding(NamedTuple):
    level: str
    app: Optional[str]
    path: Optional[str]
    server: Optional[str]
    message: str
    fix: str = ""


def _fix(item: _Installed, verb: str, *options: str) -> str:
    """A getmcp command for just this entry."""
    place = item.place
    where = ("--config", place.path) if place.role or place.is_named else ()
    return _command_line("getmcp", verb, item.name, "--app", place.app.id, "--scope", place.scope, *where, *options)


def _rewrite_fix(item: _Installed) -> str:
    """Importing an entry from its own file writes it again in the app's shape, if it can be understood at all."""
    try:
        server = _read_entry(*_in_any_dialect(item.place.app, item.entry)).server
        _Writer(item.place.app, _Setting(Host("", "", "", {}), preview=True)).entry(item.name, server)
    except GetmcpError:
        return _BY_HAND
    return _fix(item, "add", "--from", item.place.path, "--force")


def _finding(item: _Installed, is_error: bool, message: str, fix: str) -> _Finding:
    level = "error" if is_error else "warning"
    return _Finding(level, item.place.app.id, item.place.path, item.name or None, message, fix)


def _expanded(host: Host, text: str) -> str:
    """Canonical text with the values that this machine has."""

    def value_of(found: "re.Match[str]") -> Optional[str]:
        name, fallback = found["name"], found["default"]
        value = _folder_value(host, name) if name in _FOLDER_VARIABLES else host.environ.get(name)
        return _escape(value) if value else value if fallback is None else fallback

    return _substitute(text, value_of)


def _unresolved(host: Host, server: Server) -> list[str]:
    return _names_in(_expanded(host, text) for text in _texts(server))


def _check_file(plan: _Plan, place: _Place) -> Iterator[_Finding]:
    place, file = plan.open(place)
    app, document, entries = place.app, file.document, file.entries(place.app.root, place.app.listed)
    if place.is_named and not file.stamp:
        yield _finding(_Installed(place, "", {}), True, "there is no such file", "Check the path.")
    if place.scope == "local" or not file.stamp:
        return
    for problem, fix in _file_problems(app, document):
        yield _finding(_Installed(place, "", {}), problem.is_error, problem.text, fix)
    for root, name, entry in _misplaced(app, document):
        if name not in entries and place.role != "retired":
            item, message = _Installed(place, name, entry), f"it is under {root!r}, but {app.name} reads "
            yield _finding(item, True, message + repr(".".join(app.root)), _rewrite_fix(item))
    for name in _repeated_names(app, document):
        message, fix = "it is defined twice in this file", "Delete one of the two."
        yield _finding(_Installed(place, name, {}), app.format != "json", message, fix)
    for name, entry in entries.items():
        if not isinstance(entry, dict) and not app.mixed:
            yield _finding(_Installed(place, name, {}), app.fragile, "this is not an object", _BY_HAND)


def _misplaced(app: _App, document: _Document) -> Iterator[tuple[str, str, _Object]]:
    """(root, name, entry) for servers under some other app's root."""
    for root, listed in _server_roots():
        with contextlib.suppress(GetmcpError):
            for name, entry in _servers_under(_assign({}, root, document.get(root)), root, listed).items():
                if root != app.root and _looks_like_server(entry):
                    yield ".".join(root), name, entry


def _repeated_names(app: _App, document: _Document) -> list[str]:
    groups = _grouped(document.members(app.root, app.listed), lambda member: member[0])
    return [name for name, members in groups.items() if name and members[1:]]


def _check_shape(item: _Installed) -> Iterator[_Finding]:
    app = item.place.app
    for problem in _problems(app, item.name, item.entry):
        fix = _rewrite_fix(item)
        if app.timeout and problem.subject == "timeout":
            value = item.entry[app.timeout.key]
            meant = (value if value >= 1000 else value * 1000) if _is_positive(value) else 60_000
            fix = _fix(item, "update", "--timeout", str(int(meant)))
        spreads = problem.is_error and app.fragile and problem.subject != "name"
        message = problem.text + ("; this disables every server in the file" if spreads else "")
        yield _finding(item, spreads or (problem.is_error and item.is_enabled), message, fix)


def _check_keys(item: _Installed) -> Iterator[_Finding]:
    """Another app's keys, which this one silently ignores."""
    app, flat = item.place.app, _flatten(item.place.app, item.entry)
    nested = app.nest[1] if app.always_nests else {}
    ours = {*_owned_keys(app), *app.switch, *app.own} - nested.keys()
    for key, value in item.entry.items():
        meant = "" if key in ours else _known_keys().get(key, "")
        right = app.timeout.key if meant == "timeout" and app.timeout else app.key(meant)
        if meant == "off" and value is (key == "disabled") and item.is_enabled:
            yield _finding(item, False, f"{app.name} ignores {key!r}, so the server is on", _fix(item, "disable"))
        elif meant.endswith("Tools") and not isinstance(value, list):
            continue
        elif value and right and right not in flat and meant not in ("command", "url"):
            right = f"{app.nest[0]}.{right}" if right in nested else right
            yield _finding(item, False, f"{app.name} ignores {key!r}; its key is {right!r}", _rewrite_fix(item))


def _literals(server: Server) -> Iterator[tuple[str, str, tuple[str, ...]]]:
    """(what to call a value, its text with references blanked, the options of `update` that would replace it)."""
    values: list[tuple[str, str, tuple[str, ...]]] = [
        *(("a value", text, ()) for text in (server.command, *server.args, server.cwd, server.url) if text),
        *((key, text, ("-e", f"{key}=<VALUE>")) for key, text in server.env.items()),
        *((key, text, ("-H", f"{key}: <VALUE>")) for key, text in server.headers.items()),
    ]
    return ((label, _unescape(_substitute(text, lambda found: "_")), options) for label, text, options in values)


def _taken_as_is(server: Server) -> Server:
    """A server without its arguments, if a shell or mcp-remote will expand the variables in them."""
    programs = {os.path.basename(word).removesuffix(".exe") for word in (server.command or "", *server.args)}
    return replace(server, args=[]) if programs & {*_SHELLS} or _bridge_position(server.args) else server


def _is_placeholder(text: str) -> bool:
    return any(mark in text.lower() and _regex(pattern).search(text.lower()) for mark, pattern in _LEFT_IN.items())


def _slips(server: Server) -> Iterator[tuple[str, tuple[str, ...]]]:
    """What was probably meant as something else, and the options of `update` that would replace it."""
    for label, text, options in _literals(server):
        if _is_placeholder(text):
            yield f"{label} still holds a placeholder", options
        elif "-H" in options and text.strip() == "Bearer":
            yield f"{label} has no token after Bearer", options
        elif "-H" in options and not text.isascii():  # clients in JavaScript send Latin-1 or fail; others send UTF-8
            yield f"{label} is not ASCII, so apps send it in different encodings, or cannot connect", options
    for label, text, options in _literals(_taken_as_is(server)):
        if "$" in text and _regex(r"(?:\w+ +|[\w-]+=)?\$[A-Z][A-Z0-9_]+(?:$|/)").match(text):
            yield f"{label} has $NAME, which stays plain text; a variable is written ${{NAME}}", options


def _check_values(host: Host, item: _Installed, server: Server) -> Iterator[_Finding]:
    app = item.place.app
    for name in filter(str.isidentifier, _unresolved(host, server)):
        is_vital = _refer(name) in (server.command or server.url or "") or name in map(item.entry.get, app.bearer)
        yield _finding(item, is_vital or app.needs_values, f"the variable {name} is not set", f"export {name}=...")
    for _, text, _ in _literals(_taken_as_is(server)):
        if found := _regex(_ANY_REFERENCE).search(text):
            own = f"only {app.reference.replace('%s', 'NAME')}, in {', '.join(app.expands)}" if app.expands else "none"
            message = f"{app.name} passes {found[0]} on as plain text; of variables it expands {own}"
            yield _finding(item, False, message, _rewrite_fix(item))
    for problem, options in _slips(server):
        yield _finding(item, False, problem, _fix(item, "update", *options) if options else "Put the real value there.")
    if (way := _catalog_way(server)) and way.deprecated:
        yield _finding(item, False, _deprecation(way), f"getmcp show {way.id}")


def _start_folder(host: Host, item: _Installed, server: Server) -> str:
    """Where a command starts. The user's own start at home: a cloned folder may hold code by the same name."""
    base = host.home if item.place.scope == "user" else _project_folder(host)
    return _absolute(host._replace(cwd=base), _unescape(_expanded(host, server.cwd or ".")))


def _check_command(host: Host, item: _Installed, launch: Server) -> Iterator[_Finding]:
    app, command, folder = item.place.app, _expanded(host, launch.command or ""), _start_folder(host, item, launch)
    if launch.cwd and "${" not in _expanded(host, launch.cwd) and not os.path.isdir(folder):
        message = f"its working directory {launch.cwd} does not exist"
        yield _finding(item, True, message, _fix(item, "update", "--unset", "cwd"))
    if not command.strip() or "${" in command:
        return
    here = host._replace(cwd=folder)
    path = _which(here, command, _expanded(host, launch.env.get("PATH", "")))
    if not path:
        problem, fix = _why_missing(here, item, command, launch.args)
        yield _finding(item, True, f"the command {command!r} {problem}", fix)
    elif script := _missing_script(here, command, launch.args):
        yield _finding(item, True, f"its script {script} does not exist", _RIGHT_PATH)
    elif _is_managed(here, app, launch):
        message = f"{app.name} may not find {command!r}, which comes from a version manager ({path})"
        yield _finding(item, False, message, _fix(item, "update", "--absolute"))


def _missing_script(host: Host, command: str, args: list[str]) -> str:
    """The file that an interpreter is to run, if it is not there. A relative one depends on where the app starts."""
    if not args or not _regex(r"\b(?:node|bun|python[0-9.]*)(?:\.exe)?$").search(command):
        return ""
    script = _expanded(host, args[0])
    is_known = _regex(r"(?:~?/|[A-Za-z]:)[^$]*\.(?:[cm]?[jt]s|py)").fullmatch(script)
    return script if is_known and not os.path.exists(_absolute(host, script)) else ""


def _why_missing(host: Host, item: _Installed, command: str, args: list[str]) -> tuple[str, str]:
    path, words = _absolute(host, command), command.split()
    if words[1:] and _which(host, words[0]):
        return "is not on PATH: it has its arguments in it", _fix(item, "update", "--", *words, *args)
    if command.startswith("~") and _which(host, path):
        return "starts with ~, which only a shell expands", _fix(item, "update", "--", path, *args)
    if "/" not in command and "\\" not in command:
        return "is not on PATH", f"Install {_PROVIDERS.get(command, 'it')}, or give its full path with `getmcp update`."
    if os.path.isfile(path):
        return "is not executable", _command_line("chmod", "+x", path)
    return "does not exist", _RIGHT_PATH


def _check_secrets(plan: _Plan, item: _Installed) -> Iterator[_Finding]:
    app, path = item.place.app, item.place.path
    found = {secret: name for name, secret in _find_secrets({**item.entry, app.header_variables: None})}
    found = {**found, **plan.flagged_secrets(item)}
    plan.secrets.update(found)
    names = sorted({name or "an argument" for secret, name in found.items() if not _is_placeholder(secret)})
    if names and item.place.scope == "project":
        variables = [name for name in names if app.expands and _dig(_lookup(app, item.entry, "env"), (name,))]
        options = [word for name in variables for word in ("-e", f"{name}={_refer(name)}")]
        fix = _fix(item, "update", *options) if options else "Refer to a variable instead, or use the user scope."
        yield _finding(item, False, f"a project file holds a secret ({', '.join(names)})", fix)
    elif names and plan.host.platform != "windows" and os.stat(path).st_mode & 0o044:
        message = f"other users can read the file, and it holds a secret ({', '.join(names)})"
        yield _finding(item, False, message, _command_line("chmod", "600", path))


def _check_entry(plan: _Plan, item: _Installed) -> Iterator[_Finding]:
    yield from (*_check_shape(item), *_check_keys(item), *_check_secrets(plan, item))
    if item.is_enabled and (reading := _or_none(_read_entry, item.place.app, item.entry)):
        yield from _check_values(plan.host, item, reading.server)
        yield from _check_command(plan.host, item, reading.bridge or reading.server)


def _check_twins(items: Iterable[_Installed]) -> Iterator[_Finding]:
    """An app's servers that share a name across its files, or that are one server under two names."""
    by_name, by_launch = dict[tuple[str, str], _Installed](), dict[str, _Installed]()
    for item in items:
        if not item.is_enabled or item.place.role == "mirror":
            continue
        first = by_name.setdefault((item.place.app.id, item.name), item)
        if first is not item:
            message = f"it is also defined at {first.place.scope} scope in {first.place.path}; one shadows the other"
            yield _finding(item, False, message, _fix(first if item.place.scope == "project" else item, "remove"))
        if server := _or_none(item.server):
            twin = by_launch.setdefault(repr((item.place.app.id, _launch_of(server), server.cwd)), item)
            if twin.name != item.name:
                yield _finding(item, False, f"it is the same server as {twin.name!r}", _fix(item, "remove"))


def _check_manifest(host: Host, apps: Sequence[_App], chosen: Sequence[_App]) -> Iterator[_Finding]:
    """Drift is whatever a sync would change."""
    plan, path = _Plan(host, force=True), _manifest_place(_project_folder(host)).path
    try:
        manifest = _read_manifest(plan)
        if manifest is None:
            return
        synced = _synced_apps(plan, apps, manifest, "project")
        for app, (name, server) in itertools.product(synced, manifest.servers.items()):
            if app in (chosen or apps) and (app.prompts or not server.inputs):
                plan.put(_places(host, app, "project"), name, server)
    except GetmcpError as error:
        yield _Finding("warning", "manifest", path, None, error.message, error.hint)
    drifts = {
        "added": (f"{_MANIFEST} has it, but this file does not", "getmcp sync"),
        "updated": (f"it differs from {_MANIFEST}", "getmcp sync --force"),
    }
    for change in plan.changes:
        if change.status in drifts:
            yield _Finding("warning", change.app, change.path, change.server, *drifts[change.status])


def _diagnose(plan: _Plan, places: Sequence[_Place]) -> tuple[list[_Finding], list[_Installed]]:
    """The findings that need nothing started, and the entries that were looked at."""
    (items, failures), findings = plan.survey(places), list[_Finding]()
    items = [item for item in items if not item.is_parked]
    for place, error in failures:
        message = error.message.removeprefix(place.path + ": ")
        findings.append(_finding(_Installed(place, "", {}), True, message, error.hint))
    for place in places:
        with contextlib.suppress(GetmcpError):  # it is among the failures
            findings += _check_file(plan, place)
    findings += [finding for item in items for finding in _check_entry(plan, item)]
    return [*findings, *_check_twins(items)], items


# == Handshake =========================================================================================================

_MODERN = "2026-07-28"
_LEGACY = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
_CLIENT = {"name": "getmcp", "version": __version__}
_GREETING = {"protocolVersion": _LEGACY[0], "capabilities": {}, "clientInfo": _CLIENT}
_META = "io.modelcontextprotocol/"
_MAX_PAGES = 200
_STDERR_KEPT = 1 << 14  # bytes
_STDERR_SHOWN = 6  # lines
_LINE_COST = 64  # bytes counted for each line, so that a flood of short ones ends soon too
_MAX_STREAMS = 20  # for one reply: a server may close its stream early, for the client to resume
_METHOD_NOT_FOUND = {"code": -32601, "message": "Method not found"}
_CREATE_SUSPENDED = 4  # Windows
_SIGTERM = 15
_SIGKILL = 9


def _stream_lines(chunks: Iterator[bytes]) -> Iterator[str]:
    """The complete lines of a stream. A line, or its CR LF, may be split between chunks."""
    pieces: list[bytes] = []
    after_return = False
    for chunk in chunks:
        if after_return:
            chunk = chunk.removeprefix(b"\n")
        after_return = chunk.endswith(b"\r")
        *ends, rest = re.split(rb"\r\n|\r|\n", chunk)
        for end in ends:
            yield b"".join([*pieces, end]).decode(errors="replace")
            pieces = []
        pieces.append(rest)


def _events(chunks: Iterator[bytes]) -> Iterator[dict[str, str]]:
    """The events of a text/event-stream, each as its fields."""
    event: dict[str, str] = {}
    for line in _stream_lines(chunks):
        name, _, value = line.partition(":")
        value = value.removeprefix(" ")
        if not line and event:
            yield event
            event = {}
        elif name == "data" and name in event:
            event[name] += "\n" + value
        elif name:
            event[name] = value


class _Channel:
    """A conversation with one server. Calls block; whoever holds the deadline ends them by closing it."""

    def __init__(self, server: Server, seconds: float) -> None:
        self.server = server
        self.seconds = seconds
        self.step = "connecting"  # what it is doing, for the report of a failure
        self.version = ""  # the protocol revision
        self.last_id = 0

    def open(self) -> None:
        pass

    def exchange(self, message: _Object) -> Iterator[Any]:
        """Send a message now, and give what arrives after it."""
        raise NotImplementedError

    def has_failed(self) -> bool:
        return False

    def close(self, *, is_late: bool = False) -> None:
        pass

    def evidence(self) -> list[str]:
        return []

    def request(self, method: str, params: _Object) -> _Object:
        self.step = method
        self.last_id += 1
        if self.version == _MODERN:
            meta = {"protocolVersion": _MODERN, "clientCapabilities": {}, "clientInfo": _CLIENT}
            params = {**params, "_meta": {_META + key: value for key, value in meta.items()}}
        for arrival in self.exchange({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}):
            batch = arrival if isinstance(arrival, list) else [arrival]
            for message in filter(_is_object, batch):
                result = self.receive(message)
                if result is not None:
                    return result
        raise GetmcpError("the server ended without an answer")

    def receive(self, message: _Object) -> Optional[_Object]:
        """Act on one message. Returns the result of the last request, if this is it."""
        is_request = "method" in message and "id" in message
        is_error = "error" in message and "method" not in message
        if is_request and self.version != _MODERN:
            answer: _Object = {"result": {}} if message["method"] == "ping" else {"error": _METHOD_NOT_FOUND}
            self.exchange({"jsonrpc": "2.0", "id": message["id"], **answer})
        elif is_error and message.get("id") in (self.last_id, None):
            error = message["error"]
            raise _Refused(f"error {_text_in(error, 'code')}: {_text_in(error, 'message')}")
        elif isinstance(message.get("result"), dict) and message.get("id") == self.last_id:
            return dict(message["result"])
        return None

    def greet(self) -> tuple[Any, Any]:
        """(server info, capabilities). Asking the old way first lets one deadline cover a cold download."""
        try:
            result = self.request("initialize", _GREETING)
        except _Refused as refusal:
            if refusal.status in (401, 403) or refusal.status >= 500:
                raise
            return self.discover(refusal)
        self.version = _text_in(result, "protocolVersion")
        if self.version not in _LEGACY:
            raise GetmcpError(f"it speaks protocol revision {self.version[:40]!r}, which getmcp does not know")
        self.exchange({"jsonrpc": "2.0", "method": "notifications/initialized"})
        return result.get("serverInfo"), result.get("capabilities")

    def discover(self, refusal: _Refused) -> tuple[Any, Any]:
        """The modern greeting. If it fails too, the refusal of the old one is what gets reported."""
        self.version = _MODERN
        try:
            result = self.request("server/discover", {})
        except GetmcpError:
            self.step = "initialize"
            raise refusal from None
        if _MODERN not in str(result.get("supportedVersions")):
            raise GetmcpError("it speaks no protocol revision that getmcp knows") from None
        return _dig(result, ("_meta", _META + "serverInfo")), result.get("capabilities")

    def count_tools(self) -> int:
        count = 0
        cursors: set[str] = set()
        params: _Object = {}
        while len(cursors) < _MAX_PAGES:
            page = self.request("tools/list", params)
            count += len(_objects_in(page, "tools"))
            cursor = page.get("nextCursor")
            if cursor is None or (cursor == "" and self.version != _MODERN):
                return count
            if repr(cursor) in cursors:
                break
            cursors.add(repr(cursor))
            params = {"cursor": cursor}
        raise GetmcpError(f"the list of tools never ends (stopped after {_count(len(cursors), 'page')})")


class _StdioChannel(_Channel):
    """The only place that starts a process."""

    def __init__(self, server: Server, seconds: float, program: str, environ: Mapping[str, str]) -> None:
        import threading

        super().__init__(server, seconds)
        self.program = program
        self.environ = environ
        self.step = "starting"
        self.process: Any = None
        self.job = 0  # on Windows, the handle of the job that holds the process
        self.status: Optional[int] = None  # its exit status, if it ended by itself
        self.size = 0  # of stdout so far
        self.noise = b""  # the first line of stdout that is not JSON
        self.stderr = b""  # only the end of it
        self.guard = threading.Lock()  # so that nothing starts after a close
        self.is_closed = False
        self.drainer = threading.Thread(target=self.drain, daemon=True)

    def open(self) -> None:
        import io

        words = [self.program, *self.server.args]
        is_batch_file = self.program.lower().endswith((".cmd", ".bat"))
        if is_batch_file and any(_regex(_CMD_SYNTAX).search(word) for word in words):
            raise GetmcpError("Windows runs this command through cmd.exe, which would act on its arguments")
        with self.guard, _about(self.program):
            if self.is_closed:
                raise GetmcpError("interrupted")
            self.start(words)
            self.stdout = io.BufferedReader(self.process.stdout)
            self.drainer.start()

    def start(self, words: list[str]) -> None:
        """Its own process group, or on Windows a job that it joins while still suspended, holds its children too."""
        import subprocess

        options: _Object = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        options.update(bufsize=0, cwd=self.server.cwd, env=self.environ)
        if sys.platform == "win32":
            import ctypes

            self.process = subprocess.Popen(words, creationflags=_CREATE_SUSPENDED, **options)
            self.job = ctypes.windll.kernel32.CreateJobObjectW(None, None)
            ctypes.windll.kernel32.AssignProcessToJobObject(self.job, int(self.process._handle))
            ctypes.windll.ntdll.NtResumeProcess(int(self.process._handle))
        else:
            self.process = subprocess.Popen(words, start_new_session=True, **options)

    def drain(self) -> None:
        while chunk := self.process.stderr.read(_READ_SIZE):
            self.stderr = (self.stderr + chunk)[-_STDERR_KEPT:]

    def exchange(self, message: _Object) -> Iterator[Any]:
        with contextlib.suppress(OSError, ValueError):  # it has gone, and reading will say so
            self.process.stdin.write(json.dumps(message).encode() + b"\n")
        return self.messages()

    def messages(self) -> Iterator[Any]:
        while line := self.stdout.readline(_MAX_REPLY):
            self.size += len(line) + _LINE_COST
            if self.size >= _MAX_REPLY:
                raise GetmcpError(f"it floods stdout; getmcp reads at most {_MAX_REPLY >> 20} MiB")
            message = _json_or_none(line) if line.lstrip().startswith((b"{", b"[")) else None
            if message is None and not self.noise and line.strip():
                self.noise = line
            yield message

    def has_failed(self) -> bool:
        return bool(self.process and self.process.poll())

    def close(self, *, is_late: bool = False) -> None:
        """Close stdin, then ask, then insist. A server that is late gets no time to end by itself."""
        with self.guard:
            if self.process and not self.is_closed:
                pipes = {f"pipe:[{os.fstat(pipe.fileno()).st_ino}]" for pipe in (self.stdout, self.process.stderr)}
                family = _family(self.process.pid, pipes)
                self.status = self.process.poll()
                self.process.stdin.close()
                if not is_late:
                    self.status = self.wait(0.5)
                self.signal(family, _SIGTERM)
                self.wait(0.5)
                self.signal(family, _SIGKILL)
                self.wait(2)
                self.drainer.join(0.5)
            self.is_closed = True

    def wait(self, seconds: float) -> Any:
        import subprocess

        with contextlib.suppress(subprocess.TimeoutExpired):
            return self.process.wait(seconds)

    def signal(self, family: list[int], number: int) -> None:
        if sys.platform == "win32":
            import ctypes

            ctypes.windll.kernel32.TerminateJobObject(self.job, 1)
            self.process.kill()
        else:
            for target in (-self.process.pid, *family):
                with contextlib.suppress(OSError):
                    os.kill(target, number)

    def evidence(self) -> list[str]:
        parts = []
        if self.status is not None:
            parts.append(f"exit status {self.status}")
        if self.noise:
            parts.append(f"stdout had text that is not MCP: {self.noise.decode(errors='replace').strip()}")
        lines = self.stderr.decode(errors="replace").splitlines()
        if len(self.stderr) == _STDERR_KEPT:  # the first has lost its start
            lines = lines[1:]
        shown = [f"stderr: {line}" for line in lines if line.strip()]
        return parts + shown[-_STDERR_SHOWN:]


def _family(pid: int, pipes: set[str]) -> list[int]:
    """On Linux, the processes below one or still on its pipes, including any that left its process group."""
    if not os.path.isdir("/proc/self/fd"):
        return []
    children: dict[int, list[int]] = {}
    family = [pid]
    for other in map(int, filter(str.isdecimal, os.listdir("/proc"))):
        with contextlib.suppress(OSError, ValueError, IndexError):
            with open(f"/proc/{other}/stat", "rb") as file:
                fields = file.read().rpartition(b")")[2].split()  # those after its name: state, parent and more
            children.setdefault(int(fields[1]), []).append(other)
            outputs = (os.readlink(f"/proc/{other}/fd/{number}") for number in (1, 2))
            if other not in (pid, os.getpid()) and not pipes.isdisjoint(outputs):
                family.append(other)
    for member in family:  # which grows meanwhile
        family += children.pop(member, [])
    return family[1:]


class _HttpChannel(_Channel):
    """Streamable HTTP: each message is a POST, answered by JSON or by a stream of events."""

    session = ""

    def call(self, method: str, headers: dict[str, str], message: Optional[_Object] = None, url: str = "") -> Any:
        """One HTTP request. Headers with no value are left out."""
        body = json.dumps(message).encode() if message else None
        headers = {"Content-Type": "application/json" if body else "", "MCP-Protocol-Version": self.version, **headers}
        private = dict(self.server.headers)
        if self.session:
            private["Mcp-Session-Id"] = self.session
        response = _open_url(url or self.server.url or "", _compact(**headers), private, self.seconds, method, body)
        if response.status < 300:
            return response
        with response:
            reply = _json_or_none(response.read1(_READ_SIZE))
        summary = f"HTTP {response.status} {response.reason}"
        if detail := _text_in(_dig(reply, ("error",)), "message"):
            summary += f" ({detail})"
        raise _Refused(summary, status=response.status)

    def exchange(self, message: _Object) -> Iterator[Any]:
        method = message.get("method", "") if self.version == _MODERN else ""
        response = self.call("POST", {"Accept": "application/json, text/event-stream", "Mcp-Method": method}, message)
        if message.get("method") == "initialize":
            self.session = response.headers.get("Mcp-Session-Id", "")
        if "method" not in message or "id" not in message:
            response.close()
        return self.messages(response)

    def messages(self, response: Any) -> Iterator[Any]:
        if "event-stream" in response.headers.get("Content-Type", ""):
            yield from self.streamed_messages(response)
            return
        message = _json_or_none(b"".join(_chunks(response, self.seconds)))
        if message is None:
            raise _Refused(f"HTTP {response.status}, but the reply is not MCP")
        yield message

    def streamed_messages(self, response: Any) -> Iterator[Any]:
        latest: dict[str, str] = {}  # of each field
        for _ in range(_MAX_STREAMS):
            for event in _events(_chunks(response, self.seconds)):
                latest.update(event)
                yield _json_or_none(event.get("data", ""))
            if not latest.get("id") or self.version == _MODERN:
                return
            milliseconds = latest.get("retry", "")
            time.sleep(min(int(milliseconds) / 1000, 5) if milliseconds.isdecimal() else 0.2)
            response = self.call("GET", {"Accept": "text/event-stream", "Last-Event-ID": latest["id"]})

    def count_tools(self) -> int:
        try:
            return super().count_tools()
        finally:
            with contextlib.suppress(GetmcpError):
                self.seconds = 2
                if self.session:
                    self.call("DELETE", {}).close()


class _SseChannel(_HttpChannel):
    """The older HTTP transport: one stream brings every answer, and first names the endpoint for messages."""

    def open(self) -> None:
        from urllib.parse import urljoin

        response = self.call("GET", {"Accept": "text/event-stream"})
        self.events = _events(_chunks(response, self.seconds))
        endpoint = next((event.get("data", "") for event in self.events if event.get("event") == "endpoint"), None)
        if endpoint is None:
            raise _Refused("the reply is not an MCP event stream")
        self.endpoint = urljoin(response.url, endpoint)
        if _site_of(self.endpoint) != _site_of(self.server.url or ""):
            raise GetmcpError("it wants messages sent to another origin, which getmcp refuses")

    def exchange(self, message: _Object) -> Iterator[Any]:
        self.call("POST", {}, message, self.endpoint).close()
        return (_json_or_none(event.get("data", "")) for event in self.events)


# == Probes ============================================================================================================

_AT_ONCE = 8
_CONNECT_TIMEOUT = 60_000  # milliseconds, enough for a first npx download
_STATUS_FIXES = {401: "The credential was rejected; replace it with `getmcp update`.", 403: "Check its rights."}
# What a server gets from an app that does not pass on its whole environment.
_BASIC_ENV = """HOME LANG LOGNAME PATH SHELL TERM TMPDIR USER APPDATA COMSPEC HOMEDRIVE HOMEPATH LOCALAPPDATA PATHEXT
    PROGRAMFILES SYSTEMDRIVE SYSTEMROOT TEMP TMP USERNAME USERPROFILE""".split()


class _Probe:
    """One distinct server, and the entries that stand for it."""

    def __init__(self, host: Host, server: Server, items: Iterable[_Installed] = ()) -> None:
        self.host, self.server, self.items = host, server, list(items)
        self.channel, self.step, self.is_cancelled = _Channel(server, 0), "", False
        self.transport = server.transport  # the one that answered
        self.outcome: Union[str, GetmcpError, None] = None  # a pass, a failure, or nothing yet
        self.verdict: Union[str, GetmcpError] = ""  # the outcome as it stood at the deadline

    def connect(self, seconds: float) -> _Channel:
        if not self.server.command:
            return (_SseChannel if self.transport == "sse" else _HttpChannel)(self.server, seconds)
        inherits = all(item.place.app.inherits for item in self.items)
        environ = {key: value for key, value in self.host.environ.items() if inherits or key.upper() in _BASIC_ENV}
        environ.update(self.server.env)
        here = self.host._replace(cwd=self.server.cwd or self.host.home)
        program = _which(here, self.server.command, self.server.env.get("PATH", ""))
        if not program:
            raise GetmcpError(f"{self.server.command!r} was not found")
        return _StdioChannel(self.server, seconds, program, environ)

    def talk(self, seconds: float) -> str:
        start, self.channel = time.monotonic(), self.connect(seconds)
        if self.is_cancelled:
            raise GetmcpError("interrupted")
        self.channel.open()
        info, capabilities = self.channel.greet()
        tools = self.channel.count_tools() if isinstance(capabilities, dict) and "tools" in capabilities else 0
        who = f"{_text_in(info, 'name') or 'the server'} {_text_in(info, 'version')}".strip()
        how = f"{time.monotonic() - start:.1f} s, {self.transport}, {self.channel.version}"
        return f"{who} lists {_count(tools, 'tool')} ({how})"

    def try_both_transports(self, seconds: float) -> None:
        try:
            self.outcome = self.talk(seconds)
        except GetmcpError as error:
            first = self.channel
            if isinstance(error, _Refused) and error.status in (400, 404, 405, 406):
                self.transport = "http" if self.transport == "sse" else "sse"
                with contextlib.suppress(GetmcpError):
                    self.outcome = self.talk(seconds)
                    return
            self.channel, self.outcome = first, error

    def run(self, seconds: float) -> None:
        import threading

        talker = threading.Thread(target=self.try_both_transports, args=(seconds + 1,), daemon=True)
        deadline = time.monotonic() + seconds
        talker.start()
        # A server that has died may have left a child holding its stdout, so its end is not always read.
        while talker.is_alive() and time.monotonic() < deadline and not self.channel.has_failed():
            talker.join(0.05)
        talker.join(0.2 if self.channel.has_failed() else 0)
        silence = GetmcpError(f"no answer within {seconds:g} s", "If it is only slow to start, raise --timeout.")
        if self.channel.has_failed():
            silence = GetmcpError("the server ended without an answer")
        self.verdict, self.step = self.outcome or silence, self.channel.step
        self.cancel()

    def cancel(self) -> None:
        self.is_cancelled = True
        self.channel.close(is_late=self.outcome is None)

    def second_chance(self) -> Optional["_Probe"]:
        """A failure with few variables says nothing about the apps that pass on all of theirs."""
        generous = [item for item in self.items if item.place.app.inherits]
        if isinstance(self.verdict, str) or not self.server.command or len(generous) in (0, len(self.items)):
            return None
        self.items = [item for item in self.items if not item.place.app.inherits]
        return _Probe(self.host, self.server, generous)

    def finding(self, item: _Installed) -> _Finding:
        app, verdict = item.place.app, self.verdict
        if isinstance(verdict, GetmcpError):
            return self.failure(item, verdict)
        insists = app.strict or app.bare_url or app.key("sse") or "sse" not in app.types
        if self.transport == self.server.transport or not insists:
            return _finding(item, False, verdict, "")._replace(level="ok")
        message = f"it answers over {self.transport}, but {app.name} will use {self.server.transport}"
        return _finding(item, True, message, _fix(item, "update", "--transport", self.transport))

    def failure(self, item: _Installed, error: GetmcpError) -> _Finding:
        app, server, status = item.place.app, self.server, error.status if isinstance(error, _Refused) else 0
        if status == 401 and not any(_find_secrets([server.url, server.headers])):
            message = "it is reachable and wants a login: sign in from the app"
            return _finding(item, False, message, app.login.format(name=item.name))._replace(level="ok")
        by_hand = f"Run it by hand: {_command_line(server.command, *server.args)}" if server.command else ""
        fix = _STATUS_FIXES.get(status) or error.hint or by_hand or "Check the URL."
        if server.command and not app.inherits:
            fix = f"It got only basic variables, as it does from {app.name}. {fix}"
        lines = [f"{self.step} failed: {error.message}", *self.channel.evidence()]
        return _finding(item, True, "\n".join(lines), fix)


def _probes(host: Host, items: Iterable[_Installed]) -> tuple[list[_Probe], list[_Finding]]:
    """Each distinct server once; and a finding for each that cannot be tried from here."""
    probes, untried = dict[str, _Probe](), []
    for item in items:
        try:
            server = item.server()
            if missing := _unresolved(host, server):
                raise GetmcpError(f"it needs a value for {missing[0]}")
            folder = _start_folder(host, item, server) if server.command else None
            server = replace(_map_texts(server, lambda text: _unescape(_expanded(host, text))), cwd=folder)
        except GetmcpError as error:
            untried.append(_finding(item, False, f"not tried: {error.message}", "Try it from the app."))
            continue
        key = json.dumps((_launch_of(server), server.cwd, server.transport), sort_keys=True)
        probes.setdefault(key, _Probe(host, server)).items.append(item)
    return list(probes.values()), untried


@contextlib.contextmanager
def _one_interruption() -> Iterator[None]:
    """A kill or a closed terminal gets the same clean-up as Ctrl-C, and a second signal cannot cut that short."""
    import signal

    numbers = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]

    def interrupt(*_: Any) -> None:
        for number in numbers:
            signal.signal(number, signal.SIG_IGN)
        raise KeyboardInterrupt

    with contextlib.ExitStack() as stack:
        for number in numbers:
            with contextlib.suppress(ValueError):  # not the main thread
                stack.callback(signal.signal, number, signal.signal(number, interrupt))
        yield


def _run_probes(probes: Sequence[_Probe], seconds: float, progress: Callable[[str], None]) -> None:
    """Try servers several at a time. Whatever ends this, every process that it started ends too."""
    import threading

    waiting, finished = list(reversed(probes)), list[_Probe]()

    def work() -> None:
        with contextlib.suppress(IndexError):
            while probe := waiting.pop():
                probe.run(seconds)
                finished.append(probe)

    workers = [threading.Thread(target=work, daemon=True) for _ in range(_AT_ONCE)]
    try:
        for worker in workers:
            worker.start()
        while busy := [worker for worker in workers if worker.is_alive()]:
            progress(f"Tried {len(finished)} of {_count(len(probes), 'server')}")
            busy[0].join(0.1)
    finally:
        waiting.clear()
        closers = [threading.Thread(target=probe.cancel) for probe in probes if probe not in finished]
        for closer in closers:
            closer.start()
        for closer in closers:
            closer.join()


# == Previews ==========================================================================================================

_SYSTEMS = {"macos": "macOS", "windows": "Windows", "linux": "Linux"}
_SIGN_IN = {"none": "none needed", "token": "a key or token", "oauth": "OAuth, from the app"}


class _Preview(NamedTuple):
    """What one app would get for a server, with placeholders for the user's values."""

    support: str  # "native", "bridged" or "no"
    entry: _Object
    snippet: str
    notes: list[str]


def _misfit(app: _App, way: Optional[RegistryEntry]) -> Optional[GetmcpError]:
    if way and way.apps and app.id not in way.apps:
        return GetmcpError(f"this way to run it works only in {', '.join(way.apps)}", f"See `getmcp show {way.id}`.")
    if way and way.native_only and way.config and way.config.transport not in app.types:
        return GetmcpError(f"{app.name} would need the mcp-remote bridge, which {way.name} refuses")
    return None


def _with_placeholders(way: RegistryEntry) -> Server:
    url, answers = (way.config and way.config.url) or "", _Answers()
    for item in way.inputs:
        scheme = "https://" if url.startswith(_refer(item.name)) else ""
        answers[item.name] = [item.default] if item.default else [f"{scheme}<{item.name}>"] if item.required else []
    return _fill(way, answers)


def _preview(host: Host, app: _App, way: RegistryEntry, server: Server) -> _Preview:
    writer = _Writer(app, _Setting(host, preview=True))
    try:
        if misfit := _misfit(app, way):
            raise misfit
        entry = writer.entry(way.id, server)
    except GetmcpError as error:
        return _Preview("no", {}, "", [error.message])
    support = "native" if server.transport in app.types else "bridged"
    return _Preview(support, entry, _snippet(app, way.id, entry), writer.notes)


def _install_link(app: _App, name: str, transport: str, entry: _Object) -> str:
    import base64
    from urllib.parse import quote, urlencode

    if "{query}" in app.link:
        value = functools.partial(_lookup, app, entry)
        query = _compact(name=name, cmd=value("command"), arg=value("args"), url=value("url"))
        query["env"] = [f"{key}=" for key in value("env") or ()]
        query["header"] = [f"{key}={quote(text)}" for key, text in (value("headers") or {}).items()]  # decoded twice
        return app.link.format(query=urlencode(query, doseq=True, quote_via=quote))
    parts = {"name": name, "transport": transport, "json": json.dumps(entry)}
    parts.update(named=json.dumps({"name": name, **entry}), base64=base64.b64encode(parts["json"].encode()).decode())
    return app.link.format(**{key: quote(value, safe="") for key, value in parts.items() if f"{{{key}}}" in app.link})


def _usual_paths(app: _App) -> dict[str, str]:
    """An app's files as its manual would give them: label -> path."""
    paths = dict[str, str]()
    for system, label in _SYSTEMS.items():
        nowhere = Host(system, os.sep + "<home>", os.sep + "<project>", {})
        for place in _places(nowhere, app, "user")[:1]:
            path = place.path.replace(nowhere.home, "~").replace(os.sep, "/")
            path = path.replace("~/AppData/Roaming", "%APPDATA%")
            paths[label] = path.replace("/", "\\") if "%" in path else path
    paths = {"User": paths["Linux"]} if [*paths.values()] == [paths.get("Linux")] * 3 else paths
    project = [template.rstrip("?") for template in app.project if ": " not in template]
    return {**paths, "Project": project[-1]} if project else paths


def _alerts(entry: RegistryEntry) -> list[str]:
    return _those(deprecated=entry.deprecated, manual_install=not entry.config)


def _input_summary(item: Input) -> str:
    traits = _those(required=item.required, optional=not item.required, secret=item.secret, repeatable=item.repeated)
    if item.default:
        traits.append(f"default {item.default}")
    if item.choices:
        traits.append(f"one of {', '.join(item.choices)}")
    return f"{item.description} ({', '.join(traits)})".strip()


def _launch_lines(config: _Object) -> list[str]:
    """What a canonical config runs or contacts, in full."""
    lines = [config.get("url") or _command_line(config["command"], *config.get("args", ()))]
    lines += [f"{key}={value}" for key, value in config.get("env", {}).items()]
    lines += [f"{key}: {value}" for key, value in config.get("headers", {}).items()]
    lines += [f"in {config['cwd']}"] if "cwd" in config else []
    lines += [f"VS Code runs {prompt['command']}" for prompt in config.get("inputs", ()) if "command" in prompt]
    return lines + [f"for {app}: {json.dumps(keys)}" for app, keys in config.get("extras", {}).items()]


def _fact_sheet(entry: RegistryEntry, way: RegistryEntry, previews: Mapping[str, _Preview]) -> dict[str, Sequence[Any]]:
    def launch(way: RegistryEntry) -> list[str]:
        return _launch_lines(_with_placeholders(way).to_dict()) if way.config else [f"by hand: {way.unavailable}"]

    others = [other for other in _ways(entry) if other.via != (way.via or "default")]
    apps = _grouped(previews, lambda id: previews[id].support)
    return {
        "Runs": launch(way),
        "Deprecated": [way.deprecated],
        "Set-up": [way.setup],
        "Inputs": [f"{item.name}: {_input_summary(item)}" for item in way.inputs],
        "Sign-in": [_SIGN_IN.get(way.auth or "")],
        "Alternatives": [f"--via {o.via}: {launch(o)[0]}{' (deprecated)' if o.deprecated else ''}" for o in others],
        "Author": [entry.author],
        "Version": [way.version],
        "Categories": [", ".join(entry.categories)],
        "Links": [entry.repository, entry.homepage],
        "Registry": [entry.registry and f"{entry.registry} (unreviewed)"],
        "Runs in": [", ".join(apps.get("native", ()))],
        "Bridged": [", ".join(apps.get("bridged", ()))],
        "Not in": [", ".join(apps.get("no", ()))],
    }


# == Publishing ========================================================================================================
# Entries as registry records, and the API that serves them.

_RECORD_SCHEMA = "https://static.modelcontextprotocol.io/schemas/2025-12-11/server.schema.json"
_MAX_RECORD_TEXT = 100  # characters in a title or a description
# The offset, and the search in hex: VS Code neither encodes a cursor nor repeats the search with it.
_API_CURSOR = r"([0-9]{1,9})-((?:[0-9a-f]{2})*)"
_VERSIONS_ROUTE = r"/v0\.1/servers/([^/]+(?:/[^/]+)??)/versions(?:/([^/]+))?"


def _record_variable(item: Input) -> _Object:
    return _compact(
        description=item.description,
        isRequired=item.required,
        isSecret=item.secret,
        default=item.default,
        choices=item.choices,
        format="filepath" if item.format == "path" else item.format,
    )


def _record_input(alternative: RegistryEntry, text: str, **fields: Any) -> _Object:
    """Canonical text as server.json says it."""
    inputs = _inputs_in(alternative, text)
    variables = {item.name: _record_variable(item) for item in inputs}
    for name, variable in variables.items():
        if text == _refer(name) and fields.get("type") != "positional":
            return {**fields, **variable}

    def placeholder(found: "re.Match[str]") -> Optional[str]:
        return found[0].removeprefix("$") if found["name"] in variables else None

    value = _unescape(_substitute(text, placeholder))
    is_required = any(item.required for item in inputs)
    is_secret = any(item.secret for item in inputs)
    return {**fields, "value": value, **_compact(isRequired=is_required, isSecret=is_secret, variables=variables)}


def _record_remote(alternative: RegistryEntry) -> Optional[_Object]:
    server = alternative.config
    if not server or not server.url or not server.url.startswith("http"):
        return None
    # A record's URL has no optional parts, so only the required inputs stay in it.
    required = {item.name: [_refer(item.name)] for item in alternative.inputs if item.required}
    url = _record_input(alternative, _fill(alternative, required).url or "", type="positional")
    headers = [_record_input(alternative, text, name=name) for name, text in server.headers.items()]
    kind = "sse" if server.transport == "sse" else "streamable-http"
    return _compact(type=kind, url=url["value"], headers=headers, variables=url.get("variables"))


def _record_arguments(alternative: RegistryEntry, words: Iterable[str]) -> list[_Object]:
    arguments: list[_Object] = []
    for word in words:
        inputs = _inputs_in(alternative, word)
        flag = None
        if inputs and inputs[0].flag and arguments:  # the word before, which becomes this argument's name
            flag = arguments.pop()["value"]
        is_repeated = bool(inputs) and inputs[0].repeated
        fields = _compact(type="named" if flag else "positional", name=flag, isRepeated=is_repeated)
        arguments.append(_record_input(alternative, word, **fields))
    return arguments


def _first_bare_word(args: list[str]) -> Optional[int]:
    """Where a launcher's arguments name the package."""
    takes_value = (*_VALUE_OPTIONS, "-e", "--env", "-v", "--mount")
    previous = ""
    for at, word in enumerate(args):
        if not word.startswith("-") and word != "run" and previous not in takes_value:
            return at
        previous = word
    return None


def _record_package(alternative: RegistryEntry) -> Optional[_Object]:
    """None for a command that server.json has no words for."""
    server = alternative.config
    kinds = {launcher.words[0]: kind for kind, launcher in _LAUNCHERS.items()}
    if not server or server.command not in kinds:
        return None
    at = _first_bare_word(server.args)
    if at is None or any(word in _PACKAGE_OPTIONS for word in server.args):
        return None
    kind = kinds[server.command]
    pinned = server.args[at]
    identifier = pinned if kind == "oci" else _package_name(pinned)
    implied = set(_LAUNCHERS[kind].words)  # what a client adds by itself
    if kind == "oci":
        implied.update(["-e", *server.env])
    options = [word for word in server.args[:at] if word not in implied]
    return _compact(
        registryType=kind,
        identifier=identifier,
        version=pinned[len(identifier) :].lstrip("@=").removeprefix("latest"),
        transport={"type": "stdio"},
        runtimeArguments=_record_arguments(alternative, options),
        packageArguments=_record_arguments(alternative, server.args[at + 1 :]),
        environmentVariables=[_record_input(alternative, text, name=name) for name, text in server.env.items()],
    )


def _record_of(entry: RegistryEntry, namespace: str) -> _Object:
    """An entry as the API serves it. All that server.json cannot say travels in the record's _meta."""
    description = entry.description
    if len(description) > _MAX_RECORD_TEXT:
        description = description[: _MAX_RECORD_TEXT - len("...")] + "..."
    repository = None
    if entry.repository:
        repository = {"url": entry.repository, "source": "gitlab" if "gitlab" in entry.repository else "github"}
    alternatives = _ways(entry)
    remotes = [remote for remote in map(_record_remote, alternatives) if remote]
    packages = [package for package in map(_record_package, alternatives) if package]
    document = _compact(
        name=f"{namespace}/{entry.id}",
        title=entry.name[:_MAX_RECORD_TEXT],
        description=description,
        version=entry.version or "1.0.0",
        repository=repository,
        websiteUrl=entry.homepage,
        remotes=remotes,
        packages=packages,
    )
    status = {"status": "deprecated" if entry.deprecated else "active", "isLatest": True}
    meta = {_STATUS_KEY: status, _ENTRY_KEY: replace(entry, registry=None).to_dict()}
    return {"server": {"$schema": _RECORD_SCHEMA, **document}, "_meta": meta}


def _served_record(record: _Object, *, is_latest: bool) -> _Object:
    """Another registry's record, with the fields that VS Code insists on."""
    document = {key: value for key, value in _document_of(record).items() if value and key != "status"}
    for key in ("description", "version"):
        document[key] = _text_in(document, key) or "-"
    meta = {}
    if "server" in record and isinstance(record.get("_meta"), dict):
        meta.update(record["_meta"])
    meta[_STATUS_KEY] = {**_status_of(record), "isLatest": is_latest}
    return {"server": document, "_meta": meta}


def _team_entry(vault: _Vault, name: str, server: Server) -> RegistryEntry:
    """One of a team's servers as an entry. Its secrets, and the variables that it reads, become inputs."""
    extras = {app: keys for app, keys in server.extras.items() if not any(_extra_secrets(keys))}
    prompts = [{key: value for key, value in prompt.items() if key != "default"} for prompt in server.inputs]
    way = _prompted_way(name, vault.extract(name, replace(server, extras=extras, inputs=prompts, unknown={})))
    assert way.config
    for found in (found for text in _texts(way.config) for found in _references(text)):
        if found["name"] not in (*_FOLDER_VARIABLES, *(item.name for item in way.inputs)):
            secret = found["name"] in vault.values or _is_secret_name(found["name"])
            way.inputs.append(Input(found["name"], "", secret, True, None if secret else found["default"]))
    config = _map_texts(way.config, lambda text: _substitute(text, lambda match: _refer(match["name"])))
    description = _mask(server.description or f"The team's {name} server.", vault.values.values())
    return replace(way, id=_slug(name), description=description, config=replace(config, description=None))


def _team_entries(plan: _Plan, source: _Source) -> list[RegistryEntry]:
    for name, server in source.servers.items():
        plan.vault.reserve(name, server)
    served = {name or "server": server for name, server in source.servers.items() if name not in source.held_back}
    entries = dict[str, RegistryEntry]()
    for entry in (*(_team_entry(plan.vault, name, server) for name, server in served.items()), *source.entries):
        while entry.id in entries:
            entry.id += "-2"
        entries[entry.id] = replace(entry, registry_name=None)
    return list(entries.values())


def _literal_names(entries: Iterable[RegistryEntry]) -> list[str]:
    """The variables and headers whose values are served as they are."""
    pairs = (pair for entry in entries if entry.config for pair in {**entry.config.env, **entry.config.headers}.items())
    return sorted({name for name, value in pairs if not _references(value)})


def _has_version(record: _Object, version: str) -> bool:
    if version == "latest":
        return bool(_status_of(record)["isLatest"])
    return version in ("", record["server"]["version"])


def _rfc_3339(text: str) -> Any:
    """An RFC 3339 time, or None. TOML's times are those."""
    if not _regex(r"[0-9TtZz:.+-]+").fullmatch(text):
        return None
    try:
        moment = _Document(f"t = {text}", "toml").get(("t",))
    except GetmcpError:
        return None
    return moment if getattr(moment, "tzinfo", None) else None


def _api_page(records: list[_Object], query: Mapping[str, str]) -> _Object:
    limit = query.get("limit", "30")
    if not _regex(r"[1-9][0-9]?|100").fullmatch(limit):
        raise _Refused("limit must be a number from 1 to 100", status=422)
    cursor = _regex(_API_CURSOR).fullmatch(query.get("cursor", "0-"))
    if not cursor:
        raise _Refused("Invalid cursor", status=400)
    search = query.get("search") or bytes.fromhex(cursor[2]).decode(errors="replace")
    since = _rfc_3339(query.get("updated_since", ""))

    def is_wanted(record: _Object) -> bool:
        if search.lower() not in record["server"]["name"].lower():
            return False
        if not _has_version(record, query.get("version", "")):
            return False
        if not since:
            return True
        updated = _rfc_3339(_text_in(_status_of(record), "updatedAt"))
        return not updated or updated > since

    found = list(filter(is_wanted, records))
    start = int(cursor[1])
    end = start + int(limit)
    page = found[start:end]
    metadata: _Object = {"count": len(page)}
    if end < len(found):
        metadata["nextCursor"] = f"{end}-{search.encode().hex()}"
    return {"servers": page, "metadata": metadata}


def _api_versions(records: list[_Object], name: str, version: str) -> _Object:
    """One version of a server, or without `version` all of them, the newest first."""

    def recency(record: _Object) -> tuple[bool, str]:
        status = _status_of(record)
        return status["isLatest"], _text_in(status, "publishedAt")

    found = [record for record in records if record["server"]["name"] == name and _has_version(record, version)]
    if not found:
        raise _Refused("Server not found", status=404)
    found.sort(key=recency)
    if version:
        return found[-1]
    return {"servers": found[::-1], "metadata": {"count": len(found)}}


def _api(records: list[_Object], path: str, query: Mapping[str, str]) -> _Object:
    """The three read routes of the MCP Registry API."""
    from urllib.parse import unquote

    since = query.get("updated_since")
    include_deleted = query.get("include_deleted", "true" if since else "false")
    if include_deleted not in ("true", "false") or (since and include_deleted == "false"):
        raise _Refused("include_deleted must be true or false, and true with updated_since", status=400)
    if since and not _rfc_3339(since):
        raise _Refused("updated_since must be an RFC 3339 time", status=400)
    if include_deleted == "false":
        records = [record for record in records if not _is_deleted(record)]
    if path == "/v0.1/servers":
        return _api_page(records, query)
    route = _regex(_VERSIONS_ROUTE).fullmatch(path)
    if not route:
        raise _Refused("No such route", status=404)
    return _api_versions(records, name=unquote(route[1]), version=unquote(route[2] or ""))


# == Pages =============================================================================================================

_POLICY = "default-src 'none'; style-src 'self' file:; script-src 'self' file:; img-src data:; base-uri 'none'"
_WINDOWS_DEVICE = r"con|prn|aux|nul|com\d|lpt\d"  # no file can have such a name


class _Html(str):
    """Markup. Anything else that goes into a page is escaped."""


def _html(template: str, **values: Any) -> _Html:
    import html

    def text(value: Any) -> str:
        if isinstance(value, list):
            return "".join(map(text, value))
        return value if isinstance(value, _Html) else html.escape(str(value or ""))

    return _Html(template.format(**{key: text(value) for key, value in values.items()}))


_PAGE = """<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}"><link rel="icon" href="data:,">
<title>{title} - getmcp</title><link rel="stylesheet" href="{up}style.css">
<script src="{up}site.js" defer></script></head>
<body><a class="skip" href="#main">Skip to content</a>
<header><a class="logo" href="{up}index.html">get<b>mcp</b></a>
<nav><a href="{up}index.html">Servers</a><a href="{up}apps.html">Apps</a></nav></header>
<main id="main">{body}</main>
<footer>A listing is not a review. Read a server's command before you run it.</footer></body></html>
"""
_HOME = """<h1>Find a server. Add it to every app.</h1>
<p class="lead">{servers}, each with the exact config for {apps}.</p>
<form id="filters" role="search" hidden>
<input type="search" name="q" aria-label="Search" placeholder="Search (press /)">
{filters}</form><p id="count" role="status"></p><ul class="cards">{cards}</ul>
<button id="more" hidden>Show more</button>"""
_FILTER = """<select name="{name}" aria-label="{name}"><option value="">Any {name}</option>{options}</select>"""
_CARD = """<li data-id="{id}" data-more="{more}" data-category="{category}" data-transport="{transport}"
data-runtime="{runtime}"><a href="servers/{page}.html">
<h2>{name}</h2><code>{id}</code><p>{description}</p>{tags}</a></li>"""
_SERVER = """<h1>{name}</h1><p class="lead">{description}</p><p>{tags}</p>{notices}
<div class="split"><div>{install}{alternatives}</div><aside><h2>About</h2><dl>{facts}</dl>{support}</aside></div>"""
_INSTALL = """<h2>Install in all your apps</h2>{command}{inputs}<h2>Or configure one by hand</h2>
<label id="picker" hidden>App <select>{options}</select></label>{panels}"""
_CODE = (
    """<div class="code"><pre tabindex="0"><code>{code}</code></pre><button class="copy" hidden>Copy</button></div>"""
)
_PANEL = """<details data-app="{id}"><summary>{name}</summary>
<dl class="paths">{paths}</dl>{code}{notes}{link}</details>"""
_APPS_PAGE = """<h1>Supported apps</h1><p class="lead">Each gets its own file, shape and variable syntax.
Where one lacks a transport, the <code>mcp-remote</code> bridge stands in.</p>
<div class="scroll" tabindex="0"><table>
<tr><th>App</th><th>HTTP</th><th>SSE</th><th>Files</th><th>Evidence</th></tr>{rows}</table></div>"""
_APP_ROW = """<tr><th>{name}<br><code>{id}</code></th><td>{http}</td><td>{sse}</td>
<td><dl class="paths">{paths}</dl></td><td>{evidence}</td></tr>"""
_NEEDS = "<h2>What it needs</h2><p>{setup}</p><dl>{rows}</dl>"
_NOTE = '<p class="note">{}</p>'
_NOTICE = '<p class="notice">{}</p>'
_ALTERNATIVE = '<h3>{via}</h3>{command}<p class="note">{note}</p>'
_SUPPORT = {"native": "Natively", "bridged": "Through mcp-remote", "no": "Not in"}
_EVIDENCE = {
    "client": "run against the real client",
    "source": "from its source",
    "docs": "from its docs",
    "reported": "only reported by others",
    "descriptor": "your own descriptor",
}

_STYLE = """
:root { color-scheme: light dark; --back: #fafaf7; --card: #fff; --ink: #1b1d22; --dim: #5b616e; --line: #e1e1da;
  --accent: #0b6b58; --tint: #e6f2ee; --warn: #8a4b00; --warn-tint: #fdf1dc; }
@media (prefers-color-scheme: dark) { :root { --back: #111317; --card: #1a1d23; --ink: #e9eaed; --dim: #9ea5b3;
  --line: #2c3039; --accent: #5fd4b8; --tint: #17302b; --warn: #f2be6b; --warn-tint: #33280f; } }
* { box-sizing: border-box; } [hidden] { display: none !important; }
body { max-width: 72rem; margin: auto; padding: 0 1.25rem; background: var(--back); color: var(--ink);
  font: 1rem/1.55 system-ui, sans-serif; overflow-wrap: anywhere; }
a { color: var(--accent); } :focus-visible { outline: 2px solid var(--accent); outline-offset: 2px; }
.skip { position: absolute; top: -9rem; } .skip:focus { top: 0; }
header { display: flex; justify-content: space-between; align-items: center; padding: 1rem 0;
  border-bottom: 1px solid var(--line); }
header a { color: var(--ink); text-decoration: none; } nav a { margin-left: 1.5rem; }
.logo { font-size: 1.3rem; font-weight: 700; } .logo b { color: var(--accent); }
h1 { margin: 2.5rem 0 .5rem; font-size: clamp(1.8rem, 5vw, 2.7rem); line-height: 1.12; letter-spacing: -.02em; }
h2 { margin: 2rem 0 .7rem; font-size: 1.1rem; } h3 { margin: 1.2rem 0 .3rem; font-size: 1rem; }
.lead { max-width: 46rem; margin-top: 0; font-size: 1.15rem; } .lead, footer, dt, #count, .note { color: var(--dim); }
footer { margin-top: 4rem; padding: 1.5rem 0; border-top: 1px solid var(--line); } footer, .note { font-size: .9rem; }
code { font: .86em/1.5 ui-monospace, Menlo, Consolas, monospace; }
input, select, button, .button { padding: .6rem .8rem; border: 1px solid var(--line); border-radius: .5rem;
  background: var(--card); color: inherit; font: inherit; } button { cursor: pointer; }
.button { display: inline-block; margin-top: .8rem; background: var(--accent); color: var(--back);
  text-decoration: none; }
form { display: flex; flex-wrap: wrap; gap: .6rem; margin-top: 1.8rem; } form input { flex: 9 1 18rem; }
form select { flex: 1 1 9rem; min-width: 0; } #more { display: block; margin: 1.5rem auto; }
.cards { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(19rem, 100%), 1fr)); gap: .9rem;
  padding: 0; list-style: none; }
.cards a { display: block; height: 100%; padding: 1.1rem; border: 1px solid var(--line); border-radius: .8rem;
  background: var(--card); color: inherit; text-decoration: none; } .cards a:hover { border-color: var(--accent); }
.cards h2 { margin: 0; } .cards code { color: var(--accent); } .cards p { margin: .4rem 0 .6rem; color: var(--dim); }
.tag { display: inline-block; margin: .2rem .3rem 0 0; padding: .05rem .55rem; border-radius: 1rem;
  background: var(--tint); color: var(--accent); font-size: .78rem; }
.notice { padding: .7rem 1rem; border-radius: .5rem; }
.notice, .tag.warn { background: var(--warn-tint); color: var(--warn); }
.split { display: grid; grid-template-columns: minmax(0, 1fr) 18rem; gap: 0 3rem; }
@media (max-width: 50rem) { .split { grid-template-columns: minmax(0, 1fr); } }
dd { margin: 0 0 .6rem; } aside { font-size: .92rem; } summary { padding: .3rem 0; cursor: pointer; }
.paths { display: grid; grid-template-columns: max-content 1fr; gap: .1rem .8rem; margin: .8rem 0; font-size: .9rem; }
.paths { align-items: baseline; } .paths dd, td .paths { margin: 0; }
.code { position: relative; border: 1px solid var(--line); border-radius: .6rem; background: var(--card); }
pre { margin: 0; padding: .9rem 5.5rem .9rem 1rem; overflow-x: auto; }
.copy { position: absolute; top: .55rem; right: .55rem; padding: .3rem .7rem; font-size: .85rem; }
.scroll { overflow-x: auto; } table { width: 100%; min-width: 46rem; border-collapse: collapse; overflow-wrap: normal; }
th, td { padding: .7rem .9rem .7rem 0; border-bottom: 1px solid var(--line); text-align: left; vertical-align: top; }
th code { color: var(--dim); font-weight: 400; }
"""
_SCRIPT = """
const all = selector => [...document.querySelectorAll(selector)], one = selector => all(selector)[0];
const quietly = action => { try { return action(); } catch {} };  // file:// pages may get no storage or history

for (const button of all(".copy")) {
  const code = button.parentNode.querySelector("code");
  button.hidden = false;
  button.onclick = async () => {
    try { await navigator.clipboard.writeText(code.textContent); }
    catch { getSelection().selectAllChildren(code); document.execCommand("copy"); }
    button.textContent = "Copied";
    setTimeout(() => button.textContent = "Copy", 1500);
  };
}

const picker = one("#picker select");
if (picker) {
  const show = () => all("[data-app]").forEach(panel => {
    panel.hidden = panel.dataset.app !== picker.value;
    panel.open = panel.firstChild.hidden = true;
  });
  picker.value = quietly(() => localStorage.getItem("getmcp-app"));
  picker.selectedIndex = Math.max(picker.selectedIndex, 0);
  picker.onchange = () => { quietly(() => localStorage.setItem("getmcp-app", picker.value)); show(); };
  picker.parentNode.hidden = false;
  show();
}

const form = one("#filters");
if (form) {
  const list = one(".cards"), fields = [...form.elements], asked = new URLSearchParams(location.search);
  const cards = all(".cards li").map(node => {
    const texts = [...node.querySelectorAll("h2, code, p")].map(part => part.textContent);
    return {node, ...node.dataset, text: [...texts, node.dataset.more].join(" ").toLowerCase()};
  });
  const show = most => {
    const query = form.q.value.trim().toLowerCase(), rank = card => (card.id !== query) + !card.id.includes(query);
    const found = cards.filter(card => query.split(/\\s+/).every(word => card.text.includes(word)) &&
      fields.slice(1).every(field => !field.value || card[field.name].split("|").includes(field.value)));
    list.replaceChildren(...found.sort((a, b) => rank(a) - rank(b)).slice(0, most).map(card => card.node));
    one("#count").textContent = found.length ? `${found.length} of ${cards.length} servers` : "No server matches.";
    Object.assign(one("#more"), {hidden: found.length <= most, onclick: () => show(most * 3)});
    const kept = new URLSearchParams(fields.filter(field => field.value).map(field => [field.name, field.value]));
    quietly(() => history.replaceState(null, "", location.pathname + (`${kept}` && `?${kept}`)));
  };
  fields.forEach(field => field.value = asked.get(field.name) || "");
  Object.assign(form, {hidden: false, oninput: () => show(120), onsubmit: event => event.preventDefault()});
  onkeydown = event => {
    if (event.key === "/" && event.target !== form.q) { event.preventDefault(); form.q.focus(); }
  };
  show(120);
}
"""


def _html_each(template: str, values: Iterable[Any]) -> list[_Html]:
    return [_html(template.replace("{}", "{value}"), value=value) for value in values if value]


def _definitions(pairs: Mapping[Any, Any], template: str = "<dt>{term}</dt><dd>{value}</dd>") -> list[_Html]:
    return [_html(template, term=term, value=value) for term, value in pairs.items() if value]


def _runtime_of(alternative: RegistryEntry) -> Optional[str]:
    return "remote" if alternative.config and alternative.config.url else alternative.runtime


def _traits(entry: RegistryEntry) -> dict[str, list[str]]:
    """What the home page filters by."""
    transports = []
    runtimes = []
    for alternative in _ways(entry):
        if alternative.config:
            transports.append(alternative.config.transport)
            if runtime := _runtime_of(alternative):
                runtimes.append(runtime)
    return {"category": entry.categories, "transport": _unique(transports), "runtime": _unique(runtimes)}


def _tags(entry: RegistryEntry) -> list[_Html]:
    tags = _html_each('<span class="tag">{}</span> ', (_runtime_of(entry), *entry.categories[:3]))
    return tags + _html_each('<span class="tag warn">{}</span>', _alerts(entry))


class _Site:
    """The directory and the API over a fixed set of servers. It holds nothing that is not public."""

    def __init__(self, host: Host, apps: Sequence[_App], namespace: str, *, is_private: bool) -> None:
        self.host = host._replace(platform="linux", environ={})
        self.apps = apps
        self.namespace = namespace
        self.entries: dict[str, RegistryEntry] = {}  # by page name
        self.records: list[_Object] = []
        self.is_private = is_private  # it serves a team's own servers
        self.address = ""  # where others reach this site, once it is being served
        row = "<dt>{term}</dt><dd><code>{value}</code></dd>"
        self.paths = {app.id: _Html("".join(_definitions(_usual_paths(app), row))) for app in apps}

    def add(self, entries: Iterable[RegistryEntry], records: Sequence[_Object] = ()) -> None:
        """Each entry gets a page. One that came from a registry is served as its `records`; others get a new one."""
        for entry in entries:
            page = _slug(_full_name(entry))
            while page in self.entries or _regex(_WINDOWS_DEVICE).fullmatch(page):
                page += "-2"
            self.entries[page] = entry
            if not entry.registry_name:
                self.records.append(_record_of(entry, self.namespace))
        taken = {record["server"]["name"] for record in self.records}
        newest = {id(record) for record in _latest(records)}
        for record in records:
            served = _served_record(record, is_latest=id(record) in newest)
            if served["server"]["name"] not in taken:
                self.records.append(served)
        self.records.sort(key=lambda record: (record["server"]["name"], record["server"]["version"]))

    def files(self) -> list[str]:
        return ["index.html", "apps.html", "style.css", "site.js", *(f"servers/{page}.html" for page in self.entries)]

    def file(self, name: str) -> Optional[bytes]:
        text = self.text(name)
        return None if text is None else text.encode(errors="replace")

    def text(self, name: str) -> Optional[str]:
        page = functools.partial(_html, _PAGE, policy=_POLICY, up="")
        if name == "index.html":
            return page(title="MCP servers", body=self.home())
        if name == "apps.html":
            return page(title="Apps", body=self.apps_page())
        if name.startswith("servers/") and name.endswith(".html"):
            entry = self.entries.get(name.removeprefix("servers/").removesuffix(".html"))
            return page(title=entry.name, body=self.server_page(entry), up="../") if entry else None
        return {"style.css": _STYLE, "site.js": _SCRIPT}.get(name)

    def home(self) -> _Html:
        cards = []
        choices: dict[str, set[str]] = {"category": set(), "transport": set(), "runtime": set()}
        for page, entry in self.entries.items():
            facts = {"id": _full_name(entry), "name": entry.name, "description": entry.description}
            for trait, values in _traits(entry).items():
                facts[trait] = "|".join(values)
                choices[trait].update(values)
            more = " ".join([entry.author or "", *entry.categories])
            cards.append(_html(_CARD, page=page, more=more, tags=_tags(entry), **facts))
        filters = [
            _html(_FILTER, name=trait, options=_html_each("<option>{}</option>", sorted(values)))
            for trait, values in choices.items()
        ]
        servers = _count(len(cards), "MCP server")
        return _html(_HOME, filters=filters, cards=cards, servers=servers, apps=_count(len(self.apps), "app"))

    def apps_page(self) -> _Html:
        rows = []
        for app in self.apps:
            facts = {kind: "native" if kind in app.types else "bridged" for kind in ("http", "sse")}
            facts.update(id=app.id, name=app.name, paths=self.paths[app.id], evidence=_EVIDENCE[app.evidence])
            rows.append(_html(_APP_ROW, **facts))
        return _html(_APPS_PAGE, rows=rows)

    def command(self, entry: RegistryEntry, *options: str) -> _Html:
        """The command that adds an entry. It names this site, unless getmcp finds the entry by itself."""
        name = _full_name(entry)
        is_built_in = not entry.registry and not self.is_private
        if not is_built_in and entry.registry != _OFFICIAL_REGISTRY:
            name = entry.registry_name or f"{self.namespace}/{entry.id}"
            options = ("--registry", self.address or "REGISTRY_URL", *options)
        return _html(_CODE, code=_command_line("getmcp", "add", name, *options))

    def server_page(self, entry: RegistryEntry) -> _Html:
        default, *others = _ways(entry)
        notices = []
        if default.deprecated:
            notices.append(f"Deprecated. {default.deprecated}")
        if default.unavailable:
            notices.append(f"Not installable: {default.unavailable}.")
        install, support = self.install_section(entry) if default.config else ("", "")
        return _html(
            _SERVER,
            name=entry.name,
            description=entry.description,
            tags=_tags(entry),
            notices=_html_each(_NOTICE, notices),
            install=install,
            alternatives=self.alternatives_section(entry, others),
            facts=self.facts(default),
            support=support,
        )

    def facts(self, entry: RegistryEntry) -> list[_Html]:
        facts = {
            "Author": entry.author,
            "Package": entry.package,
            "Version": entry.version,
            "Sign-in": _SIGN_IN.get(entry.auth or ""),
        }
        for term, url in (("Source", entry.repository), ("Website", entry.homepage)):
            if url:
                facts[term] = _html('<a href="{url}" rel="noopener noreferrer">{url}</a>', url=url)
        return _definitions(facts)

    def alternatives_section(self, entry: RegistryEntry, others: list[RegistryEntry]) -> list[_Html]:
        if not others:
            return []
        parts = [_Html("<h2>Other ways to run it</h2>")]
        for other in others:
            command = self.command(entry, "--via", other.via or "") if other.config else ""
            note = other.unavailable or other.deprecated or other.setup
            parts.append(_html(_ALTERNATIVE, via=other.via, command=command, note=note))
        return parts

    def panel(self, app: _App, alternative: RegistryEntry, server: Server, preview: _Preview) -> _Html:
        """One app's snippet, files and install link."""
        code = _html(_CODE, code=preview.snippet) if preview.snippet else ""
        link = ""
        if app.link and code:
            url = _install_link(app, alternative.id, server.transport, preview.entry)
            link = _html('<a class="button" href="{url}">Add to {name}</a>', url=url, name=app.name)
        notes = _html_each(_NOTE, preview.notes)
        if any(f"<{item.name}>" in preview.snippet for item in alternative.inputs):
            notes += _html_each(_NOTE, ["Replace each <NAME> with your value."])
        return _html(_PANEL, id=app.id, name=app.name, paths=self.paths[app.id], code=code, notes=notes, link=link)

    def needs_section(self, alternative: RegistryEntry) -> str:
        if not alternative.inputs and not alternative.setup:
            return ""
        summaries = {_html("<code>{name}</code>", name=item.name): _input_summary(item) for item in alternative.inputs}
        return _html(_NEEDS, setup=alternative.setup, rows=_definitions(summaries))

    def install_section(self, entry: RegistryEntry) -> tuple[_Html, _Html]:
        """How to install it, and which apps can run it."""
        default = _way(entry, "", self.host.platform)
        server = _with_placeholders(default)
        panels = []
        groups: dict[str, list[str]] = {label: [] for label in _SUPPORT.values()}
        for app in self.apps:
            preview = _preview(self.host, app, default, server)
            panels.append(self.panel(app, default, server, preview))
            groups[_SUPPORT[preview.support]].append(app.name)
        needs = self.needs_section(default)
        options = [_html('<option value="{id}">{name}</option>', id=app.id, name=app.name) for app in self.apps]
        install = _html(_INSTALL, command=self.command(entry), inputs=needs, options=options, panels=panels)
        support = _definitions({label: ", ".join(names) for label, names in groups.items()})
        return install, _html("<h2>Runs in</h2><dl>{rows}</dl>", rows=support)


# == Web ===============================================================================================================

_JSON_TYPE = "application/json"
_CONTENT_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_ALWAYS_SENT = {"X-Content-Type-Options": "nosniff", "Vary": "Origin", "Allow": "GET, HEAD, OPTIONS"}
_CROSS_ORIGIN = {
    "Access-Control-Allow-Methods": "GET, OPTIONS",
    "Access-Control-Allow-Headers": "Authorization, Content-Type",
}


def _signed(name: str, content: bytes) -> bytes:
    """A site file with a last line by which getmcp knows it for its own, and unedited."""
    import zlib

    checksum = zlib.crc32(name.encode(errors="replace") + content)
    mark = f"written by getmcp {checksum:08x}"
    line = f"<!-- {mark} -->\n" if name.endswith(".html") else f"/* {mark} */\n"
    return content + line.encode()


def _is_signed(folder: str, name: str) -> bool:
    path = os.path.join(folder, name)
    if not os.path.isfile(path) or os.path.islink(path):
        return False
    with _about(path):
        raw, _ = _read_file(path)
    last_line = raw.rfind(b"\n", 0, -1) + 1
    return raw == _signed(name, raw[:last_line])


def _write_site(site: _Site, folder: str, progress: Callable[[str], None]) -> None:
    names = site.files()
    for name in names:
        path = os.path.join(folder, name)
        if os.path.lexists(path) and not _is_signed(folder, name):
            raise GetmcpError(f"{path} was not written by getmcp, or was edited", "Choose another folder.")
    for number, name in enumerate(names):
        progress(f"Wrote {number} of {len(names)} files")
        content = _signed(name, site.file(name) or b"")
        _write_own_file(os.path.join(folder, name), content, is_private=False)
    present = {"servers/" + os.path.basename(path) for path in _files_in(os.path.join(folder, "servers"))}
    for stale in present.difference(names):
        if _is_signed(folder, stale):
            _delete(os.path.join(folder, stale))


class _Service:
    """The answers to requests. They come from memory: no file is ever opened."""

    def __init__(self, site: _Site, hosts: Optional[Sequence[str]], readers: Sequence[str]) -> None:
        self.site = site
        self.hosts = hosts  # the names by which it may be reached; None admits any
        self.readers = readers  # the other sites whose pages may read the answers (CORS); "*" admits any

    def answer(self, method: str, target: str, host: str) -> tuple[int, bytes, str]:
        """(status, body, content type)."""
        from urllib.parse import parse_qsl

        name = _regex(r":[0-9]+$").sub("", host).strip("[]").lower()
        if self.hosts is not None and name not in self.hosts and not _is_loopback(name):
            raise _Refused("This host name is not allowed; see --allow-host", status=403)
        if method == "OPTIONS":
            return 204, b"", _JSON_TYPE
        if method not in ("GET", "HEAD"):
            raise _Refused("This registry is read-only", status=405)
        path, _, query = target.partition("?")
        file = path[1:] or "index.html"
        if content := self.site.file(file):
            return 200, content, _CONTENT_TYPES[os.path.splitext(file)[1]]
        document = _api(self.site.records, path.rstrip("/"), dict(parse_qsl(query)))
        return 200, json.dumps(document).encode(), _JSON_TYPE

    def refusal(self, error: _Refused) -> tuple[int, bytes, str]:
        """An error as an answer, in both shapes at once: the official service's and the OpenAPI file's."""
        import http

        title = http.HTTPStatus(error.status).phrase
        document = {"title": title, "status": error.status, "detail": str(error), "error": str(error)}
        return error.status, json.dumps(document).encode(), _JSON_TYPE

    def reply(self, method: str, target: str, asked: Any) -> tuple[int, dict[str, str], bytes]:
        """(status, headers, body), given a request's headers."""
        try:
            status, body, kind = self.answer(method, target, asked.get("Host", ""))
        except _Refused as error:
            status, body, kind = self.refusal(error)
        headers = {"Content-Type": kind + "; charset=utf-8", "Content-Length": str(len(body)), **_ALWAYS_SENT}
        reader = next((reader for reader in self.readers if reader in ("*", asked.get("Origin"))), None)
        if reader:
            headers["Access-Control-Allow-Origin"] = reader
            headers.update(_CROSS_ORIGIN)
        return status, headers, b"" if method == "HEAD" else body


def _web_server(service: _Service, host: str, port: int) -> Any:
    """The only place that listens."""
    import http.server
    import socket

    class Handler(http.server.BaseHTTPRequestHandler):
        """Hands every method to the service, and logs nothing."""

        timeout = 30
        server_version = "getmcp"
        sys_version = ""

        def do_GET(self) -> None:
            status, headers, body = service.reply(self.command, self.path, self.headers)
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            with contextlib.suppress(OSError):  # the client has gone
                self.end_headers()
                self.wfile.write(body)

        do_HEAD = do_OPTIONS = do_POST = do_PUT = do_PATCH = do_DELETE = do_GET

        def log_message(self, format: str, *args: Any) -> None:
            pass

    class Listener(http.server.ThreadingHTTPServer):
        """Listens on IPv4 or IPv6, with room for a burst of connections."""

        request_queue_size = 128
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET

    try:
        return Listener((host, port), Handler)
    except (OSError, OverflowError) as error:
        raise GetmcpError(f"cannot listen on {host} port {port}: {error}", "Choose another --port.") from None


# == Library ===========================================================================================================
# These never print, prompt or exit; they raise GetmcpError. `host` defaults to this machine.

_Config = Union[Server, Mapping[str, Any]]
_Path = Union[str, "os.PathLike[str]"]


@dataclass
class App:
    """An app that getmcp can configure. `paths` has its file for each scope."""

    id: str
    name: str
    detected: bool
    paths: dict[str, str]


def get_server(id: str) -> Optional[RegistryEntry]:
    """The built-in entry with this id, or None."""
    return RegistryEntry.from_dict(_plain(_built_in()[id])) if id in _built_in() else None


def get_server_or_raise(id: str) -> RegistryEntry:
    entry = get_server(id)
    if entry is None:
        raise GetmcpError(f"no server has the id {id!r}", _suggestion(id, _built_in(), "See get_server_ids()."))
    return entry


def get_server_ids() -> list[str]:
    return sorted(_built_in())


def get_all_servers() -> list[RegistryEntry]:
    return [get_server_or_raise(id) for id in get_server_ids()]


def search_servers(query: str) -> list[RegistryEntry]:
    """Entries whose id, name, description, categories or author match, an exact id first."""
    return _search(get_all_servers(), query)


def get_servers_by_category(category: str) -> list[RegistryEntry]:
    return [entry for entry in get_all_servers() if category.lower() in entry.categories]


def get_categories() -> list[str]:
    return sorted({category for entry in get_all_servers() for category in entry.categories})


def get_server_count() -> int:
    return len(_built_in())


def get_apps(host: Optional[Host] = None) -> list[App]:
    """Every supported app, with those that the user described."""
    host, apps = host or Host.current(), []
    for app in _all_apps(host)[0]:
        paths = {scope: place.path for scope in _SCOPES for place in _places(host, app, scope)[:1]}
        apps.append(App(app.id, app.name, _is_detected(host, app), paths))
    return apps


def detect_apps(host: Optional[Host] = None) -> list[App]:
    return [app for app in get_apps(host) if app.detected]


def _as_server(config: _Config) -> Server:
    if not isinstance(config, (Server, Mapping)):
        raise GetmcpError("config must be a Server or a mapping", "A RegistryEntry gives one with resolve().")
    return config if isinstance(config, Server) else Server.from_dict(config)


def generate(app: str, name: str, config: _Config, host: Optional[Host] = None) -> _Object:
    """An app's config, as data, holding one server."""
    return generate_all(app, {name: config}, host)


def generate_all(app: str, servers: Mapping[str, _Config], host: Optional[Host] = None) -> _Object:
    """An app's config, as data, holding these servers. To learn what an app could not express, use install."""
    host = host or Host.current()
    row, parsed = _find_app(_all_apps(host)[0], app), {_check_name(k): _as_server(v) for k, v in servers.items()}
    entries = {name: _Writer(row, _Setting(host)).entry(name, server) for name, server in parsed.items()}
    inputs = {prompt.get("id"): prompt for server in parsed.values() for prompt in server.inputs}
    return dict(_plain(_as_config(row, entries, list(inputs.values()))))


def serialize(app: str, config: Mapping[str, Any], host: Optional[Host] = None) -> str:
    """What generate gave, as the text of that app's file."""
    return _serialized(dict(config), _find_app(_all_apps(host or Host.current())[0], app).format)


def _chosen_apps(host: Host, ids: Optional[Iterable[str]], scope: str) -> list[_App]:
    _validate({"scope": scope}, {"scope": "|".join(_SCOPES)})
    apps = _all_apps(host)[0]
    return _present_apps(host, apps, ()) if ids is None else _named_apps(apps, [ids] if isinstance(ids, str) else ids)


def _no_scope(app: _App, scope: str) -> GetmcpError:
    return GetmcpError(f"{app.name} has no {scope} file{' here' if getattr(app, scope) else ''}")


def _carry_out(plan: _Plan, label: str, dry_run: bool) -> list[Change]:
    plan.prepare()
    if not dry_run:
        _apply(plan, label)
    return [
        replace(change, notes=[_hide(note, plan.secrets) for note in change.notes + plan.warnings])
        for change in plan.changes
    ]


def install(
    name: str,
    config: _Config,
    apps: Optional[Iterable[str]] = None,
    *,
    scope: str = "user",
    force: bool = False,
    dry_run: bool = False,
    host: Optional[Host] = None,
) -> list[Change]:
    """Add a server to these apps, or to every detected one. A failure in one app is a Change, not an exception."""
    plan, server = _Plan(host or Host.current(), force), _as_server(config)
    for app in _chosen_apps(plan.host, apps, scope):
        if places := _places(plan.host, app, scope):
            plan.put(places, _check_name(name), server)
        else:
            plan.refuse(_Place(app, scope, ""), name, _no_scope(app, scope), "skipped")
    return _carry_out(plan, f"add {name}", dry_run)


def uninstall(
    name: str,
    apps: Optional[Iterable[str]] = None,
    *,
    scope: str = "user",
    dry_run: bool = False,
    host: Optional[Host] = None,
) -> list[Change]:
    """Remove a server from these apps, or from every detected one."""
    plan = _Plan(host or Host.current())
    items, failures = plan.survey(_all_places(plan.host, _chosen_apps(plan.host, apps, scope), scope))
    for item in items:
        if item.name == name:
            plan.remove(item)
    for place, error in failures:
        plan.refuse(place, name, error)
    return _carry_out(plan, f"remove {name}", dry_run)


def read_config_file(path: _Path) -> _Object:
    """A JSON, JSONC, TOML or YAML file as data, by its extension. A missing file is {}; a broken one raises."""
    document = _read_document(os.fspath(path))[0]
    with _about(os.fspath(path)):
        return dict(document.get((), dict) or {})


def write_config_file(path: _Path, config: Mapping[str, Any]) -> None:
    """Make a file hold exactly this data, rewriting only the text that differs."""
    host, path = Host.current(), os.path.abspath(path)
    target = os.path.realpath(path)
    with _about(path):
        _make_folders(target, is_private=True)
    with _locked(host, target):
        document, stamp = _read_document(path)
        with _about(path):
            data = document.edited({(): dict(config)})[0].encoded()
            if not _replace_file(target, data, True, lambda: _is_unchanged(target, stamp)):
                raise GetmcpError("another program changed it at the same time", "Try again.")


def _rooted_servers(data: _Object, host: Optional[Host]) -> Iterator[tuple[_App, str]]:
    """(an app that keeps servers there, name) for every server in a config."""
    for (root, listed), app in _server_roots(_all_apps(host or Host.current())[0]).items():
        yield from ((app, name) for name, entry in _servers_under(data, root, listed).items() if _is_server(app, entry))


def list_servers_in_config(path: _Path, host: Optional[Host] = None) -> list[str]:
    """The names of the servers in a file of any app's shape."""
    return _unique(name for _, name in _rooted_servers(read_config_file(path), host))


def _merged_config(old: Any, new: Any, path: _KeyPath, roots: Mapping[_KeyPath, str]) -> Any:
    """Maps are joined all the way down to a root, and lists by their items' names. The file's plain values stay."""
    if old is None or not isinstance(new, (dict, list)):
        return new if old is None else old
    if _shape_of(old) != _shape_of(new):
        raise GetmcpError(f"{'.'.join(path)!r} holds {_shape_of(old)}, where {_shape_of(new)} belongs")
    if isinstance(new, list):
        listed = "id" if path[-1] == "inputs" else roots.get(path) or "name"
        return _with_entries(old, listed, {_text_in(item, listed): item for item in new})
    deeper = [key for key in new if not path or any(root[: len(path) + 1] == (*path, key) for root in roots)]
    return {**old, **new, **{key: _merged_config(old.get(key), new[key], (*path, key), roots) for key in deeper}}


def merge_server_into_config(path: _Path, generated: Mapping[str, Any], host: Optional[Host] = None) -> _Object:
    """The file's data with what generate gave merged in. Pass it to write_config_file to save it."""
    data, new, apps = read_config_file(path), dict(generated), _all_apps(host or Host.current())[0]
    for app in apps:
        form = _in_nested_form(app, _servers_under(data, app.root, ""))
        if form.root != app.root and _dig(new, app.root):
            new = _assign(_assign(new, app.root, {}), form.root, _dig(new, app.root))
    with _about(os.fspath(path)):
        return dict(_merged_config(data, new, (), dict(_server_roots(apps).keys())))


def remove_server_from_config(path: _Path, name: str, host: Optional[Host] = None) -> Optional[_Object]:
    """The file's data without that server, or None if it has none. Pass it to write_config_file to save it."""
    data = read_config_file(path)
    holders = [app for app, found in _rooted_servers(data, host) if found == name]
    for app in holders:
        data = _assign(data, app.root, _with_entries(_dig(data, app.root), app.listed, {name: None}))
    return data if holders else None


# == Terminal ==========================================================================================================

_COLOURS = {
    **dict.fromkeys(("added", "updated", "removed", "ok", "+"), "32"),
    **dict.fromkeys(("failed", "error", "-"), "31"),
    **dict.fromkeys(("skipped", "warning"), "33"),
    **dict.fromkeys(("unchanged", "dim", "@"), "2"),
    "bold": "1",
}
_KEY_NAMES = {
    "\r": "enter", "\n": "enter", "\x7f": "erase", "\b": "erase", "\x15": "clear",
    "\x1b[A": "up", "\x1bOA": "up", "\xe0H": "up", "\0H": "up", "\x10": "up",
    "\x1b[B": "down", "\x1bOB": "down", "\xe0P": "down", "\0P": "down", "\x0e": "down",
}  # fmt: skip
_CANCEL_KEYS = ("", "\x03", "\x04", "\x1b")  # the end of input, Ctrl-C, Ctrl-D and Escape
# The start of an escape sequence or of a UTF-8 character.
_UNFINISHED_KEY = rb"\x1b(?:O|\[[0-9;]*)?|[\xc0-\xff]|[\xe0-\xff].|[\xf0-\xff].."
_MENU_ROWS = 16
_CONSOLE_WITH_ESCAPES = 7  # Windows: processed output, wrapping, and virtual terminal processing


def _printable(text: str) -> str:
    """One line that a terminal will only display: no escape sequences, line breaks or direction overrides."""
    if text.isprintable():
        return text
    kept = []
    for char in _regex(r"\x1b\[[0-9;?]*[A-Za-z]").sub("", text):
        if char.isprintable() or char == "\t":
            kept.append(char)
        elif char.isspace():
            kept.append(" ")
    return "".join(kept)


def _width(stream: Any) -> int:
    with contextlib.suppress(OSError, ValueError, AttributeError):
        return os.get_terminal_size(stream.fileno()).columns or 100
    return 0  # not a terminal, so nothing is cut


def _fit(text: str, width: int) -> str:
    if not width or len(text) < width:
        return text
    return text[: max(width - 4, 0)] + "..."  # the last column stays free, or the line would wrap


def _erasing(lines: int) -> str:
    """What makes a terminal erase the lines above."""
    return f"\x1b[{lines}A\x1b[J" if lines else ""


def _table(rows: Sequence[Sequence[str]]) -> list[str]:
    rows = [[_printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows)]
    return ["  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip() for row in rows]


class _Terminal:
    """Results go to stdout and everything else to stderr. Prompts use the device, as stdin may be the script."""

    def __init__(self, host: Host, *, as_json: bool = False, may_ask: bool = True) -> None:
        self.host = host
        self.as_json = as_json
        self.may_ask = may_ask
        self.has_progress = False  # a line of progress is on the screen

    def write(self, stream: Any, line: str, style: str = "", styled: Optional[int] = None) -> None:
        """Print one line, its first `styled` characters in colour."""
        self.progress("")
        encoding = getattr(stream, "encoding", None) or "utf-8"
        line = _printable(line).encode(encoding, "backslashreplace").decode(encoding)
        if style in _COLOURS and self.has_colour and stream.isatty():
            end = len(line) if styled is None else styled
            line = f"\x1b[{_COLOURS[style]}m{line[:end]}\x1b[0m{line[end:]}"
        stream.write(line + "\n")
        stream.flush()

    def print_result(self, line: str = "", style: str = "", styled: Optional[int] = None) -> None:
        if not self.as_json:
            self.write(sys.stdout, line, style, styled)

    def print_message(self, line: str = "", style: str = "", styled: Optional[int] = None) -> None:
        self.write(sys.stderr, line, style, styled)

    def print_beside_json(self, line: str, style: str = "") -> None:
        """A result that is no part of the JSON document."""
        self.write(sys.stderr if self.as_json else sys.stdout, line, style)

    def warn(self, text: str, level: str = "warning") -> None:
        self.print_message(f"{level}: {text}", level, len(level) + 1)

    def emit(self, document: _Object) -> None:
        if self.as_json:
            sys.stdout.write(json.dumps(document, indent=2, default=str) + "\n")
            sys.stdout.flush()

    def progress(self, text: str) -> None:
        if (text or self.has_progress) and sys.stderr.isatty():
            sys.stderr.write("\r" + _printable(text).ljust(60) + "\r")
            sys.stderr.flush()
            self.has_progress = bool(text)

    def short(self, path: str) -> str:
        """A path from the current folder or from home. In home or above it, ~ says more than a dot."""
        if path.startswith(self.host.cwd + os.sep) and not self.host.home.startswith(self.host.cwd):
            return "." + path.removeprefix(self.host.cwd)
        if path.startswith(self.host.home + os.sep):
            return "~" + path.removeprefix(self.host.home)
        return path

    @functools.cached_property
    def has_colour(self) -> bool:
        if self.host.environ.get("NO_COLOR") or self.host.environ.get("TERM") == "dumb":
            return False
        if sys.platform == "win32":
            return sys.stdout.isatty() and _allow_escapes(sys.stdout)
        return True

    @functools.cached_property
    def device(self) -> Optional[tuple[Any, Any]]:
        """The keyboard and the screen, if someone is watching."""
        streams = [sys.stdout, sys.stderr]
        if sys.platform == "win32":  # where stdin proves nothing, as NUL is a terminal
            keyboard_path = "CONIN$"
            screen_path = "CONOUT$"
        else:
            keyboard_path = screen_path = "/dev/tty"
            streams.append(sys.stdin)
        is_watched = any(stream and stream.isatty() for stream in streams)
        if not self.may_ask or not is_watched:
            return None
        with contextlib.suppress(OSError):
            keyboard = open(keyboard_path, "rb", buffering=0)
            screen = open(screen_path, "w", errors="replace")
            _allow_escapes(screen)
            return keyboard, screen
        return None

    def close(self) -> None:
        self.progress("")
        if opened := vars(self).get("device"):  # self.device would open it
            for handle in opened:
                handle.close()

    def draw(self, text: str) -> None:
        assert self.device
        _, screen = self.device
        screen.write(text)
        screen.flush()

    @contextlib.contextmanager
    def keys(self) -> Iterator[Iterator[str]]:
        """Each key as it is pressed, not echoed: a character, or a name from _KEY_NAMES."""
        assert self.device
        keyboard, _ = self.device
        with contextlib.ExitStack() as stack:
            if sys.platform != "win32":
                import termios
                import tty

                stack.callback(termios.tcsetattr, keyboard, termios.TCSADRAIN, termios.tcgetattr(keyboard))
                tty.setcbreak(keyboard, termios.TCSADRAIN)
            yield iter(functools.partial(_read_key, keyboard), None)

    def ask(self, prompt: str, is_hidden: bool = False) -> str:
        answer = ""
        with self.keys() as keys:
            self.draw(_printable(prompt) + " ")
            for key in keys:
                if key == "enter":
                    break
                old_length = len(answer)
                answer = _after_key(answer, key)
                if not is_hidden:
                    erased = old_length - len(answer)
                    self.draw(answer[old_length:] + "\b \b" * erased)
        if is_hidden and answer:
            self.draw(_MASK)
        self.draw("\n")
        return answer.strip()

    def confirm(self, question: str, default: bool) -> bool:
        meanings = {"": default, "y": True, "yes": True, "n": False, "no": False}
        choices = "Y/n" if default else "y/N"
        while True:
            answer = self.ask(f"{question} [{choices}]").lower()
            if answer in meanings:
                return meanings[answer]

    def pick(self, title: str, rows: Sequence[str], matches: Callable[[str], list[int]]) -> int:
        """Choose one row. Typing narrows the list."""
        query = ""
        at = 0
        drawn = 0
        with self.keys() as keys:
            while True:
                shown = matches(query)
                at = max(min(at, len(shown) - 1), 0)
                heading = f"{title} (type to filter, arrows, Enter): {query}"
                drawn = self.menu(heading, [rows[number] for number in shown], at, drawn)
                key = next(keys)
                if key == "enter" and shown:
                    self.draw(_erasing(drawn))
                    return shown[at]
                if key == "up":
                    at -= 1
                elif key == "down":
                    at += 1
                else:
                    query = _after_key(query, key)
                    at = 0

    def tick(self, title: str, rows: Sequence[str], *, all_ticked: bool = True) -> list[int]:
        """Choose any number of rows."""
        ticks = [all_ticked] * len(rows)
        at = 0
        drawn = 0
        with self.keys() as keys:
            while True:
                lines = [f"[{'x' if is_ticked else ' '}] {row}" for is_ticked, row in zip(ticks, rows)]
                drawn = self.menu(f"{title} (Space toggles, a all, Enter confirms)", lines, at, drawn)
                key = next(keys)
                if key == "enter":
                    return [number for number, is_ticked in enumerate(ticks) if is_ticked]
                if key == " ":
                    ticks[at] = not ticks[at]
                elif key == "a":
                    ticks = [not all(ticks)] * len(rows)
                elif key in ("up", "k"):
                    at = (at - 1) % len(rows)
                elif key in ("down", "j"):
                    at = (at + 1) % len(rows)

    def menu(self, title: str, rows: Sequence[str], at: int, drawn: int) -> int:
        """Draw over the `drawn` lines above, and return how many there are now."""
        assert self.device
        _, screen = self.device
        centred = at - _MENU_ROWS // 2
        first = max(min(centred, len(rows) - _MENU_ROWS), 0)
        lines = [title]
        for number, row in enumerate(rows[first : first + _MENU_ROWS], first):
            lines.append(f"> {row}" if number == at else f"  {row}")
        if not rows:
            lines.append("  (nothing matches)")
        elif len(rows) > _MENU_ROWS:
            lines.append(f"  ({len(rows)} in all)")
        width = _width(screen)
        self.draw(_erasing(drawn) + "".join(_fit(_printable(line), width) + "\n" for line in lines))
        return len(lines)


def _allow_escapes(stream: Any) -> bool:
    if sys.platform == "win32":
        import ctypes
        import msvcrt

        console = msvcrt.get_osfhandle(stream.fileno())
        return bool(ctypes.windll.kernel32.SetConsoleMode(console, _CONSOLE_WITH_ESCAPES))
    return True


def _read_key(keyboard: Any) -> str:
    if sys.platform == "win32":
        import msvcrt

        key = msvcrt.getwch()
        if key in "\0\xe0":  # the first half of a special key
            key += msvcrt.getwch()
    else:
        import select

        raw = keyboard.read(1)
        while re.fullmatch(_UNFINISHED_KEY, raw):
            has_more, _, _ = select.select([keyboard], [], [], 0.1)
            if not has_more:  # the rest follows at once; after the Escape key nothing does
                break
            raw += keyboard.read(1) or b"?"
        key = raw.decode(errors="replace")
    if key in _CANCEL_KEYS:
        raise KeyboardInterrupt
    return str(_KEY_NAMES.get(key, key))


def _after_key(text: str, key: str) -> str:
    """What is typed so far, after one more key."""
    if key == "erase":
        return text[:-1]
    if key == "clear":
        return ""
    if len(key) == 1 and key.isprintable():
        return text + key
    return text


# == Diffs =============================================================================================================


def _mask_source(text: str, known: Iterable[str]) -> str:
    """A file's text with secrets hidden, however they are quoted, and in comments too. Lines stay lines."""
    secrets = {secret for line in text.split("\n") for _, secret in _find_secrets(line.strip(" \t\r#/"))}
    name = r"""(?<![\w.-])([\w.-]+)(?:["']?[ \t]*[:=][ \t]*|["'],\s*(?=["']))"""  # key: or key = or "--flag",
    value = r"""(?:"(?:[^"\\\n]|\\.)*|'[^'\n]*|[^\s{\[|>][^\r\n#"']{0,4000})"""
    for key in _regex(name).finditer(text):
        names_it = _is_secret_name(key[1]) and (key[0].strip()[-1] != "," or key[1].startswith("-"))
        if found := names_it and _regex(value).match(text, key.end()):
            secrets.update(_secrets_in({key[1]: found[0].lstrip("\"'").rstrip(", ")}))
    for secret in known:
        escaped = json.dumps(secret)[1:-1]
        secrets.update([escaped, escaped.replace("/", "\\/"), _quote(secret)[1:-1], secret.replace("'", "''")])
        secrets.update(secret.splitlines(), (word for word in secret.split() if len(word) > 7))  # it may be folded
    return _hide(text, (secret for secret in secrets if "\n" not in secret))


def _diff(before: str, after: str, secrets: Iterable[str], first_line: int = 1) -> Iterator[str]:
    """A unified diff's hunks. Lines are compared unmasked, so a changed secret shows as a change."""
    import difflib

    old, new, shown_old, shown_new = (
        text.removesuffix("\n").split("\n") if text else []
        for text in (before, after, _mask_source(before, secrets), _mask_source(after, secrets))
    )
    for group in difflib.SequenceMatcher(None, old, new, autojunk=len(new) > 999).get_grouped_opcodes(3):
        (_, i1, _, j1, _), (_, _, i2, _, j2) = group[0], group[-1]
        yield f"@@ -{i1 + first_line - (i1 == i2)},{i2 - i1} +{j1 + first_line - (j1 == j2)},{j2 - j1} @@"
        for kind, i1, i2, j1, j2 in group:
            yield from (("-", " ")[kind == "equal"] + line.rstrip("\r") for line in shown_old[i1:i2])
            yield from ("+" + line.rstrip("\r") for line in shown_new[j1:j2] if kind != "equal")


def _file_diff(file: _File, secrets: Iterable[str]) -> Iterator[str]:
    """Only the stretch around the splices is compared, so the size of the file does not matter."""
    before, after = file.document.text, file.result.text
    start, end = file.hunks[0].offset, file.hunks[-1].offset + len(file.hunks[-1].found)
    # A file that is all one line is cut between two values.
    floor, ceiling = after.rfind('",', 0, max(start - 4000, 0)) + 1, after.find('",', end + 4000) + 1 or len(after)
    for _ in range(4):
        start = max(after.rfind("\n", 0, max(start - 1, 0)) + 1, floor)
        end = min(after.find("\n", end) + 1 or len(after), ceiling)
    paths = [edit.root for edit in file.edits.values()] if len(before) > 1 << 20 else [()]
    values = [document.editor.data(list(set(paths))) for document in (file.document, file.result)]
    known = {*secrets, *_secrets_in(values)}
    yield from (f"--- {file.path if file.stamp else os.devnull}", f"+++ {file.path}")
    old, new = _decode(before[start : end + len(before) - len(after)]), _decode(after[start:end])
    yield from _diff(old, new, known, after.count("\n", 0, start) + 1)


# == Runs ==============================================================================================================


def _comma_separated(options: Sequence[str]) -> list[str]:
    return [word.strip() for words in options for word in words.split(",") if word.strip()]


class _Wish(NamedTuple):
    """A server that is about to be installed."""

    name: str
    server: Server
    origin: Optional[RegistryEntry] = None
    reads: Sequence[str] = ()  # the user's variables that a fetched source or a manifest gets
    approves: bool = False  # and whether it switches off an app's questions before tool calls


def _not_installed(name: str, known: Iterable[str]) -> GetmcpError:
    hint = _suggestion(name, known, "`getmcp list --installed` shows what is.")
    return GetmcpError(f"no server named {name!r} is installed", hint)


def _read_stdin() -> bytes:
    if globals().get("__file__", "<stdin>") == "<stdin>":
        raise _UsageError("--from - cannot work here: standard input is the script itself", "Give a file, or the text.")
    raw: bytes = sys.stdin.buffer.read(_MAX_REPLY + 1)
    if len(raw) > _MAX_REPLY:
        raise GetmcpError(f"standard input is larger than {_MAX_REPLY >> 20} MiB", "Name the file instead.")
    return raw


class _Run:
    """One command line: which apps and files it means, and whether the user agrees."""

    def __init__(self, terminal: _Terminal, args: Any) -> None:
        self.host, self.terminal, self.args = terminal.host, terminal, args
        self.plan = _Plan(self.host, inline_secrets=args.inline_secrets, absolute=args.absolute)
        self.plan.may_replace, self.replaces_all = self.may_replace, bool(args.force or args.check)
        self.is_preview = bool(args.dry_run or args.check)
        self.apps, self.descriptor_errors = _all_apps(self.host)
        for error in self.descriptor_errors:
            terminal.warn(f"{error.message}. That app descriptor is ignored. {error.hint}")
        self.named = _named_apps(self.apps, _comma_separated(args.app))
        if (args.app and not self.named) or (args.config and len(self.named) != 1):
            raise _UsageError("--config needs exactly one --app" if args.config else "--app needs an app's id")
        self.config = args.config and _absolute(self.host, args.config)
        self.logins: set[str] = set()  # servers that the user must sign in to
        self.exports: list[str] = []  # variables that project files now refer to

    @functools.cached_property
    def registries(self) -> list[_Registry]:
        sources = [*self.args.registry, self.host.environ.get("GETMCP_REGISTRY", "").strip()]
        return [_Registry(self.host, source) for source in _unique(sources) if source]

    @property
    def can_ask(self) -> bool:
        return bool(self.terminal.device)

    def source(self, scope: str) -> _Source:
        """What --from names, for use at `scope`."""
        word = self.args.source
        if app := next((app for app in self.apps if word in (app.id, *app.aliases)), None):
            return _app_source(self.plan, app, scope, is_sync=self.args.command == "sync")
        if source := _text_source(self.plan, word, self.args.names, _read_stdin):
            return source
        hint = "For a command, use: getmcp add NAME -- COMMAND" if " " in word else "Check the path, or add https://."
        hint = _suggestion(word, (app.id for app in self.apps), hint)
        raise GetmcpError(f"{_mask(word)!r} is not an app, a file, a URL or a config", hint)

    def way(self, entry: RegistryEntry) -> RegistryEntry:
        return _way(entry, self.args.via or "", self.host.platform)

    def scope(self, default: str = "user") -> str:
        return str(self.args.scope or (_scope_of(self.host, self.named[0], self.config) if self.config else default))

    def places(self, app: _App, scope: str) -> list[_Place]:
        if not self.config:
            return _places(self.host, app, scope)
        if scope == "local" and not app.local:
            return []
        return [_place(self.host, app, scope, self.config)._replace(is_named=True)]

    def readable_places(self) -> list[_Place]:
        scopes = [self.scope()] if self.args.scope or self.config else _SCOPES
        apps = self.named or _present_apps(self.host, self.apps, scopes)
        places = (place for app in apps for scope in scopes for place in self.places(app, scope))
        return _unique(places, lambda place: (place.app.id, place.path, place.app.root))  # at home, scopes coincide

    def installed(self, elsewhere: Iterable[str] = ()) -> list[_Installed]:
        """The entries with exactly the given names. A file that cannot be read fails, since it might hold one."""
        (items, failures), names = self.plan.survey(self.readable_places()), self.args.names
        for (place, error), name in itertools.product(failures, names):
            self.plan.refuse(place, name, error)
        known = {*elsewhere, *(item.name for item in items)}
        for name in names:
            if name not in known and not failures:
                problem = _not_installed(name, known)
                if self.args.command == "enable" and (shelf := _stray_shelf(self.plan, name)):
                    problem.hint = f"One was disabled in another folder, or one since moved. Its entry is in {shelf}"
                if self.args.command != "remove":
                    raise problem
                self.terminal.warn(f"{problem.message}. {problem.hint}")
        self.reserve_variables(items)
        return [item for item in items if item.name in names]

    def reserve_variables(self, items: Iterable[_Installed]) -> None:
        """A new secret must not take a variable that another of the project's servers uses."""
        for item in items:
            if item.place.scope == "project" and (server := _or_none(item.server)):
                self.plan.vault.reserve(item.name, server)

    def secrets(self) -> set[str]:
        return {*self.plan.secrets, *self.plan.vault.flagged, *self.plan.vault.values.values()}

    def consent(self, question: str, apps: Iterable[_App] = (), needs_yes: str = "", default: bool = True) -> None:
        """Ask on a terminal. Without one, --app or --yes is consent; but for the reason `needs_yes`, only --yes."""
        self.caution(apps)
        if self.args.yes or self.is_preview:
            return
        if self.can_ask and not self.terminal.confirm(question, default and not needs_yes):
            raise GetmcpError("cancelled; nothing was changed")
        if not self.can_ask and (needs_yes or not self.named):
            takes_apps = not needs_yes and self.args.command != "undo"
            hint = "Pass --yes, or name the apps with --app." if takes_apps else "Pass --yes to agree."
            raise GetmcpError(f"{needs_yes or 'this changes files'}, and there is no terminal to ask on", hint)

    def caution(self, apps: Iterable[_App]) -> None:
        for text in _unique(app.caution for app in apps if app.caution and not self.is_preview):
            self.terminal.warn(text)

    def review(self, wishes: Sequence[_Wish], is_unreviewed: bool = False) -> str:
        """Show what will run. Returns why only an explicit yes will do, if that is so."""
        for wish in wishes:
            first, *rest = _launch_lines(_mask(wish.server.to_dict(), self.secrets()))
            self.terminal.print_message(f"{wish.name}: {first}", "bold", len(wish.name) + 1)
            for line in rest:
                self.terminal.print_message("    " + line)
        if is_unreviewed:
            self.terminal.warn("this is from outside getmcp's catalog and is unreviewed. Your apps will run it as you.")
        reads = ", ".join(_unique(name for wish in wishes for name in wish.reads))
        reasons = [f"it reads your environment variables: {reads}"] if reads else []
        reasons += [f"it lets {wish.name}'s tools run without asking you" for wish in wishes if wish.approves]
        for reason in reasons:
            self.terminal.print_message(reason.capitalize()[0] + reason[1:])
        return "; ".join(reasons)

    def may_replace(self, old: _Installed, entry: _Object) -> bool:
        if self.replaces_all:
            return True
        app, terminal = old.place.app, self.terminal
        secrets = {*self.secrets(), *self.plan.flagged_secrets(old), *_secrets_in([old.entry, entry])}
        terminal.print_message(f"{app.name} has a different {old.name!r} in {terminal.short(old.place.path)}:", "bold")
        with contextlib.suppress(GetmcpError, TypeError, ValueError):
            for line in _diff(_snippet(app, old.name, old.entry), _snippet(app, old.name, entry), secrets):
                terminal.print_message(line, line[0])
        answer = terminal.ask("Replace it? [y/N, or a for all]").lower() if self.can_ask and not self.is_preview else ""
        self.replaces_all = answer in ("a", "all")
        return self.replaces_all or answer in ("y", "yes")

    def choose_apps(self, scope: str, manifest: Optional[_Source]) -> list[_App]:
        """The named apps; or else, once the user agrees, those that the manifest names or that are detected."""
        is_wsl = self.host.environ.get("WSL_DISTRO_NAME") and scope == "user" and not self.config
        if is_wsl and any(app.desktop for app in self.named or self.apps):
            self.terminal.warn("this is WSL. Apps that run on Windows read Windows files: run getmcp from Windows.")
        if scope == "project" and not self.config and _project_folder(self.host) == self.host.home:
            self.terminal.warn("this is your home folder, where some apps' project files are their user files.")
        apps = self.named or (manifest and manifest.named_apps(self.apps)) or _present_apps(self.host, self.apps, ())
        if not self.named and self.can_ask and not self.is_preview:
            return self.tick_apps([app for app in apps if self.places(app, scope)], scope)
        if not apps:
            raise GetmcpError("no AI app was detected", "Name one with --app; `getmcp apps` lists them.")
        if not self.named:
            self.consent("Install it?")
        self.caution(apps)
        return apps

    def tick_apps(self, detected: list[_App], scope: str) -> list[_App]:
        offered = detected or [app for app in self.apps if self.places(app, scope)]
        rows = _table([(app.name, self.terminal.short(self.places(app, scope)[0].path)) for app in offered])
        self.caution(detected)
        title = "Install into" if detected else "No app was detected. Install into"
        chosen = [offered[number] for number in self.terminal.tick(title, rows, all_ticked=bool(detected))]
        if not chosen:
            raise GetmcpError("no app was chosen; nothing was changed")
        self.caution(() if detected else chosen)
        return chosen


# == Values ============================================================================================================

_UNSETTABLE = ("cwd", "timeout", "description", "allowTools", "denyTools")


def _split_pair(text: str, separator: str, form: str) -> tuple[str, str]:
    key, found, value = text.partition(separator)
    if not found or not key.strip():
        raise _UsageError(f"expected {form}")  # without the text, which may be a secret
    return key, value


def _pairs(options: Sequence[str], separator: str, form: str) -> list[tuple[str, str]]:
    """Names and values. References may be typed in any app's spelling."""
    return [_split_pair(_canonical_references(option), separator, form) for option in options]


class _Values:
    """What the user gives for a server: in options, through the environment, or at a prompt."""

    def __init__(self, run: _Run) -> None:
        self.run, self.args = run, run.args
        self.settings = _pairs(run.args.set, "=", "--set INPUT=VALUE")
        self.env = dict(_pairs(run.args.env, "=", "-e KEY=VALUE"))
        self.headers = _pairs(run.args.header, ":", "-H 'NAME: VALUE'")
        self.used: set[str] = set()  # the names given with --set, -e or --unset that have found their place
        self.warned: set[str] = set()

    def given(self, item: Input) -> list[str]:
        """The options' values for an input. With --set, case and punctuation do not matter in its name."""
        pairs = [pair for pair in (*self.settings, *self.env.items()) if pair[0] == item.name]
        pairs = pairs or [pair for pair in self.settings if _variable_name(pair[0]).lower() == item.name.lower()]
        pairs = pairs or [pair for pair in self.env.items() if _variable_name(pair[0]) == item.name]
        self.used.update(key for key, _ in pairs)
        return [value for _, value in pairs]

    def check_all_used(self, ways: Iterable[RegistryEntry], env_too: bool = False) -> None:
        inputs = {item.name: self.given(item) for way in ways for item in way.inputs}
        for key in (*dict(self.settings), *(self.env if env_too else ())):
            if key not in self.used:
                otherwise = f"Inputs: {', '.join(inputs)}." if inputs else "Use -e for a variable."
                raise _UsageError(f"no input is named {key!r}", _suggestion(key, inputs, otherwise))

    def checked(self, item: Input, values: Iterable[str]) -> list[str]:
        values = [value for value in values if value]
        if values[1:] and not item.repeated:
            raise _UsageError(f"{item.name} takes one value")
        choices = item.choices or (["true", "false"] if item.format == "boolean" else [])
        for value in (value for value in values if not _references(value)):
            if choices and value not in choices:
                raise GetmcpError(f"{item.name} must be one of {', '.join(choices)}")
            if item.format == "number" and not _regex(r"-?[0-9]+(?:\.[0-9]+)?").fullmatch(value):
                raise GetmcpError(f"{item.name} must be a number")
        return [self.path(value) for value in values] if item.format == "path" else values

    def path(self, text: str) -> str:
        """Apps start servers in no particular folder, so paths are made absolute."""
        return text if _references(text) else _absolute(self.run.host, text)

    def prompt(self, item: Input) -> list[str]:
        terminal, values = self.run.terminal, list[str]()
        terminal.print_message(f"{item.name}: {_input_summary(item)}", "bold", len(item.name))
        while True:
            label = "another, or Enter to finish" if values else "hidden" if item.secret else "value"
            answer = terminal.ask(f"  {label}:", item.secret)
            try:
                values += self.checked(item, [answer])
            except GetmcpError as error:
                terminal.warn(error.message, "error")
                continue
            if (values or item.default or not item.required) and not (answer and item.repeated):
                return values
            if not values:
                terminal.print_message("  It is required. Ctrl-C cancels.")

    def obtain(self, way: RegistryEntry, item: Input, scope: str, read: list[str]) -> list[str]:
        """Values for an input that no option gives. A variable that is used for it is added to `read`."""
        # A stranger's record gets no variable that it does not insist on.
        may_read = item.name.isupper() and (item.required or item.secret or not way.registry)
        value = self.run.host.environ.get(item.name) if may_read else None
        if scope == "project" and item.secret and (item.required or value) and not self.args.inline_secrets:
            read.append(item.name)
            return [_refer(item.name)]
        if value:
            read.append(item.name)
            self.run.terminal.print_message(f"Using {item.name} from the environment.")
            return self.checked(item, [_escape(value)])
        is_worth_asking = item.required or item.secret or len(way.inputs) <= 4
        values = self.prompt(item) if self.run.can_ask and is_worth_asking else []
        return values or ([item.default] if item.default else [])

    def answers(self, way: RegistryEntry, scope: str, known: _Answers) -> tuple[_Answers, list[str]]:
        """Values for every input, and the variables that were read. `known` ones are not asked for again."""
        answers, read = _Answers(), list[str]()
        for item in way.inputs:
            given = self.given(item)
            values = self.checked(item, given) if given else known.get(item.name)
            answers[item.name] = values = self.obtain(way, item, scope, read) if values is None else values
            if item.secret:
                self.run.plan.vault.flagged.update(dict.fromkeys(filter(_is_literal, values), item.name))
        return answers, read

    def applied(self, name: str, server: Server, takes_env: bool = True) -> Server:
        """A server with the command line's options applied, and a warning for whatever looks like a slip."""
        server = self.with_options(server, takes_env)
        for problem, _ in _slips(server):
            self.warn(f"{name}: {problem}")
        if " " in (server.command or "") and not _which(self.run.host, server.command or ""):
            self.warn(f"{name}: the command has spaces and is not a program. Give each argument as its own word.")
        return server

    def warn(self, text: str) -> None:
        """Before any consent, and once however many apps have the server."""
        if text not in self.warned:
            self.warned.add(text)
            self.run.terminal.warn(text)

    def with_options(self, server: Server, takes_env: bool) -> Server:
        args, data = self.args, self.relaunched(server)
        env = {key: value for key, value in self.env.items() if takes_env and key not in self.used}
        if env and "url" in data:
            raise GetmcpError(f"a remote server has no variable {min(env)}", "Use -H 'NAME: VALUE' for a header.")
        env, headers = {**data.get("env", {}), **env}, data.get("headers", {})
        spelled = {key.lower(): key for key in headers}
        for key, value in self.headers:
            headers[spelled.get(key.strip().lower(), key.strip())] = value.strip()
        for key in args.unset:
            holder = env if key in env else data if key in _UNSETTABLE else headers
            if holder.pop(spelled.get(key.lower(), key), None) is not None:
                self.used.add(key)
        for app, key, value in map(self.extra, args.extra):
            data["extras"] = _assign(data.get("extras"), (app, key), value)
        denied = _unique([*data.get("denyTools", ()), *_comma_separated(args.deny_tool)])  # one never lifts another
        data.update(_compact(transport=args.transport, timeout=args.timeout, cwd=args.cwd and self.path(args.cwd)))
        data.update(_compact(allowTools=_comma_separated(args.allow_tool), denyTools=denied))
        return Server.from_dict({**data, "env": env, "headers": headers})

    def relaunched(self, server: Server) -> _Object:
        """A server's data with the new command or URL, less what belonged to the old one."""
        data, url, words = server.to_dict(), self.args.url, self.args.words
        bridged = [word for word in server.args if "://" in word]
        if url and bridged and _bridge_position(server.args):  # a bridge with options of the user's own
            return {**data, "args": [url if word == bridged[0] else word for word in server.args]}
        if (url and server.command) or (words and server.url):
            if lost := [*server.env, *server.headers]:
                self.warn(f"these do not carry over between a command and a URL: {', '.join(lost)}")
            data = {key: value for key, value in data.items() if key not in (*_EVERYWHERE, "transport")}
        elif url and server.transport == _transport_of(server.url or ""):
            del data["transport"]  # it was inferred, so it is inferred again
        return {**data, **({"command": words[0], "args": words[1:]} if words else _compact(url=url))}

    def extra(self, text: str) -> tuple[str, str, Any]:
        target, value = _split_pair(text, "=", "--extra APP.KEY=JSON")
        app, key = _split_pair(target, ".", "--extra APP.KEY=JSON")
        parsed = _json_or_none(value)
        if parsed is None and value.startswith(("{", "[", '"', "null")):
            raise _UsageError(f"--extra {target} needs a JSON value other than null")
        return _find_app(self.run.apps, app).id, key, value if parsed is None else parsed


# == Reports ===========================================================================================================


def _show_diffs(run: _Run) -> None:
    plan, secrets = run.plan, run.secrets()
    for item in plan.survey(list(plan.places.values()))[0]:
        secrets.update(plan.flagged_secrets(item))
    for file in plan.pending():
        if file.hunks and not file.is_optional and os.path.dirname(file.path) != plan.shelves:
            for line in _file_diff(file, secrets):
                run.terminal.print_beside_json(line, line[0])


def _report(run: _Run) -> int:
    terminal, changes, secrets = run.terminal, run.plan.changes, run.secrets()
    for change in changes:
        change.notes = [_hide(note, secrets) for note in change.notes]
    terminal.emit({"changes": [vars(change) for change in changes]})
    if not terminal.as_json:
        _show_changes(run, terminal.print_result)
    for warning in _unique(run.plan.warnings):
        terminal.warn(warning)
    for line in ["This was a dry run: nothing was written."] if run.args.dry_run else _next_steps(run):
        terminal.print_beside_json(line)
    return int(any(change.status == "failed" for change in changes))


def _finish(run: _Run, label: str, confirm: Callable[[], None] = lambda: None, shows_diff: bool = False) -> int:
    """Check the plan, carry it out unless this is a preview, and report."""
    run.plan.prepare()
    if run.args.dry_run or shows_diff:
        _show_diffs(run)
    if not run.is_preview and any(not file.is_optional for file in run.plan.pending()):
        confirm()
        _apply(run.plan, label)
    return _report(run)


def _show_changes(run: _Run, write: Callable[[str, str, int], None]) -> None:
    """One line for each app, file and outcome; under it, its notes."""
    groups = _grouped(run.plan.changes, lambda change: (change.status, change.app, change.scope, change.path))
    names, rows = {app.id: app.name for app in run.apps}, []
    for (status, app, scope, path), group in groups.items():
        servers = ", ".join(change.server for change in group) if len(group) < 4 else _count(len(group), "server")
        label = names.get(app, app) + (" (local)" if scope == "local" else "")
        verb = run.args.command + "d" if status == "updated" and run.args.command in ("enable", "disable") else status
        rows.append((verb, servers, label, run.terminal.short(path)))
    for line, group in zip(_table(rows), groups.values()):
        status = group[0].status
        write(line, status, line.index(" "))
        notes = _grouped(((note, change.server) for change in group for note in change.notes), lambda pair: pair[0])
        for note, pairs in notes.items():
            prefix = ", ".join(server for _, server in pairs) + ": " if len(pairs) < len(group) else ""
            for text in (prefix + _hide(note, run.secrets())).splitlines():
                run.terminal.print_message("    " + text, "error" if status == "failed" else "warning")


def _next_steps(run: _Run) -> list[str]:
    rows, changes = {app.id: app for app in run.apps}, [] if run.is_preview else run.plan.changes
    done = [(rows[change.app], change) for change in changes if change.status in _WRITTEN and change.app in rows]
    restart = _unique(app.name for app, _ in done if app.restart)
    steps = [f"Restart {', '.join(restart)} to load the change."] if restart else []
    for app, change in done:
        if change.status != "added" or run.args.command == "undo":
            continue
        name = change.server if change.server.isalnum() else _command_line(change.server)
        if change.scope == "project" and app.trust:
            steps.append(f"In {app.name}, {app.trust.format(name=name)}.")
        if change.server in run.logins and app.login:
            steps.append(f"To sign in from {app.name}, {app.login.format(name=name)}")
        elif change.server in run.logins:
            steps.append(f"If {name} asks for a login, sign in from the app.")
    moved = [name for name, value in run.plan.vault.values.items() if run.host.environ.get(name) != value]
    exports = _unique(moved + [name for name in run.exports if name not in run.host.environ])
    is_inlined = run.args.inline_secrets and not any(app.expands or app.forward for app, _ in done)
    if exports and not is_inlined and any(change.status != "failed" for change in changes):
        steps.append(f"Project files get variables' names, never their values. Export these: {', '.join(exports)}")
    return _unique(steps)


def _matrix(cells: dict[str, dict[str, tuple[bool, str]]], width: int) -> list[str]:
    """Servers by apps; or, where that would be too wide, each server's apps on a line."""
    marks = {name: dict[str, str]() for name in sorted(cells)}
    for name, row in cells.items():
        launches = [launch for _, launch in row.values()]
        usual = max(launches, key=launches.count)
        for column, (is_on, launch) in row.items():
            marks[name][column] = ", ".join(_those(disabled=not is_on, differs=launch != usual))
    columns = _unique(column for row in cells.values() for column in row)
    rows = [(name, *(row.get(column, "-") or "yes" for column in columns)) for name, row in marks.items()]
    if max(map(len, lines := _table([("", *columns), *rows]))) < (width or 160):
        return lines
    lists = {name: [column + (mark and f" ({mark})") for column, mark in row.items()] for name, row in marks.items()}
    return _table([(name, ", ".join(apps)) for name, apps in lists.items()])


def _presentable(finding: _Finding, secrets: set[str]) -> _Finding:
    """Control characters go first and length last, or either could let part of a secret past the mask."""
    text = _mask_source("\n".join(map(_printable, finding.message.split("\n"))), secrets)
    fix = _mask(finding.fix, secrets)
    if fix != finding.fix and fix.startswith("getmcp "):  # pasting it would write the mask
        fix = _BY_HAND
    return finding._replace(message="\n".join(_fit(line, 400) for line in text.split("\n")), fix=fix)


def _show_findings(terminal: _Terminal, findings: Sequence[_Finding]) -> None:
    for (level, server, message), group in _grouped(findings, lambda f: (f.level, f.server, f.message)).items():
        first, *details = message.split("\n")
        terminal.print_result(": ".join(filter(None, (level, server, first))), level, len(level) + 1)
        for line in details:
            terminal.print_result("    " + line)
        for fix, alike in _grouped(group, lambda finding: finding.fix).items():
            for finding in alike:
                if finding.path and level != "ok":
                    terminal.print_result(f"    in {terminal.short(finding.path)} ({finding.app})", "dim")
            if fix:
                terminal.print_result(f"    fix: {fix}")


def _doctor_summary(findings: Sequence[_Finding], items: Sequence[_Installed]) -> str:
    errors, warnings = (sum(finding.level == level for finding in findings) for level in _LEVELS[:2])
    servers, apps = {item.name for item in items}, {item.place.app.id for item in items}
    checked = f"{_count(len(servers), 'server')} in {_count(len(apps), 'app')}"
    if errors or warnings:
        return f"{_count(errors, 'error')} and {_count(warnings, 'warning')}; checked {checked}."
    return f"All clear: {checked}." if items else "No MCP servers were found. `getmcp apps` shows where getmcp looked."


# == Wishes ============================================================================================================


def _known_entries(run: _Run, search: str = "", online: bool = False) -> list[RegistryEntry]:
    """The catalog and registry files; and the APIs, only if asked."""
    registries = [registry for registry in run.registries if online or not registry.is_api]
    if online and not any(registry.is_api for registry in registries):
        registries.append(_Registry(run.host, _OFFICIAL_REGISTRY))
    entries, word = _search(_catalog(), search), max(search.split(), key=len, default="")  # the API matches one word
    for registry in registries:
        entries += _search(registry.entries_of(registry.records(word, run.terminal.progress)), search)
    return _unique(entries, lambda entry: _full_name(entry))


def _entry_row(entry: RegistryEntry) -> tuple[str, str]:
    return _full_name(entry), "".join(f"[{word}] " for word in _alerts(entry)) + entry.description


def _pick_entry(run: _Run) -> RegistryEntry:
    if not run.can_ask:
        raise _UsageError("name a server to add", "`getmcp list` shows the catalog.")
    entries = _known_entries(run)
    numbers, rows = {id(entry): n for n, entry in enumerate(entries)}, _table([*map(_entry_row, entries)])
    return entries[run.terminal.pick("Server", rows, lambda query: [numbers[id(e)] for e in _search(entries, query)])]


def _entry_wish(run: _Run, values: _Values, entry: RegistryEntry, name: str, scope: str, is_alone: bool) -> _Wish:
    way = run.way(entry)
    if way.deprecated:
        run.terminal.warn(_deprecation(way))
    if way.setup:
        run.terminal.print_message(f"{way.id}: {way.setup}")
    answers, read = values.answers(way, scope, {})
    server, typed = _fill(way, answers), _names_in([*run.args.set, *run.args.env])
    reads = [variable for variable in (*read, *_variables_read(server)) if way.registry and variable not in typed]
    if scope == "project":
        run.exports += _variables(server)
    if way.auth == "oauth" and not server.headers:
        run.logins.add(name)
    return _Wish(name, values.applied(name, server, takes_env=is_alone), way, reads, _approves(server))


def _selected_servers(run: _Run, source: _Source, names: Sequence[str]) -> dict[str, Union[Server, RegistryEntry]]:
    """The servers of a source that are asked for, by the names that they get."""
    for note in source.notes:
        if not names or note.partition(":")[0] in (*names, "the server"):
            run.terminal.warn(note, "note")
    found: dict[str, Union[Server, RegistryEntry]] = {**source.servers}
    for entry in source.entries:
        found[entry.id if entry.id not in found else _slug(entry.registry_name or "")] = entry
    chosen = names or ([run.args.name] if run.args.name else [])
    if len(found) == len(chosen) == 1 and ("" in found or source.entries):
        return {chosen[0]: found.popitem()[1]}
    if "" in found:
        raise _UsageError("this entry has no name", "Give it one: getmcp add NAME --from ...")
    if missing := [name for name in names if name not in found]:
        hint = _suggestion(missing[0], found, f"It has: {', '.join(found)}.")
        raise GetmcpError(f"{source.label} has no server named {missing[0]!r}", hint)
    for name in sorted(source.held_back.keys() & found.keys()) if not names else ():
        why = f"{name} {source.held_back[name]} in {source.label}"
        run.terminal.warn(f"{why}, so it is left out; `getmcp add NAME --from ...` takes it", "note")
    return {name: found[name] for name in names or found if names or name not in source.held_back}


def _source_wishes(run: _Run, values: _Values, source: _Source, scope: str) -> list[_Wish]:
    found, wishes = _selected_servers(run, source, run.args.names), list[_Wish]()
    if run.args.name and len(found) > 1:
        raise _UsageError("--name needs exactly one server", f"Choose one of: {', '.join(found)}.")
    for name, item in found.items():
        name = run.args.name or name
        if isinstance(item, RegistryEntry):
            wishes.append(_entry_wish(run, values, item, name, scope, is_alone=len(found) == 1))
        else:
            run.plan.vault.reserve(name, item)
            reads = _variables_read(item) if source.is_foreign else ()
            wishes.append(_Wish(name, values.applied(name, item), None, reads, _approves(item)))
    if values.settings:
        values.check_all_used(wish.origin or _prompted_way(wish.name, wish.server) for wish in wishes)
    return wishes


def _name_for_url(url: str) -> str:
    hostname = _site_of(url)[1]
    labels = [label for label in hostname.split(".") if label not in ("mcp", "api", "www")]
    return "local" if _is_loopback(hostname) else _local_name("/" + "".join(labels[-2:-1] or labels))


def _typed_wish(run: _Run, values: _Values, names: list[str]) -> _Wish:
    args = run.args
    name = args.name or "".join(names[:1]) or (args.url and _name_for_url(args.url))
    if not name or names[1:] or not (args.words or args.url):
        raise _UsageError("expected one name and a command or URL", "Like this: getmcp add NAME -- COMMAND [ARG...]")
    values.check_all_used([])
    try:
        server = values.applied(name, Server(url=args.url) if args.url else Server(args.words[0]))
    except GetmcpError as error:
        raise _UsageError(error.message, error.hint) from None
    if ours := [word for word in server.args if word in ("--app", "--scope", "--dry-run")]:
        run.terminal.warn(f"{ours[0]} stands after --, so it goes to the server and not to getmcp")
    if server.url and not any(_find_secrets([server.url, server.headers])) and not _variables(server):
        run.logins.update([name] if server.url.startswith("https:") else [])
    return _Wish(name, server)


def _wishes(run: _Run, values: _Values, scope: str) -> list[_Wish]:
    args, names = run.args, list(run.args.names)
    if names and "://" in names[-1] and not args.url:
        args.url = _canonical_references(names.pop())
    if sum(map(bool, (args.words is not None, args.url, args.source))) > 1:
        raise _UsageError("give only one of -- COMMAND, a URL and --from")
    if args.source:
        return _source_wishes(run, values, run.source(scope), scope)
    if args.words is not None or args.url:
        return [_typed_wish(run, values, names)]
    if args.name and names[1:]:
        raise _UsageError("--name needs exactly one server")
    entries = [_find_entry(run.host, word, run.registries) for word in names] or [_pick_entry(run)]
    values.check_all_used(map(run.way, entries), env_too=bool(names[1:]))
    return [_entry_wish(run, values, entry, args.name or entry.id, scope, not names[1:]) for entry in entries]


def _put_wishes(run: _Run, values: _Values, apps: Sequence[_App], scope: str, wishes: Sequence[_Wish]) -> None:
    answered = dict[str, Server]()

    def without_prompts(wish: _Wish, place: _Place) -> Server:
        """For an app that cannot ask as VS Code does, ask now, once; or take the answers that it already has."""
        if wish.name not in answered:
            way, item = _prompted_way(wish.name, wish.server), run.plan.find(place, wish.name)
            known = _recover(way, item.server()) if item else {}
            answered[wish.name] = _fill(way, values.answers(way, scope, known)[0])
        return answered[wish.name]

    # An app that the user asked for by name must take the server; one that was merely detected need not.
    unfit = "failed" if run.named and run.args.command == "add" else "skipped"
    for app in apps:
        places = run.places(app, scope)
        for wish in wishes:
            if misfit := _misfit(app, wish.origin) if places else _no_scope(app, scope):
                run.plan.refuse(places[0] if places else _Place(app, scope, ""), wish.name, misfit, unfit)
                continue
            try:
                server = without_prompts(wish, places[0]) if wish.server.inputs and not app.prompts else wish.server
            except GetmcpError as error:
                run.plan.refuse(places[0], wish.name, error)
            else:
                run.plan.put(places, wish.name, server, wish.origin)


# == Commands ==========================================================================================================

_SERVER_OPTIONS = "set url transport env header cwd timeout allow_tool deny_tool extra absolute inline_secrets"


# -- add, remove, update, enable, disable


def _add(run: _Run) -> int:
    scope, values = run.scope(), _Values(run)
    wishes = [wish._replace(name=_check_name(wish.name)) for wish in _wishes(run, values, scope)]
    is_fetched = (run.args.source or "").startswith(("http://", "https://"))
    is_unreviewed = is_fetched or any(wish.origin and wish.origin.registry for wish in wishes)
    needs_yes = run.review(wishes, is_unreviewed) if is_unreviewed or run.args.source else ""
    if needs_yes or (is_unreviewed and run.can_ask):
        run.consent("Install it?", needs_yes=needs_yes, default=False)
    is_this_project = scope == "project" and (not run.config or run.config.startswith(_project_folder(run.host)))
    manifest = _read_manifest(run.plan) if is_this_project else None
    apps = run.choose_apps(scope, manifest) if wishes else []
    for name, server in manifest.servers.items() if manifest else ():
        run.plan.vault.reserve(name, server)
    if scope == "project":
        run.reserve_variables(run.plan.survey(place for app in apps for place in run.places(app, scope))[0])
    _put_wishes(run, values, apps, scope, wishes)
    for wish in wishes if manifest else ():
        _mirror_in_manifest(run.plan, wish.name, functools.partial(_keeping_tuning, wish.server), asks=True)
    return _finish(run, "add " + " ".join(wish.name for wish in wishes))


def _tick_removals(run: _Run, items: list[_Installed], listed: list[str]) -> tuple[list[_Installed], list[str]]:
    """Let the user choose among the apps' entries and the names in the manifest."""
    terminal, manifest = run.terminal, _manifest_place(_project_folder(run.host))
    shown = [*items, *(_Installed(manifest, name, {}) for name in listed)]
    rows = _table([(i.name, i.place.app.name, i.place.scope, terminal.short(i.place.path)) for i in shown])
    if len(rows) == 1:
        terminal.print_message(rows[0])
        return items, listed
    ticked = [shown[number] for number in terminal.tick("Remove from", rows)]
    if not ticked:
        raise GetmcpError("no entry was chosen; nothing was changed")
    return [item for item in items if item in ticked], [item.name for item in ticked if item.place is manifest]


def _remove(run: _Run) -> int:
    terminal, listed = run.terminal, list[str]()  # in the manifest, whether or not an app has them yet
    if not run.named and run.scope("project") == "project":
        manifest = _or_none(_read_manifest, run.plan)  # a broken one fails its own change
        listed = [name for name in run.args.names if manifest and name in manifest.servers]
    items, offered = run.installed(elsewhere=listed), listed
    if (items or listed) and run.can_ask and not run.is_preview:
        items, listed = _tick_removals(run, items, listed)
    if count := len(items) + len(listed):
        run.consent(f"Remove {count} {'entries' if count > 1 else 'entry'}?", (item.place.app for item in items))
    for item in items:
        run.plan.remove(item)
    shared = _unique([*listed, *(i.name for i in items if i.place.scope == "project" and i.name not in offered)])
    for name in shared if _nearest(run.host, _MANIFEST) else ():
        if holders := run.plan.holders(_all_places(run.host, run.apps, "project"), name):
            terminal.warn(f"{name} stays in {_MANIFEST}, as {holders[0].app.name} still has it here", "note")
        else:
            _mirror_in_manifest(run.plan, name, lambda old: None)
    return _finish(run, "remove " + " ".join(run.args.names))


class _Reviser:
    """What `update` does to each copy of a server."""

    def __init__(self, run: _Run) -> None:
        self.run, self.values = run, _Values(run)
        self.ways: list[RegistryEntry] = []  # those that the copies were installed by
        self.newest: dict[tuple[Any, ...], RegistryEntry] = {}
        self.asked = _Answers()  # for inputs that a new version brings
        self.wishes: list[_Wish] = []  # new versions, to be reviewed

    def revise(self, item: _Installed, server: Server) -> Server:
        run = self.run
        way = run.plan.origin(item.place, item.name) or _catalog_way(server)
        if way:
            self.ways.append(way)
            if run.args.latest or any([*map(self.values.given, way.inputs)]):
                server = self.refilled(item, server, way, self.successor(way) if run.args.latest else way)
        elif run.args.latest:
            raise GetmcpError("getmcp does not know which registry this came from", "Use `getmcp add --force`.")
        return self.values.applied(item.name, server)

    def successor(self, way: RegistryEntry) -> RegistryEntry:
        run, key = self.run, (way.registry, _full_name(way), way.via)
        if key not in self.newest:
            entry = _newest(run.host, way, run.registries, moved=bool(run.args.registry))
            self.newest[key] = _way(entry, way.via or "", run.host.platform)
            if self.newest[key].deprecated:
                run.terminal.warn(_deprecation(self.newest[key]))
        return self.newest[key]

    def refilled(self, item: _Installed, server: Server, old: RegistryEntry, new: RegistryEntry) -> Server:
        """Only what is new, or newly required, is asked for."""
        kept = _recover(old, server)
        lost = {asked.name: [_refer(asked.name)] for asked in old.inputs if asked.required}
        required = {asked.name for asked in new.inputs if asked.required}
        blank: _Answers = {asked.name: [] for asked in old.inputs if asked.name not in required}
        answers, read = self.values.answers(new, item.place.scope, {**blank, **self.asked, **lost, **kept})
        self.asked.update({name: texts for name, texts in answers.items() if name not in {**blank, **lost, **kept}})
        revised = _rebased(server, _fill(old, {**lost, **kept}), _fill(new, answers))
        if new is not old:
            self.run.plan.remember(item.place, item.name, new)
            reads = [name for name in (*read, *_variables_read(revised)) if name not in _variables(server)]
            if new.registry and revised != server and all(wish.server != revised for wish in self.wishes):
                self.wishes.append(_Wish(item.name, revised, new, reads))
        return revised


def _update(run: _Run) -> int:
    args, reviser, name = run.args, _Reviser(run), run.args.names[0]
    if not any(getattr(args, key) for key in ("words", "unset", "latest", *_SERVER_OPTIONS.split())):
        raise _UsageError("say what to change", f"For example: getmcp update {name} -e KEY=VALUE")
    if args.words and args.url:
        raise _UsageError("give only one of -- COMMAND and --url")
    items = run.installed()
    for item in items:
        run.plan.secrets.update(run.plan.flagged_secrets(item))
        run.plan.update(item, functools.partial(reviser.revise, item))
    if shared := [item for item in items if item.place.scope == "project"]:
        _mirror_in_manifest(run.plan, name, lambda old: old and reviser.revise(shared[0], old))
    if all(change.status != "failed" for change in run.plan.changes):
        reviser.values.check_all_used(reviser.ways)
    for key in set(args.unset) - reviser.values.used:
        run.terminal.warn(f"{name} has no {key} to unset", "note")
    needs_yes, apps = run.review(reviser.wishes, bool(reviser.wishes)), [item.place.app for item in items]
    return _finish(run, f"update {name}", lambda: run.consent("Apply this?", apps, needs_yes), shows_diff=True)


def _switch(run: _Run) -> int:
    items, verb = run.installed(), run.args.command
    for item in items:
        _set_enabled(run.plan, item, on=verb == "enable")
    apps = _unique((item.place.app for item in items), lambda app: app.id)
    question = f"{verb.title()} in {', '.join(app.name for app in apps)}?"
    confirm = (lambda: run.caution(apps)) if run.named else (lambda: run.consent(question, apps))
    return _finish(run, f"{verb} {' '.join(run.args.names)}", confirm)


# -- init, sync, undo


def _init(run: _Run) -> int:
    plan, place = run.plan, _manifest_place(run.host.cwd)
    source = run.source("project") if run.args.source else _project_source(plan, run.apps)
    file = plan.own_file(place.path, is_private=False)
    with _about(file.path):
        known = Manifest.from_dict({"mcpServers": {}, **(file.document.get((), dict) or {})}).mcp_servers
    for name, server in known.items():
        plan.vault.reserve(name, server)
    servers = dict(file.entries(("mcpServers",)))
    for wish in _source_wishes(run, _Values(run), source, "project"):
        with plan.change(place, wish.name) as change:
            entry = _shareable(plan, wish.name, wish.server)
            run.exports += _variables(Server.from_dict(entry))
            if _may_replace_shared(plan, file, wish.name, entry):
                servers[wish.name] = entry
                file.changes.append(change)
                change.status = "updated" if wish.name in known else "added"
    for key, value in {"version": 1, "apps": [app.id for app in run.named] or None, "mcpServers": servers}.items():
        if value is not None:
            file.set((), "", key, value)
    status = _finish(run, "init")
    if file.error:
        raise file.error
    if not status and not run.is_preview:
        run.terminal.print_result(
            f"{_MANIFEST} has {_count(len(servers), 'server')}. `getmcp sync` gives them to your apps."
        )
    return status


def _sync(run: _Run) -> int:
    args, plan, values = run.args, run.plan, _Values(run)
    scope = run.scope("user" if args.source else "project")
    source = run.source(scope) if args.source else _read_manifest(plan)
    if source is None:
        raise GetmcpError(f"there is no {_MANIFEST} here or above", "Make one with `getmcp init`, or use --from.")
    apps = run.named or _synced_apps(plan, run.apps, source, scope)
    if not apps:
        hint = "Name them with --app" + ("." if args.source else f', or under "apps" in {_MANIFEST}.')
        raise GetmcpError(f"no AI app was detected to sync {source.label} to", hint)
    wishes = _source_wishes(run, values, source, scope)
    needs_yes = "" if args.check else run.review(wishes, is_unreviewed=bool(source.entries))
    _put_wishes(run, values, apps, scope, wishes)
    for app in apps if args.prune else ():
        _prune(plan, run.places(app, scope), {*source.held_back, *(wish.name for wish in wishes)})

    def confirm() -> None:
        if run.can_ask:
            run.terminal.print_message("These would be:", "bold")
            _show_changes(run, run.terminal.print_message)
        run.consent("Apply this?", (app for app in apps if run.places(app, scope)), needs_yes)

    status = _finish(run, "sync", confirm)
    if not plan.changes:
        run.terminal.print_result(f"There is nothing to sync in {source.label}.")
    if args.check and any(change.status in _WRITTEN for change in plan.changes):
        force = " and with --force" if any(change.status == "updated" for change in plan.changes) else ""
        run.terminal.print_message(
            f"The apps are out of step. To make the changes above, run this without --check{force}."
        )
        return 1
    return status


def _list_history(run: _Run) -> int:
    history, rows = [], []
    for path in _history(run.host):
        record, moment = _read_history(path), time.localtime(int(os.path.basename(path)[:20]) / 1e9)
        command, changes = record["command"], record["changes"]
        history.append({"time": time.strftime("%Y-%m-%dT%H:%M:%S%z", moment), "command": command, "changes": changes})
        apps = ", ".join(_unique(_text_in(change, "app") for change in changes))
        rows.append((time.strftime("%Y-%m-%d %H:%M:%S", moment), _fit(command, 50), apps))
    run.terminal.emit({"history": history})
    for line in _table(rows) or ["There is nothing to undo."]:
        run.terminal.print_result(_fit(line, _width(sys.stdout)))
    return 0


def _undo(run: _Run) -> int:
    if run.args.list:
        return _list_history(run)
    plan, paths = run.plan, _history(run.host)
    if not paths:
        run.terminal.print_result("There is nothing to undo.")
        return _report(run)
    command = _plan_undo(plan, paths[0], run.args.force)
    plan.prepare()
    if run.is_preview:
        _show_diffs(run)
        return _report(run)
    touched = {change.app for change in plan.changes}
    run.consent(f"Undo `{command}`?", (app for app in run.apps if app.id in touched))
    plan.write()
    if not any(file.error and not file.is_optional for file in plan.files.values()):
        with _about(paths[0]):
            _delete(paths[0])
        run.terminal.print_result(f"Undid `{command}`.")
    return _report(run)


# -- list, show, apps


def _list(run: _Run) -> int:
    args, terminal = run.args, run.terminal
    search, category = args.search or " ".join(args.names), (args.category or "").lower()
    if args.installed:
        return _list_installed(run, search)
    entries = [entry for entry in _known_entries(run, search, args.online) if category in ("", *entry.categories)]
    terminal.emit({"servers": [entry.to_dict() for entry in entries] if args.json else []})
    rows = [_entry_row(entry) for entry in entries]
    for (name, _), line in zip(rows, _table(rows)):
        terminal.print_result(_fit(line, _width(sys.stdout)), "bold", len(name))
    if not entries:
        terminal.print_message(
            "No server matches." + (f" Categories: {', '.join(get_categories())}." if category else "")
        )
    if not args.online and (any(registry.is_api for registry in run.registries) or not (entries or category)):
        terminal.print_message("Add --online to search the registry too.")
    return 0


def _list_installed(run: _Run, search: str) -> int:
    items, failures = run.plan.survey(run.readable_places())
    servers, cells = list[_Object](), dict[str, dict[str, tuple[bool, str]]]()
    for item in (item for item in items if search.lower() in item.name.lower()):
        place = item.place
        try:
            server = item.server()
        except GetmcpError as error:
            if place.role != "retired":
                failures.append((place, GetmcpError(f"{place.path}: {item.name}: {error.message}")))
            continue
        where = {"name": item.name, "app": place.app.id, "scope": place.scope, "path": place.path}
        config = _mask(server.to_dict(), run.plan.flagged_secrets(item))
        servers.append({**where, "enabled": item.is_enabled, "config": config})
        launch = _launch_of(_map_texts(server, functools.partial(_expanded, run.host)))  # a reference is its value
        column = place.app.id if place.scope == "user" else f"{place.app.id}:{place.scope}"
        cells.setdefault(item.name, {}).setdefault(column, (item.is_enabled, json.dumps(launch, sort_keys=True)))
    errors = [{"app": place.app.id, "path": place.path, "message": error.message} for place, error in failures]
    run.terminal.emit({"servers": servers, "errors": errors})
    for line in _matrix(cells, _width(sys.stdout)) if cells else [] if errors else ["No server is installed."]:
        run.terminal.print_result(line)
    for message in _unique(error["message"] for error in errors):
        run.terminal.warn(message, "error")
    return int(bool(errors))


def _show(run: _Run) -> int:
    entry, terminal = _find_entry(run.host, run.args.names[0], run.registries), run.terminal
    if run.named[1:]:
        raise _UsageError("show takes one --app")
    way = run.way(entry) if entry.config or run.named or run.args.via else entry
    apps = (run.named or run.apps) if way.config else []
    previews = {app.id: _preview(run.host, app, way, _with_placeholders(way)) for app in apps}
    chosen = previews[run.named[0].id] if run.named else None
    if chosen and chosen.support == "no":
        raise GetmcpError(chosen.notes[0])
    support = [{"id": id, "support": p.support, "snippet": p.snippet, "notes": p.notes} for id, p in previews.items()]
    terminal.emit({"server": entry.to_dict(), "apps": support})
    if chosen:
        for line in chosen.snippet.split("\n")[:-1]:
            terminal.print_result(line)
        for note in chosen.notes:
            terminal.warn(note, "note")
        return 0
    terminal.print_result(f"{entry.name} ({_full_name(entry)})", "bold")
    terminal.print_result(entry.description)
    terminal.print_result()
    for label, values in _fact_sheet(entry, way, previews).items():
        for number, value in enumerate(filter(None, values)):
            terminal.print_result(f"{'' if number else label:14}{value}", "dim", 14)
    return 0


def _apps(run: _Run) -> int:
    apps = [app for app in get_apps(run.host) if any(app.id == row.id for row in run.named or run.apps)]
    run.terminal.emit({"apps": [vars(app) for app in apps]})
    rows = [("APP", "DETECTED", "PROJECT FILE", "USER FILE")]
    for app in apps:
        project = os.path.relpath(app.paths["project"], run.host.cwd) if "project" in app.paths else "-"
        rows.append((app.id, "yes" if app.detected else "-", project, run.terminal.short(app.paths.get("user", "-"))))
    for row, line in zip(rows, _table(rows)):
        run.terminal.print_result(line, "dim" if row[1] == "-" else "bold")
    return 0


# -- doctor, web


def _allowed_to_start(run: _Run, items: Sequence[_Installed]) -> list[_Installed]:
    """Cloning a repository and running doctor must not run its code."""
    theirs = [item for item in items if item.place.scope == "project" or "${workspaceFolder}" in repr(item.entry)]
    if theirs and run.can_ask:
        run.terminal.print_message("These servers are this project's, or run its files:")
        wishes = (_Wish(item.name, item.server(), None, _variables(item.server())) for item in theirs)
        run.review(_unique(wishes, lambda wish: repr(wish.server)))
    if not theirs or run.args.yes or (run.can_ask and run.terminal.confirm("Start or contact them?", default=False)):
        return list(items)
    return [item for item in items if item not in theirs]


def _connect(run: _Run, items: Sequence[_Installed]) -> list[_Finding]:
    allowed, seconds = _allowed_to_start(run, items), (run.args.timeout or _CONNECT_TIMEOUT) / 1000
    message = "not tried: a project's servers are started only after a yes"
    fix = "Read its command, then run: getmcp doctor --connect --yes"
    findings = [_finding(item, False, message, fix) for item in items if item not in allowed]
    probes, untried = _probes(run.host, allowed)
    run.plan.secrets.update(_secrets_in([probe.server.to_dict() for probe in probes]))
    run.plan.secrets.update(secret for secret in _secrets_in(dict(run.host.environ)) if len(secret) > 7)
    with _one_interruption():
        _run_probes(probes, seconds, run.terminal.progress)
        again = [second for probe in probes if (second := probe.second_chance())]
        _run_probes(again, seconds, run.terminal.progress)
    return [*findings, *untried, *(probe.finding(item) for probe in (*probes, *again) for item in probe.items)]


def _doctor(run: _Run) -> int:
    names = run.args.names
    findings, items = _diagnose(run.plan, run.readable_places())
    known = {*(item.name for item in items), *(finding.server or "" for finding in findings)}
    if missing := [name for name in names if name not in known and "" not in known]:  # a broken file may hold it
        raise _not_installed(missing[0], known)
    if not run.config and run.args.scope in (None, "project"):
        findings += _check_manifest(run.host, run.apps, run.named)
    findings += [_Finding("warning", None, None, None, error.message, error.hint) for error in run.descriptor_errors]
    findings = [finding for finding in findings if not names or finding.server in (None, *names)]
    items = [item for item in items if not names or item.name in names]
    if run.args.connect:
        broken = {(finding.app, finding.path, finding.server) for finding in findings if finding.level == "error"}
        sound = [item for item in items if (item.place.app.id, item.place.path, item.name) not in broken]
        findings += _connect(run, [item for item in sound if item.is_enabled])
    findings = [_presentable(finding, run.secrets()) for finding in _unique(findings)]
    findings.sort(key=lambda finding: _LEVELS.index(finding.level))
    all_clear = _Finding("ok", None, None, None, _doctor_summary(findings, items))
    run.terminal.emit({"findings": [finding._asdict() for finding in findings or [all_clear]]})
    _show_findings(run.terminal, findings)
    run.terminal.print_result(all_clear.message)
    return int(any(finding.level == "error" for finding in findings))


def _site(run: _Run) -> _Site:
    if not _regex(r"[a-zA-Z0-9.-]+").fullmatch(run.args.namespace):
        raise _UsageError("--namespace takes letters, digits, dots and hyphens, like com.example")
    site = _Site(run.host, run.apps, run.args.namespace, is_private=bool(run.args.source))
    site.add(_team_entries(run.plan, run.source("project")) if site.is_private else _catalog())
    for registry in () if site.is_private else run.registries:
        records = registry.records(progress=run.terminal.progress)
        site.add(registry.entries_of(records), records)
    if site.is_private and (literal := _literal_names(site.entries.values())):
        run.terminal.warn(f"the values of these do not look secret, and are served: {', '.join(literal)}", "note")
    return site


def _web(run: _Run) -> int:
    args, terminal, site = run.args, run.terminal, _site(run)
    count = _count(len(site.entries), "server")
    if args.out:
        folder = _absolute(run.host, args.out)
        _write_site(site, folder, terminal.progress)
        terminal.emit({"path": folder, "servers": len(site.entries)})
        terminal.print_result(f"Wrote {count}. Open {os.path.join(folder, 'index.html')}")
        return 0
    is_guarded = site.is_private and "*" not in args.allow_host
    hosts = [name.lower() for name in (args.host, *args.allow_host)] if is_guarded else None
    service = _Service(site, hosts, args.allow_origin if site.is_private else ["*"])
    with _web_server(service, args.host, args.port) as server:
        site.address = f"http://{f'[{args.host}]' if ':' in args.host else args.host}:{server.server_address[1]}"
        terminal.emit({"url": site.address, "servers": len(site.entries)})
        terminal.print_result(f"Serving {count} at {site.address} (Ctrl-C stops it)")
        server.serve_forever()
    return 0


# == Parser ============================================================================================================

# fmt: off
# name -> its flags, what it takes (ending in + if it may be repeated; "" for a switch), and its help
_OPTIONS = {
    "app": ("-a --app", "ID+", "an app; repeat it or use commas (see `getmcp apps`)"),
    "scope": ("--scope", "user|project|local", "local is Claude Code's per-folder scope"),
    "config": ("--config", "FILE", "with one --app: use this file"),
    "source": ("--from", "SOURCE", "an app id, a file, -, a URL or pasted text"),
    "name": ("--name", "NAME", "install it under this name"),
    "via": ("--via", "ALTERNATIVE", "another way to run it (see `getmcp show`)"),
    "set": ("--set", "INPUT=VALUE+", "answer an input; repeat it for a list"),
    "url": ("--url", "URL", "a remote server's address"),
    "transport": ("--transport", "http|sse", "by default, sse if the URL's path has that segment"),
    "env": ("-e --env", "KEY=VALUE+", "a variable; the value ${NAME} refers to your environment"),
    "header": ("-H --header", "'NAME: VALUE'+", "an HTTP header"),
    "cwd": ("--cwd", "DIR", "the command's working directory"),
    "timeout": ("--timeout", "MS", "in milliseconds"),
    "allow_tool": ("--allow-tool", "TOOL+", "offer only these tools"),
    "deny_tool": ("--deny-tool", "TOOL+", "add these tools to the deny list"),
    "extra": ("--extra", "APP.KEY=JSON+", "one of an app's own keys"),
    "unset": ("--unset", "KEY+", "remove a variable, a header, cwd, timeout, allowTools or denyTools"),
    "latest": ("--latest", "", "move to the registry's newest version"),
    "absolute": ("--absolute", "", "write the command's full path, and the PATH that it needs"),
    "inline_secrets": ("--inline-secrets", "", "put a secret in a project file if the app has no other way"),
    "prune": ("--prune", "", "also remove servers that the source lacks"),
    "check": ("--check", "", "write nothing; exit 1 if the apps are out of step"),
    "search": ("--search", "QUERY", "only servers that match"),
    "category": ("--category", "NAME", "only servers in this category"),
    "installed": ("--installed", "", "list what your apps have"),
    "online": ("--online", "", "also search the official registry, or those of --registry"),
    "connect": ("--connect", "", "also start or contact each server (--timeout 60000; a project's need a yes)"),
    "list": ("--list", "", "show the history, newest first"),
    "out": ("--out", "DIR", "write a static site there"),
    "port": ("--port", "N", "8750 by default; 0 picks a free one"),
    "host": ("--host", "ADDRESS", "127.0.0.1 by default"),
    "namespace": ("--namespace", "NAME", "of the servers in the API; local.getmcp by default"),
    "allow_host": ("--allow-host", "NAME+", "with --from: also answer to this Host name"),
    "allow_origin": ("--allow-origin", "ORIGIN+", "with --from: let this origin, or *, read the API"),
    "registry": ("--registry", "SOURCE+", "another registry: a URL or a file (also GETMCP_REGISTRY)"),
    "force": ("--force", "", "overwrite an entry that differs from what is expected"),
    "yes": ("-y --yes", "", "ask nothing; without --app, take every detected app"),
    "dry_run": ("-n --dry-run", "", "show a diff and write nothing"),
    "json": ("--json", "", "print one JSON document"),
}
_DEFAULTS = {"port": 8750, "host": "127.0.0.1", "namespace": "local.getmcp"}
_WHERE, _WRITES = "app scope config", "force dry_run"


class _Command(NamedTuple):
    run: Callable[[_Run], int]
    names: str  # the words that it takes, as the usage line shows them
    summary: str
    options: str  # beside --yes and --json
    examples: tuple[str, ...]


_COMMANDS = {
    "add": _Command(_add, "[ID...]", "install a server into your apps",
                    f"{_WHERE} source name via {_SERVER_OPTIONS} registry {_WRITES}",
                    ("github", "filesystem --set FOLDER=~/notes --app cursor,zed",
                     "demo -e PORT=8080 -- npx -y demo-server",
                     "docs --url https://example.com/mcp -H 'Authorization: Bearer ${TOKEN}'",
                     "--from claude-desktop")),
    "remove": _Command(_remove, "NAME...", "remove servers", f"{_WHERE} {_WRITES}", ("github",)),
    "list": _Command(_list, "[QUERY...]", "list the catalog, or what is installed",
                     f"search category installed online registry {_WHERE}", ("--search database", "--installed")),
    "show": _Command(_show, "ID", "describe a server, or print one app's snippet", "app via registry",
                     ("github", "github --app zed")),
    "apps": _Command(_apps, "", "list the supported apps and their files", "app", ("--json",)),
    "update": _Command(_update, "NAME", "change a server in every app that has it",
                       f"{_WHERE} {_SERVER_OPTIONS} unset latest registry {_WRITES}",
                       ("github --set GITHUB_PERSONAL_ACCESS_TOKEN=...", "demo --unset PORT --timeout 30000")),
    "enable": _Command(_switch, "NAME...", "switch servers back on", f"{_WHERE} {_WRITES}", ("github",)),
    "disable": _Command(_switch, "NAME...", "switch servers off, keeping their settings", f"{_WHERE} {_WRITES}",
                        ("github",)),
    "init": _Command(_init, "[NAME...]", f"write {_MANIFEST} from the project's configs",
                     f"source app set via {_WRITES}", ("", "--from cursor --app cursor,codex")),
    "sync": _Command(_sync, "", f"make the apps match {_MANIFEST} or another source",
                     f"{_WHERE} source prune check set absolute inline_secrets {_WRITES}", ("", "--from cursor -n")),
    "doctor": _Command(_doctor, "[NAME...]", "find out why a server does not work", f"connect timeout {_WHERE}",
                       ("", "--connect github")),
    "undo": _Command(_undo, "", "reverse the last change", f"list {_WRITES}", ("", "--list")),
    "web": _Command(_web, "", "serve the directory and a registry API",
                    "out port host source registry namespace allow_host allow_origin",
                    ("", "--out site", f"--from {_MANIFEST}")),
}
_OVERVIEW = """usage: getmcp COMMAND [options]

Install MCP servers into all your AI apps.

commands:
{commands}

examples:
  getmcp add github
  getmcp add demo -e PORT=8080 -- npx -y demo-server
  getmcp list --installed
  getmcp doctor --connect
  getmcp undo

`getmcp COMMAND --help` has the options, and `getmcp --version` the version."""
# fmt: on


def _parser(name: str) -> Any:
    """Only the command that was asked for gets a parser."""
    import argparse

    class Parser(argparse.ArgumentParser):
        def error(self, message: str) -> Any:
            raise _UsageError(_mask(message), f"See `getmcp {name} --help`.")

    command = _COMMANDS[name]
    usage = ["getmcp", name, command.names, "[options]", "[-- COMMAND [ARG...]]" if "url" in command.options else ""]
    parser = Parser(
        prog=f"getmcp {name}",
        usage=" ".join(filter(None, usage)),
        description=command.summary[0].upper() + command.summary[1:] + ".",
        epilog="\n".join(["examples:", *(f"  getmcp {name} {words}".rstrip() for words in command.examples)]),
        formatter_class=lambda prog: argparse.RawDescriptionHelpFormatter(prog, max_help_position=32, width=100),
        allow_abbrev=False,
    )
    if command.names:
        count: Any = "*" if "[" in command.names else "+" if "..." in command.names else 1
        parser.add_argument("names", nargs=count, metavar=command.names.strip("[.]"), help=argparse.SUPPRESS)
    for key in (*command.options.split(), "yes", "json"):
        flags, takes, help = _OPTIONS[key]
        how: _Object = {"action": "append" if "+" in takes else "store", "metavar": takes.rstrip("+")}
        how.update(type=int if takes in ("MS", "N") else str, choices=takes.split("|") if "|" in takes else None)
        parser.add_argument(*flags.split(), dest=key, help=help, **(how if takes else {"action": "store_true"}))
    return parser


def _parse(name: str, words: list[str]) -> Any:
    """The options of a command line. Those that the command lacks have their defaults too."""
    cut = words.index("--") if "--" in words else len(words)
    args, tail = _parser(name).parse_intermixed_args(words[:cut]), words[cut + 1 :]
    for key, (_, takes, _) in _OPTIONS.items():
        if getattr(args, key, None) is None:
            setattr(args, key, [] if "+" in takes else _DEFAULTS.get(key))
    if args.timeout is not None and not 0 < args.timeout < 1e10:
        raise _UsageError("--timeout takes a positive number of milliseconds, of at most ten digits")
    if tail and "url" not in _COMMANDS[name].options:
        raise _UsageError(f"{name} takes no command after --")
    args.command, args.names = name, _unique(getattr(args, "names", None) or ())
    args.words, args.url = tail if cut < len(words) else None, args.url and _canonical_references(args.url)
    return args


def _dispatch(words: list[str], terminal: _Terminal) -> int:
    if words[:1] in (["--version"], ["-V"]):
        terminal.print_result(f"getmcp {__version__}")
        return 0
    if words[:1] == ["help"] and words[1:]:
        words = [words[1], "--help"]
    if not words or words[0] in ("-h", "--help", "help"):
        commands = _table([("  " + name, command.summary) for name, command in _COMMANDS.items()])
        for line in _OVERVIEW.format(commands="\n".join(commands)).split("\n"):
            (terminal.print_result if words else terminal.print_message)(line)
        return 0 if words else 2
    name = next((word for word in words if word in _COMMANDS), words[0]) if words[0].startswith("-") else words[0]
    if name not in _COMMANDS:
        raise _UsageError(f"{name!r} is not a command", _suggestion(name, _COMMANDS, "See `getmcp --help`."))
    words.remove(name)
    try:
        args = _parse(name, words)
    except SystemExit:  # argparse has printed the help
        return 0
    terminal.may_ask = not args.yes
    return _COMMANDS[name].run(_Run(terminal, args))


def main(argv: Optional[Sequence[str]] = None) -> int:
    """Run a command line and return its exit status: 0 done, 1 failed or refused, 2 bad usage, 130 interrupted."""
    words = list(sys.argv[1:] if argv is None else argv)
    options = words[: words.index("--")] if "--" in words else words
    terminal = _Terminal(Host("", "", "", os.environ), as_json="--json" in options)
    try:
        with _about("the current folder"):
            terminal.host = Host.current()
        return _dispatch(words, terminal)
    except GetmcpError as error:
        terminal.warn(error.message, "error")
        if error.hint:
            terminal.print_message(error.hint)
        terminal.emit({"changes": [], "error": {"message": error.message, "hint": error.hint}})
        return 2 if isinstance(error, _UsageError) else 1
    except KeyboardInterrupt:
        terminal.print_message()
        terminal.print_message("Interrupted.")
        terminal.emit({"changes": [], "error": {"message": "interrupted", "hint": ""}})
        return 130
    except BrokenPipeError:  # as in `getmcp list | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    finally:
        terminal.close()


def _run_as_command() -> None:
    import gc

    status = main()
    gc.freeze()  # the process is ending, so collecting its garbage would only take time
    sys.exit(status)


def _run_as_script() -> None:
    atexit.unregister(_report_truncation)
    _run_as_command()


# == Data ==============================================================================================================
# A copy of registry.json, one server a line. tests/embed_registry.py writes it.

_CATALOG = r"""
{"id":"apify","name":"Apify","description":"Run Apify's scrapers and automations, and read their results.","author":"Apify","repository":"https://github.com/apify/apify-mcp-server","categories":["web-scraping","automation"],"via":"remote","config":{"url":"https://mcp.apify.com","transport":"http","headers":{"Authorization":"Bearer ${APIFY_TOKEN}"}},"auth":"token","requiredEnvVars":["APIFY_TOKEN"],"inputs":[{"name":"APIFY_TOKEN","description":"An Apify API token","secret":true,"required":true}]}
{"id":"asana","name":"Asana","description":"Find and update tasks and projects in Asana.","author":"Asana","categories":["project-management"],"via":"remote","config":{"url":"https://mcp.asana.com/v2/mcp","transport":"http"},"auth":"oauth","setup":"It may need a client that is registered with Asana."}
{"id":"astro-docs","name":"Astro Docs","description":"Search the Astro documentation.","author":"Astro","repository":"https://github.com/withastro/docs-mcp","categories":["documentation","web"],"via":"remote","config":{"url":"https://mcp.docs.astro.build/mcp","transport":"http"},"auth":"none"}
{"id":"atlassian","name":"Atlassian","description":"Search and update Jira issues and Confluence pages.","author":"Atlassian","repository":"https://github.com/atlassian/atlassian-mcp-server","categories":["project-management","documents"],"via":"remote","config":{"url":"https://mcp.atlassian.com/v1/mcp/authv2","transport":"http"},"auth":"oauth","alternatives":{"token":{"config":{"url":"https://mcp.atlassian.com/v1/mcp","transport":"http","headers":{"Authorization":"${ATLASSIAN_AUTHORIZATION}"}},"auth":"token","requiredEnvVars":["ATLASSIAN_AUTHORIZATION"],"inputs":[{"name":"ATLASSIAN_AUTHORIZATION","description":"The whole Authorization header for your API token","secret":true,"required":true}]}}}
{"id":"aws-docs","name":"AWS Documentation","description":"Search and read the AWS documentation from a local server.","author":"AWS","repository":"https://github.com/awslabs/mcp","categories":["documentation","cloud"],"via":"pypi","config":{"command":"uvx","args":["awslabs.aws-documentation-mcp-server@latest"],"env":{"FASTMCP_LOG_LEVEL":"ERROR"}},"package":"awslabs.aws-documentation-mcp-server","runtime":"python","version":"1.2.3","auth":"none"}
{"id":"aws-knowledge","name":"AWS Knowledge","description":"Search AWS documentation and guidance, with no account.","author":"AWS","repository":"https://github.com/awslabs/mcp","categories":["documentation","cloud"],"via":"remote","config":{"url":"https://knowledge-mcp.global.api.aws","transport":"http"},"auth":"none"}
{"id":"azure","name":"Azure","description":"Inspect and manage the resources in your Azure subscriptions.","author":"Microsoft","repository":"https://github.com/microsoft/mcp","categories":["cloud"],"via":"npm","config":{"command":"npx","args":["-y","@azure/mcp@latest","server","start"]},"package":"@azure/mcp","runtime":"node","version":"2.0.5","auth":"none","setup":"Run `az login` first. Needs Node.js 20 or newer."}
{"id":"brave-search","name":"Brave Search","description":"Search the web, news, images and places with the Brave Search API.","author":"Brave","repository":"https://github.com/brave/brave-search-mcp-server","categories":["search","web"],"via":"npm","config":{"command":"npx","args":["-y","@brave/brave-search-mcp-server"],"env":{"BRAVE_API_KEY":"${BRAVE_API_KEY}"}},"package":"@brave/brave-search-mcp-server","runtime":"node","version":"2.1.4","auth":"token","requiredEnvVars":["BRAVE_API_KEY"],"inputs":[{"name":"BRAVE_API_KEY","description":"A Brave Search API key","secret":true,"required":true}],"alternatives":{"archived":{"config":{"command":"npx","args":["-y","@modelcontextprotocol/server-brave-search"],"env":{"BRAVE_API_KEY":"${BRAVE_API_KEY}"}},"package":"@modelcontextprotocol/server-brave-search","runtime":"node","version":"0.6.2","auth":"token","requiredEnvVars":["BRAVE_API_KEY"],"inputs":[{"name":"BRAVE_API_KEY","description":"A Brave Search API key","secret":true,"required":true}],"deprecated":"The package is archived and gets no security fixes. Its successor is Brave's own package: getmcp add brave-search"}}}
{"id":"canva","name":"Canva","description":"Create, find and export designs in Canva.","author":"Canva","categories":["design"],"via":"remote","config":{"url":"https://mcp.canva.com/mcp","transport":"http"},"auth":"oauth"}
{"id":"chrome-devtools","name":"Chrome DevTools","description":"Debug a live Chrome page: console, network and performance traces.","author":"Google","repository":"https://github.com/ChromeDevTools/chrome-devtools-mcp","categories":["browser","developer-tools"],"via":"npm","config":{"command":"npx","args":["-y","chrome-devtools-mcp@latest"]},"package":"chrome-devtools-mcp","runtime":"node","version":"1.13.0","auth":"none","setup":"Needs Chrome, and Node.js 20.19 or newer. It sends usage statistics unless given --no-usage-statistics."}
{"id":"clickhouse","name":"ClickHouse","description":"Run analytical SQL against ClickHouse.","author":"ClickHouse","repository":"https://github.com/ClickHouse/mcp-clickhouse","categories":["database","analytics"],"via":"pypi","config":{"command":"uv","args":["run","--with","mcp-clickhouse","--python","3.12","mcp-clickhouse"],"env":{"CLICKHOUSE_HOST":"${CLICKHOUSE_HOST}","CLICKHOUSE_USER":"${CLICKHOUSE_USER}","CLICKHOUSE_PASSWORD":"${CLICKHOUSE_PASSWORD}"}},"package":"mcp-clickhouse","runtime":"python","version":"0.7.0","auth":"token","requiredEnvVars":["CLICKHOUSE_HOST","CLICKHOUSE_USER","CLICKHOUSE_PASSWORD"],"inputs":[{"name":"CLICKHOUSE_HOST","description":"The server's host name","required":true},{"name":"CLICKHOUSE_USER","description":"The user name","required":true},{"name":"CLICKHOUSE_PASSWORD","description":"That user's password","secret":true,"required":true}]}
{"id":"cloudflare","name":"Cloudflare","description":"Manage your Cloudflare account through its API.","author":"Cloudflare","repository":"https://github.com/cloudflare/mcp","categories":["cloud"],"via":"remote","config":{"url":"https://mcp.cloudflare.com/mcp","transport":"http"},"auth":"oauth"}
{"id":"cloudflare-docs","name":"Cloudflare Docs","description":"Search Cloudflare's developer documentation.","author":"Cloudflare","repository":"https://github.com/cloudflare/mcp-server-cloudflare","categories":["documentation"],"via":"remote","config":{"url":"https://docs.mcp.cloudflare.com/mcp","transport":"http"},"auth":"none"}
{"id":"context7","name":"Context7","description":"Look up current documentation and code samples for programming libraries.","author":"Upstash","repository":"https://github.com/upstash/context7","categories":["documentation","search","developer-tools"],"via":"remote","config":{"url":"https://mcp.context7.com/mcp","transport":"http","headers":{"Authorization":"Bearer ${CONTEXT7_API_KEY}"}},"auth":"none","inputs":[{"name":"CONTEXT7_API_KEY","description":"A Context7 API key","secret":true}],"alternatives":{"oauth":{"config":{"url":"https://mcp.context7.com/mcp/oauth","transport":"http"},"auth":"oauth"},"npm":{"config":{"command":"npx","args":["-y","@upstash/context7-mcp"]},"package":"@upstash/context7-mcp","runtime":"node","version":"4.7.1","auth":"none","setup":"Needs Node.js 20.18.1 or newer."}}}
{"id":"dbhub","name":"DBHub","description":"Query PostgreSQL, MySQL, MariaDB, SQL Server or SQLite.","author":"Bytebase","repository":"https://github.com/bytebase/dbhub","categories":["database","sql"],"via":"npm","config":{"command":"npx","args":["-y","@bytebase/dbhub@latest"],"env":{"DSN":"${DSN}"}},"package":"@bytebase/dbhub","runtime":"node","version":"2.1.0","auth":"token","requiredEnvVars":["DSN"],"inputs":[{"name":"DSN","description":"The database's URL","secret":true,"required":true}],"setup":"Needs Node.js 22.5 or newer. It can write to the database unless its own TOML file says otherwise."}
{"id":"deepwiki","name":"DeepWiki","description":"Ask questions about any public GitHub repository.","author":"Cognition","categories":["documentation"],"via":"remote","config":{"url":"https://mcp.deepwiki.com/mcp","transport":"http"},"auth":"none"}
{"id":"docker-docs","name":"Docker Docs","description":"Search the Docker documentation.","author":"Docker","categories":["documentation"],"via":"remote","config":{"url":"https://mcp-docs.docker.com/mcp","transport":"http"},"auth":"none"}
{"id":"everything","name":"Everything","description":"A demonstration server that uses every MCP feature, for testing apps.","author":"MCP project","repository":"https://github.com/modelcontextprotocol/servers","categories":["testing"],"via":"npm","config":{"command":"npx","args":["-y","@modelcontextprotocol/server-everything"]},"package":"@modelcontextprotocol/server-everything","runtime":"node","version":"2026.8.31","auth":"none"}
{"id":"exa","name":"Exa","description":"Search the web and code with Exa.","author":"Exa","repository":"https://github.com/exa-labs/exa-mcp-server","categories":["search","web"],"via":"remote","config":{"url":"https://mcp.exa.ai/mcp","transport":"http","headers":{"Authorization":"Bearer ${EXA_API_KEY}"}},"auth":"none","inputs":[{"name":"EXA_API_KEY","description":"An Exa API key; without one, use is rate-limited","secret":true}]}
{"id":"fetch","name":"Fetch","description":"Download a web page and hand it to the model as Markdown.","author":"MCP project","repository":"https://github.com/modelcontextprotocol/servers","categories":["web","utilities"],"via":"pypi","config":{"command":"uvx","args":["mcp-server-fetch"]},"package":"mcp-server-fetch","runtime":"python","version":"2026.10.24","auth":"none"}
{"id":"figma","name":"Figma","description":"Bring Figma designs, components and variables into your code.","author":"Figma","repository":"https://github.com/figma/mcp-server-guide","categories":["design"],"via":"remote","config":{"url":"https://mcp.figma.com/mcp","transport":"http"},"auth":"oauth","nativeOnly":true,"setup":"Signing in works only in apps that Figma has approved."}
{"id":"filesystem","name":"Filesystem","description":"Read, write and search files in the folders that you allow.","author":"MCP project","repository":"https://github.com/modelcontextprotocol/servers","categories":["filesystem","utilities"],"via":"npm","config":{"command":"npx","args":["-y","@modelcontextprotocol/server-filesystem","${FOLDER}"]},"package":"@modelcontextprotocol/server-filesystem","runtime":"node","version":"2026.8.31","auth":"none","inputs":[{"name":"FOLDER","description":"A folder that the server may use","required":true,"repeated":true,"format":"path"}]}
{"id":"firebase","name":"Firebase","description":"Manage Firebase projects, their users and their data.","author":"Google","repository":"https://github.com/firebase/firebase-tools","categories":["cloud","database"],"via":"npm","config":{"command":"npx","args":["-y","firebase-tools@latest","mcp"]},"package":"firebase-tools","runtime":"node","version":"15.38.1","auth":"none","setup":"Needs Node.js 20 or newer."}
{"id":"firecrawl","name":"Firecrawl","description":"Scrape, crawl and search sites into text that a model can use.","author":"Firecrawl","repository":"https://github.com/firecrawl/firecrawl-mcp-server","categories":["web-scraping","search"],"via":"npm","config":{"command":"npx","args":["-y","firecrawl-mcp"],"env":{"FIRECRAWL_API_KEY":"${FIRECRAWL_API_KEY}"}},"package":"firecrawl-mcp","runtime":"node","version":"3.26.0","auth":"token","requiredEnvVars":["FIRECRAWL_API_KEY"],"inputs":[{"name":"FIRECRAWL_API_KEY","description":"A Firecrawl API key","secret":true,"required":true}],"setup":"Needs Node.js 22 or newer.","alternatives":{"remote":{"config":{"url":"https://mcp.firecrawl.dev/v2/mcp","transport":"http"},"auth":"none","setup":"Without a key, use is limited."}}}
{"id":"git","name":"Git","description":"Read history, compare and commit in a local Git repository.","author":"MCP project","repository":"https://github.com/modelcontextprotocol/servers","categories":["git","version-control"],"via":"pypi","config":{"command":"uvx","args":["mcp-server-git","--repository","${GIT_REPOSITORY}"]},"package":"mcp-server-git","runtime":"python","version":"2026.10.19","auth":"none","inputs":[{"name":"GIT_REPOSITORY","description":"The repository to work in","format":"path","flag":"--repository"}]}
{"id":"github","name":"GitHub","description":"Work with repositories, issues, pull requests and workflow runs on GitHub.","author":"GitHub","repository":"https://github.com/github/github-mcp-server","categories":["developer-tools","git","version-control"],"via":"remote","config":{"url":"https://api.githubcopilot.com/mcp/","transport":"http","headers":{"Authorization":"Bearer ${GITHUB_PERSONAL_ACCESS_TOKEN}"}},"auth":"token","requiredEnvVars":["GITHUB_PERSONAL_ACCESS_TOKEN"],"inputs":[{"name":"GITHUB_PERSONAL_ACCESS_TOKEN","description":"A personal access token, from GitHub's Settings > Developer settings","secret":true,"required":true}],"alternatives":{"docker":{"config":{"command":"docker","args":["run","-i","--rm","-e","GITHUB_PERSONAL_ACCESS_TOKEN","ghcr.io/github/github-mcp-server"],"env":{"GITHUB_PERSONAL_ACCESS_TOKEN":"${GITHUB_PERSONAL_ACCESS_TOKEN}"}},"package":"ghcr.io/github/github-mcp-server","runtime":"docker","auth":"token","requiredEnvVars":["GITHUB_PERSONAL_ACCESS_TOKEN"],"inputs":[{"name":"GITHUB_PERSONAL_ACCESS_TOKEN","description":"A personal access token, from GitHub's Settings > Developer settings","secret":true,"required":true}]},"npm":{"config":{"command":"npx","args":["-y","@modelcontextprotocol/server-github"],"env":{"GITHUB_PERSONAL_ACCESS_TOKEN":"${GITHUB_PERSONAL_ACCESS_TOKEN}"}},"package":"@modelcontextprotocol/server-github","runtime":"node","version":"2025.4.8","auth":"token","requiredEnvVars":["GITHUB_PERSONAL_ACCESS_TOKEN"],"inputs":[{"name":"GITHUB_PERSONAL_ACCESS_TOKEN","description":"A personal access token, from GitHub's Settings > Developer settings","secret":true,"required":true}],"deprecated":"The package is archived and gets no security fixes. Its successor is GitHub's own server: getmcp add github"}}}
{"id":"gitlab","name":"GitLab","description":"Work with issues, merge requests and pipelines on GitLab.com.","author":"GitLab","repository":"https://gitlab.com/gitlab-org/gitlab","categories":["git","developer-tools"],"via":"remote","config":{"url":"https://gitlab.com/api/v4/mcp","transport":"http"},"auth":"oauth"}
{"id":"google-maps","name":"Google Maps","description":"Ground answers in places and routes with Google's Maps Grounding Lite.","author":"Google","repository":"https://github.com/google/mcp","categories":["maps","location","utilities"],"via":"remote","config":{"url":"https://mapstools.googleapis.com/mcp","transport":"http","headers":{"X-Goog-Api-Key":"${GOOGLE_MAPS_API_KEY}"}},"auth":"token","requiredEnvVars":["GOOGLE_MAPS_API_KEY"],"inputs":[{"name":"GOOGLE_MAPS_API_KEY","description":"A Google Maps Platform API key","secret":true,"required":true}],"setup":"Enable the service mapstools.googleapis.com in your Google Cloud project.","alternatives":{"npm":{"config":{"command":"npx","args":["-y","@modelcontextprotocol/server-google-maps"],"env":{"GOOGLE_MAPS_API_KEY":"${GOOGLE_MAPS_API_KEY}"}},"package":"@modelcontextprotocol/server-google-maps","runtime":"node","version":"0.6.2","auth":"token","requiredEnvVars":["GOOGLE_MAPS_API_KEY"],"inputs":[{"name":"GOOGLE_MAPS_API_KEY","description":"A Google Maps Platform API key","secret":true,"required":true}],"deprecated":"The package is archived and gets no security fixes. Its successor, with other tools, is Google's own server: getmcp add google-maps"}}}
{"id":"grafana","name":"Grafana","description":"Query dashboards, data sources and alerts in Grafana.","author":"Grafana Labs","repository":"https://github.com/grafana/mcp-grafana","categories":["monitoring"],"via":"pypi","config":{"command":"uvx","args":["mcp-grafana"],"env":{"GRAFANA_URL":"${GRAFANA_URL}","GRAFANA_SERVICE_ACCOUNT_TOKEN":"${GRAFANA_SERVICE_ACCOUNT_TOKEN}"}},"package":"mcp-grafana","runtime":"python","version":"2.1.1","auth":"token","requiredEnvVars":["GRAFANA_URL","GRAFANA_SERVICE_ACCOUNT_TOKEN"],"inputs":[{"name":"GRAFANA_URL","description":"Your Grafana's address","required":true},{"name":"GRAFANA_SERVICE_ACCOUNT_TOKEN","description":"A service account's token","secret":true,"required":true}]}
{"id":"hugging-face","name":"Hugging Face","description":"Search models, data sets, papers and Spaces on Hugging Face.","author":"Hugging Face","categories":["ai","search"],"via":"remote","config":{"url":"https://huggingface.co/mcp","transport":"http","headers":{"Authorization":"Bearer ${HF_TOKEN}"}},"auth":"none","inputs":[{"name":"HF_TOKEN","description":"A Hugging Face access token","secret":true}],"alternatives":{"oauth":{"config":{"url":"https://huggingface.co/mcp?login","transport":"http"},"auth":"oauth"}}}
{"id":"linear","name":"Linear","description":"Find, create and update issues and projects in Linear.","author":"Linear","categories":["project-management"],"via":"remote","config":{"url":"https://mcp.linear.app/mcp","transport":"http"},"auth":"oauth"}
{"id":"markitdown","name":"MarkItDown","description":"Convert PDFs, Office files and other documents to Markdown.","author":"Microsoft","repository":"https://github.com/microsoft/markitdown","categories":["documents","utilities"],"via":"pypi","config":{"command":"uvx","args":["markitdown-mcp"]},"package":"markitdown-mcp","runtime":"python","version":"0.0.1a8","auth":"none","setup":"This is a pre-release."}
{"id":"memory","name":"Memory","description":"Keep facts between conversations in a local knowledge graph.","author":"MCP project","repository":"https://github.com/modelcontextprotocol/servers","categories":["memory","knowledge-graph"],"via":"npm","config":{"command":"npx","args":["-y","@modelcontextprotocol/server-memory"],"env":{"MEMORY_FILE_PATH":"${MEMORY_FILE_PATH}"}},"package":"@modelcontextprotocol/server-memory","runtime":"node","version":"2026.8.31","auth":"none","inputs":[{"name":"MEMORY_FILE_PATH","description":"The file that holds the graph; without it, the file lives in npx's cache","format":"path"}]}
{"id":"microsoft-learn","name":"Microsoft Learn","description":"Search Microsoft's documentation and code samples.","author":"Microsoft","repository":"https://github.com/MicrosoftDocs/mcp","categories":["documentation"],"via":"remote","config":{"url":"https://learn.microsoft.com/api/mcp","transport":"http"},"auth":"none"}
{"id":"miro","name":"Miro","description":"Read and add to Miro boards.","author":"Miro","categories":["design","productivity"],"via":"remote","config":{"url":"https://mcp.miro.com/mcp","transport":"http"},"auth":"oauth"}
{"id":"monday","name":"monday.com","description":"Read and update boards and items on monday.com.","author":"monday.com","repository":"https://github.com/mondaycom/mcp","categories":["project-management"],"via":"remote","config":{"url":"https://mcp.monday.com/mcp","transport":"http"},"auth":"oauth","alternatives":{"token":{"config":{"url":"https://mcp.monday.com/mcp","transport":"http","headers":{"Authorization":"${MONDAY_AUTHORIZATION}"}},"auth":"token","requiredEnvVars":["MONDAY_AUTHORIZATION"],"inputs":[{"name":"MONDAY_AUTHORIZATION","description":"The whole Authorization header for your monday.com token","secret":true,"required":true}]}}}
{"id":"mongodb","name":"MongoDB","description":"Explore MongoDB collections and Atlas clusters, read-only.","author":"MongoDB","repository":"https://github.com/mongodb-js/mongodb-mcp-server","categories":["database"],"via":"npm","config":{"command":"npx","args":["-y","mongodb-mcp-server@latest","--readOnly"],"env":{"MDB_MCP_CONNECTION_STRING":"${MDB_MCP_CONNECTION_STRING}"}},"package":"mongodb-mcp-server","runtime":"node","version":"3.3.0","auth":"token","requiredEnvVars":["MDB_MCP_CONNECTION_STRING"],"inputs":[{"name":"MDB_MCP_CONNECTION_STRING","description":"A MongoDB connection string","secret":true,"required":true}],"setup":"Needs Node.js 20.19 or newer.","alternatives":{"atlas":{"config":{"command":"npx","args":["-y","mongodb-mcp-server@latest","--readOnly"],"env":{"MDB_MCP_API_CLIENT_ID":"${MDB_MCP_API_CLIENT_ID}","MDB_MCP_API_CLIENT_SECRET":"${MDB_MCP_API_CLIENT_SECRET}"}},"package":"mongodb-mcp-server","runtime":"node","version":"3.3.0","auth":"token","requiredEnvVars":["MDB_MCP_API_CLIENT_ID","MDB_MCP_API_CLIENT_SECRET"],"inputs":[{"name":"MDB_MCP_API_CLIENT_ID","description":"An Atlas service account's client id","required":true},{"name":"MDB_MCP_API_CLIENT_SECRET","description":"That account's secret","secret":true,"required":true}]}}}
{"id":"neon","name":"Neon","description":"Create, branch and query Postgres databases on Neon.","author":"Neon","repository":"https://github.com/neondatabase/mcp-server-neon","categories":["database","sql"],"via":"remote","config":{"url":"https://mcp.neon.tech/mcp","transport":"http"},"auth":"oauth","alternatives":{"token":{"config":{"url":"https://mcp.neon.tech/mcp","transport":"http","headers":{"Authorization":"Bearer ${NEON_API_KEY}"}},"auth":"token","requiredEnvVars":["NEON_API_KEY"],"inputs":[{"name":"NEON_API_KEY","description":"A Neon API key","secret":true,"required":true}]}}}
{"id":"next-devtools","name":"Next.js DevTools","description":"See the errors, routes and logs of a running Next.js app.","author":"Vercel","repository":"https://github.com/vercel/next-devtools-mcp","categories":["developer-tools","web"],"via":"npm","config":{"command":"npx","args":["-y","next-devtools-mcp@latest"]},"package":"next-devtools-mcp","runtime":"node","version":"0.4.0","auth":"none","setup":"It works with a running dev server of Next.js 16 or newer."}
{"id":"notion","name":"Notion","description":"Search, read and edit pages and databases in Notion.","author":"Notion","categories":["productivity","documents"],"via":"remote","config":{"url":"https://mcp.notion.com/mcp","transport":"http"},"auth":"oauth"}
{"id":"perplexity","name":"Perplexity","description":"Get researched answers, with sources, from Perplexity.","author":"Perplexity","repository":"https://github.com/perplexityai/modelcontextprotocol","categories":["search","web"],"via":"npm","config":{"command":"npx","args":["-y","@perplexity-ai/mcp-server"],"env":{"PERPLEXITY_API_KEY":"${PERPLEXITY_API_KEY}"}},"package":"@perplexity-ai/mcp-server","runtime":"node","version":"1.2.1","auth":"token","requiredEnvVars":["PERPLEXITY_API_KEY"],"inputs":[{"name":"PERPLEXITY_API_KEY","description":"A Perplexity API key","secret":true,"required":true}],"alternatives":{"remote":{"config":{"url":"https://api.perplexity.ai/mcp","transport":"http","headers":{"Authorization":"Bearer ${PERPLEXITY_API_KEY}"}},"auth":"token","requiredEnvVars":["PERPLEXITY_API_KEY"],"inputs":[{"name":"PERPLEXITY_API_KEY","description":"A Perplexity API key","secret":true,"required":true}]}}}
{"id":"playwright","name":"Playwright","description":"Automate and test web pages in a real browser.","author":"Microsoft","repository":"https://github.com/microsoft/playwright-mcp","categories":["browser","automation","testing"],"via":"npm","config":{"command":"npx","args":["-y","@playwright/mcp@latest"]},"package":"@playwright/mcp","runtime":"node","version":"0.0.86","auth":"none","setup":"Needs Node.js 20 or newer."}
{"id":"postgres","name":"PostgreSQL","description":"Inspect a PostgreSQL database and run read-only queries.","author":"MCP project","repository":"https://github.com/modelcontextprotocol/servers","categories":["database","sql"],"via":"npm","config":{"command":"npx","args":["-y","@modelcontextprotocol/server-postgres","${POSTGRES_CONNECTION_STRING}"]},"package":"@modelcontextprotocol/server-postgres","runtime":"node","version":"0.6.2","auth":"token","inputs":[{"name":"POSTGRES_CONNECTION_STRING","description":"The database's URL, like postgresql://user@localhost/name","secret":true,"required":true}],"deprecated":"The package is archived and gets no security fixes. It has no official successor; dbhub is maintained, but can write by default: getmcp add dbhub"}
{"id":"postman","name":"Postman","description":"Work with Postman collections, environments and workspaces.","author":"Postman","repository":"https://github.com/postmanlabs/postman-mcp-server","categories":["api","developer-tools"],"via":"remote","config":{"url":"https://mcp.postman.com/minimal","transport":"http"},"auth":"oauth","alternatives":{"full":{"config":{"url":"https://mcp.postman.com/mcp","transport":"http"},"auth":"oauth","setup":"This address has every tool."},"token":{"config":{"url":"https://mcp.postman.com/minimal","transport":"http","headers":{"Authorization":"Bearer ${POSTMAN_API_KEY}"}},"auth":"token","requiredEnvVars":["POSTMAN_API_KEY"],"inputs":[{"name":"POSTMAN_API_KEY","description":"A Postman API key","secret":true,"required":true}]}}}
{"id":"prisma","name":"Prisma","description":"Create and manage Prisma Postgres databases.","author":"Prisma","repository":"https://github.com/prisma/mcp","categories":["database"],"via":"remote","config":{"url":"https://mcp.prisma.io/mcp","transport":"http"},"auth":"oauth"}
{"id":"pulumi","name":"Pulumi","description":"Look into Pulumi stacks, resources and provider schemas.","author":"Pulumi","categories":["infrastructure"],"via":"remote","config":{"url":"https://mcp.ai.pulumi.com/mcp","transport":"http"},"auth":"oauth"}
{"id":"puppeteer","name":"Puppeteer","description":"Drive a Chrome browser: open pages, click, type and take screenshots.","author":"MCP project","repository":"https://github.com/modelcontextprotocol/servers","categories":["browser","automation","web-scraping"],"via":"npm","config":{"command":"npx","args":["-y","@modelcontextprotocol/server-puppeteer"]},"package":"@modelcontextprotocol/server-puppeteer","runtime":"node","version":"2025.5.12","auth":"none","deprecated":"The package is archived and gets no security fixes. playwright and chrome-devtools cover the same ground: getmcp add playwright"}
{"id":"redis","name":"Redis","description":"Read and change the data in a Redis server.","author":"Redis","repository":"https://github.com/redis/mcp-redis","categories":["database","cache"],"via":"pypi","config":{"command":"uvx","args":["--from","redis-mcp-server@latest","redis-mcp-server","--url","${REDIS_URL}"]},"package":"redis-mcp-server","runtime":"python","version":"0.5.1","auth":"none","inputs":[{"name":"REDIS_URL","description":"The server's URL; for one with a password, prefer --via env","required":true,"default":"redis://localhost:6379/0"}],"alternatives":{"env":{"config":{"command":"uvx","args":["--from","redis-mcp-server@latest","redis-mcp-server"],"env":{"REDIS_HOST":"${REDIS_HOST}","REDIS_PORT":"${REDIS_PORT}","REDIS_PWD":"${REDIS_PWD}"}},"package":"redis-mcp-server","runtime":"python","version":"0.5.1","auth":"token","requiredEnvVars":["REDIS_HOST"],"inputs":[{"name":"REDIS_HOST","description":"The server's host name","required":true},{"name":"REDIS_PORT","description":"Its port","format":"number"},{"name":"REDIS_PWD","description":"Its password","secret":true}]}}}
{"id":"sentry","name":"Sentry","description":"Investigate errors, traces and releases in Sentry.","author":"Sentry","repository":"https://github.com/getsentry/sentry-mcp","categories":["monitoring","error-tracking","developer-tools"],"via":"remote","config":{"url":"https://mcp.sentry.dev/mcp","transport":"http"},"auth":"oauth","alternatives":{"token":{"config":{"url":"https://mcp.sentry.dev/mcp","transport":"http","headers":{"Authorization":"Sentry-Bearer ${SENTRY_ACCESS_TOKEN}"}},"auth":"token","requiredEnvVars":["SENTRY_ACCESS_TOKEN"],"inputs":[{"name":"SENTRY_ACCESS_TOKEN","description":"A Sentry user token","secret":true,"required":true}]},"npm":{"config":{"command":"npx","args":["-y","@sentry/mcp-server@latest","--host=${SENTRY_HOST}"],"env":{"SENTRY_ACCESS_TOKEN":"${SENTRY_ACCESS_TOKEN}"}},"package":"@sentry/mcp-server","runtime":"node","version":"0.39.0","auth":"token","requiredEnvVars":["SENTRY_ACCESS_TOKEN"],"inputs":[{"name":"SENTRY_ACCESS_TOKEN","description":"A Sentry user token","secret":true,"required":true},{"name":"SENTRY_HOST","description":"The host name of a self-hosted Sentry"}],"setup":"Needs Node.js 22.13 or newer."}}}
{"id":"sequential-thinking","name":"Sequential Thinking","description":"Let the model work through a problem in steps that it can revise.","author":"MCP project","repository":"https://github.com/modelcontextprotocol/servers","categories":["reasoning","utilities"],"via":"npm","config":{"command":"npx","args":["-y","@modelcontextprotocol/server-sequential-thinking"]},"package":"@modelcontextprotocol/server-sequential-thinking","runtime":"node","version":"2026.8.31","auth":"none"}
{"id":"slack","name":"Slack","description":"Read channels and threads, and post messages, in a Slack workspace.","author":"MCP project","repository":"https://github.com/modelcontextprotocol/servers","categories":["communication","messaging"],"via":"npm","config":{"command":"npx","args":["-y","@modelcontextprotocol/server-slack"],"env":{"SLACK_BOT_TOKEN":"${SLACK_BOT_TOKEN}","SLACK_TEAM_ID":"${SLACK_TEAM_ID}"}},"package":"@modelcontextprotocol/server-slack","runtime":"node","version":"2025.4.25","auth":"token","requiredEnvVars":["SLACK_BOT_TOKEN","SLACK_TEAM_ID"],"inputs":[{"name":"SLACK_BOT_TOKEN","description":"A bot token, starting with xoxb-","secret":true,"required":true},{"name":"SLACK_TEAM_ID","description":"The workspace's id, starting with T","required":true}],"deprecated":"The package is archived and gets no security fixes. Its successors are Slack's own server, for Claude Code and Cursor (--via remote), and Zencoder's continuation (--via zencoder).","alternatives":{"remote":{"config":{"url":"https://mcp.slack.com/mcp","transport":"http","extras":{"claude-code":{"oauth":{"clientId":"1601185624273.8899143856786","callbackPort":3118}},"cursor":{"auth":{"CLIENT_ID":"3660753192626.8903469228982"}}}},"auth":"oauth","apps":["claude-code","cursor"],"nativeOnly":true,"setup":"A workspace admin must approve it."},"zencoder":{"config":{"command":"npx","args":["-y","@zencoderai/slack-mcp-server"],"env":{"SLACK_BOT_TOKEN":"${SLACK_BOT_TOKEN}","SLACK_TEAM_ID":"${SLACK_TEAM_ID}"}},"package":"@zencoderai/slack-mcp-server","runtime":"node","version":"0.0.1","auth":"token","requiredEnvVars":["SLACK_BOT_TOKEN","SLACK_TEAM_ID"],"inputs":[{"name":"SLACK_BOT_TOKEN","description":"A bot token, starting with xoxb-","secret":true,"required":true},{"name":"SLACK_TEAM_ID","description":"The workspace's id, starting with T","required":true}]}}}
{"id":"snyk","name":"Snyk","description":"Scan code and dependencies for vulnerabilities.","author":"Snyk","repository":"https://github.com/snyk/snyk-ls","categories":["security"],"via":"npm","config":{"command":"npx","args":["-y","snyk","mcp","-t","stdio"]},"package":"snyk","runtime":"node","auth":"none"}
{"id":"sonarqube","name":"SonarQube","description":"Review code quality and security findings in SonarQube.","author":"SonarSource","repository":"https://github.com/SonarSource/sonarqube-mcp-server","categories":["code-quality","security"],"via":"docker","config":{"command":"docker","args":["run","-i","--rm","-e","SONARQUBE_TOKEN","-e","SONARQUBE_ORG","-e","SONARQUBE_URL","docker.io/mcp/sonarqube:latest"],"env":{"SONARQUBE_TOKEN":"${SONARQUBE_TOKEN}","SONARQUBE_ORG":"${SONARQUBE_ORG}","SONARQUBE_URL":"${SONARQUBE_URL}"}},"package":"mcp/sonarqube","runtime":"docker","auth":"token","requiredEnvVars":["SONARQUBE_TOKEN"],"inputs":[{"name":"SONARQUBE_TOKEN","description":"A SonarQube user token","secret":true,"required":true},{"name":"SONARQUBE_ORG","description":"Your organization, for SonarQube Cloud"},{"name":"SONARQUBE_URL","description":"Your server's address, for SonarQube Server"}],"setup":"Give SONARQUBE_ORG or SONARQUBE_URL."}
{"id":"stripe","name":"Stripe","description":"Work with customers, payments and subscriptions in Stripe.","author":"Stripe","repository":"https://github.com/stripe/ai","categories":["payments"],"via":"remote","config":{"url":"https://mcp.stripe.com","transport":"http"},"auth":"oauth","alternatives":{"npm":{"config":{"command":"npx","args":["-y","@stripe/mcp"],"env":{"STRIPE_SECRET_KEY":"${STRIPE_SECRET_KEY}"}},"package":"@stripe/mcp","runtime":"node","version":"0.3.3","auth":"token","requiredEnvVars":["STRIPE_SECRET_KEY"],"inputs":[{"name":"STRIPE_SECRET_KEY","description":"A Stripe secret or restricted key","secret":true,"required":true}]}}}
{"id":"supabase","name":"Supabase","description":"Manage Supabase projects and query their databases.","author":"Supabase","repository":"https://github.com/supabase/mcp","categories":["database","cloud"],"via":"remote","config":{"url":"https://mcp.supabase.com/mcp?project_ref=${SUPABASE_PROJECT_REF}&read_only=${SUPABASE_READ_ONLY}","transport":"http"},"auth":"oauth","inputs":[{"name":"SUPABASE_PROJECT_REF","description":"Limit the server to this project"},{"name":"SUPABASE_READ_ONLY","description":"true allows only reading","format":"boolean"}]}
{"id":"svelte","name":"Svelte","description":"Read the Svelte documentation and check Svelte code.","author":"Svelte","repository":"https://github.com/sveltejs/ai-tools","categories":["documentation","web"],"via":"remote","config":{"url":"https://mcp.svelte.dev/mcp","transport":"http"},"auth":"none"}
{"id":"tavily","name":"Tavily","description":"Search the web and extract pages with Tavily.","author":"Tavily","repository":"https://github.com/tavily-ai/tavily-mcp","categories":["search","web"],"via":"npm","config":{"command":"npx","args":["-y","tavily-mcp@latest"],"env":{"TAVILY_API_KEY":"${TAVILY_API_KEY}"}},"package":"tavily-mcp","runtime":"node","version":"0.2.22","auth":"token","requiredEnvVars":["TAVILY_API_KEY"],"inputs":[{"name":"TAVILY_API_KEY","description":"A Tavily API key","secret":true,"required":true}],"alternatives":{"remote":{"config":{"url":"https://mcp.tavily.com/mcp","transport":"http","headers":{"Authorization":"Bearer ${TAVILY_API_KEY}"}},"auth":"oauth","inputs":[{"name":"TAVILY_API_KEY","description":"A Tavily API key, in place of signing in","secret":true}]}}}
{"id":"terraform","name":"Terraform","description":"Look up Terraform providers and modules, and work with HCP workspaces.","author":"HashiCorp","repository":"https://github.com/hashicorp/terraform-mcp-server","categories":["infrastructure"],"via":"docker","config":{"command":"docker","args":["run","-i","--rm","-e","TFE_ADDRESS","-e","TFE_TOKEN","hashicorp/terraform-mcp-server:1.2.0"],"env":{"TFE_ADDRESS":"${TFE_ADDRESS}","TFE_TOKEN":"${TFE_TOKEN}"}},"package":"hashicorp/terraform-mcp-server","runtime":"docker","version":"1.2.0","auth":"none","inputs":[{"name":"TFE_ADDRESS","description":"The address of HCP Terraform or Terraform Enterprise"},{"name":"TFE_TOKEN","description":"A token for it","secret":true}]}
{"id":"time","name":"Time","description":"Tell the time and convert it between time zones.","author":"MCP project","repository":"https://github.com/modelcontextprotocol/servers","categories":["utilities"],"via":"pypi","config":{"command":"uvx","args":["mcp-server-time","--local-timezone","${LOCAL_TIMEZONE}"]},"package":"mcp-server-time","runtime":"python","version":"2026.10.19","auth":"none","inputs":[{"name":"LOCAL_TIMEZONE","description":"A zone such as Europe/Oslo, in place of the system's","flag":"--local-timezone"}]}
{"id":"vercel","name":"Vercel","description":"Inspect Vercel projects, deployments and logs.","author":"Vercel","repository":"https://github.com/vercel/vercel-mcp-overview","categories":["cloud","deployment"],"via":"remote","config":{"url":"https://mcp.vercel.com","transport":"http"},"auth":"oauth"}
{"id":"webflow","name":"Webflow","description":"Edit Webflow sites and their CMS content.","author":"Webflow","repository":"https://github.com/webflow/mcp-server","categories":["web","design"],"via":"remote","config":{"url":"https://mcp.webflow.com/mcp","transport":"http"},"auth":"oauth"}
"""  # noqa: E501

if __name__ == "__main__":
    _run_as_script()
