"""Bring the card of a model of any format to today's keys."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from quintet import disk, store
from quintet.format_version import FORMAT, format_of

Json = dict[str, Any]
_ASSUMED_ROWS = 1000  # turns an old profile's shares into counts; a round number, by judgement
_FIRST_YEAR = 1977  # earlier formats read two-digit years into the century that starts here
_ZONED_BY_NOTATIONS = {("zone",): True, ("no zone",): False}


def _column_schema(name: str, kind: Any, old: Mapping[str, Any]) -> Json:
    habits, profile = old["habits"], (old.get("profile") or {}).get(name, {})
    column = {"name": name, "kind": kind, "empty": name in old.get("empty_features", [])}
    notations = profile.get("notations", [])
    if isinstance(kind, list):
        stands_for_gaps = "None" in kind and name in old.get("complete_features", [])
        gap = "None" if stands_for_gaps else None
        return column | {"kind": "category", "categories": kind, "gap": gap}
    if kind == "numeric":
        unit = next((notation for notation in notations if notation), "")
        column |= {"unit": unit, "gap_codes": profile.get("gap_codes", [])}
        return column | {"decimal": habits.get("decimal", "point")}
    if kind == "date":
        zoned = _ZONED_BY_NOTATIONS.get(tuple(notations))
        return column | {"order": habits.get("dates"), "zoned": zoned, "first_year": _FIRST_YEAR}
    return column


def _column_profile(old: Mapping[str, Any], rows: int, is_date: bool) -> Json:
    shares, gaps = dict(old.get("shares", {})), round(old["gaps"] * rows)
    rare = shares.pop("(rare)", 0) if old.get("worded", True) else 0.1
    profile = {"rows": rows, "gaps": gaps, "rare": round(rare * (rows - gaps)), "shares": shares}
    if "range" in old:
        signs = [1] if old.get("never_zero") else [-1, 0, 1]
        profile |= {"range": old["range"], "smallest": old["small"], "signs": signs}
        ends = [*old["usual"], *(end * growth for end in old["range"] for growth in (1.5, 1 / 1.5))]
        profile["possible"] = old["usual"] if is_date else [min(ends), max(ends)]
    return profile


def schema_and_profile(old: Mapping[str, Any]) -> Json:
    """Make a card's `table_schema` and `profile` of the keys that stood for them up to format 5."""
    names, rows = old.get("columns") or old["features"], old.get("rows", _ASSUMED_ROWS)
    profiles = (old.get("profile") or {}).items()
    return {
        "table_schema": {
            "columns": [_column_schema(name, old["features"][name], old) for name in names]
        },
        "profile": {n: _column_profile(p, rows, old["features"][n] == "date") for n, p in profiles},
    }


def _upgraded_onnx(card: Mapping[str, Any]) -> Json:
    """Upgrade a card's `onnx` key. A graph of format 2 takes some categories as lower-case text."""
    onnx = dict(
        card.get("onnx") or {"compiled": False, "reason": "the model was saved without one"}
    )
    if "entry" not in onnx:
        return onnx
    lowered = {f"text:{n}": f"lower:{n}" for n, kind in card["features"].items() if kind != "text"}
    inputs = {lowered.get(role, role): name for role, name in onnx["entry"]["inputs"].items()}
    return onnx | {"entry": onnx["entry"] | {"inputs": inputs}}


def _upgraded_held_out(old: Mapping[str, Any]) -> Json:
    """Turn the 201 percentiles of format 5 into cuts, each with the most that it can flag."""
    values = old["percentiles"][::-1]
    steps = [i for i in range(1, len(values)) if values[i] < values[i - 1]]
    cuts = [(values[i - 1] + values[i]) / 2 for i in steps]
    ladder = {"cuts": [(values[0] + 1) / 2, *cuts] if values else []}
    return dict(old) | ladder | {"shares": [i / 200 for i in [0, *steps]] if values else []}


def upgraded_card(card: Mapping[str, Any]) -> Json:
    """Give today's keys to a card, which must have its `format`."""
    if card["format"] == FORMAT:
        return dict(card)
    accuracy = {"accuracy": {"value": card["accuracy"]}} if card["metric"] == "accuracy" else {}
    defaults = {"rule": "fitted" if card.get("threshold") else "likeliest", "estimate": accuracy}
    changed = {"positive": card.get("positive") or None, "onnx": _upgraded_onnx(card)}
    if card.get("held_out"):
        changed["held_out"] = _upgraded_held_out(card["held_out"])
    return defaults | dict(card) | changed | schema_and_profile(card)


def read_card(path: Path) -> Json:
    """Read a model's `card.json`.

    Up to format 2 a card may list no files, and the order of the columns is only in the graph.
    """
    card: Json = store.read_json(path) | {"format": format_of(path)}
    pickle, graph = path.with_name("model.pkl"), path.with_name("model.onnx")
    if card["format"] <= 2 and "files" not in card and pickle.is_file():
        digest = hashlib.sha256(content := pickle.read_bytes()).hexdigest()
        card["files"] = {pickle.name: {"bytes": len(content), "sha256": digest}}
    if "columns" not in card and graph.name in card.get("files", {}) and graph.is_file():
        import onnx

        if disk.sha256(graph) == card["files"][graph.name]["sha256"]:
            card["columns"] = [column.name for column in onnx.load(graph).graph.input]
    return upgraded_card(card)
