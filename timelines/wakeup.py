from core.background import wake


def wake_workers() -> None:
    """Tell the recognition workers, after the commit, that there are stale blocks or days."""
    wake("timelines.tasks.work_off")
