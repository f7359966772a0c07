"""Dynamic selection: for each row, the learners that did well on the validation rows near it.

OLA is by Woods and others (1997), KNORA by Ko and others (2008), and META-DES by Cruz and others
(2015). The settings and the rules for ties are the defaults of DESlib.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from quintet.ensemble.combination import Prediction, decide
from quintet.ensemble.evidence import Evidence
from quintet.ensemble.jit import kernel

NEIGHBOURS, PROFILE_NEIGHBOURS = 7, 5
_LEVELS = np.linspace(0.1, 1, 10)  # META-DES counts a probability as how many of these it reaches
_ROWS_AT_ONCE, _STRETCH = 64, 64


@kernel
def _least(values: np.ndarray, count: int) -> np.ndarray:
    """Where each row's values are least, in that order. A stretch without news is skipped, which
    the processor finds out for many values at once."""
    found = np.zeros((len(values), count), np.int64)
    for row in range(len(values)):
        least = np.full(count, np.inf, values.dtype)
        for start in range(0, values.shape[1], _STRETCH):
            stretch, bar, news = values[row, start : start + _STRETCH], least[-1], False
            for column in range(len(stretch)):
                news |= stretch[column] < bar
            for column in range(len(stretch) if news else 0):
                value, place = stretch[column], count - 1
                if value < least[place]:
                    while place and value < least[place - 1]:
                        least[place], found[row, place] = least[place - 1], found[row, place - 1]
                        place -= 1
                    least[place], found[row, place] = value, start + column
    return found


def nearest(points: np.ndarray, asked: np.ndarray, count: int) -> np.ndarray:
    """For each row `asked`, so many of the `points`, the nearest first, to single precision."""
    points, asked = points - points.mean(axis=0), asked - points.mean(axis=0)
    right = np.vstack([-points.T, (points**2).sum(axis=1) / 2]).astype(np.float32, order="C")
    left = np.column_stack([asked, np.ones(len(asked))]).astype(np.float32)
    blocks = np.array_split(left, 1 + len(asked) // _ROWS_AT_ONCE)
    return np.vstack([_least(block @ right, min(count, len(points))) for block in blocks])


def _stacked(evidence: Evidence) -> np.ndarray:
    """Of shape (rows, learners, classes)."""
    return np.stack([evidence.probabilities(i) for i in range(len(evidence.labels))], axis=1)


@dataclass(frozen=True)
class CompetenceRegions:
    """The `known` and the `asked` points are the `validation` and the `test` rows' features."""

    validation: Evidence
    test: Evidence
    known: np.ndarray
    asked: np.ndarray

    @cached_property
    def right(self) -> np.ndarray:
        """Of shape (validation rows, learners)."""
        return np.ascontiguousarray((self.validation.labels == self.validation.truth).T)

    @cached_property
    def near(self) -> np.ndarray:
        return nearest(self.known, self.asked, NEIGHBOURS)

    @cached_property
    def given(self) -> np.ndarray:
        return _stacked(self.test)


def ola(regions: CompetenceRegions) -> np.ndarray:
    """The one learner that is right most often nearby."""
    hits = regions.right[regions.near].sum(axis=1)
    return np.asarray(np.arange(hits.shape[1]) == hits.argmax(axis=1)[:, None])


def knora_e(regions: CompetenceRegions) -> np.ndarray:
    """Those that are right on the longest run of the nearest rows."""
    run = np.logical_and.accumulate(regions.right[regions.near], axis=1).sum(axis=1)
    return np.asarray(run == run.max(axis=1, keepdims=True))


def knora_u(regions: CompetenceRegions) -> np.ndarray:
    """A vote for each nearby row that a learner gets right."""
    return np.asarray(regions.right[regions.near].sum(axis=1))


def _meta_features(
    right: np.ndarray, of_truth: np.ndarray, near: np.ndarray, alike: np.ndarray, given: np.ndarray
) -> np.ndarray:
    """Of shape (rows, features, learners), in levels."""
    hits, count = right[near], near.shape[1]
    local = np.digitize(np.arange(count + 1) / count, _LEVELS).astype(np.uint8)[hits.sum(axis=1)]
    sureness = np.digitize(given.max(axis=2), _LEVELS).astype(np.uint8)
    parts = [hits * np.uint8(len(_LEVELS)), of_truth[near], local[:, None]]
    return np.hstack([*parts, right[alike] * np.uint8(len(_LEVELS)), sureness[:, None]])


def meta_des(regions: CompetenceRegions) -> np.ndarray:
    """Those that multinomial naive Bayes expects to be right, from how they did on nearby rows and
    on rows that the pool answered alike."""
    right, given, truth = regions.right, _stacked(regions.validation), regions.validation.truth
    if right.all() or not right.any() or len(truth) <= NEIGHBOURS:
        return np.ones((len(regions.asked), right.shape[1]), bool)
    of_truth = np.digitize(given[np.arange(len(truth)), :, truth], _LEVELS).astype(np.uint8)
    known, asked = (
        (own[:, :, 0] if own.shape[2] == 2 else own.reshape(len(own), -1)).astype(float)
        for own in (given, regions.given)
    )
    near = nearest(regions.known, regions.known, NEIGHBOURS + 1)[:, 1:]
    alike = nearest(known, known, PROFILE_NEIGHBOURS + 1)[:, 1:]
    features = _meta_features(right, of_truth, near, alike, given)
    when_right = (features * right[:, None]).sum(axis=(0, 2))
    counts = 1.0 + np.array([features.sum(axis=(0, 2)) - when_right, when_right])
    slopes = np.diff(np.log(counts / counts.sum(axis=1, keepdims=True)), axis=0)[0]
    alike = nearest(known, asked, PROFILE_NEIGHBOURS)
    features = _meta_features(right, of_truth, regions.near, alike, regions.given)
    return np.asarray(slopes @ features + np.log(right.mean() / (1 - right.mean())) > 0)


def vote_by_row(
    choose: Callable[[CompetenceRegions], np.ndarray], regions: CompetenceRegions, soft: bool
) -> Prediction:
    """`choose` gives each row's weights of the learners. If it gives none, all have a vote."""
    weights, test = choose(regions).astype(np.float32), regions.test
    weights[~weights.any(axis=1)] = 1
    given = regions.given if soft else np.eye(test.classes, dtype=np.float32)[test.labels.T]
    return decide((weights[:, None] @ given)[:, 0] / weights.sum(axis=1, keepdims=True))
