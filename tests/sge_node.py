"""A real one-node Grid Engine, without accounting, in namespaces of its own.

Its cell, spool, host name and /etc/hosts are private, so a Grid Engine that is already
configured on the machine is neither overwritten nor contacted.
"""

import re
import subprocess
from contextlib import contextmanager
from pathlib import Path

from namespace import namespace, wait_until

SHARE = Path("/usr/share/gridengine")
SETUP = (
    'hostname node && mount --bind "$1/hosts" /etc/hosts && mount -t tmpfs none /run'
    ' && mount --bind "$1/cell" /var/lib/gridengine/default'
    ' && mount --bind "$1/spool" /var/spool/gridengine'
    f' && mount --bind "$1/configuration" {SHARE}/default-configuration'
)
CLUSTER = {
    "min_uid": 0,
    "min_gid": 0,
    "mailer": "/bin/true",
    "load_report_time": "00:00:02",
    "reporting_params": "accounting=false reporting=false",
}
SCHEDULER = {"schedule_interval": "0:0:1", "schedd_job_info": "true"}
QUEUE = {"qname": "main", "hostlist": "node", "slots": 2, "load_thresholds": "NONE"}
QUEUE["pe_list"] = "smp"
PARALLEL = """pe_name smp\nslots 2\nuser_lists NONE\nxuser_lists NONE\nstart_proc_args NONE
stop_proc_args NONE\nallocation_rule $pe_slots\ncontrol_slaves FALSE\njob_is_first_task TRUE
urgency_slots min\naccounting_summary FALSE\nqsort_args NONE
"""


def edited(text, settings):
    for key, value in settings.items():
        text = re.sub(rf"(?m)^{key}\s.*", f"{key} {value}", text)
    return text


@contextmanager
def sge_node(folder):
    """Yield the words that run a command where this Grid Engine is."""
    for name in ("cell/common", "spool/spooldb", "spool/qmaster/job_scripts", "spool/execd"):
        (folder / name).mkdir(parents=True)
    files = {
        "parallel": PARALLEL,
        "hosts": "127.0.0.1 node localhost\n",
        "configuration": edited((SHARE / "default-configuration").read_text(), CLUSTER),
        "cell/common/act_qmaster": "node\n",
        "cell/common/bootstrap": edited(
            (SHARE / "default-bootstrap").read_text(), {"admin_user": "none"}
        ),
    }
    for name, text in files.items():
        (folder / name).write_text(text)
    cell = ["env", "SGE_ROOT=/var/lib/gridengine", "SGE_CELL=default"]
    log = folder / "daemons.log"
    with namespace(SETUP, folder) as (enter, start), log.open("w") as output:
        inside = [*enter, *cell]

        def run(*command, check=True):
            done = subprocess.run([*inside, *command], capture_output=True, text=True)
            assert not (check and done.returncode), done.stdout + done.stderr
            return done.stdout

        def configure(show, change, settings):
            (folder / "settings").write_text(edited(run("qconf", show), settings))
            run("qconf", change, folder / "settings")

        spool = "/var/spool/gridengine/spooldb"
        run(SHARE / "scripts" / "init_cluster", "/var/lib/gridengine", "default", spool, "root")
        start(*cell, "SGE_ND=1", "sge_qmaster", stdout=output, stderr=output)
        wait_until(lambda: "node" in run("qconf", "-sh", check=False), log)
        run("qconf", "-as", "node")
        configure("-ssconf", "-Msconf", SCHEDULER)
        run("qconf", "-Ap", folder / "parallel")
        configure("-sq", "-Aq", QUEUE)
        start(*cell, "SGE_ND=1", "sge_execd", stdout=output, stderr=output)
        wait_until(lambda: "lx-" in run("qhost"), log)
        try:
            yield inside
        finally:
            run("qdel", "-u", "*", check=False)
            wait_until(lambda: not run("qstat"), log)
