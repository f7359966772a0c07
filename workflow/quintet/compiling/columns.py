"""The front of a graph: raw columns, and the numbers and codes that an `Encoder` makes of them."""

import re
from dataclasses import dataclass
from functools import partial, reduce
from itertools import chain

import numpy as np
import pandas as pd

from quintet.compiling.graph import MICROSOFT, Graph
from quintet.data.reader import ColumnReader
from quintet.data.words import NO_WORD
from quintet.learners.modern import encoding
from quintet.learners.modern.encoding import CategoryColumn, Encoder

_MEANINGS = {
    "numeric": "a number, or NaN for a gap",
    "date": "days since 1970-01-01 UTC, or NaN for a gap",
    "time": "seconds, or NaN for a gap",
}
_UNSEEN = "\0"
_MOST_RESPELT = 2000  # values of a column that are also known in other letter cases
_CALENDAR_CYCLE = 146_097  # days, after which dates and weekdays repeat


def _cases(text: str) -> list[str]:
    return [text, text.lower(), text.upper(), text.title(), text.capitalize()]


@dataclass(frozen=True)
class Cells:
    """Some rows in a graph. Each part is None or empty if there are no such columns.

    `numbers` are doubles. `ids` number the values of all `values` through: for each column first
    any unseen one, then a gap, then those of training. `texts` are those columns as given.
    They are for all rows, of which these are the `rows` taken in turn.
    """

    numbers: str | None
    ids: str | None
    texts: dict[str, str]
    values: dict[str, pd.Series]
    rows: tuple[str, ...] = ()

    def of_rows(self, graph: Graph, rows: str) -> "Cells":
        numbers, ids = (part and graph("Gather", part, rows) for part in (self.numbers, self.ids))
        return Cells(numbers, ids, self.texts, self.values, (*self.rows, rows))

    def text(self, graph: Graph, place: int) -> str:
        return reduce(partial(graph, "Gather"), self.rows, list(self.texts.values())[place])

    def first_id(self, place: int) -> int:
        return sum(map(len, list(self.values.values())[:place]))


def _spellings(reader: ColumnReader, name: str) -> dict[str, int]:
    """Each text that the reader takes for a gap or for a known value, with that one's id."""
    known, spell = list(reader.features[name]), reader.speller(name)
    ids = {None: 1} | {word: number for number, word in enumerate(known, 2)}
    respelt = [*sorted(NO_WORD), "NaN", *known * (len(known) <= _MOST_RESPELT)]
    texts = dict.fromkeys([*known, *chain(*map(_cases, respelt))])
    return {text: ids[word] for text in texts if (word := spell(text)) in ids}


def read_columns(graph: Graph, reader: ColumnReader) -> Cells:
    """The graph's front gathers the columns. `Feed` does the same for a caller in Python."""
    numbers, ids, texts, values, first = [], [], {}, {}, 0
    for name, kind in reader.features.items():
        if isinstance(kind, str):
            numbers.append(graph.column(name, float, _MEANINGS[kind]))
        else:
            texts[name] = graph.column(name, object, "text, which is empty for a gap")
            values[name] = pd.Series([_UNSEEN, None, *kind], dtype=object)
            own = {text: first + number for text, number in _spellings(reader, name).items()}
            ids.append(graph.lookup(name, own, first + (name in reader.empty)))
            graph.entry(f"text:{name}", name, object, 1)
            first += len(values[name])
    matrix, coded = (graph.side_by_side(*part) if part else None for part in (numbers, ids))
    graph.end_front()
    if coded:
        graph.entry("ids", coded, np.int64, len(ids))
    if matrix:
        graph.entry("numbers", matrix, float, len(numbers))
        unused = graph("IsInf", matrix)
        if any(empty := [name in reader.empty for name in numbers]):
            unused = graph("Or", unused, np.array(empty))
        matrix = graph("Where", unused, np.float64("nan"), matrix)
    return Cells(matrix, coded, texts, values)


@dataclass(frozen=True)
class Table:
    """An `Encoded` table in a graph. `numbers` has `width` columns, and `codes` are floats."""

    numbers: str | None
    width: int
    codes: str | None
    levels: tuple[int, ...]

    def indicators(self, graph: Graph) -> str | None:
        counts = list(map(encoding.indicator_count, self.levels))
        if not self.codes or not sum(counts):
            return None
        shown = [code for count in counts for code in range(1, count + 1)]
        apart = graph.repeated(
            self.codes, len(counts), np.repeat(range(len(counts)), counts), shown
        )
        return graph.cast(graph("Equal", apart, 0), np.float32)


