"""A small table, split and trained on as a study would."""

from helpers import QUICK
from quintet import store
from quintet.data.prepare import prepare
from quintet.data.spec import ReadOptions
from quintet.data.splits.splitting import make_splits
from quintet.learners.learner import Learner
from quintet.learners.trainer import TrainingLimits
from quintet.learners.training import train
from quintet.settings import Settings
from quintet.study.selection.prediction_store import PredictionStore

POOL = [
    Learner(name, entry["class"], params=entry.get("params", {})) for name, entry in QUICK.items()
]


LIMITS = TrainingLimits(1)


def prepared(tmp_path, frame, count=3):
    frame.to_csv(tmp_path / "data.csv", index=False)
    dataset = prepare(tmp_path / "data.csv", ReadOptions("label"))[0]
    return dataset, make_splits("data", dataset.codes, dataset.classes, count, 1)


def trained(folder, dataset, folds, learners=POOL, validation="pooled", limits=LIMITS):
    files = {"folds": folder / "folds.parquet", "fits": []}
    folds.save(files["folds"])
    for role, part in {"test": "test", "validation": validation}.items():
        if part != "pooled":
            files[role] = [folder / f"{part}.parquet"]
            files["fits"].append(folder / f"{part}.fits.parquet")
            fits = train(
                dataset, folds, learners, part, range(folds.count), 3, limits, *files[role]
            )
            store.write_table(files["fits"][-1], fits)
    return PredictionStore("data", files, Settings())
