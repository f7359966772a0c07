"""Decide how each column is read, without guessing silently, and apply that decision."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from quintet.data.columns import numbers, times
from quintet.data.columns.cells import Cells
from quintet.data.raw import Raw, Strays
from quintet.data.spec import Reading
from quintet.errors import DatasetError

_HOLDS = {"numeric": "numbers", "date": "dates", "time": "times"}
_CORRECT = "Correct or empty that cell"
_FEWEST_PADDED = 5  # rows. Fewer are slips in a column of numbers
# Every number, date and time passes this, and most words and codes do not.
_MAY_BE_A_VALUE = re.compile(r"^\W*\d|\d\W+\d|\d(st|nd|rd|th)|^PT?\d+[DHMS]|\W\d\d(\d\d)?$")


@dataclass(frozen=True)
class Form:
    """How one column is read. `kind` is numeric, date, time or categorical."""

    kind: str
    decimal: str = "."
    day_first: bool = False


def as_categories(column: pd.Series) -> pd.Series:
    return pd.Series(Cells(column).categories(), column.index, name=column.name)


def _declared_kind(column: pd.Series) -> str | None:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return "categorical"
    return {"i": "numeric", "u": "numeric", "f": "numeric", "M": "date"}.get(column.dtype.kind)


def _distinct_values(cells: Cells, form: Form) -> pd.Series:
    """A number for each of the distinct cells; NaN for those that do not fit the form."""
    if form.kind == "numeric":
        values = numbers.to_numbers(cells.coded.dictionary, form.decimal)
        return pd.Series(values, cells.distinct.index)
    return cells.days(form.day_first) if form.kind == "date" else cells.seconds


def _stray_cell(cells: Cells, form: Form, quoted: bool = True) -> str:
    """A warning must not be `quoted`, since it goes on the model's page."""
    line = _distinct_values(cells, form).isna().idxmax()
    found = f"line {line} has '{cells.distinct[line]}'" if quoted else f"line {line} does not"
    return f"holds {_HOLDS[form.kind]}, but {found}"


def apply_form(
    cells: Cells, form: Form, strays: Strays | None = None
) -> np.ndarray | pd.Categorical:
    """The column as floats (NaN for missing) or categories.

    Cells that do not fit become gaps if there are `strays` to note them in, and else stop it.
    """
    column = cells.column
    if form.kind == "categorical":
        return cells.categories()
    if form.kind == _declared_kind(column):
        values = times.days_since_1970(column) if form.kind == "date" else column
        return values.to_numpy(float, na_value=np.nan)
    if form.kind == "numeric" and (found := cells.numbers(form.decimal)) is not None:
        return found
    values = _distinct_values(cells, form)
    if count := int(cells.counts[values.isna()].sum()):
        if strays is None:
            raise DatasetError(f"column '{column.name}' {_stray_cell(cells, form)}. {_CORRECT}.")
        strays[str(column.name)] = count, _stray_cell(cells, form)
    return cells.per_row(values)


def _decide_day_first(cells: Cells, order: str, raw: Raw) -> bool:
    """By `order`, else by a day over 12 in this column, else as in an earlier one."""
    name, (first, second) = cells.column.name, times.leading_numbers(cells.dates)
    day_first, month_first = (first > 12).any(), (second > 12).any()
    unclear = day_first == month_first and (first != second).any()
    if day_first != month_first or order:
        raw.conventions["dates"] = order or ("dayfirst" if day_first else "monthfirst")
    elif not day_first:
        order = raw.orders.get(str(name)) or raw.conventions.get("dates", "")
    if not cells.dates.str.contains(r"(?:^|[^+-]|\w-)\d{4}").all():
        raw.warnings.append(
            f"Column '{name}' has two-digit years, read as within 50 years of today. "
            "Write four digits if any is older."
        )
    if {"": unclear, "dayfirst": month_first, "monthfirst": day_first}[order]:
        line = (first != second).idxmax()
        raise DatasetError(
            f"column '{name}' has dates such as '{cells.distinct[line]}' (line {line}) whose order "
            "is unclear. Write them all one way and set `dates` to dayfirst or monthfirst."
        )
    day_first = bool(day_first or order == "dayfirst")
    if (first != second).any():
        raw.orders[str(name)] = "dayfirst" if day_first else "monthfirst"
    return day_first


def _decide_decimal_mark(columns: Mapping[str, Cells], fits: Mapping[str, str], raw: Raw) -> str:
    """The mark for columns that read as numbers either way, from those that read one way."""
    raw.marks.update(marks for marks in fits.values() if len(marks) == 1)
    certain = set(raw.marks)
    if "," in certain:
        raw.how.append("decimal commas")
        raw.conventions["decimal"] = "comma"
    if len(certain) == 1:
        return certain.pop()
    for name, cells in ((name, columns[name]) for name in fits if len(fits[name]) == 2):
        point, comma = (np.asarray(cells.numbers(mark)) for mark in ".,")
        if point is not comma and (differs := (point != comma) & ~np.isnan(point)).any():
            line = cells.column.index[differs.argmax()]
            cell = cells.column[line]
            if "," in cell or raw.separator == ";" or "decimal" in raw.conventions:
                raise DatasetError(
                    f"'{cell}' in column '{name}' (line {line}) could hold a decimal mark or a "
                    "thousands separator. Set `decimal` to point or comma."
                )
    return "."


