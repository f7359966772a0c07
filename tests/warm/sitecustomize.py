"""Hands Quintet, Snakemake and its jobs to `server.py`, if the environment names its socket."""

import json
import os
import socket
import sys
from pathlib import Path

address, words = os.environ.get("QUINTET_TEST_WARM"), [w for w in sys.orig_argv[1:] if w != "-P"]
module = words[:2] in (["-m", m] for m in ("snakemake", "quintet.cli", "quintet.pipeline.forking"))
if address and words and (module or ".snakemake/scripts/" in words[0]):
    request = {"words": words, "folder": str(Path.cwd()), "env": dict(os.environ), "path": sys.path}
    request["safe"] = sys.flags.safe_path
    with socket.socket(socket.AF_UNIX) as server:
        server.connect(address)
        socket.send_fds(server, [b"\n"], [0, 1, 2])
        server.sendall(json.dumps(request).encode() + b"\n")
        os._exit(server.recv(1)[0])
