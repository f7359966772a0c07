"""Parse dates as people write them, with or without a time of day and a time zone."""

import re
from collections.abc import Collection
from datetime import date, datetime, timedelta, timezone
from statistics import median_low
from typing import Literal, NamedTuple

DateOrder = Literal["dayfirst", "monthfirst"]
_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july", "august"),
    *("september", "october", "november", "december"),
)
_MONTH_NUMBERS = {name[:3]: number for number, name in enumerate(_MONTHS, 1)}
MONTH = "|".join([*_MONTHS, "sept", *_MONTH_NUMBERS])
WEEKDAY = "(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?"
_ZONES = {"PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "CST": -6, "CDT": -5, "EST": -5, "EDT": -4}
_ZONES |= {"WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9}
_ZONES |= {"AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13, "UTC": 0, "GMT": 0, "Z": 0}

_DAY, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<year>\d{4}|\d\d)"
_CLOCK = (
    r"(?P<hour>\d\d?)(?P<colon>[:.-])(?P<minute>\d\d)(?:(?P=colon)(?P<second>\d\d(?:[.,]\d+)?))?"
    r"(?: ?(?P<half>[ap])\.?m\.?)?"
)
_ZONE_NAME = rf"(?P<zone>{'|'.join(_ZONES)})"
_OFFSET = r"(?:(?P<sign>[+−-])(?P<ahead>\d\d?)(?::?(?P<ahead_minutes>\d\d))?)?"
_ZONE = rf" ?{_ZONE_NAME}? ?{_OFFSET}(?: \([\w ]+\))?"
_NAMED_ZONE = re.compile(rf"\b{_ZONE_NAME}\b{_OFFSET}")
_TIME = rf"(?:[ T,_:-]+{_CLOCK}{_ZONE})?"
_DATE_PATTERNS = [
    re.compile(rf"(?i)(?:{WEEKDAY}\.?,? )?{spelling}")
    for spelling in (
        rf"(?P<year>\d{{4}})[-/. ](?P<month>\d\d?(?=[-/.])|{MONTH})[-/. ]{_DAY}{_TIME}",
        rf"(?P<month>\d\d?)(?P<either_order>[-/.])(?P<day>\d\d?)[-/.]{_YEAR}{_TIME}",
        rf"{_DAY}(?: of)?[-/. ]*(?P<month>{MONTH})[-/., ]*{_YEAR}{_TIME}",  # also 04mar2024
        rf"(?P<month>{MONTH})[-/. ]+{_DAY}[-/., ]+{_YEAR}{_TIME}",
        rf"(?P<month>{MONTH}) +{_DAY} {_CLOCK}{_ZONE} ?(?P<year>\d{{4}})",  # as `date` prints it
        r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)"
        rf"T(?P<hour>\d\d)(?P<minute>\d\d)(?P<second>\d\d){_ZONE}",
    )
]
_ISO = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)?)?", re.ASCII)
_MAX_YEARS_AHEAD = 20  # as in Java's SimpleDateFormat
_EPOCH, _ONE_DAY = datetime(1970, 1, 1), timedelta(days=1)


class WrittenDate(NamedTuple):
    """A cell's date in each order of day and month, which is None where that order does not fit.

    A `short_year` has two digits, and is held as if it began with 20.
    """

    dayfirst: datetime | None
    monthfirst: datetime | None
    short_year: bool = False


def _time_zone(parts: dict[str, str | None]) -> timezone | None:
    """Find the time zone. `GMT+3` is three hours ahead, as people mean it and unlike in POSIX."""
    if parts["sign"]:
        ahead = timedelta(hours=int(parts["ahead"] or 0), minutes=int(parts["ahead_minutes"] or 0))
        return timezone(ahead if parts["sign"] == "+" else -ahead)
    return timezone(timedelta(hours=_ZONES[parts["zone"].upper()])) if parts["zone"] else None


def zones_as_offsets(text: str) -> str:
    """Write the named time zones in a text as offsets, such as `+0300` for `GMT+3`."""
    return _NAMED_ZONE.sub(
        lambda zone: f"{_EPOCH.replace(tzinfo=_time_zone(zone.groupdict())):%z}", text
    )


def _to_datetime(parts: dict[str, str | None], month: str, day: str) -> datetime | None:
    year, hour, half = str(parts["year"]), int(parts["hour"] or 0), parts.get("half")
    if half and hour > 12:
        return None
    try:
        start = datetime(
            int(year) + 2000 * (len(year) == 2),
            _MONTH_NUMBERS.get(month[:3].lower()) or int(month),
            int(day),
            hour % 12 + 12 * (half in "pP") if half else hour,
            int(parts["minute"] or 0),
            tzinfo=_time_zone(parts),
        )
        return start + timedelta(seconds=float((parts["second"] or "0").replace(",", ".")))
    except (ValueError, OverflowError, KeyError):
        return None


def parse_date(cell: str) -> WrittenDate:
    """Find the moments that a cell could mean."""
    moment: datetime | None
    if _ISO.fullmatch(cell):
        try:
            moment = datetime.fromisoformat(cell)
        except ValueError:
            moment = None
        return WrittenDate(moment, moment)
    for pattern in _DATE_PATTERNS:
        if match := pattern.fullmatch(cell):
            parts, month, day = match.groupdict(), match["month"], match["day"]
            moment = _to_datetime(parts, month, day)
            swapped = _to_datetime(parts, day, month) if "either_order" in parts else moment
            return WrittenDate(swapped, moment, len(match["year"]) == 2)
    return WrittenDate(None, None)


def days_since_1970(moment: datetime) -> float:
    """Count the days to a moment. One without a time zone counts as if it were in UTC."""
    if moment.tzinfo is None:
        return (moment - _EPOCH) / _ONE_DAY
    return (moment.replace(tzinfo=None) - _EPOCH - (moment.utcoffset() or timedelta())) / _ONE_DAY


def in_century(moment: datetime, first_year: int) -> datetime | None:
    """Move a date of a two-digit year into the hundred years that begin with `first_year`."""
    try:
        return moment.replace(year=first_year + (moment.year - first_year) % 100)
    except ValueError:  # 29 February 1900
        return None


def century_start(full_years: Collection[int], short_years: Collection[int]) -> int:
    """Choose the first of the hundred years in which a column's two-digit years lie.

    The column is kept in the middle of those years, so that later dates follow on. Two-digit years
    form one run, which is broken where most years are unused, and which ends in the near future
    at the latest.
    """
    this_year = date.today().year
    if not short_years:
        return median_low(full_years or [this_year]) - 50
    limit = this_year + _MAX_YEARS_AHEAD
    years = sorted({limit - (limit - year) % 100 for year in short_years})
    runs = zip([years[0], *(year - 100 for year in years[1:])], [years[-1], *years], strict=False)
    first, last = min(runs, key=lambda run: (run[1] - run[0], abs(run[1] - this_year)))
    return (first + last + 1) // 2 - 50


def may_start_with_year(cells: Collection[str]) -> bool:
    """Say whether dates such as `24-03-15` lie closer together if the year is their first part."""
    matches = [re.match(r"(\d\d)[-/.]\d\d[-/.]([0-2]\d|3[01])\b", cell) for cell in cells]
    if not (parts := [(int(m[1]), int(m[2])) for m in matches if m]) or len(parts) < len(cells):
        return False
    first, last = (max(part) - min(part) for part in zip(*parts, strict=True))
    return first < last and len({part[1] for part in parts}) > 2 * len({part[0] for part in parts})
