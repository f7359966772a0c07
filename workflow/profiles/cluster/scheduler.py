#!/usr/bin/env python3
"""Given a job script, submit it and print its id. Given an id, print the job's state.

A job is a success only if it wrote the exit status 0 itself. Schedulers forget ended jobs, and
report 0 for one whose login shell never reached the script.
"""

import argparse
import json
import os
import re
import shlex
import sys
import time
import uuid
from pathlib import Path

import watcher
from dialects import DIALECTS, State, chosen
from tickets import FOLDER, Ticket

STUCK_MINUTES = 60
# SGE limits address space, of which allocators and thread pools reserve much that they never use.
FRUGAL = "MALLOC_ARENA_MAX=1 ARROW_DEFAULT_MEMORY_POOL=system OPENBLAS_NUM_THREADS=1"


def wrapped(script: str, exit_file: Path) -> str:
    """The script, made to record its exit status. Directives in its first comments stay first."""
    header, body = re.findall(r"\A((?:[ \t]*(?:#.*)?\n)*)((?s:.*))", script)[0]
    return (
        f"{header}(\nexport {FRUGAL}\n{body}\n)\nstatus=$?\n"
        f"echo $status > {shlex.quote(str(exit_file.resolve()))}\nexit $status\n"
    )


def submit(scheduler: str, script: Path) -> str:
    text = script.read_text()
    job = json.loads(re.findall(r"^# properties = (.*)", text, re.MULTILINE)[0])
    rule = re.sub(r"\W", "_", job.get("rule", "group"), flags=re.ASCII)
    latency = re.search(r"--latency-wait (\d+)", text)
    ticket = Ticket("", f"{rule}-{uuid.uuid4().hex[:12]}", script.parent.name)
    ticket.latency = int(latency[1]) if latency else 0
    FOLDER.mkdir(parents=True, exist_ok=True)
    ticket.script.write_text(wrapped(text, ticket.exit_file))
    ticket.script.chmod(script.stat().st_mode)
    needs = job.get("threads", 1), job["resources"]["mem_mb"], int(job["resources"]["runtime"])
    ticket.job = DIALECTS[scheduler].submit(ticket.script, ticket.log, *needs)
    ticket.save()
    return ticket.job


def stuck_minutes() -> float:
    try:
        return float(os.environ.get("QUINTET_STUCK_MINUTES", STUCK_MINUTES))
    except ValueError:
        sys.exit("Set QUINTET_STUCK_MINUTES to a number of minutes, or unset it.")


def verdict(ticket: Ticket, failure: str | None) -> str:
    ticket.close()
    if failure:
        see = f" See {ticket.log}." if ticket.log.exists() else ""
        print(f"\nJob {ticket.job} {failure}.{see}", file=sys.stderr)
    return "failed" if failure else "success"


def state(scheduler: str, job: str) -> str:
    """Snakemake's word for the job: running, success or failed."""
    dialect, ticket = DIALECTS[scheduler], Ticket.of(job)
    if ticket.exit_status() is None:
        found, words = dialect.state(job)
    if (status := ticket.exit_status()) is not None:  # it may have ended while we asked
        return verdict(ticket, f"ended with exit status {status}" if status else None)
    news = f"{found.value} ({words})"
    changed = found.name != ticket.state
    if changed:
        ticket.state, ticket.since = found.name, time.time()
        ticket.save()
    waited = time.time() - ticket.since
    stuck = found in (State.HELD, State.UNKNOWN)
    if found is State.ERROR or (stuck and waited >= 60 * stuck_minutes()):
        dialect.cancel([job])
        return verdict(ticket, f"{news}, and was cancelled")
    if found is State.FAILED or (found is State.ENDED and waited >= ticket.latency):
        return verdict(ticket, news)
    if stuck and changed:
        then = f"It is cancelled if that lasts {stuck_minutes():g} minutes."
        print(f"\nJob {job} {news}. {then}", file=sys.stderr)
    return "running"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--owner", type=int, help="cancel the job when this process ends")
    parser.add_argument("job", help="a job script or an id")
    arguments = parser.parse_args()
    scheduler, job = chosen(), arguments.job
    if arguments.owner:
        watcher.start_once(arguments.owner, Path(job).parent)
    is_script = arguments.owner or job.endswith(".sh")
    print(submit(scheduler, Path(job)) if is_script else state(scheduler, job))


if __name__ == "__main__":
    main()
