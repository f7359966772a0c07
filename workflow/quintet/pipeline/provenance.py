"""What made each file of a results folder: the code, the settings and the content of the inputs.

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

MODELS = "models/"  # a record may list the files in there among its outputs
FIT_RULES = ("race", "choose_members", "fit_model", "importance", "model_page")
ORDER_ONLY = "after"  # the input that a job waits for, but does not read
_LOCATIONS = "places"  # the param that says where things are


class NamedValues(dict[str, Any]):
    """A job's inputs, params or wildcards, which are also reached as attributes."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]


def flat(files: Iterable[Any]) -> list[str]:
    """The paths among files that are each one path or a list of them."""
    return [str(path) for one in files for path in ([one] if isinstance(one, str) else one)]


def digest(path: disk.StrPath) -> str | None:
    """A file's SHA-256, or None if there is no such file. One process reads each version once."""
    if not Path(path).is_file():
        return None
    state = Path(path).stat()
    return _digest(str(path), state.st_ino, state.st_size, state.st_mtime_ns, state.st_ctime_ns)


@cache
def _digest(path: str, *version: int) -> str:
    return disk.sha256(path)


def _spelt(value: Any) -> str:
    """Tells 1 from 1.0, as a learner's parameters do, and ignores the order of keys."""
    return json.dumps(value, sort_keys=True)


def _changed_settings(before: dict[str, Any], now: dict[str, Any]) -> Iterator[str]:
    for key in before | now:
        old, new = before.get(key), now.get(key)
        if isinstance(old, dict) and isinstance(new, dict):
            yield from _changed_settings(old, new)
        elif _spelt(old) != _spelt(new) and (key in before or new):  # a new key may be unset
            yield key


def _settings(job: Any) -> Any:
    return store.as_json({k: v for k, v in job.params.items() if k not in (_LOCATIONS, "code")})


class Provenance:
    """The records of one results folder. Files are named from that folder."""

    def __init__(self, results: disk.StrPath) -> None:
        self.results = Path(results)
        self._folder = self.results / "provenance"
        self._prefix = "" if self.results == Path() else f"{self.results}/"
        self._logs = f"{self._prefix}logs/"

    def job_name(self, job: Any) -> str:
        """Such as `prepare/iris`."""
        return str(job.log[0]).removeprefix(self._logs).removesuffix(".log")

    def name(self, path: disk.StrPath) -> str:
        return str(path).removeprefix(self._prefix)

    def digests(self, paths: Iterable[disk.StrPath]) -> dict[str, str | None]:
        return {self.name(path): digest(str(path)) for path in paths}

    def recipe(self, job: Any) -> dict[str, Any]:
        """All that decides the job's result."""
        inputs = self.digests(flat(job.input.values()))
        return {"code": job.params.code, "settings": _settings(job), "inputs": inputs}

    def _path(self, name: str) -> Path:
        return self._folder / f"{name}.json"

    def names(self, under: str = "") -> list[str]:
        paths = sorted((self._folder / under).glob("**/*.json"))
        return [str(path.relative_to(self._folder)).removesuffix(".json") for path in paths]

    def read(self, name: str) -> dict[str, Any] | None:
        """A job's record. A damaged one is as good as none: the job runs again."""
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
        earlier, further = self.read(name) or {"outputs": {}}, self.digests(unforeseen)
        for file, made in earlier["outputs"].items():
            needed = file in outputs or file in recipe["inputs"] or file.startswith(MODELS)
            if not needed and self.holds(file, made):
                (self.results / file).unlink()
        written = {"outputs": outputs} | ({"unforeseen": further} if further else {})
        self.write(name, recipe | written | {"skip_reason": skip_reason})

    def vouch(self, job: Any) -> None:
        """Take the job's outputs for current as they are, and note what spoke against that."""
        if objection := self.objection(job):
            name, outputs = self.job_name(job), self.digests(job.output)
            record = (self.read(name) or {}) | self.recipe(job) | {"outputs": outputs}
            self.write(name, record | {"vouched": objection})

    def model_files(self, name: str) -> dict[str, str]:
        """The checksums of what a job saved in a model's folder."""
        record = self.read(name) or {}
        files = record.get("outputs", {}) | record.get("unforeseen", {})
        return {file: made for file, made in files.items() if file.startswith(MODELS)}

    def vouched(self) -> dict[str, str]:
        """The jobs that did not run but were vouched for, each with what spoke against it."""
        records = {name: self.read(name) or {} for name in self.names()}
        return {name: record["vouched"] for name, record in records.items() if "vouched" in record}

    def holds(self, file: str, content: str | None) -> bool:
        """Whether the folder has this file, with this checksum."""
        inside = not Path(file).is_absolute() and ".." not in Path(file).parts
        return inside and content is not None and digest(self.results / file) == content

    def superseded(self) -> set[str]:
        """The files that were made, directly or not, from one that has changed or gone since."""
        records = [record for name in self.names() if (record := self.read(name))]
        found: set[str] = set()
        while later := {
            output
            for record in records
            if any(f in found or not self.holds(f, made) for f, made in record["inputs"].items())
            for output in record["outputs"].keys() - found
        }:
            found |= later
        return found

    def changed_settings(self, job: Any) -> str:
        """Names those that differ from the job's record, if it has one."""
        record = self.read(self.job_name(job))
        changed = list(_changed_settings(record["settings"], _settings(job))) if record else []
        return f"{', '.join(changed[:5])} changed" if changed else ""

    def changes(self, job: Any, any_code: bool = False) -> str:
        """Why the job would not make what it made last time, if so."""
        record = self.read(self.job_name(job))
        if record is None:
            return "nothing records what made it"
        if settings := self.changed_settings(job):
            return settings
        recipe = self.recipe(job)
        for role, now in (("inputs", recipe["inputs"]), ("outputs", map(self.name, job.output))):
            if list(now) != list(record[role]):
                return f"its list of {role} changed"
        for file, made in (record["inputs"] | record.get("unforeseen", {})).items():
            if made != digest(self.results / file):
                return f"{file} changed"
        return "" if any_code or record["code"] == recipe["code"] else "the code changed"

    def objection(self, job: Any, any_code: bool = False) -> str:
        """Why the job's outputs are not what it would make from the files there now, if so."""
        outputs = self.digests(job.output)
        if missing := [file for file, content in outputs.items() if content is None]:
            return f"{missing[0]} is missing"
        made = (self.read(self.job_name(job)) or {}).get("outputs", {})
        changed = (f"{file} changed" for file in outputs if outputs[file] != made[file])
        return self.changes(job, any_code) or next(changed, "")
