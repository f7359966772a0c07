"""The tutorial's commands work as they are printed."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd

TUTORIAL = Path(__file__).resolve().parents[2] / "docs" / "tutorial.md"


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
