"""One setting varied at a time. Only `validation`, `noise` and `missing` need more training."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from quintet.ensemble.intervals import mean_interval
from quintet.settings import Settings
from quintet.study.selection.evaluation import evaluate_ensembles
from quintet.study.selection.prediction_store import PredictionStore
from quintet.study.selection.selecting import select_all
from quintet.study.selection.summary import by_dataset, score_column, with_merits


def sweep_dataset(
    stored: Mapping[Any, PredictionStore], parameter: str, settings: Settings
) -> pd.DataFrame:
    """The ensembles of each value, given the predictions that go with it, on the same folds."""
    parts, folds = [], set.intersection(*(set(own.evaluated) for own in stored.values()))
    for value, predictions in stored.items():
        varied = Settings.of(settings.as_config() | {parameter: value})
        selections = select_all(predictions, varied)
        ensembles = evaluate_ensembles(
            predictions, selections[selections["fold"].isin(folds)], varied
        )
        parts.append(ensembles.assign(value="all" if value is None else str(value)))
    return pd.concat(parts, ignore_index=True)


def sweep_table(ensembles: pd.DataFrame, reference: Any, metric: str) -> pd.DataFrame:
    """Means per value and selector, and the change from the study's own value with its interval."""
    scores = by_dataset(with_merits(ensembles, metric), ["value", "selector"], metric)
    seconds = by_dataset(ensembles, ["value", "selector"], "seconds")
    own, records = "all" if reference is None else str(reference), []
    for value, selector in ensembles[["value", "selector"]].drop_duplicates().to_numpy():
        change = mean_interval(scores[value, selector] - scores[own, selector])
        records.append(
            {
                "value": value,
                "selector": selector,
                score_column(metric): scores[value, selector].mean(),
                "seconds": seconds[value, selector].mean(),
                "change": change.value,
                "low": change.low,
                "high": change.high,
                "datasets": change.units,
            }
        )
    return pd.DataFrame(records)
