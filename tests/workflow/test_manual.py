"""The tutorial's commands work as they are printed, and the manual's figures are up to date."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pandas as pd

ROOT = Path(__file__).resolve().parents[2]
TUTORIAL = ROOT / "docs" / "tutorial.md"


def blocks(language):
    pattern = rf"^```{language}\n(.*?)^```$"
    return re.findall(pattern, TUTORIAL.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def first_words(text):
    """Only the start of a shown output is the same on every machine."""
    return " ".join(re.findall(r"[A-Za-z]+", text)[:4])


def test_the_tutorial_runs_and_prints_what_it_shows(tmp_path):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", "\n".join(blocks("sh"))],
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert done.returncode == 0, done.stdout

    words = " ".join(re.findall(r"[A-Za-z]+", done.stdout))
    assert [shown for shown in blocks("text") if first_words(shown) not in words] == []
    assert "column 'mean area'" in done.stdout
    assert "No predictions were made." in done.stdout
    files = {file.name for file in (tmp_path / "results" / "models" / "tumours").iterdir()}
    assert files == {"card.json", "model.onnx", "model.pkl", "report.html"}
    answers = pd.read_csv(tmp_path / "predictions.csv")["prediction"]
    assert (answers == pd.read_csv(tmp_path / "new.csv")["diagnosis"]).mean() > 0.9


def test_the_figures_are_those_of_the_stored_tables(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "tools")
    pages = runpy.run_path(ROOT / "tools/write_tables.py")["generated"]()
    outdated = [path for path, text in pages.items() if (ROOT / path).read_text("utf-8") != text]
    assert not outdated, "run `make tables`"
