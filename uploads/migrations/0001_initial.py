import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("fleet", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Calibration",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("start", models.DateTimeField()),
                ("x", models.SmallIntegerField()),
                ("y", models.SmallIntegerField()),
                ("z", models.SmallIntegerField()),
                (
                    "device",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="calibrations", to="fleet.device"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="FileImport",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=255)),
                ("file", models.FileField(upload_to="imports")),
                ("options", models.JSONField()),
                ("received", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "state",
                    models.CharField(
                        choices=[("waiting", "Waiting"), ("done", "Stored"), ("failed", "Refused")],
                        default="waiting",
                        max_length=10,
                    ),
                ),
                ("claimed_until", models.DateTimeField(default=django.utils.timezone.now)),
                ("tries", models.PositiveSmallIntegerField(default=0)),
                ("progress", models.FloatField(default=0)),
                ("outcome", models.TextField(blank=True)),
                (
                    "device",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="imports", to="fleet.device"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Fragment",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("session_name", models.CharField(max_length=200)),
                ("received", models.DateTimeField(default=django.utils.timezone.now)),
                ("data", models.BinaryField()),
                (
                    "device",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="fragments", to="fleet.device"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="WatchSession",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=200)),
                ("clock_offset_s", models.FloatField(editable=False, null=True)),
                (
                    "device",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="sessions",
                        to="fleet.device",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Upload",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", models.CharField(max_length=32)),
                ("received", models.DateTimeField(default=django.utils.timezone.now)),
                ("start", models.DateTimeField()),
                ("end", models.DateTimeField()),
                ("samples", models.PositiveIntegerField()),
                ("bad_clock", models.BooleanField(default=False)),
                ("shift_us", models.BigIntegerField(default=0)),
                ("file", models.CharField(max_length=200)),
                ("position", models.PositiveBigIntegerField(default=0)),
                ("size", models.PositiveIntegerField()),
                ("packed", models.BooleanField(default=False)),
                (
                    "device",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="uploads",
                        to="fleet.device",
                    ),
                ),
                (
                    "session",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="uploads", to="uploads.watchsession"
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="watchsession",
            constraint=models.UniqueConstraint(fields=("device", "name"), name="session_name_on_device"),
        ),
        migrations.AddIndex(
            model_name="upload",
            index=models.Index(fields=["device", "end"], name="uploads_upl_device__f53600_idx"),
        ),
        migrations.AddIndex(
            model_name="upload",
            index=models.Index(fields=["file"], name="uploads_upl_file_8fc921_idx"),
        ),
        migrations.AddIndex(
            model_name="upload",
            index=models.Index(
                condition=models.Q(("bad_clock", True)), fields=["session"], name="uploads_with_bad_clock"
            ),
        ),
        migrations.AddIndex(
            model_name="upload",
            index=models.Index(condition=models.Q(("packed", False)), fields=["start"], name="uploads_to_pack"),
        ),
        migrations.AddConstraint(
            model_name="upload",
            constraint=models.UniqueConstraint(fields=("device", "digest"), name="upload_stored_once"),
        ),
    ]
