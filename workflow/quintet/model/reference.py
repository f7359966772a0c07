"""Summarise the training table without keeping any of its rows, as the card's `reference`.

Each column has bins and their counts, which `check` compares new rows with. There are also some
made-up background rows, against which a row's reasons are measured. Each is pieced together from
ten similar training rows, and has only values that five rows share or that stand for a bin of five.
"""

import math
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from quintet.data.checks.privacy import FEWEST_SHARING
from quintet.data.columns.schema import TableSchema
from quintet.data.columns.words import RARE
from quintet.data.dataset import Dataset
from quintet.model.card import ColumnReference, ReferenceRecord

Answerer = Callable[[pd.DataFrame], tuple[np.ndarray, np.ndarray]]  # labels and probabilities
# These trade detail against the size of the card and the time to make it, and were chosen by
# judgement. benchmarks/tables/reasons.csv has the error of reasons with this many background rows.
PROBABILITY_EDGES = (0.05, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.95)
BACKGROUND_ROWS = 64
_MOST_BINS, _LEAST_SHARE = 32, 0.01
_MOST_COUNTED, _MOST_CELLS, _MOST_DONOR_ROWS = 20_000, 40_000_000, 2000
_NEIGHBOURS, _MOST_COMPARED, _LEAST_ASSOCIATION = 2 * FEWEST_SHARING, 500, 0.15
_WORD, _MOST_WORDS = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]{1,2}|[^\W\u3040-\u9fff]+"), 30


def probability_bins(probabilities: np.ndarray, positive: int | None) -> np.ndarray:
    """Count by bin the positive class's probability, or without one, the likeliest class's."""
    values = probabilities.max(axis=1) if positive is None else probabilities[:, positive]
    return np.bincount(np.digitize(values, PROBABILITY_EDGES), minlength=len(PROBABILITY_EDGES) + 1)


def _as_numbers(column: pd.Series) -> np.ndarray:
    """Convert a column to numbers, where free text counts as its length."""
    if column.dtype == float:
        return np.asarray(column.to_numpy())
    return np.asarray(np.array([*map(len, column.cat.categories), np.nan])[column.cat.codes])


