import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import fleet.models.crews
import fleet.models.periods


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="AuditNote",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("username", models.CharField(max_length=150)),
                ("detail", models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name="Device",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("serial", models.CharField(max_length=100, unique=True, verbose_name="serial number")),
                ("kind", models.CharField(blank=True, help_text="Make and model", max_length=100, verbose_name="kind")),
                ("key_hash", models.CharField(editable=False, max_length=64, null=True, unique=True)),
                ("last_contact", models.DateTimeField(editable=False, null=True, verbose_name="last contact")),
                ("battery", models.PositiveSmallIntegerField(editable=False, null=True, verbose_name="battery")),
                ("clock_error_s", models.FloatField(editable=False, null=True, verbose_name="clock error")),
                ("allowance_used_until", models.DateTimeField(editable=False, null=True)),
            ],
            options={
                "ordering": ["serial"],
            },
        ),
        migrations.CreateModel(
            name="Site",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100, unique=True, verbose_name="name")),
                (
                    "time_zone",
                    models.CharField(choices=fleet.models.crews.time_zones, max_length=64, verbose_name="time zone"),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="ApiToken",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key_hash", models.CharField(max_length=64, unique=True)),
                ("issued", models.DateTimeField(auto_now=True)),
                (
                    "user",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="api_token",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Crew",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100, verbose_name="name")),
                (
                    "supervisors",
                    models.ManyToManyField(
                        blank=True, related_name="crews", to=settings.AUTH_USER_MODEL, verbose_name="supervisors"
                    ),
                ),
                (
                    "site",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="crews",
                        to="fleet.site",
                        verbose_name="site",
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="LoginCode",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("code_hash", models.CharField(max_length=64)),
                ("expires", models.DateTimeField()),
                (
                    "user",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="login_code",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Roster",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "first_day",
                    models.DateField(validators=[fleet.models.periods.plausible_day], verbose_name="first day"),
                ),
                (
                    "last_day",
                    models.DateField(
                        blank=True, null=True, validators=[fleet.models.periods.plausible_day], verbose_name="last day"
                    ),
                ),
                ("absent", models.BooleanField(default=False, verbose_name="absent")),
                (
                    "crew",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="rosters",
                        to="fleet.crew",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Hours",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "weekdays",
                    models.CharField(
                        default="1234567",
                        max_length=7,
                        validators=[django.core.validators.RegexValidator("\\A[1-7]+\\Z")],
                        verbose_name="weekdays",
                    ),
                ),
                ("start", models.TimeField(verbose_name="start")),
                ("end", models.TimeField(verbose_name="end")),
                ("break_start", models.TimeField(blank=True, null=True, verbose_name="break from")),
                ("break_end", models.TimeField(blank=True, null=True, verbose_name="break until")),
                (
                    "roster",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="hours", to="fleet.roster"
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "hours",
                "ordering": ["start"],
            },
        ),
        migrations.CreateModel(
            name="Worker",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "staff_number",
                    models.CharField(
                        max_length=40,
                        unique=True,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A\\w[\\w.-]*\\Z", "Use letters, digits, dots and dashes."
                            )
                        ],
                        verbose_name="staff number",
                    ),
                ),
                ("name", models.CharField(max_length=200, verbose_name="name")),
                ("enrolled", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                (
                    "site",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="workers",
                        to="fleet.site",
                        verbose_name="site",
                    ),
                ),
                (
                    "user",
                    models.OneToOneField(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="worker",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["name", "staff_number"],
            },
        ),
        migrations.AddField(
            model_name="roster",
            name="worker",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="rosters",
                to="fleet.worker",
            ),
        ),
        migrations.CreateModel(
            name="Membership",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "first_day",
                    models.DateField(validators=[fleet.models.periods.plausible_day], verbose_name="first day"),
                ),
                (
                    "last_day",
                    models.DateField(
                        blank=True, null=True, validators=[fleet.models.periods.plausible_day], verbose_name="last day"
                    ),
                ),
                (
                    "crew",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="memberships",
                        to="fleet.crew",
                        verbose_name="crew",
                    ),
                ),
                (
                    "worker",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to="fleet.worker",
                        verbose_name="worker",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="AuditEntry",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "action",
                    models.CharField(
                        choices=[
                            ("view", "Viewed"),
                            ("export", "Exported"),
                            ("correct", "Corrected"),
                            ("withdraw", "Withdrew"),
                            ("dispute", "Disputed"),
                            ("decide", "Decided a dispute"),
                            ("switch", "Switched the model"),
                            ("erase", "Erased"),
                            ("retain", "Set retention"),
                        ],
                        max_length=10,
                    ),
                ),
                ("crew_count", models.PositiveIntegerField(null=True)),
                (
                    "user",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "note",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="fleet.auditnote",
                    ),
                ),
                (
                    "crew",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="fleet.crew",
                    ),
                ),
                (
                    "worker",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="fleet.worker",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
                "base_manager_name": "objects",
            },
        ),
        migrations.CreateModel(
            name="Assignment",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("start", models.DateTimeField(verbose_name="start")),
                ("end", models.DateTimeField(blank=True, null=True, verbose_name="end")),
                (
                    "device",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="assignments",
                        to="fleet.device",
                        verbose_name="watch",
                    ),
                ),
                (
                    "worker",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="assignments",
                        to="fleet.worker",
                        verbose_name="worker",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="crew",
            constraint=models.UniqueConstraint(fields=("site", "name"), name="crew_name_in_site"),
        ),
        migrations.AddIndex(
            model_name="worker",
            index=models.Index(fields=["name", "staff_number"], name="fleet_worke_name_0fee61_idx"),
        ),
        migrations.AddConstraint(
            model_name="roster",
            constraint=models.CheckConstraint(
                condition=models.Q(("crew", None), ("worker", None), _connector="XOR"),
                name="roster_of_crew_or_worker",
                violation_error_message="A roster is for either a crew or a worker.",
            ),
        ),
        migrations.AddIndex(
            model_name="auditentry",
            index=models.Index(
                condition=models.Q(("worker__isnull", False)), fields=["worker", "at"], name="log_of_worker"
            ),
        ),
        migrations.AddIndex(
            model_name="auditentry",
            index=models.Index(condition=models.Q(("crew__isnull", False)), fields=["crew", "at"], name="log_of_crew"),
        ),
        migrations.AddIndex(
            model_name="auditentry",
            index=models.Index(condition=models.Q(("crew_count__isnull", False)), fields=["at"], name="log_by_time"),
        ),
        migrations.AddIndex(
            model_name="auditentry",
            index=models.Index(
                condition=models.Q(("crew_count__isnull", False)), fields=["action", "at"], name="log_by_action"
            ),
        ),
        migrations.AddIndex(
            model_name="auditentry",
            index=models.Index(
                condition=models.Q(("crew_count__isnull", False)), fields=["user", "at"], name="log_by_user"
            ),
        ),
        migrations.AddIndex(
            model_name="auditentry",
            index=models.Index(
                condition=models.Q(("crew_count__isnull", False)), fields=["user", "action", "at"], name="log_by_both"
            ),
        ),
    ]
