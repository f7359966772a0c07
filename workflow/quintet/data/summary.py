"""Hold the account of how a table was read, which is stored as `about.json`."""

from dataclasses import asdict, dataclass, fields

from quintet import disk, store
from quintet.data.checks.screening import TableFindings


@dataclass(frozen=True, kw_only=True)
class TableSummary(TableFindings):
    """A table's size, its origin and what was decided about it: a row of `datasets.csv`."""

    rows: int
    features: int
    numeric: int
    categorical: int
    missing: int
    classes: int
    target: str
    unlabelled: int
    ignored: list[str]
    read_as: list[str]
    source: str = ""
    sha256: str = ""

    def save(self, path: disk.StrPath) -> None:
        store.write_json(path, asdict(self))

    @classmethod
    def load(cls, path: disk.StrPath) -> "TableSummary":
        content = store.read_json(path)
        return cls(**{f.name: content[f.name] for f in fields(cls) if f.name in content})
