"""What must hold of any model and any batch. For a long run, add `--hypothesis-profile long`."""

import io
import pickle
import tempfile
import warnings
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import quintet
from generated import GAPS, NAMES, tables, with_strays
from models import learnt_columns, quick_fit
from quintet.cli import main
from quintet.data.columns.words import RARE
from quintet.data.prepare import prepare
from quintet.data.reader import RowReader
from quintet.data.spec import ReadOptions
from quintet.errors import ShiftError

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
with_a_fit = settings(max_examples=settings().max_examples // 8)
SEPARATORS = st.sampled_from(",;\t")


def reader_of(cells):
    return learnt_columns(cells.drop(columns="label", errors="ignore"))[0].reader


def stops(reader, cells):
    try:
        reader.read(cells)
    except ShiftError:
        return True
    return False


def predicted(folder, file, *flags):
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()):
        assert main(["predict", str(folder), str(file), "--accept-shift", "--exact", *flags]) == 0
    text = io.StringIO(out.getvalue())
    return pd.read_csv(text, dtype="str", keep_default_na=False, skip_blank_lines=False)


@with_a_fit
@given(tables(), SEPARATORS, st.data())
def test_a_rows_answer_is_the_same_in_any_batch_and_by_every_route(table, separator, data):
    estimator = quick_fit(table.training(), accept_shift=True)
    batch = data.draw(with_strays(table.rows(12, 1)[0].drop(columns="label")))[0]
    with tempfile.TemporaryDirectory() as folder:
        estimator.save(folder)
        model = quintet.load(folder, accept_shift=True)
        alone = np.vstack([model.predict_proba(row) for row in batch.to_dict("records")])
        order = list(data.draw(st.permutations(range(12))))[: data.draw(st.integers(1, 12))]
        rows, expected = batch.iloc[order], alone[order]
        rows.assign(n=1).to_csv(file := Path(folder, "new.csv"), sep=separator, index=False)
        written = predicted(folder, file, "--probabilities")[["p:ant", "p:bee"]]
        routes = {
            "file": written.replace("", None).to_numpy(float),
            "frame": model.predict_proba(rows),
            "objects": model.predict_proba(rows.astype(object).iloc[:, ::-1]),
            "dicts": model.predict_proba(rows.to_dict("records")),
            "series": np.vstack([model.predict_proba(row) for _, row in rows.iterrows()]),
            "pickle": pickle.loads(pickle.dumps(model)).predict_proba(rows),
        }
        guesses = {"estimator": estimator, "pipeline": model.pipeline}
        routes |= {n: one.predict_proba(rows) + 0 * expected for n, one in guesses.items()}
    assert model.compiled, model.card.onnx.reason
    for route, probabilities in routes.items():
        assert probabilities == pytest.approx(expected, abs=1e-4, nan_ok=True), route


@given(tables(), st.data())
def test_a_cell_is_read_as_in_training_whatever_else_its_batch_holds(table, data):
    reader, (cells, values) = reader_of(table.training()), table.rows(6, 1)
    assert [one.kind for one in reader.schema.columns] == [c.kind for c in table.columns.values()]
    batch, odd = data.draw(with_strays(cells.drop(columns="label")))
    with warnings.catch_warnings(record=True, action="always") as notes:
        features = reader.read(batch, accept_shift=True).features
    for column in reader.schema.columns:
        name, usual = column.name, ~odd[column.name]
        if column.kind == "tags":
            flags = features[column.flag_names].to_numpy() > 0
            read = [set(np.array(column.tags)[row]) for row in flags[usual]]
            assert read == [set(tags or ()) for tags in values[name][usual]]
        elif column.kind in ("category", "text"):
            same = features[name].astype("str").fillna("") == values[name].fillna("")
            assert (same | (features[name] == RARE))[usual].all()
        else:
            expected = values[name][usual].to_numpy(float)
            assert features[name][usual].to_numpy() == pytest.approx(expected, nan_ok=True)
            if features[name][~usual].isna().any():
                assert any(f"'{name}'" in str(note.message) for note in notes)


