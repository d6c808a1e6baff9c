from fleet.models.audit import AuditEntry
from fleet.models.crews import Cover, Crew, Membership, Site, Worker
from fleet.models.devices import Assignment, Device
from fleet.models.history import Deletion, Retraction, Revision, Rewrite, RewrittenRow
from fleet.models.logins import ApiToken, LoginCode
from fleet.models.rosters import AbsenceReason, Hours, Presence, Roster

__all__ = [
    "AbsenceReason",
    "ApiToken",
    "Assignment",
    "AuditEntry",
    "Cover",
    "Crew",
    "Deletion",
    "Device",
    "Hours",
    "LoginCode",
    "Membership",
    "Presence",
    "Retraction",
    "Revision",
    "Rewrite",
    "RewrittenRow",
    "Roster",
    "Site",
    "Worker",
]
