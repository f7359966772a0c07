"""Supervise Snakemake's run of a study, through input functions and handlers.

Snakemake calls no handler of a module, and none if it has nothing to do. So a run begins when the
first job's inputs are asked for, and ends with the process if no handler has ended it.
"""

import atexit
import logging
import os
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, chdir, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from quintet import disk
from quintet.errors import QuintetError
from quintet.pipeline import dates
from quintet.pipeline.announcer import Announcer
from quintet.pipeline.audit.record import write_record
from quintet.pipeline.cleanup import Cleanup, refuse_to_overwrite
from quintet.pipeline.config import Study
from quintet.pipeline.freshness import Freshness
from quintet.pipeline.hooks import Run
from quintet.pipeline.interrupts import Interrupts
from quintet.pipeline.invocation import Invocation
from quintet.pipeline.job import ERROR_PREFIX, HOST_VARIABLE
from quintet.pipeline.origins import refuse_another_table
from quintet.pipeline.provenance import Provenance, flatten_paths
from quintet.pipeline.set_aside import SetAsideOutputs
from quintet.pipeline.shared_imports import shared_imports
from quintet.pipeline.steps import Step, Steps
from quintet.pipeline.unused_settings import unused_settings


class Supervisor:
    """The driver of one run, which locks the folder, has stale jobs run, tidies and reports."""

    def __init__(self, invocation: Invocation, study: Study, as_module: bool) -> None:
        self._invocation, self._study, self._as_module = invocation, study, as_module
        self._steps, self._provenance = Steps(invocation.rules), Provenance(study.settings.results)
        self._run, self._set_aside = Run(study.settings.results), SetAsideOutputs(self._provenance)
        self._requested: dict[Step, str] = {}  # each with its reason to run, if it has one
        self._unwritable: QuintetError | None = None
        self._prepared = self._ended = False
        self._interrupts = Interrupts(study.layout)
        self._exit_stack = ExitStack()

    @contextmanager
    def _exit_on_error(self) -> Iterator[None]:
        try:
            with disk.writing(self._provenance.results):
                yield
        except QuintetError as error:
            self._ended = True
            sys.exit(f"{ERROR_PREFIX}{error}")

    def _is_forced(self, step: Step) -> bool:
        """Say whether a job was forced, or is a race that was ended early and must go on."""
        end_flag = step.rule == "race" and self._study.layout.race_end_flag(step.wildcards.dataset)
        return bool(end_flag and end_flag.exists()) or self._invocation.forces(step)

    def _freshness(self) -> Freshness:
        invocation, skipping = self._invocation, self._study.settings.on_failure == "skip"
        return Freshness(
            self._steps, self._provenance, invocation.any_code, skipping, self._is_forced
        )

    @cached_property
    def _plan(self) -> Freshness:
        """The freshness of the folder as the run finds it. Its first use starts the run."""
        invocation = self._invocation
        logging.raiseExceptions = False  # a full disk is reported once, not at every line
        if invocation.running:
            invocation.lift_default_rate_limit()
            try:
                self._run.start()
            except QuintetError as error:  # no matter if there turns out to be nothing to do
                self._unwritable = error
        dates.renew_stamp()
        atexit.register(self._at_exit, Path.cwd())
        return self._freshness()

    def inputs(self, rule: str, files: Mapping[str, Any]) -> Callable[[Any], dict[str, Any]]:
        """Make the input function of a rule that reads these files."""
        self._steps.inputs[rule] = files

        def job_inputs(wildcards: Any) -> dict[str, Any]:
            invocation = self._invocation
            if not invocation.main:
                return self._steps.files(rule, dict(wildcards.items()))
            step = self._steps.of(rule, dict(wildcards.items()))
            with self._exit_on_error():
                if step not in self._requested:
                    self._register_step(step)
                return dates.dated_inputs(step, self._requested[step], invocation.running)

        return job_inputs

    def _register_step(self, step: Step) -> None:
        reason = self._requested[step] = self._plan.reason_to_run(step)
        if reason and self._invocation.running:
            if self._unwritable:
                raise self._unwritable
            refuse_to_overwrite(self._provenance, step)
            self._prepare_folder()
            dates.backdate(
                [*step.output, *filter(dates.in_the_future, flatten_paths(step.input.values()))]
            )
        if self._as_module and self._invocation.running and not self._unwritable:
            self._keep_outputs(step)

    def _prepare_folder(self) -> None:
        if self._prepared:
            return
        self._prepared, settings = True, self._study.settings
        if settings.data and not settings.name:
            (entry,) = self._study.datasets.values()
            refuse_another_table(self._provenance.results, entry.source)
        self._set_aside.heed_code(not self._invocation.any_code)
        self._cleanup(self._plan).flag_models()  # now, since the run may never reach its end
        if self._invocation.cores:
            os.environ[HOST_VARIABLE] = str(os.getpid())

    def _keep_outputs(self, step: Step) -> None:
        """Set a job's outputs aside even if it looks current, as Snakemake may yet run it."""
        name = self._provenance.job_name(step)
        if self._is_forced(step):
            self._set_aside.discard_outputs(name)
        else:
            self._set_aside.keep(name)

    def _cleanup(self, freshness: Freshness) -> Cleanup:
        rules = {step.rule for step in self._requested}
        return Cleanup(self._provenance, self._study, freshness.outdated, rules)

    def _announcer(self) -> Announcer:
        pending = [step for step, reason in self._requested.items() if reason]
        return Announcer(self._study, pending, self._invocation.cores)

    def on_start(self) -> None:
        with self._exit_on_error():
            if note := unused_settings(self._study, {step.rule for step in self._requested}):
                print(note, file=sys.stderr)
            for step in self._requested:
                self._keep_outputs(step)
        self._announcer().print_estimate_when_read(self._provenance.objection)
        races = [step for step in self._requested if step.rule == "race"]
        self._interrupts.listen(races[0] if len(races) == 1 and self._invocation.cores else None)
        if self._invocation.cores:  # a submit host is spared the memory that this holds
            self._exit_stack.enter_context(shared_imports())

    def _vouch(self) -> None:
        """Vouch for the existing outputs, and rewrite `study.json` to match the jobs' records."""
        for step in self._plan.reasons:
            if step.rule == "record_study":
                if all(Path(path).is_file() for path in flatten_paths(step.input.values())):
                    write_record(step)
                    self._provenance.record(step, self._provenance.recipe(step))
            elif all(Path(path).is_file() for path in step.output):
                self._provenance.vouch(step)

    def _require_outputs(self) -> None:
        """Believe that a job ran only on its record, whatever a scheduler says."""
        deadline = time.monotonic() + self._invocation.latency_wait
        for step in self._plan.reasons:
            while objection := self._plan.objection(step):
                if time.monotonic() > deadline:  # a shared file system shows files late
                    raise QuintetError(
                        f"{step.output[0]}: is not what its job should have made ({objection}). "
                        "The job did not run, or its input changed meanwhile. Run again."
                    )
                time.sleep(0.2)

    def on_success(self) -> None:
        invocation, self._ended = self._invocation, True
        self._exit_stack.close()
        if not (self._requested and invocation.whole) or self._unwritable:
            return
        with self._exit_on_error():
            if invocation.touching:
                self._vouch()
            elif not invocation.stops_early:
                self._require_outputs()
            self._set_aside.clear()
            freshness = self._freshness()
            notes = self._cleanup(freshness).after_success()
            unused = unused_settings(self._study, {step.rule for step in self._requested})
        if any(self._requested.values()):
            outputs = (path for step in self._requested for path in step.output)
            self._run.succeed([path for path in outputs if not freshness.outdated(path)], notes)
        elif notes := [*notes, *filter(None, [unused])]:
            print(*notes, sep="\n", file=sys.stderr)

    def on_error(self, log: Any) -> None:
        self._ended = True
        self._exit_stack.close()
        if self._interrupts.seen:
            print("\nStopped. The same command goes on from here.", file=sys.stderr)
            sys.exit(130)
        self._run.fail(log)

    def _at_exit(self, folder: Path) -> None:
        invocation = self._invocation
        if self._ended or not (invocation.dry or invocation.running):
            return
        with chdir(folder):
            if invocation.dry:
                self._announcer().print_estimate()
            elif invocation.touching or not any(map(self._plan.objection, self._requested)):
                self.on_success()
            else:
                self._run.fail(None)
