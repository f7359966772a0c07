"""OpenML's data sets, tasks and suites, as the `openml` package describes them.

The package sets no time-out and writes its cache in place. So each question gets a time limit and
a cache of its own, and files are downloaded by `transfer`.
"""

import hashlib
import logging
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit
from xml.etree import ElementTree

from quintet.data.sources.transfer import Network, Refused, Unreachable, save
from quintet.data.spec import Reading
from quintet.errors import DatasetError, brief

Answer = TypeVar("Answer")
_REFUSALS = (111, 112, 151, 601)  # unknown data set, no access, unknown task, unknown suite
_ABSENT = (404, 410, 412)  # OpenML answers 412 for what it does not have
_NOUNS = {"openml": "data set", "openml-task": "task", "openml-suite": "suite"}


class NoSuchFile(Exception):
    """The server does not have the data set in this format."""


@dataclass(frozen=True)
class Description:
    """`urls` maps file endings to addresses, the preferred first. `md5` is that of `main_url`."""

    urls: dict[str, str]
    main_url: str
    md5: str
    note: dict[str, Any]


def _ask(source: str, network: Network, question: Callable[[Any, int], Answer]) -> Answer:
    """`question` gets the package, and the id in `source`."""
    import openml

    kind, _, number = source.partition(":")
    answer: Future[Answer] = Future()

    def work() -> None:
        try:
            answer.set_result(question(openml, int(number)))
        except Exception as error:  # an odd reply raises whatever its parser happens to
            answer.set_exception(error)

    openml.config.server = network.openml_server.rstrip("/")
    openml.config.set_retry_policy("human", 1)
    logging.disable(logging.WARNING)  # of every uncompressed reply
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as cache:
        openml.config.set_root_cache_directory(cache)
        threading.Thread(target=work, daemon=True).start()
        try:
            return answer.result(network.timeout)
        except TimeoutError:
            raise Unreachable("the request timed out") from None
        except Exception as error:
            if getattr(error, "code", None) in _REFUSALS:
                noun = _NOUNS[kind]
                raise DatasetError(
                    f"{source}: OpenML has no public {noun} with this id. Check the id."
                ) from None
            unread = isinstance(error, KeyError)
            cause = "the reply is a web page, or lacks a part" if unread else brief(error)
            key = openml.config.apikey
            raise Unreachable(cause.replace(key, "...") if key else cause) from None
        finally:
            logging.disable(logging.NOTSET)


def _api_key(url: str, network: Network) -> str:
    """That of the package's settings, for the server's domain only."""
    import openml

    domain = (urlsplit(network.openml_server).hostname or "").removeprefix("www.")
    return str(openml.config.apikey) * f".{urlsplit(url).hostname}".endswith(f".{domain}")


def _data_set(openml: Any, number: int) -> Description:
    found = openml.datasets.get_dataset(number)
    cached = Path(openml.config.get_cache_directory(), "datasets", str(number), "description.xml")
    reply = ElementTree.fromstring(cached.read_text("utf-8").strip())  # two fields are only there
    lists = [found.row_id_attribute or "", *(found.ignore_attribute or [])]
    names = (name.strip(' "') for entry in lists for name in entry.split(","))
    note = {"target": found.default_target_attribute, "ignore": list(filter(None, names))}
    if (status := reply.findtext("{*}status") or "active") != "active":
        note["warnings"] = [
            f"OpenML marks openml:{number} as {status.replace('_', ' ')}, so it may have known "
            "faults. Look there for an active version."
        ]
    main_url = found.url or ""
    ending = ".parquet" if main_url.endswith((".pq", ".parquet")) else ".arff"
    urls = {".arff": "", ".parquet": reply.findtext("{*}parquet_url"), ending: main_url}
    offered = {ending: address for ending, address in urls.items() if address}
    return Description(offered, main_url, found.md5_checksum or "", note)


def _official_folds(url: str, network: Network) -> list[list[int]]:
    """For each repeat, the fold in which each row is tested."""
    from quintet.data.formats import files

    with tempfile.TemporaryDirectory() as folder:
        save(url, path := Path(folder, "splits.arff"), network.timeout, _api_key(url, network))
        rows = files.read(path, Reading(), []).frame
    tested = rows.loc[rows["type"] == "TEST", ["repeat", "rowid", "fold"]].astype(int)
    whole = len(tested) == tested["repeat"].nunique() * (tested["rowid"].max() + 1)
    if not whole or tested.duplicated(["repeat", "rowid"]).any():
        raise Unreachable("its splits do not test each row once")
    return list(tested.pivot(index="repeat", columns="rowid", values="fold").to_numpy().tolist())


def describe(source: str, network: Network) -> Description:
    """Of a data set, or of a task's data set with the task's target and `official_folds`."""
    if source.startswith("openml:"):
        return _ask(source, network, _data_set)
    task = _ask(source, network, lambda openml, number: openml.tasks.get_task(number))
    procedure = task.estimation_procedure
    if (task.task_type, procedure["type"]) != ("Supervised Classification", "crossvalidation"):
        raise DatasetError(
            f"{source}: is no cross-validation of a classifier. Use openml:{task.dataset_id}."
        )
    found = describe(f"openml:{task.dataset_id}", network)
    folds = _official_folds(procedure["data_splits_url"], network)
    return replace(found, note=found.note | {"target": task.target_name, "official_folds": folds})


def suite_tasks(source: str, network: Network) -> dict[int, str]:
    """Each task's id, with the name of its data set."""

    def listed(openml: Any, number: int) -> dict[int, str]:
        ids = openml.study.get_suite(number).tasks
        names = openml.tasks.list_tasks(task_id=ids, output_format="dataframe").set_index("tid")
        return {task: names["name"].get(task, "task") for task in ids}

    return _ask(source, network, listed)


def download(found: Description, ending: str, network: Network, path: Path) -> dict[str, Any]:
    """Write the checked file to `path`, and return the note to keep beside it."""
    url = found.urls[ending]
    try:
        save(url, path, network.timeout, _api_key(url, network))
    except Refused as refusal:
        if refusal.status in _ABSENT:
            raise NoSuchFile from None
        raise Unreachable(f"{url} answered {refusal.status}") from None
    if url == found.main_url and found.md5:
        with path.open("rb") as file:
            md5 = hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
        if md5 != found.md5.lower():
            raise Unreachable(f"its checksum is {md5}, but OpenML says {found.md5}")
    elif ending == ".parquet":  # it has no checksum, but its footer shows that it is whole
        import pyarrow.parquet as pq

        try:
            pq.read_metadata(path)
        except (OSError, ValueError) as error:
            raise Unreachable(brief(error)) from None
    return found.note
