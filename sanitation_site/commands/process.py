import os
import sys
from pathlib import Path

import click

from sanitation_site.data_folder import require_data_folder
from sanitation_site.start import prepare_site, start_django, start_process


@click.command()
@click.argument("name", type=click.Choice(["prepare", "web", "recognition", "training", "chores", "beat"]))
@click.option("--host", default="127.0.0.1", show_default=True, help="For web: the address to listen on.")
@click.option("--port", default=8000, show_default=True, help="For web: the port to listen on.")
@click.option("--alive-file", type=click.Path(path_type=Path), help="For workers and beat: touched at each heartbeat.")
def command(name: str, host: str, port: int, alive_file: Path | None) -> None:
    """Run one process of the site, as in a container.

    `prepare` comes first, and ends: it migrates, and prints the link that creates the first admin.
    """
    if name == "prepare":
        _prepare()
    elif name == "web":
        _become_web_server(host, port)
    else:
        _run_celery(name, alive_file)


def _prepare() -> None:
    start_django()
    from dashboard.accounts.first_admin import welcome_link

    prepare_site()
    if link := welcome_link():
        click.echo(f"Create the first admin at {link}")


def _become_web_server(host: str, port: int) -> None:
    require_data_folder()
    # glibc gives threads up to eight heaps for each core, and each keeps what a large upload once needed.
    os.environ.setdefault("MALLOC_ARENA_MAX", "2")
    options = ["--config=python:sanitation_site.web.server", f"--bind={host}:{port}"]
    os.execv(sys.executable, [sys.executable, "-P", "-m", "gunicorn", *options])


def _run_celery(name: str, alive_file: Path | None) -> None:
    os.environ["CELERY_SKIP_CHECKS"] = "1"  # they import every view, which workers never need
    start_process()
    from sanitation_site.workers import run_celery

    run_celery(name, alive_file)
