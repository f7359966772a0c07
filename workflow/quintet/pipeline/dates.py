"""Snakemake goes by dates. Give it a job's inputs so that it decides as the records do.

An input that is newer than the outputs of a current job is marked `ancient`. A job that must run
gets one more input, a stamp that is newer than all its outputs. The stamp is a folder, because
Snakemake would pass over a file whose content is the same as last time.
"""

import os
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from snakemake.io import ancient

from quintet.pipeline.provenance import ORDER_ONLY, flat
from quintet.pipeline.steps import Step

_STAMPS = Path(".snakemake", "why")
_STAMP = _STAMPS / "its record"
_FAR_FUTURE = 2**33
_COARSEST = 2  # seconds: some file systems tell no closer dates apart


def _date(path: str | Path) -> float:
    with suppress(OSError):
        return Path(path).stat().st_mtime
    return 0


def in_the_future(path: str) -> bool:
    """Snakemake would refuse a job's outputs, as older than such an input."""
    return _date(path) > time.time() + _COARSEST


def backdate(paths: Iterable[str]) -> None:
    """Make the files older than the stamp, where they are not."""
    latest = _date(_STAMP) - _COARSEST
    for path in paths:
        if _date(path) > latest:
            os.utime(path, (latest, latest))


def renew_stamp() -> None:
    _STAMP.mkdir(parents=True, exist_ok=True)
    _STAMP.touch()


def _named_stamp(reason: str) -> Path:
    """A dry run shows the name. No job runs, so the date can be later than that of any file."""
    stamp = _STAMPS / re.sub(r"[^\w ,.-]+", "_", reason)[:100]
    stamp.mkdir(parents=True, exist_ok=True)
    os.utime(stamp, (_FAR_FUTURE, _FAR_FUTURE))
    return stamp


def dated_inputs(step: Step, reason: str, running: bool) -> dict[str, Any]:
    """`reason` is why the job must run, and is empty if it need not."""
    if reason:
        stamp = _STAMP if running else _named_stamp(reason)
        return step.input | {ORDER_ONLY: [*step.after, str(stamp)]}
    benchmarks = (str(Path(log).with_suffix(".tsv")) for log in step.log)  # they count as outputs
    oldest = min(map(_date, [*step.output, *filter(os.path.exists, benchmarks)]))

    def dated(files: Any) -> Any:
        if isinstance(files, str):
            return ancient(files) if _date(files) > oldest else files
        return list(map(dated, flat([files])))

    inputs = {role: dated(files) for role, files in step.input.items()}
    return inputs | {ORDER_ONLY: [*dated(step.after), ancient(str(_STAMP))]}
