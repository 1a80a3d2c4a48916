from dataclasses import replace
from datetime import date, datetime, time, timedelta
from random import Random
from uuid import UUID, uuid4
from zoneinfo import ZoneInfo

import pytest

from config.site import Dispatch
from domain.care.planning.rules.comparing import compare
from domain.care.planning.rules.explaining import booked, explain
from domain.care.planning.rules.layout import Layout, Need, Seating, kept_apart
from domain.care.planning.rules.settling import settled
from domain.care.planning.rules.sharing import groups_sharing
from domain.care.planning.solving import work_out
from domain.care.visits.rules.windows import window_around
from domain.dispatch.planning.rules.checker import violations
from domain.dispatch.planning.rules.day import Plan, Route, Stop
from domain.dispatch.planning.rules.travel import matrix
from domain.dispatch.planning.solver import solve
from domain.dispatch.rules.fitness import Booking, Job, Person, Site, Span, obstacles
from domain.dispatch.rules.positions import Position
from domain.dispatch.rules.roster import Certificate, Gender, StaffState, Terms
from domain.people.rules import UserState

SITE = Site(ZoneInfo("Asia/Shanghai"), Dispatch())
DAY = date(2030, 3, 4)


def at(hour):
    return datetime.combine(DAY, time(), SITE.zone) + timedelta(hours=hour)


def place(km):
    """Each kilometre is four minutes."""
    return Position(latitude=24 + km / 111.195, longitude=116, coordinate_system="WGS84")


def carer(name, shifts=(("08:00", "18:00"),), km=0, limit=8, gender=Gender.FEMALE, **facts):
    week = [{"weekday": day, "starts": starts, "ends": ends} for day in range(1, 8) for starts, ends in shifts]
    terms = Terms(gender=gender, shifts=week, max_daily_orders=limit, base=place(km))
    return Person(UUID(bytes=name.encode().ljust(16)), name, UserState.ACTIVE, StaffState.ACTIVE, terms, **facts)


def need(hour, leeway=0, km=0, hours=1, carers=1, usual=None, **asks):
    job = Job(uuid4(), Span(at(hour), at(hour + hours)), None if km is None else place(km), **asks)
    return Need(job, *window_around(at(hour), leeway, SITE.zone), carers, usual and usual.id)


def booking(hour, hours=1, km=0, **facts):
    return Booking(uuid4(), Span(at(hour), at(hour + hours)), place(km), **facts)


def layout_of(people, needs):
    return Layout(DAY, SITE, {each.job.id: each for each in needs}, {each.id: each for each in people}, 10)


def propose(people, *needs):
    layout = layout_of(people, needs)
    numbers = {order_id: f"GD{index}" for index, order_id in enumerate(layout.needs)}
    return work_out(layout, matrix(layout.positions, SITE.settings), numbers, 5)


def outcome(people, *needs):
    names = {person.id: person.name for person in people}
    return [
        ("".join(names[each] for each in entry.carer_ids) or entry.reasons[0], f"{entry.starts_at:%H:%M}")
        for entry in propose(people, *needs).entries
    ]


def test_visits_may_fill_a_shift_to_its_edges_and_keep_their_time_unless_they_must_move():
    assert outcome([carer("甲", km=5)], need(8), need(12, leeway=90), need(17)) == [
        ("甲", "08:00"),
        ("甲", "12:00"),
        ("甲", "17:00"),
    ]
    assert outcome([carer("甲")], need(9), need(10, leeway=60, km=5)) == [("甲", "09:00"), ("甲", "10:20")]


def test_a_visit_moves_no_further_than_out_of_leave_or_a_gap_between_shifts():
    split = carer("甲", [("08:00", "12:00"), ("14:00", "18:00")], leave=[Span(at(8), at(9.25))])
    assert outcome([split], need(9, leeway=60), need(13.5, leeway=60)) == [("甲", "09:15"), ("甲", "14:00")]


