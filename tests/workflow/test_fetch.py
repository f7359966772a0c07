"""Downloads, against a server on loopback."""

import hashlib
import os
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from sklearn.model_selection import KFold

from helpers import SHARED, Project, needs_shared, table
from quintet import store
from quintet.data.prepare import prepare_fetched
from quintet.data.sources.fetch import fetch, suite_sheet
from quintet.data.sources.transfer import NetworkOptions
from quintet.data.spec import MAX_ROWS, ReadOptions, Source
from quintet.data.splits.roles import Splits
from quintet.errors import DatasetError

BODY = b"x,label\n1,a\n2,b\n"
DIGEST = hashlib.sha256(BODY).hexdigest()


def refusal(code):
    fields = f"<oml:code>{code}</oml:code><oml:message>No</oml:message>"
    return 412, f'<oml:error xmlns:oml="http://openml.org/openml">{fields}</oml:error>'.encode()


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
def server(tmp_path, monkeypatch):
    for folder in ("XDG_CONFIG_HOME", "XDG_CACHE_HOME"):  # away from a real OpenML key
        monkeypatch.setenv(folder, str(tmp_path / "home"))
    monkeypatch.setattr("openml.config.apikey", "")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.replies, server.asked, server.released = {}, [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"

        def get(source, sha256="", mirror=None, retries=0, timeout=10):
            network = NetworkOptions(f"{server.url}/api/v1/xml", timeout, retries)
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
    about = prepare_fetched(server.get("openml:2", mirror=tmp_path / "kept"), ReadOptions())[1]
    assert [getattr(about, key) for key in ("rows", "features", "classes", "target")] == [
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
        (refusal(111), "no public data set"),
        ((500, b"oops"), "`mirror`"),
        (("stall", b""), "timed out"),
    ],
)
def test_openml_failures(server, reply, cause):
    server.replies["/api/v1/xml/data/7"] = [reply]
    with pytest.raises(DatasetError, match=f"openml:7: .*{cause}"):
        server.get("openml:7", timeout=0.5 if reply[0] == "stall" else 10)


PAGE = b"<!DOCTYPE html>\n<html><head><title>Down</title></head><body>Back soon</body></html>"
DESCRIPTION = "/api/v1/xml/data/7"
ARFF = (
    "% caf\xe9\n@relation r\n@attribute id numeric\n@attribute label {a,b}\n@attribute x numeric\n"
    "@data\n1,a,0.5\n2,b,0.7\n3,a,0.1\n4,b,0.9\n"
).encode("latin-1")


def serve_set(server, **changes):
    """Data set 7, whose file is not UTF-8 and whose target is not its last column."""
    fields = {
        **{"id": 7, "name": "set", "version": 1, "format": "ARFF"},
        "url": f"{server.url}/file",
        "md5_checksum": hashlib.md5(ARFF).hexdigest(),
        "default_target_attribute": "label",
        "row_id_attribute": "id",
        "status": "active",
    }
    body = "".join(f"<oml:{k}>{v}</oml:{k}>" for k, v in (fields | changes).items())
    root = "oml:data_set_description"
    reply = f'<{root} xmlns:oml="http://openml.org/openml">{body}</{root}>'
    server.replies |= {DESCRIPTION: [(200, reply.encode())], "/file": [(200, ARFF)]}


def test_an_openml_file_is_kept_byte_for_byte_with_what_its_description_says(server):
    serve_set(server, ignore_attribute='"a", "b c"')
    receipt = server.get("openml:7")
    assert Path(receipt["path"]).read_bytes() == ARFF
    assert (receipt["target"], receipt["ignore"]) == ("label", ["id", "a", "b c"])
    assert "warnings" not in receipt


@pytest.mark.parametrize(
    ("source", "address"), [("openml:7", DESCRIPTION), ("openml:7", "/file"), ("/file", "/file")]
)
@pytest.mark.parametrize("reply", [(200, PAGE), (503, PAGE)])
def test_an_error_page_is_retried_and_never_kept(server, tmp_path, source, address, reply):
    serve_set(server)
    server.replies[address][:0] = [reply, reply]
    with pytest.raises(DatasetError, match="could not be downloaded"):
        server.get(source)
    assert list(tmp_path.glob("kept/*")) == []
    assert Path(server.get(source, retries=1)["path"]).read_bytes() == ARFF


