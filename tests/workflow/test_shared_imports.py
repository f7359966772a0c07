"""Local jobs are forks of a process that holds their imports."""

import json
import subprocess
import sys

import pytest

from helpers import ENSEMBLES, ROOT, SNAKEMAKE, Project
from quintet.pipeline.shared_imports import shared_imports


def answers(folder, *scripts):
    """The exit status of each script, and all that they printed."""
    paths = [folder / f"job{number}.py" for number in range(len(scripts))]
    for path, script in zip(paths, scripts, strict=True):
        path.write_text(script)
    done = subprocess.run(
        [sys.executable, "-P", "-m", "quintet.pipeline.forking"],
        input="".join(f"{json.dumps(str(path))}\n" for path in paths),
        cwd=folder,
        capture_output=True,
        text=True,
        timeout=60,
        check=True,
    )
    return [int(status) for status in done.stdout.split()[1::2]], done.stderr


def test_a_job_ends_as_it_would_alone_and_the_next_still_runs(tmp_path):
    statuses, printed = answers(
        tmp_path,
        "raise SystemExit(3)",
        "import os\nos.kill(os.getpid(), 9)",
        "import no_such_library",
        "print(7, __name__)",
    )
    assert statuses == [3, -9, 1, 0]
    assert "No module named 'no_such_library'" in printed
    assert printed.endswith("7 __main__\n")


def test_jobs_share_imports_and_nothing_that_they_change(tmp_path):
    change = "import os, wave\nwave.seen = os.environ['SEEN'] = 'yes'\nos.chdir('/')"
    look = (
        "import os, sys\n"
        "print(hasattr(sys.modules['wave'], 'seen'), os.getenv('SEEN'), os.getcwd())"
    )
    assert answers(tmp_path, change, look) == ([0, 0], f"False None {tmp_path}\n")


def test_forked_jobs_give_what_separate_jobs_give(tmp_path):
    small = {"validation": "pooled", "selectors": ["random", "df"], "combiners": ["stack_mlp"]}
    forked, separate = (Project(tmp_path / name, **small) for name in ("forked", "separate"))
    (forked.folder / "pandas.py").write_text("raise SystemExit('a namesake was imported')")
    cold = [sys.executable, "-P", *SNAKEMAKE[1:], ENSEMBLES, "--cores", "1"]
    subprocess.run(cold, cwd=forked.folder, check=True, capture_output=True)
    (tmp_path / "scratch").mkdir()  # a job with a folder of its own for this is not forked
    separate.run(ENSEMBLES, "--default-resources", f"tmpdir='{tmp_path}/scratch'")
    assert forked.outcome() == separate.outcome()


@pytest.mark.parametrize(
    ("modules", "unused"),
    [
        ("quintet.pipeline.supervisor, quintet.report.outputs", {"numba", "sklearn", "matplotlib"}),
        (
            "quintet.report.figures.selection, quintet.report.page",
            {"numba", "sklearn", "scipy.stats"},
        ),
        (
            "quintet.ensemble.combiners.registry, quintet.ensemble.selectors.registry",
            {"numba", "sklearn"},
        ),
    ],
)
def test_slow_libraries_wait_until_they_are_needed(modules, unused):
    code = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split()
    assert not unused & set(loaded)


def test_another_snakemakes_scripts_run_in_their_usual_way(monkeypatch):
    class Unlike:
        def execute_script(self, fname, edit=False):
            self.ran = fname

    monkeypatch.setattr("snakemake.script.PythonScript", Unlike)
    with shared_imports():
        (script := Unlike()).execute_script("job.py")
    assert script.ran == "job.py"
    monkeypatch.setattr(Unlike, "execute_script", usual := lambda self, path: None)
    with shared_imports():
        assert Unlike.execute_script is usual
