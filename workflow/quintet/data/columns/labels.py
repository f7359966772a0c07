"""Read the target column: which rows have a label, and which classes there are."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from quintet.data.columns.cells import normalise_words
from quintet.data.columns.words import BLANK, NA_WORDS, NOT_A_NUMBER
from quintet.data.spec import MAX_CLASSES
from quintet.errors import DatasetError, quoted_list

_NUMBER = r"[+-]?(\d+([.,]\d*)?|\.\d+)([eE][+-]?\d+)?"


def sorted_classes(labels: Iterable[str]) -> list[str]:
    """Sort labels by value if all are numbers and otherwise as text, as scikit-learn would."""
    names = sorted(set(labels))
    if pd.Series(names, dtype="str").str.fullmatch(_NUMBER).all():
        names.sort(key=lambda name: float(name.replace(",", ".")))
    return names


def full_stop_fixes(labels: Iterable[str], warnings: list[str]) -> dict[str, str]:
    """Map labels such as `>50K.` to `>50K`, if both occur. Some formats end a row with a stop."""
    names = set(labels)
    fixes = {name: name[:-1] for name in sorted(names) if name[-1:] == "." and name[:-1] in names}
    if fixes:
        warnings.append(f"The label(s) {quoted_list(list(fixes))} were read without the full stop.")
    return fixes


def read_labels(
    column: pd.Series, table: pd.DataFrame, na_label: str, warnings: list[str]
) -> pd.Series:
    """Read labels as categories, which are missing where a row has none.

    `NA` may be a class or a gap. Unless `na_label` says which, it is a gap if the other labels
    are numbers or the other columns use it too. Either way there is a warning.
    """
    if isinstance(column.dtype, pd.CategoricalDtype):
        fixes = full_stop_fixes(column.dropna().unique(), warnings)
        return column.astype("str").replace(fixes).astype("category") if fixes else column
    codes, distinct = pd.factorize(column.astype("str"), use_na_sentinel=False)
    text = pd.Series(distinct).mask(distinct.isin(BLANK))
    doubtful, symbols = (text.str.lower().isin(words) for words in (NA_WORDS, NOT_A_NUMBER))
    clear_labels = text[~doubtful & ~symbols].dropna()
    is_numeric = len(clear_labels) > 1 and clear_labels.str.fullmatch(_NUMBER).all()
    doubtful |= symbols & is_numeric
    if doubtful.any():
        words = list(text[doubtful])
        meaning = na_label
        if not meaning:
            table = table.drop(columns=column.name, errors="ignore")
            elsewhere = table.select_dtypes("str").isin(words).to_numpy().any()
            meaning = "missing" if is_numeric or elsewhere else "class"
            action, alternative = (
                ("dropped as unlabelled", "class")
                if meaning == "missing"
                else ("kept as a class", "missing")
            )
            warnings.append(
                f"{doubtful.to_numpy()[codes].sum()} row(s) labelled '{words[0]}' were {action}. "
                f"Set `na_label` to {alternative} if that is wrong."
            )
        if meaning == "missing":
            text = text.mask(doubtful)
    labels = normalise_words(text).replace(full_stop_fixes(text.dropna(), warnings))
    if labels.dropna().isin(["True", "False"]).all():  # predictions use the file's own spelling
        labels = text.groupby(labels).transform("first")
    return pd.Series(labels.astype("category").array.take(codes), column.index, name=column.name)


def check_classes(name: str, labels: pd.Series, declared: bool) -> list[str]:
    """List the sorted classes that have rows, or stop if they cannot be a classifier's target.

    `declared` vouches that the labels are classes. Otherwise limits chosen by judgement decide.
    """
    present = pd.Series(labels.dropna().unique()).astype("str")
    count, rows = len(present), labels.count()
    if count < 2:
        problem = f"only the class '{present[0]}'" if count else "no labels"
        raise DatasetError(f"target '{name}' has {problem}. Name a `target` with two or more.")
    if not declared:
        is_numeric = present.str.fullmatch(_NUMBER).all()
        has_fractions = is_numeric and present.str.contains(r"[.,eE]").any()
        too_many = count > 20 and count > rows / (5 if is_numeric else 2)
        if too_many or (has_fractions and count > 10) or (is_numeric and count > 100):
            raise DatasetError(
                f"target '{name}' looks {'continuous' if is_numeric else 'like an identifier'} "
                f"({count:,} values in {rows:,} rows), and Quintet only classifies. Name another "
                "`target`, bin this one, or list it under `categorical` if these are classes."
            )
    if count > MAX_CLASSES:
        raise DatasetError(
            f"target '{name}' has {count:,} classes, over the limit of {MAX_CLASSES}. Merge some."
        )
    return sorted_classes(present)


def original_labels(classes: list[str]) -> np.ndarray:
    """Restore integers and booleans, so that labels compare equal to a user's own column."""
    if sorted(name.lower() for name in classes) == ["false", "true"]:
        return np.array([name.lower() == "true" for name in classes])
    whole = all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", name) for name in classes)
    return np.array([int(name) for name in classes]) if whole else np.array(classes, object)
