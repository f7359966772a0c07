"""`quintet check` beside Evidently's default drift report, on the same batches.

    python benchmarks/peers/drift.py ../shared/data/tables --out drift.csv

A model is fitted on half of each table, and batches are drawn from the other half. Each kind of
damage is done to the leading column, and then to more of them, until it costs five points of
accuracy. A kind that never does so on a table is left out there.
"""

import argparse
import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import quintet
from quintet.model.model import Model

TABLES = ("credit", "churn", "telco", "hpc", "phoneme", "landsat", "diamonds", "bank")
MOST_ROWS, COST, MOST_DAMAGED = 3000, 0.05, 6
CLEAN_SIZES, DAMAGED_SIZES = (10, 50, 200, 1000), (50, 200, 1000)
DRAW = np.random.default_rng(0)


def _numeric(change: Callable[[pd.Series, float], Any]) -> Callable[[pd.Series, float], Any]:
    return lambda own, much: change(own, much) if own.dtype.kind in "if" else own


def _relabelled(own: pd.Series, much: float) -> pd.Series:
    values = list(own.dropna().unique())
    other = own.map(dict(zip(values, values[1:] + values[:1], strict=True)))
    return own if own.dtype.kind in "if" else own.mask(DRAW.random(len(own)) < much, other)


DAMAGE: dict[str, Callable[[pd.Series, float], Any]] = {  # `much` is from 0 to 1
    "raised": _numeric(lambda own, much: own + 2 * much * own.std()),
    "scaled": _numeric(lambda own, much: own / (1 + 2 * much)),
    "noisy": _numeric(lambda own, much: own + DRAW.normal(0, 2 * much * own.std(), len(own))),
    "stuck": lambda own, much: own.mask(DRAW.random(len(own)) < much, own.mode()[0]),
    "emptied": lambda own, much: own.mask(DRAW.random(len(own)) < much),
    "relabelled": _relabelled,
    "shuffled": lambda own, much: own.mask(DRAW.random(len(own)) < much, DRAW.permutation(own)),
}


def damaged(model: Model, rows: pd.DataFrame, labels: pd.Series, kind: str) -> Any:
    """The mildest that costs enough, or None."""
    usual = model.score(rows, labels)
    leading = model.feature_names_in_[np.argsort(-model.feature_importances_)]
    for count in range(1, MOST_DAMAGED + 1):
        for much in (0.125, 0.25, 0.5, 0.75, 1):
            own = rows.assign(**{name: DAMAGE[kind](rows[name], much) for name in leading[:count]})
            if usual - model.score(own, labels) >= COST:
                return own
    return None


def by_evidently(training: pd.DataFrame, batch: pd.DataFrame) -> dict[str, bool]:
    """Its default alarm is for half of the columns. It refuses an empty one, which counts too."""
    from evidently import DataDefinition, Dataset, Report
    from evidently.presets import DataDriftPreset

    texts, numbers = list(training.select_dtypes("str")), list(training.select_dtypes("number"))
    kinds = DataDefinition(categorical_columns=texts, numerical_columns=numbers)
    sides = [
        Dataset.from_pandas(own.astype(dict.fromkeys(texts, object)), kinds)
        for own in (batch, training)
    ]
    share = 1.0
    if batch.count().all():
        share = Report([DataDriftPreset()]).run(*sides).dict()["metrics"][0]["value"]["share"]
    return {"evidently": share >= 0.5, "evidently, any column": share > 0}


def batches(
    model: Model, rows: pd.DataFrame, labels: pd.Series, repeats: int
) -> Iterator[tuple[str, pd.DataFrame]]:
    for size in CLEAN_SIZES * 2 * repeats:
        yield "none", rows.sample(size, random_state=DRAW)
    for kind in DAMAGE:
        if (own := damaged(model, rows, labels, kind)) is not None:
            yield from (
                (kind, own.sample(size, random_state=DRAW)) for size in DAMAGED_SIZES * repeats
            )


def alarms(table: pd.DataFrame, repeats: int, peer: bool) -> Iterator[dict[str, Any]]:
    table = table.replace(" ", np.nan).sample(frac=1, random_state=0)
    for name in table.select_dtypes("str"):
        with suppress(ValueError):
            table[name] = pd.to_numeric(table[name])
    labels, half = table.pop("label"), min(len(table) // 2, MOST_ROWS)
    with tempfile.TemporaryDirectory() as folder:
        fitted = quintet.QuintetClassifier(time_budget=10, group="none")
        fitted.fit(table[:half], labels[:half]).save(folder)
        model = quintet.load(folder, accept_shift=True)
    for kind, batch in batches(model, table[half:][:10_000], labels[half:][:10_000], repeats):
        row = {"damage": kind, "rows": len(batch), "quintet": quintet.check(model, batch).moved}
        yield row | (by_evidently(table[:half], batch) if peer else {})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="with `<name>.csv.gz`, whose target is `label`")
    parser.add_argument("--out", type=Path, required=True, help="a CSV file with a row per batch")
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--alone", action="store_true", help="without Evidently")
    given = parser.parse_args()
    with warnings.catch_warnings(action="ignore"):
        found = pd.DataFrame(
            {"table": name, **row}
            for name in TABLES
            for row in alarms(
                pd.read_csv(given.folder / f"{name}.csv.gz"), given.repeats, not given.alone
            )
        )
    found.to_csv(given.out, index=False)
    clean = found["damage"] == "none"
    for keys in (clean, [clean, "rows"], "damage"):
        groups = found.groupby(keys)
        print(groups[list(found)[3:]].mean().round(3).assign(batches=groups.size()), end="\n\n")


if __name__ == "__main__":
    main()
