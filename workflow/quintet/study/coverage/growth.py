"""The coverage paper's selection study, section 6.5: ensembles grown from the best classifier."""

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
SHARES = [0.66, 0.17, 0.17]
SAMPLE_SHARE = 0.85


def _diversity(criterion: str, evidence: Evidence, ensembles: np.ndarray) -> np.ndarray:
    """Turned so that the criterion seeks high values: DF becomes 1 - DF."""
    values = MEASURES[criterion](
        SubsetCounts(VoteCounts(evidence.ballots, evidence.pairs, ensembles))
    )
    return values if MEASURES[criterion].prefer > 0 else 1 - values


def grow(criterion: str, evidence: Evidence, size: int) -> list[int]:
    """From the most accurate classifier, add the one that leaves the criterion best, and so on."""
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
    """A row per repeat and criterion, beside that repeat's random ensemble.

    Accuracy is on the test rows; diversity, by the row's own criterion, on the validation rows.
    """
    codes, classes, records = dataset.codes, len(dataset.classes), []
    if len(codes) < 12:
        raise DatasetError(f"{name}: has {len(codes)} rows, too few to split in three. Add rows.")
    with Trainer(dataset, codes, limits) as trainer:
        for repeat in range(repeats):
            draw = np.random.default_rng([limits.seed, repeat])
            train, validation, test = partition(codes, SHARES, draw)
            source = Bootstrap(trainer, learners, train, np.r_[validation, test], SAMPLE_SHARE)
            drawn = [source.classifier([limits.seed, repeat, i + 1]) for i in range(classifiers)]
            seen, unseen = np.hsplit(np.array([labels for _, labels in drawn]), [len(validation)])
            evidence = Evidence(seen, codes[validation], classes)
            chance = draw.permutation(classifiers)[:size].tolist()
            for criterion in CRITERIA:
                members = grow(criterion, evidence, size)
                both = np.array([members, chance])
                accuracy = [(plurality(unseen[m], classes) == codes[test]).mean() for m in both]
                names = ";".join(f"{i}:{drawn[i][0]}" for i in members)
                diversity = _diversity(criterion, evidence, both)
                records.append((name, repeat, criterion, names, *accuracy, *diversity))
    measured = ["accuracy", "random_accuracy", "diversity", "random_diversity"]
    return pd.DataFrame(records, columns=["dataset", "repeat", "criterion", "members", *measured])


def gains(runs: pd.DataFrame) -> pd.DataFrame:
    """Per data set and criterion, the mean gain over random choice."""
    runs = runs.assign(
        accuracy_gain=runs["accuracy"] - runs["random_accuracy"],
        diversity_gain=runs["diversity"] - runs["random_diversity"],
    )
    means = runs.drop(columns=["repeat", "members"]).groupby(["dataset", "criterion"], sort=False)
    return means.mean().reset_index()
