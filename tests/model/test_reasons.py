"""Reasons and importances, against brute force."""

import json
from itertools import product
from math import comb

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB

import quintet
from helpers import ROOT, table
from models import quick_fit
from quintet.cli import main
from quintet.data.spec import MAX_TEXT_LENGTH
from quintet.errors import QuintetError
from quintet.model.importance import importances
from quintet.model.influence import influence
from quintet.model.reasons import shapley_values
from quintet.model.words import driving_words
from samples import customers


def exact(probability, row, background):
    """Shapley's formula over every subset of the columns."""
    width = background.shape[1]
    subsets = np.array(list(product([False, True], repeat=width)))
    mixed = pd.concat([background] * len(subsets), ignore_index=True)
    for name, kept in zip(background, subsets.T, strict=True):
        mixed[name] = mixed[name].mask(kept.repeat(len(background)), row[name])
    worth = probability(mixed).reshape(len(subsets), -1).mean(axis=1)
    weights = 1 / (width * np.array([comb(width - 1, k) for k in range(width)]))
    return [(worth[own] - worth[~own]) @ weights[subsets[~own].sum(axis=1)] for own in subsets.T]


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    folder, model = (
        tmp_path_factory.mktemp("reasons"),
        quick_fit(customers(), "logistic", "lightgbm"),
    )
    model.save(folder)
    (folder / "model.pkl").unlink()
    return model, quintet.load(folder)


def test_pairwise_interactions_are_shared_out_exactly():
    draw = np.random.default_rng(0)
    rows, background = (
        pd.DataFrame(draw.integers(3, size=(n, 5)) / 3).add_prefix("x") for n in (6, 9)
    )

    def probability(t):
        return ((t["x0"] * t["x1"] + t["x2"] ** 2 - t["x1"] * t["x3"] + 1) / 4).to_numpy()

    found = shapley_values(
        lambda t: (None, probability(t)[:, None]), rows, background, np.zeros(6, int)
    )
    expected = [exact(probability, row, background) for _, row in rows.iterrows()]
    assert found.to_numpy()[:, :-1] == pytest.approx(np.array(expected))
    assert list(found["(base)"]) == pytest.approx([probability(background).mean()] * 6)


def test_the_top_reason_is_that_of_exact_values_against_training_rows(fitted):
    model, new, training = fitted[1], customers(60, 1).iloc[:, :-1], customers().iloc[:300, :-1]
    found = model.reasons(new)
    assert found.sum(axis=1).to_numpy() == pytest.approx(model.predict_proba(new)[:, 1], abs=1e-6)
    model.accept_shift = True
    expected = np.array(
        [exact(lambda t: model.predict_proba(t)[:, 1], row, training) for _, row in new.iterrows()]
    )
    ours = found.to_numpy()[:, :-1]
    assert (np.abs(ours).argmax(axis=1) == np.abs(expected).argmax(axis=1)).mean() >= 0.9
    assert np.abs(ours - expected).mean() < 0.012


def test_every_route_gives_the_same_reasons(fitted, tmp_path, capsys):
    (estimator, model), new = fitted, customers(5, 1).set_axis(list("abcde"))
    new.loc["b", ["price", "plan"]] = None
    found = model.reasons(new)
    pd.testing.assert_frame_equal(estimator.reasons(new), found)
    assert model.reasons(new.iloc[3].to_dict()).iloc[0].to_numpy() == pytest.approx(
        found.iloc[3], abs=1e-6
    )
    new.rename(columns=str.upper).to_csv(tmp_path / "new.csv", sep=";", index=False)
    assert (
        main(
            [
                "predict",
                str(model.folder),
                str(tmp_path / "new.csv"),
                "--reasons",
                "2",
                "-o",
                str(tmp_path / "out.csv"),
            ]
        )
        == 0
    )
    for (name, own), row in zip(
        found.iloc[:, :-1].iterrows(),
        pd.read_csv(tmp_path / "out.csv", dtype=str).itertuples(),
        strict=True,
    ):
        first, second = own.abs().nlargest(2).index
        assert (row.reason_1, row.reason_2) == (first, second)
        assert float(row.contribution_2) == pytest.approx(own[second], abs=2e-6)
        assert row.value_1 == str(new.loc[name, first]) or pd.isna(new.loc[name, first])


