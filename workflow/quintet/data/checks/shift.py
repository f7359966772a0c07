"""Check a batch against the training profile. The check may stop a batch, but changes no value.

Only cells that training makes implausible count towards a stop. So any subset of plausible rows
passes, however it was filtered.
"""

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from quintet.data.checks.privacy import FEWEST_SHARING
from quintet.data.checks.profile import ColumnProfile, Profile
from quintet.data.columns.kinds import Remark
from quintet.data.columns.schema import (
    AnyColumn,
    Measure,
    RemarkedCells,
    Remarks,
    TableSchema,
    TypedRows,
)
from quintet.data.columns.words import RARE, has_letters
from quintet.errors import ShiftError, quoted_list

ANY_NUMBER = -sys.float_info.max, sys.float_info.max
# These values, and the shares in `ShiftChecker`, were chosen by judgement. They trade missed
# shifts against false stops, and benchmarks/shift.py counts both.
_ALPHA = 1e-5  # for each column, so that a table of hundreds is seldom stopped by chance
_MAX_DISTINCT = 10_000  # distinct cells of one column, which bounds the memory
_NOUNS = {"numeric": "numbers", "date": "dates", "time": "times"}
_UNREAD_REMARKS = (Remark.UNREADABLE, Remark.OTHER_UNIT, Remark.OTHER_ZONE)
_AMBIGUOUS_REMARKS = (Remark.OTHER_ORDER, Remark.UNCLEAR, Remark.NUMBER_FOR_TIME)


class ColumnFinding(NamedTuple):
    """What is odd about a column, as the end of a sentence, and whether that stops the batch."""

    text: str
    stops: bool = False


def format_value(value: float, kind: str, digits: int = 13) -> str:
    """Write a typed value with so many `digits`, but with all of those before the point."""
    if kind == "date" and abs(value) < 1e6:
        return str(np.datetime64(round(value), "D"))
    return f"{value:.{max(digits, min(13, len(f'{abs(value):.0f}')))}g}"


def _significant(count: int, rows: int, train_count: int, train_rows: int) -> bool:
    """Say whether so many odd cells cannot be chance, by Fisher's exact test against training."""
    if count < FEWEST_SHARING:
        return False
    from scipy.stats import hypergeom

    return bool(hypergeom.sf(count - 1, rows + train_rows, count + train_count, rows) < _ALPHA)


def _unread_reason(column: Any, remark: Remark) -> str:
    """Say what training had, for a cell that could not be read that way."""
    if remark is Remark.OTHER_UNIT:
        return f"had {repr(column.unit) if column.unit else 'no unit'} in training"
    if remark is Remark.OTHER_ZONE:
        return f"had {'a' if column.zoned else 'no'} time zone in training"
    if remark is Remark.OTHER_ORDER:
        other = "monthfirst" if column.order == "dayfirst" else "dayfirst"
        return f"is read {column.order} unless you give --dates {other}"
    if remark is Remark.UNCLEAR and column.kind == "date":
        return "needs --dates dayfirst or monthfirst, as training showed no order"
    if remark is Remark.UNCLEAR:
        return "needs --decimal point or comma, as training showed no mark"
    return f"holds {_NOUNS[column.kind]}"


def _signature(cell: Any) -> str:
    """Reduce a value to its runs of letters and digits, as `a-0` for `AB-12`."""
    return re.sub(r"\d+", "0", re.sub(r"[^\W\d]+", "a", str(cell).strip()))


def is_ordinary(value: Any, remark: Remark | None, profile: ColumnProfile) -> bool:
    """Say whether a value, with the remark on it, would draw no note in a batch of one row."""
    if remark in (Remark.UNSEEN, Remark.NEXT_IN_SERIES):
        return profile.rare >= FEWEST_SHARING
    low, high = profile.possible or ANY_NUMBER
    if remark is Remark.BARE_NUMBER:
        return bool(low <= value <= high and not 0 < abs(value) < profile.smallest)
    return remark in (None, Remark.BY_MARK) and not (value < low or value > high)


