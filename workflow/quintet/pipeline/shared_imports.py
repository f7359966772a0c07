"""Spare local jobs their imports, which take longer than the work of most.

Each core in use gets a process of `quintet.pipeline.forking`. A job is still a process of its own.

Snakemake has no interface for this, so one method of its scripts is replaced: the only patch in
Quintet. Where its scripts are not as expected here, they run in the usual way, and only slower.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from inspect import signature
from typing import Any

import psutil
import snakemake.script
from snakemake.benchmark import benchmarked

from quintet.home import HOME, IN_CHECKOUT, LIBRARY

FORKING = "quintet.pipeline.forking"
_THREAD_POOLS = ("OMP_NUM", "GOTO_NUM", "OPENBLAS_NUM", "MKL_NUM", "VECLIB_MAXIMUM", "NUMEXPR_NUM")
_OWN_SURROUNDINGS = ("conda_env", "container_img", "env_modules", "shadow_dir")


def _can_be_forked(script: Any) -> bool:
    """Whether it is ours, and Snakemake would run it with nothing around it.

    Those of our jobs that take several cores do so by processes of one thread each.
    """
    ours = script.is_local and os.path.realpath(script.local_path).startswith(f"{HOME}/workflow/")
    usual_scratch = script.resources.get("tmpdir") in (None, tempfile.gettempdir())
    surrounded = any(getattr(script, name) for name in _OWN_SURROUNDINGS)
    return ours and usual_scratch and not surrounded


def _start() -> subprocess.Popen[bytes]:
    env = os.environ | {f"{pool}_THREADS": "1" for pool in _THREAD_POOLS}
    if IN_CHECKOUT:
        paths = [str(LIBRARY.parent), env.get("PYTHONPATH")]
        env["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
    command = [sys.executable, "-P", "-m", FORKING]  # -P: no imports from the working folder
    return subprocess.Popen(command, 0, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def _run(path: str, idle: list[Any], measurements: Any) -> None:
    """`measurements` are those of a rule with a `benchmark`."""
    try:
        parent = idle.pop()  # the last used, which has imported the most
    except IndexError:
        parent = _start()
    with suppress(BrokenPipeError):
        parent.stdin.write(f"{json.dumps(path)}\n".encode())
    with ExitStack() as measuring:
        if (job := parent.stdout.readline()) and measurements:
            with suppress(psutil.NoSuchProcess):
                measuring.enter_context(benchmarked(int(job), measurements))
        answer = parent.stdout.readline()
    if answer:
        idle.append(parent)
    else:
        parent.communicate()
    if status := int(answer or parent.returncode or 1):
        raise subprocess.CalledProcessError(status, path)


@contextmanager
def shared_imports() -> Iterator[None]:
    """While this is open, Snakemake's runs of Quintet's scripts are forks where they can be."""
    scripts: Any = getattr(snakemake.script, "PythonScript", None)
    usual, idle = getattr(scripts, "execute_script", None), list[Any]()
    if usual is None or list(signature(usual).parameters) != ["self", "fname", "edit"]:
        yield
        return

    def execute_script(script: Any, fname: str, edit: bool = False) -> None:
        try:
            forked = _can_be_forked(script)
        except AttributeError:
            forked = False
        if forked:
            _run(fname, idle, getattr(script, "bench_record", None))
        else:
            usual(script, fname, edit)

    scripts.execute_script = execute_script
    try:
        yield
    finally:
        scripts.execute_script = usual
        for parent in idle:
            parent.communicate()
