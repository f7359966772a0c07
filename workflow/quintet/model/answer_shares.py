"""Predict how a model's answers will be spread over new rows, for `top` and for `check`."""

import numpy as np
import pandas as pd

from quintet.ensemble.combination import Prediction
from quintet.ensemble.decision_rule import CutLadder
from quintet.ensemble.labelled_predictions import LabelledPredictions
from quintet.model.card import Card, HeldOutAnswers
from quintet.model.reference import probability_bins

# The card keeps a cut for each share that can be written with two digits, from 0.01% up.
_STORED_SHARES = np.r_[0, np.outer([1e-5, 1e-4, 1e-3, 1e-2], range(10, 100)).ravel(), 1]
_SIGNIFICANT = 3  # standard errors; chosen by judgement, since there are many sets of tied rows


def fresh_probabilities(trained: np.ndarray, held_out: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Estimate the probabilities that the final model would give its rows if they were new.

    The `held_out` ones are of other models, so a cut among them can fall on the wrong side of a
    crowd of equal rows. The `trained` ones lean towards each row's own label. That lean is the
    slope of their difference on the residual, and is taken out. Equal rows stay equal, and are
    not moved at all if their residuals cancel.
    """
    residuals = np.eye(trained.shape[1])[truth] - held_out
    lean = np.clip(((trained - held_out) * residuals).sum() / ((residuals**2).sum() or 1), 0, 1)
    keys = (trained.round(6) * np.random.default_rng(0).random(trained.shape[1])).sum(axis=1)
    ties = pd.DataFrame(residuals).groupby(keys)
    means, errors = (ties.transform(statistic).to_numpy() for statistic in ("mean", "sem"))
    cancel = np.abs(means) < _SIGNIFICANT * errors
    return np.asarray((trained - lean * np.where(cancel, 0, means)).clip(0, 1))


def cautious_ladder(
    held_out: np.ndarray, fresh: np.ndarray, weights: np.ndarray | None
) -> CutLadder:
    """Put cuts between the `fresh` probabilities, each with the larger share that either has.

    A forest leans unevenly, so its fresh probabilities alone would flag too many of the likeliest.
    """
    cuts, shares = CutLadder.of(fresh, weights)
    levels, counts = np.unique(held_out[held_out > fresh.max()].round(6), return_counts=True)
    untied = levels[np.cumsum(counts > 2) == 0]  # up to the first tie, these give further cuts
    higher = (untied[1:] + untied[:-1]) / 2
    cuts[0], order = max(cuts[0], CutLadder.of(held_out).cuts[0]), np.argsort(-held_out)
    cuts, shares = np.r_[cuts[0], higher[::-1], cuts[1:]], np.r_[0 * higher, shares]
    flagged = np.r_[0, (np.ones(len(order)) if weights is None else weights[order]).cumsum()]
    held_out_shares = flagged[np.searchsorted(-held_out[order], -cuts, "right")] / flagged[-1]
    return CutLadder(cuts, np.maximum(shares, held_out_shares))


def expected_answers(held_out: LabelledPredictions, fresh: Prediction) -> HeldOutAnswers:
    """Count the answers and probabilities of the held-out rows, as they were and when `fresh`."""
    positive, ladder = held_out.positive, CutLadder(np.empty(0), np.empty(0))
    if positive is not None:
        before, after = (p.probabilities[:, positive] for p in (held_out.prediction, fresh))
        ladder = cautious_ladder(before, after, held_out.weights)
        kept = np.unique(ladder.step_within(_STORED_SHARES))
        ladder = CutLadder(ladder.cuts[kept], ladder.shares[kept])

    def answers(prediction: Prediction) -> dict[str, int]:
        counts = np.bincount(prediction.labels, minlength=len(held_out.classes))
        return dict(zip(held_out.classes, counts.tolist(), strict=True))

    return HeldOutAnswers(
        answers=answers(held_out.prediction),
        probabilities=probability_bins(held_out.prediction.probabilities, positive).tolist(),
        fresh_answers=answers(fresh),
        fresh_probabilities=probability_bins(fresh.probabilities, positive).tolist(),
        cuts=ladder.cuts.round(8).tolist(),
        shares=ladder.shares.round(8).tolist(),
    )


def top_warnings(card: Card) -> list[str]:
    """Warn if no threshold comes near the share of rows that `top` asks for."""
    if not (card.top and card.held_out):
        return []
    ladder = card.held_out.ladder
    if (share := ladder.shares[ladder.step_within(card.top)]) >= card.top / 2:
        return []
    return [
        f"It flags about {share:.1%} of the rows, and not the top {100 * card.top:g}%. The next "
        "likeliest rows are tied or hard to tell apart, and would be too many. For exactly that "
        f"share, use `quintet predict --best {100 * card.top:g}%`."
    ]
