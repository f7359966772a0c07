"""Compute the Shapley values of a row's columns, for the probability of the whole ensemble.

A background row is turned into the row to explain, one column at a time, and each column is
credited with the change that it makes. That is done in one order and then in its reverse, which is
exact for columns that interact in pairs. Each background row has an order of its own, so one pass
over them averages over the orders as well. The changes of any pass add up to the whole difference,
so the values sum to the answer exactly.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from quintet.model.mixtures import RowMixtures
from quintet.model.reference import Answerer

BASE = "(base)"
_STEPS_AT_ONCE = 200_000  # trades memory against the number of calls; chosen by judgement


def _column_orders(count: int, width: int) -> np.ndarray:
    """Draw column orders and their reverses, from a fixed seed so that the batch has no effect."""
    orders = np.random.default_rng(0).permuted(np.tile(np.arange(width), (count, 1)), axis=1)
    return np.vstack([orders, orders[:, ::-1]])


def _contributions(
    mixtures: RowMixtures, orders: np.ndarray, start: np.ndarray, end: np.ndarray, code: np.ndarray
) -> np.ndarray:
    """Average the change that each column makes on the walks from the background to each row.

    `start` has the background's probabilities, and `end` each row's own of its class `code`.
    """
    (passes, width), ranks = orders.shape, orders.argsort(axis=1)
    row, order = np.divmod(np.arange(len(end) * passes), passes)
    origin = order % len(start)
    changes = np.take_along_axis(mixtures.differ(row, origin), orders[order], axis=1)
    done = changes.cumsum(axis=1)
    path = np.where(done == done[:, -1:], end[row, None], start[origin, code[row], None])
    walk, step = np.nonzero(changes & (done < done[:, -1:]))  # the last step gives the row itself
    for first in range(0, len(walk), mixtures.at_once):
        w, s = walk[first : first + mixtures.at_once], step[first : first + mixtures.at_once]
        mixed = mixtures.probabilities(row[w], origin[w], ranks[order[w]] <= s[:, None])
        path[w, s] = mixed[np.arange(len(w)), code[row[w]]]
    latest = np.maximum.accumulate(np.where(changes, np.arange(1, width + 1), 0), axis=1)
    path = np.column_stack([start[origin, code[row]], path])
    gains = np.diff(np.take_along_axis(path, latest, axis=1), prepend=path[:, :1])
    by_column = np.take_along_axis(gains, ranks[order], axis=1)
    return np.asarray(by_column.reshape(len(end), passes, width).mean(axis=1))


def shapley_values(
    answer: Answerer, rows: pd.DataFrame, background: pd.DataFrame, codes: np.ndarray
) -> pd.DataFrame:
    """Tabulate each column's Shapley value, and `BASE`. `codes` are the classes to explain."""
    orders, start = _column_orders(*background.shape), answer(background)[1].astype(float)
    size, parts = max(1, _STEPS_AT_ONCE // orders.size), [np.empty((0, rows.shape[1]))]
    for first in range(0, len(rows), size):
        block, code = rows[first : first + size], codes[first : first + size]
        end = answer(block)[1][np.arange(len(block)), code].astype(float)
        parts.append(
            _contributions(RowMixtures(answer, block, background), orders, start, end, code)
        )
    values = np.column_stack([np.vstack(parts), start.mean(axis=0)[codes]])
    return pd.DataFrame(values, rows.index, [*rows, BASE])


def top_reasons(
    reasons: pd.DataFrame,
    cells: pd.DataFrame,
    count: int,
    words: Callable[[np.ndarray, np.ndarray], pd.Series] | None = None,
) -> pd.DataFrame:
    """List each row's largest contributions of either sign, with their columns and `cells`.

    `words` names the words behind one reason of each row, given its column and contribution.
    """
    values, rows = reasons.to_numpy()[:, :-1], np.arange(len(reasons))
    table: dict[str, np.ndarray | pd.Series] = {}
    names, cell_values = np.array(reasons.columns), cells.to_numpy(object)
    for rank, column in enumerate(np.argsort(-np.abs(values), axis=1, kind="stable").T[:count], 1):
        table |= {f"reason_{rank}": names[column], f"value_{rank}": cell_values[rows, column]}
        table[f"contribution_{rank}"] = values[rows, column].round(6)
        if words:
            table[f"words_{rank}"] = words(names[column], values[rows, column].round(6))
    return pd.DataFrame(table, reasons.index)
