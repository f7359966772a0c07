"""Find or download a data set's file, and keep it."""

import shutil
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from quintet import store
from quintet.data.spec import FORMATS, MAX_BYTES, Source, extension
from quintet.errors import DatasetError, brief

BUNDLED = ("iris", "wine", "breast_cancer", "digits")
_OPENML_REFUSALS = (111, 112)  # unknown data set, no access


@dataclass(frozen=True)
class Network:
    """`timeout` is the seconds a server may stay silent; `retries` follow the first attempt."""

    openml_server: str
    timeout: float
    retries: int


def in_folder(folder: str | Path | None, name: str) -> list[Path]:
    """The files `<name>.<known extension>` in a mirror or download folder."""
    if not folder:
        return []
    paths = (Path(folder, name + form + packed) for form in FORMATS for packed in ("", ".gz"))
    return [path for path in paths if path.is_file()]


def _note(path: Path) -> Path:
    """Beside a download: where it came from, its checksum, and what OpenML says about it."""
    return path.with_name(path.name + ".source.json")


def _verified(source: Source, path: Path, shown: object) -> str:
    digest = store.sha256(path)
    if source.sha256 and digest != source.sha256:
        raise DatasetError(
            f"{shown}: has SHA-256 {digest}, but the sheet says {source.sha256}. "
            "Replace the file, or correct the sheet."
        )
    return digest


def fetch(source: Source, downloads: Path, mirror: str | None, network: Network) -> dict[str, Any]:
    """A receipt for the data set's file: from its own path, the mirror, a kept copy or the net."""

    def receipt(path: Path) -> dict[str, Any]:
        note = store.read_json(_note(path)) if _note(path).exists() else {}
        found = {"path": str(path), "sha256": _verified(source, path, path)}
        return note | found | {"source": source.source}

    if source.kind == "file" and Path(source.source).is_file():
        return receipt(Path(source.source))
    if mirrored := in_folder(mirror, source.name):
        matching = [path for path in mirrored if store.sha256(path) == source.sha256]
        return receipt((matching or mirrored)[0])
    if source.kind == "file":
        raise DatasetError(f"{source.source}: no such file. Correct the path.")
    for path in in_folder(downloads, source.name):
        note = store.read_json(_note(path)) if _note(path).exists() else {}
        recorded = note.get("sha256") if note.get("source") == source.source else None
        if store.sha256(path) == (source.sha256 or recorded):
            return receipt(path)
    return receipt(_download(source, downloads, network))


def _download(source: Source, downloads: Path, network: Network) -> Path:
    ending = {"sklearn": ".csv", "openml": ".arff"}.get(source.kind)
    path = downloads / (source.name + (ending or extension(urlsplit(source.source).path) or ".csv"))
    with store.atomic(path) as scratch:
        for attempt in range(network.retries + 1):
            try:
                note = _GETTERS[source.kind](source.source, scratch, network)
                break
            except _Unreachable as error:
                if attempt == network.retries:
                    raise DatasetError(
                        f"{source.source}: could not be downloaded ({error}). Without a network, "
                        f"put the file in a folder as {path.name} and set `mirror` to that folder; "
                        "`snakemake fetch` on a connected machine fills one."
                    ) from None
                time.sleep(2**attempt / 2)
        digest = _verified(source, scratch, source.source)
    store.write_json(_note(path), note | {"source": source.source, "sha256": digest})
    return path


class _Unreachable(Exception):
    """A failure that another attempt may not meet."""


def _bundled(source: str, path: Path, network: Network) -> dict[str, Any]:
    from sklearn import datasets

    bunch = getattr(datasets, f"load_{source.partition(':')[2]}")(as_frame=True)
    bunch.data.assign(target=bunch.target_names[bunch.target]).to_csv(path, index=False)
    return {"target": "target"}


def _url(source: str, path: Path, network: Network) -> dict[str, Any]:
    import requests

    try:
        with requests.get(source, stream=True, timeout=network.timeout) as reply:
            if 400 <= reply.status_code < 500 and reply.status_code not in (408, 429):
                raise DatasetError(
                    f"{source}: the server answered {reply.status_code} {reply.reason}. "
                    "Check the address."
                )
            reply.raise_for_status()
            with path.open("wb") as file:
                for block in reply.iter_content(2**20):
                    file.write(block)
                    if max(file.tell(), int(reply.headers.get("Content-Length", 0))) > MAX_BYTES:
                        raise DatasetError(
                            f"{source}: is over the {MAX_BYTES // 2**30} GiB limit. Use a sample."
                        )
    except requests.RequestException as error:
        raise _Unreachable(brief(error)) from None
    return {}


def _openml(source: str, path: Path, network: Network) -> dict[str, Any]:
    import os
    from functools import partialmethod
    from unittest.mock import patch

    import openml
    import requests

    openml.config.server = network.openml_server
    openml.config.set_retry_policy("human", n_retries=1)
    # The client sets no time-out, checks only ARFF against a checksum, and empties its cache
    # when a call fails. So it gets a time-out, no Parquet, and a cache of its own.
    timed = partialmethod(requests.Session.request, timeout=network.timeout)
    with (
        tempfile.TemporaryDirectory(prefix=".openml-", dir=path.parent) as cache,
        patch.object(requests.Session, "request", timed),
        patch.dict(os.environ, OPENML_SKIP_PARQUET="true"),
    ):
        openml.config.set_root_cache_directory(cache)
        try:
            found = openml.datasets.get_dataset(int(source.partition(":")[2]), download_data=True)
        except (openml.exceptions.PyOpenMLError, requests.RequestException) as error:
            private = isinstance(error, openml.exceptions.OpenMLPrivateDatasetError)
            if private or getattr(error, "code", None) in _OPENML_REFUSALS:
                raise DatasetError(
                    f"{source}: OpenML has no public data set with this id. Check the id."
                ) from None
            raise _Unreachable(brief(error)) from None
        shutil.copyfile(str(found.data_file), path)
    ignore = [found.row_id_attribute, *(found.ignore_attribute or [])]
    return {
        "target": found.default_target_attribute,
        "ignore": [name for entry in ignore if entry for name in entry.split(",")],
    }


_GETTERS: dict[str, Callable[[str, Path, Network], dict[str, Any]]] = {
    "sklearn": _bundled,
    "url": _url,
    "openml": _openml,
}
