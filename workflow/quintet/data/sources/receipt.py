"""A data set's receipt, `source.json`: which file it is, and where that was found."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from quintet import store
from quintet.data.sources.fetch import fetch
from quintet.data.sources.transfer import Network
from quintet.data.spec import Source
from quintet.errors import QuintetError


def new_receipt(source: Source, config: Mapping[str, Any]) -> dict[str, Any]:
    network = Network(
        config["openml_server"], config["download_timeout"], config["download_retries"]
    )
    return fetch(source, Path(config["downloads"]), config["mirror"], network)


def checked_receipt(path: str, source: Source, config: Mapping[str, Any]) -> dict[str, Any]:
    """The stored receipt, with the file found again if it was moved or deleted since."""
    receipt = store.read_json(path)
    if Path(receipt["path"]).is_file() and store.sha256(receipt["path"]) == receipt["sha256"]:
        return receipt
    found = new_receipt(source, config)
    if found["sha256"] != receipt["sha256"]:
        Path(path).unlink()
        raise QuintetError(f"{source.source}: has changed since it was fetched. Run again.")
    return found
