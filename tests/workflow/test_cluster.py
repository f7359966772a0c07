import json
import os
import pickle
import re
import shutil
import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import quintet
from helpers import ENSEMBLES, QUICK, ROOT, SNAKEMAKE, Project, require, table
from namespace import wait_until
from sge_node import sge_node
from slurm_node import slurm_node

PROFILES = ROOT / "workflow" / "profiles"
SETTINGS = {"selectors": ["accuracy", "random", "comp_cod"], "combiners": ["vote", "stack_mlp"]}
SETTINGS["recommend"] = True
PROMPT = ["--latency-wait", "1", "--seconds-between-status-checks", "1"]
GENERIC = ["--profile", str(PROFILES / "cluster"), *PROMPT]
ON_SLURM = ["--profile", str(PROFILES / "slurm"), *PROMPT, "--retries", "0", "--slurm-no-account"]
ON_SLURM += ["--slurm-status-command", "squeue", "--slurm-init-seconds-before-status-checks", "2"]


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("local"), **SETTINGS)
    project.run(ENSEMBLES)
    return project.outcome()


def require_daemons(scheduler, *tools):
    installed = all(map(shutil.which, (*tools, "ip", "unshare", "nsenter")))
    require(os.geteuid() == 0 and installed, f"root, and {scheduler}'s Debian packages")


@pytest.fixture
def slurm(tmp_path_factory):
    require_daemons("Slurm", "slurmctld", "slurmd", "sbatch", "munged")
    with slurm_node(tmp_path_factory.mktemp("slurm")) as inside:
        yield inside


@pytest.fixture(scope="module")
def sge(tmp_path_factory):
    require_daemons("Grid Engine", "sge_qmaster", "sge_execd", "qconf")
    with sge_node(tmp_path_factory.mktemp("sge")) as inside:
        yield [*inside, "QUINTET_SCHEDULER=sge"]


def test_slurm_gives_the_predictions_and_members_of_a_local_run(slurm, local, tmp_path):
    project = Project(tmp_path, **SETTINGS)
    project.run(ENSEMBLES, *ON_SLURM, cores=2, command=[*slurm, *SNAKEMAKE])
    assert project.outcome() == local
    jobs = subprocess.check_output([*slurm, "scontrol", "--oneliner", "show", "jobs"], text=True)
    assert re.findall(r"JobState=(\w+)", jobs) == ["COMPLETED"] * 3  # two to train, one to analyse
    assert len(re.findall(r"MinMemoryNode=26\d\dM", jobs)) == 2


def test_a_fit_that_slurm_kills_goes_on_from_its_trials(slurm, tmp_path):
    learners = QUICK | {"waits": {"class": "unruly.Waits"}}
    project = Project(tmp_path, learners=learners, fit_pools=["quick.yaml"], max_members=2)
    shutil.copy(ROOT / "tests" / "unruly.py", tmp_path)
    (tmp_path / "hold").touch()  # so the race cannot end before it is killed
    trials = "results/datasets/one/fit/trials-of-race/*/*.pkl"
    command = [*slurm, *SNAKEMAKE, "fit", *ON_SLURM, "--cores", "2"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) as run:
        wait_until(lambda: len(list(tmp_path.glob(trials))) > 3)
        subprocess.run([*slurm, "scancel", "--partition=main"], check=True)
    assert run.returncode == 1 and not (tmp_path / "results/models/one/card.json").exists()
    before = [pickle.loads(path.read_bytes())["fit_seconds"] for path in tmp_path.glob(trials)]
    (tmp_path / "hold").unlink()
    project.run("fit", *ON_SLURM, cores=2, command=[*slurm, *SNAKEMAKE])
    race = pd.read_csv(tmp_path / "results/datasets/one/fit/race.csv")["cpu_seconds"]
    assert before and all(np.isclose(race, seconds, 1e-5, 0).any() for seconds in before)
    assert quintet.load(tmp_path / "results/models/one").score(table(1), table(1)["label"]) > 0.5
    jobs = subprocess.check_output([*slurm, "scontrol", "--oneliner", "show", "jobs"], text=True)
    assert re.findall(r"JobState=(\w+).*NumCPUs=(\d)", jobs) == [
        ("CANCELLED", "2"),
        *[("COMPLETED", "2")] * 2,  # the race, and what follows the choice
    ]


