"""Record the study's settings, versions and checksums."""

from typing import Any

from quintet import store
from quintet.audit.record import record
from quintet.job import run


def main(job: Any) -> None:
    settings = job.params.places | job.params.settings
    store.write_json(job.output[0], record(settings, job.params.plan, job.input))


run(main, globals())
