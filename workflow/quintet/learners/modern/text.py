"""Score free text for each class, by its words and by its runs of up to five letters.

Runs of letters need no spaces between words, and they win back what is lost with the rare words,
which a model may not hold. A term is known by a number that a graph can work out too.
"""

import unicodedata
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from quintet.data.checks.privacy import FEWEST_SHARING
from quintet.data.spec import MAX_TEXT_LENGTH

NOTHING, SPACE = 0, 1  # the codes before those of the letters
# The numbers below were chosen by judgement. The sizes trade accuracy against time and memory.
WIDEST_FOLDING, LONGEST_RUN, LONGEST_WORD = 3, 5, 16
FACTORS = np.random.RandomState(0).randint(2**44, size=LONGEST_WORD, dtype=np.int64)  # never change
_MAX_TERMS, _MAX_WEIGHTS = 60_000, 1_000_000
_TRAINING_CHARACTERS, _BLOCK_CHARACTERS = 2_000_000, 500_000
_RIDGE, _SMOOTHING = 1.0, 0.5
_MIN_Z_SCORE = 3.0  # how far above chance the held-out scores must be, in standard errors
Keys = tuple[np.ndarray, np.ndarray]  # for each occurrence of a term, its row and its number


@cache
def fold_character(character: str) -> str:
    """Fold a character to lower case, with accents as separate letters. Turkish i's become one."""
    plain = unicodedata.normalize("NFKD", character).casefold()
    return plain.replace("ı", "i").replace("\u0307", "")[:WIDEST_FOLDING]


def _is_letter(character: str) -> bool:
    """Check whether a character is a letter, a digit, an accent or a picture."""
    return unicodedata.category(character).startswith(("L", "M", "N", "So"))


