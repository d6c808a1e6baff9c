import django.core.validators
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Activity",
            fields=[
                ("id", models.SmallAutoField(primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=100, unique=True, verbose_name="name")),
                ("title", models.CharField(max_length=100, verbose_name="title")),
                (
                    "colour",
                    models.CharField(
                        max_length=7,
                        validators=[django.core.validators.RegexValidator("\\A#[0-9a-fA-F]{6}\\Z")],
                        verbose_name="colour",
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[("work", "Work"), ("travel", "Travel"), ("other", "Other")],
                        default="work",
                        max_length=10,
                        verbose_name="kind",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "activities",
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="ModelVersion",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100, verbose_name="name")),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                ("file", models.FileField(upload_to="models")),
                ("digest", models.CharField(default="", max_length=64)),
                ("recipe", models.CharField(max_length=20)),
                ("labels", models.JSONField()),
                ("people", models.JSONField()),
                ("scores", models.JSONField(null=True)),
                ("trained_on", models.JSONField(null=True)),
                ("simulated", models.BooleanField()),
                ("active", models.BooleanField(default=False)),
                ("activated", models.DateTimeField(null=True)),
            ],
            options={
                "ordering": ["-id"],
                "constraints": [
                    models.UniqueConstraint(condition=models.Q(("active", True)), fields=("active",), name="one_active")
                ],
            },
        ),
    ]
