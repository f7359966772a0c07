"""A table's cells, before anything is decided about them."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd


@dataclass(frozen=True)
class Raw:
    """A file's cells, indexed by line or row number.

    Columns whose type the file declares are numbers, categories or dates; the rest are text.
    Each step of reading adds to `how`, `warnings` and `conventions`, such as the decimal mark.
    `marks` are the decimal marks that the file has shown, and `orders` says how each column's
    dates were read. The next block of a long file starts from those.
    """

    frame: pd.DataFrame
    how: list[str] = field(default_factory=list)
    separator: str = ""
    warnings: list[str] = field(default_factory=list)
    conventions: dict[str, Any] = field(default_factory=dict)
    marks: set[str] = field(default_factory=set)
    orders: dict[str, str] = field(default_factory=dict)

    @property
    def habits(self) -> dict[str, Any]:
        """The name that `conventions` has in stored files."""
        return self.conventions
