import errno
import os
import resource
import shutil
import signal
import subprocess
import time

import pandas as pd
import pytest

from helpers import ENSEMBLES, QUICK, ROOT, SNAKEMAKE, Project, table, write_yaml
from quintet import store
from quintet.analysis.summary import by_case
from quintet.errors import QuintetError
from quintet.report import words

SMALL = {"validation": "pooled", "selectors": ["accuracy", "df"], "combiners": ["vote"]}


def waiting_project(folder):
    project = Project(folder, **SMALL, pools=["quick.yaml", "slow.yaml"])
    shutil.copy(ROOT / "tests" / "unruly.py", folder)
    write_yaml(folder / "slow.yaml", {"learners": {"waits": {"class": "unruly.Waits"}}})
    return project


def test_a_killed_run_resumes_with_the_same_command(tmp_path):
    calm, project = waiting_project(tmp_path / "calm"), waiting_project(tmp_path / "killed")
    calm.run(ENSEMBLES)
    (project.folder / "hold").touch()
    finished = project.folder / "results/datasets/one/quick/test-0-2.fits.parquet"
    command = [*SNAKEMAKE, ENSEMBLES, "--cores", "2"]
    with subprocess.Popen(command, cwd=project.folder, start_new_session=True) as run:
        try:
            deadline = time.monotonic() + 300
            while time.monotonic() < deadline and run.poll() is None:
                logs = "".join(p.read_text() for p in project.folder.glob(".snakemake/log/*"))
                if "(Rule: train)" in logs and (project.folder / "waiting").exists():
                    break
                time.sleep(0.1)
            assert "another run is writing" in project.run("fetch", "--forceall", ok=False)
        finally:
            os.killpg(run.pid, signal.SIGKILL)
    written = finished.stat().st_mtime_ns
    (project.folder / "hold").unlink()
    project.run(ENSEMBLES, cores=2)
    assert finished.stat().st_mtime_ns == written
    assert project.outcome() == calm.outcome()


def test_a_write_that_fails_half_way_keeps_the_old_file(tmp_path):
    path = tmp_path / "t.parquet"
    store.write_table(path, table(rows=12))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))
    try:
        with pytest.raises(
            QuintetError, match=f"t.parquet: could not be written.*{os.strerror(errno.EFBIG)}"
        ):
            store.write_table(path, table(rows=100_000))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert len(store.read_table(path)) == 12
    assert list(tmp_path.iterdir()) == [path]


def test_a_truncated_file_is_named_and_then_rebuilt(tmp_path):
    project = Project(tmp_path, **SMALL)
    project.run(ENSEMBLES)
    before, path = (
        project.outcome(),
        tmp_path / "results/datasets/one/quick/test-0-2.predictions.parquet",
    )
    path.write_bytes(path.read_bytes()[:500])
    assert "test-0-2.predictions.parquet: is damaged" in project.run(ENSEMBLES, ok=False)
    path.unlink()
    assert "train/one/quick/test-0-2" in project.pending()
    project.run(str(path.relative_to(tmp_path)), ENSEMBLES)
    assert project.outcome() == before


def test_stored_files_from_a_later_release_are_refused(tmp_path):
    (tmp_path / "a.json").write_text('{"format": 99}')
    with pytest.raises(QuintetError, match="Upgrade Quintet"):
        store.read_json(tmp_path / "a.json")


def test_unusable_data_sets_stop_the_study_or_are_skipped_and_reported(tmp_path):
    table(rows=200).to_csv(tmp_path / "big.csv", index=False)
    limited = {name: entry | {"max_rows": 100} for name, entry in QUICK.items()}
    project = Project(tmp_path, learners=limited, **SMALL)
    project.sheet("one", "big", extra="lost\tlost.csv\tlabel\n")
    printed = project.run("--keep-going", ok=False)
    assert "Error: lost.csv: no such file" in printed
    assert "Error: big: only 0 usable learner(s)" in printed
    project.set(on_failure="skip")
    printed = project.run()
    page = (tmp_path / "results" / "report.html").read_text("utf-8")
    for name in ("big", "lost"):
        assert f"{name} is missing from every table" in printed
        assert f"{name} is missing from every table" in page
    assert {*project.table("ensembles")["dataset"], *project.table("learners")["dataset"]} == {
        "one"
    }
    assert "fetch/lost" in project.pending()


def test_no_mean_covers_fewer_cases_for_one_method():
    rows = pd.DataFrame(
        {"dataset": "d", "fold": [0, 1, 0], "selector": ["a", "a", "b"], "accuracy": 1}
    )
    with pytest.raises(QuintetError, match="b has no accuracy for some folds"):
        by_case(rows, "selector", "accuracy")


def test_unlike_processors_draw_a_warning():
    used = pd.DataFrame({"dataset": ["a", "a", "b"], "processor": ["Xeon", "EPYC", "Xeon"]})
    assert words.warnings({"processors": used}) == [
        "a was timed on unlike processors (Xeon; EPYC), so its times are not comparable."
    ]