def mock_scheduler(folder, **commands):
    for name, body in commands.items():
        (folder / name).write_text(f'#!/bin/bash\necho {name} "$@" >> "{folder}/calls"\n{body}\n')
        (folder / name).chmod(0o755)
    return os.environ | {"PATH": f"{folder}:{os.environ['PATH']}"}


def test_the_generic_profile_runs_and_asks_for_more_on_retry(local, tmp_path):
    project = Project(tmp_path / "study", **SETTINGS)
    lose_the_first = f'mkdir "{tmp_path}/lost" 2>&- || bash "${{@: -1}}" >&2; echo $$.host'
    env = mock_scheduler(tmp_path, qsub=lose_the_first, qstat="echo Unknown Job Id >&2; exit 153")
    project.run(ENSEMBLES, *GENERIC, env=env | {"QUINTET_SCHEDULER": "pbs"})
    assert project.outcome() == local
    memory = [int(mb) for mb in re.findall(r"mem=(\d+)mb", (tmp_path / "calls").read_text())]
    assert max(memory) == pytest.approx(2 * memory[0], abs=2)


def test_sge_runs_weka_within_its_memory_where_paths_have_spaces(sge, tmp_path, weka_jar):
    home = tmp_path / "my home"
    shutil.copytree(PROFILES / "cluster", home / "profile")
    learners = {name: QUICK[name] for name in ("nb", "knn")}
    learners["j48"] = {"weka": "weka.classifiers.trees.J48"}
    settings = SETTINGS | {"validation": "pooled", "weka_meta_learners": ["stack_mlp"]}
    project = Project(home / "my study", learners=learners, **settings)
    flags = ["--profile", str(home / "profile"), *PROMPT, "--retries", "0"]
    project.run(ENSEMBLES, *flags, command=[*sge, *SNAKEMAKE])
    assert set(project.table("ensembles")["members"]) == {"nb;knn;j48"}
    kept = (project.folder / ".snakemake" / "cluster").iterdir()
    assert [path.suffix for path in kept] == [".log"] * 2  # one to train, one to analyse


def test_large_files_are_read_on_the_cluster_with_memory_to_match(tmp_path):
    project = Project(tmp_path / "study", datasets=("large", "larger"))
    for name, megabytes in (("large", 50), ("larger", 150)):
        os.truncate(project.folder / f"{name}.csv", megabytes * 2**20)
    refuse = f'sed -n "s/^# properties = //p" "${{@: -1}}" >> "{tmp_path}/jobs"; exit 1'
    env = mock_scheduler(tmp_path, qsub=refuse) | {"QUINTET_SCHEDULER": "pbs"}
    tables = [f"results/datasets/{name}/data.parquet" for name in ("large", "larger")]
    project.run(*tables, *GENERIC, "--retries", "0", "--keep-going", env=env, ok=False)
    jobs = map(json.loads, (tmp_path / "jobs").read_text().splitlines())
    asked = {job["output"][0].split("/")[2]: job["resources"]["mem_mb"] for job in jobs}
    assert 10 * 50 < asked["large"] < asked["larger"] - 10 * 100
    assert f"mem={asked['larger']}mb" in (tmp_path / "calls").read_text()


def one_rule(folder):
    """The command for a workflow of one job, which writes `out`."""
    (folder / "Snakefile").write_text(
        'rule one:\n output: "out"\n resources: mem_mb=900, runtime=5\n shell: "echo new > out"\n'
    )
    return [sys.executable, "-m", "snakemake", *GENERIC, "--retries", "0", "--forceall"]


