"""`quintet.select`."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from quintet.errors import QuintetError
from quintet.evidence import METRICS, Evidence, no_probabilities
from quintet.measures.api import encode, require
from quintet.selection.choice import Options, Selection
from quintet.selection.registry import SELECTORS

__all__ = ["Selection", "choose", "select"]


def choose(selector: str, evidence: Evidence, options: Options) -> list[Selection]:
    """The selector's choice, followed by its runners-up if `options.keep` asks for them."""
    require("selector", selector, SELECTORS)
    require("cost_members", options.cost_members, ("slowest", "sum"))
    if options.size < 2 or options.k < 1 or not 0 <= options.alpha <= 1:
        raise QuintetError("size must be at least 2, k at least 1, and alpha from 0 to 1.")
    if len(evidence.labels) < options.size:
        raise QuintetError(
            f"There are {len(evidence.labels)} learners, fewer than the size of {options.size}."
        )
    if SELECTORS[selector].needs_cost and evidence.seconds is None:
        raise QuintetError(f"The selector '{selector}' needs each learner's cost in seconds.")
    return SELECTORS[selector].rank(evidence, options)


def select(
    predictions: ArrayLike,
    truth: ArrayLike,
    selector: str,
    size: int = 5,
    *,
    probabilities: ArrayLike | None = None,
    seconds: ArrayLike | None = None,
    metric: str = "accuracy",
    **options: Any,
) -> Selection:
    """Choose an ensemble from predictions of shape (learners, examples), labels of any type.

    `probabilities` has shape (learners, examples, classes), classes sorted; `seconds` is each
    learner's cost. `options` are the config keys `alpha`, `k`, `first_combinations`,
    `search_budget`, `seed`, `wad_weight`, `greedy_rounds`, `cost_members`, `budget` and
    `frugal_tolerance`.
    """
    require("metric", metric, METRICS)
    labels, truths, classes = encode(predictions, truth)
    given = None if probabilities is None else np.asarray(probabilities, np.float32)
    costs = None if seconds is None else np.asarray(seconds, float)
    if given is not None and (given.shape != (*labels.shape, classes) or np.isnan(given).any()):
        raise QuintetError(f"probabilities must be numbers of shape {(*labels.shape, classes)}.")
    if costs is not None and (costs.shape != (len(labels),) or not (costs >= 0).all()):
        raise QuintetError(f"seconds must hold {len(labels)} numbers, none below zero.")
    load = no_probabilities if given is None else given.__getitem__
    evidence = Evidence(labels, truths, classes, load, costs, metric)
    return choose(selector, evidence, Options(size, **options))[0]
