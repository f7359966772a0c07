"""From a finished race to a model that is fitted, compiled, timed and within its limit."""

from dataclasses import dataclass, replace

import numpy as np

from quintet.automl.latency_profiler import LatencyProfiler, over_the_limit
from quintet.automl.race import Race
from quintet.ensemble.procedure import make_ensemble
from quintet.ensemble.selectors.by_latency import Prices
from quintet.ensemble.selectors.choice import Selection
from quintet.learners.member import Member
from quintet.model.classifier import EnsembleClassifier
from quintet.model.compiling.served import Served
from quintet.settings import Settings

_TIGHTER = 0.95  # at least, after a model was slower than its members' times promised


@dataclass(frozen=True)
class Choice:
    """An ensemble with its final members, as it is served.

    `rows` gives the number that each member learnt from. `shares` of the held-out rows were
    answered by each gate, and last by the vote.
    """

    selection: Selection
    classifier: EnsembleClassifier
    rows: dict[int, int]
    shares: list[float]
    served: Served


class Chooser:
    """Makes the model of a finished race, again if it turns out slower than its limit."""

    def __init__(
        self, race: Race, settings: Settings, profiler: LatencyProfiler, labels: np.ndarray
    ) -> None:
        self._race, self._settings = race, settings
        self._profiler, self._labels = profiler, labels
        self._final: dict[str, tuple[Member, int]] = {}
        self.evidence, self.prices = race.evidence(), None
        if settings.prefer == "fast" or settings.latency_ms:
            alone = np.array([race.latency[name] for name in race.field])
            self.prices = Prices(alone, settings.latency_ms or np.inf)

    def _once(self) -> Choice:
        evidence, names = self.evidence, self._race.field
        selection, ensemble = make_ensemble(evidence, self._settings, prices=self.prices)
        wanted = {i: names[i] for i in ensemble.learners}
        self._final |= self._race.final_members(
            [n for n in wanted.values() if n not in self._final]
        )
        members = {i: self._final[name][0] for i, name in wanted.items()}
        rows = {i: self._final[name][1] for i, name in wanted.items()}
        model = EnsembleClassifier(ensemble, members, self._labels)
        stages = ensemble.stages(evidence, len(evidence.truth))
        shares = (np.bincount(stages, minlength=len(ensemble.gates) + 1) / len(stages)).tolist()
        served = self._profiler.final(model, names, shares)
        return Choice(selection, model, rows, shares, served)

    def choose(self) -> Choice:
        limit = self._settings.latency_ms or np.inf
        while (measured := (choice := self._once()).served.latency.one_row_ms) > limit:
            assert self.prices
            ensemble, alone = choice.classifier.ensemble, self.prices.alone[:, 0]
            if self.prices.limit <= alone.min() or ensemble.learners == (alone.argmin(),):
                raise over_the_limit(limit, self._race.field[ensemble.members[0]], measured)
            reckoned = min(self.prices.limit, self.prices.of(replace(ensemble, gates=()))[0])
            self.prices = replace(self.prices, limit=reckoned * min(_TIGHTER, limit / measured))
        return choice
