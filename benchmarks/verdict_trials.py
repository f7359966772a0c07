"""Try each verdict once on a generated table, where it should fire and where it should not."""

from collections.abc import Iterator
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import softmax
from scipy.stats import binom

import quintet
from quintet.data.splits.splitting import make_splits
from quintet.ensemble.combination import decide
from quintet.ensemble.estimate import FoldScores, gain
from quintet.ensemble.metrics import METRICS
from quintet.learners.modern.linear import Logistic
from quintet.model.model import Model
from quintet.report.verdict import against_baseline
from verdict_tables import Cell

_TRUTH_ROWS = 20_000  # a model's true score is its score on at least this many new rows
_TOP = 0.1


class Outcome(NamedTuple):
    """Whether a verdict `fired` in one trial, and whether it `should` have."""

    verdict: str
    should: bool
    fired: bool


def _fit(cell: Cell, table: pd.DataFrame, metric: str = "log_loss") -> Any:
    parameters: dict[str, Any] = cell.settings | {"positive": 1, "metric": metric}
    estimator = quintet.QuintetClassifier(
        [("logistic", Logistic())], accept_shift=True, **parameters
    )
    return estimator.fit(table.drop(columns="label"), table["label"])


def _training_table(cell: Cell, rng: np.random.Generator, strength: float = 1) -> pd.DataFrame:
    """Draw tables until one has the class of interest twice, as any table that is fitted does."""
    while ((table := cell.table(rng, strength=strength))["label"] == 1).sum() < 2:
        pass
    return table


