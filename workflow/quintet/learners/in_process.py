"""Cross-validate learners without a supervisor: no limits, but on the caller's own objects."""

import warnings
from collections.abc import Sequence

from joblib import effective_n_jobs
from sklearn.utils.parallel import Parallel, delayed
from threadpoolctl import threadpool_limits

from quintet.data.splits.roles import Split
from quintet.learners.learner import Learner, LearnerFailure
from quintet.learners.outcome import FitOutcome
from quintet.learners.scikit import ScikitEngine


def _run_all(
    engine: ScikitEngine, learners: Sequence[Learner], splits: Sequence[Split]
) -> tuple[dict[str, list[FitOutcome]], dict[str, str]]:
    outcomes: dict[str, list[FitOutcome]] = {learner.name: [] for learner in learners}
    failures = {}
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        for train, test in splits:  # outermost, so that learners share the preprocessing
            for learner in (learner for learner in learners if learner.name in outcomes):
                try:
                    outcomes[learner.name].append(engine.run(learner, train, test))
                except Exception as error:  # a learner can raise anything
                    failures[learner.name] = LearnerFailure.of(error).reason
                    del outcomes[learner.name]
    return outcomes, failures


def cross_validate(
    engine: ScikitEngine, learners: Sequence[Learner], splits: Sequence[Split], n_jobs: int | None
) -> tuple[dict[str, list[FitOutcome]], dict[str, str]]:
    """Return each learner's outcome per split, in pool order, and why the other learners failed."""
    jobs = effective_n_jobs(n_jobs)
    batches = [learners[first::jobs] for first in range(jobs)]
    outcomes, failures = {}, {}
    calls = (delayed(_run_all)(engine, batch, splits) for batch in batches)
    for succeeded, failed in Parallel(n_jobs)(calls):
        outcomes.update(succeeded)
        failures.update(failed)
    names = [learner.name for learner in learners]
    return {name: outcomes[name] for name in names if name in outcomes}, failures
