"""Give records to the predictions in a format 1 folder, so that they are not trained again.

That format kept no provenance. What training used is pieced together from `study.json` or
Snakemake's metadata, and from the stored pool, data and folds. The cheap steps run again, and the
predictions stand only if those give the same data and folds.
"""

import json
import re
import tempfile
from base64 import urlsafe_b64encode
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from quintet import store
from quintet.errors import QuintetError
from quintet.pipeline.provenance import Provenance, digest
from quintet.pipeline.steps import Step
from quintet.settings import Settings

_PREDICTED = (".predictions.parquet", ".fits.parquet")
_TRAINED = ("datasets/*/*/*.fits.parquet", "datasets/*/growth.parquet", "checkerboard/classif*")


def _format_1(path: Path) -> dict[str, Any]:
    """A JSON file's content if it is of that format, and else nothing."""
    with suppress(QuintetError):
        if store.format_of(path) == 1:
            return store.read_json(path)
    return {}


@cache
def _digest_if_made_today(path: Path, inner_folds: int, seed: int) -> str | None:
    """The checksum that the same data or splits get when they are stored in today's format."""
    from quintet.data.dataset import Dataset
    from quintet.data.splits.roles import Splits, save_inner
    from quintet.data.splits.splitting import all_inner_splits

    with tempfile.TemporaryDirectory() as folder:
        today = Path(folder, path.name)
        if path.name == "data.parquet":
            dataset, about = Dataset.load(path), _format_1(path.with_name("about.json"))
            dataset.features.attrs["dates"] = about.get("habits", {}).get("date_columns", [])
            dataset.save(today)
        elif path.name == "folds.parquet":
            Splits.load(path).save(today)
        else:  # format 1 dealt the inner folds as it trained
            outer = Splits.load(path.with_name("folds.parquet"))
            save_inner(today, all_inner_splits(path.parent.name, outer, inner_folds, seed))
        return digest(today)


def _was_swept(config: dict[str, Any], wildcards: dict[str, str]) -> bool:
    """`study.json` does not list the predictions that only a sweep used."""
    swept, part = config["sweep"], wildcards.get("part")
    if damage := re.search(r"~(\w+)-(.*)", wildcards.get("dataset", "")):
        used = part in ("test", config["validation"])
        return used and float(damage[2]) in swept.get(damage[1], [])
    return part in swept.get("validation", [])


def _remembered(path: str) -> list[str]:
    """The params of the job that made a file, as the Snakemake of format 1 kept them."""
    metadata = Path(".snakemake/metadata", urlsafe_b64encode(path.encode()).decode())
    with suppress(OSError, ValueError):
        return list(json.loads(metadata.read_bytes()).get("params") or [])
    return []


def _same_settings(
    job: Step, file: str, study: dict[str, Any], provenance: Provenance, inner_folds: int
) -> bool:
    params, wildcards = dict(job.params.items()), dict(job.wildcards.items())
    params |= {"inner_folds": inner_folds} if wildcards.get("part") == "nested" else {}
    listed = study.get("files", {}).get(file)
    if study and (
        provenance.holds(file, listed) if listed else _was_swept(study["config"], wildcards)
    ):
        old = study["config"]
        return (
            params["limits"] == {key: old[key] for key in params["limits"]}
            and params.get("inner_folds", 0) in (0, old["inner_folds"])
            and params.get("design", old["growth"]) == old["growth"]
        )
    remembered = _remembered(next(path for path in job.output if provenance.name(path) == file))
    wanted = (params[key] for key in ("limits", "inner_folds", "design") if key in params)
    return all(repr(value) in remembered for value in wanted)


def _same_pool(job: Step) -> bool:
    """Whether the stored pool has the job's learners, and the user's own modules are unchanged."""
    old = _format_1(Path(job.after[0]))
    learners = [{**entry, "folder": ""} for entry in old.get("learners", [])]
    now = job.params.pool
    if re.search(r'class_weights?": \{', json.dumps(learners)):  # its keys were taken for codes
        return False
    return learners == store.as_json(now["learners"]) and {*old["code"]} == {*now["code"]}


def adopted_records(
    provenance: Provenance,
    producer: Callable[[str], Step | None],
    vouched: bool,
    settings: Settings,
) -> dict[str, dict[str, Any]]:
    """Records by job name. With `vouched`, the user says that no setting has changed."""
    results, records = provenance.results, {}
    study = _format_1(results / "study.json")
    if study:  # so that its tables are known as ours, and deleted when they are outdated
        outputs = {f: made for f, made in study["files"].items() if not f.endswith(_PREDICTED)}
        outputs["study.json"] = digest(results / "study.json")
        records["format1"] = {"code": "", "settings": {}, "inputs": {}, "outputs": outputs}
    if not any(map(_format_1, results.glob("pools/*.json"))):
        return records
    for path in (path for pattern in _TRAINED for path in sorted(results.glob(pattern))):
        job = producer(str(path))
        if not job or provenance.read(name := provenance.job_name(job)) or "pool" not in job.params:
            continue
        file = provenance.name(path)
        if _same_pool(job) and (
            vouched or _same_settings(job, file, study, provenance, settings.inner_folds)
        ):
            with suppress(QuintetError):  # a skipped data set or a damaged file: train it again
                recipe = provenance.recipe(job)
                read = [results / name for name in recipe["inputs"]]
                stored = [*job.output, *(p for p in read if p.name != "inner.parquet")]
                if all(store.open_parquet(p) and store.format_of(p) == 1 for p in stored):
                    inputs = {
                        provenance.name(p): _digest_if_made_today(
                            p, settings.inner_folds, settings.seed
                        )
                        for p in read
                    }
                    outputs = provenance.digests(job.output)
                    records[name] = recipe | {"inputs": inputs, "outputs": outputs}
    return records
