"""Hold a table's cells, before anything is decided about them."""

from dataclasses import dataclass, field

import pandas as pd


@dataclass(frozen=True)
class KeptRows:
    """The doubtful rows that count as data: `empty` ones, and ones that look like `subheaders`."""

    empty: bool = False
    subheaders: bool = False


DATA_ROWS = KeptRows()


@dataclass(frozen=True)
class RawTable:
    """A file's cells, indexed by line or row number.

    Columns whose type the file declares are numbers, categories, dates or times; the rest are text.
    Each step of reading adds to `how` and `warnings`. `weights` are those that an ARFF file gives
    its rows. `subheaders` says whether rows of units or questions were left out under the header.
    `verbatim` has the columns of a Parquet file in their own types. `native` is a worksheet whose
    numbers are still numbers, if some of them share a column with text.
    """

    frame: pd.DataFrame
    how: list[str] = field(default_factory=list)
    separator: str = ""
    warnings: list[str] = field(default_factory=list)
    weights: pd.Series | None = None
    subheaders: bool = False
    verbatim: pd.DataFrame | None = None
    native: pd.DataFrame | None = None

    @property
    def inputs(self) -> pd.DataFrame:
        """The cells for a schema to read."""
        return self.frame if self.native is None else self.native
