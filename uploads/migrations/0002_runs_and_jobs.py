import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("fleet", "0001_initial"),
        ("uploads", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Gathering",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("due", models.DateTimeField(default=django.utils.timezone.now, null=True)),
                (
                    "priority",
                    models.PositiveSmallIntegerField(
                        choices=[(0, "Live"), (1, "Backlog"), (2, "Reprocess")], default=1
                    ),
                ),
                ("claim", models.BigIntegerField(null=True)),
                ("tries", models.PositiveSmallIntegerField(default=0)),
                ("error", models.TextField(blank=True)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="PackingDay",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("due", models.DateTimeField(default=django.utils.timezone.now, null=True)),
                (
                    "priority",
                    models.PositiveSmallIntegerField(
                        choices=[(0, "Live"), (1, "Backlog"), (2, "Reprocess")], default=1
                    ),
                ),
                ("claim", models.BigIntegerField(null=True)),
                ("tries", models.PositiveSmallIntegerField(default=0)),
                ("error", models.TextField(blank=True)),
                ("date", models.DateField()),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.RemoveIndex(
            model_name="upload",
            name="uploads_to_pack",
        ),
        migrations.RemoveField(
            model_name="fileimport",
            name="claimed_until",
        ),
        migrations.AddField(
            model_name="fileimport",
            name="claim",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="fileimport",
            name="due",
            field=models.DateTimeField(default=django.utils.timezone.now, null=True),
        ),
        migrations.AddField(
            model_name="fileimport",
            name="error",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="fileimport",
            name="priority",
            field=models.PositiveSmallIntegerField(choices=[(0, "Live"), (1, "Backlog"), (2, "Reprocess")], default=1),
        ),
        migrations.AddField(
            model_name="fileimport",
            name="session",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="imports",
                to="uploads.watchsession",
            ),
        ),
        migrations.AddField(
            model_name="upload",
            name="index",
            field=models.BinaryField(null=True),
        ),
        migrations.AddField(
            model_name="upload",
            name="last_id",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="watchsession",
            name="clock_error_s",
            field=models.FloatField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="watchsession",
            name="from_file",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddIndex(
            model_name="fileimport",
            index=models.Index(
                condition=models.Q(("due__isnull", False)), fields=["priority", "due", "id"], name="fileimport_pending"
            ),
        ),
        migrations.AddIndex(
            model_name="fileimport",
            index=models.Index(
                condition=models.Q(("due", None), ("tries__gt", 0)), fields=["id"], name="fileimport_set_aside"
            ),
        ),
        migrations.AddIndex(
            model_name="upload",
            index=models.Index(
                condition=models.Q(("shift_us", 0), _negated=True), fields=["device", "shift_us"], name="uploads_moved"
            ),
        ),
        migrations.AddField(
            model_name="gathering",
            name="device",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="fleet.device"
            ),
        ),
        migrations.AddField(
            model_name="packingday",
            name="device",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="fleet.device"
            ),
        ),
        migrations.AddIndex(
            model_name="gathering",
            index=models.Index(
                condition=models.Q(("due__isnull", False)), fields=["priority", "due", "id"], name="gathering_pending"
            ),
        ),
        migrations.AddIndex(
            model_name="gathering",
            index=models.Index(
                condition=models.Q(("due", None), ("tries__gt", 0)), fields=["id"], name="gathering_set_aside"
            ),
        ),
        migrations.AddIndex(
            model_name="packingday",
            index=models.Index(
                condition=models.Q(("due__isnull", False)), fields=["priority", "due", "id"], name="packingday_pending"
            ),
        ),
        migrations.AddIndex(
            model_name="packingday",
            index=models.Index(
                condition=models.Q(("due", None), ("tries__gt", 0)), fields=["id"], name="packingday_set_aside"
            ),
        ),
        migrations.AddConstraint(
            model_name="packingday",
            constraint=models.UniqueConstraint(fields=("device", "date"), name="day_packed_once"),
        ),
    ]
