"""Fetch OpenML's data sets, tasks and suites, as the `openml` package describes them.

The package sets no time-out and writes its cache in place. So each query gets a time limit and
a cache of its own, and files are downloaded by `transfer`.
"""

import hashlib
import logging
import re
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit
from xml.etree import ElementTree

from quintet.data.sources.transfer import BadRequestError, NetworkOptions, TransientError, save
from quintet.data.spec import check_shape
from quintet.errors import DatasetError, brief, naming_file

Answer = TypeVar("Answer")
# Another attempt will not cure these errors of OpenML. Others, such as 107 for "busy", may pass.
_UNKNOWN_CODES, _DENIED_CODES = (111, 151, 601), (102, 103, 112, 602)
_SPLIT_LINES_PER_BLOCK = 1_000_000  # by judgement, to bound the memory
_NOUNS = {"openml": "data set", "openml-task": "task", "openml-suite": "suite"}


@dataclass(frozen=True)
class DatasetDescription:
    """Where OpenML keeps a data set's files, and the note to store beside a download.

    `urls` maps file endings to addresses, the preferred first. `md5` is that of `main_url`.
    """

    urls: dict[str, str]
    main_url: str
    md5: str
    note: dict[str, Any]


def _raise_if_refused(source: str, code: int | None) -> None:
    noun = _NOUNS[source.partition(":")[0]]
    if code in _UNKNOWN_CODES:
        raise DatasetError(
            f"{source}: OpenML has no public {noun} with this id. Check the id."
        ) from None
    if code in _DENIED_CODES:
        raise DatasetError(
            f"{source}: OpenML denies access to this {noun}. Set `apikey` in "
            "~/.config/openml/config to the key of an account that may see it."
        ) from None


def _call_api(source: str, network: NetworkOptions, query: Callable[[Any, int], Answer]) -> Answer:
    """Call `query` with the `openml` package and the id in `source`, within the time limit."""
    import openml
    from openml import exceptions as errors

    number = source.partition(":")[2]
    future: Future[Answer] = Future()

    def work() -> None:
        try:
            future.set_result(query(openml, int(number)))
        except Exception as error:  # an odd reply raises whatever its parser happens to
            future.set_exception(error)

    openml.config.server = network.openml_server.rstrip("/")
    openml.config.set_retry_policy("human", 1)
    logging.disable(logging.WARNING)  # the package warns of every uncompressed reply
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as cache:
        openml.config.set_root_cache_directory(cache)
        threading.Thread(target=work, daemon=True).start()
        try:
            return future.result(network.timeout)
        except TimeoutError:
            raise TransientError("the request timed out") from None
        except Exception as error:
            denied = errors.OpenMLPrivateDatasetError | errors.OpenMLNotAuthorizedError  # no `code`
            code = _DENIED_CODES[0] if isinstance(error, denied) else getattr(error, "code", None)
            _raise_if_refused(source, code)
            malformed = isinstance(error, KeyError)
            cause = "the reply is a web page, or lacks a part" if malformed else brief(error)
            key = openml.config.apikey
            raise TransientError(cause.replace(key, "...") if key else cause) from None
        finally:
            logging.disable(logging.NOTSET)


def _api_key(url: str, network: NetworkOptions) -> str:
    """Give the API key in the package's settings, but only for the server's own domain."""
    import openml

    domain = (urlsplit(network.openml_server).hostname or "").removeprefix("www.")
    return str(openml.config.apikey) * f".{urlsplit(url).hostname}".endswith(f".{domain}")


def _save_url(source: str, url: str, network: NetworkOptions, path: Path) -> None:
    """Download a file. OpenML's errors share one HTTP status, so the code in the reply decides."""
    try:
        save(url, path, network.timeout, _api_key(url, network))
    except BadRequestError as refusal:
        code = re.search(rb"<oml:code>(\d+)<", refusal.body)
        _raise_if_refused(source, int(code[1]) if code else None)
        answer = f"with OpenML's error {int(code[1])}" if code else refusal.status
        raise TransientError(f"{url} answered {answer}") from None


