"""The checkerboard study's scoring against DESlib per pair: `python benchmarks/measures.py`."""

from math import comb

import numpy as np
from deslib.util import diversity as deslib

from common import peak_megabytes, save, seconds, simulated_pool, speed_up
from quintet.pipeline.config import resolve
from quintet.study.coverage.checkerboard import random_ensembles, score_ensembles

SAMPLE = 300
MEASURES = (
    deslib.Q_statistic,
    deslib.correlation_coefficient,
    deslib.disagreement_measure,
    deslib.double_fault,
)


def deslib_pairs(labels: np.ndarray, truth: np.ndarray) -> None:
    """Only DESlib's four measures, and only on all rows."""
    for i in range(SAMPLE):
        for measure in MEASURES:
            measure(truth, labels[i], labels[i + 1])


def main() -> None:
    design = resolve({}).config["checkerboard"]
    labels, truth = simulated_pool(design["classifiers"], 340, 2)
    groups = random_ensembles(len(labels), design["ensembles"], design["sizes"], 1)
    score_ensembles(labels[:5], truth, [np.arange(3)[None]])  # compile
    ours = seconds(lambda: score_ensembles(labels, truth, groups))
    per_pair = seconds(lambda: deslib_pairs(labels, truth)) / SAMPLE
    pairs = sum(len(group) * comb(group.shape[1], 2) for group in groups)
    row = speed_up("30,000 ensembles, all measures and row sets", per_pair * pairs, ours, 500)
    save("measures", [row | {"megabytes": peak_megabytes()}])


if __name__ == "__main__":
    main()
