"""Ensemble selection as a scikit-learn classifier."""

import warnings
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state, get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from quintet.automl import inputs
from quintet.data.columns.frames import as_frame, is_table
from quintet.data.columns.record import Columns
from quintet.data.positive import positive_class
from quintet.data.splits.roles import Split, Splits, in_time_order
from quintet.ensemble.combination import Ensemble, is_soft
from quintet.ensemble.combiners.registry import COMBINERS
from quintet.ensemble.evidence import Evidence
from quintet.ensemble.metrics import METRICS
from quintet.ensemble.procedure import make_ensemble
from quintet.ensemble.selectors.costs import ensemble_cost
from quintet.ensemble.selectors.registry import SELECTORS
from quintet.errors import QuintetError
from quintet.learners.in_process import cross_validate
from quintet.learners.outcome import Outcome
from quintet.learners.pools import read_pool
from quintet.learners.scikit import ScikitEngine
from quintet.learners.spec import Learner, Supplied
from quintet.model.classifier import EnsembleClassifier
from quintet.plugins import require
from quintet.settings import DEFAULT_MODEL_SELECTOR, Settings


class PoolEstimator(ClassifierMixin, BaseEstimator):
    """What the estimators share: named `estimators`, reading `X`, and a fitted `ensemble_`."""

    estimators: list[tuple[str, Any]] | None
    accept_shift: bool
    classes_: np.ndarray
    columns_: Columns
    ensemble_: EnsembleClassifier

    def __setstate__(self, state: dict[str, Any]) -> None:
        """One of an earlier format lacks some parameters, and has another class of reader."""
        earlier = {"columns_": state["_tidier"]} if "_tidier" in state else {}
        if hasattr(columns := state.get("columns_"), "features") and type(columns) is not Columns:
            state = state | {"columns_": Columns(**vars(columns))}
        super().__setstate__(vars(type(self)()) | earlier | state)

    @property
    def _named(self) -> dict[str, Any]:
        """Nothing if `estimators` is no list of pairs, which only `fit` may object to."""
        try:
            return {name: model for name, model in self.estimators or []}  # noqa: C416
        except (TypeError, ValueError):
            return {}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        params, nested = super().get_params(deep), self._named if deep else {}
        for name, model in nested.items():
            own = model.get_params() if hasattr(model, "get_params") else {}
            params = {name: model, **{f"{name}__{k}": v for k, v in own.items()}, **params}
        return dict(params)

    def set_params(self, **params: Any) -> Self:
        if "estimators" in params:
            self.estimators = params.pop("estimators")
        if replaced := (params.keys() & self._named) - self.get_params(deep=False).keys():
            changes = {name: params.pop(name) for name in replaced}
            self.estimators = list((self._named | changes).items())
        super().set_params(**params)
        return self

    @property
    def _reads_columns(self) -> bool:
        """Whether `X` is read as a file would be, or else handed on as it is."""
        return self.estimators is None

    def _supplied(self) -> list[Learner]:
        if len(dict(self.estimators or [])) < len(self.estimators or []):
            raise QuintetError("Two estimators have the same name. Rename one.")
        return [Supplied(name, "", input="raw", template=m) for name, m in self.estimators or []]

    def _checked(self, X: Any, reset: bool) -> Any:
        """Tables keep their text; anything else must be numbers."""
        if is_table(X):
            X = X if isinstance(X, pd.DataFrame) else as_frame(X)
            return validate_data(self, X, reset=reset, skip_check_array=True)
        finite, fewest = "allow-nan" if self._reads_columns else True, 2 if reset else 1
        checks = {"ensure_all_finite": finite, "ensure_min_samples": fewest}
        return validate_data(self, X, reset=reset, accept_sparse="csr", **checks)

    def _labelled(self, y: Any, groups: Any, time: Any) -> tuple[Splits, np.ndarray]:
        """Sets `classes_`. Gives the rows, and for each of their classes its position in that."""
        y = validate_data(self, y=inputs.checked_labels(y))
        check_classification_targets(y)
        self.classes_, places = np.unique(y, return_inverse=True)
        names, answers = inputs.class_names(self.classes_)
        return inputs.unsplit(np.argsort(answers)[places], names, groups, time), answers

    def _features(self, X: Any) -> Any:
        """Of new rows."""
        if not self._reads_columns:
            return self._checked(X, reset=False)
        if not is_table(X):
            names = getattr(self, "feature_names_in_", None)
            X = pd.DataFrame(inputs.dense(self._checked(X, reset=False)), columns=names)
        if not isinstance(self.columns_, Columns):  # of format 1
            return self.columns_.transform(as_frame(X))
        return self.columns_.read_table(X, self.accept_shift)


