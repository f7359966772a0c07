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