def test_an_error_page_obeys_on_failure_skip(server, tmp_path):
    server.replies[DESCRIPTION] = [(200, PAGE)]
    project = Project(tmp_path, on_failure="skip", download_retries=0)
    project.set(openml_server=f"{server.url}/api/v1/xml/")
    project.sheet(extra="far\topenml:7\t\n")
    assert "web page" in project.run("fetch")


def test_a_deactivated_set_draws_a_warning_also_from_a_copy(server, tmp_path):
    serve_set(server, status="deactivated")
    for mirror in (None, None, tmp_path / "kept"):
        (warning,) = server.get("openml:7", mirror=mirror)["warnings"]
        assert "openml:7 as deactivated" in warning
    assert len(server.asked) == 2


def test_a_mirrored_set_keeps_its_target_or_says_that_it_cannot(server, tmp_path):
    serve_set(server)
    server.get("openml:7")
    mirror = (tmp_path / "kept").rename(tmp_path / "mirror")
    (mirror / "set.csv").write_bytes(BODY)  # left from when the name meant another source
    about = prepare_fetched(server.get("openml:7", mirror=mirror), ReadOptions())[1]
    assert (about.target, about.ignored) == ("label", ["id"])
    (mirror / "set.csv").unlink()
    assert "from openml:7, not from" in server.get("openml:8", mirror=mirror)["warnings"][0]
    (mirror / "set.arff.source.json").unlink()
    assert "Copy set.arff.source.json" in server.get("openml:7", mirror=mirror)["warnings"][0]


@pytest.mark.parametrize("url", ["", "/gone"])
def test_parquet_is_used_when_there_is_no_arff(server, url):
    serve_set(server, url=url and server.url + url, parquet_url=f"{server.url}/set.pq")
    whole = table().assign(id=1).to_parquet()
    server.replies["/set.pq"] = [(200, whole[:-20]), (200, whole)]
    receipt = server.get("openml:7", retries=1)
    about = prepare_fetched(receipt, ReadOptions())[1]
    assert (Path(receipt["path"]).name, about.rows, about.features) == ("set.parquet", 90, 3)


@pytest.mark.parametrize(
    "reply", [(503, b""), (403, b""), (200, PAGE), (200, ARFF[:-1]), ("cut", ARFF), refusal(107)]
)
def test_an_arff_that_fails_every_attempt_gives_way_to_parquet(server, reply):
    serve_set(server, parquet_url=f"{server.url}/set.pq")
    whole = table().to_parquet()
    server.replies |= {"/file": [reply], "/set.pq": [(503, b""), (200, whole)]}
    receipt = server.get("openml:7", retries=1)
    assert Path(receipt["path"]).read_bytes() == whole
    assert server.asked[1:] == ["/file", "/file", "/set.pq", "/set.pq"]
    assert "has no checksum" in receipt["warnings"][0]


def test_the_sheets_checksum_picks_the_format_and_hides_no_failure(server):
    serve_set(server, parquet_url=f"{server.url}/set.pq")
    server.replies["/set.pq"] = [(200, whole := table().to_parquet())]
    receipt = server.get("openml:7", hashlib.sha256(whole).hexdigest())
    assert receipt["path"].endswith("set.parquet") and "warnings" not in receipt
    server.replies["/file"] = [(503, b"")]
    with pytest.raises(DatasetError, match=r"could not be downloaded.*503"):
        server.get("openml:7", hashlib.sha256(ARFF).hexdigest())


@pytest.mark.parametrize("reply", [(503, b""), refusal(107)])
def test_an_arff_that_is_briefly_unavailable_is_not_swapped_for_parquet(server, reply):
    serve_set(server, parquet_url=f"{server.url}/set.pq")
    server.replies["/file"].insert(0, reply)
    assert server.get("openml:7", retries=1)["path"].endswith("set.arff")
    assert "/set.pq" not in server.asked


