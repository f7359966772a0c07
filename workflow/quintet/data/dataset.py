"""Hold a prepared data set, and save and load it."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from quintet import disk, store
from quintet.data.checks import privacy
from quintet.data.columns.schema import TableSchema
from quintet.errors import DatasetError
from quintet.migrations.tables import dataset_header

# These are stored with a space in front, which no other name has.
_EXTRAS = ("likely_group", "likely_time", "weight")


@dataclass(frozen=True)
class Dataset:
    """Typed features, the schema that read them, and a target without gaps.

    Categories keep the order, and the unused values, that the file declared, because Weka's
    learners depend on both. `classes` lists the labels that have rows, sorted. `group` and
    `time` hold each row's code and rank in the columns of those settings, which are no features.
    Without them, `likely_group` and `likely_time` hold the same for columns that look the part.
    `weight` says how much each row counts, and is above zero.
    """

    features: pd.DataFrame
    target: pd.Series
    classes: list[str]
    schema: TableSchema
    group: pd.Series | None = None
    time: pd.Series | None = None
    likely_group: pd.Series | None = None
    likely_time: pd.Series | None = None
    weight: pd.Series | None = None

    @property
    def codes(self) -> np.ndarray:
        """Each row's position in `classes`."""
        positions = pd.Index(self.classes).get_indexer(self.target.cat.categories.astype("str"))
        return np.asarray(positions[self.target.cat.codes], np.int16)

    @property
    def row_metadata(self) -> dict[str, np.ndarray]:
        """The rows' `group` and `time`, where those are set."""
        columns = {"group": self.group, "time": self.time}
        return {key: column.to_numpy() for key, column in columns.items() if column is not None}

    @property
    def weights(self) -> np.ndarray | None:
        return None if self.weight is None else self.weight.to_numpy(float)

    def unweighted(self, study: str) -> "Dataset":
        """Refuse a weighted data set, for a study in which every row counts once."""
        if self.weight is not None:
            raise DatasetError(
                f"The {study} study cannot weigh rows by '{self.weight.name}'. Set `weight` to "
                "none."
            )
        return self

    def with_features(self, features: pd.DataFrame) -> "Dataset":
        return replace(self, features=features, schema=self.schema.restricted_to(features))

    def anonymised(self) -> "Dataset":
        """Apply the privacy rule, which gives the table that a model may learn from."""
        return self.with_features(privacy.anonymised(self.features, self.schema))

    @property
    def plain_features(self) -> pd.DataFrame:
        """The features for a learner that does not read words."""
        return privacy.text_as_categories(self.features, self.schema)

    def grouped(self) -> "Dataset":
        """Make the likely group the group, unless it is the only column to learn from."""
        if self.likely_group is None:
            return self
        features = self.features.drop(columns=self.likely_group.name, errors="ignore")
        return (
            replace(self.with_features(features), group=self.likely_group)
            if features.size
            else self
        )

    def save(self, path: disk.StrPath) -> None:
        frame = pd.concat([self.features, self.group, self.time, self.target], axis=1)
        extras = {key: values for key in _EXTRAS if (values := getattr(self, key)) is not None}
        frame = frame.assign(**{f" {key}": values for key, values in extras.items()})
        categories = {
            name: list(column.cat.categories)
            for name, column in frame.select_dtypes("category").items()
        }
        store.write_table(
            path,
            frame.astype(dict.fromkeys(categories, "str")),
            target=self.target.name,
            classes=self.classes,
            categories=categories,
            schema=self.schema.to_json(),
            **{key: getattr(self, key).name for key in self.row_metadata},
            **{key: values.name for key, values in extras.items()},
        )

    @classmethod
    def load(cls, path: disk.StrPath) -> "Dataset":
        frame = store.read_table(path)
        header, frame.attrs = dataset_header(frame.attrs, list(frame)), {}
        frame = frame.astype({n: pd.CategoricalDtype(c) for n, c in header["categories"].items()})
        target = frame.pop(header["target"])
        metadata: dict[str, pd.Series] = {
            key: frame.pop(header[key]) for key in ("group", "time") if key in header
        }
        metadata |= {k: frame.pop(f" {k}").rename(header[k]) for k in _EXTRAS if k in header}
        return cls(
            frame, target, header["classes"], TableSchema.from_json(header["schema"]), **metadata
        )
