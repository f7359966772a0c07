"""Check that a pool's learners can be built, and record them."""

from dataclasses import asdict
from typing import Any

from quintet import store
from quintet.learners.check import check_pool
from quintet.learners.learner import learners_from_content
from quintet.pipeline.job import run


def main(job: Any) -> None:
    learners = learners_from_content(job.params.pool, job.params.places)
    check_pool(f"pool '{job.wildcards.pool}'", learners, job.config["weka_jar"])
    store.write_json(job.output[0], job.params.pool | {"learners": list(map(asdict, learners))})


run(main, globals())
