"""Runs Python commands in forks of a process that has done their imports.

A small study spends most of its time on those. The first socket's forks have the libraries, and
import Quintet from wherever their path says. The second's have this checkout's Quintet as well.
The tests of signals, real schedulers and the tutorial start cold, and so check the imports.
"""

import gc
import importlib
import json
import os
import pkgutil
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
    smart_open nbformat snakemake.report.html_reporter snakemake.storage narwhals.stable.v2
    onnx onnxruntime skl2onnx lightgbm baycomp statsmodels.stats.multitest
"""
PROGRAMS = ("quintet.cli", "quintet.pipeline.forking")  # `runpy` wants these not yet imported


def load_libraries():
    for name in LIBRARIES.split():
        importlib.import_module(name)
    sys.modules["numba"].njit(lambda: 0)()  # sets up the compiler
    frame = sys.modules["pandas"].DataFrame({"x": [0.0, 1.0]})
    sys.modules["sklearn.impute"].SimpleImputer().fit_transform(frame)  # imports more on first use


def load_quintet():
    import quintet

    for module in pkgutil.walk_packages(quintet.__path__, "quintet."):
        if module.name not in PROGRAMS and not module.name.startswith("quintet.migrations."):
            importlib.import_module(module.name)
    sys.modules["snakemake.cli"].get_argument_parser()  # finds the plugins, Quintet's among them
    quintet.settings.Settings.checked({})  # builds the validator
    for selector in ("comp_cod", "df"):  # loads the kernels
        quintet.select([[0, 1, 1], [1, 1, 0], [0, 0, 1]], [0, 1, 0], selector, 2)


def is_called(*listeners):
    """Waits for a client, or for the standard input to be closed."""
    return sys.stdin not in select.select([*listeners, sys.stdin], [], [])[0]


def next_request(listener):
    """Returns only in a fork. The server ends when its standard input is closed."""
    gc.freeze()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while is_called(listener):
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
        sys.argv, sys.path = rest, [request["folder"]] * (not request["safe"]) + request["path"]
        runpy.run_module(rest[0], run_name="__main__", alter_sys=True)
    else:
        sys.argv, sys.path = request["words"], [str(Path(first).parent), *request["path"]]
        runpy.run_path(first, run_name="__main__")


if __name__ == "__main__":
    plain, full = (socket.socket(fileno=int(number)) for number in sys.argv[1:])
    if is_called(plain, full):
        gc.set_threshold(50_000)
        load_libraries()
        listener, other = (plain, full) if os.fork() else (full, plain)
        other.close()
        if listener is full:
            load_quintet()
        serve(next_request(listener))
