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
_TOPIC_BY_FIRST_KEY = {
    "results": "Data",
    "pools": "Training",
    "size": "Selection and evaluation",
    "time_budget": _FIT_TOPIC,
    "sweep": "Further studies",
}


@cache
def config_schema() -> dict[str, Any]:
    return TypeAdapter(Settings).json_schema()


def setting_description(key: str) -> str:
    return " ".join(config_schema()["properties"][key]["description"].split())


def choices(key: str) -> list[str]:
    """List the values that a key or its items may have, if they are a fixed few."""
    subschema = config_schema()["properties"][key]
    subschema = subschema.get("anyOf", [subschema])[0]
    return list(subschema.get("items", subschema).get("enum", []))


def topics() -> dict[str, list[str]]:
    """Group the keys as the manual and the command's help show them."""
    keys_by_topic: dict[str, list[str]] = {}
    for setting in fields(Settings):
        if setting.name in _TOPIC_BY_FIRST_KEY:
            keys = keys_by_topic[_TOPIC_BY_FIRST_KEY[setting.name]] = []
        keys.append(setting.name)
    return keys_by_topic


def keys_for(target: str) -> list[str]:
    """List the keys that can affect a "fit", or a "study"."""
    keys_by_topic = topics()
    if target == "study":
        return [key for topic, keys in keys_by_topic.items() if topic != _FIT_TOPIC for key in keys]
    data_keys = [key for key in keys_by_topic["Data"] if key not in ("predictions", "costs")]
    return [*data_keys, *_ALSO_FOR_FIT, *keys_by_topic[_FIT_TOPIC]]
