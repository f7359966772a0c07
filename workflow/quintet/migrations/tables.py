"""Bring a stored data set or its folds to today's layout."""

from typing import Any

import numpy as np
import pandas as pd

_NON_FEATURE_KEYS = ("target", "group", "time")


def dataset_header(header: dict[str, Any], names: list[str]) -> dict[str, Any]:
    """Give a `schema` to the header of a `data.parquet`, which once listed only kinds."""
    if "schema" in header:
        return header
    kinds = {
        name: {"kind": "category", "categories": c} for name, c in header["categories"].items()
    }
    kinds |= {
        name: {"kind": kind} for kind in ("date", "text") for name in header.get(f"{kind}s", [])
    }
    non_features = {header.get(key) for key in _NON_FEATURE_KEYS}
    features = (name for name in names if name not in non_features and not name.startswith(" "))
    columns = [{"name": name, **kinds.get(name, {"kind": "numeric"})} for name in features]
    return header | {"schema": {"columns": columns}}


def folds_table(table: pd.DataFrame) -> pd.DataFrame:
    """Give each row's roles to a `folds.parquet`, which in format 1 had only its test fold."""
    if "role:0" not in table:
        for fold in np.unique(table["fold"]):
            table[f"role:{fold}"] = 1 + (table["fold"] == fold).astype(np.int8)
        table.attrs["repeats"] = 1
    return table
