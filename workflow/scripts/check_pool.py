"""Check that a pool's learners can be built, and record them."""

from typing import Any

from quintet import store
from quintet.job import run
from quintet.learners.check import check_pool
from quintet.learners.spec import Learner


def main(job: Any) -> None:
    learners = [Learner(**fields) for fields in job.params.learners]
    check_pool(f"pool '{job.wildcards.pool}'", learners, job.config["weka_jar"])
    store.write_json(job.output[0], {"learners": job.params.learners, "code": job.params.own_code})


run(main, globals())
