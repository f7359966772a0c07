"""The front of a graph: raw columns, and the numbers and codes that an `Encoder` makes of them."""

import unicodedata
from dataclasses import dataclass
from functools import partial, reduce
from itertools import chain

import numpy as np
import pandas as pd

from quintet.data.checks.privacy import RARE
from quintet.data.checks.shift import NUMBER_KINDS
from quintet.data.columns.reader import ColumnReader
from quintet.data.columns.words import NO_WORD
from quintet.learners.modern import encoding
from quintet.learners.modern.encoding import Encoder
from quintet.model.compiling.graph import Graph
from quintet.model.compiling.text import text_scores

_MEANINGS = {
    "numeric": "a number, or NaN for a gap",
    "date": "days since 1970-01-01 UTC, or NaN for a gap",
    "time": "seconds, or NaN for a gap",
}
_UNSEEN = "\0"
_MOST_RESPELT = 2000  # values of a column that are also known in other letter cases
_CALENDAR_CYCLE = 146_097  # days, after which dates and weekdays repeat


def _cases(text: str) -> list[str]:
    cases = [text, text.lower(), text.upper(), text.title(), text.capitalize()]
    return [*cases, *(unicodedata.normalize("NFD", case) for case in cases)]


@dataclass(frozen=True)
class Cells:
    """Some rows in a graph. Each part is None or empty if there are no such columns.

    `numbers` are doubles. `ids` number the values of all `values` through: for each column first
    any unseen one, then a gap, then those of training. `texts` are the columns of free text.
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

    def text(self, graph: Graph, name: str) -> str:
        return reduce(partial(graph, "Gather"), self.rows, self.texts[name])

    def own_ids(self, graph: Graph, place: int) -> str:
        """Those of one column (rows, 1), as positions in its `values`."""
        first = sum(map(len, list(self.values.values())[:place]))
        return graph("Sub", graph.columns(str(self.ids), [place]), np.int64(first))


def _spellings(reader: ColumnReader, name: str) -> dict[str, int]:
    """Each text that the reader takes for a gap or for a known value, with that one's id."""
    known, spell = list(reader.features[name]), reader.speller(name)
    ids = {None: 1} | {word: number for number, word in enumerate(known, 2)}
    respelt = [*sorted(NO_WORD), "NaN", *known * (len(known) <= _MOST_RESPELT)]
    decomposed = (unicodedata.normalize("NFD", word) for word in known)
    whole = [word for word in known if word.removeprefix("-").isdecimal()]
    as_floats = (word + zeros for word in whole for zeros in (".0", ".00", ",0"))
    texts = dict.fromkeys([*known, *decomposed, *as_floats, *chain(*map(_cases, respelt))])
    return {text: ids[word] for text in texts if (word := spell(text)) in ids}


def read_columns(graph: Graph, reader: ColumnReader) -> Cells:
    """The graph's front gathers the columns. `Feed` does the same for a caller in Python."""
    numbers, ids, texts, values, first = [], [], {}, {}, 0
    for name, kind in reader.features.items():
        if kind in NUMBER_KINDS:
            numbers.append(graph.column(name, float, _MEANINGS[str(kind)]))
        elif kind == "text":
            texts[name] = graph.column(name, object, "free text")
            graph.entry(f"text:{name}", name, object, 1)
        else:
            graph.column(name, object, "text, which is empty for a gap")
            values[name] = pd.Series([_UNSEEN, None, *kind], dtype=object)
            own = {text: first + number for text, number in _spellings(reader, name).items()}
            ids.append(graph.lookup(name, own, own.get(RARE, first + (name in reader.empty))))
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
        gap_codes = [reader.expected.gap_codes.get(place, []) for place in range(len(numbers))]
        for code in sorted(set(chain(*gap_codes))):
            codes = np.array([code if code in own else np.nan for own in gap_codes])
            unused = graph("Or", unused, graph("Equal", matrix, codes))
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


def encode(graph: Graph, cells: Cells, encoder: Encoder) -> Table:
    """What the encoder makes of a category is asked of it for every value, and stored."""
    plain, width = cells.numbers, len(encoder.numeric) + 4 * len(encoder.dates)
    doubles = [graph("Sub", plain, encoder.origins) if encoder.origins.any() else plain]
    doubles += [_calendar(graph, graph.columns(str(plain), [i])) for i in encoder.dates]
    blocks = [graph.cast(graph.side_by_side(*doubles), np.float32)] if width else []
    columns, codes = list(encoder.categories.values()), []
    for place, (column, values) in enumerate(zip(columns, cells.values.values(), strict=True)):
        own, numbers = column.transform(values)
        codes.append(own.astype(np.float32))
        if numbers:
            table = np.hstack(numbers, dtype=np.float32)
            blocks.append(graph("GatherND", table, cells.own_ids(graph, place)))
            width += table.shape[1]
    for name, text in zip(cells.texts, encoder.texts.values(), strict=True):
        blocks += [text_scores(graph, text, cells.text(graph, name))] if text.width else []
        width += text.width
    if not (width or columns):  # the encoder's one column of zeros
        zeros = graph.lookup(cells.text(graph, next(iter(cells.texts))), {"": 0}, 0)
        blocks, width = [graph.cast(zeros, np.float32)], 1
    matrix = None
    if width:
        matrix = graph.side_by_side(*blocks)
        huge = graph("Greater", graph("Abs", matrix), encoding.LARGEST)
        matrix = graph("Where", huge, np.nan, matrix)
    coded = cells.ids and graph("Gather", np.concatenate(codes), cells.ids)
    return Table(matrix, width, coded, tuple(column.levels for column in columns))
