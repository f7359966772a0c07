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
        self.evidence = cache(self._evidence)

    def _evidence(self, fitted: int, window: int, role: str = "") -> Evidence:
        """What the learners of the window `fitted` say of a window, or of one role in it."""
        rows, classes = predicted_rows(self._rows, fitted), self._header["classes"]
        used = ((rows["window"] == window) & ((rows["role"] == role) | (not role))).to_numpy()
        fold, settings = fit_number(self._order, fitted, self.windows), self._settings

        def load(learner: int) -> np.ndarray | None:
            given = self._file.probabilities(fold, self.learners[learner])
            return None if given is None else given[used]

        return Evidence(
            self._file.labels(fold, self.learners)[:, used],
            rows["truth"].to_numpy()[used],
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
    """The share of rows on which two members answer differently. It needs no labels."""
    pairs = list(combinations(evidence.labels[list(ensemble.members)], 2))
    return float(np.mean([a != b for a, b in pairs])) if pairs else np.nan


def _followed(stream: Stream, settings: Settings) -> Iterator[dict[str, Any]]:
    """Window 0 is scored on its test rows, and each later one on all of its rows."""
    validation = [stream.evidence(w, w, "validation") for w in range(stream.windows - 1)]
    made = [make_ensemble(own, settings, (settings.seed, w)) for w, own in enumerate(validation)]
    (first, frozen), meta = made[0], meta_options(settings)
    for window in range(stream.windows):
        last, role = max(0, window - 1), "" if window else "test"
        refitted = fit_ensemble(
            frozen.combiner, first.members, validation[last], meta, first.weights
        )
        ways = (frozen, 0), (refitted, last), (made[last].ensemble, last)
        for way, (ensemble, fitted) in zip(WAYS, ways, strict=True):
            evidence = stream.evidence(fitted, window, role)
            yield {
                "way": way,
                "window": window,
                "members": ";".join(stream.learners[i] for i in ensemble.members),
                "rows": len(evidence.truth),
                "accuracy": (ensemble.predict(evidence).labels == evidence.truth).mean(),
                "disagreement": disagreement(ensemble, evidence),
            }


def follow(
    name: str, generated: bool, paths: tuple[disk.StrPath, disk.StrPath], settings: Settings
) -> pd.DataFrame:
    """A row per order, selector, way and window, under the first combiner."""
    windows, file, records = store.read_table(paths[0]), PredictionFile(paths[1]), []
    if (usable := len(windows.attrs["seconds"])) < settings.size:
        raise DatasetError(
            f"{name}: only {usable} usable learner(s), fewer than the ensemble size of "
            f"{settings.size}. Add learners or lower `size`."
        )
    for order in windows["order"].unique():
        stream = Stream(windows, file, order, settings)
        about = {"dataset": name, "kind": "generated" if generated else "real", "order": order}
        for selector in settings.selectors:
            own = replace(settings, model_selector=selector, model_combiner=settings.combiners[0])
            records += [about | {"selector": selector} | row for row in _followed(stream, own)]
    return pd.DataFrame(records)
