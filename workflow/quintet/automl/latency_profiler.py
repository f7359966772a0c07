"""What a race's learners and its final model cost to serve, by measuring them."""

import time
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from quintet.data.dataset import Dataset
from quintet.data.reader import RowReader
from quintet.ensemble.combination import Ensemble
from quintet.ensemble.combiners.weighting import WEIGHTED_VOTE
from quintet.errors import DatasetError
from quintet.learners.member import Member
from quintet.model.classifier import EnsembleClassifier, MemberPredictions
from quintet.model.compiling.served import (
    TimedEnsemble,
    answerer,
    checked_rows,
    compile_and_time,
    compile_checked,
)
from quintet.model.serving.latency import BATCH_ROWS, Answerer, Latency, measure


def over_the_limit(limit: float, name: str, one_row_ms: float) -> DatasetError:
    return DatasetError(
        f"no model answers one row within {limit:g} ms. The least is {one_row_ms:.3g} ms, for "
        f"{name} alone. Raise `latency_ms`."
    )


def unbeaten(loss: Mapping[str, float], latency: Mapping[str, Latency]) -> set[str]:
    """The learners that no better one undercuts, for one row or for a batch."""
    kept, least = set(), np.full(2, np.inf)
    for name in sorted(loss.keys() & latency.keys(), key=lambda name: (loss[name], name)):
        if (np.array(latency[name]) < least).any():
            kept.add(name)
            least = np.minimum(least, latency[name])
    return kept


class LatencyProfiler:
    """For one table. `labels` are the answers, by class code."""

    def __init__(self, dataset: Dataset, labels: np.ndarray) -> None:
        self.reader, self.labels = RowReader.learn(dataset.features, dataset.schema), labels
        self._built: dict[str, tuple[Member, Answerer]] = {}
        self._rows = checked_rows(dataset.features)

    def alone(self, members: Mapping[str, Member], end: float = np.inf) -> dict[str, Latency]:
        """Of those that can be compiled before `end`, by `time.monotonic`."""
        for name, member in members.items():
            if self._built.get(name, [None])[0] is not member and time.monotonic() < end:
                ensemble = Ensemble((0,), (1,), WEIGHTED_VOTE, member.classes)
                model = EnsembleClassifier(ensemble, {0: member}, self.labels)
                runtime = compile_checked(self.reader, model, [name], None)[0]
                self._built[name] = member, answerer(self.reader, model, runtime)
        answerers = {name: self._built[name][1] for name in members if name in self._built}
        found = (
            measure(list(answerers.values()), self.reader.schema, self._rows) if answerers else []
        )
        return dict(zip(answerers, found, strict=True))

    def _like_new_rows(self, model: EnsembleClassifier, shares: Sequence[float]) -> pd.DataFrame:
        """A gate is surer of its training rows, so each stage gets its held-out share of them."""
        stages = model.ensemble.stages(
            MemberPredictions(model.members, self._rows), len(self._rows)
        )
        chosen = []
        for stage, share in enumerate(shares):
            nearest = np.abs(stages - stage - 0.1)
            own = np.flatnonzero(nearest == nearest.min())
            chosen.append(own[np.linspace(0, len(own) - 1, round(share * BATCH_ROWS)).astype(int)])
        return self._rows.iloc[np.concatenate(chosen)]

    def final(
        self, model: EnsembleClassifier, names: Sequence[str], shares: Sequence[float]
    ) -> TimedEnsemble:
        """`shares` of the held-out rows were answered by each gate, and last by the members."""
        timed = self._like_new_rows(model, shares) if model.ensemble.gates else self._rows
        return compile_and_time(self.reader, model, names, timed, self._rows)
