"""Models that are saved as a study saves them."""

import pickle
from dataclasses import replace

import pandas as pd
from sklearn.utils import check_random_state

from models import save_study_model
from quintet.data.prepare import prepare
from quintet.data.spec import ReadOptions
from quintet.data.splits.splitting import make_splits
from quintet.learners.trainer import TrainingLimits
from quintet.pipeline.config import resolve
from quintet.settings import Settings
from quintet.study.selection.prediction_store import PredictionStore
from quintet.study.selection.recommendation import recommend
from stored_predictions import POOL, prepared, trained

SETTINGS = resolve({"size": 3}).settings


def saved(folder, frame, combiner="soft_vote"):
    dataset, folds = prepared(folder, frame)
    stored = trained(folder, dataset, folds)
    chosen = recommend(stored, SETTINGS).to_dict("records")[0]
    chosen |= {"members": "nb;stump;stump;ridge", "combiner": combiner, "selected_weights": ""}
    about = prepare(folder / "data.csv", ReadOptions("label"))[1]
    model = save_study_model(folder, dataset, stored, POOL, chosen, about, SETTINGS)
    return model, dataset, stored


SEED = int(check_random_state(1).randint(2**31))  # what the estimator draws by default


ROUTE_SETTINGS = Settings(size=2, seed=SEED, validation="pooled", model_selector="peak")


class Study:
    """A file taken through training, the recommendation and saving."""

    def __init__(self, folder, source, pool=POOL, reading=None):
        self.folder, self.pool, self.path = folder, pool, source
        if isinstance(source, pd.DataFrame):
            self.path = folder / "data.csv"
            source.to_csv(self.path, index=False)
        self.dataset, self.about = prepare(self.path, reading or ReadOptions("label"))
        splits = make_splits("data", self.dataset.codes, self.dataset.classes, 3, SEED)
        trained(folder, self.dataset, splits, pool, limits=TrainingLimits(SEED))

    def model(self, **changes):
        self.settings, folder = replace(ROUTE_SETTINGS, **changes), self.folder
        files = {"test": [folder / "test.parquet"], "fits": [folder / "test.fits.parquet"]}
        self.stored = PredictionStore(
            "data", files | {"folds": folder / "folds.parquet"}, self.settings
        )
        self.advice = recommend(self.stored, self.settings).to_dict("records")[0]
        given = self.dataset, self.stored, self.pool, self.advice, self.about, self.settings
        save_study_model(folder, *given)
        return pickle.loads((folder / "model.pkl").read_bytes())
