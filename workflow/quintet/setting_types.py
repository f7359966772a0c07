"""The types of settings, which also accept a value as a command line spells it."""

import re
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
)


def _spelt(value: Any) -> Any:
    """YAML takes a name such as `true` for a boolean."""
    return str(value) if isinstance(value, bool) else value


def _listed(value: Any) -> Any:
    """A command line gives a list as text with commas."""
    if isinstance(value, str | int | float):
        return [item.strip() for item in str(value).split(",") if item.strip()]
    return list(map(_spelt, value)) if isinstance(value, list) else value


def _optional(value: Any) -> Any:
    return None if value in ("null", "None", "") else _spelt(value)


def _whole_if_possible(number: float) -> float:
    """So that 600 is the same setting in a file as on a command line, and nothing runs again."""
    return int(number) if number.is_integer() else number


def _from_exponent(value: Any) -> Any:
    return float(value) if re.fullmatch(r"[\d.]+[eE]\+?\d+", str(value)) else value


def _pairs(value: Any, sign: str, ending: str, example: str) -> Any:
    """A command line gives a mapping as text. A key may hold the `sign`, and commas too."""
    if isinstance(value, dict):
        return {str(key): item for key, item in value.items()}
    if not isinstance(value, str):
        return value
    pair = rf"\s*(.+?)\s*{sign}\s*({ending})\s*(?:,|$)"
    if not re.fullmatch(f"(?>{pair})*", value):
        raise ValueError(f"must be written like {example}")
    found = re.findall(pair, value)
    _distinct(tuple(key for key, _ in found))
    return dict(found)


def _costs(value: Any) -> Any:
    return _pairs(value, "=", r"[-+\d.eE]+", "yes=10,no=1")


def _directions(value: Any) -> Any:
    if isinstance(value, dict):  # scikit-learn's users write 1 and -1
        value = {key: {"1": "+", "-1": "-"}.get(str(one), one) for key, one in value.items()}
    return _pairs(value, ":", "[+-]", "age:+,price:-")


def _from_percent(value: Any) -> Any:
    if isinstance(value, str) and re.fullmatch(r"[\d.]+ ?%", value):
        return float(f"{value[:-1].strip()}e-2")
    return value


def _distinct(values: tuple[Any, ...]) -> tuple[Any, ...]:
    if len(set(values)) < len(values):
        raise ValueError("has a value twice")
    return values


def _folder_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}", name):
        raise ValueError("becomes a folder, so use only letters, digits and . _ - in it")
    return name


def _method_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z][\w-]{0,39}", name):
        raise ValueError("must be a short name of letters, digits, _ and -")
    return name


def _without_braces(path: str) -> str:
    if not path or set("{}\n") & set(path):
        raise ValueError("must be a folder without braces in its name")
    return path


Item = TypeVar("Item")
Several = Annotated[tuple[Item, ...], BeforeValidator(_listed)]
Distinct = Annotated[Several[Item], AfterValidator(_distinct)]
OneOrMore = Annotated[Distinct[Item], Field(min_length=1)]
Maybe = Annotated[Item | None, BeforeValidator(_optional)]
Count = Annotated[int, Field(ge=1)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False), AfterValidator(_whole_if_possible)]
Share = Annotated[float, Field(ge=0, le=1)]
Between = Annotated[float, Field(gt=0, lt=1), BeforeValidator(_from_percent)]
Size = Annotated[int, Field(ge=2, le=101)]
Shortlist = Annotated[int, Field(ge=1, le=100_000)]
Damage = Annotated[float, Field(ge=0, le=0.9)]
Classifiers = Annotated[int, Field(ge=3, le=5000)]
Validation = Literal["nested", "pooled", "resubstitution"]
WholeIfPossible = AfterValidator(_whole_if_possible)
FolderName = Annotated[str, AfterValidator(_folder_name)]
FolderPath = Annotated[str, AfterValidator(_without_braces)]
MethodName = Annotated[str, AfterValidator(_method_name)]
WorkUnits = Annotated[int, Field(ge=1, le=10**15), BeforeValidator(_from_exponent)]
ClassCosts = Annotated[dict[str, Positive], BeforeValidator(_costs)]
Directions = Annotated[dict[str, Literal["+", "-"]], BeforeValidator(_directions)]
