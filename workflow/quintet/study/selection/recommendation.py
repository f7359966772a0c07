"""What to use for one data set, and what each further second of cost would buy."""

from dataclasses import replace

import numpy as np
import pandas as pd

from quintet.ensemble.assessment import Fold, assess
from quintet.ensemble.combiners.fitting import fit_ensemble
from quintet.ensemble.metrics import METRICS
from quintet.ensemble.procedure import make_ensemble
from quintet.ensemble.selectors import by_cost
from quintet.ensemble.selectors.costs import ensemble_cost
from quintet.ensemble.selectors.procedure import meta_options, options_from
from quintet.settings import Settings
from quintet.study.selection.answering import joined
from quintet.study.selection.evaluation import evaluate_commonest, held_out_for
from quintet.study.selection.prediction_store import PredictionStore
from quintet.study.selection.selecting import fold_seed, naming_dataset

FRONT_COLUMNS = ["dataset", "members", "cost", "score", "held_out", "exact", "commonest"]


def _like_the_final_pick(stored: PredictionStore, settings: Settings) -> PredictionStore:
    """The final pick uses held-out predictions, so its estimate must not use training rows."""
    return stored.as_pooled() if settings.validation == "resubstitution" else stored


def recommend(stored: PredictionStore, settings: Settings) -> pd.DataFrame:
    """One row: the ensemble picked on all rows, and the held-out score of picking that way.

    The same is given for the best single learner, and for the difference.
    """
    stored, lone = (
        _like_the_final_pick(stored, settings),
        replace(settings, model_selector="single"),
    )
    stored.require(1 if settings == lone else settings.size)
    folds = (
        Fold(fold, stored.validation(fold), stored.test(fold), fold_seed(stored, settings, fold))
        for fold in stored.evaluated
    )
    with naming_dataset(stored.name):
        assessment = assess(stored.folds, folds, settings)
        selection, ensemble = make_ensemble(stored.out_of_fold, settings)
        (single,) = make_ensemble(stored.out_of_fold, lone).selection.members
    own, plain = (assessment.scores(METRICS[name]) for name in (stored.metric, "accuracy"))
    found = assessment.findings(METRICS[stored.metric])
    accuracy = own if stored.out_of_fold.scorer.counts_hits else plain
    row = {
        "dataset": stored.name,
        "selector": settings.model_selector,
        "combiner": ensemble.combiner,
        "members": ";".join(stored.learners[i] for i in selection.members),
        "cost": ensemble_cost(stored.costs, selection.members, settings.cost_members),
        "accuracy": accuracy["value"],
        "single": stored.learners[single],
        "single_cost": ensemble_cost(stored.costs, [single], "sum"),
        "single_accuracy": accuracy["single"],
        "gain": found.gain,
        "gain_low": found.gain_low,
        "gain_high": found.gain_high,
        "metric": stored.metric,
        **{key: own[key] for key in ("value", "low", "high")},
        "single_value": own["single"],
        "plain_accuracy": plain["value"],
        "plain_accuracy_low": plain["low"],
        "plain_accuracy_high": plain["high"],
        "commonest_class": found.commonest_class,
        "commonest_value": own["commonest"],
        "commonest_accuracy": plain["commonest"],
        "never_predicted": found.never_predicted,
        "positive": found.positive or "",
        "threshold": ensemble.threshold.cut if ensemble.threshold else np.nan,
        "exact": selection.exact,
        "selected_weights": joined(selection.weights),
    }
    return pd.DataFrame([row])


def cost_front(stored: PredictionStore, settings: Settings) -> pd.DataFrame:
    """The front on all rows. `held_out` is what selecting within that cost scores, fold by fold.

    Scores are merits: a loss is negated.
    """
    if stored.costs is None or len(stored.learners) < settings.size:
        return pd.DataFrame(columns=FRONT_COLUMNS)
    stored = _like_the_final_pick(stored, settings)
    options, meta = options_from(settings), meta_options(settings)
    front = list(by_cost.front(stored.out_of_fold, options))[::-1]
    tested = [(point, held_out_for(stored)) for point in front]
    for fold in stored.evaluated:
        test, validation = stored.test(fold), stored.validation(fold)
        for point, held_out in tested:
            cap = by_cost.price_of(validation, options, point.members)
            members = by_cost.within(validation, options, cap)[0].members
            ensemble = fit_ensemble(settings.model_combiner, members, validation, meta)
            held_out.add(fold, ensemble.predict(test))
    sign = stored.out_of_fold.scorer.sign
    commonest = sign * evaluate_commonest(stored)["value"].iloc[0]
    rows = [
        (
            *(stored.name, ";".join(stored.learners[i] for i in point.members)),
            ensemble_cost(stored.costs, point.members, options.cost_members),
            *(point.score, sign * held_out.value, point.exact, commonest),
        )
        for point, held_out in tested
    ]
    return pd.DataFrame(rows, columns=FRONT_COLUMNS)
