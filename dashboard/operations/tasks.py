from dashboard.operations import disk
from fleet.background import task


@task("chores", every_s=900)
def watch_disk() -> None:
    disk.take_reading()
