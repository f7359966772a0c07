"""Values keep their meaning, from a file or a frame to the answer of the bare graph."""

import multiprocessing
import unicodedata

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline

import quintet
from helpers import SHARED, needs_shared, table
from models import ask_the_graph, kinds, learnt_columns, quick_fit
from quintet.cli import main
from quintet.data.prepare import prepare
from quintet.data.spec import ReadOptions
from quintet.errors import DatasetError, QuintetError
from quintet.learners.modern import text

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def right_by_every_route(model, frame, folder):
    """The least accuracy of the estimator, the loaded model, its pickle and the bare graph."""
    model.save(folder / "m")
    loaded, graph = quintet.load(folder / "m"), (folder / "m/model.onnx").read_bytes()
    said = [one.predict(frame) for one in (model, loaded, loaded.pipeline)]
    said += [
        ask_the_graph(graph, frame)[0],
        [loaded.predict(r)[0] for r in frame.to_dict("records")],
    ]
    return min((np.array(labels) == frame["label"]).mean() for labels in said)


@pytest.mark.parametrize("learner", ["logistic", "lightgbm", "catboost", "slanted_extra_trees"])
@pytest.mark.parametrize(("origin", "step"), [(1.7e12, 1), (-4e9, 0.001), (52.3, 1e-9)])
def test_large_close_numbers_stay_apart_also_beside_zeros(tmp_path, learner, origin, step):
    offsets = np.random.default_rng(0).integers(5000, size=400)
    frame = pd.DataFrame({"x": origin + step * offsets, "label": offsets > 2500})
    frame.loc[: 3 if learner == "logistic" else 180, ["x", "label"]] = 0, origin < 0
    if learner == "logistic":
        frame = frame[4:]
    assert right_by_every_route(quick_fit(frame[:-100], learner), frame[-100:], tmp_path) > 0.94


def test_leading_zeros_tell_codes_apart_only_where_both_spellings_occur(tmp_path):
    codes = np.random.default_rng(0).choice(["0117", "117", "038", "38", "5"], 200)
    frame = pd.DataFrame({"x": codes, "label": pd.Series(codes).str.startswith("0")})
    assert right_by_every_route(quick_fit(frame), frame, tmp_path) == 1
    assert learnt_columns(frame[["x"]])[0].transform({"x": "005"})["x"].tolist() == ["005"]
    months = pd.DataFrame({"x": [f"{1 + i % 12:02}" for i in range(200)]})
    assert kinds(learnt_columns(months)[0]) == {"x": "numeric"}


def read(folder, content, **reading):
    (folder / "a.csv").write_text(content)
    return prepare(folder / "a.csv", ReadOptions(**reading))


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["$56.7M", "$800K", "$950", "-$1.2bn"], [56.7e6, 800e3, 950, -1.2e9]),
        (["1.5M", "20k", "2.5B", "7"], [1.5e6, 20e3, 2.5e9, 7]),
        (["£3m", "(£2.5k)", "£1 bn", "£0"], [3e6, -2500, 1e9, 0]),
        (["71.9 kg", "80kg", "1,200.5 kg", "-3 kg"], [71.9, 80, 1200.5, -3]),
        (["CHF 71.90", "CHF 5", "CHF 1'200", "CHF 2.5m"], [71.9, 5, 1200, 2.5e6]),
        (["R$ 7,5", "R$ 1.200,5", "R$3", "R$ 4"], [7.5, 1200.5, 3, 4]),
        (["₹7", "₹8", "₹9", "₹1,000.5"], [7, 8, 9, 1000.5]),
        (["1.5 m", "2 m", "3 m", "4 m"], [1.5, 2, 3, 4]),
        (["７０．５", "3", "－４", "5.5"], [70.5, 3, -4, 5.5]),
        (["5 kg", "7 lb", "9 kg", "5 kg"], None),
        (["2B", "1A", "3B", "1B"], None),
        (["5m", "7m", "9m", "5m"], None),
    ],
)
def test_amounts_with_a_suffix_or_one_unit_are_numbers(tmp_path, cells, values):
    rows = "".join(f'"{cell}",{"ab"[i % 2]}\n' for i, cell in enumerate(cells))
    found = read(tmp_path, f"x,label\n{rows}")[0].features["x"].tolist()
    assert found == (pytest.approx(values) if values else cells)


