"""Have Ctrl-C and `kill` end a run's jobs, where Snakemake would wait for them."""

import os
import signal
from contextlib import suppress
from typing import Any

import psutil

from quintet.layout import Layout
from quintet.pipeline.shared_imports import FORKING
from quintet.pipeline.steps import Step


class Interrupts:
    """`race` is the run's only one, if it runs on this machine. A first Ctrl-C ends just that."""

    def __init__(self, layout: Layout) -> None:
        self._layout, self.seen = layout, False
        self._race: Step | None = None

    def listen(self, race: Step | None) -> None:
        self._race = race
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._handle)

    def _end_race(self) -> bool:
        """If it has fitted a learner. It keeps those trials until it has run its whole course."""
        if not self._race:
            return False
        end = self._layout.end_of_race(self._race.wildcards.dataset)
        if not any(end.parent.glob("*/*.pkl")):
            return False
        end.touch()
        os.write(2, b"\nEnding the race early. Press Ctrl-C again to stop without a model.\n")
        return True

    def _handle(self, number: int, frame: Any) -> None:
        first, self.seen = not self.seen, True
        if first and number == signal.SIGINT and self._end_race():
            return
        for child in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                if any(".snakemake/scripts/" in w or w == FORKING for w in child.cmdline()):
                    child.kill()
        raise KeyboardInterrupt
