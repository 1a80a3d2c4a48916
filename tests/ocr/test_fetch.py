"""`liuzhuan models fetch`, against a stand-in hub on loopback."""

import hashlib
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from pydantic import ValidationError
from typer.testing import CliRunner

from cli.main import app
from cli.models import fetch_if_missing
from config.settings import Settings
from ocr_service import download, hub, weights

NETWORK = f"{weights.DETECTION}_onnx/{weights.NETWORK}"
DESCRIPTION = f"{weights.DETECTION}_onnx/{weights.DESCRIPTION}"
CUT = 500_000


class Hub(ThreadingHTTPServer):
    """Like Hugging Face: a redirect that states the hash, then a store that serves ranges."""

    states_hash = states_length = obeys_range = obeys_if_range = True
    has_etag = True
    most_per_answer = None  # then the connection drops

    def __init__(self, files):
        super().__init__(("127.0.0.1", 0), Answer)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files = files
        self.spoiled = {}  # sent in place of a file, under that file's hash
        self.starts = []  # of each answer with NETWORK


class Answer(BaseHTTPRequestHandler):
    def do_GET(self):
        match self.path.split("/")[1:]:
            case ["PaddlePaddle", repo, "resolve", "main", name]:
                self.redirect(f"{repo}/{name}")
            case ["store", repo, name]:
                self.serve(f"{repo}/{name}")
            case _:
                self.send_error(403)

    def redirect(self, name):
        content = self.server.files[name]
        git_id = hashlib.sha1(f"blob {len(content)}\0".encode() + content)
        stated = (hashlib.sha256(content) if name.endswith(".onnx") else git_id).hexdigest()
        facts = {"X-Linked-Etag": f'"{stated}"', "X-Repo-Commit": "0" * 40} if self.server.states_hash else {}
        self.answer(302, {"Location": f"/store/{name}", **facts})

    def serve(self, name):
        site = self.server
        content = site.spoiled.get(name, site.files[name])
        etag = f'"{hashlib.md5(content).hexdigest()}"'
        ranged = site.obeys_range and "Range" in self.headers
        ranged = ranged and (self.headers["If-Range"] == etag or not site.obeys_if_range)
        start = int(self.headers["Range"].removeprefix("bytes=").rstrip("-")) if ranged else 0
        if start >= len(content):
            return self.send_error(416)
        if name == NETWORK:
            site.starts.append(start)
        headers = {
            "ETag": site.has_etag and etag,
            "Content-Length": site.states_length and len(content) - start,
            "Content-Range": ranged and f"bytes {start}-{len(content) - 1}/{len(content)}",
        }
        return self.answer(206 if ranged else 200, headers, content[start:][: site.most_per_answer])

    def answer(self, status, headers, content=b""):
        self.send_response(status)
        for name, value in headers.items():
            if value:
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@pytest.fixture
def site(test_weights, monkeypatch):
    monkeypatch.setattr(download, "PAUSE_SECONDS", 0)
    monkeypatch.setattr(hub, "ANSWER_SECONDS", 60)
    needed = {name: content for name, content in held(test_weights).items() if name.startswith(weights.MODELS)}
    with Hub(needed) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def root(tmp_path, site):
    """A folder that lacks one model."""
    for name, content in site.files.items():
        if name not in (NETWORK, DESCRIPTION):
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_bytes(content)
    return tmp_path


def held(root):
    return {str(file.relative_to(root)): file.read_bytes() for file in root.glob("*/*")}


def fetch(root, *hubs):
    environment = {"LIUZHUAN_OCR_MODELS": str(root), "LIUZHUAN_OCR_HUBS": ",".join(hubs)}
    return CliRunner().invoke(app, ["models", "fetch", "--home", str(root)], env=environment, catch_exceptions=False)


def interrupt(root, site, after=CUT):
    def progress(label, done, _):
        if label == NETWORK and done >= after:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        hub.download(Settings(ocr_hubs=site.url).ocr_hubs, root, progress, print)
    assert not (root / NETWORK).exists()
    site.starts.clear()
    return root / f"{NETWORK}.part"


def test_the_weights_come_from_a_hub_that_has_them(tmp_path, site):
    root = tmp_path / "models"
    result = fetch(root, f"{site.url}/refusing", site.url)
    assert (result.exit_code, result.stdout) == (0, f"{root}\n")
    assert all(f"Downloading {name}" in result.stderr for name in site.files)
    assert held(root) == site.files


def test_a_dropped_connection_is_continued(root, site):
    site.most_per_answer = CUT
    assert fetch(root, site.url).exit_code == 0
    assert site.starts == list(range(0, len(site.files[NETWORK]), CUT))
    assert held(root) == site.files


