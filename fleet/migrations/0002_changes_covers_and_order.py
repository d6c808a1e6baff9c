import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import fleet.models.names
import fleet.models.periods


class Migration(migrations.Migration):
    dependencies = [
        ("fleet", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Cover",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("changed_at", models.DateTimeField(auto_now=True)),
                (
                    "date",
                    models.DateField(
                        db_index=True, validators=[fleet.models.periods.plausible_day], verbose_name="date"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Deletion",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("table", models.CharField(max_length=20)),
                ("row_id", models.BigIntegerField()),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="Presence",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("changed_at", models.DateTimeField(auto_now=True)),
                ("date", models.DateField(db_index=True, validators=[fleet.models.periods.plausible_day])),
            ],
        ),
        migrations.CreateModel(
            name="Retraction",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("first_day", models.DateField()),
            ],
        ),
        migrations.CreateModel(
            name="Revision",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveBigIntegerField(default=0)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="Rewrite",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ("actions", models.JSONField(default=list)),
                ("undone", models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name="RewrittenRow",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("table", models.CharField(max_length=20)),
                ("row_id", models.BigIntegerField()),
                ("before", models.JSONField(null=True)),
                ("after", models.JSONField(null=True)),
            ],
        ),
        migrations.AlterModelOptions(
            name="crew",
            options={"ordering": ["sort_key", "name"]},
        ),
        migrations.AlterModelOptions(
            name="device",
            options={"ordering": ["sort_key", "serial"]},
        ),
        migrations.AlterModelOptions(
            name="site",
            options={"ordering": ["sort_key", "name"]},
        ),
        migrations.AlterModelOptions(
            name="worker",
            options={"ordering": ["sort_key", "staff_number"]},
        ),
        migrations.AddField(
            model_name="assignment",
            name="changed_at",
            field=models.DateTimeField(auto_now=True),
        ),
        migrations.AddField(
            model_name="crew",
            name="changed_at",
            field=models.DateTimeField(auto_now=True),
        ),
        migrations.AddField(
            model_name="crew",
            name="sort_key",
            field=fleet.models.names.SortKeyField(sources=["name"]),
        ),
        migrations.AddField(
            model_name="device",
            name="changed_at",
            field=models.DateTimeField(auto_now=True),
        ),
        migrations.AddField(
            model_name="device",
            name="is_tracker",
            field=models.BooleanField(
                default=False,
                help_text="It sends positions only, and is carried beside a watch.",
                verbose_name="tracker",
            ),
        ),
        migrations.AddField(
            model_name="device",
            name="sort_key",
            field=fleet.models.names.SortKeyField(sources=["serial"]),
        ),
        migrations.AddField(
            model_name="membership",
            name="changed_at",
            field=models.DateTimeField(auto_now=True),
        ),
        migrations.AddField(
            model_name="membership",
            name="lent_by",
            field=models.ForeignKey(
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="lendings",
                to="fleet.crew",
            ),
        ),
        migrations.AddField(
            model_name="roster",
            name="changed_at",
            field=models.DateTimeField(auto_now=True),
        ),
        migrations.AddField(
            model_name="roster",
            name="reason",
            field=models.CharField(
                blank=True,
                choices=[
                    ("", "No reason given"),
                    ("sick", "Sick"),
                    ("leave", "On leave"),
                    ("family", "Family"),
                    ("training", "Training"),
                    ("other_duty", "Other duty"),
                    ("other", "Other"),
                ],
                default="",
                max_length=20,
                verbose_name="reason",
            ),
        ),
        migrations.AddField(
            model_name="site",
            name="changed_at",
            field=models.DateTimeField(auto_now=True),
        ),
        migrations.AddField(
            model_name="site",
            name="inspectors",
            field=models.ManyToManyField(
                blank=True, related_name="inspected_sites", to=settings.AUTH_USER_MODEL, verbose_name="inspectors"
            ),
        ),
        migrations.AddField(
            model_name="site",
            name="managers",
            field=models.ManyToManyField(
                blank=True, related_name="managed_sites", to=settings.AUTH_USER_MODEL, verbose_name="managers"
            ),
        ),
        migrations.AddField(
            model_name="site",
            name="sort_key",
            field=fleet.models.names.SortKeyField(sources=["name"]),
        ),
        migrations.AddField(
            model_name="worker",
            name="changed_at",
            field=models.DateTimeField(auto_now=True),
        ),
        migrations.AddField(
            model_name="worker",
            name="phone",
            field=models.CharField(
                blank=True,
                default="",
                max_length=30,
                validators=[
                    django.core.validators.RegexValidator(
                        "\\A\\(?\\+?(?:[ ()./-]*[0-9]){3,}\\)?\\Z", "Write one phone number, such as +44 20 7946 0123."
                    )
                ],
                verbose_name="phone",
            ),
        ),
        migrations.AddField(
            model_name="worker",
            name="sort_key",
            field=fleet.models.names.SortKeyField(sources=["name", "staff_number"]),
        ),
        migrations.AddIndex(
            model_name="device",
            index=models.Index(fields=["sort_key", "serial"], name="fleet_devic_sort_ke_d68e4b_idx"),
        ),
        migrations.AddIndex(
            model_name="worker",
            index=models.Index(fields=["sort_key", "staff_number"], name="fleet_worke_sort_ke_0675cf_idx"),
        ),
        migrations.AddField(
            model_name="cover",
            name="crew",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="covers", to="fleet.crew"
            ),
        ),
        migrations.AddField(
            model_name="cover",
            name="instead_of",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="covered_by",
                to="fleet.worker",
            ),
        ),
        migrations.AddField(
            model_name="cover",
            name="worker",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="covers", to="fleet.worker"
            ),
        ),
        migrations.AddConstraint(
            model_name="deletion",
            constraint=models.UniqueConstraint(fields=("table", "row_id"), name="one_deletion_per_row"),
        ),
        migrations.AddField(
            model_name="presence",
            name="worker",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="presences", to="fleet.worker"
            ),
        ),
        migrations.AddField(
            model_name="retraction",
            name="crew",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="fleet.crew"
            ),
        ),
        migrations.AddField(
            model_name="retraction",
            name="device",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="fleet.device"
            ),
        ),
        migrations.AddField(
            model_name="retraction",
            name="worker",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="retractions", to="fleet.worker"
            ),
        ),
        migrations.AddField(
            model_name="rewrite",
            name="user",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddField(
            model_name="rewrittenrow",
            name="crew",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="fleet.crew"
            ),
        ),
        migrations.AddField(
            model_name="rewrittenrow",
            name="rewrite",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="rows", to="fleet.rewrite"
            ),
        ),
        migrations.AddField(
            model_name="rewrittenrow",
            name="worker",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="fleet.worker"
            ),
        ),
        migrations.AddConstraint(
            model_name="cover",
            constraint=models.UniqueConstraint(fields=("worker", "date"), name="one_cover_per_day"),
        ),
        migrations.AddConstraint(
            model_name="presence",
            constraint=models.UniqueConstraint(fields=("worker", "date"), name="one_presence_per_day"),
        ),
    ]
