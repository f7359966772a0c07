"""Check that the files of `quintet fit` are as it left them, and repeat its choice."""

from collections.abc import Iterator
from pathlib import Path

from quintet import store
from quintet.automl.stored import read_finalists
from quintet.ensemble.metrics import METRICS
from quintet.migrations.results import settings_that_made
from quintet.model.flag import outdated_note
from quintet.model.folder import CARD
from quintet.pipeline.provenance import FIT_RULES, Provenance, digest
from quintet.settings import Settings

_ROUNDING = 1e-3  # of a weight: predictions are stored with single precision


def _choice_differs(provenance: Provenance, name: str) -> bool:
    """A choice by a metric in the user's own code is not repeated.

    Under `latency_ms` a model may have given way to a quicker one after it was timed. It is then
    the first choice that is repeated.
    """
    record, folder = provenance.read(f"fit_model/{name}") or {}, provenance.results / "datasets"
    settings, folder = Settings.of(record["settings"]["settings"]), folder / name / "fit"
    chosen = (
        folder / "choice.json"
        if settings.latency_ms
        else provenance.results / "models" / name / CARD
    )
    if settings.metric not in METRICS or "vouched" in record or not chosen.exists():
        return False
    files = ("folds.parquet", "predictions.parquet", "leaderboard.csv")
    finalists = read_finalists(*map(folder.joinpath, files))
    settings = settings_that_made(chosen, record["settings"]["settings"])
    again = finalists.choose(settings).ensemble.named_weights(list(finalists.given))
    saved = store.read_json(chosen)["weights"]
    return any(abs(again.get(one, 0) - saved.get(one, 0)) > _ROUNDING for one in again | saved)


def _problems(provenance: Provenance, name: str) -> Iterator[str]:
    results = provenance.results
    files: dict[str, str] = {}
    for rule in FIT_RULES:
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
