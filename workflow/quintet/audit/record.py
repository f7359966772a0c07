"""`study.json`: settings, versions, seeds and a checksum of every file."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from quintet import store, versions
from quintet.errors import QuintetError, Skipped
from quintet.home import HOME
from quintet.study.fingerprint import fingerprint
from quintet.study.layout import Layout


def record(
    config: Mapping[str, Any], plan: Mapping[str, Any], files: Iterable[str]
) -> dict[str, Any]:
    """`plan` names the data sets, pools and batches, from which each stored file's path follows."""
    layout, data, trained_with = Layout(config["results"]), {}, []
    paths = sorted(set(files))
    for path in (path for path in paths if path.endswith("/about.json")):
        with suppress(Skipped):
            about = store.read_json(path)
            data[Path(path).parent.name] = {key: about[key] for key in ("source", "sha256")}
    for path in (path for path in paths if path.endswith(".fits.parquet")):
        with suppress(Skipped):
            used = store.open_parquet(path)[1].get("packages")
            trained_with += [used] if used and used not in trained_with else []
    scripts = sorted((HOME / "workflow" / "scripts").glob("*.py"))
    return {
        "config": dict(config),
        "seed": config["seed"],
        "plan": dict(plan),
        "data": data,
        "commit": versions.commit(),
        "code": {script.stem: fingerprint(script.stem) for script in scripts},
        "packages": versions.packages(),
        "trained_with": trained_with,
        "files": {str(Path(p).relative_to(layout.results)): store.sha256(p) for p in paths},
    }


class Recorded:
    """A finished study, wherever its folder has been moved to."""

    def __init__(self, results: str) -> None:
        self.layout = Layout(str(Path(results)))
        if not Path(results, "study.json").exists():
            raise QuintetError(
                f"{results}: has no study.json. Give the folder of a finished study."
            )
        self.record = store.read_json(self.layout.file("study.json"))
        self.config, self.plan = self.record["config"], self.record["plan"]

    def files(self, dataset: str) -> dict[str, Any]:
        plan, validation = self.plan, self.config["validation"]
        return self.layout.stored(dataset, plan["pools"], plan["batches"], validation)
