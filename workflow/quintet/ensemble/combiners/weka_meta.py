"""Fit and run Weka's meta-learners."""

from typing import Any

import numpy as np

from quintet.ensemble.combination import MetaModel
from quintet.learners import weka
from quintet.learners.learner import Learner


class WekaMeta(MetaModel):
    """A fitted Weka meta-learner. Saved models name it and its attributes, so rename neither."""

    def __init__(
        self,
        path: str,
        table: np.ndarray,
        truth: np.ndarray,
        weights: np.ndarray,
        classes: int,
        jar: str | None,
    ) -> None:
        weka.start(jar)
        self.words, self.jar = [str(code) for code in range(classes)], jar
        self.classifier = weka.build(Learner(path, path, "weka"))
        values = [self.words] * table.shape[1]
        self.classifier.buildClassifier(weka.instances(table, values, self.words, truth, weights))

    def __getstate__(self) -> dict[str, Any]:
        packed = isinstance(self.classifier, bytes)
        return vars(self) | ({} if packed else {"classifier": weka.serialise(self.classifier)})

    def class_probabilities(self, table: np.ndarray) -> np.ndarray:
        if isinstance(self.classifier, bytes):  # Java starts on first use, not on loading
            self.classifier = weka.deserialise(self.classifier, self.jar)
        rows, position = np.unique(table, axis=0, return_inverse=True)
        instances = weka.instances(rows, [self.words] * table.shape[1], self.words)
        return np.asarray(weka.distributions(self.classifier, instances, 0)[0][position])
