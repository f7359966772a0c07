"""Vary one setting at a time. Only `validation`, `noise` and `missing` need more training."""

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
    stores: Mapping[Any, PredictionStore], parameter: str, settings: Settings
) -> pd.DataFrame:
    """Select and score ensembles at each value, from its own predictions, on the same folds."""
    parts, folds = [], set.intersection(*(set(store.evaluated) for store in stores.values()))
    for value, store in stores.items():
        varied = Settings.of(settings.as_config() | {parameter: value})
        selections = select_all(store, varied)
        ensembles = evaluate_ensembles(store, selections[selections["fold"].isin(folds)], varied)
        parts.append(ensembles.assign(value="all" if value is None else str(value)))
    return pd.concat(parts, ignore_index=True)


def sweep_table(ensembles: pd.DataFrame, reference: Any, metric: str) -> pd.DataFrame:
    """Average by value and selector, with the change from the study's value and its interval."""
    scores = by_dataset(with_merits(ensembles, metric), ["value", "selector"], metric)
    seconds = by_dataset(ensembles, ["value", "selector"], "seconds")
    reference_value, records = "all" if reference is None else str(reference), []
    for value, selector in ensembles[["value", "selector"]].drop_duplicates().to_numpy():
        change = mean_interval(scores[value, selector] - scores[reference_value, selector])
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