class EnsembleSelector(PoolEstimator):
    """Cross-validate a pool, select a few of its learners, refit them and combine them.

    Learners have no time limit, and one that raises an error is left out.

    Args:
        estimators: A list of (name, classifier), whose parameters are `<name>__<parameter>`. None
            means the built-in `sklearn` pool, which reads a frame as the command reads a file.
        selector: How the members are chosen.
        combiner: How their predictions are combined.
        size: The number of members.
        cv: A number of folds, a splitter or a list of splits.
        metric: The score by which the members are chosen.
        alpha: The weight of accuracy against diversity, for `comp_df` and `comp_cod`.
        k: The length of the short list, for `sorted`.
        budget: The most that the ensemble may cost in CPU seconds, for the selector `budget`.
        cost_members: Whether an ensemble costs as much as its "slowest" member, or their "sum".
        random_state: The seed for the splits and the learners.
        positive: The class of interest. By default it is the rarer of two.
        fit_threshold: Whether to fit the decision threshold. By default the metric decides.
        n_jobs: How many processes train the learners.
        accept_shift: Whether the built-in pool answers rows that plainly do not fit those of
            training.

    Attributes:
        members_: The names of the chosen learners.
        selection_: Their positions, and their score by the selector.
        cost_: Their cost in CPU seconds.
        left_out_: Why each learner that failed was left out.
        leaderboard_: Each learner's cross-validated score and times.
        ensemble_: The fitted ensemble.
    """

    def __init__(
        self,
        estimators: list[tuple[str, Any]] | None = None,
        *,
        selector: str = DEFAULT_MODEL_SELECTOR,
        combiner: str = Settings.model_combiner,
        size: int = Settings.size,
        cv: Any = Settings.inner_folds,
        metric: str = Settings.metric,
        alpha: float = Settings.alpha,
        k: int = Settings.k,
        budget: float | None = Settings.budget,
        cost_members: str = Settings.cost_members,
        random_state: Any = Settings.seed,
        positive: Any = Settings.positive,
        fit_threshold: bool | None = Settings.fit_threshold,
        n_jobs: int | None = None,
        accept_shift: bool = False,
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
        self.positive = positive
        self.fit_threshold = fit_threshold
        self.n_jobs = n_jobs
        self.accept_shift = accept_shift

    def __sklearn_tags__(self) -> Any:
        tags, built_in = super().__sklearn_tags__(), self.estimators is None
        tagged = [model for model in self._named.values() if isinstance(model, BaseEstimator)]
        taking_sparse = sum(get_tags(model).input_tags.sparse for model in tagged)
        tags.input_tags.allow_nan = built_in
        tags.input_tags.sparse = built_in or (bool(tagged) and taking_sparse >= self.size)
        tags.non_deterministic = self.selector in SELECTORS and SELECTORS[self.selector].needs_cost
        return tags

    def _pool(self, rows: int) -> list[Learner]:
        """The learners to try. Those that the table is too large for go to `left_out_`."""
        if self.estimators is not None:
            return self._supplied()
        learners = read_pool("sklearn").learners
        reasons = {one.name: one.refusal(rows, len(self.classes_)) for one in learners}
        self.left_out_ |= {name: reason for name, reason in reasons.items() if reason}
        return [learner for learner in learners if not reasons[learner.name]]

    def _settings(self) -> Settings:
        require("combiner", self.combiner, COMBINERS)
        require("selector", self.selector, SELECTORS)
        require("metric", self.metric, METRICS)
        return replace(
            Settings.of(self.get_params(deep=False)),
            model_selector=self.selector,
            model_combiner=self.combiner,
            seed=int(check_random_state(self.random_state).randint(2**31)),
        )

    def fit(
        self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None, time: Any = None
    ) -> "EnsembleSelector":
        """Choose and train the ensemble on the table `X` and its labels `y`.

        Rows with the same value in `groups` stay on one side of every split. With a `time` for
        each row, splits train on the past. A learner that takes no `sample_weight` is left out.
        """
        settings = self._settings()
        rows, answers = self._labelled(y, groups, time)
        features, names = self._checked(X, reset=True), rows.classes
        check_consistent_length(features, rows.label)
        weights = inputs.checked_weights(sample_weight, rows.label)
        used = np.arange(len(rows.label)) if weights is None else np.flatnonzero(weights)
        if len(np.unique(rows.label[used])) < 2:
            raise QuintetError("Selection needs more than one class.")
        if self._reads_columns:
            dataset, about = inputs.read_table(features, rows)
            features, self.columns_ = (
                dataset.features,
                Columns.of(dataset.features, about["habits"]),
            )
            for caveat in about["warnings"]:
                warnings.warn(caveat, stacklevel=2)
        splits = inputs.cv_splits(self.cv, rows, used, settings.seed, features, groups)
        engine = ScikitEngine(
            features, rows.label, len(names), settings.seed, names, weights, rows.constrained
        )
        self.left_out_: dict[str, str] = {}
        pool = self._pool(len(used))
        outcomes, failures = cross_validate(engine, pool, splits, self.n_jobs)
        self.left_out_ |= failures
        if len(outcomes) < (size := 1 if self.selector in ("single", "blend") else self.size):
            raise QuintetError(
                f"Only {len(outcomes)} learner(s) ran, fewer than the size of {size}. "
                f"Left out: {self.left_out_}"
            )
        ran = [learner for learner in pool if learner.name in outcomes]
        evidence = _evidence(list(outcomes.values()), rows, splits, weights, settings)
        self.selection_, ensemble = make_ensemble(evidence, settings)
        used = in_time_order(used, rows.time)
        with warnings.catch_warnings(action="ignore"):
            members = {i: engine.member(ran[i], used) for i in ensemble.members}
        self.ensemble_ = EnsembleClassifier(ensemble, members, answers)
        self.members_ = [ran[i].name for i in self.selection_.members]
        self.cost_ = ensemble_cost(evidence.seconds, ensemble.members, self.cost_members)
        self.leaderboard_ = _leaderboard(outcomes, evidence, ensemble)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The predicted label of each row."""
        check_is_fitted(self, "ensemble_")
        return np.asarray(self.classes_[self.ensemble_.predict(self._features(X))])

    def predict_proba(self, X: Any) -> np.ndarray:
        """Probabilities of shape (rows, classes), in the order of `classes_`."""
        check_is_fitted(self, "ensemble_")
        return np.asarray(self.ensemble_.predict_proba(self._features(X)))


def _evidence(
    outcomes: list[list[Outcome]],
    rows: Splits,
    splits: list[Split],
    weights: np.ndarray | None,
    settings: Settings,
) -> Evidence:
    """Every held-out prediction, in the order of the rows, as a study's `out_of_fold` has them."""
    tested = np.concatenate([test for _, test in splits])
    order = np.argsort(tested, kind="stable")
    tested, soft = tested[order], is_soft(settings.model_combiner)

    def load(learner: int) -> np.ndarray | None:
        blocks = [fit.probabilities for fit in outcomes[learner] if fit.probabilities is not None]
        return np.concatenate(blocks)[order] if len(blocks) == len(splits) else None

    return Evidence(
        np.array([np.concatenate([fit.labels for fit in own])[order] for own in outcomes]),
        rows.label[tested],
        len(rows.classes),
        load,
        np.median(
            [[f.fit_seconds + f.answering_seconds(soft) for f in own] for own in outcomes], 1
        ),
        settings.metric,
        groups=rows.units(tested),
        sample_weight=None if weights is None else weights[tested],
        positive=positive_class(settings.positive, rows.label, rows.classes, weights),
        fit_threshold=settings.fit_threshold,
    )


def _leaderboard(
    outcomes: dict[str, list[Outcome]], evidence: Evidence, ensemble: Ensemble
) -> pd.DataFrame:
    """Best first. Times are medians over the splits, and `weight` is the share of the votes."""
    times = {
        key: [np.median([getattr(outcome, key) for outcome in own]) for own in outcomes.values()]
        for key in ("fit_seconds", "predict_seconds")
    }
    scores = {"learner": list(outcomes), "score": evidence.scorer.sign * evidence.merits}
    weights = np.bincount(ensemble.members, ensemble.weights, len(outcomes))
    table = pd.DataFrame(scores | times | {"weight": weights / weights.sum()})
    return table.iloc[np.argsort(-evidence.merits, kind="stable")].reset_index(drop=True)
