"""A saved model is its card and its graph, and says how far its scores can be believed."""

import json
import pickle
import shutil
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import quintet
from helpers import ROOT, table
from models import quick_fit
from quintet.cli import main
from quintet.errors import QuintetError
from study_models import saved

NEW = table(1, 200)


@pytest.fixture(scope="module", params=["fit", "study"])
def original(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    if request.param == "fit":
        quick_fit(table(rows=600), "lightgbm", "kernel").save(folder)
    else:
        saved(folder, table(rows=600))
    return folder


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original, tmp_path / "model")


def test_loading_predicting_and_evaluating_need_no_pickle_and_no_learner(folder):
    (folder / "model.pkl").unlink()
    NEW.to_csv(folder / "new.csv", index=False)
    code = (
        "import sys; sys.modules.update(dict.fromkeys(['sklearn', 'lightgbm', 'numba', 'onnx']));"
        "import pandas, quintet; from quintet.cli import main;"
        "assert not main(['predict', '.', 'new.csv', '-o', 'p.csv']);"
        "assert not main(['evaluate', '.', 'new.csv', '-o', 'e.html']);"
        "new = pandas.read_csv('new.csv'); print(quintet.load('.').score(new, new['label']));"
        "assert 'quintet.learners.modern' not in sys.modules"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=folder, text=True)
    right = (pd.read_csv(folder / "p.csv")["prediction"] == NEW["label"]).mean()
    assert float(printed.split()[-1]) == right > 0.55 and f"{right:.1%}" in printed


def sort_the_card(folder):
    card = json.loads((folder / "card.json").read_bytes())
    (folder / "card.json").write_text(json.dumps(card, sort_keys=True))


def test_the_order_of_the_cards_keys_means_nothing(original, folder):
    sort_the_card(folder)
    assert (
        quintet.load(folder).predict_proba(NEW) == quintet.load(original).predict_proba(NEW)
    ).all()


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", ["fitted", "study"])
def test_nor_does_it_in_format_2(tmp_path, name):
    stored = ROOT / "tests/format2/models"
    sort_the_card(folder := shutil.copytree(stored / name, tmp_path / name))
    expected = pd.read_csv(stored / "predicted.csv").query("model == @name")["p:yes"]
    output = ["--probabilities", "-o", str(tmp_path / "p.csv")]
    assert main(["predict", str(folder), str(stored / "new.csv"), *output]) == 0
    assert list(pd.read_csv(tmp_path / "p.csv")["p:yes"]) == pytest.approx(list(expected), abs=1e-5)


class Marks:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (self.path, "w")


def test_a_pickle_that_is_not_the_cards_is_never_opened_and_is_the_one_blamed(original, folder):
    (folder / "model.pkl").write_bytes(pickle.dumps(Marks(str(folder / "opened"))))
    with warnings.catch_warnings(action="error"):
        model = quintet.load(folder)
    assert list(model.predict(NEW)) == list(quintet.load(original).pipeline.predict(NEW))
    with pytest.raises(QuintetError, match=r"model\.pkl: is damaged"):
        model.pipeline  # noqa: B018
    (folder / "model.onnx").unlink()
    with pytest.warns(UserWarning), pytest.raises(QuintetError, match=r"model\.pkl: is damaged"):
        quintet.load(folder)
    assert not (folder / "opened").exists()


def test_a_damaged_graph_is_refused_and_without_one_the_pickle_answers(original, folder):
    (folder / "model.onnx").write_bytes(b"other")
    with pytest.raises(QuintetError, match=r"model\.onnx: is damaged"):
        quintet.load(folder)
    (folder / "model.onnx").unlink()
    with pytest.warns(UserWarning, match=r"model\.onnx is missing"):
        assert list(quintet.load(folder).predict(NEW)) == list(quintet.load(original).predict(NEW))


@pytest.mark.parametrize("content", ["", "[]", '{"format": 3}', '{"format": 99}'])
def test_a_card_that_cannot_be_used_is_named(folder, content):
    (folder / "card.json").write_text(content)
    with pytest.raises(QuintetError, match=r"card\.json: "):
        quintet.load(folder)


def test_saving_over_a_model_keeps_it_and_a_failure_changes_nothing(folder, monkeypatch):
    def files(place):
        return {path.name: path.read_bytes() for path in place.iterdir() if path.is_file()}

    before, model = files(folder), quick_fit(table(2))
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "copy2", lambda *_: Path("/dev/full").write_bytes(b"x"))
        with pytest.raises(QuintetError, match="No space left"):
            model.save(folder)
    assert files(folder) == before
    with pytest.warns(UserWarning, match="is kept in .*model-earlier"):
        model.save(folder)
    (kept,) = folder.with_name("model-earlier").glob("2*")
    assert files(kept).items() <= before.items() and quintet.load(kept).compiled
    assert list(quintet.load(folder).predict(NEW)) == list(model.predict(NEW))


def evaluated(folder, frame, capsys, status=0):
    frame.to_csv(folder / "rows.csv", index=False)
    assert main(["evaluate", str(folder), str(folder / "rows.csv")]) == status
    return " ".join(capsys.readouterr().out.split())


def test_evaluate_says_what_share_it_has_seen_and_when_it_is_worse_than_guessing(folder, capsys):
    old, new = table(rows=600), table(5, 600)
    assert "has seen about 100% of these rows" in evaluated(folder, old[::-1], capsys)
    said = evaluated(folder, pd.concat([old[:400], new[:400]]), capsys)
    assert int(said.partition("seen about ")[2][:2]) == pytest.approx(50, abs=20)
    said = evaluated(folder, new, capsys)
    assert "no sign that these rows were in training" in said and "Warning" not in said
    wrong = new.assign(label=np.roll(new["label"], 1))
    right = quintet.load(folder).score(wrong, wrong["label"])
    said = evaluated(folder, wrong, capsys, status=3)
    assert f"accuracy is {right:.1%}" in said and "no better than that of the best constant" in said
