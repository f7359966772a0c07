import contextlib
import errno
import os
import resource
import shutil
import signal
import subprocess
import sys
import time

import pandas as pd
import psutil
import pytest

from helpers import ENSEMBLES, QUICK, ROOT, SNAKEMAKE, Project, require, table, write_yaml
from quintet import store
from quintet.cli import main
from quintet.errors import QuintetError
from quintet.report import words
from quintet.study.selection.summary import by_case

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


@pytest.mark.parametrize("stop", ["Ctrl-C", "kill", "kill -9"])
def test_stopping_the_main_process_ends_its_training(tmp_path, stop):
    project = waiting_project(tmp_path)
    (tmp_path / "hold").touch()
    command = [*SNAKEMAKE, "results/datasets/one/slow/test-0-2.fits.parquet", "--cores", "1"]
    with (
        (tmp_path / "printed").open("w") as printed,
        subprocess.Popen(command, cwd=tmp_path, start_new_session=True, stderr=printed) as run,
    ):
        try:
            while not (project.folder / "waiting").exists():
                assert run.poll() is None
                time.sleep(0.1)
            jobs = psutil.Process(run.pid).children(recursive=True)
            if stop == "Ctrl-C":
                os.killpg(run.pid, signal.SIGINT)
            else:
                run.send_signal(signal.SIGKILL if stop == "kill -9" else signal.SIGTERM)
            assert run.wait(60) != 0
            alive = psutil.wait_procs(jobs, timeout=10)[1]
            assert jobs
            assert [job for job in alive if job.status() != psutil.STATUS_ZOMBIE] == []
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(run.pid, signal.SIGKILL)
    text = (tmp_path / "printed").read_text()
    assert "Traceback" not in text
    assert ("Stopped. The same command" in text) == (stop != "kill -9")


def test_ctrl_c_once_ends_a_race_with_a_model_and_the_next_run_finishes_it(tmp_path):
    project = waiting_project(tmp_path)
    project.set(fit_pools=["quick.yaml", "slow.yaml"])
    (tmp_path / "hold").touch()
    command, card = [*SNAKEMAKE, "fit", "--cores", "1"], tmp_path / "results/models/one/card.json"
    with subprocess.Popen(
        command, cwd=tmp_path, start_new_session=True, stderr=subprocess.PIPE, text=True
    ) as run:
        while not (tmp_path / "waiting").exists():
            assert run.poll() is None
            time.sleep(0.1)
        os.killpg(run.pid, signal.SIGINT)
        said = " ".join(run.communicate(timeout=120)[1].split())
    assert run.returncode == 0 and "The race was ended early" in said
    assert store.read_json(card)["race"]["splits"] == 1
    (tmp_path / "hold").unlink()
    assert "ended early" not in project.run("fit")
    assert store.read_json(card)["race"]["splits"] == 5 and not project.pending("fit")


@pytest.mark.parametrize(
    ("place", "options", "cause"),
    [
        ("results", "size=40k", errno.ENOSPC),
        ("results", "ro", errno.EROFS),
        ("work", "size=60k", errno.ENOSPC),
        ("work", "ro", errno.EROFS),
    ],
)
def test_a_full_disk_or_a_read_only_folder_gets_a_short_error(tmp_path, place, options, cause):
    private = ["unshare", "--user", "--map-root-user", "--mount"]
    require(subprocess.run([*private, "true"], check=False).returncode == 0, "mount namespaces")
    project = Project(tmp_path)
    for name in ("results", "work"):
        (tmp_path / name).mkdir()
    results = "results" if place == "work" else "../results"
    script = f'mount -t tmpfs -o {options} none {place} && cd work && exec "$@"'
    command = [*private, "sh", "-c", script, "sh", sys.executable, "-m", "quintet.cli", "run"]
    arguments = ["../one.csv", "--results", results, "--config", "pools=../quick.yaml", "size=3"]
    printed = project.run(*arguments, command=command, ok=False)
    assert f"could not be written ({os.strerror(cause)})" in printed
    assert "Traceback" not in printed


def test_a_users_own_file_is_not_overwritten(tmp_path):
    project = Project(tmp_path, **SMALL, results=".")
    (tmp_path / "report.html").write_text("mine")
    project.run("tables/datasets.csv")
    assert "Error: report.html: was not made by Quintet" in project.run(ok=False)
    assert (tmp_path / "report.html").read_text() == "mine"


@pytest.mark.parametrize("output", ["one/model.pkl", "one/card.json", "one/../rows.csv", "link"])
def test_predictions_overwrite_no_model_and_no_input(tmp_path, capsys, output):
    model = shutil.copytree(ROOT / "tests/format1/study/models/one", tmp_path / "one")
    table().to_csv(tmp_path / "rows.csv", index=False)
    (tmp_path / "link").symlink_to(model / "model.pkl")
    before = (tmp_path / output).read_bytes()
    assert main(["predict", str(model), f"{tmp_path}/rows.csv", "-o", f"{tmp_path}/{output}"]) == 1
    assert "would be lost" in capsys.readouterr().err
    assert (tmp_path / output).read_bytes() == before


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


def test_a_truncated_file_is_named_when_read_and_rebuilt_by_a_run(tmp_path):
    project = Project(tmp_path, **SMALL)
    project.run(ENSEMBLES)
    before, path = (
        project.outcome(),
        tmp_path / "results/datasets/one/quick/test-0-2.predictions.parquet",
    )
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(QuintetError, match=r"test-0-2\.predictions\.parquet: is damaged"):
        store.read_table(path)
    project.run(ENSEMBLES)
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
    printed = project.run("results/datasets/lost/model.json")
    assert "No model for lost: lost.csv: no such file" in printed
    assert "Model:" not in printed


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
