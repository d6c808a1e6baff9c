from pathlib import Path

import click

from core.errors import Refusal
from sanitation_site.start import check_database_and_storage, start_django


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--update", is_flag=True, help="Bring this site's backup in FOLDER up to date, copying only what is new.")
def command(folder: Path, update: bool) -> None:
    """Copy the whole site into FOLDER, while it runs."""
    start_django()
    from sanitation_site.backups.making import back_up

    check_database_and_storage()
    manifest, lost = back_up(folder, update=update)
    click.echo(f"{folder} holds the site as it was at {manifest.taken}, in {len(manifest.checksums)} files.")
    if lost:
        raise Refusal(f"The site itself has lost {len(lost)} of its files, such as {min(lost)}. The rest is backed up.")
