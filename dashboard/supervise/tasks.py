from core.background import task


@task("chores", every_s=300)
def renew_digest() -> None:
    from dashboard.supervise import digest  # it loads pages and streets, which the other processes never need

    digest.renew()
