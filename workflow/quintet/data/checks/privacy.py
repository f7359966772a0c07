"""The privacy rule: a model holds no text value, word or row that under five training rows share.

It is applied to the table before anything is learnt, so what is evaluated is what is saved. Free
text keeps its cells, since the learners take only shared terms from it.
"""

import re

import numpy as np
import pandas as pd

from quintet.data.columns.schema import TableSchema
from quintet.data.columns.words import RARE

FEWEST_SHARING = 5
FEW_VALUES = 32  # up to here, a column's values are told apart one by one
_LEAST_SHARED = 0.1  # of a column's rows. With less, it tells rows apart and nothing else
_SAMPLED_VALUES = 500
NAMES_AN_ID = re.compile(
    r"(?i:(^|[\W_])(id|uuid|ssn|mrn|tel|(tele)?phone|mobile|passport|credit.?card)[\W_]?\d?$"
    r"|^(index|key|row|rownames|no\.?|#)$|^unnamed|(customer|user|patient|order)id$)|[a-z]I[Dd]$"
)
_MAY_NAME_AN_ID = re.compile(r"(?i:(^|[\W_])account$|[\W_](no|nr|number|key)\.?$)|[a-z]N(o|umber)$")
_LONG_CODE = 1e7
# Thai, Lao, Myanmar, Khmer, kana and Han have no spaces. Three characters count as a word.
_WORD = re.compile(
    r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]{1,3}|(?<![^\s;|])[^\W\d]"
)


def _row_counts(column: pd.Series) -> np.ndarray:
    categories = column.array
    return np.bincount(categories.codes.astype(int) + 1, minlength=len(categories.categories) + 1)[
        1:
    ]


def shared_values(column: pd.Series) -> pd.Index:
    """List the values of a column of categories that a model may hold, in their order."""
    return column.dtype.categories[_row_counts(column) >= FEWEST_SHARING]


def is_free_text(counts: pd.Series) -> bool:
    """Say whether values with these counts are mostly several words, and are not people's names."""
    if len(counts) <= FEW_VALUES or len(counts := counts[counts > 0]) <= FEW_VALUES:
        return False
    if counts[counts >= FEWEST_SHARING].sum() > 0.8 * counts.sum():
        return False
    values = counts.index[:: 1 + len(counts) // _SAMPLED_VALUES]
    words = np.mean([len(_WORD.findall(value[:200])) for value in values])
    titled, numbered = np.mean([(v.istitle(), any(map(str.isdigit, v))) for v in values], 0)
    return bool(words > (1.5 if titled < 0.8 else 3.5 if numbered < 0.5 else 6))


def _identifies_rows(name: str, column: pd.Series) -> bool:
    """Numbers do so only by their name, since a measurement's values may all differ too."""
    if column.dtype != float:
        counts = _row_counts(column)
        return bool(counts[counts >= FEWEST_SHARING].sum() < _LEAST_SHARED * counts.sum())
    if not ((surely := NAMES_AN_ID.search(name)) or _MAY_NAME_AN_ID.search(name)):
        return False
    values = column.dropna().sort_values().to_numpy()
    if len(np.unique(values)) < max(FEWEST_SHARING, 0.95 * len(values)) or (values % 1).any():
        return False
    off_even = np.abs(values - np.linspace(values[0], values[-1], len(values))).max()
    evenly = off_even <= np.ptp(values) * (0.05 + len(values) ** -0.5)  # as a count's are not
    return bool(surely or evenly or values[0] >= _LONG_CODE)


def identifiers(features: pd.DataFrame, schema: TableSchema) -> list[str]:
    """List the columns of a typed table that identify its rows."""
    names = {*schema.names_of("numeric"), *schema.names_of("category")}
    return [n for n, column in features.items() if n in names and _identifies_rows(n, column)]


def _without_rare_values(column: pd.Series) -> pd.Series:
    """Values that a file declares and no row has go as well."""
    kept = shared_values(column)
    if not (rare := column.notna() & ~column.isin(kept)).any():
        return column.cat.set_categories(kept)
    return column.cat.set_categories(kept.union([RARE], sort=False)).mask(rare, RARE)


def anonymised(features: pd.DataFrame, schema: TableSchema) -> pd.DataFrame:
    """Leave out the columns that identify rows, and put `RARE` in place of rare values.

    If the table has no other columns, they stay, with nothing but `RARE` in them.
    """
    left_out = identifiers(features, schema)
    kept = features.drop(columns=left_out if len(left_out) < features.shape[1] else [])
    for name in set(schema.names_of("category")).intersection(kept):
        if (_row_counts(kept[name]) < FEWEST_SHARING).any():
            kept[name] = _without_rare_values(kept[name])
    return kept


def text_as_categories(features: pd.DataFrame, schema: TableSchema) -> pd.DataFrame:
    """Keep only the shared values of free text, for a learner that does not read words."""
    features = features.copy(deep=False)
    for name in schema.names_of("text"):
        shared = list(shared_values(features[name])) or [RARE]  # XGBoost needs a category
        features[name] = features[name].cat.set_categories(shared)
    return features