def sentences(words, fillers, space=" ", rows=400):
    """The label is which of the `words` a sentence has among its fillers."""
    draw = np.random.default_rng(0)
    labels = draw.integers(len(words), size=rows)
    parts = (draw.permutation([words[i], *draw.choice(fillers, 7)]) for i in labels)
    return pd.DataFrame({"x": [space.join(own) for own in parts], "label": labels})


FILLERS = ["ama", "bir", "çok", "daha", "gibi", "için", "kadar", "ne", "şey", "ve"]
TEXTS = {
    "chinese": sentences(["很好", "太差"], [*"我们今天在这家店里买了一个东西好太"], ""),
    "japanese": sentences(["がす", "かす"], [*"私は今日この店で物を買いました"], ""),
    "korean": sentences(["좋다", "나쁘다"], ["오늘", "가게", "에서", "물건", "샀다", "정말"]),
    "turkish": sentences(["İzmir", "Iğdır", "İstanbul"], FILLERS),
    "french": sentences(["péché", "pêche"], FILLERS),
}


@pytest.mark.parametrize("language", TEXTS)
def test_text_is_found_and_read_in_any_script_case_and_composition(tmp_path, language):
    frame = TEXTS[language]
    model, new = quick_fit(frame[:300]), frame[300:]
    assert model.card_["features"] == {"x": "text"}
    forms = [str, str.upper, str.swapcase, lambda one: unicodedata.normalize("NFD", one)]
    new = pd.concat([new.assign(x=new["x"].map(form)) for form in forms], ignore_index=True)
    assert right_by_every_route(model, new, tmp_path) > 0.97


def test_free_text_draws_no_advice_and_no_note(tmp_path, capsys):
    frame = TEXTS["french"]
    assert read(tmp_path, frame.to_csv(index=False))[1].warnings == []
    quick_fit(frame[:300]).save(tmp_path / "m")
    assert main(["predict", str(tmp_path / "m"), str(tmp_path / "a.csv")]) == 0
    assert capsys.readouterr().err == ""


def test_a_column_listed_as_text_is_read_by_its_letters(tmp_path):
    frame = sentences(["QX", "ZW"], [*"0123456789"], "")
    frame["noise"] = np.arange(400) % 7
    assert quick_fit(frame[:300]).card_["identifiers"] == ["x"]
    assert quick_fit(frame[:300], text="x").score(frame[300:], frame["label"][300:]) == 1
    assert read(tmp_path, frame.to_csv(), target="label", text=("X,noise",))[0].schema.names_of(
        "text"
    ) == ["x", "noise"]


def test_sentences_are_classed_as_well_as_by_tf_idf_with_logistic_regression():
    """Each class prefers some stems, which have many endings."""
    draw, gains = np.random.default_rng(0), []
    stems = ["".join(one) for one in draw.choice([*"abdefgiklmnoprstu"], (600, 5))]
    for _ in range(2):
        odds = np.exp(draw.normal(0, 0.7, (4, 600))) / np.arange(5, 605)
        labels = draw.integers(4, size=2500)
        words = (draw.choice(stems, 10, p=odds[c] / odds[c].sum()) for c in labels)
        texts = [" ".join(w + draw.choice(["", "s", "ed", "ing"]) for w in own) for own in words]
        old, new = (part := pd.DataFrame({"x": texts, "label": labels}))[:1000], part[1000:]
        peer = make_pipeline(TfidfVectorizer(), LogisticRegression(C=3)).fit(old["x"], old["label"])
        gains.append(quick_fit(old).score(new, new["label"]) - peer.score(new["x"], new["label"]))
    assert np.mean(gains) >= 0


