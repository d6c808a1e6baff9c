import django.db.models.deletion
import django.utils.timezone
import django.utils.translation
from django.db import migrations, models

import training.models.people


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("fleet", "0001_initial"),
        ("registry", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="DayFit",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("date", models.DateField(unique=True)),
                ("stale", models.BooleanField(default=True)),
                ("kinds", models.JSONField(default=dict)),
            ],
        ),
        migrations.CreateModel(
            name="Reprocessing",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("first", models.DateField()),
                ("last", models.DateField()),
                ("started", models.DateTimeField(default=django.utils.timezone.now)),
                ("finished", models.DateTimeField(null=True)),
                ("stopped", models.BooleanField(default=False)),
                ("days", models.PositiveIntegerField()),
                ("days_fed", models.PositiveIntegerField(default=0)),
                ("cursor", models.BigIntegerField(default=0)),
                ("blocks", models.PositiveIntegerField(default=0)),
                ("expired_blocks", models.PositiveIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Check",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("made", models.DateTimeField()),
                ("scores", models.JSONField(null=True)),
                ("pair", models.JSONField(null=True)),
                ("totals", models.JSONField(null=True)),
                (
                    "rival",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="registry.modelversion",
                    ),
                ),
                (
                    "version",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="checked", to="registry.modelversion"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Label",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("start", models.DateTimeField()),
                ("end", models.DateTimeField()),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "activity",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="registry.activity"
                    ),
                ),
                (
                    "worker",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="labels", to="fleet.worker"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Person",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(default=training.models.people.new_key, max_length=32, unique=True)),
                ("name", models.CharField(blank=True, max_length=200)),
                ("public", models.BooleanField(default=False)),
                ("kept_out", models.BooleanField(null=True)),
                ("trained", models.BooleanField(default=False)),
                ("checkable", models.BooleanField(default=False)),
                ("missing_s", models.PositiveIntegerField(default=0)),
                ("changed", models.DateTimeField(default=django.utils.timezone.now)),
                ("recount", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                (
                    "worker",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="labelled_person",
                        to="fleet.worker",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="LabelledFile",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=200)),
                ("imported", models.DateTimeField(default=django.utils.timezone.now)),
                ("digest", models.CharField(max_length=32, unique=True)),
                ("samples", models.FileField(upload_to="")),
                ("labels", models.JSONField()),
                (
                    "person",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="files", to="training.person"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Tally",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("labelled_s", models.PositiveIntegerField()),
                ("corrected_s", models.PositiveIntegerField()),
                (
                    "activity",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="registry.activity"
                    ),
                ),
                (
                    "person",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="tallies", to="training.person"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Run",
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
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("import", "Import"),
                            ("download", "Download"),
                            ("train", "Training"),
                            ("check", "Check"),
                        ],
                        max_length=10,
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                ("language", models.CharField(default=django.utils.translation.get_language, max_length=10, null=True)),
                ("options", models.JSONField(default=dict)),
                ("file", models.FileField(blank=True, upload_to="")),
                ("progress", models.FloatField(default=0)),
                ("failure", models.TextField(blank=True)),
                (
                    "version",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="runs",
                        to="registry.modelversion",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "indexes": [
                    models.Index(
                        condition=models.Q(("due__isnull", False)), fields=["priority", "due", "id"], name="run_pending"
                    ),
                    models.Index(
                        condition=models.Q(("due", None), ("tries__gt", 0)), fields=["id"], name="run_set_aside"
                    ),
                ],
            },
        ),
    ]
