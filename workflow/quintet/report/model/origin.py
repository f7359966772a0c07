"""Say when a page was made, and from which file and model."""

from datetime import UTC, datetime

from quintet.model.card import Card
from quintet.model.folder import GRAPH, PICKLE
from quintet.report.phrases import counted

_CHECKSUM_DIGITS = 8  # enough to tell two models apart, as with a commit's short name


def describe_model_file(place: str, card: Card) -> str:
    name = next((name for name in (GRAPH, PICKLE) if name in card.files), None)
    checksum = f", {name} {card.files[name].sha256[:_CHECKSUM_DIGITS]}" if name else ""
    return f"{place} (trained on {counted(card.rows, 'row')}{checksum})"


def describe_origin(source: str, *models: str) -> str:
    noun = "models" if len(models) > 1 else "model"
    now = datetime.now(UTC).strftime("%Y-%m-%d at %H:%M UTC")
    return f"Made on {now}, from the file {source} and the {noun} {' and '.join(models)}."
