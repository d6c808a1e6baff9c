"""Where a worker was. Only positions on shift, and outside its planned break, ever leave this package."""

from timelines.trails.reading import POSITION, last_positions, why_hidden, worker_positions

__all__ = ["POSITION", "last_positions", "why_hidden", "worker_positions"]
