"""Lock the results folder as a run starts, and report on the submit host as it ends."""

import errno
import fcntl
import os
import shlex
import sys
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from quintet import disk, store
from quintet.errors import QuintetError, SkippedDatasetError
from quintet.home import LIBRARY
from quintet.layout import Layout
from quintet.model.card import Card
from quintet.model.folder import CARD, PAGE, holds_model
from quintet.pipeline.job import ERROR_PREFIX
from quintet.pipeline.provenance import flatten_paths
from quintet.report.phrases import onnx_warnings, privacy_warnings, serving_costs


class Run:
    def __init__(self, results: str) -> None:
        self._results = Path(results)
        self._began = time.time() - 0.05  # file times are coarser than the clock

    def start(self) -> None:
        """Lock the results folder. The lock ends with this process, however that ends."""
        with disk.writing(self._results):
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
                for leftover in self._results.glob(f"{folder}/**/{disk.SCRATCH_PREFIX}*"):
                    leftover.unlink()

    def succeed(self, wanted: Collection[str] = (), notes: Collection[str] = ()) -> None:
        """Print the summary. `wanted` are the paths that the run was to bring up to date."""
        paths, lines = sorted(map(Path, wanted)), []
        if (summary := self._results / "summary.txt") in paths:
            report = self._results / "report.html"
            lines += [summary.read_text("utf-8"), f"Report: {report}"]
            lines += ["Tables and figures are beside it."]
        for path in paths:
            fitted = path.match("fit/summary.txt")
            if fitted or path.name == "model.json":
                lines += self._model_lines(path.parts[-3 if fitted else -2], path, fitted)
            if path.name == "source.json" and summary not in paths and (why := _skip_reason(path)):
                lines.append(f"Not fetched: {why}")
        lines = lines or [f"Done. The files are in {self._results}."]
        print("", *lines, *notes, sep="\n", file=sys.stderr)

    def _model_lines(self, name: str, output: Path, fitted: bool) -> list[str]:
        """Describe a model, given a fit's summary or the note of what a study saved."""
        layout = Layout(str(self._results))
        folder = layout.model(name)
        if why := _skip_reason(output):
            unchanged_note = [f"The model in {folder} stays as it was."] * holds_model(folder)
            return [f"No model for {name}: {why}", *unchanged_note]
        if not (output.is_file() and holds_model(folder)):  # as after `--touch`
            return []
        card, lines = Card.load(folder / CARD), [f"Model: {folder}"]
        if fitted:
            lines = [output.read_text("utf-8"), f"Report: {folder / PAGE}", *lines]
        elif card.latency:
            lines += [serving_costs(card), *onnx_warnings(card), *privacy_warnings(card)]
        earlier_models = layout.earlier_models(name).glob("[0-9]*")
        replaced = (path for path in earlier_models if path.stat().st_ctime >= self._began)
        lines += [f"The model before it is kept in {path}." for path in replaced]
        command = shlex.join(
            ["quintet", "predict", str(folder), "new.csv", "-o", "predictions.csv"]
        )
        return [*lines, "Next, with your new rows in new.csv:", f"  {command}"]

    def fail(self, snakemake_logs: Collection[str] | None) -> None:
        """Print the jobs' errors. Without Snakemake's logs, it is not known that any failed."""
        logs = sorted(self._results.glob("logs/**/*.log"))
        texts = (p.read_text("utf-8", "replace") for p in logs if p.stat().st_mtime >= self._began)
        errors = [
            line for text in texts for line in text.splitlines() if line.startswith(ERROR_PREFIX)
        ]
        if snakemake_logs is not None and not errors:
            where = ", ".join(flatten_paths([snakemake_logs]))
            errors = [f"{ERROR_PREFIX}a job ended without a message of its own. See {where}."]
        print("", *list(dict.fromkeys(errors))[:10], sep="\n", file=sys.stderr)


def _skip_reason(path: Path) -> str:
    """Return why a data set was skipped if the file is a placeholder, and otherwise ""."""
    with suppress(QuintetError):
        try:
            store.read_json(path)
        except SkippedDatasetError as error:
            return str(error)
    return ""


def let_jobs_import_library() -> None:
    paths = [os.environ.get("PYTHONPATH"), str(LIBRARY.parent)]
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
