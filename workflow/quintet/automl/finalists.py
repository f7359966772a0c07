"""The learners that finished a race, and the choice of a weighted vote among them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from quintet.data.positive import positive_class
from quintet.data.splits.roles import Splits
from quintet.ensemble.combiners.weighting import WEIGHTED_VOTE
from quintet.ensemble.evidence import Evidence
from quintet.ensemble.procedure import Made, make_ensemble
from quintet.ensemble.selectors.by_latency import Prices
from quintet.model.serving.latency import Latency
from quintet.settings import Settings


def for_blending(settings: Settings) -> Settings:
    """How a fit chooses among the learners that finish its race."""
    return replace(
        settings, model_selector="blend", model_combiner=WEIGHTED_VOTE, size=settings.max_members
    )


def speed_counts(settings: Settings) -> bool:
    return settings.prefer == "fast" or bool(settings.latency_ms)


@dataclass(frozen=True)
class Finalists:
    """`given` has each one's probabilities for the test rows of the `splits`, one after another."""

    splits: Splits
    given: Mapping[str, np.ndarray]
    latency: Mapping[str, Latency]
    steady: bool = True

    def evidence(self, settings: Settings) -> Evidence:
        splits, given = self.splits, list(self.given.values())
        return Evidence(
            np.array([probabilities.argmax(axis=1) for probabilities in given]),
            np.concatenate([splits.label[splits.test(split)] for split in range(splits.count)]),
            len(splits.classes),
            given.__getitem__,
            metric=settings.metric,
            positive=positive_class(settings.positive, splits.label, splits.classes),
            fit_threshold=settings.fit_threshold,
            steady=self.steady,
        )

    def prices(self, settings: Settings) -> Prices | None:
        if not speed_counts(settings):
            return None
        alone = np.array([self.latency[name] for name in self.given])
        return Prices(alone, settings.latency_ms or np.inf)

    def choose(self, settings: Settings) -> Made:
        evidence, prices = self.evidence(settings), self.prices(settings)
        return make_ensemble(evidence, for_blending(settings), prices=prices)
