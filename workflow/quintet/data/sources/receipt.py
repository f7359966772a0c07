"""Make and check a data set's receipt, `source.json`, which says what file it is and from where."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from quintet import disk, store
from quintet.data.sources.fetch import fetch
from quintet.data.sources.transfer import NetworkOptions
from quintet.data.spec import Source
from quintet.errors import QuintetError


def fetch_locations(config: Mapping[str, Any]) -> tuple[Path, str | None, NetworkOptions]:
    """Give the places to look for files: the downloads, the mirror and the network."""
    network = NetworkOptions(
        config["openml_server"], config["download_timeout"], config["download_retries"]
    )
    return Path(config["downloads"]), config["mirror"], network


def new_receipt(source: Source, config: Mapping[str, Any]) -> dict[str, Any]:
    return fetch(source, *fetch_locations(config))


def checked_receipt(path: str, source: Source, config: Mapping[str, Any]) -> dict[str, Any]:
    """Load a stored receipt, and find its file again if that was moved or deleted since."""
    receipt = store.read_json(path)
    if Path(receipt["path"]).is_file() and disk.sha256(receipt["path"]) == receipt["sha256"]:
        return receipt
    current = new_receipt(source, config)
    if current["sha256"] != receipt["sha256"]:
        Path(path).unlink()
        raise QuintetError(f"{source.source}: has changed since it was fetched. Run again.")
    return current
