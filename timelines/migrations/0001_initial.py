import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("fleet", "0001_initial"),
        ("registry", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="DiskReading",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("taken", models.DateTimeField(default=django.utils.timezone.now)),
                ("free", models.BigIntegerField()),
                ("emailed", models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name="Heartbeat",
            fields=[
                ("process", models.CharField(max_length=20, primary_key=True, serialize=False)),
                ("seen", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Wakeup",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("sent", models.DateTimeField()),
                ("arrived", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Correction",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("start", models.DateTimeField()),
                ("end", models.DateTimeField()),
                ("reason", models.TextField()),
                ("author", models.CharField(max_length=150)),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                ("model_said", models.JSONField(default=dict)),
                ("withdrawn", models.DateTimeField(null=True)),
                ("withdrawn_by", models.CharField(blank=True, default="", max_length=150)),
                (
                    "activity",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="registry.activity"
                    ),
                ),
                (
                    "worker",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="corrections", to="fleet.worker"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Day",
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
                ("end", models.DateTimeField()),
                ("rostered", models.BooleanField(default=False)),
                ("absent", models.BooleanField(default=False)),
                ("outside_s", models.PositiveIntegerField(default=0)),
                (
                    "crew",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="days",
                        to="fleet.crew",
                    ),
                ),
                (
                    "worker",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="days",
                        to="fleet.worker",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="HotDay",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("date", models.DateField()),
                (
                    "site",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="hot_days", to="fleet.site"
                    ),
                ),
            ],
            options={
                "ordering": ["date"],
            },
        ),
        migrations.CreateModel(
            name="Limits",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("hot", models.BooleanField(default=False)),
                (
                    "work_min",
                    models.PositiveSmallIntegerField(
                        default=240,
                        validators=[
                            django.core.validators.MinValueValidator(10),
                            django.core.validators.MaxValueValidator(960),
                        ],
                        verbose_name="Longest work without a break, in minutes",
                    ),
                ),
                (
                    "break_min",
                    models.PositiveSmallIntegerField(
                        default=10,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(120),
                        ],
                        verbose_name="Shortest pause that counts as a break, in minutes",
                    ),
                ),
                (
                    "rest_h",
                    models.PositiveSmallIntegerField(
                        default=11,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(24),
                        ],
                        verbose_name="Least rest between two days' shifts, in hours",
                    ),
                ),
                (
                    "silent_min",
                    models.PositiveSmallIntegerField(
                        default=30,
                        validators=[
                            django.core.validators.MinValueValidator(10),
                            django.core.validators.MaxValueValidator(960),
                        ],
                        verbose_name="Longest silence of a watch, in minutes",
                    ),
                ),
                (
                    "not_worn_min",
                    models.PositiveSmallIntegerField(
                        default=45,
                        validators=[
                            django.core.validators.MinValueValidator(10),
                            django.core.validators.MaxValueValidator(960),
                        ],
                        verbose_name="Longest time not worn, in minutes",
                    ),
                ),
                (
                    "battery_percent",
                    models.PositiveSmallIntegerField(
                        default=15,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(90),
                        ],
                        verbose_name="Lowest battery, in per cent",
                    ),
                ),
                ("email", models.BooleanField(default=True, verbose_name="Email new alerts to the crew's supervisors")),
                (
                    "site",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="limits", to="fleet.site"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="PlannedUntil",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("date", models.DateField()),
                ("site", models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, to="fleet.site")),
            ],
        ),
        migrations.CreateModel(
            name="ReportSchedule",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("recipients", models.JSONField()),
                ("language", models.CharField(max_length=10)),
                (
                    "period",
                    models.CharField(
                        choices=[
                            ("day", "Every day, for the day before"),
                            ("week", "Every Monday, for the week before"),
                            ("month", "On the 1st, for the month before"),
                        ],
                        default="week",
                        max_length=5,
                        verbose_name="when",
                    ),
                ),
                (
                    "by",
                    models.CharField(
                        choices=[
                            ("worker", "By worker"),
                            ("crew", "By crew"),
                            ("site", "By site"),
                            ("date", "By date"),
                        ],
                        max_length=6,
                    ),
                ),
                ("next_first", models.DateField()),
                ("last_sent", models.DateTimeField(null=True)),
                ("error", models.TextField(blank=True)),
                (
                    "crew",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="fleet.crew"
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="report_schedules",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "site",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="fleet.site"
                    ),
                ),
                (
                    "worker",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="fleet.worker"
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Rollup",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("month", models.DateField()),
                ("tallies", models.BinaryField(default=b"")),
                ("settled", models.IntegerField(default=0)),
                ("changes", models.BigIntegerField(default=0)),
                (
                    "crew",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="fleet.crew"),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Shift",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("start", models.DateTimeField()),
                ("end", models.DateTimeField(db_index=True)),
                ("break_start", models.DateTimeField(null=True)),
                ("break_end", models.DateTimeField(null=True)),
                ("last_data", models.DateTimeField(null=True)),
                ("recorded", models.JSONField(default=dict)),
                ("packed_bouts", models.BinaryField()),
                ("device_ids", models.JSONField(default=list)),
                ("version_ids", models.JSONField(default=list)),
                (
                    "day",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="shifts", to="timelines.day"
                    ),
                ),
            ],
            options={
                "ordering": ["start"],
            },
        ),
        migrations.CreateModel(
            name="Alert",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("long_work", "Needs a break"),
                            ("short_rest", "Too little rest"),
                            ("silent", "Watch silent"),
                            ("not_worn", "Watch not worn"),
                            ("low_battery", "Low battery"),
                            ("failed_uploads", "Failed uploads"),
                        ],
                        max_length=20,
                    ),
                ),
                ("amount", models.PositiveIntegerField(default=0)),
                ("hot", models.BooleanField(default=False)),
                ("opened", models.DateTimeField(default=django.utils.timezone.now)),
                ("closed", models.DateTimeField(db_index=True, null=True)),
                ("acknowledged", models.DateTimeField(null=True)),
                ("acknowledged_by", models.CharField(blank=True, max_length=150)),
                ("email_due", models.BooleanField(default=False)),
                (
                    "crew",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="alerts", to="fleet.crew"
                    ),
                ),
                (
                    "worker",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="alerts", to="fleet.worker"
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("closed", None)), fields=("worker", "kind"), name="fires_once"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Block",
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
                ("start", models.BigIntegerField()),
                ("seconds", models.BinaryField(default=b"")),
                (
                    "device",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="blocks",
                        to="fleet.device",
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="registry.modelversion",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "indexes": [
                    models.Index(
                        condition=models.Q(("due__isnull", False)),
                        fields=["priority", "due", "id"],
                        name="block_pending",
                    ),
                    models.Index(
                        condition=models.Q(("due", None), ("tries__gt", 0)), fields=["id"], name="block_set_aside"
                    ),
                ],
                "constraints": [models.UniqueConstraint(fields=("device", "start"), name="one_block_per_start")],
            },
        ),
        migrations.AddIndex(
            model_name="day",
            index=models.Index(
                condition=models.Q(("due__isnull", False)), fields=["priority", "due", "id"], name="day_pending"
            ),
        ),
        migrations.AddIndex(
            model_name="day",
            index=models.Index(
                condition=models.Q(("due", None), ("tries__gt", 0)), fields=["id"], name="day_set_aside"
            ),
        ),
        migrations.AddIndex(
            model_name="day",
            index=models.Index(fields=["date", "crew"], name="timelines_d_date_2a1956_idx"),
        ),
        migrations.AddConstraint(
            model_name="day",
            constraint=models.UniqueConstraint(fields=("worker", "date"), name="one_day_per_date"),
        ),
        migrations.AddConstraint(
            model_name="hotday",
            constraint=models.UniqueConstraint(fields=("site", "date"), name="hot_day_marked_once"),
        ),
        migrations.AddConstraint(
            model_name="limits",
            constraint=models.UniqueConstraint(fields=("site", "hot"), name="two_sets_of_limits"),
        ),
        migrations.AddConstraint(
            model_name="rollup",
            constraint=models.UniqueConstraint(fields=("month", "crew"), name="one_rollup_per_month"),
        ),
    ]
