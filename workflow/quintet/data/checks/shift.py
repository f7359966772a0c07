"""Check new rows against the training profile: stop where they plainly do not fit, else note it."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from operator import gt, lt
from typing import Any

import numpy as np
import pandas as pd

from quintet.data.checks.privacy import FEW_VALUES, RARE
from quintet.data.columns.words import has_letters
from quintet.data.raw import DAYS, NO_ZONE, ZONE, Strays
from quintet.errors import ShiftError, listed

NUMBER_KINDS = ("numeric", "date", "time")
Coded = tuple[np.ndarray, list[str | None]]  # each row's position in the words; a gap's is last
_FEWEST_ROWS, _FEWEST_UNCOMMON, _FEWEST_ALIKE = 5, 10, 20
_CHANCE = 1e-7  # what is less likely than this has not come by chance
_ANY = (-math.inf, math.inf)
_SAID = {ZONE: "a time zone", NO_ZONE: "no time zone", "%": "a percent sign"}


def _many(count: int, rows: int) -> bool:
    """Whether so many cells are more than a few odd ones."""
    return 2 * count > rows or (count >= _FEWEST_ROWS and count >= rows / 20)


def _vanished(share: float, rows: int) -> bool:
    """Whether something that had this share cannot be missing from so many rows by chance."""
    return bool((1 - 0.9 * share) ** rows < _CHANCE)


def shown_value(value: float, kind: str, digits: int = 13) -> str:
    """With so many `digits`, but all of those before the point."""
    if kind == "date" and abs(value) < 1e6:
        return str(np.datetime64(round(value), "D"))
    return f"{value:.{max(digits, min(13, len(f'{abs(value):.0f}')))}g}"


class Profile:
    """A card's `profile`, ready for checking. The other arguments are those of its reader."""

    def __init__(
        self,
        features: Mapping[str, str | list[str]],
        columns: Mapping[str, dict[str, Any]],
        empty: Sequence[str],
    ) -> None:
        self.features, self.columns, self.empty = features, columns, empty
        self.numbers = [name for name, kind in features.items() if kind in NUMBER_KINDS]
        own = [columns.get(name, {}) for name in self.numbers]
        self.usual, self.possible = (
            np.array([one.get(key, _ANY) for one in own]).reshape(-1, 2, 1)
            for key in ("usual", "possible")
        )
        self.small = np.array([one.get("small", 0) for one in own]).reshape(-1, 1)
        self.never_zero = np.array([one.get("never_zero") for one in own], bool).reshape(-1, 1)
        self.gap_codes = {i: one["gap_codes"] for i, one in enumerate(own) if one.get("gap_codes")}
        in_percent = np.array(["%" in one.get("notations", []) for one in own], bool)
        quiet = np.where(in_percent.reshape(-1, 1, 1), self.usual, self.possible)
        self._least, self._most = quiet[:, :, 0].T.tolist()

    def is_quiet(self, numbers: Sequence[float]) -> bool:
        """A quick test of one row, whose numbers then need no `Survey`."""
        return not (any(map(lt, numbers, self._least)) or any(map(gt, numbers, self._most)))


