"""The three editors, by exact text."""

from datetime import datetime, time, timezone

import pytest
from support import document, edit, load

import getmcp
from getmcp import GetmcpError

NEW = {"c": "x"}

# format, before, after adding the server n under s
ADDS = [
    (
        "json",
        '{\n  "s": {\n    "a": 1\n  }\n}\n',
        '{\n  "s": {\n    "a": 1,\n    "n": {\n      "c": "x"\n    }\n  }\n}\n',
    ),
    ("json", '{\r\n\t"s": {}\r\n}', '{\r\n\t"s": {\r\n\t\t"n": {\r\n\t\t\t"c": "x"\r\n\t\t}\r\n\t}\r\n}'),
    ("json", '{"s":{"a":1}}', '{"s":{"a":1, "n": { "c": "x" }}}'),
    ("json", '{"s": {\n "a": 1, // on a\n}}', '{"s": {\n "a": 1, // on a\n "n": {\n   "c": "x"\n },\n}}'),
    ("json", '{"s": {\n "a": 1 /* on a */\n}}', '{"s": {\n "a": 1, /* on a */\n "n": {\n   "c": "x"\n }\n}}'),
    ("json", '{\n "s": {\n  // none\n }\n}', '{\n "s": {\n  // none\n  "n": {\n   "c": "x"\n  }\n }\n}'),
    ("json", '\ufeff{"u": "http://x/*", "s": {"a": 1}}', '\ufeff{"u": "http://x/*", "s": {"a": 1, "n": { "c": "x" }}}'),
    ("toml", "m = 1\n", 'm = 1\n\n[s.n]\nc = "x"\n'),
    (
        "toml",
        "\ufeff[s.a]\r\nk = 1\r\n\r\n# on t\r\n[t]",
        '\ufeff[s.a]\r\nk = 1\r\n\r\n[s.n]\r\nc = "x"\r\n\r\n# on t\r\n[t]',
    ),
    ("toml", "[s.a]\nk = 1\n# j = 2\n", '[s.a]\nk = 1\n# j = 2\n\n[s.n]\nc = "x"\n'),
    ("toml", "  [s.a]\n    k = 1\n", '  [s.a]\n    k = 1\n\n  [s.n]\n    c = "x"\n'),
    ("toml", "s = { a = { k = 1 } }", 's = { a = { k = 1 }, n = { c = "x" } }'),
    ("toml", "s = { a.k = 1, a.j = 2 }", 's = { a.k = 1, a.j = 2, n = { c = "x" } }'),
    ("toml", "s.a.k = 1\nm = 2\n", 's.a.k = 1\ns.n = { c = "x" }\nm = 2\n'),
    ("toml", 't = """\n[s.fake]\n"""\n[s]\n', 't = """\n[s.fake]\n"""\n[s]\n\n[s.n]\nc = "x"\n'),
    ("yaml", "s:\n    a:\n        envs: {}\nm: 1", 's:\n    a:\n        envs: {}\n    "n":\n        c: x\nm: 1'),
    ("yaml", "s:\n  a:\n  - 1\n# on m\nm: 1\n", 's:\n  a:\n  - 1\n  "n":\n    c: x\n# on m\nm: 1\n'),
    ("yaml", "s:\n  a: |+\n    text\n\nm: 1\n", 's:\n  a: |+\n    text\n\n  "n":\n    c: x\nm: 1\n'),
    ("yaml", "s:\n  a: |\n    no final break", 's:\n  "n":\n    c: x\n  a: |\n    no final break'),
    ("yaml", "s: {a: 1} # flow\n", 's: {a: 1, "n": { c: x }} # flow\n'),
    ("yaml", "---\ns: {} # none\n...\n", '---\ns: # none\n  "n":\n    c: x\n...\n'),
    ("yaml", "b: &b {k: !t 1}\nd:\n  <<: *b\ns: {}\n", 'b: &b {k: !t 1}\nd:\n  <<: *b\ns:\n  "n":\n    c: x\n'),
]


@pytest.mark.parametrize("format, before, after", ADDS)
def test_add_and_remove(format, before, after):
    old = document(before, format).get(("s",)) or {}
    assert edit(before, format, ("s",), {**old, "n": NEW}) == after
    assert edit(after, format, ("s",), old) == before


