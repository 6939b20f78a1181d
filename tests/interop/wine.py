"""Windows Python and Node.js under Wine, in the sandbox of clients.py. npx has mcp-remote and `demo-server`."""

from clients import HERE, Client, log_of
from support import SCRIPT, TOOLS
from test_windows import PYTHON, on_z

NODE = r"C:\Program Files\nodejs"  # where its installer puts it; the space makes the apps quote the path
PACKAGES = r"C:\npm"
VARIABLES = {
    "WINEDEBUG": "-all",
    "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe=",
    "WINEPATH": NODE,
    "npm_config_prefix": PACKAGES,
    "npm_config_offline": "true",
    "npm_config_update_notifier": "false",
}
# The sandbox would kill Wine's server before it has saved the registry.
# Windows Python takes pipes from Linux, but not files.
WINE = ': | { wine "$@"; code=$?; wineserver --kill; wineserver --wait; exit $code; } 2>&1 | cat'
DEMO_SERVER = """\
#!/usr/bin/env node
const start = {event: "start", tag: process.argv[3], args: process.argv.slice(4)};
require("fs").appendFileSync(process.argv[2], JSON.stringify(start) + "\\n");
"""


class Wine(Client):
    def __init__(self, machine):
        self.machine = machine
        self.app = "wine"
        self.tools = TOOLS.resolve()
        self.program = ["/bin/bash", "-o", "pipefail", "-c", WINE, "bash"]
        self.drive = machine.path("~/.wine/drive_c")
        node = self.tools / "windows-node"
        self.require(node / "npx.cmd")
        self.ok("wineboot", "--init")
        self.ok("winecfg", "-v", "win10")  # Node.js turns older ones away
        self.local(NODE).symlink_to(node)
        modules = self.local(PACKAGES) / "node_modules"
        modules.mkdir(parents=True)
        (modules / "mcp-remote").symlink_to(self.tools / "mcp-remote/lib/node_modules/mcp-remote")
        self.link("mcp-remote", modules / "mcp-remote/dist/proxy.js")
        self.link("demo-server", machine.write(modules / "demo-server.js", DEMO_SERVER))

    def link(self, name, script):
        """A batch file that passes its arguments on, as a global install's does. Wine cannot run npm's own."""
        self.machine.write(self.local(PACKAGES) / f"{name}.cmd", f'@node "{on_z(script)}" %*\r\n')
        self.machine.write(self.local(PACKAGES) / name, "")  # npx looks for the script meant for other shells

    def local(self, path):
        return self.drive / path.removeprefix("C:\\").replace("\\", "/")

    def run(self, *words, env=()):
        cache = {"npm_config_cache": on_z(self.machine.path("~/.npm")), "npm_config_registry": self.registry}
        return super().run(*map(str, words), env={**VARIABLES, **cache, **dict(env)})

    def ok(self, *words):
        run = self.run(*words)
        assert run.code == 0, run.text
        return run

    def getmcp(self, *words):
        return self.run(PYTHON, "-B", on_z(SCRIPT), *words)

    def demo_args(self, tag, *args):
        """The arguments of a `demo-server` that records `args`."""
        return [on_z(log_of(self.machine)), tag, *args]

    def launch(self, app, file):
        return self.ok(PYTHON, "-B", on_z(HERE / "launcher_inside.py"), app, file)
