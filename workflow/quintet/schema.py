"""Check settings against the schemas, with messages a person can act on."""

from contextlib import suppress
from copy import deepcopy
from functools import cache
from pathlib import Path
from typing import Any

import yaml
from jsonschema import Draft202012Validator, ValidationError

from quintet.errors import QuintetError, brief, suggest
from quintet.home import HOME
from quintet.settings import Settings


@cache
def schema(name: str) -> dict[str, Any]:
    rules = dict(read_yaml(HOME / "workflow" / "schemas" / f"{name}.schema.yaml"))
    if name == "config":
        _add_defaults(rules, Settings().as_config())
    return rules


def _add_defaults(rules: dict[str, Any], defaults: dict[str, Any]) -> None:
    for key, value in defaults.items():
        rules["properties"][key]["default"] = value
        if isinstance(value, dict):
            _add_defaults(rules["properties"][key], value)


class _Loader(yaml.SafeLoader):
    """Refuses a repeated key, where YAML would silently keep the last."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = [key.value for key, _ in node.value]
        if repeated := [key for i, key in enumerate(keys) if key in keys[:i]]:
            raise yaml.YAMLError(f"'{repeated[0]}' is given twice")
        return super().construct_mapping(node, deep)


def read_yaml(path: Path) -> Any:
    try:
        return yaml.load(path.read_bytes(), _Loader)
    except (OSError, yaml.YAMLError) as error:
        raise QuintetError(f"{path}: cannot be read ({brief(error)}). Correct it.") from None


def completed(value: Any, rules: dict[str, Any]) -> Any:
    """Fill in defaults, and give values the types that a command line cannot express."""
    kinds = rules.get("type", [])
    if isinstance(value, dict) and "properties" in rules:
        known = rules["properties"]
        defaults = {key: deepcopy(r["default"]) for key, r in known.items() if "default" in r}
        return {
            key: completed(item, known.get(key, {})) for key, item in (defaults | value).items()
        }
    if "null" in kinds and value in (None, "null", "None", ""):
        return None
    if "array" in kinds and isinstance(value, str | int | float):
        value = [item.strip() for item in str(value).split(",") if item.strip()]
    if "array" in kinds and isinstance(value, list | tuple):
        return [completed(item, rules.get("items", {})) for item in value]
    if "string" in kinds and isinstance(value, int | float):
        return str(value)
    if isinstance(value, str) and "boolean" in kinds:
        return {"true": True, "false": False}.get(value.lower(), value)
    if isinstance(value, str | float) and ("number" in kinds or "integer" in kinds):
        with suppress(ValueError):
            number = float(value)
            return int(number) if "integer" in kinds and number.is_integer() else number
    return value


def _explained(error: ValidationError) -> str:
    rules: Any = error.schema
    given: Any = error.instance
    if error.validator == "additionalProperties":
        unknown = next(key for key in given if key not in rules["properties"])
        return f"unknown key '{unknown}'. {suggest(unknown, rules['properties'])}"
    if error.validator == "enum":
        choices = [str(choice) for choice in rules["enum"] if choice]
        return f"'{given}' is not known. {suggest(given, choices)}"
    if error.validator in ("pattern", "oneOf"):
        return f"{given!r} is not allowed. {rules['description']}"
    return f"{error.message}."


def validate(value: Any, name: str, where: object) -> None:
    errors = Draft202012Validator(schema(name)).iter_errors(value)
    for error in sorted(errors, key=lambda e: e.validator != "additionalProperties"):
        key = ".".join(str(part) for part in error.absolute_path if not isinstance(part, int))
        raise QuintetError(f"{where}: {f'`{key}`: ' if key else ''}{_explained(error)}")
