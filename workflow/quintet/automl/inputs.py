"""Validate what scikit-learn users pass to `fit`, and convert it to Quintet's types."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.model_selection import check_cv
from sklearn.utils.validation import check_array, check_consistent_length

from quintet.data.checks.screening import TableFindings, screen
from quintet.data.columns import row_metadata
from quintet.data.columns.frames import as_cells, as_file_cells, as_frame, is_table
from quintet.data.columns.inference import read_features
from quintet.data.columns.labels import full_stop_fixes, sorted_classes
from quintet.data.dataset import Dataset
from quintet.data.raw import RawTable
from quintet.data.spec import NO_COLUMN, ReadOptions, require_columns
from quintet.data.splits.roles import Split, Splits, in_time_order, roles_of
from quintet.data.splits.splitting import split_rows
from quintet.errors import QuintetError, naming_file, suggest

_MAX_DENSE_CELLS = 100_000_000  # 800 MB of doubles; chosen by judgement, to bound memory


class RowMetadata(NamedTuple):
    """Each row's group, time and weight, as the user gave them. Any of the three may be None."""

    group: Any
    time: Any
    weight: Any


def split_off_metadata(
    X: Any, columns: Mapping[str, str | None], metadata: RowMetadata
) -> tuple[Any, RowMetadata]:
    """Move the `columns` that hold the group, the time and the weight from `X` to the metadata."""
    named = {key: name for key, name in columns.items() if name is not None}
    frame = as_frame(X) if named and is_table(X) else pd.DataFrame()
    named = {key: name for key, name in named.items() if name != NO_COLUMN or name in frame}
    for key, name in named.items():
        if name not in frame:
            raise QuintetError(f"X has no column '{name}' (`{key}`). {suggest(name, frame)}")
        if getattr(metadata, key) is not None:
            raise QuintetError(f"`{key}` names a column and is also given to fit. Keep one.")
        metadata = metadata._replace(**{key: frame[name]})
    return frame.drop(columns=list(named.values())) if named else X, metadata


def take_rows(values: Any, rows: np.ndarray) -> Any:
    """Take some rows of a list, an array or a series. None stays None."""
    if isinstance(values, pd.Series | pd.DataFrame):
        return values.iloc[rows]
    return None if values is None else np.asarray(values)[rows]


def dense(X: Any) -> Any:
    if not sparse.issparse(X):
        return X
    if X.shape[0] * X.shape[1] > _MAX_DENSE_CELLS:
        raise QuintetError(
            f"The built-in pool needs dense input, and this sparse one has over "
            f"{_MAX_DENSE_CELLS:,} cells. Give `estimators` that take sparse input."
        )
    return X.toarray()


def checked_labels(y: Any) -> Any:
    """Reject missing labels, before NumPy can turn a gap in a list into the text `nan`."""
    values = np.asarray([] if y is None or sparse.issparse(y) else y, object).ravel()
    labels, notes = pd.Series(values, dtype=object), list[str]()
    if (gaps := labels.isna() | labels.isin([""])).any():
        raise QuintetError(
            f"y has no label (it contains NaN or the like) in {gaps.sum()} row(s), the first at "
            f"position {gaps.argmax()}. Leave those rows out."
        )
    respelled = full_stop_fixes((label for label in labels if isinstance(label, str)), notes)
    for note in notes:
        warnings.warn(note, stacklevel=3)
    return labels.replace(respelled).to_numpy() if respelled else y


