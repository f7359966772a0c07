"""Write the config's schema and its tables of keys from the model of the settings."""

import re
from typing import Any

import yaml

from quintet.home import HOME
from quintet.settings import Settings, choices, config_schema, meaning, topics

_HEADER = "| Key | Default | Meaning |\n"


def _as_yaml(value: Any) -> str:
    return yaml.safe_dump([value], default_flow_style=True, width=1000).strip()[1:-1]


def _shown(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"`{key}: {_as_yaml(item)}`" for key, item in value.items())
    return "" if value in (None, []) else f"`{_as_yaml(value)}`"


def _row(key: str) -> str:
    known = ", ".join(f"`{choice}`" for choice in choices(key))
    text = meaning(key) + (f" Choose from {known}." if known else "")
    return f"| `{key}` | {_shown(Settings().as_config()[key])} | {text} |\n"


def generated() -> dict[str, str]:
    """Each file's text, by its path in the repository."""
    page = (HOME / "config/README.md").read_text("utf-8")
    rows = ("".join(map(_row, keys)) for keys in topics().values())
    page = re.sub(
        rf"{re.escape(_HEADER)}(\|.*\n)*", lambda _: f"{_HEADER}|---|---|---|\n{next(rows)}", page
    )
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema"} | config_schema()
    rules = yaml.safe_dump(schema, sort_keys=False, default_flow_style=None, width=100)
    note = "# Made from quintet/settings.py by `make settings`.\n"
    return {"config/README.md": page, "workflow/schemas/config.schema.yaml": note + rules}


if __name__ == "__main__":
    for path, text in generated().items():
        (HOME / path).write_text(text, "utf-8")
