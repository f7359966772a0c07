"""Check that the files of `quintet fit` are as it left them, and repeat its choice."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from quintet import store
from quintet.automl.fit import for_blending
from quintet.automl.race import evidence_from
from quintet.data.positive import positive_class
from quintet.data.splits.roles import Splits
from quintet.ensemble.procedure import make_ensemble
from quintet.learners.predictions import PredictionFile
from quintet.model.flag import outdated_note
from quintet.model.folder import CARD
from quintet.pipeline.provenance import Provenance, digest
from quintet.plugins import is_path
from quintet.settings import Settings

_ROUNDING = 1e-3  # of a weight: predictions are stored with single precision


def _chosen_again(folder: Path, settings: Settings) -> dict[str, float]:
    """The members' weights, from the predictions that a fit stored in this folder."""
    splits = Splits.load(folder / "folds.parquet")
    file = PredictionFile(folder / "predictions.parquet")
    status = store.read_csv(folder / "leaderboard.csv").set_index("learner")["status"]
    names = [name for name in file.learners if status.get(name) in ("member", "finalist")]
    given = list(map(file.all_probabilities, names))
    truth = np.concatenate([splits.label[file.rows(fold)] for fold in file.folds])
    positive = positive_class(settings.positive, splits.label, splits.classes)
    evidence = evidence_from(given, truth, len(splits.classes), settings, positive)
    ensemble = make_ensemble(evidence, for_blending(settings)).ensemble
    return {names[i]: weight for i, weight in zip(ensemble.members, ensemble.weights, strict=True)}


def _choice_differs(provenance: Provenance, name: str) -> bool:
    """A choice by measured latency, or by a metric in the user's own code, is not repeated."""
    record = provenance.read(f"fit_model/{name}") or {}
    settings = Settings.of(record["settings"]["settings"])
    by_more = settings.prefer == "fast" or settings.latency_ms or is_path(settings.metric)
    if by_more or "vouched" in record:
        return False
    again = _chosen_again(provenance.results / "datasets" / name / "fit", settings)
    saved = store.read_json(provenance.results / "models" / name / CARD)["weights"]
    return any(abs(again.get(one, 0) - saved.get(one, 0)) > _ROUNDING for one in again | saved)


def _problems(provenance: Provenance, name: str) -> Iterator[str]:
    results = provenance.results
    files: dict[str, str] = {}
    for rule in ("fit_model", "model_page"):
        record = provenance.read(f"{rule}/{name}") or {"inputs": {}, "outputs": {}}
        files = record["inputs"] | record["outputs"] | record.get("unforeseen", {}) | files
    changed = [results / file for file, made in files.items() if not provenance.holds(file, made)]
    for path in changed:
        yield f"{path}: {'has changed since the fit ended' if path.exists() else 'is missing'}."
    if not changed and _choice_differs(provenance, name):
        yield f"{results / 'models' / name}: its members are not those that the predictions give."
    if (about := results / "datasets" / name / "about.json") not in changed:
        read = store.read_json(about)
        places = (Path(read["source"]), results.parent / read["source"])
        if (found := {digest(path) for path in places} - {None}) and read["sha256"] not in found:
            yield f"{read['source']}: has changed since the fit ended. Fit it again."
    if note := outdated_note(results / "models" / name):
        yield f"{results / 'models' / name}: {note}"


def verify_fits(results: Path) -> tuple[list[str], int]:
    """The problems, and the number of fits. One whose model a study has replaced is over."""
    provenance, names = Provenance(results), []
    for path in sorted(results.glob("provenance/fit_model/*.json")):
        fitted = provenance.read(f"fit_model/{path.stem}")
        saved = provenance.model_files(f"save_model/{path.stem}")
        replaced = saved and all(provenance.holds(*made) for made in saved.items())
        if fitted and not fitted.get("skip_reason") and not replaced:
            names.append(path.stem)
    return [problem for name in names for problem in _problems(provenance, name)], len(names)
