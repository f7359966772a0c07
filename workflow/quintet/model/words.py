"""Find the words of a cell of free text that drive a row's probability.

A word's effect is the mean of what it adds to the rest of its text, and of what it adds to the
texts of background rows. The first alone would miss words that can stand in for each other. In a
script without spaces, each pair of letters counts as a word, and strong letters are joined in runs.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import cache, partial

import numpy as np
import pandas as pd

from quintet.data.columns.schema import TypedRows
from quintet.data.spec import MAX_TEXT_LENGTH
from quintet.model.reference import Answerer

Probability = Callable[[list[str]], np.ndarray]  # of one row, with each of some texts as its cell
# These were chosen by judgement. The first two trade detail against time. A word is named if its
# effect reaches both shares.
_BACKGROUND_TEXTS, _MOST_REMOVED = 16, 64
_MOST_NAMED, _SHARE_OF_STRONGEST, _SHARE_OF_CONTRIBUTION = 3, 0.4, 0.1
# The blocks of Thai and Lao, Burmese, Khmer, and Japanese and Chinese.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u9fff]")


@cache
def _character_class(character: str) -> str:
    """Classify a character as a mark (m), a letter with (w) or without (u) spaces, or neither."""
    category = unicodedata.category(character)
    if category.startswith(("L", "N", "So")):
        return "u" if _UNSPACED.match(character) else "w"
    return "m" if category.startswith("M") else "'" if character in "'’" else " "


def _word_spans(text: str) -> Iterator[slice]:
    """Yield the place of each word, and of each pair of letters in a script without spaces."""
    classes = "".join(map(_character_class, text))
    for match in re.finditer("w(?:'?w|m)*|u[um]*", classes):
        edges = [*(i for i in range(*match.span()) if classes[i] == "u"), match.end()]
        yield from map(slice, edges, edges[2:]) if edges[2:] else [slice(*match.span())]


def _effects(
    probability: Probability, text: str, masks: dict[str, np.ndarray], others: list[str], sign: int
) -> np.ndarray:
    """Measure each word's effect in the direction of `sign`. `others` are background texts.

    A text may be long, so only the words that add most to the others are removed from it.
    """
    added = probability([f"{other} {word}" for word in ["", *masks] for other in others])
    means = added.reshape(-1, len(others)).mean(axis=1)
    effects, characters = sign * (means[1:] - means[0]), np.array(list(text), object)
    leading, places = np.argsort(-effects, kind="stable")[:_MOST_REMOVED], list(masks.values())
    removed = probability([text, *("".join(np.where(places[i], " ", characters)) for i in leading)])
    effects[leading] += sign * (removed[0] - removed[1:])
    return np.asarray(effects / 2)


def driving_words(
    probability: Probability, text: str, others: list[str], contribution: float
) -> list[str]:
    """List the few words that move the probability as the text's `contribution` does, by strength.

    A word counts once, however often and in whatever case it occurs. `others` are background texts.
    """
    text, masks = text[:MAX_TEXT_LENGTH], dict[str, np.ndarray]()  # the model reads no further
    for span in _word_spans(text):
        masks.setdefault(text[span].casefold(), np.zeros(len(text), bool))[span] = True
    if not masks or not contribution:
        return []
    effects = _effects(probability, text, masks, others, 1 if contribution > 0 else -1)
    total, covering = np.zeros((2, len(text)))
    for mask, effect in zip(masks.values(), effects, strict=True):
        total[mask] += effect
        covering += mask
    strength = total / covering.clip(1)  # of each character, which may be in two pairs
    least = max(_SHARE_OF_STRONGEST * strength.max(), _SHARE_OF_CONTRIBUTION * abs(contribution))
    runs = np.flatnonzero(np.diff(strength >= least, prepend=False, append=False)).reshape(-1, 2)
    words: dict[str, str] = {}
    for start, end in sorted(runs, key=lambda run: -strength[slice(*run)].max()):
        words.setdefault(text[start:end].casefold(), text[start:end])
    return list(words.values())[:_MOST_NAMED]


def _probability_with(
    answer: Answerer, row: pd.DataFrame, column: str, code: int, texts: list[str]
) -> np.ndarray:
    """Predict the class `code` for one `row`, with each of the `texts` in its `column`."""
    copies = row.iloc[[0] * len(texts)].reset_index(drop=True)
    copies[column] = pd.Series(texts, dtype="str").replace("", None).astype("category")
    return np.asarray(answer(copies)[1][:, code], float)


def reason_words(
    answer: Answerer,
    rows: TypedRows,
    background: pd.DataFrame,
    codes: np.ndarray,
    columns: np.ndarray,
    contributions: np.ndarray,
) -> pd.Series:
    """Name the words behind one reason of each row, or leave a gap if it has none.

    Each row has the code of the class to explain, the reason's column and its contribution.
    """
    texts, words = rows.schema.names_of("text"), pd.Series(None, rows.index, "str")
    for i in np.flatnonzero(np.isin(columns, texts)):
        row = rows.features.iloc[[i]]
        for name in texts:  # or else each question would encode the texts of all other rows
            row[name] = row[name].cat.remove_unused_categories()
        if pd.notna(text := row[columns[i]].item()):
            probability = partial(_probability_with, answer, row, columns[i], codes[i])
            others = (
                background[columns[i]].iloc[:: len(background) // _BACKGROUND_TEXTS].astype("str")
            )
            named = driving_words(probability, text, list(others.fillna("")), contributions[i])
            words.iloc[i] = ", ".join(named) or None
    return words
