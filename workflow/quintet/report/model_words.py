"""What a fitted model is, how good it is and what to distrust, in plain sentences."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from quintet.ensemble.diagnosis import Diagnosis
from quintet.ensemble.metrics import METRICS
from quintet.errors import listed
from quintet.model.sketch import Seen
from quintet.report import verdict
from quintet.report.phrases import counted, not_compiled, percent, rows_held, what_it_costs
from quintet.report.verdict import with_interval

_FEW_ROWS, _FEW_OF_A_CLASS = 200, 10
_SUSPICIOUSLY_RIGHT = 0.99
_MOST_FIRST = 3


def built(card: Mapping[str, Any]) -> str:
    weights = card["weights"]
    what = f"one learner, {next(iter(weights))}"
    if len(weights) > 1:
        shares = ", ".join(f"{name} ({percent(weight)})" for name, weight in weights.items())
        what = f"a weighted vote of {len(weights)} learners: {shares}"
    if gated := [name for gate in card["gates"] for name in gate["weights"]]:
        what += f", with early answers from {', '.join(dict.fromkeys(gated))}"
    return (
        f"The model predicts '{card['target']}' ({len(card['classes'])} classes) from "
        f"{counted(len(card['features']), 'column')} of {counted(card['rows'], 'row')}. It is "
        f"{what}."
    )


def of_latest(card: Mapping[str, Any]) -> str:
    """The score on the latest rows: by accuracy, unless only another fell."""
    latest, worse = card["latest"], card["latest"]["worse"]
    name = "accuracy" if "accuracy" in worse or not worse else worse[-1]
    metric, column = METRICS[name], latest["column"]
    text = (
        f"Trained on the earlier rows by '{column}', its {metric.label} on the latest "
        f"{latest['rows']:,} was {with_interval(metric, latest['estimate'][name])}"
    )
    if not worse:
        return f"{text}, which is not clearly worse than on random folds."
    return (
        f"{text}. Expect that of future rows, and not the "
        f"{metric.shown(card['estimate'][name]['value'])} of random folds. To choose the model for "
        f"later rows, set `time` to '{column}'."
    )


def first_of_all(card: Mapping[str, Any], about: Mapping[str, Any]) -> list[str]:
    """What makes the usual scores misleading. `about` has what reading the table found."""
    lines = [f"Warning: {text}" for text in about["giveaways"].values()][:_MOST_FIRST]
    return [*lines, of_latest(card)] if card["latest"] and card["latest"]["worse"] else lines


def of_group(card: Mapping[str, Any]) -> str:
    return (
        f"The values of '{card['group']}' repeat, each with one label, so it was taken as the "
        "`group`: it is not learnt from, and the scores are for new groups. To undo that, set "
        "`group` to none."
    )


def how_good(card: Mapping[str, Any]) -> list[str]:
    accuracy, right = METRICS["accuracy"], card["estimate"]["accuracy"]
    which = " in random folds" if card["latest"] and card["latest"]["worse"] else ""
    lines = [
        f"On rows that it had not learnt from{which}, it was right for "
        f"{with_interval(accuracy, right)}. "
        f"Always answering '{card['commonest_class']}' is right for "
        f"{accuracy.shown(right['commonest'])}, and the best single learner for "
        f"{accuracy.shown(right['single'])}."
    ]
    metric, own = METRICS[card["metric"]], card["estimate"][card["metric"]]
    text = ""
    if metric is not accuracy and own["value"] is not None:
        text = (
            f"It was chosen by its {metric.label}, where "
            f"{'higher' if metric.higher_is_better else 'lower'} is better: "
            f"{with_interval(metric, own)}, "
            f"against {metric.shown(own['commonest'])} for the commonest class and "
            f"{metric.shown(own['single'])} for one learner. "
        )
    if len(card["weights"]) > 1:
        text += verdict.against_one_learner(metric, card)
        if verdict.loses_to_one_learner(card) and not (
            card["prefer"] == "fast" or card["latency_ms"]
        ):
            text += f" To get {card['single']} alone, set `max_members` to 1."
    lines += filter(None, [text.strip()])
    lines += [of_latest(card)] if card["latest"] and not card["latest"]["worse"] else []
    return [*lines, of_group(card)] if card["group_guessed"] else lines


def serving(card: Mapping[str, Any]) -> list[str]:
    """What the saved model costs, who answers first, and whether it is compiled."""
    lines, onnx = [what_it_costs(card)], card["onnx"]
    if limit := card["latency_ms"]:
        lines[0] += f" The limit was {limit:g} ms."
    if card["prefer"] == "fast":
        lines[0] += " It is the cheapest that the held-out rows could not tell from the best."
    if card["gates"]:
        said = (
            f"{' with '.join(gate['weights'])} answered {percent(gate['share'])}"
            for gate in card["gates"]
        )
        lines.append(
            f"Of the held-out rows, {', then '.join(said)}. Only the rest reach the whole vote, "
            "and take longer than that mean."
        )
    if not onnx["compiled"]:
        return [*lines, *not_compiled(card)]
    return [
        *lines,
        f"model.onnx gave the Python model's label for {100 * onnx['same_labels']:.5g}% of "
        f"{counted(onnx['checked_rows'], 'training row')}, and probabilities at most "
        f"{onnx['largest_gap']:.2g} apart.",
    ]


def _of_scores(card: Mapping[str, Any], found: Diagnosis) -> list[str]:
    caveats = []
    trades_accuracy = not METRICS[card["metric"]].averages_rows  # for a rare class, by design
    for name in dict.fromkeys([card["metric"], *([] if trades_accuracy else ["accuracy"])]):
        caveats += verdict.against_commonest(METRICS[name], card["estimate"][name])
    never = [c for c, n in zip(found.classes, found.confusion.sum(0), strict=True) if not n]
    caveats += verdict.never_answered(METRICS[card["metric"]], never)
    if len(found.truth) < _FEW_ROWS:
        caveats.append(f"Only {len(found.truth)} rows tested it, so every figure is rough.")
    elif rare := list(found.per_class.query("rows < @_FEW_OF_A_CLASS")["class"]):
        which = listed(rare) if len(rare) < 4 else f"each of {len(rare)} classes"
        caveats.append(
            f"Fewer than {_FEW_OF_A_CLASS} rows tested {which}. Those figures are rough."
        )
    return caveats


def _of_columns(card: Mapping[str, Any], importance: pd.DataFrame | None) -> list[str]:
    if importance is None or card["giveaways"]:
        return []
    worth = importance["importance"].dropna().clip(lower=0)
    if len(worth) < 2 or card["estimate"]["accuracy"]["value"] < _SUSPICIOUSLY_RIGHT:
        return []
    if worth.max() <= 0.9 * worth.sum():
        return []
    column = importance["column"][worth.idxmax()]
    return [
        f"It is nearly always right, and rests on the column '{column}'. If that is known only "
        "after the outcome, list it under `ignore`."
    ]


def open_warnings(card: Mapping[str, Any], about: Mapping[str, Any]) -> list[str]:
    """Those of reading the table, less those that come first or that the fit has dealt with."""
    dealt_with = {
        "group": card["group"],
        "copies": card["race"]["copied_rows"],
        "time": card["latest"],
    }
    said = [text for key, text in about["leaks"].items() if dealt_with[key]]
    said += list(about["giveaways"].values())[:_MOST_FIRST]
    return [text for text in about["warnings"] if text not in said]


def caveats(
    card: Mapping[str, Any],
    found: Diagnosis,
    about: Mapping[str, Any],
    importance: pd.DataFrame | None,
) -> list[str]:
    race, lines = card["race"], [*rows_held(card), *_of_scores(card, found)]
    lines += [*_of_columns(card, importance), *open_warnings(card, about)]
    if race.get("ended_early"):
        lines.append("The race was ended early, so a whole one may give a better model.")
    elif race["hurried"]:
        partial = [name for name, rows in race["member_rows"].items() if rows < card["rows"]]
        lines.append(
            f"The time budget of {race['time_budget']:g} s cut the search short"
            + (f", and {listed(partial)} learnt from only some of the rows" if partial else "")
            + ". More time may give a better model, and the same time another."
        )
    return lines


def how_tested(card: Mapping[str, Any]) -> str:
    race = card["race"]
    text = (
        f"The scores are of {counted(race['held_out_rows'], 'row')}, each predicted by learners, "
        "weights and a threshold that were fitted without it. "
    )
    if card["time"]:
        text += f"Learners saw only rows that are earlier by '{card['time']}'. "
    if card["group"]:
        text += f"Rows with the same '{card['group']}' were kept together. "
    if race["copied_rows"]:
        text += f"The {race['copied_rows']:,} copies of other rows were kept with those. "
    if not (card["time"] or card["group"]):
        text += (
            "Rows were split at random, which flatters the scores if several are of one person or "
            "thing, or if the model is to predict later ones. In that case, set `group` or `time`."
        )
    return text.strip()


def of_evaluation(scores: pd.DataFrame, seen: Seen | None) -> list[str]:
    """How far the scores of labelled rows can be believed."""
    if seen is None:
        lines = [
            "This model cannot tell whether it was trained on these rows, which would flatter it."
        ]
    elif seen.low > 0:
        lines = [
            f"The model has seen about {seen.share:.0%} of these rows in training (95% interval "
            f"{seen.low:.0%} to {seen.high:.0%}), so the scores flatter it."
        ]
    elif seen.high < 1:
        lines = [
            "There is no sign that these rows were in training. The test is coarse: it rules "
            f"out only a share above {seen.high:.0%}."
        ]
    else:
        lines = ["These rows are too few to tell what share of them the model has seen."]
    accuracy = scores.set_index("metric").loc["accuracy"]
    if accuracy["value"] < accuracy["commonest"]:
        lines.append(
            f"Warning: it is right for {accuracy['value']:.1%} of these rows, which is worse than "
            f"always answering their commonest class ({accuracy['commonest']:.1%})."
        )
    return lines