def test_the_users_openml_key_is_sent_and_never_shown(server, tmp_path):
    (tmp_path / "home" / "openml").mkdir(parents=True, exist_ok=True)
    (tmp_path / "home" / "openml" / "config").write_text("apikey = abc123\n")
    server.replies[f"{DESCRIPTION}?api_key=abc123"] = [(500, b"")]
    project = Project(tmp_path, download_retries=0, openml_server=f"{server.url}/api/v1/xml/")
    project.sheet(extra="far\topenml:7\t\n")
    assert "abc123" not in project.run("fetch", ok=False)
    assert server.asked == [f"{DESCRIPTION}?api_key=abc123"]


def test_an_edit_to_a_mirrored_file_or_its_note_is_noticed(server, tmp_path):
    serve_set(server)
    server.get("openml:7")
    project = Project(tmp_path, mirror="kept", openml_server=f"{server.url}/api/v1/xml/")
    (tmp_path / "sheet.tsv").write_text(
        f"name\tsource\tsha256\nset\topenml:7\t{hashlib.sha256(ARFF).hexdigest()}\n"
    )
    receipt, note = "results/datasets/set/source.json", tmp_path / "kept" / "set.arff.source.json"
    project.run(receipt)
    store.write_json(note, store.read_json(note) | {"ignore": ["x"]})
    os.utime(note, (0, 0))
    project.run(receipt)
    assert store.read_json(tmp_path / receipt)["ignore"] == ["x"]
    (tmp_path / "kept" / "set.arff").write_bytes(ARFF + b"5,a,0.3\n")
    assert "but the sheet says" in project.run(receipt, ok=False)


FOLDS = np.array([[0, 0, 0, 1, 1, 1, 2, 2, 2, 2], [2, 1, 0, 2, 1, 0, 2, 1, 0, 1]])


def serve_suite(server, procedure="crossvalidation"):
    """Suite 5 holds task 31, which predicts `kind` of data set 7 on `FOLDS`."""

    def reply(address, root, body):
        text = f'<{root} xmlns:oml="http://openml.org/openml">{body}</{root}>'
        prefixed = re.sub("<(/?)", r"<\1oml:", text)
        server.replies[f"/api/v1/xml/{address}"] = [(200, prefixed.encode())]

    def fields(**values):
        return "".join(f"<{key}>{value}</{key}>" for key, value in values.items())

    data = (
        "@relation r\n@attribute kind {a,b}\n@attribute x numeric\n@attribute label {c,d}\n@data\n"
    )
    data += "".join(f"{'ab'[i % 2]},{i * i % 7},{'cd'[i % 3 > 0]}\n" for i in range(10))
    serve_set(server, md5_checksum=hashlib.md5(data.encode()).hexdigest(), row_id_attribute="")
    splits = "@relation s\n@attribute type {TRAIN,TEST}\n"
    splits += "".join(f"@attribute {name} numeric\n" for name in ("rowid", "repeat", "fold"))
    splits += "@data\n" + "".join(
        f"{'TEST' if FOLDS[repeat, row] == fold else 'TRAIN'},{9 - row},{repeat},{fold}\n"
        for repeat, fold, row in np.ndindex(2, 3, 10)
    )
    server.replies |= {"/file": [(200, data.encode())], "/splits": [(200, splits.encode())]}
    task = fields(task_id=31, task_type_id=1, task_type="Supervised Classification")
    how = fields(type=procedure, data_splits_url=f"{server.url}/splits")
    how += (
        '<parameter name="number_repeats">2</parameter><parameter name="number_folds">3</parameter>'
    )
    inputs = {
        "source_data": fields(data_set=fields(data_set_id=7, target_feature="kind")),
        "estimation_procedure": fields(estimation_procedure=how),
    }
    reply(
        "task/31",
        "task",
        task + "".join(f'<input name="{k}">{v}</input>' for k, v in inputs.items()),
    )
    server.replies["/api/v1/xml/data/features/7"] = [refusal(274)]  # but the file is sound
    about = fields(id=5, main_entity_type="task", name="s", description="d", status="active")
    reply("study/5", "study", about + fields(creation_date=0, creator=1, tasks=fields(task_id=31)))
    listed = fields(task=task + fields(did=7, name="../my set", status="active"))
    reply("task/list/task_id/31/limit/10000/offset/0", "tasks", listed)
    known = fields(estimationprocedure=fields(id=1, ttid=1, name="n", type=procedure))
    reply("estimationprocedure/list", "estimationprocedures", known * 2)


