"""Turn columns of text into numbers, dates or categories, without guessing silently."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from quintet.data.formats import Raw
from quintet.data.spec import Reading
from quintet.errors import DatasetError

BLANK = ("", "?")
NA_WORDS = ("na", "n/a", "n.a.", "nan", "null", "#n/a", "<na>", "\\n")
# Missing among numbers or dates, but possibly a real value among words.
NOT_A_NUMBER = ("none", "nil", "-", "--", "–", "—", ".", "missing", "#div/0!", "#value!", "#num!")
_UNIT = r"[$€£¥%]"
_GROUPS = " \u00a0\u202f'’"
_CLOCK = r"([ T,]+\d{1,2}:\d\d.*)?"
_DATES = {
    "iso": r"\d{4}[-/.]\d{1,2}[-/.]\d{1,2}" + _CLOCK,
    "digits": r"\d{1,2}[-/.]\d{1,2}[-/.](\d{4}|\d\d)" + _CLOCK,
    "words": r"(\d{1,2}[-. ]+[A-Za-z]{3,9}|[A-Za-z]{3,9}\.? \d{1,2})[-., ]+(\d{4}|\d\d)" + _CLOCK,
}
_ANY_DATE = "|".join(f"({form})" for form in _DATES.values())


def _number_pattern(decimal: str) -> str:
    point, group = re.escape(decimal), "[" + _GROUPS + ("," if decimal == "." else ".") + "]"
    whole = rf"(\d+|[1-9]\d{{0,2}}({group}\d{{3}})+)"
    return rf"(?i)[+-]?(({whole}({point}\d*)?|{point}\d+)(e[+-]?\d+)?|inf|infinity)"


def _bare(text: pd.Series) -> pd.Series:
    """Without currency and percent signs, and with every spelling of minus as a leading dash."""
    if not text.str.contains(rf"{_UNIT}|[−(∞]|-$").any():
        return text
    units = text.str.extract(f"({_UNIT})")[0].dropna().unique()
    if len(units) == 1:  # mixed units are not one scale, and stay text
        text = text.str.replace(f"[{_GROUPS}]?{_UNIT}[{_GROUPS}]?", "", regex=True)
    text = text.str.replace("−", "-").str.replace("∞", "inf")
    return text.str.replace(r"^\((.*)\)$", r"-\1", regex=True).str.replace(
        r"^(.*\d)-$", r"-\1", regex=True
    )


def _numbers(text: pd.Series, decimal: str) -> pd.Series:
    """The cells as numbers under one decimal mark; NaN where a cell is no such number."""
    valid = text.where(text.str.fullmatch(_number_pattern(decimal)))
    groups = _GROUPS + ("," if decimal == "." else ".")
    return valid.str.replace(f"[{groups}]", "", regex=True).str.replace(",", ".").astype(float)


def _days(dates: pd.Series) -> pd.Series:
    return (pd.to_datetime(dates, utc=True) - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1)


def _dates(name: str, text: pd.Series, order: str, raw: Raw) -> pd.Series | None:
    """The cells as days since 1970, or None if they are not all dates."""
    if not text.str.fullmatch(_ANY_DATE).all():
        return None
    digits = text[text.str.fullmatch(_DATES["digits"])]
    parts = digits.str.extract(r"^(\d+)\D(\d+)").astype(int)
    day_first, month_first = (parts[0] > 12).any(), (parts[1] > 12).any()
    unclear = day_first == month_first and (parts[0] != parts[1]).any()
    if day_first != month_first or order:
        raw.habits["dates"] = order or ("dayfirst" if day_first else "monthfirst")
    elif not day_first:
        order = raw.habits.get("dates", "")
    if not text.str.contains(r"\d{4}").all():
        raw.warnings.append(
            f"Column '{name}' has two-digit years, read as within 50 years of today. "
            "Write four digits if any is older."
        )
    if (
        (unclear and not order)
        or (order == "dayfirst" and month_first)
        or (order == "monthfirst" and day_first)
    ):
        line = (parts[0] != parts[1]).idxmax()
        raise DatasetError(
            f"column '{name}' has dates such as '{text[line]}' (line {line}) whose order is "
            "unclear. Write them all one way and set `dates` to dayfirst or monthfirst."
        )
    parsed = pd.to_datetime(text, format="mixed", errors="coerce", utc=True)
    if day_first or order == "dayfirst":
        parsed[digits.index] = pd.to_datetime(
            digits, format="mixed", dayfirst=True, errors="coerce", utc=True
        )
    return None if parsed.isna().any() else _days(parsed)


def plain_words(text: pd.Series) -> pd.Series:
    """One spelling for booleans, whole numbers and accents, which programs write differently."""
    lower = text.str.lower()
    if lower.dropna().isin(["true", "false"]).all():
        return lower.str.capitalize()
    return text.str.replace(r"^(-?\d+)[.,]0+$", r"\1", regex=True).str.normalize("NFC")


def as_categories(column: pd.Series) -> pd.Series:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column
    text = column.astype("str")
    return plain_words(text.mask(text.str.lower().isin(BLANK + NA_WORDS))).astype("category")


def _decimal_mark(readings: dict[str, dict[str, pd.Series]], raw: Raw) -> str:
    """The mark for columns that read as numbers either way, from those that read one way."""
    certain = {next(iter(ways)) for ways in readings.values() if len(ways) == 1}
    if "," in certain:
        raw.how.append("decimal commas")
        raw.habits["decimal"] = "comma"
    if len(certain) == 1:
        return certain.pop()
    for name, ways in readings.items():
        if len(ways) == 2 and (differs := ways["."] != ways[","]).any():
            line = differs.idxmax()
            cell = raw.frame[name][line]
            if "," in cell or raw.separator == ";" or "decimal" in raw.habits:
                raise DatasetError(
                    f"'{cell}' in column '{name}' (line {line}) could hold a decimal mark or a "
                    "thousands separator. Set `decimal` to point or comma."
                )
    return "."


def _check_words(
    name: str, text: pd.Series, numbers: pd.Series, kind: str | None, raw: Raw
) -> None:
    """A few words among numbers or dates would silently turn a measurement into categories."""
    dated = text.str.fullmatch(_ANY_DATE)
    if kind == "date" or (not kind and dated.mean() > 0.5):
        what, stray = (
            "dates",
            text[
                pd.to_datetime(text.where(dated), format="mixed", errors="coerce", utc=True).isna()
            ],
        )
        measurement = text.nunique() > 10
    else:
        what, stray = "numbers", text[numbers.isna()]
        measurement = numbers.nunique() > 10 or (numbers.dropna() % 1 != 0).any()
    stray = stray if len(stray) else text
    found = f"'{name}' holds {what}, but line {stray.index[0]} has '{stray.iloc[0]}'"
    if kind or (measurement and (len(stray) <= 0.1 * len(text) or stray.nunique() == 1)):
        other = "" if kind else ", or list the column under `categorical` or `ignore`"
        raise DatasetError(f"column {found}. Correct or empty that cell{other}.")
    if measurement and len(stray) < 0.5 * len(text):
        raw.warnings.append(f"Column {found}, so it was read as categories. Correct such cells.")


def typed(raw: Raw, reading: Reading, kinds: Mapping[str, str]) -> pd.DataFrame:
    """Every column as float (NaN for missing) or category.

    `kinds` fixes columns as "numeric", "date" or "categorical"; the others go by their content.
    """
    done: dict[str, pd.Series] = {}
    dates: dict[str, pd.Series] = {}
    readings: dict[str, dict[str, pd.Series]] = {}
    marks = {"point": ".", "comma": ","}.get(reading.decimal, ".,")
    for name, column in raw.frame.items():
        kind = kinds.get(name)
        declared = isinstance(column.dtype, pd.CategoricalDtype)
        if kind == "categorical" or (declared and not kind):
            done[name] = as_categories(column)
        elif column.dtype.kind == "M" and kind != "numeric":
            dates[name] = _days(column)
        elif column.dtype.kind in "iuf" and kind != "date":
            done[name] = column.astype(float)
        else:
            column = column.astype("str").fillna("")
            text = column[~column.str.lower().isin(BLANK + NA_WORDS + NOT_A_NUMBER)]
            bare, per = _bare(text), np.where(text.str.contains("%", regex=False), 100, 1)
            ways = {mark: _numbers(bare, mark) / per for mark in marks}
            whole = {mark: way for mark, way in ways.items() if way.notna().all()}
            if whole and (kind != "date" or text.empty):
                readings[name] = whole
            elif kind != "numeric" and (days := _dates(name, text, reading.dates, raw)) is not None:
                dates[name] = days
            else:
                _check_words(name, text, max(ways.values(), key=pd.Series.count), kind, raw)
                done[name] = as_categories(column)
    raw.how.extend(f"'{name}' read as dates" for name in dates)
    raw.habits["date_columns"] = list(dates)
    done |= dates
    mark = _decimal_mark(readings, raw)
    done |= {name: ways.get(mark, next(iter(ways.values()))) for name, ways in readings.items()}
    frame = pd.DataFrame({name: done[name].reindex(raw.frame.index) for name in raw.frame})
    numeric = frame.select_dtypes("number").columns
    if infinite := int(np.isinf(frame[numeric].to_numpy()).sum()):
        raw.how.append(f"{infinite} infinite value(s) read as missing")
        frame[numeric] = frame[numeric].replace([np.inf, -np.inf], np.nan)
    return frame
