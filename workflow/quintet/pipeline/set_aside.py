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

from quintet.pipeline.provenance import MODELS_PREFIX, Provenance, digest


def _folder_name(checksums: Iterable[str | None]) -> str:
    return hashlib.sha256(" ".join(sorted(map(str, checksums))).encode()).hexdigest()[:16]


def _link(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    target.unlink(missing_ok=True)
    try:
        os.link(source, target)
    except OSError:  # not every file system has hard links
        shutil.copyfile(source, target)


class SetAsideOutputs:
    """The earlier outputs of jobs. Those of one job share a folder named after their content."""

    def __init__(self, provenance: Provenance) -> None:
        self._provenance, self._root = provenance, provenance.results / ".set-aside"
        self._any_code_flag = self._root / "any-code"  # tells jobs on other hosts
        self._discarded: set[Path] = set()
        self._kept_jobs: set[str] = set()
        self._original_stats: dict[Path, os.stat_result] = {}

    def _job_folder(self, name: str) -> Path:
        """Return where a job's outputs are kept.

        The training jobs of a pool share one folder, since their batches of folds can change.
        """
        return self._root / (name.rpartition("/")[0] if name.startswith("train/") else name)

    def _outputs(self, name: str) -> dict[str, str]:
        record = self._provenance.read(name) or {}
        outputs = {} if record.get("skip_reason") else record.get("outputs", {})
        return {
            file: checksum
            for file, checksum in outputs.items()
            if not file.startswith(MODELS_PREFIX)
        }

    def heed_code(self, heeded: bool) -> None:
        self._any_code_flag.unlink(missing_ok=True)
        if not heeded:
            self._root.mkdir(exist_ok=True)
            self._any_code_flag.touch()

    def keep(self, name: str) -> None:
        """Set aside the intact outputs of this job, and of the jobs that share its folder."""
        folder, shared = self._job_folder(name), name.startswith("train/")
        names = self._provenance.names(name.rpartition("/")[0]) if shared else [name]
        for job_name in set() if folder in self._discarded else set(names) - self._kept_jobs:
            self._kept_jobs.add(job_name)
            outputs = self._outputs(job_name)
            if all(self._provenance.holds(*output) for output in outputs.items()):
                for path in map(self._provenance.results.joinpath, outputs):
                    self._original_stats[path] = path.stat()
                    _link(path, folder / _folder_name(outputs.values()) / path.name)

    def discard_outputs(self, name: str) -> None:
        """Discard what was set aside for a job, so that it does all its work again."""
        self._discarded.add(self._job_folder(name))
        shutil.rmtree(self._job_folder(name), ignore_errors=True)

    def clear(self) -> None:
        """Delete what was set aside, and undo Snakemake's redating of the files taken back."""
        for path, before in self._original_stats.items():
            with suppress(OSError):
                now = path.stat()
                if os.path.samestat(now, before) and now.st_mtime_ns != before.st_mtime_ns:
                    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        shutil.rmtree(self._root, ignore_errors=True)

    def earlier(self, job: Any) -> list[Path]:
        """List the intact folders of earlier outputs that were set aside for a job."""
        folders = self._job_folder(self._provenance.job_name(job)).glob("*/")
        return [path for path in folders if path.name == _folder_name(map(digest, path.iterdir()))]

    def restore_outputs(self, job: Any) -> bool:
        """Restore a job's outputs if it would only make them again, and say whether it did."""
        provenance, name = self._provenance, self._provenance.job_name(job)
        outputs = self._outputs(name)
        if not outputs or provenance.changes(job, self._any_code_flag.exists()):
            return False
        folder = self._job_folder(name) / _folder_name(outputs.values())
        if any(digest(folder / Path(file).name) != checksum for file, checksum in outputs.items()):
            return False
        for file in outputs:
            _link(folder / Path(file).name, provenance.results / file)
        return True
