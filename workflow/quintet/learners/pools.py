"""Read pools of learners."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from quintet import disk
from quintet.errors import QuintetError, suggest
from quintet.home import HOME, locate
from quintet.layout import safe_name
from quintet.learners.learner import Learner
from quintet.learners.spaces import expand_entries
from quintet.learners.user_code import classes_named, user_modules
from quintet.plugin import Plugin, is_import_path
from quintet.schema import read_yaml, validate

BUILT_IN = HOME / "resources" / "pools"
_YAML_SUFFIXES = (".yaml", ".yml")


@dataclass(frozen=True)
class Pool:
    """A named list of learners. `code` has checksums of the user's modules, so edits retrain."""

    name: str
    path: Path
    learners: list[Learner]
    code: list[str]

    @property
    def content(self) -> dict[str, Any]:
        """The learners and checksums that define the pool, wherever its files lie."""
        learners = [asdict(learner) | {"folder": ""} for learner in self.learners]
        return {"learners": learners, "code": self.code}

    @property
    def built_in(self) -> bool:
        return self.path.parent == BUILT_IN

    @property
    def folders(self) -> list[str]:
        return [learner.folder for learner in self.learners]


def read_pool(entry: str) -> Pool:
    """Read a built-in pool by name, or any pool by path."""
    built_in = {path.stem: path for path in sorted(BUILT_IN.glob("*.yaml"))}
    path = built_in.get(entry) or locate(entry)
    if not path.is_file():
        raise QuintetError(
            f"config: the pool '{entry}' is neither a file nor built in. {suggest(entry, built_in)}"
        )
    content = read_yaml(path)
    validate(content, "pool", path)
    return _build_pool(path, content["learners"])


def added_pool(entries: Sequence[str]) -> Pool:
    """Build the pool of `add_learners`. A class is named after itself, and has its defaults."""
    classes = [
        entry for entry in entries if is_import_path(entry) and not entry.endswith(_YAML_SUFFIXES)
    ]
    for entry in classes:
        if not hasattr(Plugin.load("learner", entry).function, "fit"):
            raise QuintetError(f"`add_learners`: '{entry}' is no classifier. Name its class.")
    class_pool = _build_pool(
        Path("added"), {path.rpartition(".")[2]: {"class": path} for path in classes}
    )
    pools = [class_pool, *(read_pool(entry) for entry in entries if entry not in classes)]
    learners = [learner for pool in pools for learner in pool.learners]
    code = [checksum for pool in pools for checksum in pool.code]
    return replace(class_pool, learners=learners, code=code)


def _build_pool(path: Path, entries: Mapping[str, Any]) -> Pool:
    learners: list[Learner] = []
    code: set[Path] = set()
    for name, fields in expand_entries(entries, path):
        engine = "weka" if "weka" in fields else "sklearn"
        target = fields.pop("weka" if engine == "weka" else "class")
        import_paths = [target, *classes_named(fields)] if engine == "sklearn" else []
        root = next((p for p in (path.parent, Path()) if user_modules(import_paths, p)), None)
        code |= user_modules(import_paths, root) if root is not None else set()
        folder = str(root.resolve()) if root is not None else ""
        learners.append(Learner(name, target, engine, folder=folder, **fields))
    return Pool(safe_name(path.stem), path, learners, sorted(map(disk.sha256, code)))


def read_pools(entries: list[str]) -> dict[str, Pool]:
    pools: dict[str, Pool] = {}
    owners: dict[str, Path] = {}
    for pool in map(read_pool, entries):
        if pool.name in pools:
            raise QuintetError(f"{pool.path}: another pool is named '{pool.name}'. Rename one.")
        pools[pool.name] = pool
        for learner in pool.learners:
            if owners.setdefault(learner.name, pool.path) != pool.path:
                raise QuintetError(
                    f"{pool.path}: learner '{learner.name}' is also in {owners[learner.name]}. "
                    "Rename one."
                )
    return pools
