"""What a report is asked, and the rows that it answers with."""

from dataclasses import dataclass
from datetime import date

from fleet.models import Crew, Site, Worker
from timelines.models.reports import Grouping


@dataclass(frozen=True)
class Question:
    first: date
    last: date
    by: str = Grouping.CREW
    site: Site | None = None
    crew: Crew | None = None
    worker: Worker | None = None


@dataclass(frozen=True)
class Place:
    """Where a day was worked: in a crew, or at a site without one."""

    site: Site
    crew: Crew | None


@dataclass(frozen=True)
class Row:
    places: list[Place]
    shifts: int
    shift_s: int
    seconds: list[int]  # in the order of `Report.states`; they add up to `shift_s`
    worker: Worker | None = None
    day: date | None = None

    @property
    def sites(self) -> list[Site]:
        return list(dict.fromkeys(place.site for place in self.places))

    @property
    def crews(self) -> list[Crew]:
        return [place.crew for place in self.places if place.crew]
