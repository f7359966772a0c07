"""Write what `quintet evaluate` prints, and its page."""

import pandas as pd

from quintet.model.card import Card, Estimate
from quintet.model.evaluate import Evaluation
from quintet.model.sketch import TrainingOverlap
from quintet.report.model import answers, charts, tables
from quintet.report.model.origin import describe_model_file, describe_origin
from quintet.report.phrases import counted
from quintet.report.tables import page, paragraphs
from quintet.report.verdict import against_baseline, with_interval

_ERROR_PHRASES = {
    "errors": "It is wrong for",
    "missed": "It misses",
    "false alarms": "It wrongly flags",
}
_NO_ACTION = "Nothing needs doing."
_MOST_DIFFERENCES = 6  # chosen by judgement, to keep the text short; the table has them all


def _overlap_note(overlap: TrainingOverlap | None) -> tuple[str, bool]:
    """Say whether the model was trained on these rows, and tell whether that may flatter it."""
    if overlap is None:
        return (
            "This model cannot tell whether it was trained on these rows, which would flatter it.",
            True,
        )
    if overlap.low > 0:
        return (
            f"The model has seen about {overlap.share:.0%} of these rows in training (95% interval "
            f"{overlap.low:.0%} to {overlap.high:.0%}), so the scores flatter it."
        ), True
    if overlap.high < 1:
        return (
            "There is no sign that these rows were in training. The test is coarse: it rules "
            f"out only a share above {overlap.high:.0%}."
        ), False
    return "The distinct rows are too few to tell what share of them the model has seen.", False


def _estimate(result: Evaluation, name: str) -> Estimate:
    return Estimate(**result.scores.set_index("metric").loc[name].to_dict())


def _if_not_worse(result: Evaluation) -> str:
    if result.seen and result.seen.low > 0:
        return "Evaluate again on rows that were not in training."
    if result.decline or (result.subgroups is not None and result.subgroups["differs"].any()):
        return "Look into the differences between the subgroups."
    return _NO_ACTION


def _verdict(result: Evaluation) -> tuple[str, str]:
    """Say whether the model does as well as its card expects, and what to do next."""
    expected = result.scores.set_index("metric")["expected"].dropna()
    if result.metric not in expected:
        return "The card has no score to compare these rows with.", ""
    names = (name for name in dict.fromkeys([result.metric, "accuracy"]) if name in expected)
    scores = "; ".join(
        f"its {(metric := tables.metric_named(name)).label} is "
        f"{with_interval(metric, estimate)}, against {metric.shown(expected[name])}"
        for name in names
        if not pd.isna((estimate := _estimate(result, name)).value)
    )
    if not result.worse and not _estimate(result, result.metric).lead_low > 0:
        return (
            f"These rows cannot tell whether the model is as good as its card says: {scores}.",
            "Label more rows, of every class and from many groups.",
        )
    if not result.worse:
        return f"The model is not clearly worse than its card says: {scores}.", _if_not_worse(
            result
        )
    return (
        f"The model is clearly worse than its card says: {scores}.",
        "Run `quintet check` on these rows to see whether a column has moved. If no fault explains "
        "it, fit again with recent rows, and `quintet compare` the two models.",
    )


def _baseline_warnings(result: Evaluation) -> list[str]:
    return against_baseline(tables.metric_named(result.metric), _estimate(result, result.metric))


def _subgroup_findings(subgroups: pd.DataFrame, result: Evaluation) -> list[str]:
    differing = subgroups[subgroups["differs"]].sort_values("p", kind="stable")
    column = subgroups["column"].iloc[0]
    if subgroups["subgroup"].nunique() == 2:  # the other says the same
        differing = differing.sort_values("rate", ascending=False).drop_duplicates("measure")
    lines = [
        f"{_ERROR_PHRASES[row.measure]} {row.rate:.1%} ({row.count:,} of {row.rows:,} rows) where "
        f"'{column}' is {row.subgroup}, against {row.others:.1%} elsewhere. That is more than "
        "chance."
        for row in differing[:_MOST_DIFFERENCES].itertuples()
    ]
    if result.decline:
        metric, (before, after) = tables.metric_named(result.metric), result.decline
        scores = f"{metric.shown(before.value)} in the earlier half to {metric.shown(after.value)}"
        lines.insert(0, f"The {metric.label} gets clearly worse, from {scores} in the later.")
    return lines or [f"No subgroup of '{column}' differs from the others by more than chance."]


def evaluation_page(source: str, place: str, card: Card, result: Evaluation) -> str:
    predictions = result.diagnosis
    overlap_note, flatters = _overlap_note(result.seen)
    subgroups = result.subgroups
    rows = counted(len(predictions.truth), "labelled row")
    opening = [f"These are the model's predictions of '{card.target}' for {rows} of {source}."]
    caveats = [*_baseline_warnings(result), *result.notes]
    (caveats if flatters else opening).append(overlap_note)
    verdict, next_step = _verdict(result)
    by_subgroup = {}
    if subgroups is not None:
        expected = result.scores.set_index("metric").loc[result.metric, "expected"]
        by_subgroup = {
            "differences": _subgroup_findings(subgroups, result),
            "over_time": charts.score_over_time(
                subgroups, tables.metric_named(result.metric), expected
            ),
            "subgroups": [
                tables.subgroup_scores(subgroups, result.metric),
                tables.subgroups(subgroups),
            ],
        }
    return page(
        "model",
        verdict=verdict,
        fine=next_step == _NO_ACTION,
        next_step=next_step,
        origin=describe_origin(source, describe_model_file(place, card)),
        top=tables.top_scores(result.scores, card),
        title=f"The model of {card.dataset or 'a table'} on labelled rows",
        headline=answers.key_figures(result.scores, card, predictions),
        caveats=caveats,
        opening=opening,
        scores=tables.scores(result.scores, card.metric),
        **by_subgroup,
        **answers.page_content(predictions, card),
    )


def evaluation_text(card: Card, result: Evaluation) -> str:
    predictions, scores = result.diagnosis, result.scores
    verdict, next_step = _verdict(result)
    heading = [
        f"{verdict} {next_step}",
        counted(len(predictions.truth), "labelled row"),
        _overlap_note(result.seen)[0],
    ]
    heading += [f"Warning: {text}" for text in _baseline_warnings(result)]
    result_tables = [
        tables.scores(scores, card.metric),
        tables.top_scores(scores, card),
        tables.per_class(predictions),
        tables.commonest_mistakes(predictions),
    ]
    parts = [
        paragraphs(heading).strip(),
        *(table.as_text() for table in result_tables if table and table.rows),
    ]
    if (subgroups := result.subgroups) is not None:
        parts += [
            tables.subgroup_scores(subgroups, result.metric).as_text(),
            tables.subgroups(subgroups).as_text(),
            paragraphs(_subgroup_findings(subgroups, result)).strip(),
        ]
    return "\n\n".join(parts)
