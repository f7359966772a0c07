"""Grow ensembles from the best classifier, as in section 6.5 of the coverage paper."""

import numpy as np
import pandas as pd

from quintet.data.dataset import Dataset
from quintet.ensemble.combiners.voting import plurality
from quintet.ensemble.evidence import Evidence
from quintet.ensemble.measures.registry import MEASURES
from quintet.ensemble.measures.tally import SubsetCounts, VoteCounts
from quintet.errors import DatasetError
from quintet.learners.learner import Learner
from quintet.learners.trainer import Trainer, TrainingLimits
from quintet.study.coverage.population import Bootstrap, partition

CRITERIA = ("cop", "sim_best", "sim_prom", "df")
# The paper's shares of training, validation and test rows, and its size of a bootstrap sample.
SHARES = [0.66, 0.17, 0.17]
SAMPLE_SHARE = 0.85


def _diversity(criterion: str, evidence: Evidence, ensembles: np.ndarray) -> np.ndarray:
    """Score the ensembles by a criterion, oriented so that higher is better: DF becomes 1 - DF."""
    values = MEASURES[criterion](
        SubsetCounts(VoteCounts(evidence.packed, evidence.pairs, ensembles))
    )
    return values if MEASURES[criterion].prefer > 0 else 1 - values


def grow(criterion: str, evidence: Evidence, size: int) -> list[int]:
    """Start with the most accurate classifier, and keep adding the best by the criterion."""
    members = [int(evidence.hits.argmax())]
    while len(members) < size:
        others = np.setdiff1d(np.arange(len(evidence.hits)), members)
        values = _diversity(criterion, evidence, np.array([[*members, other] for other in others]))
        members.append(int(others[np.lexsort((-evidence.hits[others], -values.round(12)))[0]]))
    return members


def growth_study(
    name: str,
    dataset: Dataset,
    learners: list[Learner],
    limits: TrainingLimits,
    classifiers: int,
    size: int,
    repeats: int,
) -> pd.DataFrame:
    """Compare each criterion's ensemble with a random one, in a row per repeat and criterion.

    Accuracy is on the test rows; diversity, by the row's own criterion, on the validation rows.
    """
    codes, classes, records = dataset.codes, len(dataset.classes), []
    if len(codes) < 12:
        raise DatasetError(f"{name}: has {len(codes)} rows, too few to split in three. Add rows.")
    with Trainer(dataset, codes, limits) as trainer:
        for repeat in range(repeats):
            rng = np.random.default_rng([limits.seed, repeat])
            train, validation, test = partition(codes, SHARES, rng)
            bootstrap = Bootstrap(trainer, learners, train, np.r_[validation, test], SAMPLE_SHARE)
            population = [
                bootstrap.classifier([limits.seed, repeat, i + 1]) for i in range(classifiers)
            ]
            validation_labels, test_labels = np.hsplit(
                np.array([labels for _, labels in population]), [len(validation)]
            )
            evidence = Evidence(validation_labels, codes[validation], classes)
            random_members = rng.permutation(classifiers)[:size].tolist()
            for criterion in CRITERIA:
                members = grow(criterion, evidence, size)
                ensembles = np.array([members, random_members])
                accuracy = [
                    (plurality(test_labels[m], classes) == codes[test]).mean() for m in ensembles
                ]
                names = ";".join(f"{i}:{population[i][0]}" for i in members)
                diversity = _diversity(criterion, evidence, ensembles)
                records.append((name, repeat, criterion, names, *accuracy, *diversity))
    score_columns = ["accuracy", "random_accuracy", "diversity", "random_diversity"]
    return pd.DataFrame(
        records, columns=["dataset", "repeat", "criterion", "members", *score_columns]
    )


def gains(runs: pd.DataFrame) -> pd.DataFrame:
    """Average the gain over random choice, for each data set and criterion."""
    runs = runs.assign(
        accuracy_gain=runs["accuracy"] - runs["random_accuracy"],
        diversity_gain=runs["diversity"] - runs["random_diversity"],
    )
    groups = runs.drop(columns=["repeat", "members"]).groupby(["dataset", "criterion"], sort=False)
    return groups.mean().reset_index()
