from training.models.labels import Label

__all__ = ["Label"]
