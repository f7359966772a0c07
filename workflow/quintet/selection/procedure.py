"""Selection as a study's settings describe it, for one or several combiners."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

from quintet.combiners.stacking import META_LEARNERS, MetaOptions
from quintet.evidence import Evidence
from quintet.selection import paper
from quintet.selection.api import choose
from quintet.selection.choice import Options, Selection
from quintet.selection.registry import SELECTORS


def options_from(settings: Mapping[str, Any], **changes: Any) -> Options:
    given = {
        field.name: settings[field.name] for field in fields(Options) if field.name in settings
    }
    return Options(**given | changes)


def meta_options(settings: Mapping[str, Any]) -> MetaOptions:
    in_weka = tuple(settings.get("weka_meta_learners", ()))
    return MetaOptions(settings["seed"], in_weka, settings.get("weka_jar"))


def for_combiners(
    selector: str,
    combiners: Sequence[str],
    evidence: Evidence,
    options: Options,
    settings: Mapping[str, Any],
) -> dict[str, list[Selection]]:
    """Ranked selections per combiner. Only a composite depends on the combiner."""
    measure = SELECTORS[selector].composite
    stacked = [name for name in combiners if measure and name in META_LEARNERS]
    shortlist = settings["shortlist"] if stacked else 0
    ranked = choose(selector, evidence, replace(options, keep=max(options.keep, shortlist)))
    meta = meta_options(settings)
    return {
        name: paper.restack(measure, ranked[:shortlist], name, evidence, options, meta)
        if name in stacked
        else ranked[: options.keep]
        for name in combiners
    }
