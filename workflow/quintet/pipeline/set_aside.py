"""Keep jobs' earlier outputs during a run, since Snakemake deletes them before each job starts.

A job whose inputs were made again with the same content takes its outputs back, and does no work.
A training job takes from them the fits that it would only repeat.
"""

import hashlib
import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from quintet.pipeline.provenance import MODELS, Provenance, digest


def _label(checksums: Iterable[str | None]) -> str:
    return hashlib.sha256(" ".join(sorted(map(str, checksums))).encode()).hexdigest()[:16]


def _link(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    target.unlink(missing_ok=True)
    try:
        os.link(source, target)
    except OSError:  # not every file system has hard links
        shutil.copyfile(source, target)


class SetAsideOutputs:
    """The outputs of one run of a job share a folder, which is named after their content."""

    def __init__(self, provenance: Provenance) -> None:
        self._provenance, self._root = provenance, provenance.results / ".set-aside"
        self._any_code = self._root / "any-code"  # tells jobs on other hosts
        self._closed: set[Path] = set()
        self._kept: set[str] = set()
        self._before: dict[Path, os.stat_result] = {}

    def _shelf(self, name: str) -> Path:
        """The training jobs of a pool share one, since their batches of folds can change."""
        return self._root / (name.rpartition("/")[0] if name.startswith("train/") else name)

    def _outputs(self, name: str) -> dict[str, str]:
        record = self._provenance.read(name) or {}
        made = {} if record.get("skip_reason") else record.get("outputs", {})
        return {file: content for file, content in made.items() if not file.startswith(MODELS)}

    def heed_code(self, heeded: bool) -> None:
        self._any_code.unlink(missing_ok=True)
        if not heeded:
            self._root.mkdir(exist_ok=True)
            self._any_code.touch()

    def keep(self, name: str) -> None:
        """The outputs of this job and of those that share its shelf, if they are intact."""
        shelf, shared = self._shelf(name), name.startswith("train/")
        names = self._provenance.names(name.rpartition("/")[0]) if shared else [name]
        for one in set() if shelf in self._closed else set(names) - self._kept:
            self._kept.add(one)
            outputs = self._outputs(one)
            if all(self._provenance.holds(*output) for output in outputs.items()):
                for path in map(self._provenance.results.joinpath, outputs):
                    self._before[path] = path.stat()
                    _link(path, shelf / _label(outputs.values()) / path.name)

    def keep_nothing(self, name: str) -> None:
        """So that the job does all its work again."""
        self._closed.add(self._shelf(name))
        shutil.rmtree(self._shelf(name), ignore_errors=True)

    def clear(self) -> None:
        """Files that were taken back get their dates back too, which Snakemake has renewed."""
        for path, before in self._before.items():
            with suppress(OSError):
                now = path.stat()
                if os.path.samestat(now, before) and now.st_mtime_ns != before.st_mtime_ns:
                    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        shutil.rmtree(self._root, ignore_errors=True)

    def earlier(self, job: Any) -> list[Path]:
        """The intact folders on the job's shelf."""
        folders = self._shelf(self._provenance.job_name(job)).glob("*/")
        return [one for one in folders if one.name == _label(map(digest, one.iterdir()))]

    def take_back(self, job: Any) -> bool:
        """Restore the job's outputs if it would only make them again. Says whether it did."""
        provenance, name = self._provenance, self._provenance.job_name(job)
        outputs = self._outputs(name)
        if not outputs or provenance.changes(job, self._any_code.exists()):
            return False
        folder = self._shelf(name) / _label(outputs.values())
        if any(digest(folder / Path(file).name) != made for file, made in outputs.items()):
            return False
        for file in outputs:
            _link(folder / Path(file).name, provenance.results / file)
        return True
