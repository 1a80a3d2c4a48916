from activities.procurement.intake import IntakeActivities
from activities.procurement.jobs import ProcurementActivities
from activities.procurement.platforms import PlatformActivities
from activities.procurement.reading import ReadingActivities
from activities.services import Activities

ACTIVITIES: list[type[Activities]] = [
    IntakeActivities,
    ProcurementActivities,
    ReadingActivities,
    PlatformActivities,
]
