from core.models.channels import Channel, Severity
from core.models.files import DiscardedFile, Loss
from core.models.jobs import Job, Jobs, LongJob, Priority
from core.models.outbox import Message
from core.models.processes import DiskReading, Heartbeat, Wakeup

__all__ = [
    "Channel",
    "DiscardedFile",
    "DiskReading",
    "Heartbeat",
    "Job",
    "Jobs",
    "LongJob",
    "Loss",
    "Message",
    "Priority",
    "Severity",
    "Wakeup",
]
