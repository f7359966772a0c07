"""Report which learners each selector chose, how often, and what they cost."""

from collections.abc import Mapping

import pandas as pd

from quintet.ensemble.selectors.registry import SELECTORS
from quintet.report.advice import seconds, timed_work
from quintet.report.display import score_format
from quintet.report.figures.style import label
from quintet.report.phrases import counted, percent
from quintet.report.tables import Columns, Table, formatted
from quintet.report.words import selector_scores
from quintet.settings import Settings
from quintet.study.selection.summary import lead_combiner_rows

# These were chosen by judgement, to fit a page.
_MOST_NAMED = 5  # learners in a sentence or a cell
_MOST_ROWS = 60  # of data sets by selectors, before only the best selector is shown
_SELECTORS_ACROSS = 10


def _shares(folds: pd.DataFrame) -> pd.Series:
    """Compute the share of these folds in which each learner was a member, the greatest first."""
    members = folds["members"].map(lambda names: sorted({*names.split(";")})).explode()
    counts = members.value_counts().sort_index()
    return counts.sort_values(ascending=False, kind="stable") / len(folds)


def _costs(learners: pd.DataFrame) -> pd.Series:
    ran = learners[learners["status"] == "ok"]
    return ran.get("cost", ran["seconds"]).groupby(ran["learner"]).mean()


def _most_chosen(folds: pd.DataFrame, costs: pd.Series) -> str:
    """List the learners that one selector chose most often, each with its share and any cost."""
    if SELECTORS[folds["selector"].iloc[0]].by_row:
        return "the whole pool, from which it picks for each row"
    shares, costs = _shares(folds), costs.dropna()
    named = ", ".join(
        f"{name} ({percent(share)}{f', {seconds(costs[name])}' if name in costs else ''})"
        for name, share in shares[:_MOST_NAMED].items()
    )
    others = len(shares) - _MOST_NAMED
    return f"{named} and {counted(others, 'other')}" if others > 0 else named


def _brackets_note(costs: pd.Series, settings: Settings) -> str:
    time = f", and its mean time to {timed_work(settings)}" if costs.notna().any() else ""
    return f"In brackets is the share of folds in which a learner was a member{time}."


def of_best(tables: Mapping[str, pd.DataFrame], settings: Settings) -> str:
    """Say which learners the best selector chose."""
    best = selector_scores(tables, settings.metric).columns[0]
    rows = lead_combiner_rows(tables["ensembles"], "selector", settings.metric)[0]
    folds, costs = rows[rows["selector"] == best], _costs(tables["learners"])
    note = "" if SELECTORS[best].by_row else f" {_brackets_note(costs, settings)}"
    chosen = _most_chosen(folds, costs)
    return f"Over {counted(len(folds), 'fold')}, {label(best)} chose {chosen}.{note}"


def _by_selector(rows: pd.DataFrame, scores: pd.DataFrame, costs: pd.Series) -> pd.DataFrame:
    """Summarise each selector's choices, with its mean over these data sets, the best first."""
    means = scores.mean().round(12).sort_values(ascending=False, kind="stable")
    groups = dict(iter(rows.groupby("selector")))
    return pd.DataFrame(
        [
            (name, mean, groups[name]["cost"].mean(), _most_chosen(groups[name], costs))
            for name, mean in means.items()
        ],
        columns=["selector", "score", "cost", "chosen"],
    )


def _by_dataset(rows: pd.DataFrame, scores: pd.DataFrame, learners: pd.DataFrame) -> pd.DataFrame:
    costs = {name: _costs(fits) for name, fits in learners.groupby("dataset")}
    return pd.concat(
        _by_selector(folds, scores.loc[[name]], costs[name]).assign(dataset=name)
        for name, folds in rows[rows["selector"].isin(scores)].groupby("dataset", sort=False)
    ).reset_index(drop=True)


def _by_learner(rows: pd.DataFrame, selectors: list[str], costs: pd.Series) -> list[Table]:
    """Format a row per learner and a column per selector, in parts that fit a page."""
    shares = pd.DataFrame({name: _shares(rows[rows["selector"] == name]) for name in selectors})
    shares = shares.reindex(costs.index).sort_values(selectors, ascending=False)
    frame = shares.add_prefix("by ").assign(learner=shares.index, cost=costs)
    note = "The share of all folds in which it was a member. An empty cell means never."
    tables = []
    for start in range(0, len(selectors), _SELECTORS_ACROSS):
        names = selectors[start : start + _SELECTORS_ACROSS]
        columns: Columns = {"learner": ("Learner", "{}")}
        columns |= {"cost": ("Cost", seconds)} if costs.notna().any() else {}
        columns |= {f"by {name}": (label(name), percent) for name in names}
        title = f"Every learner under selectors {start + 1} to {start + len(names)}"
        tables.append(formatted(title, frame, columns, note, folded=True))
    return tables


def choice_tables(tables: Mapping[str, pd.DataFrame], settings: Settings) -> list[Table]:
    """Format the choices by selector, by data set if there are several, and by learner."""
    rows = lead_combiner_rows(tables["ensembles"], "selector", settings.metric)[0]
    scores, costs = selector_scores(tables, settings.metric), _costs(tables["learners"])
    columns: Columns = {"selector": ("Selector", label)}
    columns["score"] = "Score", score_format(settings.metric)
    columns |= {"cost": ("Cost", seconds)} if costs.notna().any() else {}
    columns["chosen"], note = ("Chosen most often", "{}"), _brackets_note(costs, settings)
    shown = [
        formatted("What each selector chose", _by_selector(rows, scores, costs), columns, note)
    ]
    if len(scores) > 1:
        few = scores.size <= _MOST_ROWS
        frame = _by_dataset(rows, scores if few else scores.iloc[:, :1], tables["learners"])
        title = f"What {'each' if few else 'the best'} selector chose on each data set"
        shown.append(formatted(title, frame, {"dataset": ("Data set", "{}")} | columns, note, True))
    return shown + _by_learner(rows, list(scores), costs)
