"""Runs the lines side by side, with the reference bot at work."""

import asyncio
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta

from sandbox.books import CHINA
from sandbox.bot import ReferenceBot
from sandbox.company import Company, Surroundings
from sandbox.demo import payments, procurement, repair, statements
from sandbox.demo.care import story as care
from sandbox.demo.story import Outcome, Say


@dataclass(frozen=True)
class Tour:
    company: Company
    outcomes: dict[str, Outcome]

    async def workflows(self) -> list[dict[str, str | None]]:
        """Each case's workflow, as Temporal tells it now."""
        ids = (workflow_id for outcome in self.outcomes.values() for workflow_id in outcome.workflows)
        described = [await self.company.around.temporal.get_workflow_handle(each).describe() for each in ids]
        return [
            {"type": each.workflow_type, "id": each.id, "status": each.status.name if each.status else None}
            for each in described
        ]


@asynccontextmanager
async def touring(around: Surroundings, setup_link: str, code: str, say: Say) -> AsyncIterator[Tour]:
    """Enters once every line has played. The bot goes on working until the block ends, for the visitor's cases."""
    company = await Company.found(around, setup_link, "青原集团", code, f"demo-{secrets.token_hex(4)}")
    bot = await company.bot()
    assert bot.token

    def voice(line: str) -> Say:
        return lambda words: say(f"{line:<12} {words}")

    async def lines_that_take_money() -> dict[str, Outcome]:
        """One after another, so that the reconciliation at the end covers both lines' payments."""
        sent = await statements.run(company, voice("Statements"))
        finance, yesterday = await payments.Finance.open(company), datetime.now(CHINA) - timedelta(days=1)
        repaired = await repair.run(finance, voice("Repair"), yesterday)
        paid = await payments.run(finance, voice("Payments"), await statements.confirmed_link(company), yesterday)
        return {"Statements": sent, "Repair": repaired, "Payments": paid}

    async with ReferenceBot(str(around.http.base_url), bot.token, around.sandbox_url).at_work():
        contracts, money, visits = await asyncio.gather(
            procurement.run(company, voice("Procurement")),
            lines_that_take_money(),
            care.run(company, voice("Home care")),
        )
        yield Tour(company, {"Procurement": contracts, **money, "Home care": visits})