def test_a_suite_is_split_as_its_tasks_say_also_from_a_mirror(server, tmp_path):
    serve_suite(server)
    project = Project(tmp_path, datasets=(), openml_server=f"{server.url}/api/v1/xml", repeats=2)
    project.set(datasets="openml-suite:5", downloads="kept")
    project.run("fetch")
    server.replies.clear()
    project.set(downloads="other", mirror="kept")
    (folder,) = (tmp_path / "results" / "datasets").iterdir()
    target = f"results/datasets/{folder.name}/folds.parquet"
    project.run(target)
    splits = Splits.load(tmp_path / target)
    assert folder.name == "my-set-31" and splits.classes == ["a", "b"]
    for repeat, fold in np.ndindex(2, 3):
        expected = np.flatnonzero(FOLDS[repeat, ::-1] == fold)
        assert list(splits.test(3 * repeat + fold)) == list(expected)
    project.set(folds=4)
    assert "Set `folds` to 3" in project.run(target, ok=False)


def test_a_task_that_is_no_cross_validation_is_refused(server):
    serve_suite(server, "holdout")
    with pytest.raises(DatasetError, match="Use openml:7"):
        server.get("openml-task:31")


TASK = "/api/v1/xml/task/31"


@pytest.mark.parametrize("address", [TASK, DESCRIPTION, "/splits", "/file"])
def test_an_error_code_means_the_same_at_every_step(server, address):
    serve_suite(server)
    server.replies[address][:0] = [refusal(112), refusal(107)]
    with pytest.raises(DatasetError, match=r"denies access.*`apikey`"):
        server.get("openml-task:31", retries=1)
    assert server.asked.count(address) == 1
    assert server.get("openml-task:31", retries=1)["target"] == "kind"


def test_an_unknown_task_and_a_hidden_suite_are_not_asked_for_again(server, tmp_path):
    server.replies |= {TASK: [refusal(151)], "/api/v1/xml/study/5": [refusal(602)]}
    with pytest.raises(DatasetError, match="no public task"):
        server.get("openml-task:31", retries=1)
    with pytest.raises(DatasetError, match="denies access to this suite"):
        suite_sheet(
            "openml-suite:5", tmp_path, None, NetworkOptions(f"{server.url}/api/v1/xml", 10, 1)
        )
    assert len(server.asked) == 2


@pytest.mark.parametrize("address", [TASK, "/splits"])
@pytest.mark.parametrize("share", [0, 0.1, 0.2, 0.9])
def test_a_task_or_splits_that_break_off_are_not_kept(server, address, share):
    serve_suite(server)
    whole = server.replies[address][0][1]
    server.replies[address] = [(200, whole[: int(share * len(whole))])]
    with pytest.raises(DatasetError, match="openml-task:31: could not be downloaded"):
        server.get("openml-task:31")


def test_a_file_of_splits_may_have_more_lines_than_a_table_may_have_rows(server):
    serve_suite(server)
    expected = np.empty(MAX_ROWS // 9, int)
    lines = ["% splits", "@RELATION s", "", "@ATTRIBUTE type {TRAIN,TEST}"]
    lines += [*(f"@ATTRIBUTE '{name}' NUMERIC" for name in ("fold", "rowid", "repeat")), "@DATA"]
    for fold, (train, test) in enumerate(KFold(10, shuffle=True, random_state=0).split(expected)):
        expected[test] = fold
        lines += [f"TRAIN,{fold},{row},0" for row in train.tolist()]
        lines += [f"TEST,{fold},{row},0" for row in test.tolist()]
    server.replies["/splits"] = [(200, "\r\n".join(lines).encode())]
    assert np.array_equal(server.get("openml-task:31")["official_folds"], [expected])
