"""Answer one fold's test rows with each method's ensemble."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from quintet.ensemble.combination import Prediction, decide
from quintet.ensemble.combiners.fitting import VOTES, fit_ensemble
from quintet.ensemble.combiners.logistic_stack import STACK_FEATURES, LogisticStack
from quintet.ensemble.combiners.stacking import MetaOptions
from quintet.ensemble.combiners.weighting import WEIGHTED_VOTE
from quintet.ensemble.evidence import Evidence
from quintet.ensemble.selectors.dynamic import CompetenceRegions, vote_by_row
from quintet.ensemble.selectors.registry import SELECTORS


class EnsembleChoice(NamedTuple):
    """Everything that decides an ensemble's answers. `by_row` names a dynamic selector, if any."""

    combiner: str
    members: str
    weights: str
    by_row: str

    @classmethod
    def of(cls, row: dict[str, str]) -> "EnsembleChoice":
        """Read the choice from a row of `selections.parquet`, which may have no weights."""
        dynamic = row["selector"] in SELECTORS and SELECTORS[row["selector"]].by_row
        return cls(
            row["combiner"],
            row["members"],
            row.get("weights", ""),
            row["selector"] if dynamic else "",
        )


def format_weights(weights: Sequence[float] | None) -> str:
    return ";".join(f"{weight:.9g}" for weight in weights or ())


def parse_weights(weights: str) -> list[float]:
    return [float(weight) for weight in weights.split(";") if weight]


@dataclass(frozen=True)
class FoldAnswers:
    validation: Evidence
    test: Evidence
    meta: MetaOptions

    @cached_property
    def _regions(self) -> CompetenceRegions:
        """The regions of competence, on features prepared as the validation rows suggest."""
        from quintet.learners.preprocessing import preprocessor

        validation_features, test_features = self.validation.features, self.test.features
        scaler = preprocessor("scaled", validation_features).fit(validation_features)
        return CompetenceRegions(
            self.validation,
            self.test,
            scaler.transform(validation_features),
            scaler.transform(test_features),
        )

    def positions(self, choice: EnsembleChoice) -> list[int]:
        return list(map(self.validation.names.index, choice.members.split(";")))

    def _stack_with_features(self, members: list[int]) -> Prediction:
        validation, regions = self.validation, self._regions
        validation_probabilities, test_probabilities = (
            np.array(list(map(evidence.probabilities, members)))
            for evidence in (validation, self.test)
        )
        stack = LogisticStack.fitted(
            validation_probabilities, validation, regions.validation_features
        )
        threshold = None
        if validation.wants_threshold(soft=True):
            threshold = validation.threshold(
                stack(validation_probabilities, regions.validation_features)
            )
        return decide(stack(test_probabilities, regions.test_features), threshold)

    def __call__(self, choice: EnsembleChoice) -> tuple[Prediction, list[float]]:
        """Predict the test rows, and return the members' shares of the vote if there is one."""
        members, combiner = self.positions(choice), choice.combiner
        if choice.by_row and (choose := SELECTORS[choice.by_row].by_row):
            return vote_by_row(choose, self._regions, soft=combiner != "vote"), []
        if combiner == STACK_FEATURES:
            return self._stack_with_features(sorted(set(members))), []
        weights = parse_weights(choice.weights)
        ensemble = fit_ensemble(combiner, members, self.validation, self.meta, weights)
        shares = np.bincount(ensemble.members, ensemble.weights, len(self.validation.names))
        shares = shares[members] / np.bincount(members)[members] / shares.sum()
        voting = combiner in (*VOTES, WEIGHTED_VOTE)
        return ensemble.predict(self.test), shares.tolist() if voting else []
