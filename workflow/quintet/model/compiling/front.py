"""Write the front of a graph: an input for each column, gathered as `InputEncoder` does."""

import unicodedata
from dataclasses import dataclass
from functools import partial, reduce
from itertools import chain

import numpy as np
import pandas as pd

from quintet.data.columns.kinds import CategorySchema, TagsSchema
from quintet.data.columns.tags import TAG
from quintet.data.columns.words import NO_WORD, RARE
from quintet.data.reader import RowReader
from quintet.model.compiling.graph import MICROSOFT, Graph
from quintet.model.serving.inputs import FIRST_KNOWN, GAP, UNSEEN, first_ids

_INPUT_DESCRIPTIONS = {
    "numeric": "a number, or NaN for a gap",
    "date": "days since 1970-01-01 UTC, or NaN for a gap",
    "time": "seconds, or NaN for a gap",
    "category": "text, which is empty for a gap",
    "text": "free text",
    "tags": "tags with commas between them",
}
# A column with up to this many values is also known in other letter cases. The limit keeps the
# graph small, and was chosen by judgement.
_MOST_RESPELT = 2000


def _casings(text: str) -> list[str]:
    cases = [text, text.lower(), text.upper(), text.title(), text.capitalize()]
    return [*cases, *(unicodedata.normalize("NFD", case) for case in cases)]


@dataclass(frozen=True)
class InputNodes:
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

    def of_rows(self, graph: Graph, rows: str) -> "InputNodes":
        numbers, ids = (part and graph("Gather", part, rows) for part in (self.numbers, self.ids))
        return InputNodes(numbers, ids, self.texts, self.values, (*self.rows, rows))

    def text(self, graph: Graph, name: str) -> str:
        return reduce(partial(graph, "Gather"), self.rows, self.texts[name])

    def column_ids(self, graph: Graph, position: int) -> str:
        """Give one column's ids (rows, 1), as positions in its `values`."""
        first = sum(map(len, list(self.values.values())[:position]))
        return graph("Sub", graph.columns(str(self.ids), [position]), np.int64(first))


def _category_ids(graph: Graph, texts: str, column: CategorySchema, first: int) -> str:
    """Look up the id of each text, in any of the usual spellings of the column's values."""
    categories = list(column.categories)
    ids: dict[str | None, int] = {word: i for i, word in enumerate(categories, FIRST_KNOWN)}
    ids[None] = ids.get(column.gap, GAP)
    respelt = [*sorted(NO_WORD), "NaN", *categories * (len(categories) <= _MOST_RESPELT)]
    decomposed = (unicodedata.normalize("NFD", word) for word in categories)
    integers = [word for word in categories if word.removeprefix("-").isdecimal()]
    as_floats = (word + zeros for word in integers for zeros in (".0", ".00", ",0"))
    spellings = dict.fromkeys(
        [*categories, *decomposed, *as_floats, *chain(*map(_casings, respelt))]
    )
    words = {text: column.read(text)[0] for text in spellings}
    table = {text: first + ids[word] for text, word in words.items() if word in ids}
    return graph.lookup(texts, table, first + ids.get(RARE, GAP if column.empty else UNSEEN))


def _unknown_mask(column: CategorySchema) -> list[bool]:
    """Say for each of a column's ids whether it stands for values that training did not know."""
    return [True, False, *(word == RARE for word in column.categories)]


def _tag_flags(graph: Graph, column: TagsSchema) -> tuple[str, str]:
    """Give the flags of a column of tags, and whether each cell has an unknown one."""
    options = {"mark": 0, "mincharnum": 1, "pad_value": "", "tokenexp": TAG}
    texts = graph("Reshape", column.name, np.array([-1]))
    ids = _category_ids(
        graph, graph("Tokenizer", texts, domain=MICROSOFT, **options), column.as_category, 0
    )
    ids = graph("Pad", ids, np.array([0, 0, 0, 1]), np.int64(GAP))  # in case no cell has a tag
    zeros = graph(
        "Gather", np.zeros((1, FIRST_KNOWN + len(column.tags))), graph.lookup(texts, {"": 0}, 0)
    )
    present = graph(
        "ScatterElements", zeros, ids, graph("Expand", np.float64(1), graph("Shape", ids)), axis=1
    )
    unknown = graph("MatMul", present, np.array(_unknown_mask(column.as_category), float)[:, None])
    flags = graph.columns(present, FIRST_KNOWN + np.arange(len(column.tags)))
    return flags, graph("Greater", unknown, np.float64(0))


def _mask_unused(graph: Graph, matrix: str, reader: RowReader) -> str:
    """Make gaps of infinite values, of gap codes and of the columns that training had empty."""
    columns = [c for c in reader.schema.features.values() if c.kind not in ("category", "text")]
    unused = graph("IsInf", matrix)
    if any(empty := [column.empty for column in columns]):
        unused = graph("Or", unused, np.array(empty))
    gap_codes = [getattr(column, "gap_codes", ()) for column in columns]
    for code in sorted(set(chain(*gap_codes))):
        codes = np.array([code if code in column_codes else np.nan for column_codes in gap_codes])
        unused = graph("Or", unused, graph("Equal", matrix, codes))
    return graph("Where", unused, np.float64("nan"), matrix)


def read_columns(graph: Graph, reader: RowReader) -> tuple[InputNodes, str]:
    """Declare the inputs. Give their cells, and each row's count of unknown or outlying cells."""
    schema, limits, firsts = reader.schema, reader.limits, first_ids(reader.schema)
    for column in schema.columns:
        is_number = column.kind in ("numeric", "date", "time")
        graph.column(column.name, float if is_number else object, _INPUT_DESCRIPTIONS[column.kind])
    texts = {name: name for name in schema.names_of("text")}
    for name in texts:
        graph.entry(f"text:{name}", name, object, 1)
    tags = [_tag_flags(graph, column) for column in schema.tag_lists]
    blocks, unusual = [flags for flags, _ in tags], [unknown for _, unknown in tags]
    numbers = ids = None
    if schema.measures:
        blocks.insert(0, measures := graph.side_by_side(*(c.name for c in schema.measures)))
        outside = graph("Less", measures, limits.low.T), graph("Greater", measures, limits.high.T)
        unusual.append(graph("Or", *outside))
    if blocks:
        numbers = graph.side_by_side(*blocks)
        graph.entry("numbers", numbers, float, len(schema.features) - len(texts) - len(firsts))
    if firsts:
        ids = graph.side_by_side(
            *(_category_ids(graph, c.name, c, first) for c, first in firsts.items())
        )
        unusual.append(graph("Gather", np.array([*chain(*map(_unknown_mask, firsts))]), ids))
        graph.entry("ids", ids, np.int64, len(firsts))
    counts = (
        graph.cast(graph.side_by_side(*unusual), np.int64)
        if unusual
        else graph.lookup(schema.names[0], {"": 0}, 0)
    )
    values = {c.name: pd.Series(["\0", None, *c.categories], dtype=object) for c in firsts}
    total = graph("ReduceSum", counts, np.array([1]), keepdims=0)
    graph.end_front()
    numbers = numbers and _mask_unused(graph, numbers, reader)
    return InputNodes(numbers, ids, texts, values), total
