"""Train the checkerboard study's classifiers, and score random ensembles of them."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from quintet import store
from quintet.data.dataset import Dataset
from quintet.ensemble.combiners.voting import plurality
from quintet.ensemble.measures import formulas
from quintet.ensemble.measures.bits import pack
from quintet.ensemble.measures.pairs import count_pairs
from quintet.ensemble.measures.registry import MEASURES
from quintet.ensemble.measures.tally import ROW_SETS, SubsetCounts, VoteCounts
from quintet.learners.learner import Learner
from quintet.learners.trainer import Trainer, TrainingLimits
from quintet.study.coverage.population import Bootstrap, partition

TRAINING_SHARE = 0.66  # as in the coverage paper's section 6.5


def measure_column(measure: str, row_set: str) -> str:
    return measure if row_set == "full" else f"{measure}_{row_set}"


def train_classifiers(
    dataset: Dataset, learners: list[Learner], numbers: range, limits: TrainingLimits
) -> pd.DataFrame:
    """Train the numbered classifiers, and return their labels for the validation rows.

    The table has `row`, `truth`, and a column `<number>:<learner>` for each classifier.
    """
    codes, rng = dataset.codes, np.random.default_rng(limits.seed)
    train, validation = partition(codes, [TRAINING_SHARE, 1 - TRAINING_SHARE], rng)
    table = {"row": validation, "truth": codes[validation]}
    with Trainer(dataset, codes, limits) as trainer:
        bootstrap = Bootstrap(trainer, learners, train, validation)
        for number in numbers:
            name, labels = bootstrap.classifier([limits.seed, number])
            table[f"{number}:{name}"] = labels
    return pd.DataFrame(table)


def random_ensembles(classifiers: int, count: int, sizes: list[int], seed: int) -> list[np.ndarray]:
    """Draw an equal share of `count` ensembles for each size, without repeated members."""
    rng = np.random.default_rng(seed)
    shares = np.array_split(np.arange(count), len(sizes))
    return [
        np.sort([rng.choice(classifiers, size, replace=False) for _ in share], axis=1)
        for size, share in zip(sorted(sizes), shares, strict=True)
    ]


def score_ensembles(
    labels: np.ndarray, truth: np.ndarray, groups: list[np.ndarray]
) -> pd.DataFrame:
    """Tabulate each ensemble's accuracy by vote, and every measure's raw value on every row set."""
    packed, classes = pack(labels, truth), int(max(labels.max(), truth.max())) + 1
    pairs, parts = count_pairs(packed), []
    for ensembles in groups:
        vote_counts = VoteCounts(packed, pairs, ensembles)
        subset_counts = {row_set: SubsetCounts(vote_counts, row_set) for row_set in ROW_SETS}
        if classes == 2 and ensembles.shape[1] % 2:
            accuracy = formulas.majority_accuracy(subset_counts["full"])
        else:
            accuracy = np.array(
                [(plurality(labels[members], classes) == truth).mean() for members in ensembles]
            )
        values = {
            "size": ensembles.shape[1],
            "accuracy": accuracy,
            "member_accuracy": vote_counts.hits.mean(axis=1) / len(truth),
            **formulas.shares(subset_counts["full"]),
        }
        for row_set, counts in subset_counts.items():
            values |= {
                measure_column(name, row_set): measure(counts) for name, measure in MEASURES.items()
            }
        parts.append(pd.DataFrame(values))
    return pd.concat(parts, ignore_index=True)


def score_stored(paths: Iterable[str], design: Mapping[str, Any], seed: int) -> pd.DataFrame:
    """Score the study's random ensembles of stored classifiers, and list their members."""
    tables = [store.read_table(path) for path in paths]
    columns = pd.concat([table.drop(columns=["row", "truth"]) for table in tables], axis=1)
    labels = columns[sorted(columns, key=lambda name: int(name.partition(":")[0]))].to_numpy().T
    groups = random_ensembles(len(labels), design["ensembles"], design["sizes"], seed)
    scores = score_ensembles(labels, tables[0]["truth"].to_numpy(), groups)
    return scores.assign(
        members=[";".join(map(str, m)) for group in groups for m in group.tolist()]
    )
