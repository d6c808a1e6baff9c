"""Django's admin site is gone. Its log holds workers' names, and its foreign key would stop a login's erasure."""

from django.db import migrations


class Migration(migrations.Migration):
    operations = [migrations.RunSQL("DROP TABLE IF EXISTS django_admin_log", migrations.RunSQL.noop)]