def test_a_visit_waits_for_the_longer_of_two_fixed_ones_that_overlap():
    """As when a dispatcher has given a carer work over the time that another branch's plan still claims."""
    torn = carer("甲", bookings=[booking(8, hours=4), booking(9)])
    assert outcome([torn], need(11, leeway=90)) == [("甲", "12:00")]


def test_the_only_carer_with_a_skill_is_kept_for_the_visit_that_needs_it():
    bathing = [Certificate(name="助浴员证", skills=["BATHING"], valid_from=DAY, valid_until=DAY)]
    people = [carer("甲", certificates=bathing), carer("乙", km=9)]
    assert outcome(people, need(9), need(9.5, skills=frozenset({"BATHING"}))) == [("乙", "09:00"), ("甲", "09:30")]


def test_last_nights_work_takes_time_and_finished_work_takes_from_the_limit():
    work = [booking(-2, hours=11), booking(6, finished=True)]
    tired = carer("甲", limit=2, bookings=work)
    assert outcome([tired], need(8.5, leeway=60)) == [("甲", "09:00")]
    assert sorted(who for who, _ in outcome([tired], need(12), need(14))) == [
        "甲",
        "符合条件的 1 人都排不下：每日上限 1 人",
    ]


@pytest.mark.parametrize(
    ("wanted", "reason"),
    [
        ({"hour": 20}, "没有符合条件的护理员：班次 2 人"),
        ({"hour": 14, "skills": frozenset({"NURSING"})}, "没有符合条件的护理员：资质 2 人"),
        ({"hour": 14, "carers": 2, "gender": Gender.MALE}, "需要 2 人，只有 1 人符合条件：性别 1 人"),
        ({"hour": 9, "carers": 2}, "符合条件的 2 人凑不出两人同时上门：时间冲突 1 人、此时有空 1 人"),
        ({"hour": 9, "gender": Gender.FEMALE}, "符合条件的 1 人都排不下：时间冲突 1 人"),
        ({"hour": 9, "within_reach": frozenset()}, "这个机构还没有护理员"),
    ],
    ids=["shift", "skill", "too few", "no pair", "busy", "nobody"],
)
def test_a_visit_that_nobody_can_serve_says_what_stands_in_the_way(wanted, reason):
    people = [carer("甲", bookings=[booking(9)]), carer("乙", gender=Gender.MALE)]
    assert propose(people, need(**wanted)).unserved[0].reasons == [reason]


def test_the_usual_carer_is_worth_a_short_detour_and_their_absence_is_explained():
    near, usual = carer("甲"), carer("乙", km=1, leave=[Span(at(13), at(18))])
    proposal = propose([near, usual], need(9, usual=usual), need(14, usual=usual))

    assert [entry.reasons for entry in proposal.entries] == [
        ["乙是常去的护理员", "2 人符合条件，按全天路程选出"],
        ["只有 1 人符合条件", "常去的乙：这段时间请假"],
    ]
    assert (proposal.totals.travel_minutes, proposal.totals.by_usual_carer, proposal.totals.carers) == (4, 1, 2)
    refused = replace(need(9, usual=usual), avoided=frozenset({usual.id}))
    assert propose([near, usual], refused).entries[0].reasons[-1] == "常去的乙：退回过这张工单"


def test_a_seating_that_assigning_would_refuse_is_not_shown():
    """The way through a home with no position seems shorter than the straight line past it."""
    one, needs = carer("甲"), [need(9), need(10.25, km=None, hours=0.25), need(10.75, km=30)]
    layout = layout_of([one], needs)
    seatings = [Seating(each.job.id, (one.id,), each.earliest) for each in needs]
    travel = matrix(layout.positions, SITE.settings)
    stops = [Stop(visit=str(each.order_id), start=layout.minute(each.starts_at)) for each in seatings]

    assert violations(layout.day(travel), Plan(routes=[Route(worker=str(one.id), stops=stops)], unassigned=[])) == []
    [left] = explain(layout, travel, seatings, dict.fromkeys(layout.needs, "GD")).unserved
    assert (left.order_id, left.reasons) == (needs[2].job.id, ["符合条件的 1 人都排不下：路程 1 人"])


