"""Turn a user's error costs, threshold or top share into a rule from probabilities to labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from quintet.data.columns.words import label_position
from quintet.data.positive import positive_class
from quintet.data.splits.roles import Splits
from quintet.ensemble.combination import Decision, ErrorCosts, Threshold
from quintet.ensemble.metrics import METRICS
from quintet.ensemble.thresholds import why_no_threshold
from quintet.errors import DatasetError, suggest
from quintet.settings import RULE_KEYS, Settings


def costs_by_class(
    by_label: Mapping[str, float] | None, classes: Sequence[str]
) -> tuple[float, ...]:
    """Put error costs in the order of the classes. The result is empty if none are given."""
    costs: dict[int, float] = {}
    for label, cost in (by_label or {}).items():
        if (code := label_position(label, classes)) is None:
            raise DatasetError(f"has no class '{label}' (`error_costs`). {suggest(label, classes)}")
        if code in costs:
            raise DatasetError(f"has the class '{classes[code]}' twice in `error_costs`. Keep one.")
        costs[code] = cost
    return tuple(costs.get(code, 1) for code in range(len(classes))) if costs else ()


class CutLadder(NamedTuple):
    """Thresholds in descending order, with the share of the rows that each flags."""

    cuts: np.ndarray
    shares: np.ndarray

    @classmethod
    def of(cls, probabilities: np.ndarray, weights: np.ndarray | None = None) -> "CutLadder":
        """Put a cut midway between each two probabilities that differ by more than rounding."""
        levels, level = np.unique(-probabilities.astype(float).round(6), return_inverse=True)
        flagged = np.r_[0, np.bincount(level, weights).cumsum()]
        above = 1.0 if -levels[0] < 1 else 1.0 + 2e-6  # a certain row, too, can go unflagged
        return cls((np.r_[above, -levels] + np.r_[-levels, 0]) / 2, flagged / flagged[-1])

    def step_within(self, share: Any) -> Any:
        """Find the position of the lowest cut that flags no more than a share of the rows."""
        return np.searchsorted(self.shares, share + 1e-8, "right") - 1


class RuleDescription(NamedTuple):
    """A decision rule in the form that a model's card stores."""

    rule: Literal["likeliest", "fitted", "threshold", "top", "error_costs"]
    threshold: float | None
    top: float | None
    error_costs: dict[str, float]


@dataclass(frozen=True)
class DecisionRule:
    """The decision settings, of which at most one is set, with classes as positions."""

    classes: Sequence[str]
    positive: int | None
    error_costs: tuple[float, ...] = ()
    threshold: float | None = None
    top: float | None = None

    @classmethod
    def of(cls, settings: Settings, classes: Sequence[str], positive: int | None) -> "DecisionRule":
        for key in ("threshold", "top"):
            if getattr(settings, key) and positive is None:
                raise DatasetError(
                    f"has {len(classes)} classes, and `{key}` is for one. Name it as `positive`."
                )
        costs = costs_by_class(settings.error_costs, classes)
        return cls(classes, positive, costs, settings.threshold, settings.top)

    def decision(self, ladder: CutLadder | None) -> Decision:
        """Build the requested decision, if any. Only `top` uses the `ladder`."""
        costs, positive = self.error_costs, self.positive
        if positive is None or (costs and len(costs) > 2):
            return ErrorCosts(costs) if costs else None
        cut = costs[1 - positive] / sum(costs) if costs else self.threshold
        if self.top and ladder:
            cut = float(ladder.cuts[ladder.step_within(self.top)])
        return None if cut is None else Threshold(positive, cut)

    def describe(self, decision: Decision) -> RuleDescription:
        """Describe a model's decision for its card, whether it was requested or fitted."""
        cut = decision.cut if isinstance(decision, Threshold) else None
        requested = (key for key in RULE_KEYS if getattr(self, key))
        rule: Any = next(requested, "likeliest" if cut is None else "fitted")
        costs = dict(zip(self.classes, self.error_costs, strict=False))
        return RuleDescription(rule, cut, self.top, costs)


def check_fit_threshold(settings: Settings, classes: int, positive: int | None) -> None:
    metric = METRICS[settings.metric]
    if settings.fit_threshold and (reason := why_no_threshold(metric, classes, positive)):
        raise DatasetError(f"`fit_threshold` can do nothing, since {reason}.")


def build_decision_rule(settings: Settings, splits: Splits) -> DecisionRule:
    """Build a fit's decision rule, and reject settings that the fit could not honour."""
    classes = splits.classes
    positive = positive_class(settings.positive, splits.label, classes, splits.weight)
    needs_positive = settings.threshold or settings.top or settings.monotone
    if needs_positive and positive != positive_class(settings.positive, splits.label, classes):
        raise DatasetError("has one class rarer by rows, and the other by weight. Set `positive`.")
    check_fit_threshold(settings, len(classes), positive)
    rule = DecisionRule.of(settings, classes, positive)
    if rule.error_costs[2:] and settings.metric == "balanced_accuracy":
        raise DatasetError("`error_costs` and balanced_accuracy both weigh the classes. Keep one.")
    return rule
