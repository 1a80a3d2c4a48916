"""A short `make chaos`, and that each part of its judgement can fail."""

import hashlib
import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path
from random import Random

import httpx
import pytest

from benchmarks.chaos.judge import Verdict
from benchmarks.chaos.kills import VICTIMS, schedule
from benchmarks.chaos.safeguards import CHECKOUT, REMOVALS, Safeguard, product_without
from benchmarks.chaos.wire import Wire, Write
from tests.support import ocr_models
from tests.support.stack import port_block


def short_run(*options):
    env = os.environ | {"LIUZHUAN_OCR_MODELS": str(ocr_models.unpack())}
    with port_block() as port:
        command = [sys.executable, "-m", "benchmarks.chaos", "--size", "120", "--clients", "5", "--port", str(port)]
        return subprocess.run([*command, *options], cwd=CHECKOUT, env=env, capture_output=True, text=True)


@pytest.mark.slow
def test_killing_everything_once_under_load_loses_doubles_and_strands_nothing():
    done = short_run()

    assert done.returncode == 0, done.stdout + done.stderr
    figures = json.loads(done.stdout.splitlines()[-1])
    assert (figures["lost"], figures["duplicated"], figures["stuck"]) == (0, 0, 0)
    assert figures["acknowledged"] >= 120
    assert figures["killed"] == dict.fromkeys(VICTIMS, 1)
    assert figures["stories"].keys() == {"contract", "statements", "application", "visit", "repair"}
    assert figures["setbacks"]


@pytest.mark.slow
def test_a_product_that_ignores_idempotency_keys_fails_the_run():
    done = short_run("--without", "keys")

    assert done.returncode == 1, done.stdout + done.stderr
    # A repeat that is not recognised either acts again, or is refused since the first has acted.
    assert "several tries made" in done.stdout or "'code': 409" in done.stdout, done.stdout + done.stderr
    figures = json.loads(done.stdout.splitlines()[-1])
    assert figures["duplicated"] + figures["stuck"] > 0


def test_a_seed_fixes_the_kills_and_the_full_size_has_six_of_everything():
    kills = schedule(Random(1), 5000)

    assert kills == schedule(Random(1), 5000) != schedule(Random(2), 5000)
    assert Counter(victim for _, victim in kills) == dict.fromkeys(VICTIMS, 6)
    assert max(writes for writes, _ in kills) < 5000


async def test_the_wire_repeats_a_write_under_one_key_and_records_only_what_was_accepted():
    tries = []

    def platform(request):
        tries.append((request.headers["Idempotency-Key"], request.headers["User-Agent"]))
        if len(tries) == 1:
            raise httpx.ReadError("killed")
        return httpx.Response({2: 503, 3: 200, 4: 409}[len(tries)], json={"data": {"id": "a"}})

    wire = Wire(httpx.MockTransport(platform), Random(0))
    wire.recording = True
    async with httpx.AsyncClient(transport=wire, base_url="http://127.0.0.1") as http:
        statuses = [(await http.post("/api/x", headers={"Idempotency-Key": key})).status_code for key in "ab"]

    assert statuses == [200, 409]
    assert tries == [("a", "chaos/1")] * 3 + [("b", "chaos/2")]
    assert wire.acknowledged == [Write("chaos/1", "/api/x", {"id": "a"})]
    assert wire.setbacks == {"ReadError": 1, "503": 1}


def counts(verdict):
    return {name: len(instances) for name, instances in vars(verdict).items() if instances}


@pytest.mark.parametrize(
    ("moves", "damage"),
    [
        ([("first", "create"), ("first", "create")], {}),
        ([("first", "create"), ("second", "place")], {}),
        ([], {"lost": 1}),
        ([("first", "create"), ("second", "create")], {"duplicated": 1}),
    ],
)
def test_a_write_must_be_in_the_audit_trail_from_one_try(moves, damage):
    trail = [{"device": "chaos/1", "subject": "payment", "requestId": each, "action": move} for each, move in moves]
    verdict = Verdict()

    verdict.on_writes([Write("chaos/1", "/api/x", None)], trail)

    assert (counts(verdict), verdict.is_clean) == (damage, not damage)


def test_an_effect_is_lost_if_missing_and_duplicated_if_extra_or_never_asked_for():
    verdict = Verdict()

    verdict.on_effects(["order", "refund", "transfer"], ["order", "order", "transfer", "stranger"])

    assert (verdict.lost, verdict.duplicated) == (["refund"], ["order", "stranger"])


@pytest.mark.parametrize("channel", ["EMAIL", "WECOM"])
@pytest.mark.parametrize(
    ("state", "arrivals", "damage"),
    [
        ("SENT", 1, {}),
        ("SENT", 0, {"lost": 1}),
        ("SENT", 2, {"duplicated": 1}),
        ("UNKNOWN", 0, {"unknown": 1}),
        ("UNKNOWN", 1, {"unknown": 1}),
        ("UNKNOWN", 2, {"unknown": 1, "duplicated": 1}),
        ("FAILED", 0, {"failed": 1}),
        ("SENDING", 0, {"stuck": 1}),
    ],
)
def test_a_message_is_judged_by_what_arrived(channel, state, arrivals, damage):
    delivery = {"subject": "delivery", "recordId": "1-2", "after": {"channel": channel, "reference": "r"}}
    trail = [
        delivery | {"fromState": None, "toState": "PENDING"},
        delivery | {"fromState": "PENDING", "toState": state},
    ]
    known_by = "12" if channel == "EMAIL" else hashlib.sha256(b"r").hexdigest()[:12]
    verdict = Verdict()

    verdict.on_messages(trail, [f"{channel} {known_by}"] * arrivals)

    assert counts(verdict) == damage
    assert verdict.is_clean == (damage.keys() <= {"unknown", "failed"})


@pytest.mark.parametrize("safeguard", Safeguard)
def test_each_safeguard_can_still_be_removed_from_a_copy(safeguard):
    file = REMOVALS[safeguard].file
    original = (CHECKOUT / file).read_text()

    with product_without(safeguard) as env:
        edited = Path(env["PYTHONPATH"].partition(":")[0], file).read_text()

    compile(edited, file, "exec")
    assert edited != original == (CHECKOUT / file).read_text()
