"""update, disable, enable, remove and undo on every server of real config files."""

import pytest
from support import DATA

FILES = sorted((DATA / "configs").glob("*/*"))
assert FILES, f"no config files in {DATA}"


@pytest.mark.parametrize("source", FILES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_an_update_only_inserts_and_undo_restores_the_bytes(machine, source):
    before = source.read_bytes()
    path = machine.write("~/config" + source.suffix, before)
    where = ("--app", source.parent.name, "--config", path)
    for (_, name), item in machine.installed(*where).items():
        switches = ("disable", "enable") if item["enabled"] else ("enable", "disable")
        value = ("-H", "X-Probe: 1") if "url" in item["config"] else ("-e", "PROBE=1")
        if machine.run("update", name, *where, *value).code == 0:
            rest = iter(path.read_bytes())
            assert all(byte in rest for byte in before.replace(b"{}", b"").replace(b"null", b"")), name
        for verb in (*switches, "remove"):
            result = machine.run(verb, name, *where)
            assert result.code == 0 or "appears twice" in result.err, result.text
        while "nothing to undo" not in machine.ok("undo", "-y").out:
            pass
        assert path.read_bytes() == before, name
