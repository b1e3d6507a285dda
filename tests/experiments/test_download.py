"""Downloads, from a server on this machine that the tests start."""

import hashlib
import io
import socket
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import xlwt

import fairstakes as fs
from fairstakes.experiments.download import ARCHIVES, Checksum, fetch

CONTENT = b"simulated, 1\n"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        self.send_response(404 if self.server.body is None else 200)
        self.end_headers()
        self.wfile.write(self.server.body or b"")

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    monkeypatch.setattr("pooch.os_cache", lambda name: tmp_path / name)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as local:
        local.requests, local.body = 0, None
        url = f"http://127.0.0.1:{local.server_port}/data.zip"
        checks = {
            "adult": Checksum(hashlib.sha256(CONTENT).hexdigest()),
            "taiwan": replace(ARCHIVES["taiwan"].check, rows=3, ones=1),
        }
        for name, check in checks.items():
            monkeypatch.setitem(ARCHIVES, name, replace(ARCHIVES[name], url=url, check=check))
        threading.Thread(target=local.serve_forever, args=(0.01,)).start()
        yield local
        local.shutdown()


def zipped(name, content):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr(name, content)
    return packed.getvalue()


def zipped_workbook(defaults):
    book, file = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("Data")
    for row, cells in enumerate([("", "Y"), ("ID", "default payment next month"), *enumerate(defaults)]):
        for column, cell in enumerate(cells):
            sheet.write(row, column, cell)
    book.save(file)
    return zipped(ARCHIVES["taiwan"].member, file.getvalue())


def test_it_downloads_once_and_again_only_if_the_copy_is_damaged(server):
    server.body = zipped("adult.data", CONTENT)
    assert fetch("adult").read_bytes() == CONTENT
    fetch("adult").write_bytes(b"damaged")
    assert server.requests == 1
    assert fetch("adult").read_bytes() == CONTENT
    assert server.requests == 2


def test_a_workbook_is_checked_by_its_counts(server):
    for defaults in ([0, 1], [1, 1, 0], ["yes", 0, 0]):
        server.body = zipped_workbook(defaults)
        with pytest.raises(fs.DataError, match="not the published one"):
            fetch("taiwan")
    server.body = zipped_workbook([0, 1, 0])
    assert fetch("taiwan").is_file()


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (None, "answered 404"),
        (b"<html>Sign in</html>", "not a zip file"),
        (zipped("other.txt", CONTENT), "that holds adult.data"),
        (zipped("adult.data", b"changed"), "not the published one"),
    ],
    ids=["missing", "page", "other member", "changed"],
)
def test_a_bad_download_is_refused_and_not_kept(server, tmp_path, body, message):
    server.body = body
    with pytest.raises(fs.DataError, match=f"{message}.*--data"):
        fetch("adult")
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_with_no_network_it_says_where_to_get_the_file(server, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/adult.zip"
        monkeypatch.setitem(ARCHIVES, "adult", replace(ARCHIVES["adult"], url=url))
        with pytest.raises(fs.DataError, match=f"no connection. Get {url} .* --data"):
            fetch("adult")


@pytest.mark.parametrize(
    ("dataset", "file"), [("adult", "adult.data"), ("taiwan", "default_of_credit_card_clients.xlsx")]
)
def test_the_real_files_pass_their_checks(real_data, dataset, file):
    assert ARCHIVES[dataset].check.matches(real_data / file)
    assert not ARCHIVES[dataset].check.matches(real_data / "adult.test")
