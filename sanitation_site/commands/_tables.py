"""Scores as plain text."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from recognition.evaluation.scores import Report

FLATTERING = "These scores flatter if training saw the same people, as it may have. Expect less on new people."


def aligned(rows: Sequence[Sequence[object]]) -> str:
    cells = [["".join(c if c.isprintable() else " " for c in str(cell)) for cell in row] for row in rows]
    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    return "\n".join("  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]) for row in cells)


def headline(report: "Report") -> list[str]:
    sure = f"{report['coverage']:.1%} of seconds are sure (confidence {report['threshold']:.2f} or more)"
    if report["sure_accuracy"] is not None:
        sure += f", and {report['sure_accuracy']:.1%} of those are right"
    lines = [
        f"Macro-F1 {report['macro_f1']:.3f}, accuracy {report['accuracy']:.1%}, "
        f"over {report['seconds'] / 60:,.1f} labelled minutes.",
        f"{sure}. Expected calibration error {report['ece']:.3f}.",
    ]
    if len(people := sorted(person["macro_f1"] for person in report["people"])) > 1:
        lines.append(f"Over {len(people)} people, macro-F1 runs from {people[0]:.3f} to {people[-1]:.3f}.")
    return [*lines, FLATTERING] if report["flattering"] else lines


def activity_rows(report: "Report") -> list[list[str]]:
    return [["Activity", "Precision", "Recall", "F1", "True min", "Found min", "Typical error of a person's total"]] + [
        [
            each["activity"],
            *(f"{share:.3f}" for share in (each["precision"], each["recall"], each["f1"])),
            *(f"{minutes:.1f}" for minutes in (each["true_minutes"], each["predicted_minutes"])),
            "-" if each["typical_error"] is None else f"{each['typical_error']:.1%}",
        ]
        for each in report["activities"]
    ]


def as_plain_text(report: "Report") -> str:
    numbered = [f"{number} {label}" for number, label in enumerate(report["labels"], 1)]
    confusion: list[list[object]] = [["Seconds: true \\ answer", *range(1, len(numbered) + 1), "none"]]
    confusion += [[label, *row] for label, row in zip(numbered, report["confusion"], strict=True)]
    people = [[each["person"], f"{each['macro_f1']:.3f}", f"{each['minutes']:.1f}"] for each in report["people"]]
    sections = ["\n".join(headline(report)), aligned(activity_rows(report)), aligned(confusion)]
    if len(people) > 1:
        sections.append(aligned([["Person", "Macro-F1", "Minutes"], *people]))
    return "\n\n".join(sections)
