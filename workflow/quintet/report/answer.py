"""Say whether the best selector's lead is real, and what the reader should do next."""

from collections.abc import Mapping

import pandas as pd

from quintet.report.display import points
from quintet.report.figures.style import label
from quintet.report.phrases import counted
from quintet.report.words import selector_scores
from quintet.settings import Settings
from quintet.study.selection.standings import ALPHA, FEWEST_FOR_LEAD, lead_of_best


def lead_verdict(tables: Mapping[str, pd.DataFrame], settings: Settings) -> list[str]:
    """Judge the lead over all other selectors, if there are any, and state the error rate."""
    scores = selector_scores(tables, settings.metric)
    if len(scores.columns) < 2:
        return []
    lead = lead_of_best(scores)
    best, runner_up = label(lead.best), label(lead.runner_up)
    if not lead.gap:
        return [f"{best} has no lead, since {runner_up} scored the same."]
    gap = f"{best}'s lead of {points(lead.gap, settings.metric)} over the next, {runner_up},"
    if len(scores) < FEWEST_FOR_LEAD:
        return [
            f"{counted(len(scores), 'data set')} {'is' if len(scores) == 1 else 'are'} too few to "
            f"tell whether {gap} is real. At an error rate of {ALPHA:.0%}, that takes at "
            f"least {FEWEST_FOR_LEAD}."
        ]
    verdict = "is real: it beats every other selector" if lead.real else "may be chance"
    p = "< 0.001" if lead.p < 0.001 else f"= {lead.p:.2g}"  # sampled signs resolve no less
    return [
        f"{gap} {verdict} (p {p}). This test finds a lead in at most {ALPHA:.0%} "
        "of studies whose selectors are equally good."
    ]


def _choosing_a_selector(scores: pd.DataFrame) -> str:
    if len(scores.columns) < 2:
        return ""
    if len(scores) < FEWEST_FOR_LEAD:
        return " To rank the selectors, study more data sets."
    if (lead := lead_of_best(scores)).real:
        return f" Of these selectors, prefer {label(lead.best)}."
    return " Among the leading selectors, choose by cost."


def next_step(tables: Mapping[str, pd.DataFrame], settings: Settings) -> str:
    if "selection" not in settings.studies:
        return "Next: to choose an ensemble for your data, add `selection` to `studies`."
    if not settings.recommend:
        step = "set `recommend: true` to get an ensemble for each data set."
    elif settings.predictions:
        step = "follow the recommendation below."
    else:
        step = "follow the recommendation below, and add `--model` to the run to save a model."
    return f"Next: {step}{_choosing_a_selector(selector_scores(tables, settings.metric))}"
