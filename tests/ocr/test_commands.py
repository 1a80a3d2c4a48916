import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image
from typer.testing import CliRunner

from cli.main import app
from ocr_service import weights


def liuzhuan(*arguments, models="", hubs="none"):
    environment = {"LIUZHUAN_OCR_MODELS": str(models), "LIUZHUAN_OCR_HUBS": hubs}
    return CliRunner().invoke(app, list(map(str, arguments)), env=environment, catch_exceptions=False)


def lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.mark.slow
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


def test_results_keep_the_order_given_though_later_files_finish_first(tmp_path, test_weights, monkeypatch):
    monkeypatch.setenv("LIUZHUAN_OCR_PROCESSES", "2")
    (tmp_path / "letter.pdf").write_text("Dear planner, the contract follows.")
    with (tmp_path / "huge.pdf").open("wb") as huge:
        huge.truncate(10**10)
    Image.new("L", (600, 800), "white").save(tmp_path / "blank.pdf", "JPEG")
    names = [str(tmp_path / name) for name in ("blank.pdf", "letter.pdf", "huge.pdf")]

    blank, letter, huge = results = lines(liuzhuan("ocr", *names, models=test_weights))

    assert [result["file"] for result in results] == names
    assert blank["items"] == []
    assert "really plain text" in letter["error"]
    assert "larger than 100 MB" in huge["error"]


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
