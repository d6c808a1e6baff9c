"""Both tasks can rewrite large files, so they use the queue for long work: alerts must not wait for them."""

from core.background import task, wake
from rights import erasure, retention


@task("training", every_s=30)
def erase() -> None:
    erasure.carry_out()


@task("training", every_s=600)
def expire() -> None:
    if retention.expire():
        wake("rights.tasks.expire")  # behind whatever else waits
