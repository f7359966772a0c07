# Memory and run time of jobs, as functions for `resources:`.

from quintet import store
from quintet.errors import QuintetError
from quintet.study import resources as needs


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


def training_minutes(about, wildcards):
    fits = len(STUDY.batches[wildcards.batch]) * len(STUDY.pools[wildcards.pool].learners)
    repeats = SETTINGS["inner_folds"] if wildcards.part == "nested" else 1
    return needs.training_minutes(about, fits * repeats, SETTINGS["time_limit"])


def training_mb(about, wildcards):
    return needs.training_mb(about, STUDY.learners, SETTINGS["memory_limit_mb"])


def analysis_mb(about, wildcards):
    return needs.analysis_mb(about, STUDY.learners)


def analysis_minutes(about, wildcards):
    ensembles = SETTINGS["folds"] * len(SETTINGS["selectors"]) * len(SETTINGS["combiners"])
    return needs.analysis_minutes(about, ensembles)
