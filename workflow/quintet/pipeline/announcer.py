"""Say what a long study needs, as soon as the shapes of its data sets are known."""

import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from threading import Thread

from quintet import store
from quintet.errors import QuintetError
from quintet.pipeline.config import Study
from quintet.pipeline.forecast import TableShape, TrainingJob, announcement, needs
from quintet.pipeline.steps import Step

_SECONDS_BETWEEN_LOOKS = 0.2


class Announcer:
    """`pending` are the jobs that will run, on so many `cores`, or with None on a cluster."""

    def __init__(self, study: Study, pending: Sequence[Step], cores: int | None) -> None:
        self._study, self._cores = study, cores
        self._jobs = [TrainingJob(**step.wildcards) for step in pending if step.rule == "train"]
        reading = {step.wildcards.dataset: step for step in pending if step.rule == "prepare"}
        self._stated = {name: TableShape.of(study.datasets[name].stated) for name in reading}
        self._unread = [step for name, step in reading.items() if not self._stated[name]]

    def _shape(self, dataset: str) -> TableShape | None:
        """None for a data set that is skipped."""
        name = dataset.partition("~")[0]  # a damaged copy has its original's shape
        with suppress(QuintetError):
            about = self._study.layout.of("about.json", name)
            return self._stated.get(name) or TableShape.of(store.read_json(about))
        return None

    def speak(self) -> None:
        """Unless a shape is still unknown."""
        if self._unread or not self._jobs:
            return
        shapes = {
            name: s for name in {job.dataset for job in self._jobs} if (s := self._shape(name))
        }
        known = [job for job in self._jobs if job.dataset in shapes]
        if text := announcement(*needs(self._study, known, shapes), self._cores):
            print(text, file=sys.stderr)

    def speak_when_read(self, unfinished: Callable[[Step], str]) -> None:
        def wait_and_speak() -> None:
            while self._unread:
                time.sleep(_SECONDS_BETWEEN_LOOKS)
                with suppress(OSError):  # a file that is being replaced
                    while self._unread and not unfinished(self._unread[-1]):
                        self._unread.pop()
            self.speak()

        if self._unread and self._jobs:
            Thread(target=wait_and_speak, daemon=True).start()
        else:
            self.speak()
