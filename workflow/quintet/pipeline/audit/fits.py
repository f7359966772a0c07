"""Check that the files of `quintet fit` are as it left them, and its data as it found them."""

from collections.abc import Iterator
from pathlib import Path

from quintet import store
from quintet.model.flag import outdated_note
from quintet.pipeline.provenance import Provenance, digest


def _problems(provenance: Provenance, name: str) -> Iterator[str]:
    results = provenance.results
    files: dict[str, str] = {}
    for rule in ("fit_model", "model_page"):
        record = provenance.read(f"{rule}/{name}") or {"inputs": {}, "outputs": {}}
        files = record["inputs"] | record["outputs"] | record.get("unforeseen", {}) | files
    changed = [results / file for file, made in files.items() if not provenance.holds(file, made)]
    for path in changed:
        yield f"{path}: {'has changed since the fit ended' if path.exists() else 'is missing'}."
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