def test_with_more_classes_they_sum_to_the_probability_of_the_answer():
    model, new = quick_fit(table(0, 200), error_costs={"bee": 3}), table(1, 20)
    answered = pd.DataFrame(model.predict_proba(new), columns=model.classes_)
    expected = [answered[label][row] for row, label in enumerate(model.predict(new))]
    assert list(model.reasons(new).sum(axis=1)) == pytest.approx(expected, abs=1e-6)


def test_free_text_gets_its_credit_and_the_reference_holds_no_rare_word_or_number():
    draw, rows = np.random.default_rng(0), customers(400)
    words = np.where(rows["label"] == "yes", "angry about the bill", "happy with the service")
    rows["note"] = [f"{text} says person{i}x" for i, text in enumerate(words)]
    rows["price"] += draw.random(400) / 100
    model = quick_fit(rows, text="note")
    assert model.feature_importances_.argmax() == 5
    assert (model.reasons(rows[:20]).iloc[:, :-1].abs().idxmax(axis=1) == "note").all()
    reference = model.card_["reference"]
    assert "person" not in json.dumps(reference)
    assert not set(reference["columns"]["price"]["values"]) & set(rows["price"])


def test_importance_is_the_mean_move_when_a_column_takes_another_rows_value():
    rows = pd.DataFrame(np.random.default_rng(0).random((64, 3))).add_prefix("x")

    def answer(t):
        return None, np.column_stack([p := 0.6 * t["x0"] + 0.2 * t["x1"], 1 - p])

    apart = np.abs(rows.to_numpy()[:, None] - rows.to_numpy()).mean(axis=1) * [0.6, 0.2, 0]
    found = importances(answer, rows)
    assert list(found["importance"]) == pytest.approx(apart.mean(axis=0), rel=0.06)
    assert list(found["spread"]) == pytest.approx(apart.std(axis=0) / 8, rel=0.4)


def test_both_estimators_and_the_saved_model_rank_the_columns_as_the_odds_do(fitted):
    assert fitted[0].feature_importances_ == pytest.approx(fitted[1].feature_importances_)
    rows = customers()
    pool = [("a", LogisticRegression()), ("b", GaussianNB())]
    numbers = rows[["tenure", "price", "noise"]]
    selectors = [
        quintet.EnsembleSelector(pool, size=2).fit(X, rows["label"])
        for X in (numbers, numbers.to_numpy())
    ]
    for shares in (
        fitted[1].feature_importances_,
        *(one.feature_importances_ for one in selectors),
    ):
        assert shares.sum() == pytest.approx(1) and shares[0] > shares[1] > 3 * shares[-1]


def test_an_effect_is_the_mean_probability_if_all_rows_had_that_value(fitted):
    model, rows = fitted[1], customers().iloc[:, :-1]
    effects = influence(model)[1].query("column in ('tenure', 'plan')")[::3]
    for one in effects.itertuples():
        answered = model.answer(
            model.reader.read(rows).features.assign(
                **{
                    one.column: pd.Series(
                        one.at, rows.index, dtype=float if one.column == "tenure" else "category"
                    )
                }
            )
        )
        assert one.probability == pytest.approx(answered[1][:, 1].mean(), abs=0.03)
    assert len(effects) > 4


def test_a_model_of_an_earlier_format_says_what_it_lacks():
    folder = ROOT / "tests/format4/models"
    with pytest.raises(QuintetError, match=r"lacks the `reference`.*Fit the model again"):
        quintet.load(folder / "fitted").reasons(pd.read_csv(folder / "new.csv"))


