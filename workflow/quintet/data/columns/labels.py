"""Read the target column: which rows have a label, and which classes there are."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from quintet.data.columns.cells import plain_words
from quintet.data.columns.words import BLANK, NA_WORDS, NOT_A_NUMBER
from quintet.data.spec import MAX_CLASSES
from quintet.errors import DatasetError, listed

_NUMBER = r"[+-]?(\d+([.,]\d*)?|\.\d+)([eE][+-]?\d+)?"


def sorted_classes(labels: Iterable[str]) -> list[str]:
    """Numbers by value and anything else by text, as scikit-learn would order them."""
    names = sorted(set(labels))
    if pd.Series(names, dtype="str").str.fullmatch(_NUMBER).all():
        names.sort(key=lambda name: float(name.replace(",", ".")))
    return names


def with_full_stops(labels: Iterable[str], warnings: list[str]) -> dict[str, str]:
    """Labels such as `>50K.` beside `>50K`, which some formats end a row with, and their class."""
    names = set(labels)
    found = {name: name[:-1] for name in sorted(names) if name[-1:] == "." and name[:-1] in names}
    if found:
        warnings.append(f"The label(s) {listed(list(found))} were read without the full stop.")
    return found


def read_labels(
    column: pd.Series, others: pd.DataFrame, na_label: str, warnings: list[str]
) -> pd.Series:
    """Labels as categories, missing where a row has none.

    `NA` may be a class or a gap. Unless `na_label` says which, it is a gap if the other labels
    are numbers or the other columns use it too. Either way there is a warning.
    """
    if isinstance(column.dtype, pd.CategoricalDtype):
        stopped = with_full_stops(column.dropna().unique(), warnings)
        return column.astype("str").replace(stopped).astype("category") if stopped else column
    rows, distinct = pd.factorize(column.astype("str"), use_na_sentinel=False)
    text = pd.Series(distinct).mask(distinct.isin(BLANK))
    doubtful, symbols = (text.str.lower().isin(words) for words in (NA_WORDS, NOT_A_NUMBER))
    real = text[~doubtful & ~symbols].dropna()
    numbers = len(real) > 1 and real.str.fullmatch(_NUMBER).all()
    doubtful |= symbols & numbers
    if doubtful.any():
        words = list(text[doubtful])
        meaning = na_label
        if not meaning:
            others = others.drop(columns=column.name, errors="ignore")
            elsewhere = others.select_dtypes("str").isin(words).to_numpy().any()
            meaning = "missing" if numbers or elsewhere else "class"
            taken, other = (
                ("dropped as unlabelled", "class")
                if meaning == "missing"
                else ("kept as a class", "missing")
            )
            warnings.append(
                f"{doubtful.to_numpy()[rows].sum()} row(s) labelled '{words[0]}' were {taken}. "
                f"Set `na_label` to {other} if that is wrong."
            )
        if meaning == "missing":
            text = text.mask(doubtful)
    plain = plain_words(text).replace(with_full_stops(text.dropna(), warnings))
    if plain.dropna().isin(["True", "False"]).all():  # predictions use the file's own spelling
        plain = text.groupby(plain).transform("first")
    return pd.Series(plain.astype("category").array.take(rows), column.index, name=column.name)


def check_classes(name: str, labels: pd.Series, declared: bool) -> list[str]:
    """The classes that have rows, sorted. `declared` vouches that the labels are classes."""
    present = pd.Series(labels.dropna().unique()).astype("str")
    count, rows = len(present), labels.count()
    if count < 2:
        found = f"only the class '{present[0]}'" if count else "no labels"
        raise DatasetError(f"target '{name}' has {found}. Name a `target` with two or more.")
    if not declared:
        numbers = present.str.fullmatch(_NUMBER).all()
        fractions = numbers and present.str.contains(r"[.,eE]").any()
        crowded = count > 20 and count > rows / (5 if numbers else 2)
        if crowded or (fractions and count > 10) or (numbers and count > 100):
            raise DatasetError(
                f"target '{name}' looks {'continuous' if numbers else 'like an identifier'} "
                f"({count:,} values in {rows:,} rows), and Quintet only classifies. Name another "
                "`target`, bin this one, or list it under `categorical` if these are classes."
            )
    if count > MAX_CLASSES:
        raise DatasetError(
            f"target '{name}' has {count:,} classes, over the limit of {MAX_CLASSES}. Merge some."
        )
    return sorted_classes(present)


def original_labels(classes: list[str]) -> np.ndarray:
    """Whole numbers and booleans as such, so that they compare equal to a user's own column."""
    if sorted(name.lower() for name in classes) == ["false", "true"]:
        return np.array([name.lower() == "true" for name in classes])
    whole = all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", name) for name in classes)
    return np.array([int(name) for name in classes]) if whole else np.array(classes, object)