class Survey:
    """Counts what is unusual in a batch, which may come in blocks."""

    def __init__(self, profile: Profile) -> None:
        self._profile, self._rows = profile, 0
        self._counts = np.zeros((5, len(profile.numbers)), int)
        self._repeated: dict[str, Counter[float]] = {}  # each block's commonest unusual value
        self._strays: Strays = {}
        self._wordless: Counter[str] = Counter()
        self._examples: dict[str, Any] = {}
        self._values: dict[str, Counter[str | None]] = {}
        self._notations: dict[str, Counter[str]] = {}

    def add(self, numbers: np.ndarray, coded: Mapping[str, Coded]) -> None:
        """`numbers` has the shape (columns, rows). `coded` may lack columns that are as usual."""
        profile, gaps = self._profile, ~np.isfinite(numbers)
        self._rows += numbers.shape[1]
        in_code = np.zeros_like(gaps)
        for place, codes in profile.gap_codes.items():
            if (numbers[place] <= codes[0]).any():
                in_code[place] = np.isin(numbers[place], codes)
        gaps |= in_code
        odd, beyond = (
            ((numbers < ends[:, 0]) | (numbers > ends[:, 1])) & ~gaps
            for ends in (profile.possible, profile.usual)
        )
        telling = ~gaps & ((numbers != 0) | beyond)  # zero is zero in any unit
        uncommon = beyond | (telling & (np.abs(numbers) < profile.small))
        counts = np.array([gaps, in_code, odd, uncommon, telling]).sum(axis=2)
        self._counts += counts
        unusual = odd | beyond | ((numbers == 0) & profile.never_zero)
        for place in np.flatnonzero((unusual | uncommon).any(axis=1)).tolist():
            name, own = profile.numbers[place], numbers[place]
            first = next(which[place] for which in (odd, uncommon, unusual) if which[place].any())
            if name not in self._examples or counts[2, place] == self._counts[2, place] > 0:
                self._examples[name] = own[first][0]
            commonest = Counter(own[unusual[place]].tolist()).most_common(1)
            self._repeated.setdefault(name, Counter()).update(dict(commonest))
        for name, (rows, words) in coded.items():
            self._add_words(name, words, np.bincount(rows % len(words), minlength=len(words)))

    def _add_words(self, name: str, words: list[str | None], counts: np.ndarray) -> None:
        """Memory stays bounded: all of a text counts as one value, as do unseen values."""
        own, kind = self._values.setdefault(name, Counter()), self._profile.features[name]
        known = {None, *kind} if isinstance(kind, list) else {None}
        for word, count in zip(words, counts.tolist(), strict=True):
            if count:
                own[word if word in known else RARE] += count
                if word not in known:
                    self._examples.setdefault(name, word)
                if kind == "text" and word and not has_letters(word):
                    self._wordless[name] += count

    def add_table(
        self, features: pd.DataFrame, notations: Mapping[str, Counter[str]], strays: Strays
    ) -> None:
        """The same for a typed table, with what reading it found."""
        words = features.drop(columns=self._profile.numbers)
        coded = {
            n: (c.cat.codes.to_numpy(int), [*c.cat.categories, None]) for n, c in words.items()
        }
        self.add(features[self._profile.numbers].to_numpy(float).T, coded)
        for name, counts in notations.items():
            self._notations.setdefault(name, Counter()).update(counts)
        for name, (count, first) in strays.items():
            earlier, first = self._strays.get(name, (0, first))
            self._strays[name] = earlier + count, first

    def _of_notation(self, name: str, filled: int, uncommon: int) -> Iterator[tuple[bool, str]]:
        own, found = self._profile.columns[name], self._notations.get(name, Counter())
        before, is_date = own["notations"], self._profile.features[name] == "date"
        had = " or ".join(_SAID.get(one, f"'{one}'") for one in before)
        for notation, count in (one for one in found.items() if one[0] != DAYS):
            fractions = max(map(abs, own.get("range", [0]))) <= 1.5
            if notation not in before and (before or (notation == "%" and not fractions)):
                said = _SAID.get(notation, f"'{notation}'")
                text = f"has {said} in {count:,} value(s), but had {had or 'none'} in training"
                yield _many(count, filled), text
        if (DAYS in found or ("%" in before and not found)) and 2 * uncommon > filled:
            what = "dates" if is_date else "percentages"
            yield (
                True,
                f"had {what} {self._range(name)} in training, but has plain numbers such as "
                f"{self._examples[name]:.13g}",
            )

    def _range(self, name: str) -> str:
        kind, ends = str(self._profile.features[name]), self._profile.columns[name]["range"]
        return "from {} to {}".format(*(shown_value(end, kind) for end in ends))

    def _of_numbers(self, name: str, counts: list[int]) -> Iterator[tuple[bool, str]]:
        own, (gaps, in_code, odd, uncommon, telling) = self._profile.columns[name], counts
        kind, filled = str(self._profile.features[name]), self._rows - gaps
        if notations := list(self._of_notation(name, filled, uncommon)):
            yield from notations
            return
        if in_code:
            yield False, f"has {in_code:,} value(s) like -9999, which were read as gaps"
        fewest = _FEWEST_UNCOMMON if own.get("steady") else _FEWEST_ALIKE
        moved = kind != "date" and uncommon >= max(fewest, 0.8 * telling)
        for_gaps = bool(own.get("steady")) and not gaps and _vanished(own["gaps"], self._rows)
        for_gaps = for_gaps and uncommon >= max(_FEWEST_ROWS, own["gaps"] * self._rows / 2)
        value, times = next(iter(self._repeated.get(name, Counter()).most_common(1)), (0, 0))
        least, most = own["possible"] if times else _ANY
        often = max(_FEWEST_UNCOMMON, filled / 5)
        settled = times and (value < own["range"][0] if kind == "date" else own["steady"])
        a_code = (times >= max(often, _FEWEST_ALIKE) and settled) or (
            times > 1 and _many(times, filled) and not least <= value <= most
        )
        if odd or moved or for_gaps or a_code:
            count = uncommon if moved or for_gaps else odd
            count, value = (times, value) if a_code else (count, self._examples[name])
            stops = moved or for_gaps or a_code or (odd > 1 and odd >= min(often, filled // 2 + 1))
            text = f"had values {self._range(name)} in training, but has {count:,} such as "
            text += shown_value(value, kind)
            if 0 < value < own["small"]:
                text += f", where nearly all were above {own['small']:g}"
            yield bool(stops), text + ", and no gaps" * for_gaps

    def _of_categories(self, name: str, known: list[str]) -> Iterator[tuple[bool, str]]:
        own, counts = self._profile.columns.get(name, {}), self._values[name]
        filled, unseen = counts.total() - counts[None], counts[RARE]
        if not unseen:
            return
        shares = dict(sorted(own.get("shares", {}).items()))
        expected = shares.pop(RARE, 0)
        gone = [
            word
            for word, share in shares.items()
            if not counts[word]
            and _vanished(share, filled)
            and share / 2 <= unseen / filled <= 2 * share
        ]
        if expected or len(known) > FEW_VALUES:
            stops = unseen >= max(_FEWEST_UNCOMMON, 0.95 * filled) and _vanished(
                1 - expected, filled
            )
        else:
            stops = unseen >= max(_FEWEST_ROWS, filled / 2) or bool(gone and unseen >= _FEWEST_ROWS)
        example = f", such as '{self._examples[name]}'" if name in self._examples else ""
        text = f"has {unseen:,} value(s) not seen in training{example}"
        if stops and own.get("steady"):
            usual = gone or sorted(shares, key=shares.__getitem__, reverse=True)[:5]
            yield True, f"{text}, where it had {listed(usual)}"
        elif not expected:
            yield False, f"{text}. They count as unknown"

    def _of_gaps(self, name: str, gaps: int) -> Iterator[tuple[bool, str]]:
        own = self._profile.columns.get(name)
        if own and own["steady_gaps"] and self._rows >= _FEWEST_ROWS:
            wholly = gaps == self._rows and (own["gaps"] < 0.01 or _vanished(1 - own["gaps"], gaps))
            many = gaps >= max(_FEWEST_UNCOMMON, self._rows / 2) and own["gaps"] < 0.2
            if wholly or many:
                yield (
                    wholly or gaps >= (0.9 if own["gaps"] else 0.75) * self._rows,
                    f"is empty in {gaps:,} of {self._rows:,} rows, but was filled in "
                    f"{1 - own['gaps']:.0%} of the training rows",
                )
                return
        usually_filled = own["gaps"] < 0.5 if own else name not in self._profile.empty
        if gaps == self._rows > 1 and usually_filled:
            yield False, "is empty in every row, so the predictions may be poor"

    def _findings(self) -> Iterator[tuple[str, bool, str]]:
        profile = self._profile
        some = self._counts[:4].any(axis=0) | bool(self._notations or self._repeated)
        for place in np.flatnonzero(some).tolist():
            name, counts = profile.numbers[place], self._counts[:, place].tolist()
            strays, first = self._strays.get(name, (0, ""))
            found = list(self._of_gaps(name, counts[0] - strays))
            if strays:
                stops = _many(strays, self._rows - counts[0] + strays)
                found.append((stops, f"{first}. {strays:,} such cell(s) count as gaps"))
            found += self._of_numbers(name, counts) if name in profile.columns else []
            yield from ((name, *one) for one in found)
        for name, values in self._values.items():
            found, kind = list(self._of_gaps(name, values[None])), profile.features[name]
            found += self._of_categories(name, kind) if kind and isinstance(kind, list) else []
            wordless = self._wordless[name] >= max(_FEWEST_UNCOMMON, 0.9 * values[RARE])
            if wordless and profile.columns.get(name, {}).get("worded"):
                found.append((True, "held words in training, but has numbers or signs alone"))
            yield from ((name, *one) for one in found)

    def notes(self, accept_shift: bool) -> list[str]:
        """Raises `ShiftError` if the rows plainly do not fit, unless that is accepted."""
        found = [(stops, f"'{name}' {text}.") for name, stops, text in self._findings()]
        if self._rows and not accept_shift and (causes := [text for stops, text in found if stops]):
            more = f" {len(causes) - 3} more column(s) do not fit." if causes[3:] else ""
            raise ShiftError(
                f"column {' Column '.join(causes[:3])}{more} Write the values as in training, or "
                "go on with --accept-shift (in Python, accept_shift=True)."
            )
        return [f"Column {text}" for _, text in found if self._rows]