PLANTED = {"refund": 4, "don't": 3, "बुरा": 2, "thanks": -4}
FILLER = [a + b + c for a in "bdlmps" for b in ("a", "ee", "oo") for c in ("t", "ng", "sh")]


def planted_score(texts):
    return np.array([sum(n for w, n in PLANTED.items() if w in t.lower()) / 20 for t in texts])


@given(st.lists(st.sampled_from([*PLANTED, *FILLER[:6]])), st.sampled_from([1, -1]))
def test_the_words_are_the_planted_ones_that_push_the_same_way(words, sign):
    expected = [word for word in PLANTED if word in words and sign * PLANTED[word] > 0]
    assert driving_words(planted_score, "; ".join(words), ["", "bat"], sign / 5) == expected


def test_words_that_stand_in_for_each_other_are_named_once_as_written():
    def either(texts):
        return (planted_score(texts) > 0).astype(float)

    assert driving_words(either, "REFUND, I don't, refund", ["bat"], 1) == ["REFUND", "don't"]


def test_a_longer_text_takes_no_more_work():
    def work(length):
        asked, text = [], "".join(map(chr, range(0x4E00, 0x4E00 + length)))
        driving_words(lambda texts: asked.extend(texts) or np.zeros(len(texts)), text, [""], 1)
        return sum(map(len, asked))

    assert work(MAX_TEXT_LENGTH) == work(4 * MAX_TEXT_LENGTH) < 100 * MAX_TEXT_LENGTH


def messages(keywords, filler, space, rows, seed):
    """Each class has a keyword, which is hidden among idle words. `title` is idle text."""
    draw = np.random.default_rng(seed)
    labels = draw.choice(list(keywords), rows)
    notes = [space.join(draw.permutation([*draw.choice(filler, 8), keywords[y]])) for y in labels]
    titles = [" ".join(draw.choice(FILLER, 5)) for _ in labels]
    columns = {"x": draw.normal(size=rows), "title": titles, "note": notes, "label": labels}
    return pd.DataFrame(columns)


def explained(folder, rows, *flags):
    rows.to_csv(path := folder.parent / "new.csv", index=False)
    output = folder.parent / "out.parquet"
    assert main(["predict", str(folder), str(path), "-o", str(output), "--reasons", *flags]) == 0
    return pd.read_parquet(output)


@pytest.mark.parametrize(
    "language",
    [
        ({"no": "thanks", "yes": "refund"}, FILLER, " "),
        ({"a": "thanks", "b": "refund", "c": "invoice"}, FILLER, " "),
        ({"no": "很满意", "yes": "取消订单"}, [chr(0x4E10 + 7 * i) for i in range(60)], ""),
    ],
)
def test_the_graph_alone_names_a_rows_keyword(tmp_path, language):
    folder, new = tmp_path / "model", messages(*language, 20, 1)
    quick_fit(messages(*language, 300, 0), text=["title", "note"]).save(folder)
    (folder / "model.pkl").unlink()
    new.loc[0, "note"], new.loc[1] = None, None
    found = explained(folder, new, "3")
    assert list(found)[1:5] == ["reason_1", "value_1", "contribution_1", "words_1"]
    assert list(found["value_1"][2:]) == list(new["note"][2:])
    for words, label in zip(found["words_1"][2:], new["label"][2:], strict=True):
        first, keyword = words.split(", ")[0], language[0][label]
        middle = keyword if language[2] else keyword[1:3]  # a run's ends may be off by a letter
        assert middle in first and len(first) <= len(keyword) + 2
    for n in "123":
        wordless = (found[f"reason_{n}"] == "x") | found[f"value_{n}"].fillna("").eq("")
        assert found[f"words_{n}"][wordless].isna().all()
    assert list(explained(folder, new[:9:-1], "1")["words_1"]) == list(found["words_1"][:9:-1])


def test_a_table_without_text_has_no_column_of_words(fitted):
    found = explained(fitted[1].folder, customers(3, 1), "1")
    assert list(found) == ["prediction", "reason_1", "value_1", "contribution_1"]
