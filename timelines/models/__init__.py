from core.models import Priority
from timelines.models import alerts, corrections, reports
from timelines.models.blocks import Block
from timelines.models.days import Day, Horizon, PlannedUntil, Shift

__all__ = ["Block", "Day", "Horizon", "PlannedUntil", "Priority", "Shift", "alerts", "corrections", "reports"]
