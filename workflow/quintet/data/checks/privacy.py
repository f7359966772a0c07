"""Keep out of a model any text value, word or row that under five training rows share.

This privacy rule is applied to the table before anything is learnt, so what is evaluated is what is
saved. Free text keeps its cells, since the learners take only shared terms from it.
"""

import re

import numpy as np
import pandas as pd

from quintet.data.columns.schema import TableSchema
from quintet.data.columns.words import RARE

# Five was chosen by judgement, to trade privacy against accuracy. benchmarks/privacy.py measures
# what it costs.
FEWEST_SHARING = 5
# The other limits and thresholds here were chosen by judgement too. They trade identifiers that are
# missed against useful columns that are dropped.
FEW_VALUES = 32  # a column with no more values than this is never free text
_MIN_SHARED_FRACTION = 0.1  # a column with fewer rows in shared values only tells rows apart
_SAMPLED_VALUES = 500
ID_NAME_PATTERN = re.compile(
    r"(?i:(^|[\W_])(id|uuid|ssn|mrn|tel|(tele)?phone|mobile|passport|credit.?card)[\W_]?\d?$"
    r"|^(index|key|row|rownames|no\.?|#)$|^unnamed|(customer|user|patient|order)id$)|[a-z]I[Dd]$"
)
_MAY_NAME_AN_ID = re.compile(r"(?i:(^|[\W_])account$|[\W_](no|nr|number|key)\.?$)|[a-z]N(o|umber)$")
_MIN_LONG_CODE = 1e7
# Thai, Lao, Myanmar, Khmer, kana and Han have no spaces. Three characters count as a word.
_WORD = re.compile(
    r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]{1,3}|(?<![^\s;|])[^\W\d]"
)


def _row_counts(column: pd.Series) -> np.ndarray:
    values = column.array
    return np.bincount(values.codes.astype(int) + 1, minlength=len(values.categories) + 1)[1:]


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
    """Say whether a column is an identifier.

    A numeric column needs the name of one too, since a measurement's values may all differ.
    """
    if column.dtype != float:
        counts = _row_counts(column)
        return bool(counts[counts >= FEWEST_SHARING].sum() < _MIN_SHARED_FRACTION * counts.sum())
    if not ((named_as_id := ID_NAME_PATTERN.search(name)) or _MAY_NAME_AN_ID.search(name)):
        return False
    values = column.dropna().sort_values().to_numpy()
    if len(np.unique(values)) < max(FEWEST_SHARING, 0.95 * len(values)) or (values % 1).any():
        return False
    max_deviation = np.abs(values - np.linspace(values[0], values[-1], len(values))).max()
    is_uniform = max_deviation <= np.ptp(values) * (0.05 + len(values) ** -0.5)  # unlike counts
    return bool(named_as_id or is_uniform or values[0] >= _MIN_LONG_CODE)


def identifiers(features: pd.DataFrame, schema: TableSchema) -> list[str]:
    """List the columns of a typed table that identify its rows."""
    names = {*schema.names_of("numeric"), *schema.names_of("category")}
    return [n for n, column in features.items() if n in names and _identifies_rows(n, column)]


def _without_rare_values(column: pd.Series) -> pd.Series:
    """Replace rare values with `RARE`, and drop declared categories that no row has."""
    shared = shared_values(column)
    if not (rare := column.notna() & ~column.isin(shared)).any():
        return column.cat.set_categories(shared)
    return column.cat.set_categories(shared.union([RARE], sort=False)).mask(rare, RARE)


def anonymised(features: pd.DataFrame, schema: TableSchema) -> pd.DataFrame:
    """Leave out the columns that identify rows, and put `RARE` in place of rare values.

    If the table has no other columns, they stay, with nothing but `RARE` in them.
    """
    id_columns = identifiers(features, schema)
    result = features.drop(columns=id_columns if len(id_columns) < features.shape[1] else [])
    for name in set(schema.names_of("category")).intersection(result):
        if (_row_counts(result[name]) < FEWEST_SHARING).any():
            result[name] = _without_rare_values(result[name])
    return result


def text_as_categories(features: pd.DataFrame, schema: TableSchema) -> pd.DataFrame:
    """Keep only the shared values of free text, for a learner that does not read words."""
    features = features.copy(deep=False)
    for name in schema.names_of("text"):
        shared = list(shared_values(features[name])) or [RARE]  # XGBoost needs a category
        features[name] = features[name].cat.set_categories(shared)
    return features
