"""Dynamic selection beside DESlib, on the same stored predictions and one thread.

With --record, the peers' answers on a small case are kept for the tests.
"""

import argparse
import os
import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from threadpoolctl import threadpool_limits

from common import Row, save, seconds
from quintet.ensemble.evidence import Evidence
from quintet.ensemble.selectors import dynamic

Case = dict[str, np.ndarray]


def make_case(rows: int, learners: int, classes: int, seed: int) -> Case:
    """`rows` for validation, and half as many for the test."""
    X, y = make_classification(rows * 2, n_informative=8, n_classes=classes, random_state=seed)
    train, known, asked = np.split(np.arange(len(y)), [rows // 2, rows // 2 + rows])
    forests = (
        RandomForestClassifier(3, max_depth=5, min_samples_leaf=3, random_state=i)
        for i in range(learners)
    )
    given = np.array([one.fit(X[train], y[train]).predict_proba(X) for one in forests], np.float32)
    case = {"known": X[known], "asked": X[asked], "truth": y[known]}
    return case | {"validation": given[:, known], "test": given[:, asked]}


def of_peer(python: str, peer: str, case: Case) -> Case:
    with tempfile.TemporaryDirectory() as folder:
        files = f"{folder}/case.npz", f"{folder}/answers.npz"
        np.savez(files[0], allow_pickle=False, **case)
        command = [
            python,
            "-I",
            str(Path(__file__).parent / "peers" / "selecting.py"),
            peer,
            *files,
        ]
        threads = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        subprocess.run(command, check=True, env=os.environ | threads)
        return dict(np.load(files[1]))


def evidence_of(case: Case) -> tuple[Evidence, Evidence]:
    def evidence(given: np.ndarray, truth: np.ndarray) -> Evidence:
        return Evidence(given.argmax(axis=2), truth, given.shape[2], given.__getitem__)

    return (
        evidence(case["validation"], case["truth"]),
        evidence(case["test"], np.zeros(len(case["asked"]), int)),
    )


def answer(name: str, sides: tuple[Evidence, Evidence], case: Case) -> np.ndarray:
    regions = dynamic.CompetenceRegions(*sides, case["known"], case["asked"])
    return dynamic.vote_by_row(getattr(dynamic, name), regions, soft=False)[0]


def beside_deslib(python: str) -> Iterator[Row]:
    shapes = [(1000, 25, 2), (2000, 100, 3), (8000, 50, 2)]
    for seed, (rows, learners, classes) in enumerate(shapes):
        case = make_case(rows, learners, classes, seed)
        theirs, sides = of_peer(python, "deslib", case), evidence_of(case)
        for name in ("ola", "knora_e", "knora_u", "meta_des"):
            ours = partial(answer, name, sides, case)
            yield {
                "rows": rows,
                "learners": learners,
                "method": name,
                "deslib_seconds": float(theirs[f"{name}_seconds"]),
                "seconds": seconds(ours, 3),
                "same_answers": np.mean(ours() == theirs[name]),
            }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("deslib", help="the Python of DESlib's environment")
    parser.add_argument("--record", nargs=2, metavar=("AUTOGLUON", "FILE"))
    args = parser.parse_args()
    if args.record:
        case = make_case(200, 9, 3, 0)
        case |= of_peer(args.deslib, "deslib", case) | of_peer(args.record[0], "autogluon", case)
        np.savez_compressed(
            args.record[1],
            allow_pickle=False,
            **{k: v for k, v in case.items() if "seconds" not in k},
        )
        return
    with threadpool_limits(1):
        save("dynamic_selection", beside_deslib(args.deslib))


if __name__ == "__main__":
    main()
