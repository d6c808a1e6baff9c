"""Scores as one HTML page that needs no network."""

from html import escape

from recognition.evaluation.figures import figures
from recognition.evaluation.scores import Report
from sanitation_site.commands._tables import activity_rows, headline

STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; max-width: 56rem; margin: 2rem auto; padding: 0 1rem; color: #1f2933 }
table { border-collapse: collapse; width: 100% }
th, td { padding: .3rem .6rem; border-bottom: 1px solid #d9dee3; text-align: right }
th:first-child, td:first-child { text-align: left }
"""


def as_page(report: Report, title: str) -> str:
    def row(tag: str, cells: list[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    head, *rows = activity_rows(report)
    plots = (
        f"<h2>{name}</h2>" + figure.to_html(full_html=False, include_plotlyjs=not n, config={"displayModeBar": False})
        for n, (name, figure) in enumerate(figures(report).items())
    )
    return "\n".join(
        [
            f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{escape(title)}</title>',
            f'<meta name="viewport" content="width=device-width"><style>{STYLE}</style><h1>{escape(title)}</h1>',
            *(f"<p>{escape(line)}</p>" for line in headline(report)),
            "<table>" + row("th", head) + "".join(row("td", cells) for cells in rows) + "</table>",
            *plots,
        ]
    )
