import re
import tomllib

import pytest

from helpers import ROOT, table
from quintet import store, versions
from quintet.cli import main
from study_models import saved


def test_a_card_of_other_versions_is_told_apart():
    now = versions.packages()
    assert versions.version_warning(now) is None
    assert versions.version_warning(now | {"snakemake": "1.0", "openml": "0.15.1"}) is None
    warning = versions.version_warning(now | {"scikit-learn": "0.24", "numpy": "1.0"})
    assert f"numpy 1.0 (now {now['numpy']}), scikit-learn 0.24 (now " in warning
    assert "pandas" not in warning


def test_every_dependency_is_pinned():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    listed = [project["dependencies"], *project["optional-dependencies"].values()]
    names = {re.match(r"[\w-]+", entry)[0].lower() for entries in listed for entry in entries}
    pinned = re.findall(r"(?m)^(.*)==", (ROOT / "envs" / "constraints.txt").read_text())
    assert names - set(pinned) == {project["name"]}


@pytest.mark.filterwarnings("error")
def test_predict_warns_once_of_a_model_built_with_other_versions(tmp_path, capsys, monkeypatch):
    saved(tmp_path, table())
    table().to_csv(tmp_path / "rows.csv", index=False)
    card = store.read_json(tmp_path / "card.json")

    def said_of(version):
        store.write_json(tmp_path / "card.json", card | {"versions": {"scikit-learn": version}})
        assert main(["predict", str(tmp_path), str(tmp_path / "rows.csv")]) == 0
        return capsys.readouterr().err.splitlines()

    assert said_of("1.0") == []  # the graph does not depend on it
    del card["files"]["model.onnx"]
    assert said_of(versions.packages()["scikit-learn"]) == []
    (warning,) = said_of("1.0")
    assert warning.startswith("Warning: The model was built with scikit-learn 1.0 (now ")