def test_the_terms_are_the_substrings_and_words_and_their_ridge_is_scikit_learns():
    texts = list(TEXTS["french"]["x"][:40])
    letters, plain = (
        text.Alphabet(texts).read(texts),
        [f" {unicodedata.normalize('NFD', t)} " for t in texts],
    )
    pieces = [{t[i : i + n] for n in range(1, 6) for i in range(len(t))} for t in plain]
    for find, terms in ((text.runs, pieces), (text.words, [set(t.split()) for t in plain])):
        rows, keys = find(*letters)
        assert [len(set(keys[rows == row])) for row in range(40)] == list(map(len, terms))
        assert len(set(keys)) == len(set().union(*terms))
    draw = np.random.default_rng(0)
    bags, targets = draw.random((50, 9)) / 4, draw.normal(size=(50, 2))
    used = draw.random((50, 3)) < 0.7
    weights = text.ridge(sparse.csr_array(bags), targets, used)
    for fit, rows in enumerate(used.T):
        expected = Ridge(fit_intercept=False).fit(bags[rows], targets[rows]).coef_.T
        assert weights[:, fit] == pytest.approx(expected, abs=0.02)


def test_a_label_with_a_full_stop_is_the_same_class(tmp_path, capsys):
    frame = table().replace({"label": {"ant": ">50K", "bee": "<=50K", "cat": ">50K"}})
    stopped = frame.assign(label=frame["label"] + np.where(np.arange(90) < 40, ".", ""))
    dataset, about = read(tmp_path, stopped.to_csv(index=False))
    assert dataset.target.tolist() == frame["label"].tolist() and "full stop" in about.warnings[0]
    (model := quick_fit(stopped)).save(tmp_path / "m")
    assert list(model.classes_) == ["<=50K", ">50K"]
    frame.assign(label=frame["label"] + ".").to_csv(tmp_path / "a.csv", index=False)
    assert main(["evaluate", str(tmp_path / "m"), str(tmp_path / "a.csv")]) == 0
    assert f"{model.score(frame, frame['label']):.1%}" in capsys.readouterr().out


@pytest.mark.parametrize(
    "columns", [["width", "height"], ["colour", "who", "height"], ["who", "city", "height"]]
)
def test_no_header_and_the_class_first(tmp_path, columns):
    frame = table().assign(who=[f"p{i}" for i in range(90)], city=[f"c{i}" for i in range(90)])
    content = frame[["label", *columns]].to_csv(index=False, header=False)
    with pytest.raises(DatasetError, match=r"no header.*'column 1'"):
        read(tmp_path, content)
    assert read(tmp_path, content, target="column 1")[0].target.tolist() == list(frame["label"])


@pytest.mark.parametrize("gap", [np.nan, None, pd.NA, ""])
@pytest.mark.parametrize("kind", [quintet.QuintetClassifier, quintet.EnsembleSelector])
def test_a_missing_label_is_no_class(kind, gap):
    with pytest.raises(QuintetError, match=r"no label .* 1 row.* position 89"):
        kind().fit(table().drop(columns="label"), [*table()["label"][:-1], gap])


def test_rows_as_dicts_and_names_for_a_model_of_an_array(tmp_path):
    X, y = table().drop(columns="label"), table()["label"]
    expected = quick_fit(table()).predict_proba(X)
    model = quintet.QuintetClassifier(quick_fit(table()).estimators)
    assert model.fit(X.to_dict("records"), list(y)).predict_proba(
        X.to_dict("records")
    ) == pytest.approx(expected)
    numbers = X[["width", "height"]]
    model.fit(numbers.to_numpy(), y).save(tmp_path)
    for one in (model, quintet.load(tmp_path)):
        assert one.predict_proba(numbers) == pytest.approx(model.predict_proba(numbers.to_numpy()))


def _members(_):
    return quick_fit(table(), n_jobs=2).members_


def test_n_jobs_works_inside_a_daemonic_process():
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.map(_members, [0]) == [["logistic"]]


@needs_shared
@pytest.mark.parametrize(
    "name", ["large-numbers", "padded-codes", "unspaced-text", "money-suffix", "gap-code"]
)
def test_the_shared_cases_are_answered_rightly(name):
    old, new = (
        pd.read_csv(SHARED.parent / f"cases/{name}{end}.csv", dtype=str) for end in ("", "-new")
    )
    assert quick_fit(old, "additive", "lightgbm").score(new, new["label"]) >= 0.96
