import os
from pathlib import Path

import pytest

from sandbox.demo.statements import Desk


@pytest.fixture
async def desk(company):
    return await Desk.open(company)


@pytest.fixture(scope="session")
def outside_data():
    if not (folder := os.environ.get("LIUZHUAN_OUTSIDE_DATA")):
        pytest.skip("LIUZHUAN_OUTSIDE_DATA does not name the folder of outside data")
    return Path(folder, "data")
