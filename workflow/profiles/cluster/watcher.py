"""Outlive a run of Snakemake, and cancel the jobs it leaves.

Snakemake cancels nothing when it is killed, and on Ctrl-C it misses the jobs whose state it is
just then asking for, which in a large study is most of them.
"""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from dialects import DIALECTS, chosen
from tickets import open_tickets


def start_once(owner: int, scratch: Path) -> None:
    """`owner` is Snakemake's process id, and `scratch` the folder it removes as it ends."""
    with suppress(FileExistsError):
        (scratch / "watched").touch(exist_ok=False)
        subprocess.Popen(
            [sys.executable, __file__, str(owner), str(scratch)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )


def watch(owner: int, scratch: Path) -> None:
    with suppress(ProcessLookupError, PermissionError):
        while scratch.exists():
            os.kill(owner, 0)
            time.sleep(0.5)
    tickets = open_tickets(scratch.name)
    if left := [ticket.job for ticket in tickets if ticket.exit_status() is None]:
        DIALECTS[chosen()].cancel(left)
    for ticket in tickets:
        ticket.close()


if __name__ == "__main__":
    watch(int(sys.argv[1]), Path(sys.argv[2]))
