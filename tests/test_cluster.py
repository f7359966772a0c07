import os
import re
import shutil
import subprocess
import sys

import pytest

from helpers import ENSEMBLES, ROOT, SNAKEMAKE, Project, require
from slurm_node import slurm_node

PROFILES = ROOT / "workflow" / "profiles"
SETTINGS = {"selectors": ["accuracy", "random", "comp_cod"], "combiners": ["vote", "stack_mlp"]}
SETTINGS["recommend"] = True


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("local"), **SETTINGS)
    project.run(ENSEMBLES)
    return project.outcome()


@pytest.fixture
def slurm(tmp_path_factory):
    tools = ("slurmctld", "slurmd", "sbatch", "munged", "ip", "unshare", "nsenter")
    require(
        os.geteuid() == 0 and all(map(shutil.which, tools)), "root, and Slurm's Debian packages"
    )
    with slurm_node(tmp_path_factory.mktemp("slurm")) as inside:
        yield inside


def test_slurm_gives_the_predictions_and_members_of_a_local_run(slurm, local, tmp_path):
    project = Project(tmp_path, **SETTINGS)
    flags = ["--slurm-status-command", "squeue", "--slurm-no-account", "--retries", "0"]
    flags += [
        "--slurm-init-seconds-before-status-checks",
        "2",
        "--seconds-between-status-checks",
        "1",
    ]
    project.run(
        ENSEMBLES,
        "--profile",
        str(PROFILES / "slurm"),
        *flags,
        cores=2,
        command=[*slurm, *SNAKEMAKE],
    )
    assert project.outcome() == local
    jobs = subprocess.check_output([*slurm, "scontrol", "--oneliner", "show", "jobs"], text=True)
    assert re.findall(r"JobState=(\w+)", jobs) == ["COMPLETED"] * 3  # two to train, one to analyse
    assert len(re.findall(r"MinMemoryNode=26\d\dM", jobs)) == 2


def mock_scheduler(folder, **commands):
    for name, body in commands.items():
        (folder / name).write_text(f'#!/bin/bash\necho {name} "$@" >> "{folder}/calls"\n{body}\n')
        (folder / name).chmod(0o755)
    return os.environ | {"PATH": f"{folder}:{os.environ['PATH']}"}


def test_the_generic_profile_runs_and_asks_for_more_on_retry(local, tmp_path):
    project = Project(tmp_path / "study", **SETTINGS)
    lose_the_first = f'mkdir "{tmp_path}/lost" 2>&- || bash "${{@: -1}}" >&2; echo $$.host'
    env = mock_scheduler(tmp_path, qsub=lose_the_first, qstat="echo Unknown Job Id >&2; exit 153")
    flags = [
        "--profile",
        str(PROFILES / "cluster"),
        "--latency-wait",
        "1",
        "--seconds-between-status-checks",
        "1",
    ]
    project.run(ENSEMBLES, *flags, env=env | {"QUINTET_SCHEDULER": "pbs"})
    assert project.outcome() == local
    memory = [int(mb) for mb in re.findall(r"mem=(\d+)mb", (tmp_path / "calls").read_text())]
    assert max(memory) == pytest.approx(2 * memory[0], abs=2)


@pytest.mark.parametrize(
    ("scheduler", "commands", "asked", "state"),
    [
        (
            "sge",
            {"qsub": "echo 42", "qstat": "echo job_number: 42"},
            "h_vmem=900M -l h_rt=1:05:00 -q big",
            "running",
        ),
        (
            "lsf",
            {"bsub": "echo 'Job <42> is submitted'", "bjobs": "echo EXIT"},
            "[mem=900MB] -W 1:05 -q big",
            "success",
        ),
    ],
)
def test_other_schedulers_are_asked_in_their_own_words(tmp_path, scheduler, commands, asked, state):
    env = mock_scheduler(tmp_path, **commands) | {
        "QUINTET_SCHEDULER": scheduler,
        "QUINTET_SUBMIT_FLAGS": "-q big",
    }
    (tmp_path / "job.sh").write_text(
        '# properties = {"resources": {"mem_mb": 900, "runtime": 65}}\n'
    )
    script = [sys.executable, PROFILES / "cluster" / "scheduler.py"]
    replies = [
        subprocess.check_output([*script, a], env=env, text=True)
        for a in (tmp_path / "job.sh", "42")
    ]
    assert replies == ["42\n", f"{state}\n"]
    assert asked in (tmp_path / "calls").read_text()
