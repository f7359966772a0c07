"""Write files atomically, and turn a failure to read or write one into an error that names it."""

import hashlib
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from quintet.errors import QuintetError, brief

SCRATCH_PREFIX = ".partial-"  # starts the name of a file still being written

StrPath = str | Path


@contextmanager
def writing(path: StrPath) -> Iterator[None]:
    """Turn a full disk or a read-only folder into an error that names the place."""
    try:
        yield
    except OSError as error:
        if error.errno is None:
            raise
        raise QuintetError(
            f"{path}: could not be written ({os.strerror(error.errno)}). Check the free space and "
            "permissions there, then run again."
        ) from error


@contextmanager
def atomic(path: StrPath) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` only if the block succeeds."""
    path = Path(path)
    scratch = path.with_name(f"{SCRATCH_PREFIX}{uuid.uuid4().hex[:8]}-{path.name}")
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)


@contextmanager
def reading(path: StrPath) -> Iterator[None]:
    """Turn a failure to decode a stored file into an error that names it."""
    try:
        yield
    except QuintetError:
        raise
    except FileNotFoundError:
        raise QuintetError(f"{path}: is missing. Run the study to build it.") from None
    except (OSError, ValueError, KeyError, TypeError, EOFError) as error:
        raise QuintetError(
            f"{path}: is damaged ({brief(error)}). Delete it and run the whole study again."
        ) from error


def sha256(path: StrPath) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_text(path: StrPath, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8")
