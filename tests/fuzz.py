#!/usr/bin/env python3
"""Fuzz the three editors: python3 tests/fuzz.py [SECONDS [FILE...]]

Each mutated file must get a clean error or a correct edit, judged by json, tomllib and PyYAML where they are at hand.
"""

import collections
import contextlib
import json
import random
import re
import signal
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from documents import GENERATORS, entry, mutated  # noqa: E402
from support import document, edit  # noqa: E402

import getmcp  # noqa: E402


def jsonc(text):
    for noise in (r"//[^\r\n]*|/\*.*?\*/", r",(?=\s*[}\]])"):
        text = re.sub(rf'("(?:[^"\\]|\\.)*")|{noise}', lambda found: found[1] or " ", text, flags=re.S)
    return json.loads(text)


READERS = {"json": jsonc}
with contextlib.suppress(ImportError):
    import tomllib

    READERS["toml"] = tomllib.loads
with contextlib.suppress(ImportError):
    import yaml

    READERS["yaml"] = yaml.safe_load


def independent(raw, format):
    with contextlib.suppress(Exception):
        return READERS[format](raw.decode("utf-8-sig"))


def outcome(raw, format, chance):
    """Add a server and remove another. Anything but a GetmcpError or the right data raises."""
    try:
        old = document(raw, format).get(("servers",), dict) or {}
    except getmcp.GetmcpError:
        return "unreadable"
    gone, fresh = chance.choice([None, *old]), entry(chance)
    try:
        after = edit(raw, format, ("servers",), {**{name: old[name] for name in old if name != gone}, "probe": fresh})
    except getmcp.GetmcpError:
        return "refused"
    before = independent(raw, format)
    if not isinstance(before, dict) or (before.get("servers") or {}).keys() != old.keys():
        return "edited"
    kept = {name: value for name, value in (before.get("servers") or {}).items() if name != gone}
    assert repr(independent(after, format)) == repr({**before, "servers": {**kept, "probe": fresh}}) or (
        independent(after, format) == {**before, "servers": {**kept, "probe": fresh}}
    ), after
    return "edited and confirmed"


def main(seconds="60", *files):
    seeds, counts, chance = [Path(name) for name in files], collections.Counter(), random.Random()
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    deadline = time.monotonic() + float(seconds)
    while time.monotonic() < deadline:
        path = chance.choice(seeds) if seeds and chance.random() < 0.5 else None
        format = getmcp._format_of(str(path)) if path else chance.choice(list(GENERATORS))
        raw = mutated(chance, path.read_bytes() if path else GENERATORS[format](chance)[0].encode())
        signal.alarm(5)
        try:
            counts[outcome(raw, format, chance)] += 1
        except (Exception, KeyboardInterrupt) as error:
            counts["FAULT"] += 1
            print(f"{format}: {type(error).__name__}: {str(error)[:2000]}\n  from {raw[:2000]!r}")
        signal.alarm(0)
    print(dict(counts))
    return int("FAULT" in counts)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
