"""LightGBM's own options, against LightGBM itself."""

import re

import numpy as np
import pandas as pd
import pytest
from lightgbm.basic import _ConfigAliases
from sklearn.datasets import make_classification

from quintet.learners.modern.boosting import LightGBM

# Many are LightGBM's own defaults, which must also win over ours.
VALUES = {
    "objective": "cross_entropy",
    "num_iterations": 2,
    "learning_rate": 0.1,
    "num_leaves": 31,
    "min_data_in_leaf": 20,
    "feature_fraction_bynode": 1,
    "extra_trees": True,
    "bagging_fraction": 1,
    "bagging_freq": 0,
    "lambda_l2": 0,
    "max_bin": 255,
    "max_cat_to_onehot": 4,
    "min_data_per_group": 100,
    "cat_smooth": 10,
    "force_row_wise": True,
    "seed": 7,
    "metric": "auc",
    "verbosity": -2,
}


def rows(classes=2, count=400):
    return make_classification(
        count, 6, n_informative=4, n_classes=classes, flip_y=0.4, random_state=0
    )


def in_use(model, name):
    return re.search(rf"\n\[{name}: (.*)\]", model.booster_.model_to_string())[1]


@pytest.mark.parametrize(("name", "value"), VALUES.items())
def test_an_option_wins_under_each_of_its_aliases(name, value):
    for alias in _ConfigAliases.get(name):
        model = LightGBM(rounds=3, options={alias: value}).fit(*rows())
        assert in_use(model, name) == str(int(value) if value is True else value), alias
        assert model.booster_.num_trees() == model.rounds_ == (value if "iter" in name else 3)


def test_one_thread_is_used_whatever_the_options_say():
    for alias in _ConfigAliases.get("num_threads"):
        assert in_use(LightGBM(rounds=1, options={alias: 2}).fit(*rows()), "num_threads") == "1"


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("boosting", ["gbdt", "rf", "dart", "goss"])
def test_each_checkpoint_and_the_kept_model_predict_as_lightgbm_does(boosting, classes):
    (X, y), options = rows(classes), {"boosting_type": boosting, "skip_drop": 0, "eta": 0.5}
    train, out = (X[:300], y[:300]), (X[300:], y[300:])
    model = LightGBM(options=options)
    trace = model.trace(*train, *out)
    assert model.rounds_ < trace.rounds[-1]
    for rounds, seen in zip(trace.rounds, trace.probabilities, strict=True):
        stopped = LightGBM(rounds=rounds, options=options).fit(*train)
        own = stopped.booster_.predict(stopped.encoder_.transform(pd.DataFrame(out[0])).numbers)
        expected = np.column_stack([1 - own, own]) if classes == 2 else own
        assert seen == pytest.approx(expected, abs=1e-6)
        if rounds == model.rounds_:
            assert model.predict_proba(out[0]) == pytest.approx(expected)


def test_a_random_forest_is_bagged_on_a_large_table_too():
    model = LightGBM(rounds=1, options={"boost": "rf"}).fit(*rows(count=100_000))
    assert in_use(model, "bagging_freq") == "1"
