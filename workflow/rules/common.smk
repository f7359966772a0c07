import shlex
from dataclasses import asdict

from quintet import store
from quintet.errors import QuintetError
from quintet.home import HOME, IN_CHECKOUT, LIBRARY
from quintet.study import outputs
from quintet.study.fingerprint import fingerprint
from quintet.study.hooks import Run, lift_default_rate_limit
from quintet.study.progress import quieten
from quintet.study.settings import resolve

try:
    STUDY = resolve(config)
except QuintetError as error:
    sys.exit(f"Error: {error}")

config.update(STUDY.config)  # scripts see the defaults too
SETTINGS, AT = STUDY.config, STUDY.layout
ENV = "../../envs/quintet.yaml"
DATASETS = list(STUDY.datasets)
POOLS = {STUDY.coverage_pool.name: STUDY.coverage_pool, **STUDY.pools}

# Each rule is given only the settings it uses, so that changing one reruns no more than it must.
LIMITS = ("seed", "time_limit", "memory_limit_mb", "weka_jar")
EVALUATING = ("metric", "seed", "weka_meta_learners", "weka_jar", "cost_time", "cost_members")
SELECTING = (
    *EVALUATING,
    *("size", "alpha", "k", "first_combinations", "shortlist", "search_budget"),
    *("wad_weight", "greedy_rounds", "budget", "frugal_tolerance"),
)

if IN_CHECKOUT and not AS_MODULE:
    # Jobs in a conda environment, or of a checkout that was never installed, need the library.
    library = shlex.quote(str(LIBRARY.parent)).replace("{", "{{").replace("}", "}}")
    shell.prefix(
        f"set -euo pipefail; export PYTHONPATH={library}${{{{PYTHONPATH:+:$PYTHONPATH}}}}; "
    )


wildcard_constraints:
    dataset=r"[^/]+",
    pool=r"[^/]+",
    part="test|nested|resubstitution",
    batch=r"\d+-\d+",
    parameter=r"[a-z_]+",


def pool_learners(wildcards):
    return [asdict(learner) for learner in POOLS[wildcards.pool].learners]
