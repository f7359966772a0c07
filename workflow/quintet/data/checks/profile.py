"""Learn what to expect of each column, regardless of names and order, keeping no row's value."""

import math
from dataclasses import dataclass, field, replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Context

import numpy as np
import pandas as pd

from quintet.data.checks.privacy import FEWEST_SHARING
from quintet.data.columns.schema import TableSchema
from quintet.data.columns.words import RARE, has_letters

# A value may exceed training's by half. That lets the next year or month through, and stops the
# smallest usual changes of unit, such as kilograms to pounds (2.2) and inches to centimetres.
_MAX_GROWTH = 1.5
_CYCLES = (12, 31, 53)  # months, days of a month, and weeks
_DECADE_DAYS = 3653
_MIN_SHARE = 0.02  # by judgement: the loss of a rarer category is no sign that it was renamed


@dataclass(frozen=True)
class ColumnProfile:
    """What a column held in training: its `rows`, and how many were `gaps` or `rare`.

    A rare row has a rare category or tag, or in free text, no letters. Common categories have their
    `shares` of the filled rows. Numbers and dates nearly all lay in `range`. One is unusual outside
    `possible`, or nearer to zero than `smallest`, or of none of the `signs` -1, 0 and 1.
    """

    rows: int
    gaps: int
    rare: int = 0
    shares: dict[str, float] = field(default_factory=dict)
    range: tuple[float, float] | None = None
    possible: tuple[float, float] | None = None
    smallest: float = 0
    signs: tuple[int, ...] = (-1, 0, 1)


Profile = dict[str, ColumnProfile]


def _round_outwards(low: float, high: float) -> tuple[float, float]:
    """Round two ends to a few steps of the power of ten that suits the distance between them."""
    step = 10.0 ** math.floor(math.log10((high - low or abs(high) or 1) / 10))
    ends = math.floor(low / step) * step, math.ceil(high / step) * step
    return float(f"{ends[0]:.14g}"), float(f"{ends[1]:.14g}")


def _is_counter(levels: np.ndarray, rows: int) -> bool:
    """Say whether a column numbers its rows, so that later rows will lie beyond it."""
    return len(levels) >= 0.95 * max(rows, np.ptp(levels)) and not (levels % 1).any()


def _calendar_cycle(values: np.ndarray) -> int | None:
    """Give the length of the cycle that sorted values may be a part of, as 7 to 9 are of months."""
    low, high = values[0], values[-1]
    if low < 1 or not 3 <= high <= _CYCLES[-1] or {*values} != {*range(int(low), int(high) + 1)}:
        return None
    return next(cycle for cycle in _CYCLES if high <= cycle)


def _with_limits(profile: ColumnProfile, values: np.ndarray, kind: str) -> ColumnProfile:
    values = np.sort(values[np.abs(values) < 1e100])
    if len(values) < 2 * FEWEST_SHARING or _is_counter(pd.unique(values), len(values)):
        return profile
    low, high = float(values[0]), float(values[-1])
    usual_range = _round_outwards(values[FEWEST_SHARING - 1], values[-FEWEST_SHARING])
    if kind == "date":
        margin = max(_DECADE_DAYS, (high - low) / 2)
        return replace(
            profile, range=usual_range, possible=_round_outwards(low - margin, high + margin)
        )
    if cycle := _calendar_cycle(values):
        values, low, high = np.r_[1, values, cycle], 1, cycle
    margin, sizes = (high - low) / 4, np.abs(values[values != 0])
    lower = min(low * _MAX_GROWTH, low / _MAX_GROWTH, low - margin)
    upper = max(high * _MAX_GROWTH, high / _MAX_GROWTH, high + margin)
    return replace(
        profile,
        range=usual_range,
        possible=(_two_digits(lower, ROUND_FLOOR), _two_digits(upper, ROUND_CEILING)),
        smallest=_two_digits(sizes.min() / _MAX_GROWTH**2, ROUND_FLOOR) if len(sizes) else 0,
        signs=tuple(range(int(np.sign(low)), int(np.sign(high)) + 1)),
    )


def _two_digits(value: float, rounding: str) -> float:
    return float(Context(2, rounding).create_decimal(f"{value:.12g}"))


def learn_profile(features: pd.DataFrame, schema: TableSchema) -> Profile:
    """Describe the columns of an anonymised table.

    One that never varied taught the model nothing, so nothing is expected of it.
    """
    profile, rows = Profile(), len(features)
    for column in (column for column in schema.columns if not column.empty):
        if column.kind == "tags":
            flags = features[column.flag_names].set_axis(column.tags, axis=1)
            gaps, rare = (~flags.any(axis=1)).sum(), flags[RARE].sum() if RARE in flags else 0
            profile[column.name] = ColumnProfile(rows, int(gaps), int(rare))
            continue
        values = features[column.name]
        if values.nunique(dropna=False) == 1:
            continue
        base = ColumnProfile(rows, int(values.isna().sum()))
        if column.kind == "category":
            counts = values.value_counts().sort_index(key=lambda names: names.astype("str"))
            shares = (counts / counts.sum()).drop(RARE, errors="ignore")
            common = {
                word: round(share, 3) for word, share in shares.items() if share >= _MIN_SHARE
            }
            profile[column.name] = replace(base, rare=int(counts.get(RARE, 0)), shares=common)
        elif column.kind == "text":
            wordless = sum(n for text, n in values.value_counts().items() if not has_letters(text))
            profile[column.name] = replace(base, rare=int(wordless))
        else:
            profile[column.name] = _with_limits(base, values.to_numpy(), column.kind)
    return profile
