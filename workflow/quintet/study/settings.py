"""Resolve and check a study's config before any job runs."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from quintet.errors import QuintetError
from quintet.home import locate
from quintet.study import sheet
from quintet.study.layout import Layout, batches
from quintet.study.pools import Pool, read_pools
from quintet.study.schema import completed, schema, validate


@dataclass(frozen=True)
class Study:
    config: dict[str, Any]
    datasets: dict[str, sheet.Entry]
    pools: dict[str, Pool]

    @property
    def layout(self) -> Layout:
        return Layout(self.config["results"])

    @property
    def batches(self) -> dict[str, list[int]]:
        return batches(self.config["folds"], self.config["folds_per_job"])

    @property
    def learners(self) -> int:
        return sum(len(pool.learners) for pool in self.pools.values())

    def pick(self, *keys: str) -> dict[str, Any]:
        """Some settings. A rule that is given only those it uses reruns only when they change."""
        return {key: self.config[key] for key in keys}


def resolve(given: dict[str, Any]) -> Study:
    """Fill in defaults, read the sheet and the pools, and refuse what cannot work."""
    config = completed(dict(given), schema("config"))
    validate(config, "config", "config")
    config["results"] = str(Path(config["results"]).expanduser())
    config["downloads"] = config["downloads"] or f"{config['results']}/downloads"
    if config["mirror"] and not Path(config["mirror"]).is_dir():
        raise QuintetError(f"config: `mirror`: {config['mirror']} is no folder. Correct the path.")
    if config["data"]:
        datasets = sheet.single(config["data"], config)
    else:
        if stray := [key for key in sheet.READING_KEYS if config[key]]:
            raise QuintetError(
                f"config: `{stray[0]}` describes the file given as `data`. With a sheet of data "
                "sets, make it a column of the sheet."
            )
        datasets = sheet.read_sheet(locate(config["datasets"]))
    study = Study(config, datasets, read_pools(config["pools"]))
    if study.learners < config["size"]:
        raise QuintetError(
            f"config: the pools hold {study.learners} learner(s), fewer than the ensemble size of "
            f"{config['size']}. Add learners or lower `size`."
        )
    return study
