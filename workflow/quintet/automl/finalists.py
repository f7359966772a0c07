"""Choose a weighted vote among the learners that finished a race."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from quintet.data.positive import positive_class
from quintet.data.splits.roles import Splits
from quintet.ensemble.combiners.weighting import WEIGHTED_VOTE
from quintet.ensemble.evidence import Evidence
from quintet.ensemble.procedure import SelectionResult, make_ensemble
from quintet.ensemble.selectors.by_latency import LatencyBudget
from quintet.model.serving.latency import Latency
from quintet.settings import Settings


def blend_settings(settings: Settings) -> Settings:
    """Adapt the settings to the way that a fit chooses among the finalists of its race."""
    return replace(
        settings, model_selector="blend", model_combiner=WEIGHTED_VOTE, size=settings.max_members
    )


@dataclass(frozen=True)
class Finalists:
    """The learners that finished a race, with their held-out probabilities and latencies."""

    splits: Splits
    probabilities: Mapping[str, np.ndarray]  # for the splits' test rows, one after another
    latency: Mapping[str, Latency]

    def evidence(self, settings: Settings) -> Evidence:
        splits, by_learner = self.splits, list(self.probabilities.values())
        rows = splits.tested[: len(by_learner[0])]
        return Evidence(
            np.array([probabilities.argmax(axis=1) for probabilities in by_learner]),
            splits.label[rows],
            len(splits.classes),
            by_learner.__getitem__,
            metric=settings.metric,
            sample_weight=splits.weights_of(rows),
            positive=positive_class(
                settings.positive,
                splits.label,
                splits.classes,
                splits.weight,
                settings.positive_by_label,
            ),
            fit_threshold=settings.fit_threshold,
            regularised=settings.regularised_fit,
            accuracy_by_brier=settings.accuracy_by_brier,
        )

    def prices(self, settings: Settings) -> LatencyBudget | None:
        if not settings.speed_matters:
            return None
        latencies = np.array([self.latency[name] for name in self.probabilities])
        return LatencyBudget(latencies, settings.latency_ms or np.inf, gated=not settings.monotone)

    def choose(self, settings: Settings) -> SelectionResult:
        evidence, budget = self.evidence(settings), self.prices(settings)
        return make_ensemble(evidence, blend_settings(settings), budget=budget)
