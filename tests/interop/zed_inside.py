"""Zed under Xvfb, drawing with Mesa's lavapipe. apps.py runs this inside the sandbox.

    zed_inside.py EDITOR LOG [AWAITED...]

Opens the current folder, which starts every enabled server, and prints Zed's log. The window stays black, so nothing
can be read from it or clicked.
"""

import os
import subprocess
import sys
from pathlib import Path

from waiting import wait_for

VARIABLES = {
    "SHELL": "/bin/sh",
    "LP_NUM_THREADS": "1",
    "VK_ICD_FILENAMES": "/usr/share/vulkan/icd.d/lvp_icd.x86_64.json",
    "ZED_ALLOW_EMULATED_GPU": "1",
    "ZED_ALLOW_ROOT": "true",
}


def start_display():
    ready, told = os.pipe()
    # Only the abstract socket, which belongs to this network namespace: /tmp/.X11-unix is the whole machine's.
    words = ["Xvfb", "-displayfd", str(told), "-nolisten", "unix", "-screen", "0", "640x480x24"]
    subprocess.Popen(words, pass_fds=[told])
    os.close(told)
    number = os.read(ready, 20).decode().strip()
    assert number, "Xvfb did not start"
    return ":" + number


def main(editor, log, *awaited):
    env = {**os.environ, **VARIABLES, "DISPLAY": start_display()}
    for _ in range(2):  # a first launch can hang before it opens a window
        with subprocess.Popen([editor, Path.cwd()], env=env) as zed:
            run = wait_for(log, awaited)
            zed.kill()
        if run.events:
            return


if __name__ == "__main__":
    main(*sys.argv[1:])
