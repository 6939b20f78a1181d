"""The real mcp-remote, started from the entry that getmcp writes for Claude Desktop."""

from clients import HERE, ORIGIN, PYTHON, Client
from support import TOOLS

FILE = "~/servers.json"
WHERE = ("--app", "claude-desktop", "--config")


class Launcher(Client):
    """Starts each server of a file, asks for its tools, and prints the replies."""

    def __init__(self, machine):
        self.machine = machine
        self.app = "launcher"
        self.tools = TOOLS.resolve()
        self.program = [PYTHON, "-B", HERE / "launcher_inside.py", "claude-desktop", machine.path(FILE)]
        self.require(self.tools / "node/bin/npx")


def test_it_reaches_a_server_that_speaks_only_the_newest_revision(machine):
    launcher = Launcher(machine)
    machine.ok("add", "web", *WHERE, machine.path(FILE), "--url", f"{ORIGIN}/modern/web")
    run = launcher.run()
    assert '"name":"tool0"' in run.text, run.text

    # The server is strict: the entry that READMEs give does not reach it.
    plain = {"command": "npx", "args": ["-y", "mcp-remote", f"{ORIGIN}/modern/web"]}
    machine.write(FILE, {"mcpServers": {"web": plain}})
    run = launcher.run()
    assert "Unsupported protocol version" in run.text
    assert "tool0" not in run.text


def test_it_hides_a_denied_tool(machine):
    for name, route in {"web": "mcp", "stream": "sse"}.items():
        url = f"{ORIGIN}/{route}/{name}"
        machine.ok("add", name, *WHERE, machine.path(FILE), "--url", url, "--deny-tool", f"erase_of_{name}")
    run = Launcher(machine).run()
    replies = "".join(line for line in run.text.splitlines() if line.startswith("b'{"))  # its log names the tool too
    assert run._replace(text=replies).offered == {"read_of_web", "read_of_stream"}, run.text