@given(st.sampled_from(["dayfirst", "monthfirst"]), st.sampled_from(["point", "comma"]), st.data())
def test_flags_given_in_training_decide_every_later_batch(order, mark, data):
    day, month, units = (data.draw(st.integers(1, 12)) for _ in "abc")
    with tempfile.TemporaryDirectory() as folder:
        lines = [
            f"{1 + i % 12:02}/{1 + i // 12:02}/2024;{i + 1}.096;{'ab'[i % 2]}" for i in range(60)
        ]
        (file := Path(folder, "a.csv")).write_text("\n".join(["day;amount;label", *lines]))
        dataset = prepare(file, ReadOptions("label", decimal=mark, dates=order))[0]
    reader = RowReader.learn(dataset.features, dataset.schema)
    cell = f"{day}/{month}/2024" if order == "dayfirst" else f"{month}/{day}/2024"
    batch = pd.DataFrame({"day": [cell] * 2, "amount": [f"{units}.096"] * 2})
    batch.iloc[1] = data.draw(with_strays(batch[1:]))[0].iloc[0]
    row = reader.read(batch, accept_shift=True).features.iloc[0]
    assert pd.Timestamp(row["day"], unit="D") == pd.Timestamp(2024, month, day)
    assert row["amount"] == pytest.approx(units + 0.096 if mark == "point" else 1000 * units + 96)


def faults(cells, values, name, kind):
    """A column's cells after each of the usual accidents, and without any."""
    yield from (cells[name], "", "0", cells[name].factorize()[0].astype(str))
    if kind == "numeric":
        yield from (values[name].astype(float) * factor for factor in (10, 2.2, 0.001))


@given(tables(3), st.data())
def test_no_name_and_no_order_changes_which_batches_stop(table, data):
    training, (cells, values) = table.training(), table.rows(60, 1)
    names = dict(zip(table.columns, data.draw(st.permutations(NAMES)), strict=False))
    by = data.draw(st.sampled_from(list(training)))
    others = [training.sort_values(by), training.sample(frac=1, random_state=table.seed)]
    reader, renamed = reader_of(training), [reader_of(one.rename(columns=names)) for one in others]
    name = data.draw(st.sampled_from(list(table.columns)))
    for fault in faults(cells, values, name, table.columns[name].kind):
        batch = cells.assign(**{name: fault})
        expected = stops(reader, batch)
        assert [stops(one, batch.rename(columns=names)) for one in renamed] == [expected] * 2


SECRETS = st.builds(
    str.format,
    st.sampled_from(["{}", "Ann {}", "{}@example.org", "red,{}", "{} 12", "late {} paid", "X-{}"]),
    st.text("bcdfghjkqvwxz", min_size=9, max_size=12).map(lambda word: f"q{word}"),
)


@with_a_fit
@given(tables(3), st.lists(SECRETS, min_size=1, max_size=3), st.integers(1, 4), st.data())
def test_no_value_that_under_five_rows_share_is_stored(table, secrets, rows, data):
    training = table.training().assign(few=["good", "fair"] * 100)
    words = [n for n, one in table.columns.items() if one.kind in ("category", "text", "tags")]
    for place, secret in enumerate(secrets):
        name = data.draw(st.sampled_from([*words, "few"]))
        training.loc[10 * place : 10 * place + rows - 1, name] = secret.replace(
            "q", f"q{'aeo'[place]}", 1
        )
    estimator = quick_fit(training, data.draw(st.sampled_from(["logistic", "lightgbm"])))
    with tempfile.TemporaryDirectory() as folder:
        estimator.save(folder)
        stored = [file.read_bytes() for file in Path(folder).iterdir()]
    for content in (*stored, pickle.dumps(estimator)):
        for place, secret in enumerate(secrets):
            word = "q" + "aeo"[place] + secret.partition("q")[2][:9]
            assert word.encode() not in content.replace(b"\0", b"").lower()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    draw = np.random.default_rng(0)
    frame = pd.DataFrame({"a": draw.normal(size=99), "b": draw.normal(size=99), "c": [*"xyz"] * 33})
    with warnings.catch_warnings(action="ignore"):
        model = quick_fit(frame.assign(label=np.where(frame["a"] > 0, "ant", "bee")))
    model.save(folder := tmp_path_factory.mktemp("rows"))
    return folder


