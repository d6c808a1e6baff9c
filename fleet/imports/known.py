"""The fleet in memory, by the names that a file uses."""

from collections import defaultdict
from functools import cached_property

from django.contrib.auth.models import User
from django.utils.translation import gettext as _

from core.errors import Refusal
from fleet.imports import cells
from fleet.imports.table import Row
from fleet.models import Assignment, Crew, Device, Membership, Site, Worker


def key(name: str) -> str:
    return cells.plain(name).casefold()


class Known:
    def __init__(self) -> None:
        self.sites = Site.objects.in_bulk()
        self.crews: dict[str, list[Crew]] = defaultdict(list)
        for crew in Crew.objects.select_related("site"):
            self.crews[key(crew.name)].append(crew)
        self.workers = {key(worker.staff_number): worker for worker in Worker.objects.order_by()}
        self.without_zeros: dict[str, list[Worker]] = defaultdict(list)
        for number, worker in self.workers.items():
            worker.site = self.sites[worker.site_id]
            self.without_zeros[number.lstrip("0")].append(worker)
        self.devices = {key(device.serial): device for device in Device.objects.order_by()}

    @cached_property
    def usernames(self) -> set[str]:
        return {key(username) for username in User.objects.values_list("username", flat=True)}

    @cached_property
    def memberships(self) -> dict[int | None, list[Membership]]:
        by_worker: dict[int | None, list[Membership]] = defaultdict(list)
        for row in Membership.objects.all():
            by_worker[row.worker_id].append(row)
        return by_worker

    @cached_property
    def assignments(self) -> dict[tuple[str, str], list[Assignment]]:
        """Each is listed under ("worker", staff number) and under ("watch", serial)."""
        workers = {worker.pk: worker for worker in self.workers.values()}
        devices = {device.pk: device for device in self.devices.values()}
        found = defaultdict(list)
        for row in Assignment.objects.all():
            if row.worker_id in workers and row.device_id in devices:
                row.worker, row.device = workers[row.worker_id], devices[row.device_id]
                found["worker", row.worker.staff_number].append(row)
                found["watch", row.device.serial].append(row)
        return found

    def worker(self, text: str) -> Worker:
        """A spreadsheet may have dropped the leading zeros."""
        number = key(cells.name(text, "staff number", 40))
        found = [self.workers[number]] if number in self.workers else self.without_zeros.get(number, [])
        if len(found) != 1:
            raise Refusal(_("No worker has the staff number “%(number)s”.") % {"number": text})
        return found[0]

    def site(self, row: Row) -> Site:
        name = row.get("site", "")
        found = [site for site in self.sites.values() if not name or key(site.name) == key(name)]
        if len(found) == 1:
            return found[0]
        if name:
            raise Refusal(_("There is no site “%(name)s”. Add it first.") % {"name": name[:100]})
        raise Refusal(_("Name the site in a column “site”.") if found else _("Add a site first."))

    def crew(self, row: Row) -> Crew | None:
        found = self.crews[key(cells.name(row.get("crew", ""), "crew", 100))]
        if row.get("site") or len(found) > 1:
            site = self.site(row)
            found = [crew for crew in found if crew.site == site]
        return found[0] if found else None
