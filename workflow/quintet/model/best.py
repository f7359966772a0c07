"""Choose a fixed number or share of a file's rows: those with the highest probabilities."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Self

import pandas as pd

from quintet.errors import DatasetError, QuintetError


@dataclass(frozen=True)
class Quota:
    """How many rows to choose, as either a `count` or a `share` of those that can be answered."""

    count: int = 0
    share: Fraction = Fraction(0)

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read the value of `--best`, such as `30` or `10%`."""
        if text.isdecimal() and int(text):
            return cls(count=int(text))
        if (percent := re.fullmatch(r"(\d*\.?\d+) ?%", text)) and 0 < float(percent[1]) <= 100:
            return cls(share=Fraction(percent[1]) / 100)
        raise QuintetError(
            f"--best is '{text}'. Give a whole number of rows from 1, such as 30, or a percentage "
            "above 0 and up to 100, such as 10%."
        )

    def of(self, rows: int) -> int:
        """Count the rows to choose out of so many. Half a row is rounded up."""
        return self.count or max(1, int(self.share * rows + Fraction(1, 2)))


def _highest(blocks: list[pd.Series], count: int) -> pd.Series:
    return pd.concat(blocks).sort_values(ascending=False, kind="stable").iloc[:count]


def choose_best(blocks: Iterable[pd.Series], quota: Quota, notes: list[str]) -> pd.Series:
    """Keep the highest of the probabilities, which come in `blocks`, best first.

    Of equal ones, the earlier wins. For a count, only the leaders so far are held.
    """
    held, rows = list[pd.Series](), 0
    for block in blocks:
        held.append(block)
        rows += len(block)
        if quota.count:
            held = [_highest(held, quota.count + 1)]  # the runner-up shows a tie at the cut
    if not rows:
        raise DatasetError("has only empty rows, so --best has none to choose. Fill them.")
    count = quota.of(rows)
    leaders = _highest(held, count + 1)
    if count > rows:
        notes.append(f"--best asks for {count:,} rows, but only {rows:,} can be answered.")
    elif count < rows and (tied := (leaders == leaders.iloc[count]).sum() - 1):
        notes.append(
            f"the cut falls inside a tie: from rank {count - tied + 1:,} on, rows that are just as "
            "likely were left out. Those earliest in the file were taken."
        )
    return leaders.iloc[:count]
