"""Decide which jobs must run and which files are outdated, by the results folder's records."""

from collections.abc import Callable

from quintet.pipeline.provenance import Provenance, flatten_paths
from quintet.pipeline.steps import Step, Steps

WAITING = "an earlier job runs, and may change its input"


class Freshness:
    """The state of a results folder's jobs at one moment, since every answer is cached.

    With `any_code`, a change to the code counts for nothing. `skipping` is the study's policy for
    a data set that fails, and `forced` says whether the user has asked for a job to be run again.
    """

    def __init__(
        self,
        steps: Steps,
        provenance: Provenance,
        any_code: bool,
        skipping: bool,
        forced: Callable[[Step], bool],
    ) -> None:
        self._steps, self._provenance, self._any_code = steps, provenance, any_code
        self._skipping, self._forced = skipping, forced
        self.reasons: dict[Step, str] = {}  # a job comes after those whose files it needs
        self._outdated: dict[Step, str] = {}

    def objection(self, step: Step) -> str:
        return self._provenance.objection(step, self._any_code)

    def _should_retry(self, step: Step) -> bool:
        """Say whether to retry a skipped job: a download always, others once skipping is off."""
        record = self._provenance.read(self._provenance.job_name(step)) or {}
        return bool(record.get("skip_reason")) and (
            step.rule == "fetch_dataset" or not self._skipping
        )

    def reason_to_run(self, step: Step) -> str:
        """Say why a job must run, or return "". A changed setting leads, as the user's own act."""
        if step not in self.reasons:
            producers = map(
                self._steps.producer, [*flatten_paths(step.input.values()), *step.after]
            )
            upstream_reasons = [self.reason_to_run(producer) for producer in producers if producer]
            self.reasons[step] = (
                ("forced" if self._forced(step) else "")
                or self._provenance.changed_settings(step)
                or (WAITING if any(upstream_reasons) else "")
                or self.objection(step)
                or ("it was skipped" if self._should_retry(step) else "")
            )
        return self.reasons[step]

    def outdated(self, path: str) -> str:
        """Say why a fresh folder would not get this file, or return "" if it would."""
        step = self._steps.producer(path)
        if step is None:
            return f"{self._provenance.name(path)} is no part of this study"
        if step not in self._outdated:
            upstream_reasons = filter(None, map(self.outdated, flatten_paths(step.input.values())))
            self._outdated[step] = next(upstream_reasons, "") or self.objection(step)
        return self._outdated[step]
