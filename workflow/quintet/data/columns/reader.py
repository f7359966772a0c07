"""How each column was read in training, to read any later file, frame or row alike."""

import warnings
from collections import Counter
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from quintet.data.checks.privacy import RARE
from quintet.data.checks.shift import NUMBER_KINDS, Profile, Survey
from quintet.data.columns.frames import as_cells, as_frame, with_plain_names
from quintet.data.columns.times import days_since_1970
from quintet.data.columns.words import NO_WORD, Vocabulary
from quintet.data.raw import DAYS, NO_ZONE, ZONE, Raw, Strays
from quintet.data.spec import Reading, find_column
from quintet.errors import DatasetError, about_file, listed

NONE = "None"  # a category to Quintet, and a gap to `pandas.read_csv`


def _without_parsing(column: pd.Series, kind: str, in_frame: bool) -> np.ndarray | None:
    """The column as floats, if its type says what they are. A frame may give dates as days."""
    if column.dtype == object or isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object).where(column.notna(), np.nan).infer_objects()
    letter = column.dtype.kind
    if kind == "date" and letter == "M":
        column = days_since_1970(column)
    elif kind == "time" and letter == "m":
        column = column.dt.total_seconds()
    elif letter not in "biuf" or not (kind == "numeric" or in_frame):
        return None
    values = column.to_numpy(float, na_value=np.nan)
    return np.where(np.isinf(values), np.nan, values)


def _date_notation(column: pd.Series) -> Counter[str]:
    """Of a column whose type is that of dates or of numbers."""
    filled = column.dropna()
    notation = DAYS
    if len(filled) and hasattr(first := filled.iloc[0], "tzinfo"):
        notation = ZONE if first.tzinfo else NO_ZONE
    return +Counter({notation: len(filled)})


class Speller:
    """Gives a value of a column of categories as training spelt it, or None for a gap.

    A value that training did not have stays as it is, or is `RARE` if the column has such.
    """

    def __init__(self, name: str, known: list[str], complete: bool) -> None:
        self._name, self._vocabulary = name, Vocabulary(known)
        self._gap = NONE if complete and NONE in known else None
        self._other = RARE if RARE in known else None

    def __call__(self, value: Any) -> str | None:
        found, text = self._vocabulary.matches(value), str(value).strip()
        if len(found) > 1 and not isinstance(value, str):
            raise DatasetError(
                f"column '{self._name}' has the number {value}, which could be any of "
                f"{listed(found)}. Read that column as text."
            )
        if len(found) == 1:
            return found[0]
        return self._gap if text.lower() in NO_WORD else self._other or text


