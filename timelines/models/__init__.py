from timelines.models import alerts, corrections, reports
from timelines.models.blocks import Block
from timelines.models.days import Day, PlannedUntil, Shift
from timelines.models.jobs import Job, Priority, Wakeup

__all__ = ["Block", "Day", "Job", "PlannedUntil", "Priority", "Shift", "Wakeup", "alerts", "corrections", "reports"]
