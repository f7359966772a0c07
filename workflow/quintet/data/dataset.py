"""A prepared data set, and its stored form."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from quintet import store


@dataclass(frozen=True)
class Dataset:
    """Float or categorical features, and a categorical target without gaps.

    Categories keep the order, and the unused values, that the file declared, because Weka's
    learners depend on both. `classes` lists the labels that have rows, sorted.
    """

    features: pd.DataFrame
    target: pd.Series
    classes: list[str]

    @property
    def codes(self) -> np.ndarray:
        """Each row's position in `classes`."""
        return np.asarray(pd.Index(self.classes).get_indexer(self.target.astype("str")), np.int16)

    def save(self, path: store.StrPath) -> None:
        frame = pd.concat([self.features, self.target], axis=1)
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
        )

    @classmethod
    def load(cls, path: store.StrPath) -> "Dataset":
        frame = store.read_table(path)
        header, frame.attrs = frame.attrs, {}
        frame = frame.astype({n: pd.CategoricalDtype(c) for n, c in header["categories"].items()})
        target = frame.pop(header["target"])
        return cls(frame, target, header["classes"])
