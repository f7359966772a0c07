"""Where a study keeps its files. Names may be wildcards, so rules and readers share these."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Layout:
    results: str

    def file(self, name: str) -> str:
        return f"{self.results}/{name}"

    def table(self, name: str) -> str:
        return self.file(f"tables/{name}.csv")

    def log(self, name: str) -> str:
        return self.file(f"logs/{name}.log")

    def of(self, name: str, dataset: str = "{dataset}") -> str:
        """One of a data set's files."""
        return self.file(f"datasets/{dataset}/{name}")

    def trained(
        self,
        kind: str,
        dataset: str = "{dataset}",
        pool: str = "{pool}",
        part: str = "{part}",
        batch: str = "{batch}",
    ) -> str:
        """The "predictions" or "fits" of one training job."""
        return self.of(f"{pool}/{part}-{batch}.{kind}.parquet", dataset)


def batches(folds: int, per_job: int) -> dict[str, list[int]]:
    """The folds of each training job, by a name such as `0-4`."""
    groups = [list(range(i, min(i + per_job, folds))) for i in range(0, folds, per_job)]
    return {f"{group[0]}-{group[-1]}": group for group in groups}
