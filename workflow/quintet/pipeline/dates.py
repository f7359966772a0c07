"""Present a job's inputs so that Snakemake, which goes by dates, decides as the records do.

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

from quintet.pipeline.provenance import ORDER_ONLY, flatten_paths
from quintet.pipeline.steps import Step

_STAMP_FOLDER = Path(".snakemake", "why")
_STAMP = _STAMP_FOLDER / "its record"
_FAR_FUTURE = 2**33  # a Unix time in the year 2242
_MTIME_RESOLUTION = 2  # seconds: some file systems tell no closer dates apart


def _mtime(path: str | Path) -> float:
    with suppress(OSError):
        return Path(path).stat().st_mtime
    return 0


def in_the_future(path: str) -> bool:
    """Say whether an input is dated ahead, so that Snakemake would refuse the outputs as older."""
    return _mtime(path) > time.time() + _MTIME_RESOLUTION


def backdate(paths: Iterable[str]) -> None:
    """Make the files older than the stamp, where they are not."""
    latest = _mtime(_STAMP) - _MTIME_RESOLUTION
    for path in paths:
        if _mtime(path) > latest:
            os.utime(path, (latest, latest))


def renew_stamp() -> None:
    _STAMP.mkdir(parents=True, exist_ok=True)
    _STAMP.touch()


def _named_stamp(reason: str) -> Path:
    """Make a stamp named after the reason to run, for a dry run to show.

    No job runs, so its date can be later than that of any file.
    """
    stamp = _STAMP_FOLDER / re.sub(r"[^\w ,.-]+", "_", reason)[:100]
    stamp.mkdir(parents=True, exist_ok=True)
    os.utime(stamp, (_FAR_FUTURE, _FAR_FUTURE))
    return stamp


def dated_inputs(step: Step, reason: str, running: bool) -> dict[str, Any]:
    """Mark a job's inputs so that Snakemake runs it just when `reason` is not empty."""
    if reason:
        stamp = _STAMP if running else _named_stamp(reason)
        return step.input | {ORDER_ONLY: [*step.after, str(stamp)]}
    benchmarks = (str(Path(log).with_suffix(".tsv")) for log in step.log)  # they count as outputs
    oldest = min(map(_mtime, [*step.output, *filter(os.path.exists, benchmarks)]))

    def mark_ancient(files: Any) -> Any:
        if isinstance(files, str):
            return ancient(files) if _mtime(files) > oldest else files
        return list(map(mark_ancient, flatten_paths([files])))

    inputs = {role: mark_ancient(files) for role, files in step.input.items()}
    return inputs | {ORDER_ONLY: [*mark_ancient(step.after), ancient(str(_STAMP))]}
