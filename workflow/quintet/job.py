"""What every workflow script does around its work: log, report errors, skip data sets."""

import gc
import os
import sys
import traceback
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any

from quintet import store
from quintet.errors import DatasetError, QuintetError, Skipped, brief

ERROR_PREFIX = "Error: "
CPU_PREFIX = "CPU seconds: "


def run(main: Callable[[Any], None], namespace: dict[str, Any]) -> None:
    """Call `main` with the job description that Snakemake put in a script's globals."""
    job = namespace["snakemake"]
    gc.freeze()  # the collector need not walk the imported libraries, in a timed fit or at exit
    with (
        Path(job.log[0]).open("w", encoding="utf-8", buffering=1) as log,
        redirect_stdout(log),
        redirect_stderr(log),
    ):
        try:
            main(job)
        except QuintetError as error:
            # Read from the config, not from params: changing the policy must retrain nothing.
            skipping = job.config.get("on_failure") == "skip" and hasattr(job.wildcards, "dataset")
            if not (skipping and isinstance(error, DatasetError)):
                hint = " Or set `on_failure: skip`." if isinstance(error, Skipped) else ""
                print(f"{ERROR_PREFIX}{error}{hint}")
                sys.exit(1)
            print(f"Skipped: {error}")
            for path in job.output:
                store.write_placeholder(path, str(error))
        except Exception as error:
            traceback.print_exc()
            print(f"{ERROR_PREFIX}{brief(error)} (traceback in {job.log[0]})")
            sys.exit(1)
        else:
            gc.freeze()
            print("Wrote", *job.output, sep="\n  ")
            print(f"{CPU_PREFIX}{sum(os.times()[:4]):.2f}")
