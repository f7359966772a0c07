"""What to expect of each column, as plain data for a model's card. It holds no single row's value.

Every column has its share of `gaps`. Those, and its values, are `steady` unless they already moved
along the table. Free text is `worded` if nearly all of it had letters. Common categories have their
`shares` of the filled rows. Numbers and dates have the fields of `_of_numbers`, and the `notations`
that they were written in.
"""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from quintet.data.checks.leaks import NAMES_A_GROUP, NAMES_A_TIME
from quintet.data.checks.privacy import FEWEST_SHARING, RARE
from quintet.data.columns.words import has_letters

GAP_CODES = (-999.0, -9999.0, -99999.0, -999999.0)
_TAIL, _COMMON = 0.005, 0.02
_STRETCHES, _MOVED = 5, 0.3
_FEWEST_ROWS, _FEWEST_STEADY, _YEAR = 20, 60, 365.25
_A_DURATION = re.compile(r"(?i)[\W_](time|period)$")
_CALENDAR_NAME = re.compile(
    r"(?i)jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun"
)


def _rounded(low: float, high: float, step: float) -> list[float]:
    """Outwards, to the power of ten below `step`."""
    digits = -math.floor(math.log10(step))
    unit = 10.0**-digits
    return [
        round(math.floor(low / unit) * unit, digits),
        round(math.ceil(high / unit) * unit, digits),
    ]


def _stretches(values: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """The first and the last part of a column, each with the rest."""
    size = len(values) // _STRETCHES
    return [(v[:size], v[size:]) for v in (values, values[::-1]) if size]


def _moves(values: np.ndarray) -> bool:
    """Whether an end of the table lies beyond the usual values of the rest, or rows are like their
    neighbours. Later rows may then well lie elsewhere."""
    ends = ((own, np.quantile(rest, [0.05, 0.95])) for own, rest in _stretches(values))
    if any(((own < low) | (own > high)).mean() > _MOVED for own, (low, high) in ends):
        return True
    ranks = pd.Series(values).rank().to_numpy()
    return bool((np.diff(ranks) ** 2).mean() < ranks.var())


def _counts_up(values: np.ndarray) -> bool:
    """Whether the values follow the order of the rows, in either direction."""
    return bool(abs(np.corrcoef(pd.Series(values).rank(), np.arange(len(values)))[0, 1]) > 0.9)


def _of_numbers(name: str, values: np.ndarray, kind: str, has_gaps: bool) -> dict[str, Any]:
    """Nearly all values lay in `range`. A value beyond `usual`, or nearer to zero than `small`,
    is uncommon, and one beyond `possible` is odd. `gap_codes` can only mean a gap. A column of
    amounts may have been `never_zero`."""
    values = values[np.abs(values) < 1e100]
    ordered = np.sort(values[values != 0])  # so that a column of mostly zeros has a range too
    if len(ordered) < _FEWEST_ROWS:
        return {}
    tail = max(FEWEST_SHARING - 1, int(_TAIL * len(ordered)))
    ends = [
        ordered[tail],
        ordered[-1 - tail],
        *[0] * (len(values) - len(ordered) >= FEWEST_SHARING),
    ]
    low, high, sizes = min(ends), max(ends), np.abs(ordered)
    if (width := high - low) < 1e-100:
        return {}
    a_moment = NAMES_A_TIME.search(name) and not (_A_DURATION.search(name) and high < 1e6)
    steady = len(values) >= _FEWEST_STEADY and not (a_moment or _moves(values))
    near, far = width / 4, 4 * np.ptp(values)
    small = min(np.quantile(sizes, 0.05) / 3, np.partition(sizes, tail)[tail])
    if kind == "date":
        near, far, small = 10 * _YEAR, 50 * _YEAR, 0
    elif not steady:  # only another order of magnitude tells of another unit
        far = 30 * sizes.max()
        near = far if a_moment or _counts_up(values) else 8 * sizes.max()
        small /= 10
    possible = _rounded(values.min() - far, values.max() + far, far / 2)
    if kind != "date" and values.min() >= -1:
        possible[0] = max(possible[0], GAP_CODES[0] + 1)
    return {
        "range": _rounded(low, high, width / 10),
        "usual": _rounded(low - near, high + near, near / 2),
        "possible": possible,
        "small": float(f"{small:.1g}"),
        "steady": steady,
        "never_zero": len(ordered) == len(values) and bool(values.min() > 0),
        "gap_codes": [code for code in GAP_CODES if has_gaps and code < possible[0]],
    }


def _of_categories(column: pd.Series, known: Sequence[str]) -> dict[str, Any]:
    codes = pd.Index(known).get_indexer(column.cat.categories)[column.cat.codes[column.notna()]]
    shares = np.bincount(codes, minlength=len(known)) / max(1, len(codes))
    moves = any(np.isin(own, rest, invert=True).mean() > _MOVED for own, rest in _stretches(codes))
    few = len(codes) < _FEWEST_STEADY or len(known) == 1
    part_of_calendar = len(known) < 12 and all(map(_CALENDAR_NAME.match, known))
    steady = not (moves or few or part_of_calendar or NAMES_A_GROUP.search(column.name))
    listed = (shares >= _COMMON) | (np.array(known) == RARE) | (shares == shares.max())
    common = {known[i]: float(f"{shares[i]:.2g}") for i in np.flatnonzero(listed).tolist()}
    return {"shares": common, "steady": steady}


def learn_profile(
    features: pd.DataFrame,
    kinds: Mapping[str, str | list[str]],
    notations: Mapping[str, list[str]],
) -> dict[str, dict[str, Any]]:
    """Of a typed table's columns that have values, under the `kinds` of its reader."""
    profile: dict[str, dict[str, Any]] = {}
    for name, column in features.items():
        kind, gaps = kinds[name], column.isna().to_numpy()
        if gaps.all():
            continue
        moves = any(abs(end.mean() - rest.mean()) > _MOVED for end, rest in _stretches(gaps))
        own = profile[name] = {"gaps": round(float(gaps.mean()), 3), "steady_gaps": not moves}
        if isinstance(kind, list):
            own |= _of_categories(column, kind)
        elif kind == "text":
            own["worded"] = bool(np.mean([*map(has_letters, column.dropna()[:1000])]) > 0.9)
        else:
            own |= _of_numbers(name, column.to_numpy()[~gaps], kind, gaps.sum() >= FEWEST_SHARING)
            own["notations"] = notations.get(name, [])
    return profile
