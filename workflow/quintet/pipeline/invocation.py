"""What Snakemake was asked to do, from the settings objects of its Python API."""

import os
from dataclasses import dataclass
from typing import Any

from snakemake.settings.enums import RerunTrigger

from quintet.pipeline.steps import Step


@dataclass(frozen=True)
class Invocation:
    """Snakemake has most of these only once it builds its graph. `rules` is the Snakefile's."""

    workflow: Any
    rules: Any

    @property
    def main(self) -> bool:
        """False where Snakemake was started for one job, as on a cluster's node."""
        return bool(self.workflow.is_main_process)

    @property
    def dry(self) -> bool:
        return bool(self.workflow.dryrun)

    @property
    def running(self) -> bool:
        """False for a dry run, and for commands that only look, such as `--summary`."""
        return self.workflow.execution_settings is not None and not self.dry

    @property
    def touching(self) -> bool:
        return bool(self.workflow.touch)

    @property
    def cores(self) -> int | None:
        """None on a cluster."""
        return self.workflow.resource_settings.cores if self.workflow.local_exec else None

    @property
    def latency_wait(self) -> float:
        return float(self.workflow.execution_settings.latency_wait)

    @property
    def any_code(self) -> bool:
        """As after `--rerun-triggers mtime`."""
        return set(self.workflow.dag_settings.rerun_triggers) == {RerunTrigger.MTIME}

    @property
    def stops_early(self) -> bool:
        return bool(self.workflow.dag_settings.until or self.workflow.dag_settings.omit_from)

    @property
    def whole(self) -> bool:
        """Whether every job that was chosen has run by the time that Snakemake returns."""
        graph, remote = self.workflow.dag_settings, self.workflow.remote_execution_settings
        return not (remote.immediate_submit or graph.allowed_rules or graph.batch)

    def forces(self, step: Step) -> bool:
        graph = self.workflow.dag_settings
        named = {*graph.forcerun, *(graph.targets if graph.forcetargets else ())}
        if graph.forceall or not named:
            return bool(graph.forceall)
        files = set(map(os.path.abspath, named)).intersection(map(os.path.abspath, step.output))
        return bool(files) or getattr(self.rules, step.rule).rule.name in named

    def lift_default_rate_limit(self) -> None:
        """With a rate limit, Snakemake 9.27 starts one more endless timer for every job that ends,
        and soon spends a core on them. Its default of 100 jobs a second limits nothing here."""
        settings = self.workflow.scheduling_settings
        limit = settings.max_jobs_per_timespan
        if limit and (limit.max_jobs, limit.timespan) == (100, 1):
            settings.max_jobs_per_timespan = None
