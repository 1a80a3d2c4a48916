import json
from importlib.resources import files
from pathlib import Path

import pytest

from tests.support.ocr_models import unpack


@pytest.fixture(scope="session")
def test_weights():
    return unpack()


@pytest.fixture(scope="session")
def demo_scans():
    folder = Path(str(files("sandbox"))) / "demo/data"
    index = json.loads((folder / "contracts.json").read_text("utf-8"))
    return [
        contract | {"path": folder / contract["file"], "formats": index["number_formats"]}
        for contract in index["contracts"]
    ]
