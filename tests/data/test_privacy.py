"""No text value, word or row that under five training rows share can be read from a model."""

import pickle
import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import roc_auc_score

import quintet
from helpers import table
from models import POOL, learnt_columns, quick_fit
from quintet.data.columns.words import RARE
from quintet.learners.learner import Learner
from quintet.learners.modern import kernel
from quintet.learners.pools import read_pool
from quintet.model.sketch import seen_share, sketch
from study_models import Study

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def made_up(draw, count):
    syllables = np.array([a + b for a in "bdfgklmnprstvz" for b in "aeiou"])
    return ["".join(word) for word in draw.choice(syllables, (count, 5))]


def people(rows=300):
    """The table, and the words that one or two of its rows have."""
    draw = np.random.default_rng(0)
    first, last, street, topic, remark, town = (made_up(draw, rows) for _ in range(6))
    common, x = np.arange(rows) % 3 > 0, draw.normal(size=rows)
    frame = pd.DataFrame(
        {
            "x": x,
            "who": [f"{a} {b}".title() for a, b in zip(first, last, strict=True)],
            "contact": [f"{a}.{b}@example.org" for a, b in zip(first, last, strict=True)],
            "home": [f"{i} {name.title()} Street" for i, name in enumerate(street)],
            "customer_id": 70_000 + draw.permutation(rows) * 13,
            "note": [
                f"called about {t}, {'late' if v > 0 else 'paid'}"
                for t, v in zip(topic, x, strict=True)
            ],
            "remark": [f"see {word}" if i < 12 else "none" for i, word in enumerate(remark)],
            "town": np.where(common, "Leeds", np.array(town)[np.arange(rows) // 6]),
            "grade": ["seldom", "seldom", *draw.choice(["good", "fair"], rows - 2)],
            "label": np.where(x + draw.normal(size=rows) > 0, "yes", "no"),
        }
    )
    frame.loc[7, "who"] = frame.loc[8, "who"].lower()
    return frame, [*first, *last, *street, *topic, *remark, *town]


def assert_none_is_in(folder, secrets):
    files = [path for path in folder.iterdir() if path.name.startswith(("card", "model", "report"))]
    assert len(files) >= 3 and all(re.fullmatch("[a-z]{10}", word) for word in secrets)
    for path in files:
        content = path.read_bytes().lower().replace(b"\0", b"")  # NumPy's text has four bytes each
        letters = b" ".join(set(re.findall(rb"[a-z]{10,}", content)))  # far less to search
        assert [word for word in secrets if word.encode() in letters] == [], path.name


@pytest.mark.parametrize(
    "learner",
    POOL,
    ids=lambda one: one.name,
)
def test_no_file_of_a_fitted_model_has_a_rare_word(tmp_path, learner):
    frame, secrets = people()
    with pytest.warns(UserWarning, match="'who', 'contact', 'home', 'customer_id' identify rows"):
        model = quick_fit(frame, learner.name)
    model.save(tmp_path)
    assert_none_is_in(tmp_path, secrets)
    assert model.card_["features"] == {
        **{"x": "numeric", "note": "text", "remark": [RARE, "none"], "town": [RARE, "Leeds"]},
        "grade": [RARE, "fair", "good"],
    }
    assert model.card_["onnx"]["compiled"] and model.card_["copies_rows"] == []
    assert quintet.load(tmp_path).score(frame[list(model.card_["features"])], frame["label"]) > 0.7


def test_nor_does_a_studys_model_which_names_the_members_that_copy_rows(tmp_path):
    frame, secrets = people()
    pool = [one for one in read_pool("sklearn").learners if one.name in ("logistic", "rbf_svm")]
    pool.append(
        Learner("xgb", "xgboost.XGBClassifier", params={"enable_categorical": True}, input="raw")
    )
    Study(tmp_path, frame, pool).model(size=3)
    card = quintet.load(tmp_path).card
    (tmp_path / "report").touch()
    assert_none_is_in(tmp_path, secrets)
    assert card.copies_rows == ["rbf_svm"] and len(card.identifiers) == 4


def test_measurements_that_all_differ_are_no_identifiers_and_unused_categories_are_dropped():
    frame, secrets = people()
    frame = frame.assign(price=np.arange(300) * 7, rank=np.arange(300)[::-1])
    part = frame.astype({"town": "category"})[frame["town"] == "Leeds"]
    columns, features = learnt_columns(part[["price", "rank", "x", "town"]])
    assert columns.reader.schema.names == ["price", "rank", "x", "town"]
    assert not any(word.encode() in pickle.dumps(features) for word in secrets)


@pytest.mark.parametrize(
    ("name", "usual", "rare"),
    [
        ("doctor", ["Ann Lee", "Bo Chan", "Cy Diaz"], ["Zoe Quill"]),
        ("note", [None], ["Jane Roe is ill", "call 555-0199", "owes 4000"] * 2),
        ("contact", ["none"], ["+44 7700 900101", "+44 7700 900102"] * 2),
        ("comment", ["ok", "late"], ["Jane Poe has cancer", "078-05-1121"]),
    ],
)
def test_details_among_a_few_usual_values_are_no_levels(name, usual, rare):
    frame = pd.DataFrame({"x": np.arange(300.0), name: [*rare, *usual * 300][:300]})
    columns, features = learnt_columns(frame)
    assert not any(one.encode() in pickle.dumps((columns, features)) for one in rare)


def test_counts_and_headlines_are_no_identifiers_and_account_numbers_are():
    draw = np.random.default_rng(0)
    words = draw.choice(made_up(draw, 40), (300, 4))
    frame = pd.DataFrame(
        {
            "platelet_number": draw.normal(3e5, 5e4, 300).round(),
            "savings_account": draw.lognormal(10, 1, 300).round(),
            "headline": [" ".join(row).title() for row in words],
            "tags": [";".join(row) for row in words],
            "invoice_number": 5000 + draw.permutation(300),
            "account": draw.normal(5e9, 1e8, 300).round(),
            "label": draw.integers(2, size=300),
        }
    )
    assert quick_fit(frame).card_["identifiers"] == ["invoice_number", "account"]


def test_a_random_label_cannot_be_had_from_a_text_alone():
    frame = people(600)[0].assign(label=np.random.default_rng(1).integers(2, size=600))
    model = quick_fit(frame[["home", "x", "label"]], "network", text="home")
    assert np.ptp(model.predict_proba(frame.assign(x=0.0))[:, 1]) < 1e-6


def test_a_kernels_centres_are_means_of_five_rows_that_no_other_centre_has():
    draw = np.random.default_rng(0)
    points, labels = draw.normal(size=(16, 4)), np.repeat([0, 1, 2], [9, 5, 2])
    centres = kernel.group_means(points, labels)
    subsets = [list(rows) for size in range(1, 7) for rows in combinations(range(16), size)]
    apart = cdist([points[rows].mean(axis=0) for rows in subsets], centres)
    groups = [subsets[i] for i in apart.argmin(axis=0)]
    assert apart.min(axis=0).max() < 1e-9 and sorted(map(len, groups)) == [5, 5, 6]
    assert sorted(row for rows in groups for row in rows) == list(range(16))


def test_ridge_at_centres_leaves_rows_out_as_refitting_does():
    draw = np.random.default_rng(0)
    points, targets, centres = draw.normal(size=(3, 30, 2))
    left_out = kernel.solve_at_centres(points, centres[:6], targets, 0.3)[1]
    for row in range(30):
        others = np.arange(30) != row
        across, within = (np.exp(-cdist(a, centres[:6])) for a in (points, centres[:6]))
        system = across[others].T @ across[others] + 0.3 * within
        expected = across[row] @ np.linalg.solve(system, across[others].T @ targets[others])
        assert left_out[row] == pytest.approx(expected, abs=5e-3)


def test_the_sketch_tells_a_share_within_its_interval_but_not_a_row():
    covered = []
    for seed in range(60):
        features = learnt_columns(table(seed, 3000).assign(n=np.arange(3000) / 7))[1]
        stored, share = sketch(features[:1500]), seed / 60
        found = seen_share(stored, features[round(1500 * (1 - share)) :][:1500])
        covered.append(found.low <= share <= found.high < found.low + 0.3)
    assert np.mean(covered) >= 0.9
    assert seen_share(stored, features[:1500]) == (1, 1, 1)
    alone = [seen_share(stored, features[row : row + 1]).share for row in range(1000, 2000)]
    assert roc_auc_score(np.arange(1000, 2000) < 1500, alone) < 0.66
