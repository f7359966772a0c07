"""Wrap a workflow script's work: log it, record it, report errors and skip failed data sets."""

import gc
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from typing import Any

import psutil

from quintet import disk, store
from quintet.errors import DatasetError, QuintetError, SkippedDatasetError, brief
from quintet.pipeline.provenance import ORDER_ONLY, NamedValues, Provenance
from quintet.pipeline.set_aside import SetAsideOutputs
from quintet.plugin import define_plugins

ERROR_PREFIX = "Error: "
CPU_PREFIX = "CPU seconds: "
HOST_VARIABLE = "QUINTET_HOST_PID"  # set when jobs run on the main process's own machine
STARTED_VARIABLE = "QUINTET_STARTED"  # when `quintet fit` began, by `time.monotonic`
Main = Callable[[Any], list[Path] | None]  # returns the files that it saved of a model


def _exit_with_host(host_pid: int) -> None:
    """Wait for the main process to end, however it does, and end this one."""
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(host_pid)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    os._exit(1)


def _run_and_record(main: Main, job: Any) -> None:
    provenance = Provenance(job.config["results"])
    define_plugins(job.config["methods"])
    if SetAsideOutputs(provenance).restore_outputs(job):
        print("Nothing that this job uses has changed, so its files are kept.")
        return
    recipe = provenance.recipe(job)  # first: an input replaced meanwhile must not pass as used
    try:
        model_files = main(job) or []
    except DatasetError as error:
        # Read from the config, not from params: changing the policy must retrain nothing.
        if job.config["on_failure"] != "skip" or not hasattr(job.wildcards, "dataset"):
            raise
        print(f"Skipped: {error}")
        for path in job.output:
            store.write_placeholder(path, str(error))
        provenance.record(job, recipe, str(error))
    else:
        provenance.record(job, recipe, unforeseen=model_files)
        print("Wrote", *job.output, sep="\n  ")
        print(f"{CPU_PREFIX}{sum(os.times()[:4]):.2f}")


def _run_and_log_errors(main: Main, job: Any) -> bool:
    try:
        _run_and_record(main, job)
    except QuintetError as error:
        hint = " Or set `on_failure: skip`." if isinstance(error, SkippedDatasetError) else ""
        print(f"{ERROR_PREFIX}{error}{hint}")
    except Exception as error:
        traceback.print_exc()
        print(f"{ERROR_PREFIX}{brief(error)} (traceback in {job.log[0]})")
    else:
        return True
    return False


def run(main: Main, namespace: dict[str, Any]) -> None:
    """Call `main` with the job description that Snakemake put in a script's globals."""
    job = namespace["snakemake"]
    job.input = NamedValues(
        {role: files for role, files in job.input.items() if role != ORDER_ONLY}
    )
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # end at once, and without a traceback
    if host := os.environ.get(HOST_VARIABLE):
        threading.Thread(target=_exit_with_host, args=(int(host),), daemon=True).start()
    gc.freeze()  # the collector need not walk the imported libraries, in a timed fit
    try:
        with (
            disk.writing(job.log[0]),
            Path(job.log[0]).open("w", encoding="utf-8", buffering=1) as log,
            redirect_stdout(log),
            redirect_stderr(log),
        ):
            succeeded = _run_and_log_errors(main, job)
    except QuintetError as error:  # the log itself
        sys.exit(f"{ERROR_PREFIX}{error}")
    # All is written. Shutting native libraries down takes time, and can abort a finished job.
    os._exit(0 if succeeded else 1)
