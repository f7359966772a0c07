"""Hold the format version of stored files. Only `store` and `migrations` may know of it."""

import json
from pathlib import Path

FORMAT = 6


def format_of(path: str | Path) -> int | None:
    """Read the format version of a JSON or Parquet file of Quintet's. Any other file has none."""
    try:
        if Path(path).suffix == ".parquet":
            import pyarrow.parquet as pq

            return int(json.loads(pq.read_schema(path).metadata[b"quintet"])["format"])
        return int(json.loads(Path(path).read_bytes())["format"])
    except (OSError, ValueError, KeyError, TypeError):
        return None
