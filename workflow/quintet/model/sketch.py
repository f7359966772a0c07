"""A sketch of the training rows, which tells what share of a file they are but not which ones.

Each distinct row adds or subtracts one in a single counter, and several rows share each counter.
Two sketches then agree as far as their rows are the same (Charikar and others' count sketch).
"""

import base64
import zlib
from typing import NamedTuple

import numpy as np
import pandas as pd

from quintet.data.checks.privacy import FEWEST_SHARING

_MOST_COUNTERS = 20_000
_DROPPED_BITS = 12  # of a number, in which two programs' readings of it may differ
_DOUBT = 6.0  # in log likelihood


class TrainingOverlap(NamedTuple):
    """The share of some distinct rows that were in training, with its 95% interval."""

    share: float
    low: float
    high: float


def _mixed(keys: np.ndarray) -> np.ndarray:
    """The last step of SplitMix64."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        keys = (keys ^ (keys >> np.uint64(shift))) * np.uint64(factor)
    return keys ^ (keys >> np.uint64(31))


def _keys(features: pd.DataFrame) -> np.ndarray:
    keys = np.zeros(len(features), np.uint64)
    for _, column in features.items():
        if column.dtype == float:
            bits = (column.fillna(np.inf).to_numpy() + 0.0).view(np.uint64)
            own = (bits + np.uint64(2 ** (_DROPPED_BITS - 1))) >> np.uint64(_DROPPED_BITS)
        else:
            words = (word.encode(errors="replace") for word in column.cat.categories)
            own = np.array([*map(zlib.crc32, words), 0], np.uint64)[column.cat.codes]
        keys = _mixed(keys + own + np.uint64(1))
    return keys


def _entries(keys: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's counter, and what it adds there."""
    places, signs = np.divmod(keys >> np.uint64(1), np.uint64(2))
    return places.astype(np.int64) % count, 2.0 * signs - 1


def _counters(features: pd.DataFrame, count: int) -> np.ndarray:
    places, signs = _entries(pd.unique(_keys(features)), count)
    return np.bincount(places, signs, count)


def _decoded(stored: str) -> np.ndarray:
    return np.frombuffer(base64.b64decode(stored), np.int8).astype(float)


def sketch(features: pd.DataFrame) -> str:
    """Of a typed table, as text for its model's card."""
    distinct = np.count_nonzero(~features.duplicated())
    counters = _counters(features, int(np.clip(distinct // FEWEST_SHARING, 1, _MOST_COUNTERS)))
    return base64.b64encode(counters.clip(-127, 127).astype(np.int8).tobytes()).decode()


def seen_share(stored: str, features: pd.DataFrame) -> TrainingOverlap:
    """The slope of the stored counters on those of these rows."""
    theirs = _decoded(stored)
    ours = _counters(features, len(theirs))
    if len(theirs) < 4 or not (size := ours @ ours):
        return TrainingOverlap(0.5, 0, 1)
    share = theirs @ ours / size
    margin = 2 * np.sqrt(((theirs - share * ours) ** 2).sum() / (len(theirs) - 1) / size)
    return TrainingOverlap(*np.clip([share, share - margin, share + margin], 0, 1).tolist())


def seen_stretch(stored: str, features: pd.DataFrame) -> slice:
    """Consecutive rows that were in training, as when new rows were added to the training file.

    A row's counter leans its way by one if it was, which many rows together show. The stretch
    takes in the doubtful rows at its ends, and is empty if there is no clear one.
    """
    theirs, keys = _decoded(stored), _keys(features)
    places, signs = _entries(keys, len(theirs))
    evidence = (signs * theirs[places] - 0.5) / max(1, (theirs**2).mean())
    total = np.r_[0, np.where(pd.Series(keys).duplicated(), 0, evidence).cumsum()]
    ending, starting = (
        total - np.minimum.accumulate(total),
        np.maximum.accumulate(total[::-1])[::-1] - total,
    )
    if (best := ending.max()) < _DOUBT + np.log(len(total)):
        return slice(0, 0)
    first, last = (np.flatnonzero(own >= best - _DOUBT) for own in (starting, ending))
    return slice(int(first[0]), int(last[-1]))
