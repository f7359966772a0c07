"""A real one-node Slurm in network and mount namespaces of its own.

It can reach only its own loopback, and its /etc/slurm is a private mount, so a Slurm that is
already configured on the machine is neither overwritten nor contacted.
"""

import os
import socket
import subprocess
from contextlib import contextmanager

from namespace import namespace, wait_until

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
    log = folder / "daemons.log"
    setup = 'mount --bind "$1" /etc/slurm'
    with namespace(setup, folder / "etc") as (enter, start), log.open("w") as output:
        unset = ["env", "-u", "SLURM_CONF"]
        inside = [*enter, *unset]
        kinds = {"key-file": "key", "socket": "socket", "pid-file": "pid", "seed-file": "seed"}
        files = [f"--{option}={folder}/munge.{kind}" for option, kind in kinds.items()]
        start("munged", "--foreground", "--force", *files, stderr=output)
        wait_until((folder / "munge.socket").exists, log)
        for daemon in ("slurmctld", "slurmd"):
            start(*unset, daemon, "-D", stdout=output, stderr=output)
        state = [*inside, "sinfo", "--noheader", "--format=%T"]
        wait_until(lambda: subprocess.run(state, capture_output=True).stdout == b"idle\n", log)
        try:
            yield inside
        finally:
            subprocess.run([*inside, "scancel", "--partition=main"])
