from pathlib import Path
from typing import TYPE_CHECKING

import click

from core.errors import Refusal
from sanitation_site.commands._progress import progress_bar
from sanitation_site.commands._reading import reading_options

if TYPE_CHECKING:
    from recognition.formats import ReadOptions


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--device", "serial", required=True, help="The serial number under which the watch is enrolled.")
@reading_options
def command(files: tuple[Path, ...], serial: str, options: "ReadOptions") -> None:
    """Store device files in the site, as the samples of one watch; or GPX files, as its positions."""
    from sanitation_site.start import open_upgraded_site

    open_upgraded_site()
    from fleet.models import Device
    from timelines.trails import why_hidden
    from uploads.imports.importing import import_file

    if not (device := Device.objects.filter(serial=serial).first()):
        raise Refusal(f"No watch has the serial number {serial!r}. Enrol it first, under Watches.")
    for path in files:
        with progress_bar(path.name) as progress:
            imported = import_file(device, path, options, progress)
        click.echo(f"{path}: {imported.outcome}")
        start, end = imported.positions_start, imported.positions_end
        if start and end and (warning := why_hidden(device.pk, start, end)):
            click.echo(warning, err=True)
