from core.models.jobs import Job, Jobs, LongJob, Priority
from core.models.outbox import Message
from core.models.processes import DiskReading, Heartbeat, Wakeup

__all__ = ["DiskReading", "Heartbeat", "Job", "Jobs", "LongJob", "Message", "Priority", "Wakeup"]
