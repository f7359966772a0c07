"""How each method answers one fold's test rows."""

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
    """All that decides the answers. `by_row` names a dynamic selector, if it is one."""

    combiner: str
    members: str
    weights: str
    by_row: str

    @classmethod
    def of(cls, row: dict[str, str]) -> "EnsembleChoice":
        """From a row of `selections.parquet`. It may have no weights."""
        dynamic = row["selector"] in SELECTORS and SELECTORS[row["selector"]].by_row
        return cls(
            row["combiner"],
            row["members"],
            row.get("weights", ""),
            row["selector"] if dynamic else "",
        )


def joined(weights: Sequence[float] | None) -> str:
    return ";".join(f"{weight:.9g}" for weight in weights or ())


def parted(weights: str) -> list[float]:
    return [float(weight) for weight in weights.split(";") if weight]


@dataclass(frozen=True)
class FoldAnswers:
    validation: Evidence
    test: Evidence
    meta: MetaOptions

    @cached_property
    def _regions(self) -> CompetenceRegions:
        """The features are filled, scaled and encoded as the validation rows suggest."""
        from quintet.learners.preprocessing import preprocessor

        known, asked = self.validation.features, self.test.features
        scaler = preprocessor("scaled", known).fit(known)
        return CompetenceRegions(
            self.validation, self.test, scaler.transform(known), scaler.transform(asked)
        )

    def positions(self, choice: EnsembleChoice) -> list[int]:
        return list(map(self.validation.names.index, choice.members.split(";")))

    def _with_features(self, members: list[int]) -> Prediction:
        validation, regions = self.validation, self._regions
        known, asked = (
            np.array(list(map(own.probabilities, members))) for own in (validation, self.test)
        )
        stack, threshold = LogisticStack.fitted(known, validation, regions.known), None
        if validation.wants_threshold(soft=True):
            threshold = validation.threshold(stack(known, regions.known))
        return decide(stack(asked, regions.asked), threshold)

    def __call__(self, choice: EnsembleChoice) -> tuple[Prediction, list[float]]:
        """With the share of the vote that each of its `members` has, if it is one vote."""
        members, combiner = self.positions(choice), choice.combiner
        if choice.by_row and (choose := SELECTORS[choice.by_row].by_row):
            return vote_by_row(choose, self._regions, soft=combiner != "vote"), []
        if combiner == STACK_FEATURES:
            return self._with_features(sorted(set(members))), []
        given = parted(choice.weights)
        ensemble = fit_ensemble(combiner, members, self.validation, self.meta, given)
        shares = np.bincount(ensemble.members, ensemble.weights, len(self.validation.names))
        shares = shares[members] / np.bincount(members)[members] / shares.sum()
        voting = combiner in (*VOTES, WEIGHTED_VOTE)
        return ensemble.predict(self.test), shares.tolist() if voting else []
