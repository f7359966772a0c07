"""What would make the default estimate too good is dealt with, or is said first."""

import html
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mutual_info_score

import quintet
from helpers import SHARED, needs_shared
from models import quick_fit
from quintet.data.checks.giveaways import explained_entropy
from quintet.data.checks.leaks import find_dependence
from quintet.data.prepare import prepare
from quintet.data.spec import ReadOptions

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def opening(model, folder):
    model.save(folder)
    first = re.search(r"<p>(.*?)</p>", (folder / "report.html").read_text("utf-8"), re.DOTALL)
    return html.unescape(first[1])


def visits(name, people=80, form="p{}"):
    """The label is a person's and random, so nothing can be learnt."""
    draw, who = np.random.default_rng(0), np.arange(people).repeat(6)
    frame = pd.DataFrame({name: [form.format(7 * i) for i in who], "x": draw.normal(size=len(who))})
    return frame.assign(label=draw.integers(2, size=people)[who]).sample(frac=1, random_state=0)


@pytest.mark.parametrize(
    "frame", [visits("patient", 25), visits("PatientID", form="{}"), visits("who")], ids=range(3)
)
def test_an_id_that_repeats_with_one_label_each_becomes_the_group(frame):
    name = frame.columns[0]
    with pytest.warns(UserWarning, match=f"'{name}' repeat.*taken as the `group`.*to none"):
        model = quick_fit(frame, "lightgbm")
    assert model.card_["group"] == name and list(model.card_["features"]) == ["x"]
    assert model.estimate_["accuracy"]["value"] < 0.7 and len(model.predict(frame)) == len(frame)
    undone = quick_fit(frame, "logistic", "lightgbm", group="none")
    assert undone.card_["group"] is None and undone.estimate_["accuracy"]["value"] > 0.8


def test_a_few_codes_that_decide_the_class_are_learnt_from():
    model = quick_fit(
        visits("tariff", 20).sample(600, replace=True, random_state=0).assign(x=np.arange(600) % 7)
    )
    assert model.card_["group"] is None and model.estimate_["accuracy"]["value"] > 0.95


def dated(turn):
    """After that share of the days, the rule is the opposite."""
    draw, day = np.random.default_rng(0), np.arange(1000)
    x = draw.normal(size=1000)
    days = (pd.Timestamp("2020-01-01") + pd.to_timedelta(day, "D")).strftime("%Y-%m-%d")
    label = (x + draw.normal(0, 0.3, 1000) > 0) ^ (day >= 1000 * turn)
    return pd.DataFrame({"day": days, "x": x, "label": label})


def test_a_worse_score_on_the_latest_rows_leads_the_page(tmp_path):
    frame = dated(0.8).sample(frac=1, random_state=0)
    with pytest.warns(UserWarning, match="earlier rows by 'day'"):
        model = quick_fit(frame, "lightgbm")
    by_hand = quick_fit(dated(0.8)[:800], "lightgbm").score(
        dated(0.8)[800:], dated(0.8)["label"][800:]
    )
    latest = model.card_["latest"]["estimate"]["accuracy"]["value"]
    assert latest == pytest.approx(by_hand, abs=0.04) and model.estimate_["accuracy"]["value"] > 0.8
    assert f"accuracy on the latest 200 was {latest:.1%}" in opening(model, tmp_path)


@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%Y%m%d", "%Y-%m", "%s"])
def test_the_time_is_found_in_any_spelling_with_the_newest_row_first(spelling):
    frame = dated(0.8)
    day = pd.to_datetime(frame.pop("day"))
    frame["signup"] = day.sample(frac=1, random_state=0).to_numpy()
    frame["ordered_at"] = [one.strftime(spelling) for one in day]
    latest = quick_fit(frame[::-1]).card_["latest"]
    assert latest["column"] == "ordered_at" and "accuracy" in latest["worse"]


def test_of_ids_within_each_other_the_coarser_is_the_group():
    frame = visits("user_id", 40).sort_index()
    frame.insert(0, "session_id", [f"s{i // 2}" for i in range(len(frame))])
    assert quick_fit(frame).card_["group"] == "user_id"


def test_a_measurement_is_no_group_for_its_name():
    years = np.arange(600) % 40
    frame = pd.DataFrame({"years_as_customer": years, "x": np.sin(range(600)), "label": years < 20})
    assert quick_fit(frame).card_["group"] is None


def test_it_does_not_where_nothing_changes_or_time_is_set(tmp_path):
    model = quick_fit(dated(1), "lightgbm")
    assert model.card_["latest"]["worse"] == [] and "latest" not in opening(model, tmp_path)
    assert quick_fit(dated(1), time="day").card_["latest"]["worse"] == []


def with_a_leak(kind):
    draw = np.random.default_rng(0)
    died = draw.random(3000) < 0.05
    filled = died & (draw.random(3000) < 0.95)
    leak = {
        "gaps": np.where(filled, draw.integers(1, 30, 3000), np.nan),
        "zeros": np.where(filled, draw.uniform(1, 30, 3000), 0),
        "words": np.where(filled, draw.choice(["shock", "burns"], 3000), None),
        "level": 8 * died + draw.normal(size=3000),
    }
    return pd.DataFrame(
        {"speed": died + draw.normal(size=3000), "after": leak[kind], "label": died}
    )


@pytest.mark.parametrize("kind", ["gaps", "zeros", "words", "level"])
def test_a_column_that_gives_the_target_away_comes_first(tmp_path, kind):
    with pytest.warns(UserWarning, match="'after' alone gives the target away"):
        model = quick_fit(with_a_leak(kind))
    assert model.card_["giveaways"] == ["after"]
    assert "Column 'after' alone gives" in opening(model, tmp_path)


def test_the_selector_warns_too():
    frame = with_a_leak("gaps")[:600]
    with pytest.warns(UserWarning, match="'after' alone gives the target away"):
        quintet.EnsembleSelector(cv=2).fit(frame.drop(columns="label"), frame["label"])


def test_what_a_column_explains_is_its_mutual_information_unless_that_is_by_chance():
    draw = np.random.default_rng(0)
    bins = draw.integers(4, size=5000)
    labels = np.where(draw.random(5000) < 0.7, bins % 3, draw.integers(3, size=5000))
    share = mutual_info_score(bins, labels) / mutual_info_score(labels, labels)
    assert explained_entropy(bins, labels) == pytest.approx(share, abs=0.005)
    assert explained_entropy(np.arange(5000), labels) == pytest.approx(0)


@needs_shared
@pytest.mark.parametrize("path", sorted(SHARED.glob("tables/*.gz")), ids=lambda path: path.name)
def test_the_everyday_tables_have_no_giveaway_identifier_or_group(path):
    dataset, about = prepare(path, ReadOptions("label"))
    assert (about.giveaways, about.identifiers, dataset.likely_group) == ({}, [], None)
    for rows in (slice(500), slice(2000), slice(-2000, None)):
        assert (
            find_dependence(dataset.features[rows], dataset.schema, {}, dataset.codes[rows]).group
            is None
        )
