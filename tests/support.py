"""What the tests share, apart from fixtures."""

import os
from pathlib import Path

import getmcp

ROOT = Path(__file__).resolve().parent.parent
SCRIPT = ROOT / "getmcp.py"
DATA = Path(os.environ.get("GETMCP_TEST_DATA") or ROOT.parent / "shared/data")


def load(raw, format):
    return getmcp._Document.from_bytes(raw if isinstance(raw, bytes) else raw.encode(), format).get()


def edit(raw, format, path, value):
    """Text or bytes with `value` at `path`."""
    document = getmcp._Document.from_bytes(raw if isinstance(raw, bytes) else raw.encode(), format)
    result = document.edited({path: value})[0].to_bytes()
    return result if isinstance(raw, bytes) else result.decode()
