"""Download one file over HTTP, and tell which failures are worth another attempt."""

import re
from dataclasses import dataclass
from pathlib import Path

from quintet.data.spec import MAX_BYTES
from quintet.errors import DatasetError, brief

_WEB_PAGE = re.compile(
    rb"(\xef\xbb\xbf)?\s*(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)?<(!doctype html|html|head|body)[\s>]",
    re.IGNORECASE | re.DOTALL,
)


@dataclass(frozen=True)
class NetworkOptions:
    """The settings for downloads."""

    openml_server: str
    timeout: float  # the seconds that a server may stay silent
    retries: int  # after the first attempt


class TransientError(Exception):
    """A failure that another attempt may not meet."""


class BadRequestError(DatasetError):
    """The server says that the request itself is wrong. `body` is the start of its reply."""

    def __init__(self, message: str, status: int = 0, body: bytes = b"") -> None:
        super().__init__(message)
        self.status, self.body = status, body


def save(url: str, path: Path, timeout: float, api_key: str = "") -> None:
    """Write the bytes at `url` to `path`. An error page is no file, even with status 200."""
    import requests

    query = {"api_key": api_key} if api_key else None
    try:
        with requests.get(url, query, stream=True, timeout=timeout) as reply:
            status, length = reply.status_code, reply.headers.get("Content-Length", "")
            if 400 <= status < 500 and status not in (408, 429):
                message = f"{url}: the server answered {status} {reply.reason}. Check the address."
                raise BadRequestError(message, status, next(reply.iter_content(2**16), b""))
            reply.raise_for_status()
            with path.open("wb") as file:
                for block in reply.iter_content(2**20):
                    file.write(block)
                    if max(file.tell(), int(length) if length.isdecimal() else 0) > MAX_BYTES:
                        raise DatasetError(
                            f"{url}: is over the {MAX_BYTES // 2**30} GiB limit. Use a sample."
                        )
    except requests.RequestException as error:
        raise TransientError(re.sub(r"api_key=[^\s&]*", "api_key=...", brief(error))) from None
    with path.open("rb") as file:
        if _WEB_PAGE.match(file.read(4096)):
            raise TransientError("the server sent a web page in place of the file")
