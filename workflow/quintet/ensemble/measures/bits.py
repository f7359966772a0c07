"""Pack predictions as bit sets, with 64 examples to a word."""

from typing import NamedTuple

import numpy as np


class PackedLabels(NamedTuple):
    """A pool's predictions as bit sets, with the examples grouped by weight.

    Each group is padded to whole words. On a padding bit every learner is right and the truth is
    class 0, so no vote is lost there.
    """

    right: np.ndarray  # (learners, words): predicted the truth
    planes: np.ndarray  # (learners, label bits, words): the predicted label in binary
    earlier: np.ndarray  # (learners, words): predicted a label that beats the truth in a tie
    first: np.ndarray  # (words,): the truth is class 0, which wins every tie
    weight: np.ndarray  # (words,): of each example in the word
    padding: int


def pack(labels: np.ndarray, truth: np.ndarray, weights: np.ndarray | None = None) -> PackedLabels:
    """Pack class codes of shape (learners, examples). `weights` are whole numbers."""
    weights = np.ones(len(truth), np.int64) if weights is None else weights
    values, counts = np.unique(weights, return_counts=True)
    words = -(-counts // 64)
    slots = np.empty(len(truth), np.intp)
    offsets = 64 * (words.cumsum() - words) - (counts.cumsum() - counts)
    slots[np.argsort(weights, kind="stable")] = np.arange(len(truth)) + offsets.repeat(counts)
    highest = int(max(labels.max(), truth.max()))
    narrowest = np.min_scalar_type(-highest - 1)
    padded = np.zeros((len(labels) + 1, 64 * words.sum()), narrowest)
    padded[:-1, slots], padded[-1, slots] = labels.astype(narrowest, copy=False), truth
    votes, truths = padded[:-1], padded[-1]

    def bits(flags: np.ndarray) -> np.ndarray:
        return np.packbits(flags, axis=-1, bitorder="little").view(np.uint64)

    depth = max(1, highest.bit_length())
    planes = np.stack([bits(votes & (1 << bit) != 0) for bit in range(depth)], axis=1)
    weight = values.repeat(words).astype(np.int64)
    padding = len(truths) - len(truth)
    return PackedLabels(
        bits(votes == truths), planes, bits(votes < truths), bits(truths == 0), weight, padding
    )
