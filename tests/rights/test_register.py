"""Every table says what it holds about people. These tests cover a new model by themselves."""

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.db import models

from core import personal_data
from core.personal_data import LoginTable, Part, Table, WatchTable, WorkerTable
from fleet.models import Worker

TABLES = {table.model: table for table in personal_data.tables()}
USERNAME_LENGTH = User._meta.get_field("username").max_length
each_table = pytest.mark.parametrize("table", TABLES.values(), ids=lambda table: table.label)


def overrides(table, *methods):
    return any(getattr(type(table), name) is not getattr(Table, name) for name in methods)


def test_every_model_is_declared():
    undeclared = [model._meta.label for model in apps.get_models() if model not in TABLES]
    assert not undeclared, "Declare these in their app's personal_data.py; core/personal_data.py says how."


@each_table
def test_a_table_that_points_at_somebodys_rows_does_not_pass_for_nobodys(table):
    if isinstance(table, Part):
        parent = table.model._meta.get_field(table.parent)
        assert parent.remote_field.on_delete is models.CASCADE
        assert TABLES[parent.related_model].is_personal or isinstance(TABLES[parent.related_model], Part)
    elif type(table) is Table:
        targets = [column.related_model for column in table.model._meta.fields if column.is_relation]
        personal = [model for model in targets if isinstance(TABLES[model], WorkerTable | LoginTable)]
        assert not personal


@each_table
def test_every_column_that_looks_like_free_text_or_a_logins_name_is_classed(table):
    classed = {*table.free_text, *table.login_names, *table.program_text}
    columns = table.model._meta.fields
    assert classed <= {column.name for column in columns}
    likely = {
        column.name
        for column in columns
        if column.editable and (isinstance(column, models.TextField) or column.max_length == USERNAME_LENGTH)
    }
    assert not likely - classed - {"error"}, "List these in free_text, login_names or program_text."


@each_table
def test_a_personal_table_says_how_it_is_shown_exported_and_expired(table):
    if not table.is_personal:
        return
    assert table.title
    assert table.not_exported or (table.columns and table.sheet_name) or overrides(table, "sheets", "raw_files")
    if table.periods or isinstance(table, WatchTable):
        assert table.dated_by
    if isinstance(table, WorkerTable) and table.outlives_worker:
        column = table.model._meta.get_field(table.worker)
        assert (column.null, column.related_model) == (True, Worker)
