"""The nested estimate: what choosing an ensemble scores, on rows that had no part in the choice."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from quintet.data.splits.roles import Splits
from quintet.ensemble.combination import Decision, Prediction, decide
from quintet.ensemble.estimate import FoldScores, commonest_class, gain, scores
from quintet.ensemble.evidence import Evidence
from quintet.ensemble.metrics import Metric
from quintet.ensemble.procedure import make_ensemble
from quintet.ensemble.selectors.by_latency import LatencyBudget
from quintet.settings import Settings


class Fold(NamedTuple):
    """An ensemble is chosen on `validation`, and answers `test`. `seed` is for a random choice."""

    number: int
    validation: Evidence
    test: Evidence
    seed: tuple[int, ...] | None = None


class GainSummary(NamedTuple):
    """An ensemble's gain over one learner, and the classes that a report names."""

    gain: float
    gain_low: float
    gain_high: float
    commonest_class: str
    never_predicted: str
    positive: str | None


@dataclass(frozen=True)
class Assessment:
    """By fold of the `splits`, the answers of the ensemble and of the best single learner."""

    splits: Splits
    positive: int | None
    ensemble: Mapping[int, Prediction]
    single: Mapping[int, Prediction]

    def scored(self, answers: Mapping[int, Prediction], metric: Metric) -> FoldScores:
        held_out = FoldScores(self.splits, metric, self.positive)
        for fold, prediction in answers.items():
            held_out.add(fold, prediction)
        return held_out

    def deciding_by(self, decision: Decision) -> "Assessment":
        """With the answers that the same probabilities give under a rule of the user's."""
        ensemble, single = (
            {fold: decide(given, decision) for fold, (_, given) in answers.items()}
            for answers in (self.ensemble, self.single)
        )
        return replace(self, ensemble=ensemble, single=single)

    def scores(self, metric: Metric, constant: int | None = None) -> dict[str, float]:
        """The ensemble's with its interval, and those of the commonest class and of one learner.

        `constant` is a class to take in place of the commonest.
        """
        own = scores(self.scored(self.ensemble, metric), constant)
        return own | {"single": self.scored(self.single, metric).value}

    def findings(self, metric: Metric) -> GainSummary:
        better = gain(self.scored(self.ensemble, metric), self.scored(self.single, metric))
        said = np.concatenate([prediction.labels for prediction in self.ensemble.values()])
        classes = self.splits.classes
        never = ";".join(classes[i] for i in np.setdiff1d(range(len(classes)), said))
        commonest = classes[commonest_class(self.splits)]
        positive = None if self.positive is None else classes[self.positive]
        return GainSummary(better.value, better.low, better.high, commonest, never, positive)


def assess(
    splits: Splits, folds: Iterable[Fold], settings: Settings, prices: LatencyBudget | None = None
) -> Assessment:
    """Run the whole procedure afresh in each fold."""
    ours, single, positive = {}, {}, None
    lone = replace(settings, model_selector="single")
    for number, validation, test, seed in folds:
        ours[number] = make_ensemble(validation, settings, seed, prices).ensemble.predict(test)
        single[number] = make_ensemble(validation, lone, seed).ensemble.predict(test)
        positive = validation.positive
    return Assessment(splits, positive, ours, single)