@pytest.mark.parametrize(
    "format, before, after",
    [
        ("json", "", '{\n  "s": {\n    "c": "x"\n  }\n}\n'),
        ("json", "// only this", '// only this\n{\n  "s": {\n    "c": "x"\n  }\n}\n'),
        ("json", '{"s": null}', '{"s": { "c": "x" }}'),
        ("toml", "# only this\n", '# only this\n[s]\nc = "x"\n'),
        ("yaml", "# only this\n", "# only this\ns:\n  c: x\n"),
        ("yaml", "---\n", "---\ns:\n  c: x\n"),
        ("yaml", "{}\n", "s:\n  c: x\n"),
        ("yaml", "s:\nm: 1\n", "s:\n  c: x\nm: 1\n"),
        ("yaml", "s: null # none\n", "s: # none\n  c: x\n"),
    ],
)
def test_nothing_and_null_are_empty(format, before, after):
    assert edit(before, format, ("s",), NEW) == after


@pytest.mark.parametrize(
    "format, before, after",
    [
        ("json", '{"s": {\n // on a\n "a": 1,\n // on b\n "b": 2\n}}', '{"s": {\n // on a\n // on b\n "b": 2\n}}'),
        ("json", '{"s": {"b": 2, // on b\n "a": 1 }}', '{"s": {"b": 2 // on b\n  }}'),
        ("json", '{"s": {"a": 1 /* on a */, "b": 2}}', '{"s": {/* on a */ "b": 2}}'),
        ("json", '{"s": {"a": 1, "b": 2}}', '{"s": {"b": 2}}'),
        ("json", '{"s": {\n  "b": 2\n, "a": 1\n}}', '{"s": {\n  "b": 2\n\n}}'),
        ("toml", "[s.a]\nk = 1\n\n# on s\n[s]\nb = 2\n\n[s.a.env]\nK = 1\n", "# on s\n[s]\nb = 2\n"),
        ("toml", "[s]\na.k = 1\nb = 2\na.j = [\n 1,\n]\n", "[s]\nb = 2\n"),
        ("yaml", "s:\n  a:\n    k: 1\n    # inside a\n  # on b\n  b: 2\n", "s:\n  # on b\n  b: 2\n"),
        ("yaml", "s:\n  b: 2\n  a: >\n    folded\n", "s:\n  b: 2\n"),
    ],
)
def test_a_removal_takes_the_whole_entry_and_no_neighbours_comment(format, before, after):
    assert edit(before, format, ("s",), {"b": 2}) == after


@pytest.mark.parametrize(
    "text", ["no", "Yes", "null", "~", "0755", "1e3", "1_0", "12:30", "@scope/pkg", "-y", "a: b", "a #b", ""]
)
def test_yaml_quotes_text_that_some_version_reads_as_something_else(text):
    assert edit("k: 1\n", "yaml", ("k",), text) == f'k: "{text}"\n'


@pytest.mark.parametrize(
    "text, value",
    [
        ("k: no", "no"),
        ("k: a\n  b\n\n  c", "a b\nc"),
        ("k: 'it''s\n  folded'", "it's folded"),
        ('k: "\\u00e9\\t\\\n  x"', "\u00e9\tx"),
        ("k: >-\n  a\n  b\n\n   c\n", "a b\n\n c"),
        ("k: |2\n   a\n", " a\n"),
        ("k: [\n  a, {b: 1},\n]", ["a", {"b": 1}]),
        ("k:\n- - 1\n- a: 2\n  b: 3", [[1], {"a": 2, "b": 3}]),
        ("b: &b {x: 1, y: 2}\nk:\n  <<: *b\n  y: 3", {"x": 1, "y": 3}),
        ("? k\n: !!str 12", "12"),
    ],
)
def test_yaml_values(text, value):
    assert load(text, "yaml")["k"] == value


@pytest.mark.parametrize(
    "format, text, place",
    [
        ("json", '{\n  "a": 1\n  "b": 2\n}', "line 3, column 3"),
        ("json", '{"caf\u00e9": [1, 2', "line 1, column 15"),
        ("json", '{"a": {,}}', "line 1, column 8"),
        ("json", '{"a": NaN}', "line 1, column 7"),
        ("json", "{} /* open", "line 1, column 4"),
        ("json", b'{"a": "caf\xe9"}', "line 1: this character is not UTF-8"),
        ("json", '{"a":\u00a01}', "column 6: .* no-break space"),
        ("toml", "```toml\na = 1\n```", "line 1, column 1: .* Markdown fence"),
        ("toml", "a = 1\na = 2", "line 2, column 1"),
        ("toml", "[a]\n[b]\n[a]", "line 3, column 1"),
        ("toml", "a = { b = 1 }\n[a.c]", "line 2, column 1"),
        ("toml", "a = text", "line 1, column 5"),
        ("toml", "a = 2001-02-30", "line 1"),
        ("yaml", "a: 1\n  b: 2", "line 2"),
        ("yaml", "a:\n\tb: 2", "line 2"),
        ("yaml", "a: [-y, @scope/pkg]", "line 1, column 9"),
        ("yaml", "a: 1\n---\nb: 2", "line 2, column 1: a second document"),
        ("yaml", "a: *nowhere", "line 1, column 4"),
    ],
)
def test_a_syntax_error_names_its_place(format, text, place):
    with pytest.raises(GetmcpError, match=place):
        load(text, format)


