import re
import tomllib

from helpers import ROOT, table
from quintet import versions
from quintet.cli import main
from quintet.model.export import save_model
from quintet.model.predict import load_model


def test_a_card_of_other_versions_is_told_apart():
    now = versions.packages()
    assert versions.mismatch(now) is None
    assert versions.mismatch(now | {"snakemake": "1.0", "openml": "0.15.1"}) is None
    warning = versions.mismatch(now | {"scikit-learn": "0.24", "numpy": "1.0"})
    assert f"numpy 1.0 (now {now['numpy']}), scikit-learn 0.24 (now " in warning
    assert "pandas" not in warning


def test_every_dependency_is_pinned():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    listed = [project["dependencies"], *project["optional-dependencies"].values()]
    names = {re.match(r"[\w-]+", entry)[0].lower() for entries in listed for entry in entries}
    pinned = re.findall(r"(?m)^(.*)==", (ROOT / "envs" / "constraints.txt").read_text())
    assert names - set(pinned) == {project["name"]}


def test_predict_warns_of_a_model_built_with_other_versions(tmp_path, capsys):
    model = load_model(ROOT / "tests/format1/study/models/one")
    table().to_csv(tmp_path / "rows.csv", index=False)

    def warnings_with(recorded):
        model.quintet_card_["versions"] = recorded
        save_model(model, tmp_path / "model.pkl", tmp_path / "card.json")
        assert main(["predict", str(tmp_path), str(tmp_path / "rows.csv")]) == 0
        return capsys.readouterr().err

    assert warnings_with(versions.packages()) == ""
    assert "Warning: The model was built with numpy 1.0 (now " in warnings_with({"numpy": "1.0"})
