import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pandas as pd
import pytest
import yaml

from helpers import QUICK, ROOT, Project, table, warm, write_yaml
from quintet.cli import main
from quintet.pipeline.config import resolve
from quintet.setting_help import keys_for
from quintet.settings import Settings


def test_a_wheel_runs_a_users_file_in_an_empty_folder(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    for compiled in (ROOT / "workflow").glob("quintet/**/__pycache__/*.nb?"):  # saves a minute
        source = compiled.parents[1] / f"{compiled.name.partition('.')[0]}.py"
        installed = tmp_path / "site" / source.relative_to(ROOT / "workflow")
        (installed.parent / "__pycache__").mkdir(exist_ok=True)
        shutil.copy(compiled, installed.parent / "__pycache__")
        shutil.copystat(source, installed)
    folder = tmp_path / "my work"
    write_yaml(folder / "quick.yaml", {"learners": QUICK})
    table().rename(columns={"label": "1e3"}).to_csv(
        folder / "my $data.csv", sep=";", decimal=",", index=False
    )
    run = [
        "run",
        "my $data.csv",
        "--target",
        "1e3",
        "--model",
        "--config",
        "pools=quick.yaml",
        "folds=3",
    ]
    env = os.environ | {"PYTHONPATH": f"{tmp_path}/site:{os.getenv('PYTHONPATH', tmp_path)}"}
    for arguments in (
        [*run, "combiners=vote"],
        ["predict", "results/models/my-data", "my $data.csv", "-o", "p.csv"],
    ):
        subprocess.run(
            [sys.executable, "-m", "quintet.cli", *arguments], cwd=folder, env=warm(env), check=True
        )
    assert '"commit": null' in (folder / "results" / "study.json").read_text()  # not the checkout
    assert (pd.read_csv(folder / "p.csv")["prediction"] == table()["label"]).mean() > 0.6


def test_init_writes_a_config_that_works_and_overwrites_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["init"]) == 0
    config = tmp_path / "config" / "config.yaml"
    assert "iris" in resolve(yaml.safe_load(config.read_text())).datasets
    config.write_text("seed: 5\n")
    assert main(["init"]) == 1
    assert config.read_text() == "seed: 5\n"


@pytest.mark.parametrize(
    ("arguments", "data", "flags"),
    [
        (["a.csv", "--cores", "2"], "a.csv", ["--cores", "2"]),
        (["--cores", "2", "-n"], None, ["--cores", "2", "-n"]),
        (["--target", "y", "a.csv", "-n"], "a.csv", ["-n"]),
    ],
)
def test_run_passes_other_flags_on(monkeypatch, arguments, data, flags):
    seen = []
    monkeypatch.setattr("quintet.pipeline.launch.launch", lambda *given: seen.extend(given))
    main(["run", *arguments])
    assert (seen[0].get("data"), seen[3]) == (data, flags)


@pytest.fixture
def handed_over(monkeypatch, tmp_path):
    """Gives the words after `snakemake`, and the settings, for a command's arguments."""

    def words(*arguments):
        seen = []
        monkeypatch.setattr(os, "execv", lambda program, command: seen.extend(command[3:]))
        main(["run", *arguments])
        files = [word for word in seen if word.endswith(".json")]
        return seen, json.loads(Path(files[0]).read_text()) if files else {}

    monkeypatch.chdir(tmp_path)
    return words


def test_settings_may_be_flags_or_pairs_of_any_length(handed_over):
    given = handed_over(
        "--folds", "4", "--config", "sorted_shortlist=10", "sweep={size: [3]}", "-n"
    )[1]
    assert given == {"folds": "4", "sorted_shortlist": "10", "sweep": {"size": ["3"]}}
    assert Settings.checked(given).sorted_shortlist == 10


def test_a_target_is_not_taken_for_a_table(handed_over):
    for target in ("results/tables/datasets.csv", "fetch"):
        words, settings = handed_over(target)
        assert words[0] == target and not settings
    assert handed_over("out/tables/datasets.csv", "--results", "out")[1] == {"results": "out"}
    assert handed_over("tables/mine.csv")[1] == {"data": "tables/mine.csv"}
    assert handed_over("a.csv", "fetch", "-n")[0][0] == "fetch"


def test_an_unknown_flag_gets_one_line(capsys):
    assert main(["fit", "a.csv", "--time-budgt", "5"]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "--time-budgt is no flag of this command (did you mean --time-budget?)" in line


def test_a_users_own_profile_wins_over_the_built_in_one(handed_over, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "home"))
    assert handed_over("--profile=slurm")[0][-1] == str(ROOT / "workflow/profiles/slurm")
    write_yaml(tmp_path / "home/snakemake/slurm/config.yaml", {"jobs": 3})
    assert handed_over("--profile", "slurm")[0][-1] == "slurm"


@pytest.mark.parametrize("flags", [[], ["--cores", "all"], ["--cores=all"]])
def test_all_cores_are_those_that_the_process_may_use(handed_over, monkeypatch, flags):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # joblib counts this as it does a quota
    assert handed_over(*flags)[0][-2:] == ["--cores", "1"]


def test_the_workflow_works_as_a_module(tmp_path):
    project = Project(tmp_path, validation="pooled", combiners=["vote"], results="inner")
    (tmp_path / "Snakefile").write_text(
        f"module quintet:\n    snakefile: {str(ROOT / 'workflow' / 'Snakefile')!r}\n"
        f"    config: {project.settings!r}\n\nuse rule * from quintet as quintet_*\n"
    )
    project.set(unknown_to_quintet=True)  # the outer workflow's own config is not ours
    project.run("inner/tables/ensembles.csv", command=[sys.executable, "-m", "snakemake"])
    assert len(pd.read_csv(tmp_path / "inner" / "tables" / "ensembles.csv")) == 27


def test_the_conda_environment_has_every_dependency_at_its_tested_version():
    wanted = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    pins = yaml.safe_load((ROOT / "envs/quintet.yaml").read_text())["dependencies"][-1]["pip"]
    assert set(pins) <= set((ROOT / "envs/constraints.txt").read_text().split())
    lacking = {one.partition(">")[0] for one in wanted} - {one.partition("=")[0] for one in pins}
    assert lacking == {"snakemake"}  # which gives its jobs its own


def test_the_help_of_fit_shows_the_common_flags_and_says_where_the_others_are(capsys):
    def flags_in(flag):
        with pytest.raises(SystemExit):
            main(["fit", flag])
        return set(re.findall(r"(?m)^  (--[\w-]+)", capsys.readouterr().out))

    common, every = flags_in("--help"), flags_in("--help-all")
    keys = {f"--{key.replace('_', '-')}" for key in keys_for("fit")} - {"--data", "--methods"}
    assert {"--target", "--help-all"} < common < every
    assert len(common & keys) <= 12
    assert keys <= every
