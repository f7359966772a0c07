"""Parse times of day and durations as people and programs write them."""

import re

_AMOUNT = r"\d+(?:\.\d+)?"
_SECONDS = {"weeks": 604_800, "days": 86_400, "hours": 3_600, "minutes": 60, "seconds": 1}
_CLOCK_PATTERN = re.compile(
    r"(?i)(?:(?P<days>-?\d+) days?,? \+?|(?P<minus>-))?(?P<hours>\d+):(?P<minutes>[0-5]\d)"
    r"(?::(?P<seconds>[0-5]\d(?:\.\d+)?))?(?: ?(?P<half>[ap])\.?m\.?)?"
)
_UNITS_PATTERN = re.compile(
    rf"(?i)(?P<minus>-)?(?=.*\d)(?P<iso>P)?(?:(?P<weeks>{_AMOUNT}) ?w(?:eeks?)?,? ?)?"
    rf"(?:(?P<days>{_AMOUNT}) ?d(?:ays?)?,? ?)?(?(iso)(?:T|$))"
    rf"(?:(?P<hours>{_AMOUNT}) ?h(?:rs?|ours?)?,? ?)?"
    rf"(?:(?P<minutes>{_AMOUNT}) ?m(?:ins?|inutes?)?,? ?)?"
    rf"(?:(?P<seconds>{_AMOUNT}) ?s(?:ecs?|econds?)?|(?P<milliseconds>{_AMOUNT}) ?ms)?"
)
_ONE_LETTER_UNIT = re.compile(rf"(?i)-?{_AMOUNT} ?[a-z]")


def parse_duration(cell: str) -> float | None:
    """Find the seconds that a cell means. A time of day counts from midnight, as in `1:30`."""
    if not (match := _CLOCK_PATTERN.fullmatch(cell) or _UNITS_PATTERN.fullmatch(cell)):
        return None
    parts = match.groupdict()
    amounts = {unit: float(parts.get(unit) or 0) for unit in _SECONDS}
    if half := parts.get("half"):
        if amounts["hours"] > 12:
            return None
        amounts["hours"] = amounts["hours"] % 12 + 12 * (half in "pP")
    seconds = sum(amounts[unit] * length for unit, length in _SECONDS.items())
    return (seconds + float(parts.get("milliseconds") or 0) / 1000) * (-1 if parts["minus"] else 1)


def are_durations(cells: list[str]) -> bool:
    """Say whether all of a column's cells are times or durations, and can be nothing else.

    Cells such as `5m` and `3D` alone may be metres or codes. Beside `1:02:03`, the cell `59:30`
    may be minutes and seconds.
    """
    if any(parse_duration(cell) is None for cell in cells):
        return False
    clocks = [clock for clock in map(_CLOCK_PATTERN.fullmatch, cells) if clock]
    with_seconds = {bool(clock["seconds"]) for clock in clocks if not clock["half"]}
    return len(with_seconds) < 2 and not all(map(_ONE_LETTER_UNIT.fullmatch, cells))
