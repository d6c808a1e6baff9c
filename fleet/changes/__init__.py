"""The one way to change the fleet. Pages, imports and the API plan a `Change` with the functions here.

    with changes.making(user) as change:
        changes.move(change, worker, crew, day)

A change is only data until it is applied, so a preview or a dry run is a `Change` whose `effects` are read instead.
Applying it stores it, logs it, keeps what is needed to undo it, and sends `fleet_changed`. A plain `save()` of a
membership, an assignment or a roster does none of that, and leaves the timelines out of date.
"""

from fleet.changes.change import Change, apply_if, fleet_changed, making
from fleet.changes.devices import (
    assign,
    correct_assignment,
    edit_device,
    enrol_device,
    give_key,
    hand_over,
    revoke_key,
    unassign,
)
from fleet.changes.effects import Effect, WorkerDays
from fleet.changes.people import (
    add_crew,
    add_login,
    add_supervisor,
    call_off_leaving,
    cover,
    delete_crew,
    edit_worker,
    end_cover,
    enrol,
    forget_covers,
    give_code,
    leave,
    move,
    rename_crew,
    reschedule,
    save_site,
    set_supervisors,
)
from fleet.changes.rosters import delete_roster, end_absence, mark_absent, mark_present, set_roster, unmark_present
from fleet.changes.undoing import recent_rewrites, undo

__all__ = [
    "Change",
    "Effect",
    "WorkerDays",
    "add_crew",
    "add_login",
    "add_supervisor",
    "apply_if",
    "assign",
    "call_off_leaving",
    "correct_assignment",
    "cover",
    "delete_crew",
    "delete_roster",
    "edit_device",
    "edit_worker",
    "end_absence",
    "end_cover",
    "enrol",
    "enrol_device",
    "fleet_changed",
    "forget_covers",
    "give_code",
    "give_key",
    "hand_over",
    "leave",
    "making",
    "mark_absent",
    "mark_present",
    "move",
    "recent_rewrites",
    "rename_crew",
    "reschedule",
    "revoke_key",
    "save_site",
    "set_roster",
    "set_supervisors",
    "unassign",
    "undo",
    "unmark_present",
]
