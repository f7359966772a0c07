"""Leave no outdated file in a results folder, or none that does not say so.

Tables, figures and reports that no longer follow from the data, settings and code are deleted.
What took training to make is kept for as long as it could be right again, and a model always.
"""

import re
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from quintet import store
from quintet.errors import QuintetError
from quintet.model.flag import flag_outdated, outdated_reason
from quintet.model.folder import holds_model
from quintet.pipeline.provenance import MODELS, Provenance, digest

Outdated = Callable[[str], str]  # from a path to the reason, which is empty if there is none

_TRAINED = re.compile(
    r"datasets/[^/]+/([^/]+/[^/]+\.(predictions|fits)|growth)\.parquet|checkerboard/classifiers-.*"
    r"|(datasets/[^/]+/drift|drift/[^/]+)/(windows|predictions)\.parquet"
)
_TRAINED_FROM = re.compile(
    r"datasets/[^/]+/(source\.json|about\.json|(data|folds|inner)\.parquet)"
    r"|datasets/[^/]+/(fit/.*|model\.json)|checkerboard/(board|data)\.parquet|pools/.*"
)


def _by_fit(card: Path) -> bool:
    """Two rules make models. The one of the target `fit` is known by its other files."""
    with suppress(QuintetError):
        return "race" in store.read_json(card)
    return False


def flag_models(
    provenance: Provenance, outdated: Outdated, datasets: list[str], only_fitting: bool
) -> dict[str, str]:
    """Flag the folder's outdated models, clear the others, and return each one's reason by name.

    Tables are fitted one by one. So a fit says nothing of another table's model, and nor does any
    run of a fitted model whose table is not among its `datasets`.
    """
    results, reasons = provenance.results, {}
    for card in sorted(results.glob("models/*/card.json")):
        if not (store.format_of(card) and holds_model(card.parent)):
            continue
        name, fitted = card.parent.name, _by_fit(card)
        if name not in datasets and (fitted or only_fitting):
            reasons[name] = outdated_reason(card.parent)
        else:
            rule, output = ("fit_model", "fit/race.csv") if fitted else ("save_model", "model.json")
            skipped = (provenance.read(f"{rule}/{name}") or {}).get("skip_reason")
            reasons[name] = outdated(str(results / "datasets" / name / output))
            reasons[name] = reasons[name] or ("its last build was skipped" if skipped else "")
            flag_outdated(card.parent, reasons[name])
    return reasons


def set_aside(provenance: Provenance, dataset: str, pool: str) -> None:
    """Copy a pool's intact predictions to where Snakemake will not delete them before its job."""
    results = provenance.results
    for path in (results / "provenance/train" / dataset / pool).glob("*.json"):
        record = provenance.read(f"train/{dataset}/{pool}/{path.stem}") or {}
        files = {} if record.get("skip_reason") else record.get("outputs", {})
        if all(provenance.holds(*output) for output in files.items()):
            stem = "".join(made[:8] for made in files.values())
            for file in sorted(files, reverse=True):  # the fits last, which are looked for first
                name = f"{stem}.{Path(file).name.partition('.')[2]}"
                with store.atomic((results / file).parent / store.SET_ASIDE / name) as copy:
                    shutil.copyfile(results / file, copy)


def drop_set_aside(provenance: Provenance, dataset: str = "*", pool: str = "*") -> None:
    for folder in provenance.results.glob(f"datasets/{dataset}/{pool}/{store.SET_ASIDE}"):
        shutil.rmtree(folder)


def _delete(results: Path, file: str) -> None:
    """Delete a file, and the folders that this leaves empty."""
    (results / file).unlink(missing_ok=True)
    with suppress(OSError):
        for folder in Path(file).parents[:-1]:
            (results / folder).rmdir()


def tidy(provenance: Provenance, outdated: Outdated, datasets: list[str]) -> tuple[int, list[str]]:
    """Delete outdated files. Returns their number, and the names of those kept though unused."""
    results = provenance.results
    doomed: set[str] = set()
    unused: set[str] = set()
    records = {name: record for name in provenance.names() if (record := provenance.read(name))}
    for record in records.values():
        for file, made in record["outputs"].items():
            if file.startswith(MODELS) or not provenance.holds(file, made):
                continue
            if not outdated(str(results / file)):
                continue
            parts = Path(file).parts
            set_aside = parts[0] == "datasets" and parts[1].partition("~")[0] not in datasets
            reusable = _TRAINED.fullmatch(file) and all(
                digest(results / read) in (content, None)
                for read, content in record["inputs"].items()
            )
            keep = set_aside or reusable or _TRAINED_FROM.fullmatch(file)
            (unused if keep else doomed).add(file)
    for file in doomed - unused:
        _delete(results, file)
    for name, record in records.items():
        if not any(provenance.holds(*output) for output in record["outputs"].items()):
            _delete(results, f"provenance/{name}.json")
            _delete(results, f"logs/{name}.log")
    return len(doomed - unused), sorted(unused)
