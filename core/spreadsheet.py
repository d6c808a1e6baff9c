"""Keeping people's text as text in a CSV file."""

FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def as_text(cell: str) -> str:
    """A leading apostrophe stops a spreadsheet from running the cell as a formula."""
    risky = cell.lstrip().startswith(FORMULA_STARTS) or cell.startswith(("\t", "\r", "\n"))
    return f"'{cell}" if risky else cell
