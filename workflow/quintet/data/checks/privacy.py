"""The privacy rule: a model holds no text value, word or row that under five training rows share.

It is applied to the table before anything is learnt, so what is evaluated is what is saved. Free
text keeps its cells, since the learners take only shared terms from it.
"""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

FEWEST_SHARING = 5
RARE = "(rare)"  # stands for every value that too few rows share, and so also for new ones
FEW_VALUES = 32  # up to here, a column's values are told apart one by one
_LONGEST_LEVEL = 40
_LEAST_SHARED = 0.1  # of a column's rows. With less, it tells rows apart and nothing else
_SAMPLED_VALUES = 500
_NAMES_A_PERSON = re.compile(
    r"(?i)^((first|last|full|sur|user|family|given|customer|patient|client|contact)[\W_]?)?name$"
    r"|(^|[\W_])(address|street|e?[\W_]?mail)([\W_]?\d)?$"
)
_NAMES_A_ROLE = re.compile(
    r"(?i)(^|[\W_])(doctor|physician|nurse|owner|manager|agent|author|teacher|by)([\W_]?name)?$"
)
_NAMES_AN_ID = re.compile(
    r"(?i:(^|[\W_])(id|uuid|ssn|mrn|tel|(tele)?phone|mobile|passport|credit.?card)[\W_]?\d?$"
    r"|^(index|key|row|rownames|no\.?|#)$|^unnamed|(customer|user|patient|order)id$)|[a-z]I[Dd]$"
)
_MAY_NAME_AN_ID = re.compile(r"(?i:(^|[\W_])account$|[\W_](no|nr|number|key)\.?$)|[a-z]N(o|umber)$")
_LONG_CODE = 1e7
# Thai, Lao, Myanmar, Khmer, kana and Han have no spaces. Three characters count as a word.
_WORD = re.compile(
    r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]{1,3}|(?<![^\s;|])[^\W\d]"
)


def _counts(column: pd.Series) -> pd.Series:
    """The rows of each value that has any."""
    counts = column.value_counts(sort=False)
    return counts[counts > 0]


def _has_rare_values(column: pd.Series) -> bool:
    """A quick test, which settles most columns."""
    counts = np.bincount(column.values.codes.astype(int) + 1)[1:]
    return bool(((counts > 0) & (counts < FEWEST_SHARING)).any())


def _shared_part(counts: pd.Series) -> float:
    return float(counts[counts >= FEWEST_SHARING].sum() / max(1, counts.sum()))


def _is_ordinary(counts: pd.Series, rows: int) -> bool:
    """Whether the values are the few levels of a category, and not a few people's details."""
    mostly_once = 2 * (counts == 1).sum() > len(counts)
    if _shared_part(counts) < 0.5:
        return len(counts) <= 8 and not mostly_once and 2 * counts.sum() > rows
    one_word_each = len(counts) <= 6 and not counts.index.str.contains(" ").any()
    return len(counts) <= FEW_VALUES and (one_word_each or not mostly_once)


def _looks_personal(name: str, values: pd.Index, common: np.ndarray) -> np.ndarray:
    """Contact details, people's names, and remarks that are far longer than the common levels."""
    words, digits = values.str.count(" "), values.str.count(r"\d")
    personal = (values.str.len() > _LONGEST_LEVEL) | values.str.contains(r"\w@\w")
    if common.any():
        personal |= words > words[common].max() + 2
        personal |= (digits >= 7) & (digits > digits[common].max() + 2)
    return np.asarray(personal | bool(_NAMES_A_PERSON.search(name) or _NAMES_A_ROLE.search(name)))


def shared_values(column: pd.Series) -> pd.Index:
    """The values of a column of categories that a model may hold, in their order."""
    counts = _counts(column)
    values, kept = counts.index.astype("str"), (counts >= FEWEST_SHARING).to_numpy()
    if not kept.all() and _is_ordinary(counts.set_axis(values), len(column)):
        kept = kept | ~_looks_personal(str(column.name), values, kept)
    return values[kept]