def _describe_dataset(openml: Any, number: int) -> DatasetDescription:
    dataset = openml.datasets.get_dataset(number)
    cached = Path(openml.config.get_cache_directory(), "datasets", str(number), "description.xml")
    reply = ElementTree.fromstring(cached.read_text("utf-8").strip())  # two fields are only there
    lists = [dataset.row_id_attribute or "", *(dataset.ignore_attribute or [])]
    names = (name.strip(' "') for entry in lists for name in entry.split(","))
    note = {"target": dataset.default_target_attribute, "ignore": list(filter(None, names))}
    if (status := reply.findtext("{*}status") or "active") != "active":
        note["warnings"] = [
            f"OpenML marks openml:{number} as {status.replace('_', ' ')}, so it may have known "
            "faults. Look there for an active version."
        ]
    main_url = dataset.url or ""
    ending = ".parquet" if main_url.endswith((".pq", ".parquet")) else ".arff"
    urls = {".arff": "", ".parquet": reply.findtext("{*}parquet_url"), ending: main_url}
    offered = {ending: address for ending, address in urls.items() if address}
    return DatasetDescription(offered, main_url, dataset.md5_checksum or "", note)


def _official_folds(path: Path) -> list[list[int]]:
    """Read from a task's file of splits the fold that tests each row, for each repeat.

    The file has a line for each row, fold and repeat, so it is read in blocks.
    """
    import pandas as pd

    with path.open(encoding="latin-1") as file:
        header = takewhile(lambda line: not line.startswith("@data"), map(str.lower, file))
        names = re.findall(r"(?m)^@attribute\s+\W?(\w+)", "".join(header))
        blocks = pd.read_csv(file, names=names, comment="%", chunksize=_SPLIT_LINES_PER_BLOCK)
        test_rows = pd.concat(
            block.loc[block["type"].str.contains("TEST"), ["repeat", "rowid", "fold"]].astype(int)
            for block in blocks
        )
    check_shape(rows := test_rows["rowid"].max() + 1, 0)
    complete = len(test_rows) == test_rows["repeat"].nunique() * rows
    if not complete or test_rows.duplicated(["repeat", "rowid"]).any():
        raise TransientError("its splits do not test each row once")
    return list(test_rows.pivot(index="repeat", columns="rowid", values="fold").to_numpy().tolist())


def _describe_task(source: str, network: NetworkOptions, scratch: Path) -> DatasetDescription:
    """Describe a task. The package's `get_task` fails if the server has no list of features."""
    number = int(source.partition(":")[2])
    _save_url(source, f"{network.openml_server.rstrip('/')}/task/{number}", network, scratch)
    task = ElementTree.fromstring(scratch.read_bytes().strip())

    def field(*names: str) -> str:
        return task.findtext(".//" + "/".join("{*}" + name for name in names), "").strip()

    data_set = f"openml:{int(field('data_set_id'))}"
    kind = field("task_type"), field("estimation_procedure", "type")
    if kind != ("Supervised Classification", "crossvalidation"):
        raise DatasetError(f"{source}: is no cross-validation of a classifier. Use {data_set}.")
    description = describe(data_set, network)
    _save_url(source, field("data_splits_url"), network, scratch)
    with naming_file(source):
        task_note = {"target": field("target_feature"), "official_folds": _official_folds(scratch)}
    return replace(description, note=description.note | task_note)


def describe(source: str, network: NetworkOptions) -> DatasetDescription:
    """Describe a data set, or a task's data set with the task's target and `official_folds`."""
    if source.startswith("openml:"):
        return _call_api(source, network, _describe_dataset)
    with tempfile.TemporaryDirectory() as folder:
        try:
            return _describe_task(source, network, Path(folder, "reply"))
        except DatasetError:
            raise
        except (ElementTree.ParseError, AttributeError, KeyError, ValueError) as error:
            raise TransientError(f"the task or its splits cannot be read: {brief(error)}") from None


def suite_tasks(source: str, network: NetworkOptions) -> dict[int, str]:
    """Map the id of each task in a suite to the name of its data set."""

    def list_tasks(openml: Any, number: int) -> dict[int, str]:
        ids = openml.study.get_suite(number).tasks
        names = openml.tasks.list_tasks(task_id=ids, output_format="dataframe").set_index("tid")
        return {task: names["name"].get(task, "task") for task in ids}

    return _call_api(source, network, list_tasks)


def download(
    source: str, description: DatasetDescription, ending: str, network: NetworkOptions, path: Path
) -> dict[str, Any]:
    """Write the checked file to `path`, and return the note to keep beside it."""
    _save_url(source, url := description.urls[ending], network, path)
    if url == description.main_url and description.md5:
        with path.open("rb") as file:
            md5 = hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
        if md5 != description.md5.lower():
            raise TransientError(f"its checksum is {md5}, but OpenML says {description.md5}")
    elif ending == ".parquet":  # it has no checksum, but its footer shows that it is whole
        import pyarrow.parquet as pq

        try:
            pq.read_metadata(path)
        except (OSError, ValueError) as error:
            raise TransientError(brief(error)) from None
    return description.note