def _watching(
    cell: Cell, rng: np.random.Generator, model: Model, training: pd.DataFrame
) -> Iterator[Outcome]:
    fresh = cell.table(rng)
    result = quintet.check(model, fresh)
    yield Outcome("moved", False, result.moved)
    yield Outcome("refused", False, bool(result.refusal))
    for changed in (fresh["a"].median(), fresh["a"] + 1):  # stuck on one value, and raised
        yield Outcome("moved", True, quintet.check(model, fresh.assign(a=changed)).moved)
    yield Outcome(
        "refused", True, bool(quintet.check(model, fresh.assign(a=1000 * fresh["a"] + 500)).refusal)
    )

    region = pd.factorize(fresh["group"] if cell.groups else fresh.index)[0] % 4
    evaluation = quintet.evaluate(model, fresh.assign(region=region), by="region")
    assert evaluation.seen and evaluation.subgroups is not None
    yield Outcome("worse", False, evaluation.worse)
    yield Outcome("seen", False, evaluation.seen.low > 0)
    yield Outcome("subgroup", False, evaluation.subgroups["differs"].any())
    yield Outcome("worse", True, quintet.evaluate(model, cell.table(rng, strength=0.25)).worse)

    unrelated = cell.table(rng, strength=0)
    mixed = fresh.mask(pd.Series(region < 2), unrelated, axis=0).assign(region=region < 2)
    subgroups = quintet.evaluate(model, mixed, by="region").subgroups
    assert subgroups is not None
    if evaluation.scores.set_index("metric").loc["recall", "value"] > 0.2 or cell.classes > 2:
        yield Outcome("subgroup", True, subgroups["differs"].any())  # or else no answer changes
    if not cell.ties:  # where nearly all rows equal one of training anyway
        half_seen = pd.concat([training[: cell.rows // 2], fresh[cell.rows // 2 :]])
        overlap = quintet.evaluate(model, half_seen.sample(frac=1, random_state=rng)).seen
        yield Outcome("seen", True, bool(overlap and overlap.low > 0))


def _comparing(
    cell: Cell, rng: np.random.Generator, model: Model, useless: Model, training: pd.DataFrame
) -> Iterator[Outcome]:
    """Compare a model with a useless one, and with a twin that reads equally good columns."""
    fresh = cell.table(rng)
    verdict = quintet.compare(useless, model, fresh).verdict
    yield Outcome("better", True, verdict == "new")
    yield Outcome("unfair", False, verdict == "unfair")
    if not (cell.groups or cell.duplicates or cell.ties):
        twin = _fit(cell, training.rename(columns={"a": "c", "b": "d"}))
        fresh[["c", "d"]] = cell.features(fresh["label"].to_numpy(), rng)
        yield Outcome(
            "better", False, quintet.compare(twin, model, fresh).verdict in ("old", "new")
        )


def _card(cell: Cell, rng: np.random.Generator, estimator: Any) -> Iterator[Outcome]:
    """Hold the card's intervals, and the share that `top` flags, against many new rows."""
    fresh = cell.table(rng, max(_TRUTH_ROWS, 2 * cell.rows))
    truth, probabilities = fresh["label"].to_numpy(), estimator.predict_proba(fresh)
    truth = pd.Index(estimator.classes_).get_indexer(truth)
    known, positive = truth >= 0, list(estimator.classes_).index(1)
    weights = fresh["weight"].to_numpy()[known] if cell.weights else None
    for name in ("accuracy", "log_loss", "roc_auc"):
        score = METRICS[name](truth[known], decide(probabilities[known]), positive, weights)
        if not np.isnan((estimate := estimator.as_model().card.estimate[name]).low):
            yield Outcome(f"interval of {name}", False, not estimate.low <= score <= estimate.high)
    cut = deepcopy(estimator).set_params(top=_TOP).card_["threshold"]
    units = cell.independent_rows
    flagged = np.average(probabilities[known, positive] >= cut, weights=weights)
    yield Outcome("top", False, binom.cdf(_TOP * units, units, flagged) < 0.025)


def _leaks(
    cell: Cell, rng: np.random.Generator, model: Model, training: pd.DataFrame
) -> Iterator[Outcome]:
    card = model.card
    yield Outcome("settles", False, bool(card.giveaways))
    yield Outcome("carries", False, bool(card.ablation and not card.giveaways))
    yield Outcome("group", False, card.group_guessed)
    filled = (training["label"] == 1) & (rng.random(cell.rows) < 2 / 3)
    leaking = _fit(cell, training.assign(refund=filled * rng.uniform(1, 99, cell.rows).round(2)))
    yield Outcome("settles", True, leaking.card_["giveaways"] == ["refund"])
    alone = _fit(cell, training.drop(columns="b")).as_model().card.ablation
    yield Outcome("carries", True, bool(alone and alone.columns == ["a"]))
    if not cell.settings:
        people = training[: cell.rows // 5].reset_index(names="who").astype({"who": "str"})
        visits = people.loc[people.index.repeat(5)].assign(noise=training["noise"].to_numpy())
        if (people["label"] == 1).sum() > 1:
            yield Outcome(
                "group",
                True,
                _fit(cell, visits.assign(who="p" + visits["who"])).card_["group_guessed"],
            )


def _latest(cell: Cell, rng: np.random.Generator, training: pd.DataFrame) -> Iterator[Outcome]:
    """Give the rows dates, and then take from the last fifth what the columns say of the label."""
    if cell.time:
        return
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(
        np.arange(cell.rows) * 999 // cell.rows, "D"
    )
    start = int(0.8 * cell.rows)
    changed = pd.concat([training[:start], cell.table(rng, strength=0)[start:]])
    for should, table in ((False, training), (True, changed)):
        if latest := _fit(cell, table.assign(day=days.strftime("%Y-%m-%d"))).card_["latest"]:
            yield Outcome("latest", should, bool(latest["worse"]))


def _paired_gain(cell: Cell, rng: np.random.Generator) -> Iterator[Outcome]:
    """Compare on folds the true probabilities from two columns with those from two, or ten."""
    codes = _training_table(Cell(cell.rows, cell.share, cell.classes), rng)["label"].to_numpy()
    splits = make_splits("table", codes, [str(code) for code in range(cell.classes)], 5, 1)

    def scored(sets_of_columns: int) -> FoldScores:
        draws = (cell.features(codes, rng)[:, None] - cell.centres for _ in range(sets_of_columns))
        odds = np.log(cell.priors) - sum((distances**2).sum(axis=2) / 2 for distances in draws)
        scores = FoldScores(splits, METRICS["log_loss"])
        for fold in range(splits.count):
            scores.add(fold, decide(softmax(odds[splits.test(fold)], axis=1)))
        return scores

    single = scored(1)
    yield Outcome("ensemble", False, gain(scored(1), single).low > 0)
    yield Outcome("ensemble", True, gain(scored(5), single).low > 0)


def trial_by_f1(cell: Cell, seed: int) -> list[Outcome]:
    """Evaluate a model that was chosen by F1 on rows with dates, as they were and gone stale."""
    rng = np.random.default_rng([seed, 1, *str(cell).encode()])
    model, half = _fit(cell, _training_table(cell, rng), "f1"), cell.rows // 2
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(
        np.arange(cell.rows) * 360 // cell.rows, "D"
    )
    fresh, stale = cell.table(rng), cell.table(rng, strength=0)
    same, declining = (
        quintet.evaluate(model, rows.assign(day=days), by="day")
        for rows in (fresh, pd.concat([fresh[:half], stale[half:]]))
    )
    return [
        Outcome("worse by f1", False, same.worse),
        Outcome("worse by f1", True, quintet.evaluate(model, stale).worse),
        Outcome("decline", False, bool(same.decline)),
        Outcome("decline", True, bool(declining.decline)),
    ]


def trial(cell: Cell, seed: int) -> list[Outcome]:
    rng = np.random.default_rng([seed, *str(cell).encode()])
    training = _training_table(cell, rng)
    estimator = _fit(cell, training)
    model, useless = estimator.as_model(), _fit(cell, _training_table(cell, rng, 0)).as_model()
    beats_baseline = (
        Outcome(
            "baseline",
            should,
            not against_baseline(METRICS["log_loss"], fitted.card.estimate["log_loss"]),
        )
        for should, fitted in ((True, model), (False, useless))
    )
    return [
        *beats_baseline,
        *_watching(cell, rng, model, training),
        *_comparing(cell, rng, model, useless, training),
        *_card(cell, rng, estimator),
        *_leaks(cell, rng, model, training),
        *_latest(cell, rng, training),
        *_paired_gain(cell, rng),
    ]
