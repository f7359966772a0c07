"""Record what made each file of a results folder: the code, the settings and the inputs' content.

Every job leaves `provenance/<its log's name>.json`. A job is current while that record equals
what it would be given today. Dates and locations are no part of a record.

A `job` here is Snakemake's description of one in a script, or a `Step` on the submit host.
"""

import json
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

from quintet import disk, store
from quintet.errors import QuintetError

MODELS_PREFIX = "models/"  # a record may list the files in there among its outputs
FIT_RULES = ("race", "choose_members", "fit_model", "importance", "model_page")
ORDER_ONLY = "after"  # the input that a job waits for, but does not read
_PLACES = "places"  # the param that says where things are


class NamedValues(dict[str, Any]):
    """A job's inputs, params or wildcards, which are also reached as attributes."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]


def flatten_paths(files: Iterable[Any]) -> list[str]:
    """Flatten a mix of paths and lists of paths."""
    return [str(path) for item in files for path in ([item] if isinstance(item, str) else item)]


def digest(path: disk.StrPath) -> str | None:
    """Return a file's SHA-256, or None if it is missing. A process reads each version once."""
    if not Path(path).is_file():
        return None
    state = Path(path).stat()
    return _digest(str(path), state.st_ino, state.st_size, state.st_mtime_ns, state.st_ctime_ns)


@cache
def _digest(path: str, *version: int) -> str:
    return disk.sha256(path)


def _to_json(value: Any) -> str:
    """Serialise a value so that 1 differs from 1.0, as it does to a learner, in any key order."""
    return json.dumps(value, sort_keys=True)


def _changed_settings(before: dict[str, Any], now: dict[str, Any]) -> Iterator[str]:
    for key in before | now:
        old, new = before.get(key), now.get(key)
        if isinstance(old, dict) and isinstance(new, dict):
            yield from _changed_settings(old, new)
        elif _to_json(old) != _to_json(new) and (key in before or new):  # a new key may be unset
            yield key


def _job_settings(job: Any) -> Any:
    return store.as_json({k: v for k, v in job.params.items() if k not in (_PLACES, "code")})


