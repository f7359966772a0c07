"""Let the pickles of earlier formats find their classes, which a pickle names by module."""

import sys
from functools import partial
from importlib import import_module
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

from quintet.format_version import FORMAT

_STAND_INS = "quintet.migrations.stand_ins"
_MOVED_MODULES = {
    "quintet.analysis.diagnosis": "quintet.ensemble.labelled_predictions",
    "quintet.automl.latest": "quintet.automl.latest_rows",
    "quintet.automl.trials": "quintet.automl.trial",
    "quintet.combiners.own": "quintet.ensemble.combiners.plugin_rule",
    "quintet.combiners.weka_meta": "quintet.ensemble.combiners.weka_meta",
    "quintet.data.columns.reader": _STAND_INS,
    "quintet.data.columns.record": _STAND_INS,
    "quintet.ensemble.combiners.plugins": "quintet.ensemble.combiners.plugin_rule",
    "quintet.ensemble.diagnosis": "quintet.ensemble.labelled_predictions",
    "quintet.estimator": "quintet.automl.selector",
    "quintet.learners.modern.arithmetic": "quintet.learners.modern.crosses",
    "quintet.learners.modern.scaling": "quintet.learners.modern.scaler",
    "quintet.learners.spec": "quintet.learners.learner",
    "quintet.model.saved": _STAND_INS,
    "quintet.model.serving.runtime": _STAND_INS,
    "quintet.own": "quintet.plugin",
    "quintet.plugins": "quintet.plugin",
    "quintet.racing_estimator": "quintet.automl.classifier",
    "quintet.selection.choice": "quintet.ensemble.selectors.choice",
    "quintet.serving.runtime": _STAND_INS,
}
_RENAMED_CLASSES = {
    "Arithmetic": "quintet.learners.modern.crosses:FeatureCrosses",
    "Diagnosis": "quintet.ensemble.labelled_predictions:LabelledPredictions",
    "Latest": "quintet.automl.latest_rows:LatestRowsTrial",
    "Own": "quintet.plugin:Plugin",
    "OwnRule": "quintet.ensemble.combiners.plugin_rule:PluginRule",
    "Slants": "quintet.learners.modern.discriminants:DiscriminantFeatures",
    "Supplied": "quintet.learners.learner:SuppliedLearner",
    "Tested": "quintet.automl.trial:HeldOutTargets",
}
_GONE_PACKAGES = ("quintet.analysis", "quintet.combiners", "quintet.selection", "quintet.serving")


def resolve_moved_class(module: str, name: str) -> Any:
    """Find a class in the module that it has moved to, under the name that it has today."""
    if not name[:1].isupper():
        raise AttributeError(name)
    return resolve_name(_RENAMED_CLASSES.get(name, f"{module}:{name}"))


def register_moved_modules() -> None:
    """Put a module in place of each that has moved. It imports its classes on demand."""
    for name in (*_GONE_PACKAGES, *_MOVED_MODULES):
        sys.modules[name] = module = ModuleType(name)
        if name in _MOVED_MODULES:
            vars(module)["__getattr__"] = partial(resolve_moved_class, _MOVED_MODULES[name])


def restore(instance: Any, state: dict[str, Any]) -> None:
    """Set the state of an unpickled object, and bring it up to date unless it says that it is."""
    vars(instance).update(state)
    if vars(instance).pop("format", None) != FORMAT:
        import_module(_STAND_INS).upgrade(instance)


def extract_ensemble(pipeline: Any) -> Any:
    """Take from the content of a `model.pkl` the part that answers a typed table."""
    if hasattr(pipeline["ensemble"], "answer"):
        return pipeline["ensemble"]
    return import_module(_STAND_INS).ScikitEnsemble(pipeline)
