"""One table, as a frame and as a clean file, for the tests of reading."""

import pandas as pd

from helpers import table
from quintet.data.prepare import prepare
from quintet.data.spec import ReadOptions

FRAME = table(rows=30)


CLEAN = FRAME.to_csv(index=False)


def read(tmp_path, content, name="data.csv", **options):
    path = tmp_path / name
    if content is not None:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return prepare(path, ReadOptions(**{"target": "label"} | options))


def assert_is_the_frame(dataset):
    found = pd.concat([dataset.features, dataset.target], axis=1)
    pd.testing.assert_frame_equal(found.astype({"colour": "str", "label": "str"}), FRAME)


def column(tmp_path, cells, separator=";", **options):
    lines = [f"x{separator}label", *(f"{c}{separator}{'ab'[i % 2]}" for i, c in enumerate(cells))]
    return list(read(tmp_path, "\n".join(lines), **options)[0].features["x"])