class Provenance:
    """The records of one results folder. Files are named from that folder."""

    def __init__(self, results: disk.StrPath) -> None:
        self.results = Path(results)
        self._folder = self.results / "provenance"
        self._prefix = "" if self.results == Path() else f"{self.results}/"
        self._logs = f"{self._prefix}logs/"

    def job_name(self, job: Any) -> str:
        """Name a job after its log, as in `prepare/iris`."""
        return str(job.log[0]).removeprefix(self._logs).removesuffix(".log")

    def name(self, path: disk.StrPath) -> str:
        return str(path).removeprefix(self._prefix)

    def digests(self, paths: Iterable[disk.StrPath]) -> dict[str, str | None]:
        return {self.name(path): digest(str(path)) for path in paths}

    def recipe(self, job: Any) -> dict[str, Any]:
        """Collect all that decides a job's result."""
        inputs = self.digests(flatten_paths(job.input.values()))
        return {"code": job.params.code, "settings": _job_settings(job), "inputs": inputs}

    def _path(self, name: str) -> Path:
        return self._folder / f"{name}.json"

    def names(self, under: str = "") -> list[str]:
        paths = sorted((self._folder / under).glob("**/*.json"))
        return [str(path.relative_to(self._folder)).removesuffix(".json") for path in paths]

    def read(self, name: str) -> dict[str, Any] | None:
        """Read a job's record. A damaged one is as good as none, so the job runs again."""
        try:
            record = store.read_json(self._path(name))
        except QuintetError:
            return None
        return record if {"code", "settings", "inputs", "outputs"} <= set(record) else None

    def write(self, name: str, record: dict[str, Any]) -> None:
        store.write_json(self._path(name), record)

    def record(
        self,
        job: Any,
        recipe: dict[str, Any],
        skip_reason: str = "",
        unforeseen: Iterable[Path] = (),
    ) -> None:
        """Note that `recipe` made the job's outputs, and delete those that it makes no longer.

        `unforeseen` files are those of a model, which no rule declares and which are never deleted.
        """
        name, outputs = self.job_name(job), self.digests(job.output)
        previous, model_files = self.read(name) or {"outputs": {}}, self.digests(unforeseen)
        for file, checksum in previous["outputs"].items():
            needed = file in outputs or file in recipe["inputs"] or file.startswith(MODELS_PREFIX)
            if not needed and self.holds(file, checksum):
                (self.results / file).unlink()
        written = {"outputs": outputs} | ({"unforeseen": model_files} if model_files else {})
        self.write(name, recipe | written | {"skip_reason": skip_reason})

    def vouch(self, job: Any) -> None:
        """Take the job's outputs for current as they are, and note what spoke against that."""
        if objection := self.objection(job):
            name, outputs = self.job_name(job), self.digests(job.output)
            record = (self.read(name) or {}) | self.recipe(job) | {"outputs": outputs}
            self.write(name, record | {"vouched": objection})

    def model_files(self, name: str) -> dict[str, str]:
        """Return the checksums of what a job saved in a model's folder."""
        record = self.read(name) or {}
        files = record.get("outputs", {}) | record.get("unforeseen", {})
        return {
            file: checksum for file, checksum in files.items() if file.startswith(MODELS_PREFIX)
        }

    def vouched(self) -> dict[str, str]:
        """List the jobs that did not run but were vouched for, with what spoke against each."""
        records = {name: self.read(name) or {} for name in self.names()}
        return {name: record["vouched"] for name, record in records.items() if "vouched" in record}

    def holds(self, file: str, checksum: str | None) -> bool:
        """Say whether the folder has this file, with this checksum."""
        inside = not Path(file).is_absolute() and ".." not in Path(file).parts
        return inside and checksum is not None and digest(self.results / file) == checksum

    def superseded(self) -> set[str]:
        """Find the files made, directly or not, from one that has changed or gone since."""
        records = [record for name in self.names() if (record := self.read(name))]
        stale: set[str] = set()
        while newly_stale := {
            output
            for record in records
            if any(f in stale or not self.holds(f, sha) for f, sha in record["inputs"].items())
            for output in record["outputs"].keys() - stale
        }:
            stale |= newly_stale
        return stale

    def changed_settings(self, job: Any) -> str:
        """Name the settings that differ from a job's record, if it has one."""
        record = self.read(self.job_name(job))
        changed = list(_changed_settings(record["settings"], _job_settings(job))) if record else []
        return f"{', '.join(changed[:5])} changed" if changed else ""

    def changes(self, job: Any, any_code: bool = False) -> str:
        """Say why a job would not make what it made last time, or return ""."""
        record = self.read(self.job_name(job))
        if record is None:
            return "nothing records what made it"
        if settings := self.changed_settings(job):
            return settings
        recipe = self.recipe(job)
        for role, now in (("inputs", recipe["inputs"]), ("outputs", map(self.name, job.output))):
            if list(now) != list(record[role]):
                return f"its list of {role} changed"
        for file, checksum in (record["inputs"] | record.get("unforeseen", {})).items():
            if checksum != digest(self.results / file):
                return f"{file} changed"
        return "" if any_code or record["code"] == recipe["code"] else "the code changed"

    def objection(self, job: Any, any_code: bool = False) -> str:
        """Say why a job's outputs are not what it would make from today's files, or return ""."""
        outputs = self.digests(job.output)
        if missing := [file for file, checksum in outputs.items() if checksum is None]:
            return f"{missing[0]} is missing"
        recorded = (self.read(self.job_name(job)) or {}).get("outputs", {})
        changed = (f"{file} changed" for file in outputs if outputs[file] != recorded[file])
        return self.changes(job, any_code) or next(changed, "")
