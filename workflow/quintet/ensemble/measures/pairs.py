"""Count the diversity space of every pair of learners: Table 1 of the selection paper."""

from dataclasses import dataclass

import numpy as np

from quintet.ensemble.jit import kernel, popcount
from quintet.ensemble.measures.bits import PackedLabels


@dataclass(frozen=True)
class Pairs:
    """Counts of examples, each of shape (learners, learners). In `n10` the row is the right one."""

    n11: np.ndarray
    n10: np.ndarray
    n00_same: np.ndarray
    n00_different: np.ndarray

    @property
    def n01(self) -> np.ndarray:
        return self.n10.T

    @property
    def n(self) -> int:
        return int(self.n11[0, 0] + self.n00_same[0, 0])

    def count(self, measure: str) -> np.ndarray:
        """Return the numerator of DF, DM, H or COD (equations 1 to 4). The denominator is `n`."""
        n00, split = self.n00_same + self.n00_different, self.n10 + self.n01
        return {
            "df": n00,
            "dm": split,
            "h": self.n11 + n00 - split,
            "cod": split + self.n00_different,
        }[measure]


@kernel
def _agreements(right: np.ndarray, planes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    learners, depth, words = planes.shape
    both_right = np.zeros((learners, learners), np.int64)
    same_label = np.zeros((learners, learners), np.int64)
    for i in range(learners):
        for j in range(i + 1):
            both = same = 0
            for w in range(words):
                differ = np.uint64(0)
                for b in range(depth):
                    differ |= planes[i, b, w] ^ planes[j, b, w]
                both += popcount(right[i, w] & right[j, w])
                same += popcount(~differ)
            both_right[i, j] = both_right[j, i] = both
            same_label[i, j] = same_label[j, i] = same
    return both_right, same_label


def count_pairs(packed: PackedLabels) -> Pairs:
    n11, same = (table - packed.padding for table in _agreements(packed.right, packed.planes))
    n10 = n11.diagonal()[:, None] - n11
    return Pairs(n11, n10, same - n11, same[0, 0] - same - n10 - n10.T)


@kernel
def pair_sums(table: np.ndarray, ensembles: np.ndarray) -> np.ndarray:
    """Sum `table` over the pairs of members in each row of `ensembles`."""
    sums = np.zeros(len(ensembles), np.int64)
    for row in range(len(ensembles)):
        for a in range(ensembles.shape[1]):
            for b in range(a):
                sums[row] += table[ensembles[row, a], ensembles[row, b]]
    return sums
