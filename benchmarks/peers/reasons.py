"""`model.reasons` beside exact Shapley values, and beside the `shap` package's explainers.

    python benchmarks/peers/reasons.py ../shared/data/tables --out reasons.csv

Each model has ten columns. All explainers get the same compiled model and the same background, so
an error is the root mean square distance from `shap`'s exact values. An explainer's time at our
error is read off its own errors at doubling budgets, and is at most that of the exact one.
"""

import argparse
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import shap
from quintet.model.saved import SavedModel

import quintet

TABLES = ("credit", "telco", "bank")
COLUMNS, TRAINING_ROWS, EXPLAINED_ROWS, TRUE_BACKGROUND = 10, 3000, 50, 200


def as_numbers(table: pd.DataFrame, model: SavedModel) -> np.ndarray:
    known = {
        name: pd.Index(getattr(model.reader.schema.features[name], "categories", []))
        for name in table
    }
    columns = (known[n].get_indexer(own) if len(known[n]) else own for n, own in table.items())
    return np.column_stack(list(columns)).astype(float)


def probability(model: SavedModel, numbers: np.ndarray) -> np.ndarray:
    """By the quickest way into the model, which `reasons` takes too."""
    columns = {
        name: own if isinstance(kind, str) else pd.Categorical.from_codes(own.astype(int), kind)
        for (name, kind), own in zip(model.card.features.items(), numbers.T, strict=True)
    }
    return np.asarray(model.answer(pd.DataFrame(columns))[1][:, model.positive])


def timed(explain: Callable[[Any], Any], rows: Any) -> tuple[np.ndarray, float]:
    """The values, and the milliseconds for a row, after a warm-up."""
    explain(rows[:1])
    start = time.process_time()
    values = explain(rows)
    seconds = time.process_time() - start
    return np.asarray(getattr(values, "values", values))[:, :COLUMNS], 1000 * seconds / len(rows)


def distance(values: np.ndarray, exact: np.ndarray) -> float:
    return float(np.sqrt(((values - exact) ** 2).mean()))


def same_top(values: np.ndarray, exact: np.ndarray) -> float:
    return float((np.abs(values).argmax(axis=1) == np.abs(exact).argmax(axis=1)).mean())


def time_at(
    error: float, explainer: Callable[[int], Any], rows: Any, exact: Any, most: float
) -> float:
    points: list[tuple[float, float]] = []
    for budget in 2 ** np.arange(10):
        values, spent = timed(explainer(int(budget)), rows)
        points.insert(0, (np.log(distance(values, exact) + 1e-12), np.log(spent)))
        if points[0][0] <= np.log(error) or spent > most:
            break
    return min(most, float(np.exp(np.interp(np.log(error), *np.transpose(points[:2])))))


def measured(table: pd.DataFrame) -> dict[str, Any]:
    table = table.sample(frac=1, random_state=0)
    labels, table = table.pop("label"), table.iloc[:, -COLUMNS:]
    with tempfile.TemporaryDirectory() as folder:
        fitted = quintet.QuintetClassifier(time_budget=30, group="none")
        fitted.fit(table[:TRAINING_ROWS], labels[:TRAINING_ROWS]).save(folder)
        model = quintet.load(folder, accept_shift=True)
    new, ask = table[-EXPLAINED_ROWS:], partial(probability, model)
    rows, training, made_up = (
        as_numbers(own, model)
        for own in (
            *(model.reader.read(part).features for part in (new, table[:TRUE_BACKGROUND])),
            model.reference.background,
        )
    )
    same, real = (shap.maskers.Independent(own, len(own)) for own in (made_up, training))
    ours, spent = timed(model.reasons, new)
    exact, most = timed(partial(shap.ExactExplainer(ask, same), silent=True), rows)
    of_training = shap.ExactExplainer(ask, real)(rows, silent=True).values
    permuting, kernel = (
        shap.PermutationExplainer(ask, same, seed=0),
        shap.KernelExplainer(ask, made_up),
    )
    explainers = {
        "permutation": lambda n: partial(permuting, max_evals=n * (2 * COLUMNS + 1), silent=True),
        "kernel": lambda n: partial(kernel.shap_values, nsamples=32 * n, l1_reg=False, silent=True),
    }
    error = distance(ours, exact)
    return {
        "one_row_ms": spent,
        "error": error,
        "same_top": same_top(ours, exact),
        "error_to_training_rows": distance(ours, of_training),
        "same_top_as_training_rows": same_top(ours, of_training),
        "exact_ms": most,
        **{
            f"{name}_ms": time_at(error, own, rows, exact, most) for name, own in explainers.items()
        },
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="with `<name>.csv.gz`, whose target is `label`")
    parser.add_argument("--out", type=Path, required=True, help="a CSV file with a row per table")
    given = parser.parse_args()
    with warnings.catch_warnings(action="ignore"):
        found = pd.DataFrame(
            {"table": name} | measured(pd.read_csv(given.folder / f"{name}.csv.gz"))
            for name in TABLES
        )
    found.to_csv(given.out, index=False, float_format="%.6g")
    print(found.T.to_string(header=False))


if __name__ == "__main__":
    main()
