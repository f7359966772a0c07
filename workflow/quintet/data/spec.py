"""What the user says about a data set, and the limits on what is read."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from quintet.errors import DatasetError, suggest

# The largest sets of OpenML-CC18 have 96,320 rows, 3,073 columns and 46 classes.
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
    """Such as `sklearn:iris`, `openml:61`, `openml-task:59`, a URL or a path."""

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
    """How to read a file. Empty values mean "work it out, and stop if it is ambiguous"."""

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
    """The known ending of a file name, with `.gz` if it has one; else empty."""
    endings = (form + packed for form in FORMATS for packed in ("", ".gz"))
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
    """A column name without the differences people do not see: case, spaces, underscores."""
    return " ".join(name.replace("_", " ").split()).casefold()


def find_column(wanted: str, columns: list[str]) -> str | None:
    """The column of that name, else the only one that differs just in case or spacing."""
    if wanted in columns:
        return wanted
    alike = [name for name in columns if fold_name(name) == fold_name(wanted)]
    if len(alike) > 1:
        raise DatasetError(f"'{wanted}' could be any of the columns {alike}. Spell it exactly.")
    return alike[0] if alike else None


def require_column(wanted: str, names: list[str], setting: str) -> str:
    found = find_column(wanted, names)
    if found is None:
        raise DatasetError(f"has no column '{wanted}' (`{setting}`). {suggest(wanted, names)}")
    return found


def require_columns(wanted: Iterable[str], names: list[str], setting: str) -> tuple[str, ...]:
    """Each of `wanted` is a column's name, or else several with commas between them."""
    parts = ([one] if find_column(one, names) else one.split(",") for one in wanted)
    return tuple(require_column(name, names, setting) for part in parts for name in part)
