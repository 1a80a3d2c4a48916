from activities.services import Activities


class CareActivities(Activities):
    pass
