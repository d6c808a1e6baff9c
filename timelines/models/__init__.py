from timelines.models import alerts, corrections, emergencies, reports
from timelines.models.blocks import Block
from timelines.models.days import Day, Horizon, PlannedUntil, Shift

__all__ = [
    "Block",
    "Day",
    "Horizon",
    "PlannedUntil",
    "Shift",
    "alerts",
    "corrections",
    "emergencies",
    "reports",
]
