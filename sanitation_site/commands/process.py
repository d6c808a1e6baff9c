import os
import sys
import warnings

import click


@click.command()
@click.argument("name", type=click.Choice(["web", "recognition", "training", "chores", "beat"]))
@click.option("--host", default="127.0.0.1", show_default=True, help="For web: the address to listen on.")
@click.option("--port", default=8000, show_default=True, help="For web: the port to listen on.")
def command(name: str, host: str, port: int) -> None:
    """Run one process of the site, as in a container."""
    if name == "web":
        server = [sys.executable, "-P", "-m", "gunicorn", "sanitation_site.wsgi", f"--bind={host}:{port}"]
        options = ["--preload", "--workers=2", "--threads=8", "--log-level=warning", "--no-control-socket"]
        os.execv(sys.executable, server + options)

    from sanitation_site.start import start_django

    os.environ["CELERY_SKIP_CHECKS"] = "1"  # they import every view, which workers never need
    start_django()
    from sanitation_site.celery import app, schedule_periodic_tasks

    if name == "beat":
        schedule_periodic_tasks()
        app.start(["--quiet", "beat", "--scheduler=celery.beat:Scheduler"])
    else:
        warnings.filterwarnings(
            "ignore", "You're running the worker with superuser"
        )  # its risk is pickle; tasks are JSON
        alone = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
        app.start(["--quiet", "worker", f"--queues={name}", "--pool=solo", f"--hostname={name}{os.getpid()}", *alone])
