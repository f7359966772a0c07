"""Test, without labels, whether a model's input has moved in a way that matters to it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from quintet.data.checks.shift import ShiftChecker, format_value
from quintet.data.columns.schema import TypedRows
from quintet.data.spec import ReadOptions, find_column
from quintet.errors import DatasetError, ShiftError, naming_file
from quintet.model.labelled import is_file, source_name
from quintet.model.model import Model
from quintet.model.movement import BinShift, clearest_shift, sets_of_bins
from quintet.model.predict import typed_blocks
from quintet.model.reference import PROBABILITY_EDGES, probability_bins
from quintet.model.repair import decision_change, undo_shift, with_background_cells

# Each kind of test may spend this chance of a false alarm, and together they keep under 5%. The
# split was chosen by judgement, and benchmarks/verdicts.py measures the rates that follow.
_COLUMNS_ALPHA, _PAIRS_ALPHA, _ANSWERS_ALPHA = 0.03, 0.005, 0.015
_DIRECTIONS = {"date": ("earlier", "later"), "text": ("shorter", "longer")}
_DIRECTIONS |= dict.fromkeys(("numeric", "time"), ("lower", "higher"))
LEAST_EFFECT = 0.1  # a change matters if it alters this share of the decisions at stake
# These bound the time that undoing the shifts takes, and were chosen by judgement.
_SAMPLED_ROWS, _SAMPLED_CELLS, _MOST_EFFECTS = 5000, 2_000_000, 10


@dataclass(frozen=True)
class Check:
    """The result of `quintet.check`: whether the rows have moved, and in which columns.

    Attributes:
        moved: Whether to raise an alarm.
        columns: A row per column, those that have `moved` first, by their `effect`. That is the
            share of the decisions at stake that the move alters. `change` says which way it went,
            and `before` and `now` are the shares of the `part` that changed most clearly.
        answers: Each class's share of the answers, `before` on held-out rows and `now`.
        probabilities: The same for ranges of the probability.
        answers_moved: Whether those two have changed by more than chance.
        refusal: Why `predict` would refuse these rows, if it would.
        notes: What else was odd about them.
    """

    moved: bool
    rows: int
    cases: int  # the rows, or the groups if the model has any
    columns: pd.DataFrame
    answers: pd.DataFrame
    probabilities: pd.DataFrame
    answers_moved: bool
    refusal: str
    notes: list[str]
    shares: dict[str, pd.DataFrame]  # by column, the share of the rows in each bin


class _BatchCounts:
    """The counts of new rows in the card's bins, added up block by block."""

    def __init__(self, model: Model) -> None:
        self._model, self._columns = model, model.reference.record.columns
        self.rows, self.groups = 0, set[str]()
        self._sample: Any = None  # some rows of the blocks so far, indexed by their random keys
        self._rng = np.random.default_rng(0)
        self.counts: dict[Any, np.ndarray] = defaultdict(int)  # type: ignore[arg-type]

    def add(self, cells: pd.DataFrame, features: pd.DataFrame) -> None:
        model, halves = self._model, {}
        self.rows += len(features)
        self._keep_some(features)
        for name, column in features.items():
            bins = model.reference.bins(name)
            self.counts["column", name] += bins.counts(codes := bins.codes(column))
            halves[name] = bins.half(model.reference.counts(name))[codes]
        for name, record in self._columns.items():
            if record.partner:
                self.counts["pair", name] += np.bincount(
                    halves[name] != halves[record.partner], minlength=2
                )
        labels, probabilities = model.answer(features)
        self.counts["answers"] += (labels[:, None] == model.classes_).sum(axis=0)
        self.counts["probabilities"] += probability_bins(probabilities, model.positive)
        if group := find_column(model.card.group or "", list(cells)):
            self.groups.update(cells[group].astype("str"))

    def _keep_some(self, features: pd.DataFrame) -> None:
        """Keep the rows with the lowest random keys, which are a fair sample in random order."""
        size = int(np.clip(_SAMPLED_CELLS // features.shape[1], 1, _SAMPLED_ROWS))
        keys = self._rng.random(len(features))
        lowest = np.argsort(keys)[:size]
        words = dict.fromkeys(features.select_dtypes("category"), object)
        rows = features.iloc[lowest].astype(words).set_axis(keys[lowest])
        self._sample = pd.concat([self._sample, rows]).sort_index()[:size]

    @property
    def sample(self) -> pd.DataFrame:
        words = dict.fromkeys(self._sample.select_dtypes(exclude="number"), "category")
        return self._sample.reset_index(drop=True).astype(words)

    @property
    def cases(self) -> tuple[float, float]:
        """The numbers of independent cases in training and here. A group's rows count as one."""
        record = self._model.reference.record
        estimated = self.rows * record.independent / record.rows
        return record.independent, len(self.groups) or estimated


def _read_blocks(
    model: Model, X: Any, options: ReadOptions, checker: ShiftChecker, notes: list[str]
) -> Iterator[tuple[pd.DataFrame, TypedRows]]:
    if is_file(X):
        yield from (
            (raw.frame, rows) for raw, rows in typed_blocks(model, Path(X), options, checker, notes)
        )
    elif len(frame := model.reader.as_named_frame(X).rename(columns=str)):
        yield frame, model.reader.read_block(frame, checker, range(1, len(frame) + 1))


def describe_bins(model: Model, name: str, selected: np.ndarray) -> str:
    """Describe in words the values that the `selected` bins of a column hold."""
    bins, kind = model.reference.bins(name), model.reference.kind(name)
    positions = np.flatnonzero(selected)
    if positions[0] >= len(bins.values):
        return "empty" if selected[-1] else "another value"
    if not bins.ordered:
        return f"'{bins.values[positions[0]]}'"
    edges = [format_value(edge, kind, 4) for edge in bins.edges]
    low, high = ["", *edges][positions[0]], [*edges, ""][positions[-1]]
    below, above = (
        (f"before {high}", f"from {low} on")
        if kind == "date"
        else (f"under {high}", f"{low} or more")
    )
    span = f"{low} to {high}" if low and high else below if high else above
    return (span if low or high else "filled") + " characters" * (kind == "text")


def _more_or_less(shift: BinShift, part: str) -> str:
    return f"{'more' if shift.now > shift.before else 'less'} often {part}"


def _direction(model: Model, name: str, shift: BinShift, counts: np.ndarray) -> str:
    """Say which way a column has moved: up or down if most of the change is so, else by a part."""
    before = model.reference.counts(name)[:-2]
    kind = model.reference.kind(name)
    if kind in _DIRECTIONS and not shift.bins[-2:].any() and before.sum() and counts[:-2].sum():
        rise = np.cumsum(before / before.sum() - counts[:-2] / counts[:-2].sum())
        if abs(rise.sum()) > np.abs(rise).sum() / 2:
            return _DIRECTIONS[kind][int(rise.sum() > 0)]
    return _more_or_less(shift, describe_bins(model, name, shift.bins))


def _shift_row(shift: BinShift, part: str, change: str, alpha: float) -> dict[str, Any]:
    shares = {"part": part, "before": shift.before, "now": shift.now}
    return shares | {"moved": shift.p < alpha, "change": change}


def _column_shifts(model: Model, batch: _BatchCounts) -> tuple[pd.DataFrame, set[str]]:
    """Test each column for a shift, alone and then against its partner. Name those moved alone.

    Half of the chance of a false alarm is shared out evenly, and half by importance.
    """
    reference, table, (trained, cases) = model.reference, model.importance, batch.cases
    importance = table["importance"].fillna(table["importance"].mean())
    shares, rows = (importance / (importance.sum() or 1) + 1 / len(importance)) / 2, {}
    for name, share in zip(table["column"], shares, strict=True):
        bins, before = reference.bins(name), reference.counts(name)
        now = batch.counts["column", name]
        sets = sets_of_bins(len(bins.values), 2, bins.ordered)
        counted = trained * before.sum() / reference.record.rows
        shift = clearest_shift(before, now, sets, (counted, cases))
        of_gaps = clearest_shift(before, now, sets[-1:], (counted, cases))
        if abs(of_gaps.now - of_gaps.before) > abs(shift.now - shift.before) / 2:
            shift = of_gaps._replace(p=shift.p)  # the gaps explain what other bins have lost
        part, change = describe_bins(model, name, shift.bins), _direction(model, name, shift, now)
        rows[name] = _shift_row(shift, part, change, _COLUMNS_ALPHA * share)
    moved_alone = {name for name, row in rows.items() if row["moved"]}
    for row in rows.values():
        row["moved"] &= row["change"] != "later"  # the calendar goes on
    for name, share in zip(table["column"], shares, strict=True):
        record = reference.record.columns[name]
        if record.partner and moved_alone.isdisjoint({name, record.partner}):
            before = np.array([record.alike, reference.record.rows - record.alike])
            now, first = batch.counts["pair", name], np.array([[True, False]])
            shift = clearest_shift(before, now, first, batch.cases)
            part = f"in step with '{record.partner}'"
            row = _shift_row(shift, part, _more_or_less(shift, part), _PAIRS_ALPHA * share)
            rows[name] = row if row["moved"] else rows[name]
    table = pd.concat([table.drop(columns="spread"), pd.DataFrame(rows.values())], axis=1)
    return table.sort_values(["moved", "importance"], ascending=False), moved_alone


def _effects(
    model: Model, rows: pd.DataFrame, moved: pd.DataFrame, moved_alone: set[str]
) -> tuple[float, dict[str, float]]:
    """Measure what the `moved` columns do to the decisions together, and the leading ones alone."""
    repairs = {
        name: undo_shift(model.reference, rows[name])
        if name in moved_alone and model.reference.kind(name) != "text"
        else with_background_cells(model.reference, rows[name], 2 * abs(now - before))
        for name, before, now in moved[["column", "before", "now"]].to_numpy()
    }

    def effect(names: list[str]) -> float:
        return decision_change(model, rows, rows.assign(**{n: repairs[n] for n in names}))

    alone = {name: effect([name]) for name in list(repairs)[:_MOST_EFFECTS]}
    return effect(list(repairs)) if len(repairs) > 1 else sum(alone.values()), alone


def _share_table(before: Any, now: np.ndarray, names: Any) -> pd.DataFrame:
    table = pd.DataFrame({"before": before, "now": now}, names)
    return table / table.sum()


def _answers_moved(
    table: pd.DataFrame, fresh: list[int], ordered: bool, cases: tuple[float, float]
) -> bool:
    """Test the shares `now` against the nearest mixture of the held-out and the `fresh` ones."""
    if table["before"].isna().any():
        return False
    (before, now), sets = table.to_numpy().T, sets_of_bins(len(table), 0, ordered)
    if sum(fresh) and (step := np.divide(fresh, sum(fresh)) - before).any():
        before = before + step * np.clip((now - before) @ step / (step @ step), 0, 1)
    return clearest_shift(before, now, sets, cases, LEAST_EFFECT).p < _ANSWERS_ALPHA / 2


def check(model: Model, X: Any, reading: ReadOptions | None = None) -> Check:
    """Say whether new rows have moved from those of training, and which columns matter most.

    It cannot see a change in what the inputs mean for the label.

    Args:
        model: What `quintet.load` gave, or a fitted `QuintetClassifier`.
        X: A table, or the path of a file. It needs no labels.
        reading: How the command was told to read the file.
    """
    model = model.as_model()
    reading, notes, refusal = reading or ReadOptions(), list[str](), ""
    batch, checker = _BatchCounts(model), model.reader.with_options(reading).checker()
    with naming_file(source_name(X)):
        for cells, rows in _read_blocks(model, X, reading, checker, notes):
            batch.add(cells[~rows.blank], rows.features[~rows.blank])
        if not batch.rows:
            raise DatasetError("has no rows. Give some.")
    try:
        notes += checker.notes(accept_shift=False)
    except ShiftError as error:
        refusal = str(error)
    card, (columns, moved_alone) = model.card, _column_shifts(model, batch)
    effect, effects = _effects(model, batch.sample, columns[columns["moved"]], moved_alone)
    columns["effect"] = columns["column"].map(effects).astype(float).where(columns["moved"], 0)
    columns = columns.sort_values(["moved", "effect"], ascending=False, ignore_index=True)
    held_out, bin_starts = card.held_out, [0, *PROBABILITY_EDGES]
    assert held_out
    answers = _share_table(
        [held_out.answers.get(n, 0) for n in card.classes],
        batch.counts["answers"],
        card.classes,
    )
    probabilities = _share_table(held_out.probabilities, batch.counts["probabilities"], bin_starts)
    cases = min(sum(held_out.probabilities), batch.cases[0]), batch.cases[1]
    fresh_answers = [held_out.fresh_answers.get(name, 0) for name in card.classes]
    shifted = _answers_moved(answers, fresh_answers, False, cases)
    shifted |= _answers_moved(probabilities, held_out.fresh_probabilities, True, cases)
    shares = {
        name: _share_table(model.reference.counts(name), batch.counts["column", name], None)
        for name in columns["column"]
    }
    moved = bool(effect >= LEAST_EFFECT or shifted or refusal)
    return Check(
        moved,
        batch.rows,
        round(cases[1]),
        columns,
        answers,
        probabilities,
        bool(shifted),
        refusal,
        notes,
        shares,
    )
