"""Hold what the user says about a data set, and enforce the limits on what is read."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from quintet.errors import DatasetError, suggest

# These limits bound memory and time. They were chosen by judgement, well above the largest sets of
# OpenML-CC18, which have 96,320 rows, 3,073 columns and 46 classes.
MAX_ROWS = 2_000_000
MAX_COLUMNS = 20_000
MAX_CLASSES = 500
MAX_BYTES = 4 * 2**30  # unpacked, and a cell counts as at least eight
MAX_LINE_BYTES = 2**24
MAX_TEXT_LENGTH = 5000  # characters. The rest of a longer text is not used

NO_COLUMN = "none"  # as `group` or `weight`: there is no such thing, whatever the file suggests
FORMATS = (".csv", ".tsv", ".txt", ".arff", ".parquet", ".xlsx", ".xls", ".data", ".zip")


@dataclass(frozen=True)
class Source:
    """A data set's origin: `sklearn:iris`, `openml:61`, `openml-task:59`, a URL or a path."""

    name: str
    source: str
    sha256: str = ""

    @property
    def is_task(self) -> bool:
        return self.source.startswith("openml-task:")

    @property
    def kind(self) -> str:
        scheme = self.source.partition(":")[0].lower()
        kinds = {"sklearn": "sklearn", "http": "url", "https": "url"}
        kinds |= dict.fromkeys(("openml", "openml-task"), "openml")
        return kinds.get(scheme, "file") if ":" in self.source else "file"


@dataclass(frozen=True)
class ReadOptions:
    """The options for reading a file. An empty one is inferred, and ambiguity is an error."""

    target: str = ""
    ignore: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    text: tuple[str, ...] = field(default=(), kw_only=True)
    decimal: str = ""
    dates: str = ""
    na_label: str = ""
    encoding: str = ""
    worksheet: str = ""
    group: str = ""
    time: str = ""
    weight: str = ""


def extension(name: str) -> str:
    """Give the known ending of a file name, with `.gz` if it has one, or else an empty string."""
    endings = (suffix + compression for suffix in FORMATS for compression in ("", ".gz"))
    return next((ending for ending in endings if name.lower().endswith(ending)), "")


def check_shape(rows: int, columns: int) -> None:
    if rows > MAX_ROWS:
        raise DatasetError(f"has more than {MAX_ROWS:,} rows, the limit. Use a sample.")
    if columns > MAX_COLUMNS:
        raise DatasetError(
            f"has {columns:,} columns, over the limit of {MAX_COLUMNS:,}. Keep fewer of them."
        )
    check_bytes(8 * rows * columns)


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise DatasetError(f"unpacks to over {MAX_BYTES // 2**30} GiB, the limit. Use a sample.")


def check_line(size: int) -> None:
    if size > MAX_LINE_BYTES:
        raise DatasetError(
            f"has a row of over {MAX_LINE_BYTES // 2**20} MiB, the limit. Shorten or remove it."
        )


def fold_name(name: str) -> str:
    """Remove the differences in a name that people do not see: case, spaces and underscores."""
    return " ".join(name.replace("_", " ").split()).casefold()


def find_column(query: str, columns: list[str]) -> str | None:
    """Find the column of that name, or else the only one that differs just in case or spacing."""
    if query in columns:
        return query
    matches = [name for name in columns if fold_name(name) == fold_name(query)]
    if len(matches) > 1:
        raise DatasetError(f"'{query}' could be any of the columns {matches}. Spell it exactly.")
    return matches[0] if matches else None


def require_column(query: str, names: list[str], setting: str) -> str:
    column = find_column(query, names)
    if column is None:
        raise DatasetError(f"has no column '{query}' (`{setting}`). {suggest(query, names)}")
    return column


def require_columns(query: Iterable[str], names: list[str], setting: str) -> tuple[str, ...]:
    """Find the requested columns. An entry is one name, or several with commas between them."""
    parts = ([entry] if find_column(entry, names) else entry.split(",") for entry in query)
    return tuple(require_column(name, names, setting) for part in parts for name in part)
