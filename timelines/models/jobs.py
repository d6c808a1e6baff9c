from core.models.jobs import Job, Jobs

__all__ = ["Job", "Jobs"]
