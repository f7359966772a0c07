"""Stand around Snakemake's run of a study, also where it is a module and so has no handlers."""

import logging
import os
import signal
import sys
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any

import psutil
from snakemake.exceptions import WorkflowError
from snakemake.settings.enums import RerunTrigger

from quintet import store
from quintet.errors import QuintetError
from quintet.pipeline.announcer import Announcer
from quintet.pipeline.audit.record import add_models
from quintet.pipeline.cleanup import Outdated, drop_set_aside, flag_models, set_aside, tidy
from quintet.pipeline.config import Study
from quintet.pipeline.freshness import Freshness
from quintet.pipeline.hooks import Run
from quintet.pipeline.job import ERROR_PREFIX, HOST_VARIABLE
from quintet.pipeline.origins import record_origin, refuse_another_table
from quintet.pipeline.provenance import Provenance
from quintet.pipeline.shared_imports import FORKING, shared_imports
from quintet.pipeline.upgrade import adopted_records


class Supervisor:
    """Locks the folder, has stale jobs run, and afterwards tidies and says what happened."""

    def __init__(self, workflow: Any, study: Study) -> None:
        self._workflow, self._study = workflow, study
        self._provenance = Provenance(study.settings.results)
        self._freshness = Freshness(workflow, self._provenance, study.settings.on_failure == "skip")
        self._run = Run(study.settings.results)
        self._executing = self._examined = self._locked = self._interrupted = False
        self._unwritable: QuintetError | None = None
        self._surroundings = ExitStack()

    def attach(self) -> None:
        workflow = self._workflow
        workflow.execute = partial(self._execute, workflow.execute)
        workflow._build_dag = partial(self._build_dag, workflow._build_dag)

    @property
    def _writing(self) -> bool:
        return self._executing and self._workflow.is_main_process and not self._workflow.dryrun

    def _build_dag(self, build: Any) -> None:
        dag, update_needrun = self._workflow.dag, self._workflow.dag.update_needrun

        async def update_by_records(**options: Any) -> None:
            if self._workflow.is_main_process:
                await self._examine_folder()
                self._freshness.decide()
            await update_needrun(**options)

        dag.update_needrun = update_by_records
        self._freshness.check_finished_jobs()
        build()
        if self._writing and any(map(dag.needrun, self._freshness.jobs())):
            self._before_jobs()
        if self._executing and self._workflow.is_main_process:
            Announcer(self._workflow, self._study, self._provenance).attach()

    async def _examine_folder(self) -> None:
        if self._examined or not self._freshness.jobs():
            return
        self._examined = True
        if self._writing:
            try:
                self._run.start()
                self._locked = True
            except QuintetError as error:  # no matter if there turns out to be nothing to do
                self._unwritable = error
        vouched = RerunTrigger.PARAMS not in self._workflow.rerun_triggers
        adopted = await adopted_records(
            self._provenance, self._freshness.producer, vouched, self._study.settings
        )
        for name, record in adopted.items():
            if self._locked:
                self._provenance.write(name, record)
            else:
                self._provenance.unsaved[name] = record

    def _before_jobs(self) -> None:
        if self._unwritable:
            raise self._unwritable
        workflow, settings = self._workflow, self._study.settings
        if settings.data and not settings.name:
            (only,) = self._study.datasets.values()
            refuse_another_table(self._provenance.results, only.source)
        for job in filter(workflow.dag.needrun, self._freshness.jobs()):
            self._refuse_to_overwrite(job)
        self._set_predictions_aside()
        self._flag_models({})  # now, since the run may never reach its end
        if not workflow.remote_execution_settings.immediate_submit:
            self._freshness.spare_unaffected_jobs()
        if workflow.local_exec:
            os.environ[HOST_VARIABLE] = str(os.getpid())

    def _set_predictions_aside(self) -> None:
        """So that only what is new is trained. A forced job trains everything."""
        dag, name = self._workflow.dag, self._provenance.job_name
        pending = filter(dag.needrun, self._freshness.jobs())
        jobs = [job for job in pending if str(name(job)).startswith("train/")]
        forced = {(j.wildcards.dataset, j.wildcards.pool) for j in jobs if dag.reason(j).forced}
        for pool in {(job.wildcards.dataset, job.wildcards.pool) for job in jobs}:
            if pool in forced:
                drop_set_aside(self._provenance, *pool)
            else:
                set_aside(self._provenance, *pool)

    def _refuse_to_overwrite(self, job: Any) -> None:
        present = [path for path in job.output if os.path.lexists(path)]
        if not present or self._provenance.read(self._provenance.job_name(job)):
            return
        listed = (self._provenance.read("format1") or {}).get("outputs", {})
        ours = (self._provenance.name(p) in listed or store.format_of(p) for p in present)
        if not Path(job.log[0]).exists() and not any(ours):
            raise QuintetError(
                f"{present[0]}: was not made by Quintet, and would be lost. Move it away, or set "
                "another `results` folder."
            )

    def _flag_models(self, known: dict[str, str]) -> dict[str, str]:
        outdated, datasets = partial(self._outdated, known=known), list(self._study.datasets)
        return flag_models(self._provenance, outdated, datasets, self._only_fitting)

    @property
    def _only_fitting(self) -> bool:
        names = map(self._provenance.job_name, self._freshness.jobs())
        rules = {str(name).partition("/")[0] for name in names}
        return "fit_model" in rules and rules <= {"fetch", "prepare", "fit_model", "model_page"}

    def _judge(self, known: dict[str, str]) -> Outdated:
        """A fit is given no study's settings, so it goes only by what a file was made from."""
        if not self._only_fitting:
            return partial(self._outdated, known=known)
        superseded, name = self._provenance.superseded(), self._provenance.name
        return lambda path: "an input changed" if name(path) in superseded else ""

    def _outdated(self, path: str, known: dict[str, str]) -> str:
        return str(self._workflow.async_run(self._freshness.outdated(path, known)))

    def _after_success(self) -> None:
        workflow, jobs = self._workflow, self._freshness.jobs()
        wanted = [str(path) for job in jobs for path in job.output]
        known = dict.fromkeys(wanted, "")
        drop_set_aside(self._provenance)
        models = self._flag_models(known)
        for name, entry in self._study.datasets.items():
            if models.get(name) == "":
                record_origin(self._provenance.results, entry.source)
        deleted, unused = tidy(self._provenance, self._judge(known), list(self._study.datasets))
        add_models(self._provenance, models, unused)
        notes = [f"Deleted {deleted} outdated file(s)."] if deleted else []
        notes += [
            f"Warning: the model in {self._provenance.results / 'models' / name} is outdated: "
            f"{reason}. Build it again with `--model` or `quintet fit`."
            for name, reason in models.items()
            if reason
        ]
        if any(map(workflow.dag.finished, jobs)):
            self._run.succeed(wanted, notes)
        elif notes:
            print(*notes, sep="\n", file=sys.stderr)

    def _whole(self) -> bool:
        """Whether every job that the targets need has run by the time that Snakemake returns."""
        settings = self._workflow.dag_settings
        submitted_only = self._workflow.remote_execution_settings.immediate_submit
        return not (submitted_only or settings.allowed_rules or settings.batch)

    def _execute(self, execute: Any, **options: Any) -> Any:
        self._executing = True
        logging.raiseExceptions = False  # a full disk is reported once, not at every line
        try:
            with store.writing(self._provenance.results), self._surroundings:
                outcome = execute(**options)
                if self._locked and self._whole():
                    self._after_success()
                return outcome
        except KeyboardInterrupt:
            self._interrupted = True
        except QuintetError as error:
            sys.exit(f"{ERROR_PREFIX}{error}")
        except WorkflowError:
            if not self._interrupted:
                if self._locked and getattr(self._workflow.scheduler, "failed", None):
                    self._run.fail(self._workflow.logger_manager.get_logfile())
                raise
        print("\nStopped. The same command goes on from here.", file=sys.stderr)
        sys.exit(130)

    def share_imports(self) -> None:
        """For the rest of the run. A submit host is spared the memory that this holds."""
        if self._workflow.local_exec:
            self._surroundings.enter_context(shared_imports())

    def stop_jobs_on_signal(self) -> None:
        """Have Ctrl-C and `kill` end the jobs, where Snakemake would wait for them."""

        def stop(number: int, frame: Any) -> None:
            self._interrupted = True
            for child in psutil.Process().children(recursive=True):
                with suppress(psutil.Error):
                    if any(".snakemake/scripts/" in w or w == FORKING for w in child.cmdline()):
                        child.kill()
            raise KeyboardInterrupt

        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, stop)
