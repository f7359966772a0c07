"""What happens on the submit host as a run starts and ends."""

import errno
import fcntl
import sys
import time
from pathlib import Path
from typing import Any

from quintet import store
from quintet.errors import Skipped
from quintet.job import ERROR_PREFIX


class Run:
    def __init__(self, results: str) -> None:
        self._results = Path(results)
        self._began = time.time() - 0.05  # file times are coarser than the clock

    def start(self) -> None:
        """Lock the results folder. The lock ends with this process, however that ends."""
        self._results.mkdir(parents=True, exist_ok=True)
        self._lock = (self._results / ".lock").open("w")
        try:
            fcntl.lockf(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            if error.errno in (errno.EACCES, errno.EAGAIN):
                sys.exit(
                    f"{ERROR_PREFIX}{self._results}: another run is writing here. Wait for it, "
                    "or set another `results` folder."
                )
            print(f"{self._results} cannot be locked; start no second run on it.", file=sys.stderr)
        else:
            for leftover in self._results.glob(f"datasets/**/{store.SCRATCH}*"):
                leftover.unlink()

    def _fresh(self, pattern: str) -> list[Path]:
        return sorted(p for p in self._results.glob(pattern) if p.stat().st_mtime >= self._began)

    def succeed(self) -> None:
        lines = [path.read_text("utf-8").rstrip() for path in self._fresh("summary.txt")]
        for receipt in self._fresh("datasets/*/source.json"):
            try:
                store.read_json(receipt)
            except Skipped as why:
                receipt.unlink()  # so that the next run tries to fetch it again
                lines += [] if self._fresh("summary.txt") else [f"Not fetched: {why}"]
        lines += [f"Model: {path}" for path in self._fresh("models/*/model.pkl")]
        print("", *lines or [f"Done. The files are in {self._results}."], sep="\n", file=sys.stderr)

    def fail(self, snakemake_log: object) -> None:
        texts = (log.read_text("utf-8", "replace") for log in self._fresh("logs/**/*.log"))
        errors = [
            line for text in texts for line in text.splitlines() if line.startswith(ERROR_PREFIX)
        ]
        fallback = f"{ERROR_PREFIX}a job ended without a message of its own. See {snakemake_log}."
        print("", *list(dict.fromkeys(errors))[:10] or [fallback], sep="\n", file=sys.stderr)


def lift_default_rate_limit(scheduler: Any) -> None:
    """With a rate limit, Snakemake 9.27 starts one more endless timer for every job that ends,
    and soon spends a core on them. Its default of 100 jobs a second limits nothing here."""
    limiter = getattr(scheduler, "job_rate_limiter", None)
    if limiter and (limiter.max_jobs, limiter.timespan) == (100, 1):
        scheduler.job_rate_limiter = None