def test_an_interrupted_run_is_continued(root, site):
    size = interrupt(root, site).stat().st_size
    assert f"Resuming {NETWORK} after" in fetch(root, site.url).stderr
    assert site.starts == [size]
    assert held(root) == site.files


@pytest.mark.parametrize("lacks", ["obeys_range", "has_etag"])
def test_a_hub_that_cannot_continue_a_file_sends_it_again(root, site, lacks):
    setattr(site, lacks, False)
    interrupt(root, site)
    assert fetch(root, site.url).exit_code == 0
    assert site.starts == [0]
    assert held(root) == site.files


@pytest.mark.parametrize("obeys_if_range", [True, False])
def test_two_versions_of_a_file_are_never_joined(root, site, obeys_if_range):
    site.states_hash, site.obeys_if_range = False, obeys_if_range
    site.spoiled[NETWORK] = flipped(site.files[NETWORK])
    interrupt(root, site)
    site.spoiled.clear()
    assert fetch(root, site.url).exit_code == 0
    assert held(root) == site.files


def test_a_part_that_was_spoiled_on_disk_is_fetched_again(root, site):
    part = interrupt(root, site)
    part.write_bytes(flipped(part.read_bytes()))
    assert fetch(root, site.url).exit_code == 0
    assert held(root) == site.files


def test_a_run_interrupted_after_the_last_byte_is_completed(root, site):
    interrupt(root, site, after=len(site.files[NETWORK]))
    assert fetch(root, site.url).exit_code == 0
    assert held(root) == site.files


def flipped(content):
    """One weight differs, so the model still loads."""
    return content[: CUT // 2] + bytes([content[CUT // 2] ^ 1]) + content[CUT // 2 + 1 :]


@pytest.mark.parametrize(
    ("name", "spoil", "habits", "cause"),
    [
        (NETWORK, flipped, {}, "hash that was stated"),
        (DESCRIPTION, lambda content: content[:-9], {}, "hash that was stated"),
        (NETWORK, lambda content: content[:CUT], {"states_hash": False}, "not a model file"),
        (DESCRIPTION, lambda _: b"<html>Sign in</html>", {"states_hash": False}, "not a model file"),
        (DESCRIPTION, lambda content: content[:-9], {"states_hash": False, "states_length": False}, "no length"),
        (NETWORK, bytes, {"obeys_range": False, "most_per_answer": CUT}, "connection failed"),
    ],
)
def test_a_wrong_file_never_becomes_a_model_and_a_later_fetch_completes(root, site, name, spoil, habits, cause):
    site.spoiled[name] = spoil(site.files[name])
    vars(site).update(habits)
    result = fetch(root, site.url)
    assert (result.exit_code, result.stdout) == (1, "")
    assert cause in result.stderr
    assert not (root / name).exists()

    site.spoiled.clear()
    for habit in habits:
        delattr(site, habit)
    assert fetch(root, site.url).exit_code == 0
    assert held(root) == site.files


def test_a_second_fetch_waits_for_the_first_and_downloads_nothing_twice(root, site):
    waiting = threading.Event()
    hubs = Settings(ocr_hubs=site.url).ocr_hubs
    with ThreadPoolExecutor(2) as threads:
        fetches = [threads.submit(hub.download, hubs, root, lambda *_: waiting.wait(60), waiting.set) for _ in "ab"]
    assert [each.exception() for each in fetches] == [None, None]
    assert (waiting.is_set(), site.starts) == (True, [0])
    assert held(root) == site.files


def test_a_refusing_hub_and_a_folder_that_cannot_be_written_are_named(tmp_path, site):
    assert "127.0.0.1: answered 403" in fetch(tmp_path, f"{site.url}/refusing").stderr
    (tmp_path / ".lock").mkdir()
    assert f"cannot write to {tmp_path}" in fetch(tmp_path, site.url).stderr


def test_a_hub_must_be_a_web_address():
    with pytest.raises(ValidationError, match="https://"):
        Settings(ocr_hubs="mirror.example")


def test_a_start_up_does_not_wait_for_a_silent_hub(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(hub, "ANSWER_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        hubs = f"http://127.0.0.1:{silent.getsockname()[1]}"
        assert fetch_if_missing(Settings(home=tmp_path, ocr_models=None, ocr_hubs=hubs)) is False
    assert "no answer" in capsys.readouterr().err


def test_an_offline_site_asks_no_hub(tmp_path, capsys, test_weights):
    assert fetch_if_missing(Settings(home=tmp_path, ocr_models=None, ocr_hubs="none")) is False
    assert "no model hub was asked" in capsys.readouterr().err
    assert fetch_if_missing(Settings(home=tmp_path, ocr_models=test_weights, ocr_hubs="none")) is True
