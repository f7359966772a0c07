"""What the workflow benchmark compares with, or runs on in place of hours of training."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import StackingClassifier, VotingClassifier
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from threadpoolctl import threadpool_limits

from common import seconds, simulated_pool
from quintet import csv_io, disk, store
from quintet.data.checks.screening import TableFindings
from quintet.data.columns.schema import TableSchema
from quintet.data.dataset import Dataset
from quintet.data.prepare import summarise_table
from quintet.data.raw import RawTable
from quintet.data.splits.roles import Splits
from quintet.data.splits.splitting import make_splits
from quintet.ensemble.combiners.stacking import META_LEARNERS
from quintet.layout import Layout
from quintet.learners import scikit
from quintet.learners.pools import read_pool
from quintet.learners.preprocessing import preprocessor
from quintet.study.selection.imported import ImportedPredictions, store_predictions


def usual_way(results: Path) -> float:
    """CPU seconds to redo a finished study of one data set, from its first fold.

    The pool is cross-validated (3 inner folds, as in the study) and tested. Each of the 36
    ensembles is then fitted as scikit-learn fits it. Finding their members is free.
    """
    ensembles = csv_io.read_csv(results / "tables" / "ensembles.csv").query("fold == 0")
    layout, name = Layout(str(results)), ensembles["dataset"].iloc[0]
    dataset, folds = (
        Dataset.load(layout.of("data.parquet", name)),
        Splits.load(layout.of("folds.parquet", name)),
    )
    out, classes = folds.fold == 0, len(dataset.classes)
    X, y, held_out = dataset.features[~out], dataset.codes[~out], dataset.features[out]
    ran = set(
        csv_io.read_csv(results / "tables" / "learners.csv").query("status == 'ok'")["learner"]
    )
    pool = {
        learner.name: make_pipeline(preprocessor(learner.input, X), scikit.build(learner, 1))
        for learner in read_pool("sklearn").learners
        if learner.name in ran
    }

    def ensemble(members: str, combiner: str) -> Any:
        named = [(member, pool[member]) for member in members.split(";")]
        if combiner == "vote":
            return VotingClassifier(named)
        meta = META_LEARNERS[combiner]
        steps = [OneHotEncoder(handle_unknown="ignore", sparse_output=False)] * meta.one_hot
        final = make_pipeline(*steps, meta.build(classes, len(y), 1))
        return StackingClassifier(named, final, cv=3, stack_method="predict")

    def one_fold() -> None:
        for model in pool.values():
            cross_val_predict(model, X, y, cv=3)
            model.fit(X, y).predict(held_out)
        for row in ensembles.itertuples():
            ensemble(row.members, row.combiner).fit(X, y).predict(held_out)

    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        return folds.count * seconds(one_fold)


def simulated_study(folder: Path, datasets: int, rows: int, classes: int = 5) -> None:
    """The files that training 39 learners would leave, with simulated predictions."""
    layout, names = Layout(str(folder / "results")), [f"set{i}" for i in range(datasets)]
    disk.write_text(
        folder / "sheet.tsv", "name\tsource\n" + "".join(f"{n}\tsklearn:iris\n" for n in names)
    )
    labels, truth = simulated_pool(39, rows, classes)
    draw = np.random.default_rng(0)
    models: dict[str, Any] = {}
    for i, row in enumerate(labels):
        spread = draw.dirichlet(np.ones(classes), rows)
        models[f"learner{i}"] = row, ((np.eye(classes)[row] + spread) / 2).astype(np.float32)
    costs = pd.DataFrame(
        {"fit_seconds": draw.lognormal(size=39), "predict_seconds": 0.0}, list(models)
    )
    target = pd.Series(truth, name="label").astype("str").astype("category")
    features = pd.DataFrame({"x": draw.random(rows)})
    dataset = Dataset(
        features, target, list(target.cat.categories), TableSchema.from_typed(features)
    )
    summary = summarise_table(dataset, RawTable(features, ["simulated"]), [], TableFindings())
    for name in names:
        dataset.save(layout.of("data.parquet", name))
        folds = make_splits(name, truth, dataset.classes, 10, 1)
        folds.save(layout.of("folds.parquet", name))
        summary.save(layout.of("about.json", name))
        job = (name, "sklearn", "test", "0-9")
        fits = store_predictions(
            ImportedPredictions(folds, models, summary), costs, layout.trained("predictions", *job)
        )
        store.write_table(layout.trained("fits", *job), fits)
