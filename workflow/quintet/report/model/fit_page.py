"""A fitted model's `report.html`, the summary that ends its run, and the one in a notebook."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from quintet import csv_io, disk
from quintet.data.checks.screening import TableFindings
from quintet.data.columns.words import label_position
from quintet.data.splits.roles import Splits
from quintet.data.summary import TableSummary
from quintet.ensemble.combination import Decision, Prediction, decide
from quintet.ensemble.labelled_predictions import LabelledPredictions
from quintet.ensemble.metrics import METRICS
from quintet.learners.predictions import ENSEMBLE, PredictionFile
from quintet.model.card import Card
from quintet.report.model import answers, charts, tables, warnings, words
from quintet.report.model.latency_chart import latency_charts
from quintet.report.phrases import counted, not_compiled
from quintet.report.tables import Columns, formatted, page, paragraphs

SUMMARY_LINES = 18  # a terminal has 24, and the paths and the next command follow
_CALLS = {
    "From a shell": "quintet predict . new.csv --probabilities --reasons 3 -o predictions.csv\n"
    "quintet check . new.csv",
    "From Python": 'import pandas as pd\nimport quintet\n\nmodel, rows = quintet.load("."), '
    'pd.read_csv("new.csv")\nprint(model.predict(rows), model.predict_proba(rows), '
    "model.reasons(rows))",
}


def _held_out(
    card: Card, decision: Decision, folds: disk.StrPath, predictions: disk.StrPath
) -> tuple[LabelledPredictions, dict[str, np.ndarray]]:
    """The stored cross-fitted predictions, and each member's labels under the model's rule."""
    splits, file = Splits.load(folds), PredictionFile(predictions)
    rows = np.concatenate([file.rows(fold) for fold in file.folds])
    (said,) = np.hstack([file.labels(fold, [ENSEMBLE]) for fold in file.folds])
    prediction = Prediction(said, file.all_probabilities(ENSEMBLE))
    positive = label_position(card.positive, splits.classes) if card.positive else None
    found = LabelledPredictions(
        splits.truth[rows], prediction, splits.classes, positive, splits.weights_of(rows)
    )
    return found, {n: decide(file.all_probabilities(n), decision).labels for n in card.weights}


def _reading(about: TableSummary) -> list[str]:
    rows, gaps = counted(about.rows, "labelled row"), counted(about.missing, "empty cell")
    size = f"It has {rows}, and {gaps}."
    size += f" {counted(about.unlabelled, 'row')} had no label." if about.unlabelled else ""
    size += f" Left out: {', '.join(about.ignored)}." if about.ignored else ""
    file = about.source.partition("?")[0].rpartition("/")[2]  # the page goes with the model
    return [f"The file is {file}: {'; '.join(about.read_as)}.", size]


def _estimates(card: Card) -> pd.DataFrame:
    table = pd.DataFrame(
        [{"metric": name, **dict(scores)} for name, scores in card.estimate.items()]
    )
    return table if len(card.weights) > 1 else table.drop(columns="single")


def model_page(card: Card, decision: Decision, paths: Mapping[str, str]) -> tuple[str, str]:
    """The page and the summary of a fit, from the files that it left."""
    held_out = _held_out(card, decision, paths["folds"], paths["predictions"])
    leaderboard, importance = (csv_io.read_csv(paths[key]) for key in ("leaderboard", "importance"))
    effects = csv_io.read_csv(paths["effects"])
    return fit_page(
        card, *held_out, leaderboard, TableSummary.load(paths["about"]), importance, effects
    )


def fit_page(
    card: Card,
    found: LabelledPredictions,
    labels: Mapping[str, np.ndarray],
    leaderboard: pd.DataFrame,
    about: TableFindings,
    importance: pd.DataFrame | None = None,
    effects: pd.DataFrame | None = None,
) -> tuple[str, str]:
    """`labels` are the members' own held-out answers, and `about` says how the table was read."""
    first, caveats = (
        warnings.first_of_all(card, about),
        warnings.caveats(card, found, about, importance),
    )
    opening, serving = [*words.how_good(card, found), words.built(card)], words.serving(card)
    estimates, columns = _estimates(card), {}
    if importance is not None and effects is not None:
        columns = {
            "importance": tables.importance(importance),
            "importance_bars": charts.importance_bars(importance),
            "effects": charts.effect_charts(effects, card.table_schema),
        }
    html = page(
        "model",
        title=f"The model of {card.dataset}",
        headline=answers.headline(estimates, card, found),
        caveats=[*first, *caveats],
        opening=opening,
        scores=tables.scores(estimates, card.metric),
        tested=words.how_tested(card),
        members=tables.members(card, found, labels),
        leaderboard=tables.leaderboard(leaderboard, card),
        serving=serving,
        latency_charts=latency_charts(card, leaderboard),
        metric=METRICS[card.metric].label,
        calls=_CALLS,
        reading=_reading(about) if isinstance(about, TableSummary) else [],
        features=tables.features(card),
        **answers.results(found, card),
        **columns,
    )
    notes = [*first, *[words.of_group(card)] * card.group_guessed, *caveats, *not_compiled(card)]
    return html, fit_summary(notes, words.against_baseline(card, found))


def fit_summary(caveats: list[str], verdict: list[str]) -> str:
    """Write the warnings and then the verdict, leaving to the page those that overfill a screen."""
    for shown in range(len(caveats), -1, -1):
        lines = [f"Warning: {text}" for text in caveats[:shown]]
        if rest := len(caveats) - shown:
            lines.append(f"The report has {counted(rest, 'more warning')}.")
        summary = paragraphs([*lines, " ".join(verdict)])
        if summary.count("\n") <= SUMMARY_LINES or shown == 1:
            break
    return summary


def fit_notebook(card: Card, found: LabelledPredictions, about: TableFindings) -> str:
    return page(
        "notebook",
        opening=[*words.how_good(card, found), words.built(card)],
        tables=[tables.scores(_estimates(card), card.metric)],
        caveats=[*warnings.first_of_all(card, about), *warnings.caveats(card, found, about, None)],
    )


def selector_notebook(members: str, combiner: str, metric: str, board: pd.DataFrame | None) -> str:
    columns: Columns = {"learner": ("Learner", "{}"), "weight": ("Weight", "{:.0%}")}
    columns |= {"score": (tables.metric_heading(metric), METRICS[metric].shown)}
    columns |= {"fit_seconds": ("Fit, seconds", "{:.3f}")}
    note = "These are the rows that chose the members, so the top scores are a little too good."
    shown = (
        [] if board is None else [formatted("Leaderboard", board, columns, note, len(board) > 12)]
    )
    return page(
        "notebook", opening=[f"The ensemble is {members}, under `{combiner}`."], tables=shown
    )
