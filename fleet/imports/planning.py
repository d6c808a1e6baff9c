from fleet.imports.changes import Changes
from fleet.imports.known import Known
from fleet.imports.people import plan_workers
from fleet.imports.rosters import plan_rosters
from fleet.imports.table import Table
from fleet.imports.watches import plan_assignments, plan_watches

PLANNERS = {"workers": plan_workers, "watches": plan_watches, "assignments": plan_assignments, "rosters": plan_rosters}


def plan_import(table: Table, *, renew: bool = False) -> Changes:
    """Reads the fleet, and writes nothing."""
    changes = Changes(renew=renew)
    PLANNERS[table.kind](table, Known(), changes)
    changes.errors.sort()
    return changes
