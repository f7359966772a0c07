"""`quintet.read_results`: a finished study, for a notebook."""

from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from quintet import csv_io, disk, store
from quintet.ensemble.evidence import Evidence
from quintet.ensemble.selectors.procedure import meta_options
from quintet.errors import QuintetError
from quintet.pipeline.audit.record import FinishedStudy
from quintet.plugin import require
from quintet.study.selection.answering import EnsembleChoice, FoldAnswers
from quintet.study.selection.prediction_store import PredictionStore


class _Tables(Mapping[str, pd.DataFrame]):
    def __init__(self, paths: dict[str, Path]) -> None:
        self._paths = paths

    def __getitem__(self, name: str) -> pd.DataFrame:
        return csv_io.read_csv(self._paths[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)


class Results:
    """What `quintet.read_results` returns. It refuses a file that changed after the study.

    Attributes:
        tables: Each table as a data frame, by a name such as `ensembles` or `growth/gains`. A
            table is read when it is asked for.
        datasets: The names of the data sets.
        config: The study's settings.
    """

    def __init__(self, folder: disk.StrPath) -> None:
        self._study, self._folder = FinishedStudy(str(folder)), Path(folder)
        self.config, self.datasets = self._study.config, list(self._study.plan["datasets"])
        files = [file for file in self._study.record["files"] if file.startswith("tables/")]
        self._require_recorded(*(self._folder / file for file in files))
        self.tables = _Tables({file[len("tables/") : -4]: self._folder / file for file in files})
        self._stored = cache(self._open)

    def _require_recorded(self, *paths: disk.StrPath) -> None:
        for path in map(Path, paths):
            recorded = self._study.record["files"].get(str(path.relative_to(self._folder)))
            if not path.is_file() or disk.sha256(path) != recorded:
                raise QuintetError(f"{path}: is missing or has changed. Run the study again.")

    def _open(self, dataset: str) -> PredictionStore:
        require("data set", dataset, self.datasets)
        files = self._study.files(dataset)
        self._require_recorded(files["folds"], *files["test"], *files["validation"], *files["fits"])
        self._require_recorded(*([] if self._study.settings.predictions else [files["data"]]))
        return PredictionStore(dataset, files, self._study.settings)

    def learners(self, dataset: str) -> list[str]:
        """The learners' names, in the order in which the evidence has them."""
        return list(self._stored(dataset).learners)

    def classes(self, dataset: str) -> list[str]:
        """The classes' names. The evidence's labels are positions in this list."""
        return list(self._stored(dataset).folds.classes)

    def evidence(self, dataset: str, fold: int | None = None, part: str = "validation") -> Evidence:
        """The stored predictions on a data set.

        Args:
            dataset: The data set's name.
            fold: A fold's number. With None, the test predictions of all folds are given.
            part: "validation" for what the fold's ensembles were selected on, or "test".
        """
        stored = self._stored(dataset)
        require("part", part, ("validation", "test"))
        if fold is None:
            return stored.out_of_fold
        if fold not in stored.evaluated:
            raise QuintetError(f"{dataset}: has no fold {fold!r}. Choose from {stored.evaluated}.")
        return stored.test(fold) if part == "test" else stored.validation(fold)

    def predictions(self, dataset: str, selector: str, combiner: str) -> pd.DataFrame:
        """What one method answered for each test row.

        The frame has the `fold`, the `row` of the data set, its `truth`, the `prediction`, and a
        column `p:<class>` for each class.
        """
        stored, path = self._stored(dataset), self._study.layout.of("selections.parquet", dataset)
        self._require_recorded(path)
        chosen, classes, parts = store.read_table(path).query("rank == 1"), stored.folds.classes, []
        for key, name in (("selector", selector), ("combiner", combiner)):
            require(key, name, list(chosen[key].unique()))
            chosen = chosen[chosen[key] == name]
        for row in chosen.to_dict("records"):
            fold, meta = row["fold"], meta_options(self._study.settings)
            answers = FoldAnswers(stored.validation(fold), stored.test(fold), meta)
            (labels, given), _ = answers(EnsembleChoice.of(row))
            columns = {"fold": fold, "row": stored.folds.test(fold)}
            columns |= {
                "truth": np.take(classes, answers.test.truth),
                "prediction": np.take(classes, labels),
            }
            parts.append(
                pd.DataFrame(columns | {f"p:{c}": p for c, p in zip(classes, given.T, strict=True)})
            )
        return pd.concat(parts, ignore_index=True)


def read_results(folder: disk.StrPath) -> Results:
    """The tables and the stored predictions of the study in a results folder."""
    return Results(folder)
