from activities.services import Activities


class StatementActivities(Activities):
    pass
