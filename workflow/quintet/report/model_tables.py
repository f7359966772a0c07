"""The tables of a model's page and of `quintet evaluate`."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from quintet.data.checks.privacy import RARE
from quintet.ensemble.diagnosis import Diagnosis, cover
from quintet.ensemble.metrics import METRICS
from quintet.report.tables import Columns, Table, formatted

_SHARE = "{:.1%}"
_MOST_SHOWN = 12  # rows of a long table before it is folded


def scores(table: pd.DataFrame) -> Table:
    """`table` has a row per `metric`, and the columns of a card's estimate or of an evaluation."""
    headings = {"value": "Model", "low": "From", "high": "To", "single": "Best single learner"}
    headings |= {"commonest": "Commonest class", "expected": "Expected"}
    used = [key for key in headings if key in table and table[key].notna().any()]
    rows = [
        [
            f"{metric.label[0].upper()}{metric.label[1:]}{'' if metric.higher_is_better else ' ↓'}",
            *("" if pd.isna(row[key]) else metric.shown(row[key]) for key in used),
        ]
        for row in table.to_dict("records")
        for metric in [METRICS[row["metric"]]]
    ]
    header, numeric = ["Score", *map(headings.__getitem__, used)], [False, *[True] * len(used)]
    note = "From and To are the ends of a 95% interval. ↓ means that lower is better."
    note += " Expected is what the model's card says." if "expected" in used else ""
    return Table("Scores", header, rows, numeric, note)


def per_class(found: Diagnosis) -> Table:
    columns: Columns = {"class": ("Class", "{}"), "rows": ("Rows", "{:,}")}
    columns |= {"recall": ("Found", _SHARE), "precision": ("Right when said", _SHARE)}
    columns |= {"f1": ("F1", "{:.3f}"), "roc_auc": ("ROC area", "{:.3f}")}
    columns["average_precision"] = "Average precision", "{:.3f}"
    note = "Found is the recall, and Right when said the precision. F1 is their harmonic mean."
    table = found.per_class
    if many := len(table) > _MOST_SHOWN:
        table, note = table.sort_values("f1"), f"The worst come first. {note}"
    return formatted(f"Each of the {len(table)} classes", table, columns, note, folded=many)


def mistakes(found: Diagnosis) -> Table:
    columns: Columns = {"class": ("True class", "{}"), "answer": ("Answer", "{}")}
    columns |= {"rows": ("Rows", "{:,}"), "share": ("Of the class", _SHARE)}
    return formatted("The commonest mistakes", found.mistakes()[:_MOST_SHOWN], columns)


def thresholds(found: Diagnosis, own: float) -> Table:
    table = found.thresholds(own)
    table["cut"] = [f"{cut:.3g}{' (used)' if cut == own else ''}" for cut in table["cut"]]
    columns: Columns = {"cut": ("From a probability of", "{}"), "flagged": ("Rows flagged", _SHARE)}
    columns |= {"recall": ("Found", _SHARE), "precision": ("Right when said", _SHARE)}
    note = "To use another, apply it to the output of `quintet predict --probabilities`."
    return formatted("What other thresholds would give", table, columns, note)


def members(card: Mapping[str, Any], found: Diagnosis, labels: Mapping[str, Any]) -> Table:
    """`labels` are each member's held-out answers."""
    shares = cover(found.truth, {**labels, "the vote": found.prediction.labels})
    names = list(labels)
    table = pd.DataFrame({"name": names, "weight": [card["weights"][name] for name in names]})
    table["errors"] = [(labels[name] != found.truth).sum() for name in names]
    columns: Columns = {"name": ("Member", "{}"), "weight": ("Weight", "{:.0%}")}
    columns["errors"] = "Errors", "{:,}"
    for other in shares if len(names) > 1 else []:
        table[f"by {other}"] = shares.loc[names, other].mask(shares.index[:-1] == other).to_numpy()
        columns[f"by {other}"] = f"Put right by {other}", "{:.0%}"
    note = "The share of each member's errors that another gets right." if len(names) > 1 else ""
    return formatted("Members", table, columns, note)


def leaderboard(table: pd.DataFrame, metric: str) -> list[Table]:
    """The learners that have a score, and why each of the others is not in the model."""
    shown, label = METRICS[metric].shown, METRICS[metric].label
    columns: Columns = {
        "learner": ("Learner", "{}"),
        "score": (label[0].upper() + label[1:], shown),
        "ensemble_score": ("The model", shown),
        "fit_seconds": ("Fit, seconds", "{:.2f}"),
        "one_row_ms": ("One row, ms", "{:,.2f}"),
        "predict_us_per_row": ("Batch, µs a row", "{:,.1f}"),
    }
    note = (
        "Learners that left early were tested on fewer rows, so beside each stands the model's "
        "score on the same ones. Times are of one processor core, and from raw columns on."
    )
    others = table[table["status"] != "member"].fillna({"reason": ""})
    others = others.replace({"reason": {"": "it added too little"}})
    why: Columns = {"learner": ("Learner", "{}"), "reason": ("Reason", "{}")}
    return [
        formatted("Leaderboard", table.dropna(subset="fit_seconds"), columns, note),
        formatted(f"Why {len(others)} are not in the model", others, why, folded=True),
    ]


def importance(table: pd.DataFrame) -> Table:
    columns: Columns = {"column": ("Column", "{}"), "importance": ("Worse by", "{:z.4f}")}
    columns["spread"] = "Spread over shuffles", "{:.4f}"
    note = "A column without a figure was not reached within the time budget."
    note = note if table["importance"].isna().any() else ""
    return formatted(f"All {len(table):,} columns", table, columns, note, folded=True)


def features(card: Mapping[str, Any]) -> Table:
    kinds = {"numeric": "numbers", "date": "dates", "time": "times of day or durations"}
    kinds["text"] = "free text, by the words and runs of letters that five rows share"

    def read_as(kind: Any) -> str:
        if isinstance(kind, str):
            return kinds[kind]
        values = [word[:30] for word in kind if word != RARE]
        rare = ", and one for all that under five rows share" if RARE in kind else ""
        return f"{len(values):,} categories, such as {', '.join(values[:3])}{rare}"

    read = {name: read_as(kind) for name, kind in card["features"].items()}
    read |= dict.fromkeys(card["empty_features"], "empty, so not used")
    read |= dict.fromkeys(card["identifiers"], "identifies rows, so left out")
    table = pd.DataFrame({"column": list(read), "kind": list(read.values())})
    columns: Columns = {"column": ("Column", "{}"), "kind": ("Read as", "{}")}
    return formatted("The columns", table, columns, folded=len(table) > _MOST_SHOWN)
