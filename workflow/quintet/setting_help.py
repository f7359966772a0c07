"""Describe the settings, for the command's help and the manual."""

from dataclasses import fields
from functools import cache
from typing import Any

from pydantic import TypeAdapter

from quintet.settings import Settings

_FIT_TOPIC = "The target `fit`"
_ALSO_FOR_FIT = (
    "seed",
    "memory_limit_mb",
    "metric",
    "methods",
    "positive",
    "fit_threshold",
)
_TOPICS = {  # by their first keys
    "results": "Data",
    "pools": "Training",
    "size": "Selection and evaluation",
    "time_budget": _FIT_TOPIC,
    "sweep": "Further studies",
}


@cache
def config_schema() -> dict[str, Any]:
    """The JSON schema of a config."""
    return TypeAdapter(Settings).json_schema()


def meaning(key: str) -> str:
    return " ".join(config_schema()["properties"][key]["description"].split())


def choices(key: str) -> list[str]:
    """The values that a key or its items may have, if they are a fixed few."""
    rules = config_schema()["properties"][key]
    rules = rules.get("anyOf", [rules])[0]
    return list(rules.get("items", rules).get("enum", []))


def topics() -> dict[str, list[str]]:
    """The keys, in the groups in which the manual and the command's help show them."""
    found: dict[str, list[str]] = {}
    for setting in fields(Settings):
        if setting.name in _TOPICS:
            keys = found[_TOPICS[setting.name]] = []
        keys.append(setting.name)
    return found


def keys_of(target: str) -> list[str]:
    """The keys that can affect a "fit", or a "study"."""
    found = topics()
    if target == "study":
        return [key for topic, keys in found.items() if topic != _FIT_TOPIC for key in keys]
    of_data = [key for key in found["Data"] if key not in ("predictions", "costs")]
    return [*of_data, *_ALSO_FOR_FIT, *found[_FIT_TOPIC]]