def _is_free_text(name: str, column: pd.Series) -> bool:
    """Mostly several words to a value, which are not all capitalised as those of a name are."""
    if len(column.dtype.categories) <= FEW_VALUES or _NAMES_A_PERSON.search(name):
        return False
    if _shared_part(counts := _counts(column)) > 0.8 or len(counts) <= FEW_VALUES:
        return False
    values = counts.index[:: 1 + len(counts) // _SAMPLED_VALUES]
    words = np.mean([len(_WORD.findall(value[:200])) for value in values])
    titled, numbered = np.mean([(v.istitle(), any(map(str.isdigit, v))) for v in values], 0)
    return bool(words > (1.5 if titled < 0.8 else 3.5 if numbered < 0.5 else 6))


def _identifies_rows(name: str, column: pd.Series) -> bool:
    """Numbers do so only by their name, since a measurement's values may all differ too."""
    if column.dtype != float:
        least = _LEAST_SHARED * np.count_nonzero(column.values.codes >= 0)
        return _has_rare_values(column) and column.isin(shared_values(column)).sum() < least
    if not ((surely := _NAMES_AN_ID.search(name)) or _MAY_NAME_AN_ID.search(name)):
        return False
    values = column.dropna().sort_values().to_numpy()
    if len(np.unique(values)) < max(FEWEST_SHARING, 0.95 * len(values)) or (values % 1).any():
        return False
    off_even = np.abs(values - np.linspace(values[0], values[-1], len(values))).max()
    evenly = off_even <= np.ptp(values) * (0.05 + len(values) ** -0.5)  # as a count's are not
    return bool(surely or evenly or values[0] >= _LONG_CODE)


def _without_rare_values(column: pd.Series) -> pd.Series:
    """Values that a file declares but does not use stay too, if they are few."""
    kept = shared_values(column)
    if not (rare := column.notna() & ~column.isin(kept)).any():
        few = len(column.cat.categories) <= FEW_VALUES
        return column if few else column.cat.set_categories(kept)
    return column.cat.set_categories(kept.union([RARE], sort=False)).mask(rare, RARE)


def free_texts(
    features: pd.DataFrame, text: Collection[str], categorical: Collection[str]
) -> list[str]:
    """The columns listed as `text`, and those that look like it and are not `categorical`."""
    return [
        name
        for name, column in features.select_dtypes("category").items()
        if name in text or (name not in categorical and _is_free_text(name, column))
    ]


def identifiers(features: pd.DataFrame) -> list[str]:
    """The columns that identify rows. The frame's `attrs` name its `dates` and `texts`."""
    others = {*features.attrs.get("dates", []), *features.attrs.get("texts", [])}
    return [n for n, own in features.items() if n not in others and _identifies_rows(n, own)]


def anonymised(features: pd.DataFrame) -> pd.DataFrame:
    """A typed table without the columns that identify rows, and with `RARE` for rare values.

    If it has no other columns, they stay, with nothing but `RARE` in them.
    """
    left_out = identifiers(features)
    kept = features.drop(columns=left_out if len(left_out) < features.shape[1] else [])
    for name, column in kept.select_dtypes("category").items():
        in_doubt = len(column.dtype.categories) > FEW_VALUES or _has_rare_values(column)
        if in_doubt and name not in features.attrs.get("texts", []):
            kept[name] = _without_rare_values(column)
    return kept


def text_as_categories(features: pd.DataFrame) -> pd.DataFrame:
    """For a learner that does not read words. Of free text it gets shared values, and else gaps."""
    features = features.copy(deep=False)
    for name in features.attrs.pop("texts", []):
        shared = list(shared_values(features[name])) or [RARE]  # XGBoost needs a category
        features[name] = features[name].cat.set_categories(shared)
    return features
