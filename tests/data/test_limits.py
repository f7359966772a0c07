"""A small file takes little memory, and gets its answer or a refusal."""

import gzip
import resource
import subprocess
import sys

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from helpers import table
from models import quick_fit
from quintet.data.formats import files
from quintet.data.formats.blocks import read_blocks
from quintet.data.spec import ReadOptions
from quintet.errors import DatasetError

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
HEADER = gzip.compress(b"x,label\n")


@pytest.mark.parametrize("cell", ["A1048576", "XFD1048576", "XFD2", "ZZ1", "B900"])
def test_a_stray_cell_in_a_workbook_is_named_and_left_out(tmp_path, cell):
    table().to_excel(path := tmp_path / "a.xlsx", index=False)
    clean, book = files.read(path, ReadOptions()).frame, openpyxl.load_workbook(path)
    book.active[cell] = "x"
    book.save(path)
    (raw,) = read_blocks(path, ReadOptions(), ["width"])
    assert raw.frame.equals(clean) and cell in raw.warnings[0]


def repeated_text(path, rows, length):
    codes = pa.array(np.zeros(rows, np.int32))
    column = pa.DictionaryArray.from_arrays(codes, pa.array(["r" * length]))
    pq.write_table(pa.table({"x": column, "label": codes}), path, store_schema=False)


def scattered(path):
    book = openpyxl.Workbook()
    for place in range(1, 3000):
        book.active.cell(place, place, "x")
    book.save(path)


def packed(block, times):
    return lambda path: path.write_bytes(HEADER + gzip.compress(block) * times)


def sparse_arff(path):
    attributes = "".join(f"@attribute a{i} numeric\n" for i in range(19_000))
    path.write_text(f"@relation r\n{attributes}@data\n" + "{0 1}\n" * 100_000)


REFUSED = {
    "rows.csv.gz": (packed(b"1,a\n" * 10**6, 2000), "more than 2,000,000 rows"),
    "quoted.csv.gz": (packed(b'"1","a"\r' * 10**6, 500), "more than 2,000,000 rows"),
    "blank.csv.gz": (packed(b"\n" * 10**7, 300), "more than 2,000,000 rows"),
    "cells.csv.gz": (packed(b"," * 10**7, 100), "a row of over 16 MiB"),
    "line.csv.gz": (packed(b"a" * 10**7, 500), "a row of over 16 MiB"),
    "coded.parquet": (lambda path: repeated_text(path, 10**6, 10**5), "unpacks to over 4 GiB"),
    "scattered.xlsx": (scattered, "scattered far apart"),
    "sparse.arff": (sparse_arff, "unpacks to over 4 GiB"),
}


def capped(code, folder):
    """What the code prints, and the most megabytes that it held."""
    measured = f"{code}\nprint(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    *lines, most = subprocess.check_output(
        [sys.executable, "-c", measured],
        cwd=folder,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (6 * 2**30,) * 2),
    ).splitlines()
    return lines, int(most) / 1000


def test_what_unpacks_past_a_limit_is_refused_in_little_memory(tmp_path):
    for name, (write, _) in REFUSED.items():
        write(tmp_path / name)
    code = f"""
from pathlib import Path
from quintet.data.prepare import prepare, ReadOptions, DatasetError
for name in {list(REFUSED)}:
    try: prepare(Path(name), ReadOptions())
    except DatasetError as error: print(error)
"""
    lines, megabytes = capped(code, tmp_path)
    for line, (name, (_, cause)) in zip(lines, REFUSED.items(), strict=True):
        assert line.startswith(f"{name}: ") and cause in line
    assert megabytes < 700


def test_a_file_in_blocks_has_small_ones_and_no_endless_line(tmp_path):
    repeated_text(tmp_path / "a.parquet", 1500, 10**5)
    sizes = [len(raw.frame) for raw in read_blocks(tmp_path / "a.parquet", ReadOptions(), ["x"])]
    assert sum(sizes) == 1500 and max(sizes) < 400
    REFUSED["line.csv.gz"][0](tmp_path / "a.csv.gz")
    with pytest.raises(DatasetError, match="a row of over"):
        next(read_blocks(tmp_path / "a.csv.gz", ReadOptions(), ["x"]))


def test_many_classes_make_no_large_model_and_one_long_text_no_large_batch(tmp_path):
    draw, shop = np.random.default_rng(0), np.arange(6000) // 6
    notes = [f"about w{code % 300}x and w{draw.integers(300, 900)}x" for code in shop]
    frame = pd.DataFrame(
        {"shop": [f"s{code}" for code in shop], "note": notes, "label": shop % 300}
    )
    model = quick_fit(frame, group="none", time_budget=8)
    model.save(tmp_path)
    assert (tmp_path / "model.onnx").stat().st_size < 3e6
    frame.loc[0, "note"] = "w1x w2x " * 200_000
    frame[:256].to_pickle(tmp_path / "rows.pkl")
    code = """
import onnxruntime, pandas
rows, session = pandas.read_pickle('rows.pkl'), onnxruntime.InferenceSession('model.onnx')
said = session.run(None, {name: rows[[name]].to_numpy(object) for name in ('shop', 'note')})[0]
print((said == rows['label']).mean())
"""
    (right,), megabytes = capped(code, tmp_path)
    assert float(right) > 0.9 and megabytes < 500
