"""A bot that is played by hand, one call at a time."""

import io
from dataclasses import dataclass

from PIL import Image

from sandbox.client import Client, eventually


def _screenshot():
    picture = io.BytesIO()
    Image.new("L", (320, 200), 240).save(picture, "PNG")
    return picture.getvalue()


SCREENSHOT = _screenshot()


def document_for(work, **differences):
    """What a bot that did all as asked would read back."""
    given = work["input"]
    document = {
        "documentNo": "DOC-1",
        "keyFields": {name: given[name] for name in ("contractNo", "totalAmount")},
        "checkPassed": True,
    }
    if work["nodeCode"] == "CONTRACT_ENTRY":
        document["approval"] = {"state": "APPROVED"}
    if work["nodeCode"] == "REBATE_LINES":
        document["importResult"] = {"imported": len(given["rows"]), "failed": []}
    return document | differences


@dataclass
class BotCalls:
    bot: Client

    async def claim(self, seconds=0, **declared):
        return await self.bot.post("/api/bots/claim", {"waitSeconds": seconds, **declared})

    async def claimed(self, **declared):
        return await eventually(lambda: self.claim(5, **declared), "a node to be offered")

    async def started(self, **declared):
        work = await self.claimed(**declared)
        assert (await self.report(work, "start")).status_code == 200
        return work

    async def report(self, work, callback, bot=None, **body):
        """The HTTP answer. A `complete` is filled up to a whole success, unless it has `matches`."""
        if callback == "complete":
            body = body if "matches" in body else document_for(work, **body)
            if "screenshotFileId" not in body:
                uploaded = await self.evidence(work, bot=bot)
                if uploaded.status_code != 200:
                    return uploaded
                body["screenshotFileId"] = uploaded.json()["data"]["id"]
        json = {"attemptNo": work["attemptNo"], **body}
        return await (bot or self.bot).request("POST", _path(work, callback), json=json)

    async def evidence(self, work, kind="SCREENSHOT", name="截图.png", content=None, bot=None):
        form, files = {"attemptNo": work["attemptNo"], "kind": kind}, {"file": (name, content or SCREENSHOT)}
        return await (bot or self.bot).request("POST", _path(work, "evidence"), data=form, files=files)

    async def done(self, callback="complete", **body):
        """Claim, start and end the next attempt, and give its assignment."""
        work = await self.started()
        answer = await self.report(work, callback, **body)
        assert answer.status_code == 200, answer.text
        return work

    async def started_at(self, node):
        """Succeed at every node before this one. Each document is named after its node."""
        while (work := await self.started())["nodeCode"] != node:
            answer = await self.report(work, "complete", documentNo=f"{work['nodeCode']}-1")
            assert answer.status_code == 200, answer.text
        return work


def errand_of(work):
    return work["nodeCode"], work["purpose"]


def _path(work, callback):
    return f"/api/jobs/{work['jobId']}/nodes/{work['nodeCode']}/{callback}"
