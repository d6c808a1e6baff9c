from training.models.labels import Label
from training.models.people import LabelledFile, Person, Tally
from training.models.runs import Check, Run
from training.models.upkeep import DayFit, Reprocessing

__all__ = ["Check", "DayFit", "Label", "LabelledFile", "Person", "Reprocessing", "Run", "Tally"]
