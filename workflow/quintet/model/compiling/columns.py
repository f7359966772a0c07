"""Compile an `Encoder`, which turns a graph's columns into numbers and codes."""

from dataclasses import dataclass

import numpy as np

from quintet.learners.modern import encoding
from quintet.learners.modern.encoding import Encoder
from quintet.model.compiling.front import InputNodes
from quintet.model.compiling.graph import Graph
from quintet.model.compiling.text import text_scores

_CALENDAR_CYCLE = 146_097  # days, after which dates and weekdays repeat


@dataclass(frozen=True)
class TableNodes:
    """An `EncodedTable` in a graph. `numbers` has `width` columns, and `codes` are floats."""

    numbers: str | None
    width: int
    codes: str | None
    levels: tuple[int, ...]

    def indicators(self, graph: Graph) -> str | None:
        counts = list(map(encoding.indicator_count, self.levels))
        if not self.codes or not sum(counts):
            return None
        indicated = [code for count in counts for code in range(1, count + 1)]
        differences = graph.repeated(
            self.codes, len(counts), np.repeat(range(len(counts)), counts), indicated
        )
        return graph.cast(graph("Equal", differences, 0), np.float32)


def _date_parts(graph: Graph, days: str) -> str:
    """Compile `encoding.calendar`, as a table of its results for one cycle."""
    in_range = graph("Less", graph("Abs", days), np.float64(encoding.FARTHEST_DAY))
    whole_days = graph("Floor", graph("Where", in_range, days, np.float64(0)))
    cycle = encoding.calendar(np.arange(_CALENDAR_CYCLE, dtype=float))[:, :3].astype(np.uint8)
    day = graph("Mod", graph.cast(whole_days, np.int64), np.int64(_CALENDAR_CYCLE))
    hours = graph("Mul", graph("Sub", days, whole_days), np.float64(24))
    parts = graph.side_by_side(graph.cast(graph("GatherND", cycle, day), float), hours)
    return graph("Where", in_range, parts, np.float64("nan"))


def encode(graph: Graph, cells: InputNodes, encoder: Encoder) -> TableNodes:
    """Compile an encoder, by storing what it makes of every value of each category."""
    plain, width = cells.numbers, len(encoder.numeric) + 4 * len(encoder.dates)
    doubles = [graph("Sub", plain, encoder.origins) if encoder.origins.any() else plain]
    doubles += [_date_parts(graph, graph.columns(str(plain), [i])) for i in encoder.dates]
    blocks = [graph.cast(graph.side_by_side(*doubles), np.float32)] if width else []
    columns, codes = list(encoder.categories.values()), []
    for position, (column, values) in enumerate(zip(columns, cells.values.values(), strict=True)):
        value_codes, numbers = column.transform(values)
        codes.append(value_codes.astype(np.float32))
        if numbers:
            table = np.hstack(numbers, dtype=np.float32)
            blocks.append(graph("GatherND", table, cells.column_ids(graph, position)))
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
        huge = graph("Greater", graph("Abs", matrix), encoding.MAX_MAGNITUDE)
        matrix = graph("Where", huge, np.nan, matrix)
    coded = cells.ids and graph("Gather", np.concatenate(codes), cells.ids)
    return TableNodes(matrix, width, coded, tuple(column.levels for column in columns))
