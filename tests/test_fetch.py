"""Downloads, against a server on loopback."""

import hashlib
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from helpers import SHARED, needs_shared
from quintet.data.fetch import Network, fetch
from quintet.data.prepare import prepare_fetched
from quintet.data.spec import Reading, Source
from quintet.errors import DatasetError

BODY = b"x,label\n1,a\n2,b\n"
DIGEST = hashlib.sha256(BODY).hexdigest()
UNKNOWN = b"""<oml:error xmlns:oml="http://openml.org/openml">
<oml:code>111</oml:code><oml:message>Unknown dataset</oml:message></oml:error>"""


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        replies = self.server.replies.get(self.path, [(404, b"")])
        status, body = replies.pop(0) if len(replies) > 1 else replies[0]
        if status == "stall":
            self.server.released.wait(30)
            return
        self.send_response(200 if status == "cut" else status)
        self.send_header("Content-Length", len(body) + 10 * (status == "cut"))
        self.send_header("Content-Type", "text/plain; charset=utf-8")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.replies, server.asked, server.released = {}, [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"

        def get(source, sha256="", mirror=None, retries=0, timeout=10):
            network = Network(f"{server.url}/api/v1/xml", timeout, retries)
            source = server.url + source if source.startswith("/") else source
            return fetch(Source("set", source, sha256), tmp_path / "kept", mirror, network)

        server.get = get
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.released.set()
        server.shutdown()


@pytest.mark.parametrize("sha256", [DIGEST, ""])
def test_a_download_is_retried_then_kept_and_reused(server, sha256):
    server.replies["/a.csv"] = [("cut", BODY), (200, BODY), (500, b"")]
    for _ in range(2):
        assert Path(server.get("/a.csv", sha256, retries=1)["path"]).read_bytes() == BODY
    assert len(server.asked) == 2


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ((200, b"other"), "SHA-256"),
        ((404, b""), "404"),
        ((503, b""), "`mirror`"),
        (("stall", b""), "timed out"),
    ],
)
def test_a_failed_download_leaves_the_good_copy_and_nothing_else(server, tmp_path, reply, cause):
    server.replies |= {"/a.csv": [(200, BODY)], "/b.csv": [reply]}
    kept = Path(server.get("/a.csv")["path"])
    with pytest.raises(DatasetError, match=f"b.csv: .*{cause}"):
        server.get("/b.csv", "0" * 64, timeout=0.5 if reply[0] == "stall" else 10)
    assert kept.read_bytes() == BODY
    assert sorted(path.name for path in kept.parent.iterdir()) == ["set.csv", "set.csv.source.json"]


def test_a_damaged_copy_is_downloaded_again(server):
    server.replies["/a.csv"] = [(200, BODY)]
    Path(server.get("/a.csv")["path"]).write_bytes(BODY[:5])
    assert server.get("/a.csv")["sha256"] == DIGEST


def test_the_mirror_comes_before_the_network_and_is_checked(server, tmp_path):
    (tmp_path / "set.csv").write_bytes(BODY)
    assert server.get("/a.csv", DIGEST, tmp_path)["path"] == str(tmp_path / "set.csv")
    with pytest.raises(DatasetError, match=r"set\.csv: has SHA-256"):
        server.get("/a.csv", "0" * 64, tmp_path)
    assert server.asked == []


def serve_anneal(server, damage=b""):
    folder = SHARED / "openml" / "anneal"
    description = (folder / "description.xml").read_text("utf-8")
    description = re.sub(
        "<oml:url>.*?</oml:url>", f"<oml:url>{server.url}/file</oml:url>", description
    )
    server.replies["/api/v1/xml/data/2"] = [(200, description.encode())]
    server.replies["/file"] = [(200, (folder / "dataset.arff").read_bytes() + damage)]


@needs_shared
def test_openml_loads_and_its_download_serves_as_a_mirror(server, tmp_path):
    serve_anneal(server)
    server.get("openml:2")
    server.replies.clear()
    about = prepare_fetched(server.get("openml:2", mirror=tmp_path / "kept"), Reading())[1]
    assert [about[key] for key in ("rows", "features", "classes", "target")] == [
        898,
        38,
        5,
        "class",
    ]


@needs_shared
def test_openml_bad_checksum(server, tmp_path):
    serve_anneal(server, damage=b"\n")
    with pytest.raises(DatasetError, match=r"openml:2: .*[Cc]hecksum"):
        server.get("openml:2")
    assert list((tmp_path / "kept").iterdir()) == []


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ((412, UNKNOWN), "no public data set"),
        ((500, b"oops"), "`mirror`"),
        (("stall", b""), "timed out"),
    ],
)
def test_openml_failures(server, reply, cause):
    server.replies["/api/v1/xml/data/7"] = [reply]
    with pytest.raises(DatasetError, match=f"openml:7: .*{cause}"):
        server.get("openml:7", timeout=0.5 if reply[0] == "stall" else 10)
