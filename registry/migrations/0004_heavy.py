from django.db import migrations, models


def mark_heavy(apps, schema_editor):
    apps.get_model("registry", "Activity").objects.filter(name__in=["bweep", "dump"]).update(heavy=True)


class Migration(migrations.Migration):
    dependencies = [("registry", "0003_range_fit")]

    operations = [
        migrations.AddField("activity", "heavy", models.BooleanField(default=False, verbose_name="heavy work")),
        migrations.RunPython(mark_heavy, migrations.RunPython.noop),
    ]
