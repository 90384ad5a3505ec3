import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.datasets import download, load_dataset, sources

FILES = {
    "git_edges.csv": b"id_1,id_2\n0,1\n1,0\n2,2\n1,2\n",
    "git_target.csv": b"id,name,ml_target\n0,a,0\n1,b,1\n2,c,0\n3,d,1\n",
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        body, fault = FILES[self.path[1:]], self.server.fault
        if fault == "silent":
            self.rfile.read()  # Waits until the client hangs up.
            return
        self.send_response(404 if fault == "missing" else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write({"cut": body[:9], "changed": body[::-1]}.get(fault, body))

    def log_message(self, *args):
        pass


@pytest.fixture(autouse=True)
def server(monkeypatch):
    """A loopback server that stands in for the publisher of the GitHub graph."""
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.fault = [], None
        base = f"http://127.0.0.1:{server.server_port}"
        urls = {part: f"{base}/git_{part}.csv" for part in ("edges", "target")}
        monkeypatch.setitem(sources.URLS, "github", urls)
        for name, body in FILES.items():
            monkeypatch.setitem(sources.SHA256, name, hashlib.sha256(body).hexdigest())
        monkeypatch.delenv("PYG_DEEPWALK_DATA", raising=False)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def put(folder, files):
    folder.mkdir(parents=True)
    for name, body in files.items():
        (folder / name).write_bytes(body)


def test_files_are_downloaded_once_under_their_published_names(server, tmp_path):
    for _ in range(2):
        assert load_dataset("github", tmp_path).graph.degree.tolist() == [1, 2, 1, 0]
    assert server.asked == ["/git_edges.csv", "/git_target.csv"]
    assert {path.name: path.read_bytes() for path in (tmp_path / "github/raw").iterdir()} == FILES


@pytest.mark.parametrize("fault", ["missing", "cut", "changed", "silent"])
def test_a_failure_leaves_nothing_and_says_what_to_put_where(server, tmp_path, monkeypatch, fault):
    server.fault = fault
    if fault == "silent":
        monkeypatch.setattr(download, "TIMEOUT_SECONDS", 0.1)
    with pytest.raises(InputError) as caught:
        load_dataset("github", tmp_path)
    url = sources.URLS["github"]["edges"]
    assert f"Save {url} as {tmp_path / 'github/raw/git_edges.csv'}" in str(caught.value)
    assert "\n" not in str(caught.value)
    assert not list((tmp_path / "github/raw").iterdir())


def test_a_changed_raw_file_is_refused_and_kept(tmp_path):
    put(tmp_path / "github/raw", FILES | {"git_edges.csv": b"mine"})
    with pytest.raises(InputError, match=r"git_edges\.csv does not match"):
        load_dataset("github", tmp_path)
    assert (tmp_path / "github/raw/git_edges.csv").read_bytes() == b"mine"


def test_a_local_folder_is_checked_and_stops_all_downloads(server, tmp_path, monkeypatch):
    put(tmp_path / "local/github", FILES)
    monkeypatch.setenv("PYG_DEEPWALK_DATA", str(tmp_path / "local"))
    assert load_dataset("github", tmp_path / "root").names == ["a", "b", "c", "d"]
    (tmp_path / "local/github/git_target.csv").write_bytes(b"other")
    with pytest.raises(InputError, match="checksum"):
        load_dataset("github", tmp_path / "root")
    (tmp_path / "local/github/git_target.csv").unlink()
    with pytest.raises(InputError, match=r"no file .*local[/\\]github[/\\]git_target\.csv"):
        load_dataset("github", tmp_path / "root")
    assert server.asked == []
    assert not (tmp_path / "root").exists()
