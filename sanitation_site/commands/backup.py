from pathlib import Path

import click

from core.errors import Refusal
from sanitation_site.start import open_site


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--update", is_flag=True, help="Bring this site's backup in FOLDER up to date, copying only what is new.")
def command(folder: Path, update: bool) -> None:
    """Copy the whole site into FOLDER, while it runs."""
    open_site()
    from sanitation_site.backups.making import back_up

    manifest, lost = back_up(folder, update=update)
    click.echo(f"{folder} holds the site as it was at {manifest.taken}, in {len(manifest.checksums)} files.")
    for name in sorted(lost):
        click.echo(f"{'Damaged' if name in manifest.damaged else 'Missing'}: {name}", err=True)
    if lost:
        raise Refusal(f"The site itself has lost {len(lost)} of its files, named above. The rest is backed up.")
