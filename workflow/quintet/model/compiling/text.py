"""Compile the scores of a `TextColumn`."""

from functools import cache

import numpy as np

from quintet.data.spec import MAX_TEXT_LENGTH
from quintet.learners.modern import text
from quintet.learners.modern.text import FACTORS, NOTHING, SPACE, Alphabet, Terms, TextColumn
from quintet.model.compiling.graph import MICROSOFT, Graph

_FLAT, _FIRST_AXIS = np.array([-1]), np.array([0])
_PAST_THE_END = -1  # a code that no term has
_SURROGATES = range(0xD800, 0xE000)


@cache
def _changed_by_folding() -> list[str]:
    characters = (chr(point) for point in range(0x20000) if point not in _SURROGATES)
    return [char for char in characters if text.fold_character.__wrapped__(char) != char]


def _letter_codes(graph: Graph, alphabet: Alphabet, cell: str) -> str:
    """Compile `Alphabet.read`. A runtime cannot fold letters, so each that matters is listed."""
    space = alphabet.spelling(" ")
    spellings = {c: alphabet.spelling(c) for c in (*alphabet.letters, *_changed_by_folding())}
    spellings = {" ": space} | {c: spelt for c, spelt in spellings.items() if spelt != space}
    options = {"mark": 0, "mincharnum": 1, "pad_value": " ", "separators": [""]}
    characters = graph("Reshape", graph("Tokenizer", cell, domain=MICROSOFT, **options), _FLAT)
    characters = graph("Slice", characters, _FIRST_AXIS, np.array([MAX_TEXT_LENGTH]))
    positions = graph.lookup(characters, {c: i for i, c in enumerate(spellings)}, 0)
    positions = graph("Pad", positions, np.array([1, 1]))
    codes = graph("Gather", np.array(list(spellings.values())), positions)
    return graph("Compress", codes, graph("Greater", codes, np.int64(NOTHING)))


def _windows(graph: Graph, codes: str, starts: str, offsets: np.ndarray) -> str:
    """Gather, for each of the `starts`, a row of the codes at those offsets."""
    padded = graph("Pad", codes, np.array([0, offsets[-1]]), np.int64(_PAST_THE_END))
    positions = graph("Add", graph("Reshape", starts, np.array([-1, 1])), offsets)
    return graph("Gather", padded, positions)


def _run_keys(graph: Graph, codes: str) -> str:
    starts = graph("Range", np.int64(0), graph("Size", codes), np.int64(1))
    windows = _windows(graph, codes, starts, np.arange(text.LONGEST_RUN))
    factors = np.tile(FACTORS[: text.LONGEST_RUN, None], text.LONGEST_RUN)
    return graph("MatMul", windows, np.triu(factors))


def _word_keys(graph: Graph, codes: str) -> str:
    spaces = graph("NonZero", graph("Equal", codes, np.int64(SPACE)))
    windows = _windows(graph, codes, spaces, np.arange(1, text.LONGEST_WORD + 1))
    ended = graph.cast(graph("Equal", windows, np.int64(SPACE)), np.int64)
    within = graph("Equal", graph("CumSum", ended, np.int64(1)), np.int64(0))
    return graph("MatMul", graph("Where", within, windows, np.int64(0)), FACTORS[:, None])


def _scores(graph: Graph, terms: Terms, codes: str) -> str:
    keys = graph(
        "Reshape", (_run_keys if terms.find is text.runs else _word_keys)(graph, codes), _FLAT
    )
    term_ids = graph.lookup(keys, {key: i for i, key in enumerate(terms.keys.tolist(), 1)}, 0)
    weights = np.pad(terms.rarity[:, None] * terms.weights, ((1, 0), (0, 0)))
    total, squares = (
        graph("ReduceSum", graph("Gather", table, term_ids), _FIRST_AXIS, keepdims=0)
        for table in (weights, np.pad(terms.rarity**2, (1, 0)))
    )
    return graph("Div", total, graph("Sqrt", graph("Add", squares, 1)))


def text_scores(graph: Graph, column: TextColumn, texts: str) -> str:
    """Score texts one at a time, so that a long one does not pad all the others to its length."""

    def score_cell(cell: str) -> str:
        codes = _letter_codes(graph, column.alphabet, cell)
        return graph("Concat", *(_scores(graph, terms, codes) for terms in column.terms), axis=0)

    return graph.each_row(texts, score_cell, column.width)
