#!/usr/bin/env python3
"""Copy registry.json into the Data section of getmcp.py."""

import json
import re
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def embedded(source, registry):
    lines = "".join(json.dumps(server, separators=(",", ":")) + "\n" for server in registry["servers"])
    return re.sub(r'(?ms)(?<=^_CATALOG = r"""\n).*?(?=^""")', lambda _: lines, source, count=1)


if __name__ == "__main__":
    script = ROOT / "getmcp.py"
    registry = json.loads((ROOT / "registry.json").read_bytes())
    script.write_bytes(embedded(script.read_bytes().decode(), registry).encode())