def _nearest_numeric(cells: Cells, marks: str) -> Form:
    forms = [Form("numeric", mark) for mark in marks]
    return max(forms, key=lambda form: cells.counts[_distinct_values(cells, form).notna()].sum())


def _check_words(cells: Cells, marks: str, raw: Raw) -> None:
    """A few words among numbers or dates would silently turn a measurement into categories."""

    def share(chosen: pd.Series) -> float:
        return float(cells.counts[chosen].sum() / cells.counts.sum())

    dated = share(cells.dates.str.fullmatch(times.DATE)) > 0.5
    form = Form("date") if dated else _nearest_numeric(cells, marks)
    values = _distinct_values(cells, form)
    stray, fractions = values.isna(), not dated and (values.dropna() % 1 != 0).any()
    measurement = fractions or (len(values) if dated else values.nunique()) > 10
    if measurement and (share(stray) <= 0.1 or stray.sum() == 1):
        raise DatasetError(
            f"column '{cells.column.name}' {_stray_cell(cells, form)}. {_CORRECT}, or list the "
            "column under `categorical` or `ignore`."
        )
    if measurement and share(stray) < 0.5:
        raw.warnings.append(
            f"Column '{cells.column.name}' {_stray_cell(cells, form, quoted=False)}, so it was "
            "read as categories. Correct such cells."
        )
    elif len(values) > 10 and share(cells.distinct.str.contains(times.LOOKS_TEMPORAL)) > 0.5:
        raw.warnings.append(
            f"Column '{cells.column.name}' has dates or times that are not all in a known form, so "
            "it was read as categories. Write them as 2024-03-01 or 13:45:00, or list it under "
            "`categorical`."
        )


def _decide_other(cells: Cells, kind: str | None, order: str, marks: str, raw: Raw) -> Form:
    """The form of a column of text that is not all numbers."""
    if kind == "numeric":
        return _nearest_numeric(cells, marks)
    if kind == "time":
        return Form(kind)
    if not kind and not any(map(_MAY_BE_A_VALUE.search, cells.spellings.dictionary.to_pylist())):
        return Form("categorical")
    if cells.dates.str.fullmatch(times.DATE).all():
        form = Form("date", day_first=_decide_day_first(cells, order, raw))
        if kind or cells.days(form.day_first).notna().all():
            return form
    if kind:
        return Form(kind)
    if times.to_seconds(cells.distinct[:1]).notna().all() and cells.seconds.notna().all():
        return Form("time")
    _check_words(cells, marks, raw)
    return Form("categorical")


def decide_forms(
    columns: Mapping[str, Cells], raw: Raw, reading: Reading, kinds: Mapping[str, str]
) -> dict[str, Form]:
    """How to read each column: as `kinds` says, else as the file declares, else by its content.

    Doubts go to `raw.warnings`, and the file's conventions to `raw.conventions`.
    """
    marks = {"point": ".", "comma": ","}.get(reading.decimal, ".,")
    forms: dict[str, Form] = {}
    fits: dict[str, str] = {}  # for columns of numbers, the marks under which every cell is one
    for name, cells in columns.items():
        declared = _declared_kind(cells.column)
        kind = kinds.get(name, declared)
        if kind and kind in ("categorical", declared):
            forms[name] = Form(kind)
        elif kind in (None, "numeric") and (
            fitting := "".join(mark for mark in marks if cells.numbers(mark) is not None)
        ):
            if not kind and cells.padded_rows() >= min(_FEWEST_PADDED, len(cells.column) / 20):
                raw.how.append(f"'{name}' read as categories, since leading zeros tell them apart")
                forms[name] = Form("categorical")
            else:
                fits[name] = fitting
        else:
            forms[name] = _decide_other(cells, kind, reading.dates, marks, raw)
    dates, clocks = ([n for n in forms if forms[n].kind == kind] for kind in ("date", "time"))
    raw.how.extend(f"'{name}' read as dates" for name in dates)
    raw.how.extend(f"'{name}' read as times, in seconds" for name in clocks)
    raw.conventions.update({"date_columns": dates} | ({"time_columns": clocks} if clocks else {}))
    mark = _decide_decimal_mark(columns, fits, raw)
    forms |= {name: Form("numeric", mark if mark in fit else fit) for name, fit in fits.items()}
    return {name: forms[name] for name in columns}


def typed(
    raw: Raw, reading: Reading, kinds: Mapping[str, str], strays: Strays | None = None
) -> pd.DataFrame:
    """Every column as float (NaN for missing) or category.

    `kinds` fixes the `Form.kind` of some columns; the others go by their content. The frame's
    `attrs["dates"]` names its columns of dates, if any, for learners that make use of them.
    """
    columns = {name: Cells(column) for name, column in raw.frame.items()}
    done, infinite = {}, 0
    for name, form in decide_forms(columns, raw, reading, kinds).items():
        values = apply_form(cells := columns.pop(name), form, strays)
        if notations := cells.notations(form.kind):
            raw.notations[name] = notations
        if form.kind == "numeric" and (endless := np.isinf(values)).any():
            values, infinite = np.where(endless, np.nan, values), infinite + endless.sum()
        done[name] = values
    if infinite:
        raw.how.append(f"{infinite} infinite value(s) read as missing")
    if raw.notations:
        raw.conventions["notations"] = {name: sorted(own) for name, own in raw.notations.items()}
    features = pd.DataFrame(done, raw.frame.index)
    if raw.conventions["date_columns"]:
        features.attrs["dates"] = raw.conventions["date_columns"]
    return features
