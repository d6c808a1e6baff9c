from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("fleet", "0004_service_tokens_and_preferences"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="auditentry",
            name="first_day",
            field=models.DateField(null=True),
        ),
        migrations.AddField(
            model_name="auditentry",
            name="last_day",
            field=models.DateField(null=True),
        ),
        migrations.AddIndex(
            model_name="auditentry",
            index=models.Index(
                condition=models.Q(("first_day__isnull", False)), fields=["crew", "at"], name="log_of_crew_days"
            ),
        ),
    ]
