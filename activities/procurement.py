from activities.services import Activities


class ProcurementActivities(Activities):
    pass
