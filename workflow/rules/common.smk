import os
import shlex
from dataclasses import asdict

from quintet import store
from quintet.errors import QuintetError
from quintet.home import HOME, IN_CHECKOUT, LIBRARY
from quintet.pipeline.provenance import digest
from quintet.report import outputs
from quintet.pipeline.fingerprint import fingerprint as fingerprint_now
from quintet.pipeline.hooks import let_jobs_import_library
from quintet.pipeline.invocation import Invocation
from quintet.pipeline.steps import WILDCARDS
from quintet.pipeline.config import LOCATION_KEYS, resolve
from quintet.pipeline.supervisor import Supervisor
from quintet.settings import RULE_KEYS

if workflow.storage_settings.default_storage_provider:
    sys.exit(
        "Error: --default-storage-provider cannot be used, since each job keeps a record beside "
        "its files. Set `results` to a folder that all nodes share, and copy it when the run ends."
    )

try:
    STUDY = resolve(config)
except QuintetError as error:
    sys.exit(f"Error: {error}")

config.update(STUDY.config)  # scripts see the defaults too
SETTINGS, LAYOUT = STUDY.settings, STUDY.layout
SUPERVISOR = Supervisor(Invocation(workflow, rules), STUDY, AS_MODULE)
ENV = "../../envs/quintet.yaml"
DATASETS = list(STUDY.datasets)
POOLS = {STUDY.coverage_pool.name: STUDY.coverage_pool, **STUDY.pools}

# Each rule is given only the settings it uses, so that changing one reruns no more than it must.
# All params and inputs go into a job's record, except the param `places` and the input `after`.
LIMITS = ("seed", "time_limit", "memory_limit_mb", "weka_jar")
EVALUATING = (
    *("metric", "positive", "fit_threshold", "seed"),
    *("weka_meta_learners", "weka_jar", "cost_time", "cost_members"),
)
CHOOSING = ("seed", "positive", "fit_threshold", "max_members", "prefer", "latency_ms", "monotone")
SELECTING = (
    *EVALUATING,
    *("size", "alpha", "sorted_shortlist", "first_combinations", "shortlist"),
    "search_budget",
    *("wad_weight", "greedy_rounds", "budget", "frugal_tolerance", "metric_shortlist"),
)

if not AS_MODULE:
    # Ctrl-C is for the main process, which ends the jobs.
    prefix = "set -euo pipefail; trap '' INT; "
    if IN_CHECKOUT:
        # Jobs in a conda environment, or of a checkout that was never installed, need the library.
        prefix += (
            f"export PYTHONPATH={shlex.quote(str(LIBRARY.parent))}${{PYTHONPATH:+:$PYTHONPATH}}; "
        )
    shell.prefix(prefix.replace("{", "{{").replace("}", "}}"))
elif IN_CHECKOUT:  # the prefix is the outer workflow's to set
    let_jobs_import_library()


wildcard_constraints:
    **WILDCARDS,


def reads(rule, **files):
    """A rule's inputs, marked so that its jobs run when their records say so, and only then."""
    return unpack(SUPERVISOR.inputs(rule, files))


def fingerprint(script):
    """Worked out only for the rules that a run needs."""
    return lambda wildcards: fingerprint_now(script)


def pool_content(wildcards):
    return POOLS[wildcards.pool].content


def pool_folders(wildcards):
    return POOLS[wildcards.pool].folders


def fit_pools(wildcards):
    return [pool.content for pool in STUDY.fit_pools]


def fit_folders(wildcards):
    return [pool.folders for pool in STUDY.fit_pools]


def checksums(pattern):
    """Of the workflow's own files that a job reads."""
    return {path.name: digest(path) for path in sorted(HOME.glob(pattern))}
