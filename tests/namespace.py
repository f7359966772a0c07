"""Network and mount namespaces in which a test runs a real scheduler, on loopback alone."""

import subprocess
import time
from contextlib import ExitStack, contextmanager

LOOPBACK = "ip link set lo up && ip addr add 127.0.0.2/8 dev lo"


@contextmanager
def namespace(setup, *arguments):
    """Run the shell command `setup` in new namespaces.

    Yield the words that run a command there, and a function that starts a daemon there.
    """
    kinds = ["--net", "--mount", "--uts"]
    script = f"{LOOPBACK} && {setup} && echo ready && exec cat"
    with ExitStack() as stack:

        def start(*command, **options):
            process = stack.enter_context(subprocess.Popen(command, **options))
            stack.callback(process.terminate)
            return process

        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        holder = start("unshare", *kinds, "sh", "-c", script, "sh", *arguments, **pipes)
        assert holder.stdout.readline() == b"ready\n"
        inside = ["nsenter", "--target", str(holder.pid), *kinds, "--wd=."]
        yield inside, lambda *command, **options: start(*inside, *command, **options)


def wait_until(ready, log=None):
    deadline = time.monotonic() + 120
    while not ready():
        assert time.monotonic() < deadline, log and log.read_text()
        time.sleep(0.2)
