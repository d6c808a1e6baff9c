from django.db import migrations


def copy_disk_readings(apps, schema_editor):
    """Heartbeats and wake-ups are written anew within seconds, but the disk's pace takes a week to learn."""
    moved = apps.get_model("core", "DiskReading")
    readings = apps.get_model("timelines", "DiskReading").objects.values("taken", "free")
    moved.objects.bulk_create(moved(**reading) for reading in readings)


class Migration(migrations.Migration):
    dependencies = [("core", "0001_initial"), ("timelines", "0001_initial")]

    operations = [
        migrations.RunPython(copy_disk_readings),
        migrations.DeleteModel("DiskReading"),
        migrations.DeleteModel("Heartbeat"),
        migrations.DeleteModel("Wakeup"),
    ]