def _calendar(graph: Graph, days: str) -> str:
    """As `encoding.calendar`, by a table of its results for one cycle."""
    known = graph("Less", graph("Abs", days), np.float64(encoding.FARTHEST_DAY))
    whole = graph("Floor", graph("Where", known, days, np.float64(0)))
    cycle = encoding.calendar(np.arange(_CALENDAR_CYCLE, dtype=float))[:, :3].astype(np.uint8)
    day = graph("Mod", graph.cast(whole, np.int64), np.int64(_CALENDAR_CYCLE))
    hours = graph("Mul", graph("Sub", days, whole), np.float64(24))
    parts = graph.side_by_side(graph.cast(graph("GatherND", cycle, day), float), hours)
    return graph("Where", known, parts, np.float64("nan"))


def _word_scores(graph: Graph, column: CategoryColumn, text: str) -> str:
    """The sum of the weights of each row's distinct words.

    A runtime cannot lower the case without a locale, so the usual cases are listed.
    """
    written = (word for value in column.ranks for word in re.findall(r"\w+", value))
    spellings = chain(written, *map(_cases, column.vocabulary))
    ids = {w: 1 + column.vocabulary[w.lower()] for w in spellings if w.lower() in column.vocabulary}
    options = {"mark": 0, "mincharnum": 1, "pad_value": "#", "tokenexp": r"[\pL\pN_]+"}
    flat = graph("Reshape", text, np.array([-1]))
    words = graph.lookup(graph("Tokenizer", flat, domain=MICROSOFT, **options), ids, 0)
    words = graph("Pad", words, np.array([0, 2, 0, 0]))
    ordered = graph.several(2, "TopK", words, graph("Shape", words, start=1))[0]
    own, following = (
        graph("Slice", ordered, np.array([start]), np.array([end]), np.array([1]))
        for start, end in ((0, -1), (1, 2**31))
    )
    distinct = graph("Where", graph("Equal", own, following), np.int64(0), own)
    weights = graph("Gather", np.pad(column.weights, ((1, 0), (0, 0))), distinct)
    return graph("ReduceSum", weights, np.array([1]), keepdims=0)


def _of_many_values(
    graph: Graph, cells: Cells, place: int, column: CategoryColumn, numbers: list[np.ndarray]
) -> list[str]:
    """`numbers` are those of each of the column's ids. Only unseen text is split into words."""
    own = graph("Sub", graph.columns(str(cells.ids), [place]), np.int64(cells.first_id(place)))
    blocks = [graph("GatherND", block, own) for block in numbers]
    if column.vocabulary:
        given, unseen = cells.text(graph, place), graph("Equal", own, np.int64(0))
        text = graph("Where", unseen, given, np.array("", object))
        blocks[-1] = graph("Add", blocks[-1], _word_scores(graph, column, text))
    return blocks


def encode(graph: Graph, cells: Cells, encoder: Encoder) -> Table:
    """What the encoder makes of a category is asked of it for every value, and stored."""
    blocks, codes, width = [cells.numbers], [], len(encoder.numeric) + 4 * len(encoder.dates)
    blocks += [_calendar(graph, graph.columns(str(cells.numbers), [i])) for i in encoder.dates]
    columns = list(encoder.categories.values())
    for place, (column, values) in enumerate(zip(columns, cells.values.values(), strict=True)):
        own, numbers = column.transform(values)
        codes.append(own.astype(np.float32))
        if numbers:
            blocks += _of_many_values(graph, cells, place, column, numbers)
            width += sum(block.shape[1] for block in numbers)
    matrix = None
    if width:
        matrix = graph.cast(graph.side_by_side(*blocks), np.float32)
        matrix = graph(
            "Where", graph("Greater", graph("Abs", matrix), encoding.LARGEST), np.nan, matrix
        )
    coded = cells.ids and graph("Gather", np.concatenate(codes), cells.ids)
    return Table(matrix, width, coded, tuple(column.levels for column in columns))
