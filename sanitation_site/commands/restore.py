from pathlib import Path

import click

from sanitation_site.start import check_database_and_storage, start_django


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def command(folder: Path) -> None:
    """Fill an empty site from the backup in FOLDER."""
    start_django()
    from sanitation_site.backups.restoring import restore

    check_database_and_storage()
    manifest = restore(folder)
    for name in manifest.damaged:
        click.echo(f"Damaged before it was backed up: {name}", err=True)
    click.echo(f"The site is as it was at {manifest.taken}. Start it as usual.")
