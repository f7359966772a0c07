"""Have Ctrl-C and `kill` end a run's jobs, where Snakemake would wait for them."""

import os
import signal
from contextlib import suppress
from typing import Any

import psutil

from quintet.layout import Layout
from quintet.pipeline.shared_imports import FORK_SERVER_MODULE
from quintet.pipeline.steps import Step


class Interrupts:
    """The handler of SIGINT and SIGTERM in a run's main process."""

    def __init__(self, layout: Layout) -> None:
        self._layout, self.seen = layout, False
        self._race: Step | None = None

    def listen(self, race: Step | None) -> None:
        """Install the handler. A first Ctrl-C ends just the `race`, the run's only local one."""
        self._race = race
        for signal_number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(signal_number, self._handle)

    def _end_race(self) -> bool:
        """Tell the race to end early if it has fitted a learner, and say whether it was told.

        The race keeps those trials until it has run its whole course.
        """
        if not self._race:
            return False
        end_flag = self._layout.race_end_flag(self._race.wildcards.dataset)
        if not any(end_flag.parent.glob("*/*.pkl")):
            return False
        end_flag.touch()
        os.write(2, b"\nEnding the race early. Press Ctrl-C again to stop without a model.\n")
        return True

    def _handle(self, signal_number: int, frame: Any) -> None:
        first, self.seen = not self.seen, True
        if first and signal_number == signal.SIGINT and self._end_race():
            return
        for child in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                if any(
                    ".snakemake/scripts/" in arg or arg == FORK_SERVER_MODULE
                    for arg in child.cmdline()
                ):
                    child.kill()
        raise KeyboardInterrupt
