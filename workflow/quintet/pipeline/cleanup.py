"""Delete or flag the outdated files of a results folder.

Tables, figures and reports that no longer follow from the data, settings and code are deleted.
What took training to make is kept for as long as it could be right again, and a model always.
"""

import os
import re
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from quintet import store
from quintet.errors import QuintetError
from quintet.model.flag import flag_outdated, outdated_reason
from quintet.model.folder import holds_model
from quintet.pipeline.audit.record import add_models
from quintet.pipeline.config import Study
from quintet.pipeline.origins import record_origin
from quintet.pipeline.provenance import FIT_RULES, MODELS_PREFIX, Provenance, digest
from quintet.pipeline.steps import Step

Outdated = Callable[[str], str]  # from a path to the reason, which is empty if there is none

_TRAINING_OUTPUTS = re.compile(
    r"datasets/[^/]+/([^/]+/[^/]+\.(predictions|fits)|growth)\.parquet|checkerboard/classifiers-.*"
    r"|(datasets/[^/]+/drift|drift/[^/]+)/(windows|predictions)\.parquet"
)
_ALWAYS_KEPT = re.compile(
    r"datasets/[^/]+/(source\.json|about\.json|(data|folds|inner)\.parquet)"
    r"|datasets/[^/]+/(fit/.*|model\.json)|checkerboard/(board|data)\.parquet|pools/.*"
)
_FIT_RUN_RULES = {"fetch_dataset", "prepare", *FIT_RULES}


def _made_by_fit(card: Path) -> bool:
    """Say whether the target `fit` made a model, and not a study. Only a fit's card has a race."""
    with suppress(QuintetError):
        return bool(store.read_json(card).get("race"))
    return False


def refuse_to_overwrite(provenance: Provenance, step: Step) -> None:
    existing = [path for path in step.output if os.path.lexists(path)]
    if not existing or provenance.read(provenance.job_name(step)):
        return
    if Path(step.log[0]).exists() or any(map(store.is_stored, existing)):
        return
    records = filter(None, map(provenance.read, provenance.names()))
    if not any(provenance.name(existing[0]) in record["outputs"] for record in records):
        raise QuintetError(
            f"{existing[0]}: was not made by Quintet, and would be lost. Move it away, or set "
            "another `results` folder."
        )


def _delete(results: Path, file: str) -> None:
    """Delete a file, and the folders that this leaves empty."""
    (results / file).unlink(missing_ok=True)
    with suppress(OSError):
        for folder in Path(file).parents[:-1]:
            (results / folder).rmdir()


def _delete_outdated(
    provenance: Provenance, outdated: Outdated, datasets: list[str]
) -> tuple[int, list[str]]:
    """Delete outdated files, and return their number and the names of those kept though unused."""
    results = provenance.results
    to_delete: set[str] = set()
    unused: set[str] = set()
    records = {name: record for name in provenance.names() if (record := provenance.read(name))}
    for record in records.values():
        for file, checksum in record["outputs"].items():
            if file.startswith(MODELS_PREFIX) or not provenance.holds(file, checksum):
                continue
            if not outdated(str(results / file)):
                continue
            parts = Path(file).parts
            dataset_dropped = parts[0] == "datasets" and parts[1].partition("~")[0] not in datasets
            reusable = _TRAINING_OUTPUTS.fullmatch(file) and all(
                digest(results / input_file) in (input_checksum, None)
                for input_file, input_checksum in record["inputs"].items()
            )
            keep = dataset_dropped or reusable or _ALWAYS_KEPT.fullmatch(file)
            (unused if keep else to_delete).add(file)
    for file in to_delete - unused:
        _delete(results, file)
    for name, record in records.items():
        if not any(provenance.holds(*output) for output in record["outputs"].items()):
            _delete(results, f"provenance/{name}.json")
            _delete(results, f"logs/{name}.log")
    return len(to_delete - unused), sorted(unused)


@dataclass(frozen=True)
class Cleanup:
    """The tidying of a results folder before or after a run of the jobs of these `rules`."""

    provenance: Provenance
    study: Study
    outdated: Outdated
    rules: Collection[str]

    @property
    def _only_fitting(self) -> bool:
        return "race" in self.rules and _FIT_RUN_RULES.issuperset(self.rules)

    def flag_models(self) -> dict[str, str]:
        """Flag the outdated models, clear the others, and return each one's reason by name.

        Tables are fitted one by one. So a fit says nothing of another table's model, and nor does
        any run of a fitted model whose table is not among its data sets.
        """
        results, reasons = self.provenance.results, {}
        for card in sorted(results.glob("models/*/card.json")):
            if not (store.is_stored(card) and holds_model(card.parent)):
                continue
            name, fitted = card.parent.name, _made_by_fit(card)
            if name not in self.study.datasets and (fitted or self._only_fitting):
                reasons[name] = outdated_reason(card.parent)
                continue
            rule, output = ("fit_model", "fit/race.csv") if fitted else ("save_model", "model.json")
            skipped = (self.provenance.read(f"{rule}/{name}") or {}).get("skip_reason")
            reasons[name] = self.outdated(self.study.layout.of(output, name))
            reasons[name] = reasons[name] or ("its last build was skipped" if skipped else "")
            flag_outdated(card.parent, reasons[name])
        return reasons

    def _outdated_check(self) -> Outdated:
        """Choose the test of whether a file is outdated.

        A fit is given no study's settings, so it goes only by what a file was made from.
        """
        if not self._only_fitting:
            return self.outdated
        superseded, name = self.provenance.superseded(), self.provenance.name
        return lambda path: "an input changed" if name(path) in superseded else ""

    def after_success(self) -> list[str]:
        """Delete or flag what is outdated, update the records, and return notes for the user."""
        provenance, datasets, models = self.provenance, self.study.datasets, self.flag_models()
        for name, entry in datasets.items():
            if models.get(name) == "":
                record_origin(provenance.results, entry.source)
        deleted, unused = _delete_outdated(provenance, self._outdated_check(), list(datasets))
        add_models(provenance, models, unused)
        return [f"Deleted {deleted} outdated file(s)."] * bool(deleted) + [
            f"Warning: the model in {self.study.layout.model(name)} is outdated: {reason}. "
            "Build it again with `--model` or `quintet fit`."
            for name, reason in models.items()
            if reason
        ]
