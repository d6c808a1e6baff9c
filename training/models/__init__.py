from training.models.people import Label, LabelCount, LabelledFile, Person
from training.models.runs import Check, Reprocessing, Run, UnsureTime

__all__ = ["Check", "Label", "LabelCount", "LabelledFile", "Person", "Reprocessing", "Run", "UnsureTime"]
