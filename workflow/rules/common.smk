import re
from dataclasses import asdict

from snakemake.exceptions import WorkflowError

from quintet import store
from quintet.data.fetch import in_folder
from quintet.errors import QuintetError, Skipped
from quintet.study import resources as needs
from quintet.study.fingerprint import fingerprint
from quintet.study.settings import resolve

try:
    STUDY = resolve(config)
except QuintetError as error:
    sys.exit(f"Error: {error}")

config.update(STUDY.config)  # scripts see the defaults too
SETTINGS, AT = STUDY.config, STUDY.layout
ENV = "../../envs/quintet.yaml"
LIMITS = ("seed", "time_limit", "memory_limit_mb", "weka_jar")


wildcard_constraints:
    dataset=r"[^/]+",
    pool=r"[^/]+",
    part="test|nested|resubstitution",
    batch=r"\d+-\d+",


def fixed(amount):
    """A resource that does not depend on the data, but still grows on retry."""
    return lambda wildcards, attempt: needs.grown(amount, attempt)


def sized(estimate):
    """A resource that is `estimate(description of the data set, wildcards)`."""

    def resource(wildcards, input, attempt):
        try:
            about = store.read_json(input.about) if Path(input.about).exists() else {}
        except QuintetError:  # the job itself reports or skips it
            about = {}
        return needs.grown(estimate(about, wildcards), attempt)

    return resource


def watched_files(wildcards):
    """Files whose edits must be noticed. A checksum in the sheet already pins a mirror's copy."""
    source = STUDY.datasets[wildcards.dataset].source
    if source.kind == "file" and Path(source.source).is_file():
        paths = [source.source]
    else:
        paths = [] if source.sha256 else in_folder(SETTINGS["mirror"], source.name)
    return [str(path) for path in paths]


def pool_learners(wildcards):
    return [asdict(learner) for learner in STUDY.pools[wildcards.pool].learners]


def training_minutes(about, wildcards):
    fits = len(STUDY.batches[wildcards.batch]) * len(STUDY.pools[wildcards.pool].learners)
    repeats = SETTINGS["inner_folds"] if wildcards.part == "nested" else 1
    return needs.training_minutes(about, fits * repeats, SETTINGS["time_limit"])
