"""How often the check of new rows stops a batch that is in order or is not, and what it costs.

    python benchmarks/shift.py ../shared/data

The folder holds `tables/`, `ordered/` and `arena/` as gzipped CSV, and `arff/`.
"""

import argparse
import timeit
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from common import save
from quintet import QuintetClassifier
from quintet.data.checks.shift import Survey
from quintet.data.columns.record import Columns
from quintet.data.dataset import Dataset
from quintet.data.prepare import prepare
from quintet.data.raw import Raw
from quintet.data.spec import Reading
from quintet.errors import ShiftError
from quintet.home import HOME
from quintet.learners.modern.linear import Logistic

SIZES, BATCHES, CHANGED_ROWS, CHANGED_COLUMNS = (2, 5, 20, 100, 1000), 4, 200, 10
Batch = tuple[str, Columns, pd.DataFrame]


def stops(columns: Columns, rows: pd.DataFrame) -> bool:
    survey = Survey(columns.expected)
    columns.read(Raw(rows), Reading(), survey, in_frame=True)
    try:
        survey.notes(accept_shift=False)
    except ShiftError:
        return True
    return False


def reader(dataset: Dataset, rows: np.ndarray) -> Columns:
    return Columns.of(
        replace(dataset, features=dataset.features.iloc[rows]).anonymised().features, {}
    )


def in_order(dataset: Dataset, ordered: bool, draw: np.random.Generator) -> Iterator[Batch]:
    every, shuffled = np.arange(len(dataset.target)), draw.permutation(len(dataset.target))
    cuts = [
        ("Held-out rows", shuffled, 6),
        *(("Later rows of tables in time order", every, n) for n in range(1, 10)),
    ]
    for kind, order, tenths in cuts if ordered else cuts[:1]:
        train, test = np.split(order, [len(order) * tenths // 10])
        columns, rows = reader(dataset, train), dataset.features.iloc[test]
        starts = ((size, at) for size in SIZES for at in draw.integers(len(rows), size=BATCHES))
        for batch in (rows, *(rows[start : start + size] for size, start in starts)):
            yield kind, columns, batch
    for fold in np.array_split(every, 5):
        yield (
            "Folds in the file's order",
            reader(dataset, np.delete(every, fold)),
            dataset.features.iloc[fold],
        )


def changed(dataset: Dataset, draw: np.random.Generator) -> Iterator[Batch]:
    shuffled = draw.permutation(len(dataset.target))
    columns = reader(dataset, np.sort(shuffled[CHANGED_ROWS:]))
    rows = dataset.features.iloc[shuffled[:CHANGED_ROWS]]
    for name in draw.permutation(list(columns.features))[:CHANGED_COLUMNS]:
        column, known = rows[name], columns.known(name)
        changes = {"A column emptied": column.where(column.isna())}
        if known:
            changes["The commonest category renamed"] = column.astype("str").replace(
                column.mode()[0], "new"
            )
        elif column.nunique() > 10:
            changes |= {
                f"A column times {factor:,g}": column * factor for factor in (1000, 10, 0.001)
            }
        if not known and column.nunique() > 10 and not columns.expected.columns[name]["gaps"]:
            changes["`-9999` in a fifth of a column that had no gaps"] = column.mask(
                draw.random(len(column)) < 0.2, -9999
            )
        for kind, values in changes.items():
            yield kind, columns, rows.assign(**{name: values})


def share_of_a_row(path: Path) -> float:
    """What the check adds to the time of the quickest model, a linear one, for a row as a dict."""
    rows = pd.read_csv(path, nrows=2000)
    labels = rows.pop("label")
    model = QuintetClassifier([("logistic", Logistic())]).fit(rows, labels)
    row, profile = rows.iloc[0].to_dict(), model.columns_.expected
    numbers = [row[name] for name in profile.numbers]
    whole, check = (
        min(timeit.repeat(call, number=500))
        for call in (lambda: model.predict_proba(row), lambda: profile.is_quiet(numbers))
    )
    return check / (whole - check)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data, draw = parser.parse_args().data, np.random.default_rng(0)
    targets = pd.read_csv(HOME / "resources/datasets/corpus.tsv", sep="\t", index_col="name")[
        "target"
    ]
    tried, stopped = Counter[str](), Counter[str]()
    for path in sorted([*data.glob("*/*.csv.gz"), *data.glob("arff/*.arff")]):
        folder = path.parent.name
        target = {"arff": targets.get(path.stem, ""), "arena": "target"}.get(folder, "label")
        dataset = prepare(path, Reading(target, ("fold",) * (folder == "arena")))[0]
        batches = in_order(dataset, folder == "ordered" or path.name == "bank.csv.gz", draw)
        for kind, columns, rows in (
            *batches,
            *(changed(dataset, draw) if folder == "tables" else []),
        ):
            tried[kind] += 1
            stopped[kind] += stops(columns, rows)
    save("shift", ({"batch": k, "stopped": stopped[k], "tried": n} for k, n in tried.items()))
    everyday = sorted(data.glob("tables/*.csv.gz"))
    save("shift_cost", ({"table": path.name, "share": share_of_a_row(path)} for path in everyday))


if __name__ == "__main__":
    main()