def _typical_values(numbers: np.ndarray) -> list[float]:
    """Represent bins of about equal size by their median if five rows share it, else their mean."""
    levels, counts = np.unique(numbers[np.abs(numbers) < 1e100], return_counts=True)
    bins = np.clip(counts.sum() // _NEIGHBOURS, 2, _MOST_BINS)
    level_bins = (counts.cumsum() - counts / 2) * bins // max(1, counts.sum())
    values, whole = [], not (levels % 1).any()
    for in_bin in np.split(np.arange(len(levels)), np.flatnonzero(np.diff(level_bins)) + 1):
        if counts[in_bin].sum() >= FEWEST_SHARING:
            middle = in_bin[np.searchsorted(counts[in_bin].cumsum(), counts[in_bin].sum() / 2)]
            value = levels[middle]
            if counts[middle] < FEWEST_SHARING:
                digits = 0 if whole else 1 - int(np.floor(np.log10(np.ptp(levels[in_bin]))))
                value = round(np.average(levels[in_bin], weights=counts[in_bin]), digits)
            values.append(float(value))
    return sorted(set(values))


@dataclass(frozen=True)
class Bins:
    """A column's bins: one for each of the `values`, one for any other category, one for gaps.

    If they are `ordered`, a number is in the bin of the nearest value.
    """

    values: list[Any]
    ordered: bool

    @classmethod
    def of(cls, column: pd.Series, ordered: bool) -> "Bins":
        if ordered:
            return cls(_typical_values(_as_numbers(column)), ordered)
        counts = column.value_counts()[:_MOST_BINS]
        common = counts >= max(FEWEST_SHARING, _LEAST_SHARE * len(column))
        return cls(list(counts.index[common]), ordered)

    @property
    def edges(self) -> np.ndarray:
        return np.asarray(np.add(self.values[:-1], self.values[1:]) / 2)

    def codes(self, column: pd.Series) -> np.ndarray:
        size = len(self.values)
        if self.ordered:
            numbers = _as_numbers(column)
            return np.where(np.isnan(numbers), size + 1, np.digitize(numbers, self.edges))
        codes = pd.Index(self.values, dtype="str").get_indexer(column.cat.categories)
        return np.asarray(np.r_[np.where(codes < 0, size, codes), size + 1][column.cat.codes])

    def counts(self, codes: np.ndarray) -> np.ndarray:
        return np.bincount(codes, minlength=len(self.values) + 2)

    def half(self, counts: np.ndarray) -> np.ndarray:
        """Mark the first bins, as far as they hold most nearly half of the rows."""
        return np.arange(len(counts)) <= np.abs(np.cumsum(counts) - np.sum(counts) / 2).argmin()


def _bins_and_rows(column: pd.Series, ordered: bool, units: np.ndarray) -> tuple[Bins, np.ndarray]:
    """Choose a column's bins, and mark the rows to count in them.

    Categories that are picked for being common are less so in new rows. If not all have a bin, they
    are therefore picked on half of the independent `units` and counted on the other half.
    """
    bins = Bins.of(column, ordered)
    if ordered or (RARE not in bins.values and len(bins.values) == column.nunique()):
        return bins, np.ones(len(column), bool)
    picking = units % 2 == 1
    picked = Bins.of(column[picking], ordered).values
    return Bins([value for value in picked if value != RARE], ordered), ~picking


def _partners(halves: pd.DataFrame) -> dict[str, dict[str, Any]]:
    """Pair each column with the one whose halves go most with its own, and count agreeing rows."""
    partners = {}
    for start in range(0, halves.shape[1], _MOST_COMPARED):
        block = halves.iloc[:, start : start + _MOST_COMPARED]
        centred = block.to_numpy(np.float32) - block.to_numpy(np.float32).mean(axis=0)
        centred /= np.linalg.norm(centred, axis=0).clip(1e-9)
        association = np.abs(centred.T @ centred) * (1 - np.eye(block.shape[1]))
        for name, row in zip(block, association, strict=True):
            if row.max() >= max(_LEAST_ASSOCIATION, 5 / len(block) ** 0.5):  # and not by chance
                partner = block.columns[row.argmax()]
                partners[name] = {
                    "partner": partner,
                    "alike": int((block[name] == block[partner]).sum()),
                }
    return partners


def _neighbourhoods(
    codes: np.ndarray, ordered: np.ndarray, probabilities: np.ndarray
) -> np.ndarray:
    """Find the nearest rows to some centres that are spread evenly by their answer.

    Nearness is in the bins' `codes` (rows, columns) and in the `probabilities`. The result has the
    shape (background rows, neighbours).
    """
    by_answer = np.argsort(probabilities.argmax(axis=1) + probabilities.max(axis=1), kind="stable")
    codes, ordered = codes[:, :_MOST_COMPARED], ordered[:_MOST_COMPARED]
    scales, neighbours = np.where(ordered, np.ptp(codes, axis=0).clip(1) / 2, 1), []
    for centre in by_answer[_even_positions(len(probabilities))]:
        distances = (np.abs(codes - codes[centre]) / scales).clip(max=1).mean(axis=1)
        distances += np.abs(probabilities - probabilities[centre]).sum(axis=1) / 4
        neighbours.append(np.argsort(distances, kind="stable")[:_NEIGHBOURS])
    return np.array(neighbours)


def _even_positions(count: int) -> np.ndarray:
    return ((np.arange(BACKGROUND_ROWS) + 0.5) * count / BACKGROUND_ROWS).astype(int)


def _draw_codes(codes: np.ndarray, near: np.ndarray, rng: np.random.Generator) -> str:
    """Draw codes that rank as a neighbour of each background row, and have the true shares."""
    drawn = codes[near[np.arange(len(near)), rng.integers(near.shape[1], size=len(near))]]
    ranks = (drawn + rng.random(len(near))).argsort().argsort()
    return " ".join(map(str, np.sort(codes)[_even_positions(len(codes))][ranks]))


def _draw_texts(column: pd.Series, near: np.ndarray, rng: np.random.Generator) -> list[str]:
    """Draw each background text from the neighbours' words that five rows share, in no order."""
    texts = [sorted(set(_WORD.findall(cell.lower()))) for cell in column.astype("str").fillna("")]
    rows_with, background = Counter(word for text in texts for word in text), []
    for rows in near:
        words = [word for row in rows for word in texts[row] if rows_with[word] >= FEWEST_SHARING]
        count = min(len(words) // len(rows), _MOST_WORDS)
        background.append(" ".join(words[i] for i in rng.permutation(len(words))[:count]))
    return background


def learn_reference(dataset: Dataset, answer: Answerer, copies: int = 0) -> ReferenceRecord:
    """Count the bins of a sample of the training rows, and piece the background rows together.

    So many rows of the table are `copies` of others, and do not count as independent.
    """
    rng, (count, width) = np.random.default_rng(0), dataset.features.shape
    rows = rng.permutation(count)[: min(_MOST_COUNTED, _MOST_CELLS // width)]
    sample, kinds = dataset.features.iloc[rows], dataset.schema.features
    groups = None if dataset.group is None else dataset.group.iloc[rows]
    units = np.arange(len(rows)) if groups is None else pd.factorize(groups)[0]
    bins, counted = {}, {}
    for name, cells in sample.items():
        bins[name], counted[name] = _bins_and_rows(cells, kinds[name].kind != "category", units)
    codes = {name: bins[name].codes(cells) for name, cells in sample.items()}
    counts = {name: bins[name].counts(coded[counted[name]]) for name, coded in codes.items()}
    partners = _partners(pd.DataFrame({n: bins[n].half(counts[n])[codes[n]] for n in bins}))
    sample, ordered = sample[:_MOST_DONOR_ROWS], np.array([b.ordered for b in bins.values()])
    table = np.column_stack([coded[:_MOST_DONOR_ROWS] for coded in codes.values()])
    near, columns = _neighbourhoods(table, ordered, answer(sample)[1]), {}
    for (name, column), coded in zip(sample.items(), table.T, strict=True):
        if categories := getattr(kinds[name], "categories", ()):
            coded = pd.Index(categories).get_indexer(column.astype(object))
        background = (
            _draw_texts(column, near, rng)
            if kinds[name].kind == "text"
            else _draw_codes(coded, near, rng)
        )
        columns[name] = ColumnReference(
            values=bins[name].values,
            counts=counts[name].tolist(),
            made_up=background,
            **partners.get(name, {}),
        )
    independent = min(units.max() + 1, math.ceil(len(rows) * (1 - copies / count)))
    return ReferenceRecord(rows=len(rows), independent=independent, columns=columns)


@dataclass(frozen=True)
class Reference:
    """A card's `reference`, with the schema of its model."""

    record: ReferenceRecord
    schema: TableSchema

    def kind(self, name: str) -> str:
        return self.schema.features[name].kind

    def bins(self, name: str) -> Bins:
        return Bins(self.record.columns[name].values, self.kind(name) != "category")

    def counts(self, name: str) -> np.ndarray:
        return np.array(self.record.columns[name].counts)

    def _background_column(self, name: str) -> Any:
        record, column = self.record.columns[name], self.schema.features[name]
        if isinstance(record.made_up, list):
            return pd.Series(record.made_up, dtype="str").replace("", None).astype("category")
        codes = np.array(record.made_up.split(), int)
        if column.kind != "category":
            return np.r_[record.values, np.nan, np.nan][codes]
        categories = pd.Index(column.categories, dtype="str")
        return pd.Categorical.from_codes(codes.clip(max=len(categories) - 1), categories)

    @cached_property
    def background(self) -> pd.DataFrame:
        """The made-up rows that stand in for the training rows, as a typed table."""
        return pd.DataFrame({name: self._background_column(name) for name in self.schema.features})
