import pytest

from cli.servers.stack import Stack
from tests.servers.running import Run
from tests.support.stack import temporary_settings


@pytest.fixture
def fresh():
    """Settings for an empty home."""
    with temporary_settings() as settings:
        yield settings


@pytest.fixture(scope="module")
def reports():
    return []


@pytest.fixture(scope="module")
def servers(reports):
    """The five servers alone. A test leaves them running."""
    with (
        temporary_settings() as settings,
        Stack(settings, products=(), prepare=False, report=reports.append) as stack,
    ):
        yield stack


@pytest.fixture
def launch(fresh, tmp_path):
    """Start the real command on the empty home; keywords are settings for its environment."""
    runs = []

    def start(command, *arguments, **settings):
        folder = tmp_path / f"run-{len(runs)}"
        place = ("--home", fresh.home, *(() if command == "serve" else ("--port", fresh.port)))
        runs.append(Run(folder, command, *place, *arguments, **{"programs_dir": fresh.programs_dir, **settings}))
        return runs[-1]

    yield start
    for run in runs:
        run.clean_up()
