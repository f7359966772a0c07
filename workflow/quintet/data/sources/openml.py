"""OpenML's description of a data set, and its file."""

import hashlib
import os
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from xml.etree import ElementTree

from quintet.data.sources.transfer import Network, Refused, Unreachable, save
from quintet.errors import DatasetError, brief

_REFUSALS = ("111", "112")  # unknown data set, no access
_ABSENT = (404, 410, 412)  # OpenML answers 412 for what it does not have


class NoSuchFile(Exception):
    """The server does not have the data set in this format."""


@dataclass(frozen=True)
class Description:
    """`urls` maps file endings to addresses, the preferred first. `md5` is that of `main_url`."""

    urls: dict[str, str]
    main_url: str
    md5: str
    note: dict[str, Any]


def _api_key(url: str, network: Network) -> str:
    """The key in the settings file of OpenML's own client, for the server's domain only."""
    domain = (urlsplit(network.openml_server).hostname or "").removeprefix("www.")
    path = Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config", "openml", "config").expanduser()
    if not (f".{urlsplit(url).hostname}".endswith(f".{domain}") and path.is_file()):
        return ""
    found = re.search(r"(?m)^apikey *[=:] *(\S+)", path.read_text("utf-8", "replace"))
    return found[1] if found else ""


def _parsed(reply: bytes) -> ElementTree.Element:
    try:
        return ElementTree.fromstring(reply.decode("utf-8", "replace").strip())
    except ElementTree.ParseError:
        return ElementTree.Element("unreadable")


def _text(reply: ElementTree.Element, field: str) -> str:
    return reply.findtext(f"{{*}}{field}", "").strip()


def _note(source: str, reply: ElementTree.Element) -> dict[str, Any]:
    """What the file itself does not say."""
    lists = [*reply.iterfind("{*}row_id_attribute"), *reply.iterfind("{*}ignore_attribute")]
    names = (name.strip(' "') for entry in lists for name in (entry.text or "").split(","))
    note: dict[str, Any] = {
        "target": _text(reply, "default_target_attribute") or None,
        "ignore": [name for name in names if name],
    }
    if (status := _text(reply, "status")) not in ("", "active"):
        note["warnings"] = [
            f"OpenML marks {source} as {status.replace('_', ' ')}, so it may have known faults. "
            "Look there for an active version."
        ]
    return note


def describe(source: str, network: Network) -> Description:
    url = f"{network.openml_server.rstrip('/')}/data/{int(source.partition(':')[2])}"
    with tempfile.NamedTemporaryFile() as file:
        try:
            save(url, Path(file.name), network.timeout, _api_key(url, network))
            reply, cause = _parsed(file.read()), "the reply is no description of a data set"
        except Refused as refusal:
            reply, cause = _parsed(refusal.body), f"{url} answered {refusal.status}"
    if _text(reply, "code") in _REFUSALS:
        raise DatasetError(f"{source}: OpenML has no public data set with this id. Check the id.")
    if not reply.tag.endswith("data_set_description"):
        raise Unreachable(_text(reply, "message")[:200] or cause)
    main_url = _text(reply, "url")
    ending = ".parquet" if main_url.endswith((".pq", ".parquet")) else ".arff"
    urls = {".arff": "", ".parquet": _text(reply, "parquet_url"), ending: main_url}
    offered = {ending: address for ending, address in urls.items() if address}
    return Description(offered, main_url, _text(reply, "md5_checksum"), _note(source, reply))


def download(found: Description, ending: str, network: Network, path: Path) -> dict[str, Any]:
    """Write the checked file to `path`, and return the note to keep beside it."""
    url = found.urls[ending]
    try:
        save(url, path, network.timeout, _api_key(url, network) if url == found.main_url else "")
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
