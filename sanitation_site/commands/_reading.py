"""The options of every command that reads recording files."""

from collections.abc import Callable
from datetime import datetime
from functools import wraps
from typing import Any

import click

from core.errors import Refusal

# By the field of `ReadOptions` that each fills.
OPTIONS = {
    "timezone": click.option("--timezone", metavar="ZONE", help="Zone of the device's clock, such as Asia/Kolkata."),
    "start": click.option(
        "--start", type=datetime.fromisoformat, metavar="TIME", help="First sample's time (ISO 8601), if undated."
    ),
    "unit": click.option("--unit", type=click.Choice(["g", "mg", "m/s2"]), help="Unit of x, y and z, if unclear."),
    "rate_hz": click.option("--rate", "rate_hz", type=float, metavar="HZ", help="Samples a second, if untimed."),
    "date_order": click.option("--date-order", type=click.Choice(["dmy", "mdy"]), help="How to read 01/02/2026."),
    "columns": click.option(
        "--columns", metavar="LIST", help="Which column is which, by number or name: time=3,x=4,y=5,z=6,label=2."
    ),
}


def reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options above to a command, and hand them to it as one argument, `options: ReadOptions`.

    A refusal that one of them would answer gets that option's flag added.
    """

    @wraps(command)
    def with_options(*args: Any, **kwargs: Any) -> None:
        from recognition.formats import OptionNeeded, ReadOptions

        try:
            options = ReadOptions(**{name: kwargs.pop(name) for name in OPTIONS})
            command(*args, options=options, **kwargs)
        except OptionNeeded as refusal:
            parameters = click.get_current_context().command.params
            flag = next(parameter.opts[0] for parameter in parameters if parameter.name == refusal.option)
            raise Refusal(f"{refusal} Use {flag}.") from None

    for option in reversed(OPTIONS.values()):
        with_options = option(with_options)
    return with_options
