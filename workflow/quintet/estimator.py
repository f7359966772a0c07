"""Ensemble selection as a scikit-learn classifier."""

import warnings
from dataclasses import replace
from time import process_time
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing, check_random_state
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from quintet.combiners.registry import COMBINERS
from quintet.data.folds import stratified
from quintet.errors import QuintetError, brief
from quintet.evidence import METRICS, Evidence
from quintet.learners import scikit
from quintet.measures.api import require
from quintet.model.assemble import assemble, tidier
from quintet.selection.costs import ensemble_cost
from quintet.selection.procedure import for_combiners, meta_options, options_from
from quintet.selection.registry import SELECTORS
from quintet.study.pools import read_pool


class EnsembleSelector(ClassifierMixin, BaseEstimator):
    """Cross-validate a pool, select a few of its learners, refit them and combine them.

    `estimators` is a list of (name, classifier); None means the built-in `sklearn` pool, which
    also takes missing values, and frames with text columns. `cv` is the number of folds. The
    other parameters are the config keys of the same names. Learners run in this process, with
    no time limit; one that raises is left out.

    After fitting, `members_` names the members, `selection_` has their score, `cost_` is their
    cost in CPU seconds, `left_out_` gives each failure's reason, and `ensemble_` is the result.
    """

    def __init__(
        self,
        estimators: list[tuple[str, Any]] | None = None,
        *,
        selector: str = "peak",
        combiner: str = "soft_vote",
        size: int = 5,
        cv: int = 3,
        metric: str = "accuracy",
        alpha: float = 0.5,
        k: int = 1000,
        budget: float | None = None,
        cost_members: str = "slowest",
        random_state: Any = 1,
    ) -> None:
        self.estimators = estimators
        self.selector = selector
        self.combiner = combiner
        self.size = size
        self.cv = cv
        self.metric = metric
        self.alpha = alpha
        self.k = k
        self.budget = budget
        self.cost_members = cost_members
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.estimators is None
        tags.non_deterministic = self.selector in SELECTORS and SELECTORS[self.selector].needs_cost
        return tags

    def _checked(self, X: Any, y: Any = "no_validation", reset: bool = False) -> Any:
        """Frames stay frames, with their text; anything else must be numbers."""
        framed = isinstance(X, pd.DataFrame)
        finite = False if framed else "allow-nan" if self.estimators is None else True
        checked = validate_data(
            self,
            X.astype(object) if framed else X,
            y,
            reset=reset,
            dtype=None if framed else "numeric",
            ensure_all_finite=finite,
            **({"ensure_min_samples": 2} if reset else {}),
        )
        array, y = checked if reset else (checked, None)
        features = X if framed else array
        if self.estimators is None:
            features = pd.DataFrame(features).rename(columns=str)
            if reset:
                self._tidier = tidier(features)
            features = self._tidier.transform(features)
        return features, y

    def _pool(self, features: Any, classes: int, seed: int) -> dict[str, Any]:
        if self.estimators is not None:
            if len(dict(self.estimators)) < len(self.estimators):
                raise QuintetError("Two estimators have the same name. Rename one.")
            return {name: scikit.seeded(clone(model), seed) for name, model in self.estimators}
        pool = {}
        for learner in read_pool("sklearn").learners:
            if reason := learner.refusal(len(features), classes):
                self.left_out_[learner.name] = reason
            else:
                prepare = scikit.preprocessor(learner.input, features)
                pool[learner.name] = Pipeline(
                    [("prepare", prepare), ("learner", scikit.build(learner, seed))]
                )
        return pool

    def fit(self, X: Any, y: Any) -> "EnsembleSelector":
        require("combiner", self.combiner, COMBINERS)
        require("selector", self.selector, SELECTORS)
        require("metric", self.metric, METRICS)
        features, y = self._checked(X, y, reset=True)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2 or self.cv < 2:
            raise QuintetError("Selection needs more than one class, and cv of at least 2.")
        seed = int(check_random_state(self.random_state).randint(2**31))
        settings = self.get_params(deep=False) | {"seed": seed, "shortlist": 3}
        self.left_out_: dict[str, str] = {}
        pool = self._pool(features, len(self.classes_), seed)
        with warnings.catch_warnings(action="ignore"):
            evidence = _cross_validate(
                pool, features, codes, stratified(codes, self.cv, seed), self.left_out_
            )
            names = [name for name in pool if name not in self.left_out_]
            if len(names) < self.size:
                raise QuintetError(
                    f"Only {len(names)} learner(s) ran, fewer than the size of {self.size}. "
                    f"Left out: {self.left_out_}"
                )
            evidence = replace(evidence, metric=self.metric)
            ranked = for_combiners(
                self.selector, [self.combiner], evidence, options_from(settings), settings
            )
            self.selection_ = ranked[self.combiner][0]
            members = list(self.selection_.members)
            fitted = {i: pool[names[i]].fit(features, codes) for i in sorted({*members})}
            self.ensemble_ = assemble(
                fitted,
                names,
                members,
                self.combiner,
                evidence,
                meta_options(settings),
                features,
                codes,
            )
        self.members_ = [names[i] for i in members]
        self.cost_ = ensemble_cost(evidence.seconds, members, self.cost_members)
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "ensemble_")
        return np.asarray(self.classes_[self.ensemble_.predict(self._checked(X)[0])])

    @available_if(lambda self: self.combiner != "vote")
    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "ensemble_")
        return np.asarray(self.ensemble_.predict_proba(self._checked(X)[0]))


def _cross_validate(
    pool: dict[str, Any], features: Any, codes: np.ndarray, fold: np.ndarray, failed: dict[str, str]
) -> Evidence:
    """Out-of-fold evidence of the learners that run; the others are added to `failed`."""
    classes = int(codes.max()) + 1
    labels, chances, seconds = [], [], []
    for name, template in pool.items():
        predicted, spent = np.zeros_like(codes), []
        probabilities = np.zeros((len(codes), classes), np.float32)
        try:
            for out in (fold == number for number in np.unique(fold)):
                seen, known = np.unique(codes[~out], return_inverse=True)
                held_out, start = _safe_indexing(features, out), process_time()
                model = clone(template).fit(_safe_indexing(features, ~out), known)
                predicted[out] = seen[model.predict(held_out)]
                spent.append(process_time() - start)
                given = scikit.aligned_probabilities(model, held_out, predicted[out], seen, classes)
                probabilities[out] = np.eye(classes)[predicted[out]] if given is None else given
        except Exception as error:
            failed[name] = brief(error)
        else:
            labels.append(predicted)
            chances.append(probabilities)
            seconds.append(np.median(spent))
    return Evidence(np.array(labels), codes, classes, chances.__getitem__, np.array(seconds))
