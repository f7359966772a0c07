"""Follow each selector's ensemble over a stream's later windows."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from quintet import disk, store
from quintet.data.positive import positive_class
from quintet.ensemble.combination import Ensemble
from quintet.ensemble.combiners.fitting import fit_ensemble
from quintet.ensemble.evidence import Evidence
from quintet.ensemble.procedure import make_ensemble
from quintet.ensemble.selectors.procedure import meta_options
from quintet.errors import DatasetError
from quintet.learners.predictions import PredictionFile
from quintet.settings import Settings
from quintet.study.drift.streams import fit_number, predicted_rows

WAYS = ("frozen", "refitted", "selected again")


class Stream:
    """The stored predictions of one order of a stream."""

    def __init__(
        self, windows: pd.DataFrame, file: PredictionFile, order: str, settings: Settings
    ) -> None:
        self._rows, self._file = windows[windows["order"] == order], file
        self._header, self._order, self._settings = windows.attrs, order, settings
        self.learners, self.windows = list(self._header["seconds"]), windows["window"].max() + 1
        self.evidence = cache(self._load_evidence)

    def _load_evidence(self, fit_window: int, window: int, role: str = "") -> Evidence:
        """Load what the learners of `fit_window` predict for a window, or for one role in it."""
        rows, classes = predicted_rows(self._rows, fit_window), self._header["classes"]
        mask = ((rows["window"] == window) & ((rows["role"] == role) | (not role))).to_numpy()
        fold, settings = fit_number(self._order, fit_window, self.windows), self._settings

        def load(learner: int) -> np.ndarray | None:
            probabilities = self._file.probabilities(fold, self.learners[learner])
            return None if probabilities is None else probabilities[mask]

        return Evidence(
            self._file.labels(fold, self.learners)[:, mask],
            rows["truth"].to_numpy()[mask],
            len(classes),
            load,
            np.array(list(self._header["seconds"].values())),
            settings.metric,
            positive=positive_class(
                settings.positive,
                self._rows["truth"].to_numpy(),
                classes,
                by_label=settings.positive_by_label,
            ),
            fit_threshold=settings.fit_threshold,
            names=self.learners,
        )


def disagreement(ensemble: Ensemble, evidence: Evidence) -> float:
    """Compute the share of rows on which two members answer differently. It needs no labels."""
    pairs = list(combinations(evidence.labels[list(ensemble.members)], 2))
    return float(np.mean([a != b for a, b in pairs])) if pairs else np.nan


def _score_windows(stream: Stream, settings: Settings) -> Iterator[dict[str, Any]]:
    """Score the ensemble in each way: on window 0's test rows, and on all rows of later windows."""
    validation = [stream.evidence(w, w, "validation") for w in range(stream.windows - 1)]
    results = [
        make_ensemble(window_evidence, settings, (settings.seed, w))
        for w, window_evidence in enumerate(validation)
    ]
    (first, frozen), options = results[0], meta_options(settings)
    for window in range(stream.windows):
        previous, role = max(0, window - 1), "" if window else "test"
        refitted = fit_ensemble(
            frozen.combiner, first.members, validation[previous], options, first.weights
        )
        ways = (frozen, 0), (refitted, previous), (results[previous].ensemble, previous)
        for way, (ensemble, fit_window) in zip(WAYS, ways, strict=True):
            evidence = stream.evidence(fit_window, window, role)
            yield {
                "way": way,
                "window": window,
                "members": ";".join(stream.learners[i] for i in ensemble.members),
                "rows": len(evidence.truth),
                "accuracy": (ensemble.predict(evidence).labels == evidence.truth).mean(),
                "disagreement": disagreement(ensemble, evidence),
            }


def follow_stream(
    name: str, generated: bool, paths: tuple[disk.StrPath, disk.StrPath], settings: Settings
) -> pd.DataFrame:
    """Score a stream under the first combiner, in a row per order, selector, way and window."""
    windows, file, records = store.read_table(paths[0]), PredictionFile(paths[1]), []
    if (usable := len(windows.attrs["seconds"])) < settings.size:
        raise DatasetError(
            f"{name}: only {usable} usable learner(s), fewer than the ensemble size of "
            f"{settings.size}. Add learners or lower `size`."
        )
    for order in windows["order"].unique():
        stream = Stream(windows, file, order, settings)
        keys = {"dataset": name, "kind": "generated" if generated else "real", "order": order}
        for selector in settings.selectors:
            selector_settings = replace(
                settings, model_selector=selector, model_combiner=settings.combiners[0]
            )
            records += [
                keys | {"selector": selector} | row
                for row in _score_windows(stream, selector_settings)
            ]
    return pd.DataFrame(records)