NUMBERS = st.sampled_from(["0.5", "-1", "2", *GAPS])
KEPT = st.sampled_from(
    ["", "007", "1.50", "NA", "null", "=x", "a,b", 'say "x"', "ü", str(2**62 + 1)]
)
ROWS = st.lists(st.tuples(NUMBERS, NUMBERS, st.sampled_from(["x", *GAPS]), KEPT), min_size=1)


@given(ROWS, SEPARATORS, st.sampled_from([".csv", ".xlsx", ".parquet"]))
def test_each_row_gets_one_row_with_its_kept_cell_and_an_empty_row_no_answer(
    folder, rows, separator, ending
):
    frame = pd.DataFrame([*rows, ("1", "1", "x", "last")], columns=[*"abc", "kept"])
    file = folder / f"new{ending}"
    if ending == ".csv":
        frame.to_csv(file, sep=separator, index=False)
    elif ending == ".xlsx":
        (frame := frame.replace("=x", "x")).to_excel(file, index=False)
    else:
        frame.to_parquet(file)
    found = predicted(folder, file, "--keep", "kept")
    assert list(found["kept"]) == list(frame["kept"])
    assert list(found["prediction"] == "") == list(frame[[*"abc"]].isin(GAPS).all(axis=1))


@given(st.lists(st.none() | st.integers(-(2**63), 2**63 - 1), min_size=1))
def test_kept_whole_numbers_of_a_parquet_file_are_not_rounded(folder, ids):
    table = {"a": [1.0] * len(ids), "b": [1.0] * len(ids), "c": ["x"] * len(ids)}
    pq.write_table(
        pa.table(table | {"id": pa.array(ids, pa.int64())}), file := folder / "a.parquet"
    )
    written = predicted(folder, file, "--keep", "id")["id"]
    assert [int(cell) if cell else None for cell in written] == ids
    assert (
        main(["predict", str(folder), str(file), "--keep", "id", "-o", str(folder / "b.parquet")])
        == 0
    )
    assert pq.read_table(folder / "b.parquet")["id"].to_pylist() == ids


@given(tables(), st.data())
def test_new_rows_are_answered_however_they_were_filtered(table, data):
    reader, (cells, values) = reader_of(table.training()), table.rows(1000, 1)
    name = data.draw(st.sampled_from(list(table.columns)))
    column, size = values[name], data.draw(st.integers(1, 300))
    schema = reader.schema.columns[reader.schema.names.index(name)]
    ranks = column.dropna().sort_values().index
    for rows in (column.isna(), cells[name] == cells[name][0], ranks[:size], ranks[-size:]):
        unknown = not set(column[rows].dropna()) <= {*getattr(schema, "categories", column)}
        assert not stops(reader, cells.loc[rows]) or (unknown and reader.profile[name].rare < 5)


@given(
    st.sampled_from(["%Y", "%Y-%m", "%Y%m", "%b %Y", "%B", "FY%y", "%Y-%m-%d", "%d/%m/%Y", "%m"]),
    st.sampled_from(NAMES),
    st.integers(0, 200),
    st.integers(3, 60),
    st.integers(1, 12),
)
def test_the_next_months_are_answered(form, name, first, months, later):
    start = pd.Timestamp("2005-01-15") + pd.DateOffset(months=first)
    days = pd.date_range(start, periods=months + later, freq=pd.DateOffset(months=1))
    cells = pd.DataFrame({name: days.strftime(form).repeat(30)}).assign(other=lambda f: f.index % 7)
    assert not stops(reader_of(cells[: 30 * months]), cells[30 * months :])