class Alphabet:
    """The letters that enough of some texts have. Any other character reads as a space."""

    def __init__(self, texts: Sequence[str]) -> None:
        sets = (set("".join(map(fold_character, set(text)))) for text in texts)
        counts = pd.Series([c for letters in sets for c in letters], dtype=object).value_counts()
        shared = sorted(filter(_is_letter, counts.index[counts >= FEWEST_SHARING]))
        self.letters = {letter: code for code, letter in enumerate(shared, SPACE + 1)}

    def spelling(self, character: str) -> list[int]:
        codes = [self.letters.get(letter, SPACE) for letter in fold_character(character)]
        codes = [SPACE] if set(codes) == {SPACE} else codes
        return codes + [NOTHING] * (WIDEST_FOLDING - len(codes))

    def read(self, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Encode the texts end to end, each between spaces. Return the codes and each one's row."""
        joined = "".join(f" {text} " for text in texts).encode("utf-32-le", "surrogatepass")
        positions, points = pd.factorize(np.frombuffer(joined, np.uint32))
        codes = np.array([self.spelling(chr(point)) for point in points.tolist()])[positions]
        rows = np.repeat(np.arange(len(texts)), [len(text) + 2 for text in texts])
        return codes[codes != NOTHING], np.repeat(rows, (codes != NOTHING).sum(axis=1))


def runs(codes: np.ndarray, rows: np.ndarray) -> Keys:
    """Find every stretch of one to `LONGEST_RUN` codes within a text."""
    keys, by_length = np.zeros(len(codes), np.int64), []
    for last in range(min(LONGEST_RUN, len(codes))):
        keys = keys[: len(codes) - last] + FACTORS[last] * codes[last:]
        within = rows[last:] == rows[: len(keys)]
        by_length.append((rows[last:][within], keys[within]))
    owners, numbers = map(np.concatenate, zip(*by_length, strict=True))
    return owners, numbers


def words(codes: np.ndarray, rows: np.ndarray) -> Keys:
    """Find every stretch between spaces, and key it by its first `LONGEST_WORD` letters."""
    spaces = np.flatnonzero(codes == SPACE)
    lengths = np.diff(spaces) - 1
    starts, lengths = spaces[:-1][lengths > 0] + 1, lengths[lengths > 0]
    keys = np.zeros(len(starts), np.int64)
    for offset, factor in enumerate(FACTORS):
        keys += factor * codes.take(starts + offset, mode="clip") * (offset < lengths)
    return rows[starts], keys


def ridge(bags: sparse.csr_array, targets: np.ndarray, train_masks: np.ndarray) -> np.ndarray:
    """Fit ridge weights (terms, fits, targets), one fit for each column of `train_masks`."""
    shape = bags.shape[1], train_masks.shape[1] * targets.shape[1]
    mask, transposed = train_masks.repeat(targets.shape[1], axis=1), bags.T.tocsr()

    def multiply(flat: np.ndarray) -> np.ndarray:
        weights = flat.reshape(shape)
        return np.asarray(transposed @ (mask * (bags @ weights)) + _RIDGE * weights).ravel()

    right_side = (transposed @ (mask * np.tile(targets, train_masks.shape[1]))).ravel()
    system = LinearOperator((len(right_side),) * 2, multiply, dtype=np.float32)
    return np.asarray(cg(system, right_side, rtol=0.02, maxiter=30)[0]).reshape(
        shape[0], train_masks.shape[1], -1
    )


def naive_bayes(bags: sparse.csr_array, targets: np.ndarray, train_masks: np.ndarray) -> np.ndarray:
    """Compute each term's log likelihood ratio for each target, in the shape that `ridge` gives."""
    present, positive = (bags > 0).T.astype(np.float32), targets > 0
    fits = []
    for rows in train_masks.T[:, :, None]:
        inside, outside = (present @ (rows & side) + _SMOOTHING for side in (positive, ~positive))
        fits.append(np.log(inside / inside.sum(axis=0) * outside.sum(axis=0) / outside))
    return np.stack(fits, axis=1)


class Terms:
    """A TF-IDF vocabulary of the terms that `find` gives and enough rows share, with weights."""

    weights: np.ndarray  # (terms, targets)

    def __init__(self, find: Callable[[np.ndarray, np.ndarray], Keys]) -> None:
        self.find = find

    def choose(self, codes: np.ndarray, rows: np.ndarray, limit: int) -> None:
        owners, keys = self.find(codes, rows)
        positions, distinct = pd.factorize(keys)
        pairs = pd.unique(owners * len(distinct) + positions)
        sharing = np.bincount(pairs % max(1, len(distinct)), minlength=len(distinct))
        chosen = np.lexsort((distinct, -sharing))[: min(limit, (sharing >= FEWEST_SHARING).sum())]
        self.keys = distinct[chosen]
        self.rarity = (1 + np.log((rows[-1] + 1) / sharing[chosen])).astype(np.float32)

    def bags(self, codes: np.ndarray, rows: np.ndarray) -> sparse.csr_array:
        owners, keys = self.find(codes, rows)
        terms = pd.Index(self.keys).get_indexer(keys)
        owners, terms, count = owners[terms >= 0], terms[terms >= 0], rows[-1] + 1
        lengths = np.sqrt(1 + np.bincount(owners, self.rarity[terms] ** 2, count))
        values = (self.rarity[terms] / lengths[owners]).astype(np.float32)
        return sparse.csr_array((values, (owners, terms)), (count, len(self.keys)))


def _truncated_texts(column: pd.Series) -> list[str]:
    return [str(text)[:MAX_TEXT_LENGTH] for text in column.astype(object).fillna("")]


def _is_predictive(scores: np.ndarray, targets: np.ndarray) -> bool:
    """Test whether held-out scores agree with the targets by more than chance.

    Each pair of rows counts twice in the sum, once for each one's score.
    """
    agreement = ((scores - scores.mean(axis=0)) * targets).sum(axis=1)
    return bool(agreement.sum() > _MIN_Z_SCORE * np.sqrt(2 * (agreement**2).sum()))


class TextColumn:
    """An encoder of one column of free text as scores for the classes.

    A training row's scores come from other rows only, or they would give its label away. Terms that
    tell nothing of other rows are not kept, since they could only recall the labels.
    """

    def fit_transform(
        self, column: pd.Series, targets: np.ndarray, folds: np.ndarray
    ) -> np.ndarray:
        texts = _truncated_texts(column)
        sizes = np.cumsum([len(text) + 2 for text in texts])
        sampled = np.random.default_rng(0).random(len(texts)) < _TRAINING_CHARACTERS / sizes[-1]
        sample = [text for text, chosen in zip(texts, sampled, strict=True) if chosen]
        targets = (targets[sampled] - targets[sampled].mean(axis=0)).astype(np.float32)
        distinct_folds, row_folds = np.unique(folds[sampled], return_inverse=True)
        # The last fit has all rows.
        train_masks = row_folds[:, None] != np.arange(len(distinct_folds) + 1)
        self.alphabet, self.terms, blocks = Alphabet(sample), list[Terms](), []
        letters = self.alphabet.read(sample)
        for terms, fit in ((Terms(runs), ridge), (Terms(words), naive_bayes)):
            terms.choose(*letters, min(_MAX_TERMS, _MAX_WEIGHTS // targets.shape[1]))
            if not len(terms.keys):
                continue
            bags, scores = terms.bags(*letters), np.zeros_like(targets)
            weights = fit(bags, targets, train_masks).astype(np.float32)
            for fold in range(len(distinct_folds)):
                scores[row_folds == fold] = bags[row_folds == fold] @ weights[:, fold]
            if _is_predictive(scores, targets):
                terms.weights = weights[:, -1].copy()
                self.terms.append(terms)
                blocks.append(scores)
        numbers = np.empty((len(texts), self.width), np.float32)
        numbers[~sampled] = self.transform(column[~sampled])
        numbers[sampled] = np.hstack([np.empty((len(sample), 0)), *blocks])
        return numbers

    @property
    def width(self) -> int:
        return sum(terms.weights.shape[1] for terms in self.terms)

    def transform(self, column: pd.Series) -> np.ndarray:
        texts, scores = _truncated_texts(column), np.empty((len(column), self.width), np.float32)
        block = np.cumsum([len(text) + 2 for text in texts]) // _BLOCK_CHARACTERS
        for rows in (np.flatnonzero(block == number) for number in np.unique(block) if self.terms):
            letters = self.alphabet.read(texts[rows[0] : rows[-1] + 1])
            scores[rows] = np.hstack([terms.bags(*letters) @ terms.weights for terms in self.terms])
        return scores