def test_a_qsub_that_ran_nothing_does_not_pass_off_old_results(tmp_path):
    (tmp_path / "out").write_text("old")
    env = mock_scheduler(tmp_path, qsub="echo 7.host", qstat="echo Unknown Job Id >&2; exit 153")
    env["QUINTET_SCHEDULER"] = "pbs"
    done = subprocess.run(one_rule(tmp_path), cwd=tmp_path, env=env, capture_output=True, text=True)
    assert done.returncode == 1
    assert "Job 7.host ended without running to its last line" in done.stderr


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_stopping_snakemake_cancels_its_jobs(sge, tmp_path, stop):
    interruptible = ["env", "--default-signal=INT"]  # tests run in the background ignore it
    command = [*sge, "QUINTET_SUBMIT_FLAGS=-h", *interruptible, *one_rule(tmp_path)]
    log = tmp_path / "said"
    with (
        log.open("w") as output,
        subprocess.Popen(command, cwd=tmp_path, stderr=output, start_new_session=True) as run,
    ):
        try:
            wait_until(lambda: "is held" in log.read_text(), log)
            assert b"hqw" in subprocess.check_output([*sge, "qstat"])
        finally:
            os.killpg(run.pid, stop)
    wait_until(lambda: not subprocess.check_output([*sge, "qstat"]), log)
    assert "Traceback" not in log.read_text()


class Site:
    """Calls the profile's script as Snakemake does."""

    def __init__(self, folder, scheduler, inside=(), **commands):
        self.folder, self.inside = folder, inside
        self.env = mock_scheduler(folder, **commands) | {"QUINTET_SCHEDULER": scheduler}

    def call(self, argument, **variables):
        done = subprocess.run(
            [*self.inside, sys.executable, PROFILES / "cluster" / "scheduler.py", argument],
            cwd=self.folder,
            env=self.env | variables,
            capture_output=True,
            text=True,
        )
        self.said = done.stderr
        return None if done.returncode else done.stdout.removesuffix("\n")

    def submit(self, body="true", flags="", threads=1):
        job = {"threads": threads, "resources": {"mem_mb": 900, "runtime": 65}}
        header = f"#!/bin/sh\n# properties = {json.dumps(job)}\n"
        (self.folder / "job.sh").write_text(header + body)
        return self.call(self.folder / "job.sh", QUINTET_SUBMIT_FLAGS=flags)

    @property
    def calls(self):
        return (self.folder / "calls").read_text()


@pytest.mark.parametrize(
    ("body", "flags", "cause"),
    [
        ("exit 3", "", "exit status 3"),
        ("kill -9 0", "", "ended without running to its last line"),
        ("true", "-o /no/such/folder/log", "error state .*can't open output file"),
        ("#$ -h\ntrue", "", "is held .*cancelled"),
    ],
)
def test_sge_jobs_that_go_wrong_end_with_the_cause(sge, tmp_path, body, flags, cause):
    site = Site(tmp_path, "sge", sge)
    job = site.submit(body, flags)
    wait_until(lambda: site.call(job, QUINTET_STUCK_MINUTES="0") == "failed")
    assert re.search(cause, site.said)
    wait_until(lambda: not subprocess.check_output([*sge, "qstat"]))


REPLIES = {
    "pbs": ("qsub", "42.head", "qstat", "qdel"),
    "sge": ("qsub", "42", "qstat", "qdel"),
    "lsf": ("bsub", "Job <42> is submitted to queue <big>.", "bjobs", "bkill"),
}


def stand_in(folder, scheduler, state="", before=""):
    submit, accepted, query, cancel = REPLIES[scheduler]
    commands = {submit: f"{before}\necho '{accepted}'", query: f"echo '{state}'", cancel: ""}
    return Site(folder, scheduler, **commands)


