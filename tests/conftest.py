import os
import socket

import pytest
from support import Machine

import getmcp


def loopback_only(host, *arguments, real=socket.getaddrinfo, **options):
    if host not in ("localhost", "127.0.0.1", "::1"):
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
    return real(host, *arguments, **options)


@pytest.fixture(autouse=True)
def machine(tmp_path, monkeypatch):
    """Every test gets a scratch home, and no variable that could point getmcp at a real file.

    getmcp takes the system for Linux, so that the apps' files are in the same places on any machine.
    """
    scratch = Machine(tmp_path)
    for name in os.environ.keys() - {"PYTEST_CURRENT_TEST"}:
        monkeypatch.delenv(name)
    for name, value in scratch.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(scratch.project)
    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
    current = getmcp.Host.current
    monkeypatch.setattr(getmcp.Host, "current", lambda: current()._replace(platform="linux"))
    return scratch
