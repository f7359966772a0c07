"""Read what Snakemake was asked to do from the settings objects of its Python API."""

import os
from dataclasses import dataclass
from typing import Any

from snakemake.settings.enums import RerunTrigger

from quintet.pipeline.steps import Step


@dataclass(frozen=True)
class Invocation:
    """The options of one Snakemake run, most of which exist only once it builds its graph."""

    workflow: Any
    rules: Any  # the Snakefile's object of that name

    @property
    def main(self) -> bool:
        """Whether this is the main process, and not one started for a job on a cluster's node."""
        return bool(self.workflow.is_main_process)

    @property
    def dry(self) -> bool:
        return bool(self.workflow.dryrun)

    @property
    def running(self) -> bool:
        """Whether jobs are run, unlike in a dry run or a command such as `--summary`."""
        return self.workflow.execution_settings is not None and not self.dry

    @property
    def touching(self) -> bool:
        return bool(self.workflow.touch)

    @property
    def cores(self) -> int | None:
        """The number of local cores, or None on a cluster."""
        return self.workflow.resource_settings.cores if self.workflow.local_exec else None

    @property
    def latency_wait(self) -> float:
        return float(self.workflow.execution_settings.latency_wait)

    @property
    def any_code(self) -> bool:
        """Whether changes to the code are ignored, as after `--rerun-triggers mtime`."""
        return set(self.workflow.dag_settings.rerun_triggers) == {RerunTrigger.MTIME}

    @property
    def stops_early(self) -> bool:
        return bool(self.workflow.dag_settings.until or self.workflow.dag_settings.omit_from)

    @property
    def whole(self) -> bool:
        """Whether every job that was chosen has run by the time that Snakemake returns."""
        dag, remote = self.workflow.dag_settings, self.workflow.remote_execution_settings
        return not (remote.immediate_submit or dag.allowed_rules or dag.batch)

    def forces(self, step: Step) -> bool:
        dag = self.workflow.dag_settings
        forced = {*dag.forcerun, *(dag.targets if dag.forcetargets else ())}
        if dag.forceall or not forced:
            return bool(dag.forceall)
        files = set(map(os.path.abspath, forced)).intersection(map(os.path.abspath, step.output))
        return bool(files) or getattr(self.rules, step.rule).rule.name in forced

    def lift_default_rate_limit(self) -> None:
        """Remove Snakemake's default limit of 100 jobs a second, which limits nothing here.

        With a rate limit, Snakemake 9.27 starts one more endless timer for every job that ends, and
        soon spends a core on them.
        """
        settings = self.workflow.scheduling_settings
        limit = settings.max_jobs_per_timespan
        if limit and (limit.max_jobs, limit.timespan) == (100, 1):
            settings.max_jobs_per_timespan = None
