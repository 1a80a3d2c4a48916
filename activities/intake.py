from activities.services import Activities


class IntakeActivities(Activities):
    pass
