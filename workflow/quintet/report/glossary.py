"""Explain what the names in a study's tables stand for."""

import re
from collections.abc import Iterable

import pandas as pd

from quintet.ensemble.selectors.registry import SELECTORS
from quintet.report.phrases import capitalised
from quintet.report.tables import Table, formatted

_TERMS = {
    "DF": "double fault, the share of rows on which both of a pair are wrong",
    "DM": "disagreement, the share of rows on which just one of a pair is right",
    "H": "Hamann's coefficient, the share on which a pair is alike in being right, less the rest",
    "COD": "classifier output difference, the share of rows on which a pair's answers differ",
    "WAD": "weighted accuracy and diversity",
    "MR": "on only the rows that some members get right and some wrong",
    "MRP": "on only the rows that some member gets right",
}
_BASELINES = {
    "SBC (oracle)": "Single best classifier on each test fold, which nobody can know beforehand",
    "Best on validation": "The one learner that could really have been picked",
    "BOSC": "Best overall single classifier: the same one for all data sets",
    "AOSC": "Average of the single classifiers",
}


def _spell_out(criterion: str) -> str:
    terms = [
        f"{word} is {_TERMS[word]}" for word in re.findall(r"\w+", criterion) if word in _TERMS
    ]
    return capitalised(". ".join([criterion, *terms]))


def glossary(selectors: Iterable[str], baselines: bool = True) -> Table:
    meanings = {SELECTORS[name].label: _spell_out(SELECTORS[name].criterion) for name in selectors}
    rows = pd.DataFrame(
        (meanings | (_BASELINES if baselines else {})).items(), columns=["name", "meaning"]
    )
    columns = {"name": ("Name", "{}"), "meaning": ("Chooses by, or is", "{}")}
    return formatted("What the names mean", rows, columns)
