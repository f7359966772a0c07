"""Record the study's settings, versions and checksums."""

from typing import Any

from quintet import store
from quintet.audit.record import record
from quintet.job import run


def main(job: Any) -> None:
    files = [*job.input, *job.params.intermediates]
    store.write_json(job.output[0], record(job.params.settings, job.params.plan, files))


run(main, globals())