class ColumnReader:
    """`features` gives each column's kind (numeric, date, time or text), or its categories.

    `empty` columns had no values in training, and `complete` ones no gaps. `conventions` are the
    training file's `decimal` mark and order of `dates`, for where a later table is unclear.
    `profile` is what to expect of each column, and is empty in a model of an earlier format.
    """

    def __init__(
        self,
        features: dict[str, str | list[str]],
        conventions: dict[str, str],
        empty: list[str],
        complete: list[str],
        profile: dict[str, dict[str, Any]] | None = None,
        accept_shift: bool = False,
    ) -> None:
        self.features = features
        self.conventions = conventions
        self.empty = empty
        self.complete = complete
        self.profile = profile
        self.accept_shift = accept_shift

    def __getstate__(self) -> dict[str, Any]:
        """Plain data alone, so that a pickle does not depend on how the check works."""
        return {name: value for name, value in vars(self).items() if name != "expected"}

    @cached_property
    def expected(self) -> Profile:
        return Profile(self.features, self.profile or {}, self.empty)

    def known(self, name: str) -> list[str]:
        """A column's categories. Any other kind has none."""
        return kind if isinstance(kind := self.features[name], list) else []

    def speller(self, name: str) -> Speller:
        return Speller(name, self.known(name), name in self.complete)

    def _categories(self, column: pd.Series, name: str) -> pd.Categorical:
        """Each value as it was spelt in training. Unseen ones become further categories."""
        rows, values = pd.factorize(column)
        words = list(map(self.speller(name), [*values.tolist(), ""]))
        names = pd.Index(dict.fromkeys([*self.known(name), *filter(None, words)]), dtype="str")
        return pd.Categorical.from_codes(names.get_indexer(words)[rows], names)

    def _cells(self, raw: Raw) -> dict[str, pd.Series]:
        names = list(raw.frame)
        present = set(names)
        found = {n: n if n in present else find_column(n, names) for n in self.features}
        if absent := [name for name, column in found.items() if column is None]:
            raise DatasetError(
                f"lacks the column(s) {listed(absent)}, which the model was trained on. Add them, "
                "with empty cells if the values are unknown."
            )
        cells = {name: raw.frame[column] for name, column in found.items()}
        written = {name: cells[name].dropna().astype("str").str.lower() for name in self.empty}
        if filled := [name for name in self.empty if not written[name].isin(NO_WORD).all()]:
            raw.warnings.append(
                f"Column(s) {listed(filled)} were empty in training, so their values are not used."
            )
        return cells | dict.fromkeys(self.empty, pd.Series(np.nan, raw.frame.index))

    def _typed(self, raw: Raw, reading: Reading, in_frame: bool, strays: Strays) -> pd.DataFrame:
        done: dict[str, Any] = {}
        text = {}
        for name, column in self._cells(raw).items():
            kind = self.features[name]
            if kind not in NUMBER_KINDS:
                done[name] = self._categories(column, name)
            elif (values := _without_parsing(column, str(kind), in_frame)) is not None:
                done[name] = values
                raw.notations.update({name: _date_notation(column)} if kind == "date" else {})
            else:
                text[name] = as_cells(column)
        if text:
            from quintet.data.columns.forms import typed

            raw.conventions.update(self.conventions)
            kinds = {name: str(self.features[name]) for name in text}
            cells = replace(raw, frame=pd.DataFrame(text))
            done |= dict(typed(cells, reading, kinds, strays).items())
        features = pd.DataFrame({name: done[name] for name in self.features}, raw.frame.index)
        for kind in ("date", "text"):
            if names := [name for name, own in self.features.items() if own == kind]:
                features.attrs[f"{kind}s"] = names
        return features

    def read(self, raw: Raw, reading: Reading, survey: Survey, in_frame: bool = False) -> Any:
        """The model's columns, as floats and categories, which the `survey` counts.

        Doubts go to `raw.warnings`.
        """
        strays: Strays = {}
        features = self._typed(raw, reading, in_frame, strays)
        survey.add_table(features, raw.notations, strays)
        for place, codes in self.expected.gap_codes.items():
            name = self.expected.numbers[place]
            features[name] = features[name].mask(features[name].isin(codes))
        return features

    def read_table(self, X: Any, accept_shift: bool = False) -> pd.DataFrame:
        """The same for a frame or a dict. Columns go by order if either side has no names."""
        frame, survey = as_frame(X), Survey(self.expected)
        numbered = [str(place) for place in range(len(self.features))]
        unnamed = numbered in (list(frame), list(self.features)) and set(frame) != set(
            self.features
        )
        if unnamed and frame.shape[1] == len(numbered):
            frame.columns = list(self.features)
        with about_file("X"):
            features = self.read(Raw(with_plain_names(frame)), Reading(), survey, in_frame=True)
        warn_of(survey, accept_shift)
        for name in (name for name in self.features if NONE in self.known(name)):
            if len(frame) > 1 and features[name].hasnans and not features[name].eq(NONE).any():
                warnings.warn(
                    f"Column '{name}' has gaps but no '{NONE}', which was a category in training. "
                    "If pandas read the file, give it keep_default_na=False.",
                    stacklevel=2,
                )
        return features.set_axis(frame.index)


def warn_of(survey: Survey, accept_shift: bool) -> None:
    with about_file("X"):
        notes = survey.notes(accept_shift)
    for note in notes:
        warnings.warn(note, stacklevel=3)
