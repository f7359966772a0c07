"""Cells that stand for a gap, and cells that are the same value however they are spelt."""

import re
import unicodedata
from collections.abc import Sequence
from string import ascii_lowercase
from typing import Any

BLANK = ("", "?")
NA_WORDS = ("na", "n/a", "n.a.", "nan", "null", "#n/a", "<na>", "\\n")
# Missing among numbers or dates, but possibly a real value among words.
NOT_A_NUMBER = (
    *("none", "nil", "-", "--", "–", "—", ".", "missing", "#div/0!", "#value!", "#num!", "#null!"),
    *(f".{letter}" for letter in ascii_lowercase),  # Stata's reasons for a gap
)
NO_WORD = frozenset(BLANK + NA_WORDS)
_WHOLE_NUMBER = re.compile(r"(-?[0-9]+)[.,]0+")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def _plain(word: str) -> str:
    whole = _WHOLE_NUMBER.fullmatch(word)
    return whole[1] if whole else unicodedata.normalize("NFC", word)


def has_letters(text: str) -> bool:
    return any(map(str.isalpha, text))


def one_spelling(words: list[str]) -> list[str]:
    """For booleans, whole numbers and accents, which programs write differently."""
    if all(word.lower() in ("true", "false") for word in words):
        return [word.capitalize() for word in words]
    return list(map(_plain, words))


def _number(word: str) -> float | None:
    if word.isdecimal():
        return int(word)  # long codes differ in digits that a float drops
    return float(word) if _NUMBER.fullmatch(word) else {"true": 1, "false": 0}.get(word.lower())


def padded_twins(words: Sequence[str]) -> list[str]:
    """Codes such as `0117`, where the same number is also written with fewer zeros."""
    digits = sorted(filter(str.isdecimal, words), key=len, reverse=True)
    shortest = {word.lstrip("0"): word for word in digits}
    return [word for word in digits if word != shortest[word.lstrip("0")]]


class Vocabulary:
    """Finds the known words that a value may stand for, as after a trip through a spreadsheet."""

    def __init__(self, known: Sequence[str]) -> None:
        self._known = set(known)
        self._alike: dict[Any, list[str]] = {}
        for word in known:
            for key in {_plain(word).casefold(), _number(word)} - {None}:
                self._alike.setdefault(key, []).append(word)
        self._zeros_count = bool(padded_twins(known))

    def matches(self, value: Any) -> list[str]:
        """Text matches itself, or else what differs only in letter case or leading zeros, unless
        those tell known words apart.

        A number has lost its spelling, so it matches every word of its value.
        """
        if not isinstance(value, str):
            found = self._alike.get(str(value).casefold()) if isinstance(value, bool) else None
            return found or self._alike.get(value) or self.matches(str(value))
        word = _plain(value.strip())
        if exact := [text for text in (value, word) if text in self._known]:
            return exact[:1]
        by_value = (
            self._alike.get(int(word), []) if word.isdecimal() and not self._zeros_count else []
        )
        return self._alike.get(word.casefold()) or by_value


def label_position(label: Any, names: Sequence[str]) -> int | None:
    """Where a label that a user typed is among the classes. YAML reads yes and no as booleans."""
    vocabulary, as_typed = Vocabulary(names), {"True": "yes", "False": "no"}.get(str(label), label)
    found = vocabulary.matches(label) or vocabulary.matches(as_typed)
    return list(names).index(found[0]) if len(found) == 1 else None
