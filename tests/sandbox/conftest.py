from uuid import uuid4

import pytest

from sandbox.control import SandboxControl
from sandbox.server import Sandbox


@pytest.fixture(scope="module")
def stand_ins(tmp_path_factory):
    with Sandbox(tmp_path_factory.mktemp("sandbox"), 0) as running:
        yield running


@pytest.fixture(scope="module")
def control(stand_ins):
    return SandboxControl(stand_ins.url)


@pytest.fixture
def contract_no():
    return f"CG-{uuid4().hex[:8]}"
