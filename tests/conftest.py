import os

import pytest
from support import Machine


@pytest.fixture(autouse=True)
def machine(tmp_path, monkeypatch):
    """Every test gets a scratch home, and no variable that could point getmcp at a real file."""
    scratch = Machine(tmp_path)
    for name in os.environ.keys() - {"PYTEST_CURRENT_TEST"}:
        monkeypatch.delenv(name)
    for name, value in scratch.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(scratch.project)
    return scratch
