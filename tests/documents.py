"""Seeded generators of config files in mixed styles. Each gives the text and the data that it stands for."""

import json
import re

NAMES = [
    "git",
    "github",
    "a.b",
    "@scope/pkg",
    "a:b",
    "two words",
    "no",
    "123",
    "caf\u00e9",
    'q"uote',
    "#x",
    "\U0001f600",
]
VALUES = [
    *(
        "no",
        "0755",
        "1e3",
        "null",
        "~",
        "",
        " padded ",
        "-y",
        "@scope/pkg",
        "a: b",
        "a #b",
        "//x",
        "/* y */",
        "${V}",
        "'",
    ),
    *(
        'say "hi"',
        "back\\slash",
        "line\nbreak",
        "tab\t",
        "\x7f\x85\u2028",
        "caf\u00e9 \U0001f600",
        "[a]",
        "{b}",
        "x,",
        "2001-01-01",
    ),
]
COMMENTS = ["note", 'a "quote', "it's [open {", "caf\u00e9, too"]


def entry(random):
    server = {"command": random.choice(VALUES), "args": random.sample(VALUES, random.randrange(4))}
    if random.random() < 0.6:
        server["env"] = {name: random.choice(VALUES) for name in random.sample(NAMES, random.randint(1, 3))}
    return {**server, **random.choice([{}, {"timeout": 30}, {"enabled": False}])}


def servers(random):
    return {name: entry(random) for name in random.sample(NAMES, random.randint(1, 3))}


def quoted(value):
    text = json.dumps(value, ensure_ascii=False)
    return re.sub("[\x7f\x85\u2028]", lambda found: f"\\u{ord(found[0]):04x}", text)


def remark(random, sign):
    return f" {sign} {random.choice(COMMENTS)}" if random.random() < 0.3 else ""


def finished(random, lines):
    return random.choice(["\n", "\r\n"]).join([*lines, *random.choice([[], [""], ["", ""]])])


def json_document(random):
    unit, lenient = random.choice(["  ", "    ", "\t"]), random.random() < 0.6

    def spell(value, margin):
        if not isinstance(value, (dict, list)) or not value or random.random() < 0.2:
            return quoted(value)
        pairs = (
            [(quoted(k) + ": ", v) for k, v in value.items()] if isinstance(value, dict) else [("", v) for v in value]
        )
        text, trailing = "{" if isinstance(value, dict) else "[", lenient and random.random() < 0.4
        for number, (key, item) in enumerate(pairs, 1):
            if lenient and random.random() < 0.2:
                text += f"\n{margin}{unit}/* {random.choice(COMMENTS)} */"
            text += f"\n{margin}{unit}{key}{spell(item, margin + unit)}" + "," * (trailing or number < len(pairs))
            text += remark(random, "//") * lenient
        return f"{text}\n{margin}" + ("}" if isinstance(value, dict) else "]")

    data = dict(random.sample([("theme", "dark"), ("servers", servers(random)), ("other", {"list": [1, None]})], 3))
    return finished(random, ["// top"] * lenient + spell(data, "").split("\n")), data


def toml_value(value):
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{quoted(key)} = {toml_value(item)}" for key, item in value.items()) + " }"
    return "[" + ", ".join(map(toml_value, value)) + "]" if isinstance(value, list) else quoted(value)


def toml_document(random):
    def pair(key, value):
        if isinstance(value, list) and value and random.random() < 0.4:
            return [f"{key} = [", *(f"  {quoted(item)},{remark(random, '#')}" for item in value), "]"]
        return [f"{key} = {toml_value(value)}{remark(random, '#')}"]

    data, short, tables, far = {"model": "x", "servers": servers(random), "other": {"on": True}}, [], [], []
    for name, server in data["servers"].items():
        style, path = random.choice(["table", "table", "inline", "dotted"]), f"servers.{quoted(name)}"
        if style == "inline":
            short += pair(quoted(name), server)
        elif style == "dotted":
            short += [line for key, value in server.items() for line in pair(f"{quoted(name)}.{key}", value)]
        else:
            apart = "env" in server and random.random() < 0.6
            tables += ["", f"[{path}]{remark(random, '#')}"]
            tables += [line for key in server if key != "env" or not apart for line in pair(key, server[key])]
            if apart:
                env = [line for key, value in server["env"].items() for line in pair(quoted(key), value)]
                random.choice([tables, far]).extend(["", f"[{path}.env]", *env])
    head = ["", "[servers]", *short] if short else []
    return finished(
        random, ["# top", 'model = "x"', *head, *tables, "", "# about other", "[other]", "on = true", *far]
    ), data


def yaml_document(random):
    step, dash = random.choice([2, 4]), random.choice([0, 2])

    def scalar(value):
        if isinstance(value, str) and value.isprintable() and random.random() < 0.5:
            return "'" + value.replace("'", "''") + "'"
        return value if value in ("git", "command", "args", "env", "servers") else quoted(value)

    def spell(value, column):
        lines = []
        for key, item in value.items() if isinstance(value, dict) else [(None, item) for item in value]:
            head = " " * column + ("-" if key is None else scalar(key) + ":")
            lines += [" " * column + "# " + random.choice(COMMENTS)] * (random.random() < 0.15)
            if item == "line\nbreak":
                lines += [f"{head} |-", *(" " * (column + 2) + line for line in item.split("\n"))]
            elif item and isinstance(item, (dict, list)) and random.random() < 0.8:
                lines += [head + remark(random, "#"), *spell(item, column + (dash if isinstance(item, list) else step))]
            else:
                lines.append(f"{head} {scalar(item)}{remark(random, '#')}")
        return lines

    data = dict(random.sample([("model", "x"), ("servers", servers(random)), ("other", {"list": ["a", "b"]})], 3))
    return finished(random, random.choice([[], ["---"], ["# top", ""]]) + spell(data, 0)), data


GENERATORS = {"json": json_document, "toml": toml_document, "yaml": yaml_document}


def mutated(random, raw):
    """Bytes with a few random slips."""
    marks = [
        *(bytes([byte]) for byte in b"\n\r\t \"'\\#/*&!|>?:,-=.[]{}\0\xff"),
        b"---",
        b"<<",
        b'"""',
        b": ",
        b"- ",
        b"\n  ",
    ]
    for _ in range(random.randint(1, 3)):
        at, size = random.randrange(len(raw) + 1), random.choice([0, 0, 1, 1, 5, 40])
        other = random.randrange(len(raw) + 1)
        raw = (
            raw[:at]
            + random.choice([b"", random.choice(marks), random.choice(marks), raw[other : other + 20]])
            + raw[at + size :]
        )
    return raw
