"""Check pools and sheets against their schemas, with messages a person can act on."""

from functools import cache
from pathlib import Path
from typing import Any

import yaml
from jsonschema import Draft202012Validator, ValidationError

from quintet.errors import QuintetError, brief, suggest
from quintet.home import HOME


@cache
def schema(name: str) -> dict[str, Any]:
    return dict(read_yaml(HOME / "workflow" / "schemas" / f"{name}.schema.yaml"))


class _UniqueKeyLoader(yaml.CSafeLoader):
    """A YAML loader that refuses a repeated key, where PyYAML would silently keep the last."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = [key.value for key, _ in node.value]
        if repeated := [key for i, key in enumerate(keys) if key in keys[:i]]:
            raise yaml.YAMLError(f"'{repeated[0]}' is given twice")
        return super().construct_mapping(node, deep)


def read_yaml(path: Path) -> Any:
    try:
        return yaml.load(path.read_bytes(), _UniqueKeyLoader)
    except (OSError, yaml.YAMLError) as error:
        raise QuintetError(f"{path}: cannot be read ({brief(error)}). Correct it.") from None


def _error_message(error: ValidationError) -> str:
    subschema: Any = error.schema
    value: Any = error.instance
    if error.validator == "additionalProperties":
        unknown = next(key for key in value if key not in subschema["properties"])
        return f"unknown key '{unknown}'. {suggest(unknown, subschema['properties'])}"
    if error.validator == "enum":
        choices = [str(choice) for choice in subschema["enum"] if choice]
        return f"'{value}' is not known. {suggest(value, choices)}"
    if error.validator in ("pattern", "oneOf"):
        return f"{value!r} is not allowed. {subschema['description']}"
    return f"{error.message}."


def validate(value: Any, name: str, where: object) -> None:
    errors = Draft202012Validator(schema(name)).iter_errors(value)
    for error in sorted(errors, key=lambda e: e.validator != "additionalProperties"):
        key = ".".join(str(part) for part in error.absolute_path if not isinstance(part, int))
        raise QuintetError(f"{where}: {f'`{key}`: ' if key else ''}{_error_message(error)}")
