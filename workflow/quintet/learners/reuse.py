"""Take a learner's predictions for a fold from an earlier run, if nothing behind them changed.

The header of a `fits` file has a checksum of all that went into each of its successful rows.
"""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from quintet import disk, store
from quintet.data.splits.roles import Split
from quintet.learners.learner import Learner
from quintet.learners.outcome import FitOutcome
from quintet.learners.predictions import PredictionFile
from quintet.learners.user_code import classes_named, user_modules


def recipe_of(learner: Learner) -> dict[str, Any]:
    """Describe a learner and its code in a way that does not depend on where its files lie."""
    import_paths = [learner.path, *classes_named(asdict(learner))]
    modules = user_modules(import_paths, Path(learner.folder)) if learner.folder else set()
    return asdict(learner) | {"folder": "", "code": sorted(map(disk.sha256, modules))}


class EarlierFits:
    """An index of the successful fits that earlier runs left in `folders`.

    `recipes` has, by learner, everything that decides its fit except the split.
    """

    def __init__(self, folders: Iterable[Path], recipes: Mapping[str, Any]) -> None:
        self._recipes = recipes
        self._by_checksum: dict[str, tuple[PredictionFile, dict[str, Any]]] = {}
        self.checksums: dict[str, str] = {}  # of the fits that were asked for, by fold and learner
        for path in (path for folder in folders for path in folder.glob("*.fits.parquet")):
            fits = store.read_table(path)
            file = PredictionFile(str(path).removesuffix("fits.parquet") + "predictions.parquet")
            for record in fits[fits["status"] == "ok"].to_dict("records"):
                checksum = fits.attrs.get("checksums", {}).get("{fold} {learner}".format(**record))
                self._by_checksum[checksum] = file, record

    def for_fold(
        self, fold: int, parts: Sequence[Split], labels: np.ndarray
    ) -> dict[str, tuple[FitOutcome, dict[str, Any]]]:
        """Look up each learner's stored outcome and record for the splits of one fold."""
        rows_hash, reused = hashlib.sha256(labels.tobytes()), {}
        for rows in (rows for part in parts for rows in part):
            rows_hash.update(np.append(rows, -1).tobytes())
        order = np.concatenate([predicted for _, predicted in parts]).argsort().argsort()
        for name, recipe in self._recipes.items():
            key = json.dumps([recipe, rows_hash.hexdigest()], sort_keys=True).encode()
            checksum = self.checksums[f"{fold} {name}"] = hashlib.sha256(key).hexdigest()[:24]
            if checksum in self._by_checksum:
                file, record = self._by_checksum[checksum]
                predictions = file.labels(record["fold"], [name])
                probabilities = file.probabilities(record["fold"], name)
                ordered = None if probabilities is None else probabilities[order]
                outcome = FitOutcome(predictions[0, order], ordered, 0, 0, 0)
                reused[name] = outcome, record | {"fold": fold}
        return reused
