"""Say what a long study needs, as soon as the shapes of its data sets are known."""

import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from threading import Thread

from quintet import store
from quintet.errors import QuintetError
from quintet.pipeline.config import Study
from quintet.pipeline.forecast import TableShape, TrainingJob, announcement, estimate_needs
from quintet.pipeline.steps import Step

_POLL_SECONDS = 0.2  # chosen by judgement; it trades promptness against reads of the disk


class Announcer:
    """The estimate of the time and disk that a run's `pending` jobs need."""

    def __init__(self, study: Study, pending: Sequence[Step], cores: int | None) -> None:
        self._study, self._cores = study, cores  # `cores` is None on a cluster
        self._jobs = [TrainingJob(**step.wildcards) for step in pending if step.rule == "train"]
        readers = {step.wildcards.dataset: step for step in pending if step.rule == "prepare"}
        self._stated = {name: TableShape.of(study.datasets[name].stated) for name in readers}
        self._unread = [step for name, step in readers.items() if not self._stated[name]]

    def _shape(self, dataset: str) -> TableShape | None:
        """Return a data set's shape, or None if the data set is skipped."""
        name = dataset.partition("~")[0]  # a damaged copy has its original's shape
        with suppress(QuintetError):
            summary_path = self._study.layout.of("about.json", name)
            return self._stated.get(name) or TableShape.of(store.read_json(summary_path))
        return None

    def print_estimate(self) -> None:
        """Print the estimate, unless a data set's shape is still unknown."""
        if self._unread or not self._jobs:
            return
        shapes = {
            name: s for name in {job.dataset for job in self._jobs} if (s := self._shape(name))
        }
        jobs = [job for job in self._jobs if job.dataset in shapes]
        if text := announcement(*estimate_needs(self._study, jobs, shapes), self._cores):
            print(text, file=sys.stderr)

    def print_estimate_when_read(self, unfinished: Callable[[Step], str]) -> None:
        def wait_and_announce() -> None:
            while self._unread:
                time.sleep(_POLL_SECONDS)
                with suppress(OSError):  # a file that is being replaced
                    while self._unread and not unfinished(self._unread[-1]):
                        self._unread.pop()
            self.print_estimate()

        if self._unread and self._jobs:
            Thread(target=wait_and_announce, daemon=True).start()
        else:
            self.print_estimate()
