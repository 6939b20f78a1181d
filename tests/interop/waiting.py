"""Tells when an editor, which never ends by itself, has connected to its servers."""

import time
from pathlib import Path

from clients import Run, events_in

PATIENCE = 45  # seconds without an event, after which a missing server is given up
GRACE = 3  # seconds without an event, in which a server that should be off may still show itself


def wait_for(log, awaited, pause=time.sleep):
    """Return once the awaited servers are connected and all is quiet, or nothing more happens."""
    count = 0
    since = time.monotonic()
    while True:
        pause(0.5)
        run = Run(0, "", events_in(Path(log)))
        if len(run.events) != count:
            count = len(run.events)
            since = time.monotonic()
        complete = run.connected and run.connected >= set(awaited)
        if time.monotonic() - since > (GRACE if complete else PATIENCE):
            return run
