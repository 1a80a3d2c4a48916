import json
import os
import socket
import subprocess
import sys
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from typer.testing import CliRunner

from cli.main import app
from cli.models import fetch_if_missing
from config.settings import Settings
from ocr_service import hub, weights


def liuzhuan(*arguments, models="", hubs="none"):
    environment = {"LIUZHUAN_OCR_MODELS": str(models), "LIUZHUAN_OCR_HUBS": hubs}
    return CliRunner().invoke(app, list(map(str, arguments)), env=environment, catch_exceptions=False)


def lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_all_four_generated_layouts_are_read_and_bad_files_do_not_stop_the_rest(tmp_path, test_weights):
    if not (outside := os.environ.get("LIUZHUAN_OUTSIDE_DATA")):
        pytest.skip("LIUZHUAN_OUTSIDE_DATA is not set")
    make = [sys.executable, Path(outside) / "tools/make_contracts.py", tmp_path, "--seed=2", "--count=4"]
    scans = subprocess.run(make, check=True, capture_output=True, text=True).stdout.splitlines()
    formats = (r"CG\d{12}", r"HT-\d{4}-\d{5}", r"CZ/PO\d{4}-\d{4}", r"YP\d{4}OI\d{4}")
    (tmp_path / "empty.pdf").touch()

    bad = [tmp_path / "empty.pdf", tmp_path / "absent.pdf", tmp_path]
    result = liuzhuan("ocr", *bad, *scans, *(f"--number-format={each}" for each in formats), models=test_weights)

    assert result.exit_code == 1
    assert lines(result)[:3] == [
        {"file": str(bad[0]), "error": "the file is empty"},
        {"file": str(bad[1]), "error": "the file cannot be opened: No such file or directory"},
        {"file": str(bad[2]), "error": "it is a folder; name the files in it"},
    ]
    for scan, reading in zip(scans, lines(result)[3:], strict=True):
        truth = json.loads(Path(scan).with_suffix(".truth.json").read_text("utf-8"))
        del truth["contract_validity"]["text"]
        fields = reading.keys() - {"file", "field_confidence", "evidence", "needs_review"}
        flagged = {doubt["field"] for doubt in reading["needs_review"]}
        # A grey seal cannot be told from print, and these layouts stamp it beside the line with the dates.
        assert flagged <= ({"contract_validity"} if truth["damage"]["grey"] else set())
        fields -= flagged
        assert {field: reading[field] for field in fields} == {field: truth[field] for field in fields}


def test_reading_without_weights_says_how_to_get_them(tmp_path, demo_scans):
    result = liuzhuan("ocr", demo_scans[0]["path"], "--home", tmp_path)
    assert result.exit_code == 1
    assert "liuzhuan models fetch" in lines(result)[0]["error"]


def test_damaged_weights_are_named(tmp_path, demo_scans):
    for file in weights.missing(tmp_path):
        file.parent.mkdir(exist_ok=True)
        file.write_text("damaged")
    (line,) = lines(liuzhuan("ocr", demo_scans[0]["path"], models=tmp_path))
    assert f"{weights.ORIENTATION}_onnx cannot be loaded" in line["error"]


def test_a_number_format_that_is_no_regular_expression_is_refused(demo_scans):
    result = liuzhuan("ocr", demo_scans[0]["path"], "--number-format", "HT-(")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "HT-(" in result.stderr


@pytest.fixture
def hub_url(test_weights):
    """A model hub. The first part of the path says how it behaves."""

    class Hub(SimpleHTTPRequestHandler):
        def do_GET(self):
            _, mood, owner, repo, *revision, name = self.path.split("/")
            if mood == "refusing" or (owner, revision) != ("PaddlePaddle", ["resolve", "main"]):
                return self.send_error(403)
            content = b"<html>Sign in</html>" if mood == "portal" else (test_weights / repo / name).read_bytes()
            self.send_response(200)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            return self.wfile.write(content[:9000] if mood == "cut" else content)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_fetch_takes_the_weights_from_a_hub_that_has_them(tmp_path, hub_url, test_weights):
    result = liuzhuan("models", "fetch", "--home", tmp_path, hubs=f"{hub_url}/refusing,{hub_url}/working")
    root = tmp_path / "models"
    assert (result.exit_code, result.stdout) == (0, f"{root}\n")
    assert weights.find(Settings(home=tmp_path, ocr_models=None)) == root
    assert all(file.read_bytes() == (test_weights / file.relative_to(root)).read_bytes() for file in root.glob("*/*"))


@pytest.mark.parametrize(
    ("mood", "cause"), [("refusing", "answered 403"), ("portal", "not a model file"), ("cut", "connection failed")]
)
def test_a_failed_fetch_names_the_cause_and_a_later_one_completes(tmp_path, hub_url, mood, cause):
    result = liuzhuan("models", "fetch", "--home", tmp_path, hubs=f"{hub_url}/{mood}")
    assert (result.exit_code, result.stdout) == (1, "")
    assert cause in result.stderr
    assert "LIUZHUAN_OCR_MODELS" in result.stderr
    assert not list(tmp_path.rglob("*.onnx"))
    assert liuzhuan("models", "fetch", "--home", tmp_path, hubs=f"{hub_url}/working").exit_code == 0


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
