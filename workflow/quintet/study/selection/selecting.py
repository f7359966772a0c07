"""The selection stage: for each fold, selector and combiner, an ensemble and its runners-up."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from time import process_time

import pandas as pd

from quintet.ensemble.combination import is_soft
from quintet.ensemble.combiners.fitting import VOTES
from quintet.ensemble.evidence import Evidence
from quintet.ensemble.selectors.choice import Selection, SelectorOptions
from quintet.ensemble.selectors.procedure import for_combiners, options_from
from quintet.ensemble.selectors.registry import SELECTORS
from quintet.errors import DatasetError, QuintetError
from quintet.settings import Settings
from quintet.study.selection.answering import joined
from quintet.study.selection.pairwise import fold_pairs
from quintet.study.selection.prediction_store import PredictionStore

RUNNERS_UP = 3


@contextmanager
def naming_dataset(name: str) -> Iterator[None]:
    """A selector that cannot choose, as under an impossible budget, fails only this data set."""
    try:
        yield
    except QuintetError as error:
        raise DatasetError(f"{name}: {error}") from None


def fold_seed(stored: PredictionStore, settings: Settings, fold: int) -> tuple[int, ...]:
    """For the selector `random`. A data set's damaged copies draw alike."""
    return settings.seed, zlib.crc32(stored.name.partition("~")[0].encode()), fold


def _ranked(
    selector: str,
    stored: PredictionStore,
    evidence: Evidence,
    options: SelectorOptions,
    settings: Settings,
) -> dict[str, list[Selection]]:
    """A selector that goes by cost chooses apart for the combiners that use probabilities."""
    if not SELECTORS[selector].needs_cost:
        fitting = [
            name for name in settings.combiners if name in VOTES or not SELECTORS[selector].by_row
        ]
        return for_combiners(selector, fitting, evidence, options, settings)
    ranked: dict[str, list[Selection]] = {}
    for soft in {is_soft(name) for name in settings.combiners}:
        own = [name for name in settings.combiners if is_soft(name) == soft]
        priced = replace(evidence, seconds=stored.costs_under(own[0]))
        ranked |= for_combiners(selector, own, priced, options, settings)
    return {name: ranked[name] for name in settings.combiners}


def select_all(
    stored: PredictionStore, settings: Settings, pairs: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Rank 1 is the ensemble chosen. Nothing here reads a test fold's predictions or labels."""
    stored.require(settings.size)
    records = []
    for fold in stored.evaluated:
        counted = None if pairs is None else fold_pairs(pairs, fold, stored.learners)
        evidence = stored.validation(fold, counted)
        options = options_from(
            settings, seed=fold_seed(stored, settings, fold), keep=1 + RUNNERS_UP
        )
        for selector in settings.selectors:
            began = process_time()
            with naming_dataset(stored.name):
                ranked = _ranked(selector, stored, evidence, options, settings)
            spent = process_time() - began
            records += [
                {
                    "fold": fold,
                    "selector": selector,
                    "combiner": combiner,
                    "rank": rank,
                    "members": ";".join(stored.learners[i] for i in selection.members),
                    "score": selection.score,
                    "exact": selection.exact,
                    "weights": joined(selection.weights),
                    "select_seconds": spent,
                }
                for combiner, selections in ranked.items()
                for rank, selection in enumerate(selections, 1)
            ]
    return pd.DataFrame(records)
