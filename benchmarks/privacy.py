"""What it costs to merge the categories that under five rows share, on the corpus.

    python benchmarks/privacy.py ../shared/data/arff

Each table with such a value in a column of at most 32 values is cross-validated with and without
that merge, by the mean of a linear model and LightGBM. Columns of more values are merged in both.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold

from common import Row, save
from quintet.data.checks.privacy import FEW_VALUES, FEWEST_SHARING
from quintet.data.dataset import Dataset
from quintet.data.prepare import prepare
from quintet.data.spec import ReadOptions
from quintet.home import HOME
from quintet.learners.modern.boosting import LightGBM
from quintet.learners.modern.linear import Logistic

FOLDS, SEEDS, MOST_ROWS = 5, 3, 3000


def columns_with_rare_values(dataset: Dataset) -> list[str]:
    counts = {
        name: dataset.features[name].value_counts() for name in dataset.schema.names_of("category")
    }
    used = {name: rows[rows > 0] for name, rows in counts.items()}
    return [
        name
        for name, rows in used.items()
        if len(rows) <= FEW_VALUES and (rows < FEWEST_SHARING).any()
    ]


def accuracy(features: pd.DataFrame, labels: np.ndarray) -> float:
    right = 0
    for seed in range(SEEDS):
        for train, test in KFold(FOLDS, shuffle=True, random_state=seed).split(labels):
            models = [
                m.fit(features.iloc[train], labels[train])
                for m in (Logistic(), LightGBM(rounds=60))
            ]
            probabilities = np.sum([m.predict_proba(features.iloc[test]) for m in models], axis=0)
            right += (models[0].classes_[probabilities.argmax(axis=1)] == labels[test]).sum()
    return right / SEEDS / len(labels)


def costs(folder: Path) -> Iterator[Row]:
    sheet = pd.read_csv(HOME / "resources/datasets/corpus.tsv", sep="\t", index_col="name")
    for name, target in sheet["target"].items():
        dataset = prepare(folder / f"{name}.arff", ReadOptions(target))[0]
        if columns := columns_with_rare_values(dataset):
            merged = dataset.anonymised().features
            kept = merged.assign(**dataset.features[columns])
            rows = np.random.default_rng(0).permutation(len(kept))[:MOST_ROWS]
            scores = (accuracy(table.iloc[rows], dataset.codes[rows]) for table in (kept, merged))
            yield {
                "dataset": name,
                "rows": len(kept),
                **dict(zip(("kept", "merged"), scores, strict=True)),
            }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    save("privacy", costs(parser.parse_args().folder))
