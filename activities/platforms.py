from activities.services import Activities


class PlatformActivities(Activities):
    pass
