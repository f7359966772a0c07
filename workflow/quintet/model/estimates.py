"""Collect the scores that a card or an evaluation gives, and tell when one has clearly fallen."""

import math
from collections.abc import Callable, Mapping

from quintet.ensemble.assessment import Assessment
from quintet.ensemble.baseline import score_summary
from quintet.ensemble.estimate import jackknife_margin, score_in_blocks
from quintet.ensemble.labelled_predictions import LabelledPredictions
from quintet.ensemble.metrics import METRICS, Metric, decision_metrics, top_precision
from quintet.model.card import Estimate

TOP_PERCENTS = (1, 5, 10)
Estimator = Callable[[Metric], Estimate]


def estimate_in_blocks(labelled: LabelledPredictions, metric: Metric) -> Estimate:
    """Estimate a finished model's score from its predictions of some labelled rows."""
    return Estimate(**score_summary(score_in_blocks(labelled, metric)))


def top_estimates(estimator: Estimator) -> dict[str, Estimate]:
    """Estimate the precision and the lift among the rows that are likeliest to be positive."""
    estimates = {}
    for percent in TOP_PERCENTS:
        precision = estimates[f"precision_top_{percent}"] = estimator(top_precision(percent))
        prevalence = precision.commonest or math.nan
        estimates[f"lift_top_{percent}"] = Estimate(**{k: v / prevalence for k, v in precision})
    return estimates


def _with_room_for_loss(
    estimate: Estimate, labelled: LabelledPredictions, metric: Metric
) -> Estimate:
    """Widen the interval of a loss by what stratified folds cannot show.

    They all have the same shares of the classes, so they hide the chance in those shares. Random
    blocks show it. A loss is skewed, so that margin goes on a log scale. Learning the shares also
    costs a log loss of (classes - 1) / rows (Akaike), which such folds never charge.
    Few rows may lack a confident mistake, so it allows for two more, at a probability of 1 / rows.
    """
    blocks = score_in_blocks(labelled, metric)
    factor = math.exp(min(jackknife_margin(blocks.over, blocks.repeats) / (blocks.value or 1), 1))
    rows, classes = len(labelled.truth), len(labelled.classes)
    optimism = (classes - 1 + 2 * math.log(rows)) / rows if metric.name == "log_loss" else 0
    low, high = estimate.value / factor, estimate.value * factor + optimism
    return estimate.updated(low=min(estimate.low, low), high=max(estimate.high, high))


def card_estimates(
    assessment: Assessment, metric: str, error_costs: tuple[float, ...] = ()
) -> dict[str, Estimate]:
    """Estimate every score that a model's card has."""

    def estimator(scorer: Metric) -> Estimate:
        estimate = Estimate(**assessment.scores(scorer))
        is_loss = scorer.averages_rows and not scorer.higher_is_better
        return _with_room_for_loss(estimate, assessment.labelled, scorer) if is_loss else estimate

    positive = assessment.positive
    rankings = () if positive is None else ("roc_auc", "average_precision")
    metrics = {name: METRICS[name] for name in ("accuracy", "log_loss", metric, *rankings)}
    metrics |= decision_metrics(positive, error_costs)
    estimates = {name: estimator(scorer) for name, scorer in metrics.items()}
    return estimates if positive is None else estimates | top_estimates(estimator)


def has_fallen(
    expected: Estimate, observed: Estimate, metric: Metric, refitted: bool = False
) -> bool:
    """Test whether a score is worse than expected by more than the errors of both allow.

    Each interval's side that faces the other gives its error, and the two are added in squares
    (Newcombe, 1998). If nothing has changed, the chance of True is about 2.5%. If the model was
    `refitted` for the observed score, its training adds as much variance again (Nadeau and Bengio).
    """
    better, worse = ("high", "low")[:: metric.sign]
    error = (observed.value - getattr(observed, better)) * math.sqrt(1 + refitted)
    margin = math.hypot(expected.value - getattr(expected, worse), error)
    return metric.sign * (expected.value - observed.value) > margin


def deciding_metric(metric: str, *estimates: Mapping[str, object]) -> str:
    """Pick the score to judge a model by: its cost, else its metric, else the nearest at hand."""
    names = ("cost", metric, "log_loss")
    return next((n for n in names if all(n in scores for scores in estimates)), "accuracy")
