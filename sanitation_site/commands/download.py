from pathlib import Path

import click


@click.command()
@click.argument("destination", default="sanitation.csv", type=click.Path(path_type=Path))
@click.option("--url", metavar="URL", help="Another address of the same file.")
def command(destination: Path, url: str | None) -> None:
    """Download the paper's Sanitation dataset, for train and compare.

    It is checked against its published hash and class counts, and saved as DESTINATION (sanitation.csv).
    """
    from recognition.learning import sanitation

    click.echo(sanitation.download(destination, url or sanitation.URL))
