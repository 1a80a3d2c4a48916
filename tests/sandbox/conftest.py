from uuid import uuid4

import pytest

from sandbox.control import SandboxControl
from sandbox.server import Sandbox
from sandbox.trial.platform import TrialPlatform


@pytest.fixture(scope="module")
def platform():
    return TrialPlatform()


@pytest.fixture(scope="module")
def stand_ins(tmp_path_factory, platform):
    with Sandbox(tmp_path_factory.mktemp("sandbox"), 0, [platform.router]) as running:
        yield running


@pytest.fixture(scope="module")
def control(stand_ins):
    return SandboxControl(stand_ins.url)


@pytest.fixture
def contract_no():
    return f"CG-{uuid4().hex[:8]}"
