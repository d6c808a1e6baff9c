from core.background import task
from dashboard.supervise import digest


@task("chores", every_s=digest.RENEWED_EVERY_S)
def renew_digest() -> None:
    digest.renew()
