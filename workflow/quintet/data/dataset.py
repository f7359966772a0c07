"""A prepared data set, and its stored form."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from quintet import store


@dataclass(frozen=True)
class Dataset:
    """Float or categorical features, and a categorical target without gaps.

    Categories keep the order, and the unused values, that the file declared, because Weka's
    learners depend on both. `classes` lists the labels that have rows, sorted. `group` and
    `time` hold each row's code and rank in the columns of those settings, which are no features.
    """

    features: pd.DataFrame
    target: pd.Series
    classes: list[str]
    group: pd.Series | None = None
    time: pd.Series | None = None

    @property
    def codes(self) -> np.ndarray:
        """Each row's position in `classes`."""
        return np.asarray(pd.Index(self.classes).get_indexer(self.target.astype("str")), np.int16)

    @property
    def ties(self) -> dict[str, np.ndarray]:
        """`group` and `time`, where they are set."""
        columns = {"group": self.group, "time": self.time}
        return {key: column.to_numpy() for key, column in columns.items() if column is not None}

    def save(self, path: store.StrPath) -> None:
        frame = pd.concat([self.features, self.group, self.time, self.target], axis=1)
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
        )

    @classmethod
    def load(cls, path: store.StrPath) -> "Dataset":
        frame = store.read_table(path)
        header, frame.attrs = frame.attrs, {}
        frame = frame.astype({n: pd.CategoricalDtype(c) for n, c in header["categories"].items()})
        target = frame.pop(header["target"])
        ties = {key: frame.pop(header[key]) for key in ("group", "time") if key in header}
        if header.get("dates"):
            frame.attrs["dates"] = header["dates"]
        return cls(frame, target, header["classes"], **ties)
