"""How PBS, SGE and LSF are asked to run, describe and cancel a job, and what their replies mean."""

import getpass
import math
import os
import re
import shlex
import subprocess
import sys
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

REPLY_SECONDS = 120


class State(Enum):
    ACTIVE = "is waiting or running"
    HELD = "is held"
    UNKNOWN = "is in an unknown state"
    ERROR = "is in an error state"
    FAILED = "was killed or never started"
    ENDED = "ended without running to its last line"


@dataclass(frozen=True)
class Dialect:
    """`ids` and `states` hold regular expressions, and the first that matches decides."""

    submission: str
    ids: tuple[str, ...]
    queries: tuple[str, ...]
    states: tuple[tuple[str, State], ...]
    cancellation: str
    threaded: str = ""  # further flags for a job of several threads, which need one host

    def submit(self, script: Path, log: Path, threads: int, mb: int, runtime: int) -> str:
        """The new job's id. Sites print banners around it, with numbers of their own."""
        hours, minutes = divmod(runtime, 60)
        needs = {"threads": threads, "mb": mb, "slot_mb": math.ceil(mb / threads)}
        command = f"{self.submission} {self.threaded if threads > 1 else ''}"
        environment = os.environ.get("QUINTET_SGE_PE", "smp")
        words = command.format(
            log=log, hours=hours, minutes=minutes, environment=environment, **needs
        ).split()
        flags = shlex.split(os.environ.get("QUINTET_SUBMIT_FLAGS", ""))
        try:
            done = subprocess.run(
                [*words, *flags, str(script)], stdout=subprocess.PIPE, text=True, errors="replace"
            )
        except OSError as error:
            sys.exit(f"Error: {words[0]}: {error.strerror}. Check QUINTET_SCHEDULER and PATH.")
        for pattern in self.ids:
            if not done.returncode and (ids := re.findall(pattern, done.stdout, re.MULTILINE)):
                return str(ids[-1])
        said = " ".join(done.stdout.split())[-200:] or f"exit status {done.returncode}"
        sys.exit(f"Error: {words[0]} gave no job id ({said}). Check QUINTET_SUBMIT_FLAGS.")

    def state(self, job: str) -> tuple[State, str]:
        """The job's state, and the scheduler's own words for it."""
        commands = (query.format(job=job, user=getpass.getuser()) for query in self.queries)
        reply = "\n".join(_reply(command.split()) for command in commands)
        for pattern, state in self.states:
            if found := re.search(pattern.format(job=re.escape(job)), reply, re.MULTILINE):
                why = re.search(r"^\s*(error reason|comment =).*", reply, re.MULTILINE) or found
                return state, " ".join(why[0].split())
        return State.UNKNOWN, " ".join(reply.split())[-200:] or "no reply"

    def cancel(self, jobs: list[str]) -> None:
        _reply([self.cancellation, *jobs])


def _reply(command: list[str]) -> str:
    try:
        done = subprocess.run(
            command, capture_output=True, text=True, errors="replace", timeout=REPLY_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    return f"{done.stdout}\n{done.stderr}"


_SGE_ROW = r"^ *{job} +\S+ +\S+ +\S+ +"  # id, priority, name and user; the state comes next

DIALECTS = {
    "pbs": Dialect(
        "qsub -V -S /bin/sh -j oe -o {log} -l select=1:ncpus={threads}:mem={mb}mb"
        " -l walltime={hours}:{minutes:02}:00",
        (r"^\s*(\d+\.[A-Za-z][\w.-]*)\s*$", r"^\s*(\d+(?:\.[\w.-]+)?)\s*$"),
        ("qstat -f {job}",),
        (
            (r"^\s*job_state = H", State.HELD),
            (r"^\s*job_state = [BEMQRSTUW]", State.ACTIVE),
            (r"^\s*[Ee]xit_status = -?[1-9]\d*", State.FAILED),
            (r"^\s*job_state = [CFX]|Unknown Job.*|Job has finished", State.ENDED),
        ),
        "qdel",
    ),
    "sge": Dialect(
        "qsub -V -cwd -terse -S /bin/sh -j y -o {log} -l h_vmem={slot_mb}M"
        " -l h_rt={hours}:{minutes:02}:00",
        (r"^Your job (\d+) ", r"^\s*(\d+)\s*$"),
        ("qstat -u {user}", "qstat -j {job}"),  # in this order, an error comes with its reason
        (
            (_SGE_ROW + r"E\w*", State.ERROR),
            (_SGE_ROW + r"hR?qw", State.HELD),
            (_SGE_ROW + r"d\w+", State.UNKNOWN),  # deleted, but its host does not answer
            (_SGE_ROW + r"[hqwrtsRST]+ ", State.ACTIVE),
            (r"^error reason", State.ERROR),
            (r"^job_number:", State.ACTIVE),
            (r"^Following jobs do not exist", State.ENDED),
        ),
        "qdel",
        "-pe {environment} {threads}",
    ),
    "lsf": Dialect(
        "bsub -o {log} -n {threads} -M {mb}MB -R rusage[mem={mb}MB] -W {hours}:{minutes:02}",
        (r"Job <(\d+)> is submitted",),
        ("bjobs -noheader -o stat {job}",),
        (
            (r"^(PEND|PROV|WAIT|RUN|SSUSP)\s*$", State.ACTIVE),
            (r"^(PSUSP|USUSP)\s*$", State.HELD),
            (r"^(EXIT|ZOMBI)\s*$", State.FAILED),
            (r"^DONE\s*$|Job <{job}> is not found", State.ENDED),
        ),
        "bkill",
        "-R span[hosts=1]",
    ),
}


def chosen() -> str:
    name = os.environ.get("QUINTET_SCHEDULER", "")
    if name not in DIALECTS:
        sys.exit(f"Set QUINTET_SCHEDULER to one of: {', '.join(DIALECTS)}.")
    return name
