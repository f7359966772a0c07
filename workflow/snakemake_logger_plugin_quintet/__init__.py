"""Show only a line of progress, warnings and errors under `snakemake --logger quintet`.

Snakemake's own log file still gets everything.
"""

import logging
import re
import sys
import time
from collections.abc import Iterable

from snakemake_interface_logger_plugins.base import LogHandlerBase

# This paces progress lines in a file. It was chosen by judgement, to keep a long run's log short.
_SECONDS_BETWEEN_LINES = 20
# A failed job's own short error is printed when the run ends, in place of these.
_JOB_FAILURE_PREFIXES = ("RuleException", "Exiting because", "WorkflowError:\nAt least one job")
_VERBOSE_FLAGS = re.compile(
    r"-[a-zA-Z]*[npqlDS]|--(dry|verbose|debug|logger|print|quiet|touch|report|unlock|li|clean"
    r"|delete|summary|detailed|archive|conda-create|generate)"
)


def suits(arguments: Iterable[str]) -> bool:
    """Say whether a command line runs jobs, and does not ask for Snakemake's own output."""
    return not any(map(_VERBOSE_FLAGS.match, arguments))


class LogHandler(LogHandlerBase):
    writes_to_stream = True
    writes_to_file = has_filter = has_formatter = needs_rulegraph = False
    _last_line_time = -float("inf")

    def _show_progress(self, line: str) -> None:
        if sys.stderr.isatty():
            print(line, end="\r", file=sys.stderr, flush=True)
        elif time.monotonic() - self._last_line_time > _SECONDS_BETWEEN_LINES:
            print(line, file=sys.stderr)
            self._last_line_time = time.monotonic()

    def emit(self, record: logging.LogRecord) -> None:
        event, text = str(getattr(record, "event", "")), str(record.msg)
        if event == "progress":
            self._show_progress("{done} of {total} steps done".format_map(vars(record)))
        failure = event in ("job_error", "group_error") or text.startswith(_JOB_FAILURE_PREFIXES)
        if text.startswith("Nothing to be done") or (
            record.levelno >= logging.WARNING and not failure
        ):
            print(self.format(record), file=sys.stderr)
