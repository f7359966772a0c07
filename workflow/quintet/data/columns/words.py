"""Recognise cells that stand for a gap, and cells that are one value however they are spelt."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cached_property
from string import ascii_lowercase
from typing import Any

BLANK = ("", "?")
NA_WORDS = ("na", "n/a", "n.a.", "nan", "null", "#n/a", "<na>", "\\n")
# These are missing among numbers or dates, but may be real values among words.
NOT_A_NUMBER = (
    *("none", "nil", "-", "--", "–", "—", ".", "missing", "#div/0!", "#value!", "#num!", "#null!"),
    *(f".{letter}" for letter in ascii_lowercase),  # Stata's reasons for a gap
)
NO_WORD = frozenset(BLANK + NA_WORDS)
NO_VALUE = NO_WORD.union(NOT_A_NUMBER)
RARE = "(rare)"  # stands for every value that too few rows share, and so also for new ones
_WHOLE_NUMBER = re.compile(r"(-?[0-9]+)[.,]0+")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def normalise_word(word: str) -> str:
    """Give one spelling to accents and to whole numbers, which programs write differently."""
    whole = _WHOLE_NUMBER.fullmatch(word)
    return whole[1] if whole else unicodedata.normalize("NFC", word)


def has_letters(text: str) -> bool:
    return any(map(str.isalpha, text))


def normalise_spellings(words: list[str]) -> list[str]:
    """Respell the words of one column as `normalise_word` does, and its booleans as Python does."""
    if all(word.lower() in ("true", "false") for word in words):
        return [word.capitalize() for word in words]
    return list(map(normalise_word, words))


def _numeric_value(word: str) -> float | None:
    if word.isdecimal() and len(word) < 100:
        return int(word)  # long codes differ in digits that a float drops
    return float(word) if _NUMBER.fullmatch(word) else {"true": 1, "false": 0}.get(word.lower())


def zero_padded_codes(words: Sequence[str]) -> list[str]:
    """List codes such as `0117`, where the same number is also written with fewer zeros."""
    digits = sorted(filter(str.isdecimal, words), key=len, reverse=True)
    shortest = {word.lstrip("0"): word for word in digits}
    return [word for word in digits if word != shortest[word.lstrip("0")]]


class Vocabulary:
    """The known words, which a value may still match after a trip through a spreadsheet."""

    def __init__(self, words: Sequence[str]) -> None:
        self._words, self._known = words, set(words)

    @cached_property
    def _alike(self) -> dict[Any, list[str]]:
        """The known words, by their spelling in lower case and by their value as a number."""
        alike: dict[Any, list[str]] = {}
        for word in self._words:
            for key in {normalise_word(word).casefold(), _numeric_value(word)} - {None}:
                alike.setdefault(key, []).append(word)
        return alike

    @cached_property
    def _zeros_count(self) -> bool:
        return bool(zero_padded_codes(self._words))

    def matches(self, value: Any) -> list[str]:
        """List the known words that a value matches.

        Text matches itself, or else what differs only in letter case or in how a number is written,
        unless leading zeros tell known words apart. A number has lost its spelling, so it matches
        every word of its value.
        """
        if not isinstance(value, str):
            by_name = self._alike.get(str(value).casefold()) if isinstance(value, bool) else None
            return by_name or self._alike.get(value) or self.matches(str(value))
        if value in self._known:
            return [value]
        if (word := normalise_word(value.strip())) in self._known:
            return [word]
        by_value = [] if self._zeros_count else self._alike.get(_numeric_value(word), [])
        return self._alike.get(word.casefold()) or by_value


def label_position(label: Any, names: Sequence[str]) -> int | None:
    """Find a label that a user typed among the classes. YAML reads yes and no as booleans."""
    vocabulary, as_typed = Vocabulary(names), {"True": "yes", "False": "no"}.get(str(label), label)
    matches = vocabulary.matches(label) or vocabulary.matches(as_typed)
    return list(names).index(matches[0]) if len(matches) == 1 else None