def read_table(
    table: Any,
    rows: Splits,
    target: str = "y",
    text: str | Sequence[str] | None = None,
    group: str | None = None,
    time: str | None = None,
    weight: str | None = None,
) -> tuple[Dataset, TableFindings]:
    """Read a frame as its file would be read, with the labels and metadata of `rows`.

    `group`, `time` and `weight` are the column names to give that metadata.
    """
    with naming_file("X"):
        raw = RawTable(as_file_cells(as_frame(dense(table)).infer_objects()))
        check_consistent_length(raw.frame, rows.label)
        text_columns = [text] if isinstance(text, str) else text or []
        options = ReadOptions(
            text=require_columns(text_columns, list(raw.frame), "text"), group=group or ""
        )
        schema, features = read_features(raw, options)
        labels = pd.Series(pd.Categorical.from_codes(rows.label, rows.classes), name=target)
        dataset = Dataset(features.reset_index(drop=True), labels, rows.classes, schema)
        if rows.group is not None:
            dataset = replace(dataset, group=pd.Series(rows.group, name=group or "group"))
        if rows.time is not None:
            dataset = replace(dataset, time=pd.Series(rows.time, name=time or "time"))
        if rows.weight is not None:
            dataset = replace(
                dataset, weight=pd.Series(rows.weight, name=weight or "sample_weight")
            )
        dataset, findings = screen(dataset, pd.DataFrame(), options)
    findings.warnings.extend(raw.warnings)
    return dataset.anonymised(), findings


def class_names(classes: np.ndarray) -> tuple[list[str], np.ndarray]:
    """Return the labels as text in a study's order, and each one's position in `classes`."""
    texts = [str(label) for label in classes.tolist()]
    names = sorted_classes(texts) if classes.dtype.kind in "OU" else texts
    return names, pd.Index(texts).get_indexer(names)


def checked_weights(sample_weight: Any, rows: int) -> np.ndarray | None:
    if sample_weight is None:
        return None
    weights = check_array(sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight")
    if weights.shape != (rows,) or (weights < 0).any() or not weights.any():
        raise QuintetError("sample_weight needs a weight per row, none negative and not all zero.")
    return np.asarray(weights)


def _metadata_column(values: Any, name: str) -> pd.Series:
    column = values.to_pandas() if hasattr(values, "to_pandas") else pd.Series(values)
    return as_cells(column.infer_objects()).set_axis(range(1, len(column) + 1)).rename(name)


def unsplit_rows(codes: np.ndarray, names: list[str], groups: Any, time: Any) -> Splits:
    """Bundle the rows' labels, groups and times as `Splits` that have no splits yet."""
    check_consistent_length(codes, groups, time)
    if groups is not None:
        groups = row_metadata.read_groups(_metadata_column(groups, "groups")).to_numpy()
    if time is not None:
        time = row_metadata.read_times(
            _metadata_column(time, "time"), RawTable(pd.DataFrame()), ReadOptions()
        ).to_numpy()
    return Splits(roles_of([], len(codes)), codes, codes, names, groups, time)


def _check_groups_and_times(rows: Splits, train: np.ndarray, test: np.ndarray) -> None:
    if rows.group is not None and np.isin(rows.group[test], rows.group[train]).any():
        raise QuintetError("cv puts rows of a group on both sides. Give a number, or GroupKFold.")
    if rows.time is not None and rows.time[train].max() >= rows.time[test].min():
        raise QuintetError("cv tests on rows that are not later in time. Give a number of folds.")


def cv_splits(
    cv: Any, rows: Splits, used: np.ndarray, seed: int, X: Any, groups: Any
) -> list[Split]:
    """Split the `used` rows by a number of folds, a splitter or a list of splits."""
    if isinstance(cv, Integral):
        splits = split_rows(rows, used, int(cv), seed) if int(cv) > 1 else []
    else:
        index = np.arange(len(rows.label))
        proposed = ((index[a], index[b]) for a, b in check_cv(cv).split(X, rows.label, groups))
        usable = ((a[np.isin(a, used)], b[np.isin(b, used)]) for a, b in proposed)
        splits = [(train, test) for train, test in usable if len(train) and len(test)]
    if not splits:
        raise QuintetError("Selection needs cv of at least 2, and more than one group or time.")
    for train, test in splits:
        _check_groups_and_times(rows, train, test)
    return [(in_time_order(train, rows.time), test) for train, test in splits]
