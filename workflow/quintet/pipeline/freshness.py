"""Which jobs must run and which files are outdated, by the results folder's records alone."""

from collections.abc import Callable

from quintet.pipeline.provenance import Provenance, flat
from quintet.pipeline.steps import Step, Steps

WAITING = "an earlier job runs, and may change its input"


class Freshness:
    """Answers are kept, so one object speaks of one moment.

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

    def _retried(self, step: Step) -> bool:
        """A skipped download is always tried again, and other skips once skipping is off."""
        record = self._provenance.read(self._provenance.job_name(step)) or {}
        return bool(record.get("skip_reason")) and (
            step.rule == "fetch_dataset" or not self._skipping
        )

    def reason_to_run(self, step: Step) -> str:
        """Empty if there is none. A changed setting comes first, since it is what the user did."""
        if step not in self.reasons:
            makers = map(self._steps.producer, [*flat(step.input.values()), *step.after])
            earlier = [self.reason_to_run(maker) for maker in makers if maker]
            self.reasons[step] = (
                ("forced" if self._forced(step) else "")
                or self._provenance.changed_settings(step)
                or (WAITING if any(earlier) else "")
                or self.objection(step)
                or ("it was skipped" if self._retried(step) else "")
            )
        return self.reasons[step]

    def outdated(self, path: str) -> str:
        """Why a fresh folder would not get this file. Empty if it would."""
        step = self._steps.producer(path)
        if step is None:
            return f"{self._provenance.name(path)} is no part of this study"
        if step not in self._outdated:
            earlier = filter(None, map(self.outdated, flat(step.input.values())))
            self._outdated[step] = next(earlier, "") or self.objection(step)
        return self._outdated[step]
