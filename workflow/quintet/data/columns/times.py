"""Dates as days since 1970, and times of day and durations as seconds."""

import pandas as pd

_CLOCK = r"([ T,]+\d{1,2}:\d\d.*)?"
_IN_DIGITS = r"\d{1,2}[-/.]\d{1,2}[-/.](\d{4}|\d\d)" + _CLOCK
_YEAR_FIRST = r"\d{4}[-/.]\d{1,2}[-/.]\d{1,2}" + _CLOCK
_IN_WORDS = r"(\d{1,2}[-. ]+[A-Za-z]{3,9}|[A-Za-z]{3,9}\.? \d{1,2})[-., ]+(\d{4}|\d\d)" + _CLOCK
DATE = f"({_YEAR_FIRST})|({_IN_DIGITS})|({_IN_WORDS})"
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_RESPELLINGS = {
    r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ": "",  # Monday, March 4, 2024
    r"(\d)(?:st|nd|rd|th)\b(?: of)?": r"\1",  # 4th of March 2024
    rf"^(\d\d?)/?({_MONTH})/?(\d\d)": r"\1 \2 \3",  # 04mar2024, from Stata and SAS
    rf"^(\d{{4}})[-/ ]({_MONTH})[-/ ](\d\d?)": r"\3 \2 \1",  # 2024-Mar-04
    rf"^({_MONTH})[-/ ]+(\d\d?)[-/](\d\d)": r"\2 \1 \3",  # Mar-04-2024
    rf"^({_MONTH}) +(\d\d?) (\d\d:.*) (\d{{4}})$": r"\2 \1 \4 \3",  # Mar 4 10:00:00 UTC 2024
    r"^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)": r"\1-\2-\3 \4:\5:\6",  # 20240304T100000
    r"^(\d{4}-\d\d-\d\d|.*\D\d{4})[-_:](\d\d?)[:.-](\d\d)[:.-](\d\d)": r"\1 \2:\3:\4",
    r"^(\d{4}-\d\d-\d\d|.*\D\d{4})[-_:](\d\d?:\d\d)": r"\1 \2",  # 2024-03-04-10:00
}
_ZONES = {"PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "CST": -6, "CDT": -5, "EST": -5, "EDT": -4}
_ZONES |= {"WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9}
_ZONES |= {"AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13}

_ON_A_CLOCK = (
    r"(?i)^(?:(?P<days>\d+) days?,? )?(?P<hours>\d+):(?P<minutes>[0-5]\d)"
    r"(?::(?P<seconds>[0-5]\d(?:\.\d+)?))?(?: ?(?P<half>[ap])\.?m\.?)?$"
)
# At least two units or a leading P, since `5m` alone may be metres.
_IN_UNITS = (
    r"(?i)^(?:P(?=.*\d)|(?=\d+ ?[a-z]+ ?\d))(?:(?P<days>\d+) ?d(?:ays?)? ?)?(?:T|(?<!P))"
    r"(?:(?P<hours>\d+) ?h(?:rs?|ours?)? ?)?(?:(?P<minutes>\d+) ?m(?:ins?|inutes?)? ?)?"
    r"(?:(?P<seconds>\d+(?:\.\d+)?) ?s(?:ecs?|econds?)?)?$"
)
_SECONDS = pd.Series({"days": 86_400, "hours": 3_600, "minutes": 60, "seconds": 1})
IN_A_ZONE = r"(?i):\d\d(?:\.\d+)? ?(?:[ap]m ?)?(?:z|utc|gmt|(?:utc|gmt)?[+-]\d\d?(?::?\d\d)?)$"
# What a person would take for a date or a time, whether or not it can be read.
LOOKS_TEMPORAL = (
    rf"(?i)\d:\d\d|^(19|20)\d\d(-[01]\d$|[-/.]\d\d?[-/.]\d|[- ]?[mqw]\d\d?$)|\b{_MONTH}\W+\d\d"
    r"|^\d\d?\W+\pL+\W+(19|20)\d\d$|^\d+ ?(h|hrs?|hours?|mins?|minutes?|secs?|seconds?|days?)\b"
)


def with_offsets(text: pd.Series) -> pd.Series:
    """Names of time zones as offsets from UTC."""
    zone = rf"\b({'|'.join(_ZONES)})\b"
    if not text.str.contains("[SDE]T").any():
        return text
    return text.str.replace(zone, lambda found: f"{_ZONES[found[0]]:+03}00", regex=True)


def respelt(text: pd.Series) -> pd.Series:
    """Other spellings of a date as one that `DATE` matches."""
    if not text.str.fullmatch(DATE).all():
        for spelling, usual in _RESPELLINGS.items():
            text = text.str.replace(f"(?i){spelling}", usual, regex=True)
    return with_offsets(text)


def leading_numbers(text: pd.Series) -> tuple[pd.Series, pd.Series]:
    """The first and second number of the dates that, like 01/02/2024, can be read in two orders."""
    parts = text[text.str.fullmatch(_IN_DIGITS)].str.extract(r"^(\d+)\D(\d+)").astype(int)
    return parts[0], parts[1]


def days_since_1970(dates: pd.Series) -> pd.Series:
    return (
        pd.to_datetime(dates, utc=True) - pd.Timestamp("1970-01-01", tz="UTC").as_unit("s")
    ) / pd.Timedelta(days=1).as_unit("s")


def to_days(text: pd.Series, day_first: bool) -> pd.Series:
    """Respelt dates as days since 1970; NaN where a cell is no date."""
    text = text.where(text.str.fullmatch(DATE))
    swapped = text.str.fullmatch(_IN_DIGITS) & day_first
    usual, other = (
        pd.to_datetime(cells, format="mixed", dayfirst=first, errors="coerce", utc=True)
        for cells, first in ((text.mask(swapped), False), (text.where(swapped), True))
    )
    return days_since_1970(usual).fillna(days_since_1970(other))


def to_seconds(text: pd.Series) -> pd.Series:
    """Times of day and durations as seconds; NaN where a cell is neither. `1:30` is 90 minutes."""
    clock = text.astype(object).str.extract(_ON_A_CLOCK)
    half, hours = clock.pop("half").astype("str").str.lower(), clock["hours"].astype(float)
    clock["hours"] = hours.where(half.isna(), hours % 12 + 12 * (half == "p"))
    parts = clock.astype(float)
    # Beside 1:02:03, 59:30 may as well be minutes and seconds.
    unclear = parts["seconds"].isna() & half.isna() & parts["seconds"].notna().any()
    unclear |= half.notna() & (hours > 12)
    in_units = text[hours.isna()].astype(object).str.extract(_IN_UNITS).astype(float)
    return (parts.mask(unclear).fillna(in_units) * _SECONDS).sum(axis=1, min_count=1)
