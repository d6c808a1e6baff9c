"""Gives a person a row in every table of the register that has none of theirs, so that new tables test themselves."""

from datetime import timedelta
from itertools import count

from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import models

from core import personal_data
from core.clock import to_second
from core.personal_data import LoginTable, WatchTable, WorkerTable
from fleet.models import Device, Worker
from rights.subjects import subject_of
from streets.models import HandedBeat

serial = count(1)


class Filler:
    """`moment` is a time at which the worker wore `worker.watch`. `text` goes into every column of free text."""

    def __init__(self, worker, moment, text, login_name):
        self.worker = worker
        self.moment = moment
        self.text = text
        self.login_name = login_name
        self.tables = {table.model: table for table in personal_data.tables()}

    def fill(self):
        for table in self.tables.values():
            if isinstance(table, WorkerTable | LoginTable | WatchTable):
                self.row_in(table.model)

    def row_in(self, model):
        """One of the worker's rows or, in a table that is nobody's, any row."""
        known = {Worker: self.worker, User: self.worker.user, Device: self.worker.watch}
        if model in known:
            return known[model]
        table = self.tables[model]
        is_personal = isinstance(table, WorkerTable | LoginTable | WatchTable)
        rows = table.rows_of(subject_of(self.worker)) if is_personal else table.all_rows()
        return rows.first() or self.make(table)

    def make(self, table):
        """If no made-up row can suit a table, have `whole_site.live` store a real one first."""
        link = (getattr(table, "worker", "") or getattr(table, "login", "")).partition("__")[0]
        values = {}
        for column in table.model._meta.fields:
            optional = column.null or column.has_default() or column.auto_created or column.generated
            if column.name in table.free_text and not isinstance(column, models.JSONField):
                values[column.name] = self.text
            elif column.name in table.login_names:
                values[column.name] = self.login_name
            elif table.model is HandedBeat and column.name == "date":  # on one day, a beat is one worker's
                values["date"] = self.moment.date() - timedelta(HandedBeat.objects.count())
            elif column.name in (link, table.dated_by, "device") or not optional:
                values[column.name] = self.value_for(column)
            elif column.name == "due":
                values["due"] = None  # no job is to work on a made-up row
        [row] = table.all_rows().bulk_create([table.model(**values)])
        return row

    def value_for(self, column):
        later = timedelta(seconds=1 if column.name == "end" else 0)
        if column.is_relation:
            return self.row_in(column.related_model)
        if column.choices:
            return column.flatchoices[0][0]
        match column:
            case models.FileField():
                return default_storage.save(f"made-up/{next(serial)}", ContentFile(self.text.encode()))
            case models.DateTimeField():
                return self.moment + later
            case models.DateField():
                return self.moment.date()
            case models.TimeField():
                return (self.moment + later).time()
            case models.BigIntegerField() if column.name in ("start", "end"):
                return to_second(self.moment + later)
            case models.BooleanField():
                return False
            case models.IntegerField() | models.FloatField() | models.DecimalField():
                return 1
            case models.BinaryField():
                return b""
            case models.JSONField():
                return []
            case _:
                return str(next(serial))
