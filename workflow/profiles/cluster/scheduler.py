#!/usr/bin/env python3
"""Given a job script, submit it and print its id. Given an id, print the job's state."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

SUBMIT = {
    "pbs": "qsub -V -l select=1:ncpus={threads}:mem={mb}mb -l walltime={hours}:{minutes:02}:00",
    "sge": "qsub -V -cwd -terse -l h_vmem={mb}M -l h_rt={hours}:{minutes:02}:00",
    "lsf": "bsub -n {threads} -M {mb}MB -R rusage[mem={mb}MB] -W {hours}:{minutes:02}",
}
QUERY = {"pbs": "qstat -f", "sge": "qstat -j", "lsf": "bjobs -noheader -o stat"}
ENDED = r"job_state = [CF]|Unknown Job|has finished|do not exist|^(DONE|EXIT)|is not found"


def submit(scheduler: str, script: Path) -> str:
    job = json.loads(re.findall(r"^# properties = (.*)", script.read_text(), re.MULTILINE)[0])
    hours, minutes = divmod(int(job["resources"]["runtime"]), 60)
    command = SUBMIT[scheduler].format(
        threads=job.get("threads", 1), mb=job["resources"]["mem_mb"], hours=hours, minutes=minutes
    )
    flags = shlex.split(os.environ.get("QUINTET_SUBMIT_FLAGS", ""))
    reply = subprocess.check_output([*command.split(), *flags, str(script)], text=True)
    return str(re.findall(r"\d[\w.-]*", reply)[0])


def state(scheduler: str, job: str) -> str:
    """An ended job is called a success: Snakemake then fails it if its outputs are missing.

    Any other reply, as from a scheduler that is briefly down, means the job still runs.
    """
    reply = subprocess.run([*QUERY[scheduler].split(), job], capture_output=True, text=True)
    return "success" if re.search(ENDED, reply.stdout + reply.stderr) else "running"


if __name__ == "__main__":
    name = os.environ.get("QUINTET_SCHEDULER", "")
    if name not in SUBMIT:
        sys.exit(f"Set QUINTET_SCHEDULER to one of: {', '.join(SUBMIT)}.")
    argument = sys.argv[-1]
    print(submit(name, Path(argument)) if argument.endswith(".sh") else state(name, argument))
