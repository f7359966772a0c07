"""Give records to the predictions in a format 1 folder, so that they are not trained again.

That format kept no provenance. What training used is pieced together from `study.json` or
Snakemake's metadata, and from the stored pool, data and folds. The cheap steps run again, and the
predictions stand only if those give the same data and folds.
"""

import re
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from quintet import store
from quintet.errors import QuintetError
from quintet.provenance import Provenance, digest

_PREDICTED = (".predictions.parquet", ".fits.parquet")
_TRAINED = ("datasets/*/*/*.fits.parquet", "datasets/*/growth.parquet", "checkerboard/classif*")


def _format_1(path: Path) -> dict[str, Any]:
    """A JSON file's content if it is of that format, and else nothing."""
    with suppress(QuintetError):
        if store.format_of(path) == 1:
            return store.read_json(path)
    return {}


@cache
def _digest_if_made_today(path: Path) -> str | None:
    """The checksum that the same data or folds get when they are stored in today's format."""
    from quintet.data.dataset import Dataset
    from quintet.data.folds import Folds

    kinds: dict[str, Any] = {"data.parquet": Dataset, "folds.parquet": Folds}
    with tempfile.TemporaryDirectory() as folder:
        kinds[path.name].load(path).save(Path(folder, path.name))
        return digest(Path(folder, path.name))


def _was_swept(config: dict[str, Any], wildcards: dict[str, str]) -> bool:
    """`study.json` does not list the predictions that only a sweep used."""
    swept, part = config["sweep"], wildcards.get("part")
    if damage := re.search(r"~(\w+)-(.*)", wildcards.get("dataset", "")):
        used = part in ("test", config["validation"])
        return used and float(damage[2]) in swept.get(damage[1], [])
    return part in swept.get("validation", [])


def _same_settings(job: Any, file: str, study: dict[str, Any], provenance: Provenance) -> bool:
    params, wildcards = dict(job.params.items()), dict(job.wildcards.items())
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
    remembered = job.dag.workflow.persistence.params(job.output[-1]) or []
    wanted = (params[key] for key in ("limits", "inner_folds", "design") if key in params)
    return all(repr(value) in remembered for value in wanted)


def _same_pool(job: Any) -> bool:
    """Whether the stored pool has the job's learners, and the user's own modules are unchanged."""
    old = _format_1(Path(job.input.after))
    learners = [{**entry, "folder": ""} for entry in old.get("learners", [])]
    now = job.params.pool
    return learners == store.as_json(now["learners"]) and {*old["code"]} == {*now["code"]}


async def adopted_records(
    provenance: Provenance, producer: Callable[[str], Any], vouched: bool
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
        job = await producer(str(path))
        name = job and provenance.job_name(job)
        if not name or provenance.read(name) or not hasattr(job.params, "pool"):
            continue
        file = provenance.name(path)
        if _same_pool(job) and (vouched or _same_settings(job, file, study, provenance)):
            with suppress(QuintetError):  # a skipped data set or a damaged file: train it again
                recipe = provenance.recipe(job)
                stored = [*job.output, *(results / read for read in recipe["inputs"])]
                if all(store.open_parquet(p) and store.format_of(p) == 1 for p in stored):
                    inputs = {f: _digest_if_made_today(results / f) for f in recipe["inputs"]}
                    outputs = provenance.digests(job.output)
                    records[name] = recipe | {"inputs": inputs, "outputs": outputs}
    return records