@pytest.mark.parametrize(
    ("scheduler", "job", "asked"),
    [
        ("pbs", "42.head", "mem=900mb -l walltime=1:05:00 -q big"),
        ("sge", "42", "h_vmem=900M -l h_rt=1:05:00 -q big"),
        ("lsf", "42", "[mem=900MB] -W 1:05 -q big"),
    ],
)
def test_each_scheduler_is_asked_in_its_words_and_a_banner_is_no_id(
    tmp_path, scheduler, job, asked
):
    site = stand_in(tmp_path, scheduler, before="echo 'Down on 3 May'; echo 2.5 TB left; echo 99")
    assert site.submit(flags="-q big") == job
    assert asked in site.calls
    assert " -o .snakemake/cluster/" in site.calls  # or LSF would mail the output
    assert stand_in(tmp_path, scheduler, before="echo Down on 3 May; exit").submit() is None


@pytest.mark.parametrize(
    ("scheduler", "asked"), [("pbs", "select=1:ncpus=4:"), ("lsf", r"-n 4 .* span\[hosts=1\]")]
)
def test_threads_are_asked_for_on_one_host(tmp_path, scheduler, asked):
    site = stand_in(tmp_path, scheduler)
    assert site.submit(threads=4) and re.search(asked, site.calls)


def test_sge_grants_a_slot_for_each_thread_and_the_memory_once(sge, tmp_path):
    site = Site(tmp_path, "sge", sge)
    job = site.submit("echo $NSLOTS $(ulimit -v) > granted", threads=2)
    wait_until(lambda: site.call(job) == "success")
    assert (tmp_path / "granted").read_text().split() == ["2", str(900 * 1024)]


@pytest.mark.parametrize("scheduler", REPLIES)
@pytest.mark.parametrize(("body", "state"), [("true", "success"), ("false", "failed")])
def test_the_jobs_own_exit_status_decides(tmp_path, scheduler, body, state):
    site = stand_in(tmp_path, scheduler, before='sh "${@: -1}"')
    assert site.call(site.submit(body)) == state


@pytest.mark.parametrize(
    ("scheduler", "reply", "state"),
    [
        ("pbs", "    job_state = Q", "running"),
        ("pbs", "    job_state = E\n    Exit_status = 0", "running"),
        ("pbs", "    job_state = C\n    exit_status = 0", "failed"),
        ("pbs", "qstat: 42.head Job has finished, use -x or -H", "failed"),
        ("sge", "job_number: 42\nscheduling info: waits until job 41 has finished", "running"),
        ("lsf", "PEND", "running"),
        ("lsf", "SSUSP", "running"),
        ("lsf", "EXIT", "failed"),
        ("lsf", "DONE", "failed"),
        ("lsf", "Job <42> is not found", "failed"),
    ],
)
def test_a_job_without_an_exit_status_runs_or_has_failed(tmp_path, scheduler, reply, state):
    site = stand_in(tmp_path, scheduler, reply)
    assert site.call(site.submit(), QUINTET_STUCK_MINUTES="0") == state


def test_an_exit_status_may_take_the_latency_wait_to_appear(tmp_path):
    site = stand_in(tmp_path, "lsf", "DONE")
    job = site.submit(": --latency-wait 600")
    assert site.call(job) == "running"
    subprocess.run(["sh", site.calls.splitlines()[0].split()[-1]], cwd=tmp_path, check=True)
    assert site.call(job) == "success"


@pytest.mark.parametrize(
    ("scheduler", "reply"),
    [
        ("pbs", "job_state = H"),
        ("pbs", "qstat: cannot connect to server head"),
        ("sge", "error: commlib error: got select error"),
        ("lsf", "PSUSP"),
        ("lsf", "UNKWN"),
    ],
)
def test_a_stuck_job_is_reported_once_and_later_cancelled(tmp_path, scheduler, reply):
    site = stand_in(tmp_path, scheduler, reply)
    job = site.submit()
    assert (site.call(job), reply in site.said) == ("running", True)
    assert (site.call(job), site.said) == ("running", "")
    assert site.call(job, QUINTET_STUCK_MINUTES="0") == "failed"
    assert site.calls.endswith(f"{REPLIES[scheduler][-1]} {job}\n")
