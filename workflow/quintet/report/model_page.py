"""A model's own `report.html`, and the same page for labelled rows."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from quintet import store
from quintet.data.columns.words import label_position
from quintet.data.splits.roles import Splits
from quintet.ensemble.combination import Prediction
from quintet.ensemble.diagnosis import Diagnosis
from quintet.ensemble.metrics import METRICS
from quintet.learners.predictions import ENSEMBLE, PredictionFile
from quintet.model.evaluate import Evaluation
from quintet.report import model_tables as tables
from quintet.report import model_words as words
from quintet.report.charts import charts
from quintet.report.latency_chart import latency_charts
from quintet.report.phrases import counted
from quintet.report.tables import page, paragraphs

_MOST_WITH_COUNTS, _MOST_IN_PICTURE = 10, 100  # classes of a confusion matrix
_MOST_BARS = 15


def _results(found: Diagnosis, card: Mapping[str, Any]) -> dict[str, Any]:
    """What the page shows of any labelled rows."""
    count, cut = len(found.classes), card.get("threshold")
    shares = found.confusion / found.confusion.sum(axis=1, keepdims=True).clip(1)
    cut = 0.5 if cut is None and count == 2 else cut
    threshold, by_cut = "The model answers the class that it finds likeliest.", None
    if cut is not None and found.positive is not None:
        name = found.classes[found.positive]
        threshold = f"The model answers '{name}' from a probability of {cut:.3g}."
        threshold += " That scored best on held-out rows." if card.get("threshold") else ""
        by_cut = tables.thresholds(found, cut)
    return {
        "classes": found.classes,
        "counts": found.confusion.tolist() if count <= _MOST_WITH_COUNTS else None,
        "shares": shares.round(3).tolist() if count <= _MOST_IN_PICTURE else None,
        "mistakes": tables.mistakes(found) if count > _MOST_WITH_COUNTS else None,
        "per_class": tables.per_class(found),
        "charts": charts(found),
        "threshold": threshold,
        "thresholds": by_cut,
    }


def _held_out(
    card: Mapping[str, Any], folds: store.StrPath, predictions: store.StrPath
) -> tuple[Diagnosis, dict[str, np.ndarray]]:
    """The stored cross-fitted predictions, and each member's own labels."""
    splits, file, names = Splits.load(folds), PredictionFile(predictions), list(card["weights"])
    truth = np.concatenate([splits.truth[file.rows(fold)] for fold in file.folds])
    said, *members = np.hstack([file.labels(fold, [ENSEMBLE, *names]) for fold in file.folds])
    probabilities = file.all_probabilities(ENSEMBLE)
    positive = label_position(card["positive"], splits.classes) if card["positive"] else None
    found = Diagnosis(truth, Prediction(said, probabilities), splits.classes, positive)
    return found, dict(zip(names, members, strict=True))


def _bars(importance: pd.DataFrame) -> list[tuple[str, float, str]]:
    """Name, length in percent and figure of each column that matters most."""
    top = importance[importance["importance"] > 0][:_MOST_BARS]
    rows = zip(top["column"], top["importance"], strict=True)
    return [(name, 100 * worth / top["importance"].max(), f"{worth:.4f}") for name, worth in rows]


def _reading(about: Mapping[str, Any]) -> list[str]:
    rows, gaps = counted(about["rows"], "labelled row"), counted(about["missing"], "empty cell")
    size = f"It has {rows}, and {gaps}."
    size += f" {counted(about['unlabelled'], 'row')} had no label." if about["unlabelled"] else ""
    size += f" Left out: {', '.join(about['ignored'])}." if about["ignored"] else ""
    file = about["source"].partition("?")[0].rpartition("/")[2]  # the page goes with the model
    return [f"The file is {file}: {'; '.join(about['read_as'])}.", size]


def model_page(name: str, card: Mapping[str, Any], paths: Mapping[str, str]) -> tuple[str, str]:
    """The page and the summary of a fit, from the files that it left."""
    about = store.read_json(paths["about"])
    found, labels = _held_out(card, paths["folds"], paths["predictions"])
    leaderboard, importance = (store.read_csv(paths[key]) for key in ("leaderboard", "importance"))
    return fit_page(name, card, found, labels, leaderboard, about, importance)


def fit_page(
    name: str,
    card: Mapping[str, Any],
    found: Diagnosis,
    labels: Mapping[str, np.ndarray],
    leaderboard: pd.DataFrame,
    about: Mapping[str, Any],
    importance: pd.DataFrame | None = None,
) -> tuple[str, str]:
    """`labels` are the members' own held-out answers, and `about` says how the table was read."""
    first, opening = words.first_of_all(card, about), [words.built(card), *words.how_good(card)]
    serving, caveats = words.serving(card), words.caveats(card, found, about, importance)
    estimates = pd.DataFrame(card["estimate"], dtype=float).T.reset_index(names="metric")
    html = page(
        "model",
        title=f"The model of {name}",
        first=first,
        opening=opening,
        caveats=caveats,
        tested=words.how_tested(card),
        scores=tables.scores(estimates),
        serving=serving,
        latency_charts=latency_charts(card, leaderboard),
        leaderboard=tables.leaderboard(leaderboard, card["metric"]),
        members=tables.members(card, found, labels),
        metric=METRICS[card["metric"]].label,
        bars=None if importance is None else _bars(importance),
        importance=None if importance is None else tables.importance(importance),
        reading=_reading(about) if "source" in about else [],
        features=tables.features(card),
        **_results(found, card),
    )
    warnings = (f"Warning: {caveat}" for caveat in caveats)
    return html, paragraphs([*first, *opening, *serving, *warnings])


def evaluation_page(source: str, card: Mapping[str, Any], result: Evaluation) -> str:
    rows = counted(len(result.diagnosis.truth), "labelled row")
    return page(
        "model",
        title=f"The model of {card.get('dataset', 'a table')} on labelled rows",
        opening=[
            f"These are the model's predictions of '{card['target']}' for {rows} of {source}.",
            *words.of_evaluation(result.scores, result.seen),
        ],
        caveats=result.notes,
        scores=tables.scores(result.scores),
        **_results(result.diagnosis, card),
    )


def evaluation_text(result: Evaluation) -> str:
    found, scores = result.diagnosis, result.scores
    shown = [tables.scores(scores), tables.per_class(found), tables.mistakes(found)]
    heading = [counted(len(found.truth), "labelled row"), *words.of_evaluation(scores, result.seen)]
    return "\n\n".join([paragraphs(heading).strip(), *(one.as_text() for one in shown if one.rows)])
