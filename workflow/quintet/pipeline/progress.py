"""Show a run's progress in one line. Snakemake's own log file still gets everything."""

import logging
import sys
import time

_SECONDS_BETWEEN_LINES = 20  # when the output is a file and not a terminal
# A failed job's own short error is printed when the run ends, in place of these.
_JOB_FAILURE = ("RuleException", "Exiting because", "WorkflowError:\nAt least one job")


class Progress(logging.Filter):
    def __init__(self) -> None:
        super().__init__()
        self._last = -float("inf")

    def filter(self, record: logging.LogRecord) -> bool:
        event = str(getattr(record, "event", ""))
        if event == "progress":
            done, total = record.__dict__["done"], record.__dict__["total"]
            line = f"{done} of {total} steps done"
            if sys.stderr.isatty():
                print(line, end="\r", file=sys.stderr, flush=True)
            elif time.monotonic() - self._last > _SECONDS_BETWEEN_LINES:
                print(line, file=sys.stderr)
                self._last = time.monotonic()
        failure = event in ("job_error", "group_error") or str(record.msg).startswith(_JOB_FAILURE)
        return record.levelno >= logging.WARNING and not failure


def quieten(logger: logging.Logger) -> None:
    """Filter what reaches the console, unless the logger is set to be verbose."""
    if not logger.isEnabledFor(logging.DEBUG):
        for handler in logger.handlers:
            if getattr(handler, "stream", None) in (sys.stderr, sys.stdout):
                handler.addFilter(Progress())
