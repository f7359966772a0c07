"""Read pools of learners."""

from dataclasses import dataclass
from pathlib import Path

from quintet import store
from quintet.errors import QuintetError, suggest
from quintet.home import HOME, locate
from quintet.learners.spec import Learner
from quintet.study.schema import read_yaml, validate
from quintet.study.sheet import safe_name

BUILT_IN = HOME / "resources" / "pools"


@dataclass(frozen=True)
class Pool:
    """`code` holds checksums of the user's own modules, so that editing one retrains."""

    name: str
    path: Path
    learners: list[Learner]
    code: list[str]


def read_pool(entry: str) -> Pool:
    """A built-in pool by name, or any pool by path."""
    built_in = {path.stem: path for path in sorted(BUILT_IN.glob("*.yaml"))}
    path = built_in.get(entry) or locate(entry)
    if not path.is_file():
        raise QuintetError(
            f"config: `pools`: '{entry}' is neither a file nor built in. {suggest(entry, built_in)}"
        )
    content = read_yaml(path)
    validate(content, "pool", path)
    learners, code = [], []
    for name, fields in content["learners"].items():
        fields = dict(fields)
        engine = "weka" if "weka" in fields else "sklearn"
        target = fields.pop("weka" if engine == "weka" else "class")
        module = Path(*target.replace(":", ".").split(".")[:-1], "module").parent
        folder = ""
        for place in (path.parent, Path()):
            if (own := place / f"{module}.py").is_file():
                folder = str(place.resolve())
                code.append(store.sha256(own))
                break
        learners.append(Learner(name, target, engine, folder=folder, **fields))
    return Pool(safe_name(path.stem), path, learners, code)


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
