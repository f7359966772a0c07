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

FORK_SERVER_MODULE = "quintet.pipeline.forking"
_THREAD_POOLS = ("OMP_NUM", "GOTO_NUM", "OPENBLAS_NUM", "MKL_NUM", "VECLIB_MAXIMUM", "NUMEXPR_NUM")
_ENVIRONMENT_ATTRIBUTES = ("conda_env", "container_img", "env_modules", "shadow_dir")


def _can_be_forked(script: Any) -> bool:
    """Say whether a script is Quintet's, and Snakemake would run it in no special environment.

    Those of our jobs that take several cores do so by processes of one thread each.
    """
    ours = script.is_local and os.path.realpath(script.local_path).startswith(f"{HOME}/workflow/")
    default_tmpdir = script.resources.get("tmpdir") in (None, tempfile.gettempdir())
    has_environment = any(getattr(script, name) for name in _ENVIRONMENT_ATTRIBUTES)
    return ours and default_tmpdir and not has_environment


def _start_fork_server() -> subprocess.Popen[bytes]:
    env = os.environ | {f"{pool}_THREADS": "1" for pool in _THREAD_POOLS}
    if IN_CHECKOUT:
        paths = [str(LIBRARY.parent), env.get("PYTHONPATH")]
        env["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
    command = [
        sys.executable,
        "-P",
        "-m",
        FORK_SERVER_MODULE,
    ]  # -P: no imports from the working folder
    return subprocess.Popen(command, 0, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def _run_in_fork(path: str, idle_servers: list[Any], benchmark_record: Any) -> None:
    """Run a script in a fork of an idle server, and fill in the rule's benchmark if it has one."""
    try:
        server = idle_servers.pop()  # the last used, which has imported the most
    except IndexError:
        server = _start_fork_server()
    with suppress(BrokenPipeError):
        server.stdin.write(f"{json.dumps(path)}\n".encode())
    with ExitStack() as measuring:
        if (pid := server.stdout.readline()) and benchmark_record:
            with suppress(psutil.NoSuchProcess):
                measuring.enter_context(benchmarked(int(pid), benchmark_record))
        reply = server.stdout.readline()
    if reply:
        idle_servers.append(server)
    else:
        server.communicate()
    if status := int(reply or server.returncode or 1):
        raise subprocess.CalledProcessError(status, path)


@contextmanager
def shared_imports() -> Iterator[None]:
    """Make Snakemake run Quintet's scripts in forks where it can, within this block."""
    script_class: Any = getattr(snakemake.script, "PythonScript", None)
    original, idle_servers = getattr(script_class, "execute_script", None), list[Any]()
    if original is None or list(signature(original).parameters) != ["self", "fname", "edit"]:
        yield
        return

    def execute_script(script: Any, fname: str, edit: bool = False) -> None:
        try:
            forked = _can_be_forked(script)
        except AttributeError:
            forked = False
        if forked:
            _run_in_fork(fname, idle_servers, getattr(script, "bench_record", None))
        else:
            original(script, fname, edit)

    script_class.execute_script = execute_script
    try:
        yield
    finally:
        script_class.execute_script = original
        for server in idle_servers:
            server.communicate()
