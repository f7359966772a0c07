"""`quintet fit` as a scikit-learn classifier."""

import sys
import warnings
from collections.abc import Sequence
from multiprocessing import current_process
from numbers import Integral
from pathlib import Path
from time import monotonic
from typing import Any

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

from quintet import store
from quintet.automl import account, inputs
from quintet.automl.fit import fit_dataset
from quintet.automl.selector import PoolEstimator
from quintet.automl.timed_trials import Means
from quintet.data.columns.frames import as_frame, is_table
from quintet.data.columns.record import Columns
from quintet.data.dataset import Dataset
from quintet.data.spec import NO_GROUP
from quintet.ensemble.diagnosis import Diagnosis
from quintet.ensemble.metrics import METRICS
from quintet.errors import QuintetError, about_file, suggest
from quintet.learners.pools import read_pool
from quintet.migrations import FORMAT_2_ABOUT, FORMAT_2_CARD
from quintet.model.files import as_pipeline, model_files
from quintet.model.folder import PAGE, write_model
from quintet.plugins import require
from quintet.report import model_words as words
from quintet.report.model_page import fit_page
from quintet.report.phrases import rows_held
from quintet.settings import DEFAULT_FIT_METRIC, Settings


class QuintetClassifier(PoolEstimator):
    """`quintet fit` as a scikit-learn classifier: try many learners, and blend the best few.

    Args:
        estimators: A list of (name, classifier) to try in place of the built-in learners. They are
            given frames of floats and categories.
        metric: The score by which the model is chosen.
        group: The column of `X` that says which rows belong together. It is not a feature.
        time: The column of `X` that puts the rows in time order. It is not a feature.
        text: Columns of free text, if they are not detected.
        name: The model's name, on its card and its page.
        positive: The class of interest. By default it is the rarer of two.
        time_budget: The most seconds to spend, by the clock.
        max_members: The most learners in the vote.
        prefer: "best", or "fast" for the fastest model that cannot be told from the best.
        latency_ms: The most milliseconds that the model may take for one row.
        n_jobs: How many supervised processes train the learners. With None they run in this
            process, where most cannot be stopped when the time is up.
        random_state: The seed for the splits and the learners.
        verbose: Whether to show progress.
        accept_shift: Whether to answer rows that plainly do not fit those of training.

    Attributes:
        members_: The names of the learners in the vote.
        weights_: Their weights, in the same order.
        estimate_: The scores to expect on new rows, by metric, with 95% intervals.
        leaderboard_: Each learner's score and times.
        left_out_: Why each of the dropped learners left the race.
        held_out_: The results for each class, on held-out rows.
        card_: What `save` writes as `card.json`.
    """

    def __init__(
        self,
        estimators: list[tuple[str, Any]] | None = None,
        *,
        metric: str = DEFAULT_FIT_METRIC,
        group: str | None = Settings.group,
        time: str | None = Settings.time,
        text: str | Sequence[str] | None = None,
        name: str | None = Settings.name,
        positive: Any = Settings.positive,
        time_budget: float = Settings.time_budget,
        max_members: int = Settings.max_members,
        prefer: str = Settings.prefer,
        latency_ms: float | None = Settings.latency_ms,
        n_jobs: int | None = None,
        random_state: Any = Settings.seed,
        verbose: bool = False,
        accept_shift: bool = False,
    ) -> None:
        self.estimators = estimators
        self.metric = metric
        self.group = group
        self.time = time
        self.text = text
        self.name = name
        self.positive = positive
        self.time_budget = time_budget
        self.max_members = max_members
        self.prefer = prefer
        self.latency_ms = latency_ms
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose
        self.accept_shift = accept_shift

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan, tags.input_tags.sparse = True, True
        return tags

    @property
    def _reads_columns(self) -> bool:
        return True

    def _settings(self) -> Settings:
        require("metric", self.metric, METRICS)
        seed = self.random_state
        seed = seed if isinstance(seed, Integral) else check_random_state(seed).randint(2**31)
        given, limits = self.get_params(deep=False), ("time_budget", "max_members", "latency_ms")
        Settings.checked({key: given[key] for key in (*limits, "prefer")}, where="")
        return Settings.of(given | {"seed": int(seed)})

    def _untied(self, X: Any, ties: dict[str, Any]) -> Any:
        """`X` without the columns that `group` and `time` name, which go into `ties`."""
        named = {key: name for key in ties if (name := getattr(self, key)) is not None}
        frame = as_frame(X) if named and is_table(X) else pd.DataFrame()
        if self.group == NO_GROUP and NO_GROUP not in frame:
            del named["group"]
        if not named:
            return X
        for key, name in named.items():
            if name not in frame:
                raise QuintetError(f"X has no column '{name}' (`{key}`). {suggest(name, frame)}")
            if ties[key] is not None:
                raise QuintetError(f"`{key}` names a column and is also given to fit. Keep one.")
            ties[key] = frame[name]
        return frame.drop(columns=list(named.values()))

    def _dataset(
        self, X: Any, y: Any, ties: dict[str, Any]
    ) -> tuple[Dataset, dict[str, Any], np.ndarray]:
        """The table, what reading it found, and for each class its position in `classes_`."""
        table = self._untied(X, ties)
        rows, answers = self._labelled(y, ties["group"], ties["time"])
        table, target = self._checked(table, reset=True), str(getattr(y, "name", None) or "y")
        if len(self.classes_) < 2:
            raise QuintetError("Fitting needs more than one class.")
        dataset, about = inputs.read_table(table, rows, target, self.text, self.group, self.time)
        return dataset.grouped(), about, answers

    def fit(self, X: Any, y: Any, groups: Any = None, time: Any = None) -> "QuintetClassifier":
        """Choose and train the model on the table `X` and its labels `y`.

        `groups` and `time` give a value for each row, in place of naming columns of `X`. Ctrl-C
        ends the race early and gives the best model so far. A second one stops the fit.
        """
        started, settings = monotonic(), self._settings()
        dataset, self._about, answers = self._dataset(X, y, {"group": groups, "time": time})
        self.columns_ = Columns.of(dataset.features, self._about["habits"])
        if self.estimators is None:
            pools = [read_pool(name).learners for name in settings.fit_pools]
        else:
            pools = [self._supplied()]
        alone = self.n_jobs is None or current_process().daemon  # which may have no children
        workers = 0 if alone else effective_n_jobs(self.n_jobs)
        means = Means(started, workers, stream=sys.stderr if self.verbose else None)
        with about_file("X"), threadpool_limits(1):
            fit = fit_dataset(
                dataset, pools, settings, means, self.columns_, self.classes_[answers]
            )
        self.ensemble_, self._runtime = fit.classifier, fit.served.runtime
        self.card_ = account.fit_card(fit, dataset, self.columns_, self.name or "", self._about)
        self.members_, self.weights_ = list(fit.weights), np.array(list(fit.weights.values()))
        self.selection_, self.estimate_ = fit.selection, self.card_["estimate"]
        self.leaderboard_ = account.leaderboard(fit)
        self.left_out_ = {name: reason for name, (_, reason) in fit.race.out.items()}
        evidence, places = fit.evidence, map(fit.race.field.index, self.members_)
        self.held_out_ = Diagnosis(
            evidence.truth, fit.prediction, dataset.classes, evidence.positive
        )
        self._member_labels = dict(zip(self.members_, map(evidence.labels_of, places), strict=True))
        self._warn()
        return self

    def _warn(self) -> None:
        """Of what the command's summary says about the table."""
        card, about = self.card_, self._about
        caveats = [*words.first_of_all(card, about), *rows_held(card)]
        caveats += [words.of_group(card)] if card["group_guessed"] else []
        caveats += ["The race was ended early. This is the best model so far."] * card["race"][
            "ended_early"
        ]
        for caveat in (*caveats, *words.open_warnings(card, about)):
            warnings.warn(caveat.removeprefix("Warning: "), stacklevel=3)

    def _answer(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        """By the compiled model, if there is one."""
        if not hasattr(self, "ensemble_"):  # the check takes a good part of one row's time
            check_is_fitted(self, "ensemble_")
        if self._runtime and (isinstance(X, pd.DataFrame) or type(X) is dict):
            return self._runtime(X, self.accept_shift)
        return (self._runtime or self.ensemble_).answer(self._features(X))

    def predict(self, X: Any) -> np.ndarray:
        """The predicted label of each row."""
        return self._answer(X)[0].astype(self.classes_.dtype, copy=False)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Probabilities of shape (rows, classes), in the order of `classes_`."""
        return self._answer(X)[1]

    def save(self, folder: store.StrPath) -> None:
        """Write a model folder with its page, for `quintet.load` and `quintet predict`.

        A model that is there already is kept beside it, in `<folder>-earlier`.
        """
        check_is_fitted(self, "ensemble_")
        folder = Path(folder).resolve()
        name, about = self.name or folder.name, getattr(self, "_about", FORMAT_2_ABOUT)
        its_card = FORMAT_2_CARD | {"columns": list(self.columns_.features)} | self.card_
        model = as_pipeline(self.columns_, self.ensemble_, its_card | {"dataset": name})
        files, card = model_files(model, self._runtime)
        page, _ = fit_page(
            name, card, self.held_out_, self._member_labels, self.leaderboard_, about
        )
        earlier = folder.with_name(f"{folder.name}-earlier")
        if kept := write_model(folder, files | {PAGE: page.encode()}, earlier):
            warnings.warn(f"The model that was in {folder} is kept in {kept}.", stacklevel=2)
