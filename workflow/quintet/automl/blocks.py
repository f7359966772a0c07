"""Divide the held-out rows of a race, so that the other parts choose who answers each."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from quintet.automl.schedule import FOLDS
from quintet.data.splits.roles import Splits, roles_of
from quintet.data.splits.splitting import assign_folds
from quintet.ensemble.assessment import Fold
from quintet.ensemble.combination import Prediction
from quintet.ensemble.evidence import Evidence


@dataclass(frozen=True)
class Blocks:
    """The held-out rows of a race, in parts that are independent of each other.

    `places` gives each part as positions in the race's evidence. `splits` has the same parts as
    its test rows.
    """

    places: list[np.ndarray]
    splits: Splits

    def of_first(self, rows: int) -> "Blocks":
        """Those that a learner was tested on, if it left the race after so many held-out rows."""
        return replace(self, places=[own for own in self.places if own.max() < rows])

    def folds(self, evidence: Evidence) -> Iterator[Fold]:
        every = np.arange(len(evidence.truth))
        for number, own in enumerate(self.places):
            others = np.delete(every, own) if len(own) < len(every) else own
            yield Fold(number, evidence.part(others), evidence.part(own))

    def joined(self, answers: Mapping[int, Prediction]) -> Prediction:
        """In the order of the race's evidence."""
        order = np.concatenate(self.places).argsort()
        return Prediction(
            *(np.concatenate(part)[order] for part in zip(*answers.values(), strict=True))
        )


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
            piece = assign_folds(rows.label[test], pieces, seed, groups)
        for own in (np.flatnonzero(piece == number) for number in np.unique(piece)):
            places.append(start + own)
            parts.append((train, test[own]))
        start += len(test)
    return Blocks(places, replace(rows, roles=roles_of(parts, len(rows.label))))
