"""`snakemake --logger quintet`: one line of progress, warnings and errors, and nothing else."""

import logging
import sys

from snakemake_interface_logger_plugins.base import LogHandlerBase


class LogHandler(LogHandlerBase):
    writes_to_stream = True
    writes_to_file = has_filter = has_formatter = needs_rulegraph = False

    def __post_init__(self) -> None:
        from quintet.pipeline.progress import Progress  # late: every Snakemake imports this module

        self._progress = Progress()

    def emit(self, record: logging.LogRecord) -> None:
        idle = str(record.msg).startswith("Nothing to be done")
        if idle or self._progress.filter(record):
            print(self.format(record), file=sys.stderr)
