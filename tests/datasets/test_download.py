"""Every address here is that of a server on loopback, which the test itself starts."""

import hashlib
import io
import os
import threading
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from bagspace.datasets import DatasetUnavailableError, download, load_dataset
from bagspace.datasets.download import fetch
from bagspace.datasets.registry import FileInfo, file_info

CONTENT = b"hello\n"
KEY, PATH = "fox_data", "MIProblems/Fox/data.csv"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        status, body, missing = self.server.answers.get(self.path, (404, b"", 0))
        fault = self.server.faults.pop(0) if self.server.faults else None
        if fault in ("silent", "stalled"):
            if fault == "stalled":
                self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Length: 9\r\n\r\nhalf")
            self.rfile.read()  # Until the client gives up.
            return
        self.send_response(fault[0] if fault else status)
        if fault and fault[1]:
            self.send_header("Retry-After", fault[1])
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Length", str(len(body) + missing))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


@pytest.fixture(autouse=True)
def server(monkeypatch, tmp_path):
    """Stands in for the source of every file, which is then expected to hold CONTENT."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.asked, server.answers = [], {"/source": (200, CONTENT, 0)}
    server.faults, server.waits = [], []
    clock = SimpleNamespace(time=time.time, sleep=server.waits.append)
    monkeypatch.setattr("urllib3.util.retry.time", clock)
    server.url = f"http://127.0.0.1:{server.server_port}"
    server.changes = {"url": f"{server.url}/source", "checksum": sha256(CONTENT)}
    monkeypatch.setattr(download, "file_info", lambda k: replace(file_info(k), **server.changes))
    monkeypatch.setenv("BAGSPACE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for name in ("BAGSPACE_MIRROR", "BAGSPACE_OFFLINE"):
        monkeypatch.delenv(name, raising=False)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def sha256(content):
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


def kept(tmp_path):
    return [p.name for p in (tmp_path / "cache").rglob("*") if p.is_file() and p.suffix != ".lock"]


def folder_mirror(tmp_path, content):
    (tmp_path / "mirror" / PATH).parent.mkdir(parents=True)
    (tmp_path / "mirror" / PATH).write_bytes(content)
    return tmp_path / "mirror"


def test_downloads_once_into_the_cache(server, tmp_path):
    assert fetch(KEY) == fetch(KEY) == tmp_path / "cache" / "downloads" / PATH
    assert fetch(KEY).read_bytes() == CONTENT
    assert server.asked == ["/source"]


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((404, b"", 0), "HTTP 404"),
        ((500, CONTENT, 0), "HTTP 500"),
        ((200, CONTENT[:3], 3), "connection failed|wrong checksum"),
        ((200, b"<html>Log in</html>", 0), "wrong checksum"),
    ],
)
def test_failure_is_explained_and_leaves_nothing(server, tmp_path, answer, cause):
    server.answers["/source"] = answer
    with pytest.raises(DatasetUnavailableError, match=cause) as caught:
        load_dataset("fox")
    message = str(caught.value)
    for part in ("needed by fox", f"{server.url}/source", "BAGSPACE_MIRROR", "--config skip=fox"):
        assert part in message
    assert "\n" not in message
    assert kept(tmp_path) == []


def test_a_busy_server_is_asked_again_after_growing_waits_or_its_own(server):
    server.faults = [(429, "7"), (503, None), (429, None), (429, "soon")]
    assert fetch(KEY).read_bytes() == CONTENT
    assert server.waits == [7, 2, 4, 8]


def test_a_transfer_that_times_out_starts_again(server, monkeypatch):
    monkeypatch.setattr(download, "_TIMEOUT", 0.5)
    server.faults = ["silent", "stalled"]
    assert fetch(KEY).read_bytes() == CONTENT
    assert len(server.asked) == 3


@pytest.mark.parametrize(
    ("fault", "cause", "requests"),
    [
        ((429, None), "HTTP 429, after 7 attempts", 7),
        ((429, "3600"), "come back in 60 minutes", 1),
        ((403, "1"), "HTTP 403", 1),
    ],
)
def test_asking_again_has_an_end(server, tmp_path, fault, cause, requests):
    server.faults = [fault] * 9
    with pytest.raises(DatasetUnavailableError, match=cause):
        fetch(KEY)
    assert (len(server.asked), kept(tmp_path)) == (requests, [])


def test_damaged_copy_in_the_cache_is_replaced_or_refused(server):
    fetch(KEY).write_bytes(b"hel")
    assert fetch(KEY).read_bytes() == CONTENT
    fetch(KEY).write_bytes(b"hel")
    server.answers.clear()
    with pytest.raises(DatasetUnavailableError):
        fetch(KEY)


@pytest.mark.parametrize(("content", "asked"), [(CONTENT, []), (b"other", ["/source"])])
def test_mirror_comes_first_if_it_is_intact(server, tmp_path, content, asked):
    assert fetch(KEY, mirror=folder_mirror(tmp_path, content)).read_bytes() == CONTENT
    assert server.asked == asked


def test_mirror_over_http(server, monkeypatch):
    server.answers[f"/m/{PATH}"] = (200, CONTENT, 0)
    monkeypatch.setenv("BAGSPACE_MIRROR", f"{server.url}/m/")
    assert fetch(KEY).read_bytes() == CONTENT
    assert server.asked == [f"/m/{PATH}"]


def test_offline_asks_only_the_mirror_and_hides_its_password(server, monkeypatch):
    monkeypatch.setenv("BAGSPACE_OFFLINE", "1")
    with pytest.raises(DatasetUnavailableError, match="BAGSPACE_OFFLINE") as caught:
        fetch("birds_features", mirror=server.url.replace("//", "//me:sesame@"))
    assert server.asked == ["/hja_birdsong/hja_birdsong_features.txt"]
    assert "skip=brown_creeper,winter_wren" in str(caught.value)
    assert "sesame" not in str(caught.value)


def test_git_blob_checksum(server):
    # From `echo hello | git hash-object --stdin`.
    server.changes["checksum"] = "git-sha1:ce013625030ba8dba906f756967f9e9ca394464a"
    assert fetch("ajax_orange_data").read_bytes() == CONTENT


@pytest.mark.parametrize("name", ["ajax_orange", "web4"])
def test_other_data_is_not_accepted_under_a_datasets_name(server, name):
    del server.changes["checksum"]
    with pytest.raises(DatasetUnavailableError, match=f"wrong checksum.*skip={name}"):
        load_dataset(name)


def test_simultaneous_fetches_download_once(server, tmp_path):
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(lambda _: fetch(KEY).read_bytes(), range(6))) == [CONTENT] * 6
    assert server.asked == ["/source"]
    assert kept(tmp_path) == ["data.csv"]


def test_wheel_comes_through_pip_with_the_users_index(server, monkeypatch, tmp_path):
    name, buffer = "toy-1.0-py3-none-any.whl", io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as wheel:
        wheel.writestr(
            "toy-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: toy\nVersion: 1.0"
        )
        wheel.writestr("toy-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any")
    server.changes = vars(FileInfo(name, sha256(buffer.getvalue()), requirement="toy==1.0"))
    for variable in [variable for variable in os.environ if variable.startswith("PIP_")]:
        monkeypatch.delenv(variable)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_INDEX_URL", f"{server.url}/simple")
    monkeypatch.setenv("PIP_NO_CACHE_DIR", "1")
    with pytest.raises(DatasetUnavailableError, match=r"musk1, .*pip download toy==1.0 .*No match"):
        fetch("wheel")
    server.answers["/simple/toy/"] = (200, f'<!DOCTYPE html><a href="/{name}">toy</a>'.encode(), 0)
    server.answers[f"/{name}"] = (200, buffer.getvalue(), 0)
    assert fetch("wheel").read_bytes() == buffer.getvalue()
    assert kept(tmp_path) == [name]


@pytest.fixture
def folder_of_slides(server, monkeypatch):
    """The source of the breast slides: a table of three, one of them of another type."""
    table = b"slide_id,oncotree_code\nb.svs,IDC\na.svs,ILC\nc.svs,MBC\n"
    listing = "".join(f"{hashlib.sha256(x.encode()).hexdigest()}  {x}.pt\n" for x in "ab")
    changes = {
        "tcga_brca_table": {"url": f"{server.url}/table", "checksum": sha256(table)},
        "tcga_brca_slides": {"url": f"{server.url}/slides/", "checksum": sha256(listing.encode())},
    }
    monkeypatch.setattr(download, "file_info", lambda key: replace(file_info(key), **changes[key]))
    server.answers = {"/table": (200, table, 0)}
    server.answers |= {f"/slides/{x}.pt": (200, x.encode(), 0) for x in "ab"}
    return "tcga_brca_slides"


def test_a_folder_resumes_and_mends_itself(server, folder_of_slides):
    second = server.answers.pop("/slides/b.pt")
    with pytest.raises(DatasetUnavailableError, match=r"HIPT/embeddings.*HTTP 404"):
        fetch(folder_of_slides)
    server.answers["/slides/b.pt"], server.asked = second, []
    folder = fetch(folder_of_slides)
    assert (fetch(folder_of_slides), server.asked) == (folder, ["/slides/b.pt"])
    (folder / "a.pt").write_text("damaged")
    assert (fetch(folder_of_slides) / "a.pt").read_text() == "a"


def test_a_folder_with_one_wrong_file_is_refused(server, folder_of_slides):
    server.answers["/slides/b.pt"] = (200, b"another version", 0)
    with pytest.raises(DatasetUnavailableError, match="wrong checksum"):
        fetch(folder_of_slides)
