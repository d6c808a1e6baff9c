"""Adds up shifts in the database. It gives what `Shift.totals` gives, for thousands of shifts in milliseconds."""

from datetime import datetime
from typing import Any

import numpy as np
from django.db.models import Aggregate, BigIntegerField, Count, Func, Q, QuerySet, Sum, TextField, Value
from django.db.models.functions import Cast, Coalesce, Greatest, Least
from numpy.typing import NDArray

from recognition.bouts import NO_DATA, STATE_NAMES
from registry.models import Activity, ModelVersion
from timelines.models import Day
from timelines.models.days import known_until

# A tally is a row of whole numbers: these four, then the seconds of each state, at `column(code)`.
SHIFTS, UNFINISHED, SIMULATED, SHIFT_S = range(4)
Tallies = NDArray[np.int64]


def column(code: int) -> int:
    return SHIFT_S + 1 + len(STATE_NAMES) + code


class Whole(Func):
    """Django has no portable spelling of these two."""

    output_field = BigIntegerField()
    on_sqlite: str

    def as_sqlite(self, compiler: Any, connection: Any, **_: Any) -> Any:
        return self.as_sql(compiler, connection, template=self.on_sqlite)


class SecondOf(Whole):
    template = "FLOOR(EXTRACT(EPOCH FROM %(expressions)s))::bigint"
    on_sqlite = "strftime('%%%%s', %(expressions)s)"


class SecondsIn(Whole):
    template = "(%(expressions)s ->> '%(code)d')::integer"
    on_sqlite = "json_extract(%(expressions)s, '$.\"%(code)d\"')"


class Tallier:
    """Everything that one tallier adds up is as of the same moment, and has the same columns."""

    def __init__(self, now: datetime) -> None:
        codes = [*(STATE_NAMES.keys() - {NO_DATA}), *Activity.objects.values_list("pk", flat=True)]
        overdue = known_until(now, None)
        known = Greatest(Value(overdue), Coalesce("shifts__last_data", Value(overdue)))
        so_far = Greatest("shifts__start", Least("shifts__end", known))
        self.width = column(max(0, *codes)) + 1
        self.sums: dict[int, Aggregate] = {
            SHIFTS: Count("shifts", filter=Q(shifts__start__lt=overdue) | Q(shifts__last_data__isnull=False)),
            UNFINISHED: Count("shifts", filter=Q(shifts__end__gt=overdue)),
            SHIFT_S: Sum(SecondOf(so_far) - SecondOf("shifts__start")),
            **{column(code): Sum(SecondsIn("shifts__recorded", code=code)) for code in codes},
        }
        self.by_simulated_model = "|".join(
            str(pk) for pk in ModelVersion.objects.filter(simulated=True).values_list("pk", flat=True)
        )
        if self.by_simulated_model:
            self.sums[SIMULATED] = Count("shifts", filter=Q(versions__regex=rf"\D({self.by_simulated_model})\D"))

    def add_up(self, days: QuerySet[Day], *fields: str) -> tuple[list[tuple[Any, ...]], Tallies]:
        """Each combination of these fields among the days, and its tally."""
        if self.by_simulated_model:
            days = days.alias(versions=Cast("shifts__version_ids", TextField()))
        sums = {f"sum_{at}": total for at, total in self.sums.items()}
        rows = list(days.values_list(*fields).annotate(**sums).order_by())
        tallies = np.zeros((len(rows), self.width), np.int64)
        if rows:
            tallies[:, list(self.sums)] = [[int(value or 0) for value in row[len(fields) :]] for row in rows]
        tallies[:, column(NO_DATA)] = tallies[:, SHIFT_S] - tallies[:, SHIFT_S + 1 :].sum(axis=1)
        return [row[: len(fields)] for row in rows], tallies
