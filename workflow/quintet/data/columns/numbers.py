"""Parse numbers as people write them: `1,234.5`, `1.234,5`, `$5`, `(2)`, `12%`, `$5.7M`, `7 kg`."""

import re
import unicodedata
from typing import Literal, NamedTuple

DecimalMark = Literal["point", "comma"]
_CURRENCY = (
    r"(?:R|US|A|C|HK|NZ)\$|[$€£¥₹₩₽₺₪₫฿₦₱]"
    r"|^(?:USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN|Rs\.?) | (?:USD|EUR|GBP|CHF|kr|zł)$"
)
_PHYSICAL_UNIT = (
    r"(?:kg|mg|lbs?|oz|km|cm|ft|ml|°[CF]?|kWh?|b?hp|cc|CC|mph|mpg|km/h|sq ?ft|m²|[KMGT]B|mmHg|bpm"
    r"|kcal|mg/d[lL]| (?:g|m|mm|l|L|in|mi))$"
)
_UNIT = re.compile(f"%|{_CURRENCY}|{_PHYSICAL_UNIT}")
_SCALES = {"k": 1e3, "m": 1e6, "mm": 1e6, "mn": 1e6, "b": 1e9, "bn": 1e9, "t": 1e12, "tn": 1e12}
_SUFFIX = re.compile(rf"(?i)(?<=\d) ?({'|'.join(_SCALES)})\b")
# Without a currency, `5m` may be metres and `2B` a flat.
_SURELY_SCALED = re.compile(_CURRENCY + r"|\d ?([kKM]|[bB]n)$|[.,]\d+ ?B$")
_SPACES = " \u00a0\u202f'’"
_DIGITS_ALONE = re.compile(r"-?[0-9.,]+")
_FULL_WIDTH = re.compile("[０-９]")
_NEGATIVE = re.compile(r"^\((.*)\)$|^(.*\d)-$")
_MAX_CELL_LENGTH = 64  # by judgement, to bound the time spent searching a cell for a unit


class _Notation:
    """One decimal mark, with the separators of thousands that go with it."""

    def __init__(self, mark: str, separators: str) -> None:
        self._plain = str.maketrans(mark, ".", separators)
        self._pattern = re.compile(
            rf"(?i)[+-]?(((\d+|[1-9]\d{{0,2}}([{separators}]\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)"
            r"(e[+-]?\d+)?|inf|infinity)"
        )

    def value(self, digits: str) -> float | None:
        return float(digits.translate(self._plain)) if self._pattern.fullmatch(digits) else None


_POINT, _COMMA = _Notation(".", f"{_SPACES},"), _Notation(",", f"{_SPACES}.")


class WrittenNumber(NamedTuple):
    """A cell's value under each decimal mark, which is None where that mark does not fit it."""

    point: float | None
    comma: float | None
    unit: str = ""


def parse_number(cell: str) -> WrittenNumber:
    """Find the numbers that a cell could mean. A percentage is a fraction."""
    if _DIGITS_ALONE.fullmatch(cell):
        return WrittenNumber(_POINT.value(cell), _COMMA.value(cell))
    if len(cell) > _MAX_CELL_LENGTH:
        return WrittenNumber(None, None)
    cell = unicodedata.normalize("NFKC", cell) if _FULL_WIDTH.search(cell) else cell
    factor, unit = 1.0, ""
    if (suffix := _SUFFIX.search(cell)) and _SURELY_SCALED.search(cell):
        factor, cell = _SCALES[suffix[1].casefold()], cell[: suffix.start()] + cell[suffix.end() :]
    if match := _UNIT.search(cell):
        unit = match[0].strip()
        cell = cell[: match.start()].rstrip(_SPACES) + cell[match.end() :].lstrip(_SPACES)
    digits = _NEGATIVE.sub(r"-\1\2", cell.replace("−", "-").replace("∞", "inf"))
    point, comma = (
        value and value * factor / (100 if unit == "%" else 1)
        for value in (_POINT.value(digits), _COMMA.value(digits))
    )
    return WrittenNumber(point, comma, unit)
