"""Whole studies: `python benchmarks/workflow.py {cores,share,usual,given,dry-run,growth} ...`.

cores [--every N]  the quick corpus sets (or every Nth) with default settings, on one and two cores
share RESULTS      how much of a finished study's job CPU time went into base learners
usual [--data D]   a study of one data set against doing the same with scikit-learn alone
given              a whole study of four columns of ready-made predictions
dry-run            planning for 164 and 1,640 data sets
growth             stacking, and the stages after training, at ten times the rows and the data sets
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from common import report, seconds, simulated_pool
from quintet.ensemble.combiners.stacking import META_LEARNERS, MetaOptions, Stack
from quintet.home import HOME
from quintet.pipeline.job import CPU_PREFIX
from stand_ins import simulated_study, usual_way

AFTER_TRAINING = [
    *("pairwise", "select", "evaluate", "recommend", "dataset_table", "gather", "summarise"),
    *("claims", "selection_figures", "front_figures", "write_report"),
]


@dataclass(frozen=True)
class Used:
    wall: float
    cpu: float
    megabytes: float  # of the largest process


def snakemake(folder: Path, *arguments: str, cores: int = 1, **config: object) -> Used:
    command = [sys.executable, "-m", "snakemake", *arguments, "--cores", str(cores)]
    command += ["-s", str(HOME / "workflow" / "Snakefile"), "--config"]
    command += [f"{key}={value}" for key, value in config.items()]
    folder.mkdir(exist_ok=True)
    with (folder / "printed").open("w") as log:
        start = time.perf_counter()
        child = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit((folder / "printed").read_text()[-2000:])
    return Used(
        time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    )


def learner_seconds(results: Path) -> float:
    fits = results.glob("datasets/*/*/*.fits.parquet")
    return float(sum(pd.read_parquet(path)["spent_seconds"].sum() for path in fits))


def job_seconds(results: Path) -> pd.Series:
    """CPU seconds by rule, most first."""
    by_rule: dict[str, float] = defaultdict(float)
    for path in (results / "logs").glob("**/*.log"):
        _, found, figure = path.read_text().rpartition(CPU_PREFIX)
        rule = path.relative_to(results / "logs").parts[0].removesuffix(".log")
        by_rule[rule] += float(figure) if found else 0
    return pd.Series(by_rule).sort_values(ascending=False)


def share(results: Path, everything: float | None = None) -> None:
    """`everything` is the CPU time of the whole run; without it, only jobs are counted."""
    learners, jobs = learner_seconds(results), job_seconds(results)
    total, of = (everything, "in all") if everything else (jobs.sum(), "in jobs")
    print(f"Base learners: {learners:.0f} of {total:.0f} CPU s {of}, {learners / total:.1%}.")
    jobs["train"] -= learners
    if everything:
        jobs["outside jobs"] = total - learners - jobs.sum()
    print("The rest:", ", ".join(f"{rule} {s / total:.1%}" for rule, s in jobs.items()), flush=True)


def cores(scratch: Path, every: int, mirror: str) -> None:
    sheet = pd.read_csv(HOME / "resources" / "datasets" / "small.tsv", sep="\t")[::every]
    sheet.to_csv(scratch / "sheet.tsv", sep="\t", index=False)
    used = {}
    for n in (2, 1):
        folder = scratch / str(n)
        used[n] = snakemake(folder, cores=n, datasets=scratch / "sheet.tsv", mirror=mirror)
        busy = used[n].cpu / used[n].wall
        print(f"{len(sheet)} data sets on {n} core(s), {busy:.2f} of them busy: {used[n]}")
        share(folder / "results", used[n].cpu)
    report("two cores against one, wall time", used[1].wall, used[2].wall, 1.8)


def usual(scratch: Path, data: str) -> None:
    ours = snakemake(scratch, "results/tables/ensembles.csv", data=data, recommend=False)
    report("the usual way, CPU time", usual_way(scratch / "results"), ours.cpu, 4)


def given(scratch: Path) -> None:
    labels, truth = simulated_pool(4, 1000, 2)
    table = pd.DataFrame(labels.T, columns=list("abcd")).assign(truth=truth)
    table.to_csv(scratch / "given.csv", index=False)
    for folder in ("compiling", "timed"):
        used = snakemake(scratch / folder, predictions="../given.csv", target="truth", size=3)
    print(f"Four columns of 1,000 predictions: {used.cpu:.1f} CPU s (target 10).")
    print(job_seconds(scratch / "timed" / "results").to_string())


def dry_run(scratch: Path) -> None:
    used = []
    for count in (164, 1640):
        rows = "".join(f"set{i}\tsklearn:iris\n" for i in range(count))
        (scratch / "sheet.tsv").write_text(f"name\tsource\n{rows}")
        used.append(snakemake(scratch, "--dry-run", "--quiet", "rules", datasets="sheet.tsv"))
        print(f"{count} data sets: {used[-1]}")
    print(f"CPU time grew {used[1].cpu / used[0].cpu:.1f}× (target: at most 10×, within 1,000 MB).")


def stack_seconds(combiner: str, rows: int, classes: int, members: int) -> float:
    labels, truth = simulated_pool(members, rows, classes)
    fit = partial(Stack, combiner, labels.T, truth, np.ones(rows), classes, MetaOptions())
    return seconds(lambda: fit().predict(labels.T), 3)


def stacking_growth(classes: int = 200, members: int = 5) -> None:
    for combiner in META_LEARNERS:
        few, many = (stack_seconds(combiner, rows, classes, members) for rows in (2_000, 20_000))
        print(
            f"{combiner}, {members} members and {classes} classes: {few:.3g} s for 2,000 rows and"
            f" {many:.3g} s for 20,000, {many / few:.1f}× the CPU time (target 10×).",
            flush=True,
        )


def growth(scratch: Path) -> None:
    stacking_growth()
    shapes = {"rows": [(1, 10_000), (1, 100_000)], "data sets": [(1, 300), (10, 300)]}
    for what, pair in shapes.items():
        used = []
        for datasets, rows in pair:
            folder = scratch / f"{datasets}x{rows}"
            simulated_study(folder, datasets, rows)
            only = ["results/report.html", "--allowed-rules", *AFTER_TRAINING]
            used.append(snakemake(folder, *only, datasets="sheet.tsv", validation="pooled"))
            print(f"{datasets} data set(s) of {rows:,} rows: {used[-1]}")
        print(f"Ten times the {what}: {used[1].cpu / used[0].cpu:.1f}× the CPU time (target 10×).")


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("what", choices=["cores", "share", "usual", "given", "dry-run", "growth"])
    parser.add_argument("results", nargs="?", type=Path, default=Path("results"))
    parser.add_argument("--every", type=int, default=1)
    parser.add_argument("--mirror", type=lambda path: str(Path(path).resolve()), default=".")
    parser.add_argument("--data", default="sklearn:breast_cancer")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        {
            "cores": lambda: cores(scratch, args.every, args.mirror),
            "share": lambda: share(args.results),
            "usual": lambda: usual(scratch, args.data),
            "given": lambda: given(scratch),
            "dry-run": lambda: dry_run(scratch),
            "growth": lambda: growth(scratch),
        }[args.what]()


if __name__ == "__main__":
    main()
