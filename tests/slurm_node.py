"""A real one-node Slurm in network and mount namespaces of its own.

It can reach only its own loopback, and its /etc/slurm is a private mount, so a Slurm that is
already configured on the machine is neither overwritten nor contacted.
"""

import os
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager

CONFIG = """
ClusterName=quintet
SlurmctldHost={host}(127.0.0.1)
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
NodeName={host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=16000
PartitionName=main Nodes={host} Default=YES MaxTime=INFINITE State=UP
"""


@contextmanager
def slurm_node(folder):
    """Yield the words that run a command where this Slurm is."""
    for name in ("etc", "state", "spool"):
        (folder / name).mkdir()
    host = socket.gethostname().partition(".")[0]
    (folder / "etc" / "slurm.conf").write_text(CONFIG.format(host=host, folder=folder))
    (folder / "munge.key").write_bytes(os.urandom(128))
    (folder / "munge.key").chmod(0o600)
    setup = (
        'ip link set lo up && ip addr add 127.0.0.2/8 dev lo && mount --bind "$0" /etc/slurm'
        " && echo ready && exec cat"
    )
    with ExitStack() as stack:

        def start(*command, **options):
            process = stack.enter_context(subprocess.Popen(command, **options))
            stack.callback(process.terminate)
            return process

        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        holder = start("unshare", "--net", "--mount", "sh", "-c", setup, folder / "etc", **pipes)
        assert holder.stdout.readline() == b"ready\n"
        inside = [
            "nsenter",
            "--target",
            str(holder.pid),
            "--net",
            "--mount",
            "--wd=.",
            "env",
            "-u",
            "SLURM_CONF",
        ]
        log = stack.enter_context((folder / "daemons.log").open("w"))
        files = [
            f"--{option}={folder}/munge.{kind}"
            for option, kind in (
                ("key-file", "key"),
                ("socket", "socket"),
                ("pid-file", "pid"),
                ("seed-file", "seed"),
            )
        ]
        start(*inside, "munged", "--foreground", "--force", *files, stderr=log)
        _wait(lambda: (folder / "munge.socket").exists(), folder)
        for daemon in ("slurmctld", "slurmd"):
            start(*inside, daemon, "-D", stdout=log, stderr=log)
        state = [*inside, "sinfo", "--noheader", "--format=%T"]
        _wait(lambda: subprocess.run(state, capture_output=True).stdout.strip() == b"idle", folder)
        stack.callback(subprocess.run, [*inside, "scancel", "--partition=main"])
        yield inside


def _wait(ready, folder):
    deadline = time.monotonic() + 90
    while not ready():
        assert time.monotonic() < deadline, (folder / "daemons.log").read_text()
        time.sleep(0.2)
