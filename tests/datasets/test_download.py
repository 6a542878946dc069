import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pooch
import pytest

from riskkit.datasets.download import fetch_file

CONTENT = b"gain,loss\n1,2\n"
SHA256 = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture
def url(tmp_path, monkeypatch):
    """The URL of tmp_path/study.csv on a loopback server; the cache is tmp_path/cache."""
    monkeypatch.delenv("RISKKIT_DATA", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(pooch, "os_cache", lambda _: tmp_path / "cache")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/study.csv"
        server.shutdown()


def test_file_is_downloaded_once(url, tmp_path):
    (tmp_path / "study.csv").write_bytes(CONTENT)
    fetch_file(url, SHA256)
    (tmp_path / "study.csv").unlink()
    assert fetch_file(url, SHA256).read_bytes() == CONTENT


def test_download_works_without_writable_cache(url, tmp_path):
    (tmp_path / "study.csv").write_bytes(CONTENT)
    (tmp_path / "cache").touch()  # unlike permissions, a file in the path stops root too
    assert fetch_file(url, SHA256).read_bytes() == CONTENT


def test_corrupt_cache_entry_is_replaced(url, tmp_path):
    (tmp_path / "study.csv").write_bytes(CONTENT)
    fetch_file(url, SHA256).write_bytes(b"corrupt")
    assert fetch_file(url, SHA256).read_bytes() == CONTENT


def test_corrupt_download_is_not_cached(url, tmp_path):
    (tmp_path / "study.csv").write_bytes(CONTENT[:-2])
    with pytest.raises(OSError, match=r"study.csv is corrupt .*SHA-256"):
        fetch_file(url, SHA256)
    assert not list((tmp_path / "cache").iterdir())


def test_download_error_names_riskkit_data(url):
    with pytest.raises(OSError, match=r"Could not download study.csv \(404.*set RISKKIT_DATA"):
        fetch_file(url, SHA256)


def test_riskkit_data_is_verified_and_prevents_download(url, tmp_path, monkeypatch):
    (tmp_path / "study.csv").write_bytes(CONTENT)
    data_directory = tmp_path / "data"
    data_directory.mkdir()
    monkeypatch.setenv("RISKKIT_DATA", str(data_directory))
    with pytest.raises(FileNotFoundError, match=r"study.csv is not in the directory"):
        fetch_file(url, SHA256)
    (data_directory / "study.csv").write_bytes(b"edited")
    with pytest.raises(ValueError, match="SHA-256"):
        fetch_file(url, SHA256)
    (data_directory / "study.csv").write_bytes(CONTENT)
    assert fetch_file(url, SHA256) == data_directory / "study.csv"
