"""Scores as plain text, and as one HTML page that needs no network."""

from collections.abc import Sequence
from html import escape
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from recognition.evaluation.scores import Scores

FLATTERING = "These scores flatter if training saw the same people, as it may have. Expect less on new people."
STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; max-width: 56rem; margin: 2rem auto; padding: 0 1rem; color: #1f2933 }
table { border-collapse: collapse; width: 100% }
th, td { padding: .3rem .6rem; border-bottom: 1px solid #d9dee3; text-align: right }
th:first-child, td:first-child { text-align: left }
"""


def aligned(rows: Sequence[Sequence[object]]) -> str:
    """A table for a terminal: the first column to the left, and the others to the right."""
    cells = [[_printable(str(cell)) for cell in row] for row in rows]
    first_width, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    return "\n".join("  ".join([first.ljust(first_width), *map(str.rjust, rest, widths)]) for first, *rest in cells)


def headline(scores: "Scores") -> list[str]:
    """The main figures, as lines."""
    sure = f"{scores['coverage']:.1%} of seconds are sure (confidence {scores['threshold']:.2f} or more)"
    if scores["sure_accuracy"] is not None:
        sure += f", and {scores['sure_accuracy']:.1%} of those are right"
    lines = [
        f"Macro-F1 {scores['macro_f1']:.3f}, accuracy {scores['accuracy']:.1%}, "
        f"over {scores['seconds'] / 60:,.1f} labelled minutes.",
        f"{sure}. Expected calibration error {scores['ece']:.3f}.",
    ]
    by_person = [person["macro_f1"] for person in scores["people"]]
    if len(by_person) > 1:
        lines.append(f"Over {len(by_person)} people, macro-F1 runs from {min(by_person):.3f} to {max(by_person):.3f}.")
    if scores["flattering"]:
        lines.append(FLATTERING)
    return lines


def as_plain_text(scores: "Scores") -> str:
    numbered = [f"{number} {label}" for number, label in enumerate(scores["labels"], 1)]
    confusion: list[list[object]] = [["Seconds: true \\ answer", *range(1, len(numbered) + 1), "none"]]
    confusion += [[label, *row] for label, row in zip(numbered, scores["confusion"], strict=True)]
    people = [[each["person"], f"{each['macro_f1']:.3f}", f"{each['minutes']:.1f}"] for each in scores["people"]]
    sections = ["\n".join(headline(scores)), aligned(_activity_table(scores)), aligned(confusion)]
    if len(people) > 1:
        sections.append(aligned([["Person", "Macro-F1", "Minutes"], *people]))
    return "\n\n".join(sections)


def as_page(scores: "Scores", title: str) -> str:
    from recognition.evaluation.figures import figures

    head, *rows = _activity_table(scores)
    lines = [
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{escape(title)}</title>',
        f'<meta name="viewport" content="width=device-width"><style>{STYLE}</style><h1>{escape(title)}</h1>',
        *(f"<p>{escape(line)}</p>" for line in headline(scores)),
        "<table>" + _html_row("th", head) + "".join(_html_row("td", cells) for cells in rows) + "</table>",
    ]
    for number, (name, figure) in enumerate(figures(scores).items()):
        plot = figure.to_html(full_html=False, include_plotlyjs=number == 0, config={"displayModeBar": False})
        lines.append(f"<h2>{name}</h2>{plot}")
    return "\n".join(lines)


def _activity_table(scores: "Scores") -> list[list[str]]:
    table = [["Activity", "Precision", "Recall", "F1", "True min", "Found min", "Typical error of a person's total"]]
    for each in scores["activities"]:
        shares = [f"{share:.3f}" for share in (each["precision"], each["recall"], each["f1"])]
        minutes = [f"{amount:.1f}" for amount in (each["true_minutes"], each["predicted_minutes"])]
        error = "-" if each["typical_error"] is None else f"{each['typical_error']:.1%}"
        table.append([each["activity"], *shares, *minutes, error])
    return table


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def _html_row(tag: str, cells: list[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"
