"""Wrap a fitted Weka classifier so that it can be pickled and used as a scikit-learn one."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin

from quintet.data.dataset import Dataset
from quintet.learners import weka
from quintet.learners.learner import Learner


class WekaModel(ClassifierMixin, BaseEstimator):
    """A serialised Weka classifier. Pickles name this class and its attributes: rename neither."""

    serialised_: bytes
    values_: dict[str, list[str]] | None  # None if the inputs are other learners' answers
    positions_: np.ndarray
    declared_: list[str]
    fallback_: int
    jar_: str | None
    classes_: np.ndarray

    @classmethod
    def of(
        cls,
        classifier: Any,
        values: dict[str, list[str]] | None,
        positions: np.ndarray,
        declared: list[str],
        fallback: int,
        jar: str | None,
    ) -> "WekaModel":
        model = cls()
        model.serialised_, model.values_, model.jar_ = weka.serialise(classifier), values, jar
        model.positions_, model.declared_, model.fallback_ = positions, declared, fallback
        model.classes_ = np.arange(len(positions))
        return model

    @classmethod
    def trained(cls, learner: Learner, dataset: Dataset, jar: str | None) -> "WekaModel":
        weka.start(jar)
        declared = dataset.target.cat.categories
        labels = dataset.target.cat.codes.to_numpy()
        values = weka.nominal_values(dataset.plain_features)
        words = [values.get(name, []) for name in dataset.features]
        classifier = weka.build(learner)
        matrix = weka.encode(dataset.features, values)
        table = weka.instances(matrix, words, list(declared), labels, dataset.weights)
        classifier.buildClassifier(table)
        positions = declared.get_indexer(dataset.classes)
        commonest = int(np.bincount(labels).argmax())
        return cls.of(classifier, values, positions, list(declared), commonest, jar)

    def fit(self, features: Any, labels: Any) -> "WekaModel":
        raise TypeError("A WekaModel is already fitted; build another with the `model` target.")

    def _labels_and_probabilities(self, features: Any) -> tuple[np.ndarray, np.ndarray]:
        classifier = weka.deserialise(self.serialised_, self.jar_)
        if self.values_ is None:
            matrix, words = features, [self.declared_] * features.shape[1]
        else:
            matrix = weka.encode(pd.DataFrame(features), self.values_)
            words = [self.values_.get(name, []) for name in features]
        table = weka.instances(matrix, words, self.declared_)
        return weka.restrict_to_classes(
            weka.distributions(classifier, table, self.fallback_)[0], self.positions_
        )

    def predict(self, features: Any) -> np.ndarray:
        return self._labels_and_probabilities(features)[0]

    def predict_proba(self, features: Any) -> np.ndarray:
        return self._labels_and_probabilities(features)[1]
