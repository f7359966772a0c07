"""`quintet fit` as a scikit-learn classifier."""

import sys
from numbers import Integral, Real
from pathlib import Path
from time import monotonic
from typing import Any

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from scipy.sparse import issparse
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data
from threadpoolctl import threadpool_limits

from quintet import estimator_inputs as inputs
from quintet import store
from quintet.analysis.diagnosis import Diagnosis
from quintet.data.dataset import Dataset
from quintet.data.frames import as_frame, is_table
from quintet.errors import QuintetError, about_file, suggest
from quintet.estimator import PoolEstimator
from quintet.fitting import account
from quintet.fitting.fit import Means, fit_dataset
from quintet.measures.api import require
from quintet.metrics import METRICS
from quintet.model.export import as_pipeline, save_model
from quintet.report.model_page import fit_page
from quintet.settings import DEFAULT_FIT_METRIC, Settings
from quintet.study.pools import read_pool


class QuintetClassifier(PoolEstimator):
    """Race the `modern` pool within `time_budget` seconds, and blend its best few learners.

    The parameters are the flags of `quintet fit`. `group` and `time` name columns of `X`, which
    are then no features. `estimators`, a list of (name, classifier), replaces the pool; they are
    given frames of floats and categories. With `n_jobs`, learners run in that many supervised
    processes. `verbose` shows progress.

    After fitting, `members_` and `weights_` describe the vote, `estimate_` has its expected scores
    with intervals, `leaderboard_` each learner's score and times, `left_out_` why learners left
    the race, `held_out_` the results by class, and `card_` what `save` writes as `card.json`.
    """

    def __init__(
        self,
        estimators: list[tuple[str, Any]] | None = None,
        *,
        metric: str = DEFAULT_FIT_METRIC,
        group: str | None = Settings.group,
        time: str | None = Settings.time,
        positive: Any = Settings.positive,
        time_budget: float = Settings.time_budget,
        max_members: int = Settings.max_members,
        prefer: str = Settings.prefer,
        latency_ms: float | None = Settings.latency_ms,
        n_jobs: int | None = None,
        random_state: Any = Settings.seed,
        verbose: bool = False,
    ) -> None:
        self.estimators = estimators
        self.metric = metric
        self.group = group
        self.time = time
        self.positive = positive
        self.time_budget = time_budget
        self.max_members = max_members
        self.prefer = prefer
        self.latency_ms = latency_ms
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan, tags.input_tags.sparse = self.estimators is None, True
        return tags

    @property
    def _reads_columns(self) -> bool:
        return True

    def _settings(self) -> Settings:
        require("metric", self.metric, METRICS)
        if not isinstance(self.time_budget, Real) or not 0 < float(self.time_budget) < np.inf:
            raise QuintetError("time_budget must be a number of seconds above 0.")
        if not isinstance(self.max_members, Integral) or int(self.max_members) < 1:
            raise QuintetError("max_members must be a whole number, at least 1.")
        require("prefer", self.prefer, ("best", "fast"))
        limit = self.latency_ms
        if limit is not None and not (isinstance(limit, Real) and float(limit) > 0):
            raise QuintetError("latency_ms must be a number of milliseconds above 0, or None.")
        seed = self.random_state
        seed = seed if isinstance(seed, Integral) else check_random_state(seed).randint(2**31)
        return Settings.of(self.get_params(deep=False) | {"seed": int(seed)})

    def _untied(self, X: Any, ties: dict[str, Any]) -> Any:
        """`X` without the columns that `group` and `time` name, which go into `ties`."""
        named = {key: name for key in ties if (name := getattr(self, key)) is not None}
        if not named:
            return X
        frame = as_frame(X) if is_table(X) else pd.DataFrame()
        for key, name in named.items():
            if name not in frame:
                raise QuintetError(f"X has no column '{name}' (`{key}`). {suggest(name, frame)}")
            if ties[key] is not None:
                raise QuintetError(f"`{key}` names a column and is also given to fit. Keep one.")
            ties[key] = frame[name]
        return frame.drop(columns=list(named.values()))

    def _dataset(self, X: Any, y: Any, ties: dict[str, Any]) -> tuple[Dataset, np.ndarray]:
        """The table, and for each of its classes the position in `classes_`."""
        target, y = getattr(y, "name", None), validate_data(self, y=y)
        features = self._features(self._untied(X, ties), reset=True)
        check_consistent_length(features, y)
        check_classification_targets(y)
        self.classes_, places = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise QuintetError("Fitting needs more than one class.")
        names, answers = inputs.class_names(self.classes_)
        rows = inputs.unsplit(np.argsort(answers)[places], names, ties["group"], ties["time"])
        labels = pd.Series(pd.Categorical.from_codes(rows.label, names), name=str(target or "y"))
        tied = {
            key: pd.Series(codes, name=getattr(self, key) or key)
            for key in ties
            if (codes := getattr(rows, key)) is not None
        }
        return Dataset(features, labels, names, **tied), answers

    def fit(self, X: Any, y: Any, groups: Any = None, time: Any = None) -> "QuintetClassifier":
        """`groups` and `time` give a value per row, in place of naming columns."""
        started, settings = monotonic(), self._settings()
        dataset, answers = self._dataset(X, y, {"group": groups, "time": time})
        if self.estimators is None:
            pools = [read_pool(name).learners for name in settings.fit_pools]
        else:
            pools = [self._supplied()]
        workers = 0 if self.n_jobs is None else effective_n_jobs(self.n_jobs)
        means = Means(started, workers, stream=sys.stderr if self.verbose else None)
        with about_file("X"), threadpool_limits(1):
            fit = fit_dataset(
                dataset, pools, settings, means, self.columns_, self.classes_[answers]
            )
        self.ensemble_, self._runtime = fit.classifier, fit.served.runtime
        self.card_ = account.fit_card(fit, dataset, self.columns_, "")
        self.members_, self.weights_ = list(fit.weights), np.array(list(fit.weights.values()))
        self.selection_, self.estimate_ = fit.selection, self.card_["estimate"]
        self.leaderboard_ = account.leaderboard(fit)
        self.left_out_ = {name: reason for name, (_, reason) in fit.race.out.items()}
        evidence, places = fit.evidence, map(fit.race.field.index, self.members_)
        self.held_out_ = Diagnosis(
            evidence.truth, fit.prediction, dataset.classes, evidence.positive
        )
        self._member_labels = dict(zip(self.members_, map(evidence.labels_of, places), strict=True))
        return self

    def _answer(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        """By the compiled model, if there is one."""
        if not hasattr(self, "ensemble_"):  # the check takes a good part of one row's time
            check_is_fitted(self, "ensemble_")
        if self._runtime and isinstance(X, dict | pd.DataFrame) and not issparse(X):
            return self._runtime(X)
        return (self._runtime or self.ensemble_).answer(self._features(X))

    def predict(self, X: Any) -> np.ndarray:
        return self._answer(X)[0].astype(self.classes_.dtype, copy=False)

    def predict_proba(self, X: Any) -> np.ndarray:
        return self._answer(X)[1]

    def save(self, folder: store.StrPath) -> None:
        """Write a model folder with its page, for `quintet.load` and `quintet predict`."""
        check_is_fitted(self, "ensemble_")
        folder, compiled = Path(folder), self._runtime.compiled.content if self._runtime else None
        model = as_pipeline(self.columns_, self.ensemble_, self.card_ | {"dataset": folder.name})
        card = save_model(model, folder / "model.pkl", folder / "card.json", compiled=compiled)
        page, _ = fit_page(
            folder.name, card, self.held_out_, self._member_labels, self.leaderboard_
        )
        store.write_text(folder / "report.html", page)
