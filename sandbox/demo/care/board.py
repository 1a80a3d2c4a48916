"""A round for the dispatch board."""

from datetime import date, datetime, time
from typing import Any

from sandbox.demo.care.agency import HOME, Agency, Household, register_household
from sandbox.demo.care.plans import day
from sandbox.demo.care.visits import Visit, make_order
from sandbox.demo.story import Say

# Each client's hour, and how many degrees north and east of `HOME` they live.
_ROUND = {"温秀珍": (9, 0.004, -0.009), "叶水莲": (11, 0.011, 0.003), "侯德昌": (15, -0.005, 0.012)}


def board_day() -> date:
    """Beyond the nightly plan, so that there is something left to drag."""
    return day(3)


async def book(agency: Agency, household: Household, hour: int, **fields: Any) -> Visit:
    """For an hour, with an hour's leeway."""
    starts, ends = (datetime.combine(board_day(), time(each)).isoformat() for each in (hour, hour + 1))
    usual: dict[str, Any] = {"startsAt": starts, "endsAt": ends, "leewayMinutes": 60}
    return await make_order(agency, household, **usual | fields)


async def lay_out_a_round(agency: Agency, say: Say) -> list[Visit]:
    """The carer has all but the last."""
    visits = []
    for at, (name, (hour, north, east)) in enumerate(_ROUND.items(), 1):
        position = HOME | {"latitude": 24.2878 + north, "longitude": 116.1271 + east}
        household = await register_household(
            agency, name, f"1380000070{at}", f"梅江区示例街道沿江路 {at} 号", f"{name[0]}晓琴", position=position
        )
        visits.append(await book(agency, household, hour, staffId=agency.carer.id if at < len(_ROUND) else None))
    say(f"A visit waits to be dragged to a carer: /console/care/board?day={board_day()}")
    return visits
