"""The demo's made-up town, with a beat for each worker, and the ways that they take through it."""

import numpy as np
import shapely
from django.db import transaction
from django.utils import timezone

from fleet.models import Membership, Site, Worker
from fleet.plans import working_day
from matching.geojson import feature_collection
from matching.geometry import Records
from matching.network import Network
from matching.simulation import Walker, fixes_of, gps_error, grid_town
from matching.street_files import read_streets
from registry.activities import STREET_SWEEPING
from sanitation_site.demo import fleet, simulator
from streets import beats, importing
from streets.models import EVERY_WEEKDAY, BeatTerms, HandedBeat, StreetMap
from streets.town import Town, town_from
from uploads import positions

ORIGIN = (-30.0, 40.0)  # in the Atlantic, so that nobody takes it for their own town
BLOCK_M = 130
BLOCKS_A_BEAT = 3  # along each side
BEATS_EAST = 5
BEATS_NORTH = 3
TREES = "Alder Birch Cedar Elm Hazel Larch Maple Oak Rowan Willow"
TRADES = "Baker Brewer Carter Cooper Cutler Draper Dyer Fisher Glover Mason Miller Potter Saddler Tailor Tanner Weaver"
PACES = dict.fromkeys(STREET_SWEEPING, 0.3) | {"walk": 1.1, "run": 2.2}  # m/s
FIX_EVERY_S = 15


def make() -> Town:
    lines = grid_town(BEATS_EAST * BLOCKS_A_BEAT + 1, BEATS_NORTH * BLOCKS_A_BEAT + 1, ORIGIN, BLOCK_M)
    names = [f"{tree} Street" for tree in TREES.split()] + [f"{trade} Lane" for trade in TRADES.split()]
    file = feature_collection(map(shapely.get_coordinates, lines), ({"name": name} for name in names))
    return town_from(read_streets(file), None)


@transaction.atomic
def store(site: Site, town: Town) -> None:
    """Turn positions on, import the streets, and make a beat for each worker whose watch sends."""
    first_day = site.today() - fleet.HISTORY
    positions.set_collected(True)
    importing.accept(site.street_maps.create(file_name="demo.geojson", packed_town=town.pack(), due=None), first_day)

    # A street on the line between two beats goes to the one east or north of it.
    blocks = (town.middles - town.plane.to_metres(np.array(ORIGIN))) / BLOCK_M + 0.25
    east, north = (blocks // BLOCKS_A_BEAT).clip(0, [BEATS_EAST - 1, BEATS_NORTH - 1]).T
    in_crews = Membership.objects.filter(crew__site=site, crew__name__in=fleet.CREWS).on(site.today())
    members = in_crews.order_by("worker")[: BEATS_EAST * BEATS_NORTH]
    wanted = {
        _beat_name(member.worker): beats.WantedTerms(
            np.flatnonzero(east * BEATS_NORTH + north == number), member.crew, EVERY_WEEKDAY
        )
        for number, member in enumerate(members)
    }
    beats.save(site, wanted, first_day)
    HandedBeat.objects.bulk_create(
        HandedBeat(
            beat=site.beats.get(name=_beat_name(member.worker)),
            date=working_day(member.worker, timezone.now()),
            worker=member.worker,
        )
        for member in members
    )


def trail(worker: Worker, script: simulator.Script, start: int) -> Records:
    """The fixes of a worker who does the script on their first beat. It is empty if someone has removed that beat."""
    town = StreetMap.objects.in_use(worker.site).reverse()[0].town
    terms = BeatTerms.objects.filter(beat__site=worker.site, beat__name=_beat_name(worker)).order_by("pk").first()
    if not terms or terms.segments.max() >= len(town):
        return fixes_of(np.zeros((0, 2)), start, FIX_EVERY_S)
    lines = town.whole(terms.segments)
    own_streets = Network(
        points=np.concatenate(lines),
        first_point=np.cumsum([0, *map(len, lines)]),
        junctions=town.junctions[terms.segments],
        pavement_m=np.zeros(len(lines)),
    )
    rng = np.random.default_rng([worker.pk, start])
    walker = Walker(own_streets, 0, rng)
    path = np.concatenate([walker.go(seconds, PACES.get(activity, 0))[0] for activity, seconds in script])
    fixes = fixes_of(walker.plane.to_degrees(path + gps_error(len(path), rng, typical_m=5)), start, FIX_EVERY_S)
    activities, lengths_s = zip(*script, strict=True)
    has_power = np.repeat(activities, lengths_s) != simulator.FLAT_BATTERY
    return fixes.compress(has_power[::FIX_EVERY_S])


def _beat_name(worker: Worker) -> str:
    return f"Ward {worker.staff_number.lstrip('0')}"