class NumericRanges:
    """The profiles of a schema's numbers, dates and times, as arrays of shape (columns, 1)."""

    def __init__(self, schema: TableSchema, profile: Profile) -> None:
        columns = [profile.get(column.name, ColumnProfile(0, 0)) for column in schema.measures]
        ends = np.array([column.possible or ANY_NUMBER for column in columns]).reshape(-1, 2)
        self.low, self.high = ends[:, :1], ends[:, 1:]
        self.smallest = np.array([column.smallest for column in columns]).reshape(-1, 1)
        self.never_zero, self.never_negative = (
            np.array([sign not in column.signs for column in columns], bool).reshape(-1, 1)
            for sign in (0, -1)
        )


class ShiftChecker:
    """A tally of what is unusual in a batch, which may come in blocks and is judged whole."""

    def __init__(self, schema: TableSchema, profile: Profile, limits: NumericRanges) -> None:
        self._schema, self._profile, self._limits = schema, profile, limits
        self._rows, self._blank, self._first_blank = 0, 0, 0
        self._remarks: Remarks = {}
        self._counts = np.zeros((4, len(schema.measures)), int)  # gaps, zeros, outside, tiny
        self._odd_values: dict[str, Counter[float]] = defaultdict(Counter)
        self._words: dict[str, Counter[Any]] = defaultdict(Counter)

    def add(self, rows: TypedRows, lines: Any) -> None:
        if blank := int(rows.blank.sum()):
            self._first_blank = self._first_blank or lines[int(rows.blank.argmax())]
        self._rows, self._blank = self._rows + len(rows.index) - blank, self._blank + blank
        for key, cells in rows.remarks.items():
            tally = self._remarks.setdefault(key, RemarkedCells(cells.line, Counter())).rows
            tally.update(cells.rows if len(tally) < _MAX_DISTINCT else _lump_rest(cells, tally))
        self._add_measures(rows.measures[:, ~rows.blank] if blank else rows.measures)
        for column in (c for c in self._schema.columns if not isinstance(c, Measure)):
            codes, values = rows.columns[column.name]
            counts = np.bincount(codes[~rows.blank] % len(values), minlength=len(values)).tolist()
            words, common = self._words[column.name], self._profile_of(column).shares
            for value, count in zip(values, counts, strict=True):
                wordless = column.kind == "text" and value and not has_letters(value)
                if value is None or value in common or wordless:
                    words[RARE if wordless else value] += count

    def _add_measures(self, values: np.ndarray) -> None:
        limits, zero = self._limits, values == 0
        outside = (values < limits.low) | (values > limits.high)
        tiny = (np.abs(values) < limits.smallest) & ~zero & ~outside
        for counts, cells in zip(
            self._counts, (np.isnan(values), zero, outside, tiny), strict=True
        ):
            counts += np.count_nonzero(cells, axis=1) if cells.any() else 0
        odd = outside | tiny | (zero & limits.never_zero) | ((values < 0) & limits.never_negative)
        for i in np.flatnonzero(odd.any(axis=1)).tolist():
            tally = self._odd_values[self._schema.measures[i].name]
            tally.update(dict(Counter(values[i, odd[i]].tolist()).most_common(10)))

    def _profile_of(self, column: AnyColumn) -> ColumnProfile:
        return self._profile.get(column.name) or ColumnProfile(0, 0)

    def _count_remarks(self, column: AnyColumn, *remarks: Remark) -> int:
        cells = (self._remarks.get((column.name, remark)) for remark in remarks)
        return sum(remarked.rows.total() for remarked in cells if remarked)

    def _example(self, column: AnyColumn, remark: Remark) -> str:
        cells = self._remarks[column.name, remark]
        return f"line {cells.line} has '{str(next(iter(cells.rows)))[:80]}'"

    def _gap_findings(self, column: AnyColumn, gaps: int) -> Iterator[ColumnFinding]:
        profile = self._profile_of(column)
        was_complete = profile.gaps < FEWEST_SHARING and not getattr(column, "gap", None)
        if (
            was_complete
            and 2 * gaps > self._rows
            and _significant(gaps, self._rows, profile.gaps, profile.rows)
        ):
            text = f"is empty in {gaps:,} of {self._rows:,} rows, but was filled in training"
            yield ColumnFinding(text, stops=gaps >= 0.75 * self._rows)
        elif gaps == self._rows > 1 and 2 * profile.gaps <= profile.rows and not column.empty:
            yield ColumnFinding("is empty in every row, so the predictions may be poor")

    def _parsing_findings(self, column: AnyColumn, filled: int) -> Iterator[ColumnFinding]:
        """Judge the cells that could not be read as in training, out of `filled` non-empty ones."""
        for remark in (*_UNREAD_REMARKS, *_AMBIGUOUS_REMARKS):
            if count := self._count_remarks(column, remark):
                many = 2 * count > filled or (count >= FEWEST_SHARING and count >= filled / 20)
                text = f"{_unread_reason(column, remark)}, but {self._example(column, remark)}"
                stops = many or remark in _AMBIGUOUS_REMARKS
                yield ColumnFinding(f"{text}. {count:,} such cell(s) count as gaps", stops)
        if self._count_remarks(column, Remark.OTHER_MARK):
            mark = getattr(column, "decimal", None) or "point"
            other = "comma" if mark == "point" else "point"
            example = self._example(column, Remark.OTHER_MARK)
            text = f"is read with a decimal {mark} unless you give --decimal {other}, but {example}"
            if any(remark is Remark.BY_MARK for _, remark in self._remarks):
                yield ColumnFinding(f"{text}, beside numbers that rest on the {mark}", stops=True)
            else:
                yield ColumnFinding(
                    f"{text}. Such cells can mean only one number, and were read so"
                )
        if count := self._count_remarks(column, Remark.GAP_CODE):
            yield ColumnFinding(f"has {count:,} value(s) like -9999, which were read as gaps")

    def _range_findings(
        self, column: Measure, filled: int, counts: list[int]
    ) -> Iterator[ColumnFinding]:
        profile, (zeros, outside, tiny) = self._profile_of(column), counts
        if not (profile.range and (odd := self._odd_values.get(column.name))):
            return
        n_train, (value, repeats) = profile.rows - profile.gaps, odd.most_common(1)[0]
        informative = filled - zeros * (0 in profile.signs)  # zero is zero in any unit
        rescaled = 2 * (count := outside + tiny) >= informative and _significant(
            count, filled, 0, n_train
        )
        is_code = 10 * repeats >= filled and _significant(repeats, filled, 0, n_train)
        bare = 2 * min(count, self._count_remarks(column, Remark.BARE_NUMBER)) > filled
        if outside or rescaled or is_code or bare:
            usual_range = " to ".join(format_value(end, column.kind) for end in profile.range)
            observed = f"{count if rescaled or not is_code else repeats:,} such as "
            observed += format_value(value, column.kind)
            expected = "percentages" if getattr(column, "unit", "") == "%" else _NOUNS[column.kind]
            observed = f"plain numbers such as {value:.13g}" if bare else observed
            text = f"had {expected} from {usual_range} in training, but has {observed}"
            yield ColumnFinding(text, stops=rescaled or is_code or bare)

    def _unseen_findings(self, column: AnyColumn, filled: int) -> Iterator[ColumnFinding]:
        """Judge the values that training did not have.

        They show a fault if one has taken a common value's place, or if they fill half of the batch
        and look like a recoding. A few of the usual form are rather a new season or branch, and
        many may be a batch that was filtered to rare values.
        """
        profile, words = self._profile_of(column), self._words[column.name]
        if not (count := self._count_remarks(column, Remark.UNSEEN, Remark.NEXT_IN_SERIES)):
            return
        cells = self._remarks.get((column.name, Remark.UNSEEN))
        unseen, n_train = cells.rows if cells else Counter(), profile.rows - profile.gaps
        top_count, suspect = max(unseen.values(), default=0), unseen.total()
        gone = [
            word
            for word, share in profile.shares.items()
            if not words[word] and share / 2 <= top_count / filled <= 2 * share
            if (1 - share) ** filled < _ALPHA
        ]
        gone = gone if any(words[word] for word in profile.shares) else []
        if profile.rare >= FEWEST_SHARING or 2 * len(unseen) <= len(profile.shares):
            forms = set(map(_signature, getattr(column, "categories", getattr(column, "tags", ()))))
            frequent = (cell for cell, rows in unseen.items() if rows >= FEWEST_SHARING)
            suspect = sum(unseen[cell] for cell in frequent if _signature(cell) not in forms)
            suspect = max(suspect, top_count * bool(gone))
        example_cells = cells or self._remarks[column.name, Remark.NEXT_IN_SERIES]
        example = str(example_cells.rows.most_common(1)[0][0])[:80]
        text = f"has {count:,} value(s) not seen in training, such as '{example}'"
        if (gone or 2 * suspect >= filled) and _significant(suspect, filled, profile.rare, n_train):
            common = (
                gone or sorted(profile.shares, key=profile.shares.__getitem__, reverse=True)[:5]
            )
            yield ColumnFinding(
                text + f", where it had {quoted_list(common)}" * bool(common), stops=True
            )
        elif profile.rare < FEWEST_SHARING or _significant(count, filled, profile.rare, n_train):
            yield ColumnFinding(f"{text}. They count as unknown")

    def _text_findings(self, column: AnyColumn, filled: int) -> Iterator[ColumnFinding]:
        profile, wordless = self._profile_of(column), self._words[column.name][RARE]
        mostly = profile.rare < FEWEST_SHARING and 2 * wordless >= filled
        if mostly and _significant(wordless, filled, profile.rare, profile.rows - profile.gaps):
            yield ColumnFinding(
                "held words in training, but has numbers or signs alone", stops=True
            )

    def _findings(self, column: AnyColumn, counts: list[int] | None) -> Iterator[ColumnFinding]:
        """Judge one column. Only a column of numbers, dates or times has `counts`."""
        gaps = counts[0] if counts else self._words[column.name][None]
        unread = self._count_remarks(column, *_UNREAD_REMARKS, *_AMBIGUOUS_REMARKS)
        if self._count_remarks(column, Remark.UNUSED):
            yield ColumnFinding("was empty in training, so its values are not used")
        yield from self._gap_findings(column, gaps - unread)
        if counts and isinstance(column, Measure):
            yield from self._parsing_findings(column, self._rows - gaps + unread)
            yield from self._range_findings(column, self._rows - gaps, counts[1:])
        elif column.kind == "text":
            yield from self._text_findings(column, self._rows - gaps)
        else:
            yield from self._unseen_findings(column, self._rows - gaps)

    def notes(self, accept_shift: bool) -> list[str]:
        """List what was odd, or raise `ShiftError` if the rows plainly do not fit."""
        remarked = {name for name, remark in self._remarks if remark is not Remark.BY_MARK}
        counts = dict(
            zip((c.name for c in self._schema.measures), self._counts.T.tolist(), strict=True)
        )
        findings = [
            ColumnFinding(f"'{column.name}' {text}.", stops)
            for column in self._schema.columns
            if (name := column.name) not in counts
            or name in remarked
            or name in self._odd_values
            or counts[name][0]
            for text, stops in self._findings(column, counts.get(name))
        ]
        if not accept_shift and (causes := [text for text, stops in findings if stops]):
            more = f" {len(causes) - 3} more column(s) do not fit." if causes[3:] else ""
            raise ShiftError(
                f"column {' Column '.join(causes[:3])}{more} Write the values as in training, or "
                "go on with --accept-shift (in Python, accept_shift=True)."
            )
        blank = f"{self._blank:,} row(s) have no values, the first on line {self._first_blank}."
        return [f"Column {text}" for text, _ in findings] + [blank] * bool(self._blank)


def _lump_rest(cells: RemarkedCells, tally: Counter[Any]) -> Counter[Any]:
    """Count all the cells that are not yet in `tally` under the one key `RARE`."""
    lumped = Counter[Any]()
    for cell, rows in cells.rows.items():
        lumped[cell if cell in tally else RARE] += rows
    return lumped
