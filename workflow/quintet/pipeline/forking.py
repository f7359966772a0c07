"""Run job scripts in forks of this process, which only imports what they import.

It reads a script's path, as a line of JSON, and answers with the job's process id and then its exit
status. It ends with its standard input.
"""

import ast
import gc
import json
import os
import runpy
import signal
import sys
import warnings
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path

# This is imported by the jobs that go on to search and to stack.
_ANALYSIS_MODULE = "quintet.study.selection.prediction_store"
_META_LEARNERS = ("sklearn.naive_bayes", "sklearn.neural_network", "sklearn.tree")


@cache
def _prepare_analysis() -> None:
    """Load what the library leaves until it is first used."""
    for name in _META_LEARNERS:
        import_module(name)
    import_module("numba").njit(lambda: 0)()


def _preload_imports(script: str) -> None:
    statements = ast.parse(Path(script).read_bytes()).body
    imports: list[ast.stmt] = [s for s in statements if isinstance(s, ast.Import | ast.ImportFrom)]
    gc.disable()
    with suppress(Exception):  # the job will meet it too, and report it
        exec(compile(ast.Module(imports, []), script, "exec"), {})
        if _ANALYSIS_MODULE in sys.modules:
            _prepare_analysis()
    gc.freeze()
    gc.enable()


def _fork_jobs() -> str:
    """Fork for each script that is requested. Only a fork returns, with its script's path."""
    requests, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    with requests, replies, suppress(BrokenPipeError):
        for script in map(json.loads, requests):
            _preload_imports(script)
            # Python warns of other threads, but those of OpenBLAS and jemalloc prepare for a fork.
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                pid = os.fork()
            if not pid:
                return str(script)
            replies.write(b"%d\n" % pid)
            replies.write(b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
    os._exit(0)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the main process
    sys.argv = [_fork_jobs()]
    runpy.run_path(sys.argv[0], run_name="__main__")
