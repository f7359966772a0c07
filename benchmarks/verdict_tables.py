"""Generate the tables on which `verdicts.py` tries every verdict."""

from dataclasses import dataclass, fields

import numpy as np
import pandas as pd

_GROUP_ROWS, _COPIES, _WEIGHT_SPREAD = 5, 3, 0.7


@dataclass(frozen=True)
class Cell:
    """One kind of table. The columns `a` and `b` tell the class, and `kind` and `noise` are idle.

    `share` is that of the rarest class of two. More classes are equally common. With `ties`, every
    column has few values.
    """

    rows: int = 1000
    share: float = 0.3
    classes: int = 2
    categories: int = 10
    ties: bool = False
    duplicates: bool = False
    groups: bool = False
    weights: bool = False
    time: bool = False

    def __str__(self) -> str:
        words = {"share": f"a class of {self.share:.0%}", "classes": f"{self.classes} classes"}
        words["categories"] = f"{self.categories:,} categories"
        changed = (f.name for f in fields(self)[1:] if getattr(self, f.name) != f.default)
        return ", ".join([f"{self.rows:,} rows", *(words.get(name, name) for name in changed)])

    @property
    def settings(self) -> dict[str, str]:
        """The estimator's parameters that name this table's group, weight and time."""
        named = {"group": self.groups, "weight": self.weights, "time": self.time}
        return {key: key for key, present in named.items() if present}

    @property
    def unit_rows(self) -> int:
        """The number of rows that come from one independent draw."""
        return _GROUP_ROWS if self.groups else _COPIES if self.duplicates else 1

    @property
    def independent_rows(self) -> int:
        """The independent, equally heavy rows that a fit's held-out rows are worth."""
        weighted = np.exp(-(_WEIGHT_SPREAD**2)) if self.weights else 1
        return round(self.rows / self.unit_rows * weighted * (0.5 if self.time else 1))

    @property
    def priors(self) -> np.ndarray:
        equal = np.full(self.classes, 1 / self.classes)
        return np.array([1 - self.share, self.share]) if self.classes == 2 else equal

    @property
    def centres(self) -> np.ndarray:
        """Each class's mean of `a` and `b`, which tell equally much."""
        if self.classes == 2:
            return np.array([[0, 0], [1.3, 1.3]])
        angles = 2 * np.pi * np.arange(self.classes) / self.classes + np.pi / 4
        return 2.5 * np.column_stack([np.cos(angles), np.sin(angles)])

    def features(self, codes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return np.asarray(self.centres[codes] + rng.normal(size=(len(codes), 2)))

    def table(self, rng: np.random.Generator, rows: int = 0, strength: float = 1) -> pd.DataFrame:
        """Draw a table. Only a share `strength` of its rows have columns that go with the label."""
        rows = rows or self.rows
        size = self.unit_rows
        units = -(-rows // size)
        codes, unrelated = rng.choice(self.classes, (2, units), p=self.priors)
        values = self.features(np.where(rng.random(units) < strength, codes, unrelated), rng)
        table = pd.DataFrame({"a": values[:, 0], "b": values[:, 1]})
        table["noise"] = rng.normal(size=units)
        table["kind"] = [
            f"k{chr(97 + n % 26)}{n // 26}" for n in rng.integers(self.categories, size=units)
        ]
        table["label"] = codes
        table = table.loc[table.index.repeat(size)][:rows].reset_index(names="group")
        numbers = ["a", "b", "noise"]
        if self.groups:
            table[numbers] += rng.normal(0, 0.3, (rows, 3))
        table[numbers] = (
            (table[numbers] > 0.65).astype(float) if self.ties else table[numbers].round(3)
        )
        table = table.assign(
            weight=rng.lognormal(0, _WEIGHT_SPREAD, rows).round(2) + 0.01, time=range(rows)
        )
        return table[[*numbers, "kind", *self.settings, "label"]]


GRID = (
    *(Cell(rows) for rows in (50, 200, 500, 5000, 100_000)),
    *(Cell(50, 0.1), Cell(500, 0.01), Cell(500, 0.05), Cell(500, 0.5), Cell(5000, 0.01)),
    *(Cell(500, classes=5), Cell(500, classes=50), Cell(5000, classes=50)),
    *(Cell(categories=count) for count in (2, 100, 1000)),
    *(Cell(ties=True), Cell(5000, 0.02, ties=True)),
    *(Cell(duplicates=True), Cell(groups=True), Cell(weights=True), Cell(time=True)),
)