@pytest.mark.parametrize(
    "text", ["b: &b {k: 1}\ns: *b\n", "s: &s\n  k: 1\nt: *s\n", "b: &b {k: 1}\ns:\n  <<: *b\n", "s: !x\n  k: 1\n"]
)
def test_yaml_anchors_and_tags_on_the_way_are_refused(text):
    with pytest.raises(GetmcpError, match="anchor, alias or tag"):
        edit(text, "yaml", ("s",), {"k": 2})


def test_toml_1_1_is_edited():
    assert edit("t = {\n  a = 1,\n}\n", "toml", ("s",), NEW) == 't = {\n  a = 1,\n}\n\n[s]\nc = "x"\n'


def test_toml_strings_over_lines_with_crlf():
    assert load('a = """x\\\r\n  y\r\nz"""\r\n', "toml") == {"a": "xy\nz"}


def test_toml_times():
    times = load("a = 1979-05-27T07:32:00.5Z\nb = 07:32", "toml")
    assert times == {"a": datetime(1979, 5, 27, 7, 32, 0, 500_000, timezone.utc), "b": time(7, 32)}


@pytest.mark.parametrize("encoding, mark", [("utf-16-le", b"\xff\xfe"), ("utf-16-be", b"\xfe\xff")])
def test_utf_16_stays_utf_16(encoding, mark):
    assert edit(mark + '{"\u00e9": 1}'.encode(encoding), "json", ("s",), 2) == mark + '{"\u00e9": 1, "s": 2}'.encode(
        encoding
    )


def test_a_character_across_two_checked_pieces_is_read():
    assert load('{"k": "' + "\U0001f600" * 70_000 + '"}', "json") == {"k": "\U0001f600" * 70_000}


@pytest.mark.parametrize("format, opening", [("json", '{"k": '), ("toml", "k = "), ("yaml", "k: ")])
def test_nesting_is_limited_to_200_levels(format, opening):
    def nested(depth):
        return opening + "[" * depth + '"]]\\"[["' + "]" * depth + "}" * (format == "json")

    assert load(nested(190), format)["k"]
    for depth in (201, 100_000):
        with pytest.raises(GetmcpError, match="200 levels"):
            load(nested(depth), format)


def test_yaml_aliases_cannot_multiply_without_end():
    lines = ["a0: &a0 [x, x]", *(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]" for n in range(60))]
    with pytest.raises(GetmcpError, match="million"):
        load("\n".join(lines), "yaml")


@pytest.mark.parametrize(
    "format, text, said",
    [
        ("toml", "a = 1\na.b = 2", "defined twice"),
        ("toml", "a = 24:00:00", "out of range"),
        ("toml", "a" + ".a" * 201 + " = 1", "200 levels"),
        ("yaml", "%YAML 1.2\na: 1", "'---'"),
        ("yaml", "a: &x &y 1", "too many anchors"),
        ("yaml", "a: |\n    \n  b\n", "indented deeper"),
        ("yaml", "[a\n : b]", "one line"),
    ],
)
def test_a_reader_names_what_it_refuses(format, text, said):
    with pytest.raises(getmcp.GetmcpError, match=said):
        load(text, format)


def test_a_toml_table_cannot_become_a_value():
    with pytest.raises(getmcp.GetmcpError, match="cannot become a plain value"):
        edit("[s]\na = 1\n", "toml", ("s",), 1)


def test_an_edit_that_tomllib_reads_otherwise_is_refused(monkeypatch):
    monkeypatch.setattr(pytest.importorskip("tomllib"), "loads", lambda text: {})
    with pytest.raises(getmcp.GetmcpError, match="without changing something else"):
        edit("", "toml", ("s",), {"a": 1})


def test_an_edit_that_would_change_a_neighbour_is_refused():
    with pytest.raises(getmcp.GetmcpError, match="without changing something else"):
        edit("s:\n  a:\n    k: &k 1\nt: *k\n", "yaml", ("s",), {})
