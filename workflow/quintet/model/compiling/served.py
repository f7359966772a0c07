"""A model as it will be served: compiled if it then answers alike, and timed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from quintet.data.columns.record import Columns
from quintet.errors import brief
from quintet.model.classifier import EnsembleClassifier
from quintet.model.compiling.graph import Unconvertible
from quintet.model.compiling.vote import compile_model
from quintet.model.serving.latency import Answerer, Latency, measure
from quintet.model.serving.runtime import Answer, Runtime, session_of

_LEAST_AGREEMENT, _BLOCK_ROWS = 0.999, 500
_MOST_CHECKED = 20_000
_FAR, _MOST_FAR = 0.05, 0.01  # a probability, and a share of the rows
_GAP_SHARE, _NEW_ROWS, _LEAST_AGREEMENT_ON_NEW = 0.2, 200, 0.98


@dataclass(frozen=True)
class Served:
    """`runtime` is None if the model stays in Python. `record` says why, or how well they agree."""

    runtime: Runtime | None
    record: dict[str, Any]
    latency: Latency


def _new_rows_agree(runtime: Runtime, model: EnsembleClassifier, features: pd.DataFrame) -> bool:
    """On rows that are mixed from those of training, and again with gaps, which that may have
    lacked. A model that refuses gaps does so in both forms."""
    draw, rows = np.random.default_rng(0), features[:_NEW_ROWS].copy()
    for name, column in features.items():
        rows[name] = column.array[draw.integers(len(column), size=len(rows))]
    for own in (rows, rows.mask(draw.random(rows.shape) < _GAP_SHARE)):
        try:
            expected = model.predict(own)
        except ValueError:
            continue
        if (expected == runtime.answer(own)[0]).mean() < _LEAST_AGREEMENT_ON_NEW:
            return False
    return True


def checked_rows(features: pd.DataFrame) -> pd.DataFrame:
    """Those of a typed table on which a model's two forms are compared."""
    return features[:: 1 + (len(features) - 1) // _MOST_CHECKED]


def _by_columns(runtime: Runtime, features: pd.DataFrame) -> Answer:
    """Through the whole file, as another program would ask."""
    session, answers = session_of(runtime.compiled.content), []
    columns = {
        name: (c if c.dtype == float else c.astype(object).fillna("")).to_numpy()[:, None]
        for name, c in features.items()
    }
    for start in range(0, len(features), _BLOCK_ROWS):
        block = {name: values[start : start + _BLOCK_ROWS] for name, values in columns.items()}
        answers.append(session.run(None, block))
    labels, given = map(np.concatenate, zip(*answers, strict=True))
    return labels, given


def _compared(runtime: Runtime, model: EnsembleClassifier, rows: pd.DataFrame) -> dict[str, Any]:
    (labels, given), (expected, own) = _by_columns(runtime, rows), model.answer(rows)
    agreement, gap = float((labels == expected).mean()), float(np.abs(given - own).max())
    if agreement < _LEAST_AGREEMENT or np.isnan(gap):
        raise Unconvertible(
            f"compiled, it gave the same label for only {agreement:.2%} of the rows"
        )
    if (np.abs(given - own).max(axis=1) > _FAR).mean() > _MOST_FAR:
        raise Unconvertible(f"compiled, it gave probabilities up to {gap:.2g} apart")
    if not _new_rows_agree(runtime, model, rows):
        raise Unconvertible("compiled, it gave other labels for new rows or rows with gaps")
    found = {"checked_rows": len(rows), "same_labels": agreement, "largest_gap": gap}
    return found | {"entry": runtime.compiled.entry}


def compiled(
    columns: Columns, model: EnsembleClassifier, names: Sequence[str], checked: pd.DataFrame | None
) -> tuple[Runtime | None, dict[str, Any]]:
    """The model's runtime and its record. Both forms are compared on the rows `checked`."""
    try:
        runtime = Runtime(compile_model(columns, model, names), columns)
        record = {} if checked is None else _compared(runtime, model, checked)
    except Unconvertible as why:
        return None, {"compiled": False, "reason": str(why)}
    except Exception as error:  # the Python model is worth keeping, whatever went wrong here
        used = ", ".join(names[i] for i in model.members)
        return None, {"compiled": False, "reason": f"compiling {used} failed ({brief(error)})"}
    return runtime, {"compiled": True} | record


def answerer(columns: Columns, model: EnsembleClassifier, runtime: Runtime | None) -> Answerer:
    """From rows as a user gives them. They are checked, as in use, but never refused."""
    if runtime:
        return partial(runtime, accept_shift=True)
    return lambda rows: model.answer(columns.read_table(rows, accept_shift=True))


def serve(
    columns: Columns,
    model: EnsembleClassifier,
    names: Sequence[str],
    timed: pd.DataFrame,
    checked: pd.DataFrame,
    seconds: float,
) -> Served:
    """Time the rows `timed` for about `seconds`."""
    runtime, record = compiled(columns, model, names, checked)
    answer = answerer(columns, model, runtime)
    (latency,) = measure([answer], columns, timed, seconds, bool(model.ensemble.gates))
    return Served(runtime, record, latency)
