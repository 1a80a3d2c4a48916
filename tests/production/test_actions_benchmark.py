"""The benchmark's three sides do the same work, and its figures come from work that was done."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.stack import port_block

pytestmark = pytest.mark.slow


def figures_with(*options):
    with port_block() as port:
        command = [sys.executable, "-m", "benchmarks.actions", *options, "--port", str(port)]
        run = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)

    assert run.returncode == 0, run.stderr
    return json.loads(run.stdout.splitlines()[-1])


def test_every_side_carries_its_visits_to_acceptance():
    figures = figures_with("--visits", "2", "--clients", "2")

    assert figures["actions"] == {"floor": 8, "baseline": 16, "ours": 16, "notifying": 8}
    # The carer hears twice, by MQTT and WeCom each time, and the family once.
    assert figures["messages_per_visit"] == 5
    rates = figures["actions_per_second"]
    assert figures["ratio"] == pytest.approx(rates["ours"] / rates["baseline"], rel=0.1)


def test_the_lists_are_measured_over_the_stated_visits_and_open_workflows():
    stored = figures_with("--scale", "--open-workflows", "10", "--stored", "2", "--stored", "40")["stored"]

    # Measuring an action finishes two more visits.
    assert {size: each["finished_visits"] for size, each in stored.items()} == {"2": 2, "40": 42}
    assert [each["open_workflows"] for each in stored.values()] == [10, 10]
    assert all(figure > 0 for each in stored.values() for figure in each.values())
