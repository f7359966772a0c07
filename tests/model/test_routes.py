"""A study, its model, the command and the estimator give one answer, however a table arrives."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import quintet
from helpers import SHARED, needs_shared, table
from models import learnt_columns, predict_file
from quintet import store
from quintet.cli import main
from quintet.data.prepare import prepare
from quintet.data.spec import ReadOptions
from quintet.ensemble.combiners.fitting import fit_ensemble
from quintet.ensemble.combiners.registry import COMBINERS
from quintet.ensemble.evidence import Evidence
from quintet.ensemble.procedure import make_ensemble
from quintet.ensemble.selectors.procedure import meta_options
from quintet.errors import QuintetError
from quintet.learners import scikit
from quintet.learners.learner import Learner
from quintet.learners.preprocessing import preprocessor
from stored_predictions import POOL
from study_models import SEED, Study


@pytest.fixture(scope="module")
def two_classes(tmp_path_factory):
    """Labels that sort one way as numbers and another as text."""
    labels = {"ant": "10.5", "bee": "2.5", "cat": "2.5"}
    return Study(tmp_path_factory.mktemp("two"), table(rows=150).replace({"label": labels}))


@pytest.mark.parametrize("metric", ["accuracy", "f1"])
@pytest.mark.parametrize("combiner", [n for n, one in COMBINERS.items() if not one.needs_features])
def test_evaluation_recommendation_export_and_estimator_predict_alike(
    two_classes, combiner, metric
):
    study, new = two_classes, table(seed=7, rows=300)
    model, dataset = study.model(model_combiner=combiner, metric=metric), study.dataset
    both = pd.concat([dataset.features, model["columns"].transform(new)], ignore_index=True)
    engine = scikit.ScikitEngine(both, dataset.codes, 2, SEED)
    fits = [engine.run(learner, np.arange(150), np.arange(150, 450)) for learner in POOL]
    labels = np.array([fit.labels for fit in fits])
    test = Evidence(labels, np.zeros(300, int), 2, lambda i: fits[i].probabilities)
    chosen, ensemble = make_ensemble(study.stored.out_of_fold, study.settings)
    evaluated = fit_ensemble(
        combiner, list(chosen.members), study.stored.out_of_fold, meta_options(study.settings)
    ).predict(test)[0]
    prepare_ = preprocessor("scaled", dataset.features)
    own = [(one.name, make_pipeline(prepare_, scikit.build(one, SEED))) for one in POOL]
    estimator = quintet.EnsembleSelector(own, size=2, combiner=combiner, metric=metric)
    estimator.fit(dataset.features, dataset.target.astype("str"))
    assert ";".join(estimator.members_) == study.advice["members"]
    expected = [dataset.classes[code] for code in evaluated]
    assert len(set(expected)) == 2
    assert list(model.predict(new)) == list(estimator.predict(both[150:])) == expected
    assert list(model.classes_) == list(estimator.classes_) == ["10.5", "2.5"]
    probabilities = ensemble.predict(test).probabilities[:, ::-1]
    assert model.predict_proba(new) == pytest.approx(probabilities, abs=1e-6)
    assert estimator.predict_proba(both[150:]) == pytest.approx(probabilities, abs=1e-6)
    assert (quintet.load(study.folder).card.threshold is None) == (metric == "accuracy")


def test_predict_writes_probabilities_and_the_card_has_the_estimates(two_classes, capsys):
    model, folder = two_classes.model(metric="roc_auc"), two_classes.folder
    capsys.readouterr()
    assert main(["predict", str(folder), str(two_classes.path), "--probabilities"]) == 0
    written = pd.read_csv(io.StringIO(capsys.readouterr().out))
    assert list(written) == ["prediction", "p:10.5", "p:2.5"]
    assert written.to_numpy()[:, 1:] == pytest.approx(model.predict_proba(table(rows=150)))
    estimates = store.read_json(folder / "card.json")["estimate"]
    estimates = {name: estimates[name] for name in ("accuracy", "roc_auc", "lift_top_10")}
    assert [own["commonest"] for own in estimates.values()] == pytest.approx(
        [2 / 3, 0.5, 1], abs=0.001
    )
    assert all(own["low"] < own["value"] < own["high"] for own in estimates.values())


def test_one_learner_is_saved_alone_as_it_was_scored(two_classes):
    model, advice = two_classes.model(model_selector="single"), two_classes.advice
    assert (advice["members"], advice["value"]) == (advice["single"], advice["single_value"])
    learner = next(one for one in POOL if one.name == advice["single"])
    features, labels = two_classes.dataset.features, two_classes.dataset.target.astype("str")
    plain = make_pipeline(preprocessor("scaled", features), scikit.build(learner, SEED))
    assert list(model.predict(features)) == list(plain.fit(features, labels).predict(features))


def awkward(rows=120):
    """Each column decides the label, and is one that readers type differently."""
    draw, yes = np.random.default_rng(0), np.arange(rows) % 2 == 1
    days = pd.Timestamp("2024-01-13") + pd.to_timedelta(
        200 * yes + draw.integers(99, size=rows), "D"
    )
    frame = pd.DataFrame(
        {
            "day": days.strftime("%Y-%m-%d"),
            "flag": np.where(yes, "TRUE", "FALSE"),
            "code": np.where(yes, "007", "012"),
            "count": np.where(np.arange(rows) == 5, "", 5 * yes + draw.integers(3, size=rows)),
            "word": np.where(yes, "None", "some"),
            "clock": np.where(yes, "18:30:00", "06:15:00"),
        }
    )
    return frame.assign(label=np.where(yes, "TRUE", "FALSE"))


READERS = {
    "pandas": pd.read_csv,
    "text": lambda path: pd.read_csv(path, dtype=str, keep_default_na=False),
    "objects": lambda path: pd.read_csv(path).astype(object),
    "categories": lambda path: pd.read_csv(path).astype("category"),
    "nullable": lambda path: pd.read_csv(path, dtype_backend="numpy_nullable", parse_dates=["day"]),
    "arrow": lambda path: pd.read_csv(path, dtype_backend="pyarrow", engine="pyarrow"),
    "polars": pl.read_csv,
    "polars with dates": lambda path: pl.read_csv(path, try_parse_dates=True),
    "columns": lambda path: pd.read_csv(path).to_dict("list"),
}


@pytest.fixture(scope="module")
def coded(tmp_path_factory):
    reading = ReadOptions("label", categorical=("code",))
    study = Study(tmp_path_factory.mktemp("coded"), awkward(), reading=reading)
    return study, study.model()


@pytest.mark.parametrize("reader", READERS)
def test_every_reader_gives_the_table_and_the_predictions_of_the_command(coded, reader):
    study, model = coded
    frame = READERS[reader](study.path)
    pd.testing.assert_frame_equal(
        model["columns"].transform(frame), study.dataset.features, check_categorical=False
    )
    written = predict_file(quintet.load(study.folder), study.path, ReadOptions())[0]["prediction"]
    assert list(written) == list(awkward()["label"])
    assert model.predict(frame).tolist() == list(written == "TRUE")


@pytest.mark.parametrize("reader", ["text", "nullable", "arrow", "polars", "polars with dates"])
def test_a_frame_is_learnt_as_its_file_is(coded, reader):
    path = coded[0].path
    expected = prepare(path, ReadOptions("label"))[0].features.drop(columns="word")
    pd.testing.assert_frame_equal(
        learnt_columns(READERS[reader](path))[1][list(expected)], expected
    )


def test_the_estimators_own_pool_reads_dates_text_and_nullable_types(coded):
    frame = pl.read_csv(coded[0].path)
    model = quintet.EnsembleSelector(cv=2).fit(
        frame.select("day", "flag")[:60], frame["label"][:60]
    )
    later = READERS["nullable"](coded[0].path)[60:].assign(flag=pd.NA)
    assert model.set_params(accept_shift=True).score(later, later["label"].astype(bool)) > 0.9
    assert [column.kind for column in model._reader.schema.columns] == ["date", "category"]


def test_one_row_is_a_dict_and_what_is_unclear_names_its_column(coded):
    model, row = coded[1], awkward().iloc[1].to_dict()
    assert model.predict(row).tolist() == [True]
    with pytest.raises(QuintetError, match="column 'day' holds dates"):
        model.predict(row | {"day": "soon"})
    with pytest.raises(QuintetError, match=r"lacks the column\(s\) 'day'"):
        model.predict(awkward().drop(columns="day"))
    twins = learnt_columns(pd.DataFrame({"code": ["007", "07"] * 10}))[0]
    assert twins.transform({"code": "07"})["code"].tolist() == ["07"]
    with pytest.raises(QuintetError, match="'code' has the number 7, which could be any of"):
        twins.transform({"code": 7})


def test_a_member_that_takes_raw_categories_gets_those_of_training(tmp_path):
    params = {"enable_categorical": True, "n_estimators": 5}
    pool = [Learner("xgb", "xgboost.XGBClassifier", params=params, input="raw")]
    frame = table().drop(columns=["width", "height"])
    model = Study(tmp_path, frame, pool).model(model_selector="single")
    new = pd.DataFrame({"colour": ["red", "blue", "mauve"]})
    assert list(model.predict(new))[:2] == ["ant", "cat"]
    assert list(model.predict(new[1:2])) == ["cat"]


def test_a_model_that_fails_when_loaded_is_not_saved(two_classes):
    two_classes.model()
    model = quintet.load(two_classes.folder)
    for member in model.ensemble.members.values():
        member.model.predict = print  # pickles, and gives no labels
    with pytest.raises(QuintetError, match="fails when loaded again"):
        model.save(two_classes.folder / "again", two_classes.folder / "earlier")


@pytest.mark.parametrize("labels", [["no", "yes"], [2, 1], [False, True]])
def test_class_weights_go_by_the_users_labels(tmp_path, labels):
    frame = table().assign(label=np.array(labels)[(np.arange(90) % 3 == 0).astype(int)])
    weights, x = {labels[1]: 20}, frame[["height"]]
    expected = LogisticRegression(class_weight=weights, C=1e6).fit(x, frame["label"]).predict(x)
    own = [("lr", LogisticRegression(class_weight=weights, C=1e6))]
    estimator = quintet.EnsembleSelector(own, selector="single").fit(x, frame["label"])
    pool = [replace(POOL[-1], params={"class_weight": weights, "C": 1e6})]
    model = Study(tmp_path, frame[["height", "label"]], pool).model(model_selector="single")
    assert list(model.predict(x)) == list(estimator.predict(x)) == list(expected)
    assert (expected == labels[1]).mean() > 0.8


@needs_shared
@pytest.mark.parametrize(
    ("name", "reading"),
    [
        ("booleans.csv", ReadOptions("label")),
        ("leading-zeros.csv", ReadOptions("label", categorical=("branch",))),
        ("messy.csv", ReadOptions("<b>label", ("id",), ("zip", "grade"))),
    ],
)
def test_the_shared_cases_predict_alike_from_a_file_and_a_frame(tmp_path, name, reading):
    path = SHARED.parent / "cases" / name
    model = Study(tmp_path, path, reading=reading).model()
    written = (
        predict_file(quintet.load(tmp_path), path, ReadOptions())[0]["prediction"]
        .astype(str)
        .str.upper()
    )
    for frame in (pd.read_csv(path), pd.read_csv(path, dtype=str), pl.read_csv(path)):
        assert [str(label).upper() for label in model.predict(frame)] == list(written)