@pytest.mark.parametrize("seed", range(12))
def test_assigning_refuses_nothing_that_the_solver_plans(seed):
    random = Random(seed)
    rotas = [[("08:00", "18:00")], [("06:00", "11:00"), ("13:00", "20:00")], [("20:00", "10:00")], [("00:00", "00:00")]]
    people = [
        carer(
            name,
            random.choice(rotas),
            random.uniform(0, 6),
            random.randint(1, 6),
            random.choice(list(Gender)),
            leave=[Span(at(hour), at(hour + 1.51)) for hour in random.sample(range(24), random.randint(0, 2))],
            bookings=[booking(hour, 1.5, 3, finished=hour % 5 == 0) for hour in random.sample(range(-2, 26), 2)],
        )
        for name in "甲乙丙丁戊"
    ]
    needs = [
        need(
            random.uniform(0, 23.9),
            random.choice([0, 30, 120]),
            random.uniform(0, 6),
            random.uniform(0.3, 2),
            random.choice([1, 1, 1, 2]),
            random.choice(people),
            gender=random.choice([None, None, *Gender]),
            barred=frozenset({random.choice(people).id}),
        )
        for _ in range(20)
    ]
    layout = layout_of(people, needs)
    day = layout.day(matrix(layout.positions, SITE.settings))
    plan = settled(day, solve(day, 0.02), {str(each.job.id): layout.minute(each.job.span.starts_at) for each in needs})
    seatings = layout.seatings(plan)

    assert violations(day, plan) == []
    assert len(seatings) >= 3
    people = dict(layout.people)
    for order_id, carer_ids, starts_at in seatings.values():
        wanted = layout.needs[order_id]
        assert wanted.earliest <= starts_at <= wanted.latest
        assert len(set(carer_ids)) == wanted.carers
        for carer_id in carer_ids:
            assert obstacles(people[carer_id], wanted.at(starts_at), SITE) == []
            people[carer_id] = booked(people[carer_id], [wanted.at(starts_at)])


def test_a_window_stays_within_its_day_and_clear_of_the_clients_other_visits():
    assert window_around(at(0.5), 60, SITE.zone) == (at(0), at(1.5))
    assert window_around(at(23.5), 60, SITE.zone) == (at(22.5), at(24) - timedelta(minutes=1))
    before, after = Span(at(8), at(9.5)), Span(at(12), at(13))
    narrowed = kept_apart(need(10, leeway=120), [before, Span(at(10), at(11)), after], moving=[after])
    assert (narrowed.earliest, narrowed.latest) == (at(9.5), at(10.5))


def test_organisations_are_planned_together_if_a_chain_of_carers_joins_them():
    assert groups_sharing({"a": {1}, "b": {2}, "c": {3}, "d": {1, 2}, "e": set()}) == [["c"], ["a", "b", "d"], ["e"]]


def test_a_comparison_leaves_out_what_was_cancelled_and_measures_only_what_both_served():
    near, far = carer("甲"), carer("乙", km=5)
    needs = [need(9, km=1, usual=near), need(11, km=1), need(13, km=1), need(15, km=1)]
    entries = propose([near, far], *needs).entries
    picks = [(far.id,), (near.id,), ()]
    chosen = {each.job.id: Seating(each.job.id, who, each.earliest) for each, who in zip(needs, picks, strict=False)}
    people = {near.id: booked(near, [needs[1].job]), far.id: booked(far, [needs[0].job])}

    found = compare(entries, chosen, {each.job.id: each.job for each in needs}, people, SITE)

    assert (found.orders, found.both, found.same) == (3, 2, 1)
    assert dict(found.plan) == {"served": 3, "travel_minutes": 4, "by_usual_carer": 1}
    assert dict(found.people) == {"served": 2, "travel_minutes": 16 + 4, "by_usual_carer": 0}
    assert [(each.planned, each.chosen) for each in found.differences] == [(["甲"], ["乙"]), (["甲"], [])]
