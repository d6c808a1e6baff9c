from dashboard.fleet_api.workers import WorkersView

__all__ = ["WorkersView"]
