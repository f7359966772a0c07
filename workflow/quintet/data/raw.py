"""A table's cells, before anything is decided about them."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

# The notations of dates. Those of numbers are their signs, such as `%`.
ZONE, NO_ZONE, DAYS = "zone", "no zone", "days"
Strays = dict[str, tuple[int, str]]  # by column, how many cells were not of its kind, and the first


@dataclass(frozen=True)
class Raw:
    """A file's cells, indexed by line or row number.

    Columns whose type the file declares are numbers, categories or dates; the rest are text.
    Each step of reading adds to `how`, `warnings` and `conventions`, such as the decimal mark.
    `marks` are the decimal marks that the file has shown, and `orders` says how each column's
    dates were read. The next block of a long file starts from those. `notations` counts, by column,
    the cells that have each. `weights` are those that an ARFF file gives its rows.
    """

    frame: pd.DataFrame
    how: list[str] = field(default_factory=list)
    separator: str = ""
    warnings: list[str] = field(default_factory=list)
    conventions: dict[str, Any] = field(default_factory=dict)
    marks: set[str] = field(default_factory=set)
    orders: dict[str, str] = field(default_factory=dict)
    notations: dict[str, Counter[str]] = field(default_factory=dict)
    weights: pd.Series | None = None
