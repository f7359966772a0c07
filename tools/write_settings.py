"""Write the schemas of the config and of a model's card, and their tables of keys."""

import json
import re
from collections import defaultdict
from typing import Any

import yaml

from quintet.home import HOME
from quintet.model.card import Card
from quintet.setting_help import choices, config_schema, setting_description, topics
from quintet.settings import Settings

_HEADER = "| Key | Default | Meaning |\n"


def _as_yaml(value: Any) -> str:
    return yaml.safe_dump([value], default_flow_style=True, width=1000).strip()[1:-1]


def _shown(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"`{key}: {_as_yaml(item)}`" for key, item in value.items())
    return "" if value in (None, []) else f"`{_as_yaml(value)}`"


def _row(key: str) -> str:
    known = ", ".join(f"`{choice}`" for choice in choices(key))
    text = setting_description(key) + (f" Choose from {known}." if known else "")
    return f"| `{key}` | {_shown(Settings().as_config()[key])} | {text} |\n"


def _card_files() -> dict[str, str]:
    schema, alike = Card.model_json_schema(mode="serialization"), defaultdict(list)
    for key, rules in schema["properties"].items():
        alike[rules["description"]].append(f"`{key}`")
    rows = "".join(f"| {', '.join(keys)} | {text} |\n" for text, keys in alike.items())
    page = (HOME / "docs/model.md").read_text("utf-8")
    page = re.sub(r"(\| Key \| Holds \|\n)(\|.*\n)*", lambda m: f"{m[1]}|---|---|\n{rows}", page)
    text = json.dumps(schema, indent=1).replace("NaN", "null") + "\n"
    return {"docs/model.md": page, "workflow/schemas/card.schema.json": text}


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
    config = {"config/README.md": page, "workflow/schemas/config.schema.yaml": note + rules}
    return config | _card_files()


if __name__ == "__main__":
    for path, text in generated().items():
        (HOME / path).write_text(text, "utf-8")
