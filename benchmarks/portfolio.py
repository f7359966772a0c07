"""Choose the learners that `fit` tries after the `modern` pool, and their order.

    python benchmarks/portfolio.py sample       # writes the pool `sampled`
    snakemake --cores all --configfile config/portfolio.yaml
    python benchmarks/portfolio.py choose results/portfolio      # writes the pool `portfolio`

Each step adds the learner that lowers the log loss of a fit's vote most per CPU second, until that
gains next to nothing. The vote is chosen on all folds but one, and scored on that one. Then, for
tables unlike these, it adds the best learner of each family that is still missing, with searched
columns and without. Last, it prints what the vote would lose without each kind of learner.
"""

import argparse
from collections.abc import Callable
from typing import Any

import numpy as np
import yaml

import quintet
from common import save
from quintet.ensemble.combiners.weighting import SHRINKAGE
from quintet.ensemble.search.simplex import best_blend, log_loss_solver
from quintet.home import HOME
from quintet.settings import Settings

POOLS = HOME / "resources" / "pools"
LEAST_GAIN, MOST_CLASSES = 0.0005, 20
LARGEST_CHANGE = 0.1  # in the logarithm of a loss, so that no one table decides
Draw = np.random.Generator


def _between(draw: Draw, least: float, most: float) -> float:
    """Evenly on a logarithmic scale, to two digits."""
    return float(f"{np.exp(draw.uniform(np.log(least), np.log(most))):.2g}")


def _one_of(draw: Draw, *values: Any) -> Any:
    return values[draw.integers(len(values))]


def _network(draw: Draw) -> dict[str, Any]:
    return {
        "width": _one_of(draw, 96, 128, 192),
        "depth": _one_of(draw, 2, 3),
        "pieces": _one_of(draw, 0, 8, 16),
        "frequency": _one_of(draw, 0, 0.2, 0.3, 0.5),
        "whiten": _one_of(draw, False, False, True),
        "learning_rate": _between(draw, 0.003, 0.01),
        "dropout": _between(draw, 0.15, 0.45),
        "decay": _between(draw, 0.2, 1.2),
        "sparsity": _between(draw, 2, 12),
    }


def _lightgbm(draw: Draw) -> dict[str, Any]:
    """Trees of three leaves make an additive model with pairwise terms."""
    return {
        "leaves": _one_of(draw, 3, 6, 16, 40),
        "learning_rate": _between(draw, 0.04, 0.12),
        "min_leaf": _one_of(draw, 2, 5, 12),
        "feature_share": _between(draw, 0.2, 0.7),
        "extra_trees": _one_of(draw, False, True),
        "slanted": _one_of(draw, False, False, True),
    }


def _catboost(draw: Draw) -> dict[str, Any]:
    options = {
        "rsm": _one_of(draw, 0.2, 0.3, 0.6),
        "border_count": _one_of(draw, 32, 64, 254),
        "leaf_estimation_iterations": _one_of(draw, 1, 4),
        "l2_leaf_reg": _between(draw, 1, 8),
    }
    rate, depth = _between(draw, 0.05, 0.13), _one_of(draw, 3, 4, 5, 6, 7)
    return {"learning_rate": rate, "depth": depth, "options": options}


def _forest(draw: Draw) -> dict[str, Any]:
    return {
        "trees": 100,
        "extra": _one_of(draw, True, True, False),
        "min_leaf": _one_of(draw, 1, 3, 8),
        "slanted": _one_of(draw, False, True),
    }


def _linear(draw: Draw) -> dict[str, Any]:
    return {"pieces": _one_of(draw, 3, 5, 12), "whiten": _one_of(draw, False, True)}


FAMILIES: dict[str, tuple[str, int, Callable[[Draw], dict[str, Any]]]] = {
    "network": ("network.Network", 10, _network),
    "lightgbm": ("boosting.LightGBM", 8, _lightgbm),
    "catboost": ("boosting.CatBoost", 8, _catboost),
    "forest": ("forest.Forest", 4, _forest),
    "linear": ("linear.Logistic", 2, _linear),
}


def write_pool(name: str, about: str, learners: dict[str, Any]) -> None:
    text = yaml.safe_dump(
        {"learners": learners}, sort_keys=False, default_flow_style=None, width=95
    )
    (POOLS / f"{name}.yaml").write_text(f"# {about}\n# Written by benchmarks/portfolio.py.\n{text}")


