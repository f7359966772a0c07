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


def expected_answers(held_out: LabelledPredictions, prediction: Prediction) -> HeldOutAnswers:
    """Count the answers and probabilities of a `prediction` for the held-out rows."""
    (labels, probabilities), positive = prediction, held_out.positive
    answers = np.bincount(labels, minlength=len(held_out.classes)).tolist()
    cuts: list[float] = []
    shares: list[float] = []
    if positive is not None:
        ladder = CutLadder.of(probabilities[:, positive], held_out.weights)
        kept = np.unique(ladder.step_within(_STORED_SHARES))
        cuts, shares = (column[kept].round(8).tolist() for column in ladder)
    return HeldOutAnswers(
        answers=dict(zip(held_out.classes, answers, strict=True)),
        probabilities=probability_bins(probabilities, positive).tolist(),
        cuts=cuts,
        shares=shares,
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
        "likeliest rows are tied, and would be too many. For exactly that share, use `quintet "
        f"predict --best {100 * card.top:g}%`."
    ]
