"""Leave no outdated file in a results folder, or none that does not say so.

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
from quintet.pipeline.provenance import FIT_RULES, MODELS, Provenance, digest
from quintet.pipeline.steps import Step

Outdated = Callable[[str], str]  # from a path to the reason, which is empty if there is none

_TRAINED = re.compile(
    r"datasets/[^/]+/([^/]+/[^/]+\.(predictions|fits)|growth)\.parquet|checkerboard/classifiers-.*"
    r"|(datasets/[^/]+/drift|drift/[^/]+)/(windows|predictions)\.parquet"
)
_TRAINED_FROM = re.compile(
    r"datasets/[^/]+/(source\.json|about\.json|(data|folds|inner)\.parquet)"
    r"|datasets/[^/]+/(fit/.*|model\.json)|checkerboard/(board|data)\.parquet|pools/.*"
)
_FITTING = {"fetch_dataset", "prepare", *FIT_RULES}


def _by_fit(card: Path) -> bool:
    """Two rules make models. The one of the target `fit` is known by its other files."""
    with suppress(QuintetError):
        return bool(store.read_json(card).get("race"))
    return False


def refuse_to_overwrite(provenance: Provenance, step: Step) -> None:
    present = [path for path in step.output if os.path.lexists(path)]
    if not present or provenance.read(provenance.job_name(step)):
        return
    if Path(step.log[0]).exists() or any(map(store.is_stored, present)):
        return
    records = filter(None, map(provenance.read, provenance.names()))
    if not any(provenance.name(present[0]) in record["outputs"] for record in records):
        raise QuintetError(
            f"{present[0]}: was not made by Quintet, and would be lost. Move it away, or set "
            "another `results` folder."
        )


def _delete(results: Path, file: str) -> None:
    """Delete a file, and the folders that this leaves empty."""
    (results / file).unlink(missing_ok=True)
    with suppress(OSError):
        for folder in Path(file).parents[:-1]:
            (results / folder).rmdir()


def _tidy(provenance: Provenance, outdated: Outdated, datasets: list[str]) -> tuple[int, list[str]]:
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


@dataclass(frozen=True)
class Cleanup:
    """After or before a run of the jobs of these `rules`."""

    provenance: Provenance
    study: Study
    outdated: Outdated
    rules: Collection[str]

    @property
    def _only_fitting(self) -> bool:
        return "race" in self.rules and _FITTING.issuperset(self.rules)

    def flag_models(self) -> dict[str, str]:
        """Flag the outdated models, clear the others, and return each one's reason by name.

        Tables are fitted one by one. So a fit says nothing of another table's model, and nor does
        any run of a fitted model whose table is not among its data sets.
        """
        results, reasons = self.provenance.results, {}
        for card in sorted(results.glob("models/*/card.json")):
            if not (store.is_stored(card) and holds_model(card.parent)):
                continue
            name, fitted = card.parent.name, _by_fit(card)
            if name not in self.study.datasets and (fitted or self._only_fitting):
                reasons[name] = outdated_reason(card.parent)
                continue
            rule, output = ("fit_model", "fit/race.csv") if fitted else ("save_model", "model.json")
            skipped = (self.provenance.read(f"{rule}/{name}") or {}).get("skip_reason")
            reasons[name] = self.outdated(self.study.layout.of(output, name))
            reasons[name] = reasons[name] or ("its last build was skipped" if skipped else "")
            flag_outdated(card.parent, reasons[name])
        return reasons

    def _judge(self) -> Outdated:
        """A fit is given no study's settings, so it goes only by what a file was made from."""
        if not self._only_fitting:
            return self.outdated
        superseded, name = self.provenance.superseded(), self.provenance.name
        return lambda path: "an input changed" if name(path) in superseded else ""

    def after_success(self) -> list[str]:
        """Returns what to tell the user."""
        provenance, datasets, models = self.provenance, self.study.datasets, self.flag_models()
        for name, entry in datasets.items():
            if models.get(name) == "":
                record_origin(provenance.results, entry.source)
        deleted, unused = _tidy(provenance, self._judge(), list(datasets))
        add_models(provenance, models, unused)
        return [f"Deleted {deleted} outdated file(s)."] * bool(deleted) + [
            f"Warning: the model in {self.study.layout.model(name)} is outdated: {reason}. "
            "Build it again with `--model` or `quintet fit`."
            for name, reason in models.items()
            if reason
        ]
