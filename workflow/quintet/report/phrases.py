"""Provide the wording that figures and reports share."""

from collections.abc import Mapping

from quintet.errors import quoted_list
from quintet.model.card import Card


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def percent(share: float) -> str:
    """Format a share in whole points, unless that would turn a few into none, or most into all."""
    if 0 < share <= 0.005:
        return "under 1%"
    return "over 99%" if 0.995 <= share < 1 else f"{share:.0%}"


def _format_bytes(size: int) -> str:
    return f"{size / 1e3:.1f} kB" if size < 100_000 else f"{size / 1e6:,.2f} MB"


def serving_costs(card: Card) -> str:
    """State a saved model's latency and its size on disk."""
    latency = card.latency
    assert latency
    sizes = (f"{name} has {_format_bytes(file.bytes)}" for name, file in card.files.items())
    return (
        f"Measured from raw columns to the answer, on one core: {latency.one_row_ms:,g} ms for "
        f"one row, and {latency.per_row_us:,g} µs a row in a batch of 1,000. On disk, "
        f"{' and '.join(sizes)}."
    )


def onnx_warnings(card: Card) -> list[str]:
    if card.onnx.compiled:
        return []
    return [f"There is no model.onnx: {card.onnx.reason}. The Python model is used."]


def unavailable_learner_warnings(reasons: Mapping[str, str]) -> list[str]:
    """Name the learners that could not be loaded, in one sentence for each cause."""
    names_by_reason = {
        reason: [name for name in reasons if reasons[name] == reason] for reason in reasons.values()
    }
    return [
        f"{quoted_list(names)} could not run, as {reason}."
        for reason, names in names_by_reason.items()
    ]


def privacy_warnings(card: Card) -> list[str]:
    if not card.copies_rows:
        return []
    return [
        f"The model holds training rows, in {', '.join(card.copies_rows)}. Give it only to "
        "people who may see the data."
    ]
