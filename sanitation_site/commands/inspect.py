import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sanitation_site.commands._reading import reading_options

if TYPE_CHECKING:
    from recognition.formats import ReadOptions

CLOCKS = {"utc": "UTC", "wall": "a wall clock with no zone: give --timezone", "none": "no date: give --start"}


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@reading_options
def command(file: Path, as_json: bool, options: "ReadOptions") -> None:
    """Show what a recording file holds, before any resampling."""
    from recognition.formats.files import read_file

    reading = read_file(file, options)
    activities = sorted({label.activity for label in reading.labels})
    slow_stretches = reading.slow_stretches()
    facts = {
        "format": reading.format,
        "samples": reading.rows.count,
        "rate_hz": round(reading.rate_hz, 3),
        "start": reading.start and reading.start.isoformat(timespec="milliseconds"),
        "seconds": round(reading.rows.seconds, 3),
        "median_g": round(reading.rows.median_g, 4),
        "clock": reading.clock,
        "measured_samples": len(reading.recording),
        "gaps": reading.count_gaps(),
        "slow_stretches": [
            {name: round(value, 3) for name, value in stretch._asdict().items()} for stretch in slow_stretches
        ],
        "activities": activities,
    }
    if as_json:
        click.echo(json.dumps(facts))
        return

    facts["clock"] = CLOCKS[reading.clock]
    facts["activities"] = ", ".join(activities)
    facts["slow_stretches"] = "; ".join(
        f"{stretch.seconds:.0f} s at {stretch.rate_hz:.2g} Hz, after {stretch.after_seconds:.0f} s"
        for stretch in slow_stretches
    )
    for name, value in facts.items():
        click.echo(f"{name:<18}{'-' if value in (None, '') else value}")
