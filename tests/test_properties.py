"""Seeded properties of the three editors, over generated documents."""

import difflib
import re
from random import Random

import pytest
from documents import COMMENTS, GENERATORS, NAMES, VALUES, entry, mutated
from fuzz import READERS, outcome
from support import edit, load

ROOT = ("servers",)
pytestmark = pytest.mark.parametrize("format", GENERATORS)


def samples(format):
    for seed in range(120):
        random = Random(seed)
        yield random, *GENERATORS[format](random)


def read(text, format):
    """By another parser where this Python has one."""
    return READERS[format](text) if format in READERS else load(text, format)


def comments(text):
    return re.findall("|".join(map(re.escape, COMMENTS)), text)


def test_documents_are_read_as_generated(format):
    for _, text, data in samples(format):
        assert load(text, format) == data, text


def test_an_add_only_inserts_and_a_remove_restores_the_bytes(format):
    for random, text, data in samples(format):
        fresh = {name: entry(random) for name in random.sample([n for n in NAMES if n not in data["servers"]], 2)}
        added = edit(text, format, ROOT, {**data["servers"], **fresh})
        assert read(added, format) == {**data, "servers": {**data["servers"], **fresh}}, text
        rest = iter(added)
        assert all(char in rest for char in text), text
        assert ("\r\n" in text) == ("\r\n" in added)
        assert "\r\n" not in text or "\n" not in added.replace("\r\n", "")
        assert edit(added, format, ROOT, data["servers"]) == text


def test_any_servers_can_be_removed(format):
    for random, text, data in samples(format):
        kept = dict(random.sample(list(data["servers"].items()), random.randrange(len(data["servers"]))))
        assert {"servers": {}, **read(edit(text, format, ROOT, kept), format)} == {**data, "servers": kept}, text


def test_an_update_touches_one_value_and_keeps_every_comment(format):
    for random, text, data in samples(format):
        name = random.choice(list(data["servers"]))
        after = edit(text, format, (*ROOT, name, "command"), "fresh")
        data["servers"][name]["command"] = "fresh"
        assert read(after, format) == data, text
        assert comments(after) == comments(text), text
        changes = difflib.SequenceMatcher(None, text.split("\n"), after.split("\n"), autojunk=False).get_opcodes()
        assert [end - start for kind, _, _, start, end in changes if kind != "equal"] == [1], text


def test_any_entry_can_become_any_other(format):
    for random, text, data in samples(format):
        new = {name: entry(random) for name in [*data["servers"], random.choice(NAMES)] if random.random() < 0.8}
        new["keep"] = {"args": [random.choice(VALUES)]}
        assert read(edit(text, format, ROOT, new), format) == {**data, "servers": new}, text


def test_mutated_files_get_a_clean_error_or_a_correct_edit(format):
    seen = {
        outcome(mutated(random, text.encode()), format, random) for random, text, _ in samples(format) for _ in "abc"
    }
    assert "unreadable" in seen
    assert seen & {"edited", "edited and confirmed"}
