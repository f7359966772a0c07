"""Numbers as people write them: `1,234.5`, `1.234,5`, `$5`, `(2)`, `12%`, `$5.7M`, `7 kg`."""

import re
import unicodedata
from collections import Counter
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_CURRENCY = (
    r"(?:R|US|A|C|HK|NZ)\$|[$€£¥₹₩₽₺₪₫฿₦₱]"
    r"|^(?:USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN|Rs\.?) | (?:USD|EUR|GBP|CHF|kr|zł)$"
)
_MEASURE = (
    r"(?:kg|mg|lbs?|oz|km|cm|ft|ml|°[CF]?|kWh?|b?hp|cc|CC|mph|mpg|km/h|sq ?ft|m²|[KMGT]B|mmHg|bpm"
    r"|kcal|mg/d[lL]| (?:g|m|mm|l|L|in|mi))$"
)
_UNIT = f"%|{_CURRENCY}|{_MEASURE}"
_SCALES = {"k": 1e3, "m": 1e6, "mm": 1e6, "mn": 1e6, "b": 1e9, "bn": 1e9, "t": 1e12, "tn": 1e12}
_SUFFIX = rf"(?i)(\d) ?({'|'.join(_SCALES)})\b"
# Without a currency, `5m` may be metres and `2B` a flat.
_SURELY_SCALED = _CURRENCY + r"|\d ?([kKM]|[bB]n)$|[.,]\d+ ?B$"
_SPACES = " \u00a0\u202f'’"
_AROUND_DIGITS = f"{_SPACES}()+-−∞"
_FULL_WIDTH = "[０-９]"
_TO_FLOATS = pc.CastOptions(pa.float64())
_GROUPS = {".": f"[{_SPACES},]", ",": f"[{_SPACES}.]"}
_PATTERNS = {
    mark: re.compile(
        rf"(?i)^[+-]?(((\d+|[1-9]\d{{0,2}}({group}\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)"
        r"(e[+-]?\d+)?|inf|infinity)$"
    )
    for mark, group in _GROUPS.items()
}


def may_be_number(cell: str, mark: str) -> bool:
    """A quick test of one cell, which every number under that decimal mark passes."""
    cell = unicodedata.normalize("NFKC", cell) if re.search(_FULL_WIDTH, cell) else cell
    digits = re.sub(_SUFFIX, r"\1", re.sub(_UNIT, "", cell)).strip(_AROUND_DIGITS)
    return not digits or bool(_PATTERNS[mark].match(digits))


def contains(text: pa.Array, part: str) -> bool:
    return bool(pc.match_substring(text, part).true_count)


def may_contain(text: pa.Array, mark: str) -> bool:
    """A quick test on the array's bytes, which include those of its null cells."""
    return mark.encode() in text.buffers()[2].to_pybytes()


def _floats(text: pa.Array, mark: str) -> np.ndarray:
    text = pc.replace_substring(text, ",", ".") if mark == "," else text
    return np.asarray(pc.call_function("cast", [text], _TO_FLOATS).to_numpy(zero_copy_only=False))


def units(text: pa.Array) -> Counter[str]:
    """How many cells have each currency, unit of measure or percent sign."""
    others = text.buffers()[2].to_pybytes().translate(None, b"0123456789.,-+")
    if not others.translate(None, b"eENAna?"):  # a quick test: just exponents and gaps
        return Counter()
    found = pc.struct_field(pc.extract_regex(text, f"(?P<unit>{_UNIT})"), 0).drop_null()
    counts = pc.value_counts(pc.ascii_trim_whitespace(found)).to_pylist()
    return Counter({one["values"]: one["counts"] for one in counts})


def _bare(text: pa.Array) -> pa.Array:
    """Without the unit, and with every spelling of minus as a leading dash."""
    if len(found := units(text)) == 1:  # mixed units are not one scale
        unit = re.escape(next(iter(found)))
        text = pc.replace_substring_regex(text, f"[{_SPACES}]?{unit}[{_SPACES}]?", "")
    text = pc.replace_substring(pc.replace_substring(text, "−", "-"), "∞", "inf")
    return pc.replace_substring_regex(text, r"^\((.*)\)$|^(.*\d)-$", r"-\1\2")


def _unscaled(text: pa.Array) -> tuple[pa.Array, np.ndarray]:
    """Without suffixes such as `M`, and what each cell is then to be multiplied by."""
    scaled = pc.if_else(pc.match_substring_regex(text, _SURELY_SCALED), text, None)
    found = pc.extract_regex(scaled, rf"(?i)\d ?(?P<suffix>{'|'.join(_SCALES)})\b")
    places = pc.index_in(pc.ascii_lower(pc.struct_field(found, 0)), pa.array(list(_SCALES)))
    factors = np.array([*_SCALES.values(), 1])[places.fill_null(-1)]
    return pc.coalesce(pc.replace_substring_regex(scaled, _SUFFIX, r"\1"), text), factors


def to_numbers(text: pa.Array, mark: str) -> np.ndarray:
    """The cells as numbers under one decimal mark; NaN where a cell is null or no such number."""
    if mark == "." or not contains(text, "."):
        with suppress(pa.ArrowInvalid):
            return _floats(text, mark)
    if pc.any(wide := pc.match_substring_regex(text, _FULL_WIDTH)).as_py():
        text = pc.if_else(wide, pc.utf8_normalize(text, "NFKC"), text)
    per, times = 1, np.ones(1)
    if pc.any(pc.match_substring_regex(text, _SUFFIX)).as_py():
        text, times = _unscaled(text)
    if pc.any(pc.match_substring_regex(text, f"{_UNIT}|[−(∞]|-$")).as_py():
        per = pc.if_else(pc.match_substring(text, "%"), 100, 1).to_numpy(zero_copy_only=False)
        text = _bare(text)
    valid = pc.if_else(pc.match_substring_regex(text, _PATTERNS[mark].pattern), text, None)
    return _floats(pc.replace_substring_regex(valid, _GROUPS[mark], ""), mark) * times / per
