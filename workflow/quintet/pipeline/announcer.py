"""Say what a long study needs, as soon as the shapes of its data sets are known."""

import sys
from contextlib import suppress
from typing import Any

from quintet import store
from quintet.errors import QuintetError
from quintet.pipeline.config import Study
from quintet.pipeline.forecast import Shape, Training, announcement, needs
from quintet.pipeline.provenance import Provenance


class Announcer:
    def __init__(self, workflow: Any, study: Study, provenance: Provenance) -> None:
        self._workflow, self._study, self._provenance = workflow, study, provenance
        self._stated: dict[str, Shape | None] = {}
        self._unread: set[Any] = set()

    def _pending(self, rule: str) -> list[Any]:
        jobs, name = self._workflow.dag.needrun_jobs(), self._provenance.job_name
        return [job for job in jobs if str(name(job)).startswith(f"{rule}/")]

    def attach(self) -> None:
        """Speak now, or else when the last data set of unknown shape has been read."""
        dag, finish, datasets = self._workflow.dag, self._workflow.dag.finish, self._study.datasets
        reading = {job.wildcards.dataset: job for job in self._pending("prepare")}
        self._stated = {name: Shape.of(datasets[name].stated) for name in reading}
        self._unread = {job for name, job in reading.items() if not self._stated[name]}

        async def finish_and_speak(job: Any, **options: Any) -> Any:
            outcome = await finish(job, **options)
            if self._unread:
                self._unread = {job for job in self._unread if not dag.finished(job)}
                self._speak()
            return outcome

        dag.finish = finish_and_speak
        self._speak()

    def _shape(self, dataset: str) -> Shape | None:
        """None for a data set that is skipped."""
        name = dataset.partition("~")[0]  # a damaged copy has its original's shape
        with suppress(QuintetError):
            about = self._study.layout.of("about.json", name)
            return self._stated.get(name) or Shape.of(store.read_json(about))
        return None

    def _speak(self) -> None:
        if self._unread:
            return
        jobs = [Training(**job.wildcards_dict) for job in self._pending("train")]
        shapes = {name: s for name in {job.dataset for job in jobs} if (s := self._shape(name))}
        known = [job for job in jobs if job.dataset in shapes]
        cores = self._workflow.resource_settings.cores if self._workflow.local_exec else None
        if text := announcement(*needs(self._study, known, shapes), cores):
            print(text, file=sys.stderr)
