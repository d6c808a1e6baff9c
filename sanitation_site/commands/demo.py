import os
from pathlib import Path

import click

from core.errors import Refusal
from sanitation_site.data_folder import DEMO_MARKER, data_folder, demo_kind, holds_site


@click.command()
@click.option("--port", default=8000, show_default=True, type=click.IntRange(1, 65535))
@click.option(
    "--recordings",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Train on this folder's train/, and replay each person in its test/.",
)
def command(port: int, recordings: Path | None) -> None:
    """Run the site on a small demo fleet."""
    from sanitation_site.demo.model import being_trained
    from sanitation_site.services import prepare_here, running_site

    if recordings and not all((recordings / half).is_dir() for half in ("train", "test")):
        raise Refusal(f"{recordings} must hold the folders train and test.")
    if not os.environ.get("BROOMLINE_DATA"):
        os.environ["BROOMLINE_DATA"] = f"broomline-demo-{recordings.resolve().name}" if recordings else "broomline-demo"
        for name in ("DATABASE_URL", "REDIS_URL", "BROOMLINE_S3_BUCKET", "BROOMLINE_URL", "EMAIL_URL"):
            os.environ.pop(name, None)  # these belong to the real site
    _mark_as_demo(data_folder(), "recordings" if recordings else "simulated")

    def prepare() -> None:
        click.echo("Making the demo …", err=True)
        with being_trained(data_folder() / "demo.model", recordings) as wait_for_model:
            prepare_here()
            from sanitation_site.demo.running import fill

            fill(recordings, wait_for_model)

    with running_site("127.0.0.1", port, prepare) as services:
        from sanitation_site.demo.running import run

        run(services, recordings)


def _mark_as_demo(folder: Path, kind: str) -> None:
    if not demo_kind(folder) and holds_site(folder):
        raise Refusal(f"{folder} holds a real site. Set BROOMLINE_DATA to an empty folder, or unset it.")
    if demo_kind(folder) not in ("", kind):
        raise Refusal(f"{folder} holds the other kind of demo. Set BROOMLINE_DATA to an empty folder, or unset it.")
    (folder / DEMO_MARKER).write_text(kind)
    (folder / "demo.json").unlink(missing_ok=True)  # it says that the demo is ready
