import re
import tomllib

from helpers import ROOT
from quintet import versions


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
