"""VS Code's workbench, served by code-server to a headless Chromium. apps.py runs this inside the sandbox.

    vscode_inside.py ENTRY_JS LOG [AWAITED...]

Opens and trusts the current folder, starts every server, and prints the notifications and URL errors that it saw.
The user data folder is the desktop build's, ~/.config/Code.
"""

import json
import socket
import subprocess
import sys
import time
from pathlib import Path

from playwright.sync_api import sync_playwright
from waiting import wait_for

HOST, PORT = "127.0.0.1", 18090
START_KEY = "F9"


def serve(entry):
    data = Path.home() / ".config/Code"
    # The command that starts every server is not in the palette, so it gets a key.
    keys = data / "User/keybindings.json"
    keys.parent.mkdir(parents=True, exist_ok=True)
    keys.write_text(json.dumps([{"key": START_KEY, "command": "workbench.mcp.startServer", "args": "*"}]))
    offline = ["--auth", "none", "--bind-addr", f"{HOST}:{PORT}", "--disable-telemetry", "--disable-update-check"]
    folders = ["--user-data-dir", data, "--extensions-dir", Path.home() / ".vscode/extensions"]
    server = subprocess.Popen([Path(entry).parents[4] / "bin/node", entry, *offline, *folders])
    while server.poll() is None:
        with socket.socket() as probe:
            if probe.connect_ex((HOST, PORT)) == 0:
                return
        time.sleep(0.2)
    sys.exit("code-server did not start")


def main(entry, log, *awaited):
    serve(entry)
    said = set()

    def keep_url_error(message):
        if "UriError" in message.text:
            said.add(message.text.splitlines()[0])

    def start_servers(seconds):
        """Servers are discovered some time after the window appears. Starting one that runs does nothing."""
        page.keyboard.press(START_KEY)
        page.wait_for_timeout(seconds * 1000)
        said.update(page.locator(".notification-list-item-message").all_inner_texts())

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path="/usr/bin/chromium", args=["--disable-gpu"])
        page = browser.new_page()
        page.set_default_timeout(90_000)
        page.on("console", keep_url_error)
        page.goto(f"http://{HOST}:{PORT}/?folder={Path.cwd()}")
        page.get_by_role("button", name="Yes, I trust the authors").click()
        wait_for(log, awaited, start_servers)
    print(*sorted(said), sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
