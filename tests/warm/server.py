"""Runs Python commands in forks of a process that has imported the large libraries.

A small study spends most of its time importing them. Quintet itself is
imported afresh in each fork. The tests of signals, schedulers and installing start cold.
"""

import gc
import importlib
import json
import os
import runpy
import select
import signal
import socket
import sys
from pathlib import Path

LIBRARIES = """
    snakemake.cli snakemake.api snakemake.workflow snakemake.script jinja2 jsonschema psutil bs4
    pydantic
    pandas pyarrow.parquet pyarrow.compute pyarrow.csv numba scipy.stats scikit_posthocs
    sklearn.ensemble sklearn.compose sklearn.impute sklearn.naive_bayes sklearn.neural_network
    matplotlib.figure matplotlib.backends.backend_agg matplotlib.backends.backend_pdf
"""


def next_request(listener):
    """Returns only in a fork. The server ends when its standard input is closed."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        client = listener.accept()[0]
        if not os.fork():
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            return client
        client.close()
    sys.exit()


def serve(client):
    streams = socket.recv_fds(client, 1, 3)[1]
    request = json.loads(client.makefile().readline())
    if child := os.fork():
        client.send(bytes([os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) % 256]))
        os._exit(0)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(request["folder"])
    os.environ.clear()
    os.environ.update(request["env"])
    first, *rest = request["words"]
    if first == "-m":
        sys.argv, sys.path = rest, [request["folder"]] * (rest[0] == "snakemake") + request["path"]
        runpy.run_module(rest[0], run_name="__main__", alter_sys=True)
    else:
        sys.argv, sys.path = request["words"], [str(Path(first).parent), *request["path"]]
        runpy.run_path(first, run_name="__main__")


if __name__ == "__main__":
    for name in LIBRARIES.split():
        importlib.import_module(name)
    sys.modules["numba"].njit(lambda: 0)()  # sets up the compiler
    gc.freeze()
    serve(next_request(socket.socket(fileno=int(sys.argv[1]))))
