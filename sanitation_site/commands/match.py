"""`broomline match`: which streets one person swept."""

from pathlib import Path
from zoneinfo import ZoneInfo

import click

from core.errors import Refusal, naming_file

existing_file = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.argument("streets", type=existing_file)
@click.argument("positions", type=existing_file)
@click.option(
    "--bouts", "bouts_file", required=True, type=existing_file, help="What classify wrote, or start,end,activity."
)
@click.option(
    "--sweeping",
    multiple=True,
    default=["sweep", "bweep", "sweeping"],
    show_default=True,
    help="An activity that sweeps a street. Repeat it for several.",
)
@click.option(
    "--walking",
    multiple=True,
    default=["walk", "run", "walking"],
    show_default=True,
    help="An activity that is travel on foot. Repeat it for several.",
)
@click.option(
    "--sure-from",
    type=click.FloatRange(0, 1),
    default=0.5,
    show_default=True,
    help="A bout with less confidence is unsure, and sweeps nothing.",
)
@click.option("--crs", default="", help="The projection of STREETS, such as EPSG:3067 or GCJ-02, if it does not say.")
@click.option("--timezone", help="The zone of times without an offset, such as Europe/Helsinki.")
def command(
    streets: Path,
    positions: Path,
    bouts_file: Path,
    sweeping: tuple[str, ...],
    walking: tuple[str, ...],
    sure_from: float,
    crs: str,
    timezone: str | None,
) -> None:
    """Write the stretches of street that a person swept or passed, as GeoJSON.

    STREETS is GeoJSON or an OpenStreetMap extract. POSITIONS is GPX, or CSV with time, lat and lon in WGS 84.
    """
    from matching import passes, tables
    from matching.geojson import feature_collection
    from matching.street_files import MAX_BYTES, read_streets

    try:
        clock = tables.Clock(ZoneInfo(timezone) if timezone else None)
    except (KeyError, ValueError):
        raise Refusal(f"{timezone!r} is not a time zone such as Europe/Helsinki.") from None
    with naming_file(positions):
        fixes = tables.read_fixes(positions, clock)
    with naming_file(bouts_file):
        bouts, activities = tables.read_bouts(bouts_file, clock, sweeping, walking, sure_from)
    with naming_file(streets), streets.open("rb") as file:
        town = read_streets(file.read(MAX_BYTES + 1), crs)  # a whole country's extract would not fit in memory
    if len(fixes) and len(bouts) and (fixes["time"][0] > bouts["end"][-1] or fixes["time"][-1] < bouts["start"][0]):
        raise Refusal(
            f"The positions begin at {clock.write(fixes['time'][0])} and the bouts at "
            f"{clock.write(bouts['start'][0])}, and they have no time in common."
        )

    found = passes.match(town.network, fixes, bouts).passes
    if not len(found):
        click.echo("No street was passed. If that is wrong, check that the files are of the same place.", err=True)
    properties = [
        {
            "activity": "unsure" if one["outcome"] == passes.PERHAPS_SWEPT else activities[one["bout"]],
            "swept": bool(one["outcome"] == passes.SWEPT),
            "start": clock.write(one["start"]),
            "end": clock.write(one["end"]),
            "confidence": round(one["confidence"], 2),
            "street": town.name(one["segment"]),
            "metres": round(one["to_m"] - one["from_m"], 1),
        }
        for one in found
    ]
    click.echo(feature_collection(town.network.parts(found["segment"], found["from_m"], found["to_m"]), properties))
