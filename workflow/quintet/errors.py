"""Define the errors meant for the user. Each names the file, the cause and the fix."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches


class QuintetError(ValueError):
    """A problem the user can fix, shown without a traceback."""


class DatasetError(QuintetError):
    """One data set cannot be used. With `on_failure: skip` the study goes on without it."""


class ShiftError(DatasetError):
    """New rows plainly do not fit those that a model was trained on."""


class SkippedDatasetError(DatasetError):
    """The file read is a placeholder for a data set that an earlier stage gave up on."""


@contextmanager
def naming_file(path: object) -> Iterator[None]:
    """Put the file's name before the message of any `DatasetError` raised in the block."""
    try:
        yield
    except DatasetError as error:
        error_type = ShiftError if isinstance(error, ShiftError) else DatasetError
        raise error_type(f"{path}: {error}") from None
    except MemoryError:
        raise DatasetError(f"{path}: needs more memory than there is. Use a sample.") from None


def quoted_list(names: Sequence[str]) -> str:
    """Quote and join some names, leaving out the later ones of a long list."""
    return ", ".join(map(repr, names[:10])) + (", ..." if names[10:] else "")


def suggest(word: object, choices: Iterable[str]) -> str:
    """Write a sentence that offers the nearest valid spelling, or else the first choices."""
    names = list(choices)
    if matches := get_close_matches(str(word).lower(), names, n=1):
        return f"Did you mean '{matches[0]}'?"
    return f"Choose from: {', '.join(names[:25])}{', ...' if len(names) > 25 else ''}."


def brief(error: BaseException) -> str:
    """Describe another library's exception in one line."""
    return f"{type(error).__name__}: {' '.join(str(error).split())}"[:300]
