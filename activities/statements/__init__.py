from activities.services import Activities
from activities.statements.cycles import StatementActivities
from activities.statements.offers import OfferActivities
from activities.statements.replies import ReplyActivities
from activities.statements.sends import SendActivities

ACTIVITIES: list[type[Activities]] = [
    StatementActivities,
    SendActivities,
    ReplyActivities,
    OfferActivities,
]
