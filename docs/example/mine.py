"""One of each kind of method. `config.yaml` beside this file names them."""

import numpy as np

import quintet


def surest(evidence: quintet.Evidence, size: int) -> list[int]:
    """A selector: the learners that give the true class the most probability."""
    rows, learners = np.arange(len(evidence.truth)), range(len(evidence.labels))
    given = [evidence.probabilities(i)[rows, evidence.truth].mean() for i in learners]
    return sorted(learners, key=lambda i: -given[i])[:size]


@quintet.measure(best="lowest")
def same_mistake(a: np.ndarray, b: np.ndarray, truth: np.ndarray) -> float:
    """A pairwise measure: how often two learners give the same wrong answer."""
    return float(((a == b) & (a != truth)).mean())


def median(probabilities: np.ndarray) -> np.ndarray:
    """A combiner: from (members, rows, classes) to (rows, classes)."""
    return np.median(probabilities, axis=0)


@quintet.metric(best="highest")
def worst_recall(truth: np.ndarray, labels: np.ndarray, probabilities: np.ndarray) -> float:
    """A metric: the recall of the class that fares worst."""
    return min(float((labels[truth == code] == code).mean()) for code in np.unique(truth))
