from core.background import task
from dashboard.operations import disk


@task("chores", every_s=900)
def watch_disk() -> None:
    disk.take_reading()
