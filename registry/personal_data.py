"""What the registry's tables hold about people. See `core.personal_data`."""

from collections.abc import Iterator

from core.personal_data import Sheet, Table, declare, holds_none
from registry.activities import legend
from registry.models import Activity, ModelVersion

# A model from the command line lists its training files, which may be named after people.
holds_none(ModelVersion, free_text=["name", "people"])


@declare(Activity)
class Activities(Table):
    def codes(self) -> Iterator[tuple[str, str]]:
        return ((state.name, state.title) for state in legend().values())


def seconds_in_words(sheet: Sheet) -> Sheet:
    """The sheet, with each dictionary of seconds by state code written as "sweep 20 s; walk 5 s"."""
    states = legend()

    def in_words(cell: object) -> object:
        if not isinstance(cell, dict):
            return cell
        return "; ".join(f"{state.name} {seconds} s" for state, seconds in states.add_up(cell).items())

    return ([in_words(cell) for cell in row] for row in sheet)
