"""Turn a chosen ensemble into a model, in the same way for a fit, the estimator and a study."""

from quintet import versions
from quintet.data.checks.screening import TableFindings
from quintet.data.dataset import Dataset
from quintet.data.summary import TableSummary
from quintet.model.card import Card, LatencyRecord, Performance, Recipe
from quintet.model.compiling.served import TimedEnsemble
from quintet.model.copies import holds_rows
from quintet.model.model import Model
from quintet.model.reference import learn_reference
from quintet.model.sketch import coincidence, sketch
from quintet.model.weka import WekaModel
from quintet.settings import Settings


def build_model(
    timed: TimedEnsemble,
    dataset: Dataset,
    findings: TableFindings,
    recipe: Recipe,
    performance: Performance,
    settings: Settings,
) -> Model:
    """Make a model with its card, of an ensemble that was fitted on the anonymised `dataset`."""
    classifier, members, compiled = timed.classifier, timed.classifier.members, timed.compiled
    in_weka = any(isinstance(member.model, WekaModel) for member in members.values())
    copies = recipe.race.copied_rows if recipe.race else 0
    card = Card(
        **dict(recipe),
        **dict(performance),
        target=str(dataset.target.name),
        classes=[dataset.classes[code] for code in classifier.labels.argsort()],
        rows=len(dataset.target),
        data_sha256=findings.sha256 if isinstance(findings, TableSummary) else "",
        metric=settings.metric,
        seed=settings.seed,
        group=getattr(dataset.group, "name", None),
        group_guessed=dataset.group is not None and dataset.group is dataset.likely_group,
        time=getattr(dataset.time, "name", None),
        weight=getattr(dataset.weight, "name", None),
        table_schema=timed.reader.schema,
        profile=timed.reader.profile,
        reference=learn_reference(dataset, (compiled or classifier).answer, copies),
        sketch=sketch(dataset.features),
        coincidence=0 if copies else coincidence(dataset.features, dataset.group),
        identifiers=findings.identifiers,
        giveaways=list(findings.giveaways),
        copies_rows=[timed.names[i] for i, member in members.items() if holds_rows(member.model)],
        latency=LatencyRecord(**timed.latency._asdict()),
        onnx=timed.onnx,
        needs_weka=in_weka or classifier.ensemble.combiner in settings.weka_meta_learners,
        weka_jar=settings.weka_jar,
        versions=versions.packages(),
    )
    return Model(card, compiled.graph if compiled else None, classifier)
