"""Sketch the training rows, to tell what share of a file they are but not which ones.

Each distinct row adds or subtracts one in a single counter, and several rows share each counter.
Two sketches then agree as far as their rows are the same (Charikar and others' count sketch).
"""

import base64
import zlib
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy

from quintet.data.checks.privacy import FEWEST_SHARING

# These were chosen by judgement.
_MOST_COUNTERS = 20_000  # trades precision against the size of the card
_DROPPED_BITS = 12  # a number's last bits, in which two programs' readings of it may differ
_EVIDENCE_MARGIN = 6.0  # the log likelihood that counts as clear evidence


class TrainingOverlap(NamedTuple):
    """The share of some distinct rows that were in training, with its 95% interval."""

    share: float
    low: float
    high: float


def _scramble(keys: np.ndarray) -> np.ndarray:
    """Scramble keys by the last step of SplitMix64."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        keys = (keys ^ (keys >> np.uint64(shift))) * np.uint64(factor)
    return keys ^ (keys >> np.uint64(31))


def _row_keys(features: pd.DataFrame) -> np.ndarray:
    keys = np.zeros(len(features), np.uint64)
    for _, column in features.items():
        if column.dtype == float:
            bits = (column.fillna(np.inf).to_numpy() + 0.0).view(np.uint64)
            cell_keys = (bits + np.uint64(2 ** (_DROPPED_BITS - 1))) >> np.uint64(_DROPPED_BITS)
        else:
            words = (word.encode(errors="replace") for word in column.cat.categories)
            cell_keys = np.array([*map(zlib.crc32, words), 0], np.uint64)[column.cat.codes]
        keys = _scramble(keys + cell_keys + np.uint64(1))
    return keys


def _positions_and_signs(keys: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Give each row's counter, and the sign that it adds there."""
    positions, signs = np.divmod(keys >> np.uint64(1), np.uint64(2))
    return positions.astype(np.int64) % count, 2.0 * signs - 1


def _counters(features: pd.DataFrame, count: int) -> np.ndarray:
    positions, signs = _positions_and_signs(pd.unique(_row_keys(features)), count)
    return np.bincount(positions, signs, count)


def _decode_counters(encoded: str) -> np.ndarray:
    return np.frombuffer(base64.b64decode(encoded), np.int8).astype(float)


def sketch(features: pd.DataFrame) -> str:
    """Sketch a typed table, as text for its model's card."""
    distinct = np.count_nonzero(~features.duplicated())
    counters = _counters(features, int(np.clip(distinct // FEWEST_SHARING, 1, _MOST_COUNTERS)))
    return base64.b64encode(counters.clip(-127, 127).astype(np.int8).tobytes()).decode()


def coincidence(features: pd.DataFrame, groups: pd.Series | None) -> float:
    """Estimate the share of new rows that will equal a training row by chance.

    It is the share of the training rows that have an equal in another group (Good and Turing).
    """
    keys = pd.Series(_row_keys(features))
    distinct_groups = (
        keys.groupby(keys).transform("size")
        if groups is None
        else groups.reset_index(drop=True).groupby(keys).transform("nunique")
    )
    return float((distinct_groups > 1).mean())


def seen_share(
    training_sketch: str, features: pd.DataFrame, coincidence: float = 0
) -> TrainingOverlap:
    """Estimate the share of rows seen in training, by regressing its counters on the rows'.

    The share that equals a training row by `coincidence` is taken off.
    """
    training = _decode_counters(training_sketch)
    new = _counters(features, len(training))
    if len(training) < 4 or coincidence == 1 or not (size := new @ new):
        return TrainingOverlap(0.5, 0, 1)
    share = training @ new / size
    variance = ((training - share * new) ** 2).sum() / (len(training) - 1) / size
    variance += coincidence * (1 - coincidence) * (1 / size + 2 / (training @ training or 1))
    margin = scipy.special.stdtrit(len(training) - 1, 0.975) * np.sqrt(variance)
    ends = share + margin * np.array([0, -1, 1])
    return TrainingOverlap(*np.clip((ends - coincidence) / (1 - coincidence), 0, 1).tolist())


def seen_stretch(training_sketch: str, features: pd.DataFrame, coincidence: float = 0) -> slice:
    """Find consecutive rows that were in training, as when rows were added to the training file.

    A row's counter leans its way by one if it was, which many rows together show. The stretch
    takes in the doubtful rows at its ends, and is empty if there is no clear one.
    """
    counters, keys = _decode_counters(training_sketch), _row_keys(features)
    positions, signs = _positions_and_signs(keys, len(counters))
    evidence = signs * counters[positions] - (1 + coincidence) / 2
    evidence *= (1 - coincidence) / max(1, (counters**2).mean())
    total = np.r_[0, np.where(pd.Series(keys).duplicated(), 0, evidence).cumsum()]
    ending = total - np.minimum.accumulate(total)
    starting = np.maximum.accumulate(total[::-1])[::-1] - total
    if (best := ending.max()) < _EVIDENCE_MARGIN + np.log(len(total)):
        return slice(0, 0)
    first, last = (np.flatnonzero(sums >= best - _EVIDENCE_MARGIN) for sums in (starting, ending))
    return slice(int(first[0]), int(last[-1]))
