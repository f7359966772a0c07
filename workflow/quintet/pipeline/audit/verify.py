"""`quintet verify`: check every file's checksum, then recompute the tables from predictions."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from quintet import csv_io, disk, store
from quintet.migrations.results import as_stored_by, tables_not_made
from quintet.model.flag import outdated_note
from quintet.pipeline.audit.archive import unpacked
from quintet.pipeline.audit.fits import verify_fits
from quintet.pipeline.audit.record import FinishedStudy
from quintet.pipeline.provenance import Provenance
from quintet.plugin import plugin_names
from quintet.report.phrases import counted
from quintet.study.coverage import checkerboard, growth, statistics
from quintet.study.drift.following import follow
from quintet.study.drift.tables import drift_tables
from quintet.study.selection.evaluation import (
    TIMED_COLUMNS,
    evaluate_commonest,
    evaluate_ensembles,
    evaluate_learners,
)
from quintet.study.selection.pairwise import pair_table
from quintet.study.selection.prediction_store import PredictionStore
from quintet.study.selection.recommendation import cost_front, recommend
from quintet.study.selection.selecting import select_all
from quintet.study.selection.tables import summary_tables

Expected = Iterator[tuple[str, pd.DataFrame]]


def _changed_files(study: FinishedStudy) -> Iterator[str]:
    files = dict(study.record["files"])
    for model in study.record.get("models", {}).values():
        files |= model["files"]
    for name, digest in files.items():
        path = study.layout.file(name)
        if not Path(path).is_file():
            yield f"{path}: is missing."
        elif disk.sha256(path) != digest:
            yield f"{path}: has changed since the study ended."


def _outdated(study: FinishedStudy) -> Iterator[str]:
    """Data files that are still there but have changed, and models that the study has left."""
    for data in study.record["data"].values():
        path = os.path.normpath(study.layout.file(data.get("path", "")))
        if Path(path).is_file() and disk.sha256(path) != data["sha256"]:
            yield f"{path}: has changed since the study ended, which is outdated. Run it again."
    for folder in sorted(Path(study.layout.results).glob("models/*")):
        if note := outdated_note(folder):
            yield f"{folder}: {note}"


def _selection_tables(study: FinishedStudy) -> Expected:
    layout, settings = study.layout, study.settings
    skipped = set(csv_io.read_csv(layout.table("skipped"))["dataset"])
    parts: dict[str, list[pd.DataFrame]] = {}
    for name in (name for name in study.plan["datasets"] if name not in skipped):
        stored = PredictionStore(name, study.files(name), settings)
        selections = select_all(stored, settings)
        yield layout.of("pairs.parquet", name), pair_table(stored)
        yield layout.of("selections.parquet", name), selections
        own = {
            "learners": evaluate_learners(stored),
            "ensembles": evaluate_ensembles(stored, selections, settings),
            "commonest": evaluate_commonest(stored),
        }
        if settings.recommend:
            own |= {
                "recommendations": recommend(stored, settings),
                "fronts": cost_front(stored, settings),
            }
        for kind, table in own.items():
            parts.setdefault(kind, []).append(table)
    for kind, tables in parts.items():
        yield layout.table(kind), pd.concat(tables)
    basic = (csv_io.read_csv(layout.table(name)) for name in ("ensembles", "learners", "datasets"))
    ensembles, learners, datasets = basic
    for name, table in summary_tables(ensembles, learners, datasets, settings).items():
        yield layout.table(name), table


def _checkerboard_tables(study: FinishedStudy) -> Expected:
    layout, config = study.layout, study.config
    paths = [
        layout.file(name) for name in study.record["files"] if "checkerboard/classifiers" in name
    ]
    scores = checkerboard.score_stored(paths, config["checkerboard"], config["seed"])
    yield layout.file("checkerboard/ensembles.parquet"), scores
    for name, table in statistics.tables(scores).items():
        yield layout.table(f"checkerboard/{name}"), table


def _growth_tables(study: FinishedStudy) -> Expected:
    runs = csv_io.read_csv(study.layout.table("growth/runs"))
    yield study.layout.table("growth/gains"), growth.gains(runs)


def _drift_tables(study: FinishedStudy) -> Expected:
    layout, settings = study.layout, study.settings
    windows = csv_io.read_csv(layout.table("drift/windows"))
    again = []
    for kind, name in windows[["kind", "dataset"]].drop_duplicates().to_numpy():
        folder = layout.of("drift", name) if kind == "real" else layout.file(f"drift/{name}")
        paths = f"{folder}/windows.parquet", f"{folder}/predictions.parquet"
        again.append(follow(name, kind != "real", paths, settings))
    followed = pd.concat(again, ignore_index=True)
    for name, table in ({"windows": followed} | drift_tables(followed)).items():
        yield layout.table(f"drift/{name}"), table


_TABLES = {
    "drift": _drift_tables,
    "selection": _selection_tables,
    "checkerboard": _checkerboard_tables,
    "growth": _growth_tables,
}


def _differs(path: str, expected: pd.DataFrame, record: str) -> bool:
    """Compare a stored table with the expected one, apart from times, which no two runs share."""
    found = store.read_table(path) if path.endswith(".parquet") else Path(path).read_text("utf-8")
    texts = (found if isinstance(found, str) else csv_io.csv_text(found), csv_io.csv_text(expected))
    stored, again = map(csv_io.parse_csv, texts)
    if Path(path).stem in ("selections", "ensembles"):
        stored, again = (
            own.drop(columns=TIMED_COLUMNS, errors="ignore") for own in (stored, again)
        )
    try:
        again = as_stored_by(record, again, list(stored))
        pd.testing.assert_frame_equal(stored, again, rtol=1e-6, atol=1e-9)
    except AssertionError:
        return True
    return False


def verify(results: str, run_own_code: bool = False) -> tuple[list[str], str]:
    """The problems found in a folder or an archive, and what was checked."""
    if Path(results).is_file():
        with unpacked(Path(results)) as folder:
            problems, checked = verify(folder, run_own_code)
        return [problem.replace(folder, results) for problem in problems], checked
    problems, fits = verify_fits(Path(results))
    of_fits = f"the checksums of {counted(fits, 'fit')}"
    if fits and not Path(results, "study.json").exists():
        return problems, of_fits
    found, checked = _verify_study(FinishedStudy(results), run_own_code)
    return list(dict.fromkeys(found + problems)), checked + (f", and {of_fits}" if fits else "")


def vouched_for(results: str) -> list[str]:
    """A sentence for each job whose files a person declared current."""
    if Path(results).is_file():
        with unpacked(Path(results), "study.json") as folder:
            vouched = FinishedStudy(folder).record.get("vouched", {})
    else:
        vouched = Provenance(results).vouched()
    return [
        f"{job} did not run again, although {objection}: someone vouched for it with --touch."
        for job, objection in vouched.items()
    ]


def _verify_study(study: FinishedStudy, run_own_code: bool) -> tuple[list[str], str]:
    problems, count = list(_changed_files(study)), 0
    if own := plugin_names(study.config):
        copy = Path(study.layout.file("own_code"))
        if run_own_code:
            sys.dont_write_bytecode, sys.path = True, [str(copy), *sys.path]
        elif not problems:
            problems.append(
                f"The checksums hold, but recomputing the tables would run '{own[0]}'. Read "
                f"{copy if copy.exists() else 'its code'}, and then add --run-own-code."
            )
    for name in [] if problems else study.config["studies"]:
        for path, expected in _TABLES[name](study):
            if path in map(study.layout.table, tables_not_made(study.path)):
                continue
            count += 1
            if _differs(path, expected, study.path):
                problems.append(f"{path}: differs from what the stored predictions give.")
    problems += _outdated(study)
    return problems, f"{len(study.record['files'])} checksums and {count} recomputed tables"
