"""Make Snakemake decide by the results folder's provenance, and not by dates or `.snakemake`.

Snakemake has no hook for this, so methods of its DAG are wrapped, and its version is capped.
"""

import asyncio
import time
from pathlib import Path
from typing import Any

from snakemake.exceptions import InputFunctionException, MissingRuleException, WorkflowError
from snakemake.jobs import Reason
from snakemake.settings.enums import RerunTrigger

from quintet.pipeline.audit.record import write_record
from quintet.pipeline.provenance import Provenance


class _RecordedReason(Reason):
    """Snakemake's reason to run a job, deaf to what it infers from dates and its own metadata."""

    no_metadata = outdated_metadata = property(lambda self: False, lambda self, value: None)

    def __init__(self, freshness: "Freshness", provenance: Provenance, job: Any) -> None:
        super().__init__()
        self._freshness, self._provenance, self._job = freshness, provenance, job
        self._objection: str | None = None

    def clear(self) -> None:
        super().clear()
        self._objection = ""

    def _why(self) -> str:
        if self.forced:
            return "forced"
        if self.missing_output:
            return "an output is missing"
        if self.updated_input_run:
            return "an earlier job runs, and may change its input"
        if self._objection is None:
            self._objection = self._freshness.reason_to_run(self._job)
        return self._objection

    def __bool__(self) -> bool:
        return not self.finished and bool(self._why())

    def __str__(self) -> str:
        """A changed setting comes first, since it is what the user did."""
        return ("" if self.forced else self._provenance.changed_settings(self._job)) or self._why()

    def get_names(self) -> list[str]:
        return [str(self)]

    def is_provenance_triggered(self) -> bool:
        return False


class Freshness:
    """Which of a workflow's jobs must run, and which files in the folder are outdated."""

    def __init__(self, workflow: Any, provenance: Provenance, skipping: bool) -> None:
        self._workflow, self._provenance, self._skipping = workflow, provenance, skipping
        self.spared: set[Any] = set()  # jobs whose inputs were made again, and came out the same

    def jobs(self) -> list[Any]:
        """This study's jobs in the present run. A workflow that uses it may have others."""
        return [job for job in self._workflow.dag.jobs if self._provenance.job_name(job)]

    def _objection(self, job: Any) -> str:
        any_code = RerunTrigger.CODE not in self._workflow.rerun_triggers
        return self._provenance.objection(job, any_code)

    def reason_to_run(self, job: Any) -> str:
        """An objection, or a skip to retry: a download always, others once skipping is off."""
        if objection := self._objection(job):
            return objection
        name = str(self._provenance.job_name(job))
        skipped = (self._provenance.read(name) or {}).get("skip_reason")
        retried = skipped and (name.startswith("fetch/") or not self._skipping)
        return "it was skipped" if retried else ""

    def decide(self) -> None:
        """Have the reasons of our jobs follow their records. Call before Snakemake asks them."""
        reasons = self._workflow.dag._reason
        for job in self.jobs():
            if not isinstance(reasons.get(job), _RecordedReason):
                reasons[job] = _RecordedReason(self, self._provenance, job)

    def _still_current(self, job: Any) -> bool:
        if not self._provenance.job_name(job) or self._workflow.dag.reason(job).forced:
            return False
        job.reset_params_and_resources()  # a checksum among them may have changed
        return not self.reason_to_run(job)

    def spare_unaffected_jobs(self) -> None:
        """Pass over a job whose inputs were made again with the same content."""
        dag, finish = self._workflow.dag, self._workflow.dag.finish

        async def finish_and_spare(job: Any, **options: Any) -> bool:
            ended = [job]
            while ended:
                ready = set(dag.ready_jobs)
                await finish(ended.pop(), **options)
                for unit in dag.ready_jobs - ready:
                    members = list(unit) if unit.is_group() else [unit]
                    if all(map(self._still_current, members)):
                        dag.register_running({unit})
                        self._workflow.scheduler.finished_jobs += len(members)
                        self.spared.update(members)
                        ended.append(unit)
            return True

        dag.finish = finish_and_spare

    def _vouch(self, job: Any) -> None:
        """`study.json` is written anew, so that it says what the jobs' records now do."""
        if self._provenance.job_name(job) != "record_study":
            self._provenance.vouch(job)
        elif all(Path(path).is_file() for path in job.input):
            write_record(job)
            self._provenance.record(job, self._provenance.recipe(job))

    def check_finished_jobs(self) -> None:
        """Believe that a job ran only on its record, whatever a scheduler or a clock says."""
        workflow, check = self._workflow, self._workflow.dag.check_and_touch_output

        async def check_record(job: Any, wait: int = 3, **options: Any) -> None:
            if not self._provenance.job_name(job):
                await check(job, wait, **options)
                return
            await check(job, wait, **options | {"check_output_mtime": False})
            if not workflow.is_main_process or workflow.remote_execution_settings.immediate_submit:
                return
            if workflow.touch:
                if all(Path(path).is_file() for path in job.output):
                    self._vouch(job)
                return
            deadline = time.monotonic() + wait  # a shared file system shows files late
            while objection := self._objection(job):
                if time.monotonic() > deadline:
                    raise WorkflowError(
                        f"{job.output[0]}: is not what its job should have made ({objection}). "
                        "The job did not run, or its input changed meanwhile. Run again."
                    )
                await asyncio.sleep(0.2)

        workflow.dag.check_and_touch_output = check_record

    async def producer(self, path: str) -> Any:
        """The job that would make a file under the present settings, wanted now or not; or None."""
        try:
            jobs = await self._workflow.dag.file2jobs(path)
            return next(filter(self._provenance.job_name, jobs), None)
        except (MissingRuleException, InputFunctionException, WorkflowError):
            return None

    async def outdated(self, path: str, known: dict[str, str]) -> str:
        """Why a fresh folder would not get this file, if so. `known` keeps the answers by path."""
        if path not in known:
            job = await self.producer(path)
            if job is None:
                known[path] = f"{self._provenance.name(path)} is no part of this study"
            else:
                why = ""
                for read in self._provenance.inputs(job):
                    why = why or await self.outdated(read, known)
                known.update(dict.fromkeys(map(str, job.output), why or self._objection(job)))
        return known[path]
