"""Expand a pool's entry into many learners, by a grid of settings or a seeded sample."""

from collections.abc import Iterator, Mapping
from math import prod
from typing import Any

import numpy as np
import scipy

from quintet.errors import QuintetError

MAX_SETTINGS = 10_000  # chosen by judgement, to stop a grid that is far too large to train


def _distribution(values: Any) -> Any:
    if isinstance(values, list):
        return values
    ((kind, (low, high)),) = values.items()
    if not (0 if kind == "loguniform" else -np.inf) < low < high:
        raise ValueError(f"`{kind}` cannot go from {low} to {high}")
    ends = {"uniform": (low, high - low), "loguniform": (low, high), "randint": (low, high + 1)}
    return getattr(scipy.stats, kind)(*ends[kind])


def _expand(grid: Mapping[str, list[Any]], sample: Mapping[str, Any]) -> list[dict[str, Any]]:
    from sklearn.model_selection import ParameterGrid, ParameterSampler

    if prod(map(len, grid.values())) * sample.get("count", 1) > MAX_SETTINGS:
        raise ValueError(f"it has over {MAX_SETTINGS:,} settings, the limit")
    drawn: list[dict[str, Any]] = [{}]
    if sample:
        space = {key: _distribution(values) for key, values in sample["from"].items()}
        drawn = list(ParameterSampler(space, sample["count"], random_state=sample.get("seed", 0)))
    plain = (
        {k: v.item() if isinstance(v, np.generic) else v for k, v in draw.items()} for draw in drawn
    )
    return [params | point for params in plain for point in ParameterGrid(dict(grid))]


def expand_entries(
    entries: Mapping[str, Any], path: object
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield each learner's name and fields. The learners of one entry are numbered from 1."""
    for name, entry in entries.items():
        fields = dict(entry)
        grid, sample = fields.pop("grid", {}), fields.pop("sample", {})
        if not (grid or sample):
            yield name, fields
            continue
        try:
            settings = _expand(grid, sample)
        except ValueError as error:
            raise QuintetError(f"{path}: learner '{name}': {error}. Change it.") from None
        for number, params in enumerate(settings, 1):
            if f"{name}_{number}" in entries:
                raise QuintetError(
                    f"{path}: '{name}' makes a second '{name}_{number}'. Rename one."
                )
            yield f"{name}_{number}", fields | {"params": fields.get("params", {}) | params}
