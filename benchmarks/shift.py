"""How often the check of new rows stops a batch that is in order or is not.

    python benchmarks/shift.py ../shared/data

The folder holds `tables/`, `ordered/` and `arena/` as gzipped CSV, and `arff/`.
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from common import save
from quintet.data.dataset import Dataset
from quintet.data.prepare import prepare
from quintet.data.reader import RowReader
from quintet.data.spec import ReadOptions
from quintet.errors import ShiftError
from quintet.home import HOME
from quintet.model.serving.latency import as_raw_table

SIZES, BATCHES, CHANGED_ROWS, CHANGED_COLUMNS = (2, 5, 20, 100, 1000), 4, 200, 10
FILTERED_COLUMNS = 30
Batch = tuple[str, RowReader, pd.DataFrame]


def stops(reader: RowReader, rows: pd.DataFrame) -> bool:
    reader.read_block(as_raw_table(rows, reader.schema), checker := reader.checker())
    try:
        checker.notes(accept_shift=False)
    except ShiftError:
        return True
    return False


def reader_of(dataset: Dataset, rows: np.ndarray) -> RowReader:
    training = replace(dataset, features=dataset.features.iloc[rows]).anonymised()
    return RowReader.learn(training.features, training.schema)


def in_order(dataset: Dataset, ordered: bool, draw: np.random.Generator) -> Iterator[Batch]:
    every, shuffled = np.arange(len(dataset.target)), draw.permutation(len(dataset.target))
    cuts = [
        ("Held-out rows", shuffled, 6),
        *(("Later rows of tables in time order", every, n) for n in range(1, 10)),
    ]
    for kind, order, tenths in cuts if ordered else cuts[:1]:
        train, test = np.split(order, [len(order) * tenths // 10])
        reader, rows = reader_of(dataset, train), dataset.features.iloc[test]
        starts = ((size, at) for size in SIZES for at in draw.integers(len(rows), size=BATCHES))
        for batch in (rows, *(rows[start : start + size] for size, start in starts)):
            yield kind, reader, batch
    for fold in np.array_split(every, 5):
        yield (
            "Folds in the file's order",
            reader_of(dataset, np.delete(every, fold)),
            dataset.features.iloc[fold],
        )


def filtered(dataset: Dataset, draw: np.random.Generator) -> Iterator[Batch]:
    """Pick held-out rows by a class, or by one column's value, gaps, or highest or lowest tenth."""
    train, test = np.split(draw.permutation(len(dataset.target)), [len(dataset.target) * 6 // 10])
    reader, rows = reader_of(dataset, train), dataset.features.iloc[test]
    filters = [dataset.codes[test] == code for code in range(len(dataset.classes))]
    for name in draw.permutation(list(rows))[:FILTERED_COLUMNS]:
        column = rows[name]
        filters += [column.isna(), *(column == value for value in column.value_counts().index[:5])]
        if column.dtype == float:
            filters += [column <= column.quantile(0.1), column >= column.quantile(0.9)]
    for chosen in filter(np.any, filters):
        yield "Held-out rows, filtered by a column", reader, rows[chosen]


def changed(dataset: Dataset, draw: np.random.Generator) -> Iterator[Batch]:
    shuffled = draw.permutation(len(dataset.target))
    reader = reader_of(dataset, np.sort(shuffled[CHANGED_ROWS:]))
    rows = dataset.features.iloc[shuffled[:CHANGED_ROWS]]
    for name in draw.permutation(reader.schema.names)[:CHANGED_COLUMNS]:
        column, known = rows[name], reader.schema.features[name].kind == "category"
        changes = {"A column emptied": column.where(column.isna())}
        if known:
            changes["The commonest category renamed"] = column.astype("str").replace(
                column.mode()[0], "new"
            )
            changes["All categories recoded as numbers"] = column.cat.codes.astype("str")
        elif column.nunique() > 10:
            changes |= {
                f"A column times {factor:,g}": column * factor
                for factor in (1000, 10, 2.54, 0.1, 0.001)
            }
        if not known and column.nunique() > 10 and not reader.profile[name].gaps:
            changes["`-9999` in a fifth of a column that had no gaps"] = column.mask(
                draw.random(len(column)) < 0.2, -9999
            )
        for kind, values in changes.items():
            yield kind, reader, rows.assign(**{name: values})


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
        dataset = prepare(path, ReadOptions(target, ("fold",) * (folder == "arena")))[0]
        batches = in_order(dataset, folder == "ordered" or path.name == "bank.csv.gz", draw)
        for kind, reader, rows in (
            *batches,
            *(chain(filtered(dataset, draw), changed(dataset, draw)) if folder == "tables" else []),
        ):
            tried[kind] += 1
            stopped[kind] += stops(reader, rows)
    save("shift", ({"batch": k, "stopped": stopped[k], "tried": n} for k, n in tried.items()))


if __name__ == "__main__":
    main()
