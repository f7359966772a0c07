"""What choosing an ensemble this way scores, on rows that had no part in the choice."""

from dataclasses import dataclass, replace

import numpy as np

from quintet.automl.schedule import FOLDS
from quintet.data.splits.roles import Splits, roles_of
from quintet.data.splits.splitting import deal
from quintet.ensemble.combination import Prediction
from quintet.ensemble.estimate import HeldOut
from quintet.ensemble.evidence import Evidence
from quintet.ensemble.metrics import METRICS
from quintet.ensemble.procedure import make_ensemble
from quintet.ensemble.selectors.by_latency import Prices
from quintet.settings import Settings


@dataclass(frozen=True)
class Blocks:
    """The held-out rows of a race, in parts that are independent of each other.

    `places` gives each part as positions in the race's evidence. `splits` has the same parts as
    its test rows.
    """

    places: list[np.ndarray]
    splits: Splits

    def scored(self, prediction: Prediction, metric: str, positive: int | None) -> HeldOut:
        held_out = HeldOut(self.splits, METRICS[metric], positive)
        for number, own in enumerate(self.places):
            held_out.add(number, Prediction(*(part[own] for part in prediction)))
        return held_out


def blocks_of(rows: Splits, seed: int) -> Blocks:
    """If the splits are few, each is cut up, keeping groups and times whole."""
    places, parts, start = [], [], 0
    pieces = 1 if rows.count > 2 else -(-FOLDS // rows.count)
    for train, test in ((rows.train(split), rows.test(split)) for split in range(rows.count)):
        if rows.time is not None:
            moment = np.unique(rows.time[test], return_inverse=True)[1]
            piece = moment * pieces // (moment.max() + 1)
        else:
            groups = None if rows.group is None else rows.group[test]
            piece = deal(rows.label[test], pieces, seed, groups)
        for own in (np.flatnonzero(piece == number) for number in np.unique(piece)):
            places.append(start + own)
            parts.append((train, test[own]))
        start += len(test)
    return Blocks(places, replace(rows, roles=roles_of(parts, len(rows.label))))


def cross_fitted(
    evidence: Evidence, blocks: Blocks, settings: Settings, prices: Prices | None = None
) -> Prediction:
    """Each block as predicted by the ensemble that the others choose, gates and all."""
    every = np.arange(len(evidence.truth))
    labels, probabilities = np.zeros_like(every), np.zeros((len(every), evidence.classes))
    for own in blocks.places:
        others = np.delete(every, own) if len(own) < len(every) else own
        ensemble = make_ensemble(evidence.part(others), settings, prices=prices).ensemble
        labels[own], probabilities[own] = ensemble.predict(evidence.part(own))
    return Prediction(labels, probabilities)
