from core.background import task
from rights import erasure, expiry


@task("chores", every_s=30)
def erase() -> None:
    erasure.carry_out()


@task("chores", every_s=600)
def expire() -> None:
    if expiry.expire():
        expire.delay()  # behind the other chores
