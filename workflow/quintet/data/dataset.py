"""A prepared data set, and its stored form."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from quintet import store
from quintet.data.checks import privacy
from quintet.errors import DatasetError

# Stored with a space in front, which no other name has.
_EXTRAS = ("likely_group", "likely_time", "weight")


@dataclass(frozen=True)
class Dataset:
    """Float or categorical features, and a categorical target without gaps.

    Categories keep the order, and the unused values, that the file declared, because Weka's
    learners depend on both. `classes` lists the labels that have rows, sorted. `group` and
    `time` hold each row's code and rank in the columns of those settings, which are no features.
    Without them, `likely_group` and `likely_time` hold the same for columns that look the part.
    `weight` says how much each row counts, and is above zero.
    """

    features: pd.DataFrame
    target: pd.Series
    classes: list[str]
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
    def ties(self) -> dict[str, np.ndarray]:
        """`group` and `time`, where they are set."""
        columns = {"group": self.group, "time": self.time}
        return {key: column.to_numpy() for key, column in columns.items() if column is not None}

    @property
    def weights(self) -> np.ndarray | None:
        return None if self.weight is None else self.weight.to_numpy(float)

    def unweighted(self, study: str) -> "Dataset":
        """For a study in which every row counts once."""
        if self.weight is not None:
            raise DatasetError(
                f"The {study} study cannot weigh rows by '{self.weight.name}'. Set `weight` to "
                "none."
            )
        return self

    def anonymised(self) -> "Dataset":
        """As a model may learn it, under the privacy rule."""
        return replace(self, features=privacy.anonymised(self.features))

    def grouped(self) -> "Dataset":
        """With its likely group as the group, unless that is the only column to learn from."""
        if self.likely_group is None:
            return self
        features = self.features.drop(columns=self.likely_group.name, errors="ignore")
        return replace(self, features=features, group=self.likely_group) if features.size else self

    def save(self, path: store.StrPath) -> None:
        frame = pd.concat([self.features, self.group, self.time, self.target], axis=1)
        extras = {key: values for key in _EXTRAS if (values := getattr(self, key)) is not None}
        frame = frame.assign(**{f" {key}": values for key, values in extras.items()})
        texts = self.features.attrs.get("texts")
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
            dates=self.features.attrs.get("dates", []),
            **{key: getattr(self, key).name for key in self.ties},
            **{key: values.name for key, values in extras.items()},
            **({"texts": texts} if texts else {}),
        )

    @classmethod
    def load(cls, path: store.StrPath) -> "Dataset":
        frame = store.read_table(path)
        header, frame.attrs = frame.attrs, {}
        frame = frame.astype({n: pd.CategoricalDtype(c) for n, c in header["categories"].items()})
        target = frame.pop(header["target"])
        ties = {key: frame.pop(header[key]) for key in ("group", "time") if key in header}
        ties |= {k: frame.pop(f" {k}").rename(header[k]) for k in _EXTRAS if k in header}
        frame.attrs = {kind: header[kind] for kind in ("dates", "texts") if header.get(kind)}
        return cls(frame, target, header["classes"], **ties)
