"""What each learner of the `modern` pool adds to the ensemble, and what it costs.

    python benchmarks/peers/ablation.py --data ../shared/data --out OUT

It uses the development splits of run.py. Each learner is fitted once on a table's training rows
and stopped on the first half of its test rows. The blend is chosen on that half and scored on the
other, with the whole pool and with some of it left out. The scores go to OUT/ablation.csv.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from contenders import TARGET
from run import write_split
from threadpoolctl import threadpool_limits

from quintet.automl.inputs import read_table, unsplit_rows
from quintet.data.reader import RowReader
from quintet.ensemble.evidence import Evidence
from quintet.ensemble.procedure import make_ensemble
from quintet.learners.learner import Learner
from quintet.learners.log_loss import row_log_losses
from quintet.learners.modern.base import GrowingClassifier
from quintet.learners.pools import read_pool
from quintet.learners.scikit import build
from quintet.settings import Settings

BLEND = Settings(model_selector="blend", model_combiner="weighted_vote")
TOGETHER = {
    "both networks": ["network", "whitened_network"],
    "both boosters": ["lightgbm", "catboost"],
}


def predictions(folder: Path, pool: list[Learner]) -> dict[str, np.ndarray]:
    """`truth`, and each learner's `probabilities` and CPU `seconds`. Kept for the next run."""
    if (kept := folder / "ablation.npz").exists():
        return dict(np.load(kept))
    train, test = pd.read_csv(folder / "train.csv"), pd.read_csv(folder / "test.csv")
    classes, labels = np.unique(train.pop(TARGET), return_inverse=True)
    test = test[test[TARGET].isin(classes)]
    truth, half = np.searchsorted(classes, test.pop(TARGET)), len(test) // 2
    dataset, _ = read_table(train, unsplit_rows(labels, list(map(str, classes)), None, None))
    reader, features = RowReader.learn(dataset.features, dataset.schema), dataset.features
    unseen, given, seconds = reader.read(test).features, [], []
    for learner in pool:
        model, start = build(learner, Settings.seed), time.process_time()
        model.dates, model.texts = map(dataset.schema.names_of, ("date", "text"))
        if isinstance(model, GrowingClassifier):
            model.trace(features, labels, unseen[:half], truth[:half])
        else:
            model.fit(features, labels)
        seconds.append(time.process_time() - start)
        given.append(model.predict_proba(unseen))
    np.savez(kept, truth=truth, probabilities=given, seconds=seconds)
    return dict(np.load(kept))


def blended(table: dict[str, np.ndarray], used: list[int]) -> dict[str, float]:
    given, truth = table["probabilities"][used], table["truth"]
    evidence = Evidence(
        given.argmax(axis=2), truth, given.shape[2], given.__getitem__, None, "log_loss"
    )
    first, second = (
        evidence.part(slice(len(truth) // 2)),
        evidence.part(slice(len(truth) // 2, None)),
    )
    labels, probabilities = make_ensemble(first, BLEND).ensemble.predict(second)
    return {
        "log_loss": row_log_losses(probabilities, second.truth).mean(),
        "accuracy": (labels == second.truth).mean(),
        "seconds_saved": np.delete(table["seconds"], used).sum(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True)
    given, pool, rows = parser.parse_args(), read_pool("modern").learners, []
    listed = pd.read_csv(Path(__file__).with_name("tables.tsv"), sep="\t")
    absences: dict[str, list[str]] = {"nothing": []}
    absences |= {one.name: [one.name] for one in pool} | TOGETHER
    for name in listed["name"][listed["role"] == "development"]:
        write_split(name, given.data, given.out / name)
        with threadpool_limits(1):
            table = predictions(given.out / name, pool)
        for label, absent in absences.items():
            used = [i for i, learner in enumerate(pool) if learner.name not in absent]
            rows.append({"left_out": label, "table": name, **blended(table, used)})
    found = pd.DataFrame(rows)
    found.to_csv(given.out / "ablation.csv", index=False, float_format="%.6g")
    print(found.groupby("left_out", sort=False).mean(numeric_only=True))


if __name__ == "__main__":
    main()
