"""Define the types of settings, which also accept a value as a command line spells it."""

import re
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
)


def _bool_to_text(value: Any) -> Any:
    """Turn a boolean back into text, since YAML takes a name such as `true` for one."""
    return str(value) if isinstance(value, bool) else value


def _parse_list(value: Any) -> Any:
    """Split text at its commas, which is how a command line gives a list."""
    if isinstance(value, str | int | float):
        return [item.strip() for item in str(value).split(",") if item.strip()]
    return list(map(_bool_to_text, value)) if isinstance(value, list) else value


def _parse_optional(value: Any) -> Any:
    return None if value in ("null", "None", "") else _bool_to_text(value)


def _to_int_if_whole(number: float) -> float:
    """Make 600 the same setting in a file as on a command line, so that nothing runs again."""
    return int(number) if number.is_integer() else number


def _parse_exponent(value: Any) -> Any:
    return float(value) if re.fullmatch(r"[\d.]+[eE]\+?\d+", str(value)) else value


def _parse_mapping(value: Any, separator: str, value_pattern: str, example: str) -> Any:
    """Parse a mapping that a command line gives as text. A key may hold separators and commas."""
    if isinstance(value, dict):
        return {str(key): item for key, item in value.items()}
    if not isinstance(value, str):
        return value
    pair_pattern = rf"\s*(.+?)\s*{separator}\s*({value_pattern})\s*(?:,|$)"
    if not re.fullmatch(f"(?>{pair_pattern})*", value):
        raise ValueError(f"must be written like {example}")
    pairs = re.findall(pair_pattern, value)
    _require_distinct(tuple(key for key, _ in pairs))
    return dict(pairs)


def _parse_costs(value: Any) -> Any:
    return _parse_mapping(value, "=", r"[-+\d.eE]+", "yes=10,no=1")


def _parse_directions(value: Any) -> Any:
    if isinstance(value, dict):  # scikit-learn's users write 1 and -1
        value = {key: {"1": "+", "-1": "-"}.get(str(sign), sign) for key, sign in value.items()}
    return _parse_mapping(value, ":", "[+-]", "age:+,price:-")


def _parse_percent(value: Any) -> Any:
    if isinstance(value, str) and re.fullmatch(r"[\d.]+ ?%", value):
        return float(f"{value[:-1].strip()}e-2")
    return value


def _require_distinct(values: tuple[Any, ...]) -> tuple[Any, ...]:
    if len(set(values)) < len(values):
        raise ValueError("has a value twice")
    return values


def _check_folder_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}", name):
        raise ValueError("becomes a folder, so use only letters, digits and . _ - in it")
    return name


def _check_method_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z][\w-]{0,39}", name):
        raise ValueError("must be a short name of letters, digits, _ and -")
    return name


def _check_folder_path(path: str) -> str:
    if not path or set("{}\n") & set(path):
        raise ValueError("must be a folder without braces in its name")
    return path


Item = TypeVar("Item")
CommaList = Annotated[tuple[Item, ...], BeforeValidator(_parse_list)]
Distinct = Annotated[CommaList[Item], AfterValidator(_require_distinct)]
OneOrMore = Annotated[Distinct[Item], Field(min_length=1)]
Maybe = Annotated[Item | None, BeforeValidator(_parse_optional)]
Count = Annotated[int, Field(ge=1)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False), AfterValidator(_to_int_if_whole)]
Share = Annotated[float, Field(ge=0, le=1)]
OpenFraction = Annotated[float, Field(gt=0, lt=1), BeforeValidator(_parse_percent)]
Size = Annotated[int, Field(ge=2, le=101)]
Shortlist = Annotated[int, Field(ge=1, le=100_000)]
DamageRate = Annotated[float, Field(ge=0, le=0.9)]
Classifiers = Annotated[int, Field(ge=3, le=5000)]
Validation = Literal["nested", "pooled", "resubstitution"]
WholeIfPossible = AfterValidator(_to_int_if_whole)
FolderName = Annotated[str, AfterValidator(_check_folder_name)]
FolderPath = Annotated[str, AfterValidator(_check_folder_path)]
MethodName = Annotated[str, AfterValidator(_check_method_name)]
WorkUnits = Annotated[int, Field(ge=1, le=10**15), BeforeValidator(_parse_exponent)]
ClassCosts = Annotated[dict[str, Positive], BeforeValidator(_parse_costs)]
Directions = Annotated[dict[str, Literal["+", "-"]], BeforeValidator(_parse_directions)]
