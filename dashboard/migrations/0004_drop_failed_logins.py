"""django-axes is gone. Its tables can hold passwords and login codes in clear text, from mistyped forms."""

from django.db import migrations

TABLES = ["axes_accessattemptexpiration", "axes_accessattempt", "axes_accessfailurelog", "axes_accesslog"]


def drop_tables(apps, schema_editor):
    if schema_editor.connection.vendor == "sqlite":
        schema_editor.execute("PRAGMA secure_delete=ON")  # overwrite their pages
    for table in TABLES:
        schema_editor.execute(f"DROP TABLE IF EXISTS {table}")


class Migration(migrations.Migration):
    dependencies = [("dashboard", "0003_single_sign_on")]
    operations = [migrations.RunPython(drop_tables, migrations.RunPython.noop)]
