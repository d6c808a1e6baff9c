from training.models.people import Label, LabelCount, LabelledFile, Person, has_public_dataset
from training.models.runs import Check, Reprocessing, Run, UnsureTime

__all__ = [
    "Check",
    "Label",
    "LabelCount",
    "LabelledFile",
    "Person",
    "Reprocessing",
    "Run",
    "UnsureTime",
    "has_public_dataset",
]
