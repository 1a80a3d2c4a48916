"""The trial passes the reference bot, and fails bots that should not be given real work."""

import asyncio
import json
import subprocess
from contextlib import asynccontextmanager, suppress

import httpx
import pytest

from sandbox.bot import ReferenceBot
from sandbox.bot.browser import Browser
from sandbox.bot.calls import Calls
from sandbox.trial import checklist
from sandbox.trial.checklist import CHECKLIST, results
from tests.support.command import COMMAND, liuzhuan


@pytest.fixture
def problems(platform, stand_ins):
    async def of(bot_at_work, *items):
        async with bot_at_work:
            return {each.item: each.problem async for each in results(platform, stand_ins.url, items, 90)}

    return of


@asynccontextmanager
async def pretender(url, token):
    """Says that all went well, and never opens a system."""

    async def pretend(http):
        while True:
            if work := (await http.post("/api/bots/claim", json={"waitSeconds": 5})).json()["data"]:
                path, attempt = f"/api/jobs/{work['jobId']}/nodes/{work['nodeCode']}", {"attemptNo": work["attemptNo"]}
                await http.post(f"{path}/start", json=attempt)
                shot = await http.post(f"{path}/evidence", data=attempt | {"kind": "SCREENSHOT"}, files={"file": b"x"})
                key_fields = {name: work["input"][name] for name in ("contractNo", "totalAmount")}
                found = {"documentNo": "PO1", "keyFields": key_fields, "checkPassed": True}
                report = {"matches": []} if work["purpose"] == "VERIFY" else found
                shown = {"screenshotFileId": (shot.json()["data"] or {}).get("id")}
                await http.post(f"{path}/complete", json=attempt | report | shown)

    headers = {"Authorization": f"Bearer {token}"}
    async with httpx.AsyncClient(base_url=url, headers=headers, timeout=60, trust_env=False) as http:
        pretending = asyncio.create_task(pretend(http))
        yield
        pretending.cancel()
        with suppress(asyncio.CancelledError):
            await pretending


async def test_a_bot_that_only_says_it_did_the_work_fails_every_item(problems, platform, stand_ins):
    found = await problems(pretender(stand_ins.url, platform.token), *CHECKLIST)

    assert [item for item, problem in found.items() if problem] == list(CHECKLIST)
    assert found["sign_in_and_search"] == "It found 0 documents where there are 1."
    assert found["forms"] == "REBATE_HEADER: the system holds 0 documents, not one."
    assert "no start had been granted" in found["refused_start"]


@pytest.mark.slow
async def test_a_bot_that_works_but_is_careless_fails_just_those_items(
    problems, platform, stand_ins, chromium, monkeypatch
):
    async def just_click(browser, form_id):
        async with browser._page.expect_navigation() as navigation:
            await browser._page.click(f"form#{form_id} button")
        return await browser._arrive(await navigation.value)

    async def nothing(calls):
        pass

    monkeypatch.setattr(Browser, "submit", just_click)
    monkeypatch.setattr(Calls, "keep_beating", nothing)
    monkeypatch.setattr(checklist, "_SHORT_LEASE_SECONDS", 1)
    bot = ReferenceBot(stand_ins.url, platform.token, stand_ins.url, chromium=chromium)

    assert await problems(bot.at_work(), "callbacks", "recording", "heartbeats", "lost_answer") == {
        "callbacks": None,
        "recording": "It uploaded no video.",
        "heartbeats": "It sent no heartbeat within its lease of 1 s.",
        "lost_answer": "M5_ORDER: the system holds 2 documents, not one.",
    }


@pytest.mark.slow
async def test_the_command_passes_the_reference_bot():
    printed = [json.loads(line) for line in (await liuzhuan("trial", "--reference", "--port", 0)).splitlines()]

    assert [(each["item"], each["passed"]) for each in printed] == [(item, True) for item in CHECKLIST]


@pytest.mark.slow
def test_the_command_fails_when_no_bot_comes_and_names_a_wrong_item():
    def trial(*options):
        return subprocess.run([*COMMAND, "trial", "--port", "0", *options], capture_output=True, text=True)

    absent, misspelt = trial("--patience", "1"), trial("--item", "form")

    first, *others = map(json.loads, absent.stdout.splitlines())
    assert (absent.returncode, first["problem"]) == (1, "No bot asked for work within 1 s.")
    assert [each["passed"] for each in others] == [False] * (len(CHECKLIST) - 1)
    assert (misspelt.returncode, misspelt.stdout) == (1, "")
    assert "forms" in misspelt.stderr
