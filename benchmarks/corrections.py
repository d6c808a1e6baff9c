"""How much do a new worker's corrections improve that worker's other bouts, and what do they cost other workers?

python -m benchmarks.corrections DATA/wisdm-short [--tune] [--minutes 5 15]

Half of the unseen people are the new workers, all corrected at once, and the rest are the other workers. A supervisor
reads the first half of each new worker's recording and corrects whole bouts, the most wrong first, until the minutes
are spent. The second half is never corrected, and only it is scored. Then the two groups change places, because what
corrections do to five other people depends much on who those are. One training, and two more for each setting.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.recognition_first_day import NOBODY_SWEEPS, surely_sweeping, sweeping_answers
from recognition.evaluation.scoring import evaluate
from recognition.learning.datasets import load_dataset
from recognition.learning.training import train
from recognition.model import Model
from recognition.pipeline import recognise
from recognition.signal.recording import MICROS, LabelledRecording, LabelledSpan

UNSEEN_WHEN_TUNING = 10
COLUMNS = ("Error, new workers", "Unsure, new workers", "Error, other workers", "Unsure, other workers")


def halves(person: LabelledRecording) -> tuple[LabelledRecording, LabelledRecording]:
    """The earlier and the later half of a recording. They share no sample, not even as context."""
    middle = person.labels[len(person.labels) // 2].start
    earlier, later = (person.recording.between(*span) for span in ((0, middle / MICROS), (middle / MICROS, 2**40)))
    return (
        LabelledRecording(person.person, earlier, [label for label in person.labels if label.start < middle]),
        LabelledRecording(person.person, later, [label for label in person.labels if label.start >= middle]),
    )


def corrections(read: LabelledRecording, model: Model, minutes: float) -> LabelledRecording:
    """What a supervisor would correct in this many minutes: whole bouts, the most wrong first."""
    bouts = recognise(read.recording, model)

    def share_right(label: LabelledSpan) -> float:
        start, end = label.start / MICROS, label.end / MICROS
        agreeing = (bout for bout in bouts if bout.activity >= 0 and model.labels[bout.activity] == label.activity)
        return sum(max(min(end, bout.end) - max(start, bout.start), 0) for bout in agreeing) / (end - start)

    made = []
    left = round(minutes * 60 * MICROS)
    for label in sorted(read.labels, key=share_right):
        if left > 0:
            made.append(label._replace(end=min(label.end, label.start + left)))
            left -= label.end - label.start
    return replace(read, labels=sorted(made))


def error(people: list[LabelledRecording], model: Model) -> float:
    """The mean over people of their share of seconds with a wrong answer or none."""
    return np.mean([1 - evaluate([person], model)["accuracy"] for person in people])


def unsure(people: list[LabelledRecording], model: Model) -> float:
    """The share of their seconds."""
    return 1 - evaluate(people, model)["coverage"]


def figures(model: Model, new: list[LabelledRecording], others: list[LabelledRecording]) -> list[float]:
    """In the order of COLUMNS."""
    return [error(new, model), unsure(new, model), error(others, model), unsure(others, model)]


def phantom_sweeping(before: Model, after: Model, data: Path) -> list[str]:
    """A line for each dataset in which nobody sweeps."""
    lines = []
    for name in NOBODY_SWEEPS:
        old, new = (surely_sweeping(each, sweeping_answers(each, data / name), truly=False) for each in (before, after))
        lines.append(f"Surely sweeping in {name}: {old:.1%} to {new:.1%}")
    return lines


def print_row(title: str, before: list[float], after: list[float]) -> None:
    changes = (f"{old:.1%} to {new:.1%}" for old, new in zip(before, after, strict=True))
    print(f"| {title} |", " | ".join(changes), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dataset", type=Path, help="a folder with train/ and test/")
    parser.add_argument("--tune", action="store_true", help="take the unseen people from train/, to choose settings")
    parser.add_argument("--minutes", type=float, nargs="+", default=[5, 15])
    parser.add_argument("--threads", type=int, default=1)
    options = parser.parse_args()
    known = load_dataset(options.dataset / "train")
    if options.tune:
        known, unseen = known[:-UNSEEN_WHEN_TUNING], known[-UNSEEN_WHEN_TUNING:]
    else:
        unseen = load_dataset(options.dataset / "test")
    print(f"{len(known)} people to train on, {len(unseen)} unseen\n")
    print("| Corrections each |", " | ".join(COLUMNS), "|\n|" + "---|" * (len(COLUMNS) + 1))
    first = train(known, threads=options.threads)
    phantom = []
    for minutes in options.minutes:
        befores = []
        afters = []
        for group in range(2):
            read, scored = map(list, zip(*map(halves, unseen[group::2]), strict=True))
            others = unseen[1 - group :: 2]
            made = [corrections(half, first, minutes) for half in read]
            befores.append(figures(first, scored, others))
            corrected = train(known, threads=options.threads, corrections=made)
            afters.append(figures(corrected, scored, others))
            if "sweep" in first.labels:
                phantom += phantom_sweeping(first, corrected, options.dataset.parent)
            print_row(f"{minutes:g} min, group {group + 1}", befores[-1], afters[-1])
        print_row(f"{minutes:g} min, mean", np.mean(befores, axis=0), np.mean(afters, axis=0))
    print("", *phantom, sep="\n")
    print(f"{time.process_time():.0f} CPU seconds")


if __name__ == "__main__":
    main()
