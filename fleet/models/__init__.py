from fleet.models.audit import AuditEntry
from fleet.models.crews import Crew, Membership, Site, Worker
from fleet.models.devices import Assignment, Device
from fleet.models.logins import ApiToken, LoginCode
from fleet.models.rosters import Hours, Roster

__all__ = [
    "ApiToken",
    "Assignment",
    "AuditEntry",
    "Crew",
    "Device",
    "Hours",
    "LoginCode",
    "Membership",
    "Roster",
    "Site",
    "Worker",
]
