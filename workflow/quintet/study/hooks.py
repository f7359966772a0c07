"""What happens on the submit host as a run starts and ends."""

import errno
import fcntl
import os
import sys
import time
from collections.abc import Collection
from pathlib import Path
from typing import Any

from quintet import store
from quintet.errors import QuintetError, Skipped
from quintet.home import LIBRARY
from quintet.job import ERROR_PREFIX
from quintet.phrases import what_it_costs


class Run:
    def __init__(self, results: str) -> None:
        self._results = Path(results)
        self._began = time.time() - 0.05  # file times are coarser than the clock

    def start(self) -> None:
        """Lock the results folder. The lock ends with this process, however that ends."""
        with store.writing(self._results):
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
            for folder in ("datasets", "models", "provenance"):
                for leftover in self._results.glob(f"{folder}/**/{store.SCRATCH}*"):
                    leftover.unlink()

    def succeed(self, wanted: Collection[str] = (), notes: Collection[str] = ()) -> None:
        """Print the summary. `wanted` are the paths that the run was to bring up to date."""
        paths, lines = sorted(map(Path, wanted)), []
        if (summary := self._results / "summary.txt") in paths:
            report = self._results / "report.html"
            lines += [summary.read_text("utf-8"), f"Report: {report}"]
            lines += ["Tables and figures are beside it."]
        for path in paths:
            if path.match("fit/summary.txt") and not store.format_of(path):  # no placeholder
                page = self._results / "models" / path.parts[-3] / "report.html"
                lines += [path.read_text("utf-8"), f"Report: {page}"] if path.is_file() else []
            if path.name == "card.json" or (path.name == "source.json" and summary not in paths):
                lines += _made(path)
        lines = lines or [f"Done. The files are in {self._results}."]
        print("", *lines, *notes, sep="\n", file=sys.stderr)

    def fail(self, snakemake_logs: Collection[str]) -> None:
        logs = sorted(self._results.glob("logs/**/*.log"))
        texts = (p.read_text("utf-8", "replace") for p in logs if p.stat().st_mtime >= self._began)
        errors = [
            line for text in texts for line in text.splitlines() if line.startswith(ERROR_PREFIX)
        ]
        where = snakemake_logs if isinstance(snakemake_logs, str) else ", ".join(snakemake_logs)
        fallback = f"{ERROR_PREFIX}a job ended without a message of its own. See {where}."
        print("", *list(dict.fromkeys(errors))[:10] or [fallback], sep="\n", file=sys.stderr)


def _made(path: Path) -> list[str]:
    """What to say of a model's card or a download's receipt."""
    model = path.name == "card.json"
    try:
        content = store.read_json(path)
    except Skipped as why:
        return [f"No model for {path.parent.name}: {why}" if model else f"Not fetched: {why}"]
    except QuintetError:  # as after `--touch`, which makes no file
        return []
    lines = [f"Model: {path.with_name('model.pkl')}"] if model else []
    if model and "latency" in content and "race" not in content:  # a fit's summary says it
        lines.append(what_it_costs(content))
    return lines


def let_jobs_import_library() -> None:
    paths = [os.environ.get("PYTHONPATH"), str(LIBRARY.parent)]
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, paths))


def lift_default_rate_limit(scheduler: Any) -> None:
    """With a rate limit, Snakemake 9.27 starts one more endless timer for every job that ends,
    and soon spends a core on them. Its default of 100 jobs a second limits nothing here."""
    limiter = getattr(scheduler, "job_rate_limiter", None)
    if limiter and (limiter.max_jobs, limiter.timespan) == (100, 1):
        scheduler.job_rate_limiter = None
