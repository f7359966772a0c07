"""Small studies for tests that run the real workflow."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared" / "data"
SNAKEMAKE = [sys.executable, "-m", "snakemake", "--snakefile", str(ROOT / "workflow" / "Snakefile")]
QUINTET = [sys.executable, "-m", "quintet.cli"]
WARM = ROOT / "tests" / "warm"
FIRST_PYTHONPATH = os.environ.get("PYTHONPATH")
ENSEMBLES = "results/tables/ensembles.csv"
QUICK = {
    "nb": {"class": "sklearn.naive_bayes.GaussianNB"},
    "tree": {"class": "sklearn.tree.ExtraTreeClassifier"},
    "stump": {"class": "sklearn.tree.DecisionTreeClassifier", "params": {"max_depth": 1}},
    "knn": {"class": "sklearn.neighbors.KNeighborsClassifier", "params": {"n_neighbors": 3}},
    "ridge": {"class": "sklearn.linear_model.RidgeClassifier"},
    "logistic": {"class": "sklearn.linear_model.LogisticRegression"},
}

needs_shared = pytest.mark.usefixtures("shared_data")


def require(present, what):
    if not present:
        (pytest.fail if os.environ.get("QUINTET_TEST_EVERYTHING") else pytest.skip)(f"needs {what}")


def table(seed=0, rows=90):
    """Three noisy classes, with a text column and gaps."""
    draw = np.random.default_rng(seed)
    label = np.arange(rows) % 3
    frame = pd.DataFrame(
        {
            "width": (label + draw.normal(size=rows)).round(2),
            "height": ((label == 1) + draw.normal(size=rows)).round(2),
            "colour": np.array(["red", "grün", "blue"])[(label + (draw.random(rows) < 0.4)) % 3],
            "label": np.array(["ant", "bee", "cat"])[label],
        }
    )
    frame.loc[[3, 10], "width"] = np.nan
    return frame


def write_yaml(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(yaml.safe_dump(content, sort_keys=False))


@contextmanager
def warm_server():
    """Yield the folder of its sockets. It loads nothing until it is first called."""
    with tempfile.TemporaryDirectory() as folder:
        plain, full = (
            socket.create_server(f"{folder}/{name}", family=socket.AF_UNIX)
            for name in ("plain", "full")
        )
        with plain, full:
            numbers = [plain.fileno(), full.fileno()]
            command = [sys.executable, WARM / "server.py", *map(str, numbers)]
            env = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
            streams = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL}
            server = subprocess.Popen(command, env=env, pass_fds=numbers, **streams)
        with server:
            yield folder


def warm(env):
    """The environment in which Snakemake and its jobs start without importing their libraries."""
    path = env.get("PYTHONPATH")
    name = "full" if path == FIRST_PYTHONPATH else "plain"  # another path may have another Quintet
    return {
        **env,
        "PYTHONPATH": os.pathsep.join(filter(None, [path, str(WARM)])),
        "QUINTET_TEST_WARM": f"{os.environ['QUINTET_TEST_SOCKETS']}/{name}",
    }


def use_edited_workflow(folder, monkeypatch, pattern, line):
    """Have runs use a copy of the workflow, with a line added to one of its files."""
    for name in ("workflow", "resources"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    with next(folder.glob(pattern)).open("a") as file:
        file.write(line)
    monkeypatch.setenv("PYTHONPATH", f"{folder}/workflow:{ROOT}/workflow", prepend=os.pathsep)


class Project:
    """A folder with data sets, a quick pool and a config."""

    def __init__(self, folder, datasets=("one",), learners=QUICK, **settings):
        self.folder, self.settings = folder, {}
        folder.mkdir(exist_ok=True)
        self.sheet(*datasets)
        write_yaml(folder / "quick.yaml", {"learners": learners})
        base = {"datasets": "sheet.tsv", "pools": ["quick.yaml"], "folds": 3, "size": 3}
        self.set(**base | {"recommend": False} | settings)

    def sheet(self, *names, extra=""):
        for seed, name in enumerate(names):
            if not (self.folder / f"{name}.csv").exists():
                table(seed).to_csv(self.folder / f"{name}.csv", index=False)
        rows = "".join(f"{name}\t{name}.csv\tlabel\n" for name in names)
        (self.folder / "sheet.tsv").write_text(f"name\tsource\ttarget\n{rows}{extra}")

    def set(self, **settings):
        self.settings |= settings
        write_yaml(self.folder / "config" / "config.yaml", self.settings)

    def run(self, *arguments, cores=1, ok=True, command=SNAKEMAKE, **options):
        if command[0] == sys.executable:  # and not in a namespace of its own
            options["env"] = warm(options.get("env", os.environ))
        done = subprocess.run(
            [*command, *arguments, "--cores", str(cores)],
            cwd=self.folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=600,
            **options,
        )
        assert (done.returncode == 0) == ok, done.stdout
        return done.stdout

    def pending(self, *targets):
        """The logs, and so the jobs, that a run would make."""
        lines = [line.strip() for line in self.run(*targets, "--dry-run").splitlines()]
        return {
            line.removeprefix("log: results/logs/")[:-4]
            for line in lines
            if line.startswith("log: ")
        }

    def table(self, name):
        return pd.read_csv(self.folder / "results" / "tables" / f"{name}.csv")

    def outcome(self):
        """Every prediction and choice: all that must not depend on how the study was run."""
        stored = (self.folder / "results" / "datasets").glob("*/*/*.predictions.parquet")
        parts = {}
        for path in sorted(stored):
            key = (*path.parts[-3:-1], path.name.partition("-")[0])
            parts.setdefault(key, []).append(pd.read_parquet(path))
        predictions = {
            key: pd.concat(found).to_json(orient="values") for key, found in parts.items()
        }
        timed = ["seconds", "cost", "select_seconds", "combine_seconds"]
        return predictions, self.table("ensembles").drop(columns=timed).to_csv()
