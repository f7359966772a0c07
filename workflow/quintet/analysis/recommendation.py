"""What to use for one data set, and what each further second of cost would buy."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from quintet.analysis.evaluation import evaluate_ensembles
from quintet.analysis.selecting import naming_dataset, select_all
from quintet.analysis.stored import Stored
from quintet.combiners.registry import COMBINERS
from quintet.evidence import score
from quintet.selection import affordable
from quintet.selection.costs import ensemble_cost
from quintet.selection.procedure import for_combiners, meta_options, options_from

FRONT_COLUMNS = ["dataset", "members", "cost", "score", "held_out", "exact"]


def _corrected_margin(gains: np.ndarray) -> float:
    """Half a 95% interval, widened for overlapping training sets as Nadeau and Bengio do."""
    folds = len(gains)
    variance = gains.var(ddof=1) * (1 / folds + 1 / (folds - 1))
    return float(stdtrit(folds - 1, 0.975) * np.sqrt(variance))


def _like_the_final_pick(stored: Stored, settings: Mapping[str, Any]) -> Stored:
    """The final pick uses held-out predictions, so its estimate must not use training rows."""
    return stored.as_pooled() if settings["validation"] == "resubstitution" else stored


def recommend(stored: Stored, settings: Mapping[str, Any]) -> pd.DataFrame:
    """One row: the ensemble picked on all rows, and the held-out accuracy of picking that way.

    The same is given for the best single learner, and for the difference.
    """
    stored = _like_the_final_pick(stored, settings)
    selector, combiner = settings["model_selector"], settings["model_combiner"]
    procedure = {**settings, "selectors": [selector], "combiners": [combiner]}
    held_out = evaluate_ensembles(stored, select_all(stored, procedure), procedure)[stored.metric]
    alone = []
    for fold in range(stored.folds.count):
        test, best = stored.test(fold), stored.validation(fold).hits.argmax()
        alone.append(float(score(test.labels[best], test.truth, stored.metric)))
    gains = (held_out.to_numpy() - alone).round(12)  # rounding error is no gain
    everything, single = stored.out_of_fold, int(stored.out_of_fold.hits.argmax())
    with naming_dataset(stored.name):
        chosen = for_combiners(selector, [combiner], everything, options_from(settings), settings)
    members, margin = chosen[combiner][0].members, _corrected_margin(gains)
    row = {
        "dataset": stored.name,
        "selector": selector,
        "combiner": combiner,
        "members": ";".join(stored.learners[i] for i in members),
        "cost": ensemble_cost(stored.costs, members, settings["cost_members"]),
        "accuracy": held_out.mean(),
        "single": stored.learners[single],
        "single_cost": ensemble_cost(stored.costs, [single], "sum"),
        "single_accuracy": np.mean(alone),
        "gain": gains.mean(),
        "gain_low": gains.mean() - margin,
        "gain_high": gains.mean() + margin,
    }
    return pd.DataFrame([row])


def cost_front(stored: Stored, settings: Mapping[str, Any]) -> pd.DataFrame:
    """The front on all rows. `held_out` is what selecting within that cost scores, fold by fold."""
    if stored.costs is None:
        return pd.DataFrame(columns=FRONT_COLUMNS)
    stored = _like_the_final_pick(stored, settings)
    options, meta = options_from(settings), meta_options(settings)
    combine = COMBINERS[settings["model_combiner"]].predict
    front = list(affordable.front(stored.out_of_fold, options))[::-1]
    costs = [ensemble_cost(stored.costs, point.members, options.cost_members) for point in front]
    held_out = np.zeros((stored.folds.count, len(front)))
    for fold in range(stored.folds.count):
        test, validation = stored.test(fold), stored.validation(fold)
        for i, point in enumerate(front):
            cap = affordable.price_of(validation, options, point.members)
            members = list(affordable.within(validation, options, cap)[0].members)
            held_out[fold, i] = score(
                combine(members, validation, test, meta), test.truth, stored.metric
            )
    rows = [
        (stored.name, ";".join(stored.learners[i] for i in p.members), cost, p.score, mean, p.exact)
        for p, cost, mean in zip(front, costs, held_out.mean(axis=0), strict=True)
    ]
    return pd.DataFrame(rows, columns=FRONT_COLUMNS)
