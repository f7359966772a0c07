"""Run untrusted work in a child process that may hang, crash or eat memory."""

import multiprocessing
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from typing import Any

import psutil
from threadpoolctl import threadpool_limits

from quintet.errors import QuintetError
from quintet.learners.learner import LearnerFailure

# Both were chosen by judgement. They trade a prompt stop against polling and false time-outs.
_POLL_SECONDS = 0.05
# A call that waits rather than computes is stopped after this many times its limit.
PATIENCE = 4
_THREAD_POOLS = ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMEXPR", "RAYON")


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    if parent is not None:
        parent.join()
        os._exit(1)


def _serve(handler: Callable[..., Any], pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    with suppress(OSError, ValueError):  # what native code prints belongs in the job's log
        os.dup2(sys.stderr.fileno(), 1)
        os.dup2(sys.stderr.fileno(), 2)
    warnings.simplefilter("ignore")
    threadpool_limits(1)  # for the libraries that are loaded; the variables are for later ones
    os.environ.update({f"{pool}_NUM_THREADS": "1" for pool in _THREAD_POOLS})
    while True:
        request = pipe.recv()
        try:
            reply = handler(*request)
        except (LearnerFailure, QuintetError) as error:
            reply = error
        except Exception as error:
            reply = LearnerFailure.of(error)
        pipe.send(reply)


class Worker:
    """A long-lived forked process that calls `handler`, and is replaced when it is lost."""

    def __init__(self, handler: Callable[..., Any], memory_mb: int) -> None:
        self._handler, self._memory_mb = handler, memory_mb
        self._child: Any = None

    @property
    def running(self) -> bool:
        return self._child is not None

    def _start(self) -> None:
        context = multiprocessing.get_context("fork")
        self._pipe, far_end = context.Pipe()
        self._child = context.Process(target=_serve, args=(self._handler, far_end))
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            self._child.start()
        far_end.close()
        self._process = psutil.Process(self._child.pid)
        self._max_rss = psutil.Process().memory_info().rss + self._memory_mb * 2**20

    def close(self) -> None:
        if self._child is not None:
            with suppress(psutil.Error):
                for descendant in self._process.children(recursive=True):
                    descendant.kill()
            self._child.kill()
            self._child.join()
            self._pipe.close()
            self._child = None

    def _check_memory(self) -> None:
        if self._process.memory_info().rss > self._max_rss:
            raise LearnerFailure("memory", f"needed more than {self._memory_mb} MB")

    def _wait(self, seconds: float) -> None:
        # Waiting is counted in ticks, not read off the clock, so that a suspended job or a
        # sleeping laptop does not wake up to a time-out.
        cpu_at_start, ticks = sum(self._process.cpu_times()[:2]), 0
        while not self._pipe.poll(_POLL_SECONDS):
            ticks += 1
            self._check_memory()
            busy = sum(self._process.cpu_times()[:2]) - cpu_at_start
            if busy > seconds or ticks * _POLL_SECONDS > PATIENCE * seconds:
                raise LearnerFailure("timeout", f"passed the time limit of {seconds:g} s")

    @property
    def pipe(self) -> Connection:
        """The connection, which becomes readable once the current call has ended in any way."""
        return self._pipe

    def begin(self, *request: Any) -> None:
        """Start a call without waiting for it. `done` and `result` follow."""
        if self._child is None:
            self._start()
        with suppress(OSError):  # `result` says how the process ended
            self._pipe.send(request)

    def done(self) -> bool:
        """Check whether the call has ended. Raise `LearnerFailure` if it takes too much memory."""
        with self._supervising():
            if not (ended := self._pipe.poll()):
                self._check_memory()
        return ended

    def result(self) -> Any:
        with self._supervising():
            reply = self._pipe.recv()
        if isinstance(reply, Exception):
            raise reply
        return reply

    def call(self, *request: Any, seconds: float) -> Any:
        """Return the handler's result, or raise `LearnerFailure` after `seconds` of CPU time."""
        self.begin(*request)
        with self._supervising():
            self._wait(seconds)
        return self.result()

    @contextmanager
    def _supervising(self) -> Iterator[None]:
        try:
            yield
        except LearnerFailure:
            self.close()
            raise
        except (EOFError, OSError, psutil.Error):
            self._child.join(1)
            code = self._child.exitcode or 0
            self.close()
            how = signal.strsignal(-code) if code < 0 else f"exit code {code}"
            raise LearnerFailure("crashed", f"its process ended ({how})") from None