def sample(scale: int) -> None:
    """Every second setting also searches for columns."""
    learners = {}
    for seed, (family, (path, count, settings)) in enumerate(FAMILIES.items()):
        draw = np.random.default_rng(seed)
        for number in range(1, scale * count + 1):
            params = settings(draw) | ({"searched": 0.5} if number % 2 else {})
            entry = {"family": family, "class": f"quintet.learners.modern.{path}", "input": "raw"}
            learners[f"{'searched_' * (number % 2)}{family}_{number}"] = entry | {"params": params}
    write_pool("sampled", "A seeded sample of settings, for the study `portfolio`.", learners)


class Table:
    """What each learner gave the true class in each fold, and its mean seconds for a fit."""

    def __init__(self, results: Any, name: str) -> None:
        self.names, fits = (
            results.learners(name),
            results.tables["learners"].query("dataset == @name"),
        )
        self.seconds = fits.groupby("learner")["fit_seconds"].mean()
        tests = (results.evidence(name, fold, "test") for fold in range(results.config["folds"]))
        self.folds = [test.probabilities_of_truth() for test in tests]

    def loss(self, learners: list[str]) -> float:
        """The logarithm of the vote's log loss."""
        used, losses = [i for i, name in enumerate(self.names) if name in learners], []
        for number, tested in enumerate(self.folds):
            others = np.hstack(self.folds[:number] + self.folds[number + 1 :])[used]
            solve = log_loss_solver(others, np.ones(rows := others.shape[1]), SHRINKAGE / rows)
            _, members, weights = best_blend(solve, len(used), Settings.max_members, 0)[0]
            losses.append(-np.log((weights @ tested[used][list(members)]).clip(1e-7)).mean())
        return float(np.log(np.mean(losses)))


def read_pool(name: str) -> dict[str, Any]:
    return dict(yaml.safe_load((POOLS / f"{name}.yaml").read_text())["learners"])


def choose(folder: str) -> None:
    results, sampled = quintet.read_results(folder), read_pool("sampled")
    tables = [Table(results, name) for name in results.datasets]
    seconds = {name: np.mean([table.seconds[name] for table in tables]) for name in sampled}

    def losses(learners: list[str]) -> np.ndarray:
        return np.array([table.loss(learners) for table in tables])

    def change(learners: list[str], before: np.ndarray) -> float:
        return float((losses(learners) - before).clip(-LARGEST_CHANGE, LARGEST_CHANGE).mean())

    chosen = list(read_pool("modern"))
    first, steps = losses(chosen), {}

    def add(name: str) -> None:
        chosen.append(name)
        steps[f"up to {name}"] = change(chosen, first)

    while True:
        now = losses(chosen)
        gains = {name: -change([*chosen, name], now) for name in sampled if name not in chosen}
        if not (useful := [name for name in gains if gains[name] > LEAST_GAIN]):
            break
        add(max(useful, key=lambda name: gains[name] / seconds[name]))
    kinds = {name: (one["family"], "searched" in one["params"]) for name, one in sampled.items()}
    for name in sorted(sampled, key=lambda name: change([name], first)):
        if kinds[name] not in map(kinds.get, chosen):
            add(name)
    picked = {n: sampled[n] | {"max_classes": MOST_CLASSES} for n in chosen if n in sampled}
    write_pool("portfolio", "What `fit` tries after the `modern` pool, in this order.", picked)
    whole = losses(chosen)
    for kind, belongs in KINDS.items():
        rest = [name for name in chosen if not (name in sampled and belongs(sampled[name]))]
        steps[f"without {kind}"] = change(rest, whole)
    steps["with the whole sample"] = change([*chosen, *sampled], whole)
    save("portfolio", ({"vote": vote, "log_loss_change": by} for vote, by in steps.items()))


KINDS: dict[str, Callable[[dict[str, Any]], Any]] = {
    "searched columns": lambda entry: entry["params"].get("searched"),
    "periodic embeddings": lambda entry: entry["params"].get("frequency"),
    "further CatBoost": lambda entry: entry["family"] == "catboost",
    "pairwise additive models": lambda entry: entry["params"].get("leaves") == 3,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    steps = parser.add_subparsers(dest="step", required=True)
    steps.add_parser("sample").add_argument("--scale", type=int, default=1, help="times as many")
    steps.add_parser("choose").add_argument("results")
    given = parser.parse_args()
    if given.step == "sample":
        sample(given.scale)
    else:
        choose(given.results)


if __name__ == "__main__":
    main()
